//! A world's list of the objects that have come, gone or moved.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

/// The objects of one world that have gained or lost their [`Saveable`](crate::Saveable), or whose
/// `Saveable` has changed. A world keeps it and gives it out through [`Host::journal`](crate::Host).
///
/// It lists only where to look. A manager sees for itself what has happened to each object, so one
/// may be noted early, twice or needlessly. Every manager reads on from where it has got to, and one
/// that has fallen too far behind looks at the whole world once.
#[derive(Debug)]
pub struct Journal<O> {
    /// Tells this journal from that of another world.
    id: u64,
    /// The number of notes that have been dropped from the front.
    dropped: u64,
    notes: VecDeque<O>,
}

/// How far one manager has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cursor {
    journal: u64,
    position: u64,
}

impl<O> Journal<O> {
    /// A look at the whole world costs a manager less than following up this many notes.
    const MOST_NOTES: usize = 1 << 15;

    /// An empty journal.
    pub fn new() -> Self {
        static IDS: AtomicU64 = AtomicU64::new(0);
        Self { id: IDS.fetch_add(1, Ordering::Relaxed), dropped: 0, notes: VecDeque::new() }
    }

    /// Notes that an object has come, gone or moved to another scope, or will before the next call
    /// to a manager.
    #[inline]
    pub fn note(&mut self, object: O) {
        if self.notes.len() == Self::MOST_NOTES {
            self.notes.pop_front();
            self.dropped += 1;
        }
        self.notes.push_back(object);
    }

    pub(crate) fn end(&self) -> Cursor {
        Cursor { journal: self.id, position: self.dropped + self.notes.len() as u64 }
    }

    pub(crate) fn owns(&self, cursor: Cursor) -> bool {
        cursor.journal == self.id
    }

    /// The notes after a cursor, unless some are lost or the cursor is another journal's.
    pub(crate) fn since(&self, cursor: Cursor) -> Option<impl Iterator<Item = &O>> {
        let start = cursor.position.checked_sub(self.dropped).filter(|_| self.owns(cursor))?;
        Some(self.notes.range(start as usize..))
    }
}

impl<O> Default for Journal<O> {
    fn default() -> Self {
        Self::new()
    }
}
