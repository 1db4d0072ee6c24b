//! The states that are play, and the one with the loading screen.

use std::{any::Any, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, NextState, State, States};

use crate::Saves;

/// One value of some state type.
trait AnyState: Any + std::fmt::Debug + Send + Sync {
    fn is_current(&self, world: &World) -> bool;
}

impl<S: States> AnyState for S {
    fn is_current(&self, world: &World) -> bool {
        world.get_resource::<State<S>>().is_some_and(|state| state.get() == self)
    }
}

/// One that Pulse can go to.
trait Destination: AnyState {
    /// If the app is there already, it leaves and enters again.
    fn enter(&self, world: &mut World);

    /// Whether the next value of its type is none of these.
    fn leads_out_of(&self, states: &PlayStates, world: &World) -> bool;
}

impl<S: FreelyMutableState> Destination for S {
    fn enter(&self, world: &mut World) {
        if let Some(mut next) = world.get_resource_mut::<NextState<S>>() {
            *next = NextState::Pending(self.clone());
        }
    }

    fn leads_out_of(&self, states: &PlayStates, world: &World) -> bool {
        let loading = states.loading.as_deref().and_then(|it| (it as &dyn Any).downcast_ref::<S>());
        pending::<S>(world).is_some_and(|next| !states.has(next) && loading != Some(next))
    }
}

/// The value that the game has asked for.
pub(super) fn pending<S: FreelyMutableState>(world: &World) -> Option<&S> {
    match world.get_resource::<NextState<S>>()? {
        NextState::Pending(next) | NextState::PendingIfDifferent(next) => Some(next),
        NextState::Unchanged => None,
    }
}

/// What the game has said of its states.
#[derive(Clone, Debug, Default)]
pub(crate) struct PlayStates {
    first: Option<Arc<dyn Destination>>,
    all: Vec<Arc<dyn AnyState>>,
    loading: Option<Arc<dyn Destination>>,
    pub(crate) loads_over_frames: bool,
}

impl PlayStates {
    pub(crate) fn set_first(&mut self, state: impl FreelyMutableState) {
        self.first = Some(Arc::new(state.clone()));
        self.add(state);
    }

    pub(crate) fn add(&mut self, state: impl States) {
        self.all.push(Arc::new(state));
    }

    pub(crate) fn set_loading(&mut self, state: impl FreelyMutableState) {
        self.loading = Some(Arc::new(state));
    }

    pub(crate) fn are_declared(&self) -> bool {
        !self.all.is_empty()
    }

    /// Whether this is the type of state that a load enters play by.
    pub(super) fn is_play_state_type<S: States>(&self) -> bool {
        self.first.as_deref().is_some_and(|first| (first as &dyn Any).is::<S>())
    }

    pub(super) fn has<S: States>(&self, state: &S) -> bool {
        self.all.iter().any(|it| (&**it as &dyn Any).downcast_ref() == Some(state))
    }

    /// Whether the game has asked for a state that is neither play nor the loading screen.
    pub(super) fn are_about_to_be_left(&self, world: &World) -> bool {
        self.first.as_ref().is_some_and(|first| first.leads_out_of(self, world))
    }

    /// Whether a value may be play. It is not known for the source of a computed state.
    pub(super) fn may_have<S: States>(&self, state: &S) -> bool {
        self.has(state) || self.all.iter().any(|it| !(&**it as &dyn Any).is::<S>())
    }

    pub(super) fn phase(&self, world: &World) -> Phase {
        if !self.are_declared() || self.all.iter().any(|state| state.is_current(world)) {
            Phase::Playing
        } else if self.loading.as_ref().is_some_and(|state| state.is_current(world)) {
            Phase::Loading
        } else {
            Phase::Outside
        }
    }
}

/// A game that has declared no states is always `Playing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Playing,
    Loading,
    Outside,
}

/// Where the app is among those states. It is public only as a parameter of [`in_play`].
#[derive(Resource, Debug)]
pub struct Play {
    pub(crate) states: PlayStates,
    pub(crate) phase: Phase,
    /// Whether the manager holds the game as it was when the loading screen came up.
    pub(crate) is_held: bool,
}

impl Play {
    pub(crate) fn new(states: PlayStates) -> Self {
        let phase = if states.are_declared() { Phase::Outside } else { Phase::Playing };
        Self { states, phase, is_held: false }
    }

    /// Whether a load can go into play by itself.
    pub(super) fn has_entrance(&self) -> bool {
        self.states.first.is_some()
    }

    /// Goes to the loading screen, or straight into play.
    pub(super) fn enter(world: &mut World) {
        let states = &world.resource::<Self>().states;
        if let Some(entrance) = states.loading.clone().or(states.first.clone()) {
            entrance.enter(world);
        }
    }

    /// Has saves refused outside play.
    pub(crate) fn tell_manager(world: &mut World) {
        const REASON: &str = "being outside play";
        let phase = world.get_resource::<Self>().map(|play| play.phase);
        match (world.get_resource_mut::<Saves>(), phase) {
            (Some(mut saves), Some(Phase::Playing)) => saves.unblock_saving(REASON),
            (Some(mut saves), Some(_)) => saves.block_saving(REASON),
            _ => {}
        }
    }
}

/// A run condition: the app is in one of its [states of play](crate::PulsePlugin::playing_in), and no
/// load is under way.
pub fn in_play(play: Option<Res<Play>>, progress: Option<Res<crate::SaveProgress>>) -> bool {
    play.is_some_and(|play| play.phase == Phase::Playing) && !crate::is_loading(progress)
}
