//! Signals: orders to play a group, on their way from a link or from the game to an actor.
//!
//! They belong to the runtime and to neither actor, so a delay runs on when one of the two is away.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::{self, Debug},
    hash::Hash,
    sync::Arc,
};

use pulse_format::SaveId;
use pulse_text::Escaped;

use crate::{
    Runtime,
    actor::Actor,
    snapshot::SavedSignal,
    suggestion::{Hint, nearest},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Signal {
    pub(crate) to: SaveId,
    pub(crate) group: Arc<str>,
}

/// The time at which a signal is due, and how many were sent before it.
type Order = (u128, u64);

#[derive(Debug, Default)]
pub(crate) struct Signals {
    /// The nanoseconds that the runtime had played when the present tick began.
    now: u128,
    delayed: BTreeMap<Order, Signal>,
    /// The same, by signal.
    orders: BTreeSet<(Signal, Order)>,
    sent: u64,
    /// The signals that came while their actor was not in play.
    held: ByActor,
    /// The signals that have been played since a manager last looked at the world. It may yet give one
    /// of those actors its record, which would undo them.
    recent: ByActor,
    /// The links to nothing that have been logged, since a loop would otherwise fill the log.
    logged: BTreeSet<Signal>,
}

/// For each actor the groups to play. Only the latest signal for a group is kept, so this cannot grow
/// for ever.
#[derive(Debug, Default)]
struct ByActor(BTreeMap<SaveId, BTreeMap<Arc<str>, Order>>);

impl ByActor {
    fn add(&mut self, order: Order, signal: Signal) {
        self.0.entry(signal.to).or_default().insert(signal.group, order);
    }

    fn take(&mut self, to: SaveId) -> impl Iterator<Item = (Order, Signal)> + use<> {
        let groups = self.0.remove(&to).into_iter().flatten();
        groups.map(move |(group, order)| (order, Signal { to, group }))
    }
}

impl Signals {
    /// `delay` counts from the start of the present tick, or between ticks from now.
    pub(crate) fn send(&mut self, signal: Signal, delay: u64) {
        self.insert((self.now + u128::from(delay), self.sent), signal);
        self.sent += 1;
    }

    /// Of two like signals for one moment, only the later is kept. Otherwise they would pile up under a
    /// pressure plate while the game is paused, and double in each round of a loop that branches.
    fn insert(&mut self, order: Order, signal: Signal) {
        let (due, _) = order;
        let (first, last) = if due <= self.now { (0, self.now) } else { (due, due) };
        let same_moment = (signal.clone(), (first, 0))..=(signal.clone(), (last, u64::MAX));
        if let Some(twin) = self.orders.range(same_moment).next().cloned() {
            let (_, twin_order) = twin;
            if twin_order > order {
                return;
            }
            self.delayed.remove(&twin_order);
            self.orders.remove(&twin);
        }
        self.orders.insert((signal.clone(), order));
        self.delayed.insert(order, signal);
    }

    /// When the next signal is due, from the start of the present tick.
    pub(crate) fn next_time(&self) -> Option<u64> {
        self.delayed.first_key_value().map(|((due, _), _)| self.time_until(*due))
    }

    pub(crate) fn take_next(&mut self) -> Option<(Order, Signal)> {
        let (order, signal) = self.delayed.pop_first()?;
        self.orders.remove(&(signal.clone(), order));
        Some((order, signal))
    }

    pub(crate) fn end_tick(&mut self, length: u64) {
        self.now += u128::from(length);
    }

    pub(crate) fn hold(&mut self, order: Order, signal: Signal) {
        self.held.add(order, signal);
    }

    /// Has the next tick deliver what has waited for an actor that is now in play.
    pub(crate) fn release(&mut self, actor: SaveId) {
        for (order, signal) in self.held.take(actor) {
            self.insert(order, signal);
        }
    }

    pub(crate) fn note_played(&mut self, order: Order, signal: Signal) {
        self.recent.add(order, signal);
    }

    /// Has the next tick deliver again what an actor has played before it got its saved state.
    #[cfg(feature = "pulse")]
    pub(crate) fn repeat_recent(&mut self, actor: SaveId) {
        for (order, signal) in self.recent.take(actor) {
            self.insert(order, signal);
        }
    }

    #[cfg(feature = "pulse")]
    pub(crate) fn forget_recent(&mut self) {
        self.recent.0.clear();
    }

    /// Drops the signals that are waiting for an actor which is gone for good.
    pub(crate) fn forget(&mut self, actor: SaveId) {
        self.held.0.remove(&actor);
        self.recent.0.remove(&actor);
    }

    /// Answers whether a link to nothing has not been logged before.
    pub(crate) fn is_news(&mut self, signal: &Signal) -> bool {
        !self.logged.contains(signal) && self.logged.insert(signal.clone())
    }

    /// Every signal, in the order in which they will be delivered.
    pub(crate) fn capture(&self) -> Vec<SavedSignal> {
        let mut all = BTreeMap::new();
        all.extend(self.delayed.iter().map(|(order, it)| (*order, (it.to, &it.group))));
        for (&to, groups) in &self.held.0 {
            all.extend(groups.iter().map(|(group, order)| (*order, (to, group))));
        }
        let saved = all.into_iter().map(|((due, _), (to, group))| SavedSignal {
            to,
            group: group.to_string(),
            delay: self.time_until(due),
        });
        saved.collect()
    }

    /// Adds saved signals, except those that are on their way already.
    pub(crate) fn add_saved(&mut self, saved: Vec<SavedSignal>) {
        for SavedSignal { to, group, delay } in SavedSignal::not_among(saved, &self.capture()) {
            self.send(Signal { to, group: group.into() }, delay);
        }
    }

    fn time_until(&self, due: u128) -> u64 {
        due.saturating_sub(self.now).try_into().unwrap_or(u64::MAX)
    }
}

impl<N: Copy + Debug> Actor<N> {
    /// Takes a signal, and answers whether the group has to be started.
    ///
    /// A pressure plate signals in every frame. That must neither start an opening door over, nor let an
    /// open one close.
    pub(crate) fn receive(&mut self, group: usize) -> bool {
        if let Some(playback) = self.playback(group) {
            if playback.reversed {
                self.turn_round(group);
            }
            return false;
        }
        if let Some(timer) = self.definition.groups[group].returns
            && let Some(wait) = self.returns.get_mut(&timer.group)
        {
            *wait = timer.delay;
            return false;
        }
        self.align_cycles(group, true);
        true
    }

    /// The id that a link leads to.
    pub(crate) fn receiver(&self, index: usize) -> SaveId {
        self.receivers[index].unwrap_or(self.id)
    }
}

/// A link that leads to no actor, or to no group. It prints as a message for a designer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenLink {
    from: SaveId,
    actor: String,
    group: String,
    fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Fault {
    NoActor(SaveId),
    NoGroup { nearest: Option<String> },
}

impl BrokenLink {
    /// The id of the actor that has the link.
    pub fn id(&self) -> SaveId {
        self.from
    }

    /// The link's name for the other actor.
    pub fn actor(&self) -> &str {
        &self.actor
    }

    /// The group that the link plays.
    pub fn group(&self) -> &str {
        &self.group
    }
}

impl fmt::Display for BrokenLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "interactive {} has a link to `{}`, ", self.from, Escaped(&self.actor))?;
        match &self.fault {
            Fault::NoActor(id) => write!(
                f,
                "which is not in play as {id}; unless that actor is away or yet to spawn, check the name"
            ),
            Fault::NoGroup { nearest } => {
                write!(f, "which has no group `{}`{}", Escaped(&self.group), Hint(nearest))
            }
        }
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// The links of the actors in play that lead to an actor which this runtime has no state for, or to
    /// a group which that actor lacks. A test of a level can assert that there are none.
    pub fn broken_links(&self) -> Vec<BrokenLink> {
        let mut broken = Vec::new();
        for actor in self.nodes.values().filter_map(|node| self.actors.get(node)) {
            for link in actor.definition.links.values().flatten() {
                broken.extend(self.check_link(actor, link.receiver, &link.group));
            }
        }
        broken
    }

    pub(crate) fn check_link(
        &self,
        sender: &Actor<N>,
        receiver: usize,
        group: &str,
    ) -> Option<BrokenLink> {
        let id = sender.receiver(receiver);
        let fault = match self.actor(id).and_then(|node| self.actors.get(&node)) {
            None if self.waiting.contains_key(&id) => return None,
            None => Fault::NoActor(id),
            Some(other) if other.definition.groups.find(group).is_some() => return None,
            Some(other) => {
                Fault::NoGroup { nearest: nearest(group, other.definition.groups.names()) }
            }
        };
        let actor = sender.definition.receivers.name(receiver).to_string();
        Some(BrokenLink { from: sender.id, actor, group: group.to_owned(), fault })
    }
}
