//! A slot that is a symbolic link into a synced folder.

use std::fs;
use std::os::unix::fs::symlink;

use pulse_store::{KeepReason, StoreErrorKind};

use crate::fixture::{Folder, backup, game, kept, latest, listed, read, save};

/// A folder whose slot `A` is a link, and the folder that has save 1 behind it.
fn linked() -> (Folder, Folder) {
    let (near, far) = (Folder::new(), Folder::new());
    save(&far.slots(), "A", [1]);
    fs::create_dir(near.file("")).unwrap();
    symlink(far.file("A.pulse"), near.file("A.pulse")).unwrap();
    (near, far)
}

#[test]
fn it_is_written_through_and_its_backup_is_a_file_beside_the_link() {
    let (near, far) = linked();
    save(&near.continued(), "A", [2, 3]);
    assert!(near.file("A.pulse").is_symlink() && !near.file("A.pulse.bak").is_symlink());
    assert_eq!((read(&far.slots(), "A"), backup(&near.slots(), "A")), (Some(3), Some(2)));
    assert_eq!(far.files(), [".pulse-lock", "A.pulse"]);
    assert_eq!(near.files(), [".pulse-lock", "A.pulse", "A.pulse.bak"]);
}

#[test]
fn what_is_kept_is_the_save_and_not_the_link() {
    let (near, _far) = linked();
    save(&near.slots(), "A", 10..13);
    assert_eq!(kept(&near.slots(), "A"), [(KeepReason::Playthrough, 1)]);
}

#[test]
fn a_relative_link_to_a_link_is_followed_to_its_end() {
    let (near, far) = linked();
    fs::create_dir(near.file("inner")).unwrap();
    fs::rename(near.file("A.pulse"), near.file("inner/next")).unwrap();
    symlink("inner/next", near.file("A.pulse")).unwrap();
    save(&near.continued(), "A", [2]);
    assert_eq!(read(&far.slots(), "A"), Some(2));
}

#[test]
fn a_delete_takes_the_save_and_the_next_one_goes_through_the_link_again() {
    let (near, far) = linked();
    let slots = near.slots();
    assert_eq!([slots.delete("A").unwrap(), slots.delete("A").unwrap()], [true, false]);
    assert_eq!((latest(&far.slots()), latest(&slots), listed(&slots)), (None, None, vec![]));
    save(&slots, "A", [2]);
    assert_eq!(read(&far.slots(), "A"), Some(2));
}

#[test]
fn while_the_folder_behind_it_is_away_a_save_fails_and_the_link_stays() {
    let (near, far) = linked();
    let slots = near.continued();
    fs::remove_dir_all(far.file("")).unwrap();
    assert_eq!(slots.write("A", &game(2)).unwrap_err().kind(), StoreErrorKind::Io);
    assert!(near.file("A.pulse").is_symlink());
}

#[test]
fn while_the_folder_behind_it_is_away_continue_does_not_say_that_there_is_no_save() {
    let (near, far) = linked();
    fs::remove_dir_all(far.file("")).unwrap();
    assert_eq!(near.slots().read_latest().unwrap_err().kind(), StoreErrorKind::Io);
    assert!(near.slots().delete("A").unwrap());
    assert_eq!(latest(&near.slots()), None);
}

#[test]
fn a_link_that_leads_in_a_circle_is_an_error_and_can_be_deleted() {
    let folder = Folder::new();
    let slots = folder.slots();
    symlink("A.pulse", folder.file("A.pulse")).unwrap();
    assert_eq!(slots.write("A", &game(1)).unwrap_err().kind(), StoreErrorKind::Io);
    assert!(slots.delete("A").unwrap());
    assert_eq!(folder.files(), [".pulse-lock"]);
}
