//! Making one table of several layers.

use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::{DataError, Records, RecordsBuilder, SaveId};

use super::delta::Delta;
use super::layer::{Layer, ids_in};
use super::{Known, Table};

/// The newest entry for each id. The records in `rejected`, by layer and id, are passed over.
pub(super) fn merge(
    layers: &[Layer],
    rejected: &HashSet<(usize, SaveId)>,
) -> Result<Arc<Records>, DataError> {
    if let Some(records) = sole_table(layers).filter(|_| rejected.is_empty()) {
        return Ok(records);
    }
    let mut entries = Vec::new();
    for (number, layer) in layers.iter().enumerate() {
        let is_sound = |id: SaveId| rejected.is_empty() || !rejected.contains(&(number, id));
        match layer {
            // Taken in the order of their ids, the rows of a table need no more sorting.
            Layer::Table(table) => {
                let records = table.records().iter().filter(|record| is_sound(record.id()));
                entries.extend(records.map(|record| (record.id(), Some(Known::of(record)))));
            }
            Layer::Patch(_) => entries.extend(layer.entries()),
        }
    }
    // The sort is stable, so the entries for one object stay in the order of their layers.
    entries.sort_by_key(|(id, _)| *id);

    let mut table = RecordsBuilder::new();
    for history in entries.chunk_by(|a, b| a.0 == b.0) {
        if let Some(&(id, Some(newest))) = history.last() {
            copy_record(id, newest, &mut table);
        }
    }
    table.finish().map(Arc::new)
}

/// Merges only the top layers, and leaves each of the rest several times as large as all above it.
///
/// Checkpoints come too often for each to copy all records. This way a record is copied a few times
/// in all, and a lookup goes through a few layers.
pub(super) fn merge_top(mut layers: Vec<Layer>) -> Result<Vec<Layer>, DataError> {
    const RATIO: usize = 4;
    let mut above = 0;
    let mut start = layers.len();
    for (number, layer) in layers.iter().enumerate().rev() {
        // A patch is left out of this, or the few ids that a table has forgotten would always be
        // enough to have it merged.
        let is_small = matches!(layer, Layer::Table(_)) && layer.len() <= above * RATIO;
        let joins_the_top = number + 1 == start && layer.len() <= above * RATIO;
        if is_small || joins_the_top || number + 1 == layers.len() {
            start = number;
        }
        above += layer.len();
    }
    if start == 0 {
        let records = merge(&layers, &HashSet::default())?;
        return Ok(vec![Layer::Table(Arc::new(Table::new(records)))]);
    }
    if start + 1 < layers.len() {
        let top = layers.split_off(start);
        layers.extend(Delta::to_state_of(&top, ids_in(&top))?.to_layers());
    }
    // All of them have been read back, which no later save has to do again.
    for layer in &mut layers {
        if let Layer::Table(table) = layer
            && table.unchecked_columns().next().is_some()
        {
            *table = Arc::new(Table::new(table.records().clone()));
        }
    }
    Ok(layers)
}

/// The top layer, if it leaves nothing of those below, as after a capture of the whole world.
fn sole_table(layers: &[Layer]) -> Option<Arc<Records>> {
    let (Layer::Table(top), below) = layers.split_last()? else { return None };
    let top = top.records();
    let is_forgotten =
        |id| matches!(below.iter().rev().find_map(|layer| layer.entry(id)), Some(None));
    let is_covered = |layer: &Layer| match layer {
        Layer::Table(table) => {
            let mut newer = top.iter().map(|record| record.id()).peekable();
            table.records().iter().all(|old| {
                while newer.next_if(|new| *new < old.id()).is_some() {}
                newer.peek() == Some(&old.id()) || is_forgotten(old.id())
            })
        }
        Layer::Patch(_) => layer.entries().all(|(id, _)| top.get(id).is_some() || is_forgotten(id)),
    };
    below.iter().all(is_covered).then(|| top.clone())
}

/// Adds a record to another table, with its payloads as they are.
pub(crate) fn copy_record(id: SaveId, known: Known<'_>, table: &mut RecordsBuilder) {
    match known {
        Known::Destroyed(placement) => {
            table.add_destroyed(id, placement);
        }
        Known::Alive(record) => {
            let row = table.add(id, record.placement(), record.known_parts());
            for (role, payload) in record.payloads() {
                table.carry(row, role, payload);
            }
        }
    }
}
