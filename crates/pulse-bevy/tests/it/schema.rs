use pulse_bevy::prelude::*;

#[test]
fn the_schema_lock_of_the_built_in_classes_holds() {
    // The link-time set has the classes of the other tests.
    let manager = SaveManager::<Bevy>::builder().without_linked().build().unwrap();
    manager.schema_lock().check(concat!(env!("CARGO_MANIFEST_DIR"), "/schema.lock")).unwrap();
}

#[test]
fn a_lock_from_before_a_built_in_class_was_added_still_holds() {
    use crate::game::{Coins, game};

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("schema.lock");
    let lock_of = |register: fn(&mut bevy_app::App) -> &mut bevy_app::App| {
        let mut app = game(&Slots::in_memory());
        register(app.configure_saves(|it| it.without_linked())).build_saves().unwrap();
        app.world().resource::<Saves>().schema_lock()
    };
    lock_of(|app| app).update(&file).unwrap();
    lock_of(|app| app.save_clocks()).check(&file).unwrap();
    let error = lock_of(|app| app.save_resource::<Coins>()).check(&file).unwrap_err().to_string();
    assert!(error.contains("test.Coins") && !error.contains("AbsentResources"), "{error}");
}
