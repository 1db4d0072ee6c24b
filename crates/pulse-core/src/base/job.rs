//! Work that runs in steps, on a worker or on the game thread.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::signal::Signal;
use super::{Budget, SaveError, Task, Worker, contain};

thread_local! {
    /// Set by [`pause`]. A pause and a wait for the storage both make a poll pending, and both may
    /// wake the job at once, so the waker alone cannot tell them apart.
    static IS_PAUSING: Cell<bool> = const { Cell::new(false) };
}

/// Ends one step of a job. A thread goes straight on, and the game thread stops if its time is up.
pub(crate) async fn pause() {
    IS_PAUSING.set(true);
    futures_lite::future::yield_now().await;
}

/// [`contain`] for work that waits.
pub(crate) async fn contain_async<T>(
    work: impl Future<Output = Result<T, SaveError>>,
) -> Result<T, SaveError> {
    let mut work = pin!(work);
    poll_fn(|context| {
        contain(|| Ok(work.as_mut().poll(context))).unwrap_or_else(|panic| Poll::Ready(Err(panic)))
    })
    .await
}

/// Who runs a job, and how.
#[derive(Clone, Copy)]
pub(crate) struct JobOptions<'a> {
    /// With none, the work is done when its result is asked for.
    pub(crate) worker: Option<&'a dyn Worker>,
    /// Whether a thread may wait for the job's storage.
    pub(crate) can_block: bool,
    pub(crate) frame_budget: Option<Duration>,
}

/// Why a run of steps has ended.
pub(super) enum Halt {
    /// The work has ended, or another thread is running it.
    Done,
    OutOfTime,
    /// It waits for a storage that cannot block, and raises its signal when that has answered.
    Stalled,
}

pub(super) trait Runnable: Send + Sync {
    fn run_until(&self, has_to_pause: &mut dyn FnMut() -> bool) -> Halt;
    fn signal(&self) -> &Signal;
    fn frame_budget(&self) -> Option<Duration>;
}

type Work<T> = Pin<Box<dyn Future<Output = Result<T, SaveError>> + Send>>;

struct Shared<T> {
    /// Whoever polls the future takes it out, so this is empty meanwhile, and once it has ended.
    work: Mutex<Option<Work<T>>>,
    signal: Arc<Signal>,
    result: Mutex<Option<Result<T, SaveError>>>,
    done: Condvar,
    can_block: bool,
    frame_budget: Option<Duration>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send + 'static> Runnable for Shared<T> {
    fn run_until(&self, has_to_pause: &mut dyn FnMut() -> bool) -> Halt {
        let Some(mut work) = lock(&self.work).take() else { return Halt::Done };
        let waker = Waker::from(self.signal.clone());
        let halt = loop {
            self.signal.lower();
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                drop(work);
                *lock(&self.result) = Some(result);
                self.done.notify_all();
                self.signal.raise();
                return Halt::Done;
            }
            if IS_PAUSING.take() {
                if has_to_pause() {
                    break Halt::OutOfTime;
                }
            } else if self.can_block {
                // The job may hold the lock of its slots. To leave it now would hang the next
                // blocking call that this thread makes on them.
                self.signal.block_until_raised();
            } else if !self.signal.is_raised() {
                break Halt::Stalled;
            }
        };
        *lock(&self.work) = Some(work);
        halt
    }

    fn signal(&self) -> &Signal {
        &self.signal
    }

    fn frame_budget(&self) -> Option<Duration> {
        self.frame_budget
    }
}

/// The manager's end of a task. Its result can be taken once, and is an error after a panic.
pub(crate) struct Job<T>(Arc<Shared<T>>);

impl<T: Send + 'static> Job<T> {
    pub(crate) fn start(
        options: JobOptions<'_>,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Self {
        let shared = Arc::new(Shared {
            work: Mutex::new(Some(Box::pin(contain_async(async { Ok(work.await) })))),
            signal: Arc::default(),
            result: Mutex::new(None),
            done: Condvar::new(),
            can_block: options.can_block,
            frame_budget: options.frame_budget,
        });
        if let Some(worker) = options.worker {
            worker.start(Task(shared.clone()));
        }
        Self(shared)
    }

    pub(crate) fn can_block(&self) -> bool {
        self.0.can_block
    }

    /// The result, if it is there. If no worker has the task, this works on it within the budget.
    pub(crate) fn poll(&self, budget: &mut Budget) -> Option<Result<T, SaveError>> {
        // A worker's `Task` holds the only other reference.
        if Arc::strong_count(&self.0) == 1 {
            self.0.run_until(&mut || budget.is_spent());
        }
        lock(&self.0.result).take()
    }

    /// The result, or `None` if that takes a storage which cannot block. If no worker has begun it,
    /// this does it.
    pub(crate) fn wait(&self) -> Option<Result<T, SaveError>> {
        self.0.run_until(&mut || false);
        let mut result = lock(&self.0.result);
        while result.is_none() && self.0.can_block {
            result = self.0.done.wait(result).unwrap_or_else(PoisonError::into_inner);
        }
        result.take()
    }
}
