//! The moment at which a load, having passed every check, takes the place of what was known.

use pulse_report::ReportBuilder;

use super::bind::check_class;
use super::plan::{Plan, Survey, Target};
use super::{Apply, Loaded, Mode, Use, Values};
use crate::collector::{Collected, Collector};
use crate::memory::{Memory, rows};
use crate::state::State;
use crate::world::Standing;
use crate::{Host, SaveError, SaveGame};

impl Apply {
    /// Plans a load and checks it against the world. After an error, nothing has changed.
    pub(crate) fn of_load<H: Host>(
        state: &mut State<H>,
        world: &H::World,
        Loaded { game, mut decoded, statics }: Loaded,
        mode: Mode,
        single: bool,
        report: &mut ReportBuilder,
    ) -> Result<Self, SaveError> {
        state.scan(world);
        let collected = match single || mode == Mode::NewGame {
            true => Collected::for_loading(&[Collector::everything()], world),
            false => Collected::for_loading(&state.collectors, world),
        };
        let records = &*decoded.records.clone();
        let plan = Survey { state, records, mode, collected: &collected, report }.plan()?;
        for (row, index) in plan.targets.live() {
            // An object that has failed alone does so again, or the player could not quickload.
            if state.ledger[index].standing != Standing::Held {
                check_class(state, world, &mut decoded, row, index)?;
            }
        }

        let whole = mode != Mode::Merge;
        if whole {
            // What happened to the world that is being replaced no longer matters.
            state.notes.clear();
            state.links.forget_attachments();
            state.ledger.unbuilt.clone_from(&plan.rebuild);
            state.ledger.arrived.clear();
            state.memory = Memory::of(decoded.records.clone());
        } else {
            rows(records).for_each(|record| state.memory.forget(record.id()));
            state.memory.push(decoded.records.clone());
        }
        commit_entries(state, &plan, records, whole);
        commit_values(state, &game, whole);
        let statics = commit_statics(state, statics, &collected, whole);
        Ok(Self::new(state, decoded, plan, statics, mode))
    }
}

fn commit_entries<H: Host>(
    state: &mut State<H>,
    plan: &Plan,
    records: &pulse_format::Records,
    whole: bool,
) {
    for (index, row) in (0..).zip(&plan.rows) {
        let record = row.and_then(|row| records.at(row));
        if state.ledger.at(index).is_none() || record.is_none() && !whole {
            continue;
        }
        let entry = &mut state.ledger[index];
        (entry.standing, entry.recorded) = (Standing::Settled, record.is_some());
        entry.touched = false;
        if record.is_none_or(|record| record.is_destroyed()) {
            state.cache.remove(entry.model.take());
        }
        state.ledger.mark_changed(index);
        if row.is_some_and(|row| plan.targets.of(row) == Target::Passed) {
            state.ledger.mark_arrived(index);
        }
        state.ledger.tidy(index);
    }
}

fn commit_values<H: Host>(state: &mut State<H>, game: &SaveGame, whole: bool) {
    if whole {
        state.values = SaveGame::with_limits(state.limits);
    }
    for (key, value) in game.keys().filter_map(|key| Some((key, game.payload(key)?))) {
        state.values.insert_encoded(key, value.to_encoded());
    }
    for (key, nested) in game.nested_keys().filter_map(|key| Some((key, game.nested(key)?))) {
        state.values.insert_nested(key, nested.clone());
    }
}

/// Hands each static model its record or resets it, and returns those whose hooks run now.
fn commit_statics<H: Host>(
    state: &mut State<H>,
    records: Vec<Option<(Use, Values)>>,
    collected: &Collected<H>,
    whole: bool,
) -> Vec<usize> {
    let mut loading = Vec::new();
    for (index, record) in records.into_iter().enumerate() {
        if record.is_none() && !whole {
            continue;
        }
        let takes_part = collected.has_static(&state.statics[index].key);
        if record.is_none() || !takes_part {
            state.reset_static(index);
        }
        state.hand_static(index, record);
        loading.extend(takes_part.then_some(index));
    }
    loading
}
