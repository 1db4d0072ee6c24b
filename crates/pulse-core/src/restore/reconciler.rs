//! Turns of making objects and giving them their records, until nothing is unsettled.

use std::sync::Arc;

use pulse_format::Records;
use pulse_report::{Phase, Problem, ProblemKind, ReportBuilder};

use super::cases::Cases;
use super::lookout::{By, Lookout};
use super::opening::Opening;
use super::populate::{Populate, StepContext};
use super::teardown::list_riders_anew;
use super::wave::{Incoming, Joining, Wave, relink};
use crate::base::{Budget, Host, SaveError, contain};
use crate::capture::note_leftovers;
use crate::classes::{Collected, Cue, Env, Reference};
use crate::live::{Look, Standing};
use crate::records::{Frozen, Order};
use crate::rules::Pass;

/// After this many waves, a load does the rest in one tick, so that the game cannot disturb it.
const MOST_SLICED_WAVES: u32 = 8;
/// Only hooks can keep it going then. What they still bring is left to the arrivals.
const MOST_WAVES: u32 = 16;

enum Stage<H: Host> {
    Populate(Box<Populate<H>>),
    Apply(Box<Wave<H>>),
}

pub(crate) struct Reconciler<H: Host> {
    cases: Cases<H>,
    stage: Stage<H>,
    waves: u32,
    /// The save that is being loaded, until the first wave takes it.
    incoming: Option<Incoming>,
    /// Its records, if it is a merge.
    merged: Option<Arc<Records>>,
    takes_everything: bool,
    /// What a director has had done first, until the objects are made.
    opening: Option<Opening<H>>,
    joining: Joining<H>,
    /// The handles that hooks have been given in earlier waves.
    references: Vec<Reference<H>>,
    has_migrated: bool,
    /// Whether it leaves alone the objects that were as their records say from the start.
    is_rewind: bool,
    order: Order,
}

impl<H: Host> Reconciler<H> {
    fn new(cases: Cases<H>, populate: Populate<H>) -> Self {
        Self {
            cases,
            stage: Stage::Populate(Box::new(populate)),
            waves: 0,
            incoming: None,
            merged: None,
            takes_everything: false,
            opening: None,
            joining: Joining::new(),
            references: Vec::new(),
            has_migrated: false,
            is_rewind: false,
            order: Order::default(),
        }
    }

    pub(super) fn of_load(
        cases: Cases<H>,
        populate: Populate<H>,
        incoming: Incoming,
        takes_everything: bool,
    ) -> Self {
        let records = incoming.decoded.records().clone();
        let merged = Some(records).filter(|_| cases.pass == Pass::Merge);
        let opening = cases.pass.replaces_game().then(Opening::new);
        let is_rewind = populate.is_limited();
        let this = Self::new(cases, populate);
        Self { incoming: Some(incoming), merged, takes_everything, opening, is_rewind, ..this }
    }

    /// Has it end by putting the world's objects in this order.
    pub(super) fn in_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Does what comes before the first [`step`](Self::step) of a load. Returns whether that is done.
    pub(crate) fn open(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        lookout: &mut Lookout<H>,
        cue: Cue,
    ) -> Result<bool, SaveError> {
        match (&mut self.opening, &mut self.incoming, env.setup.director.as_deref()) {
            (Some(opening), Some(incoming), Some(director)) => {
                opening.step(env, world, lookout, (director, cue), incoming)
            }
            _ => Ok(true),
        }
    }

    /// For what has come or gone between loads, if there is any.
    pub(crate) fn of_arrivals(
        env: &mut Env<H>,
        world: &H::World,
        lookout: &Lookout<H>,
    ) -> Option<Self> {
        let statics_wait = |standing| env.statics.iter().any(|model| model.standing() == standing);
        if env.live.unsettled.has_uncollected() || statics_wait(Standing::Uncollected) {
            wake_collected(env, world);
        }
        let has_work = !env.live.unsettled.is_empty()
            || env.live.attachments.has_work()
            || env.live.links.has_due()
            || lookout.has_twins()
            || env.statics.iter().any(|model| model.standing() == Standing::Fresh);
        has_work.then(|| Self::new(Cases::new(Pass::Arrival, Look::default()), Populate::new()))
    }

    /// Works until it is done, the budget is spent, or a model waits. Returns whether it is done.
    pub(crate) fn step(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        lookout: &mut Lookout<H>,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let is_done = self.advance(env, world, lookout, budget)?;
        if is_done {
            self.finish(env, world);
        }
        if self.joining.take_has_joined() {
            list_riders_anew(env, world);
        }
        Ok(is_done)
    }

    fn advance(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        lookout: &mut Lookout<H>,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let mut watch = env.time.stopwatch();
        while self.waves < MOST_WAVES {
            if self.waves >= MOST_SLICED_WAVES {
                *budget = Budget::unlimited(env.time);
            }
            let phase = self.phase();
            let is_done = match &mut self.stage {
                Stage::Populate(populate) => {
                    let mut cx = StepContext {
                        lookout,
                        cases: &mut self.cases,
                        merged: self.merged.as_deref(),
                        takes_everything: self.takes_everything,
                        budget,
                    };
                    let is_done = contain(|| populate.step(env, world, &mut cx));
                    if is_done.is_err() {
                        populate.give_back(env);
                    }
                    is_done
                }
                Stage::Apply(wave) => {
                    let is_done = wave.step(env, world, &mut self.joining, budget);
                    if wave.take_has_lent_world() {
                        lookout.look_as(env, world, By::Hooks, true);
                    } else if H::journal(world).is_some() {
                        // An engine's observers may have answered what was inserted.
                        lookout.look_if_crowded(env, world, By::Hooks);
                    }
                    is_done
                }
            };
            env.report.add_time(phase, watch.lap());
            if !is_done? {
                return Ok(false);
            }
            if !self.next_stage(env, world)? {
                return Ok(true);
            }
        }
        if self.cases.pass == Pass::Arrival && !env.live.unsettled.is_empty() {
            let message = "load hooks keep making objects that need their records, and those are \
                           not saved meanwhile; a hook must not make its own object anew each time";
            env.report.add_problem(Problem::new(ProblemKind::Other, message));
        }
        Ok(true)
    }

    /// Returns `false` if there is nothing left to do.
    fn next_stage(&mut self, env: &mut Env<H>, world: &mut H::World) -> Result<bool, SaveError> {
        let has_made_more = matches!(&self.stage, Stage::Populate(it) if it.has_had_a_round());
        if has_made_more && self.unsettle_stale_holders(env) {
            return Ok(true);
        }
        let is_populated = matches!(self.stage, Stage::Populate(_));
        if is_populated && self.is_rewind && self.unsettle_spared_holders(env) {
            return Ok(true);
        }
        match std::mem::replace(&mut self.stage, Stage::Populate(Box::new(Populate::new()))) {
            Stage::Apply(mut wave) => {
                self.references.append(&mut wave.take_references());
                self.has_migrated |= wave.has_migrated();
                self.waves += 1;
            }
            Stage::Populate(populate) => {
                if let Some(opening) = self.opening.take() {
                    self.references.append(&mut opening.close(env, world)?);
                }
                let targets = populate.into_targets();
                let wave = match self.incoming.take() {
                    Some(incoming) => Wave::of_save(env, incoming, targets, &self.cases),
                    None => match Wave::of_records(env, world, targets, &self.cases)? {
                        Some(wave) => wave,
                        None => return Ok(false),
                    },
                };
                if self.waves == MOST_SLICED_WAVES && self.cases.pass != Pass::Arrival {
                    let message = "the world kept changing while it was loaded, so the rest was done \
                                   in one tick; pause the game's systems during a load";
                    env.report.add_problem(Problem::new(ProblemKind::Other, message));
                }
                self.stage = Stage::Apply(Box::new(wave));
            }
        }
        Ok(true)
    }

    /// Has the hooks run again that were given a handle for an object which has another by now.
    fn unsettle_stale_holders(&mut self, env: &mut Env<H>) -> bool {
        let objects = &mut env.live.objects;
        let is_stale = |it: &mut Reference<H>| {
            objects.object_of(it.target).is_some_and(|now| now != it.handle)
        };
        let stale = Vec::from_iter(self.references.extract_if(.., is_stale));
        for Reference { holder, handle, .. } in &stale {
            if let Some(key) = objects.find(*holder) {
                if objects[key].standing() == Standing::InStep {
                    objects[key].set_standing(Standing::Fresh);
                    env.live.unsettled.add_object(key);
                }
            } else if H::placeholder(H::index(*handle)) != *handle {
                // A static model's hook may itself have built what it got a placeholder for.
                let index = env.statics.iter().position(|model| model.id() == *holder);
                if let Some(index) =
                    index.filter(|it| env.statics[*it].standing() == Standing::InStep)
                {
                    env.statics[index].set_standing(Standing::Fresh);
                }
            }
        }
        !stale.is_empty()
    }

    /// Has a rewind load the objects too that do not differ, but refer to one that it has made anew.
    /// Their models may have put the old handle where Pulse cannot replace it.
    fn unsettle_spared_holders(&self, env: &mut Env<H>) -> bool {
        if !env.live.links.has_due() {
            return false;
        }
        let mut has_found_any = false;
        for key in env.live.objects.affected_referrers() {
            let entry = &mut env.live.objects[key];
            if entry.standing() == Standing::InStep
                && entry.generation() < self.cases.first_generation
            {
                entry.set_standing(Standing::Fresh);
                env.live.unsettled.add_object(key);
                has_found_any = true;
            }
        }
        has_found_any
    }

    fn finish(&mut self, env: &mut Env<H>, world: &mut H::World) {
        relink(env, world);
        self.joining.finish(env, world);
        arrange(env, world, &self.order);
        if self.cases.pass != Pass::Arrival {
            let was_half_loaded = self.cases.pass == Pass::Merge && env.records.is_all_frozen();
            if !was_half_loaded {
                env.records.freeze(Frozen::None);
            }
        }
        if self.cases.pass == Pass::NewGame {
            note_leftovers(env, world);
        }
    }

    /// Whether it has given the world a value that had to be migrated.
    pub(crate) fn has_migrated(&self) -> bool {
        self.has_migrated
    }

    /// The error for a call that cannot wait, if a hook is pending.
    pub(crate) fn would_wait(&self, env: &Env<H>, reason: &str) -> Option<SaveError> {
        let Stage::Apply(wave) = &self.stage else { return None };
        wave.would_wait(env, reason)
    }

    pub(crate) fn phase(&self) -> Phase {
        match self.stage {
            Stage::Populate(_) => Phase::Spawn,
            Stage::Apply(_) => Phase::Apply,
        }
    }

    /// How much of the work is done, from 0 to 1. Later waves are small, and do not count.
    pub(crate) fn fraction(&self) -> f32 {
        match &self.stage {
            _ if self.waves > 0 => 1.0,
            Stage::Populate(populate) => 0.3 * populate.fraction(),
            Stage::Apply(wave) => 0.3 + 0.7 * wave.fraction(),
        }
    }

    /// Says in the report which objects had their model applied when the load stopped.
    pub(crate) fn report_stop(&self, report: &mut ReportBuilder) {
        match (&self.stage, &self.incoming) {
            (Stage::Apply(wave), _) => wave.report_stop(report),
            (_, Some(incoming)) => incoming.report_stop(|_| false, report),
            _ => {}
        }
    }
}

/// Unsettles the objects and static models that a collector has come to return.
fn wake_collected<H: Host>(env: &mut Env<H>, world: &H::World) {
    let collected = Collected::for_loading(&env.setup.collectors, world);
    let mut keys = env.live.unsettled.take_uncollected();
    keys.sort_unstable();
    keys.dedup();
    for key in keys {
        let waiting = env.live.objects.get(key).filter(|it| it.standing() == Standing::Uncollected);
        match waiting.map(|entry| collected.has(entry.object())) {
            Some(true) => {
                env.live.objects[key].set_standing(Standing::Fresh);
                env.live.unsettled.add_object(key);
            }
            Some(false) => env.live.unsettled.add_uncollected(key),
            None => {}
        }
    }
    for index in 0..env.statics.len() {
        let model = &mut env.statics[index];
        if model.standing() == Standing::Uncollected && collected.has_static(model.key()) {
            model.set_standing(Standing::Fresh);
        }
    }
}

/// Puts the objects that are listed in their order, and the others behind them.
fn arrange<H: Host>(env: &Env<H>, world: &mut H::World, order: &Order) {
    if order.ids().is_empty() {
        return;
    }
    let objects = &env.live.objects;
    let mut places = vec![usize::MAX; objects.index_end()];
    for (place, id) in order.ids().iter().enumerate() {
        if let Some(object) = objects.object_of(*id) {
            places[H::index(object) as usize] = place;
        }
    }
    let place_of =
        |object: &H::Object| *places.get(H::index(*object) as usize).unwrap_or(&usize::MAX);
    let mut all = Vec::with_capacity(objects.len());
    H::each_saveable(world, |object, _| all.push(object));
    if !all.is_sorted_by_key(place_of) {
        all.sort_by_key(place_of);
        H::arrange(world, &all);
    }
}
