//! The system calls that folder storage makes, one method each, so that the same write path runs
//! on the operating system and on a simulated disk.

use std::any::Any;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file system. Nothing is durable until it has been synced.
pub trait Disk: Send + Sync + 'static {
    /// Makes a folder and its missing parents.
    fn create_folder(&self, path: &Path) -> io::Result<()>;
    /// Makes the names in a folder durable.
    fn sync_folder(&self, path: &Path) -> io::Result<()>;
    /// The names in a folder.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
    /// Opens a regular file, and tells its length.
    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read>, u64)>;
    /// Makes a file that must not exist yet.
    fn create(&self, path: &Path) -> io::Result<Box<dyn NewFile>>;
    /// Gives a file a second name, which must not exist yet.
    fn link(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Where a symbolic link points, or `None` if the name is anything else or is missing.
    fn read_link(&self, path: &Path) -> io::Result<Option<PathBuf>>;
    /// Moves a name, replacing `to` in one step.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Removes a name.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Locks an existing file until the result is dropped or the process ends. Fails with
    /// `WouldBlock` if it is taken, and with `Unsupported` if the file system has no locks.
    fn try_lock(&self, path: &Path) -> io::Result<Box<dyn Any + Send>>;
    /// Waits before another attempt.
    fn pause(&self, duration: Duration);
}

/// Pauses between attempts on a file that another program holds, in milliseconds.
const BUSY_PAUSES: [u64; 7] = [10, 20, 40, 80, 160, 320, 640];

impl dyn Disk {
    /// Repeats `attempt` while a virus scanner, an indexer or a sync client holds the file.
    pub(super) fn patiently<T>(&self, attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
        for pause in BUSY_PAUSES {
            match attempt() {
                Err(error) if may_be_held(&error) => self.pause(Duration::from_millis(pause)),
                result => return result,
            }
        }
        attempt()
    }
}

fn is_held(error: &io::Error) -> bool {
    // ERROR_SHARING_VIOLATION and ERROR_LOCK_VIOLATION.
    let held_on_windows = cfg!(windows) && matches!(error.raw_os_error(), Some(32 | 33));
    held_on_windows || error.kind() == ErrorKind::ResourceBusy
}

fn may_be_held(error: &io::Error) -> bool {
    // Windows also answers ERROR_ACCESS_DENIED for a file that is open elsewhere.
    is_held(error) || (cfg!(windows) && error.raw_os_error() == Some(5))
}

/// Adds the step and the path, which the system's errors lack, and keeps the kind.
pub(super) fn doing(step: &str, path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| {
        let kind = if is_held(&error) { ErrorKind::ResourceBusy } else { error.kind() };
        io::Error::new(kind, format!("could not {step} {}: {error}", path.display()))
    }
}

/// A file being written.
pub trait NewFile: Write {
    /// Makes the content durable, though not the name.
    fn sync(&mut self) -> io::Result<()>;
}

impl NewFile for File {
    fn sync(&mut self) -> io::Result<()> {
        let synced = self.sync_all();
        // On Apple systems that was `F_FULLFSYNC`, which network shares and some drives lack.
        #[cfg(target_vendor = "apple")]
        if let Err(error) = &synced {
            use rustix::io::Errno;
            if let Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) = Errno::from_io_error(error) {
                return Ok(rustix::fs::fsync(&*self)?);
            }
        }
        synced
    }
}

pub(super) struct OsDisk;

impl Disk for OsDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    #[cfg(not(windows))]
    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        match File::open(path)?.sync() {
            // Some network and user-space file systems have no such operation.
            Err(e) if matches!(e.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
                Ok(())
            }
            result => result,
        }
    }

    #[cfg(windows)]
    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        flush_name(path);
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        // Asked first, because each system has another error for a file in the place of a folder.
        if !fs::metadata(path)?.is_dir() {
            return Err(io::Error::new(ErrorKind::NotADirectory, "it is a file, not a folder"));
        }
        // A name that is not Unicode cannot be a key.
        fs::read_dir(path)?
            .filter_map(|entry| entry.map(|e| e.file_name().into_string().ok()).transpose())
            .collect()
    }

    fn open(&self, path: &Path) -> io::Result<(Box<dyn Read>, u64)> {
        // Asked before opening, because opening a named pipe waits for a writer.
        let kind = fs::metadata(path)?.file_type();
        if kind.is_dir() {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file"));
        }
        if !kind.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        Ok((Box::new(file), len))
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn NewFile>> {
        Ok(Box::new(File::create_new(path)?))
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::hard_link(from, to)
    }

    fn read_link(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        path.is_symlink().then(|| fs::read_link(path)).transpose()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        #[cfg(windows)]
        flush_name(to);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn try_lock(&self, path: &Path) -> io::Result<Box<dyn Any + Send>> {
        // NFS grants an exclusive lock only on a file that is open for writing.
        let file = OpenOptions::new().read(true).write(true).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Box::new(LockedFile(file))),
            Err(TryLockError::WouldBlock) => Err(ErrorKind::WouldBlock.into()),
            Err(TryLockError::Error(error)) => Err(io::Error::new(ErrorKind::Unsupported, error)),
        }
    }

    fn pause(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

/// Windows documents flushing a file as the way to store its metadata, and nothing for a folder, so
/// both are flushed. The change has been made by now, and a refusal does not make it a failed one.
#[cfg(windows)]
fn flush_name(path: &Path) {
    use std::os::windows::fs::OpenOptionsExt;

    // A folder opens only with this flag, and a flush needs write access.
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let mut options = OpenOptions::new();
    options.write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    if let Err(error) = options.open(path).and_then(|file| file.sync_all()) {
        tracing::debug!(?path, %error, "could not flush");
    }
}

struct LockedFile(File);

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough while a forked child still has a copy of the descriptor.
        let _ = self.0.unlock();
    }
}
