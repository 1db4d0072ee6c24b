//! Working out how the world must change to match some records, without touching it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use pulse_format::{Origin, Record, Records};
use pulse_report::{Problem, ProblemKind, ReportBuilder};

use crate::collector::Collected;
use crate::memory::rows;
use crate::state::State;
use crate::world::{Fate, Missing, Standing};
use crate::{Host, SaveError, SaveErrorKind, SaveId, Saveable, Scope};

const STAYS: &str = "the save has no record of it, so it stays as it is";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// The records are the whole truth, and what they lack goes back to how a fresh level has it.
    Whole,
    /// What they lack stays as it is.
    Merge,
    /// They are from the memory, for objects that have appeared. A failure affects one object.
    Arrival,
    /// There are none, all is forgotten, and the world stays as it is.
    NewGame,
}

/// Who gets a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// Nobody so far.
    Absent,
    /// The entry with this index.
    Live(u32),
    /// Nobody: its object is there, but no collector returns it or it has failed.
    Passed,
}

/// The [`Target`] of each row, in half the room.
#[derive(Default)]
pub(super) struct Targets(Vec<u32>);

impl Targets {
    #[inline]
    pub(super) fn of(&self, row: u32) -> Target {
        match self.0[row as usize] {
            0 => Target::Absent,
            1 => Target::Passed,
            number => Target::Live(number - 2),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, row: u32, target: Target) {
        self.0[row as usize] = match target {
            Target::Absent => 0,
            Target::Passed => 1,
            Target::Live(index) => index + 2,
        };
    }

    /// Each row that goes to a live entry, and that entry.
    pub(super) fn live(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.0).filter_map(|(row, number)| Some((row, number.checked_sub(2)?)))
    }
}

/// What a record means for the live object that has its id.
pub(super) enum Verdict {
    Keep,
    /// It stays, in the record's scope.
    Move,
    Despawn(Fate),
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) targets: Targets,
    /// For each entry, the row of its record.
    pub(super) rows: Vec<Option<u32>>,
    pub(super) doomed: HashMap<u32, Fate>,
    pub(super) moves: Vec<(u32, Option<Scope>)>,
    pub(super) rebuild: BTreeSet<Option<Scope>>,
    /// Placed objects that a spawner makes, because their level will not.
    pub(super) revive: HashSet<SaveId>,
    /// The same, with no record.
    pub(super) recreate: Vec<Saveable>,
}

pub(super) fn judge<H: Host>(state: &State<H>, record: Record<'_>, live: &Saveable) -> Verdict {
    let saved = record.placement();
    if record.is_destroyed() {
        Verdict::Despawn(Fate::Removed)
    } else if saved.scope.as_ref() == live.scope() || live.owner().is_some() {
        Verdict::Keep
    } else if saved.origin == Origin::Placed && !saved.has_moved() && !live.placement().has_moved()
    {
        // A patch has given it another home.
        Verdict::Keep
    } else if !state.ledger.scopes.is_present(saved.scope.as_ref())
        || saved.has_moved() && state.registry.spawner(saved.kind.as_ref()).is_some()
    {
        Verdict::Despawn(Fate::Away)
    } else {
        Verdict::Move
    }
}

pub(super) struct Survey<'a, H: Host> {
    pub(super) state: &'a State<H>,
    pub(super) records: &'a Records,
    pub(super) mode: Mode,
    pub(super) collected: &'a Collected<H>,
    pub(super) report: &'a mut ReportBuilder,
}

impl<H: Host> Survey<'_, H> {
    pub(super) fn plan(mut self) -> Result<Plan, SaveError> {
        let mut plan = Plan { targets: Targets(vec![0; self.records.len()]), ..Plan::default() };
        if self.mode != Mode::Arrival {
            plan.rows = vec![None; self.state.ledger.end() as usize];
        }
        self.match_records(&mut plan);
        if self.mode == Mode::Whole {
            plan.rebuild.clone_from(&self.state.ledger.unbuilt);
            self.undo_unrecorded(&mut plan);
        }
        if matches!(self.mode, Mode::Whole | Mode::Merge) {
            let mut missing = Vec::from_iter(self.state.ledger.missing.values());
            missing.sort_by_key(|missing| missing.saveable.id());
            missing.into_iter().try_for_each(|missing| self.bring_back(missing, &mut plan))?;
        }
        self.spread_doom(&mut plan);
        Ok(plan)
    }

    fn match_records(&self, plan: &mut Plan) {
        let ledger = &self.state.ledger;
        for record in rows(self.records) {
            let Some(index) = ledger.find(record.id()) else { continue };
            if let Some(row) = plan.rows.get_mut(index as usize) {
                *row = Some(record.row());
            }
            let Some(object) = ledger[index].object else { continue };
            if !self.collected.has(object) {
                plan.targets.set(record.row(), Target::Passed);
                continue;
            }
            plan.targets.set(record.row(), Target::Live(index));
            match judge(self.state, record, &ledger[index].saveable) {
                Verdict::Keep => {}
                Verdict::Move => plan.moves.push((index, record.placement().scope.clone())),
                Verdict::Despawn(fate) => _ = plan.doomed.insert(index, fate),
            }
        }
    }

    /// Deals with the live objects that the save knows nothing of.
    fn undo_unrecorded(&mut self, plan: &mut Plan) {
        let State { ledger, registry, .. } = self.state;
        let mut inner = Vec::new();
        for (index, entry, object) in ledger.iter_live() {
            let (saveable, placement) = (&entry.saveable, entry.saveable.placement());
            if plan.rows[index as usize].is_some() || !self.collected.has(object) {
                continue;
            }
            let home = placement.home.as_ref();
            if saveable.is_spawned() || placement.has_moved() && !ledger.scopes.is_present(home) {
                plan.doomed.insert(index, Fate::Removed);
            } else if let Some(owner) = saveable.owner() {
                inner.extend(ledger.find_live(owner).map(|owner| (entry, owner)));
            } else if registry.can_rebuild(home) {
                plan.rebuild.insert(home.cloned());
            } else if entry.standing != Standing::Arrived && !saveable.is_scope_root() {
                plan.moves.extend(placement.has_moved().then(|| (index, home.cloned())));
                self.not_reset(saveable, STAYS);
            }
        }

        // An inner object is fresh only when its owner is made again.
        for (entry, owner) in inner {
            let Some(record) = plan.rows[owner as usize].and_then(|row| self.records.at(row))
            else {
                continue;
            };
            let placement = record.placement();
            if entry.standing == Standing::Arrived || plan.doomed.contains_key(&owner) {
                continue;
            } else if registry.spawner(placement.kind.as_ref()).is_some() {
                plan.doomed.insert(owner, Fate::Away);
                plan.revive.insert(record.id());
            } else if placement.origin == Origin::Placed
                && !placement.has_moved()
                && registry.can_rebuild(placement.home.as_ref())
            {
                plan.rebuild.insert(placement.home.clone());
            } else {
                self.not_reset(&entry.saveable, STAYS);
            }
        }
    }

    /// Finds a way to make an object that this level has lost and that is alive in the save.
    fn bring_back(&mut self, missing: &Missing, plan: &mut Plan) -> Result<(), SaveError> {
        let State { ledger, registry, .. } = self.state;
        let is_alive_at_home = |saveable: &Saveable| match self.records.get(saveable.id()) {
            Some(record) => !record.is_destroyed() && !record.placement().has_moved(),
            None => self.mode == Mode::Whole && self.collected.all_objects,
        };
        if !is_alive_at_home(&missing.saveable) {
            return Ok(());
        }
        // An inner object comes back only when its owner is made again.
        let owner = missing.saveable.owner().and_then(|owner| ledger.find_live(owner));
        if owner.is_some_and(|owner| plan.doomed.contains_key(&owner)) {
            return Ok(());
        }
        let remade = owner.map_or(&missing.saveable, |owner| &ledger[owner].saveable);
        let (home, record) = (remade.placement().home.as_ref(), self.records.get(remade.id()));
        let from_level = !remade.is_spawned() && is_alive_at_home(remade);

        if from_level && self.mode == Mode::Whole && registry.can_rebuild(home) {
            plan.rebuild.insert(home.cloned());
        } else if !missing.for_good {
            self.not_reset(remade, "it has left the world, and gets its state if it appears again");
        } else if registry.spawner(remade.kind()).is_some() {
            plan.doomed.extend(owner.zip(Some(Fate::Away)));
            if record.is_some() {
                plan.revive.insert(remade.id());
            } else {
                plan.recreate.push(remade.relocated(home.cloned()));
                self.not_reset(
                    remade,
                    "the save has no record of it, so it is as its spawner makes it",
                );
            }
        } else {
            let lost = &missing.saveable;
            let message = format!(
                "cannot load into this world: {lost} is alive in the save but has been destroyed, \
                 and nothing can bring it back; {}, or give {remade} a kind that has a spawner, or \
                 load into a fresh level",
                how_to_rebuild(remade),
            );
            return Err(SaveError::new(SaveErrorKind::CannotRestore, message).on(lost.id()));
        }
        Ok(())
    }

    /// Dooms what a rebuild makes again, and the inner objects of all that is doomed.
    fn spread_doom(&self, plan: &mut Plan) {
        let ledger = &self.state.ledger;
        if plan.rebuild.is_empty() && plan.doomed.is_empty() {
            return;
        }
        let record_of = |index: u32| self.records.at((*plan.rows.get(index as usize)?)?);
        for (index, entry, _) in ledger.iter_live().filter(|_| !plan.rebuild.is_empty()) {
            let (placement, record) = (entry.saveable.placement(), record_of(index));
            let stays_abroad =
                placement.has_moved() && record.is_some_and(|it| it.placement().has_moved());
            if placement.origin == Origin::Placed
                && !stays_abroad
                && plan.rebuild.contains(&placement.home)
            {
                let fate = if record.is_some() { Fate::Away } else { Fate::Removed };
                plan.doomed.entry(index).or_insert(fate);
            }
        }
        for (index, entry, _) in ledger.iter_live() {
            let owner = entry.saveable.owner().and_then(|owner| ledger.find_live(owner));
            if let Some(fate) = owner.and_then(|owner| plan.doomed.get(&owner)).copied() {
                plan.doomed.entry(index).or_insert(fate);
            }
        }
        let lost = plan.targets.live().filter(|(_, index)| plan.doomed.contains_key(index));
        for (row, _) in Vec::from_iter(lost) {
            plan.targets.set(row, Target::Absent);
        }
    }

    fn not_reset(&mut self, saveable: &Saveable, what: &str) {
        let message =
            format!("{what}; to have it as in a fresh level, {}", how_to_rebuild(saveable));
        self.report
            .add_problem(Problem::new(ProblemKind::NotReset, message).with_object(saveable.id()));
    }
}

fn how_to_rebuild(saveable: &Saveable) -> String {
    match &saveable.placement().home {
        Some(scope) => format!("say how to rebuild {scope:?} with `rebuild_scopes`"),
        None => "say how to rebuild its level with `rebuild_unscoped`".to_owned(),
    }
}
