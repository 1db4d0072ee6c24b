//! A device's storage, which may be like a browser's.

use std::io;

use futures_lite::future::yield_now;
use pulse_store::{Listed, MemoryStorage, Revision, Storage, WriteOptions};

#[derive(Clone, Default)]
pub(super) struct Disk {
    pub(super) files: MemoryStorage,
    /// Whether it cannot block, and never answers at once.
    pub(super) is_slow: bool,
}

impl Disk {
    async fn wait(&self) {
        if self.is_slow {
            yield_now().await;
        }
    }
}

impl Storage for Disk {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        self.wait().await;
        self.files.list().await
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        self.wait().await;
        self.files.read(key).await
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        self.wait().await;
        self.files.peek(key, len).await
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        self.wait().await;
        self.files.write(key, bytes, options).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        self.wait().await;
        self.files.delete(key).await
    }

    fn subfolder(&self, name: &str) -> Self {
        Self { files: self.files.subfolder(name), is_slow: self.is_slow }
    }

    fn can_block(&self) -> bool {
        !self.is_slow
    }
}
