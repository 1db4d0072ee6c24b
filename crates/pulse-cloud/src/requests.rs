//! The requests that reading and writing one object take.

use std::io;
use std::sync::Arc;

use object_store::path::Path;
use object_store::{
    Error, GetOptions, GetResult, ObjectStore, ObjectStoreExt, PutMode, PutPayload, UpdateVersion,
};
use pulse_store::Revision;

use crate::{BucketError, BucketErrorKind};

/// How often a write with no condition starts over, so that it backs up the very content that it replaces.
const MAX_ATTEMPTS: usize = 16;

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) store: Arc<dyn ObjectStore>,
    pub(crate) path: Path,
}

/// A [`Condition`](pulse_store::Condition) that owns its revision.
pub(crate) enum Expected {
    Anything,
    Nothing,
    Revision(Revision),
}

pub(crate) fn fault(error: Error) -> io::Error {
    BucketError::from_store(&error).into()
}

/// It is the entity tag, since a listing has nothing else. Azure lists that without its quotes.
pub(crate) fn revision_of(tag: Option<&String>) -> io::Result<Revision> {
    let tag = tag.ok_or(BucketError::new(BucketErrorKind::Unsupported))?;
    Ok(Revision::new(tag.trim_matches('"')))
}

impl Object {
    /// Gives `None` if there is no such object. Its bytes are fetched only when they are asked for.
    async fn get(&self, options: GetOptions) -> Result<Option<GetResult>, Error> {
        match self.store.get_opts(&self.path, options).await {
            Err(error @ Error::NotFound { .. }) => {
                let has_no_bucket =
                    BucketError::from_store(&error).kind() == BucketErrorKind::NoBucket;
                if has_no_bucket { Err(error) } else { Ok(None) }
            }
            result => result.map(Some),
        }
    }

    pub(crate) async fn read(&self) -> io::Result<Option<(Vec<u8>, Revision)>> {
        let Some(found) = self.get(GetOptions::new()).await.map_err(fault)? else {
            return Ok(None);
        };
        let revision = revision_of(found.meta.e_tag.as_ref())?;
        Ok(Some((bytes_of(found).await?, revision)))
    }

    pub(crate) async fn peek(&self, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        let mut refusal = None;
        if len > 0 {
            match self.get(GetOptions::new().with_range(Some(0..len as u64))).await {
                Ok(Some(found)) => {
                    let size = found.meta.size;
                    return Ok(Some((bytes_of(found).await?, size)));
                }
                Ok(None) => return Ok(None),
                // An empty object has no range at all.
                Err(error) if BucketError::from_store(&error).kind() == BucketErrorKind::Other => {
                    refusal = Some(error);
                }
                Err(error) => return Err(fault(error)),
            }
        }
        let found = self.get(GetOptions::new().with_head(true)).await.map_err(fault)?;
        match (found.map(|found| found.meta.size), refusal) {
            (Some(1..), Some(refusal)) => Err(fault(refusal)),
            (size, _) => Ok(size.map(|size| (Vec::new(), size))),
        }
    }

    pub(crate) async fn write(
        &self,
        bytes: PutPayload,
        expected: Expected,
        backup: Option<Self>,
    ) -> io::Result<Option<Revision>> {
        match (&expected, &backup) {
            (Expected::Nothing, _) => return self.put(&bytes, PutMode::Create).await,
            (Expected::Anything, None) => return self.put(&bytes, PutMode::Overwrite).await,
            _ => {}
        }
        for _ in 0..MAX_ATTEMPTS {
            // GCS takes a condition on the generation, which only this look tells.
            let look = GetOptions::new().with_head(backup.is_none());
            let present = self.get(look).await.map_err(fault)?;
            let revision =
                present.as_ref().map(|it| revision_of(it.meta.e_tag.as_ref())).transpose()?;
            if let Expected::Revision(expected) = &expected
                && Some(expected) != revision.as_ref()
            {
                return Ok(None);
            }
            let mode = present.as_ref().map_or(PutMode::Create, |present| {
                let meta = present.meta.clone();
                PutMode::Update(UpdateVersion { e_tag: meta.e_tag, version: meta.version })
            });
            let replaced = match present {
                Some(present) if backup.is_some() => Some(bytes_of(present).await?),
                _ => None,
            };
            let Some(revision) = self.put(&bytes, mode).await? else { continue };
            // The backup is uploaded afterwards. A copy within the store would have to come first, and
            // would have replaced the older backup even if the write were then refused.
            if let Some((backup, replaced)) = backup.zip(replaced) {
                // The save has succeeded, so a failure here only means that the older backup stays.
                let _ = backup.store.put(&backup.path, replaced.into()).await;
            }
            return Ok(Some(revision));
        }
        Err(BucketError::new(BucketErrorKind::Throttled).into())
    }

    /// Gives `None` if the condition does not hold.
    async fn put(&self, bytes: &PutPayload, mode: PutMode) -> io::Result<Option<Revision>> {
        let is_update = matches!(mode, PutMode::Update(_));
        let error = match self.store.put_opts(&self.path, bytes.clone(), mode.into()).await {
            Ok(put) => return revision_of(put.e_tag.as_ref()).map(Some),
            Err(error) => error,
        };
        // The write may have landed and its answer been lost. A retry of it is then refused for a
        // conflict with itself.
        match (self.revision_if_it_holds(bytes).await, error) {
            (Ok(Some(revision)), _) => Ok(Some(revision)),
            (Ok(None), Error::Precondition { .. } | Error::AlreadyExists { .. }) => Ok(None),
            (Ok(None), Error::NotFound { .. }) if is_update => Ok(None),
            (Err(unknown), Error::Precondition { .. } | Error::AlreadyExists { .. }) => {
                Err(unknown)
            }
            (_, error) => Err(fault(error)),
        }
    }

    async fn revision_if_it_holds(&self, bytes: &PutPayload) -> io::Result<Option<Revision>> {
        let found = self.get(GetOptions::new()).await.map_err(fault)?;
        let Some(found) = found.filter(|found| found.meta.size == bytes.content_length() as u64)
        else {
            return Ok(None);
        };
        let revision = revision_of(found.meta.e_tag.as_ref())?;
        let stored = bytes_of(found).await?;
        Ok(bytes.iter().flatten().eq(&stored).then_some(revision))
    }

    pub(crate) async fn delete(&self) -> io::Result<()> {
        match self.store.delete(&self.path).await {
            Err(Error::NotFound { .. }) => Ok(()),
            result => result.map_err(fault),
        }
    }
}

/// A body that the network has cut short is an error, or it would pass for a truncated file.
async fn bytes_of(found: GetResult) -> io::Result<Vec<u8>> {
    use futures_lite::StreamExt;
    let len = usize::try_from(found.range.end - found.range.start).unwrap_or(usize::MAX);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len)?;
    let mut pieces = found.into_stream();
    while let Some(piece) = pieces.next().await {
        bytes.extend_from_slice(&piece.map_err(fault)?);
    }
    if bytes.len() != len {
        return Err(BucketError::new(BucketErrorKind::Unreachable).into());
    }
    Ok(bytes)
}
