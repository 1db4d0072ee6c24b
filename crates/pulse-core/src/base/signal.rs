//! How a job's future says that it can go on.

use std::future::poll_fn;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Poll, Wake, Waker};

use super::job::lock;

/// The one waker that a job is ever polled with. A worker, a tick and a blocking call can take turns
/// at a job, and a waker of their own would leave the others waiting for good.
#[derive(Default)]
pub(super) struct Signal {
    state: Mutex<State>,
    was_raised: Condvar,
}

#[derive(Default)]
struct State {
    is_raised: bool,
    listener: Option<Waker>,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.raise();
    }
}

impl Signal {
    pub(super) fn raise(&self) {
        let mut state = lock(&self.state);
        state.is_raised = true;
        let listener = state.listener.take();
        drop(state);
        self.was_raised.notify_all();
        if let Some(listener) = listener {
            listener.wake();
        }
    }

    pub(super) fn lower(&self) {
        lock(&self.state).is_raised = false;
    }

    pub(super) fn is_raised(&self) -> bool {
        lock(&self.state).is_raised
    }

    pub(super) fn block_until_raised(&self) {
        let state = self.was_raised.wait_while(lock(&self.state), |state| !state.is_raised);
        drop(state.unwrap_or_else(PoisonError::into_inner));
    }

    pub(super) async fn raised(&self) {
        poll_fn(|context| {
            let mut state = lock(&self.state);
            if state.is_raised {
                return Poll::Ready(());
            }
            state.listener = Some(context.waker().clone());
            Poll::Pending
        })
        .await;
    }
}
