//! A large layer: the records of a file, or of one capture of the whole world.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use pulse_format::{Column, Placement, Record, Records, SaveId, Scope};

use crate::base::{SaveError, contain, owner_of};

/// What records are looked up by, apart from their id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Group {
    /// The objects that are in a scope, or that its level places.
    Scope(Scope),
    /// The inner objects of an owner.
    Owner(SaveId),
}

impl Group {
    pub(super) fn all_of(placement: &Placement) -> impl Iterator<Item = Self> {
        let home = placement.home.iter().filter(|_| placement.has_moved());
        let scopes = placement.scope.iter().chain(home).cloned().map(Self::Scope);
        scopes.chain(owner_of(placement).map(Self::Owner))
    }
}

type Read = dyn Fn(&Column, Range<usize>) -> Vec<(u32, SaveError)> + Send + Sync;

/// Reads newly captured values as their type, to find those that a load would refuse.
pub(crate) struct ReadBack(Box<Read>);

impl ReadBack {
    /// `read` gets some positions in the column, and gives each row that fails.
    pub(crate) fn new(
        read: impl Fn(&Column, Range<usize>) -> Vec<(u32, SaveError)> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(read))
    }

    /// The rows at these positions that cannot be read, and why.
    pub(crate) fn run(&self, column: &Column, positions: Range<usize>) -> Vec<(u32, SaveError)> {
        match contain(|| Ok((self.0)(column, positions.clone()))) {
            Ok(failures) => failures,
            Err(panic) if positions.len() == 1 => vec![(column.rows()[positions.start], panic)],
            // The game's serde code has panicked. One value at a time shows over which.
            Err(_) => positions.flat_map(|at| self.run(column, at..at + 1)).collect(),
        }
    }
}

pub(crate) struct Table {
    records: Arc<Records>,
    /// The columns that have not been read back yet, by their place.
    read_backs: Vec<(usize, ReadBack)>,
    groups: OnceLock<HashMap<Group, Vec<u32>>>,
}

impl Table {
    /// For records that are known to load.
    pub(crate) fn new(records: Arc<Records>) -> Self {
        Self::unchecked(records, Vec::new())
    }

    pub(crate) fn unchecked(records: Arc<Records>, read_backs: Vec<(usize, ReadBack)>) -> Self {
        Self { records, read_backs, groups: OnceLock::new() }
    }

    pub(crate) fn records(&self) -> &Arc<Records> {
        &self.records
    }

    pub(super) fn unchecked_columns(&self) -> impl Iterator<Item = (&Column, &ReadBack)> {
        self.read_backs
            .iter()
            .map(|(place, read_back)| (&self.records.columns()[*place], read_back))
    }

    /// Reads back all that is new, at once, and gives the rows that fail.
    pub(crate) fn read_back(&self) -> Vec<(u32, SaveError)> {
        let columns = self.unchecked_columns();
        columns
            .flat_map(|(column, read_back)| read_back.run(column, 0..column.rows().len()))
            .collect()
    }

    /// Builds the indexes that streaming will need, which the game thread would otherwise have to.
    pub(crate) fn build_indexes(&self) {
        // A table sorts its ids when it is first searched.
        if self.records.iter().next().is_some() && !self.groups().is_empty() {
            self.build_all_indexes();
        }
    }

    /// The same, whether or not any of its objects streams.
    pub(super) fn build_all_indexes(&self) {
        self.groups();
        // A table lists its payloads by row when it is first asked for those of one record.
        if let Some(record) = self.records.iter().next() {
            record.model();
        }
    }

    pub(super) fn ids_in(&self, group: &Group) -> impl Iterator<Item = SaveId> {
        let rows = self.groups().get(group).into_iter().flatten();
        rows.filter_map(|row| Some(self.records.at(*row)?.id()))
    }

    fn groups(&self) -> &HashMap<Group, Vec<u32>> {
        self.groups.get_or_init(|| {
            let placements = self.records.placements();
            let mut groups = HashMap::<Group, Vec<u32>>::default();
            if placements.iter().all(|placement| Group::all_of(placement).next().is_none()) {
                return groups;
            }
            // Going by placement spares hashing a scope's name for each of its rows.
            let mut rows_by_placement = vec![Vec::new(); placements.len()];
            for record in in_row_order(&self.records) {
                rows_by_placement[record.placement_index() as usize].push(record.row());
            }
            for (placement, rows) in placements.iter().zip(rows_by_placement) {
                for group in Group::all_of(placement) {
                    groups.entry(group).or_default().extend(&rows);
                }
            }
            groups
        })
    }
}

/// The records in the order of their rows, which needs no sorting.
pub(crate) fn in_row_order(records: &Records) -> impl Iterator<Item = Record<'_>> {
    (0..records.len() as u32).filter_map(|row| records.at(row))
}
