//! One tick of all interactives.
//!
//! A group that a link or a timer starts in the middle of a tick starts at that very time, so that the
//! frame rate changes nothing. The tick therefore goes from one such moment to the next, and moves only
//! the actor concerned up to it. At the end it moves every active actor the rest of the way.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    hash::Hash,
    mem,
    sync::Arc,
    time::Duration,
};

use pulse_format::SaveId;

use crate::{Event, Runtime, Stage, actor::Actor, event::What, riding::Passenger, signals::Signal};

/// In one tick, an actor starts this many groups by itself, and one more for each [`TIME_PER_START`].
/// The rest wait for the next tick. That is what keeps a loop of links or timers from hanging a frame.
const MIN_STARTS: u64 = 8;
const TIME_PER_START: u64 = 5_000_000;
const MAX_STARTS: u64 = 1024;

/// What is known only during a tick. Times are in nanoseconds from its start.
pub(crate) struct Tick<N> {
    length: u64,
    /// Whether the world has any rider or obstacle.
    pub(crate) has_contacts: bool,
    /// The riders that stood on an active actor when the tick began.
    pub(crate) passengers: BTreeMap<SaveId, Passenger<N>>,
    events: Vec<Event<N>>,
    /// The times at which actors have to be looked at.
    agenda: BTreeSet<(u64, SaveId)>,
    /// How many groups each actor has started.
    starts: BTreeMap<SaveId, u64>,
    /// The signals for actors that have started too many.
    postponed: Vec<Signal>,
}

impl<N: Copy> Tick<N> {
    fn new(length: u64) -> Self {
        Self {
            length,
            has_contacts: false,
            passengers: BTreeMap::new(),
            events: Vec::new(),
            agenda: BTreeSet::new(),
            starts: BTreeMap::new(),
            postponed: Vec::new(),
        }
    }

    pub(crate) fn send(&mut self, actor: &Actor<N>, group: usize, what: What, time: u64) {
        let group = Arc::clone(actor.definition.groups.name(group));
        self.events.push(self.event(actor, group, what, time));
    }

    pub(crate) fn send_blocked(&mut self, actor: &Actor<N>, group: usize, obstacle: N, time: u64) {
        let group = Arc::clone(actor.definition.groups.name(group));
        let event = self.event(actor, group, What::Blocked, time);
        self.events.push(Event { obstacle: Some(obstacle), ..event });
    }

    pub(crate) fn is_aboard(&self, rider: SaveId, actor: SaveId) -> bool {
        self.passengers.get(&rider).is_some_and(|passenger| passenger.actor == actor)
    }

    fn event(&self, actor: &Actor<N>, group: Arc<str>, what: What, time: u64) -> Event<N> {
        let ago = Duration::from_nanos(self.length - time);
        Event { actor: actor.node, id: actor.id, group, what, obstacle: None, ago }
    }

    fn may_start(&self, actor: SaveId) -> bool {
        let limit = MAX_STARTS.min(MIN_STARTS + self.length / TIME_PER_START);
        self.starts.get(&actor).is_none_or(|&count| count < limit)
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    pub(crate) fn tick(&mut self, stage: &mut impl Stage<Node = N>, delta: u64) -> Vec<Event<N>> {
        let mut tick = Tick::new(delta);
        let mut active = Vec::from_iter(self.active.values().copied());
        active.retain(|&node| stage.pose(node).is_some() || !self.retire(stage, node));
        self.look_for_late_riders(stage, delta);
        for &node in &active {
            self.report_refusals(node, &mut tick);
        }
        if delta > 0 {
            self.pass_time(stage, &active, &mut tick);
        }
        self.settle_all_carries(stage);
        if delta > 0 {
            self.move_passengers(stage, mem::take(&mut tick.passengers));
        }
        self.watch_cargo(stage, false);
        tick.events.sort_by_key(|event| Reverse(event.ago));
        tick.events
    }

    fn report_refusals(&mut self, node: N, tick: &mut Tick<N>) {
        let Some(actor) = self.actors.get_mut(&node) else { return };
        for (group, refusal) in mem::take(&mut actor.presses.refused) {
            tick.send(actor, group, What::Refused(refusal), 0);
        }
    }

    fn pass_time(&mut self, stage: &mut impl Stage<Node = N>, active: &[N], tick: &mut Tick<N>) {
        let has_signals = self.signals.next_time().is_some_and(|time| time <= tick.length);
        tick.has_contacts = (has_signals || !active.is_empty())
            && stage.contacts().is_some_and(|contacts| contacts.has_riders_or_obstacles());
        if tick.has_contacts {
            // Cargo can be stood on or be in the way, and its holder may have moved since the last tick.
            self.settle_all_carries(stage);
        }
        self.note_grounds_of_late_riders(stage);
        for &node in active {
            self.board(stage, node, tick);
            self.plan(node, tick);
        }

        loop {
            let stop = tick.agenda.first().map(|&(time, _)| time);
            let signal = self.signals.next_time().filter(|&time| time <= tick.length);
            // At one instant actors go first, so that a signal finds a group finished that ends then.
            if let Some(time) = signal.filter(|&time| stop.is_none_or(|stop| time < stop)) {
                self.deliver_next_signal(stage, time, tick);
            } else if let Some((time, id)) = tick.agenda.pop_first() {
                self.visit(stage, id, time, tick);
            } else {
                break;
            }
        }

        for node in Vec::from_iter(self.active.values().copied()) {
            self.catch_up(stage, node, tick.length, tick);
        }
        self.end_tick(tick);
    }

    fn end_tick(&mut self, tick: &mut Tick<N>) {
        self.active.retain(|_, node| {
            let Some(actor) = self.actors.get_mut(node) else { return false };
            actor.clock = 0;
            for playback in &mut actor.running {
                playback.is_halted = false;
            }
            actor.is_active()
        });
        self.signals.end_tick(tick.length);
        for signal in mem::take(&mut tick.postponed) {
            self.signals.send(signal, 0);
        }
    }

    /// Puts the next moment at which an actor may start a group on the agenda.
    fn plan(&self, node: N, tick: &mut Tick<N>) {
        let Some(actor) = self.actors.get(&node) else { return };
        let stop = if tick.may_start(actor.id) {
            actor.next_stop()
        } else {
            actor.time_to_next_cue_or_end().map(|wait| actor.clock.saturating_add(wait))
        };
        let is_ahead = |time| time > actor.clock || tick.may_start(actor.id);
        if let Some(time) = stop.filter(|&time| time <= tick.length && is_ahead(time)) {
            tick.agenda.insert((time, actor.id));
        }
    }

    /// Moves an actor up to a moment on the agenda, and starts the group that is due then.
    fn visit(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        id: SaveId,
        time: u64,
        tick: &mut Tick<N>,
    ) {
        let Some(node) = self.actor(id) else { return };
        self.catch_up(stage, node, time, tick);
        if tick.may_start(id)
            && let Some(group) = self.actors.get_mut(&node).and_then(Actor::take_due_group)
        {
            *tick.starts.entry(id).or_default() += 1;
            self.play(stage, node, group);
        }
        // The clock of a tick that is as long as time can be counted would never get past its end.
        if time < u64::MAX {
            self.plan(node, tick);
        }
    }

    fn deliver_next_signal(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        time: u64,
        tick: &mut Tick<N>,
    ) {
        let Some((order, signal)) = self.signals.take_next() else { return };
        let id = signal.to;
        let Some(node) = self.living_actor(stage, id) else {
            return self.signals.hold(order, signal);
        };
        if !tick.may_start(id) {
            return tick.postponed.push(signal);
        }
        if self.active.insert(id, node).is_none() {
            self.board(stage, node, tick);
        }
        self.catch_up(stage, node, time, tick);

        let Some(actor) = self.actors.get_mut(&node) else { return };
        match actor.find_group(&signal.group) {
            Ok(group) => {
                if actor.receive(group) {
                    *tick.starts.entry(id).or_default() += 1;
                    self.play(stage, node, group);
                }
                self.signals.note_played(order, signal);
                self.plan(node, tick);
            }
            Err(error) => {
                if self.signals.is_news(&signal) {
                    tracing::warn!("a signal was dropped: {error}");
                }
                tick.events.push(tick.event(actor, signal.group, What::UnknownGroup, time));
            }
        }
    }

    /// Moves an actor up to `time`, and sets off the links of the events on the way.
    fn catch_up(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        node: N,
        time: u64,
        tick: &mut Tick<N>,
    ) {
        let Some(actor) = self.actors.get_mut(&node) else { return };
        let first_new = tick.events.len();
        actor.advance(stage, time, tick);
        if !actor.definition.links.is_empty() {
            for index in first_new..tick.events.len() {
                self.set_off_links(stage, &tick.events[index].clone(), tick);
            }
        }
    }

    fn set_off_links(
        &mut self,
        stage: &impl Stage<Node = N>,
        event: &Event<N>,
        tick: &mut Tick<N>,
    ) {
        let What::Sent(name) = &event.what else { return };
        let Some(sender) = self.actors.get(&event.actor) else { return };
        let time = tick.length - event.ago.as_nanos() as u64;
        for link in sender.definition.links.get(name).into_iter().flatten() {
            let signal = Signal { to: sender.receiver(link.receiver), group: link.group.clone() };
            if self.actor(signal.to).is_none_or(|node| stage.pose(node).is_none()) {
                let name = Arc::clone(sender.definition.receivers.name(link.receiver));
                tick.events.push(Event { what: What::Unreached(name), ..event.clone() });
                if let Some(broken) = self.check_link(sender, link.receiver, &link.group)
                    && self.signals.is_news(&signal)
                {
                    tracing::warn!("{broken}");
                }
            }
            // An event at a group's time zero is noticed a nanosecond late, and time never runs back.
            self.signals.send(signal, time.saturating_add(link.delay).max(sender.clock));
        }
    }
}
