//! [`BucketStorage`].

use std::sync::Arc;
use std::{fmt, io};

use object_store::ObjectStore;
use object_store::path::Path;
use pulse_store::{Condition, Listed, Revision, Storage, WriteOptions};

use crate::requests::{Expected, Object, fault, revision_of};
use crate::{address, runtime};

/// [`Storage`] under a prefix of a bucket. Clones and subfolders share the connections.
///
/// It works from any thread and any executor, within a tokio program or without one.
#[derive(Clone)]
pub struct BucketStorage {
    store: Arc<dyn ObjectStore>,
    /// It is empty, or ends in a slash.
    prefix: String,
}

impl BucketStorage {
    /// Uses a store that you have set up, as with credentials that renew themselves.
    ///
    /// # Errors
    ///
    /// If the prefix has a control code, or a part that is empty, `.` or `..`.
    pub fn new(store: Arc<dyn ObjectStore>, prefix: &str) -> io::Result<Self> {
        let prefix = match parse(prefix)?.as_ref() {
            "" => String::new(),
            prefix => format!("{prefix}/"),
        };
        Ok(Self { store, prefix })
    }

    /// Uses `s3://bucket/prefix`, `gs://bucket/prefix` or `az://container/prefix`, each of which needs its
    /// feature. The rest comes from the variables that start with `AWS_`, `GOOGLE_` or `AZURE_`. With no
    /// credentials among those, the client asks the machine's metadata service for its role.
    ///
    /// This call makes no request.
    ///
    /// # Errors
    ///
    /// If the URL is malformed or holds credentials, its feature is off, or the variables set up no client.
    pub fn from_env(url: &str) -> io::Result<Self> {
        let (store, prefix) = address::connect(url)?;
        Self::new(store, prefix)
    }

    fn object(&self, key: &str) -> io::Result<Object> {
        if key.is_empty() || key.contains('/') {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("{key:?} is not a file name"),
            ));
        }
        Ok(Object { store: self.store.clone(), path: parse(&format!("{}{key}", self.prefix))? })
    }
}

/// `Path::from` would escape the `%` of a slot's file name once more.
fn parse(path: &str) -> io::Result<Path> {
    Path::parse(path).map_err(|_| {
        let reason = format!("{path:?} has a control code, or a part that is empty, `.` or `..`");
        io::Error::new(io::ErrorKind::InvalidInput, reason)
    })
}

impl Storage for BucketStorage {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let store = self.store.clone();
        let prefix = parse(&self.prefix)?;
        runtime::run(async move {
            // It goes through all pages, and fails if one of them does.
            let found = store.list_with_delimiter(Some(&prefix)).await.map_err(fault)?;
            let subfolders = found.common_prefixes.iter().filter_map(Path::filename);
            let mut listed = Vec::from_iter(subfolders.map(Listed::new));
            for object in &found.objects {
                // A console makes a folder as an empty object with the folder's own name.
                if object.location == prefix {
                    continue;
                }
                if let Some(name) = object.location.filename() {
                    let revision = revision_of(object.e_tag.as_ref())?;
                    listed.push(Listed::new(name).with_revision(revision));
                }
            }
            Ok(listed)
        })
        .await
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        let object = self.object(key)?;
        runtime::run(async move { object.read().await }).await
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        let object = self.object(key)?;
        runtime::run(async move { object.peek(len).await }).await
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        let object = self.object(key)?;
        let backup = options.backup().map(|key| self.object(key)).transpose()?;
        let expected = match options.condition() {
            Condition::Always => Expected::Anything,
            Condition::Absent => Expected::Nothing,
            Condition::Unchanged(revision) => Expected::Revision(revision.clone()),
        };
        let bytes = bytes.to_vec().into();
        runtime::run(async move { object.write(bytes, expected, backup).await }).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        let object = self.object(key)?;
        runtime::run(async move { object.delete().await }).await
    }

    fn subfolder(&self, name: &str) -> Self {
        Self { store: self.store.clone(), prefix: format!("{}{name}/", self.prefix) }
    }

    fn is_remote(&self) -> bool {
        true
    }
}

/// It leaves out the store, whose own output can have credentials.
impl fmt::Debug for BucketStorage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BucketStorage").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
