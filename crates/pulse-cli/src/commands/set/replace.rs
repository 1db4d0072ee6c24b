//! Putting an edited save in the place of its original, which is kept beside it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pulse_format::Encryption;
use pulse_store::{KeepReason, Slots};

use super::cannot_write;
use crate::access::{Access, encrypt_if_keyed};
use crate::checkup::read_header_bytes;
use crate::failure::Failure;
use crate::files::Output;
use crate::folder::{Folder, Slot};
use crate::terminal::Terminal;

/// Replaces the file in one step, and gives the path at which its old content is kept.
pub(super) fn keeping_old(
    path: &Path,
    plain: Vec<u8>,
    access: &Access,
    encryption: Option<&Encryption>,
    terminal: &mut Terminal,
) -> Result<Option<PathBuf>, Failure> {
    // A link stands for the file behind it, which may be a slot in another folder.
    let path = if path.is_symlink() {
        &fs::canonicalize(path).map_err(Failure::cannot("read", path))?
    } else {
        path
    };
    if !path.is_file() {
        let path = path.display();
        return Err(Failure::WrongCall(format!("{path} is not a regular file; add --output")));
    }
    let Some(slot) = Slot::at(path) else {
        let bytes = encrypt_if_keyed(plain, encryption).map_err(cannot_write)?;
        return replace_file(path, &bytes, terminal).map(Some);
    };
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    let store = Folder::store_without_key(folder.unwrap_or(Path::new(".")), access)?;
    // Only the game knows how many files it wants kept, so this write deletes none of them.
    let mut store = store.with_kept_limit(usize::MAX);
    if let Some(encryption) = encryption {
        store = store.with_encryption(encryption.clone());
    }
    replace_slot(&store, &slot, plain)
}

fn replace_file(path: &Path, bytes: &[u8], terminal: &mut Terminal) -> Result<PathBuf, Failure> {
    let kept = unused_kept_path(path);
    let mut old = File::open(path).map_err(Failure::cannot("read", path))?;
    Output::new(&kept, false)?.write(terminal, |out| Ok(io::copy(&mut old, out).map(drop)?))?;
    drop(old);
    let replaced = Output::new(path, true)?.write(terminal, |out| Ok(out.write_all(bytes)?));
    if replaced.is_err() {
        // The file is as it was, so the copy has no use. Should it stay, it does no harm.
        let _ = fs::remove_file(&kept);
    }
    replaced.map(|()| kept)
}

/// The store takes the folder's lock, keeps the original, and makes the edit the latest save, on
/// other devices too.
fn replace_slot(store: &Slots, slot: &Slot, plain: Vec<u8>) -> Result<Option<PathBuf>, Failure> {
    let original = header_of(&slot.path);
    store.restore_edited(&slot.name, plain).map_err(Failure::wrong_call)?;
    // The store makes no second copy of a file that it has kept already, as after a failed load.
    let kept = store.kept(&slot.name).map_err(Failure::wrong_call)?;
    let mut paths = kept.iter().rev().map(|file| slot.path.with_file_name(file.file_name()));
    Ok(paths.find(|path| original.is_some() && header_of(path) == original))
}

/// Two files with the same header are the same save, since a header holds the digest of its body or
/// the nonce of its encryption.
fn header_of(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    read_header_bytes(&mut file).ok()?.ok()
}

/// Such as `Slot1.pulse.1.replaced`, as the store names the files that it keeps.
fn unused_kept_path(path: &Path) -> PathBuf {
    let mut number = 1;
    loop {
        let kept = path.with_added_extension(format!("{number}.{}", KeepReason::Replaced));
        if kept.symlink_metadata().is_err() {
            return kept;
        }
        number += 1;
    }
}
