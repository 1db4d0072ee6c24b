//! Saving a type by way of another.

use std::marker::PhantomData;

use bevy_ecs::{entity::EntityMapper, prelude::*};
use pulse_core::{Access, ManagerBuilder, VisitHandles, format::are_saved_alike, prelude::*};

use crate::{Bevy, changes, host::Visitor, visit_entities};

/// What is stored in place of a component or resource that has to be converted: one with neither
/// serde nor `Reflect`, or one of which only a part is worth saving.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// # use serde::{Deserialize, Serialize};
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Name")]
/// struct SavedName(String);
///
/// impl StandIn for SavedName {
///     type For = Name;
///
///     fn save(name: &Name) -> Result<Self, ModelError> {
///         Ok(Self(name.to_string()))
///     }
///
///     fn load(self, _: Option<&Name>, _: &World) -> Result<Name, ModelError> {
///         Ok(Name::new(self.0))
///     }
/// }
///
/// # fn main() {
/// App::new().save_component_as::<SavedName>();
/// # }
/// ```
pub trait StandIn: SaveData + Send + Sync {
    /// The component or resource.
    type For: Component;

    /// Takes what is worth saving from the original.
    fn save(original: &Self::For) -> Result<Self, ModelError>;

    /// Makes the original again. `current` is the one that it replaces, for what was not saved.
    fn load(self, current: Option<&Self::For>, world: &World) -> Result<Self::For, ModelError>;

    /// Maps each `Entity` that the stand-in holds. A save fails if it meets one that is not mapped.
    fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        let _ = mapper;
    }

    /// Moves what is not saved and cannot be cloned out of `previous`, which `loaded` replaces.
    fn keep_unsaved_of(loaded: &mut Self::For, previous: &mut Self::For) {
        let _ = (loaded, previous);
    }
}

pub(crate) fn visit_stand_in<S: StandIn>(stand_in: &mut S, visit: &mut dyn FnMut(&mut Entity)) {
    stand_in.map_entities(&mut Visitor(visit));
}

/// Whether the original has the saved state already, so that writing to it would be a false change.
pub(crate) fn stands_for<S: StandIn>(saved: &S, original: Option<&S::For>) -> bool {
    original.is_some_and(|original| S::save(original).is_ok_and(|now| are_saved_alike(&now, saved)))
}

/// Puts a loaded original in the place of the one that an entity has.
pub(crate) fn replace_original<S: StandIn>(world: &mut World, holder: Entity, mut loaded: S::For) {
    changes::replace(world, holder, |current: &mut S::For| {
        S::keep_unsaved_of(&mut loaded, current);
        *current = loaded;
    });
}

/// Has the entities in each original follow their objects when those appear.
pub(crate) fn relink<S: StandIn>(builder: ManagerBuilder<Bevy>) -> ManagerBuilder<Bevy> {
    let view = |original: &S::For| S::save(original).ok();
    builder.references_by_view(view, visit_stand_in::<S>, |world, holder, replace| {
        if let Err(error) = rewrite::<S>(world, holder, replace) {
            tracing::warn!("cannot point the `{}` of {holder} at its target: {error}", S::CLASS);
        }
    })
}

fn rewrite<S: StandIn>(
    world: &mut World,
    holder: Entity,
    replace: &mut dyn FnMut(&mut Entity),
) -> Result<(), ModelError> {
    changes::replace(world, holder, |original: &mut S::For| visit_entities(original, replace));

    // An original that does not declare its entities is made again from its stand-in.
    let Some(original) = world.get::<S::For>(holder) else { return Ok(()) };
    let mut stand_in = S::save(original)?;
    let mut is_stale = false;
    visit_stand_in(&mut stand_in, &mut |entity| {
        let before = *entity;
        replace(entity);
        is_stale |= *entity != before;
    });
    if is_stale {
        let loaded = stand_in.load(Some(original), world)?;
        replace_original::<S>(world, holder, loaded);
    }
    Ok(())
}

pub(crate) struct StandInPart<S>(pub(crate) PhantomData<fn() -> S>);

impl<S: StandIn> PartAdapter for StandInPart<S> {
    type Host = Bevy;
    type Data = S;

    const HANDLES: Option<VisitHandles<Bevy, S>> = Some(visit_stand_in);

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each(world, |entity, _: &S::For| visit(entity));
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(world.get::<S::For>(entity).is_some())
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<S>, ModelError> {
        cx.find::<S::For>().map(S::save).transpose()
    }

    fn load(&self, data: Option<S>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let current = cx.find::<S::For>();
        if data.as_ref().is_some_and(|data| stands_for(data, current)) {
            return Ok(());
        }
        let holder = cx.object();
        let has_one = current.is_some();
        match data.map(|data| data.load(current, cx.world())).transpose()? {
            Some(component) if has_one => replace_original::<S>(cx.world_mut(), holder, component),
            Some(component) => cx.insert(component),
            None => cx.remove::<S::For>(),
        }
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<S::For>())
    }
}
