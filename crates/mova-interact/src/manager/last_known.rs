//! The manager's copy of the actors that have no record, which outlives their world.
//!
//! A manager remembers its records when the game clears its world or swaps it for another. The
//! runtime goes with the world, so it hands the other actors over as it is dropped.

use std::{
    fmt::Debug,
    hash::Hash,
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
};

use crate::{Runtime, Snapshot, Stage, history::History, stage::look};

type Shared = Mutex<Snapshot>;

/// The manager's end. It is empty until the manager has met a runtime.
#[derive(Default)]
pub(super) struct LastKnown(Mutex<Option<Arc<Shared>>>);

/// The runtime's end, with a copy for each manager of its world.
#[derive(Debug)]
pub(super) struct Copies<N> {
    all: Vec<Weak<Shared>>,
    /// It is a pointer because `Drop` cannot ask for the bounds on `N` that a snapshot needs.
    last_snapshot: Option<fn(&Runtime<N>) -> Snapshot>,
}

impl<N> Default for Copies<N> {
    fn default() -> Self {
        Self { all: Vec::new(), last_snapshot: None }
    }
}

impl<N> Copies<N> {
    pub(super) fn update(&self, snapshot: &Snapshot) {
        for copy in self.all.iter().filter_map(Weak::upgrade) {
            lock(&copy).clone_from(snapshot);
        }
    }

    fn contains(&self, copy: &Arc<Shared>) -> bool {
        self.all.iter().any(|own| own.as_ptr() == Arc::as_ptr(copy))
    }
}

impl<N> Drop for Runtime<N> {
    fn drop(&mut self) {
        let copies = &self.bridge.copies;
        let is_wanted = copies.all.iter().any(|copy| copy.strong_count() > 0);
        // A panic may have left the actors half changed.
        if let Some(last_snapshot) = copies.last_snapshot
            && is_wanted
            && !thread::panicking()
        {
            copies.update(&last_snapshot(self));
        }
    }
}

impl LastKnown {
    pub(super) fn has_had_a_runtime(&self) -> bool {
        lock(&self.0).is_some()
    }

    /// Keeps a copy of this runtime from now on. If it is a new one, it gets what the last one knew.
    pub(super) fn follow<S: Stage>(&self, runtime: &mut Runtime<S::Node>, stage: &mut S) {
        let mut current = lock(&self.0);
        if current.as_ref().is_some_and(|copy| runtime.bridge.copies.contains(copy)) {
            return;
        }
        if let Some(copy) = current.take()
            && !matches!(runtime.history, History::Whole)
        {
            let earlier = lock(&copy).clone();
            runtime.succeed(stage, earlier);
        }

        // The copy is a new one, so that a world which is dropped later cannot overwrite it.
        let copy = Arc::new(Mutex::new(runtime.unrecorded(look(stage))));
        let copies = &mut runtime.bridge.copies;
        copies.all.retain(|copy| copy.strong_count() > 0);
        copies.all.push(Arc::downgrade(&copy));
        copies.last_snapshot = Some(|runtime| runtime.unrecorded(|_| None));
        *current = Some(copy);
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// Goes on from an earlier runtime. The level may have been built again by now, so the actors
    /// that nothing has touched since get their state too.
    fn succeed(&mut self, stage: &mut impl Stage<Node = N>, mut earlier: Snapshot) {
        for (id, node) in Vec::from_iter(self.actors()) {
            let is_as_placed = self.actors.get(&node).is_some_and(|actor| actor.is_as_placed);
            if let Some(entry) = earlier.actors.remove(&id)
                && is_as_placed
                && !self.has_forgotten(id)
            {
                self.restore_one(stage, id, entry);
            }
        }
        // Unlike a slot, the earlier runtime is taken over only once, so none of its signals can have
        // been delivered here.
        self.signals.add_saved(mem::take(&mut earlier.signals));
        self.records.left_behind.append(&mut earlier.left_behind);
        self.inherit(earlier);
        self.history = History::Whole;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
