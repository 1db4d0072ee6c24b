//! States as static models.

use std::{any::type_name, marker::PhantomData};

use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State};
use pulse_core::{ResettingAdapter, StaticAdapter, prelude::*};

use super::play::pending;
use super::{DirectedLoad, Phase, Play, Transition};
use crate::Bevy;

/// What Pulse knows of one saved state.
#[derive(Resource)]
struct Tracked<S: FreelyMutableState> {
    /// Its value in the first frame.
    first: Option<S>,
    /// Its value after the last change of state.
    settled: Option<S>,
    /// The loaded value, until the app has it. A sub-state has to wait for its source.
    wanted: Option<S>,
    /// Whether that is to be entered even if the app is in it, so that its level is built again.
    is_entered_anew: bool,
}

/// The steps that each saved state takes part in.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub(super) before_change: fn(&mut World),
    pub(super) after_change: fn(&mut World),
    pub(super) has_arrived: fn(&World) -> bool,
}

#[derive(Resource, Default)]
struct SavedStates(Vec<Steps>);

pub(super) fn all(world: &World) -> Vec<Steps> {
    world.get_resource::<SavedStates>().map(|states| states.0.clone()).unwrap_or_default()
}

pub(crate) fn register<S: FreelyMutableState>(world: &mut World) {
    if world.contains_resource::<Tracked<S>>() {
        return;
    }
    let tracked = Tracked::<S> { first: None, settled: None, wanted: None, is_entered_anew: false };
    world.insert_resource(tracked);
    world.get_resource_or_init::<SavedStates>().0.push(Steps {
        before_change: before_change::<S>,
        after_change: after_change::<S>,
        has_arrived: |world| {
            world.resource::<Tracked<S>>().wanted.is_none() || current::<S>(world).is_none()
        },
    });
}

fn before_change<S: FreelyMutableState>(world: &mut World) {
    // A load enters play by its first state, whose `OnEnter` builds the level. The saved value of
    // that state type has to wait until the app is there.
    let is_on_the_way = is_play_state_type::<S>(world)
        && (world.resource::<Play>().phase != Phase::Playing
            || world.resource::<DirectedLoad>().is_about_to_enter());
    let mut tracked = world.resource_mut::<Tracked<S>>();
    let is_entered_anew = std::mem::take(&mut tracked.is_entered_anew);
    if is_on_the_way {
        return;
    }
    let Some(wanted) = tracked.wanted.clone() else { return };
    if let Some(mut next) = world.get_resource_mut::<NextState<S>>() {
        *next = if is_entered_anew {
            NextState::Pending(wanted)
        } else {
            NextState::PendingIfDifferent(wanted)
        };
    }
}

fn after_change<S: FreelyMutableState>(world: &mut World) {
    let now = current::<S>(world).cloned();
    let mut tracked = world.resource_mut::<Tracked<S>>();
    if tracked.wanted == now {
        tracked.wanted = None;
    }
    if tracked.first.is_none() {
        tracked.first.clone_from(&now);
    }
    tracked.settled = now;
}

pub(crate) struct AsState<S>(PhantomData<S>);

impl<S: FreelyMutableState + SaveData> StaticAdapter for AsState<S> {
    type Host = Bevy;
    type Data = S;

    fn exists(world: &World) -> bool {
        // A state that the app lacks altogether has to fail the save.
        to_save::<S>(world).is_some() || !world.contains_resource::<NextState<S>>()
    }

    fn save(cx: &mut SaveContext<Bevy>) -> Result<S, ModelError> {
        to_save(cx.world()).cloned().ok_or_else(not_initialized::<S>)
    }

    fn load(data: S, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        // Adapters are loaded again once the level is built. By then its `OnEnter` may have asked for
        // another state, which must not be overwritten.
        if cx.world().resource::<DirectedLoad>().has_built_level() {
            return Ok(());
        }
        let states = &cx.world().resource::<Play>().states;
        let is_playable = !states.is_play_state_type::<S>() || states.may_have(&data);
        go_to(Some(data).filter(|_| is_playable), cx.world_mut())
    }
}

impl<S: FreelyMutableState + SaveData> ResettingAdapter for AsState<S> {
    fn reset(cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let world = cx.world_mut();
        let first = S::default_if_any().or_else(|| world.resource::<Tracked<S>>().first.clone());
        // A sub-state begins with its default by itself, and a new game in the first state of play.
        let is_reset = current::<S>(world).is_some() && !is_play_state_type::<S>(world);
        go_to(first.filter(|_| is_reset), world)
    }
}

fn go_to<S: FreelyMutableState>(state: Option<S>, world: &mut World) -> Result<(), ModelError> {
    let reenters = world.resource::<DirectedLoad>().is_about_to_enter();
    let wanted = state.filter(|state| reenters || current(world) != Some(state));
    let mut next = world.get_resource_mut::<NextState<S>>().ok_or_else(not_initialized::<S>)?;
    next.reset();
    if wanted.is_some() {
        world.resource_mut::<DirectedLoad>().note_change_of_state();
    }
    let is_entered_anew = reenters && !is_play_state_type::<S>(world);
    let mut tracked = world.resource_mut::<Tracked<S>>();
    tracked.wanted = wanted;
    tracked.is_entered_anew = is_entered_anew;
    Ok(())
}

/// The state that the player is to come back to.
fn to_save<S: FreelyMutableState>(world: &World) -> Option<&S> {
    let tracked = world.resource::<Tracked<S>>();
    let is_play_state_type = is_play_state_type::<S>(world);
    let played = match world.resource::<Transition>().captures_for() {
        Some(Phase::Loading) if !is_play_state_type => current(world).or(tracked.settled.as_ref()),
        Some(_) => tracked.settled.as_ref(),
        // A save that is asked for together with a change of state holds the new state, such as the
        // next region. If the change leaves play, as for the menu, it holds the present one.
        None => {
            let states = &world.resource::<Play>().states;
            let is_quitting = states.are_about_to_be_left(world);
            let next = pending(world)
                .filter(|it| !is_quitting && (!is_play_state_type || states.has(*it)));
            next.or(current(world))
        }
    };
    tracked.wanted.as_ref().or(played)
}

fn is_play_state_type<S: FreelyMutableState>(world: &World) -> bool {
    world.resource::<Play>().states.is_play_state_type::<S>()
}

/// A sub-state has none while its source is elsewhere.
fn current<S: FreelyMutableState>(world: &World) -> Option<&S> {
    world.get_resource::<State<S>>().map(State::get)
}

fn not_initialized<S>() -> ModelError {
    ModelError::new(format!("the app has no state `{}`; call `init_state`", type_name::<S>()))
}
