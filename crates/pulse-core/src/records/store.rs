//! The stack of layers, as the game thread reads and changes it.

use std::sync::Arc;

use pulse_format::{
    DataError, Encoded, Limits, Placement, Record, Records, RecordsBuilder, SaveGame, SaveId, Scope,
};

use super::layer::{Layer, Serial, ids_in, newest};
use super::patch::{Change, Patch};
use super::snapshot::{Extras, Merged, Snapshot};
use super::table::Group;
use super::{Absent, AsPlaced, Checkpoints, Followed, Table, copy_record, in_row_order};

/// The newest entry for an object.
#[derive(Clone, Copy)]
pub(crate) enum Known<'a> {
    Alive(Record<'a>),
    /// Its level would place it again, so a load has to remove it.
    Destroyed(&'a Arc<Placement>),
}

impl<'a> Known<'a> {
    #[inline]
    pub(crate) fn of(record: Record<'a>) -> Self {
        if record.is_destroyed() {
            Self::Destroyed(record.placement())
        } else {
            Self::Alive(record)
        }
    }

    #[inline]
    pub(crate) fn placement(self) -> &'a Arc<Placement> {
        match self {
            Self::Alive(record) => record.placement(),
            Self::Destroyed(placement) => placement,
        }
    }

    #[inline]
    pub(crate) fn alive(self) -> Option<Record<'a>> {
        match self {
            Self::Alive(record) => Some(record),
            Self::Destroyed(_) => None,
        }
    }
}

/// The records that the world cannot change, because a load has brought them and has not ended.
#[derive(Clone, Default)]
pub(crate) enum Frozen {
    #[default]
    None,
    /// Those of a merge.
    Some(Arc<Records>),
    All,
}

pub(crate) struct RecordStore {
    /// Oldest first.
    pub(super) layers: Vec<Layer>,
    /// One for each of those. Layers that were merged together share theirs.
    pub(super) serials: Vec<Serial>,
    next_serial: Serial,
    /// What has been learned since the top layer.
    open: Patch,
    /// The last values of static models, and the other values and nested saves of the last load.
    values: SaveGame,
    pub(super) absent: Absent,
    /// How the objects looked that a new game has found in the world, and could not make afresh.
    leftovers: Option<Arc<Records>>,
    as_placed: AsPlaced,
    frozen: Frozen,
    pub(super) checkpoints: Checkpoints,
    /// Large layers that it has let go of, for another thread to free.
    garbage: Vec<Layer>,
}

impl RecordStore {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            layers: Vec::new(),
            serials: Vec::new(),
            next_serial: Serial::default(),
            open: Patch::default(),
            values: SaveGame::with_limits(limits),
            absent: Absent::default(),
            leftovers: None,
            as_placed: AsPlaced::default(),
            frozen: Frozen::None,
            garbage: Vec::new(),
            checkpoints: Checkpoints::new(Checkpoints::DEFAULT_CAPACITY),
        }
    }

    #[inline]
    pub(crate) fn get(&self, id: SaveId) -> Option<Known<'_>> {
        match self.open.get(id) {
            Some(change) => change.known(),
            None => newest(&self.layers, id),
        }
    }

    #[inline]
    pub(crate) fn alive(&self, id: SaveId) -> Option<Record<'_>> {
        self.get(id)?.alive()
    }

    /// The objects that are in a scope or that its level places, by id.
    pub(crate) fn of_scope(&self, scope: &Scope) -> Vec<(SaveId, Known<'_>)> {
        self.in_group(&Group::Scope(scope.clone()))
    }

    /// The inner objects of an owner, by id.
    pub(crate) fn inner_of(&self, owner: SaveId) -> Vec<SaveId> {
        self.in_group(&Group::Owner(owner)).into_iter().map(|(id, _)| id).collect()
    }

    fn in_group(&self, group: &Group) -> Vec<(SaveId, Known<'_>)> {
        let mut ids = Vec::from_iter(self.open.ids_in(group));
        for layer in &self.layers {
            layer.add_ids_in(group, &mut ids);
        }
        ids.sort_unstable();
        ids.dedup();
        // An older layer may list an object that has left the group since.
        let newest = ids.into_iter().filter_map(|id| Some((id, self.get(id)?)));
        newest
            .filter(|(_, known)| Group::all_of(known.placement()).any(|it| it == *group))
            .collect()
    }

    /// Every id that it has an entry for. This takes a pass over all records.
    pub(crate) fn all(&self) -> Vec<(SaveId, Known<'_>)> {
        let mut ids = ids_in(&self.layers);
        ids.extend(self.open.iter().map(|(id, _)| id));
        ids.sort();
        ids.dedup();
        ids.into_iter().filter_map(|id| Some((id, self.get(id)?))).collect()
    }

    /// A table with the records of these objects.
    pub(crate) fn select(&self, ids: &[SaveId]) -> Result<Records, DataError> {
        let mut table = RecordsBuilder::new();
        table.reserve(ids.len());
        for &id in ids {
            if let Some(known) = self.get(id) {
                copy_record(id, known, &mut table);
            }
        }
        table.finish()
    }

    /// Makes a row of a small table the record of its object.
    pub(crate) fn put(&mut self, records: &Arc<Records>, row: u32) {
        if let Some(record) = records.at(row) {
            self.open.insert(record.id(), Change::Row(records.clone(), row));
        }
    }

    pub(crate) fn mark_destroyed(&mut self, id: SaveId, placement: &Arc<Placement>) {
        self.open.insert(id, Change::Tombstone(placement.clone()));
        self.absent.remove(id);
    }

    /// Drops all that is known of an object and its inner ones. Gives the number of records.
    pub(crate) fn forget(&mut self, id: SaveId) -> usize {
        let mut count = 0;
        for id in self.inner_of(id).into_iter().chain([id]) {
            count += usize::from(self.get(id).is_some());
            self.absent.remove(id);
            self.as_placed.remove(id);
            // Most spawned objects are never saved, and must leave nothing behind.
            match newest(&self.layers, id) {
                Some(_) => self.open.insert(id, Change::Forgotten),
                None => self.open.remove(id),
            }
        }
        count
    }

    /// Puts a whole table on top, without looking at its rows.
    pub(crate) fn push(&mut self, table: Arc<Table>) {
        self.close_patch();
        self.push_layer(Layer::Table(table));
    }

    pub(super) fn close_patch(&mut self) {
        if !self.open.is_empty() {
            let patch = std::mem::take(&mut self.open);
            self.push_layer(Layer::Patch(Arc::new(patch)));
        }
    }

    pub(super) fn push_layer(&mut self, layer: Layer) {
        self.next_serial = self.next_serial.next();
        self.layers.push(layer);
        self.serials.push(self.next_serial);
    }

    /// All that it holds now, which no later change touches.
    pub(crate) fn snapshot(&mut self) -> Snapshot {
        self.close_patch();
        let extras =
            Extras { game: self.values.clone(), absent: self.absent.clone(), ..Extras::default() };
        Snapshot::new(self.layers.clone(), self.serials.clone(), extras)
    }

    /// A snapshot of one object and its inner ones.
    pub(crate) fn snapshot_of(&self, id: SaveId) -> Result<Snapshot, DataError> {
        let mut family = self.inner_of(id);
        family.push(id);
        family.dedup();
        let layer = Layer::Table(Arc::new(Table::new(Arc::new(self.select(&family)?))));
        let game = SaveGame::with_limits(*self.values.limits());
        Ok(Snapshot::new(vec![layer], Vec::new(), Extras { game, ..Extras::default() }))
    }

    /// Replaces the layers of a snapshot with the fewer that its worker has made of them.
    pub(crate) fn collapse(&mut self, Merged { up_to, layers }: Merged) {
        let Some(up_to) = up_to else { return };
        let covered = self.serials.partition_point(|serial| *serial <= up_to);
        if covered > 0 {
            self.serials.splice(..covered, vec![up_to; layers.len()]);
            self.garbage.extend(self.layers.splice(..covered, layers).filter(Layer::is_large));
        }
    }

    pub(crate) fn take_garbage(&mut self) -> Option<impl Send + use<>> {
        // What is still in use elsewhere costs nothing to let go of.
        self.garbage.retain(|layer| !layer.is_shared());
        (!self.garbage.is_empty()).then(|| std::mem::take(&mut self.garbage))
    }

    /// Puts a loaded save in the place of all that was known.
    pub(crate) fn replace(&mut self, table: Arc<Table>, values: &SaveGame, absent: Absent) {
        self.clear();
        self.push(table);
        self.take_values(values);
        self.absent = absent;
    }

    /// Lays a loaded save over what is known.
    pub(crate) fn merge(&mut self, table: Arc<Table>, values: &SaveGame, absent: &Absent) {
        /// Only a save merges layers, so a game that loads single objects must not add one for each.
        const WORTH_A_LAYER: usize = 1024;
        let records = table.records().clone();
        if records.len() < WORTH_A_LAYER {
            for record in in_row_order(&records) {
                self.put(&records, record.row());
            }
        } else {
            self.push(table);
        }
        for id in Vec::from_iter(self.absent.ids().filter(|id| records.get(*id).is_some())) {
            self.absent.remove(id);
        }
        for id in absent.ids() {
            self.absent.insert(id);
        }
        self.take_values(values);
    }

    pub(super) fn take_values(&mut self, game: &SaveGame) {
        // A clone shares the bytes of its values, and gives them away with no copy.
        let mut shared = game.clone();
        for key in game.keys() {
            if let Some(value) = shared.remove(key) {
                self.values.insert_encoded(key, value);
            }
        }
        for key in game.nested_keys() {
            if let Some(nested) = game.nested(key) {
                self.values.insert_nested(key, nested.clone());
            }
        }
    }

    /// Forgets everything, the checkpoints too.
    pub(crate) fn clear(&mut self) {
        self.forget_records();
        self.checkpoints.clear();
    }

    pub(super) fn forget_records(&mut self) {
        self.garbage.extend(
            self.layers.drain(..).filter(|it| matches!(it, Layer::Table(_)) && it.is_large()),
        );
        self.serials.clear();
        self.open = Patch::default();
        self.values = SaveGame::with_limits(*self.values.limits());
        self.absent = Absent::default();
        self.leftovers = None;
    }

    pub(crate) fn checkpoints(&self) -> &Checkpoints {
        &self.checkpoints
    }

    pub(crate) fn checkpoints_mut(&mut self) -> &mut Checkpoints {
        &mut self.checkpoints
    }

    pub(crate) fn values(&self) -> &SaveGame {
        &self.values
    }

    pub(crate) fn set_value(&mut self, key: &str, value: Encoded) {
        self.values.insert_encoded(key, value);
    }

    pub(crate) fn remove_value(&mut self, key: &str) {
        self.values.remove(key);
    }

    pub(crate) fn set_nested(&mut self, key: &str, game: SaveGame) {
        self.values.insert_nested(key, game);
    }

    #[inline]
    pub(crate) fn is_absent(&self, id: SaveId) -> bool {
        self.absent.contains(id)
    }

    pub(crate) fn has_absent(&self) -> bool {
        self.absent.ids().next().is_some()
    }

    pub(crate) fn set_absent(&mut self, id: SaveId, is_absent: bool) {
        if is_absent { self.absent.insert(id) } else { self.absent.remove(id) }
    }

    pub(crate) fn set_leftovers(&mut self, leftovers: Arc<Records>) {
        self.leftovers = Some(leftovers);
    }

    /// Whether a new record shows an object just as the game before has left it.
    pub(crate) fn is_as_left_over(&self, record: Record<'_>) -> bool {
        fn state(record: Record<'_>) -> impl Iterator<Item = (&[u8], &[SaveId])> {
            record.payloads().map(|(_, payload)| (payload.bytes(), payload.references()))
        }
        let before = self.leftovers.as_ref().and_then(|leftovers| leftovers.get(record.id()));
        before.is_some_and(|it| it.placement() == record.placement() && state(it).eq(state(record)))
    }

    pub(crate) fn as_placed(&self) -> &AsPlaced {
        &self.as_placed
    }

    pub(crate) fn as_placed_mut(&mut self) -> &mut AsPlaced {
        &mut self.as_placed
    }

    /// Puts today's level in the place of what is untouched in a record. Returns whether that has
    /// changed it.
    pub(crate) fn follow_level(&mut self, id: SaveId, followed: &[Followed]) -> bool {
        let record = self.alive(id);
        let new = record.and_then(|it| self.as_placed.follow(it, followed, self.values.limits()));
        new.map(|new| self.put(&Arc::new(new), 0)).is_some()
    }

    pub(crate) fn freeze(&mut self, frozen: Frozen) {
        self.frozen = frozen;
    }

    /// Whether nothing that the world does may change the record of this object.
    #[inline]
    pub(crate) fn is_frozen(&self, id: SaveId) -> bool {
        match &self.frozen {
            Frozen::None => false,
            Frozen::Some(records) => records.get(id).is_some(),
            Frozen::All => true,
        }
    }

    pub(crate) fn is_any_frozen(&self) -> bool {
        !matches!(self.frozen, Frozen::None)
    }

    pub(crate) fn is_all_frozen(&self) -> bool {
        matches!(self.frozen, Frozen::All)
    }
}
