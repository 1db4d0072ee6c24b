//! A storage like an object store: no lock, only the required methods, and no answer at once.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use futures_lite::future::yield_now;
use pulse_store::{Listed, MemoryStorage, Revision, Storage, WriteOptions};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request {
    List,
    Read,
    Peek,
    Write,
    Delete,
}

/// Given a request and its key, the error that it fails with.
type Fault = Box<dyn Fn(Request, &str) -> Option<ErrorKind> + Send>;

#[derive(Clone, Default)]
pub(crate) struct Bucket {
    files: MemoryStorage,
    fault: Arc<Mutex<Option<Fault>>>,
    bytes_read: Arc<AtomicUsize>,
    is_in_a_page: bool,
    is_hidden: Arc<AtomicBool>,
}

impl Bucket {
    /// The same files as a page has them that has just been opened: it cannot block, and can be hidden.
    pub(crate) fn in_a_page(&self) -> Self {
        Self { files: self.files.clone(), is_in_a_page: true, ..Self::default() }
    }

    pub(crate) fn hide(&self) {
        self.is_hidden.store(true, Ordering::Relaxed);
    }

    pub(crate) fn fail(&self, fault: impl Fn(Request, &str) -> Option<ErrorKind> + Send + 'static) {
        *self.fault.lock().unwrap() = Some(Box::new(fault));
    }

    /// Makes one key unreadable, both its header and the whole.
    pub(crate) fn fail_reads_of(&self, failing: &'static str, kind: ErrorKind) {
        self.fail(move |request, key| {
            (key == failing && matches!(request, Request::Read | Request::Peek)).then_some(kind)
        });
    }

    pub(crate) fn mend(&self) {
        *self.fault.lock().unwrap() = None;
    }

    pub(crate) fn bytes_read(&self) -> usize {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// Other futures get to run both before a request takes effect and before its answer arrives.
    async fn send<T>(
        &self,
        request: Request,
        key: &str,
        effect: impl Future<Output = io::Result<T>>,
    ) -> io::Result<T> {
        yield_now().await;
        let fault = self.fault.lock().unwrap().as_ref().and_then(|fault| fault(request, key));
        if let Some(kind) = fault {
            return Err(kind.into());
        }
        let answer = effect.await;
        yield_now().await;
        answer
    }

    fn count<T>(&self, found: Option<(Vec<u8>, T)>) -> Option<(Vec<u8>, T)> {
        if let Some((bytes, _)) = &found {
            self.bytes_read.fetch_add(bytes.len(), Ordering::Relaxed);
        }
        found
    }
}

impl Storage for Bucket {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let listed = self.send(Request::List, "", self.files.list()).await?;
        // Without revisions the slots can remember no header, so every look is a request.
        Ok(listed.iter().rev().map(|listed| Listed::new(listed.name())).collect())
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        Ok(self.count(self.send(Request::Read, key, self.files.read(key)).await?))
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        Ok(self.count(self.send(Request::Peek, key, self.files.peek(key, len)).await?))
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        self.send(Request::Write, key, self.files.write(key, bytes, options)).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        self.send(Request::Delete, key, self.files.delete(key)).await
    }

    fn subfolder(&self, name: &str) -> Self {
        Self { files: self.files.subfolder(name), ..self.clone() }
    }

    fn can_block(&self) -> bool {
        !self.is_in_a_page
    }

    fn may_be_cut_off(&self) -> bool {
        self.is_hidden.load(Ordering::Relaxed)
    }
}
