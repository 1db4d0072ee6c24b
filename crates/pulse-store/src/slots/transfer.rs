//! The calls that take saves to another device: as a file for the player to carry, or by a sync.

use crate::platform::{ChosenFile, offer_download, spawn};
use crate::{Background, ExportedFile, SlotWritten, Slots, Storage, StoreError, Synced};

impl Slots {
    /// Makes these slots and a remote storage alike, with all profiles and options.
    ///
    /// What has changed on one side since the last sync goes to the other, and so does a deletion. If a
    /// file has changed on both, both stay, which a load reports as a [conflict](Self::conflicts). A
    /// damaged file replaces no sound one.
    ///
    /// The game can save meanwhile. After an error or a crash nothing is lost, and the next call does
    /// the rest.
    ///
    /// # Errors
    ///
    /// If either storage fails [for the moment](StoreError::is_temporary), or as
    /// [`Changed`](crate::StoreErrorKind::Changed) if the files keep changing. A lasting fault in one file
    /// is no error: see [`Synced::skipped`].
    pub fn sync_with(&self, remote: &impl Storage) -> Result<Synced, StoreError> {
        self.wait("sync_with", self.0.sync_with(remote))
    }

    /// A slot's file, once it has passed every check. It is the same on every platform, and is
    /// encrypted if the slot is.
    ///
    /// # Errors
    ///
    /// [`Missing`](crate::StoreErrorKind::Missing) if the slot has no file.
    pub fn export_file(&self, name: impl AsRef<str>) -> Result<ExportedFile, StoreError> {
        self.wait("export_file", self.0.export_file(name.as_ref()))
    }

    /// Makes a file from elsewhere the latest save, in the slot `name`. What that holds is kept.
    ///
    /// The whole file is checked first, under the limits and with the key of these slots. If it
    /// fails, nothing changes.
    pub fn import_file(
        &self,
        name: impl AsRef<str>,
        bytes: Vec<u8>,
    ) -> Result<SlotWritten, StoreError> {
        self.wait("import_file", self.0.import_file(name.as_ref(), bytes))
    }

    /// Has the browser download a slot's [file](Self::export_file). Outside a browser it fails.
    pub fn download(&self, name: impl AsRef<str>) -> Background<()> {
        let name = name.as_ref().to_owned();
        self.in_background(async move |slots| {
            let file = slots.export_file(&name).await?;
            offer_download(file.file_name(), file.bytes())
                .map_err(|error| StoreError::new("download", Some(&name), error))
        })
    }

    /// Has the browser ask the player for a file, and [imports](Self::import_file) that into the slot
    /// `name`. The result is `None` if they choose none. Outside a browser it fails.
    ///
    /// A browser opens the dialog only in the few seconds after a click or a key press.
    pub fn upload(&self, name: impl AsRef<str>) -> Background<Option<SlotWritten>> {
        let slots = self.0.clone();
        let name = name.as_ref().to_owned();
        let (work, result) = Background::of(async move {
            let fail = |cause| StoreError::new("upload to", Some(&name), cause);
            let chosen = ChosenFile::ask().await.map_err(|error| fail(error.into()))?;
            let Some(file) = chosen else { return Ok(None) };
            let bytes = slots.read_chosen(&file).await.map_err(fail)?;
            slots.import_file(&name, bytes).await.map(Some)
        });
        // The player may take minutes, which must not hold up the calls in the queue.
        spawn(work);
        result
    }
}
