//! Any bytes as one of the other files that the store reads. The first byte says which.
//!
//! Each input meets the golden files of `pulse-store`, so that there is something to lose.

#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use futures_lite::future::block_on;
use pulse_fuzz::seed;
use pulse_store::{Encryption, MemoryStorage, SaveGame, Slots, Storage, WriteOptions};

/// The names and contents of the files in one folder.
type Files = Vec<(String, Vec<u8>)>;

static LAPTOP: LazyLock<Files> = LazyLock::new(|| golden("sync/laptop"));
static BUCKET: LazyLock<Files> = LazyLock::new(|| golden("sync/bucket"));
static DELETED: LazyLock<Files> = LazyLock::new(|| golden("deleted"));
static PARTING: LazyLock<Files> = LazyLock::new(|| golden("parting"));
static ENCRYPTED: LazyLock<Files> = LazyLock::new(|| golden("encrypted"));

struct Reader {
    feed: fn(&[u8]),
    sample: fn() -> Vec<u8>,
}

const READERS: [Reader; 8] = [
    Reader { feed: ledger, sample: || find(&LAPTOP, ".ledger").1.clone() },
    Reader { feed: names_in_bucket, sample: sample_of_names },
    Reader { feed: file_in_bucket, sample: || find(&BUCKET, "城.pulse").1.clone() },
    Reader { feed: deleted_list, sample: || find(&DELETED, ".list").1.clone() },
    Reader { feed: envelope, sample: || find(&ENCRYPTED, ".pulse").1.clone() },
    Reader { feed: imported_file, sample: || find(&PARTING, ".pulse").1.clone() },
    Reader { feed: imported_file, sample: || find(&ENCRYPTED, ".pulse").1.clone() },
    Reader { feed: parting_copy, sample: || find(&PARTING, ".parting").1.clone() },
];

fn seeds() -> Vec<Vec<u8>> {
    let numbered = READERS.iter().zip(0..);
    numbered.map(|(reader, number)| [vec![number], (reader.sample)()].concat()).collect()
}

libfuzzer_sys::fuzz_target!(init: seed(seeds()), |input: &[u8]| {
    if let Some((number, bytes)) = input.split_first() {
        (READERS[usize::from(*number) % READERS.len()].feed)(bytes);
    }
});

fn ledger(bytes: &[u8]) {
    let device = storage(&LAPTOP);
    put(&device, &find(&LAPTOP, ".ledger").0, bytes);
    let slots = slots(&device);
    slots.sync_with(&storage(&BUCKET)).unwrap();
    // The bucket has no tombstone for this slot, so no ledger can make it go.
    assert!(slots.read("Act 2: 城").unwrap().is_some());
}

fn sample_of_names() -> Vec<u8> {
    let mut names = Vec::from_iter(BUCKET.iter().map(|(name, _)| name.as_str()));
    names.extend(["A.pulse.conflict-0123abcd", "A.pulse (1).bak", "imported-0.pulse.note"]);
    names.join("\n").into_bytes()
}

/// Tombstones and marks are empty, so all that is read of them is their names.
fn names_in_bucket(bytes: &[u8]) {
    const MAX_NAMES: usize = 32;
    let bucket = MemoryStorage::new();
    for name in String::from_utf8_lossy(bytes).lines().take(MAX_NAMES) {
        put(&bucket, name, &[]);
    }
    let slots = slots(&storage(&LAPTOP));
    slots.write("Unsynced", &SaveGame::new()).unwrap();
    slots.sync_with(&bucket).unwrap();
    assert!(slots.read("Unsynced").unwrap().is_some(), "a save that was never synced has gone");
    slots.list().unwrap();
    slots.list_kept().unwrap();
}

fn file_in_bucket(bytes: &[u8]) {
    let bucket = MemoryStorage::new();
    put(&bucket, "Auto.pulse", bytes);
    let device = storage(&PARTING);
    let slots = slots(&device);
    slots.sync_with(&bucket).unwrap();
    assert!(slots.read_latest().unwrap().is_some());
}

fn deleted_list(bytes: &[u8]) {
    let bucket = MemoryStorage::new();
    put(&bucket, &find(&DELETED, ".list").0, bytes);
    assert!(slots(&bucket).list().unwrap().is_empty());

    // A sync joins the two lists of that name.
    let slots = slots(&storage(&DELETED));
    slots.sync_with(&bucket).unwrap();
    for name in ["Dead1", "Dead2"] {
        assert!(slots.read(name).unwrap().is_none(), "a deleted playthrough has come back");
    }
}

fn envelope(bytes: &[u8]) {
    let device = MemoryStorage::new();
    put(&device, "A.pulse", bytes);
    let slots = slots(&device).with_encryption(encryption().refusing_plain());
    assert_eq!(slots.list().unwrap().len(), 1);
    if slots.read("A").is_ok() {
        let plain = |file: &[u8]| encryption().decrypt(file.to_vec()).unwrap();
        let is_genuine = ENCRYPTED.iter().any(|(_, file)| plain(file) == plain(bytes));
        assert!(is_genuine, "a forged file has been read");
    }
    slots.reencrypt().unwrap();
}

fn imported_file(bytes: &[u8]) {
    let device = storage(&ENCRYPTED);
    let before = get(&device, "A.pulse");
    let slots = slots(&device).with_encryption(encryption());
    match slots.import_file("A", bytes.to_vec()) {
        Ok(written) => {
            assert!(slots.read("A").unwrap().is_some());
            let mut kept = written.all_kept().iter();
            assert!(kept.any(|file| get(&device, file.file_name()) == before));
        }
        Err(_) => assert_eq!(get(&device, "A.pulse"), before),
    }
}

fn parting_copy(bytes: &[u8]) {
    let device = storage(&PARTING);
    put(&device, &find(&PARTING, ".parting").0, bytes);
    let slots = slots(&device);
    let read = slots.read_latest().unwrap().expect("the slot itself is sound");
    slots.write("Auto", read.game()).unwrap();
    assert!(slots.read("Auto").unwrap().is_some());
}

fn golden(folder: &str) -> Files {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/pulse-store/tests/golden");
    let mut files = Files::new();
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let entry = entry.unwrap();
        files.push((entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()));
    }
    files.sort();
    files
}

fn find<'a>(files: &'a Files, ending: &str) -> &'a (String, Vec<u8>) {
    files.iter().find(|(name, _)| name.ends_with(ending)).unwrap()
}

fn storage(files: &Files) -> MemoryStorage {
    let storage = MemoryStorage::new();
    for (name, bytes) in files {
        put(&storage, name, bytes);
    }
    storage
}

/// The golden ledger is named after this device.
fn slots(storage: &MemoryStorage) -> Slots {
    Slots::new(storage.clone()).with_device_id("laptop")
}

fn encryption() -> Encryption {
    Encryption::new("5a".repeat(32).parse().unwrap())
}

fn put(storage: &MemoryStorage, key: &str, bytes: &[u8]) {
    block_on(storage.write(key, bytes, WriteOptions::new())).unwrap();
}

fn get(storage: &MemoryStorage, key: &str) -> Vec<u8> {
    block_on(storage.read(key)).unwrap().unwrap().0
}
