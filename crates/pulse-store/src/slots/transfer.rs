//! The calls that give a save to the player as a file, and take one from them.

use crate::platform::{ChosenFile, offer_download, spawn};
use crate::{Background, ExportedFile, SlotWritten, Slots, StoreError};

impl Slots {
    /// A slot's file, once it has passed every check. It is the same on every platform, and is
    /// encrypted if the slot is.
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
