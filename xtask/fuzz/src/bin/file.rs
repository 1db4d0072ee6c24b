//! Any bytes as a slot's file: listed, read, and written over.

#![no_main]

use futures_lite::future::block_on;
use pulse_format::{Compression, FileOptions, SaveGame};
use pulse_fuzz::{save, seed};
use pulse_store::{MemoryStorage, Slots, Storage, StoreErrorKind, WriteOptions};

fn seeds() -> Vec<Vec<u8>> {
    let options = [Compression::None, Compression::Lz4];
    let options = options.map(|compression| FileOptions::default().with_compression(compression));
    let files = |game: SaveGame| options.map(|options| game.to_bytes_with(&options).unwrap());
    save::samples().into_iter().flat_map(files).collect()
}

libfuzzer_sys::fuzz_target!(init: seed(seeds()), |bytes: &[u8]| {
    let storage = MemoryStorage::new();
    block_on(storage.write("A.pulse", bytes, WriteOptions::new())).unwrap();
    let slots = Slots::new(storage.clone());
    assert_eq!(slots.list().unwrap().len(), 1);

    let read = slots.read("A");
    assert_eq!(read.is_ok(), SaveGame::from_bytes(bytes).inspect(save::check).is_ok());

    // Whatever it was, a later save does not destroy it.
    match slots.write("A", &SaveGame::new()) {
        Ok(saved) => {
            assert!(read.is_ok() || saved.kept().is_some());
            let key = saved.kept().map_or("A.pulse.bak", |file| file.file_name());
            assert_eq!(block_on(storage.read(key)).unwrap().unwrap().0, bytes);
        }
        Err(error) => {
            assert_eq!(error.kind(), StoreErrorKind::WrongKey);
            assert_eq!(block_on(storage.read("A.pulse")).unwrap().unwrap().0, bytes);
        }
    }
});
