//! Parts: state that is saved next to an object's model, one class at a time.

use std::marker::PhantomData;

use foldhash::HashSet;
use pulse_format::{Class, DataError, Limits, Role, SaveData, SaveId, are_saved_alike};
use pulse_migrate::__private::PartClass;

use super::column::{Checks, STORE_AN_ID, TypedColumn, Visit, shared};
use super::decode::{Decode, decode_as};
use super::references::from_stored;
use super::{LoadContext, OpenColumn, PartAdapter, Reads, Row, Rows, SaveContext, Values};
use crate::base::{Access, Failures, Hook, Host, SaveError, guard};
use crate::live::{BATCH, Departed};

/// A part class, whatever its type.
pub(crate) trait Part<H: Host>: Send + Sync {
    fn class(&self) -> Class;
    fn decode(&self) -> Decode;
    fn for_patches(&self) -> PartClass;

    /// Whether the saved type is itself what objects hold.
    fn is_component(&self) -> bool;

    /// Whether [`each_changed`](Self::each_changed) or a new archetype shows that one has lost it.
    fn is_watched(&self) -> bool;

    /// See [`PartAdapter::IS_BUILT_IN`].
    fn is_built_in(&self) -> bool {
        false
    }

    fn after_models(&self) -> bool;
    fn each_changed(&self, world: &H::World, since: u64, visit: &mut dyn FnMut(H::Object));

    /// Those of the rows whose objects may have it.
    fn holders(&self, world: &H::World, rows: &Rows<H>) -> Vec<Row<H>>;

    /// Encodes the part of each row that has one. The column is made when the first is found.
    fn capture(
        &self,
        rows: &Rows<H>,
        column: &mut Option<Box<dyn OpenColumn>>,
        limits: &Limits,
        failures: &mut Failures,
        cx: &mut SaveContext<H>,
    ) -> Result<(), SaveError>;

    /// Gives the context's object a decoded value, or with `None` takes the part from it.
    fn apply(&self, cell: Option<Cell<'_>>, cx: &mut LoadContext<H>) -> Result<(), SaveError>;

    /// See [`PartAdapter::keep_up`].
    fn keep_up(&self, _: &mut H::World, _: &[Departed<H>]) {}
}

/// One decoded value, and the objects that it refers to.
pub(crate) struct Cell<'a> {
    pub(crate) values: &'a mut Values,
    pub(crate) position: usize,
    pub(crate) references: &'a [SaveId],
}

/// How to reach the handles in a `T`, and to copy it so that the world's own stays as it is.
pub(crate) struct Handles<H: Host, T> {
    pub(crate) visit: Visit<H, T>,
    pub(crate) copy: fn(&T) -> Result<T, DataError>,
}

/// A component that is saved as it is.
pub(crate) struct ComponentPart<H: Host, T> {
    handles: Option<Handles<H, T>>,
    component: PhantomData<fn(T)>,
}

impl<H: Access<T>, T: SaveData> ComponentPart<H, T> {
    pub(crate) fn new(handles: Option<Handles<H, T>>) -> Self {
        Self { handles, component: PhantomData }
    }

    #[inline]
    fn each_holder(world: &H::World, rows: &Rows<H>, mut visit: impl FnMut(Row<H>, &T)) {
        if rows.is_indexed() {
            return H::each(world, |object, component| {
                if let Some(row) = rows.find(object) {
                    visit(row, component);
                }
            });
        }
        for &row in rows.list() {
            if let Some(component) = H::get(world, row.object) {
                visit(row, &component);
            }
        }
    }

    fn open<'c>(
        &self,
        column: &'c mut Option<Box<dyn OpenColumn>>,
        limits: &Limits,
    ) -> &'c mut TypedColumn<H, T> {
        TypedColumn::open(column, || {
            let visit = self.handles.as_ref().map(|handles| handles.visit.clone());
            let checks = Checks { visit, advice: H::HOW_TO_DECLARE_HANDLES, is_trusted: false };
            TypedColumn::new(Role::Part, limits, checks)
        })
    }

    /// Encodes copies of components. The entries that they refer to are fetched together first.
    fn push_copies(
        copies: &mut Vec<(Row<H>, T)>,
        visit: &Visit<H, T>,
        column: &mut TypedColumn<H, T>,
        failed: &mut Vec<(Row<H>, SaveError)>,
        cx: &mut SaveContext<H>,
    ) {
        let mut handles = Vec::new();
        for (_, copy) in copies.iter_mut() {
            visit(copy, &mut |handle| handles.push(*handle));
        }
        cx.env.live.objects.prefetch_objects(&handles);
        for (row, mut copy) in copies.drain(..) {
            let pushed = if handles.is_empty() {
                column.push(row.number, &copy)
            } else {
                cx.focus(row);
                column.push_with_handles(row.number, &mut copy, cx)
            };
            if let Err(error) = pushed {
                failed.push((row, error));
            }
        }
    }
}

impl<H: Access<T>, T: SaveData + Send + Sync> Part<H> for ComponentPart<H, T> {
    fn class(&self) -> Class {
        Class::of::<T>()
    }

    fn decode(&self) -> Decode {
        decode_as::<T>
    }

    fn for_patches(&self) -> PartClass {
        PartClass::of::<T>()
    }

    fn is_component(&self) -> bool {
        true
    }

    fn is_watched(&self) -> bool {
        true
    }

    fn after_models(&self) -> bool {
        false
    }

    fn each_changed(&self, world: &H::World, since: u64, visit: &mut dyn FnMut(H::Object)) {
        H::each_changed(world, since, visit);
    }

    fn holders(&self, world: &H::World, rows: &Rows<H>) -> Vec<Row<H>> {
        let mut holders = Vec::new();
        Self::each_holder(world, rows, |row, _| holders.push(row));
        holders
    }

    fn capture(
        &self,
        rows: &Rows<H>,
        column: &mut Option<Box<dyn OpenColumn>>,
        limits: &Limits,
        failures: &mut Failures,
        cx: &mut SaveContext<H>,
    ) -> Result<(), SaveError> {
        let world = cx.world;
        if !rows.is_indexed() && !rows.list().iter().any(|row| H::has(world, row.object)) {
            return Ok(());
        }
        let column = self.open(column, limits);
        let mut failed = Vec::new();
        match &self.handles {
            None => Self::each_holder(world, rows, |row, component| {
                if let Err(error) = column.push(row.number, component) {
                    failed.push((row, error));
                }
            }),
            Some(handles) => {
                let mut copies = Vec::new();
                Self::each_holder(world, rows, |row, component| {
                    match (handles.copy)(component) {
                        Ok(copy) => copies.push((row, copy)),
                        Err(error) => failed.push((row, error.into())),
                    }
                    if copies.len() == BATCH {
                        Self::push_copies(&mut copies, &handles.visit, column, &mut failed, cx);
                    }
                });
                Self::push_copies(&mut copies, &handles.visit, column, &mut failed, cx);
            }
        }
        for (row, error) in failed {
            cx.focus(row);
            failures.add(row.number, error.on(cx.id()))?;
        }
        Ok(())
    }

    fn apply(&self, cell: Option<Cell<'_>>, cx: &mut LoadContext<H>) -> Result<(), SaveError> {
        let Some(Cell { values, position, references }) = cell else {
            cx.remove::<T>();
            return Ok(());
        };
        let mut loaded = values.take::<T>(position);
        if let Some((handles, loaded)) = self.handles.as_ref().zip(loaded.as_mut()) {
            (handles.visit)(loaded, &mut |handle| {
                *handle = from_stored::<H>(*handle, references, |id| cx.handle_of(id));
            });
        }
        let is_unchanged = |loaded: &T| {
            cx.find::<T>().is_some_and(|current| are_saved_alike::<T>(&current, loaded))
        };
        if H::SHOWS_WRITES && loaded.as_ref().is_some_and(is_unchanged) {
            return Ok(());
        }
        H::modify(cx.world, cx.env.subject.object, |component| {
            if let Some(mut loaded) = loaded.take() {
                loaded.keep_unsaved(component);
                *component = loaded;
            }
        });
        if let Some(loaded) = loaded {
            cx.insert(loaded);
        }
        Ok(())
    }
}

pub(crate) struct AdaptedPart<A>(pub(crate) A);

impl<H: Host, A: PartAdapter<Host = H>> Part<H> for AdaptedPart<A> {
    fn class(&self) -> Class {
        Class::of::<A::Data>()
    }

    fn decode(&self) -> Decode {
        decode_as::<A::Data>
    }

    fn for_patches(&self) -> PartClass {
        PartClass::of::<A::Data>()
    }

    fn is_component(&self) -> bool {
        false
    }

    fn is_watched(&self) -> bool {
        self.0.reads().is_some_and(|reads| reads.is_complete())
    }

    fn is_built_in(&self) -> bool {
        A::IS_BUILT_IN
    }

    fn after_models(&self) -> bool {
        A::AFTER_MODELS
    }

    fn each_changed(&self, world: &H::World, since: u64, visit: &mut dyn FnMut(H::Object)) {
        match self.0.reads().filter(Reads::is_complete) {
            Some(reads) => reads.each_changed(world, since, visit),
            None => self.0.each_holder(world, visit),
        }
    }

    fn holders(&self, world: &H::World, rows: &Rows<H>) -> Vec<Row<H>> {
        let mut holders = Vec::new();
        if rows.is_indexed() {
            // A record with the part twice would make the whole file unreadable.
            let mut is_listed = vec![false; rows.list().len()];
            self.0.each_holder(world, &mut |object| {
                if let Some(place) = rows.place_of(object)
                    && !std::mem::replace(&mut is_listed[place], true)
                {
                    holders.push(rows.list()[place]);
                }
            });
            return holders;
        }
        let mut all: Option<HashSet<H::Object>> = None;
        for &row in rows.list().iter().filter(|row| H::contains(world, row.object)) {
            let is_holder = self.0.is_holder(world, row.object).unwrap_or_else(|| {
                let all = all.get_or_insert_with(|| {
                    let mut all = HashSet::default();
                    self.0.each_holder(world, &mut |object| _ = all.insert(object));
                    all
                });
                all.contains(&row.object)
            });
            if is_holder {
                holders.push(row);
            }
        }
        holders
    }

    fn capture(
        &self,
        rows: &Rows<H>,
        column: &mut Option<Box<dyn OpenColumn>>,
        limits: &Limits,
        failures: &mut Failures,
        cx: &mut SaveContext<H>,
    ) -> Result<(), SaveError> {
        let holders = self.holders(cx.world, rows);
        if holders.is_empty() {
            return Ok(());
        }
        let advice = if A::HANDLES.is_some() { H::HOW_TO_DECLARE_HANDLES } else { STORE_AN_ID };
        let column = TypedColumn::open(column, || {
            let checks =
                Checks { visit: A::HANDLES.map(shared::<H, _>), advice, is_trusted: false };
            TypedColumn::new(Role::Part, limits, checks)
        });
        for row in holders {
            cx.focus(row);
            let id = cx.id();
            let data = guard(id, A::Data::CLASS, Hook::Save, || self.0.save(cx));
            let pushed = data.and_then(|data| match data {
                Some(mut data) => column.push_with_handles(row.number, &mut data, cx),
                None => Ok(()),
            });
            if let Err(error) = pushed {
                failures.add(row.number, error.on(id))?;
            }
        }
        Ok(())
    }

    fn apply(&self, cell: Option<Cell<'_>>, cx: &mut LoadContext<H>) -> Result<(), SaveError> {
        let references = cell.as_ref().map_or(&[][..], |cell| cell.references);
        let mut data = cell.and_then(|cell| cell.values.take(cell.position));
        if let Some((visit, data)) = A::HANDLES.zip(data.as_mut()) {
            visit(data, &mut |handle| {
                *handle = from_stored::<H>(*handle, references, |id| cx.object_of(id));
            });
        }
        guard(cx.id(), A::Data::CLASS, Hook::Load, || self.0.load(data, cx))
    }

    fn keep_up(&self, world: &mut H::World, departed: &[Departed<H>]) {
        self.0.keep_up(world, departed);
    }
}
