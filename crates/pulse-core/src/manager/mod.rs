//! The manager, and the calls that save and load.

mod builder;
mod drive;
mod migration;
mod models;
mod objects;
mod operation;
mod pool;
mod reporting;
mod setup;

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::time::Duration;

use pulse_report::{Operation, Report};

pub use builder::{ManagerBuilder, Plugin};
pub use models::Forgotten;
use operation::Running;
pub use pool::ManagerPool;
use reporting::Reporter;

use crate::load::Apply;
use crate::state::State;
use crate::world::saveable_of;
use crate::{
    Finished, Host, Load, Progress, Request, Save, SaveError, SaveErrorKind, SaveGame, SaveId,
    Slots, Ticket, Worker,
};

/// Saves and loads one world, and remembers the objects that are not in it.
///
/// Requests run one at a time, in the order in which they were made. [`start`](Self::start) queues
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
/// Dropping it waits for a write that is in flight. [`finish`](Self::finish) runs the queued
/// requests as well.
pub struct SaveManager<H: Host> {
    state: State<H>,
    slots: Option<Slots>,
    worker: Box<dyn Worker>,
    /// Whether a blocking call may use the core that the waiting game leaves idle.
    second_thread: bool,
    ids: Box<dyn FnMut() -> SaveId + Send + Sync>,
    frame_budget: Option<Duration>,
    reporter: Reporter,
    tickets: u64,
    queue: VecDeque<(Ticket, Request)>,
    running: Option<Running>,
    /// The arrivals that wait for a pending model.
    arrivals: Vec<Apply>,
    /// What the next tick returns.
    finished: Vec<Finished>,
    blockers: BTreeSet<String>,
    half_loaded: bool,
}

/// What a manager is doing, or will begin at its next tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// Nothing is running or queued.
    Idle,
    /// A save.
    Saving,
    /// A load or a new game.
    Loading,
}

impl<H: Host> SaveManager<H> {
    /// A builder with the default settings and everything that is registered at link time.
    pub fn builder() -> ManagerBuilder<H> {
        ManagerBuilder::new()
    }

    /// Saves to a slot, and returns once that is on the disk.
    pub fn save_slot(
        &mut self,
        world: &mut H::World,
        name: impl AsRef<str>,
    ) -> Result<Report, SaveError> {
        self.run(world, Save::slot(name)).into_result()
    }

    /// Loads a slot. If there is none, the error's kind is [`NoSave`](SaveErrorKind::NoSave).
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
        self.tickets += 1;
        self.queue.push_back((Ticket(self.tickets), request.into()));
        Ticket(self.tickets)
    }

    /// Whether it is idle, saving or loading.
    pub fn status(&self) -> Status {
        let next = || self.queue.front().map(|(_, request)| request.operation());
        match self.running.as_ref().map(Running::operation).or_else(next) {
            None => Status::Idle,
            Some(Operation::Save) => Status::Saving,
            Some(_) => Status::Loading,
        }
    }

    /// How far the running operation has got.
    pub fn progress(&self) -> Option<Progress> {
        self.running.as_ref().map(Running::progress)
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
        if self.half_loaded {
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

    fn require_idle(&self, action: &str) -> Result<(), SaveError> {
        if self.running.is_none() && self.arrivals.is_empty() {
            return Ok(());
        }
        let message = format!("cannot {action} while a save or load is running; wait for its end");
        Err(SaveError::new(SaveErrorKind::Busy, message))
    }
}

impl<H: Host> Drop for SaveManager<H> {
    fn drop(&mut self) {
        let unwritten = self.running.iter().filter(|it| !it.is_writing()).map(Running::request);
        for request in unwritten.chain(self.queue.iter().map(|(_, request)| request)) {
            if let Request::Save(_) = request {
                tracing::warn!(slot = request.slot(), "a save was dropped; call `finish` to quit");
            }
        }
        if let Some(Err(error)) = self.running.take().and_then(Running::wait_for_write) {
            tracing::error!(%error, "the save that was in flight at shutdown has failed");
        }
    }
}

impl<H: Host> fmt::Debug for SaveManager<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut manager = f.debug_struct("SaveManager");
        manager.field("status", &self.status()).field("slots", &self.slots).finish_non_exhaustive()
    }
}
