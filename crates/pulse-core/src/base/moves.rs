//! The ids of the objects that have lately been moved to another scope, in any world.
//!
//! A move changes neither the number of objects nor anything in the scope that it leads to. So in a
//! world whose journal is kept by hand, no cheap check would find one that the game has failed to
//! note, and the object would go down with its new scope uncaptured. A `Saveable` does not know its
//! world, which is why there is one list for the process.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use pulse_format::SaveId;

use super::{Cursor, Journal};

fn moves() -> MutexGuard<'static, Journal<SaveId>> {
    static MOVES: LazyLock<Mutex<Journal<SaveId>>> = LazyLock::new(Mutex::default);
    MOVES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn note(id: SaveId) {
    moves().note(id);
}

/// Gives the ids after a cursor, unless some are lost, and puts the cursor at the end.
pub(crate) fn take_moves(cursor: &mut Option<Cursor>) -> Option<Vec<SaveId>> {
    let moves = moves();
    let start = cursor.replace(moves.end())?;
    Some(moves.since(start)?.copied().collect())
}
