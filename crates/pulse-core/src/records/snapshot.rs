//! The records of one instant, on their way to a file.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::{Column, DataError, Encoded, SaveGame, SaveId};

use super::layer::{Layer, Serial};
use super::merge::merge;
use super::{Absent, Order, ReadBack, Table};
use crate::base::SaveError;

/// All of a save but for the records of its objects.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    /// Its metadata, values and nested saves.
    pub(crate) game: SaveGame,
    pub(crate) absent: Absent,
    pub(crate) order: Order,
}

/// Snapshots share their layers, with each other and with the store.
#[derive(Clone)]
pub(crate) struct Snapshot {
    /// Oldest first.
    layers: Vec<Layer>,
    /// How many of those it began with. The rest amend them.
    amended_from: usize,
    /// The serials of the store's layers. There are none if this holds something else than the store.
    serials: Vec<Serial>,
    extras: Extras,
    /// The next values to read back: a layer, one of its columns, and a position in that.
    next_check: (usize, usize, usize),
    /// The records that a load would refuse, each by its layer and id.
    rejected: HashSet<(usize, SaveId)>,
}

/// Fewer layers that say what those of a snapshot do, and have been read back.
#[derive(Clone, Default)]
pub(crate) struct Merged {
    /// The store's top layer at the time, if the snapshot was of the whole store.
    pub(super) up_to: Option<Serial>,
    pub(super) layers: Vec<Layer>,
}

impl Merged {
    pub(crate) fn build_indexes(&self) {
        for table in tables(&self.layers) {
            table.build_indexes();
        }
    }
}

/// How many values are read back in one step.
const AT_ONCE: usize = 4096;

/// Some values that have yet to be read back.
pub(crate) struct Unchecked<'a> {
    column: &'a Column,
    read_back: &'a ReadBack,
    positions: Range<usize>,
}

impl Unchecked<'_> {
    /// The rows that fail.
    pub(crate) fn read_back(self) -> Vec<(u32, SaveError)> {
        self.read_back.run(self.column, self.positions)
    }
}

pub(super) fn tables(layers: &[Layer]) -> impl Iterator<Item = &Table> {
    layers.iter().filter_map(|layer| match layer {
        Layer::Table(table) => Some(&**table),
        Layer::Patch(_) => None,
    })
}

impl Snapshot {
    pub(super) fn new(layers: Vec<Layer>, serials: Vec<Serial>, extras: Extras) -> Self {
        let amended_from = layers.len();
        let rejected = HashSet::default();
        Self { layers, amended_from, serials, extras, next_check: (0, 0, 0), rejected }
    }

    pub(super) fn parts(&self) -> (&[Layer], &[Serial], &Extras) {
        (&self.layers, &self.serials, &self.extras)
    }

    pub(crate) fn set_order(&mut self, order: Order) {
        self.extras.order = order;
    }

    /// Adds the records of objects whose model was not ready at the time. They have been read back.
    pub(crate) fn amend(&mut self, table: Arc<Table>) {
        self.layers.push(Layer::Table(table));
    }

    /// The same for a static model.
    pub(crate) fn amend_value(&mut self, key: &str, value: Encoded) {
        self.extras.game.insert_encoded(key, value);
    }

    /// Its metadata, values and nested saves.
    pub(crate) fn game_mut(&mut self) -> &mut SaveGame {
        &mut self.extras.game
    }

    /// The size of the values that are new, and have to be read back. Each counts for a few bytes more.
    pub(crate) fn unchecked_len(&self) -> usize {
        let columns = tables(&self.layers).flat_map(Table::unchecked_columns);
        columns.map(|(column, _)| column.byte_len() + 8 * column.rows().len()).sum()
    }

    /// Those values, in pieces that can be read back at the same time.
    pub(crate) fn unchecked(&self) -> impl Iterator<Item = Unchecked<'_>> {
        tables(&self.layers).flat_map(Table::unchecked_columns).flat_map(|(column, read_back)| {
            let len = column.rows().len();
            let starts = (0..len).step_by(AT_ONCE);
            starts.map(move |start| Unchecked {
                column,
                read_back,
                positions: start..len.min(start + AT_ONCE),
            })
        })
    }

    /// Reads back the next few of the values that are new. Gives `None` once all have been read, and
    /// otherwise the errors of those that fail. They are then left out of the [merge](Self::merge).
    pub(crate) fn read_back_some(&mut self) -> Option<Vec<SaveError>> {
        let (layer, number, start) = self.next_check;
        let next = match self.layers.get(layer)? {
            Layer::Table(table) => table.unchecked_columns().nth(number).zip(Some(table.records())),
            Layer::Patch(_) => None,
        };
        let Some(((column, read_back), records)) = next else {
            self.next_check = (layer + 1, 0, 0);
            return Some(Vec::new());
        };
        let end = column.rows().len().min(start + AT_ONCE);
        let is_last = end == column.rows().len();
        self.next_check = if is_last { (layer, number + 1, 0) } else { (layer, number, end) };

        let mut errors = Vec::new();
        for (row, error) in read_back.run(column, start..end) {
            let Some(id) = records.at(row).map(|record| record.id()) else { continue };
            self.rejected.insert((layer, id));
            // It may be from an earlier save, and the game may have mended it since.
            if self.layers[layer + 1..self.amended_from].iter().all(|it| it.entry(id).is_none()) {
                self.rejected.extend((self.amended_from..self.layers.len()).map(|it| (it, id)));
                errors.push(error.on(id));
            }
        }
        Some(errors)
    }

    /// The finished save, and its records as a layer for the store.
    pub(crate) fn merge(&self) -> Result<(SaveGame, Merged), DataError> {
        let records = merge(&self.layers, &self.rejected)?;
        let mut game = self.extras.game.clone();
        game.set_objects(records.clone());
        self.extras.absent.write_to(&mut game)?;
        self.extras.order.write_to(&mut game)?;
        let layers = vec![Layer::Table(Arc::new(Table::new(records)))];
        Ok((game, Merged { up_to: self.serials.last().copied(), layers }))
    }
}
