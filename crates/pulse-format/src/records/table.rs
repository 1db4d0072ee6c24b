//! The finished table, and the view of one row.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Column, Placement, Role};
use crate::{ClassName, DataError, Payload, SaveId};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) id: SaveId,
    /// Its place in the table's list of placements.
    pub(crate) placement: u32,
    /// Twice its place in the list of part classes, plus 1 if it is destroyed.
    pub(crate) state: u32,
}

/// The records of all the objects in a save.
#[derive(Debug, Default)]
pub struct Records {
    pub(crate) rows: Vec<Row>,
    pub(crate) placements: Vec<Arc<Placement>>,
    pub(crate) known_parts: Vec<Arc<[ClassName]>>,
    pub(crate) columns: Vec<Column>,
    // Both indexes are built on first use, which keeps them off the game thread in a plain save.
    pub(crate) by_id: OnceLock<Vec<u32>>,
    pub(crate) cells: OnceLock<Cells>,
}

/// The column and position of each row's payloads: those of row `r` are at `starts[r]..starts[r + 1]`.
#[derive(Debug)]
pub(crate) struct Cells {
    starts: Vec<usize>,
    cells: Vec<(u32, u32)>,
}

impl Records {
    /// The number of records.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The records in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.by_id().iter().map(|&row| Record { table: self, row })
    }

    /// The record of one object.
    pub fn get(&self, id: SaveId) -> Option<Record<'_>> {
        let order = self.by_id();
        let id_at = |row: &u32| self.rows[*row as usize].id;
        let near = &order[narrow(id, order.len(), |place| id_at(&order[place]))];
        self.at(near[near.binary_search_by_key(&id, id_at).ok()?])
    }

    /// The placements that its records have, each once.
    #[doc(hidden)]
    pub fn placements(&self) -> &[Arc<Placement>] {
        &self.placements
    }

    /// Every list of [known parts](Record::known_parts) that its records have, once.
    #[doc(hidden)]
    pub fn known_part_lists(&self) -> &[Arc<[ClassName]>] {
        &self.known_parts
    }

    /// Gives some rows another, sorted list of [known parts](Record::known_parts).
    #[doc(hidden)]
    pub fn set_known_parts(&mut self, rows: &[u32], list: Arc<[ClassName]>) {
        let place = self.known_parts.iter().position(|known| *known == list).unwrap_or_else(|| {
            self.known_parts.push(list);
            self.known_parts.len() - 1
        });
        for row in rows {
            if let Some(row) = self.rows.get_mut(*row as usize) {
                row.state = (place as u32) << 1 | row.state & 1;
            }
        }
    }

    /// The record in one row.
    #[inline]
    #[doc(hidden)]
    pub fn at(&self, row: u32) -> Option<Record<'_>> {
        ((row as usize) < self.rows.len()).then_some(Record { table: self, row })
    }

    /// The payloads, grouped by role and layout.
    #[doc(hidden)]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(crate) fn by_id(&self) -> &[u32] {
        self.by_id.get_or_init(|| sort_by_id(&self.rows))
    }

    fn cells(&self) -> &Cells {
        self.cells.get_or_init(|| {
            let mut starts = vec![0; self.rows.len() + 1];
            let rows = || self.columns.iter().flat_map(|column| &column.rows);
            rows().for_each(|row| starts[*row as usize + 1] += 1);
            (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
            let mut next = starts.clone();
            let mut cells = vec![(0, 0); starts[self.rows.len()]];
            for (column, index) in self.columns.iter().zip(0..) {
                for (row, position) in column.rows.iter().zip(0..) {
                    cells[next[*row as usize]] = (index, position);
                    next[*row as usize] += 1;
                }
            }
            Cells { starts, cells }
        })
    }

    /// Checks that each payload has a row, and that no row has two models or two parts of a class.
    pub(crate) fn check_columns(&self) -> Result<(), DataError> {
        fn class(column: &Column) -> Option<&ClassName> {
            (column.role == Role::Part).then_some(&column.layout.class)
        }
        let mut columns: Vec<_> = self.columns.iter().collect();
        columns.sort_by_key(|column| class(column));
        let mut last_group = vec![0u32; self.rows.len()];
        for (same, number) in columns.chunk_by(|a, b| class(a) == class(b)).zip(1..) {
            for &row in same.iter().flat_map(|column| &column.rows) {
                match last_group.get_mut(row as usize) {
                    Some(last) if *last != number => *last = number,
                    Some(_) => {
                        return Err(DataError::malformed(
                            "an object has two models, or two parts of one class",
                        ));
                    }
                    None => return Err(DataError::malformed("a payload belongs to no object")),
                }
            }
        }
        Ok(())
    }
}

/// The few places among `len` sorted ids at which `id` can be.
///
/// In a large table, each step of a binary search waits for memory. Ids are hashes or random, so
/// their values say nearly where they are. Where they do not, a few steps are wasted.
fn narrow(id: SaveId, len: usize, id_at: impl Fn(usize) -> SaveId) -> Range<usize> {
    const GUESSES: usize = 4;
    let top = |id: SaveId| id.as_u128() >> 64;
    let mut places = 0..len;
    let mut bounds = (0, u128::from(u64::MAX));
    for _ in 0..GUESSES {
        if places.len() < 8 {
            break;
        }
        let share = (top(id) - bounds.0) * places.len() as u128 / (bounds.1 - bounds.0 + 1);
        let guess = places.start + share as usize;
        let found = id_at(guess);
        match found.cmp(&id) {
            Ordering::Equal => return guess..guess + 1,
            Ordering::Less => (places.start, bounds.0) = (guess + 1, top(found)),
            Ordering::Greater => (places.end, bounds.1) = (guess, top(found)),
        }
    }
    places
}

/// The places of the rows in the order of their ids.
fn sort_by_id(rows: &[Row]) -> Vec<u32> {
    // Ids are hashes or random, so their top bits nearly always decide, and are sorted without
    // looking at the rows again. Where they do not, it comes down to one ordinary sort.
    let key = |(row, place): (&Row, u64)| (row.id.as_u128() >> 96 << 32) as u64 | place;
    let mut keys = Vec::from_iter(rows.iter().zip(0..).map(key));
    if keys.len() < 1 << DIGIT {
        keys.sort_unstable();
    } else {
        let mut spare = vec![0; keys.len()];
        sort_by_digit(&keys, u64::BITS - 2 * DIGIT, &mut spare);
        sort_by_digit(&spare, u64::BITS - DIGIT, &mut keys);
    }
    let full = |key: &u64| rows[*key as u32 as usize].id;
    for alike in keys.chunk_by_mut(|a, b| (a ^ b) >> (u64::BITS - 2 * DIGIT) == 0) {
        if alike.len() > 1 {
            alike.sort_unstable_by(|a, b| {
                (a >> 32).cmp(&(b >> 32)).then_with(|| full(a).cmp(&full(b)))
            });
        }
    }
    keys.iter().map(|key| *key as u32).collect()
}

/// The bits that one pass of a radix sort goes by.
const DIGIT: u32 = 11;

fn sort_by_digit(keys: &[u64], shift: u32, sorted: &mut [u64]) {
    let mut next = [0; 1 << DIGIT];
    let digit = |key: &u64| (key >> shift) as usize % (1 << DIGIT);
    keys.iter().for_each(|key| next[digit(key)] += 1);
    next.iter_mut().fold(0, |sum, it| sum + std::mem::replace(it, sum));
    for key in keys {
        sorted[next[digit(key)]] = *key;
        next[digit(key)] += 1;
    }
}

/// What a save holds for one object.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    table: &'a Records,
    row: u32,
}

impl<'a> Record<'a> {
    #[inline]
    fn data(&self) -> &'a Row {
        &self.table.rows[self.row as usize]
    }

    /// Its row in the table, which is how a [`Column`] refers to it.
    #[inline]
    #[doc(hidden)]
    pub fn row(&self) -> u32 {
        self.row
    }

    /// The object's id.
    #[inline]
    pub fn id(&self) -> SaveId {
        self.data().id
    }

    /// What the object is and where it belongs.
    #[inline]
    pub fn placement(&self) -> &'a Arc<Placement> {
        &self.table.placements[self.data().placement as usize]
    }

    /// The place of its placement among [`Records::placements`].
    #[inline]
    #[doc(hidden)]
    pub fn placement_index(&self) -> u32 {
        self.data().placement
    }

    /// Whether the object was destroyed, so that a load must remove it from its level.
    #[inline]
    pub fn is_destroyed(&self) -> bool {
        self.data().state & 1 == 1
    }

    /// The part classes that the capturing build knew, sorted. Only for these does the lack of a
    /// part mean that the object had none.
    #[inline]
    #[doc(hidden)]
    pub fn known_parts(&self) -> &'a Arc<[ClassName]> {
        &self.table.known_parts[self.data().state as usize >> 1]
    }

    /// Its model and parts.
    pub fn payloads(&self) -> impl Iterator<Item = (Role, Payload<'a>)> + use<'a> {
        let table = self.table;
        let row = self.row as usize;
        let Cells { starts, cells } = table.cells();
        cells[starts[row]..starts[row + 1]].iter().map(move |&(column, position)| {
            let column = &table.columns[column as usize];
            (column.role, column.cell(position as usize))
        })
    }

    /// Its model.
    pub fn model(&self) -> Option<Payload<'a>> {
        self.payloads().find(|(role, _)| *role == Role::Model).map(|(_, model)| model)
    }

    /// Its parts.
    pub fn parts(&self) -> impl Iterator<Item = Payload<'a>> + use<'a> {
        self.payloads().filter(|(role, _)| *role == Role::Part).map(|(_, part)| part)
    }
}

impl std::fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Record")
            .field("id", &self.id())
            .field("placement", self.placement())
            .field("destroyed", &self.is_destroyed())
            .finish_non_exhaustive()
    }
}
