//! Reads the payloads of one layout as one type.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::audit::Audit;
use super::depth::{Depth, Spot};
use super::dynamic::{read_spliced, write_value};
use super::hidden;
use super::notes::Notes;
use super::packed::guarded;
use super::plain::PlainNodes;
use super::plan::Plan;
use super::planned_read::read_payload;
use super::read_newtype::restarts;
use super::shaped::Style;
use super::shelf::Shelf;
use super::signature::can_be_hidden_by_a_wrapper;
use super::source::Source;
use super::upgrade::Upgrade;
use crate::memory::note_value;
use crate::shape::NodeId;
use crate::{Class, DataError, DataErrorKind, Layout, Limits, SaveData, Shape, Value};

/// Reads payloads of one [`Layout`] as values of `T`.
///
/// It compares the stored field names with the type's once, and from then on reads by position
/// wherever they agree.
#[doc(hidden)]
pub struct Decoder<T> {
    layout: Arc<Layout>,
    session: Session,
    _type: PhantomData<fn() -> T>,
}

impl<T: SaveData> Decoder<T> {
    /// A decoder for `layout`, which must have `T`'s class and version.
    pub fn new(layout: &Arc<Layout>, limits: &Limits) -> Result<Self, DataError> {
        let refuse = |error: DataError| Err(error.reading(&layout.class, layout.version));
        if layout.class != T::CLASS {
            let cause = format_args!("this build expects `{}` version {}", T::CLASS, T::VERSION);
            return refuse(DataError::new(DataErrorKind::ClassDiffers, cause));
        }
        if layout.version != T::VERSION {
            return refuse(DataError::version(T::CLASS, layout.version, T::VERSION));
        }
        let mut session = Session::new(&layout.shape, limits);
        // A layout does not list its own class as nested, though `T` may wrap a type of that class.
        let is_own = |class: Class| (class.name(), class.version()) == (T::CLASS, T::VERSION);
        session.notes.watch_versions(TypeId::of::<T>(), &|class| {
            layout.differing_version(class.name(), class.version()).filter(|_| !is_own(class))
        });
        session.notes.guard(&|class| layout.nested().any(|(name, _)| *name == class.name()));
        Ok(Self { layout: layout.clone(), session, _type: PhantomData })
    }

    /// Reads the bytes of one payload.
    #[inline]
    pub fn decode(&mut self, bytes: &[u8]) -> Result<T, DataError> {
        let shape = &self.layout.shape;
        let mut result = match self.session.read_planned(shape, bytes) {
            Some(value) if self.session.notes.guarded.is_empty() => return Ok(value),
            Some(value) => Ok(value),
            None => self.session.read(shape, bytes),
        };
        if !self.session.notes.guarded.is_empty() {
            result = result.and_then(|value| self.refuse_stale(&value).map(|()| value));
        }
        result.map_err(|error| error.reading(&self.layout.class, self.layout.version))
    }

    /// Fails if a value that was just read hides a guarded class. The search builds trees of the
    /// whole value, so it is made only where such a class can be.
    fn refuse_stale(&mut self, value: &T) -> Result<(), DataError> {
        let was_buffered = std::mem::take(&mut self.session.buffered);
        let Session { notes, limits, .. } = &self.session;
        let is_guarded = |class: &Class| notes.guarded.iter().any(|(it, _)| it == class);
        if !notes.guarded.iter().any(|(class, _)| can_be_hidden_by_a_wrapper(*class)) {
            if !was_buffered {
                return Ok(());
            }
            let behind_tags = self.session.classes_behind_tags(&self.layout.shape, value)?;
            if behind_tags.is_some_and(|classes| !classes.iter().any(is_guarded)) {
                return Ok(());
            }
        }
        hidden::refuse_stale(value, notes, limits)
    }

    /// Reads a payload that has just been written, and fails with the reason for not saving it.
    #[inline]
    pub fn read_back(&mut self, bytes: &[u8]) -> Result<T, DataError> {
        if let Some(value) = self.session.read_planned(&self.layout.shape, bytes) {
            return Ok(value);
        }
        self.session
            .read(&self.layout.shape, bytes)
            .map_err(|error| error.on_reading_back().writing(T::CLASS, T::VERSION))
    }
}

impl<T> std::fmt::Debug for Decoder<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decoder").field("layout", &self.layout).finish_non_exhaustive()
    }
}

/// The reading of payloads that share a shape, with no regard to their class.
pub(super) struct Session {
    pub(super) limits: Limits,
    /// The node at which each payload starts.
    pub(super) root: NodeId,
    pub(super) notes: Notes,
    pub(super) audit: Audit,
    /// A payload has gone through serde's private buffer since this was last cleared.
    pub(super) buffered: bool,
    plan: Option<Plan>,
    /// How many payloads have come while there was no plan.
    unplanned: usize,
}

impl Session {
    pub(super) fn new(shape: &Shape, limits: &Limits) -> Self {
        let notes = Notes::new(shape);
        let audit = Audit::default();
        Self { limits: *limits, root: 0, notes, audit, buffered: false, plan: None, unplanned: 0 }
    }

    /// The classes that trait objects may hide in a `value` that this has just read. It is `None` if
    /// serde's buffer has been used, where a stored class can be taken for something else.
    pub(super) fn classes_behind_tags<T: SaveData>(
        &self,
        shape: &Shape,
        value: &T,
    ) -> Result<Option<Vec<Class>>, DataError> {
        if !self.notes.hides_only_by_tag {
            return Ok(None);
        }
        let plain = PlainNodes::new(shape, self.root, &self.notes.hiding);
        hidden::classes_outside(&plain, value, &self.limits).map(Some)
    }

    /// Reads a payload by a plan. After `None`, it has to be [read](Self::read) in the usual way.
    #[inline(always)]
    pub(super) fn read_planned<T: DeserializeOwned>(
        &mut self,
        shape: &Shape,
        bytes: &[u8],
    ) -> Option<T> {
        if let Some(plan) = &mut self.plan
            && let Ok(value) = read_payload(plan, bytes, &self.notes, &self.limits)
        {
            return Some(value);
        }
        self.review_plan(shape);
        None
    }

    /// Makes the plan once there are several payloads, and drops it if it does not pay.
    #[inline(never)]
    fn review_plan(&mut self, shape: &Shape) {
        if self.plan.is_some() {
            self.plan.take_if(|plan| plan.is_spent());
            return;
        }
        self.unplanned = self.unplanned.saturating_add(1);
        if self.unplanned == 2 {
            let root = Spot::new(self.root, Depth::new(&self.limits));
            self.plan = Plan::new(&*shape.0, root).filter(Plan::can_read_payloads);
        }
    }

    #[inline(never)]
    pub(super) fn read<T: Serialize + DeserializeOwned>(
        &mut self,
        shape: &Shape,
        bytes: &[u8],
    ) -> Result<T, DataError> {
        self.read_upgrading(shape, bytes, None)
    }

    #[inline(always)]
    pub(super) fn read_upgrading<T: Serialize + DeserializeOwned>(
        &mut self,
        shape: &Shape,
        bytes: &[u8],
        upgrade: Option<(&mut dyn Upgrade, &Shelf)>,
    ) -> Result<T, DataError> {
        let mut source = Source::new(shape, bytes, &mut self.notes, &self.limits);
        source.upgrade = upgrade.map(|(upgrade, shelf)| (upgrade as _, shelf));
        let restarts_before = restarts();
        let result = source.read_once(self.root);
        note_value(&source.footprint.meter);
        // Nearly every payload ends here. What follows would cost it several moves of its value.
        if result.is_ok() && !source.buffered && restarts() == restarts_before {
            return result;
        }
        let result = source.recover(self.root, result, restarts_before);
        note_value(&source.footprint.meter);
        self.buffered |= source.buffered;
        let value = result?;
        if source.needs_audit && !writes_back_the_same(&value, shape, bytes, &self.limits) {
            // The audit must see nested classes as they are after their migrations.
            if source.upgraded {
                source.rewind();
                source.splices = Some(Vec::new());
                source.read::<T>(self.root)?;
            }
            let splices = source.splices.unwrap_or_default();
            let stored = read_spliced(shape, self.root, bytes, splices, &self.limits)?;
            guarded(|| self.audit.check(&stored, &value, &self.limits))?;
        }
        Ok(value)
    }
}

/// Whether a long payload is what its `value` would be saved as, so that serde's buffer has lost
/// nothing. That spares a world with one irregular field the audit, which builds two trees of it.
fn writes_back_the_same<T: Serialize>(
    value: &T,
    shape: &Shape,
    bytes: &[u8],
    limits: &Limits,
) -> bool {
    /// A shorter payload is audited faster than its shape is traced.
    const LONG: usize = 1 << 10;
    bytes.len() >= LONG
        && Style::Shaped.write(value, limits).is_ok_and(|it| it.0 == *shape && it.1 == bytes)
}

pub(crate) fn from_value<T: Serialize + DeserializeOwned>(
    value: &Value,
    limits: &Limits,
) -> Result<T, DataError> {
    let shape = Shape::self_describing();
    let mut bytes = Vec::new();
    write_value(&mut bytes, value, limits)?;
    Session::new(&shape, limits).read(&shape, &bytes)
}
