//! The public calls, the queue of requests, and the reports.
//!
//! | File | Holds |
//! | --- | --- |
//! | `builder`, `setup`, `migration` | telling a manager about a game, before and while it runs |
//! | `request` | what to save or load, and what comes of it |
//! | `drive` | a tick, the blocking calls, and what is going on |
//! | `saving`, `loading`, `arrivals` | the stages of each |
//! | `gradual` | capturing ahead of a save |
//! | `moment`, `play_time` | a capture for saves that come too late; the time in their metadata |
//! | `objects`, `scopes`, `models`, `checkpoints` | the calls about those |
//! | `saver` | the manager of a game that is one value |
//! | `reporting`, `pool` | ending and writing reports; named managers |

mod arrivals;
mod builder;
mod checkpoints;
mod drive;
mod gradual;
mod loading;
mod migration;
mod models;
mod moment;
mod objects;
mod play_time;
mod pool;
mod reporting;
mod request;
mod saver;
mod saving;
mod scopes;
mod setup;

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use builder::{ManagerBuilder, Plugin};
use drive::Activity;
use gradual::Gradual;
pub use models::Forgotten;
use moment::Moment;
use play_time::PlayTime;
pub use pool::ManagerPool;
use pulse_format::{PlaythroughId, SaveGame, SaveId};
use pulse_report::{Operation, Report, ReportBuilder};
use pulse_store::{Playthrough, Slots};
use reporting::Reporter;
pub use request::{Finished, Load, Progress, Request, Save, Ticket};
use saver::Deliver;
pub use saver::{Ended, Saver, Whole};

use crate::base::{Host, Line, SaveError, SaveErrorKind, Stopwatch, Time, Worker, saveable_of};
use crate::classes::{Cache, Env, Setup, Statics};
use crate::live::Live;
use crate::records::RecordStore;
use crate::restore::{Lookout, Reconciler};

/// Saves and loads one world, and remembers the objects that are not in it.
///
/// Requests end in the order in which they were made. [`start`](Self::start) queues
/// one, and [`tick`](Self::tick), called once a frame, works on it. [`run`](Self::run) and the
/// calls like [`save_slot`](Self::save_slot) take the same steps without a pause.
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// let mut world = hecs::World::new();
/// world.spawn((Saveable::named("well"), Pose::IDENTITY));
/// let mut manager = SaveManager::<Hecs>::builder().slots(Slots::in_memory()).build()?;
///
/// manager.start(Save::slot("Quick"));
/// while manager.status() != Status::Idle {
///     for finished in manager.tick(&mut world) {
///         println!("{}", finished.into_result()?);
///     }
/// }
/// manager.load_slot(&mut world, "Quick")?;
/// # Ok::<(), SaveError>(())
/// ```
///
/// Dropping it writes every save that a tick has captured. [`finish`](Self::finish) runs the queued
/// requests as well.
pub struct SaveManager<H: Host> {
    tables: Tables<H>,
    lookout: Lookout<H>,
    slots: Option<Slots>,
    worker: Box<dyn Worker>,
    ids: Box<dyn FnMut() -> SaveId + Send + Sync>,
    frame_budget: Option<Duration>,
    reporter: Reporter,
    tickets: u64,
    /// The requests that have not begun.
    queue: VecDeque<(Ticket, Request)>,
    /// What has been done so far for the first of those, if it is a gradual save.
    gradual: Option<Gradual>,
    activity: Activity<H>,
    /// The order of the writes to slots that cannot block.
    write_line: Line,
    /// The arrivals that wait for a pending model.
    arrivals: Vec<Reconciler<H>>,
    /// What the next tick returns.
    finished: Vec<Finished>,
    blockers: BTreeSet<String>,
    is_half_loaded: bool,
    /// What a save that is asked for now holds, in place of the world.
    moment: Option<Arc<Moment>>,
    play_time: PlayTime,
    playthrough: Playthrough,
    /// Whether a load or a new game has begun that playthrough.
    has_chosen_game: bool,
    /// Runs from the last load that failed for a cause which a patch or another try may remove.
    since_failed_load: Option<Stopwatch>,
    has_strict_loads: bool,
    deliver: Option<Deliver<H>>,
}

/// What the manager owns and lends to `capture` and `restore`.
struct Tables<H: Host> {
    setup: Setup<H>,
    time: Time,
    live: Live<H>,
    records: RecordStore,
    cache: Cache<H>,
    statics: Statics,
}

impl<H: Host> Tables<H> {
    fn lend<'a>(&'a mut self, report: &'a mut ReportBuilder) -> Env<'a, H> {
        let Self { setup, time, live, records, cache, statics } = self;
        Env { setup, time, live, records, cache, statics, report }
    }

    /// Catches up with a change to the classes, factories or settings.
    fn follow_setup(&mut self) {
        self.setup.registry.refresh(&self.setup.settings);
        self.cache.add_pools(&self.setup.registry);
        // An object that has not changed may resolve to another class now.
        self.live.objects.stamps_mut().mark_all_dirty();
    }
}

/// What a manager is doing, or will begin at its next tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// Nothing is running or queued.
    Idle,
    /// A save.
    Saving,
    /// Checkpoints, and nothing else.
    Checkpointing,
    /// A load, a new game or a rewind.
    Loading,
}

impl<H: Host> SaveManager<H> {
    /// A builder with the default settings and everything that is registered at link time.
    pub fn builder() -> ManagerBuilder<H> {
        ManagerBuilder::new()
    }

    /// Saves to a slot, and returns once that is on the disk.
    ///
    /// # Errors
    ///
    /// If [`can_save`](Self::can_save) refuses, an object cannot be captured, or the slot cannot be
    /// written.
    pub fn save_slot(
        &mut self,
        world: &mut H::World,
        name: impl AsRef<str>,
    ) -> Result<Report, SaveError> {
        self.run(world, Save::slot(name)).into_result()
    }

    /// Loads a slot.
    ///
    /// # Errors
    ///
    /// [`NoSave`](SaveErrorKind::NoSave) if there is no such slot. A save that cannot be read, or
    /// does not fit this build, is refused before the world is touched. After a later failure, as of
    /// a hook, the world is half loaded, and saving is refused until a load or a new game succeeds.
    pub fn load_slot(
        &mut self,
        world: &mut H::World,
        name: impl AsRef<str>,
    ) -> Result<Report, SaveError> {
        self.run(world, Load::slot(name)).into_result()
    }

    /// Saves to memory.
    pub fn save_game(&mut self, world: &mut H::World) -> Result<SaveGame, SaveError> {
        self.run(world, Save::memory()).into_game()
    }

    /// Loads a save from memory.
    pub fn load_game(
        &mut self,
        world: &mut H::World,
        game: &SaveGame,
    ) -> Result<Report, SaveError> {
        self.run(world, Load::game(game.clone())).into_result()
    }

    /// Saves one object to memory.
    pub fn save_object(
        &mut self,
        world: &mut H::World,
        object: H::Object,
    ) -> Result<SaveGame, SaveError> {
        let id = saveable_of::<H>(world, object)?.id();
        self.run(world, Save::memory().only(id)).into_game()
    }

    /// Gives one object the state that a save holds for it, and leaves all else as it is.
    pub fn load_object(
        &mut self,
        world: &mut H::World,
        object: H::Object,
        game: &SaveGame,
    ) -> Result<Report, SaveError> {
        let id = saveable_of::<H>(world, object)?.id();
        self.run(world, Load::game(game.clone()).only(id)).into_result()
    }

    /// Runs [`Load::new_game`].
    pub fn new_game(&mut self, world: &mut H::World) -> Result<Report, SaveError> {
        self.run(world, Load::new_game()).into_result()
    }

    /// Queues a request. Its result, even a refusal, comes from [`tick`](Self::tick).
    pub fn start(&mut self, request: impl Into<Request>) -> Ticket {
        let mut request = request.into();
        match &self.moment {
            Some(_) if matches!(request, Request::Load(_)) => self.moment = None,
            Some(moment) => request.use_moment(moment),
            None => {}
        }
        if let Request::Save(save) = &mut request {
            save.asked_after = self.slots.as_ref().map(Slots::deletions);
        }
        self.tickets += 1;
        self.queue.push_back((Ticket(self.tickets), request));
        Ticket(self.tickets)
    }

    /// Whether it is idle, saving or loading.
    pub fn status(&self) -> Status {
        let running = match &self.activity {
            Activity::Idle => None,
            Activity::Saving(saves) => Some(saves),
            Activity::Loading(_) => return Status::Loading,
        };
        let running = running.into_iter().flatten().map(|save| save.progress().operation);
        let operations = running.chain(self.queue.iter().map(|(_, request)| request.operation()));
        let mut status = Status::Idle;
        for operation in operations {
            match operation {
                Operation::Checkpoint => status = Status::Checkpointing,
                Operation::Save => return Status::Saving,
                _ => return Status::Loading,
            }
        }
        status
    }

    /// How far the running operation has got. Of several saves, that is the earliest.
    pub fn progress(&self) -> Option<Progress> {
        match &self.activity {
            Activity::Idle => self.gradual.as_ref().map(Gradual::progress),
            Activity::Saving(saves) => saves.front().map(|save| save.progress()),
            Activity::Loading(load) => Some(load.progress()),
        }
    }

    /// Refuses saves until the same reason is given to [`unblock_saving`](Self::unblock_saving). A
    /// save that has begun goes on.
    pub fn block_saving(&mut self, reason: &str) {
        self.blockers.insert(reason.to_owned());
    }

    /// Takes back one reason for refusing saves.
    pub fn unblock_saving(&mut self, reason: &str) {
        self.blockers.remove(reason);
    }

    /// The error that a save would be refused with now, for a menu to grey out its button.
    pub fn can_save(&self) -> Result<(), SaveError> {
        if self.is_half_loaded {
            let message = "cannot save: a load stopped halfway, so the world is a mix of two \
                           games; load again or start a new game";
            return Err(SaveError::new(SaveErrorKind::HalfLoaded, message));
        }
        if !self.blockers.is_empty() {
            let reasons = Vec::from_iter(self.blockers.iter().map(String::as_str)).join(", ");
            let message = format!("cannot save now: saving is blocked by {reasons}");
            return Err(SaveError::new(SaveErrorKind::SavingBlocked, message));
        }
        Ok(())
    }

    /// Its slots, to list, copy or delete them.
    pub fn slots(&self) -> Option<&Slots> {
        self.slots.as_ref()
    }

    /// The game that is being played, which changes with a load or a new game. Its saves have this
    /// id, and [`Slots::delete_playthrough`] takes it.
    pub fn playthrough(&self) -> PlaythroughId {
        self.playthrough.id()
    }

    fn require_idle(&self, action: &str) -> Result<(), SaveError> {
        if matches!(self.activity, Activity::Idle) && self.arrivals.is_empty() {
            return Ok(());
        }
        let message = format!("cannot {action} while a save or load is running; wait for its end");
        Err(SaveError::new(SaveErrorKind::Busy, message))
    }
}

impl<H: Host> Drop for SaveManager<H> {
    fn drop(&mut self) {
        for (_, request) in self.queue.iter().filter(|(_, it)| matches!(it, Request::Save(_))) {
            tracing::warn!(slot = request.slot(), "a save was dropped; call `finish` to quit");
        }
        self.wind_up();
    }
}

impl<H: Host> fmt::Debug for SaveManager<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut manager = f.debug_struct("SaveManager");
        manager.field("status", &self.status()).field("slots", &self.slots).finish_non_exhaustive()
    }
}
