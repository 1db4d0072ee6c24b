//! The list of slots, and what Continue takes for a game.

use std::{
    io,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use pulse_core::store::{Listed, Revision, Storage, WriteOptions};

use crate::game::*;

/// Runs frames until the list has these names.
#[track_caller]
fn await_list(app: &mut App, expected: &[&str]) {
    let start = Instant::now();
    loop {
        app.update();
        let list = app.world().resource::<SlotList>();
        let names = Vec::from_iter(list.iter().map(|slot| slot.name().as_str()));
        if list.is_ready() && names == expected {
            return;
        }
        assert!(start.elapsed() < Duration::from_secs(30), "{names:?} is not {expected:?}");
        std::thread::yield_now();
    }
}

#[test]
fn the_list_follows_saves_and_deletions() {
    let slots = Slots::in_memory();
    slots.write("Old", &SaveGame::new()).unwrap();
    let mut app = game(&slots);
    await_list(&mut app, &["Old"]);
    app.save("New");
    await_list(&mut app, &["New", "Old"]);
    slots.delete("Old").unwrap();
    await_list(&mut app, &["New"]);
}

#[test]
fn a_refresh_finds_what_another_program_has_written() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = game(&Slots::open(&folder).unwrap());
    await_list(&mut app, &[]);
    let changed_at = |app: &App| app.world().resource_ref::<SlotList>().last_changed();
    let before = changed_at(&app);
    Slots::open(&folder).unwrap().write("Synced", &SaveGame::new()).unwrap();
    app.frames(3);
    assert_eq!(changed_at(&app), before);

    app.world_mut().resource_mut::<SlotList>().refresh();
    await_list(&mut app, &["Synced"]);
}

#[test]
fn a_system_gets_the_result_of_a_call_in_the_background_once() {
    #[derive(Resource, Default)]
    struct Answers(Vec<bool>);

    let slots = Slots::in_memory();
    slots.write("Old", &SaveGame::new()).unwrap();
    let mut app = game(&slots);
    app.init_resource::<Answers>();
    for _ in 0..2 {
        let deleting = slots.in_background(async |slots| slots.delete("Old").await);
        let note = |In(existed): In<Result<bool, StoreError>>, mut answers: ResMut<Answers>| {
            answers.0.push(existed.unwrap());
        };
        app.world_mut().commands().when_done(deleting, note);
    }
    app.world_mut().flush();
    slots.finish_background();
    app.frames(3);
    assert_eq!(app.world().resource::<Answers>().0, [true, false]);
}

/// Storage that answers only while nobody holds its lock, and then with an error.
struct Stuck(Arc<Mutex<()>>);

impl Stuck {
    fn fail<T>(&self) -> io::Result<T> {
        let _turn = self.0.lock();
        Err(io::Error::other("the disk is away"))
    }
}

impl Storage for Stuck {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        self.fail()
    }

    async fn read(&self, _: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        self.fail()
    }

    async fn peek(&self, _: &str, _: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        self.fail()
    }

    async fn write(&self, _: &str, _: &[u8], _: WriteOptions<'_>) -> io::Result<Option<Revision>> {
        self.fail()
    }

    async fn delete(&self, _: &str) -> io::Result<()> {
        self.fail()
    }

    fn subfolder(&self, _: &str) -> Self {
        Self(self.0.clone())
    }
}

#[test]
fn frames_go_on_while_the_storage_hangs_and_its_error_is_told() {
    let lock = Arc::new(Mutex::new(()));
    let held = lock.lock().unwrap();
    let mut app = game(&Slots::new(Stuck(lock.clone())));
    app.frames(5);
    assert!(!app.world().resource::<SlotList>().is_ready());

    drop(held);
    await_list(&mut app, &[]);
    assert!(app.world().resource::<SlotList>().error().is_some());
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Volume")]
struct Volume(u32);

fn write_options(slots: &Slots) {
    let mut options = SaveGame::new();
    options.insert("volume", &Volume(3)).unwrap();
    slots.write("Options", &options).unwrap();
}

#[test]
fn continue_passes_over_options() {
    let slots = Slots::in_memory();
    let purse = || {
        let mut app = game(&slots);
        app.save_resource::<Coins>().update();
        app
    };
    let mut app = purse();
    app.insert_resource(Coins(500)).save("Slot");
    write_options(&slots);

    let mut app = purse();
    let report = app.ask(SaveRequest::new(Load::latest())).unwrap();
    assert_eq!(report.problems(), []);
    assert_eq!(app.world().resource::<Coins>().0, 500);
}

#[test]
fn continue_finds_no_save_among_options_alone() {
    let slots = Slots::in_memory();
    write_options(&slots);
    let (kind, _) = game(&slots).ask(SaveRequest::new(Load::latest().or_recover())).unwrap_err();
    assert_eq!(kind, SaveErrorKind::NoSave);
}
