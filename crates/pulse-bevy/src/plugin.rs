//! The plugin and its systems.

use bevy_app::{OnAppExitSystems, prelude::*};
use bevy_camera::visibility::VisibilitySystems;
use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_state::state::{StateTransition, StateTransitionSystems};
use bevy_transform::TransformSystems;
use pulse_core::{Finished, ManagerPool, SaveManager, Slots};

use crate::{
    Bevy, Loaded, SaveAppExt, SavePool, SaveProgress, SaveRequest, Saves, app::build_manager,
    autosave, lifecycle, messages, saveable::resolve_waiting,
};

/// Saves and loads the app's world, a little each frame.
///
/// ```no_run
/// # use {bevy_app::prelude::*, pulse_bevy::prelude::*};
/// App::new().add_plugins(PulsePlugin::new(Slots::for_game("Studio", "Title")?)).run();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The manager is built once all plugins are. If the settings or registrations are wrong, the
/// error goes to the app's error handler before `Startup`.
#[derive(Clone, Debug)]
pub struct PulsePlugin {
    slots: Slots,
}

impl PulsePlugin {
    /// Keeps the saves in `slots`.
    pub fn new(slots: Slots) -> Self {
        Self { slots }
    }
}

/// The systems of [`PulsePlugin`], in the order of a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveSystems {
    /// In `RunFixedMainLoop`, before the fixed schedules: gives the entities from `Startup` and
    /// `OnEnter` their saved state before gameplay sees them.
    Restore,
    /// In `PostUpdate`: counts down to the next [`Autosave`](crate::Autosave). Give it a run
    /// condition, so that a menu is never saved.
    Autosave,
    /// In `PostUpdate`, before transforms and visibility are propagated: takes the requests, works
    /// on them, restores new entities, and announces what has ended.
    Tick,
    /// In `Last`, after `OnAppExitSystems`: on `AppExit`, runs what is left to its end.
    Finish,
}

impl Plugin for PulsePlugin {
    fn build(&self, app: &mut App) {
        use StateTransitionSystems::{DependentTransitions, EnterSchedules};

        let late = (SaveSystems::Autosave, SaveSystems::Tick)
            .chain()
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate);
        let early = SaveSystems::Restore.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop);
        // Creating that schedule here would keep `StatesPlugin` from ordering it.
        bevy_state::state::setup_state_transitions_in_world(app.world_mut());
        messages::register(app);
        app.configure_saves(|builder| builder.slots(self.slots.clone()))
            .insert_resource(SaveProgress::IDLE)
            .init_resource::<lifecycle::Traffic>()
            .init_resource::<Unread>()
            .configure_sets(RunFixedMainLoop, early)
            .configure_sets(PostUpdate, late)
            .configure_sets(Last, SaveSystems::Finish.after(OnAppExitSystems))
            .add_systems(PreStartup, build_manager)
            .add_systems(StateTransition, lifecycle::begin_transition.before(DependentTransitions))
            .add_systems(StateTransition, lifecycle::end_transition.after(EnterSchedules))
            .add_systems(
                RunFixedMainLoop,
                (resolve_waiting, restore).chain().in_set(SaveSystems::Restore),
            )
            // An autosave gives way to what the game has asked for in the same frame.
            .add_systems(
                PostUpdate,
                (take_requests.map(drop), autosave::count_down)
                    .chain()
                    .in_set(SaveSystems::Autosave),
            )
            .add_systems(PostUpdate, (resolve_waiting, tick).chain().in_set(SaveSystems::Tick))
            .add_systems(Last, finish.run_if(on_message::<AppExit>).in_set(SaveSystems::Finish))
            .add_observer(|_: On<Loaded>, autosave: Option<ResMut<crate::Autosave>>| {
                autosave.into_iter().for_each(|mut autosave| autosave.restart());
            });
    }

    // After every plugin's `finish`, and before the first `OnEnter`, which precedes `PreStartup`.
    fn cleanup(&self, app: &mut App) {
        crate::app::try_to_build_manager(app.world_mut());
    }
}

/// Shared by the systems that take requests, so that none is taken twice.
#[derive(Resource, Default)]
struct Unread(MessageCursor<SaveRequest>);

/// Queues the new requests, and returns whether there were any.
fn take_requests(world: &mut World) -> bool {
    let mut unread = world.resource::<Unread>().0.clone();
    let requests = Vec::from_iter(unread.read(world.resource()).map(|it| it.request().clone()));
    world.resource_mut::<Unread>().0 = unread;
    let any = !requests.is_empty();
    match world.get_resource_mut::<Saves>() {
        Some(mut saves) => requests.into_iter().for_each(|request| _ = saves.start(request)),
        None if any => tracing::error!("cannot save or load: the save manager could not be built"),
        None => {}
    }
    any
}

fn restore(world: &mut World) {
    // A load that is asked for at the start then keeps gameplay out of the very first frame.
    take_requests(world);
    drive(world, SaveManager::receive, |_, _| Vec::new());
}

fn tick(world: &mut World) {
    take_requests(world);
    drive(world, SaveManager::tick, ManagerPool::tick);
}

fn finish(world: &mut World) {
    /// An observer may answer one request with another, as when it saves elsewhere after a
    /// failure. One that always does must not keep the game from closing.
    const ROUNDS: usize = 8;

    take_requests(world);
    for _ in 0..ROUNDS {
        drive(world, SaveManager::finish, |pool, world| {
            let mut all = Vec::new();
            for (name, manager) in pool.iter_mut() {
                all.extend(manager.finish(world).into_iter().map(|it| (name.to_owned(), it)));
            }
            all
        });
        if !take_requests(world) {
            break;
        }
    }
}

fn drive(
    world: &mut World,
    main: fn(&mut SaveManager<Bevy>, &mut World) -> Vec<Finished>,
    pooled: impl Fn(&mut ManagerPool<Bevy>, &mut World) -> Vec<(String, Finished)>,
) {
    let ended = world.try_resource_scope(|world, mut saves: Mut<Saves>| {
        let ended = main(&mut saves, world);
        world.resource_mut::<SaveProgress>().set_if_neq(SaveProgress::of(&saves));
        ended
    });
    ended.into_iter().flatten().for_each(|it| messages::announce(world, it));

    let ended = world.try_resource_scope(|world, mut pool: Mut<SavePool>| pooled(&mut pool, world));
    ended.into_iter().flatten().for_each(|it| messages::announce_from_pool(world, it));
}
