//! Finds the locks, atomics and cells in what is saved of a value. They change through a shared
//! reference, which no engine's change detection sees.
//!
//! Stable Rust cannot ask a type whether it has any, but serde shows the type of each field and item.

use foldhash::HashMap;
use serde::Serialize;

use super::survey::Survey;
use crate::Limits;

/// Parts of the paths of such types, in the standard library and in the crates that games use.
const CELLS: [&str; 7] =
    ["Mutex<", "RwLock<", "::atomic::", "::cell::", "AtomicCell<", "ArcSwap", "DashMap<"];

pub(super) fn holds_a_cell<T: Serialize>(value: &T, limits: &Limits) -> bool {
    let mut verdicts = HashMap::default();
    let mut is_cell = |type_id, path: &str| {
        *verdicts.entry(type_id).or_insert_with(|| CELLS.iter().any(|cell| path.contains(cell)))
    };
    let mut survey = Survey::new(&mut is_cell);
    survey.search(value, limits).is_err() || survey.found > 0
}
