//! A write never destroys the last copy of progress that it does not carry on.

use std::time::Duration;

use pulse_store::KeepReason::{self, Abandoned, Damaged, Migrated, Refused};
use pulse_store::{Compression, SaveData, SaveGame, Slots};
use serde::{Deserialize, Serialize};

use crate::fixture::{Folder, Progress, backup, damage_body, game, kept, number, read, save};

const PLAYTHROUGH: KeepReason = KeepReason::Playthrough;

fn played(number: u32, minutes: u64) -> SaveGame {
    let mut game = game(number);
    game.metadata_mut().play_time = Some(Duration::from_secs(60 * minutes));
    game
}

fn of_version(number: u32, version: &str) -> SaveGame {
    let mut game = game(number);
    game.metadata_mut().game_version = Some(version.into());
    game
}

#[test]
fn playing_on_keeps_nothing_however_often_the_game_restarts() {
    let folder = Folder::new();
    for number in 1..=50 {
        let slots = folder.continued();
        slots.write(slots.next_autosave("Auto", 3).unwrap(), &game(number)).unwrap();
        if number % 5 == 0 {
            save(&slots, "A", [number]);
        }
    }
    assert!(folder.slots().list_kept().unwrap().is_empty(), "{:?}", folder.files());
}

#[test]
fn a_save_that_was_read_and_changed_carries_on_through_any_slots() {
    let folder = Folder::saved_twice();
    for number in 3..8 {
        let mut game = folder.slots().read("A").unwrap().unwrap();
        game.insert("progress", &Progress { number }).unwrap();
        assert!(folder.slots().write("A", &game).unwrap().kept().is_none());
    }
}

#[test]
fn a_new_game_keeps_the_last_save_of_the_old_one_even_if_it_restarts_between_saves() {
    let folder = Folder::saved_twice();
    save(&folder.slots(), "A", [10]);
    for number in 11..15 {
        save(&folder.continued(), "A", [number]);
    }
    assert_eq!(kept(&folder.slots(), "A"), [(PLAYTHROUGH, 2)]);
}

#[test]
fn a_new_game_in_the_same_process_is_known_by_a_call_or_by_its_play_time() {
    for is_called in [true, false] {
        let slots = Slots::in_memory();
        slots.write("A", &played(1, 90)).unwrap();
        if is_called {
            slots.begin_new_game();
        }
        for number in 10..13 {
            slots.write("A", &if is_called { game(number) } else { played(number, 1) }).unwrap();
        }
        assert_eq!(kept(&slots, "A"), [(PLAYTHROUGH, 1)]);
    }
}

#[test]
fn a_new_game_that_goes_round_the_ring_keeps_the_newest_save_of_the_old_one() {
    let folder = Folder::new();
    for numbers in [1..8, 10..20] {
        let slots = folder.slots();
        for number in numbers {
            slots.write(slots.next_autosave("Auto", 3).unwrap(), &game(number)).unwrap();
        }
    }
    let slots = folder.slots();
    let [info] = &slots.list_kept().unwrap()[..] else { panic!("{:?}", folder.files()) };
    assert_eq!(number(&slots.read_kept(info.file()).unwrap().unwrap()), 7);
    assert_eq!(info.metadata().unwrap().sequence, Some(7));
    assert_eq!(info.size(), Some(folder.bytes(info.file().file_name()).len() as u64));
}

#[test]
fn a_later_save_in_another_slot_stands_in_for_an_old_one_only_if_it_is_sound() {
    for is_sound in [true, false] {
        let folder = Folder::saved_twice();
        save(&folder.continued(), "B", [3]);
        if !is_sound {
            folder.edit("B.pulse", damage_body);
        }
        save(&folder.slots(), "A", 10..13);
        let expected = if is_sound { vec![] } else { vec![(PLAYTHROUGH, 2)] };
        assert_eq!(kept(&folder.slots(), "A"), expected);
    }
}

#[test]
fn going_back_to_an_earlier_save_keeps_the_one_that_is_left_behind() {
    let folder = Folder::saved_twice();
    save(&folder.continued(), "B", [3, 4]);
    let slots = folder.slots();
    assert_eq!(read(&slots, "A"), Some(2));
    save(&slots, "B", 10..13);
    assert_eq!(kept(&slots, "B"), [(Abandoned, 4)]);
}

#[test]
fn the_sound_backup_of_a_damaged_slot_outlives_a_game_that_starts_afresh() {
    for harm in [damage_body, Vec::clear] {
        let folder = Folder::saved_twice();
        folder.edit("A.pulse", harm);
        let slots = folder.slots();
        slots.read("A").unwrap_err();
        save(&slots, "A", [10]);
        save(&folder.continued(), "A", 11..14);
        assert_eq!(kept(&slots, "A"), [(PLAYTHROUGH, 1)]);
    }
}

#[test]
fn the_sound_backup_outlives_a_fresh_start_in_the_process_that_wrote_it() {
    let folder = Folder::new();
    let slots = folder.slots();
    save(&slots, "A", [1, 2]);
    folder.edit("A.pulse", damage_body);
    slots.read("A").unwrap_err();
    save(&slots, "A", 10..14);
    assert_eq!(kept(&slots, "A"), [(PLAYTHROUGH, 1)]);
}

#[test]
fn a_menu_that_shows_a_bad_slot_of_another_game_does_not_end_the_playthrough() {
    let folder = Folder::new();
    let slots = folder.slots();
    std::fs::create_dir(folder.file("A.pulse")).unwrap();
    let first = slots.write("B", &game(10)).unwrap().playthrough();
    slots.list().unwrap()[1].metadata().unwrap_err();
    assert_eq!(slots.write("B", &game(11)).unwrap().playthrough(), first);
}

#[test]
fn a_fresh_start_after_a_failed_load_or_a_death_does_not_pass_for_an_earlier_game() {
    for has_died in [true, false] {
        let folder = Folder::saved_twice();
        let slots = folder.continued();
        let other = folder.slots().write("B", &game(5)).unwrap().playthrough();
        assert_eq!(read(&slots, "B"), Some(5));
        if has_died {
            slots.delete_playthrough(other).unwrap();
        } else {
            folder.edit("B.pulse", damage_body);
            slots.read("B").unwrap_err();
        }
        save(&slots, "A", 10..13);
        assert_eq!(kept(&slots, "A"), [(PLAYTHROUGH, 2)]);
    }
}

#[test]
fn a_game_that_has_not_begun_destroys_no_progress_and_is_not_itself_kept() {
    let folder = Folder::saved_twice();
    for _ in 0..8 {
        folder.slots().write("A", &SaveGame::new()).unwrap();
    }
    assert_eq!(folder.slots().kept("A").unwrap().len(), 1);
    assert_eq!(kept(&folder.slots(), "A"), [(PLAYTHROUGH, 2)]);
}

#[test]
fn the_last_save_from_before_a_patch_is_kept_though_the_game_restarts_before_it_writes_that_slot() {
    let folder = Folder::new();
    let slots = folder.slots();
    for number in [1, 2] {
        slots.write("A", &of_version(number, "1.0")).unwrap();
    }
    folder.continued().write("Auto1", &of_version(3, "1.1")).unwrap();
    for number in 4..8 {
        folder.continued().write("A", &of_version(number, "1.1")).unwrap();
    }
    assert_eq!(kept(&slots, "A"), [(Migrated, 2)]);
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Cow", version = 1)]
struct OldCow(u32);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Cow", version = 2)]
struct Cow(u32);

#[derive(Serialize, Deserialize)]
struct Farm<C> {
    cows: Vec<C>,
}

// By hand, since one build cannot link two types with one class and version.
impl<C: SaveData> SaveData for Farm<C> {
    const CLASS: &'static str = "test.Farm";
    const VERSION: u32 = 1;
}

#[test]
fn a_patch_is_known_by_the_version_of_a_nested_class_alone() {
    let folder = Folder::new();
    let mut farm = SaveGame::new();
    farm.insert("farm", &Farm { cows: vec![OldCow(90)] }).unwrap();
    folder.slots().write("A", &farm).unwrap();
    for cow in 0..4 {
        farm.insert("farm", &Farm { cows: vec![Cow(cow)] }).unwrap();
        folder.continued().write("A", &farm).unwrap();
    }
    let slots = folder.slots();
    let [file] = &slots.kept("A").unwrap()[..] else { panic!("{:?}", folder.files()) };
    let original = slots.read_kept(file).unwrap().unwrap().get::<Farm<OldCow>>("farm");
    assert_eq!((file.reason(), original.unwrap().unwrap().cows[0].0), (Migrated, 90));
}

#[test]
fn without_backups_another_playthrough_is_still_kept() {
    let folder = Folder::saved_twice();
    let slots = folder.slots().with_backups(false);
    save(&slots, "A", [10, 11]);
    assert_eq!(backup(&slots, "A"), None);
    assert_eq!(kept(&slots, "A"), [(PLAYTHROUGH, 2)]);
}

#[test]
fn kept_files_are_bounded_the_longest_game_stays_and_the_write_says_what_went() {
    let folder = Folder::new();
    folder.slots().write("A", &played(0, 6000)).unwrap();
    let mut dropped = 0;
    for number in 1..=20 {
        dropped += folder.slots().write("A", &played(number, 1)).unwrap().dropped().len();
    }
    let kept = kept(&folder.slots(), "A");
    assert_eq!((kept.len(), dropped), (4, 16));
    assert_eq!((kept[0], kept[3]), ((PLAYTHROUGH, 0), (PLAYTHROUGH, 19)));
}

#[test]
fn a_run_of_damaged_files_pushes_out_no_sound_one() {
    let folder = Folder::saved_twice();
    let slots = folder.slots().with_kept_limit(2);
    for number in 10..20 {
        save(&slots, "A", [number]);
        folder.edit("A.pulse", damage_body);
    }
    let reasons = Vec::from_iter(slots.kept("A").unwrap().iter().map(|file| file.reason()));
    assert_eq!(reasons, [PLAYTHROUGH, Damaged, Damaged]);
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "test.Map")]
struct Map(String);

#[test]
fn a_large_save_is_kept_once() {
    let mut game = SaveGame::new();
    game.insert("map", &Map("x".repeat(65 << 20))).unwrap();
    let slots = Slots::in_memory().with_compression(Compression::None);
    slots.write("A", &game).unwrap();
    for _ in 0..2 {
        slots.keep("A", Refused).unwrap();
    }
    assert_eq!(slots.kept("A").unwrap().len(), 1);
}
