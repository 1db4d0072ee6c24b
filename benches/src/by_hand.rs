//! A file as hand-written code makes it: compressed with lz4, synced, and put in place atomically.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;

/// Encodes a value that takes at most `room` bytes.
pub(crate) fn encode(value: &impl Serialize, room: usize) -> Result<Vec<u8>> {
    // Writing to a slice is the fastest that postcard does.
    let mut raw = vec![0; room];
    let len = postcard::to_slice(value, &mut raw)?.len();
    raw.truncate(len);
    Ok(raw)
}

pub(crate) fn save(value: &impl Serialize, room: usize, path: &Path) -> Result {
    replace(path, &[&lz4_flex::compress_prepend_size(&encode(value, room)?)])
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let raw = lz4_flex::decompress_size_prepended(&fs::read(path)?)?;
    Ok(postcard::from_bytes(&raw)?)
}

/// Makes these pieces the content of a file.
pub(crate) fn replace(path: &Path, pieces: &[&[u8]]) -> Result {
    let temporary = path.with_extension("tmp");
    let mut file = File::create(&temporary)?;
    for piece in pieces {
        file.write_all(piece)?;
    }
    file.sync_all()?;
    drop(file);
    fs::rename(temporary, path)?;
    if cfg!(unix) {
        File::open(path.with_file_name("."))?.sync_all()?;
    }
    Ok(())
}
