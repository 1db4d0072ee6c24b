//! Bad and refused files: told apart, fallen back from, and never lost.

use std::fs;

use pulse_store::{KeepReason, Limits, StoreErrorKind};

use crate::fixture::{Folder, backup, game, number, read};

type Harm = fn(&mut Vec<u8>);

const DAMAGE: [Harm; 6] = [
    Vec::clear,
    |bytes| bytes.fill(0),
    |bytes| bytes.truncate(bytes.len() / 2),
    |bytes| bytes.push(0),
    |bytes| bytes[0] ^= 1,
    |bytes| *bytes.last_mut().unwrap() ^= 1,
];

const FOREIGN: Harm = |bytes| *bytes = b"[options]\nvolume = 11\n".repeat(9);

#[test]
fn any_flipped_bit_is_damage_and_never_different_data() {
    let folder = Folder::saved_twice();
    let slots = folder.slots();
    for bit in 0..folder.bytes("A.pulse").len() * 8 {
        let flip = |bytes: &mut Vec<u8>| bytes[bit / 8] ^= 1 << (bit % 8);
        folder.edit("A.pulse", flip);
        assert_eq!(slots.read("A").unwrap_err().kind(), StoreErrorKind::Damaged, "bit {bit}");
        folder.edit("A.pulse", flip);
    }
    println!("{} bits flipped", folder.bytes("A.pulse").len() * 8);
}

#[test]
fn read_is_strict_and_read_or_recover_falls_back_and_says_so() {
    let damage = DAMAGE.map(|harm| (harm, StoreErrorKind::Damaged));
    for (harm, kind) in damage.into_iter().chain([(FOREIGN, StoreErrorKind::Foreign)]) {
        let folder = Folder::saved_twice();
        let slots = folder.slots();
        assert!(slots.read_or_recover("A").unwrap().unwrap().recovered_from().is_none());

        let bad = folder.edit("A.pulse", harm);
        assert_eq!(slots.read("A").unwrap_err().kind(), kind);
        let loaded = slots.read_or_recover("A").unwrap().unwrap();
        assert_eq!((number(loaded.game()), loaded.recovered_from().unwrap().kind()), (1, kind));
        assert_eq!(folder.bytes("A.pulse"), bad);
    }
}

#[test]
fn with_no_sound_backup_the_error_is_the_slots() {
    let folder = Folder::saved_twice();
    folder.edit("A.pulse", Vec::clear);
    folder.edit("A.pulse.bak", FOREIGN);
    assert_eq!(folder.slots().read_or_recover("A").unwrap_err().kind(), StoreErrorKind::Damaged);
    assert_eq!(folder.slots().restore_backup("A").unwrap_err().kind(), StoreErrorKind::Foreign);
}

#[test]
fn a_slot_that_vanished_is_recovered_but_a_deleted_one_is_not() {
    let folder = Folder::saved_twice();
    fs::remove_file(folder.file("A.pulse")).unwrap();
    let loaded = folder.slots().read_or_recover("a").unwrap().unwrap();
    assert_eq!(loaded.recovered_from().unwrap().kind(), StoreErrorKind::Missing);
    folder.slots().delete("A").unwrap();
    assert!(folder.slots().read_or_recover("A").unwrap().is_none());
}

#[test]
fn a_bad_file_is_kept_and_never_replaces_a_good_backup() {
    let damage = DAMAGE.map(|harm| (harm, KeepReason::Damaged));
    let others = [(FOREIGN, KeepReason::Foreign), (crate::forge::make_too_new, KeepReason::TooNew)];
    for (harm, reason) in damage.into_iter().chain(others) {
        for same_process in [true, false] {
            let folder = Folder::saved_twice();
            let earlier = folder.slots();
            assert_eq!(read(&earlier, "A"), Some(2));
            let bad = folder.edit("A.pulse", harm);

            let slots = if same_process { earlier } else { folder.slots() };
            let kept = slots.write("A", &game(3)).unwrap().kept().cloned().unwrap();
            assert_eq!((backup(&slots, "A"), read(&slots, "A")), (Some(1), Some(3)));
            (4..7).for_each(|number| drop(slots.write("A", &game(number)).unwrap()));
            assert_eq!((kept.reason(), folder.bytes(kept.file_name())), (reason, bad));
            // Another process has loaded nothing, so its game is a new one and the backup is kept too.
            assert_eq!(slots.kept("A").unwrap().len(), if same_process { 1 } else { 2 });
        }
    }
}

#[test]
fn a_slot_that_is_too_new_does_not_fall_back_to_older_progress() {
    let folder = Folder::saved_twice();
    folder.edit("A.pulse", crate::forge::make_too_new);
    assert_eq!(folder.slots().read_or_recover("A").unwrap_err().kind(), StoreErrorKind::TooNew);
}

#[test]
fn a_slot_over_a_limit_is_refused_and_kept() {
    let folder = Folder::saved_twice();
    let mut large = game(3);
    for key in 0..200 {
        large.insert(&format!("key {key}"), &crate::fixture::Progress { number: key }).unwrap();
    }
    let generous = folder.continued();
    generous.write("A", &large).unwrap();

    let strict = generous.clone().with_limits(Limits::default().with_max_bytes(500));
    assert_eq!(strict.read_or_recover("A").unwrap_err().kind(), StoreErrorKind::OverLimit);
    let kept = strict.write("A", &game(4)).unwrap().kept().cloned().unwrap();
    assert_eq!(kept.file_name(), "A.pulse.1.over-limit");
    generous.restore_kept(&kept).unwrap();
    assert_eq!(read(&generous, "A"), Some(3));
}

#[test]
fn a_huge_file_of_another_kind_is_refused_unread() {
    let folder = Folder::saved_twice();
    folder.edit("A.pulse", FOREIGN);
    let file = fs::File::options().write(true).open(folder.file("A.pulse")).unwrap();
    // Sparse on Unix, and more than any memory.
    file.set_len(if cfg!(unix) { 1 << 40 } else { 1 << 20 }).unwrap();
    assert_eq!(folder.slots().read("A").unwrap_err().kind(), StoreErrorKind::Foreign);
}

#[test]
fn a_refused_or_migrated_slot_outlives_later_saves_by_another_process() {
    for reason in [KeepReason::Refused, KeepReason::Migrated] {
        let folder = Folder::saved_twice();
        let original = folder.bytes("A.pulse");
        let kept = folder.slots().keep("A", reason).unwrap().unwrap();
        assert_eq!(folder.slots().keep("a", reason).unwrap().as_ref(), Some(&kept));
        assert_eq!(folder.bytes("A.pulse"), original);

        (3..6).for_each(|number| drop(folder.continued().write("A", &game(number)).unwrap()));
        assert_eq!(folder.bytes(kept.file_name()), original);

        let later = folder.slots().keep("A", reason).unwrap().unwrap();
        assert_eq!(folder.slots().kept("A").unwrap(), [kept.clone(), later.clone()]);
        folder.slots().delete_kept(&kept).unwrap();
        assert_eq!(folder.slots().kept("A").unwrap(), [later]);
        assert_eq!(folder.slots().keep("B", reason).unwrap(), None);
    }
}

#[test]
fn restoring_the_backup_keeps_what_it_replaces() {
    let harms: [(Harm, _); 2] = [(|_| (), KeepReason::Replaced), (DAMAGE[2], KeepReason::Damaged)];
    for (harm, reason) in harms {
        let folder = Folder::saved_twice();
        let replaced = folder.edit("A.pulse", harm);
        let saved = folder.slots().restore_backup("A").unwrap();
        let kept = saved.kept().unwrap();
        assert_eq!(read(&folder.slots(), "A"), Some(1));
        assert_eq!((kept.reason(), folder.bytes(kept.file_name())), (reason, replaced));
        assert_eq!(folder.slots().restore_backup("B").unwrap_err().kind(), StoreErrorKind::Missing);
    }
}

#[test]
fn a_folder_in_the_place_of_a_slot_is_an_error_and_is_left_alone() {
    let folder = Folder::new();
    fs::create_dir_all(folder.file("A.pulse/inner")).unwrap();
    let error = folder.slots().write("A", &game(1)).unwrap_err();
    assert!(error.to_string().contains("it is a folder"), "{error}");
    assert!(folder.file("A.pulse/inner").is_dir());
}

#[test]
fn a_backup_that_stood_in_for_its_slot_is_what_is_kept() {
    for reason in [KeepReason::Refused, KeepReason::TooNew] {
        let folder = Folder::saved_twice();
        let slots = folder.slots();
        folder.edit("A.pulse", DAMAGE[2]);
        slots.keep("A", reason).unwrap();
        (3..6).for_each(|later| drop(slots.write("A", &game(later)).unwrap()));

        let kept = slots.kept("A").unwrap();
        let refused = kept.iter().find(|file| file.reason() == reason).unwrap();
        slots.restore_kept(refused).unwrap();
        assert_eq!(read(&slots, "A"), Some(1));
    }
}
