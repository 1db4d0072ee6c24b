//! The sections that hold the records of objects.
//!
//! Everything is sorted on the way out, so a file does not depend on the order in which objects
//! were spawned or classes were registered.

use std::mem::replace;
use std::sync::Arc;

use super::FileError;
use super::budget::{Budget, NamesLeft};
use super::packer::Piece;
use crate::codec::{Input, put, put_varint};
use crate::ends::Ends;
use crate::records::Row;
use crate::{Column, DataError, Layout, Placement, Records, Role, SaveId};

/// How many payloads are fetched from memory at once.
const BATCH: usize = 64;

/// A guess at the room that some records take in a file.
pub(super) fn likely_size(records: &Records) -> usize {
    let columns = records.columns.iter().map(|it| it.byte_len() + it.references.len() * 16);
    (records.len() * 16 + columns.sum::<usize>()) / 4 * 3
}

pub(super) fn put_ids(out: &mut Vec<u8>, ids: impl Iterator<Item = SaveId>) {
    out.reserve(ids.size_hint().0 * 16);
    ids.for_each(|id| out.extend(id.to_bytes()));
}

pub(super) fn take_ids<'a>(
    input: &mut Input<'a>,
    count: usize,
) -> Result<impl ExactSizeIterator<Item = SaveId> + use<'a>, DataError> {
    let (ids, _) = input.raw(count.saturating_mul(16))?.as_chunks();
    Ok(ids.iter().map(|id| SaveId::from_bytes(*id)))
}

/// Writes a table in sorted order, and returns each item's new place.
fn write_sorted<T: Ord>(
    out: &mut Vec<u8>,
    items: &[T],
    write: impl Fn(&T, &mut Vec<u8>),
) -> Vec<u32> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_unstable_by_key(|item| &items[*item]);
    let mut places = vec![0; items.len()];
    put(out, &items.len());
    for (item, place) in order.into_iter().zip(0..) {
        write(&items[item], out);
        places[item] = place;
    }
    places
}

/// Writes the table of objects, and returns each row's place in it.
pub(super) fn write_rows(
    records: &Records,
    budget: &mut Budget,
    section: impl FnOnce(&mut Budget, &mut [Piece<'_>]) -> Result<(), FileError>,
) -> Result<Vec<u32>, FileError> {
    budget.spend_objects(records.len())?;
    let mut head = Vec::new();
    let (placements, known) = budget.write_names(&mut head, |head| {
        let placements = write_sorted(head, &records.placements, |item, out| item.write(out));
        (placements, write_sorted(head, &records.known_parts, |item, out| put(out, &**item)))
    });
    put(&mut head, &records.len());
    let rows_at = head.len();

    let mut ranks = vec![0; records.len()];
    records.by_id().iter().zip(0..).for_each(|(row, rank)| ranks[*row as usize] = rank);
    let traits = |row: &Row| {
        (placements[row.placement as usize], known[row.state as usize >> 1] << 1 | row.state & 1)
    };
    let mut by_rank = vec![(0, 0); records.len()];
    records.rows.iter().zip(&ranks).for_each(|(row, rank)| by_rank[*rank as usize] = traits(row));
    for (placement, state) in by_rank {
        put_varint(&mut head, placement as usize);
        put_varint(&mut head, state as usize);
    }
    let width = (head.len() - rows_at) / records.len();

    let mut previous = None;
    let mut twice = None;
    let ids =
        Piece::gathered(records.len() * 16, 16, records.by_id().chunks(BATCH), |rows, out| {
            let mut ids = [SaveId::from_u128(0); BATCH];
            ids.iter_mut().zip(rows).for_each(|(id, row)| *id = records.rows[*row as usize].id);
            for &id in &ids[..rows.len()] {
                if previous.replace(id) == Some(id) {
                    twice.get_or_insert(id);
                }
                out.extend_from_slice(&id.to_bytes());
            }
        });
    section(budget, &mut [Piece::of_items(&head, width), ids])?;
    twice.map_or(Ok(ranks), |id| Err(FileError::DuplicateId(id)))
}

pub(super) fn read_rows(
    raw: &[u8],
    budget: &mut Budget,
    names: &mut NamesLeft,
) -> Result<Records, FileError> {
    let mut input = Input(raw);
    let (placements, known_parts) = names.read(&mut input, |input| {
        let placements = input.sorted_list(|input| Placement::read(input).map(Arc::new))?;
        Ok((placements, input.sorted_list(|input| input.sorted_list(Input::take).map(Arc::from))?))
    })?;
    let count = input.take::<u32>()? as usize;
    let ids_at = input.0.len().checked_sub(count.saturating_mul(16)).filter(|_| count > 0);
    let ids_at = ids_at.ok_or_else(|| FileError::damaged("its count of objects is wrong"))?;
    budget.spend_objects(count)?;
    let traits = input.raw(ids_at)?;
    let malformed = || FileError::damaged("its table of objects is malformed");

    // Objects that are alike get neighbouring rows. A load then makes one kind after another, and
    // finds the holders of a part side by side.
    let mut next = reserved(placements.len())?;
    let mut input_of_traits = Input(traits);
    next.resize(placements.len(), 0u32);
    for _ in 0..count {
        let (placement, _): (usize, u32) = (input_of_traits.varint()?, input_of_traits.varint()?);
        *next.get_mut(placement).ok_or_else(malformed)? += 1;
    }
    input_of_traits.end()?;
    next.iter_mut().fold(0, |sum, it| sum + replace(it, sum));

    let mut rows = reserved(count)?;
    let mut by_id = reserved(count)?;
    rows.resize(count, Row { id: SaveId::from_u128(0), placement: 0, state: 0 });
    let mut traits = Input(traits);
    let mut last = None;
    for id in take_ids(&mut input, count)? {
        let row = Row { id, placement: traits.varint()?, state: traits.varint()? };
        if last.replace(id) >= Some(id) || row.state as usize >> 1 >= known_parts.len() {
            return Err(malformed());
        }
        let place = &mut next[row.placement as usize];
        rows[*place as usize] = row;
        by_id.push(replace(place, *place + 1));
    }
    Ok(Records { rows, placements, known_parts, by_id: by_id.into(), ..Records::default() })
}

/// Writes a section for each role and layout, merging the columns that share both.
pub(super) fn write_columns(
    records: &Records,
    ranks: &[u32],
    budget: &mut Budget,
    mut section: impl FnMut(&mut Budget, &mut [Piece<'_>]) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let mut columns: Vec<&Column> = records.columns.iter().collect();
    columns.sort_by_key(|column| (column.role, &column.layout));
    let mut head = Vec::new();
    let mut ids = Vec::new();
    for same in columns.chunk_by(|a, b| a.role == b.role && a.layout == b.layout) {
        let cells = cells_by_rank(same, ranks);
        budget.spend_records(cells.len())?;
        let has_references = same.iter().any(|column| !column.references.is_empty());
        [&mut head, &mut ids].into_iter().for_each(Vec::clear);

        head.push(if same[0].role == Role::Model { 0 } else { 1 });
        budget.write_names(&mut head, |head| same[0].layout.write(head));
        put(&mut head, &(cells.len(), has_references));
        let mut next = 0;
        let cells_at = head.len();
        for &(rank, column, position) in &cells {
            let column = same[column as usize];
            put_varint(&mut head, (rank - next) as usize);
            put_varint(&mut head, column.ends.span(position as usize).len());
            if has_references {
                let references = column.cell(position as usize).references;
                put_varint(&mut head, references.len());
                put_ids(&mut ids, references.iter().copied());
            }
            next = rank + 1;
        }
        let table = Piece::of_items(&head, (head.len() - cells_at) / cells.len());
        section(budget, &mut [table, Piece::plain(&ids), payloads(same, &cells)])?;
    }
    Ok(())
}

/// The bytes of these cells, one after another.
fn payloads<'a>(columns: &'a [&Column], cells: &'a [(u32, u32, u32)]) -> Piece<'a> {
    let len = columns.iter().map(|column| column.byte_len()).sum();
    let width = columns[0]
        .ends
        .width()
        .filter(|it| columns.iter().all(|other| other.ends.width() == Some(*it)));
    let mut batch = Vec::with_capacity(BATCH);
    Piece::gathered(len, width.unwrap_or(0), cells.chunks(BATCH), move |cells, out| {
        batch.extend(
            cells.iter().map(|&(_, column, at)| columns[column as usize].bytes_of(at as usize)),
        );
        // They lie all over memory. A loop this short waits for many at once, and the copying then
        // finds them in the processor's cache.
        let edges = batch.iter().map(|it| it.first().unwrap_or(&0) ^ it.last().unwrap_or(&0));
        std::hint::black_box(edges.fold(0, |all, edge| all ^ edge));
        batch.drain(..).for_each(|bytes| out.extend_from_slice(bytes));
    })
}

/// The rank, column and position of each payload, by rank.
fn cells_by_rank(columns: &[&Column], ranks: &[u32]) -> Vec<(u32, u32, u32)> {
    let len: usize = columns.iter().map(|column| column.rows.len()).sum();
    let cells = columns.iter().zip(0..).flat_map(|(column, index)| {
        column
            .rows
            .iter()
            .zip(0..)
            .map(move |(row, position)| (ranks[*row as usize], index, position))
    });
    if len < ranks.len() / 256 {
        let mut cells: Vec<_> = cells.collect();
        cells.sort_unstable_by_key(|cell| cell.0);
        return cells;
    }
    // Ranks are unique, so the place of a cell is the number of bits that are set before its own.
    let mut taken = vec![0u32; ranks.len().div_ceil(32)];
    cells.clone().for_each(|(rank, ..)| taken[rank as usize / 32] |= 1 << (rank % 32));
    let starts = taken.iter().scan(0, |sum, bits| Some(replace(sum, *sum + bits.count_ones())));
    let starts = Vec::from_iter(starts);
    let mut sorted = vec![(0, 0, 0); len];
    cells.for_each(|cell| {
        let word = cell.0 as usize / 32;
        let before = taken[word] & !(u32::MAX << (cell.0 % 32));
        sorted[(starts[word] + before.count_ones()) as usize] = cell;
    });
    sorted
}

pub(super) fn read_column(
    raw: Vec<u8>,
    by_id: &[u32],
    budget: &mut Budget,
    names: &mut NamesLeft,
) -> Result<Column, FileError> {
    let malformed = || FileError::damaged("a column of records is malformed");
    let mut input = Input(&raw);
    let role = match input.take::<u8>()? {
        0 => Role::Model,
        1 => Role::Part,
        _ => return Err(malformed()),
    };
    let mut column = Column::new(role, Arc::new(names.read(&mut input, Layout::read)?));
    let count = input.count()?;
    let has_references = input.take::<bool>()?;
    if !(1..=by_id.len()).contains(&count) {
        return Err(malformed());
    }
    budget.spend_records(count)?;
    (column.rows, column.ends) = (reserved(count)?, Ends::with_table(reserved(count)?));
    column.reference_ends = Ends::with_table(reserved(if has_references { count } else { 0 })?);

    let mut next = 0usize;
    for _ in 0..count {
        let rank = next.saturating_add(input.varint()?);
        let len = input.varint()?;
        column.rows.push(*by_id.get(rank).ok_or_else(malformed)?);
        column.ends.push(len);
        column.reference_ends.push(if has_references { input.varint()? } else { 0 });
        next = rank + 1;
    }
    let ids = take_ids(&mut input, column.reference_ends.total())?;
    column.references = reserved(ids.len())?;
    column.references.extend(ids);
    if input.0.len() != column.ends.total() {
        return Err(malformed());
    }
    let start = raw.len() - input.0.len();
    column.bytes = raw;
    column.bytes.drain(..start);
    column.shrink_to_fit();
    Ok(column)
}

fn reserved<T>(len: usize) -> Result<Vec<T>, FileError> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(FileError::out_of_memory)?;
    Ok(items)
}
