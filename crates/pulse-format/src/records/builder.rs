//! Assembles [`Records`] from fresh columns and from payloads carried over from other saves.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Column, Placement, Records, Role, Row};
use crate::{ClassName, DataError, Layout, Payload, SaveId};

/// Builds the [`Records`] of a save.
///
/// ```
/// # use pulse_format::*;
/// # use serde::{Deserialize, Serialize};
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Health")]
/// struct Health(u32);
///
/// let id = SaveId::from_name("miller");
/// let mut records = RecordsBuilder::new();
/// let row = records.add(id, &Placement::default().into(), &["game.Health".into()].into());
/// let mut column = ColumnWriter::new(Role::Part, &Limits::default());
/// column.push(row, &Health(7), &[])?;
/// records.add_column(column.finish());
///
/// let records = records.finish()?;
/// assert_eq!(records.get(id).map(|record| record.parts().count()), Some(1));
/// # Ok::<(), DataError>(())
/// ```
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct RecordsBuilder {
    rows: Vec<Row>,
    placements: Interner<Placement>,
    known_parts: Interner<[ClassName]>,
    columns: Vec<Column>,
    /// The layouts of carried payloads, and the column for each of them and each role.
    layouts: Interner<Layout>,
    carried: HashMap<(Role, u32), usize>,
}

impl RecordsBuilder {
    /// A builder with no records.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes room for this many more objects.
    pub fn reserve(&mut self, objects: usize) {
        self.rows.reserve_exact(objects);
    }

    /// Adds an object and returns its row. `known_parts` is the sorted list of the part classes
    /// that the capturing build knew.
    #[inline]
    pub fn add(
        &mut self,
        id: SaveId,
        placement: &Arc<Placement>,
        known_parts: &Arc<[ClassName]>,
    ) -> u32 {
        self.rows.push(Row {
            id,
            placement: self.placements.place(placement),
            state: self.known_parts.place(known_parts) << 1,
        });
        self.rows.len() as u32 - 1
    }

    /// Adds an object that was destroyed, and returns its row.
    pub fn add_destroyed(&mut self, id: SaveId, placement: &Arc<Placement>) -> u32 {
        let row = self.add(id, placement, &Arc::default());
        self.rows[row as usize].state |= 1;
        row
    }

    /// Adds freshly encoded payloads.
    pub fn add_column(&mut self, mut column: Column) {
        if !column.rows.is_empty() {
            // Records are kept until the next save.
            column.shrink_to_fit();
            self.columns.push(column);
        }
    }

    /// Copies a payload from another save, unchanged and under its own layout.
    pub fn carry(&mut self, row: u32, role: Role, payload: Payload<'_>) {
        let layout = self.layouts.place(payload.layout);
        let column = *self.carried.entry((role, layout)).or_insert_with(|| {
            self.columns.push(Column::new(role, payload.layout.clone()));
            self.columns.len() - 1
        });
        self.columns[column].push(row, payload);
    }

    /// The finished records. It fails if a payload has no row, or if a row has two models or two
    /// parts of one class.
    pub fn finish(self) -> Result<Records, DataError> {
        if !self.known_parts.items.iter().all(|classes| classes.is_sorted_by(|a, b| a < b)) {
            return Err(DataError::malformed("a list of known parts is not sorted"));
        }
        let records = Records {
            rows: self.rows,
            placements: self.placements.items,
            known_parts: self.known_parts.items,
            columns: self.columns,
            ..Records::default()
        };
        records.check_columns().map(|()| records)
    }
}

/// Gives equal values one place in a list.
#[derive(Debug)]
struct Interner<T: ?Sized> {
    items: Vec<Arc<T>>,
    places: HashMap<Arc<T>, u32>,
    /// Callers share their values, and an address is far cheaper to hash. Holding each value keeps
    /// its address from being reused.
    by_address: HashMap<usize, (u32, Arc<T>)>,
    /// The address and place of the last value, since neighbours are usually alike.
    last: (usize, u32),
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        let (places, by_address) = Default::default();
        Self { items: Vec::new(), places, by_address, last: (0, 0) }
    }
}

impl<T: Eq + Hash + ?Sized> Interner<T> {
    #[inline]
    fn place(&mut self, item: &Arc<T>) -> u32 {
        let address = Arc::as_ptr(item).addr();
        if self.last.0 != address {
            self.look_up(item, address);
        }
        self.last.1
    }

    fn look_up(&mut self, item: &Arc<T>, address: usize) {
        let (place, _) = self.by_address.entry(address).or_insert_with(|| {
            let place = self.places.entry(item.clone()).or_insert_with(|| {
                self.items.push(item.clone());
                self.items.len() as u32 - 1
            });
            (*place, item.clone())
        });
        self.last = (address, *place);
    }
}
