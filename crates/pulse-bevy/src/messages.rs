//! What the game asks for, and what it hears back.

use std::{ops::Deref, sync::Arc};

use bevy_app::App;
use bevy_ecs::prelude::*;
use pulse_core::{Finished, Load, Operation, Report, Request, Save, SaveError, Ticket};

/// Asks for a save or a load. Write it as a message, or trigger it.
///
/// Requests end in the order in which they were made, each in one
/// [`Saved`], [`SaveFailed`], [`Loaded`] or [`LoadFailed`], which is both written as a message and
/// triggered. To tell which request that answers, get a ticket from `Saves::start` instead.
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// fn ask(mut requests: MessageWriter<SaveRequest>) {
///     requests.write(SaveRequest::save("Quick"));
///     requests.write(SaveRequest::new(Load::latest()));
/// }
/// ```
#[derive(Message, Event, Clone, Debug)]
pub struct SaveRequest(Request);

impl SaveRequest {
    /// Any [`Save`] or [`Load`].
    pub fn new(request: impl Into<Request>) -> Self {
        Self(request.into())
    }

    /// Saves to a slot.
    pub fn save(slot: impl AsRef<str>) -> Self {
        Self::new(Save::slot(slot))
    }

    /// Loads a slot.
    pub fn load(slot: impl AsRef<str>) -> Self {
        Self::new(Load::slot(slot))
    }

    /// A system that makes this request each time that it runs, as for a key or for `Startup`.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, pulse_bevy::prelude::*};
    /// App::new().add_systems(Startup, SaveRequest::new(Load::latest()).system());
    /// ```
    pub fn system(self) -> impl FnMut(MessageWriter<Self>) {
        move |mut requests| _ = requests.write(self.clone())
    }

    /// What it asks for.
    pub fn request(&self) -> &Request {
        &self.0
    }
}

macro_rules! successes {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Message, Event, Clone, Debug)]
        pub struct $name(Arc<Finished>);

        impl Deref for $name {
            type Target = Finished;

            fn deref(&self) -> &Finished {
                &self.0
            }
        }
    )*};
}

successes! {
    /// A save is complete: on the disk, if it was to a slot.
    Saved;
    /// A load or a new game is complete. Entities that are not there yet get their state as they
    /// appear.
    Loaded;
    /// A checkpoint has been made.
    Checkpointed;
    /// The game has gone back, or forward, to a checkpoint.
    Rewound;
    /// Entities that appeared between loads have got their saved state, or there was a problem
    /// with something that came or went.
    Arrived;
}

macro_rules! failures {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Message, Event, Clone, Debug)]
        pub struct $name(Arc<Finished>);

        impl $name {
            /// The ticket of its request.
            pub fn ticket(&self) -> Option<Ticket> {
                self.0.ticket()
            }

            /// Why it failed.
            pub fn error(&self) -> &SaveError {
                self.0.error().expect("a failure is made only from an error")
            }

            /// Its report.
            pub fn report(&self) -> &Report {
                self.0.report()
            }
        }
    )*};
}

failures! {
    /// A save was refused, has failed or was aborted. Its slot is as it was.
    SaveFailed;
    /// A load has failed or was aborted. For a slot that does not exist, the error's kind is
    /// `NoSave`.
    LoadFailed;
}

/// An operation of a manager in the [`SavePool`](crate::SavePool) has ended, well or not.
#[derive(Message, Event, Clone, Debug)]
pub struct PoolFinished(Arc<(String, Finished)>);

impl PoolFinished {
    /// The name of the manager.
    pub fn manager(&self) -> &str {
        &self.0.0
    }

    /// What has ended, and how.
    pub fn finished(&self) -> &Finished {
        &self.0.1
    }
}

pub(crate) fn register(app: &mut App) {
    app.add_message::<SaveRequest>()
        .add_message::<Saved>()
        .add_message::<SaveFailed>()
        .add_message::<Loaded>()
        .add_message::<LoadFailed>()
        .add_message::<Checkpointed>()
        .add_message::<Rewound>()
        .add_message::<Arrived>()
        .add_message::<PoolFinished>()
        // One queue keeps the order between requests of both forms.
        .add_observer(|request: On<SaveRequest>, mut queue: MessageWriter<SaveRequest>| {
            queue.write(request.clone());
        });
}

pub(crate) fn announce(world: &mut World, finished: Finished) {
    let operation = finished.report().operation();
    let failed = finished.error().is_some();
    let finished = Arc::new(finished);
    match (operation, failed) {
        (Operation::Save, false) => send(world, Saved(finished)),
        (Operation::Checkpoint, false) => send(world, Checkpointed(finished)),
        (Operation::Save | Operation::Checkpoint, true) => send(world, SaveFailed(finished)),
        (Operation::Load | Operation::NewGame, false) => send(world, Loaded(finished)),
        (Operation::Rewind, false) => send(world, Rewound(finished)),
        (Operation::Load | Operation::NewGame | Operation::Rewind, true) => {
            send(world, LoadFailed(finished))
        }
        _ => send(world, Arrived(finished)),
    }
}

pub(crate) fn announce_from_pool(world: &mut World, finished: (String, Finished)) {
    send(world, PoolFinished(Arc::new(finished)));
}

fn send<E: Message + for<'a> Event<Trigger<'a>: Default> + Clone>(world: &mut World, news: E) {
    world.write_message(news.clone());
    world.trigger(news);
    world.flush();
}
