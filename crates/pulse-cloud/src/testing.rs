//! A bucket in memory whose network fails as a test says.
//!
//! ```
//! use pulse_cloud::pulse_store::Slots;
//! use pulse_cloud::testing::{Fate, TestBucket};
//!
//! let bucket = TestBucket::new();
//! bucket.decide(|_| Fate::Lost);
//! assert!(Slots::new(bucket.storage()).list().unwrap_err().is_temporary());
//! ```

use std::fmt;
use std::sync::{Arc, Mutex};

use futures_lite::stream::{self, Boxed, StreamExt};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, ObjectStoreExt, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

use crate::{BucketStorage, lock};

/// One request, by its HTTP method and its object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// `LIST`, `GET`, `HEAD`, `PUT` or `DELETE`.
    pub method: &'static str,
    /// The object or the prefix.
    pub path: String,
}

/// What becomes of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It is carried out and answered.
    Answered,
    /// It never arrives.
    Lost,
    /// It is carried out, and no answer comes.
    AnswerLost,
    /// It is carried out, and the answer is that to a second try.
    Repeated,
    /// It is refused for its credentials, with a message that quotes [`SECRET`].
    Denied,
}

/// What no error or log may show.
pub const SECRET: &str = "secret-token-of-the-test";

type Decide = Arc<dyn Fn(&Request) -> Fate + Send + Sync>;

/// One connection to a bucket in memory. Clones share it.
#[derive(Clone, Default)]
pub struct TestBucket {
    objects: Arc<InMemory>,
    decide: Arc<Mutex<Option<Decide>>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl TestBucket {
    /// An empty one that answers every request.
    pub fn new() -> Self {
        Self::default()
    }

    /// Another connection to the same objects, with faults and requests of its own.
    #[must_use]
    pub fn connect_again(&self) -> Self {
        Self { objects: self.objects.clone(), ..Self::default() }
    }

    /// The whole bucket as a storage, through this connection.
    pub fn storage(&self) -> BucketStorage {
        BucketStorage::new(Arc::new(self.clone()), "").expect("the empty prefix is valid")
    }

    /// Has `decide` say from now on what becomes of each request. It may block, to hold that up.
    pub fn decide(&self, decide: impl Fn(&Request) -> Fate + Send + Sync + 'static) {
        *lock(&self.decide) = Some(Arc::new(decide));
    }

    /// The requests that have been made since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut lock(&self.requests))
    }

    async fn send<T, F: Future<Output = Result<T>>>(
        &self,
        method: &'static str,
        path: &Path,
        carry_out: impl Fn() -> F,
    ) -> Result<T> {
        let request = Request { method, path: path.to_string() };
        lock(&self.requests).push(request.clone());
        let decide = lock(&self.decide).clone();
        let fate = decide
            .map_or(Fate::Answered, |decide| tokio::task::block_in_place(|| decide(&request)));
        if matches!(fate, Fate::AnswerLost | Fate::Repeated) {
            let _ = carry_out().await;
        }
        match fate {
            Fate::Answered | Fate::Repeated => carry_out().await,
            Fate::Lost | Fate::AnswerLost => {
                let source =
                    format!("connection reset, for the address ?signature={SECRET}").into();
                Err(Error::Generic { store: "test", source })
            }
            Fate::Denied => {
                let source = format!("the token {SECRET} has expired").into();
                Err(Error::PermissionDenied { path: request.path, source })
            }
        }
    }
}

fn unused<T>() -> Result<T> {
    Err(Error::NotSupported { source: "a `BucketStorage` makes no such request".into() })
}

#[async_trait::async_trait]
impl ObjectStore for TestBucket {
    async fn put_opts(
        &self,
        path: &Path,
        bytes: PutPayload,
        options: PutOptions,
    ) -> Result<PutResult> {
        self.send("PUT", path, || self.objects.put_opts(path, bytes.clone(), options.clone())).await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let method = if options.head { "HEAD" } else { "GET" };
        self.send(method, path, || self.objects.get_opts(path, options.clone())).await
    }

    fn delete_stream(&self, paths: Boxed<Result<Path>>) -> Boxed<Result<Path>> {
        let bucket = self.clone();
        Box::pin(paths.then(move |path| {
            let bucket = bucket.clone();
            async move {
                let path = path?;
                bucket.send("DELETE", &path, || bucket.objects.delete(&path)).await?;
                Ok(path)
            }
        }))
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let path = prefix.cloned().unwrap_or_default();
        let mut found =
            self.send("LIST", &path, || self.objects.list_with_delimiter(prefix)).await?;
        // A store promises no order.
        found.objects.reverse();
        Ok(found)
    }

    fn list(&self, _: Option<&Path>) -> Boxed<Result<ObjectMeta>> {
        Box::pin(stream::once(unused()))
    }

    async fn put_multipart_opts(
        &self,
        _: &Path,
        _: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        unused()
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        unused()
    }
}

impl fmt::Display for TestBucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TestBucket")
    }
}

impl fmt::Debug for TestBucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestBucket").finish_non_exhaustive()
    }
}
