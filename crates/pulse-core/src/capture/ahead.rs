//! Capturing objects ahead of their save, a few in each tick.
//!
//! They are stamped as any captured object is. So the save itself, in one later tick, reads only those
//! that have changed since, and is still of one instant.

use std::sync::Arc;

use pulse_report::{ObjectCount, Phase};

use super::Busy;
use super::selection::Selection;
use super::sheet::Sheet;
use crate::base::{Budget, Failures, Host, SaveError, contain};
use crate::classes::{CaptureNotes, Collected, Env, LastChoice};
use crate::live::Stamp;

/// More objects than any tick gets through.
const MOST_IN_A_TICK: usize = 1 << 14;
const LONGEST_BATCH: usize = 512;

/// One pass through the world. It never goes back, so it ends even if all objects keep changing.
#[derive(Default)]
pub(crate) struct Ahead {
    /// How many of the world's objects it has passed, in the order of their archetypes.
    passed: usize,
    captured: u64,
}

struct Dirty<H: Host> {
    /// Its place in the pass.
    place: usize,
    object: H::Object,
    /// It holds only for this tick.
    archetype: Option<u32>,
}

impl Ahead {
    pub(crate) fn captured(&self) -> u64 {
        self.captured
    }

    /// Captures as many as the budget allows. Returns whether there is nothing more to gain.
    pub(crate) fn step<H: Host>(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        busy: &Busy,
        budget: &mut Budget,
    ) -> bool {
        // An editor build captures all objects in the save itself, to check them.
        if budget.is_unlimited() || env.setup.settings.is_editor() {
            return true;
        }
        let Some(mark) = H::change_mark(world) else { return true };
        let mut watch = env.time.stopwatch();
        let is_done = contain(|| self.capture_some(env, world, mark, busy, budget));
        env.report.add_time(Phase::Capture, watch.lap());
        if is_done.is_err() {
            // Objects have been stamped as captured, but their records were never stored.
            env.live.objects.stamps_mut().mark_all_dirty();
        }
        // An error is left to the save itself, which meets it again unless the game has mended it.
        is_done.unwrap_or(true)
    }

    fn capture_some<H: Host>(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        mark: u64,
        busy: &Busy,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let collected = Collected::for_saving(&env.setup.collectors, world);
        let mut selection = Selection::begin(env, world, Some(mark));
        let dirty = self.next_dirty(env, world);
        env.live.objects.stamps_mut().forget_dirty_referrers();
        budget.charge_overhead();

        let mut sheet = Sheet::new(CaptureNotes::new(), Failures::Fatal);
        let mut left = dirty.as_slice();
        let mut length = 1;
        // Batches start small and double, so that slow objects cannot overrun the budget by much.
        while !left.is_empty() {
            let (batch, rest) = left.split_at(length.min(left.len()));
            left = rest;
            selection.objects.clear();
            selection.add_objects(
                env,
                &collected,
                batch.iter().map(|it| (it.object, it.archetype)),
            );
            keep_those_that_stay_captured(env, world, &mut selection, busy);
            sheet.add(env, world, &selection, busy)?;
            self.captured += selection.objects.len() as u64;
            env.report.add_objects(ObjectCount::Captured, selection.objects.len() as u64);
            self.passed = batch.last().map_or(self.passed, |last| last.place + 1);
            length = LONGEST_BATCH.min(length * 2);
            if budget.is_spent() {
                break;
            }
        }
        let (table, _) = sheet.close(env)?;
        env.records.push(Arc::new(table));
        Ok(left.is_empty() && dirty.len() < MOST_IN_A_TICK)
    }

    fn next_dirty<H: Host>(&self, env: &Env<H>, world: &H::World) -> Vec<Dirty<H>> {
        let stamps = env.live.objects.stamps();
        let mut dirty = Vec::new();
        let mut place = 0;
        H::each_with_archetype(world, |object, archetype| {
            let is_wanted = place >= self.passed && dirty.len() < MOST_IN_A_TICK;
            if is_wanted && !stamps.of(object).holds(archetype, Stamp::NO_FLAGS) {
                dirty.push(Dirty { place, object, archetype });
            }
            place += 1;
        });
        dirty
    }
}

/// A model that does not say what it reads runs in the save anyway, and must not run twice for it.
fn keep_those_that_stay_captured<H: Host>(
    env: &Env<H>,
    world: &H::World,
    selection: &mut Selection,
    busy: &Busy,
) {
    let mut last = LastChoice::default();
    selection.objects.retain(|&(key, archetype)| {
        last.turn_to(archetype);
        let choice = env.class_for_capture(world, key, &mut last);
        choice.is_ok_and(|choice| env.setup.registry[choice.class].reads().is_some())
            && (busy.is_empty() || !busy.contains(&env.live.objects[key].id()))
    });
}
