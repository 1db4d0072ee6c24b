//! Reading a save or a folder of them, on a disk or in a bucket.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use futures_lite::future::block_on;
use pulse_store::{Slots, Storage};

use crate::bucket::{self, Object, is_url};
use crate::failure::Failure;

/// A file, and its length unless it is a pipe, which states none.
pub(crate) fn open(path: &Path) -> io::Result<(Box<dyn Read>, Option<u64>)> {
    if is_url(path) {
        let object = Object::open(path)?;
        let size = object.size;
        return Ok((Box::new(object), Some(size)));
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((Box::new(file), metadata.is_file().then_some(metadata.len())))
}

/// The files and subfolders whose names are text.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    if is_url(folder) {
        let listed = block_on(bucket::folder(folder)?.list())?;
        return Ok(listed.iter().map(|it| it.name().to_owned()).collect());
    }
    let entries: Vec<_> = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    Ok(entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// The same for all the ways that lead to one folder.
pub(crate) fn identity(folder: &Path) -> io::Result<PathBuf> {
    if is_url(folder) { Ok(folder.to_owned()) } else { folder.canonicalize() }
}

/// On a disk, it makes the folder if that is missing.
pub(crate) fn slots_in(folder: &Path) -> Result<Slots, Failure> {
    if is_url(folder) {
        return bucket::folder(folder).map(Slots::new).map_err(Failure::cannot("open", folder));
    }
    Slots::open(folder).map_err(Failure::wrong_call)
}
