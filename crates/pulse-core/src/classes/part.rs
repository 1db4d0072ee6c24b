//! Parts: state that is saved next to an object's model, one class at a time.

use std::marker::PhantomData;

use foldhash::HashSet;
use pulse_format::{Class, Column, DataError, Limits, Role, SaveData, are_saved_alike};
use pulse_migrate::__private::PartClass;

use super::column::{Checks, STORE_AN_ID, TypedColumn, Visit, shared};
use super::decode::{Decode, decode_as};
use super::references::from_stored;
use super::{LoadContext, OpenColumn, PartAdapter, Reads, Row, Rows, Run, SaveContext, Values};
use crate::base::{Access, Failures, Hook, Host, SaveError, guard};
use crate::live::{BATCH, Departed, Key, Mark};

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

    /// Visits the objects that a rewind has to load even if they have not changed.
    fn each_always_loaded(&self, _world: &H::World, _visit: &mut dyn FnMut(H::Object)) {}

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

    /// Gives the objects of a run their decoded values. It lists those for which that fails.
    fn give(
        &self,
        run: &Run<H>,
        column: &Column,
        values: &mut Values,
        cx: &mut LoadContext<H>,
    ) -> Vec<(Key, SaveError)>;

    /// Takes the part from the context's object.
    fn take(&self, cx: &mut LoadContext<H>) -> Result<(), SaveError>;

    /// See [`PartAdapter::keep_up`].
    fn keep_up(&self, _: &mut H::World, _: &[Departed<H>]) {}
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

    fn take(&self, cx: &mut LoadContext<H>) -> Result<(), SaveError> {
        cx.remove::<T>();
        Ok(())
    }

    fn give(
        &self,
        run: &Run<H>,
        column: &Column,
        values: &mut Values,
        cx: &mut LoadContext<H>,
    ) -> Vec<(Key, SaveError)> {
        let Some(list) = values.list::<T>() else { return Vec::new() };
        for ((&key, &object), &position) in run.keys.iter().zip(&run.objects).zip(&run.positions) {
            let Some(loaded) = list.get_mut(position) else { continue };
            if let Some(handles) = &self.handles {
                (handles.visit)(loaded, &mut |handle| {
                    let references = column.get(position).map_or(&[][..], |it| it.references());
                    cx.env.subject.id = cx.env.live.objects[key].id();
                    *handle = from_stored::<H>(*handle, references, |id| cx.handle_of(id));
                });
            }
            // All of an object that has just been made counts as written anyway.
            let shows_write = H::SHOWS_WRITES && !cx.env.live.objects[key].is(Mark::JustSpawned);
            if shows_write
                && H::get(cx.world, object).is_some_and(|it| are_saved_alike::<T>(&it, loaded))
            {
                list.take(position);
            }
        }
        let all = run.objects.iter().zip(&run.positions);
        let (objects, positions): (Vec<H::Object>, Vec<usize>) =
            all.filter(|(_, position)| list.get(**position).is_some()).unzip();
        H::modify_each(cx.world, &objects, |place, component| {
            if let Some(mut loaded) = list.take(positions[place]) {
                loaded.keep_unsaved(component);
                *component = loaded;
            }
        });
        for (object, position) in objects.into_iter().zip(positions) {
            if let Some(loaded) = list.take(position) {
                H::insert(cx.world, object, loaded);
            }
        }
        Vec::new()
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

    fn each_always_loaded(&self, world: &H::World, visit: &mut dyn FnMut(H::Object)) {
        if A::LOADS_ALL_HOLDERS {
            self.0.each_holder(world, visit);
        }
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

    fn give(
        &self,
        run: &Run<H>,
        column: &Column,
        values: &mut Values,
        cx: &mut LoadContext<H>,
    ) -> Vec<(Key, SaveError)> {
        let mut failures = Vec::new();
        for ((&key, &object), &position) in run.keys.iter().zip(&run.objects).zip(&run.positions) {
            cx.env.subject.id = cx.env.live.objects[key].id();
            cx.env.subject.object = object;
            let references = column.get(position).map_or(&[][..], |it| it.references());
            let mut data = values.take(position);
            if let Some((visit, data)) = A::HANDLES.zip(data.as_mut()) {
                visit(data, &mut |handle| {
                    *handle = from_stored::<H>(*handle, references, |id| cx.object_of(id));
                });
            }
            if let Err(error) = guard(cx.id(), A::Data::CLASS, Hook::Load, || self.0.load(data, cx))
            {
                failures.push((key, error));
            }
        }
        failures
    }

    fn take(&self, cx: &mut LoadContext<H>) -> Result<(), SaveError> {
        guard(cx.id(), A::Data::CLASS, Hook::Load, || self.0.load(None, cx))
    }

    fn keep_up(&self, world: &mut H::World, departed: &[Departed<H>]) {
        self.0.keep_up(world, departed);
    }
}
