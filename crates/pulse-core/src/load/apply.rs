//! The stages in which records reach the world. Each can stop at any object and go on next tick.

use std::sync::Arc;

use pulse_report::{ObjectCount, Phase, ReportBuilder};

use super::bind::{bind, refresh};
use super::decoded::Decoded;
use super::models::ModelPasses;
use super::parts::PartPass;
use super::plan::{Mode, Plan, Target};
use crate::choice::Usual;
use crate::clock::Budget;
use crate::error::contain;
use crate::hooks::{Owner, Pending};
use crate::memory::rows;
use crate::state::State;
use crate::world::{Fate, Handle, Standing};
use crate::{Hook, Host, Kind, STOCK_CLASS, SaveError, SaveErrorKind, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Despawn,
    Rebuild,
    Spawn,
    Meet,
    Bind,
    Hooks(Hook),
    Parts { after_models: bool },
    Join,
    Release,
    Settle,
}

impl Stage {
    /// Whether it starts with a pass over all objects that cannot stop halfway.
    fn starts_whole(self) -> bool {
        matches!(self, Self::Meet | Self::Parts { after_models: false } | Self::Release)
    }
}

const STAGES: [Stage; 13] = [
    Stage::Despawn,
    Stage::Rebuild,
    Stage::Spawn,
    Stage::Meet,
    Stage::Bind,
    Stage::Hooks(Hook::BeforeLoad),
    Stage::Parts { after_models: false },
    Stage::Hooks(Hook::Load),
    Stage::Join,
    Stage::Parts { after_models: true },
    Stage::Hooks(Hook::AfterLoad),
    Stage::Release,
    Stage::Settle,
];

/// Records on their way into the world.
pub(crate) struct Apply {
    pub(super) mode: Mode,
    pub(super) decoded: Decoded,
    pub(super) plan: Plan,
    doomed: Vec<(Handle, Fate)>,
    pub(super) moves: Vec<(Handle, Option<Scope>)>,
    statics: Vec<usize>,
    pub(super) spawned: u64,
    /// The kind that is being spawned, and how many of it have been made in a row.
    pub(super) run: (Option<Kind>, usize),
    /// The last row before which spawning offered to end its tick.
    pub(super) paused_at: usize,
    pub(super) models: ModelPasses,
    pub(super) parts: PartPass,
    has_begun: bool,
    stage: usize,
    /// How far the stage has got, where that is one number.
    pub(super) cursor: usize,
}

impl Apply {
    pub(super) fn new<H: Host>(
        state: &mut State<H>,
        decoded: Decoded,
        mut plan: Plan,
        statics: Vec<usize>,
        mode: Mode,
    ) -> Self {
        plan.targets
            .live()
            .for_each(|(_, index)| state.ledger.set_standing(index, Standing::Loading));
        statics.iter().for_each(|index| state.statics[*index].standing = Standing::Loading);
        let mut doomed = Vec::from_iter(plan.doomed.drain());
        // A root or an owner goes first, so that what goes with it does not count as missing.
        doomed.sort_by_key(|&(index, _)| {
            let saveable = &state.ledger[index].saveable;
            (!saveable.is_scope_root(), saveable.owner().is_some(), saveable.id())
        });
        Self {
            mode,
            doomed: doomed.into_iter().map(|(index, fate)| state.doom(index, fate)).collect(),
            moves: plan
                .moves
                .drain(..)
                .map(|(it, scope)| (state.ledger.handle(it), scope))
                .collect(),
            models: ModelPasses::new(&state.registry, decoded.records.len()),
            parts: PartPass::default(),
            decoded,
            plan,
            statics,
            spawned: 0,
            run: (None, 0),
            paused_at: 0,
            has_begun: false,
            stage: 0,
            cursor: 0,
        }
    }

    /// Works until it is done, the budget is spent, or a model waits. Returns whether it is done.
    pub(crate) fn step<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        let (records, mut watch) = (&self.decoded.records, state.time.stopwatch());
        if std::mem::replace(&mut self.has_begun, true)
            && !state.interrupted.iter().any(|it| Arc::ptr_eq(it, records))
        {
            state.interrupted.push(records.clone());
        }
        while let Some(&stage) = STAGES.get(self.stage) {
            let done = self.run(stage, state, world, budget, report);
            report.add_time(self.phase(), watch.lap());
            if !done? {
                return Ok(false);
            }
            (self.stage, self.cursor) = (self.stage + 1, 0);
            let whole = STAGES.get(self.stage).is_some_and(|next| next.starts_whole());
            if if whole { budget.turn_to_whole() } else { budget.turn() } {
                break;
            }
        }
        Ok(self.stage == STAGES.len())
    }

    fn run<H: Host>(
        &mut self,
        stage: Stage,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        let records = self.decoded.records.clone();
        match stage {
            Stage::Despawn => self.each(self.doomed.len(), budget, |this, at| {
                state.despawn(world, this.doomed[at]);
                report.add_objects(ObjectCount::Despawned, 1);
                Ok(())
            }),
            Stage::Rebuild => self.rebuild(state, world, report).map(|()| true),
            Stage::Spawn => self.spawn_all(state, world, budget, report),
            Stage::Meet => {
                if self.spawned > 0 {
                    report.add_objects(ObjectCount::Spawned, self.spawned);
                    self.meet_newcomers(state, world, report);
                }
                state.relink(world);
                self.bind_statics(state, world, report).map(|()| true)
            }
            Stage::Bind => {
                let (archetypes, mut usual) =
                    (self.archetypes(state, world, budget), Usual::default());
                self.each(records.len(), budget, |this, row| {
                    this.bind(state, world, row as u32, (&archetypes, &mut usual), report)
                })
            }
            Stage::Hooks(hook) => self.run_hooks(hook, state, world, budget, report),
            Stage::Parts { after_models } => {
                self.run_parts(after_models, state, world, budget, report)
            }
            Stage::Join => Ok(state.join(world, budget)),
            Stage::Release => {
                self.decoded.columns.clear();
                self.models.release();
                Ok(true)
            }
            Stage::Settle => {
                let (mut applied, mut waiting) = (0, 0);
                let done = self.each(records.len(), budget, |this, row| {
                    match this.loading(state, row as u32) {
                        Some(index) => {
                            state.ledger.set_standing(index, Standing::Settled);
                            applied += 1;
                        }
                        None => {
                            waiting += u64::from(
                                records.at(row as u32).is_some_and(|it| !it.is_destroyed()),
                            )
                        }
                    }
                    Ok(())
                });
                for &index in &self.statics {
                    if state.statics[index].standing == Standing::Loading {
                        state.statics[index].standing = Standing::Settled;
                    }
                }
                report.add_objects(ObjectCount::Applied, applied);
                if self.mode != Mode::Arrival {
                    report.add_objects(ObjectCount::Waiting, waiting);
                }
                done
            }
        }
    }

    #[inline]
    fn each(
        &mut self,
        end: usize,
        budget: &mut Budget,
        mut work: impl FnMut(&mut Self, usize) -> Result<(), SaveError>,
    ) -> Result<bool, SaveError> {
        while self.cursor < end {
            self.cursor += 1;
            work(self, self.cursor - 1)?;
            if budget.step() {
                break;
            }
        }
        Ok(self.cursor == end)
    }

    /// The entry that a row goes to, unless its object has failed or left meanwhile.
    #[inline(always)]
    pub(super) fn loading<H: Host>(&self, state: &State<H>, row: u32) -> Option<u32> {
        let Target::Live(index) = self.plan.targets.of(row) else { return None };
        let (entry, id) = (state.ledger.at(index)?, self.decoded.records.at(row)?.id());
        (entry.standing == Standing::Loading && entry.id() == id).then_some(index)
    }

    /// One more than the archetype of each object, by [`Host::index`]. It is left empty if too few
    /// objects are being loaded to pay for a walk through the world, or if each tick would need one.
    fn archetypes<H: Host>(&self, state: &State<H>, world: &H::World, budget: &Budget) -> Vec<u16> {
        let mut all = Vec::new();
        if budget.is_unlimited() && self.decoded.records.len() > state.ledger.live_count() / 8 {
            all.resize(state.ledger.objects_end(), 0);
            H::each_with_archetype(world, |object, archetype| {
                let number = archetype.and_then(|it| u16::try_from(it).ok()?.checked_add(1));
                all.get_mut(H::index(object) as usize)
                    .into_iter()
                    .for_each(|it| *it = number.unwrap_or(0));
            });
        }
        all
    }

    fn bind_statics<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        for index in self.statics.clone() {
            match state.ready_static(world, index, report) {
                Ok(slot) => {
                    if let Some(mut values) = state.statics[index].incoming.take() {
                        let pool = state.cache.pool(slot.class);
                        pool.fill(slot.index(), &mut values, 0);
                        let stored = state.values.payload(&state.statics[index].key);
                        pool.refer(slot.index(), stored.map_or(&[], |it| it.references()));
                    }
                    self.models.add_static(slot.class, index);
                }
                Err(error) => self.fail(state, world, Owner::Static(index), error, report)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn bind<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        row: u32,
        (archetypes, usual): (&[u16], &mut Usual),
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let Some(index) = self.loading(state, row) else {
            let record = self.decoded.records.at(row).filter(|_| self.mode != Mode::Arrival);
            if let Some(index) = record.and_then(|record| state.ledger.find(record.id())) {
                refresh(state, &mut self.decoded, row, index);
            }
            return Ok(());
        };
        let object = state.ledger[index].object_or_nobody();
        if !H::contains(world, object) {
            // The game has despawned it between two ticks, so no factory would know it.
            self.plan.targets.set(row, Target::Passed);
            refresh(state, &mut self.decoded, row, index);
            return Ok(());
        }
        let archetype = archetypes.get(H::index(object) as usize);
        usual.turn_to(archetype.and_then(|it| u32::from(*it).checked_sub(1)));
        let bound = contain(|| {
            let class = bind(state, world, &mut self.decoded, row, index, usual, report)?;
            class.into_iter().for_each(|class| self.models.add(class, row));
            Ok(())
        });
        if let Err(error) = bound {
            let error = error.on(state.ledger[index].id());
            let owner = Owner::Object(state.ledger.handle(index));
            // Objects that were there from the start have passed this check, so the load goes on.
            match error.kind() {
                SaveErrorKind::Hook | SaveErrorKind::Panicked => {
                    self.fail(state, world, owner, error, report)?
                }
                _ => hold(state, owner, &error, report),
            }
        }
        Ok(())
    }

    /// Deals with a failed hook: it ends a load, but in an arrival it affects its owner alone.
    #[cold]
    pub(super) fn fail<H: Host>(
        &self,
        state: &mut State<H>,
        world: &H::World,
        owner: Owner,
        error: SaveError,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        if let Owner::Object(handle) = owner
            && state.ledger.get(handle).is_none_or(|it| !H::contains(world, it.object_or_nobody()))
        {
            // The game has despawned it between two ticks, so there is nothing left to load.
            return Ok(());
        }
        if self.mode != Mode::Arrival {
            return Err(error);
        }
        hold(state, owner, &error, report);
        Ok(())
    }

    /// Whether the save was migrated, and a later one could replace all that there is of it.
    pub(crate) fn needs_original(&self) -> bool {
        let Decoded { records, changed, changed_in_use, has_original, .. } = &self.decoded;
        let mut rows = changed.iter().flat_map(|column| records.columns()[*column as usize].rows());
        let is_live = |row: &u32| matches!(self.plan.targets.of(*row), Target::Live(_));
        *changed_in_use || rows.any(|row| !has_original || is_live(row))
    }

    pub(crate) fn pending(&self) -> Option<Pending> {
        self.models.pending()
    }

    pub(crate) fn phase(&self) -> Phase {
        match STAGES.get(self.stage) {
            Some(Stage::Despawn | Stage::Rebuild | Stage::Spawn | Stage::Meet) => Phase::Spawn,
            _ => Phase::Apply,
        }
    }

    /// How much of the work is done, from 0 to 1.
    pub(crate) fn fraction(&self) -> f32 {
        let within = match STAGES.get(self.stage) {
            Some(Stage::Despawn) => self.cursor as f32 / self.doomed.len().max(1) as f32,
            Some(Stage::Hooks(_)) => self.models.fraction(),
            _ => self.cursor as f32 / self.decoded.records.len().max(1) as f32,
        };
        (self.stage as f32 + within) / STAGES.len() as f32
    }

    /// Says in the report which objects had their model applied when the load stopped.
    pub(crate) fn report_stop(&self, report: &mut ReportBuilder) {
        let records = &self.decoded.records;
        let class = |row: u32| match self.decoded.model(row) {
            Some((column, _)) => records.columns()[column as usize].layout().class().as_str(),
            None => STOCK_CLASS,
        };
        let alive = rows(records).filter(|record| !record.is_destroyed());
        report.partly_applied(
            alive.map(|it| (class(it.row()), it.id(), self.models.is_applied(it.row()))),
        );
    }
}

fn hold<H: Host>(
    state: &mut State<H>,
    owner: Owner,
    error: &SaveError,
    report: &mut ReportBuilder,
) {
    report.add_problem(error.to_problem());
    match owner {
        Owner::Object(handle) => state.ledger[handle.index].standing = Standing::Held,
        Owner::Static(index) => state.statics[index].standing = Standing::Held,
    }
}
