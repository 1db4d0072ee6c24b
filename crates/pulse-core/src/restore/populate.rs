//! Making and removing objects, until the world holds those that the records say.
//!
//! It goes in rounds. Each decides on the ids that are unsettled and acts at once, but for rebuilds
//! and spawns, which it gathers and does last. What those bring is unsettled for the next round.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use pulse_format::{Placement, Record, Records, SaveId, Scope};

use super::cases::{Cases, Lookup, in_todays_level, made_with, problem};
use super::despawn::despawn_all;
use super::lookout::{By, Lookout};
use super::spawn::{Spawns, Wanted};
use super::targets::Targets;
use crate::base::{Budget, Host, SaveError, contain, needs_spawner};
use crate::capture::{is_unplaced, note_as_placed};
use crate::classes::{Collected, Env};
use crate::live::{BATCH, Key, Maker, Mark, Standing};
use crate::records::Known;
use crate::rules::{Action, Age, Decision, Flaw, Pass, decide};

/// What is made can make more. A game that goes on for longer than this is left to the next wave.
const MOST_ROUNDS: u32 = 16;

/// What a round goes through next. Only the first round of a load has the first three.
#[derive(Clone, Copy)]
enum Step {
    Rows(u32),
    /// The live objects that the save has no row for, from this index on.
    Objects(usize),
    Losses,
    Unsettled,
    Rebuild,
    Spawn,
    NextRound,
}

/// The step to go on with: now, or in the next tick.
type Next = ControlFlow<Step, Step>;

/// What a reconciler lends for one step.
pub(super) struct StepContext<'a, H: Host> {
    pub(super) lookout: &'a mut Lookout<H>,
    pub(super) cases: &'a mut Cases<H>,
    /// The records of a merge, which deals with no other id.
    pub(super) merged: Option<&'a Records>,
    pub(super) takes_everything: bool,
    pub(super) budget: &'a mut Budget,
}

pub(super) struct Populate<H: Host> {
    step: Step,
    rounds: u32,
    /// What is left of this round, last first.
    keys: Vec<Key>,
    ids: Vec<SaveId>,
    /// The rows of the save in the order in which to go through them, if not in their own.
    rows_in_order: Option<Vec<u32>>,
    /// Whether `keys` began with all the live objects to look at that have no row.
    is_limited: bool,
    rebuilds: BTreeSet<Option<Scope>>,
    spawns: Spawns,
    targets: Targets,
    /// It holds until the world has changed.
    collected: Option<Collected<H>>,
}

impl<H: Host> Populate<H> {
    /// For what is unsettled.
    pub(super) fn new() -> Self {
        Self {
            step: Step::NextRound,
            rounds: 0,
            keys: Vec::new(),
            ids: Vec::new(),
            rows_in_order: None,
            is_limited: false,
            rebuilds: BTreeSet::new(),
            spawns: Spawns::default(),
            targets: Targets::default(),
            collected: None,
        }
    }

    /// For all that a save has, and in a whole load for all that the world has.
    pub(super) fn of_save(records: &Arc<Records>, rows_in_order: Option<Vec<u32>>) -> Self {
        let spawns = if rows_in_order.is_some() { Spawns::in_order() } else { Spawns::default() };
        let targets = Targets::of_save(records);
        Self { step: Step::Rows(0), rows_in_order, spawns, targets, ..Self::new() }
    }

    /// Has it look at only these objects beside those of its rows, and not at all in the world.
    pub(super) fn limit_to(&mut self, keys: Vec<Key>) {
        self.keys = keys;
        self.is_limited = true;
    }

    pub(super) fn is_limited(&self) -> bool {
        self.is_limited
    }

    pub(super) fn has_had_a_round(&self) -> bool {
        self.rounds > 0
    }

    /// Leaves what it has not finished to a later one, after a collector has panicked.
    pub(super) fn give_back(&mut self, env: &mut Env<H>) {
        for key in self.targets.take_listed() {
            if env.live.objects.get(key).is_some_and(|entry| entry.standing() == Standing::Loading)
            {
                env.live.objects[key].set_standing(Standing::Fresh);
                self.keys.push(key);
            }
        }
        for key in self.keys.drain(..) {
            env.live.unsettled.add_object(key);
        }
        for id in self.ids.drain(..) {
            env.live.unsettled.add_id(id);
        }
    }

    pub(super) fn into_targets(self) -> Targets {
        self.targets
    }

    /// How much of the work is done, from 0 to 1.
    pub(super) fn fraction(&self) -> f32 {
        let rows = self.targets.save().map_or(0, |records| records.len());
        match self.step {
            _ if self.rounds > 0 => 1.0,
            Step::Rows(row) => 0.3 * row as f32 / rows.max(1) as f32,
            Step::Spawn => 0.3 + 0.7 * self.spawns.fraction(),
            _ => 0.3,
        }
    }

    /// Returns whether nothing is left to make or remove.
    pub(super) fn step(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
    ) -> Result<bool, SaveError> {
        self.collected = None;
        loop {
            note_as_placed(env, world);
            let next = match self.step {
                Step::Rows(row) => self.sweep_rows(env, world, cx, row),
                Step::Objects(index) => self.sweep_objects(env, world, cx, index),
                Step::Losses => Continue(self.list_losses(env, world, cx)),
                Step::Unsettled => self.go_through_unsettled(env, world, cx),
                Step::Rebuild => Continue(self.rebuild(env, world, cx)?),
                Step::Spawn => self.spawn(env, world, cx)?,
                Step::NextRound => match self.begin_round(env, world, cx) {
                    true => Continue(Step::Unsettled),
                    false => return Ok(true),
                },
            };
            let (Continue(step) | Break(step)) = next;
            self.step = step;
            if next.is_break() {
                return Ok(false);
            }
        }
    }

    fn sweep_rows(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
        start: u32,
    ) -> Next {
        let records = self.targets.save().cloned().unwrap_or_default();
        // The last placement for which a spawner was the answer, which it is for all that are alike.
        let mut spawned_as: Option<&Arc<Placement>> = None;
        for number in start..records.len() as u32 {
            let row = self.rows_in_order.as_ref().map_or(number, |rows| rows[number as usize]);
            let Some(record) = records.at(row) else { continue };
            if row == number && (row as usize).is_multiple_of(BATCH) && env.live.objects.len() > 0 {
                let next = (row..).take(BATCH).map_while(|row| records.at(row));
                env.live.objects.prefetch(next.map(|record| record.id()));
            }
            let id = record.id();
            let placement = record.placement();
            if let Some(key) = env.live.objects.find(id) {
                self.settle_object(env, world, cx, key, Some(record));
            } else if spawned_as.is_some_and(|it| Arc::ptr_eq(it, placement))
                && !record.is_destroyed()
            {
                let wanted = Wanted { id, row: Some(row), has_record: true };
                self.spawns.add(placement, wanted, env.live.objects.look());
            } else {
                let action = self.settle_missing(env, world, cx, id, Some(record));
                if placement.scope.is_some() && is_unplaced(env, id) {
                    env.live.awaited.push(id);
                }
                spawned_as =
                    Some(placement).filter(|it| action == Action::Spawn && needs_spawner(it));
            }
            if cx.budget.step() {
                return Break(Step::Rows(number + 1));
            }
        }
        Continue(match cx.cases.pass.replaces_game() {
            true if self.is_limited => Step::Losses,
            true => Step::Objects(0),
            false => Step::Rebuild,
        })
    }

    fn sweep_objects(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
        mut index: usize,
    ) -> Next {
        loop {
            let Some((key, entry)) = env.live.objects.iter_from(index).next() else {
                return Continue(Step::Losses);
            };
            index = key.index() + 1;
            if entry.generation() < cx.cases.first_generation {
                self.settle_object(env, world, cx, key, None);
            }
            if cx.budget.step() {
                return Break(Step::Objects(index));
            }
        }
    }

    /// Lists what the level has lost and the save says nothing of, since a fresh level has that too.
    fn list_losses(&mut self, env: &Env<H>, world: &H::World, cx: &StepContext<H>) -> Step {
        self.rebuilds.extend(env.live.lost.unbuilt().iter().cloned());
        if self.collected(env, world, cx).has_all_objects() {
            self.ids = env.live.lost.ids();
            self.ids.retain(|id| env.records.get(*id).is_none());
        }
        Step::Unsettled
    }

    /// Takes those that are unsettled and that this pass deals with. Returns whether there are any.
    fn begin_round(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
    ) -> bool {
        if cx.lookout.has_twins() {
            cx.lookout.resolve_twins(env, world);
        }
        if self.rounds == MOST_ROUNDS || env.live.unsettled.is_empty() {
            return false;
        }
        self.rounds += 1;
        self.collected = None;
        let is_ours = |id| match cx.cases.pass {
            Pass::Arrival => !env.records.is_frozen(id),
            _ => cx.merged.is_none_or(|records| records.get(id).is_some()),
        };
        let live = &mut *env.live;
        let (keys, ids) = live.unsettled.take();
        for key in keys.into_iter().rev() {
            match live.objects.get(key) {
                Some(entry) if is_ours(entry.id()) => self.keys.push(key),
                Some(_) => live.unsettled.add_object(key),
                None => {}
            }
        }
        for id in ids.into_iter().rev() {
            if is_ours(id) { self.ids.push(id) } else { live.unsettled.add_id(id) }
        }
        !self.keys.is_empty() || !self.ids.is_empty()
    }

    fn go_through_unsettled(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
    ) -> Next {
        // The last object, if it was a plain newcomer that was kept. So are all that are like it.
        let mut kept = None;
        loop {
            if let Some(&key) = self.keys.last() {
                let waits = env.live.objects.get(key).is_some_and(|entry| {
                    matches!(entry.standing(), Standing::Fresh | Standing::Disturbed)
                });
                let is_plain = waits && is_plain_newcomer(env, cx.cases.pass, key);
                let objects = &mut env.live.objects;
                if is_plain && kept.is_some_and(|kept| objects[key].is_like(&objects[kept])) {
                    let generation = objects.generation();
                    objects[key].decide(Standing::InStep, generation);
                } else if waits {
                    let decision = self.settle_object(env, world, cx, key, None);
                    kept = (is_plain && decision == Action::Keep.into()).then_some(key);
                }
                self.keys.pop();
            } else if let Some(id) = self.ids.pop() {
                if env.live.objects.find(id).is_none() {
                    self.settle_missing(env, world, cx, id, None);
                }
            } else {
                return Continue(Step::Rebuild);
            }
            if cx.budget.step() {
                return Break(Step::Unsettled);
            }
        }
    }

    fn collected(&mut self, env: &Env<H>, world: &H::World, cx: &StepContext<H>) -> &Collected<H> {
        self.collected.get_or_insert_with(|| match cx.takes_everything {
            true => Collected::everything(),
            false => Collected::for_loading(&env.setup.collectors, world),
        })
    }

    /// `record` is its row in the save that is being loaded, if that is at hand.
    #[inline]
    fn settle_object(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
        key: Key,
        record: Option<Record<'_>>,
    ) -> Decision {
        let entry = &env.live.objects[key];
        let id = entry.id();
        let lookup = look_up(env, id, record);
        // Most newcomers have just been spawned in play, and need no collector to be asked.
        let is_plain =
            lookup.is_empty() && cx.cases.pass == Pass::Arrival && !entry.is(Mark::Remade);
        let is_collected = is_plain || self.collected(env, world, cx).has(entry.object());
        let is_played = cx.cases.age(entry) == Age::Played;
        let Decision { action, flaw } =
            decide(cx.cases.of_live(env, world, key, lookup, is_collected));
        let saved_in = match action {
            Action::MoveAndApply => lookup.alive().and_then(|it| it.placement().scope.clone()),
            Action::MoveHome => entry.saveable().placement().home.clone(),
            _ => None,
        };
        if action == Action::MoveAndApply && is_played && cx.cases.pass == Pass::Load {
            // Back in the scope of its record, it may yet turn out to have outgrown that.
            relocate(env, world, key, saved_in);
            return self.settle_object(env, world, cx, key, record);
        }
        if let Some(flaw) = flaw {
            let made = made_with(env, entry.saveable()).placement().clone();
            env.report.add_problem(problem(flaw, id, &made));
        }

        let generation = env.live.objects.generation();
        let entry = &mut env.live.objects[key];
        entry.set(Mark::Clashes, flaw == Some(Flaw::Clash));
        entry.set(Mark::WasPlayed, is_played);
        entry.set(Mark::Leftover, is_played && cx.cases.pass == Pass::NewGame);
        if matches!(action, Action::MoveAndApply | Action::MoveHome) {
            relocate(env, world, key, saved_in);
        }
        match action {
            Action::Apply | Action::MoveAndApply => {
                self.targets.add(env, key, record.map(|it| it.row()))
            }
            Action::Keep | Action::MoveHome | Action::Nothing => {
                env.live.objects[key].decide(Standing::InStep, generation);
                if cx.cases.pass.replaces_game() {
                    env.live.objects[key].set(Mark::KeepsClass, false);
                    env.cache.set(key, None);
                }
            }
            Action::Wait => {
                env.live.objects[key].decide(Standing::Uncollected, generation);
                env.live.unsettled.add_uncollected(key);
            }
            Action::Hold => env.live.objects[key].decide(Standing::Held, generation),
            Action::Despawn => despawn_all(env, world, env.live.objects.with_inner(&[key]), &[]),
            Action::Spawn => remake(env, world, cx, key),
            Action::Rebuild => {
                let made = made_with(env, env.live.objects[key].saveable());
                self.rebuilds.insert(made.placement().home.clone());
                // If its level is left before then, the next round decides on it again.
                env.live.objects[key].decide(Standing::Disturbed, generation);
                env.live.unsettled.add_object(key);
            }
        }
        Decision { action, flaw }
    }

    fn settle_missing(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
        id: SaveId,
        record: Option<Record<'_>>,
    ) -> Action {
        let lookup = look_up(env, id, record);
        let Some(case) = cx.cases.of_missing(env, id, lookup) else { return Action::Nothing };
        let Decision { action, flaw } = decide(case);
        if action == Action::Nothing && flaw.is_none() {
            return action;
        }
        let lost = env.live.lost.get(id).map(|loss| &loss.saveable);
        let owner = lost.and_then(|lost| env.live.objects.find(lost.owner()?));
        let placement = match (owner, lookup.known, lost) {
            (Some(owner), ..) => env.live.objects[owner].saveable().placement().clone(),
            (_, Some(known), _) => {
                in_todays_level(known.placement(), lost.map(|it| it.placement()))
            }
            (_, _, Some(lost)) => lost.relocated(lost.placement().home.clone()).placement().clone(),
            _ => return Action::Nothing,
        };
        let wanted =
            Wanted { id, row: record.map(|it| it.row()), has_record: lookup.known.is_some() };
        if let Some(flaw) = flaw.filter(|flaw| owner.is_none() || *flaw != Flaw::AsSpawned) {
            env.report.add_problem(problem(flaw, id, &placement));
        }
        match (action, owner) {
            (Action::Rebuild, _) => _ = self.rebuilds.insert(placement.home.clone()),
            (Action::Spawn, Some(owner)) => remake(env, world, cx, owner),
            (Action::Spawn, None) => self.spawns.add(&placement, wanted, env.live.objects.look()),
            _ => {}
        }
        action
    }

    /// Takes each level down and has the game build it, with no tick in between.
    fn rebuild(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
    ) -> Result<Step, SaveError> {
        let mut levels = std::mem::take(&mut self.rebuilds);
        // The game may have left one since the decision.
        levels.retain(|it| {
            env.live.scopes.is_present(it.as_ref()) || env.live.lost.unbuilt().contains(it)
        });
        if levels.is_empty() {
            return Ok(Step::Spawn);
        }
        cx.lookout.resolve_twins(env, world);
        for level in &levels {
            let objects = &env.live.objects;
            let mut placed = match level {
                Some(scope) => objects.members(scope).to_vec(),
                None => objects.iter().map(|(key, _)| key).collect(),
            };
            placed.retain(|key| {
                let saveable = objects[*key].saveable();
                saveable.is_at_home() && saveable.scope() == level.as_ref()
            });
            despawn_all(env, world, objects.with_inner(&placed), &[]);
            env.live.lost.clear_of(&Maker::Level(level.clone()));
            env.live.lost.set_unbuilt(level.as_ref(), true);
            contain(|| env.setup.registry.rebuild(world, level.as_ref()))?;
            env.live.lost.set_unbuilt(level.as_ref(), false);
        }
        cx.lookout.look_as(env, world, By::Pulse, true);
        Ok(Step::Spawn)
    }

    fn spawn(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        cx: &mut StepContext<H>,
    ) -> Result<Next, SaveError> {
        if self.spawns.is_empty() {
            return Ok(Continue(Step::NextRound));
        }
        let is_lenient = cx.cases.pass == Pass::Arrival;
        let is_done = self.spawns.step(env, world, &mut self.targets, cx.budget, is_lenient);
        cx.lookout.look_if_crowded(env, world, By::Pulse);
        if !is_done? {
            return Ok(Break(Step::Spawn));
        }
        self.spawns = Spawns::default();
        Ok(Continue(Step::NextRound))
    }
}

/// Whether the game has made an object between loads, and no record says anything of it.
#[inline]
fn is_plain_newcomer<H: Host>(env: &Env<H>, pass: Pass, key: Key) -> bool {
    let entry = &env.live.objects[key];
    pass == Pass::Arrival
        && entry.standing() == Standing::Fresh
        && !entry.is(Mark::Remade)
        && Lookup::of(env, entry.id()).is_empty()
}

#[inline]
fn look_up<'a, H: Host>(env: &'a Env<H>, id: SaveId, record: Option<Record<'a>>) -> Lookup<'a> {
    match record {
        Some(record) => {
            Lookup { known: Some(Known::of(record)), is_absent: env.records.is_absent(id) }
        }
        None => Lookup::of(env, id),
    }
}

fn relocate<H: Host>(env: &mut Env<H>, world: &mut H::World, key: Key, scope: Option<Scope>) {
    let is_leaving = env.live.scopes.has_teardown(scope.as_ref());
    let objects = &mut env.live.objects;
    let moved = objects[key].saveable().relocated(scope);
    H::set_saveable(world, objects[key].object(), moved.snapshot());
    H::note(world, objects[key].object());
    objects.update(key, moved);
    for member in objects.with_inner(&[key]) {
        objects[member].set(Mark::Leaving, is_leaving);
    }
}

/// Despawns an object, or the owner of an inner one, so that the next round finds it missing.
fn remake<H: Host>(env: &mut Env<H>, world: &mut H::World, cx: &mut StepContext<H>, key: Key) {
    let objects = &env.live.objects;
    let owner = objects[key].saveable().owner().and_then(|owner| objects.find(owner));
    let key = owner.unwrap_or(key);
    let id = objects[key].id();
    let family = objects.with_inner(&[key]);
    // What no load is at work on has to come back as it is now.
    cx.lookout.departing.add(env, world, family.clone());
    cx.lookout.departing.flush(env);
    cx.lookout.departing.clear();
    despawn_all(env, world, family, &[]);
    env.live.unsettled.add_id(id);
}
