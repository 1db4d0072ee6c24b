//! Storage in a folder: the write path that `docs/durability.md` describes.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fmt, process};

use pulse_text::Escaped;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::disk::{Disk, OsDisk, doing};
use super::folder_lock::{FolderLock, PRIVATE, TEMPORARY};
use super::{Condition, Listed, Revision, Storage, StorageLock, WriteOptions};

const STREAM_BUFFER: usize = 128 * 1024;
const MAX_LINKS: usize = 32;

/// [`Storage`] in a folder, with one file per key.
///
/// Any number of threads and processes can share the folder. Writers take turns through a lock
/// file, and readers never wait. A file that is a symbolic link is written through it. Every call
/// blocks on the disk.
#[derive(Clone)]
pub struct FolderStorage {
    disk: Arc<dyn Disk>,
    path: Arc<Path>,
    lock: Arc<FolderLock>,
}

impl FolderStorage {
    /// Uses the folder at `path`, and makes it if it is missing.
    ///
    /// A relative path is resolved now, so a later change of working directory does not move it.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made, and always in a browser.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        if crate::page::IS_BROWSER {
            let reason = "a browser has no folders; use `Slots::for_game`";
            return Err(io::Error::new(ErrorKind::Unsupported, reason));
        }
        let path = path.as_ref();
        Self::open_on(OsDisk, &std::path::absolute(path).map_err(doing("find", path))?)
    }

    #[doc(hidden)]
    pub fn open_on(disk: impl Disk, path: &Path) -> io::Result<Self> {
        let in_the_way = |error: io::Error| match error.kind() {
            ErrorKind::AlreadyExists => {
                io::Error::new(ErrorKind::NotADirectory, "a file has that name")
            }
            _ => error,
        };
        disk.create_folder(path).map_err(in_the_way).map_err(doing("make the folder", path))?;
        Ok(Self::at(Arc::new(disk), path.into()))
    }

    fn at(disk: Arc<dyn Disk>, path: Arc<Path>) -> Self {
        let lock = Arc::new(FolderLock::new(disk.clone(), path.clone()));
        Self { disk, path, lock }
    }

    fn path_of(&self, key: &str) -> io::Result<PathBuf> {
        let first = Path::new(key).components().next();
        if first == Some(Component::Normal(key.as_ref())) && !key.starts_with(PRIVATE) {
            return Ok(self.path.join(key));
        }
        let reason = format!("{key:?} is not a plain file name, or starts with {PRIVATE:?}");
        Err(io::Error::new(ErrorKind::InvalidInput, reason))
    }

    /// The file behind a key. A rename would replace a link, where the player means its target.
    fn target_of(&self, key: &str) -> io::Result<PathBuf> {
        let mut path = self.path_of(key)?;
        for _ in 0..MAX_LINKS {
            match self.disk.read_link(&path).map_err(doing("follow the link", &path))? {
                Some(target) => path = folder_of(&path).join(target),
                None => return Ok(path),
            }
            // The folder may be on a drive that is not there now. The save in it is then out of
            // reach, which is not the same as absent.
            if self.is_missing(folder_of(&path)) {
                let away = io::Error::new(ErrorKind::NotFound, "its folder is not there");
                return Err(doing("follow the link to", &path)(away));
            }
        }
        let circle = io::Error::new(ErrorKind::InvalidInput, "it leads in a circle");
        Err(doing("follow the link", &path)(circle))
    }

    fn is_missing(&self, path: &Path) -> bool {
        self.disk.open(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    /// Whether this is a link whose file has been deleted. It stays for the next save, and is no key.
    fn is_empty_link(&self, name: &str) -> bool {
        let is_elsewhere = |target: &PathBuf| *target != self.path.join(name);
        self.target_of(name).ok().filter(is_elsewhere).is_some_and(|file| self.is_missing(&file))
    }

    /// Runs `read` on the file and its length, unless the file is missing.
    fn reading<T>(
        &self,
        path: &Path,
        read: impl FnOnce(Box<dyn Read>, u64) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        unless_missing(self.disk.patiently(|| self.disk.open(path)))
            .and_then(|opened| opened.map(|(file, len)| read(file, len)).transpose())
            .map_err(doing("read", path))
    }

    fn revision(&self, path: &Path) -> io::Result<Option<Revision>> {
        self.reading(path, |file, _| {
            let mut hasher = Hasher(Xxh3Default::new());
            io::copy(&mut BufReader::with_capacity(STREAM_BUFFER, file), &mut hasher)?;
            Ok(Revision::of_hash(hasher.0.digest128()))
        })
    }

    /// A temporary name from which a file can be moved to `target`.
    fn temporary_for(&self, target: &Path) -> Temporary<'_> {
        let folder = folder_of(target);
        if *folder == *self.path {
            let random = RandomState::new().hash_one(process::id());
            let path = folder.join(format!("{PRIVATE}{random:016x}{TEMPORARY}"));
            return Temporary { disk: &*self.disk, path };
        }
        // The lock does not cover the folder behind a link. There the name must be one that other
        // writers do not sweep away, and that this one finds again after a crash.
        let writer = xxh3_64(format!("{:?} {target:?}", self.path).as_bytes());
        let path = folder.join(format!("{PRIVATE}{writer:016x}.part"));
        let _ = self.disk.remove(&path);
        Temporary { disk: &*self.disk, path }
    }

    /// A temporary file whose content, written by `fill`, has reached the disk.
    fn stage(
        &self,
        target: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Temporary<'_>> {
        let staged = self.temporary_for(target);
        let folder = folder_of(target);
        let mut file = self.disk.create(&staged.path).map_err(doing("make a file in", folder))?;
        fill(&mut file).map_err(doing("write a file in", folder))?;
        file.sync().map_err(doing("sync a file in", folder))?;
        Ok(staged)
    }

    fn stage_copy(&self, from: &Path, target: &Path) -> io::Result<Temporary<'_>> {
        let opened = self.disk.patiently(|| self.disk.open(from));
        let (source, _) = opened.map_err(doing("read", from))?;
        let mut source = BufReader::with_capacity(STREAM_BUFFER, source);
        self.stage(target, |file| io::copy(&mut source, file).map(drop))
    }

    fn stage_link(&self, from: &Path, target: &Path) -> io::Result<Temporary<'_>> {
        let staged = self.temporary_for(target);
        self.disk.link(from, &staged.path)?;
        Ok(staged)
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.disk.patiently(|| self.disk.rename(from, to)).map_err(doing("move a file to", to))
    }

    /// Makes the name of this file durable, or its removal.
    fn sync_name(&self, file: &Path) -> io::Result<()> {
        let folder = folder_of(file);
        self.disk.sync_folder(folder).map_err(doing("confirm the change by syncing", folder))
    }
}

impl Storage for FolderStorage {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let names =
            unless_missing(self.disk.list(&self.path)).map_err(doing("list", &self.path))?;
        let is_key = |name: &String| !name.starts_with(PRIVATE) && !self.is_empty_link(name);
        Ok(names.into_iter().flatten().filter(is_key).map(Listed::new).collect())
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        self.reading(&self.target_of(key)?, |file, len| {
            let bytes = read_up_to(file, len)?;
            let revision = Revision::of_content(&bytes);
            Ok((bytes, revision))
        })
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        self.reading(&self.target_of(key)?, |file, full_len| {
            Ok((read_up_to(file, full_len.min(len as u64))?, full_len))
        })
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        let path = self.target_of(key)?;
        let backup = options.backup().map(|key| self.target_of(key)).transpose()?;
        let _turn = self.lock.for_one_change()?;
        let condition = options.condition();
        if condition != Condition::Always && !condition.allows(self.revision(&path)?.as_ref()) {
            return Ok(None);
        }

        // All that needs space happens before anything is replaced. A link costs no second write
        // of the old save, but FAT and exFAT have none.
        let new = self.stage(&path, |file| file.write_all(bytes))?;
        let old = match &backup {
            Some(backup) => {
                let linked = self.stage_link(&path, backup);
                unless_missing(linked.or_else(|_| self.stage_copy(&path, backup)))?
            }
            None => None,
        };

        self.replace(&new.path, &path)?;
        if let (Some(old), Some(backup)) = (&old, &backup) {
            let mut backed_up = self.replace(&old.path, backup);
            if folder_of(backup) != folder_of(&path) {
                backed_up = backed_up.and_then(|()| self.sync_name(backup));
            }
            if let Err(error) = backed_up {
                // The new save is in place, so to report a failed save would be untrue.
                tracing::warn!(error = %Escaped(error), "saved, but the backup is still an earlier one");
            }
        }
        self.sync_name(&path)?;
        Ok(Some(Revision::of_content(bytes)))
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        // A link stays, so that the next save goes through it too. One that leads nowhere goes.
        let path = self.target_of(key).or_else(|_| self.path_of(key))?;
        let _turn = self.lock.for_one_change()?;
        unless_missing(self.disk.patiently(|| self.disk.remove(&path)))
            .map_err(doing("delete", &path))?;
        self.sync_name(&path)
    }

    fn subfolder(&self, name: &str) -> Self {
        // Only the last part counts, so that no name leads out of the folder.
        let name = Path::new(name).file_name().unwrap_or("_".as_ref());
        Self::at(self.disk.clone(), self.path.join(name).into())
    }

    async fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        let from = self.target_of(from)?;
        let to = self.path_of(to)?;
        let _turn = self.lock.for_one_change()?;
        if self.reading(&to, |_, _| Ok(()))?.is_some() {
            return Err(doing("copy a file to", &to)(ErrorKind::AlreadyExists.into()));
        }
        // A link would change along with the original if another program wrote into that, so it
        // serves only for a file that cannot be read.
        let copied = self.stage_copy(&from, &to);
        let copy = copied.or_else(|error| self.stage_link(&from, &to).map_err(|_| error))?;
        self.replace(&copy.path, &to)?;
        self.sync_name(&to)
    }

    async fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let from = self.path_of(from)?;
        let to = self.path_of(to)?;
        let _turn = self.lock.for_one_change()?;
        self.replace(&from, &to)?;
        self.sync_name(&to)
    }

    async fn lock(&self) -> io::Result<StorageLock> {
        self.lock.hold()
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

impl fmt::Debug for FolderStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FolderStorage").field("path", &self.path).finish_non_exhaustive()
    }
}

struct Temporary<'a> {
    disk: &'a dyn Disk,
    path: PathBuf,
}

impl Drop for Temporary<'_> {
    fn drop(&mut self) {
        // Also after a rename, which leaves both names if they were links to one file. What cannot
        // be removed now is swept by the next writer.
        let _ = self.disk.remove(&self.path);
    }
}

struct Hasher(Xxh3Default);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_up_to(mut file: Box<dyn Read>, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(len).unwrap_or(usize::MAX))?;
    file.by_ref().take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}
