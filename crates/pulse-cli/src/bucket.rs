//! Files and folders in a bucket, which a command names by their URL.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

use futures_lite::future::block_on;
use pulse_store::Storage;

#[cfg(feature = "cloud")]
pub(crate) type Bucket = pulse_cloud::BucketStorage;

#[cfg(feature = "cloud")]
fn connect(url: &str) -> io::Result<Bucket> {
    Bucket::from_env(url)
}

/// None is ever made.
#[cfg(not(feature = "cloud"))]
pub(crate) type Bucket = pulse_store::MemoryStorage;

#[cfg(not(feature = "cloud"))]
fn connect(_: &str) -> io::Result<Bucket> {
    let reason = "this build takes no URLs; install `pulse` with `--features cloud`";
    Err(io::Error::new(ErrorKind::Unsupported, reason))
}

thread_local! {
    /// A client keeps its connections, and takes a while to set up.
    static CONNECTED: RefCell<HashMap<String, Bucket>> = RefCell::default();
}

/// Gives the scheme and the rest, if a path is a URL.
fn split(path: &Path) -> Option<(&str, &str)> {
    let (scheme, rest) = path.to_str()?.split_once("://")?;
    // One letter would be a drive of Windows.
    (scheme.len() > 1 && scheme.chars().all(|letter| letter.is_ascii_alphanumeric()))
        .then_some((scheme, rest))
}

pub(crate) fn is_url(path: &Path) -> bool {
    split(path).is_some()
}

/// Whether it is a URL with a user, a password or a query, which no message may repeat.
pub(crate) fn may_hold_credentials(path: &Path) -> bool {
    let is_suspect = |rest: &str| {
        rest.contains('?') || rest.split('/').next().is_some_and(|host| host.contains('@'))
    };
    split(path).is_some_and(|(_, rest)| is_suspect(rest))
}

pub(crate) fn folder(url: &Path) -> io::Result<Bucket> {
    let (scheme, rest) = split(url).ok_or_else(|| {
        io::Error::new(ErrorKind::InvalidInput, "it is not a URL such as s3://bucket/prefix")
    })?;
    // On Windows, a path has been joined with backslashes. No file name of a save has one.
    let mut parts = rest.split(['/', '\\']);
    let root = format!("{scheme}://{}", parts.next().unwrap_or_default());
    let known = CONNECTED.with_borrow(|connected| connected.get(&root).cloned());
    let bucket = known.map_or_else(|| connect(&root), Ok)?;
    CONNECTED.with_borrow_mut(|connected| connected.insert(root, bucket.clone()));
    Ok(parts.filter(|part| !part.is_empty()).fold(bucket, |folder, name| folder.subfolder(name)))
}

/// An object that is fetched only once more than its first bytes are read.
pub(crate) struct Object {
    folder: Bucket,
    key: String,
    pub(crate) size: u64,
    fetched: Cursor<Vec<u8>>,
}

impl Object {
    const FIRST_BYTES: usize = 256 << 10;

    pub(crate) fn open(url: &Path) -> io::Result<Self> {
        let key = url.file_name().and_then(|name| name.to_str());
        let (key, parent) =
            key.zip(url.parent().filter(|it| is_url(it))).ok_or(ErrorKind::NotFound)?;
        let folder = folder(parent)?;
        let (start, size) =
            block_on(folder.peek(key, Self::FIRST_BYTES))?.ok_or(ErrorKind::NotFound)?;
        Ok(Self { folder, key: key.to_owned(), size, fetched: Cursor::new(start) })
    }
}

impl Read for Object {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let known = self.fetched.get_ref().len() as u64;
        if self.fetched.position() == known && known < self.size {
            let whole = block_on(self.folder.read(&self.key))?.map(|(bytes, _)| bytes);
            let whole = whole.unwrap_or_default();
            // Two halves of different saves would look like damage.
            if whole.len() as u64 != self.size || !whole.starts_with(self.fetched.get_ref()) {
                return Err(io::Error::other("it was replaced while it was read; try again"));
            }
            *self.fetched.get_mut() = whole;
        }
        self.fetched.read(buffer)
    }
}
