//! Keeping jobs in order that have been handed to a worker together.

use std::sync::Arc;

use async_lock::{Mutex, MutexGuardArc};

/// It holds the lock of the last to join, which that one releases when it is done.
#[derive(Default)]
pub(crate) struct Line(Arc<Mutex<()>>);

/// A place in a line. The next one has its turn when this is dropped.
pub(crate) struct Turn {
    before: Arc<Mutex<()>>,
    _own: Option<MutexGuardArc<()>>,
}

impl Line {
    pub(crate) fn join(&mut self) -> Turn {
        let before = std::mem::take(&mut self.0);
        Turn { before, _own: self.0.try_lock_arc() }
    }
}

impl Turn {
    pub(crate) async fn wait(&self) {
        self.before.lock().await;
    }
}
