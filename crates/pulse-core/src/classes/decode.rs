//! Turning stored payloads into today's types. It needs no world, so the worker does it.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use pulse_format::{Column, Cores, DataError, Layout, Limits, Payload, Role, SaveData};
use pulse_migrate::{Change as Made, MigrationFallback, Migrator};
use pulse_report::{Change, ReportBuilder};

use super::allowance::Allowance;
use super::catalog::Catalog;
use super::paged::{PAGE, PagedVec};
use super::{ClassReader, Purpose};
use crate::base::{SaveError, SaveErrorKind};

pub(crate) const LINKER_HINT: &str =
    "if a crate defines it and is never referred to, keep it with `use that_crate as _;`";

/// The decoded values of one column, each of which can be taken once.
pub(crate) struct Values {
    list: Box<dyn Any + Send + Sync>,
    append: fn(&mut Self, Self),
}

impl Values {
    fn new<T: Send + Sync + 'static>(list: PagedVec<T>) -> Self {
        let append = |this: &mut Self, mut other: Self| {
            let both = this.list.downcast_mut::<PagedVec<T>>().zip(other.list.downcast_mut());
            if let Some((this, other)) = both {
                this.append(other);
            }
        };
        Self { list: Box::new(list), append }
    }

    /// All of them, for a pass that would otherwise check their type once for each.
    #[inline]
    pub(super) fn list<T: 'static>(&mut self) -> Option<&mut PagedVec<T>> {
        self.list.downcast_mut()
    }

    #[inline]
    pub(crate) fn take<T: 'static>(&mut self, position: usize) -> Option<T> {
        self.list.downcast_mut::<PagedVec<T>>()?.take(position)
    }
}

/// What came of decoding some payloads as one type.
pub(crate) struct Attempt {
    pub(super) values: Values,
    /// The positions that failed, rising, and why the first did.
    failed: Vec<u32>,
    error: Option<DataError>,
    changes: Vec<(Made, u64)>,
}

impl Attempt {
    /// The positions that could not be decoded.
    pub(super) fn failed(&self) -> &[u32] {
        &self.failed
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub(super) fn has(&self, position: u32) -> bool {
        self.failed.binary_search(&position).is_err()
    }

    /// Adds the attempt at the payloads that follow its own, from position `start` on.
    fn append(&mut self, later: Self, start: u32) {
        (self.values.append)(&mut self.values, later.values);
        self.failed.extend(later.failed.iter().map(|position| start + position));
        self.error = self.error.take().or(later.error);
        for (change, count) in later.changes {
            match self.changes.iter_mut().find(|(known, _)| *known == change) {
                Some((_, sum)) => *sum += count,
                None => self.changes.push((change, count)),
            }
        }
    }

    /// Puts its changes in the report, for at most so many records. Returns whether it made any.
    pub(super) fn report(&self, layout: &Layout, most: u64, report: &mut ReportBuilder) -> bool {
        for (change, count) in &self.changes {
            report.add_change(layout.class().as_str(), reported(change.clone()), most.min(*count));
        }
        !self.changes.is_empty()
    }
}

pub(crate) fn reported(change: Made) -> Change {
    match change {
        Made::Redirect { from, to } => {
            Change::Redirect { from: from.to_string(), to: to.to_string() }
        }
        Made::Migration { from: (from, from_version), to: (to, to_version) } => Change::Migration {
            from: from.to_string(),
            from_version,
            to: to.to_string(),
            to_version,
        },
        Made::DroppedField(field) => Change::DroppedField { field },
        Made::FilledField(field) => Change::FilledField { field },
        Made::Patch(name) => Change::Patch { name },
        _ => fallback_change(MigrationFallback::ReinterpretByProperty),
    }
}

pub(crate) fn fallback_change(fallback: MigrationFallback) -> Change {
    Change::Fallback { name: format!("{fallback:?}") }
}

/// Decodes payloads of one layout as one type.
pub(crate) type Decode =
    fn(&Migrator, &Arc<Layout>, &mut dyn ExactSizeIterator<Item = &[u8]>, &Allowance) -> Attempt;

pub(crate) fn decode_as<T: SaveData + Send + Sync>(
    migrator: &Migrator,
    layout: &Arc<Layout>,
    payloads: &mut dyn ExactSizeIterator<Item = &[u8]>,
    allowance: &Allowance,
) -> Attempt {
    let mut values = PagedVec::new();
    let mut failed = Vec::new();
    let mut error = None;
    let mut changes = Vec::new();
    let tab = allowance.open_tab(payloads.len().saturating_mul(size_of::<Option<T>>()));
    match tab.and_then(|tab| Ok((tab, migrator.reader::<T>(layout, allowance.limits())?))) {
        Ok((mut tab, mut reader)) => {
            let mut payloads = payloads.enumerate();
            values = PagedVec::filled(payloads.len(), || {
                let (position, bytes) = payloads.next()?;
                let note = |failure| {
                    failed.push(position as u32);
                    error.get_or_insert(failure);
                };
                tab.count(|| reader.read(bytes)).map_err(note).ok()
            });
            changes = reader.changes();
        }
        Err(refusal) => {
            failed = (0..payloads.len() as u32).collect();
            error = Some(refusal);
        }
    }
    Attempt { values: Values::new(values), failed, error, changes }
}

/// A catalog, and what else decoding depends on.
pub(crate) struct Decoder {
    catalog: Arc<Catalog>,
    migrator: Migrator,
    allowance: Allowance,
    cores: Cores,
}

impl Decoder {
    pub(crate) fn new(catalog: &Arc<Catalog>, fallback: MigrationFallback, limits: Limits) -> Self {
        Self {
            catalog: catalog.clone(),
            migrator: catalog.migrator().with_fallback(fallback),
            allowance: Allowance::new(limits),
            cores: Cores::ONE,
        }
    }

    pub(crate) fn with_cores(self, cores: Cores) -> Self {
        Self { cores, ..self }
    }

    pub(crate) fn migrator(&self) -> &Migrator {
        &self.migrator
    }

    /// Whether a payload fails as `reader` because it does not fit, and not by a migration's word.
    pub(crate) fn is_mismatch(&self, reader: ClassReader, payload: Payload<'_>) -> bool {
        self.one(reader, payload).is_err_and(|error| error.kind().is_mismatch())
    }

    pub(crate) fn keeps_old(&self) -> bool {
        self.migrator.fallback() == MigrationFallback::KeepOldModel
    }

    /// Decodes a column as each class that may take it. Says whether its parts keep their old one.
    pub(super) fn attempts(&self, column: &Column) -> (Vec<(ClassReader, Attempt)>, bool) {
        let readers = self.catalog.readers_for(column.role(), column.layout());
        let mut attempts =
            Vec::from_iter(readers.iter().map(|it| (*it, self.attempt(*it, column))));
        let mismatch =
            |it: &Attempt| it.error.as_ref().is_some_and(|error| error.kind().is_mismatch());
        if self.keeps_old()
            && attempts.iter().all(|(_, attempt)| mismatch(attempt))
            && let Some(own) = self.catalog.own_reader(column.role(), column.layout())
            && readers.iter().all(|reader| reader.purpose != own.purpose)
        {
            if column.role() == Role::Part {
                attempts.clear();
            }
            attempts.push((own, self.attempt(own, column)));
            return (attempts, column.role() == Role::Part);
        }
        (attempts, false)
    }

    pub(super) fn attempt(&self, reader: ClassReader, column: &Column) -> Attempt {
        /// What one core takes at a time. It is a whole number of pages, so that slices can be joined.
        const SLICE: usize = 16 * PAGE;
        let decode = |positions: Range<usize>| {
            let mut payloads = positions.map(|at| column.get(at).map_or(&[][..], |it| it.bytes()));
            (reader.decode)(&self.migrator, column.layout(), &mut payloads, &self.allowance)
        };
        let len = column.rows().len();
        if !self.cores.are_several() || len <= SLICE {
            return decode(0..len);
        }
        let starts = Vec::from_iter((0..len).step_by(SLICE));
        let slices = self.cores.map(starts, |start| (start, decode(start..len.min(start + SLICE))));
        let mut whole = decode(0..0);
        for (start, slice) in slices {
            whole.append(slice, start as u32);
        }
        whole
    }

    /// Decodes a single payload, which is then at position 0.
    fn one(&self, reader: ClassReader, payload: Payload<'_>) -> Result<Attempt, DataError> {
        let mut bytes = [payload.bytes()].into_iter();
        let mut attempt =
            (reader.decode)(&self.migrator, payload.layout(), &mut bytes, &self.allowance);
        attempt.error.take().map_or(Ok(attempt), Err)
    }

    /// Why the payload at a position could not be decoded.
    #[cold]
    pub(crate) fn failure(&self, reader: ClassReader, column: &Column, position: u32) -> SaveError {
        match column.get(position as usize).and_then(|payload| self.one(reader, payload).err()) {
            Some(error) => self.refusal(error, column.role(), column.layout()),
            None => SaveError::new(
                SaveErrorKind::Mismatch,
                "a migration fails only at times; it must not depend on anything but its argument",
            )
            .of_class(column.layout().class()),
        }
    }

    /// Adds why `KeepOldModel` was of no help.
    fn refusal(&self, error: DataError, role: Role, layout: &Layout) -> SaveError {
        if !self.keeps_old() || !error.kind().is_mismatch() {
            return error.into();
        }
        let why = match (self.catalog.own_reader(role, layout), role) {
            (Some(_), _) => "its type has changed too",
            (None, Role::Model) => "it is no longer registered as a model",
            (None, _) => "it is no longer registered as a part",
        };
        let class = layout.class();
        let version = layout.version();
        SaveError::from(error)
            .prefixed(&format!("`KeepOldModel` needs `{class}` version {version}, but {why}"))
    }

    /// Decodes the record of a static model as `reader`, or by the fallback as its own class. Says
    /// whether it was changed.
    pub(crate) fn static_model(
        &self,
        reader: ClassReader,
        payload: Payload<'_>,
        report: &mut ReportBuilder,
    ) -> Result<(Purpose, Values, bool), SaveError> {
        let layout = payload.layout();
        let (reader, attempt) =
            self.one(reader, payload).map(|it| (reader, it)).or_else(|error| {
                let own = self
                    .catalog
                    .own_reader(Role::Model, layout)
                    .filter(|_| self.keeps_old() && error.kind().is_mismatch());
                let kept = own.and_then(|own| Some((own, self.one(own, payload).ok()?)));
                let kept = kept.ok_or_else(|| self.refusal(error, Role::Model, layout))?;
                report.add_change(
                    layout.class().as_str(),
                    fallback_change(MigrationFallback::KeepOldModel),
                    1,
                );
                Ok::<_, SaveError>(kept)
            })?;
        let changed = attempt.report(layout, 1, report);
        Ok((reader.purpose, attempt.values, changed))
    }

    /// Decodes a payload as `reader` if it fits, which is then at position 0.
    pub(crate) fn values(&self, reader: ClassReader, payload: Payload<'_>) -> Option<Values> {
        self.one(reader, payload).ok().map(|attempt| attempt.values)
    }
}
