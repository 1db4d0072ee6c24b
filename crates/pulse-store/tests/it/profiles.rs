//! Profiles and options: slots within slots.

use std::fs;

use pulse_store::{Limits, Slots, StoreErrorKind};

use crate::bucket::Bucket;
use crate::fixture::{Folder, game, latest, listed, number, read, save};

fn on_each(check: impl Fn(Slots)) {
    let folder = Folder::new();
    for slots in [folder.slots(), Slots::in_memory(), Slots::new(Bucket::default())] {
        check(slots);
    }
}

#[test]
fn continue_the_list_and_deleting_all_leave_options_and_profiles_alone() {
    on_each(|slots| {
        let ann = slots.profile("Ann").unwrap();
        save(&slots, "A", [1]);
        save(&slots.options(), "A", [2]);
        save(&ann, "A", [3]);
        save(&ann.options(), "A", [4]);
        let all = [slots.clone(), slots.options(), ann.clone(), ann.options()];
        assert_eq!(all.each_ref().map(latest), [1, 2, 3, 4].map(Some));
        assert_eq!(listed(&slots), ["A"]);
        slots.delete_all().unwrap();
        assert_eq!(all.each_ref().map(latest), [None, Some(2), Some(3), Some(4)]);
    });
}

#[test]
fn options_are_recovered_as_any_slot_is_and_each_call_continues_the_last() {
    let folder = Folder::new();
    let slots = folder.slots();
    for number in 1..=4 {
        save(&slots.options(), "Settings", [number]);
        slots.begin_new_game();
    }
    assert!(slots.options().list_kept().unwrap().is_empty());
    folder.edit("options/Settings.pulse", Vec::clear);
    let loaded = folder.slots().options().read_or_recover("Settings").unwrap().unwrap();
    assert_eq!(number(loaded.game()), 3);
}

#[test]
fn any_two_names_are_two_profiles_and_list_as_typed() {
    let mut names =
        ["ann", "Ann", "%41nn", "options", "../x", ".", "CON", "a.pulse", "ß", "ss", "城"];
    names.sort();
    on_each(|slots| {
        for (number, name) in (0..).zip(names) {
            save(&slots.profile(name).unwrap(), "A", [number]);
        }
        for (number, name) in (0..).zip(names) {
            assert_eq!(read(&slots.profile(name).unwrap(), "A"), Some(number), "{name}");
        }
        assert_eq!(slots.profiles().unwrap(), names);
        assert!(listed(&slots).is_empty() && listed(&slots.options()).is_empty());
    });
}

#[test]
fn a_blank_or_overlong_name_is_refused() {
    for name in [" ", &"x".repeat(201)] {
        let error = Slots::in_memory().profile(name).unwrap_err();
        assert_eq!(error.kind(), StoreErrorKind::InvalidName);
    }
}

#[test]
fn looking_at_a_profile_or_deleting_one_that_is_not_there_makes_no_file() {
    let folder = Folder::new();
    let slots = folder.slots();
    assert_eq!(latest(&slots.profile("Ann").unwrap()), None);
    slots.delete_profile("Ann").unwrap();
    assert!(folder.files().is_empty());
}

#[test]
fn a_file_with_the_name_of_a_profile_is_not_one() {
    let folder = Folder::saved_twice();
    fs::write(folder.file("ann.profile"), "from another program").unwrap();
    assert!(folder.slots().profiles().unwrap().is_empty());
}

#[test]
fn deleting_a_profile_takes_all_within_it_and_no_other() {
    on_each(|slots| {
        let [ann, bob] = ["Ann", "Bob"].map(|name| slots.profile(name).unwrap());
        let within = [ann.clone(), ann.options(), ann.profile("Mod").unwrap()];
        for slots in within.iter().chain([&bob]) {
            save(slots, "A", [1, 2]);
        }
        slots.delete_profile("Ann").unwrap();
        assert_eq!(within.each_ref().map(latest), [None; 3]);
        assert_eq!((slots.profiles().unwrap(), latest(&bob)), (vec!["Bob".to_owned()], Some(2)));
    });
}

#[test]
fn deleting_a_profile_cancels_its_prepared_saves_even_where_it_has_no_file_yet() {
    on_each(|slots| {
        let ann = slots.profile("Ann").unwrap();
        let prepared = [ann.options(), ann].map(|it| (it.prepare("A", &game(1)).unwrap(), it));
        slots.delete_profile("Ann").unwrap();
        for (save, slots) in prepared {
            assert_eq!(slots.commit(save).unwrap_err().kind(), StoreErrorKind::Deleted);
        }
    });
}

#[test]
fn a_profile_that_is_held_stays_in_step_however_many_others_come_and_go() {
    let slots = Slots::in_memory();
    let ann = slots.profile("Ann").unwrap();
    let prepared = ann.prepare("A", &game(1)).unwrap();
    for player in 0..1000 {
        slots.profile(player.to_string()).unwrap();
    }
    slots.profile("Ann").unwrap().delete("A").unwrap();
    assert_eq!(ann.commit(prepared).unwrap_err().kind(), StoreErrorKind::Deleted);
}

#[test]
fn a_profile_has_the_settings_of_the_slots_that_it_came_from() {
    let slots = Slots::in_memory().with_limits(Limits::default().with_max_bytes(10));
    let error = slots.profile("Ann").unwrap().write("A", &game(1)).unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::OverLimit);
}
