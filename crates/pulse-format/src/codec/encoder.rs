//! Writes values of one class, and picks the form that all of them can take.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::Arc;

use super::cells::holds_a_cell;
use super::decoder::Session;
use super::depth::{Depth, free_values};
use super::dynamic::{read_value, write_value};
use super::handles::{HandleRisk, HandleType};
use super::hidden::classes_in;
use super::shaped::{self, Sink};
use super::tagged;
use super::tracer::Tracer;
use crate::ends::Ends;
use crate::{Class, DataError, Layout, Limits, LinkedClass, SaveData, Shape};

/// Values of `T`, encoded one after another under one layout.
///
/// It writes postcard's bytes until a value does not follow the shape of those before it, and then
/// moves them all to the self-describing form. A value is read back whenever it shows something
/// new, and always once one has gone through serde's private buffer. So what serde cannot read is
/// refused now and not when the player loads.
pub(crate) struct Encoder<T> {
    limits: Limits,
    sink: Sink,
    /// Where each payload ends in the sink.
    ends: Ends,
    /// The shape of every payload so far.
    shape: Shape,
    /// Reads values back, and so finds the classes nested in them.
    check: Session,
    /// A value went through serde's buffer, where its shape does not say whether it can be read.
    buffered: bool,
    /// A value holds a lock, an atomic or a cell.
    has_cells: bool,
    _type: PhantomData<fn(&T)>,
}

impl<T: SaveData> Encoder<T> {
    pub(crate) fn new(limits: &Limits) -> Self {
        let mut tracer = Tracer::new(TypeId::of::<T>());
        let shape = tracer.shape().unwrap_or_else(Shape::self_describing);
        let mut check = Session::new(&shape, limits);
        check.notes.collect_classes(BTreeSet::new());
        check.notes.collect(Class::of::<T>());
        let sink = Sink { out: Vec::new(), tracer, free_values: 0, in_id: false };
        let (limits, ends) = (*limits, Ends::default());
        Self {
            limits,
            sink,
            ends,
            shape,
            check,
            buffered: false,
            has_cells: false,
            _type: PhantomData,
        }
    }

    /// Adds a value. After an error, the values before it are as they were.
    #[inline]
    pub(crate) fn push(&mut self, value: &T) -> Result<(), DataError> {
        if self.sink.tracer.conflicted || !self.try_shaped(value) {
            self.push_tagged(value).map_err(|error| {
                self.sink.out.truncate(self.end());
                error.writing(T::CLASS, T::VERSION)
            })?;
        }
        self.ends.push(self.sink.out.len() - self.end());
        Ok(())
    }

    pub(crate) fn handle_risk(&self, handles: &[HandleType]) -> HandleRisk {
        let types = Vec::from_iter(handles.iter().flat_map(|handle| handle.ids));
        let tracer = &self.sink.tracer;
        // The self-describing form is not traced, so it may hold anything.
        let is_untraced = self.shape.is_self_describing() && !handles.is_empty();
        HandleRisk {
            by_type: is_untraced || types.iter().any(|type_id| tracer.has_seen(*type_id)),
            as_number: is_untraced || tracer.has_disguised_number(&types),
        }
    }

    pub(crate) fn can_change_unseen(&self) -> bool {
        self.has_cells || T::can_change_unseen()
    }

    /// Makes room for this many values in all, going by those so far.
    pub(crate) fn reserve(&mut self, so_far: usize, total: usize) {
        const MOST: usize = 128 << 20;
        let each = self.ends.width().unwrap_or(self.end() / so_far + self.end() / so_far / 8 + 1);
        // It is only a guess, so to be refused is no error.
        let _ = self.sink.out.try_reserve_exact(each.saturating_mul(total - so_far).min(MOST));
    }

    #[inline]
    fn end(&self) -> usize {
        self.ends.total()
    }

    /// Any failure is left for the self-describing form to overcome or to report.
    #[inline]
    fn try_shaped(&mut self, value: &T) -> bool {
        let start = self.sink.out.len();
        self.sink.free_values = 0;
        let depth = Depth::new(&self.limits);
        value.serialize(shaped::Writer { sink: &mut self.sink, node: 0, depth }).is_ok()
            && self.sink.free_values <= free_values(self.sink.out.len() - start)
            && (!(self.sink.tracer.grew | self.buffered) || self.check_shaped(value, start))
    }

    #[cold]
    fn check_shaped(&mut self, value: &T, start: usize) -> bool {
        if !self.sink.tracer.grew {
            return self.read_back(value, start).is_ok();
        }
        let Some(shape) = self.sink.tracer.shape() else { return false };
        self.check_against(&shape);
        let before = std::mem::replace(&mut self.shape, shape);
        self.read_back(value, start).inspect_err(|_| self.shape = before).is_ok()
    }

    fn read_back(&mut self, value: &T, start: usize) -> Result<(), DataError> {
        self.check.read::<T>(&self.shape, &self.sink.out[start..])?;
        // Each value that shows a new type comes here, so the others need no search.
        self.has_cells = self.has_cells || holds_a_cell(value);
        if std::mem::take(&mut self.check.buffered) {
            self.buffered = true;
            let classes = classes_in(value, &self.limits)?;
            let met = self.check.notes.met.get_or_insert_default();
            met.extend(classes.iter().map(|class| (class.name(), class.version())));
        }
        Ok(())
    }

    fn check_against(&mut self, shape: &Shape) {
        let met = self.check.notes.met.take().unwrap_or_default();
        self.check = Session::new(shape, &self.limits);
        self.check.notes.collect_classes(met);
    }

    #[inline(never)]
    fn push_tagged(&mut self, value: &T) -> Result<(), DataError> {
        if !self.shape.is_self_describing() {
            self.rewrite_as_tagged()?;
        }
        let start = self.end();
        value.serialize(tagged::Writer::new(&mut self.sink.out, Depth::new(&self.limits)))?;
        // With no shape to say when a value is of a new sort, every one is read back.
        self.read_back(value, start).map_err(DataError::on_reading_back)
    }

    fn rewrite_as_tagged(&mut self) -> Result<(), DataError> {
        self.sink.tracer.conflicted = true;
        let (mut out, mut ends) = (Vec::new(), Ends::default());
        for span in self.ends.spans() {
            let value = read_value(&self.shape, &self.sink.out[span], &self.limits)?;
            write_value(&mut out, &value, &self.limits)?;
            ends.push(out.len() - ends.total());
        }
        (self.sink.out, self.ends, self.shape) = (out, ends, Shape::self_describing());
        self.check_against(&Shape::self_describing());
        Ok(())
    }

    /// The layout, the payloads one after another, and where each ends.
    pub(crate) fn finish(self) -> (Arc<Layout>, Vec<u8>, Ends) {
        let mut met = self.check.notes.met.unwrap_or_default();
        // A class can show its type to the writer and not to the reader.
        let written = self.sink.tracer.types().filter_map(LinkedClass::held);
        met.extend(written.map(|class| (class.name(), class.version())));
        let nested = (met.into_iter())
            .filter(|class| *class != (T::CLASS, T::VERSION))
            .map(|(class, version)| (class.into(), version))
            .collect();
        let layout =
            Layout { class: T::CLASS.into(), version: T::VERSION, shape: self.shape, nested };
        (Arc::new(layout), self.sink.out, self.ends)
    }
}
