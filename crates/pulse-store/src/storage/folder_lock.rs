//! How the writers of one folder take turns, across threads and processes.

use std::any::Any;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::StorageLock;
use super::disk::{Disk, doing};
use crate::lock;

/// Starts the name of every file that is the storage's own, and of no key.
pub(super) const PRIVATE: &str = ".pulse-";
pub(super) const TEMPORARY: &str = ".tmp";
const LOCK_FILE: &str = ".pulse-lock";
/// Where the file system has no locks, this file exists while a writer has its turn.
const TURN_FILE: &str = ".pulse-turn";

const POLL: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_secs(60);
/// Nothing removes the turn file of a killed process, so one that stays for this long is taken over.
const LONGEST_TURN: Duration = Duration::from_secs(30);

/// Ends this process's turn when it is dropped.
type FileLock = Box<dyn Any + Send>;

pub(super) struct FolderLock {
    disk: Arc<dyn Disk>,
    folder: Arc<Path>,
    /// It has the lock while a [`StorageLock`] lives. The mutex is held through each single change,
    /// so that a condition is checked in one step with its write.
    held: Mutex<Option<FileLock>>,
}

/// The right to make one change.
pub(super) struct Turn<'a> {
    /// It is `None` if a [`StorageLock`] has the lock.
    file: Option<FileLock>,
    held: MutexGuard<'a, Option<FileLock>>,
}

impl FolderLock {
    pub(super) fn new(disk: Arc<dyn Disk>, folder: Arc<Path>) -> Self {
        Self { disk, folder, held: Mutex::new(None) }
    }

    pub(super) fn for_one_change(&self) -> io::Result<Turn<'_>> {
        self.wait(true)
    }

    pub(super) fn hold(self: &Arc<Self>) -> io::Result<StorageLock> {
        let mut turn = self.wait(false)?;
        *turn.held = turn.file.take();
        Ok(StorageLock::new(Release(self.clone())))
    }

    fn wait(&self, can_share: bool) -> io::Result<Turn<'_>> {
        let mut waited = Duration::ZERO;
        while waited < PATIENCE {
            let held = lock(&self.held);
            if held.is_some() && can_share {
                return Ok(Turn { file: None, held });
            }
            if held.is_none()
                && let Some(file) = self.try_to_lock(waited)?
            {
                self.sweep();
                return Ok(Turn { file: Some(file), held });
            }
            drop(held);
            self.disk.pause(POLL);
            waited += POLL;
        }
        let reason = format!("another writer has held it for {} seconds", waited.as_secs());
        let path = self.folder.join(LOCK_FILE);
        Err(doing("lock", &path)(io::Error::new(ErrorKind::TimedOut, reason)))
    }

    fn try_to_lock(&self, waited: Duration) -> io::Result<Option<FileLock>> {
        let path = self.folder.join(LOCK_FILE);
        match self.disk.patiently(|| self.disk.try_lock(&path)) {
            Ok(file) => Ok(Some(file)),
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock => Ok(None),
                ErrorKind::NotFound => self.establish(&path).map(|()| None),
                ErrorKind::Unsupported => self.try_to_make_turn_file(waited),
                _ => Err(doing("lock", &path)(error)),
            },
        }
    }

    fn try_to_make_turn_file(&self, waited: Duration) -> io::Result<Option<FileLock>> {
        let path = self.folder.join(TURN_FILE);
        if waited == LONGEST_TURN {
            let _ = self.disk.remove(&path);
        }
        match self.disk.create(&path) {
            Ok(_) => Ok(Some(Box::new(TurnFile(self.disk.clone(), path)))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
            Err(error) => Err(doing("make a file in", &self.folder)(error)),
        }
    }

    /// Makes the folder and the way to it durable. The lock file comes last, so that its presence
    /// tells every later writer that this was completed.
    fn establish(&self, lock_file: &Path) -> io::Result<()> {
        self.disk.create_folder(&self.folder).map_err(doing("make the folder", &self.folder))?;
        for parent in self.folder.ancestors().skip(1) {
            match self.disk.sync_folder(parent) {
                // A folder that is closed to the game is not one that the game has just made.
                Err(error) if is_closed(&error) => break,
                result => result.map_err(doing("sync", parent))?,
            }
        }
        match self.disk.create(lock_file) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            result => result.map(drop).map_err(doing("make a file in", &self.folder)),
        }
    }

    /// Removes what killed writers left. Only the holder of the lock has temporary files in use.
    fn sweep(&self) {
        for name in self.disk.list(&self.folder).unwrap_or_default() {
            if name.starts_with(PRIVATE) && name.ends_with(TEMPORARY) {
                let _ = self.disk.remove(&self.folder.join(name));
            }
        }
    }
}

struct Release(Arc<FolderLock>);

impl Drop for Release {
    fn drop(&mut self) {
        *lock(&self.0.held) = None;
    }
}

struct TurnFile(Arc<dyn Disk>, PathBuf);

impl Drop for TurnFile {
    fn drop(&mut self) {
        let _ = self.0.remove(&self.1);
    }
}

fn is_closed(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}
