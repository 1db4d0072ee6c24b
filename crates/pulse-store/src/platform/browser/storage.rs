//! [`BrowserStorage`]: how files lie in the database.
//!
//! A file's key is its path, with a slash after each subfolder. Under that key, `contents` has its
//! bytes, and `heads` has `[revision, length, first bytes]`. IndexedDB only gives whole values, so
//! without the heads a menu would have to read every save.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::IdbKeyRange;

use super::database::{Transaction, answer};
use super::js::{self, error, on_event_loop};
use super::{is_hidden, next_turn, persistence, tab_lock};
use crate::storage::{
    Condition, Listed, Persistence, Revision, Storage, StorageLock, WriteOptions,
};

/// How many of a file's first bytes its head has. Most headers are shorter.
const HEAD_LEN: usize = 4096;

/// To copy or check a file of this size takes a noticeable part of a frame, so it gets one to itself.
const LARGE: usize = 64 << 10;

/// [`Storage`] in a browser's IndexedDB, which [`Slots::for_game`](crate::Slots::for_game) uses there.
///
/// Each write is one transaction with strict durability. It cannot block.
#[derive(Clone, Debug)]
pub struct BrowserStorage {
    database: Arc<str>,
    /// The subfolders, each with a slash after it.
    prefix: Arc<str>,
}

impl BrowserStorage {
    /// Uses the database of this name, which is made when it is first needed. All pages of one origin
    /// share their databases.
    pub fn new(database: &str) -> Self {
        persistence::look_up();
        Self { database: database.into(), prefix: "".into() }
    }

    /// The database and the key in it.
    fn locate(&self, key: &str) -> (Arc<str>, String) {
        (self.database.clone(), format!("{}{key}", self.prefix))
    }
}

struct Head {
    revision: Revision,
    len: u64,
    start: Uint8Array,
}

impl Head {
    fn to_js(&self) -> JsValue {
        Array::of3(&self.revision.as_str().into(), &(self.len as f64).into(), &self.start).into()
    }

    fn from_js(value: JsValue) -> Option<Self> {
        let fields: Array = value.dyn_into().ok()?;
        Some(Self {
            revision: Revision::new(&fields.get(0).as_string()?),
            len: fields.get(1).as_f64()? as u64,
            start: fields.get(2).dyn_into().ok()?,
        })
    }
}

/// Every script of the origin can write to the database.
fn malformed() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the database holds something else in place of the file")
}

impl Transaction {
    async fn head(&self, key: &str) -> io::Result<Option<Head>> {
        let value = answer(self.heads.get(&key.into())).await?;
        if value.is_undefined() {
            return Ok(None);
        }
        Head::from_js(value).ok_or_else(malformed).map(Some)
    }

    async fn content(&self, key: &str) -> io::Result<Uint8Array> {
        answer(self.contents.get(&key.into())).await?.dyn_into().map_err(|_| malformed())
    }

    fn put(&self, key: &str, head: &JsValue, content: &JsValue) -> io::Result<()> {
        self.heads.put_with_key(head, &key.into()).map_err(error)?;
        self.contents.put_with_key(content, &key.into()).map_err(error)?;
        Ok(())
    }

    fn delete(&self, key: &str) -> io::Result<()> {
        self.heads.delete(&key.into()).map_err(error)?;
        self.contents.delete(&key.into()).map_err(error)?;
        Ok(())
    }

    /// Copies whatever is under a key. Returns `false` if there is nothing.
    async fn copy(&self, from: &str, to: &str) -> io::Result<bool> {
        let head = answer(self.heads.get(&from.into())).await?;
        if head.is_undefined() {
            return Ok(false);
        }
        self.put(to, &head, &answer(self.contents.get(&from.into())).await?)?;
        Ok(true)
    }
}

impl Storage for BrowserStorage {
    async fn list(&self) -> io::Result<Vec<Listed>> {
        let (database, prefix) = self.locate("");
        on_event_loop(async move {
            let transaction = Transaction::for_reading(&database).await?;
            // An array sorts after every string, and `0` is the letter that follows the slash.
            let end = match prefix.strip_suffix('/') {
                Some(folder) => JsValue::from(format!("{folder}0")),
                None => Array::new().into(),
            };
            let start = prefix.as_str().into();
            let range =
                IdbKeyRange::bound_with_lower_open_and_upper_open(&start, &end, false, true);
            let range = range.map_err(error)?;
            let keys = answer(transaction.heads.get_all_keys_with_key(&range)).await?;
            let heads = answer(transaction.heads.get_all_with_key(&range)).await?;

            let mut listed = Vec::new();
            let mut subfolders = BTreeSet::new();
            for (key, head) in Array::from(&keys).iter().zip(Array::from(&heads).iter()) {
                let key = key.as_string();
                let Some(name) = key.as_ref().and_then(|key| key.strip_prefix(&prefix)) else {
                    continue;
                };
                match (name.split_once('/'), Head::from_js(head)) {
                    (Some((subfolder, _)), _) => _ = subfolders.insert(subfolder.to_owned()),
                    (None, Some(head)) => {
                        listed.push(Listed::new(name).with_revision(head.revision))
                    }
                    (None, None) => listed.push(Listed::new(name)),
                }
            }
            listed.extend(subfolders.into_iter().map(Listed::new));
            Ok(listed)
        })
        .await
    }

    async fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Revision)>> {
        let (database, key) = self.locate(key);
        on_event_loop(async move {
            let transaction = Transaction::for_reading(&database).await?;
            let Some(head) = transaction.head(&key).await? else { return Ok(None) };
            let bytes = js::to_bytes(&transaction.content(&key).await?)?;
            if bytes.len() >= LARGE {
                next_turn().await;
            }
            Ok(Some((bytes, head.revision)))
        })
        .await
    }

    async fn peek(&self, key: &str, len: usize) -> io::Result<Option<(Vec<u8>, u64)>> {
        let (database, key) = self.locate(key);
        on_event_loop(async move {
            let transaction = Transaction::for_reading(&database).await?;
            let Some(head) = transaction.head(&key).await? else { return Ok(None) };
            let start =
                if len <= HEAD_LEN { head.start } else { transaction.content(&key).await? };
            Ok(Some((js::to_bytes(&start.subarray(0, len as u32))?, head.len)))
        })
        .await
    }

    async fn write(
        &self,
        key: &str,
        bytes: &[u8],
        options: WriteOptions<'_>,
    ) -> io::Result<Option<Revision>> {
        persistence::request();
        if bytes.len() >= LARGE {
            next_turn().await;
        }
        let (database, key) = self.locate(key);
        let backup = options.backup().map(|backup| self.locate(backup).1);
        // The revision that the key must have, if there is a condition.
        let expected = match options.condition() {
            Condition::Always => None,
            Condition::Absent => Some(None),
            Condition::Unchanged(revision) => Some(Some(revision.clone())),
        };
        on_event_loop({
            let start = Uint8Array::from(&bytes[..bytes.len().min(HEAD_LEN)]);
            let head =
                Head { revision: Revision::of_content(bytes), len: bytes.len() as u64, start };
            let content = Uint8Array::from(bytes);
            async move {
                let transaction = Transaction::for_writing(&database).await?;
                if let Some(expected) = expected
                    && expected != transaction.head(&key).await?.map(|head| head.revision)
                {
                    return Ok(None);
                }
                if let Some(backup) = backup {
                    transaction.copy(&key, &backup).await?;
                }
                transaction.put(&key, &head.to_js(), &content)?;
                transaction.commit().await?;
                Ok(Some(head.revision))
            }
        })
        .await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        let (database, key) = self.locate(key);
        on_event_loop(async move {
            let transaction = Transaction::for_writing(&database).await?;
            transaction.delete(&key)?;
            transaction.commit().await
        })
        .await
    }

    fn subfolder(&self, name: &str) -> Self {
        Self { database: self.database.clone(), prefix: format!("{}{name}/", self.prefix).into() }
    }

    async fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let (database, from) = self.locate(from);
        let (_, to) = self.locate(to);
        on_event_loop(async move {
            let transaction = Transaction::for_writing(&database).await?;
            if !transaction.copy(&from, &to).await? {
                return Err(ErrorKind::NotFound.into());
            }
            if from != to {
                transaction.delete(&from)?;
            }
            transaction.commit().await
        })
        .await
    }

    async fn lock(&self) -> io::Result<StorageLock> {
        tab_lock::acquire(format!("{}/{}", self.database, self.prefix)).await
    }

    fn can_block(&self) -> bool {
        false
    }

    fn may_be_cut_off(&self) -> bool {
        is_hidden()
    }

    fn persistence(&self) -> Persistence {
        persistence::current()
    }
}
