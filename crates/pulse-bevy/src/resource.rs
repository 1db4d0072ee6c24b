//! Resources and states as static models.

use std::{any::type_name, marker::PhantomData};

use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State};
use pulse_core::{StaticAdapter, VisitHandles, prelude::*};

use crate::{Bevy, StandIn, lifecycle::Traffic, stand_in::visit_stand_in, visit_entities};

pub(crate) struct Itself<R>(PhantomData<R>);

impl<R: Resource + SaveData + Clone + Default> StaticAdapter for Itself<R> {
    type Host = Bevy;
    type Data = R;

    const HANDLES: Option<VisitHandles<Bevy, R>> = Some(visit_entities);

    fn save(cx: &mut SaveContext<Bevy>) -> Result<R, ModelError> {
        Ok(cx.world().get_resource().cloned().unwrap_or_default())
    }

    fn load(mut data: R, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        cx.world_mut().init_resource::<R>();
        cx.world_mut().modify_resource(|current: &mut R| {
            data.keep_unsaved(current);
            *current = data;
        })?;
        Ok(())
    }
}

pub(crate) struct ByStandIn<S>(PhantomData<S>);

impl<S: StandIn<For: Resource> + Default> StaticAdapter for ByStandIn<S> {
    type Host = Bevy;
    type Data = S;

    const HANDLES: Option<VisitHandles<Bevy, S>> = Some(visit_stand_in);

    fn save(cx: &mut SaveContext<Bevy>) -> Result<S, ModelError> {
        cx.world().get_resource().map_or_else(|| Ok(S::default()), S::save)
    }

    fn load(data: S, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let resource = data.load(cx.world().get_resource(), cx.world())?;
        cx.world_mut().insert_resource(resource);
        Ok(())
    }
}

pub(crate) struct AsState<S>(PhantomData<S>);

impl<S: FreelyMutableState + SaveData + Default> StaticAdapter for AsState<S> {
    type Host = Bevy;
    type Data = S;

    fn save(cx: &mut SaveContext<Bevy>) -> Result<S, ModelError> {
        // A save that follows a load at once must not go back to the state before it.
        Ok(match cx.world().get_resource::<NextState<S>>().ok_or_else(not_initialized::<S>)? {
            NextState::Pending(next) | NextState::PendingIfDifferent(next) => next.clone(),
            NextState::Unchanged => current(cx.world()).cloned().unwrap_or_default(),
        })
    }

    fn load(data: S, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let is_current = current(cx.world()) == Some(&data);
        let next = cx.world_mut().get_resource_mut::<NextState<S>>();
        *next.ok_or_else(not_initialized::<S>)? =
            if is_current { NextState::Unchanged } else { NextState::PendingIfDifferent(data) };
        cx.world_mut().get_resource_or_init::<Traffic>().load_changes_state |= !is_current;
        Ok(())
    }
}

/// A sub-state has none while its source is elsewhere.
fn current<S: FreelyMutableState>(world: &World) -> Option<&S> {
    world.get_resource::<State<S>>().map(State::get)
}

fn not_initialized<S>() -> ModelError {
    ModelError::new(format!("the app has no state `{}`; call `init_state`", type_name::<S>()))
}
