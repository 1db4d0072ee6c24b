//! The worker's half of a save: reading back, merging, compressing and writing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_lite::future::block_on;
use pulse_format::{Cores, SaveGame};
use pulse_report::{ObjectCount, Phase, ReportBuilder};
use pulse_store::{
    Condition, Deletions, Preparation, PreparedSave, Revision, Slots, StoreErrorKind,
};

use super::{Beginning, Notices, OutgoingValue, add_sizes};
use crate::base::{SaveError, SaveErrorKind, Stopwatch, contain, contain_async, pause};
use crate::records::{Merged, Predecessor, Snapshot, Successor, Unchecked};

#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Memory,
    Checkpoint,
    Slot(String),
    Autosave { prefix: String, keep: usize },
}

impl Destination {
    pub(crate) fn is_slot(&self) -> bool {
        matches!(self, Self::Slot(_) | Self::Autosave { .. })
    }
}

/// The point of no return. Either an abort or the write gets through, never both.
#[derive(Clone, Default)]
pub(crate) struct Gate(Arc<AtomicBool>);

impl Gate {
    pub(crate) fn pass(&self) -> bool {
        !self.0.swap(true, Ordering::AcqRel)
    }

    pub(crate) fn is_passed(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

/// Where to write, and how.
pub(crate) struct WriteOrder {
    pub(crate) destination: Destination,
    pub(crate) slots: Option<Slots>,
    /// How many of the records were read from the world for this save.
    pub(crate) captured: u64,
    /// The keys of values that another library writes to the same slot, which must stay in it.
    pub(crate) foreign_keys: Vec<&'static str>,
    /// The deletions that came before the request. A later one of its slot cancels it.
    pub(crate) asked_after: Option<Deletions>,
    pub(crate) beginning: Beginning,
    pub(crate) value: Option<OutgoingValue>,
    /// It is there if the destination is a checkpoint.
    pub(crate) predecessor: Option<Predecessor>,
    pub(crate) gate: Gate,
    pub(crate) cores: Cores,
}

/// What a write has made.
pub(crate) enum Product {
    Game(SaveGame),
    Checkpoint(Successor),
}

pub(crate) struct Written {
    /// The layers as one, which holds even if the write has failed.
    pub(crate) merged: Option<Merged>,
    /// Whether some records were left out of that, since they would not load.
    pub(crate) has_rejected: bool,
    pub(crate) result: Result<Product, SaveError>,
    pub(crate) notices: Notices,
    pub(crate) report: ReportBuilder,
}

enum Stage {
    /// Encoding the value that the game has handed over.
    Encode(Snapshot, OutgoingValue),
    /// Reading back and compressing at once, on several cores.
    Overlap(Snapshot),
    /// With the first value that has failed so far.
    ReadBack(Snapshot, Option<SaveError>),
    Compress(SaveGame),
    Commit(SaveGame, Slots, Box<PreparedSave>, Option<Revision>),
}

pub(crate) struct Writing {
    order: WriteOrder,
    stage: Option<Stage>,
    merged: Option<Merged>,
    has_rejected: bool,
    notices: Notices,
    attempts: u32,
    watch: Stopwatch,
    report: ReportBuilder,
}

impl Writing {
    pub(crate) fn new(
        snapshot: Snapshot,
        order: WriteOrder,
        watch: Stopwatch,
        report: ReportBuilder,
    ) -> Self {
        const WORTH_SHARING: usize = 32 << 10;
        let stage = if let Some(value) = order.value.clone() {
            Some(Stage::Encode(snapshot, value))
        } else if order.cores.are_several()
            && order.slots.as_ref().is_none_or(Slots::can_block)
            && order.predecessor.is_none()
            && snapshot.unchecked_len() >= WORTH_SHARING
        {
            Some(Stage::Overlap(snapshot))
        } else {
            Some(Stage::ReadBack(snapshot, None))
        };
        Self {
            order,
            stage,
            merged: None,
            has_rejected: false,
            notices: Notices::default(),
            attempts: 0,
            watch,
            report,
        }
    }

    /// Goes through the stages, with a pause after each.
    pub(crate) async fn run(mut self) -> Written {
        let result = loop {
            let stage = self.stage.take().expect("a stage leads to the next, or to a result");
            let phase = match stage {
                Stage::Encode(..) => Phase::Capture,
                Stage::Commit(..) => Phase::Write,
                _ => Phase::Compress,
            };
            self.watch.lap();
            let result = contain_async(self.advance(stage)).await;
            self.report.add_time(phase, self.watch.lap());
            match result.transpose() {
                Some(result) => break result,
                None => pause().await,
            }
        };
        let Self { merged, has_rejected, notices, report, .. } = self;
        Written { merged, has_rejected, result, notices, report }
    }

    /// Gives the save after the last step.
    async fn advance(&mut self, stage: Stage) -> Result<Option<Product>, SaveError> {
        self.stage = Some(match stage {
            Stage::Encode(mut snapshot, value) => {
                value.add_to(snapshot.game_mut())?;
                Stage::ReadBack(snapshot, None)
            }
            Stage::Overlap(snapshot) => match self.compress_while_reading_back(&snapshot) {
                Some(result) => return result,
                None => Stage::ReadBack(snapshot, None),
            },
            Stage::ReadBack(mut snapshot, first) => match snapshot.read_back_some() {
                Some(errors) => Stage::ReadBack(snapshot, first.or(errors.into_iter().next())),
                None => match self.order.predecessor.take().filter(|_| first.is_none()) {
                    Some(predecessor) => {
                        let successor = Successor::new(&snapshot, predecessor)?;
                        self.merged = Some(successor.records());
                        return Ok(Some(Product::Checkpoint(successor)));
                    }
                    None => Stage::Compress(self.merge(&snapshot, first)?),
                },
            },
            Stage::Compress(game) => return self.compress(game).await,
            Stage::Commit(mut game, slots, prepared, revision) => {
                if self.commit(&slots, *prepared, revision.as_ref()).await? {
                    // The encoded value is freed here, since that would cost the game thread a good
                    // part of a frame.
                    if let Some(value) = &self.order.value {
                        game.remove(value.key);
                    }
                    return Ok(Some(Product::Game(game)));
                }
                Stage::Compress(game)
            }
        });
        Ok(None)
    }

    /// Gives the save if it is not for a slot.
    async fn compress(&mut self, mut game: SaveGame) -> Result<Option<Product>, SaveError> {
        let Some((slots, name)) = self.slot().await? else { return Ok(Some(Product::Game(game))) };
        self.report.slot(&name);
        let revision = self.take_foreign_values(&slots, &name, &mut game).await;
        let prepared = self.prepare(&slots, &name, &game).await?;
        self.stage = Some(Stage::Commit(game, slots, Box::new(prepared), revision));
        Ok(None)
    }

    /// Does all that comes before the commit, in the hope that every value reads back. If one does
    /// not, it undoes that and gives `None`.
    fn compress_while_reading_back(
        &mut self,
        snapshot: &Snapshot,
    ) -> Option<Result<Option<Product>, SaveError>> {
        enum Share<'a> {
            Compress(&'a mut Writing, &'a mut Option<Result<Option<Product>, SaveError>>),
            ReadBack(Unchecked<'a>),
        }
        let report = self.report.clone();
        let cores = self.order.cores;
        let mut result = None;
        let read_backs = snapshot.unchecked().map(Share::ReadBack);
        let shares = [Share::Compress(self, &mut result)].into_iter().chain(read_backs).collect();
        let are_sound = cores.map(shares, |share| match share {
            Share::Compress(this, result) => {
                // A panic must not leave a merge behind whose values are unchecked.
                *result = Some(contain(|| {
                    let game = this.merge(snapshot, None)?;
                    block_on(this.compress(game))
                }));
                true
            }
            Share::ReadBack(values) => values.read_back().is_empty(),
        });
        if are_sound.into_iter().all(|is_sound| is_sound) {
            return result;
        }
        self.report = report;
        self.merged = None;
        self.stage = None;
        None
    }

    fn merge(
        &mut self,
        snapshot: &Snapshot,
        rejection: Option<SaveError>,
    ) -> Result<SaveGame, SaveError> {
        let (game, merged) = snapshot.merge()?;
        merged.build_indexes();
        self.merged = Some(merged);
        self.has_rejected = rejection.is_some();
        if let Some(error) = rejection {
            return Err(error);
        }
        let carried = (game.objects().len() as u64).saturating_sub(self.order.captured);
        self.report.add_objects(ObjectCount::Carried, carried);
        add_sizes(&game, &mut self.report);
        Ok(game)
    }

    async fn slot(&self) -> Result<Option<(Slots, String)>, SaveError> {
        let Some(slots) = &self.order.slots else { return Ok(None) };
        let name = match &self.order.destination {
            Destination::Memory | Destination::Checkpoint => return Ok(None),
            Destination::Slot(name) => name.clone(),
            Destination::Autosave { prefix, keep } => {
                slots.nonblocking().next_autosave(prefix, *keep).await?.as_str().to_owned()
            }
        };
        Ok(Some((slots.clone(), name)))
    }

    async fn prepare(
        &self,
        slots: &Slots,
        name: &str,
        game: &SaveGame,
    ) -> Result<PreparedSave, SaveError> {
        let WriteOrder { beginning, destination, asked_after, .. } = &self.order;
        let preparation = Preparation {
            asked_after: *asked_after,
            has_not_begun: beginning.check(game, slots.nonblocking(), destination).await?,
        };
        Ok(slots.prepare_with(name, game, preparation)?)
    }

    /// Gives the revision of the save that they were taken from.
    async fn take_foreign_values(
        &self,
        slots: &Slots,
        name: &str,
        game: &mut SaveGame,
    ) -> Option<Revision> {
        if self.order.foreign_keys.is_empty() {
            return None;
        }
        // The write sets aside a slot that cannot be read, so nothing in that is lost either.
        let (present, revision) = slots.nonblocking().read_with_revision(name).await.ok()??;
        for key in &self.order.foreign_keys {
            if let Some(value) = present.payload(key) {
                game.insert_encoded(key, value.to_encoded());
            }
        }
        let playthrough = &self.order.beginning.playthrough;
        playthrough.catch_up(&present);
        let is_all_taken = present.objects().is_empty()
            && present.keys().all(|key| self.order.foreign_keys.contains(&key));
        if is_all_taken {
            playthrough.adopt(&present);
        }
        Some(revision)
    }

    /// Returns `false` if the other library has written to the slot meanwhile.
    async fn commit(
        &mut self,
        slots: &Slots,
        prepared: PreparedSave,
        revision: Option<&Revision>,
    ) -> Result<bool, SaveError> {
        const MOST_ATTEMPTS: u32 = 4;
        self.attempts += 1;
        if self.attempts == 1 && !self.order.gate.pass() {
            return Err(SaveError::new(SaveErrorKind::Aborted, "the save was aborted"));
        }
        let condition = revision.map_or(Condition::Always, Condition::Unchanged);
        let written = match slots.nonblocking().commit_if(prepared, condition).await {
            Err(error)
                if error.kind() == StoreErrorKind::Changed
                    && revision.is_some()
                    && self.attempts < MOST_ATTEMPTS =>
            {
                return Ok(false);
            }
            result => result?,
        };
        self.report.file_size(written.size());
        self.notices = Notices::of_write(&written, &mut self.report);
        Ok(true)
    }
}
