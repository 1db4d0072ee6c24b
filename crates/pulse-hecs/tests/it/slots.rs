//! Bad disks, bad files, backups and the autosave ring, through the manager.

use std::io::ErrorKind;

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Hook, StoreErrorKind};
use serde::{Deserialize, Serialize};

use crate::game::*;

fn flip_a_bit(game: &Game, file: &str) {
    let mut bytes = game.disk.bytes(file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    game.disk.put(file, &bytes);
}

#[test]
fn a_full_disk_leaves_the_slot_and_the_next_save_has_everything() {
    let mut game = Game::new();
    let hoard = game.cave(1);
    game.save("a");
    game.set_gold(hoard, 2);
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
    game.disk.before_next_write(|| Err(ErrorKind::StorageFull.into()));
    let error = game.run(Save::slot("a")).unwrap_err();
    assert!(matches!(error.kind(), SaveErrorKind::Store(_)));
    assert_says(error, &["\"a\"", "space"]);
    assert_eq!(game.saved_gold("a", "hoard"), Some(1));
    game.save("a");
    assert_eq!(game.saved_gold("a", "hoard"), Some(2));
}

#[test]
fn a_missing_or_bad_file_leaves_the_world_and_the_cache_as_they_were() {
    let mut game = Game::new();
    let (chest, _) = (game.chest("chest", 1), game.cave(5));
    game.save("damaged");
    flip_a_bit(&game, "damaged.pulse");
    game.disk.put("foreign.pulse", b"a shopping list, and nothing like a save at all");
    game.manager.leave_scope(&mut game.world, "cave").unwrap();
    game.model(chest).note = "kept".into();
    *game.quest() = 4;
    game.diary();

    for (slot, kind) in [
        ("missing", SaveErrorKind::NoSave),
        ("damaged", SaveErrorKind::Store(StoreErrorKind::Damaged)),
        ("foreign", SaveErrorKind::Store(StoreErrorKind::Foreign)),
    ] {
        assert_eq!(game.run(Load::slot(slot).or_recover()).unwrap_err().kind(), kind);
    }
    assert_eq!((game.diary(), *game.quest(), &*game.model(chest).note), (vec![], 4, "kept"));
    game.save("a");
    assert_eq!(game.saved_gold("a", "hoard"), Some(5));
}

#[test]
fn a_load_falls_back_to_the_backup_and_the_next_save_sets_the_damage_aside() {
    let mut game = Game::new();
    let chest = game.chest("chest", 1);
    game.save("a");
    game.set_gold(chest, 2);
    game.save("a");
    flip_a_bit(&game, "a.pulse");

    let report = game.run(Load::latest()).unwrap();
    assert_eq!((problems(&report), game.gold(chest)), (vec![ProblemKind::Recovered], 1));
    assert_eq!(problems(&game.save("a")), [ProblemKind::SetAside]);
}

#[test]
fn the_ring_keeps_the_last_saves_and_the_latest_is_loaded_with_its_metadata() {
    let mut game = Game::new();
    let chest = game.chest("chest", 0);
    assert_eq!(game.run(Load::latest()).unwrap_err().kind(), SaveErrorKind::NoSave);
    for gold in 1..=5 {
        game.set_gold(chest, gold);
        let mut metadata = Metadata::default();
        metadata.label = Some(format!("day {gold}"));
        game.run(Save::autosave("Auto", 3).with_metadata(metadata)).unwrap();
    }
    let ring = ["Auto1", "Auto2", "Auto3"].map(|slot| game.saved_gold(slot, "chest").unwrap());
    assert_eq!(ring, [4, 5, 3]);

    let mut game = game.restart();
    let chest = game.chest("chest", 0);
    let loaded = game.manager.run(&mut game.world, Load::latest());
    assert_eq!((loaded.report().slot(), game.gold(chest)), (Some("Auto2"), 5));
    assert_eq!(loaded.game().unwrap().metadata().label.as_deref(), Some("day 5"));
}

/// Fails to load the slot `Auto1`, starts over, and saves until the slot and its backup are others.
#[track_caller]
fn assert_outlives_later_saves(mut game: Game, kind: SaveErrorKind) {
    let original = game.disk.bytes("Auto1.pulse");
    assert_eq!(game.run(Load::slot("Auto1")).unwrap_err().kind(), kind);
    let mut game = game.restart();
    game.chest("chest", 5);
    for _ in 0..3 {
        game.run(Save::autosave("Auto", 1)).unwrap();
    }
    let kept = game.manager.slots().unwrap().kept("Auto1").unwrap();
    assert!(kept.iter().map(|file| game.disk.bytes(file.file_name())).eq([original]), "{kind:?}");
}

#[test]
fn a_slot_that_this_build_cannot_load_is_never_lost_to_later_saves() {
    #[derive(Serialize, Deserialize)]
    struct Later<const VERSION: u32> {
        chapter: String,
    }

    impl<const VERSION: u32> SaveData for Later<VERSION> {
        const CLASS: &'static str = "play.Quests";
        const VERSION: u32 = VERSION;
    }

    fn holding(value: &impl SaveData) -> Game {
        let (game, mut save) = (Game::new(), SaveGame::new());
        save.insert("quests", value).unwrap();
        game.manager.slots().unwrap().write("Auto1", &save).unwrap();
        game
    }

    assert_outlives_later_saves(
        holding(&Later::<1> { chapter: "".into() }),
        SaveErrorKind::Mismatch,
    );
    assert_outlives_later_saves(holding(&Later::<2> { chapter: "".into() }), SaveErrorKind::TooNew);

    let game = Game::new();
    game.disk.put("Auto1.pulse", b"a shopping list, and nothing like a save at all");
    assert_outlives_later_saves(game, SaveErrorKind::Store(StoreErrorKind::Foreign));

    for (act, kind) in [(Act::Fail, SaveErrorKind::Hook), (Act::Panic, SaveErrorKind::Panicked)] {
        let mut game = Game::new();
        let chest = game.chest("chest", 1);
        game.save("Auto1");
        game.cue(chest, Hook::Load, act);
        assert_outlives_later_saves(game, kind);
    }
}
