//! Moving in a game that has shipped with saves of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pulse_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct OldHero {
    gold: u32,
    level: u32,
}

/// What the same importer would read after someone has tidied its type.
#[derive(Serialize, Deserialize)]
struct TidiedHero {
    level: u32,
    gold: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Hero {
    pennies: u32,
}

// By hand, since one build cannot link two types with one class and version.
impl SaveData for OldHero {
    const CLASS: &'static str = "import.Hero";
}

impl SaveData for TidiedHero {
    const CLASS: &'static str = "import.Hero";
}

impl SaveData for Hero {
    const CLASS: &'static str = "import.Hero";
    const VERSION: u32 = 2;
}

struct Device(tempfile::TempDir);

fn day(number: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000 + number * 86_400)
}

impl Device {
    /// It has three old saves, of which `b` is the latest.
    fn new() -> Self {
        let this = Self(tempfile::tempdir().unwrap());
        for (name, gold) in [("a", 2), ("b", 3), ("c", 1)] {
            this.save_the_old_way(name, gold);
        }
        this
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save_the_old_way(&self, name: &str, gold: u32) {
        let path = self.path(&format!("{name}.sav"));
        fs::write(&path, postcard::to_allocvec(&OldHero { gold, level: 7 }).unwrap()).unwrap();
        fs::File::options().write(true).open(path).unwrap().set_modified(day(gold.into())).unwrap();
    }

    /// The old files and the new ones share a folder.
    fn start(&self) -> Saver<Hero> {
        let old = OldSaves::new(self.path("*.sav"), |bytes| postcard::from_bytes::<OldHero>(bytes));
        let builder = Saver::builder(Slots::open(&self.0).unwrap()).without_linked().import(old);
        let migration = Migration::new(|old: OldHero| Hero { pennies: old.gold * 100 });
        builder.migration(migration).build_saver().unwrap()
    }

    fn files(&self, part: &str) -> Vec<PathBuf> {
        let all = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        all.filter(|path| path.file_name().unwrap().to_string_lossy().contains(part)).collect()
    }
}

fn menu(saver: &Saver<Hero>) -> Vec<String> {
    saver.slots().list().unwrap().iter().map(|slot| slot.name().to_string()).collect()
}

fn latest(saver: &mut Saver<Hero>) -> u32 {
    saver.load_latest().unwrap().unwrap().pennies
}

#[test]
fn old_files_show_with_their_dates_in_their_order_and_stay_as_they_are() {
    let device = Device::new();
    let contents = || Vec::from_iter(device.files(".sav").iter().map(|it| fs::read(it).unwrap()));
    let before = contents();
    let mut saver = device.start();
    assert_eq!(menu(&saver), ["b", "a", "c"]);
    assert_eq!(saver.slots().list().unwrap()[0].metadata().unwrap().saved_at, Some(day(3)));
    assert_eq!(latest(&mut saver), 300);

    saver.save_slot("c", &Hero { pennies: 301 }).unwrap();
    assert_eq!(latest(&mut device.start()), 301);
    assert_eq!(contents().len(), 3);
    assert!(contents().iter().all(|content| before.contains(content)));
}

#[test]
fn one_that_the_player_has_deleted_does_not_come_back() {
    let device = Device::new();
    device.start().slots().delete("b").unwrap();
    assert_eq!(menu(&device.start()), ["a", "c"]);
    device.start().slots().delete_all().unwrap();
    assert_eq!(device.start().load_latest().unwrap(), None);
}

#[test]
fn a_crash_before_the_note_of_an_import_does_not_have_it_made_twice() {
    let device = Device::new();
    drop(device.start());
    let notes = device.files(".note");
    assert_eq!(notes.len(), 3);
    notes.iter().for_each(|note| fs::remove_file(note).unwrap());
    assert_eq!(menu(&device.start()), ["b", "a", "c"]);
    assert_eq!(device.files(".note").len(), 3);
}

#[test]
fn a_second_device_imports_only_what_is_its_own_and_that_hides_no_later_save() {
    let (first, second) = (Device::new(), Device::new());
    let mut saver = first.start();
    latest(&mut saver);
    saver.save_slot("b", &Hero { pennies: 5000 }).unwrap();
    second.save_the_old_way("a", 9);
    for file in first.files(".pulse") {
        fs::copy(&file, second.0.path().join(file.file_name().unwrap())).unwrap();
    }

    let mut saver = second.start();
    assert_eq!(menu(&saver), ["b", "a (old 1)", "a", "c"]);
    assert!(saver.slots().conflicts().unwrap().is_empty());
    assert_eq!(latest(&mut saver), 5000);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_is_not_taken_for_no_save() {
    let device = Device(tempfile::tempdir().unwrap());
    fs::write(device.path("cut.sav"), [5]).unwrap();
    let mut saver = device.start();
    assert!(saver.load_latest().unwrap_err().to_string().contains("cut.sav"));
    assert_eq!(saver.load_slot("other").unwrap(), None);

    device.save_the_old_way("a", 2);
    let mut saver = device.start();
    assert_eq!((latest(&mut saver), saver.import_errors().len()), (200, 1));
}

#[test]
fn the_lock_fails_when_the_imported_type_changes_or_its_importer_goes() {
    let device = Device::new();
    let path = device.path("schema.lock");
    device.start().schema_lock().update(&path).unwrap();
    device.start().schema_lock().check(&path).unwrap();

    let builder = || {
        let migration = Migration::new(|old: TidiedHero| Hero { pennies: old.gold * 100 });
        Saver::<Hero>::builder(Slots::in_memory()).without_linked().migration(migration)
    };
    let tidied = OldSaves::new("nowhere/*.sav", |bytes| postcard::from_bytes::<TidiedHero>(bytes));
    for (builder, advice) in [(builder().import(tidied), "misread"), (builder(), "Put it back")] {
        let error = builder.build_saver().unwrap().schema_lock().update(&path).unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
    }
}

/// One release of a game whose old saves hold trait objects.
macro_rules! release_with_spells {
    ($release:ident: $first:ident, $second:ident) => {
        mod $release {
            use super::*;

            #[typetag::serde]
            trait Spell {}

            #[derive(Serialize, Deserialize)]
            struct Fire {
                $first: u32,
                $second: u32,
            }

            #[typetag::serde]
            impl Spell for Fire {}

            #[derive(Serialize, Deserialize)]
            struct Book(Vec<Box<dyn Spell>>);

            impl SaveData for Book {
                const CLASS: &'static str = "import.Book";
            }

            pub(super) fn lock() -> pulse_core::SchemaLock {
                let old = OldSaves::new("nowhere/*", |bytes| postcard::from_bytes::<Book>(bytes));
                let builder = Saver::<Book>::builder(Slots::in_memory()).without_linked();
                let sample = Book(vec![Box::new(Fire { harm: 1, range: 2 })]);
                builder.import(old).build_saver().unwrap().schema_lock().sample(&sample)
            }
        }
    };
}

release_with_spells!(shipped: harm, range);
release_with_spells!(tidied: range, harm);

#[test]
fn a_sample_freezes_what_is_behind_a_trait_object() {
    let device = Device::new();
    let path = device.path("schema.lock");
    shipped::lock().update(&path).unwrap();
    shipped::lock().check(&path).unwrap();
    let error = tidied::lock().check(&path).unwrap_err();
    assert!(error.to_string().contains("misread"), "{error}");
}

#[test]
fn check_saves_takes_the_old_files_too() {
    let check = |folder: &Path| Device::new().start().schema_lock().check_saves(folder);
    let archive = Device::new();
    check(archive.0.path()).unwrap();
    fs::write(archive.path("cut.sav"), [5]).unwrap();
    assert!(check(archive.0.path()).unwrap_err().to_string().contains("cut.sav"));
}
