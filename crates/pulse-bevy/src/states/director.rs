//! The wait for the level in the middle of a load.

use bevy_ecs::prelude::*;
use bevy_state::state::StateTransition;
use pulse_core::{Births, Cue, LoadDirector, Operation, prelude::*};

use super::{Phase, Play, saved};
use crate::{Bevy, Saves, births, entities, resource};

/// What has brought the present change of state about. Read it in `OnEnter`.
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// # fn play_intro() {}
/// let intro = play_intro.run_if(resource_equals(EnteredBy::NewGame));
/// ```
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EnteredBy {
    /// The game has set the state itself.
    #[default]
    Game,
    /// A load or a rewind, which gives the level its saved state next.
    Load,
    /// A new game.
    NewGame,
}

/// How far a load has got through the app's states.
#[derive(Resource, Default)]
pub(crate) struct DirectedLoad {
    stage: Stage,
    /// Whether the next change of state goes into play.
    must_enter: bool,
    /// Whether that change is for a load which could not wait for it, and has ended.
    follows_a_load: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    None,
    AwaitsLevel,
    /// The level stands, and the load goes on.
    HasLevel,
}

impl DirectedLoad {
    pub(super) fn is_about_to_enter(&self) -> bool {
        self.must_enter
    }

    pub(super) fn has_built_level(&self) -> bool {
        self.stage == Stage::HasLevel
    }

    pub(super) fn note_change_of_state(&mut self) {
        self.follows_a_load |= self.stage == Stage::None;
    }

    /// Notes that a load has ended, well or not.
    pub(crate) fn end(&mut self) {
        self.stage = Stage::None;
    }

    pub(super) fn before_change(world: &mut World) {
        let mut this = world.resource_mut::<Self>();
        let must_enter = std::mem::take(&mut this.must_enter);
        let follows_a_load = std::mem::take(&mut this.follows_a_load);
        let is_over = this.stage == Stage::None && !follows_a_load;
        if must_enter {
            Play::enter(world);
        }
        if follows_a_load && let Some(mut saves) = world.get_resource_mut::<Saves>() {
            saves.expect_rebuild();
        }
        if is_over && world.resource::<Play>().phase != Phase::Loading {
            world.resource_mut::<EnteredBy>().set_if_neq(EnteredBy::Game);
        }
    }
}

fn have_states_arrived(world: &World) -> bool {
    saved::all(world).iter().all(|state| (state.has_arrived)(world))
}

/// Goes on from the first state of play to the saved one, with no frame in between. Returns whether
/// the load is now to be done at once, so that no system of the game sees a level without its state.
pub(crate) fn take_last_steps(world: &mut World) -> bool {
    let load = world.resource::<DirectedLoad>();
    let play = world.resource::<Play>();
    let has_entered = load.stage == Stage::AwaitsLevel && !load.must_enter;
    if !has_entered || play.phase != Phase::Playing {
        return false;
    }
    let is_at_once = !play.states.loads_over_frames;
    if !have_states_arrived(world) {
        // The schedule is there, since the plugin has added systems to it.
        let _ = world.try_run_schedule(StateTransition);
    }
    is_at_once
}

pub(crate) struct Director;

impl LoadDirector for Director {
    type Host = Bevy;

    fn rebuilds_level(&self, world: &World, cue: Cue) -> bool {
        let play = world.get_resource::<Play>().filter(|play| play.has_entrance());
        // A rewind is to touch only what differs, so it leaves a level that is in play standing.
        let enters_anew = cue.can_wait && cue.operation != Operation::Rewind;
        play.is_some_and(|play| enters_anew || play.phase != Phase::Playing)
    }

    fn begin(&self, world: &mut World, cue: Cue) {
        resource::note_first_values(world);
        // Scenery may have a record in the save that is being loaded. The observer of `Loaded` checks
        // that too, but a blocking load triggers no such event.
        entities::check_scenery_again(world);
        let must_enter = self.rebuilds_level(world, cue);
        let is_new_game = cue.operation == Operation::NewGame;
        world.insert_resource(if is_new_game { EnteredBy::NewGame } else { EnteredBy::Load });
        world.insert_resource(DirectedLoad {
            stage: Stage::AwaitsLevel,
            must_enter,
            follows_a_load: false,
        });
    }

    fn build_level(&self, world: &mut World, cue: Cue) -> ModelResult {
        // A manager may be taken to another world, which has no states to wait for.
        let Some(phase) = world.get_resource::<Play>().map(|play| play.phase) else {
            return Ok(Step::Done);
        };
        let must_enter = world.resource::<DirectedLoad>().must_enter;
        let has_entrance = world.resource::<Play>().has_entrance();
        if has_entrance && phase == Phase::Outside && !must_enter {
            return Err(ModelError::new("the game has gone to a state that is not play"));
        }
        let is_in_place = !has_entrance || phase == Phase::Playing && !must_enter;
        let is_built = is_in_place && have_states_arrived(world);
        let mut load = world.resource_mut::<DirectedLoad>();
        if !cue.can_wait {
            load.stage = Stage::None;
            load.follows_a_load = !is_built;
        } else if is_built {
            load.stage = Stage::HasLevel;
        }
        Ok(if is_built { Step::Done } else { Step::Pending })
    }

    fn wants_births(&self, world: &World) -> bool {
        births::are_observed(world)
    }

    fn expect_births(&self, world: &mut World, births: Option<Births>) {
        births::expect(world, births);
    }
}
