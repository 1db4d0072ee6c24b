//! A sync tool. It keeps a copy of the folder on a server, and knows nothing of what a save is.

use std::collections::BTreeSet;

use crate::device::DEVICES;
use crate::folder::{File, Files};

/// What a tool does with a file that has changed both on a device and on the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tool {
    /// The device's file becomes `A (conflicted copy 1).pulse`.
    Dropbox,
    /// Either file becomes `A.sync-conflict-1.pulse`.
    Syncthing,
    /// The device's file becomes `A.pulse.conflict1`.
    Rclone,
    /// The device's file becomes `A-PC1.pulse`, which could as well be the name of a slot.
    OneDrive,
    /// The device's file replaces the server's.
    LastWriterWins,
    /// It is no tool: the devices sync with a bucket themselves.
    Bucket,
}

impl Tool {
    /// The bucket is there twice, since its sync is the only one that is our own code.
    pub(crate) const ALL: [Self; 7] = [
        Self::Dropbox,
        Self::Syncthing,
        Self::Rclone,
        Self::OneDrive,
        Self::LastWriterWins,
        Self::Bucket,
        Self::Bucket,
    ];

    fn name_for_loser(self, key: &str, number: u32) -> Option<String> {
        let (stem, extension) = key.rsplit_once('.').expect("every file has an extension");
        match self {
            Self::Dropbox => Some(format!("{stem} (conflicted copy {number}).{extension}")),
            Self::Syncthing => Some(format!("{stem}.sync-conflict-{number}.{extension}")),
            Self::Rclone => Some(format!("{key}.conflict{number}")),
            Self::OneDrive => Some(format!("{stem}-PC{number}.{extension}")),
            Self::LastWriterWins | Self::Bucket => None,
        }
    }
}

/// What the sync of one file has done.
pub(crate) enum Transfer {
    Copied,
    Deleted,
    RenamedOurs,
    /// The device that wrote the loser may get the winner first, and lack its own save for a while.
    RenamedTheirs,
    Overwrote(File),
}

pub(crate) struct Cloud {
    pub(crate) tool: Tool,
    pub(crate) files: Files,
    /// Each file as it was when a device last synced it, which shows the side that has changed.
    last_synced: [Files; DEVICES],
    losers: u32,
}

impl Cloud {
    pub(crate) fn new(tool: Tool) -> Self {
        Self { tool, files: Files::new(), last_synced: Default::default(), losers: 0 }
    }

    /// The keys that a device has yet to sync.
    pub(crate) fn pending(&self, device: usize, local: &Files) -> Vec<String> {
        let last_synced = &self.last_synced[device];
        let keys = local.keys().chain(self.files.keys()).chain(last_synced.keys());
        let pending = keys.filter(|key| {
            local.get(*key) != self.files.get(*key) || local.get(*key) != last_synced.get(*key)
        });
        BTreeSet::from_iter(pending).into_iter().cloned().collect()
    }

    pub(crate) fn sync_file(&mut self, device: usize, local: &mut Files, key: &str) -> Transfer {
        let ours = local.get(key).cloned();
        let theirs = self.files.get(key).cloned();
        let before = self.last_synced[device].get(key).cloned();
        let (winner, transfer) = match (ours, theirs) {
            (Some(ours), Some(theirs))
                if ours != theirs
                    && before.as_ref().is_none_or(|it| *it != ours && *it != theirs) =>
            {
                let (winner, transfer) = self.settle(local, key, ours, theirs);
                (Some(winner), transfer)
            }
            (ours, theirs) => {
                // A file that has changed wins over its deletion on the other side.
                let winner = match (ours == before, theirs == before) {
                    (true, _) => theirs,
                    (_, true) => ours,
                    _ => ours.or(theirs),
                };
                let transfer = if winner.is_some() { Transfer::Copied } else { Transfer::Deleted };
                (winner, transfer)
            }
        };
        for files in [local, &mut self.files, &mut self.last_synced[device]] {
            match &winner {
                Some(file) => files.insert(key.to_owned(), file.clone()),
                None => files.remove(key),
            };
        }
        transfer
    }

    /// Returns the file that keeps the name.
    fn settle(
        &mut self,
        local: &mut Files,
        key: &str,
        ours: File,
        theirs: File,
    ) -> (File, Transfer) {
        self.losers += 1;
        let Some(name) = self.tool.name_for_loser(key, self.losers) else {
            return (ours, Transfer::Overwrote(theirs));
        };
        // Syncthing goes by the times of the files, which wrong clocks make as good as random.
        if self.tool == Tool::Syncthing && self.losers.is_multiple_of(2) {
            local.insert(name, theirs);
            return (ours, Transfer::RenamedTheirs);
        }
        local.insert(name, ours);
        (theirs, Transfer::RenamedOurs)
    }
}
