//! Two devices that have both played on from one save.

use std::fs;
use std::time::Duration;

use pulse_store::{ConflictPolicy, KeepReason, SaveGame, Slots, StoreErrorKind};

use crate::fixture::{Folder, at, game, kept, latest, listed, number, read, save};

/// What sync tools call the copy of `A.pulse` that has lost its name.
const RENAMED: [&str; 7] = [
    "A (Deck's conflicted copy 2026-01-02).pulse",
    "A (conflicted copy 2026-01-02 120000).pulse",
    "A.sync-conflict-20260102-120000-ABCDEFG.pulse",
    "A.pulse.conflict1",
    "A-DECK.pulse",
    "A 2.pulse",
    "A (1).pulse",
];

fn played(number: u32, minutes: u64) -> SaveGame {
    let mut game = game(number);
    let metadata = game.metadata_mut();
    metadata.play_time = Some(Duration::from_secs(60 * minutes));
    metadata.label = Some(format!("Save {number}"));
    metadata.thumbnail = Some(vec![number as u8; 9]);
    game
}

/// Copies every save, in place of any of the same name.
fn sync(from: &Folder, to: &Folder) {
    fs::create_dir_all(to.file("")).unwrap();
    for name in from.files().iter().filter(|name| !name.starts_with('.')) {
        fs::write(to.file(name), from.bytes(name)).unwrap();
    }
}

/// The desk has saved more often and by a later clock, up to 13. The deck has played longer, and its
/// save 20 has come to the desk under this name.
fn both_played(arrives_as: &str) -> (Folder, Folder) {
    let (desk, deck) = (Folder::saved_twice(), Folder::new());
    sync(&desk, &deck);
    let slots = desk.continued().with_device_name("Desk").with_clock(|| at(9000));
    for number in 11..=13 {
        slots.write("A", &played(number, 10)).unwrap();
    }
    let slots = deck.continued().with_device_name("Deck").with_clock(|| at(1000));
    slots.write("A", &played(20, 60)).unwrap();
    fs::write(desk.file(arrives_as), deck.bytes("A.pulse")).unwrap();
    (desk, deck)
}

#[test]
fn a_conflict_with_another_device_does_not_bring_back_a_game_that_this_one_has_left() {
    let (desk, deck) = (Folder::new(), Folder::new());
    deck.continued().write("A", &played(20, 10)).unwrap();
    let slots = desk.continued();
    slots.write("A", &played(1, 60)).unwrap();
    slots.begin_new_game();
    slots.write("A", &played(2, 30)).unwrap();
    fs::write(desk.file(RENAMED[1]), deck.bytes("A.pulse")).unwrap();

    assert_eq!(slots.conflicts().unwrap()[0].sides().len(), 3);
    assert_eq!(number(slots.read_latest().unwrap().unwrap().game()), 2);
}

#[test]
fn devices_that_take_turns_have_no_conflict_whatever_their_clocks_say() {
    let devices = [Folder::new(), Folder::new()];
    for turn in 0..6 {
        let (here, there) = (&devices[turn as usize % 2], &devices[1 - turn as usize % 2]);
        let slots = here.continued().with_clock(move || at(9000 - u64::from(turn)));
        slots.write(slots.next_autosave("Auto", 3).unwrap(), &game(turn)).unwrap();
        sync(here, there);
        assert_eq!(latest(&there.slots()), Some(turn));
        assert!(there.slots().conflicts().unwrap().is_empty());
        assert!(there.slots().list_kept().unwrap().is_empty());
    }
}

#[test]
fn the_game_is_told_all_that_a_player_needs_to_choose() {
    let (desk, _deck) = both_played(RENAMED[0]);
    let loaded = desk.slots().read_latest().unwrap().unwrap();
    let [conflict] = loaded.conflicts() else { panic!("{loaded:?}") };
    let [theirs, ours] = conflict.sides() else { panic!("{conflict:?}") };
    assert_eq!((ours.device_name(), ours.is_this_device()), ("Desk", true));
    assert_eq!((theirs.device_name(), theirs.is_this_device()), ("Deck", false));
    assert_eq!((theirs.slot().as_str(), theirs.file_name()), ("A", RENAMED[0]));
    let metadata = theirs.metadata();
    assert_eq!((metadata.saved_at, metadata.label.as_deref()), (Some(at(1000)), Some("Save 20")));
    assert_eq!(metadata.play_time, Some(Duration::from_secs(3600)));
    assert_eq!(metadata.thumbnail, Some(vec![20; 9]));
}

#[test]
fn each_policy_takes_its_side_and_the_next_save_keeps_the_other() {
    use ConflictPolicy::{LongestPlayTime, MostRecent, ThisDevice};
    for (policy, winner, loser) in
        [(LongestPlayTime, 20, 13), (MostRecent, 13, 20), (ThisDevice, 13, 20)]
    {
        for name in RENAMED {
            let (desk, _deck) = both_played(name);
            let slots = desk.slots().with_conflict_policy(policy);
            assert_eq!(number(slots.read_or_recover("A").unwrap().unwrap().game()), winner);
            assert_eq!(latest(&slots), Some(winner), "{policy:?}, {name}");
            save(&slots, "A", 30..33);
            assert!(slots.conflicts().unwrap().is_empty());
            assert_eq!(kept(&slots, "A"), [(KeepReason::Conflict, loser)], "{policy:?}, {name}");
            assert!(!desk.file(name).exists(), "{policy:?}, {name}");
        }
    }
}

#[test]
fn a_game_that_asks_loads_nothing_until_it_has_resolved_and_then_both_devices_agree() {
    for (index, winner, loser) in [(0, 20, 13), (1, 13, 20)] {
        let (desk, deck) = both_played(RENAMED[2]);
        let slots = desk.slots().with_conflict_policy(ConflictPolicy::Ask);
        assert_eq!(slots.read_latest().unwrap_err().kind(), StoreErrorKind::Conflict);
        assert_eq!(slots.read_or_recover("A").unwrap_err().kind(), StoreErrorKind::Conflict);

        let written = slots.resolve(&slots.conflicts().unwrap()[0].sides()[index]).unwrap();
        assert!(written.conflicts().is_empty());
        sync(&desk, &deck);
        for device in [desk, deck] {
            let slots = device.slots().with_conflict_policy(ConflictPolicy::Ask);
            assert_eq!((latest(&slots), read(&slots, "A")), (Some(winner), Some(winner)));
            assert_eq!(kept(&slots, "A"), [(KeepReason::Conflict, loser)]);
        }
    }
}

#[test]
fn a_side_that_has_changed_since_it_was_shown_is_not_resolved_for() {
    let (desk, deck) = both_played(RENAMED[0]);
    let conflicts = desk.slots().conflicts().unwrap();
    save(&deck.continued(), "A", [21]);
    fs::write(desk.file(RENAMED[0]), deck.bytes("A.pulse")).unwrap();
    let error = desk.slots().resolve(&conflicts[0].sides()[0]).unwrap_err();
    assert_eq!((error.kind(), read(&desk.slots(), "A")), (StoreErrorKind::Changed, Some(13)));
}

#[test]
fn a_save_that_arrives_during_play_is_kept_and_told_of_when_it_is_written_over() {
    let (desk, deck) = (Folder::saved_twice(), Folder::new());
    sync(&desk, &deck);
    let playing = desk.continued();
    save(&deck.continued(), "A", [20]);
    sync(&deck, &desk);
    for number in 11..15 {
        assert_eq!(playing.write("A", &game(number)).unwrap().conflicts().len(), 1);
    }
    assert_eq!(kept(&desk.slots(), "A"), [(KeepReason::Conflict, 20)]);
}

#[test]
fn one_playthrough_is_in_conflict_across_slots_and_two_in_their_own_slots_are_not() {
    for is_one_playthrough in [true, false] {
        let (desk, deck) = (Folder::saved_twice(), Folder::new());
        sync(&desk, &deck);
        save(&desk.continued(), "B", [11]);
        save(&if is_one_playthrough { deck.continued() } else { deck.slots() }, "C", [20]);
        sync(&deck, &desk);
        assert_eq!(desk.slots().conflicts().unwrap().len(), usize::from(is_one_playthrough));
    }
}

#[test]
fn a_menu_that_knows_nothing_of_conflicts_lists_the_copy_and_can_play_on_from_it() {
    let (desk, _deck) = both_played(RENAMED[0]);
    let slots = desk.slots();
    let copy = RENAMED[0].strip_suffix(".pulse").unwrap();
    assert_eq!(listed(&slots), ["A", copy]);
    assert_eq!(read(&slots, copy), Some(20));
    save(&slots, copy, 30..33);
    assert!(slots.conflicts().unwrap().is_empty());
    assert_eq!((latest(&slots), read(&slots, "A")), (Some(32), Some(13)));
}

#[test]
fn a_conflicted_copy_stands_in_for_a_slot_that_has_gone() {
    for name in &RENAMED[..4] {
        let (desk, _deck) = both_played(name);
        for file in ["A.pulse", "A.pulse.bak"] {
            fs::remove_file(desk.file(file)).unwrap();
        }
        let loaded = desk.slots().read_latest().unwrap().unwrap();
        assert_eq!((loaded.slot().as_str(), number(loaded.game())), ("A", 20));
        assert_eq!(number(desk.slots().read_or_recover("A").unwrap().unwrap().game()), 20);
    }
}

#[test]
fn deleting_a_slot_keeps_its_conflicted_copy_out_of_continue_but_does_not_destroy_it() {
    let (desk, _deck) = both_played(RENAMED[0]);
    let slots = desk.slots();
    slots.delete("A").unwrap();
    assert_eq!(latest(&slots), None);
    assert_eq!(kept(&slots, "A"), [(KeepReason::Conflict, 20)]);
}

#[test]
fn a_slot_that_the_player_has_named_like_a_conflicted_copy_stays_a_slot() {
    let slots = Slots::in_memory();
    save(&slots, "A", [1]);
    save(&slots, "A conflict", [2]);
    slots.copy("A", "A (conflicted copy)").unwrap();
    save(&slots, "B", [3]);
    slots.rename("B", "B in conflict").unwrap();
    save(&slots, "A", 4..7);
    assert_eq!(listed(&slots), ["A", "B in conflict", "A conflict", "A (conflicted copy)"]);
}

#[test]
fn one_folder_is_one_device_however_its_path_ends() {
    let folder = Folder::new();
    let device = |path| {
        let slots = Slots::open(path).unwrap();
        save(&slots, "A", [1]);
        slots.read("A").unwrap().unwrap().metadata().lineage.as_ref().unwrap().device
    };
    assert_eq!(device(folder.file("inner")), device(folder.file("inner").join("")));
    assert_ne!(device(folder.file("inner")), device(folder.file("other")));
}
