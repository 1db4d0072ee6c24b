//! Requests, answers, progress, autosaves, exit and the pool.

use std::{sync::Mutex, time::Duration};

use pulse_bevy::{PoolFinished, SavePool};
use pulse_core::{Operation, Task};

use crate::game::*;

fn read<M: Message + Clone>(app: &App) -> Vec<M> {
    let messages = app.world().resource::<Messages<M>>();
    messages.get_cursor().read(messages).cloned().collect()
}

fn slot_names(slots: &Slots) -> Vec<String> {
    let mut names =
        Vec::from_iter(slots.list().unwrap().iter().map(|it| it.name().as_str().to_owned()));
    names.sort();
    names
}

#[test]
fn requests_of_both_forms_run_once_in_order_and_are_answered_in_both_forms() {
    let mut app = game(&Slots::in_memory());
    app.world_mut().write_message(SaveRequest::load("Slot"));
    app.world_mut().trigger(SaveRequest::save("Slot"));
    app.world_mut().write_message(SaveRequest::load("Slot"));
    app.update();
    assert_eq!(read::<LoadFailed>(&app)[0].error().kind(), SaveErrorKind::NoSave);
    (0..10).for_each(|_| app.update());
    let ends =
        Vec::from_iter(app.journal().ends.drain(..).map(|it| it.ok().map(|it| it.operation())));
    assert_eq!(ends, [None, Some(Operation::Save), Some(Operation::Load)]);

    let ticket = app.world_mut().resource_mut::<Saves>().start(Save::memory());
    while app.journal().ends.is_empty() {
        app.update();
    }
    let saved = read::<Saved>(&app);
    assert!(saved.iter().any(|it| it.ticket() == Some(ticket) && it.game().is_some()));
}

#[test]
fn a_sliced_load_shows_its_progress_and_holds_gameplay_back() {
    let slots = Slots::in_memory();
    let mut first = game(&slots);
    for number in 0..300 {
        first.spawn((Saveable::spawned(SaveId::from_u128(number), "rat"), Health(1)));
    }
    first.save("Slot");

    let mut second = game(&slots);
    let play = |rats: Query<&Health>| assert_eq!(rats.iter().map(|it| it.0).sum::<u32>(), 300);
    second.configure_saves(|it| it.frame_budget(Some(Duration::ZERO)));
    second.add_systems(Update, play.run_if(not(is_loading)));
    second.world_mut().write_message(SaveRequest::load("Slot"));
    let mut fractions = Vec::new();
    while second.journal().ends.is_empty() {
        second.update();
        fractions.extend(second.world().resource::<SaveProgress>().running().map(|it| it.fraction));
    }
    assert!(fractions.len() > 3 && fractions.is_sorted(), "{fractions:?}");
    assert_eq!(second.world().resource::<SaveProgress>().status(), Status::Idle);
    second.update();
}

#[test]
fn autosaves_go_round_their_ring_and_wait_while_saving_is_blocked() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    let mut autosave = Autosave::every(10 * FRAME).with_ring("Auto", 2);
    autosave.metadata_mut().label = Some("The mill".into());
    app.insert_resource(autosave).spawn(Saveable::named("hero"));
    let run = |app: &mut App, frames| {
        (0..frames).for_each(|_| app.update());
        app.journal().ends.drain(..).map(Result::unwrap).count()
    };
    assert_eq!((run(&mut app, 9), run(&mut app, 26)), (0, 3));
    assert_eq!(slot_names(&slots).len(), 2);
    assert_eq!(slots.list().unwrap()[0].metadata().unwrap().label.as_deref(), Some("The mill"));

    app.world_mut().resource_mut::<Saves>().block_saving("a cutscene");
    assert_eq!(run(&mut app, 30), 0);
    assert_eq!(app.world_mut().run_system_cached::<bool, _, _>(can_save).ok(), Some(false));
    app.world_mut().resource_mut::<Saves>().unblock_saving("a cutscene");
    assert_eq!(run(&mut app, 8), 1);

    app.ask(SaveRequest::new(Load::latest())).unwrap();
    assert_eq!(app.world().resource::<Autosave>().remaining(), 10 * FRAME);
}

#[test]
fn no_autosave_is_written_after_a_load_that_was_aborted_halfway() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    app.configure_saves(|it| it.frame_budget(Some(Duration::ZERO)));
    let rats = [1, 2, 3].map(|it| app.spawn(Saveable::spawned(SaveId::from_u128(it), "rat")));
    app.save("Slot");
    rats.into_iter().for_each(|rat| _ = app.world_mut().despawn(rat));
    let ticket = app.world_mut().resource_mut::<Saves>().start(Load::slot("Slot"));
    app.insert_resource(Autosave::every(FRAME));
    while app.all(SaveId::from_u128(1)).is_empty() {
        app.update();
    }
    assert!(app.world_mut().resource_mut::<Saves>().abort(ticket));
    (0..10).for_each(|_| app.update());
    assert_eq!(slot_names(&slots), ["Slot"]);
}

#[test]
fn exit_finishes_the_write_in_flight_and_a_save_asked_for_on_the_way_out() {
    let folder = tempfile::tempdir().unwrap();
    let slots = Slots::open(&folder).unwrap();
    let (mut app, never_run) = (game(&slots), Mutex::new(Vec::new()));
    app.configure_saves(|it| it.worker(move |task: Task| never_run.lock().unwrap().push(task)));
    let last_words = |mut it: MessageWriter<SaveRequest>| _ = it.write(SaveRequest::save("Exit"));
    app.add_systems(
        Last,
        last_words.run_if(on_message::<AppExit>).in_set(bevy_app::OnAppExitSystems),
    );
    app.world_mut().write_message(SaveRequest::save("Flight"));
    (0..3).for_each(|_| app.update());
    assert_eq!(app.world_mut().run_system_cached::<bool, _, _>(is_saving).ok(), Some(true));
    assert!(slot_names(&slots).is_empty());

    app.world_mut().write_message(AppExit::Success);
    app.update();
    assert_eq!(slot_names(&slots), ["Exit", "Flight"]);
    assert_eq!(read::<Saved>(&app).len(), 2);
}

#[test]
fn a_pooled_manager_is_ticked_and_outlives_its_app() {
    let mut settings = Settings::default();
    settings.set_enable_global_manager_pool(true);
    let pool = ManagerPool::new(settings, |_, it| it.worker(Task::run).part::<Health>()).unwrap();
    let mut first = game(&Slots::in_memory());
    first.insert_resource(SavePool::from(pool));
    let cave = first.level("cave", &["bat"]);
    first
        .world_mut()
        .resource_mut::<SavePool>()
        .get_or_create("run")
        .unwrap()
        .start(Save::memory());
    while read::<PoolFinished>(&first).is_empty() {
        first.update();
    }
    assert_eq!(read::<PoolFinished>(&first)[0].manager(), "run");
    assert!(first.journal().ends.is_empty());
    first.edit("bat").insert(Health(3));
    first.world_mut().despawn(cave);

    let mut second = game(&Slots::in_memory());
    second.insert_resource(first.world_mut().remove_resource::<SavePool>().unwrap());
    second.level("cave", &["bat"]);
    second.update();
    assert_eq!(second.get("bat"), Some(Health(3)));
}

#[test]
fn a_mistake_in_the_settings_is_returned_or_goes_to_the_error_handler() {
    static HANDLED: Mutex<String> = Mutex::new(String::new());

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pulse.toml");
    std::fs::write(&file, "max_stored_report = 3").unwrap();
    let start = || {
        let mut app = game(&Slots::in_memory());
        app.configure_saves(|it| it.settings_file(&file));
        app
    };
    assert_eq!(start().build_saves().err().map(|it| it.kind()), Some(SaveErrorKind::Setup));

    let mut app = start();
    app.set_error_handler(|error, _| *HANDLED.lock().unwrap() = error.to_string());
    app.world_mut().write_message(SaveRequest::save("Slot"));
    app.run();
    assert!(HANDLED.lock().unwrap().contains("max_stored_reports"));
}

#[test]
fn an_autosave_does_not_overtake_a_load_that_is_asked_for_in_its_frame() {
    let mut app = game(&Slots::in_memory());
    app.spawn((Saveable::named("hero"), Health(10)));
    app.save("Slot");
    app.edit("hero").insert(Health(0));
    let respawn = |mut autosave: ResMut<Autosave>, mut requests: MessageWriter<SaveRequest>| {
        autosave.make_due();
        requests.write(SaveRequest::new(Load::latest()));
    };
    app.insert_resource(Autosave::every(1000 * FRAME))
        .add_systems(Update, respawn.run_if(run_once));
    (0..5).for_each(|_| app.update());
    assert_eq!(app.get("hero"), Some(Health(10)));
}
