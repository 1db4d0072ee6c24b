//! Writes values of one class, and picks the shape that all of them can take.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::Arc;

use super::abridge::lists_to_cut;
use super::cells::holds_a_cell;
use super::decoder::Session;
use super::depth::{Depth, Spot};
use super::dynamic::read_value;
use super::footprint::SPARSE;
use super::handles::{HandleRisk, HandleType};
use super::hidden::classes_outside;
use super::plain::PlainNodes;
use super::plan::Plan;
use super::repack::repack;
use super::shaped::Sink;
use super::write_list::Cuts;
use crate::ends::Ends;
use crate::shape::Node;
use crate::{Class, DataError, Layout, Limits, LinkedClass, SaveData, Shape};

/// Values of `T`, encoded one after another under one layout.
///
/// It writes postcard's bytes. Where a value does not follow the shape of those before it, that
/// place becomes self-describing in all of them. A value is read back whenever it shows something
/// new or has such a place, and always once one has gone through serde's private buffer. So what
/// serde cannot read is refused now and not when the player loads.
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
    /// The short way for values that add nothing to the shape and need no reading back.
    plan: Option<Plan>,
    /// Whether a plan has been tried for the shape as it is now.
    has_planned: bool,
    _type: PhantomData<fn(&T)>,
}

impl<T: SaveData> Encoder<T> {
    pub(crate) fn new(limits: &Limits) -> Self {
        let sink = Sink::new(TypeId::of::<T>());
        let shape = sink.tracer.shape().unwrap_or_else(Shape::self_describing);
        let mut check = Session::new(&shape, limits);
        check.notes.collect_classes(BTreeSet::new());
        check.notes.collect(Class::of::<T>());
        Self {
            limits: *limits,
            sink,
            ends: Ends::default(),
            shape,
            check,
            buffered: false,
            has_cells: false,
            plan: None,
            has_planned: false,
            _type: PhantomData,
        }
    }

    /// Spares the search for cells, which writes a value a second time and in its longest form. It is
    /// for a caller that will not ask [`can_change_unseen`](Self::can_change_unseen).
    pub(crate) fn assuming_cells(self) -> Self {
        Self { has_cells: true, ..self }
    }

    /// Adds a value. After an error, the values before it are as they were.
    #[inline]
    pub(crate) fn push(&mut self, value: &T) -> Result<(), DataError> {
        let is_written = match &mut self.plan {
            Some(plan) => self.sink.write_if_planned(plan, value),
            None => false,
        };
        if !is_written {
            self.push_unplanned(value)?;
        }
        self.ends.push(self.sink.out.len() - self.end());
        Ok(())
    }

    #[inline(never)]
    fn push_unplanned(&mut self, value: &T) -> Result<(), DataError> {
        // The plan is set aside, so that an error or a panic cannot leave an outdated one behind.
        let plan = self.plan.take().filter(|plan| !plan.is_spent());
        if let Err(error) = self.try_push(value) {
            self.has_planned = false;
            self.push_loosened(value, &error).map_err(|error| {
                self.sink.out.truncate(self.end());
                error.writing(T::CLASS, T::VERSION)
            })?;
        }
        if self.buffered {
            return Ok(());
        }
        if self.has_planned {
            self.plan = plan;
        } else if self.end() > 0 {
            // A value that stays alone in its encoder has no use for a plan.
            let root = Spot::new(self.sink.tracer.root, Depth::new(&self.limits));
            self.plan = Plan::new(&self.sink.tracer, root);
            self.has_planned = true;
        }
        Ok(())
    }

    pub(crate) fn handle_risk(&self, handles: &[HandleType]) -> HandleRisk {
        let types = Vec::from_iter(handles.iter().flat_map(|handle| handle.ids));
        let tracer = &self.sink.tracer;
        // The self-describing form is not traced, so it may hold anything.
        let is_untraced = self.shape.0.contains(&Node::Any) && !handles.is_empty();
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

    #[inline(always)]
    fn try_push(&mut self, value: &T) -> Result<(), DataError> {
        self.sink.write(value, &self.limits)?;
        if self.sink.tracer.grew | self.sink.described | self.buffered {
            return self.accept(value);
        }
        Ok(())
    }

    /// Reads back the value that was just written, and adopts the shape that it has led to.
    #[inline(never)]
    fn accept(&mut self, value: &T) -> Result<(), DataError> {
        if !self.sink.tracer.grew {
            return self.read_back(value);
        }
        let shape = self.sink.shape()?;
        let before = self.replace_shape(shape);
        let accepted = self.read_back(value).and_then(|()| self.repack_earlier(&before));
        match accepted {
            Ok(()) => self.sink.tracer.grew = false,
            Err(_) => drop(self.replace_shape(before)),
        }
        accepted
    }

    fn replace_shape(&mut self, shape: Shape) -> Shape {
        self.has_planned = false;
        let met = self.check.notes.met.take().unwrap_or_default();
        self.check = Session::new(&shape, &self.limits);
        self.check.notes.collect_classes(met);
        std::mem::replace(&mut self.shape, shape)
    }

    fn read_back(&mut self, value: &T) -> Result<(), DataError> {
        /// A shorter payload is read back before its lists have been looked into.
        const LONG: usize = 32 << 10;
        if self.sink.out.len() - self.end() < LONG || !self.reads_back_abridged(value) {
            let payload = &self.sink.out[self.ends.total()..];
            self.check.read::<T>(&self.shape, payload).map_err(DataError::on_reading_back)?;
        }
        // Each value that shows a new type comes here, so the others need no search.
        self.has_cells = self.has_cells || holds_a_cell(value, &self.limits);
        if std::mem::take(&mut self.check.buffered) {
            self.buffered = true;
            let plain = PlainNodes::new(&self.shape, self.check.root, &self.check.notes.hiding);
            let classes = classes_outside(&plain, value, &self.limits)?;
            let met = self.check.notes.met.get_or_insert_default();
            met.extend(classes.iter().map(|class| (class.name(), class.version())));
        }
        Ok(())
    }

    /// Whether the value can be read back with those lists [cut short](super::abridge) whose other
    /// items would make no difference. If not, only reading all of it tells why.
    #[cold]
    #[inline(never)]
    fn reads_back_abridged(&mut self, value: &T) -> bool {
        let lists = lists_to_cut(Class::of::<T>(), &self.shape);
        if lists.is_empty() {
            return false;
        }
        let Some((_, order)) = self.sink.tracer.shape_and_order() else { return false };
        let lists = lists.into_iter().map(|(node, size)| (order[node as usize], size)).collect();
        let mut sink = Sink::with_tracer(self.sink.tracer.clone());
        sink.tracer.grew = false;
        sink.readable = self.sink.readable;
        sink.cuts = Some(Cuts { lists, bytes_left_out: 0 });
        if sink.write(value, &self.limits).is_err() || sink.tracer.grew {
            return false;
        }

        // The rest of the value must fit in the memory that the missing items would leave at worst.
        let left_out = sink.cuts.map_or(0, |cuts| cuts.bytes_left_out).saturating_mul(SPARSE);
        let Some(memory) = self.limits.max_memory().checked_sub(left_out as u64) else {
            return false;
        };
        self.check.limits = self.limits.with_max_memory(memory);
        let is_read = self.check.read::<T>(&self.shape, &sink.out).is_ok();
        self.check.limits = self.limits;
        is_read
    }

    /// Rewrites the values that have the shape `before`, if a place has become self-describing.
    fn repack_earlier(&mut self, before: &Shape) -> Result<(), DataError> {
        if !self.sink.tracer.loosened {
            return Ok(());
        }
        let mut out = Vec::new();
        let mut ends = Ends::default();
        for span in self.ends.spans() {
            let value = read_value(before, &self.sink.out[span], &self.limits)?;
            repack(&mut out, &self.shape, &value, &self.limits)?;
            ends.push(out.len() - ends.total());
        }
        out.extend_from_slice(&self.sink.out[self.end()..]);
        self.sink.out = out;
        self.ends = ends;
        self.sink.tracer.loosened = false;
        Ok(())
    }

    /// Tries a value that has failed with ever more of it self-describing, from where it failed.
    ///
    /// Some types have a fixed shape and still read only what JSON would give them: fields by name,
    /// or under serde's buffer the form that they have for people.
    #[cold]
    #[inline(never)]
    fn push_loosened(&mut self, value: &T, failure: &DataError) -> Result<(), DataError> {
        if failure.is_shortage() {
            return Err(failure.clone());
        }
        let tracer = self.sink.tracer.clone();
        let was_readable = self.sink.readable;
        let places = tracer.places_along(failure.steps());
        let mut refusal = failure.clone();
        for place in places.into_iter().rev().map(Some).chain([None]) {
            for readable in [false, true] {
                self.sink.out.truncate(self.end());
                self.sink.readable = readable;
                self.sink.tracer.loosen(place);
                let Err(error) = self.try_push(value) else { return Ok(()) };
                self.sink.tracer = tracer.clone();
                if !readable {
                    refusal = error;
                }
            }
        }
        self.sink.readable = was_readable;
        Err(refusal)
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
