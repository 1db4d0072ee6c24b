//! A save as a file that the player can carry to another device.

use std::{fmt, io};

use super::files::peek_header;
use super::write::SlotWritten;
use super::{AsyncSlots, on_slot};
use crate::error::{Cause, StoreError};
use crate::name::SlotName;
use crate::platform::ChosenFile;

/// The result of [`Slots::export_file`](crate::Slots::export_file).
#[derive(Clone)]
pub struct ExportedFile {
    file_name: String,
    bytes: Vec<u8>,
}

impl ExportedFile {
    /// The name that it has in a save folder, such as `Slot1.pulse`.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Its content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes its content.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

impl fmt::Debug for ExportedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExportedFile")
            .field("file_name", &self.file_name)
            .field("size", &self.bytes.len())
            .finish()
    }
}

impl AsyncSlots {
    /// See [`Slots::export_file`](crate::Slots::export_file).
    pub async fn export_file(&self, name: &str) -> Result<ExportedFile, StoreError> {
        let name = &SlotName::new(name)?;
        on_slot("export", name, async {
            let survey = self.survey_for_load().await?;
            let key = survey.layout.place(name).key;
            // A file of a deleted playthrough has no entry.
            let entry = survey.get(&key).ok_or(Cause::Missing("such slot"))?;
            entry.stamp.clone()?;
            let file = self.load_surveyed(&key).await?.ok_or(Cause::Missing("such slot"))?;
            let sealed = self.settings.sealing.seal(&file.plain)?;
            Ok(ExportedFile { file_name: key, bytes: sealed.unwrap_or(file.plain) })
        })
        .await
    }

    /// See [`Slots::import_file`](crate::Slots::import_file).
    pub async fn import_file(&self, name: &str, bytes: Vec<u8>) -> Result<SlotWritten, StoreError> {
        let name = &SlotName::new(name)?;
        on_slot("import a file to", name, async {
            let (stamp, plain) = self.check_file(bytes)?;
            let _lock = self.lock_for_writing().await?;
            self.restore(name, &stamp, plain, true).await
        })
        .await
    }

    /// Reads the header first, so that a huge file of another kind is never read into memory.
    pub(crate) async fn read_chosen(&self, file: &ChosenFile) -> Result<Vec<u8>, Cause> {
        let peek = |len: usize| async move {
            let start = file.start(len as u64).await?;
            Ok::<_, io::Error>(Some((start, file.size())))
        };
        if let Some((start, size)) = peek_header(peek).await? {
            self.check_header(&start, size)?;
        }
        Ok(file.start(file.size()).await?)
    }
}
