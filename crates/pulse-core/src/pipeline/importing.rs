//! Giving each of a game's saves from before Pulse a slot.

use std::fs;
use std::path::Path;

use pulse_migrate::OldSaves;
use pulse_store::{ImportId, Slots, StoreErrorKind};

use crate::base::{SaveError, SaveErrorKind, contain};

/// Gives what is wrong with each file that it could not import. That is tried again the next time.
pub(crate) fn import(importers: &[OldSaves], slots: &Slots) -> Vec<SaveError> {
    let mut errors = Vec::new();
    for old in importers {
        let files = match old.files() {
            Ok(files) => files,
            Err(error) => {
                errors.push(about(old.folder(), unreadable(error)));
                continue;
            }
        };
        for file in &files {
            if let Err(error) = contain(|| import_file(old, file, slots)) {
                errors.push(about(file, error));
            }
        }
    }
    errors
}

fn import_file(old: &OldSaves, file: &Path, slots: &Slots) -> Result<(), SaveError> {
    let metadata = fs::metadata(file).map_err(unreadable)?;
    if metadata.len() > slots.limits().max_bytes() {
        let kind = SaveErrorKind::Store(StoreErrorKind::OverLimit);
        return Err(SaveError::new(kind, "it is larger than the limits of the slots allow"));
    }
    let bytes = fs::read(file).map_err(unreadable)?;
    let id = ImportId::of(&file.file_name().unwrap_or_default().to_string_lossy(), &bytes);
    if slots.has_imported(id)? {
        return Ok(());
    }
    let mut game = old
        .read(&bytes, slots.limits())
        .map_err(|cause| SaveError::new(SaveErrorKind::Store(StoreErrorKind::Damaged), cause))?;
    game.metadata_mut().saved_at = metadata.modified().ok();
    Ok(slots.import(id, &file.file_stem().unwrap_or_default().to_string_lossy(), game)?)
}

fn unreadable(error: std::io::Error) -> SaveError {
    SaveError::new(SaveErrorKind::Store(StoreErrorKind::Io), error.to_string()).caused_by(error)
}

fn about(path: &Path, error: SaveError) -> SaveError {
    let message = format!("cannot import {path:?}, which is left as it is: {error}");
    error.reworded(message)
}
