//! A column of one class that is being captured, and the checks that its values get afterwards.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use pulse_format::__codec::{HandleRisk, NumberProbe, count_handles};
use pulse_format::{
    Column, ColumnWriter, Decoder, Encoded, HandleType, Limits, Role, SaveData, SaveId,
};

use super::SaveContext;
use super::references::is_stored_form;
use crate::base::{Host, SaveError, SaveErrorKind, VisitHandles};
use crate::records::ReadBack;

/// What the error for an undeclared handle in a model says.
pub(super) const STORE_AN_ID: &str = "store the `SaveId` that `cx.id_of` gives for it";

/// A [`TypedColumn`], whatever its class.
pub(crate) trait OpenColumn: Any + Send + Sync {
    fn is_empty(&self) -> bool;

    /// Whether any of its values can change through a shared reference.
    fn can_change_unseen(&self) -> bool;

    /// The column, and the way to read it back unless its type is known to need none.
    fn close(self: Box<Self>) -> (Column, Option<ReadBack>);
}

/// A [`VisitHandles`] that may be a closure.
pub(crate) type Visit<H, T> =
    Arc<dyn Fn(&mut T, &mut dyn FnMut(&mut <H as Host>::Object)) + Send + Sync>;

pub(super) fn shared<H: Host, T: 'static>(visit: VisitHandles<H, T>) -> Visit<H, T> {
    Arc::new(visit)
}

/// How the values of a class hold handles, and so how they are checked.
pub(super) struct Checks<H: Host, T> {
    pub(super) visit: Option<Visit<H, T>>,
    /// What to tell a game whose value holds a handle that `visit` does not find.
    pub(super) advice: &'static str,
    /// Whether the type is Pulse's own or a host's, and reads all that it writes.
    pub(super) is_trusted: bool,
}

pub(super) struct TypedColumn<H: Host, T> {
    writer: ColumnWriter<T>,
    checks: Checks<H, T>,
    limits: Limits,
    /// The references of the value in hand.
    ids: Vec<SaveId>,
}

impl<H: Host, T: SaveData> TypedColumn<H, T> {
    pub(super) fn new(role: Role, limits: &Limits, checks: Checks<H, T>) -> Self {
        Self { writer: ColumnWriter::new(role, limits), checks, limits: *limits, ids: Vec::new() }
    }

    /// The column in `place`, which is made on first use.
    pub(super) fn open(
        place: &mut Option<Box<dyn OpenColumn>>,
        new: impl FnOnce() -> Self,
    ) -> &mut Self {
        let column: &mut dyn Any = &mut **place.get_or_insert_with(|| Box::new(new()));
        column.downcast_mut().expect("each class has a place of its own")
    }

    pub(super) fn expect(&mut self, values: usize) {
        self.writer.expect(values);
    }

    /// Adds a value that is declared to hold no handles.
    #[inline]
    pub(super) fn push(&mut self, row: u32, value: &T) -> Result<(), SaveError> {
        Ok(self.writer.push(row, value, &[])?)
    }

    /// Adds a copy of a value, after turning the handles in it into their stored form.
    #[inline]
    pub(super) fn push_with_handles(
        &mut self,
        row: u32,
        value: &mut T,
        cx: &mut SaveContext<H>,
    ) -> Result<(), SaveError> {
        self.ids.clear();
        if let Some(visit) = &self.checks.visit {
            visit(value, &mut |handle| *handle = cx.store_handle(*handle, &mut self.ids));
        }
        Ok(self.writer.push(row, value, &self.ids)?)
    }

    /// The one value of a static model. The encoder has read that back, as it does any first value.
    pub(super) fn into_value(self) -> Result<Option<Encoded>, SaveError> {
        let risk = self.writer.handle_risk(&H::handle_types());
        let (column, read_back) = Box::new(self).close();
        if let Some(read_back) = read_back.filter(|_| risk.by_type || risk.as_number)
            && let Some((_, error)) = read_back.run(&column, 0..column.rows().len()).pop()
        {
            return Err(error);
        }
        Ok(column.get(0).map(|payload| payload.to_encoded()))
    }
}

impl<H: Host, T: SaveData> OpenColumn for TypedColumn<H, T> {
    fn is_empty(&self) -> bool {
        self.writer.is_empty()
    }

    fn can_change_unseen(&self) -> bool {
        self.writer.can_change_unseen()
    }

    fn close(self: Box<Self>) -> (Column, Option<ReadBack>) {
        let Self { writer, checks, limits, .. } = *self;
        let types = H::handle_types();
        let risk = writer.handle_risk(&types);
        let column = writer.finish();
        if checks.is_trusted {
            return (column, None);
        }
        let reader = Reader { checks, limits, types, risk };
        let read_back = ReadBack::new(move |column, at| reader.read(column, at));
        (column, Some(read_back))
    }
}

/// Finds the values that would not load, or not as they were.
struct Reader<H: Host, T> {
    checks: Checks<H, T>,
    limits: Limits,
    types: Vec<HandleType>,
    risk: HandleRisk,
}

impl<H: Host, T: SaveData> Reader<H, T> {
    fn read(&self, column: &Column, positions: Range<usize>) -> Vec<(u32, SaveError)> {
        let mut decoder = Decoder::<T>::new(column.layout(), &self.limits);
        let mut probe = self.risk.as_number.then(Self::number_probe).flatten();
        let mut failures = Vec::new();
        for position in positions {
            let Some(payload) = column.get(position) else { break };
            let result = match &mut decoder {
                Ok(decoder) => decoder.read_back(payload.bytes()).map_err(SaveError::from),
                Err(error) => Err(SaveError::new(SaveErrorKind::Unwritable, error.to_string())),
            };
            if let Err(error) = result.and_then(|value| self.check_handles(value, probe.as_mut())) {
                failures.push((column.rows()[position], error));
            }
        }
        failures
    }

    fn number_probe() -> Option<NumberProbe> {
        NumberProbe::new(
            |bits| H::handle_from_bits(bits).is_some(),
            |bits| H::handle_from_bits(bits).is_some_and(|handle| !is_stored_form::<H>(handle)),
        )
    }

    #[inline]
    fn check_handles(
        &self,
        mut value: T,
        probe: Option<&mut NumberProbe>,
    ) -> Result<(), SaveError> {
        if self.risk.by_type {
            let (found, handle_type) = count_handles(&value, &self.types, &self.limits)?;
            let mut declared = 0;
            if let Some(visit) = &self.checks.visit {
                visit(&mut value, &mut |_| declared += 1);
            }
            if let Some(handle_type) = handle_type.filter(|_| found > declared) {
                return Err(self.undeclared(handle_type.name()));
            }
        }
        if let Some(probe) = probe
            && probe.finds_one(&value, &self.limits)?
        {
            return Err(self.undeclared(std::any::type_name::<H::Object>()));
        }
        Ok(())
    }

    #[cold]
    fn undeclared(&self, handle: &str) -> SaveError {
        let message = format!(
            "cannot save `{}`: it holds a `{handle}`, which means nothing in the next run; {}",
            T::CLASS,
            self.checks.advice
        );
        SaveError::new(SaveErrorKind::Unwritable, message).of_class(T::CLASS)
    }
}
