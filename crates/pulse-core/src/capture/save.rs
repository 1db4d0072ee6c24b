//! The capture for one save: all of it in one tick, but for the hooks that are pending.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use pulse_format::{Records, SaveGame, SaveId};
use pulse_report::{ObjectCount, Phase, ReportBuilder};

use super::at_once::{check, keep};
use super::audit::report_unsaved_resources;
use super::selection::Selection;
use super::sheet::{Sheet, Wait};
use super::unseen_changes::report_unseen_changes;
use crate::base::{Failures, Host, SaveError};
use crate::classes::{CaptureNotes, Collected, Env};
use crate::records::{Order, Snapshot};

/// The objects and static models whose hooks are at work for an earlier save. A later one has to
/// wait for its turn with them.
pub(crate) type Busy = HashSet<SaveId>;

pub(crate) struct Capture<H: Host> {
    pub(super) snapshot: Snapshot,
    /// What it has read from the world in its own tick.
    pub(super) records: Arc<Records>,
    pub(super) waits: Vec<Wait<H>>,
    /// The waking time at that tick.
    pub(super) since: Duration,
    count: u64,
}

impl<H: Host> Capture<H> {
    /// Captures what the collectors have returned.
    pub(crate) fn whole(
        env: &mut Env<H>,
        world: &mut H::World,
        collected: &Collected<H>,
        busy: &Busy,
    ) -> Result<Self, SaveError> {
        let mark = H::change_mark(world);
        Self::from_mark(env, world, collected, busy, (mark, CaptureNotes::new()))
    }

    /// The same for a world that cannot be changed, since its first objects are being despawned.
    pub(crate) fn before_teardown(
        env: &mut Env<H>,
        world: &H::World,
        collected: &Collected<H>,
        busy: &Busy,
    ) -> Result<Self, SaveError> {
        // An old mark only has the next save read more than it needs to.
        let mark = env.live.objects.stamps().baseline();
        Self::from_mark(env, world, collected, busy, (mark, CaptureNotes::for_teardown()))
    }

    fn from_mark(
        env: &mut Env<H>,
        world: &H::World,
        collected: &Collected<H>,
        busy: &Busy,
        (mark, notes): (Option<u64>, CaptureNotes<H>),
    ) -> Result<Self, SaveError> {
        let mut watch = env.time.stopwatch();
        let selection = Selection::whole(env, world, collected, mark);
        env.report.add_time(Phase::Collect, watch.lap());

        let mut sheet = Sheet::new(notes, Failures::Fatal);
        let waits = sheet.add(env, world, &selection, busy)?;
        let (table, _) = sheet.close(env)?;
        let records = table.records().clone();
        report_unseen_changes(env, &records, &selection.declared_unchanged);
        env.records.push(Arc::new(table));
        let mut snapshot = snapshot_in_order(env, world);
        report_unsaved_resources(env, world, snapshot.game_mut());
        env.report.add_time(Phase::Capture, watch.lap());
        let count = selection.objects.len() - selection.declared_unchanged.len();
        Ok(Self::new(env, snapshot, records, waits, count as u64))
    }

    /// Captures one object and its inner ones.
    pub(crate) fn only(
        env: &mut Env<H>,
        world: &H::World,
        id: SaveId,
        busy: &Busy,
    ) -> Result<Self, SaveError> {
        let mut watch = env.time.stopwatch();
        let selection = Selection::family(env, world, id)?;
        let mut sheet = Sheet::new(CaptureNotes::new(), Failures::Fatal);
        let waits = sheet.add(env, world, &selection, busy)?;
        let (table, _) = sheet.close(env)?;
        check(&table)?;
        keep(env, &table, |_| true);
        let snapshot = env.records.snapshot_of(id)?;
        env.report.add_time(Phase::Capture, watch.lap());
        Ok(Self::new(env, snapshot, table.records().clone(), waits, selection.objects.len() as u64))
    }

    /// For a second save in the tick of a whole capture that had nothing to wait for.
    pub(crate) fn repeat(env: &mut Env<H>, world: &H::World, count: u64) -> Self {
        let snapshot = snapshot_in_order(env, world);
        Self::new(env, snapshot, Arc::default(), Vec::new(), count)
    }

    /// For a save that holds an earlier capture.
    pub(crate) fn of_snapshot(snapshot: Snapshot, count: u64, report: &mut ReportBuilder) -> Self {
        report.add_objects(ObjectCount::Captured, count);
        Self { snapshot, records: Arc::default(), waits: Vec::new(), since: Duration::ZERO, count }
    }

    fn new(
        env: &mut Env<H>,
        snapshot: Snapshot,
        records: Arc<Records>,
        waits: Vec<Wait<H>>,
        count: u64,
    ) -> Self {
        env.report.add_objects(ObjectCount::Captured, count);
        Self { snapshot, records, waits, since: env.time.awake(), count }
    }

    /// The number of objects that it has read from the world.
    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    /// Counts the objects that were captured ahead of it.
    pub(crate) fn add_to_count(&mut self, count: u64) {
        self.count += count;
    }

    /// The save but for its objects.
    pub(crate) fn game_mut(&mut self) -> &mut SaveGame {
        self.snapshot.game_mut()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.waits.is_empty()
    }

    /// The objects and static models that it waits for.
    pub(crate) fn awaited(&self) -> impl Iterator<Item = SaveId> {
        self.waits.iter().map(|wait| wait.id)
    }

    pub(crate) fn into_snapshot(self) -> Snapshot {
        self.snapshot
    }
}

/// All that is known, with the order of the world's objects if the game keeps that.
fn snapshot_in_order<H: Host>(env: &mut Env<H>, world: &H::World) -> Snapshot {
    let mut snapshot = env.records.snapshot();
    if env.setup.keeps_order {
        let mut ids = Vec::with_capacity(env.live.objects.len());
        H::each_saveable(world, |_, saveable| ids.push(saveable.id()));
        snapshot.set_order(Order::new(ids));
    }
    snapshot
}
