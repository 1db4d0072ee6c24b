//! What happens before, in and after each change of state.
//!
//! A game is taken down in the exit schedules, in any order with a system there that asks for a
//! save. So it is captured ahead of those, and such a save holds that moment.

use bevy_app::App;
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_state::state::{StateTransition, StateTransitionSystems};
use pulse_core::{SaveManager, Scope, Status};

use super::{DirectedLoad, EnteredBy, Phase, Play, saved};
use crate::{Saves, lifecycle::with_manager, plugin, requests};

#[derive(Resource, Default)]
pub(crate) struct Transition {
    /// During a change of state, the levels that were captured in it.
    captured_levels: Option<Vec<Option<Scope>>>,
    /// Whether the exit schedules are running in a game that has not said what play is, and nothing
    /// has been captured. The first despawn is then the only sign that the game is being left.
    watches_exits: bool,
    /// Whether the game has left play, and despawned a saveable entity since.
    is_taken_down: bool,
    /// Whether the last change of phase led out of play.
    has_left_play: bool,
    /// While a moment is captured, where the game is going.
    captures_for: Option<Phase>,
}

impl Transition {
    pub(super) fn captures_for(&self) -> Option<Phase> {
        self.captures_for
    }

    /// Whether the game has left play and has not been taken down, as in a pause.
    pub(crate) fn is_game_left_standing(&self) -> bool {
        self.has_left_play && !self.is_taken_down
    }

    /// Whether this is the first entity of its level to go in a change of state. `DespawnOnExit` and
    /// `OnExit` systems take a level apart in any order, and its entities refer to each other, so all
    /// of it is captured then.
    pub(crate) fn is_first_of(&mut self, level: &Option<Scope>) -> bool {
        let Some(captured) = &mut self.captured_levels else { return false };
        let is_first = !captured.contains(level);
        if is_first {
            captured.push(level.clone());
        }
        is_first
    }
}

pub(crate) fn add_systems(app: &mut App) {
    use StateTransitionSystems::*;

    // Creating that schedule here would keep `StatesPlugin` from ordering it.
    bevy_state::state::setup_state_transitions_in_world(app.world_mut());
    app.init_resource::<Transition>().add_systems(
        StateTransition,
        (
            begin.before(DependentTransitions),
            before_exits.after(DependentTransitions).before(ExitSchedules),
            after_exits.after(ExitSchedules).before(TransitionSchedules),
            end.after(EnterSchedules),
        ),
    );
}

fn begin(world: &mut World) {
    requests::take(world);
    for state in saved::all(world) {
        (state.before_change)(world);
    }
    DirectedLoad::before_change(world);
    world.resource_mut::<Transition>().captured_levels = Some(Vec::new());
}

fn before_exits(world: &mut World) {
    let play = world.resource::<Play>();
    let before = play.phase;
    let now = play.states.phase(world);
    world.resource_mut::<Transition>().watches_exits = !play_is_declared(world);
    if now == before {
        return;
    }
    if before == Phase::Playing {
        hold_moment(&mut world.into(), now);
    } else {
        release_moment(world);
    }
    let is_taken_down = std::mem::take(&mut world.resource_mut::<Transition>().is_taken_down);
    if is_taken_down && *world.resource::<EnteredBy>() == EnteredBy::Game {
        start_afresh(world);
    }
    world.resource_mut::<Transition>().has_left_play = before == Phase::Playing;
    let mut play = world.resource_mut::<Play>();
    play.phase = now;
    play.is_held = before == Phase::Playing;
    Play::tell_manager(world);
}

/// A game that goes back into play by itself, as after a game over, expects the level as it builds it.
fn start_afresh(world: &mut World) {
    let status = world.get_resource::<Saves>().map(|saves| saves.status());
    if matches!(status, Some(Status::Saving | Status::Checkpointing)) {
        plugin::drive(world, SaveManager::finish, |_, _| Vec::new());
    }
    if let Some(mut saves) = world.get_resource_mut::<Saves>() {
        // It is refused only during a load, which replaces the records anyway.
        let _ = saves.reset_cached_models();
    }
}

/// Runs when a saveable entity is about to be despawned, and is still whole.
pub(crate) fn before_despawn(world: &mut DeferredWorld) {
    let is_outside = world.get_resource::<Play>().is_some_and(|play| play.phase == Phase::Outside);
    let Some(mut transition) = world.get_resource_mut::<Transition>() else { return };
    transition.is_taken_down |= is_outside;
    if std::mem::take(&mut transition.watches_exits) {
        hold_moment(world, Phase::Outside);
    }
}

fn after_exits(world: &mut World) {
    if play_is_declared(world) {
        return;
    }
    let is_uncaptured = std::mem::take(&mut world.resource_mut::<Transition>().watches_exits);
    if requests::take(world) && is_uncaptured {
        hold_moment(&mut world.into(), Phase::Outside);
    }
    if let Some(mut saves) = world.get_resource_mut::<Saves>() {
        saves.release_moment();
    }
}

fn end(world: &mut World) {
    world.resource_mut::<Transition>().captured_levels = None;
    for state in saved::all(world) {
        (state.after_change)(world);
    }
    let play = world.resource::<Play>();
    if play.is_held && play.phase == Phase::Outside {
        release_moment(world);
    }
}

fn play_is_declared(world: &World) -> bool {
    world.resource::<Play>().states.are_declared()
}

fn hold_moment(world: &mut DeferredWorld, destination: Phase) {
    world.resource_mut::<Transition>().captures_for = Some(destination);
    with_manager(world, |manager, world| manager.hold_moment(world));
    world.resource_mut::<Transition>().captures_for = None;
}

/// Lets saves read the world again. The pending requests are queued first, so that a save which was
/// asked for while the game was being left still gets the held capture.
fn release_moment(world: &mut World) {
    requests::take(world);
    world.resource_mut::<Play>().is_held = false;
    if let Some(mut saves) = world.get_resource_mut::<Saves>() {
        saves.release_moment();
    }
}
