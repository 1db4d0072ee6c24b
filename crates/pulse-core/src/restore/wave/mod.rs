//! Giving a group of objects their records, in the documented order of hooks. Each stage can stop
//! at any object and go on in the next tick.
//!
//! An object that the game disturbs meanwhile drops out, and joins the next wave.

mod bind;
mod class;
mod detach;
mod hooks;
mod join;
mod parts;
mod relabel;

pub(super) use class::find_class;
use hooks::HookPasses;
pub(super) use join::{Joining, relink};
use parts::PartPass;
use pulse_report::{ObjectCount, ReportBuilder};

use super::cases::Cases;
use super::targets::Targets;
use crate::base::{Budget, Hook, Host, SaveError, unused_report};
use crate::classes::{
    ClassId, Collected, Decoded, Decoder, Env, LoadNotes, Purpose, Reference, Row, Rows, Values,
};
use crate::live::{Generation, Key, Mark, Standing};
use crate::records::in_row_order;
use crate::rules::Pass;
use crate::settings::STOCK_CLASS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Statics,
    Relabel,
    Bind,
    Detach,
    Hooks(Hook),
    /// Giving parts, and then taking away those that an object did not have.
    GiveParts {
        after_models: bool,
    },
    TakeParts {
        after_models: bool,
    },
    Join,
    Release,
    Settle,
}

const STAGES: [Stage; 14] = [
    Stage::Statics,
    Stage::Relabel,
    Stage::Bind,
    Stage::Detach,
    Stage::Hooks(Hook::BeforeLoad),
    Stage::GiveParts { after_models: false },
    Stage::TakeParts { after_models: false },
    Stage::Hooks(Hook::Load),
    Stage::Join,
    Stage::GiveParts { after_models: true },
    Stage::TakeParts { after_models: true },
    Stage::Hooks(Hook::AfterLoad),
    Stage::Settle,
    Stage::Release,
];

/// The decoded records that a wave gives out.
pub(super) struct Incoming {
    pub(super) decoded: Decoded,
    /// The static models, each with its value unless it goes back to its default.
    pub(super) statics: Vec<(usize, Option<(Purpose, Values)>)>,
    pub(super) has_migrated: bool,
}

impl Incoming {
    pub(super) fn report_stop(&self, is_applied: impl Fn(u32) -> bool, report: &mut ReportBuilder) {
        let records = self.decoded.records();
        let class = |row: u32| match self.decoded.model(row) {
            Some((column, _)) => records.columns()[column].layout().class().as_str(),
            None => STOCK_CLASS,
        };
        let alive = in_row_order(records).filter(|record| !record.is_destroyed());
        report.partly_applied(alive.map(|it| (class(it.row()), it.id(), is_applied(it.row()))));
    }
}

/// What a hook's failure concerns.
#[derive(Clone, Copy, Debug)]
enum Owner {
    Object(Key),
    /// A place in the list of static models.
    Static(usize),
}

pub(super) struct Wave<H: Host> {
    incoming: Incoming,
    decoder: Decoder,
    pass: Pass,
    /// Whether its records are a whole save, and not picked from the store for their objects.
    is_of_save: bool,
    /// How many of its rows have an object that the next wave deals with.
    postponed: u64,
    generation: Generation,
    /// The object of each row.
    targets: Vec<Option<Key>>,
    /// The same as a list, which is indexed once it is complete.
    bound: Vec<Row<H>>,
    rows: Option<Rows<H>>,
    /// The rows whose object resolved to another class than it was given, and that class.
    unexpected: Vec<(u32, ClassId)>,
    /// The rows whose model is not the host's own, and so may say nothing of a parent.
    unplaced: Vec<u32>,
    /// Whether a record was changed for the sake of its object.
    has_migrated: bool,
    uniform: Option<bind::UniformColumn>,
    hooks: HookPasses,
    parts: PartPass,
    notes: LoadNotes<H>,
    stage: usize,
    /// How far the stage has got, where that is one number.
    cursor: usize,
}

impl<H: Host> Wave<H> {
    fn new(
        env: &Env<H>,
        incoming: Incoming,
        (generation, targets): (Option<Generation>, Vec<Option<Key>>),
        pass: Pass,
    ) -> Self {
        Self {
            hooks: HookPasses::new(&env.setup.registry, targets.len()),
            has_migrated: incoming.has_migrated,
            incoming,
            decoder: env.setup.decoder(),
            pass,
            is_of_save: false,
            postponed: 0,
            generation: generation.unwrap_or_default(),
            targets,
            bound: Vec::new(),
            rows: None,
            unexpected: Vec::new(),
            unplaced: Vec::new(),
            uniform: None,
            parts: PartPass::default(),
            notes: LoadNotes::new(pass.replaces_game()),
            stage: 0,
            cursor: 0,
        }
    }

    /// The first wave of a load, whose records the worker has decoded.
    pub(super) fn of_save(
        env: &mut Env<H>,
        incoming: Incoming,
        mut targets: Targets,
        cases: &Cases<H>,
    ) -> Self {
        let postponed = targets.unsettle_postponed(env);
        let (generation, by_row, _) = targets.into_parts();
        Self {
            is_of_save: true,
            postponed,
            ..Self::new(env, incoming, (generation, by_row), cases.pass)
        }
    }

    /// Any other wave, which decodes what the store has. It is `None` if nothing waits for a record.
    pub(super) fn of_records(
        env: &mut Env<H>,
        world: &H::World,
        targets: Targets,
        cases: &Cases<H>,
    ) -> Result<Option<Self>, SaveError> {
        let (generation, _, mut keys) = targets.into_parts();
        let objects = &env.live.objects;
        keys.retain(|key| {
            let entry = objects.get(*key).filter(|it| Some(it.generation()) == generation);
            entry.is_some_and(|it| {
                it.standing() == Standing::Loading && env.records.get(it.id()).is_some()
            })
        });
        keys.sort_by_key(|key| objects[*key].id());
        keys.dedup();
        let ids = Vec::from_iter(keys.iter().map(|key| objects[*key].id()));
        let has_statics = env.statics.iter().any(|model| model.standing() == Standing::Fresh);
        if keys.is_empty() && !has_statics {
            return Ok(None);
        }

        // The worker has reported what decoding does to the records of a load.
        let mut unused = unused_report();
        let report = if cases.pass == Pass::Arrival { &mut *env.report } else { &mut unused };
        let decoder = env.setup.decoder();
        let (decoded, mut failures) = Decoded::all_of(env.records.select(&ids)?, &decoder, report)?;
        let statics = if has_statics { waiting_statics(env, world, &decoder) } else { Vec::new() };

        let incoming = Incoming { decoded, statics, has_migrated: false };
        let targets = (generation, keys.iter().copied().map(Some).collect());
        for (row, error) in failures.take() {
            hold(env, Owner::Object(keys[row as usize]), &error);
        }
        Ok(Some(Self::new(env, incoming, targets, cases.pass)))
    }

    /// Works until it is done, the budget is spent, or a model waits. Returns whether it is done.
    pub(super) fn step(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        joining: &mut Joining<H>,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        while let Some(&stage) = STAGES.get(self.stage) {
            let is_done = match stage {
                Stage::Statics => {
                    relink(env, world);
                    self.bind_statics(env, world)?;
                    true
                }
                Stage::Relabel => self.relabel(env, world, budget),
                Stage::Bind => self.bind_objects(env, world, budget)?,
                Stage::Detach => self.detach(env, world, budget),
                Stage::Hooks(hook) => self.run_hooks(hook, env, world, budget)?,
                Stage::GiveParts { after_models } => {
                    self.give_parts(after_models, env, world, budget)?
                }
                Stage::TakeParts { after_models } => {
                    self.take_parts(after_models, env, world, budget)?
                }
                Stage::Join => joining.step(env, world, self.notes.take_joints(), budget),
                Stage::Settle => self.settle(env, world, budget),
                Stage::Release => self.release(budget),
            };
            if !is_done {
                return Ok(false);
            }
            self.stage += 1;
            self.cursor = 0;
            if budget.is_spent() {
                break;
            }
        }
        Ok(self.stage == STAGES.len())
    }

    /// The entry that a row goes to, unless its object has failed, left or been disturbed.
    #[inline(always)]
    fn loading(&self, env: &Env<H>, row: u32) -> Option<Key> {
        let key = self.targets[row as usize]?;
        let entry = env.live.objects.get(key)?;
        (entry.standing() == Standing::Loading && entry.generation() == self.generation)
            .then_some(key)
    }

    /// Deals with a failed hook: it ends a load, but in an arrival it affects its owner alone.
    #[cold]
    fn fail(
        &self,
        env: &mut Env<H>,
        world: &H::World,
        owner: Owner,
        error: SaveError,
    ) -> Result<(), SaveError> {
        if let Owner::Object(key) = owner
            && !H::contains(world, env.live.objects[key].object())
        {
            // Another hook has despawned it, so there is nothing left to load.
            return Ok(());
        }
        if self.pass != Pass::Arrival {
            return Err(error);
        }
        hold(env, owner, &error);
        Ok(())
    }

    /// Makes the objects in step with their records.
    fn settle(&mut self, env: &mut Env<H>, world: &H::World, budget: &mut Budget) -> bool {
        if self.cursor == 0 {
            self.check_unexpected(env, world);
            self.mark_carriers(env);
        }
        let records = self.incoming.decoded.records().clone();
        let mut applied = 0;
        let mut waiting = 0;
        while let Some(record) = records.at(self.cursor as u32) {
            self.cursor += 1;
            match self.loading(env, record.row()) {
                Some(key) => {
                    let entry = &mut env.live.objects[key];
                    entry.set_standing(Standing::InStep);
                    entry.set(Mark::JustSpawned, false);
                    applied += 1;
                }
                None => waiting += u64::from(!record.is_destroyed()),
            }
            if budget.step() {
                break;
            }
        }
        env.report.add_objects(ObjectCount::Applied, applied);
        if self.is_of_save {
            let postponed = self.postponed.min(waiting);
            self.postponed -= postponed;
            env.report.add_objects(ObjectCount::Waiting, waiting - postponed);
        }
        for (index, _) in &self.incoming.statics {
            if env.statics[*index].standing() == Standing::Loading {
                env.statics[*index].set_standing(Standing::InStep);
            }
        }
        self.cursor == records.len()
    }

    /// Frees the values that no object has taken, which for a large save takes more than a tick.
    fn release(&mut self, budget: &mut Budget) -> bool {
        while self.incoming.decoded.release(self.cursor) {
            self.cursor += 1;
            if budget.is_spent() {
                return false;
            }
        }
        true
    }

    pub(super) fn take_has_lent_world(&mut self) -> bool {
        self.notes.take_has_lent_world()
    }

    pub(super) fn take_references(&mut self) -> Vec<Reference<H>> {
        self.notes.take_references()
    }

    /// Whether the next save will hold something else than the loaded one for what was migrated.
    /// The records of objects that are away stay as they are.
    pub(super) fn has_migrated(&self) -> bool {
        let mut rows = self.incoming.decoded.migrated_columns().flat_map(|column| column.rows());
        self.has_migrated || rows.any(|row| self.targets[*row as usize].is_some())
    }

    /// How much of the work is done, from 0 to 1.
    pub(super) fn fraction(&self) -> f32 {
        let within = match STAGES.get(self.stage) {
            Some(Stage::Hooks(_)) => self.hooks.fraction(),
            Some(Stage::Bind | Stage::Settle) => {
                self.cursor as f32 / self.targets.len().max(1) as f32
            }
            _ => 0.0,
        };
        (self.stage as f32 + within) / STAGES.len() as f32
    }

    pub(super) fn report_stop(&self, report: &mut ReportBuilder) {
        self.incoming.report_stop(|row| self.hooks.is_applied(row), report);
    }
}

/// Decodes the values of the static models that wait for one and that a collector returns.
fn waiting_statics<H: Host>(
    env: &mut Env<H>,
    world: &H::World,
    decoder: &Decoder,
) -> Vec<(usize, Option<(Purpose, Values)>)> {
    let collected = Collected::for_loading(&env.setup.collectors, world);
    let mut waiting = Vec::new();
    for index in 0..env.statics.len() {
        let model = &mut env.statics[index];
        if model.standing() != Standing::Fresh {
            continue;
        }
        if !collected.has_static(model.key()) {
            model.set_standing(Standing::Uncollected);
            continue;
        }
        model.set_standing(Standing::Loading);
        let reader = env.setup.registry.reader(model.class());
        let payload = env.records.values().payload(model.key());
        match payload.map(|it| decoder.static_model(reader, it, env.report)).transpose() {
            Ok(value) => waiting.push((index, value.map(|(purpose, values, _)| (purpose, values)))),
            Err(error) => hold(env, Owner::Static(index), &error),
        }
    }
    waiting
}

/// Leaves an object or a static model without its record, which later saves hold as it is.
fn hold<H: Host>(env: &mut Env<H>, owner: Owner, error: &SaveError) {
    env.report.add_problem(error.to_problem());
    match owner {
        Owner::Object(key) => env.live.objects[key].set_standing(Standing::Held),
        Owner::Static(index) => env.statics[index].set_standing(Standing::Held),
    }
}
