//! The lock file. Every line is words with spaces between them, and indentation nests.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write as _};
use std::iter::Peekable;

use percent_encoding::{percent_decode_str, percent_encode_byte};
use pulse_format::__codec::Leaf;
use pulse_format::ClassName;

use super::imports::Imports;
use super::limits::{LockLimits, MAX_DEPTH};
use super::names::Names;
use super::notes::Note;
use super::outline::{Kind, Outline};
use super::sample::Sample;
use crate::graph::Key;

const HEADING: &str = "\
# The schema lock: every shape that this game's saves can hold. Check it in.
# `PULSE_UPDATE_SCHEMA=1 cargo test` adds to it. Delete only what has never shipped, or what old
# saves can do without.
";

#[derive(Clone, Debug, Default)]
pub(super) struct Lock {
    /// Whether the file has the line `format 2`. One that lacks it was written without notes.
    pub(super) is_format_2: bool,
    pub(super) entries: Vec<Entry>,
    /// Each factory's name, with each class that it gives or has given.
    pub(super) factories: BTreeSet<(String, ClassName)>,
    pub(super) names: Names,
    pub(super) imports: Imports,
}

/// One shape of one version of a class.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) key: Key,
    /// Its first line, if it comes from the file.
    pub(super) line: Option<usize>,
    pub(super) outline: Outline,
    pub(super) samples: Vec<Sample>,
    pub(super) notes: Vec<Note>,
}

/// Text as one word: `%` and two hex digits stand for a byte, and `%` alone for no text.
pub(super) fn escape(text: &str) -> String {
    let mut word = String::from(if text.is_empty() { "%" } else { "" });
    for letter in text.chars() {
        if letter.is_whitespace() || letter.is_control() || "%#".contains(letter) {
            // Locks that are checked in have their digits in lower case.
            let bytes = letter.to_string().into_bytes();
            word.extend(bytes.into_iter().map(|byte| percent_encode_byte(byte).to_lowercase()));
        } else {
            word.push(letter);
        }
    }
    word
}

pub(super) fn unescape(word: &str) -> Option<String> {
    if word == "%" {
        return Some(String::new());
    }
    percent_decode_str(word).decode_utf8().ok().map(String::from)
}

pub(super) fn key_words(key: &Key) -> String {
    format!("{} v{}", escape(key.0.as_str()), key.1)
}

pub(super) fn parse_key(name: &str, version: &str) -> Option<Key> {
    Some(Key(unescape(name)?.into(), version.strip_prefix('v')?.parse().ok()?))
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leaf(leaf) => f.write_str(leaf.name()),
            Self::Validated(leaf) => write!(f, "validated {}", leaf.name()),
            Self::Array(len) => write!(f, "array {len}"),
            Self::Class(key) => write!(f, "class {}", key_words(key)),
            Self::Recursive(up) => write!(f, "recursive {up}"),
            word => f.write_str(&format!("{word:?}").to_lowercase()),
        }
    }
}

impl Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn nest(
            f: &mut fmt::Formatter<'_>,
            label: &str,
            outline: &Outline,
            depth: usize,
        ) -> fmt::Result {
            let (words, last) = outline.words();
            writeln!(f, "{:1$}{label}: {words}", "", depth * 2)?;
            last.inside.iter().try_for_each(|(name, part)| nest(f, &escape(name), part, depth + 1))
        }
        f.write_str(HEADING)?;
        f.write_str(if self.is_format_2 { "format 2\n" } else { "" })?;
        for Entry { key, outline, samples, notes, .. } in &self.entries {
            f.write_char('\n')?;
            nest(f, &format!("class {}", key_words(key)), outline, 0)?;
            samples.iter().try_for_each(|sample| writeln!(f, "sample {sample}"))?;
            notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        }
        f.write_str(if self.factories.is_empty() { "" } else { "\n" })?;
        let mut factories = self.factories.iter();
        factories.try_for_each(|(name, class)| {
            writeln!(f, "factory {name} gives {}", escape(class.as_str()))
        })?;
        self.names.fmt(f)?;
        self.imports.fmt(f)
    }
}

struct Line<'a> {
    number: usize,
    indent: usize,
    words: Vec<&'a str>,
}

/// A line of the file that was refused.
pub(super) struct BadLine {
    pub(super) number: usize,
    pub(super) fault: Fault,
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Unreadable,
    TooDeep,
    PathsTooLong,
}

impl Fault {
    fn at(self, number: usize) -> BadLine {
        BadLine { number, fault: self }
    }
}

impl From<usize> for BadLine {
    fn from(number: usize) -> Self {
        Fault::Unreadable.at(number)
    }
}

/// Where in its class a part of a shape lies.
#[derive(Clone, Copy, Default)]
struct Position {
    depth: usize,
    path_bytes: u64,
}

impl Lock {
    /// Fails at the first line that it cannot read.
    pub(super) fn parse(text: &str, limits: &LockLimits) -> Result<Self, BadLine> {
        let mut path_bytes_left = limits.max_path_bytes();
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.lines().zip(1..).map(|(line, number)| {
            let indent = line.len() - line.trim_start().len();
            Line { number, indent, words: line.split_whitespace().collect() }
        });
        let mut lines = lines
            .filter(|line| line.words.first().is_some_and(|word| !word.starts_with('#')))
            .peekable();
        let mut lock = Self::default();
        while let Some(line) = lines.next() {
            let number = line.number;
            match line.words[..] {
                ["class", name, version, ref words @ ..] => {
                    let key =
                        version.strip_suffix(':').and_then(|version| parse_key(name, version));
                    let key = key.ok_or(number)?;
                    let top = Position::default();
                    let outline =
                        parse_outline(words, &line, &mut lines, top, &mut path_bytes_left)?;
                    lock.entries.push(Entry {
                        key,
                        line: Some(number),
                        outline,
                        samples: Vec::new(),
                        notes: Vec::new(),
                    });
                }
                ["sample", ref words @ ..] => {
                    let entry = lock.entries.last_mut().ok_or(number)?;
                    entry.samples.push(Sample::parse(words).map_err(|fault| fault.at(number))?);
                }
                ["sparse", ref words @ ..] => {
                    let entry = lock.entries.last_mut().ok_or(number)?;
                    let sample = Sample::parse(words).map_err(|fault| fault.at(number))?;
                    entry.notes.push(Note::Sparse(sample));
                }
                ["format", "2"] => lock.is_format_2 = true,
                ["skips" | "names" | "unlisted", ..] => {
                    let entry = lock.entries.last_mut().ok_or(number)?;
                    entry.notes.push(Note::parse(&line.words).ok_or(number)?);
                }
                ["factory", ref name @ .., "gives", class] => {
                    lock.factories.insert((name.join(" "), unescape(class).ok_or(number)?.into()));
                }
                ["imported", ref words @ ..] => lock.imports.parse_line(words).ok_or(number)?,
                ref words => lock.names.parse_line(words).ok_or(number)?,
            }
        }
        Ok(lock)
    }
}

/// Reads the rest of a line, and the lines that are indented under it.
fn parse_outline<'a>(
    words: &[&str],
    line: &Line<'_>,
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
    at: Position,
    path_bytes_left: &mut u64,
) -> Result<Outline, BadLine> {
    if at.depth >= MAX_DEPTH {
        return Err(Fault::TooDeep.at(line.number));
    }
    let inner = Position { depth: at.depth + 1, ..at };
    let (kind, rest) = parse_kind(words).ok_or(line.number)?;
    if matches!(kind, Kind::Option | Kind::List | Kind::Array(_)) {
        let content = parse_outline(rest, line, lines, inner, path_bytes_left)?;
        return Ok(Outline { kind, inside: vec![(String::new(), content)] });
    }
    let has_parts = matches!(kind, Kind::Map | Kind::Tuple | Kind::Struct | Kind::Enum);
    let mut inside = Vec::new();
    while let Some(part) =
        lines.next_if(|next| has_parts && next.indent > line.indent && next.words[0].ends_with(':'))
    {
        let name = part.words[0].strip_suffix(':').and_then(unescape).ok_or(part.number)?;
        let inner = Position { path_bytes: at.path_bytes + name.len() as u64 + 1, ..inner };
        let left = path_bytes_left.checked_sub(inner.path_bytes);
        *path_bytes_left = left.ok_or(Fault::PathsTooLong.at(part.number))?;
        inside.push((name, parse_outline(&part.words[1..], &part, lines, inner, path_bytes_left)?));
    }
    if !rest.is_empty() || (kind == Kind::Map && inside.len() != 2) {
        return Err(Fault::Unreadable.at(line.number));
    }
    Ok(Outline { kind, inside })
}

fn parse_kind<'w, 'a>(words: &'w [&'a str]) -> Option<(Kind, &'w [&'a str])> {
    let leaf =
        |word: &str| (0..=u8::MAX).map_while(Leaf::from_code).find(|leaf| leaf.name() == word);
    let plain =
        [Kind::Option, Kind::List, Kind::Map, Kind::Tuple, Kind::Struct, Kind::Enum, Kind::Unseen];
    Some(match words {
        ["validated", word, rest @ ..] => (Kind::Validated(leaf(word)?), rest),
        ["array", len, rest @ ..] => (Kind::Array(len.parse::<u16>().ok()?.into()), rest),
        ["recursive", up, rest @ ..] => (Kind::Recursive(up.parse().ok()?), rest),
        ["class", name, version, rest @ ..] => (Kind::Class(parse_key(name, version)?), rest),
        [word, rest @ ..] => {
            let plain = plain.into_iter().find(|kind| kind.to_string() == *word);
            (plain.or_else(|| leaf(word).map(Kind::Leaf))?, rest)
        }
        [] => return None,
    })
}
