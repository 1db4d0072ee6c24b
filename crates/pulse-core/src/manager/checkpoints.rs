//! The calls about checkpoints, and finding the one that a request means.

use pulse_report::Report;

use super::{Load, Request, Save, SaveManager};
use crate::base::{Host, SaveError, SaveErrorKind};
use crate::pipeline::Destination;
use crate::records::{Checkpoint, Checkpoints};
use crate::rules::Pass;

/// The checkpoint that a rewind is to go to, once the requests before it have ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum CheckpointRef {
    At(Checkpoint),
    Back(usize),
    Forward(usize),
}

impl CheckpointRef {
    /// Its place in the ring.
    pub(super) fn find(self, ring: &Checkpoints) -> Result<usize, SaveError> {
        let too_far = |steps: usize, direction: &str, most: usize| {
            let message =
                format!("cannot go {steps} {direction}: there are {most} such checkpoints");
            Err(SaveError::new(SaveErrorKind::NoSave, message))
        };
        match self {
            Self::At(checkpoint) => ring.place_of(checkpoint).ok_or_else(|| dropped(ring)),
            _ if ring.current().is_none() => {
                Err(SaveError::new(SaveErrorKind::NoSave, "there is no checkpoint to go to"))
            }
            Self::Back(steps) if steps > ring.behind() => too_far(steps, "back", ring.behind()),
            Self::Back(steps) => Ok(ring.behind() - steps),
            Self::Forward(steps) if steps > ring.ahead() => too_far(steps, "forward", ring.ahead()),
            Self::Forward(steps) => Ok(ring.behind() + steps),
        }
    }
}

/// The error for a checkpoint that the ring no longer has.
pub(super) fn dropped(ring: &Checkpoints) -> SaveError {
    let message = format!(
        "that checkpoint has been dropped: the manager keeps the last {}, a new one replaces those \
         that a rewind has left ahead, and a load or a new game ends them all",
        ring.capacity()
    );
    SaveError::new(SaveErrorKind::NoSave, message)
}

/// Refuses a request that is about a checkpoint and about only a part of the game.
pub(super) fn check_use(request: &Request) -> Result<(), SaveError> {
    let is_sound = match request {
        Request::Save(Save { destination: Destination::Checkpoint, only, checkpoint, .. }) => {
            only.is_none() && checkpoint.is_none()
        }
        Request::Save(save) => save.checkpoint.is_none() || save.only.is_none(),
        Request::Load(load) => !load.is_rewind() || load.pass == Pass::Load,
    };
    if is_sound {
        return Ok(());
    }
    let message = "a checkpoint is made from the whole world, and used as a whole; for a part of one, \
                   run `Save::memory().of_checkpoint(…)` and use that save";
    Err(SaveError::new(SaveErrorKind::Misuse, message))
}

impl<H: Host> SaveManager<H> {
    /// Runs [`Save::checkpoint`].
    ///
    /// ```
    /// use pulse_hecs::prelude::*;
    ///
    /// let mut world = hecs::World::new();
    /// let boulder = world.spawn((Saveable::named("boulder"), Pose::IDENTITY));
    /// let mut manager = SaveManager::<Hecs>::builder().build()?;
    ///
    /// let before = manager.checkpoint(&mut world)?;
    /// world.get::<&mut Pose>(boulder)?.translation[0] = 9.0;
    /// manager.rewind(&mut world, before)?;
    /// assert_eq!(*world.get::<&Pose>(boulder)?, Pose::IDENTITY);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn checkpoint(&mut self, world: &mut H::World) -> Result<Checkpoint, SaveError> {
        self.run(world, Save::checkpoint()).into_result()?;
        self.checkpoints().current().ok_or_else(|| dropped(self.checkpoints()))
    }

    /// Runs [`Load::checkpoint`].
    ///
    /// # Errors
    ///
    /// [`NoSave`](SaveErrorKind::NoSave) if the checkpoint has been dropped. It can also fail as any
    /// [load](Self::load_slot) can.
    pub fn rewind(&mut self, world: &mut H::World, to: Checkpoint) -> Result<Report, SaveError> {
        self.run(world, Load::checkpoint(to)).into_result()
    }

    /// The checkpoints that it holds. One that has been asked for is among them once that has ended.
    pub fn checkpoints(&self) -> &Checkpoints {
        self.tables.records.checkpoints()
    }

    /// Drops them all, as when a level ends.
    ///
    /// # Errors
    ///
    /// [`Busy`](SaveErrorKind::Busy) while a request or an arrival is running.
    pub fn clear_checkpoints(&mut self) -> Result<(), SaveError> {
        self.require_idle("clear the checkpoints")?;
        self.tables.records.checkpoints_mut().clear();
        Ok(())
    }
}
