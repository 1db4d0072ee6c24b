//! The records of one instant, on their way to a file.

use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::{DataError, Encoded, SaveGame, SaveId};

use super::merge::merge;
use super::patch::Patch;
use super::table::Group;
use super::{Absent, Known, Table, in_row_order};
use crate::base::SaveError;

/// Numbers the layers of a store, so that a snapshot can say which ones it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Serial(u64);

impl Serial {
    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone)]
pub(super) enum Layer {
    Table(Arc<Table>),
    Patch(Arc<Patch>),
}

impl Layer {
    /// Its word on an id, if it has one. The word `None` says that the id is forgotten.
    #[inline]
    pub(super) fn says(&self, id: SaveId) -> Option<Option<Known<'_>>> {
        match self {
            Self::Table(table) => table.records().get(id).map(|record| Some(Known::of(record))),
            Self::Patch(patch) => patch.get(id).map(|change| change.known()),
        }
    }

    /// All its words, in no order.
    pub(super) fn words(&self) -> Box<dyn Iterator<Item = (SaveId, Option<Known<'_>>)> + '_> {
        match self {
            Self::Table(table) => {
                Box::new(in_row_order(table.records()).map(|it| (it.id(), Some(Known::of(it)))))
            }
            Self::Patch(patch) => Box::new(patch.iter().map(|(id, change)| (id, change.known()))),
        }
    }

    pub(super) fn add_ids_in(&self, group: &Group, ids: &mut Vec<SaveId>) {
        match self {
            Self::Table(table) => ids.extend(table.ids_in(group)),
            Self::Patch(patch) => ids.extend(patch.ids_in(group)),
        }
    }
}

/// Snapshots share their layers, with each other and with the store.
#[derive(Clone)]
pub(crate) struct Snapshot {
    /// Oldest first.
    layers: Vec<Layer>,
    /// How many of those it began with. The rest amend them.
    amended_from: usize,
    /// The store's top layer at the time, unless this holds only a part of the store.
    up_to: Option<Serial>,
    /// The save but for its objects.
    game: SaveGame,
    absent: Absent,
    /// The next values to read back: a layer, one of its columns, and a position in that.
    next_check: (usize, usize, usize),
    /// The records that a load would refuse, each by its layer and id.
    rejected: HashSet<(usize, SaveId)>,
}

/// The layers of a snapshot as one.
pub(crate) struct Merged {
    up_to: Option<Serial>,
    table: Arc<Table>,
}

impl Merged {
    pub(super) fn into_parts(self) -> (Option<Serial>, Arc<Table>) {
        (self.up_to, self.table)
    }

    pub(crate) fn build_indexes(&self) {
        self.table.build_indexes();
    }
}

impl Snapshot {
    pub(super) fn new(
        layers: Vec<Layer>,
        up_to: Option<Serial>,
        game: SaveGame,
        absent: Absent,
    ) -> Self {
        let amended_from = layers.len();
        let rejected = HashSet::default();
        Self { layers, amended_from, up_to, game, absent, next_check: (0, 0, 0), rejected }
    }

    /// Adds the records of objects whose model was not ready at the time. They have been read back.
    pub(crate) fn amend(&mut self, table: Arc<Table>) {
        self.layers.push(Layer::Table(table));
    }

    /// The same for a static model.
    pub(crate) fn amend_value(&mut self, key: &str, value: Encoded) {
        self.game.insert_encoded(key, value);
    }

    /// Its metadata, values and nested saves.
    pub(crate) fn game_mut(&mut self) -> &mut SaveGame {
        &mut self.game
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Table(table) => Some(&**table),
            Layer::Patch(_) => None,
        })
    }

    /// The number of values that are new, and have to be read back.
    pub(crate) fn unchecked_count(&self) -> usize {
        let columns = self.tables().flat_map(Table::unchecked_columns);
        columns.map(|(column, _)| column.rows().len()).sum()
    }

    /// Reads them all back at once, and returns whether none has failed.
    pub(crate) fn is_sound(&self) -> bool {
        self.tables().all(|table| table.read_back().is_empty())
    }

    /// Reads back the next few of the values that are new. Gives `None` once all have been read, and
    /// otherwise the errors of those that fail. They are then left out of the [merge](Self::merge).
    pub(crate) fn read_back_some(&mut self) -> Option<Vec<SaveError>> {
        const AT_ONCE: usize = 4096;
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
            if self.layers[layer + 1..self.amended_from].iter().all(|it| it.says(id).is_none()) {
                self.rejected.extend((self.amended_from..self.layers.len()).map(|it| (it, id)));
                errors.push(error.on(id));
            }
        }
        Some(errors)
    }

    /// The finished save, and its records as a layer for the store.
    pub(crate) fn merge(&self) -> Result<(SaveGame, Merged), DataError> {
        let records = merge(&self.layers, &self.rejected)?;
        let mut game = self.game.clone();
        game.set_objects(records.clone());
        self.absent.write_to(&mut game)?;
        Ok((game, Merged { up_to: self.up_to, table: Arc::new(Table::new(records)) }))
    }
}
