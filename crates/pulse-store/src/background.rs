//! Calls on slots that run apart from the game, and whose results it picks up in a later frame.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use async_lock::MutexGuardArc;
use futures_lite::FutureExt;

use crate::error::StoreError;
use crate::{lock, platform};

/// The result of [`Slots::in_background`](crate::Slots::in_background), which is yet to come.
///
/// A game asks for it in each frame with [`take`](Self::take), or awaits it. The work goes on if this
/// is dropped.
#[must_use = "a failure goes unseen unless the result is taken"]
pub struct Background<T, E = StoreError> {
    /// It is `None` once the result has been taken.
    receiver: Option<Receiver<Result<T, E>>>,
}

impl<T: Send + 'static, E: From<StoreError> + Send + 'static> Background<T, E> {
    /// The work, which has yet to be run, and its result.
    pub(crate) fn of(work: impl Future<Output = Result<T, E>> + Send + 'static) -> (Work, Self) {
        let (sender, receiver) = oneshot();
        let work = async move {
            // After a panic in a storage of the game's own, the calls behind this one still have to run.
            if let Ok(result) = AssertUnwindSafe(work).catch_unwind().await {
                sender.send(result);
            }
        };
        (Box::pin(work), Self { receiver: Some(receiver) })
    }

    /// The result, in the first call after the work has ended, and otherwise `None`. It never waits.
    pub fn take(&mut self) -> Option<Result<T, E>> {
        let result = self.receiver.as_ref()?.0.try_lock()?.take();
        self.receiver = None;
        Some(result.unwrap_or_else(no_result))
    }
}

fn no_result<T, E: From<StoreError>>() -> Result<T, E> {
    let reason = io::Error::other("it has panicked, or its result has been taken already");
    Err(StoreError::new("finish a call in the background", None, reason).into())
}

impl<T: Send + 'static, E: From<StoreError> + Send + 'static> IntoFuture for Background<T, E> {
    type Output = Result<T, E>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let Some(receiver) = self.receiver else { return no_result() };
            receiver.receive().await.unwrap_or_else(no_result)
        })
    }
}

impl<T, E> fmt::Debug for Background<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Background").finish_non_exhaustive()
    }
}

type Work = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Runs work in the order in which it came, so that of two writes to one slot the later one stays.
#[derive(Clone, Default)]
pub(crate) struct Queue {
    /// It is `None` while nothing is running.
    waiting: Arc<Mutex<Option<VecDeque<Work>>>>,
}

impl Queue {
    pub(crate) fn push(&self, work: Work) {
        let mut waiting = lock(&self.waiting);
        if let Some(waiting) = &mut *waiting {
            waiting.push_back(work);
            return;
        }
        *waiting = Some(VecDeque::from([work]));
        drop(waiting);
        let queue = self.clone();
        platform::spawn(async move {
            while let Some(work) = queue.pop() {
                work.await;
            }
        });
    }

    fn pop(&self) -> Option<Work> {
        let mut waiting = lock(&self.waiting);
        let next = waiting.as_mut().and_then(VecDeque::pop_front);
        if next.is_none() {
            *waiting = None;
        }
        next
    }

    pub(crate) fn is_idle(&self) -> bool {
        lock(&self.waiting).is_none()
    }
}

/// A channel for one value. The sender holds the lock until it sends or is dropped, so the receiver
/// waits by taking the lock.
pub(crate) fn oneshot<T>() -> (Sender<T>, Receiver<T>) {
    let place = Arc::new(async_lock::Mutex::new(None));
    let guard = place.try_lock_arc().expect("nobody else has this lock yet");
    (Sender(guard), Receiver(place))
}

pub(crate) struct Sender<T>(MutexGuardArc<Option<T>>);

impl<T> Sender<T> {
    pub(crate) fn send(mut self, value: T) {
        *self.0 = Some(value);
    }
}

pub(crate) struct Receiver<T>(Arc<async_lock::Mutex<Option<T>>>);

impl<T> Receiver<T> {
    /// Gives `None` if the sender has been dropped.
    pub(crate) async fn receive(self) -> Option<T> {
        self.0.lock().await.take()
    }
}
