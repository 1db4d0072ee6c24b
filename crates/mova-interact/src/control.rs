//! The calls that a game makes.

use std::{mem, time::Duration};

use pulse_format::SaveId;

use crate::{
    Definition, Event, PlayError, Restored, Runtime, Skipped, Snapshot, Stage, actor::Actor,
    playback::Speed, signals::Signal, stage::look,
};

/// How an actor came into play.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Began {
    /// As the level placed it. Only now should start-up code set it up further.
    Placed,
    /// With the state that a load or an earlier visit left for it, less what no longer fits.
    Restored(Vec<Skipped>),
}

/// Plays interactives. Every [`Stage`] has these methods.
///
/// A call that names an actor, a group or a cycle fails with a [`PlayError`] if there is no such
/// thing. Stopping, pausing, resuming, reversing or scrubbing a group that is merely not running is not an
/// error: it answers `false`.
///
/// ```
/// use std::time::Duration;
/// use mova_interact::{Mova, PlayError, Stage};
///
/// fn jam_halfway<S: Stage>(stage: &mut S, door: S::Node) -> Result<bool, PlayError> {
///     stage.play_group(door, "Open")?;
///     stage.tick(Duration::from_millis(500));
///     stage.pause_group(door, "Open")
/// }
/// ```
pub trait Mova: Stage + Sized {
    /// The state of all interactives, to ask questions of.
    fn runtime(&mut self) -> &Runtime<Self::Node> {
        self.runtime_mut()
    }

    /// Makes `actor` an interactive. Its targets must have spawned, and `id` must be the same in
    /// every run of the game.
    ///
    /// This takes each target's rest pose and finds where each cycle stands. If a load has come
    /// first, the actor gets its saved state. Calling it again resets nothing, and with a changed
    /// definition it is a hot reload.
    fn begin_play(
        &mut self,
        actor: Self::Node,
        id: SaveId,
        definition: &Definition,
    ) -> Result<Began, PlayError> {
        with_runtime(self, |runtime, stage| {
            runtime.admit(stage, actor, id, definition)?;
            let began = if let Some(entry) = runtime.waiting.remove(&id) {
                let skipped = entry.apply(stage, runtime.actor_mut(actor)?);
                runtime.changed(stage, actor);
                Began::Restored(skipped)
            } else {
                runtime.autoplay(stage, actor);
                Began::Placed
            };
            runtime.place_late_riders(stage, Some(id));
            Ok(began)
        })
    }

    /// Says that the actor with this id has spawned, and will begin play once its definition or its
    /// targets have loaded. A ride that it left in the middle of then goes on, although its cargo and
    /// its riders may fall or roll meanwhile.
    fn expect_play(&mut self, id: SaveId) {
        with_runtime(self, |runtime, stage| {
            if runtime.living_actor(stage, id).is_none() {
                runtime.riders.expected.insert(id, 0);
            }
            runtime.stop_watching(stage, id);
        });
    }

    /// Takes `actor` out of play, as when its level unloads, and answers whether it was in play.
    ///
    /// It lets go of what it carries. Its state goes into every save, and comes back when an actor
    /// begins play with its id. Despawning an actor has the same effect.
    fn end_play(&mut self, actor: Self::Node) -> bool {
        with_runtime(self, |runtime, stage| runtime.retire(stage, actor))
    }

    /// Drops all that is known under `id`, for an actor that is gone for good. Answers whether
    /// there was anything.
    fn forget(&mut self, id: SaveId) -> bool {
        with_runtime(self, |runtime, stage| runtime.forget(stage, id))
    }

    /// Moves every running group on by `delta`, and returns what happened, earliest first.
    ///
    /// Actors that stand still cost nothing. A repeating group sends its events for every lap, so
    /// skip hours with [`scrub_group`](Self::scrub_group), not with one tick.
    fn tick(&mut self, delta: Duration) -> Vec<Event<Self::Node>> {
        with_runtime(self, |runtime, stage| runtime.tick(stage, nanoseconds(delta)))
    }

    /// Plays the next group of the actor's first cycle.
    ///
    /// A press that the actor [refuses](crate::Refusal) is no error. The next tick has an event for it.
    fn press(&mut self, actor: Self::Node) -> Result<(), PlayError> {
        start(self, actor, |actor| Ok(actor.press(actor.find_cycle(None)?)))
    }

    /// [`press`](Self::press), for the cycle of this name.
    fn press_cycle(&mut self, actor: Self::Node, cycle: &str) -> Result<(), PlayError> {
        start(self, actor, |actor| Ok(actor.press(actor.find_cycle(Some(cycle))?)))
    }

    /// Locks or unlocks an actor. A lock refuses presses, and nothing else.
    fn set_locked(&mut self, actor: Self::Node, locked: bool) -> Result<(), PlayError> {
        start(self, actor, |actor| {
            actor.set_locked(locked);
            Ok(None)
        })
    }

    /// Starts a group from where its targets are now, or starts it over. No cycle moves.
    ///
    /// Other groups lose those targets and play on with the rest. One that loses all of them stops.
    fn play_group(&mut self, actor: Self::Node, group: &str) -> Result<(), PlayError> {
        start(self, actor, |actor| actor.find_group(group).map(Some))
    }

    /// Does what a [`Link`](crate::Link) does: has the actor with this id play a group, in the tick in
    /// which `delay` runs out, or once it is in play.
    ///
    /// A group that is running is not started over, and one that is waiting to
    /// [return](crate::Group::returns) only starts its wait over. So a pressure plate can signal in every
    /// frame. The cycles move on as if the group had been reached by a press.
    fn signal(&mut self, id: SaveId, group: &str, delay: Duration) {
        self.runtime_mut().signals.send(Signal { to: id, group: group.into() }, nanoseconds(delay));
    }

    /// Ends a group where it is, and lets go of what it carries. If the group is due to play by itself,
    /// that is called off.
    fn stop_group(&mut self, actor: Self::Node, group: &str) -> Result<bool, PlayError> {
        change(self, actor, group, |_, actor, group| actor.stop(group))
    }

    /// Turns a running group round. Backwards it sends none of its events, and ends where it started.
    /// The cycles follow, so a door that is sent back shut opens at the next press.
    fn reverse_group(&mut self, actor: Self::Node, group: &str) -> Result<bool, PlayError> {
        change(self, actor, group, |_, actor, group| actor.turn_round(group))
    }

    /// Sets how fast this actor plays a group, now and from now on: a factor from 0 to 1,000.
    fn set_speed(&mut self, actor: Self::Node, group: &str, factor: f64) -> Result<(), PlayError> {
        start(self, actor, |actor| {
            let group = actor.find_group(group)?;
            let invalid = || PlayError::InvalidSpeed { id: actor.id, factor: factor.to_string() };
            let speed = Speed::from_factor(factor).ok_or_else(invalid)?;
            actor.set_speed(group, speed);
            Ok(None)
        })
    }

    /// Freezes a group. It keeps its targets and what it carries.
    fn pause_group(&mut self, actor: Self::Node, group: &str) -> Result<bool, PlayError> {
        change(self, actor, group, |_, actor, group| actor.set_paused(group, true))
    }

    /// Lets a paused group go on.
    fn resume_group(&mut self, actor: Self::Node, group: &str) -> Result<bool, PlayError> {
        change(self, actor, group, |_, actor, group| actor.set_paused(group, false))
    }

    /// Jumps a running group to `time`, or to its end if that comes first, and moves its targets
    /// there at once. The events jumped over are not sent; those after `time` will be.
    fn scrub_group(
        &mut self,
        actor: Self::Node,
        group: &str,
        time: Duration,
    ) -> Result<bool, PlayError> {
        change(self, actor, group, |stage, actor, group| {
            actor.scrub(stage, group, nanoseconds(time))
        })
    }

    /// Ends the ride of one carried object, as when the player takes it off a lift. Answers whether
    /// it was being carried.
    fn let_go(&mut self, object: Self::Node) -> bool {
        with_runtime(self, |runtime, stage| runtime.let_go(stage, object))
    }

    /// The state of every actor, also of those that are not in play.
    fn snapshot(&mut self) -> Snapshot {
        self.runtime_mut().saves_itself = true;
        with_runtime(self, |runtime, stage| {
            runtime.watch_cargo(stage, false);
            runtime.snapshot(look(stage), |_| true)
        })
    }

    /// Replaces the state of every actor. One that `snapshot` lacks goes back to how it was placed,
    /// so restoring an empty snapshot starts a new game.
    fn restore(&mut self, snapshot: Snapshot) -> Restored {
        with_runtime(self, |runtime, stage| runtime.restore(stage, snapshot))
    }
}

impl<S: Stage> Mova for S {}

/// The runtime lives in the world that it changes, so it is moved out for the length of a call.
pub(crate) fn with_runtime<S: Stage, T>(
    stage: &mut S,
    work: impl FnOnce(&mut Runtime<S::Node>, &mut S) -> T,
) -> T {
    let mut runtime = mem::take(stage.runtime_mut());
    let result = work(&mut runtime, stage);
    *stage.runtime_mut() = runtime;
    result
}

/// Changes an actor, and starts the group that `choose` gives, if any.
fn start<S: Stage>(
    stage: &mut S,
    node: S::Node,
    choose: impl FnOnce(&mut Actor<S::Node>) -> Result<Option<usize>, PlayError>,
) -> Result<(), PlayError> {
    with_runtime(stage, |runtime, stage| {
        match choose(living(runtime, stage, node)?)? {
            Some(group) => runtime.play(stage, node, group),
            None => runtime.changed(stage, node),
        }
        Ok(())
    })
}

fn change<S: Stage>(
    stage: &mut S,
    node: S::Node,
    group: &str,
    edit: impl FnOnce(&mut S, &mut Actor<S::Node>, usize) -> bool,
) -> Result<bool, PlayError> {
    with_runtime(stage, |runtime, stage| {
        let actor = living(runtime, stage, node)?;
        let group = actor.find_group(group)?;
        let was_running = edit(stage, actor, group);
        runtime.changed(stage, node);
        Ok(was_running)
    })
}

/// The actor that the game is about to play.
fn living<'a, S: Stage>(
    runtime: &'a mut Runtime<S::Node>,
    stage: &mut S,
    node: S::Node,
) -> Result<&'a mut Actor<S::Node>, PlayError> {
    if stage.pose(node).is_none() {
        runtime.retire(stage, node);
    }
    let actor = runtime.actor_mut(node)?;
    actor.is_as_placed = false;
    Ok(actor)
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
