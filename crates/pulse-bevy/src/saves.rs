//! The manager, its progress and the pool as resources, and the run conditions over them.

use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use pulse_core::{ManagerPool, Progress, SaveManager, Status};

use crate::Bevy;

/// The app's [`SaveManager`]. [`PulsePlugin`](crate::PulsePlugin) inserts it before `Startup`.
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// fn begin_cutscene(mut saves: ResMut<Saves>) {
///     saves.block_saving("a cutscene");
/// }
///
/// fn save_before_the_next_frame(world: &mut World) -> Result {
///     world.resource_scope(|world, mut saves: Mut<Saves>| saves.save_slot(world, "Slot1"))?;
///     Ok(())
/// }
/// ```
///
/// While it is at work it is out of the world, so a model, a spawner, or an observer that a load
/// sets off cannot use it.
#[derive(Resource, Debug)]
pub struct Saves(pub(crate) Option<Box<SaveManager<Bevy>>>);

/// Named managers next to the app's own, such as one for a profile. The plugin ticks them, finishes
/// their writes on exit, and sends a [`PoolFinished`](crate::PoolFinished) for what ends.
///
/// Take it out of one app and insert it in the next, and its managers keep what they know.
///
/// ```
/// # use {bevy_app::prelude::*, pulse_bevy::{SavePool, prelude::*}};
/// let mut settings = Settings::default();
/// settings.set_enable_global_manager_pool(true);
/// let pool = ManagerPool::new(settings, |_name, builder| builder.slots(Slots::in_memory()))?;
///
/// let mut app = App::new();
/// app.insert_resource(SavePool::from(pool));
/// app.world_mut().resource_mut::<SavePool>().get_or_create("profile")?.start(Save::slot("Profile"));
/// # Ok::<(), SaveError>(())
/// ```
#[derive(Resource, Debug)]
pub struct SavePool(pub(crate) Option<Box<ManagerPool<Bevy>>>);

impl From<ManagerPool<Bevy>> for SavePool {
    fn from(pool: ManagerPool<Bevy>) -> Self {
        Self(Some(Box::new(pool)))
    }
}

const AT_WORK: &str = "a save hook cannot use the manager that is calling it";

macro_rules! lends {
    ($resource:ty => $inner:ty) => {
        impl Deref for $resource {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                self.0.as_ref().expect(AT_WORK)
            }
        }

        impl DerefMut for $resource {
            fn deref_mut(&mut self) -> &mut $inner {
                self.0.as_mut().expect(AT_WORK)
            }
        }
    };
}

lends!(Saves => SaveManager<Bevy>);
lends!(SavePool => ManagerPool<Bevy>);

/// What [`Saves`] was doing at its last tick. It counts as changed only when it has.
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// fn show_progress(progress: Res<SaveProgress>) {
///     if let Some(running) = progress.running() {
///         println!("{}: {:.0}%", running.operation, running.fraction * 100.0);
///     }
/// }
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub struct SaveProgress {
    status: Status,
    running: Option<Progress>,
    /// How many calls are changing the world for a manager. An observer of one may start another.
    restorers: u32,
}

impl SaveProgress {
    pub(crate) const IDLE: Self = Self { status: Status::Idle, running: None, restorers: 0 };

    pub(crate) fn of(manager: &SaveManager<Bevy>) -> Self {
        Self { status: manager.status(), running: manager.progress(), restorers: 0 }
    }

    pub(crate) fn set_restoring(&mut self, is_restoring: bool) {
        self.restorers = self.restorers.saturating_add_signed(if is_restoring { 1 } else { -1 });
    }

    /// Whether it is idle, saving or loading.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The operation that has begun and not ended, with its phase and how far it has got.
    pub fn running(&self) -> Option<Progress> {
        self.running
    }
}

/// A run condition: a save is being written. The game may go on meanwhile.
pub fn is_saving(progress: Option<Res<SaveProgress>>) -> bool {
    progress.is_some_and(|progress| progress.status == Status::Saving)
}

/// A run condition: a load is under way. It can take several frames, in which the world is a mix
/// of two games, so keep gameplay out of those:
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// # fn fight() {}
/// App::new().add_systems(Update, fight.run_if(not(is_loading)));
/// ```
///
/// For an observer it also holds whenever Pulse itself changes the world between loads, as when it
/// removes a dead enemy from a level that has just been built. So it tells Pulse's changes from the
/// game's.
pub fn is_loading(progress: Option<Res<SaveProgress>>) -> bool {
    progress.is_some_and(|progress| progress.status == Status::Loading || progress.restorers > 0)
}

/// A run condition: the game is in play and has not blocked saving, and no load has stopped halfway.
pub fn can_save(saves: Option<Res<Saves>>) -> bool {
    saves.is_some_and(|saves| saves.can_save().is_ok())
}
