//! The two calls, on real files.

use std::fmt::Debug;
use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use mova_hecs::interact::{InteractiveSaveError, Restored, SaveData, SaveGame, StoreErrorKind};
use mova_hecs::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tracing::{Metadata, field::Field, span};

use crate::level::{Level, REST, ajar, door, spawn_actor};

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Gold")]
struct Gold(u32);

struct Disk {
    _folder: TempDir,
    slots: Slots,
    file: PathBuf,
}

impl Disk {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let (slots, file) = (Slots::open(&folder).unwrap(), folder.path().join("Slot1.pulse"));
        Self { _folder: folder, slots, file }
    }

    fn save(&self, level: &mut Level) {
        save_interactive_game(&mut level.stage(), &self.slots, "Slot1").unwrap();
    }

    fn load(&self, level: &mut Level) -> Result<Option<Restored>, InteractiveSaveError> {
        load_interactive_game(&mut level.stage(), &self.slots, "Slot1")
    }

    fn write(&self, key: &str, value: &impl SaveData) {
        let mut game = SaveGame::new();
        game.insert(key, value).unwrap();
        self.slots.write("Slot1", &game).unwrap();
    }

    fn gold(&self) -> Option<Gold> {
        self.slots.read("Slot1").unwrap().unwrap().get("gold").unwrap()
    }

    fn flip_a_bit(&self) {
        let mut bytes = fs::read(&self.file).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 4;
        fs::write(&self.file, bytes).unwrap();
    }
}

#[test]
fn the_default_slot_is_called_interactive_save() {
    let disk = Disk::new();
    save_interactive_game(&mut ajar().stage(), &disk.slots, None).unwrap();
    assert!(disk.file.with_file_name("InteractiveSave.pulse").is_file());
    assert_eq!(Snapshot::read(&disk.slots, None).unwrap(), Some(ajar().stage().snapshot()));
}

#[test]
fn a_missing_foreign_or_unrelated_slot_is_no_save() {
    let (disk, mut level) = (Disk::new(), ajar());
    assert_eq!(disk.load(&mut level).unwrap(), None);
    fs::write(&disk.file, "high score: 12000, by another program").unwrap();
    assert_eq!(disk.load(&mut level).unwrap(), None);
    assert_eq!(recover_interactive_game(&mut level.stage(), &disk.slots, "Slot1").unwrap(), None);
    disk.write("gold", &Gold(5));
    assert_eq!(disk.load(&mut level).unwrap(), None);
    assert_eq!(level.stage().snapshot(), ajar().stage().snapshot());
}

#[test]
fn a_damaged_slot_is_an_error_and_the_world_is_untouched() {
    let (disk, mut level) = (Disk::new(), ajar());
    disk.save(&mut Level::new(REST, &door()));
    disk.flip_a_bit();
    let error = disk.load(&mut level).unwrap_err();
    assert!(
        matches!(&error, InteractiveSaveError::Store(cause) if cause.kind() == StoreErrorKind::Damaged)
    );
    assert!(recover_interactive_game(&mut level.stage(), &disk.slots, "Slot1").is_err());
    assert_eq!(level.stage().snapshot(), ajar().stage().snapshot());
}

#[test]
fn recovering_uses_the_backup_only_if_it_must_and_says_so() {
    let (disk, mut before) = (Disk::new(), ajar());
    disk.save(&mut before);
    before.wait(600);
    disk.save(&mut before);
    let recover = || {
        let mut level = Level::new(REST, &door());
        let found = recover_interactive_game(&mut level.stage(), &disk.slots, "Slot1");
        (found.unwrap().unwrap().recovered_from(), level.pose())
    };
    assert_eq!(recover(), (None, before.pose()));
    disk.flip_a_bit();
    assert_eq!(recover(), (Some(StoreErrorKind::Damaged), ajar().pose()));
}

#[test]
fn saving_keeps_the_other_data_in_the_slot() {
    let disk = Disk::new();
    disk.write("gold", &Gold(5));
    disk.save(&mut ajar());
    assert_eq!(disk.gold(), Some(Gold(5)));

    disk.flip_a_bit();
    disk.save(&mut ajar());
    assert_eq!(disk.gold(), Some(Gold(5)), "it is taken from the backup");

    fs::remove_file(&disk.file).unwrap();
    disk.save(&mut ajar());
    assert_eq!(disk.gold(), Some(Gold(5)), "also if the slot has gone missing");
}

#[test]
fn saving_sets_another_programs_file_aside() {
    let disk = Disk::new();
    let foreign = b"high score: 12000, by another program";
    fs::write(&disk.file, foreign).unwrap();
    let saved = save_interactive_game(&mut ajar().stage(), &disk.slots, "Slot1").unwrap();
    assert!(saved.kept().is_some());
    let mut files = fs::read_dir(disk.file.parent().unwrap()).unwrap();
    assert!(files.any(|file| fs::read(file.unwrap().path()).is_ok_and(|bytes| bytes == foreign)));
}

#[test]
fn interactives_from_a_later_build_are_neither_loaded_nor_overwritten() {
    #[derive(Serialize, Deserialize)]
    struct Later(u8);

    impl SaveData for Later {
        const CLASS: &'static str = "mova.Snapshot";
        const VERSION: u32 = 2;
    }

    let disk = Disk::new();
    disk.write("mova.interactives", &Later(1));
    let bytes = fs::read(&disk.file).unwrap();
    assert!(matches!(disk.load(&mut ajar()), Err(InteractiveSaveError::Data { .. })));
    assert!(save_interactive_game(&mut ajar().stage(), &disk.slots, "Slot1").is_err());
    assert_eq!(fs::read(&disk.file).unwrap(), bytes);
}

struct Log(Sender<String>);

impl tracing::Subscriber for Log {
    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |_: &Field, text: &dyn Debug| drop(self.0.send(format!("{text:?}"))));
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn a_load_logs_and_returns_its_counts() {
    let ids: Vec<_> = (0..14).map(|n| SaveId::from_name(&format!("door {n}"))).collect();
    let street = |ids: &[SaveId]| {
        let mut level = Level::placed(REST);
        for &id in ids {
            let [actor, ..] = spawn_actor(&mut level.world, REST);
            level.stage().begin_play(actor, id, &door()).unwrap();
        }
        level
    };
    let disk = Disk::new();
    disk.save(&mut street(&ids));

    // A subscriber for one thread can miss a line that another test's thread reaches first.
    let (sender, lines) = channel();
    tracing::subscriber::set_global_default(Log(sender)).unwrap();
    let report = disk.load(&mut street(&ids[..12])).unwrap().unwrap();
    let wanted = "LoadInteractiveGame: restored 12/14 actor(s) from 'Slot1'";
    assert!(lines.try_iter().any(|line| line == wanted));
    assert_eq!((report.restored(), report.total(), report.missing().len()), (12, 14, 2));
    assert!(report.missing().iter().all(|id| ids[12..].contains(id)));

    // A process has one subscriber, so this is also the place to see that a name starts no line.
    let slot = "a\nERROR \x1b[2J";
    save_interactive_game(&mut street(&ids).stage(), &disk.slots, slot).unwrap();
    load_interactive_game(&mut street(&ids).stage(), &disk.slots, slot).unwrap();
    let wanted = r"LoadInteractiveGame: restored 14/14 actor(s) from 'a\nERROR \u{1b}[2J'";
    assert!(lines.try_iter().any(|line| line == wanted));
}
