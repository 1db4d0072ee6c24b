//! What a comparison finds: it is all counted, and handed on as far as there is room to show it.

use pulse_format::__codec::Stored;
use pulse_format::{ClassName, Record};
use serde::{Serialize, Serializer};

use crate::contents::Owner;
use crate::document::Notation;
use crate::json::Json;

/// A subject with more fields than this is handed on in several parts, so that no more are held.
const MAX_HELD_FIELDS: usize = 10_000;

/// What a [`Difference`] is about.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Metadata,
    Owner(Owner<'a>),
    Nested(&'a str),
    /// The part classes that the capturing builds knew, for all objects at once.
    KnownParts,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Added,
    Removed,
    Changed,
}

pub(crate) struct Difference<'a> {
    /// The keys of the nested saves that it is in, outermost first.
    pub(crate) within: Vec<&'a str>,
    pub(crate) subject: Subject<'a>,
    pub(crate) status: Status,
    /// For an object, its record in the newer save if it is there.
    pub(crate) record: Option<Record<'a>>,
    pub(crate) fields: Vec<Field<'a>>,
    /// Whether it has more fields of the subject that was handed on last.
    pub(crate) is_continuation: bool,
}

/// One thing that differs. An absent side means that it was added or removed.
#[derive(Serialize)]
pub(crate) struct Field<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) class: Option<&'a ClassName>,
    /// Empty for a payload as a whole. What is not a field of the class starts with `$`.
    pub(crate) path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) old: Option<Side<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) new: Option<Side<'a>>,
}

/// What one of the saves has where they differ.
pub(crate) enum Side<'a> {
    Fact(Json),
    Value(Stored<'a>),
}

impl Serialize for Side<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fact(json) => json.serialize(serializer),
            Self::Value(value) => Notation::plain(*value).serialize(serializer),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) added: usize,
    pub(crate) removed: usize,
    pub(crate) changed: usize,
    /// Differences in anything but objects.
    pub(crate) other: usize,
    /// The fields, and the subjects with none, for which there was no room.
    pub(crate) omitted: usize,
}

pub(crate) struct Findings<'a, 's, E> {
    totals: &'s mut Totals,
    /// How many more fields, or subjects with none, may be shown.
    room: usize,
    show: &'s mut dyn FnMut(&Difference<'a>) -> Result<(), E>,
    current: Difference<'a>,
    is_counted: bool,
}

impl<'a, 's, E> Findings<'a, 's, E> {
    pub(crate) fn new(
        totals: &'s mut Totals,
        room: usize,
        show: &'s mut dyn FnMut(&Difference<'a>) -> Result<(), E>,
    ) -> Self {
        let current = Difference {
            within: Vec::new(),
            subject: Subject::Metadata,
            status: Status::Changed,
            record: None,
            fields: Vec::new(),
            is_continuation: false,
        };
        Self { totals, room, show, current, is_counted: false }
    }

    pub(super) fn enter_nested(&mut self, key: &'a str) {
        self.current.within.push(key);
    }

    pub(super) fn leave_nested(&mut self) {
        self.current.within.pop();
    }

    /// Says what the fields up to the next [`end`](Self::end) belong to.
    pub(super) fn begin(
        &mut self,
        subject: Subject<'a>,
        status: Status,
        record: Option<Record<'a>>,
    ) {
        self.current.subject = subject;
        self.current.status = status;
        self.current.record = record;
        self.current.is_continuation = false;
        self.is_counted = false;
    }

    /// The field is made only if it will be shown.
    pub(super) fn field(&mut self, make: impl FnOnce() -> Field<'a>) -> Result<(), E> {
        if self.count() {
            self.current.fields.push(make());
        }
        if self.current.fields.len() == MAX_HELD_FIELDS { self.hand_on() } else { Ok(()) }
    }

    /// With `counts_if_bare`, a subject that was added or removed is a difference with no fields too.
    pub(super) fn end(&mut self, counts_if_bare: bool) -> Result<(), E> {
        let is_bare = counts_if_bare && !self.is_counted && self.current.status != Status::Changed;
        if is_bare && self.count() || !self.current.fields.is_empty() {
            return self.hand_on();
        }
        Ok(())
    }

    /// Counts one difference, and says whether there is room to show it.
    fn count(&mut self) -> bool {
        if !self.is_counted {
            self.is_counted = true;
            let total = match (self.current.record, self.current.status) {
                (None, _) => &mut self.totals.other,
                (_, Status::Added) => &mut self.totals.added,
                (_, Status::Removed) => &mut self.totals.removed,
                (_, Status::Changed) => &mut self.totals.changed,
            };
            *total += 1;
        }
        if self.room == 0 {
            self.totals.omitted += 1;
            return false;
        }
        self.room -= 1;
        true
    }

    fn hand_on(&mut self) -> Result<(), E> {
        (self.show)(&self.current)?;
        self.current.fields.clear();
        self.current.is_continuation = true;
        Ok(())
    }
}
