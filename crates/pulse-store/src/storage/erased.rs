//! [`Storage`] as a trait object, so that [`Slots`](crate::Slots) has no type parameter.

use std::io;
use std::path::Path;
use std::pin::Pin;

use super::{Listed, Persistence, Revision, Storage, StorageLock, WriteOptions};

type Answer<'a, T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send + 'a>>;

/// Each method is that of [`Storage`], with its future in a box.
pub(crate) trait AnyStorage: Send + Sync {
    fn list(&self) -> Answer<'_, Vec<Listed>>;
    fn read<'a>(&'a self, key: &'a str) -> Answer<'a, Option<(Vec<u8>, Revision)>>;
    fn peek<'a>(&'a self, key: &'a str, len: usize) -> Answer<'a, Option<(Vec<u8>, u64)>>;
    fn write<'a>(
        &'a self,
        key: &'a str,
        bytes: &'a [u8],
        options: WriteOptions<'a>,
    ) -> Answer<'a, Option<Revision>>;
    fn delete<'a>(&'a self, key: &'a str) -> Answer<'a, ()>;
    fn subfolder(&self, name: &str) -> Box<dyn AnyStorage>;
    fn copy<'a>(&'a self, from: &'a str, to: &'a str) -> Answer<'a, ()>;
    fn rename<'a>(&'a self, from: &'a str, to: &'a str) -> Answer<'a, ()>;
    fn lock(&self) -> Answer<'_, StorageLock>;
    fn folder(&self) -> Option<&Path>;
    fn can_block(&self) -> bool;
    fn may_be_cut_off(&self) -> bool;
    fn is_remote(&self) -> bool;
    fn persistence(&self) -> Persistence;
}

impl<S: Storage> AnyStorage for S {
    fn list(&self) -> Answer<'_, Vec<Listed>> {
        Box::pin(Storage::list(self))
    }

    fn read<'a>(&'a self, key: &'a str) -> Answer<'a, Option<(Vec<u8>, Revision)>> {
        Box::pin(Storage::read(self, key))
    }

    fn peek<'a>(&'a self, key: &'a str, len: usize) -> Answer<'a, Option<(Vec<u8>, u64)>> {
        Box::pin(Storage::peek(self, key, len))
    }

    fn write<'a>(
        &'a self,
        key: &'a str,
        bytes: &'a [u8],
        options: WriteOptions<'a>,
    ) -> Answer<'a, Option<Revision>> {
        Box::pin(Storage::write(self, key, bytes, options))
    }

    fn delete<'a>(&'a self, key: &'a str) -> Answer<'a, ()> {
        Box::pin(Storage::delete(self, key))
    }

    fn subfolder(&self, name: &str) -> Box<dyn AnyStorage> {
        Box::new(Storage::subfolder(self, name))
    }

    fn copy<'a>(&'a self, from: &'a str, to: &'a str) -> Answer<'a, ()> {
        Box::pin(Storage::copy(self, from, to))
    }

    fn rename<'a>(&'a self, from: &'a str, to: &'a str) -> Answer<'a, ()> {
        Box::pin(Storage::rename(self, from, to))
    }

    fn lock(&self) -> Answer<'_, StorageLock> {
        Box::pin(Storage::lock(self))
    }

    fn folder(&self) -> Option<&Path> {
        Storage::folder(self)
    }

    fn can_block(&self) -> bool {
        Storage::can_block(self)
    }

    fn may_be_cut_off(&self) -> bool {
        Storage::may_be_cut_off(self)
    }

    fn is_remote(&self) -> bool {
        Storage::is_remote(self)
    }

    fn persistence(&self) -> Persistence {
        Storage::persistence(self)
    }
}
