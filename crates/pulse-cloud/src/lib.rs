//! Pulse saves in S3, GCS and Azure.
//!
//! A server keeps its [`Slots`](pulse_store::Slots) in a [`BucketStorage`]. A game keeps them on its disk,
//! and has a [`CloudSync`] carry them to one and back.
//!
//! ```
//! use std::sync::Arc;
//!
//! use pulse_cloud::pulse_store::{SaveGame, Slots};
//! use pulse_cloud::{BucketStorage, object_store::memory::InMemory};
//!
//! // A real server calls `BucketStorage::from_env("s3://bucket/players")`.
//! let bucket = BucketStorage::new(Arc::new(InMemory::new()), "players")?;
//! let player = Slots::new(bucket).profile("account 1742")?;
//! player.write("World", &SaveGame::new())?;
//! assert!(player.read_latest()?.is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod bucket;
mod error;
mod requests;
mod runtime;
mod sync;
#[cfg(feature = "testing")]
pub mod testing;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bucket::BucketStorage;
pub use error::{BucketError, BucketErrorKind};
pub use sync::{CloudSync, SyncStatus};
pub use {object_store, pulse_store};

/// It ignores poisoning, since a panic under one of these locks leaves its value whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/cloud.md")]
struct Manual;
