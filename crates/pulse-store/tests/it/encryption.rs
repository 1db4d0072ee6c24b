//! Encrypted slots, wrong keys, and moving from one key to another.

use std::fs;

use pulse_store::StoreErrorKind::{Damaged, NotEncrypted, WrongKey};
use pulse_store::{Compression, Encryption, KeepReason, Key, Slots};

use crate::fixture::{Folder, backup, damage_body, game, kept, kinds, latest, number, read, save};

const OLD: Key = Key::new([0xab; 32]);
const NEW: Key = Key::new([0xcd; 32]);

fn with_key(folder: &Folder, key: Key) -> Slots {
    folder.slots().with_encryption(Encryption::new(key))
}

fn saved_twice_with_old_key() -> Folder {
    let folder = Folder::new();
    save(&with_key(&folder, OLD), "A", [1, 2]);
    folder
}

fn contents(folder: &Folder) -> Vec<Vec<u8>> {
    folder.files().iter().map(|name| folder.bytes(name)).collect()
}

#[test]
fn neither_content_nor_metadata_shows_in_the_file_and_the_menu_still_has_them() {
    let folder = Folder::new();
    let mut save = game(1);
    save.metadata_mut().label = Some("The secret door".into());
    save.metadata_mut().thumbnail = Some(vec![7; 9000]);
    let slots = with_key(&folder, OLD).with_compression(Compression::None);
    let size = slots.write("A", &save).unwrap().size();
    let text = String::from_utf8_lossy(&folder.bytes("A.pulse")).into_owned();
    assert!(!text.contains("secret door") && !text.contains("test.Progress"));

    let list = with_key(&folder, OLD).list().unwrap();
    assert_eq!(list[0].metadata().unwrap().label, save.metadata().label);
    assert_eq!([list[0].size().unwrap(), size], [folder.bytes("A.pulse").len() as u64; 2]);
    assert_eq!(latest(&with_key(&folder, OLD)), Some(1));
}

#[test]
fn a_wrong_key_or_none_is_not_damage_and_changes_no_file() {
    let folder = saved_twice_with_old_key();
    let before = contents(&folder);
    for slots in [with_key(&folder, NEW), folder.slots()] {
        let errors = [
            slots.read("A").unwrap_err(),
            slots.read_or_recover("A").unwrap_err(),
            slots.read_latest().unwrap_err(),
            slots.list().unwrap()[0].metadata().unwrap_err().clone(),
            slots.write("A", &game(9)).unwrap_err(),
            slots.restore_backup("A").unwrap_err(),
        ];
        assert_eq!(kinds(&errors), [WrongKey; 6]);
        assert_eq!(contents(&folder), before);
    }
}

#[test]
fn with_a_wrong_key_the_ring_and_a_copy_leave_the_slot_alone() {
    let folder = Folder::new();
    save(&with_key(&folder, OLD), "Auto1", [1]);
    let slots = with_key(&folder, NEW);
    for number in 10..15 {
        slots.write(slots.next_autosave("Auto", 2).unwrap(), &game(number)).unwrap();
    }
    assert_eq!(slots.copy("Auto2", "Auto1").unwrap_err().kind(), WrongKey);
    assert_eq!(kinds(slots.read_latest().unwrap().unwrap().passed_over()), [WrongKey]);
    assert_eq!(read(&with_key(&folder, OLD), "Auto1"), Some(1));
}

#[test]
fn a_backup_under_another_key_outlives_the_saves_to_its_missing_slot() {
    let folder = saved_twice_with_old_key();
    fs::remove_file(folder.file("A.pulse")).unwrap();
    let slots = with_key(&folder, NEW);
    assert_eq!(slots.read_or_recover("A").unwrap_err().kind(), WrongKey);
    save(&slots, "A", 10..14);
    assert_eq!(kept(&with_key(&folder, OLD), "A"), [(KeepReason::Unreadable, 1)]);
}

#[test]
fn any_changed_byte_is_damage_and_never_a_wrong_key() {
    let folder = saved_twice_with_old_key();
    let slots = with_key(&folder, OLD);
    for at in 0..folder.bytes("A.pulse").len() {
        folder.edit("A.pulse", |bytes| bytes[at] ^= 1);
        let loaded = slots.read_latest().unwrap().unwrap();
        assert_eq!(
            (number(loaded.game()), kinds(loaded.passed_over())),
            (1, vec![Damaged]),
            "{at}"
        );
        folder.edit("A.pulse", |bytes| bytes[at] ^= 1);
    }
}

#[test]
fn a_game_with_a_new_key_plays_on_from_saves_under_the_old_one() {
    let folder = saved_twice_with_old_key();
    let slots = folder.slots().with_encryption(Encryption::new(NEW).with_older_key(OLD));
    assert_eq!(latest(&slots), Some(2));
    assert!(slots.write("A", &game(3)).unwrap().kept().is_none());
    assert_eq!(read(&with_key(&folder, NEW), "A"), Some(3));
    assert_eq!(with_key(&folder, NEW).read_backup("A").unwrap_err().kind(), WrongKey);
}

#[test]
fn encrypting_again_reaches_every_file_whether_it_was_plain_or_under_an_older_key() {
    let all = |slots: &Slots| [slots.clone(), slots.options(), slots.profile("Ann").unwrap()];
    for was_plain in [true, false] {
        let folder = Folder::new();
        for slots in all(&if was_plain { folder.slots() } else { with_key(&folder, OLD) }) {
            save(&slots, "A", [1, 2]);
            slots.keep("A", KeepReason::Refused).unwrap();
        }
        let changing = folder.slots().with_encryption(Encryption::new(NEW).with_older_key(OLD));
        assert_eq!(latest(&changing), Some(2));
        assert_eq!(kinds(&changing.reencrypt().unwrap()), []);
        let once = folder.bytes("A.pulse");
        changing.reencrypt().unwrap();
        assert_eq!(folder.bytes("A.pulse"), once);

        for slots in all(&folder.slots().with_encryption(Encryption::new(NEW).refusing_plain())) {
            assert_eq!((read(&slots, "A"), backup(&slots, "A")), (Some(2), Some(1)));
            assert_eq!(kept(&slots, "A"), [(KeepReason::Refused, 2)]);
        }
        assert!(changing.write("A", &game(3)).unwrap().kept().is_none());
    }
}

#[test]
fn encrypting_again_names_the_files_that_it_leaves_as_they_are() {
    let folder = saved_twice_with_old_key();
    let before = contents(&folder);
    assert_eq!(kinds(&with_key(&folder, NEW).reencrypt().unwrap()), [WrongKey; 2]);
    assert!(folder.slots().reencrypt().unwrap_err().to_string().contains("with_encryption"));
    assert_eq!(contents(&folder), before);

    folder.edit("A.pulse", damage_body);
    let slots = folder.slots().with_encryption(Encryption::new(NEW).with_older_key(OLD));
    assert_eq!(kinds(&slots.reencrypt().unwrap()), [Damaged]);
    assert_eq!(latest(&with_key(&folder, NEW)), Some(1));
}

#[test]
fn a_game_that_refuses_plain_saves_neither_loads_nor_encrypts_nor_destroys_one() {
    let folder = Folder::saved_twice();
    let slots = folder.slots().with_encryption(Encryption::new(NEW).refusing_plain());
    assert_eq!(slots.read_or_recover("A").unwrap_err().kind(), NotEncrypted);
    assert_eq!(slots.read_latest().unwrap_err().kind(), NotEncrypted);
    assert_eq!(kinds(&slots.reencrypt().unwrap()), [NotEncrypted; 2]);
    save(&slots, "A", 10..14);
    assert_eq!(slots.restore_kept(&slots.kept("A").unwrap()[0]).unwrap_err().kind(), NotEncrypted);
    assert_eq!(kept(&folder.slots(), "A")[0], (KeepReason::Refused, 2));
}

#[test]
fn copies_renames_and_restores_stay_encrypted() {
    let folder = saved_twice_with_old_key();
    let slots = with_key(&folder, OLD);
    slots.copy("A", "B").unwrap();
    slots.restore_backup("A").unwrap();
    slots.rename("A", "A 2").unwrap();
    assert_eq!([read(&slots, "B"), read(&slots, "A 2")], [Some(2), Some(1)]);
    for name in ["B", "A 2"] {
        assert_eq!(folder.slots().read(name).unwrap_err().kind(), WrongKey);
    }
}

#[test]
fn no_key_is_printed() {
    let folder = saved_twice_with_old_key();
    let encryption = Encryption::new(NEW).with_older_key(NEW);
    let slots = folder.slots().with_encryption(encryption.clone());
    let error = slots.read("A").unwrap_err();
    let mistyped = format!("{}g", "cd".repeat(31)).parse::<Key>().unwrap_err();
    let printed = format!(
        "{encryption:?} {slots:?} {:?} {error} {error:?} {:?} {mistyped} {mistyped:?}",
        slots.nonblocking(),
        slots.list(),
    );
    for key in ["cdcdcd", "205, 205", "ababab", "171, 171"] {
        assert!(!printed.to_lowercase().contains(key), "{printed}");
    }
}
