//! Parts: state that is saved next to an object's model, one class at a time.

use std::any::type_name;
use std::marker::PhantomData;

use pulse_format::{Class, Column, ColumnWriter, DataError, Encoded, Limits, Role};

use crate::hooks::guard;
use crate::load::{Decode, Values, decode_as};
use crate::save::Rows;
use crate::world::{BATCH, VisitHandles};
use crate::{
    Access, Hook, Host, LoadContext, ModelError, Reads, SaveContext, SaveData, SaveError,
    SaveErrorKind, SaveId,
};

/// A part that is not simply a `SaveData` component: another crate's component, an asset handle,
/// or state that a subsystem keeps for each object.
///
/// ```
/// use pulse_hecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// use std::time::Duration;
///
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Cooldown")]
/// struct Cooldown(u64);
///
/// struct Cooldowns;
///
/// impl PartAdapter for Cooldowns {
///     type Host = Hecs;
///     type Data = Cooldown;
///
///     fn each_holder(&self, world: &hecs::World, visit: &mut dyn FnMut(hecs::Entity)) {
///         world.query::<hecs::Entity>().with::<&Duration>().iter().for_each(visit);
///     }
///
///     fn save(&self, cx: &mut SaveContext<Hecs>) -> Result<Option<Cooldown>, ModelError> {
///         Ok(Some(Cooldown(cx.get::<Duration>()?.as_secs())))
///     }
///
///     fn load(&self, data: Option<Cooldown>, cx: &mut LoadContext<Hecs>) -> Result<(), ModelError> {
///         match data {
///             Some(Cooldown(seconds)) => cx.insert(Duration::from_secs(seconds)),
///             None => cx.remove::<Duration>(),
///         }
///         Ok(())
///     }
/// }
///
/// # fn main() -> Result<(), SaveError> {
/// let manager = SaveManager::<Hecs>::builder().part_adapter(Cooldowns).build()?;
/// # Ok(()) }
/// ```
pub trait PartAdapter: Send + Sync + 'static {
    /// The kind of world that it works on.
    type Host: Host;

    /// What is stored. It refers to other objects by [`SaveId`], or by the handles that
    /// [`HANDLES`](Self::HANDLES) visits.
    type Data: SaveData + Send + Sync;

    /// Where the data holds handles of other objects, which are then stored as ids.
    const HANDLES: Option<VisitHandles<Self::Host, Self::Data>> = None;

    /// Whether it is loaded after the models and the hierarchy, and so has the last word on them.
    const AFTER_MODELS: bool = false;

    /// Visits every object that may have this part, once. Dead ones are passed over.
    fn each_holder(
        &self,
        world: &<Self::Host as Host>::World,
        visit: &mut dyn FnMut(<Self::Host as Host>::Object),
    );

    /// The part of one object, or `None` if there is nothing to save.
    fn save(&self, cx: &mut SaveContext<Self::Host>) -> Result<Option<Self::Data>, ModelError>;

    /// Gives an object its part. `None` is for a holder that had none when it was saved.
    fn load(
        &self,
        data: Option<Self::Data>,
        cx: &mut LoadContext<Self::Host>,
    ) -> Result<(), ModelError>;

    /// All that [`save`](Self::save) reads. With `None`, every holder is saved anew each time.
    /// A watcher must also visit an object that loses the part and keeps its components.
    fn reads(&self) -> Option<Reads<Self::Host>> {
        None
    }
}

/// A part class, whatever its type.
pub(crate) trait Part<H: Host>: Send + Sync {
    fn class(&self) -> Class;
    fn decode(&self) -> Decode;

    /// Whether the saved type is itself what objects hold.
    fn is_component(&self) -> bool {
        false
    }

    /// Whether [`each_changed`](Self::each_changed) or a new archetype shows that one has lost it.
    fn is_watched(&self) -> bool {
        true
    }
    fn after_models(&self) -> bool;
    fn each_holder(&self, world: &H::World, visit: &mut dyn FnMut(H::Object));
    fn each_changed(&self, world: &H::World, since: u64, visit: &mut dyn FnMut(H::Object));

    /// Encodes the part of each holder that has a row.
    fn capture(
        &self,
        rows: &Rows<H>,
        limits: &Limits,
        cx: &mut SaveContext<H>,
    ) -> Result<Column, SaveError>;

    /// Gives the context's object a decoded value, or with `None` takes the part from it.
    fn apply(&self, cell: Option<Cell<'_>>, cx: &mut LoadContext<H>) -> Result<(), SaveError>;
}

/// One decoded value, and the objects that it refers to.
pub(crate) struct Cell<'a> {
    pub(crate) values: &'a mut Values,
    pub(crate) position: usize,
    pub(crate) references: &'a [SaveId],
}

/// A component that is saved as it is.
pub(crate) struct Component<H: Host, T> {
    pub(crate) handles: Option<Handles<H, T>>,
    pub(crate) marker: PhantomData<fn(T)>,
}

/// How to reach the handles in a `T`, and to copy it so that the world's own stays as it is.
pub(crate) struct Handles<H: Host, T> {
    pub(crate) visit: VisitHandles<H, T>,
    pub(crate) clone: fn(&T) -> T,
}

impl<H: Access<T>, T: SaveData + Send + Sync> Part<H> for Component<H, T> {
    fn class(&self) -> Class {
        Class::of::<T>()
    }

    fn decode(&self) -> Decode {
        decode_as::<T>
    }

    fn is_component(&self) -> bool {
        true
    }

    fn after_models(&self) -> bool {
        false
    }

    fn each_holder(&self, world: &H::World, visit: &mut dyn FnMut(H::Object)) {
        H::each(world, |object, _| visit(object));
    }

    fn each_changed(&self, world: &H::World, since: u64, visit: &mut dyn FnMut(H::Object)) {
        H::each_changed(world, since, visit);
    }

    fn capture(
        &self,
        rows: &Rows<H>,
        limits: &Limits,
        cx: &mut SaveContext<H>,
    ) -> Result<Column, SaveError> {
        let mut writer = ColumnWriter::<T>::new(Role::Part, limits);
        let (mut stowage, mut failure, mut batch) = (Stowage::default(), None, Vec::new());
        H::each(cx.world, |object, component| {
            let Some(row) = rows.of(object).filter(|_| failure.is_none()) else { return };
            let Some(handles) = &self.handles else {
                failure = writer.push(row, component, &[]).err().map(|error| (object, error));
                return;
            };
            batch.push((row, object, (handles.clone)(component)));
            if batch.len() == BATCH {
                failure = stowage.write_all(&mut batch, handles.visit, &mut writer, cx).err();
            }
        });
        if let Some(handles) = self.handles.as_ref().filter(|_| failure.is_none()) {
            failure = stowage.write_all(&mut batch, handles.visit, &mut writer, cx).err();
        }
        let failure = failure.map(|(object, error)| {
            cx.focus(object);
            SaveError::from(error).on(cx.id())
        });
        failure.map_or_else(|| stowage.finish::<H, _>(writer, H::HOW_TO_DECLARE_HANDLES), Err)
    }

    fn apply(&self, cell: Option<Cell<'_>>, cx: &mut LoadContext<H>) -> Result<(), SaveError> {
        let Some(Cell { values, position, references }) = cell else {
            cx.remove::<T>();
            return Ok(());
        };
        let mut loaded = values.take::<T>(position);
        if let Some((handles, loaded)) = self.handles.as_ref().zip(loaded.as_mut()) {
            (handles.visit)(loaded, &mut |handle| *handle = cx.unstow(*handle, references));
        }
        H::modify(cx.world, cx.around.subject.object, |component| {
            if let Some(mut loaded) = loaded.take() {
                loaded.keep_unsaved(component);
                *component = loaded;
            }
        });
        loaded.into_iter().for_each(|loaded| cx.insert(loaded));
        Ok(())
    }
}

pub(crate) struct Adapted<A>(pub(crate) A);

impl<H: Host, A: PartAdapter<Host = H>> Part<H> for Adapted<A> {
    fn class(&self) -> Class {
        Class::of::<A::Data>()
    }

    fn decode(&self) -> Decode {
        decode_as::<A::Data>
    }

    fn is_watched(&self) -> bool {
        self.0.reads().is_some_and(|reads| reads.is_complete())
    }

    fn after_models(&self) -> bool {
        A::AFTER_MODELS
    }

    fn each_holder(&self, world: &H::World, visit: &mut dyn FnMut(H::Object)) {
        self.0.each_holder(world, visit);
    }

    fn each_changed(&self, world: &H::World, since: u64, visit: &mut dyn FnMut(H::Object)) {
        match self.0.reads().filter(Reads::is_complete) {
            Some(reads) => reads.each_changed(world, since, visit),
            None => self.0.each_holder(world, visit),
        }
    }

    fn capture(
        &self,
        rows: &Rows<H>,
        limits: &Limits,
        cx: &mut SaveContext<H>,
    ) -> Result<Column, SaveError> {
        let mut holders = Vec::new();
        self.0.each_holder(cx.world, &mut |object| {
            // Rows go by index, and a dead object may have passed its own on.
            let row = rows.of(object).filter(|_| H::contains(cx.world, object));
            holders.extend(row.zip(Some(object)));
        });
        let (mut writer, mut stowage) = (ColumnWriter::new(Role::Part, limits), Stowage::default());
        for (row, object) in holders {
            cx.focus(object);
            if let Some(mut data) = guard(cx.id(), A::Data::CLASS, Hook::Save, || self.0.save(cx))?
            {
                let ids = stowage.stow(&mut data, A::HANDLES, cx);
                writer.push(row, &data, ids).map_err(|error| SaveError::from(error).on(cx.id()))?;
            }
        }
        stowage
            .finish::<H, _>(writer, A::HANDLES.map_or(STORE_AN_ID, |_| H::HOW_TO_DECLARE_HANDLES))
    }

    fn apply(&self, cell: Option<Cell<'_>>, cx: &mut LoadContext<H>) -> Result<(), SaveError> {
        let references = cell.as_ref().map_or(&[][..], |cell| cell.references);
        let mut data = cell.and_then(|cell| cell.values.take(cell.position));
        if let Some((visit, data)) = A::HANDLES.zip(data.as_mut()) {
            visit(data, &mut |handle| *handle = cx.unstow(*handle, references));
        }
        guard(cx.id(), A::Data::CLASS, Hook::Load, || self.0.load(data, cx))
    }
}

/// Turns the handles in the values of one column into ids.
#[derive(Default)]
pub(crate) struct Stowage {
    ids: Vec<SaveId>,
    met_any: bool,
}

impl Stowage {
    /// Makes a value ready to be encoded, and gives the ids to store with it.
    #[inline]
    pub(crate) fn stow<H: Host, T>(
        &mut self,
        value: &mut T,
        visit: Option<VisitHandles<H, T>>,
        cx: &mut SaveContext<H>,
    ) -> &[SaveId] {
        self.ids.clear();
        if let Some(visit) = visit {
            visit(value, &mut |handle| {
                (*handle, self.met_any) = (cx.stow(*handle, &mut self.ids), true)
            });
        }
        &self.ids
    }

    /// Stows and encodes copies of components, each with its row and its holder.
    fn write_all<H: Host, T: SaveData>(
        &mut self,
        batch: &mut Vec<(u32, H::Object, T)>,
        visit: VisitHandles<H, T>,
        writer: &mut ColumnWriter<T>,
        cx: &mut SaveContext<H>,
    ) -> Result<(), (H::Object, DataError)> {
        let mut handles = Vec::new();
        batch.iter_mut().for_each(|(.., copy)| visit(copy, &mut |handle| handles.push(*handle)));
        cx.around.ledger.warm_objects(&handles);
        let visit = Some(visit).filter(|_| !handles.is_empty());
        batch.drain(..).try_for_each(|(row, holder, mut copy)| {
            visit.inspect(|_| cx.focus(holder));
            let ids = self.stow(&mut copy, visit, cx);
            writer.push(row, &copy, ids).map_err(|error| (holder, error))
        })
    }

    /// The column, unless it holds handles although none was met.
    pub(crate) fn finish<H: Host, T: SaveData>(
        &self,
        writer: ColumnWriter<T>,
        fix: &str,
    ) -> Result<Column, SaveError> {
        match H::OBJECT_IS_OWN_TYPE && !self.met_any && writer.has_seen::<H::Object>() {
            true => Err(stray_handle::<H>(T::CLASS, fix)),
            false => Ok(writer.finish()),
        }
    }

    /// Encodes the one value that it has stowed, if any.
    pub(crate) fn encode<H: Host, T: SaveData>(
        &self,
        value: &T,
        limits: &Limits,
        fix: &str,
    ) -> Result<Option<Encoded>, SaveError> {
        let mut writer = ColumnWriter::new(Role::Model, limits);
        writer.push(0, value, &self.ids)?;
        Ok(self.finish::<H, T>(writer, fix)?.get(0).map(|payload| payload.to_encoded()))
    }
}

pub(crate) const STORE_AN_ID: &str = "store the `SaveId` that `cx.id_of` gives for it";

fn stray_handle<H: Host>(class: &str, fix: &str) -> SaveError {
    let handle = type_name::<H::Object>();
    let message = format!(
        "cannot save `{class}`: it holds a `{handle}`, which means nothing in the next run; {fix}"
    );
    SaveError::new(SaveErrorKind::Unwritable, message).of_class(class)
}
