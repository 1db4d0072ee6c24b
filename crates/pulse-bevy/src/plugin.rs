//! The plugin and its systems.

use bevy_app::{OnAppExitSystems, prelude::*};
use bevy_camera::visibility::VisibilitySystems;
use bevy_ecs::prelude::*;
use bevy_state::state::{FreelyMutableState, States};
use bevy_transform::TransformSystems;
use pulse_core::{Finished, ManagerPool, Operation, SaveManager, Slots};

use crate::{
    Bevy, EnteredBy, Loaded, SaveAppExt, SavePool, SaveProgress, Saves,
    app::build_manager,
    autosave, background, clocks, entities, in_play, lifecycle, messages, requests, resource,
    slot_list::{self, SlotList},
    standby::Standby,
    states::{self, DirectedLoad, Director, Phase, Play, PlayStates},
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
    states: PlayStates,
}

impl PulsePlugin {
    /// Keeps the saves in `slots`.
    pub fn new(slots: Slots) -> Self {
        Self { slots, states: PlayStates::default() }
    }

    /// Says which state is play. Saves are then refused in every other, so that none holds a title
    /// screen, and one that is asked for as play is left holds the game as it was played.
    ///
    /// Every load and new game enters this state anew, from wherever the app is. So what `OnEnter`
    /// builds has to go on exit, as by `DespawnOnExit`. A game that is taken down outside play is over:
    /// if the app enters play again by itself, the entities start afresh.
    ///
    /// ```
    /// # use {bevy_state::prelude::*, pulse_bevy::prelude::*};
    /// # #[derive(States, Clone, Debug, PartialEq, Eq, Hash)]
    /// # enum Screen { Loading, Playing, Paused }
    /// let plugin = PulsePlugin::new(Slots::in_memory())
    ///     .playing_in(Screen::Playing)
    ///     .also_playing_in(Screen::Paused)
    ///     .loading_in(Screen::Loading);
    /// ```
    #[must_use]
    pub fn playing_in(mut self, state: impl FreelyMutableState) -> Self {
        self.states.set_first(state);
        self
    }

    /// Adds a state in which the game can be saved, such as a pause. It may be a computed state.
    #[must_use]
    pub fn also_playing_in(mut self, state: impl States) -> Self {
        self.states.add(state);
        self
    }

    /// Has loads and new games go to this state first. They go on once the game has moved from there
    /// into play, and fail if it moves anywhere else.
    #[must_use]
    pub fn loading_in(mut self, state: impl FreelyMutableState) -> Self {
        self.states.set_loading(state);
        self
    }

    /// Has a load keep to its frame budget after it has changed state, for a very large world. The
    /// game's systems then need the condition [`in_play`](crate::in_play).
    ///
    /// Otherwise the rest is done in the frame that builds the level, before any of them runs.
    #[must_use]
    pub fn loading_over_frames(mut self) -> Self {
        self.states.loads_over_frames = true;
        self
    }
}

/// The systems of [`PulsePlugin`], in the order of a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveSystems {
    /// In `RunFixedMainLoop`, before the fixed schedules: gives the entities from `Startup` and
    /// `OnEnter` their saved state before gameplay sees them.
    Restore,
    /// In `PostUpdate`: counts down to the next [`Autosave`](crate::Autosave).
    Autosave,
    /// In `PostUpdate`, before transforms and visibility are propagated: takes the requests, works
    /// on them, restores new entities, and announces what has ended.
    Tick,
    /// In `Last`, after `OnAppExitSystems`: on `AppExit`, runs what is left to its end.
    Finish,
}

/// Runs only when the game [asks](crate::SaveCommandsExt::apply_saved_state).
#[derive(bevy_ecs::schedule::ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ApplySavedState;

impl Plugin for PulsePlugin {
    fn build(&self, app: &mut App) {
        let late = (SaveSystems::Autosave, SaveSystems::Tick)
            .chain()
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate);
        let early = SaveSystems::Restore.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop);
        states::add_systems(app);
        messages::register(app);
        entities::register(app);
        app.configure_saves(|builder| builder.slots(self.slots.clone()).load_director(Director))
            .insert_resource(Play::new(self.states.clone()))
            .init_resource::<EnteredBy>()
            .init_resource::<DirectedLoad>()
            .init_resource::<Standby>()
            .init_resource::<SlotList>()
            .insert_resource(SaveProgress::IDLE)
            .init_resource::<lifecycle::Traffic>()
            .init_resource::<requests::Unread>()
            .configure_sets(RunFixedMainLoop, early)
            .configure_sets(PostUpdate, late)
            .configure_sets(Last, SaveSystems::Finish.after(OnAppExitSystems))
            .add_systems(PreStartup, build_manager)
            .add_systems(
                RunFixedMainLoop,
                (entities::identify(), restore).chain().in_set(SaveSystems::Restore),
            )
            // A load gives the entities their state itself, in an order that this must not disturb.
            .add_systems(
                ApplySavedState,
                (entities::identify(), receive).chain().run_if(not(crate::is_loading)),
            )
            // An autosave gives way to what the game has asked for in the same frame.
            .add_systems(
                PostUpdate,
                (requests::take.map(drop), autosave::has_a_game.pipe(autosave::count_down))
                    .chain()
                    .in_set(SaveSystems::Autosave),
            )
            .add_systems(
                PostUpdate,
                clocks::count_play_time.run_if(in_play).before(SaveSystems::Tick),
            )
            .add_systems(
                PostUpdate,
                (entities::identify(), tick, background::deliver, slot_list::keep_current)
                    .chain()
                    .in_set(SaveSystems::Tick),
            )
            .add_systems(Last, finish.run_if(on_message::<AppExit>).in_set(SaveSystems::Finish))
            .add_observer(autosave::try_again)
            .add_observer(|_: On<Loaded>, autosave: Option<ResMut<crate::Autosave>>| {
                if let Some(mut autosave) = autosave {
                    autosave.restart();
                }
            });
    }

    // After every plugin's `finish`, and before the first `OnEnter`, which precedes `PreStartup`.
    fn cleanup(&self, app: &mut App) {
        crate::app::try_to_build_manager(app.world_mut());
    }
}

fn restore(world: &mut World) {
    resource::note_first_values(world);
    // A load that is asked for at the start then keeps gameplay out of the very first frame.
    requests::take(world);
    let work = if states::take_last_steps(world) { tick_at_once } else { SaveManager::receive };
    drive(world, work, |_, _| Vec::new());
}

fn receive(world: &mut World) {
    drive(world, SaveManager::receive, |_, _| Vec::new());
}

fn tick_at_once(manager: &mut SaveManager<Bevy>, world: &mut World) -> Vec<Finished> {
    let budget = manager.frame_budget();
    manager.set_frame_budget(None);
    let ended = manager.tick(world);
    manager.set_frame_budget(budget);
    ended
}

fn tick(world: &mut World) {
    requests::take(world);
    drive(world, SaveManager::tick, ManagerPool::tick);
}

fn finish(world: &mut World) {
    /// An observer may answer one request with another, as when it saves elsewhere after a
    /// failure. One that always does must not keep the game from closing.
    const ROUNDS: usize = 8;

    requests::take(world);
    autosave::save_on_quit(world);
    for _ in 0..ROUNDS {
        drive(world, SaveManager::finish, |pool, world| {
            let mut all = Vec::new();
            for (name, manager) in pool.iter_mut() {
                all.extend(manager.finish(world).into_iter().map(|it| (name.to_owned(), it)));
            }
            all
        });
        if !requests::take(world) {
            break;
        }
    }
    world.resource_mut::<Standby>().discard();
}

pub(crate) fn drive(
    world: &mut World,
    main: fn(&mut SaveManager<Bevy>, &mut World) -> Vec<Finished>,
    pooled: impl Fn(&mut ManagerPool<Bevy>, &mut World) -> Vec<(String, Finished)>,
) {
    let ended = world.try_resource_scope(|world, mut saves: Mut<Saves>| {
        let ended = main(&mut saves, world);
        let is_hidden = world.resource::<Standby>().owns(saves.progress().map(|it| it.ticket));
        let progress = if is_hidden { SaveProgress::IDLE } else { SaveProgress::of(&saves) };
        world.resource_mut::<SaveProgress>().set_if_neq(progress);
        ended
    });
    for finished in ended.into_iter().flatten() {
        handle_finished(world, finished);
    }
    // The standby save must not be written over a newer save, nor once its game has been left.
    let running = world.resource::<SaveProgress>().running();
    if running.is_some_and(|it| it.operation != Operation::Checkpoint)
        || world.resource::<Play>().phase == Phase::Outside
    {
        world.resource_mut::<Standby>().discard();
    }

    let ended = world.try_resource_scope(|world, mut pool: Mut<SavePool>| pooled(&mut pool, world));
    for finished in ended.into_iter().flatten() {
        messages::announce_from_pool(world, finished);
    }
}

fn handle_finished(world: &mut World, finished: Finished) {
    if world.resource::<Standby>().owns(finished.ticket()) {
        return Standby::keep_finished(world, finished);
    }
    let operation = finished.report().operation();
    // A checkpoint is not on the disk, and so does not stand in for the standby save.
    if finished.ticket().is_some()
        && finished.error().is_none()
        && operation != Operation::Checkpoint
    {
        world.resource_mut::<Standby>().discard();
    }
    if matches!(operation, Operation::Load | Operation::NewGame | Operation::Rewind) {
        world.resource_mut::<DirectedLoad>().end();
    }
    messages::announce(world, finished);
}
