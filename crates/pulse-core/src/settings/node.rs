//! A walk over TOML in which every value knows its key and line, so that every error can too.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use pulse_text::{excerpt, fold_name};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::location::Origin;
use super::{SettingsError, SettingsLocation};

type Result<T> = std::result::Result<T, SettingsError>;

/// The parser limits brackets and dotted keys, but not their product, which can exhaust the stack.
pub(super) const MAX_DEPTH: usize = 100;

/// How many times the limit on the file's size its dotted keys may take once they are written out.
/// Each key repeats the heading above it, so a long heading could otherwise fill any memory.
const KEY_BYTES_PER_FILE_BYTE: u64 = 8;

pub(super) const RAISE_THE_LIMIT: &str = "a game raises the limit with \
    `SettingsFile::read_with_limit` or `parse_with_limit`, and `pulse` with --max-text-size";

/// The text of a settings file.
pub(super) struct Source<'a> {
    file: Arc<str>,
    text: &'a str,
    line_breaks: Vec<usize>,
    max_key_bytes: u64,
    /// What the dotted keys that have been written out so far take.
    key_bytes: Cell<u64>,
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str, file: &str, max_bytes: u64) -> Self {
        let line_breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let max_key_bytes = max_bytes.saturating_mul(KEY_BYTES_PER_FILE_BYTE);
        Self { file: file.into(), text, line_breaks, max_key_bytes, key_bytes: Cell::new(0) }
    }

    pub(super) fn parse(&self) -> Result<Spanned<DeValue<'a>>> {
        let (table, errors) = DeTable::parse_recoverable(self.text);
        let document = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        if let Some(offset) = too_deep(&document, MAX_DEPTH) {
            dismantle(document);
            let message = format!("tables and lists are nested over {MAX_DEPTH} deep; use fewer");
            return Err(SettingsError::new(message).at(&self.origin(offset)));
        }
        let Some(error) = errors.first() else { return Ok(document) };
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.text.split('\n').nth(self.line_index(offset)).unwrap_or_default();
        let message = format!("`{}` is not valid TOML: {}", shown(line.trim()), error.message());
        Err(SettingsError::new(message).at(&self.origin(offset)))
    }

    pub(super) fn root(&'a self, value: &'a Spanned<DeValue<'a>>) -> Node<'a> {
        Node { source: self, key: "".into(), offset: 0, value }
    }

    pub(super) fn origin(&self, offset: usize) -> Origin {
        let line = self.line_index(offset) + 1;
        Origin(Some(SettingsLocation { file: self.file.clone(), line }))
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_breaks.partition_point(|line_break| *line_break < offset)
    }
}

/// The offset of a value that lies more than `levels` below `value`.
fn too_deep(value: &Spanned<DeValue>, levels: usize) -> Option<usize> {
    let below = |inner: &Spanned<DeValue>| match levels {
        0 => Some(inner.span().start),
        _ => too_deep(inner, levels - 1),
    };
    match value.get_ref() {
        DeValue::Table(table) => table.values().find_map(below),
        DeValue::Array(items) => items.iter().find_map(below),
        _ => None,
    }
}

/// Drops `value` without recursion.
fn dismantle(value: Spanned<DeValue>) {
    let mut rest = vec![value];
    while let Some(value) = rest.pop() {
        match value.into_inner() {
            DeValue::Table(table) => rest.extend(table.into_iter().map(|(_, inner)| inner)),
            DeValue::Array(items) => rest.extend(items),
            _ => {}
        }
    }
}

/// A value, with the key that it stands under.
#[derive(Clone)]
pub(super) struct Node<'a> {
    source: &'a Source<'a>,
    /// Shared, because every item of a list stands under it.
    pub(super) key: Rc<str>,
    offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub(super) fn origin(&self) -> Origin {
        self.source.origin(self.offset)
    }

    pub(super) fn error(&self, message: String) -> SettingsError {
        SettingsError::new(message).at(&self.origin())
    }

    /// The error for a value that is not `what`.
    pub(super) fn expected(&self, what: &str) -> SettingsError {
        let found = match self.value.get_ref() {
            DeValue::Table(_) => "a table".to_owned(),
            DeValue::Array(_) => "a list".to_owned(),
            DeValue::String(text) => format!("the text \"{}\"", shown(text)),
            _ => shown(self.source.text.get(self.value.span()).unwrap_or_default()),
        };
        self.error(format!("`{}` must be {what}, but is {found}", shown(&self.key)))
    }

    /// Whether its key begins a line with no quotes, as one that has strayed under a heading does.
    pub(super) fn is_bare_under(&self, table: &Self) -> bool {
        let (before, key) = self.source.text.split_at_checked(self.offset).unwrap_or_default();
        let is_inline =
            self.source.text.get(table.value.span()).is_some_and(|it| it.starts_with('{'));
        !is_inline
            && before.trim_end_matches([' ', '\t']).ends_with('\n')
            && key.starts_with(&*self.key)
    }

    pub(super) fn string(&self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub(super) fn boolean(&self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// The number, with or without a decimal point.
    pub(super) fn number(&self) -> Option<f64> {
        f64::deserialize(self.value.clone().into_deserializer()).ok()
    }

    pub(super) fn whole_number(&self) -> Result<u32> {
        self.number()
            .filter(|number| number.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(number))
            .map(|number| number as u32)
            .ok_or_else(|| self.expected(&format!("a whole number from 1 to {}", u32::MAX)))
    }

    pub(super) fn any(&self) -> Result<toml::Value> {
        toml::Value::deserialize(self.value.clone().into_deserializer()).map_err(|error| {
            self.error(format!("`{}` cannot be read: {}", shown(&self.key), error.message()))
        })
    }

    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let names = || choices.iter().map(|(name, _)| *name);
        let refusal = || self.expected(&format!("one of {}", Vec::from_iter(names()).join(", ")));
        let found = self.string().map_err(|_| refusal())?;
        let chosen = choices.iter().find(|(name, _)| fold_name(name) == fold_name(found));
        chosen.map(|(_, value)| *value).ok_or_else(|| refusal().nearest(found, names()))
    }

    /// The items of a list. Anything else counts as a list of one, so `tags = "loot"` and
    /// `[migrations]` with single brackets mean what they seem to.
    pub(super) fn items(&self) -> Vec<Self> {
        let Some(items) = self.value.get_ref().as_array() else { return vec![self.clone()] };
        items
            .iter()
            .map(|value| Self { offset: value.span().start, value, ..self.clone() })
            .collect()
    }

    /// The entries of a table, in the order of the file.
    pub(super) fn entries(&self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        let mut entries = Vec::from_iter(table.iter().map(|(key, value)| Self {
            source: self.source,
            key: key.get_ref().as_ref().into(),
            offset: key.span().start,
            value,
        }));
        entries.sort_by_key(|entry| entry.offset);
        Ok(entries)
    }

    /// The values inside a table at any depth, each under its dotted path. TOML reads
    /// `game.Chest = 1` as a table `game`, and this makes it the same as `"game.Chest" = 1`.
    pub(super) fn leaves(&self) -> Result<Vec<Self>> {
        let mut leaves = Vec::new();
        for entry in self.entries()? {
            entry.add_leaves_to(&mut leaves)?;
        }
        Ok(leaves)
    }

    fn add_leaves_to(self, leaves: &mut Vec<Self>) -> Result<()> {
        if self.value.get_ref().as_table().is_none_or(|table| table.is_empty()) {
            leaves.push(self);
            return Ok(());
        }
        let Source { key_bytes, max_key_bytes, .. } = self.source;
        for entry in self.entries()? {
            let key = format!("{}.{}", self.key, entry.key);
            key_bytes.set(key_bytes.get() + key.len() as u64);
            if key_bytes.get() > *max_key_bytes {
                return Err(entry.error(format!(
                    "written out in full, the dotted keys are larger than the limit of \
                     {max_key_bytes} bytes; {RAISE_THE_LIMIT}"
                )));
            }
            Self { key: key.into(), ..entry }.add_leaves_to(leaves)?;
        }
        Ok(())
    }

    /// The value of each of `keys` in a table that may hold no others.
    pub(super) fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut values = [const { None }; N];
        for entry in self.entries()? {
            let Some(index) = keys.iter().position(|key| **key == *entry.key) else {
                let place = if self.key.is_empty() { "" } else { &format!(" in `{}`", self.key) };
                let error = entry.error(format!("unknown key `{}`{place}", shown(&entry.key)));
                return Err(error.nearest(&entry.key, keys.into_iter()));
            };
            values[index] = Some(entry);
        }
        Ok(values)
    }

    pub(super) fn missing(&self, key: &str) -> SettingsError {
        self.error(format!("this entry of `{}` needs a `{key}`", self.key))
    }
}

/// The start of `text`, with invisible characters spelled out.
fn shown(text: &str) -> String {
    excerpt(text, 80)
}
