//! Spreading one piece of work over several cores, with threads that are somebody else's.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Calls its argument on several threads at once, and returns when all those calls have.
type Share = fn(&(dyn Fn() + Sync));

/// The cores that a large save or load may use. The result never depends on them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cores(Option<Share>);

impl Cores {
    /// Only the thread that has the work.
    pub const ONE: Self = Self(None);

    /// `share` has to call its argument once on each thread that can help, and return when all those
    /// calls have. One call is enough: the calls divide the work among themselves, and one that comes
    /// late finds none left.
    ///
    /// ```
    /// let two = pulse_format::Cores::new(|work| {
    ///     std::thread::scope(|scope| {
    ///         scope.spawn(work);
    ///         work();
    ///     });
    /// });
    /// ```
    pub const fn new(share: fn(&(dyn Fn() + Sync))) -> Self {
        Self(Some(share))
    }

    #[doc(hidden)]
    pub fn are_several(self) -> bool {
        self.0.is_some()
    }

    /// Runs work that divides itself.
    pub(crate) fn share(self, work: &(dyn Fn() + Sync)) {
        if let Some(share) = self.0 {
            share(work);
        }
        // It finds nothing to do, unless there is one core or `share` has not called it.
        work();
    }

    /// The result of `work` for each item, in their order.
    #[doc(hidden)]
    pub fn map<T: Send, U: Send>(self, items: Vec<T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
        if items.len() < 2 || !self.are_several() {
            return items.into_iter().map(work).collect();
        }
        let results = Mutex::new(Vec::with_capacity(items.len()));
        let items = Mutex::new(items.into_iter().enumerate());
        let next = || lock(&items).next();
        self.share(&|| {
            while let Some((place, item)) = next() {
                let result = work(item);
                lock(&results).push((place, result));
            }
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

/// A panic on another thread is passed on by whoever has started that.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
