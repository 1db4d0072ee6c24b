//! Objects that appear between loads, and get what the memory holds for them.

use std::sync::Arc;

use pulse_report::ReportBuilder;

use super::plan::{Survey, Target};
use super::{Apply, Mode};
use crate::collector::Collected;
use crate::spawner::needs_spawner;
use crate::state::State;
use crate::world::Standing;
use crate::{Host, SaveError, SaveId};

impl Apply {
    /// The work for whatever the last scan found, if there is any.
    pub(crate) fn of_arrivals<H: Host>(
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<Option<Self>, SaveError> {
        state.despawn_home_copies(world);
        state.despawn_ownerless(world, report);
        let arrived = |standing| standing == Standing::Arrived;
        let mut statics = Vec::from_iter(0..state.statics.len());
        statics.retain(|index| arrived(state.statics[*index].standing));
        if state.ledger.arrived.is_empty()
            && state.ledger.scopes.entered.is_empty()
            && state.ledger.swept_away.is_empty()
            && statics.is_empty()
        {
            return Ok(None);
        }

        let collected = Collected::for_loading(&state.collectors, world);
        statics.retain(|index| collected.has_static(&state.statics[*index].key));
        let mut ids = take_arrived(state, &collected);
        ids.extend(take_entered(state));
        let swept_away = std::mem::take(&mut state.ledger.swept_away);
        ids.extend(swept_away.into_iter().filter(|id| state.ledger.find_live(*id).is_none()));
        if ids.is_empty() && statics.is_empty() {
            return Ok(None);
        }

        let records = Arc::new(state.memory.select(ids)?);
        let mut failures = Vec::new();
        let mut on_failure = |row, error| {
            failures.push((row, error));
            Ok(())
        };
        let decoded = state.decoder().decode(records, report, &mut on_failure)?;
        let (records, mode) = (&*decoded.records, Mode::Arrival);
        let mut plan = Survey { state, records, mode, collected: &collected, report }.plan()?;
        for (row, error) in failures {
            report.add_problem(error.to_problem());
            if let Target::Live(index) = plan.targets.of(row) {
                state.ledger[index].standing = Standing::Held;
            }
            plan.targets.set(row, Target::Passed);
        }
        Ok(Some(Self::new(state, decoded, plan, statics, mode)))
    }
}

/// The newcomers that have a record. Those that no collector returns stay queued.
fn take_arrived<H: Host>(state: &mut State<H>, collected: &Collected<H>) -> Vec<SaveId> {
    let mut ids = Vec::new();
    for handle in std::mem::take(&mut state.ledger.arrived) {
        if state.ledger.get(handle).is_none_or(|entry| entry.standing != Standing::Arrived) {
            continue;
        }
        let entry = &mut state.ledger[handle.index];
        if state.in_capture.contains(&entry.id()) {
            state.ledger.arrived.push(handle);
        } else if state.memory.latest(entry.id()).is_none() {
            (entry.standing, entry.recorded) = (Standing::Settled, entry.incomplete);
        } else if collected.has(entry.object_or_nobody()) {
            // Until it is known to have worked, so that nothing is captured over its record.
            entry.standing = Standing::Held;
            ids.push(entry.id());
        } else {
            state.ledger.arrived.push(handle);
        }
    }
    ids
}

/// The objects that spawners have to make in the scopes that have come.
fn take_entered<H: Host>(state: &mut State<H>) -> Vec<SaveId> {
    let entered = std::mem::take(&mut state.ledger.scopes.entered);
    if entered.is_empty() {
        return Vec::new();
    }
    let ids = state.memory.alive(|record| {
        let placement = record.placement();
        needs_spawner(placement)
            && placement.scope.as_ref().is_some_and(|scope| entered.contains(scope))
    });
    ids.into_iter().filter(|id| state.ledger.find_live(*id).is_none()).collect()
}
