//! Putting an edited save in the place of its original, which is kept beside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pulse_format::{Encryption, Header};
use pulse_store::{KeepReason, Slots};

use crate::access::Access;
use crate::failure::Failure;
use crate::files::Output;
use crate::folder::{Folder, Slot};
use crate::terminal::Terminal;

/// Replaces the file in one step, and gives the path at which its old content is kept.
pub(super) fn keeping_old(
    path: &Path,
    bytes: Vec<u8>,
    access: &Access,
    encryption: Option<&Encryption>,
    terminal: &mut Terminal,
) -> Result<Option<PathBuf>, Failure> {
    // A link stands for the file behind it, which may be a slot in another folder.
    let path = match path.is_symlink() {
        true => &fs::canonicalize(path).map_err(Failure::cannot("read", path))?,
        false => path,
    };
    if !path.is_file() {
        let path = path.display();
        return Err(Failure::WrongCall(format!("{path} is not a regular file; add --output")));
    }
    let Some(slot) = Slot::at(path) else { return replace_file(path, &bytes, terminal).map(Some) };
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    let store = Folder::store_without_key(folder.unwrap_or(Path::new(".")), access)?;
    // Only the game knows how many files it wants kept, so this write deletes none of them.
    let mut store = store.with_kept_limit(usize::MAX);
    if let Some(encryption) = encryption {
        store = store.with_encryption(encryption.clone());
    }
    replace_slot(&store, &slot, bytes, terminal)
}

fn replace_file(path: &Path, bytes: &[u8], terminal: &mut Terminal) -> Result<PathBuf, Failure> {
    let kept = unused_kept_path(path, 1);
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

/// The edit is written as a kept file, and the store restores that. So the store takes the folder's
/// lock, keeps the original, and makes the edit the latest save, on other devices too. An ordinary
/// write would record `pulse` as the build that made the save, which the game takes for a patch.
fn replace_slot(
    store: &Slots,
    slot: &Slot,
    bytes: Vec<u8>,
    terminal: &mut Terminal,
) -> Result<Option<PathBuf>, Failure> {
    // The store counts from 1, so this leaves no gap among its numbers.
    let edit_path = unused_kept_path(&slot.path, 0);
    Output::new(&edit_path, false)?.write(terminal, |out| Ok(out.write_all(&bytes)?))?;
    drop(bytes);
    let restored = restore(store, slot, &edit_path);
    if let Err(error) = fs::remove_file(&edit_path) {
        terminal.warn(format_args!("cannot remove {}: {error}", edit_path.display()));
    }
    restored
}

fn restore(store: &Slots, slot: &Slot, edit_path: &Path) -> Result<Option<PathBuf>, Failure> {
    let kept = store.kept(&slot.name).map_err(Failure::wrong_call)?;
    let edit = kept.iter().find(|file| edit_path.ends_with(file.file_name()));
    let edit = edit.ok_or_else(|| {
        Failure::WrongCall(format!("{} has gone before it could be used", edit_path.display()))
    })?;
    let original = header_of(&slot.path);
    let written = store.restore_kept(edit).map_err(Failure::wrong_call)?;
    // The store makes no second copy of a file that it has kept already, as after a failed load.
    let older_files = kept.iter().rev().filter(|file| *file != edit);
    let files = written.all_kept().iter().chain(older_files);
    let mut paths = files.map(|file| slot.path.with_file_name(file.file_name()));
    Ok(paths.find(|path| original.is_some() && header_of(path) == original))
}

/// The bytes of a header stand for its whole file, since they have a digest or a nonce.
fn header_of(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let mut header = vec![0; Header::PREFIX_LEN];
    file.read_exact(&mut header).ok()?;
    header.resize(Header::required_len(&header).ok()?, 0);
    file.read_exact(&mut header[Header::PREFIX_LEN..]).ok()?;
    Some(header)
}

/// Such as `Slot1.pulse.1.replaced`, as the store names the files that it keeps.
fn unused_kept_path(path: &Path, mut number: u32) -> PathBuf {
    loop {
        let kept = path.with_added_extension(format!("{number}.{}", KeepReason::Replaced));
        if kept.symlink_metadata().is_err() {
            return kept;
        }
        number += 1;
    }
}
