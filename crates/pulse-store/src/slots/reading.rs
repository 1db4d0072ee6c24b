//! The blocking calls that change no file.

use pulse_format::SaveGame;

use crate::{
    Conflict, KeptFile, KeptInfo, Revision, SlotInfo, SlotName, SlotRead, Slots, StoreError,
};

impl Slots {
    /// Continue: the newest sound save among all slots and backups, or `None` if there is no save.
    ///
    /// The result tells what it has [passed over](SlotRead::passed_over), and whether two devices
    /// are in [conflict](SlotRead::conflicts).
    ///
    /// # Errors
    ///
    /// If a file cannot be read [just now](StoreError::is_temporary), if there are saves and none
    /// can be read, or if there is a conflict and the policy is to ask.
    pub fn read_latest(&self) -> Result<Option<SlotRead>, StoreError> {
        self.wait("read_latest", self.0.read_latest())
    }

    /// Reads a slot, or its backup if the slot is damaged, foreign, never to be opened or missing.
    /// If devices are in conflict over this slot, the policy chooses.
    ///
    /// A slot that is too new, over a limit, under another key or unreadable just now stays an
    /// error, since its progress is not lost. So does a bad slot with no sound backup.
    pub fn read_or_recover(&self, name: impl AsRef<str>) -> Result<Option<SlotRead>, StoreError> {
        self.wait("read_or_recover", self.0.read_or_recover(name.as_ref()))
    }

    /// The save in a slot's own file, or `None` if there is none. It never takes another file.
    pub fn read(&self, name: impl AsRef<str>) -> Result<Option<SaveGame>, StoreError> {
        self.wait("read", self.0.read(name.as_ref()))
    }

    /// [`read`](Self::read), with the revision that [`write_if`](Self::write_if) takes.
    pub fn read_with_revision(
        &self,
        name: impl AsRef<str>,
    ) -> Result<Option<(SaveGame, Revision)>, StoreError> {
        self.wait("read_with_revision", self.0.read_with_revision(name.as_ref()))
    }

    /// The save before the one in a slot, or `None` if there is no backup.
    pub fn read_backup(&self, name: impl AsRef<str>) -> Result<Option<SaveGame>, StoreError> {
        self.wait("read_backup", self.0.read_backup(name.as_ref()))
    }

    /// Every slot, the last written first, and bad files at the end.
    ///
    /// A slot of which only the backup is left counts as bad, with an error of kind
    /// [`Missing`](crate::StoreErrorKind::Missing).
    pub fn list(&self) -> Result<Vec<SlotInfo>, StoreError> {
        self.wait("list", self.0.list())
    }

    /// One slot as [`list`](Self::list) would show it, or `None` if it has neither file nor backup.
    pub fn info(&self, name: impl AsRef<str>) -> Result<Option<SlotInfo>, StoreError> {
        self.wait("info", self.0.info(name.as_ref()))
    }

    /// The slot that Continue would try first, for a menu to show beside its button.
    ///
    /// Only headers are read, and slots that this build cannot use are left out in silence. The
    /// button itself should call [`read_latest`](Self::read_latest).
    pub fn latest(&self) -> Result<Option<SlotName>, StoreError> {
        self.wait("latest", self.0.latest())
    }

    /// All the slots that [`latest`](Self::latest) chooses from, in the order of its choice.
    pub fn latest_first(&self) -> Result<Vec<SlotName>, StoreError> {
        self.wait("latest_first", self.0.latest_first())
    }

    /// The slot to write next in a ring of `len` autosaves, called `<prefix>1` to `<prefix><len>`.
    ///
    /// That is the first one missing, else a damaged one, else the one written longest ago. Where
    /// the ring holds a game, an empty save goes before that. One that may be sound but cannot be
    /// read comes last. A `len` of zero counts as one.
    pub fn next_autosave(&self, prefix: &str, len: usize) -> Result<SlotName, StoreError> {
        self.wait("next_autosave", self.0.next_autosave(prefix, len))
    }

    /// Where two devices have both played on, and no save has settled it since.
    pub fn conflicts(&self) -> Result<Vec<Conflict>, StoreError> {
        self.wait("conflicts", self.0.conflicts())
    }

    /// What has been set aside from a slot, oldest first.
    pub fn kept(&self, name: impl AsRef<str>) -> Result<Vec<KeptFile>, StoreError> {
        self.wait("kept", self.0.kept(name.as_ref()))
    }

    /// What has been set aside from any slot, with its metadata. The latest save comes first.
    pub fn list_kept(&self) -> Result<Vec<KeptInfo>, StoreError> {
        self.wait("list_kept", self.0.list_kept())
    }

    /// The save in a file that was set aside, or `None` if the file has gone.
    pub fn read_kept(&self, file: &KeptFile) -> Result<Option<SaveGame>, StoreError> {
        self.wait("read_kept", self.0.read_kept(file))
    }
}
