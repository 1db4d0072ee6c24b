//! Finds the locks, atomics and cells in what is saved of a value. They change through a shared
//! reference, which no engine's change detection sees.
//!
//! Stable Rust cannot ask a type whether it has any, but serde shows the type of each field and item.

use std::cell::{Cell, RefCell};

use foldhash::HashSet;
use serde::Serialize;

use super::depth::Depth;
use super::tagged::Writer;
use crate::Limits;

/// Parts of the paths of such types, in the standard library and in the crates that games use.
const CELLS: [&str; 7] =
    ["Mutex<", "RwLock<", "::atomic::", "::cell::", "AtomicCell<", "ArcSwap", "DashMap<"];

pub(super) fn holds_a_cell<T: Serialize>(value: &T, limits: &Limits) -> bool {
    let found = Cell::new(false);
    let searched = RefCell::new(HashSet::default());
    let search = |type_id, path: &str| {
        if searched.borrow_mut().insert(type_id) && CELLS.iter().any(|cell| path.contains(cell)) {
            found.set(true);
        }
        !found.get()
    };
    let written = Writer::new(&mut Vec::new(), Depth::new(limits)).telling(&search).value(value);
    found.get() || written.is_err()
}
