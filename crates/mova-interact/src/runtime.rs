//! The state of all interactives in one world, and the questions that it answers.

use std::{cmp::Reverse, collections::BTreeMap, fmt::Debug, hash::Hash, time::Duration};

use foldhash::HashMap;
use pulse_format::SaveId;
use pulse_store::Playthrough;

use crate::{
    Definition, Event, PlayError, Stage,
    actor::{Actor, Playback},
    carry::Holds,
    history::History,
    records::Records,
    rides::InterruptedRides,
    snapshot::ActorEntry,
    stage::look,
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
    pub(crate) moving: BTreeMap<SaveId, N>,
    /// The actors that hold something, or are waiting to.
    pub(crate) carrying: BTreeMap<SaveId, N>,
    pub(crate) holds: Holds<N>,
    /// The entries of actors that are not in play.
    pub(crate) waiting: BTreeMap<SaveId, ActorEntry>,
    /// The same for those that left play with their nodes still there. No load replaces these, since
    /// nothing else knows how those nodes were placed.
    pub(crate) benched: BTreeMap<SaveId, ActorEntry>,
    pub(crate) rides: InterruptedRides<N>,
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
            moving: BTreeMap::new(),
            carrying: BTreeMap::new(),
            holds: Holds::default(),
            waiting: BTreeMap::new(),
            benched: BTreeMap::new(),
            rides: InterruptedRides::default(),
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
        let group = actor.definition.groups.find(group)?;
        actor.running.iter().find(|playback| playback.group == group)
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
        Ok(())
    }

    /// Takes an actor out of play, and keeps its state for when it is back.
    pub(crate) fn retire(&mut self, stage: &mut impl Stage<Node = N>, node: N) -> bool {
        let Some(mut actor) = self.actors.remove(&node) else { return false };
        let entry = ActorEntry::capture(&actor, look(stage));
        self.benched.extend(stage.pose(node).map(|_| (actor.id, entry.clone())));
        for rider in entry.riders() {
            let node = actor.carries.iter().find(|it| it.object == rider).and_then(|it| it.node);
            let seen = node.and_then(|node| Some((node, stage.pose(node)?)));
            self.rides.add(rider, actor.id, seen);
        }
        self.waiting.insert(actor.id, entry);
        self.records.retire(&actor, look(stage));
        self.yield_to_record(stage, actor.id);
        self.holds.release_all(stage, &mut actor);
        for index in [&mut self.nodes, &mut self.moving, &mut self.carrying] {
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
            self.settle_carries(stage);
        }
        let Some(actor) = self.actors.get_mut(&node) else { return };
        actor.start(stage, group);
        // A lift sent elsewhere halfway keeps its load, with no moment in which it could fall.
        let holders = &actor.definition.groups[group].carry;
        for carry in actor.carries.iter_mut().filter(|carry| holders.contains(&carry.target)) {
            carry.group = Some(group);
        }
        self.holds.refresh(stage, actor);
        self.holds.release_ended(stage, actor);
        self.holds.pick_up(stage, actor, group);
        actor.scrub(stage, group, 0);
        self.changed(stage, node);
    }

    pub(crate) fn let_go(&mut self, stage: &mut impl Stage<Node = N>, object: N) -> bool {
        let mut carriers = self.carrying.values().copied();
        let Some(node) = carriers.find(|&node| self.carried(node).any(|n| n == object)) else {
            return false;
        };
        let carries = self.actors.get_mut(&node).into_iter().flat_map(|actor| &mut actor.carries);
        carries.filter(|carry| carry.node == Some(object)).for_each(|carry| carry.group = None);
        self.settle_carries(stage);
        true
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
            self.settle_carries(stage);
        }
    }

    /// Lists an actor where it belongs, and answers whether it is carrying.
    pub(crate) fn index(&mut self, node: N) -> bool {
        let Some(actor) = self.actors.get(&node) else { return false };
        let moves = actor.running.iter().any(|playback| !playback.paused);
        let carries = !actor.carries.is_empty();
        for (index, belongs) in [(&mut self.moving, moves), (&mut self.carrying, carries)] {
            if belongs {
                index.insert(actor.id, node);
            } else {
                index.remove(&actor.id);
            }
        }
        carries
    }

    pub(crate) fn settle_carries(&mut self, stage: &mut impl Stage<Node = N>) {
        let carriers: Vec<N> = self.carrying.values().copied().collect();
        for &node in &carriers {
            if stage.pose(node).is_none() {
                self.retire(stage, node);
            } else if let Some(actor) = self.actors.get_mut(&node) {
                self.holds.refresh(stage, actor);
            }
        }
        // Objects are moved first, so that they are let go at the very end of the ride.
        self.holds.follow(stage, carriers.iter().filter_map(|node| self.actors.get(node)));
        for node in carriers {
            if let Some(actor) = self.actors.get_mut(&node) {
                self.holds.release_ended(stage, actor);
                self.index(node);
            }
        }
    }

    pub(crate) fn tick(&mut self, stage: &mut impl Stage<Node = N>, delta: u64) -> Vec<Event<N>> {
        let mut events = Vec::new();
        let mut despawned = Vec::new();
        if delta > 0 {
            self.moving.retain(|_, node| {
                let Some(actor) = self.actors.get_mut(node) else { return false };
                if stage.pose(*node).is_some() {
                    actor.advance(stage, delta, &mut events);
                } else {
                    despawned.push(*node);
                }
                actor.running.iter().any(|playback| !playback.paused)
            });
        }
        for node in despawned {
            self.retire(stage, node);
        }
        self.settle_carries(stage);
        self.watch_riders(stage, false);
        events.sort_by_key(|event| Reverse(event.ago));
        events
    }
}
