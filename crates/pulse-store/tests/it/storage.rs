//! What our two storages do beyond that which `check_storage` looks at.

use std::{fs, thread};

use futures_lite::future::block_on;
use pulse_store::{Condition, FolderStorage, MemoryStorage, Storage, WriteOptions};

use crate::fixture::{get, put};

fn on_each(in_memory: fn(&MemoryStorage), in_a_folder: fn(&FolderStorage)) {
    in_memory(&MemoryStorage::new());
    let folder = tempfile::tempdir().unwrap();
    in_a_folder(&FolderStorage::open(&folder).unwrap());
}

#[test]
fn peek_takes_any_length() {
    fn check(storage: &impl Storage) {
        put(storage, "a", b"abcdef");
        assert_eq!(block_on(storage.peek("a", usize::MAX)).unwrap(), Some((b"abcdef".into(), 6)));
    }
    on_each(check, check);
}

#[test]
fn conditional_writes_from_many_threads_lose_no_update() {
    async fn add_one(storage: &impl Storage) {
        loop {
            let (mut bytes, revision) = storage.read("a").await.unwrap().unwrap();
            bytes.push(b'x');
            let options = WriteOptions::new().with_condition(Condition::Unchanged(&revision));
            if storage.write("a", &bytes, options.with_backup("old")).await.unwrap().is_some() {
                return;
            }
        }
    }
    fn check(storage: &impl Storage) {
        put(storage, "a", b"");
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..10).for_each(|_| block_on(add_one(storage))));
            }
        });
        assert_eq!(get(storage, "a").unwrap().len(), 40);
    }
    on_each(check, check);
}

#[test]
fn a_rename_to_the_same_key_loses_nothing_and_an_absent_key_is_not_copied() {
    fn check(storage: &impl Storage) {
        put(storage, "a", b"one");
        block_on(storage.rename("a", "a")).unwrap();
        assert_eq!(get(storage, "a").unwrap(), b"one");
        block_on(storage.copy("b", "c")).unwrap_err();
        assert_eq!(get(storage, "c"), None);
    }
    on_each(check, check);
}

#[test]
fn a_key_cannot_leave_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let storage = FolderStorage::open(root.path().join("saves")).unwrap();
    let absolute = root.path().join("x");
    for key in ["../x", "a/b", "a/", "..", ".", "", ".pulse-lock", absolute.to_str().unwrap()] {
        let error = block_on(storage.write(key, b"x", WriteOptions::new())).unwrap_err();
        assert!(error.to_string().contains("not a plain file name"), "{key}: {error}");
    }
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
}

#[test]
fn a_subfolder_cannot_leave_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let storage = FolderStorage::open(root.path().join("saves")).unwrap();
    let absolute = root.path().join("x");
    for name in ["../x", "..", ".", "", absolute.to_str().unwrap()] {
        put(&storage.subfolder(name), "key", b"x");
        assert_eq!(get(&storage, "key"), None, "{name}");
    }
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
}
