//! The state of all interactives in one world, and the questions that it answers.

use std::{collections::BTreeMap, fmt::Debug, hash::Hash, time::Duration};

use foldhash::HashMap;
use pulse_format::SaveId;
use pulse_store::Playthrough;

use crate::{
    Definition, PlayError, Refusal, Stage, actor::Actor, carry::Holds, history::History,
    interrupted::InterruptedRides, playback::Playback, records::Records, riding::Riders,
    signals::Signals, snapshot::ActorEntry, stage::look,
};

/// What every interactive in one world is doing. `N` is the engine's [`Stage::Node`].
///
/// It is read here and changed through [`Mova`](crate::Mova). A question about an actor that is not
/// in play, or a name that its definition lacks, has the answer `None` or `false`.
#[derive(Debug)]
pub struct Runtime<N> {
    pub(crate) actors: HashMap<N, Actor<N>>,
    pub(crate) nodes: BTreeMap<SaveId, N>,
    /// The actors that a tick has to visit. Going by id keeps spawn order out of every result.
    pub(crate) active: BTreeMap<SaveId, N>,
    /// The actors that hold something, or are waiting to.
    pub(crate) carrying: BTreeMap<SaveId, N>,
    pub(crate) holds: Holds<N>,
    /// The entries of actors that are not in play.
    pub(crate) waiting: BTreeMap<SaveId, ActorEntry>,
    /// The same for those that left play with their nodes still there. No load replaces these, since
    /// nothing else knows how those nodes were placed.
    pub(crate) benched: BTreeMap<SaveId, ActorEntry>,
    pub(crate) rides: InterruptedRides<N>,
    pub(crate) riders: Riders<N>,
    pub(crate) signals: Signals,
    pub(crate) history: History,
    /// The saves that the next one by the two calls descends from.
    pub(crate) playthrough: Playthrough,
    /// Whether the game has used the two calls, or taken a snapshot.
    pub(crate) saves_itself: bool,
    pub(crate) records: Records<N>,
    #[cfg(feature = "pulse")]
    pub(crate) bridge: crate::manager::Bridge<N>,
}

impl<N> Default for Runtime<N> {
    fn default() -> Self {
        Self::new(History::New)
    }
}

impl<N> Runtime<N> {
    pub(crate) fn new(history: History) -> Self {
        Self {
            actors: HashMap::default(),
            nodes: BTreeMap::new(),
            active: BTreeMap::new(),
            carrying: BTreeMap::new(),
            holds: Holds::default(),
            waiting: BTreeMap::new(),
            benched: BTreeMap::new(),
            rides: InterruptedRides::default(),
            riders: Riders::default(),
            signals: Signals::default(),
            history,
            playthrough: Playthrough::new(),
            saves_itself: false,
            records: Records::default(),
            #[cfg(feature = "pulse")]
            bridge: crate::manager::Bridge::default(),
        }
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// Every actor in play, in order of id.
    pub fn actors(&self) -> impl Iterator<Item = (SaveId, N)> {
        self.nodes.iter().map(|(&id, &node)| (id, node))
    }

    /// The actor in play that has this id.
    pub fn actor(&self, id: SaveId) -> Option<N> {
        self.nodes.get(&id).copied()
    }

    /// The id that `actor` is in play under.
    pub fn id(&self, actor: N) -> Option<SaveId> {
        Some(self.actors.get(&actor)?.id)
    }

    /// The ids whose saved state is waiting for an actor to begin play, in order.
    pub fn waiting(&self) -> impl ExactSizeIterator<Item = SaveId> {
        self.waiting.keys().copied()
    }

    /// The nodes that `actor` took for its targets when it began play.
    pub fn targets(&self, actor: N) -> impl Iterator<Item = N> {
        let targets = self.actors.get(&actor).into_iter().flat_map(|actor| &actor.targets);
        targets.map(|target| target.node)
    }

    /// The state that a target is in. It is in none from the moment it leaves one until it arrives
    /// at the next.
    pub fn state(&self, actor: N, target: &str) -> Option<&str> {
        let actor = self.actors.get(&actor)?;
        let index = actor.definition.targets.find(target)?;
        Some(actor.definition.targets[index].name(actor.targets[index].stance.state?))
    }

    /// Which step of a cycle the next press plays, from 0.
    pub fn cycle_position(&self, actor: N, cycle: &str) -> Option<usize> {
        let actor = self.actors.get(&actor)?;
        Some(actor.cycles[actor.definition.cycles.find(cycle)?])
    }

    /// The group that the next press of a cycle plays, for a prompt such as "Open".
    pub fn next_group(&self, actor: N, cycle: &str) -> Option<&str> {
        let position = self.cycle_position(actor, cycle)?;
        let definition = &self.actors.get(&actor)?.definition;
        Some(definition.groups.name(definition.cycles[definition.cycles.find(cycle)?][position]))
    }

    /// The groups running on `actor`, paused ones too, in the order started.
    pub fn running(&self, actor: N) -> impl Iterator<Item = &str> {
        self.actors.get(&actor).into_iter().flat_map(|actor| {
            actor.running.iter().map(|playback| &**actor.definition.groups.name(playback.group))
        })
    }

    /// How long a group has been running, over all its laps. `None` if it is not.
    pub fn elapsed(&self, actor: N, group: &str) -> Option<Duration> {
        self.playback(actor, group).map(|playback| Duration::from_nanos(playback.elapsed))
    }

    /// Whether a group is running and paused.
    pub fn is_paused(&self, actor: N, group: &str) -> bool {
        self.playback(actor, group).is_some_and(|playback| playback.paused)
    }

    /// Whether a group is running backwards.
    pub fn is_reversed(&self, actor: N, group: &str) -> bool {
        self.playback(actor, group).is_some_and(|playback| playback.reversed)
    }

    /// Whether a group is waiting for something to get out of its way.
    pub fn is_blocked(&self, actor: N, group: &str) -> bool {
        self.playback(actor, group).is_some_and(|playback| playback.blocked)
    }

    /// How fast a group plays, as a factor.
    pub fn speed(&self, actor: N, group: &str) -> Option<f64> {
        let actor = self.actors.get(&actor)?;
        Some(actor.speed(actor.definition.groups.find(group)?).factor())
    }

    /// How long it is until a group plays by itself, because another [returns](crate::Group::returns)
    /// with it.
    pub fn due_in(&self, actor: N, group: &str) -> Option<Duration> {
        let actor = self.actors.get(&actor)?;
        let wait = actor.returns.get(&actor.definition.groups.find(group)?)?;
        Some(Duration::from_nanos(*wait))
    }

    /// Whether `actor` is locked, by its definition or by the game.
    pub fn is_locked(&self, actor: N) -> bool {
        self.actors.get(&actor).is_some_and(Actor::is_locked)
    }

    /// Why a press of a cycle would be refused now, for a prompt such as "Locked".
    pub fn refusal(&self, actor: N, cycle: &str) -> Option<Refusal> {
        let actor = self.actors.get(&actor)?;
        actor.refusal(actor.definition.cycles.find(cycle)?)
    }

    /// The objects that `actor` is holding.
    pub fn carried(&self, actor: N) -> impl Iterator<Item = N> {
        let carries = self.actors.get(&actor).into_iter().flat_map(|actor| &actor.carries);
        carries.filter_map(|carry| carry.node)
    }

    /// The target that is holding `object`.
    pub fn holder(&self, object: N) -> Option<N> {
        self.holds.holder(object)
    }

    fn playback(&self, actor: N, group: &str) -> Option<&Playback> {
        let actor = self.actors.get(&actor)?;
        actor.playback(actor.definition.groups.find(group)?)
    }

    pub(crate) fn actor_mut(&mut self, node: N) -> Result<&mut Actor<N>, PlayError> {
        let missing = || PlayError::NotInteractive { node: format!("{node:?}") };
        self.actors.get_mut(&node).ok_or_else(missing)
    }

    /// Puts an actor in play with nothing running. If it was in play, its state is now waiting.
    pub(crate) fn admit(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        node: N,
        id: SaveId,
        definition: &Definition,
    ) -> Result<(), PlayError> {
        let name = || format!("{node:?}");
        if stage.pose(node).is_none() {
            return Err(PlayError::NoSuchActor { id, node: name() });
        }
        if let Some(current) = self.id(node).filter(|&current| current != id) {
            return Err(PlayError::ChangedId { id, node: name(), current });
        }
        let before = self.actor(id);
        if let Some(other) = before.filter(|&other| other != node && stage.pose(other).is_some()) {
            return Err(PlayError::DuplicateId { id, node: name(), other: format!("{other:?}") });
        }
        if definition.compiled.needs_contacts && stage.contacts().is_none() {
            return Err(PlayError::NoContacts { id });
        }
        let mut actor = Actor::new(stage, node, id, definition)?;
        if let Some(before) = before {
            self.retire(stage, before);
        }
        self.yield_to_record(stage, id);
        self.stop_watching(stage, id);
        self.records.admit(id, node, stage.record_id(node) == Some(id));
        if let Some(entry) = self.benched.remove(&id) {
            entry.correct_placement(&mut actor);
        }
        if let Some(entry) = self.waiting.get(&id) {
            entry.correct_placement(&mut actor);
        }
        actor.rewind(stage);
        self.nodes.insert(id, node);
        self.actors.insert(node, actor);
        self.signals.release(id);
        Ok(())
    }

    /// Takes an actor out of play, and keeps its state for when it is back.
    pub(crate) fn retire(&mut self, stage: &mut impl Stage<Node = N>, node: N) -> bool {
        let Some(mut actor) = self.actors.remove(&node) else { return false };
        let entry = ActorEntry::capture(&actor, look(stage));
        self.benched.extend(stage.pose(node).map(|_| (actor.id, entry.clone())));
        for object in entry.cargo() {
            let node = actor.carries.iter().find(|it| it.object == object).and_then(|it| it.node);
            let seen = node.and_then(|node| Some((node, stage.pose(node)?)));
            self.rides.add(object, actor.id, seen);
        }
        self.waiting.insert(actor.id, entry);
        self.records.retire(&actor, look(stage));
        self.yield_to_record(stage, actor.id);
        self.holds.release_all(stage, &mut actor);
        for index in [&mut self.nodes, &mut self.active, &mut self.carrying] {
            index.remove(&actor.id);
        }
        true
    }

    /// The actor in play under `id`. One that turns out to be despawned is retired.
    pub(crate) fn living_actor(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        id: SaveId,
    ) -> Option<N> {
        if let Some(gone) = self.actor(id).filter(|&node| stage.pose(node).is_none()) {
            self.retire(stage, gone);
        }
        self.actor(id)
    }

    pub(crate) fn forget(&mut self, stage: &mut impl Stage<Node = N>, id: SaveId) -> bool {
        let was_in_play = self.actor(id).is_some_and(|node| self.retire(stage, node));
        self.stop_watching(stage, id);
        self.records.forget(id);
        self.benched.remove(&id);
        self.signals.forget(id);
        self.riders.expected.remove(&id);
        if let History::Partial { forgotten } = &mut self.history {
            forgotten.insert(id);
        }
        self.waiting.remove(&id).is_some() || was_in_play
    }

    pub(crate) fn play(&mut self, stage: &mut impl Stage<Node = N>, node: N, group: usize) {
        let Some(actor) = self.actors.get(&node) else { return };
        // What a group finds must not depend on whether its holders have moved since the last tick.
        if !actor.carries.is_empty()
            || !actor.definition.groups[group].carry.is_empty()
            || self.holds.holder(node).is_some()
        {
            self.settle_carries_around(stage, node);
        }
        let Some(actor) = self.actors.get_mut(&node) else { return };
        actor.start(stage, group);
        // A lift sent elsewhere halfway keeps its load, with no moment in which it could fall.
        let holders = &actor.definition.groups[group].carry;
        for carry in actor.carries.iter_mut().filter(|carry| holders.contains(&carry.target)) {
            carry.group = Some(group);
        }
        self.holds.release_ended(stage, actor);
        self.pick_up(stage, node, group);
        if let Some(actor) = self.actors.get_mut(&node) {
            actor.scrub(stage, group, 0);
        }
        self.changed(stage, node);
    }

    pub(crate) fn autoplay(&mut self, stage: &mut impl Stage<Node = N>, node: N) {
        let groups = self.actors.get(&node).map(|actor| actor.definition.autoplay.clone());
        for group in groups.into_iter().flatten() {
            self.play(stage, node, group);
        }
    }

    /// Brings the indices and the carried objects in line after a change to one actor.
    pub(crate) fn changed(&mut self, stage: &mut impl Stage<Node = N>, node: N) {
        if self.index(node) {
            self.settle_carries_around(stage, node);
        }
    }

    /// Lists an actor where it belongs, and answers whether it is carrying.
    pub(crate) fn index(&mut self, node: N) -> bool {
        let Some(actor) = self.actors.get(&node) else { return false };
        // An actor that a tick has begun to move stays listed until that tick has reset its clock.
        let is_active = actor.is_active() || actor.clock > 0;
        let carries = !actor.carries.is_empty();
        for (index, belongs) in [(&mut self.active, is_active), (&mut self.carrying, carries)] {
            if belongs {
                index.insert(actor.id, node);
            } else {
                index.remove(&actor.id);
            }
        }
        carries
    }
}
