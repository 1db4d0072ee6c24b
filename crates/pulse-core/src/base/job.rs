//! Work that runs in steps, on a worker or on the game thread.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::{Budget, SaveError, Task, Worker, contain};

/// Work that can pause between its steps. A thread runs them all at once, and a manager with no
/// thread runs as many as fit a tick.
pub(crate) trait Steps: Send + 'static {
    type Output: Send + 'static;

    /// Does the next step, and gives the result after the last.
    fn step(&mut self) -> Option<Self::Output>;
}

/// A closure is work of one step.
impl<T: Send + 'static, F: FnOnce() -> T + Send + 'static> Steps for Option<F> {
    type Output = T;

    fn step(&mut self) -> Option<T> {
        self.take().map(|work| work())
    }
}

pub(super) trait Runnable: Send + Sync {
    fn run(&self);
}

struct Shared<T> {
    /// It is empty while somebody is at it, and when it is done.
    work: Mutex<Option<Box<dyn Steps<Output = T>>>>,
    result: Mutex<Option<Result<T, SaveError>>>,
    done: Condvar,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send + 'static> Shared<T> {
    fn run_until(&self, mut has_to_pause: impl FnMut() -> bool) {
        let Some(mut work) = lock(&self.work).take() else { return };
        let result = loop {
            if let Some(result) = contain(|| Ok(work.step())).transpose() {
                break result;
            }
            if has_to_pause() {
                *lock(&self.work) = Some(work);
                return;
            }
        };
        *lock(&self.result) = Some(result);
        self.done.notify_all();
    }
}

impl<T: Send + 'static> Runnable for Shared<T> {
    fn run(&self) {
        self.run_until(|| false);
    }
}

/// The manager's end of a task. Its result can be taken once, and is an error after a panic.
pub(crate) struct Job<T>(Arc<Shared<T>>);

impl<T: Send + 'static> Job<T> {
    /// With no worker, the work is done when its result is asked for.
    pub(crate) fn start(worker: Option<&dyn Worker>, work: impl Steps<Output = T>) -> Self {
        let shared = Arc::new(Shared {
            work: Mutex::new(Some(Box::new(work))),
            result: Mutex::new(None),
            done: Condvar::new(),
        });
        if let Some(worker) = worker {
            worker.start(Task(shared.clone()));
        }
        Self(shared)
    }

    /// The result, if it is there. If no worker has the task, this works on it within the budget.
    pub(crate) fn poll(&self, budget: &mut Budget) -> Option<Result<T, SaveError>> {
        if Arc::strong_count(&self.0) == 1 {
            self.0.run_until(|| budget.is_spent());
        }
        lock(&self.0.result).take()
    }

    /// The result. If no worker has begun the task, this does it.
    pub(crate) fn wait(&self) -> Result<T, SaveError> {
        self.0.run();
        let mut result = lock(&self.0.result);
        loop {
            match result.take() {
                Some(result) => return result,
                None => result = self.0.done.wait(result).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}
