//! Which sections a save is made of.

use std::sync::Arc;

use super::budget::{Budget, NamesLeft, check_body_len};
use super::packer::{Piece, SectionWriter, pack};
use super::section::{self, is_required};
use super::{Compression, FileError, FileOptions, Header, objects};
use crate::codec::stored::Stored;
use crate::codec::{Input, put};
use crate::memory::has_room;
use crate::{Cores, Encoded, Layout, Limits, Records, SaveGame, SaveId};

mod tag {
    pub(super) const OBJECTS: u16 = 1;
    pub(super) const COLUMN: u16 = 3;
    pub(super) const VALUE: u16 = 5;
    pub(super) const NESTED: u16 = 7;
}

/// A smaller file is done before another core would be of help.
const WORTH_SHARING: usize = 256 << 10;

/// How deeply saves may be nested in each other.
const MAX_NESTING: u32 = 8;

/// What a section holds, from its tag and as much of its start as is known.
pub(super) fn describe(tag: u16, start: &[u8]) -> Option<String> {
    let (unnamed, named, name_at) = match tag {
        tag::OBJECTS => return Some("the table of objects".into()),
        tag::COLUMN => ("the records of a class", "the records of", 1),
        tag::VALUE => ("a value", "the value", 0),
        tag::NESTED => ("a nested save", "the nested save", 0),
        _ => return None,
    };
    let name = start.get(name_at..).and_then(|rest| Input(rest).take::<&str>().ok());
    Some(name.filter(|name| name.len() <= 255).map_or(unnamed.into(), |x| format!("{named} {x:?}")))
}

fn check_nesting(nesting: u32) -> Result<(), FileError> {
    if nesting <= MAX_NESTING {
        return Ok(());
    }
    Err(FileError::OverLimit(format!("saves are nested in it more than {MAX_NESTING} deep")))
}

pub(crate) fn write(
    game: &SaveGame,
    options: &FileOptions,
    cores: Cores,
) -> Result<Vec<u8>, FileError> {
    let budget = &mut Budget::new(options.limits());
    let file = write_nested(game, options, cores, budget, 0)?;
    if budget.allows_names_in(file.len()) {
        return Ok(file);
    }
    write_nested(
        game,
        &options.with_compression(Compression::None),
        cores,
        &mut Budget::new(options.limits()),
        0,
    )
}

fn write_nested(
    game: &SaveGame,
    options: &FileOptions,
    cores: Cores,
    budget: &mut Budget,
    nesting: u32,
) -> Result<Vec<u8>, FileError> {
    check_nesting(nesting)?;
    check_depth(game, &budget.limits)?;
    // The outer file compresses them, and compressing twice gains nothing.
    let plain = options.with_compression(Compression::None);
    let nested = (game.nested.iter())
        .map(|(key, game)| Ok((key, write_nested(game, &plain, cores, budget, nesting + 1)?)))
        .collect::<Result<Vec<_>, FileError>>()?;

    let mut header = Header::begin(&game.metadata)?;
    let header_len = header.len();
    let values_len: usize = game.values.values().map(|value| value.bytes.len()).sum();
    let likely_size = objects::likely_size(&game.objects) + values_len / 2;
    header.reserve_exact(likely_size);
    let cores = if likely_size > WORTH_SHARING { cores } else { Cores::ONE };
    let (mut file, digest) = pack(header, options.compression(), cores, |sections| {
        write_sections(game, nested, sections, budget)
    })?;
    check_body_len((file.len() - header_len) as u64, &budget.limits)?;
    Header::seal(&mut file, header_len, digest);
    Ok(file)
}

fn write_sections(
    game: &SaveGame,
    nested: Vec<(&String, Vec<u8>)>,
    mut sections: SectionWriter<'_>,
    budget: &mut Budget,
) -> Result<(), FileError> {
    let mut write = |budget: &mut Budget, tag, pieces: &mut [Piece<'_>]| {
        budget.spend(pieces.iter().map(|piece| piece.len as u64).sum())?;
        sections.write(tag, pieces);
        Ok(())
    };
    if !game.objects.is_empty() {
        let ranks = objects::write_rows(&game.objects, budget, |budget, pieces| {
            write(budget, tag::OBJECTS, pieces)
        })?;
        objects::write_columns(&game.objects, &ranks, budget, |budget, pieces| {
            write(budget, tag::COLUMN, pieces)
        })?;
    }
    for (key, value) in &game.values {
        let mut head = Vec::new();
        budget.write_names(&mut head, |head| {
            put(head, key);
            value.layout.write(head);
        });
        put(&mut head, &value.references.len());
        objects::put_ids(&mut head, value.references.iter().copied());
        write(budget, tag::VALUE, &mut [Piece::plain(&head), Piece::plain(&value.bytes)])?;
    }
    for (key, file) in nested {
        let mut head = Vec::new();
        budget.write_names(&mut head, |head| put(head, key));
        write(budget, tag::NESTED, &mut [Piece::plain(&head), Piece::plain(&file)])?;
    }
    Ok(())
}

/// Values are held to their save's depth as they are encoded. Under a lower limit, each is measured.
fn check_depth(game: &SaveGame, limits: &Limits) -> Result<(), FileError> {
    if game.limits.max_depth() <= limits.max_depth() {
        return Ok(());
    }
    let records = game.objects.columns.iter().flat_map(|column| column.iter()).map(|(_, x)| x);
    (game.values.values().map(Encoded::payload).chain(records)).try_for_each(|payload| {
        Stored::of(payload, limits)
            .map(drop)
            .map_err(|error| FileError::OverLimit(error.to_string()))
    })
}

pub(crate) fn read(file: &[u8], limits: &Limits, cores: Cores) -> Result<SaveGame, FileError> {
    read_nested(file, cores, &mut Budget::new(limits), &mut NamesLeft::in_file(file), 0)
}

fn read_nested(
    file: &[u8],
    cores: Cores,
    budget: &mut Budget,
    names: &mut NamesLeft,
    nesting: u32,
) -> Result<SaveGame, FileError> {
    check_nesting(nesting)?;
    ask_for(Header::required_len(file)?)?;
    let header = Header::parse(file)?;
    let sections = section::split(header.body(file, &budget.limits)?, header.body_digest)?;
    sections.iter().try_for_each(|section| budget.spend(section.raw_len))?;

    let mut game = SaveGame::with_limits(budget.limits);
    let mut records = Records::default();
    let twice = |key| Err(FileError::damaged(format_args!("it has the key {key:?} twice")));
    for section in sections {
        match section.tag {
            tag::OBJECTS if records.is_empty() => {
                budget.check_table_len(section.raw_len, names)?;
                records = objects::read_rows(&section.decompress(cores)?, budget, names)?
            }
            tag::OBJECTS => return Err(FileError::damaged("it has two tables of objects")),
            tag::COLUMN => {
                let by_id = if records.is_empty() { &[] } else { records.by_id() };
                let column =
                    objects::read_column(section.decompress(cores)?, by_id, budget, names)?;
                records.columns.push(column);
            }
            tag::VALUE => {
                let mut raw = section.decompress(cores)?;
                let mut input = Input(&raw);
                let key: String = names.read(&mut input, Input::take)?;
                let layout = Arc::new(names.read(&mut input, Layout::read)?);
                let count = input.count()?;
                ask_for(input.0.len().min(count.saturating_mul(size_of::<SaveId>())))?;
                let references = objects::take_ids(&mut input, count)?.collect();
                raw.drain(..raw.len() - input.0.len());
                let value = Encoded { layout, references, bytes: Arc::new(raw) };
                if game.values.insert(key.clone(), value).is_some() {
                    return twice(key);
                }
            }
            tag::NESTED => {
                let raw = section.decompress(cores)?;
                let mut input = Input(&raw);
                let key: String = names.read(&mut input, Input::take)?;
                let nested =
                    read_nested(input.0, cores, budget, names, nesting + 1).map_err(|error| {
                        match error {
                            FileError::Foreign => FileError::damaged("a nested save is not a save"),
                            error => error,
                        }
                    })?;
                if game.nested.insert(key.clone(), nested).is_some() {
                    return twice(key);
                }
            }
            tag if is_required(tag.into()) => {
                return Err(FileError::TooNew(format!("it has the unknown section {tag}")));
            }
            _ => {}
        }
    }
    records.check_columns()?;
    game.objects = Arc::new(records);
    game.metadata = header.into_metadata();
    Ok(game)
}

/// Precedes a copy of this many bytes, which cannot report a lack of memory itself.
fn ask_for(bytes: usize) -> Result<(), FileError> {
    if has_room(bytes) { Ok(()) } else { Err(FileError::out_of_memory(())) }
}
