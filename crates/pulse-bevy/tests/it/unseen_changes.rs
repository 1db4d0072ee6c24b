//! Changes that Bevy's change detection does not see.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use crate::game::*;

#[derive(Default, Serialize, Deserialize)]
struct Drawer(Mutex<u32>);

/// Nothing in its own definition shows the lock.
#[derive(Component, Serialize, Deserialize, SaveData)]
#[save(class = "test.Desk")]
struct Desk(Vec<Drawer>);

/// Nothing that serde shows is the atomic.
#[derive(Component, Serialize, Deserialize, SaveData)]
#[serde(transparent)]
#[save(class = "test.Hits")]
struct Hits(AtomicU32);

#[derive(Component, Serialize, Deserialize)]
struct Visits(AtomicU32);

fn built_as(editor: bool) -> App {
    let mut settings = Settings::default();
    settings.set_editor(editor);
    let mut app = game(&Slots::in_memory());
    app.configure_saves(|it| it.settings(settings));
    app
}

#[test]
fn components_with_locks_or_atomics_are_captured_by_every_save() {
    let mut app = built_as(false);
    app.save_component::<Desk>().save_component::<Hits>();
    app.save_foreign_component::<Visits>(save_class!("test.Visits"));
    app.spawn((Saveable::named("desk"), Desk(vec![Drawer::default()])));
    app.spawn((Saveable::named("target"), Hits(0.into())));
    app.spawn((Saveable::named("inn"), Visits(0.into())));
    app.spawn((Saveable::named("rock"), Health(1)));
    let swap = |app: &mut App, new: u32| {
        let desk = app.the("desk");
        let drawer = &app.world().get::<Desk>(desk).unwrap().0[0];
        let in_drawer = std::mem::replace(&mut *drawer.0.lock().unwrap(), new);
        let hits = app.edit("target").get::<Hits>().unwrap().0.swap(new, Relaxed);
        let visits = app.edit("inn").get::<Visits>().unwrap().0.swap(new, Relaxed);
        [in_drawer, hits, visits]
    };
    app.save("Slot");
    for round in 1..3 {
        swap(&mut app, round);
        assert_eq!(app.save("Slot").objects(ObjectCount::Captured), 3);
    }
    swap(&mut app, 0);
    app.load("Slot");
    assert_eq!(swap(&mut app, 0), [2; 3]);
}

#[test]
fn an_editor_build_saves_and_reports_a_write_that_bypassed_change_detection() {
    let mut app = built_as(true);
    app.spawn((Saveable::named("hero"), Transform::IDENTITY, Health(1)));
    app.save("Slot");
    app.edit("hero").get_mut::<Health>().unwrap().bypass_change_detection().0 = 2;
    let report = app.save("Slot");
    let [problem] = report.problems() else { panic!("{report}") };
    assert!(problem.class() == Some("test.Health") && problem.message().contains("set_changed"));

    app.edit("hero").get_mut::<Transform>().unwrap().bypass_change_detection().scale.x = 3.0;
    assert_eq!(app.save("Slot").problems().len(), 1);
    app.edit("hero").insert(Health(0));
    app.load("Slot");
    assert_eq!(app.get("hero"), Some(Health(2)));
}

#[test]
fn the_order_of_a_hash_map_is_not_reported_as_a_change() {
    #[derive(Component, Serialize, Deserialize)]
    struct Prices(HashMap<u32, u32>);

    let mut app = built_as(true);
    app.save_foreign_component::<Prices>(save_class!("test.Prices"));
    app.spawn((Saveable::named("shop"), Prices((0..50).zip(50..).collect())));
    app.save("Slot");
    app.save("Slot");
    assert_eq!(app.journal().problems, []);
}
