//! Reads JSON one level at a time, so that a number is parsed only once its type is known, and a
//! mistake knows its line and path.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::mistake::{Mistake, Within, excerpt, without_position};
use super::page::{Page, Run};
use crate::spelling::nearest;

type Result<T> = std::result::Result<T, Mistake>;

/// The most items of a list that is read into memory as a whole, such as the tags of an object.
const MAX_TABLE_LEN: usize = 1 << 20;

const OUT_OF_MEMORY: &str = "this does not fit in memory";

/// One value of a document, as the slice of its text.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    text: &'a str,
    page: &'a Page<'a>,
}

pub(crate) type Entries<'a> = Vec<(Cow<'a, str>, Piece<'a>)>;

/// The items of a list, of which all but the last few may be out of memory.
pub(crate) struct Items<'a> {
    page: &'a Page<'a>,
    runs: &'a [Run],
    last: Vec<&'a RawValue>,
}

impl Items<'_> {
    pub(crate) fn len(&self) -> usize {
        self.runs.iter().map(|run| run.items).sum::<usize>() + self.last.len()
    }

    /// Lends out each item with its index.
    pub(crate) fn for_each(
        &self,
        mut read: impl FnMut(usize, Piece<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut index = 0;
        let mut read_in_memory = |items: &Items<'_>| {
            for item in &items.last {
                read(index, Piece::new(items.page, item.get())).in_item(index)?;
                index += 1;
            }
            Ok(())
        };
        for run in self.runs {
            self.page.with_run(run, |list| read_in_memory(&list.items()?))?;
        }
        read_in_memory(self)
    }
}

impl<'a> Piece<'a> {
    /// `text` is a slice of the page's text.
    pub(super) fn new(page: &'a Page<'a>, text: &'a str) -> Self {
        Self { text, page }
    }

    fn offset(self) -> usize {
        self.text.as_ptr().addr() - self.page.text.as_ptr().addr()
    }

    pub(crate) fn mistake(self, message: impl Display) -> Mistake {
        Mistake::new(self.page.position(self.offset()), message)
    }

    pub(crate) fn expected(self, what: impl Display) -> Mistake {
        let found = match self.text.as_bytes() {
            [b'{', ..] => "an object".to_owned(),
            [b'[', ..] => "a list".to_owned(),
            long if long.len() > 60 => {
                format!("{}…", &self.text[..self.text.floor_char_boundary(50)])
            }
            _ => self.text.to_owned(),
        };
        self.mistake(format!("expected {what}, found {found}"))
    }

    pub(crate) fn is_null(self) -> bool {
        self.text == "null"
    }

    pub(crate) fn is_text(self) -> bool {
        self.text.starts_with('"')
    }

    pub(crate) fn is_list(self) -> bool {
        self.text.starts_with('[')
    }

    pub(crate) fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

    /// Whether it is an object with this first key. Nothing more of it is parsed.
    pub(crate) fn starts_with_key(self, key: &str) -> bool {
        let first =
            self.text.strip_prefix('{').and_then(|rest| rest.trim_start().strip_prefix('"'));
        first.and_then(|rest| rest.strip_prefix(key)).is_some_and(|rest| rest.starts_with('"'))
    }

    pub(crate) fn is_number(self) -> bool {
        self.text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    }

    /// The text of a number, which may stand in quotes.
    pub(crate) fn numeral(self) -> &'a str {
        self.text.trim_matches('"')
    }

    pub(crate) fn deserialize<T: Deserialize<'a>>(self) -> Result<T> {
        serde_json::from_str(self.text).map_err(|error| self.mistake(without_position(&error)))
    }

    pub(crate) fn flag(self) -> Result<bool> {
        self.text.parse().map_err(|_| self.expected("true or false"))
    }

    pub(crate) fn text(self) -> Result<Cow<'a, str>> {
        if !self.is_text() {
            return Err(self.expected("text in quotes"));
        }
        self.deserialize().map(|Text(text)| text)
    }

    pub(crate) fn items(self) -> Result<Items<'a>> {
        if !self.is_list() {
            return Err(self.expected("a list"));
        }
        let runs = self.page.runs_of_list(self.offset());
        Ok(Items { page: self.page, runs, last: self.deserialize()? })
    }

    /// Reads each item of a list that is no part of a saved value, and so has no reason to be long.
    pub(crate) fn each<T>(self, mut read: impl FnMut(Piece<'_>) -> Result<T>) -> Result<Vec<T>> {
        let items = self.items()?;
        if items.len() > MAX_TABLE_LEN {
            return Err(self.mistake(format!("this list may have at most {MAX_TABLE_LEN} items")));
        }
        let mut values = self.room_for(items.len())?;
        items.for_each(|_, item| {
            values.push(read(item)?);
            Ok(())
        })?;
        Ok(values)
    }

    /// The items of a list that has just a few short ones.
    pub(crate) fn array<const N: usize>(self) -> Result<[Self; N]> {
        let items = self.items()?;
        match <[&RawValue; N]>::try_from(items.last) {
            Ok(all) if items.runs.is_empty() => Ok(all.map(|it| Self::new(self.page, it.get()))),
            _ => Err(self.mistake(format!("expected a list of {N} short items"))),
        }
    }

    /// An empty vector that can take `len` items without growing.
    pub(crate) fn room_for<T>(self, len: usize) -> Result<Vec<T>> {
        let mut items = Vec::new();
        items.try_reserve_exact(len).map_err(|_| self.out_of_memory())?;
        Ok(items)
    }

    pub(crate) fn out_of_memory(self) -> Mistake {
        self.mistake(OUT_OF_MEMORY)
    }

    /// The entries of an object, in the order of the text. No key may stand twice.
    pub(crate) fn entries(self) -> Result<Entries<'a>> {
        if !self.is_object() {
            return Err(self.expected("an object"));
        }
        let mut deserializer = serde_json::Deserializer::from_str(self.text);
        let entries = deserializer.deserialize_map(ObjectVisitor(self.page));
        let entries = entries.map_err(|error| self.mistake(without_position(&error)))?;

        // Most objects are structs, for whose few keys a search is faster than a set.
        let is_small = entries.len() <= 16;
        let mut seen = HashSet::new();
        if !is_small {
            seen.try_reserve(entries.len()).map_err(|_| self.out_of_memory())?;
        }
        for (index, (key, value)) in entries.iter().enumerate() {
            let repeats = if is_small {
                entries[..index].iter().any(|(earlier, _)| earlier == key)
            } else {
                !seen.insert(key)
            };
            if repeats {
                return Err(value.mistake(format!("`{}` stands twice; keep one", excerpt(key))));
            }
        }
        Ok(entries)
    }

    /// The values of an object's known keys. Any other key is a mistake.
    pub(crate) fn fields<const N: usize>(self, keys: [&'a str; N]) -> Result<[Field<'a>; N]> {
        self.fields_of(self.entries()?, keys)
    }

    /// [`fields`](Self::fields), for a caller that has the entries already.
    pub(crate) fn fields_of<const N: usize>(
        self,
        entries: Entries<'a>,
        keys: [&'a str; N],
    ) -> Result<[Field<'a>; N]> {
        let mut fields = keys.map(|key| Field { key, parent: self, value: None });
        for (key, value) in entries {
            let Some(field) = fields.iter_mut().find(|field| field.key == key) else {
                return Err(value.unknown("key", &key, keys));
            };
            field.value = Some(value);
        }
        Ok(fields)
    }

    pub(crate) fn unknown<'n>(
        self,
        what: &str,
        name: &str,
        valid: impl IntoIterator<Item = &'n str>,
    ) -> Mistake {
        self.mistake(format!("unknown {what} `{}`{}", excerpt(name), nearest(name, valid)))
    }
}

/// A known key of an object, which may be absent.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    key: &'a str,
    parent: Piece<'a>,
    value: Option<Piece<'a>>,
}

impl<'a> Field<'a> {
    pub(crate) fn required<T>(self, read: impl FnOnce(Piece<'a>) -> Result<T>) -> Result<T> {
        let missing = || self.parent.mistake(format!("`{}` is missing", self.key));
        read(self.value.ok_or_else(missing)?).in_key(self.key)
    }

    /// `null` counts as absent.
    pub(crate) fn optional<T>(
        self,
        read: impl FnOnce(Piece<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.value.filter(|value| !value.is_null()).map(read).transpose().in_key(self.key)
    }

    /// Reads each item of an optional list.
    pub(crate) fn each<T>(self, read: impl FnMut(Piece<'_>) -> Result<T>) -> Result<Vec<T>> {
        self.optional(|list| list.each(read)).map(Option::unwrap_or_default)
    }

    /// Reads each entry of an optional object.
    pub(crate) fn each_entry<T>(
        self,
        mut read: impl FnMut(&str, Piece<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let entries = self.optional(Piece::entries)?.unwrap_or_default();
        if let Some((_, extra)) = entries.get(MAX_TABLE_LEN) {
            let message = format!("this table may have at most {MAX_TABLE_LEN} entries");
            return Err(extra.mistake(message)).in_key(self.key);
        }
        entries.iter().map(|(key, value)| read(key, *value).in_key(key).in_key(self.key)).collect()
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct ObjectVisitor<'a>(&'a Page<'a>);

impl<'a> Visitor<'a> for ObjectVisitor<'a> {
    type Value = Entries<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> std::result::Result<Entries<'a>, A::Error> {
        let mut entries = Vec::new();
        while let Some((Text(key), value)) = map.next_entry::<_, &RawValue>()? {
            entries.try_reserve(1).map_err(|_| A::Error::custom(OUT_OF_MEMORY))?;
            entries.push((key, Piece::new(self.0, value.get())));
        }
        Ok(entries)
    }
}
