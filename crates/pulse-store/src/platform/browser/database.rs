//! The connection to IndexedDB, and its transactions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, ErrorKind};

use js_sys::Array;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{IdbDatabase, IdbFactory, IdbObjectStore, IdbRequest, IdbTransaction};

use super::js::{self, error};

const VERSION: u32 = 1;

/// The object stores. Both have the same keys.
const HEADS: &str = "heads";
const CONTENTS: &str = "contents";

thread_local! {
    /// They stay open, since a page that is being closed has no time to open one.
    static CONNECTIONS: RefCell<HashMap<String, IdbDatabase>> = RefCell::default();
}

/// One over both stores. If it is dropped before its [`commit`](Self::commit), it changes nothing.
pub(super) struct Transaction {
    inner: IdbTransaction,
    pub(super) heads: IdbObjectStore,
    pub(super) contents: IdbObjectStore,
}

impl Transaction {
    pub(super) async fn for_reading(database: &str) -> io::Result<Self> {
        Self::begin(database, "readonly").await
    }

    pub(super) async fn for_writing(database: &str) -> io::Result<Self> {
        Self::begin(database, "readwrite").await
    }

    async fn begin(database: &str, mode: &str) -> io::Result<Self> {
        // The browser closes a connection when the player clears the site's data.
        let known = CONNECTIONS.with_borrow(|connections| connections.get(database).cloned());
        if let Some(Ok(transaction)) = known.map(|connection| Self::on(&connection, mode)) {
            return Ok(transaction);
        }
        let connection = connect(database).await?;
        let transaction = Self::on(&connection, mode);
        let replaced =
            CONNECTIONS.with_borrow_mut(|all| all.insert(database.to_owned(), connection));
        if let Some(replaced) = replaced {
            replaced.close();
        }
        transaction
    }

    fn on(connection: &IdbDatabase, mode: &str) -> io::Result<Self> {
        let stores = Array::of2(&HEADS.into(), &CONTENTS.into());
        // By default a transaction completes before its bytes are on the disk.
        let strict = js::option("durability", &"strict".into())?;
        let inner = js::call(connection, "transaction", &[&stores, &mode.into(), &strict])?;
        let inner: IdbTransaction = inner.unchecked_into();
        let heads = inner.object_store(HEADS).map_err(error)?;
        let contents = inner.object_store(CONTENTS).map_err(error)?;
        Ok(Self { inner, heads, contents })
    }

    /// Returns once all its changes are on the disk. A full quota shows only here, and in none of
    /// the requests.
    pub(super) async fn commit(self) -> io::Result<()> {
        let ended = js::called(|wake| {
            self.inner.set_oncomplete(Some(wake));
            self.inner.set_onabort(Some(wake));
        });
        // With this call the browser finishes the transaction even if the page is closed meanwhile.
        js::call(&self.inner, "commit", &[])?;
        let event = ended.await.map_err(error)?;
        if js::property(&event, "type").is_some_and(|kind| kind == "complete") {
            return Ok(());
        }
        Err(self.inner.error().map_or(ErrorKind::Interrupted.into(), error))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // It throws if the transaction has ended, and there is nothing to undo then.
        let _ = self.inner.abort();
    }
}

/// Waits for the result of a request.
pub(super) async fn answer(request: Result<IdbRequest, JsValue>) -> io::Result<JsValue> {
    let request = request.map_err(error)?;
    let ended = js::called(|wake| {
        request.set_onsuccess(Some(wake));
        request.set_onerror(Some(wake));
    });
    ended.await.map_err(error)?;
    match request.error().map_err(error)? {
        Some(failure) => Err(error(failure)),
        None => request.result().map_err(error),
    }
}

async fn connect(database: &str) -> io::Result<IdbDatabase> {
    let Some(factory) = js::property(&js_sys::global(), "indexedDB").filter(|it| !it.is_null())
    else {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "this page has no IndexedDB"));
    };
    let request = factory.unchecked_into::<IdbFactory>().open_with_u32(database, VERSION);
    let request = request.map_err(error)?;
    let upgrade = Closure::<dyn Fn() -> Result<(), JsValue>>::new({
        let request = request.clone();
        move || {
            let connection: IdbDatabase = request.result()?.unchecked_into();
            connection.create_object_store(HEADS)?;
            connection.create_object_store(CONTENTS)?;
            Ok(())
        }
    });
    request.set_onupgradeneeded(Some(upgrade.as_ref().unchecked_ref()));
    let connection = answer(Ok(request.into())).await.map_err(|error| refusal().unwrap_or(error));
    let connection: IdbDatabase = connection?.unchecked_into();

    // Another tab that wants to delete or upgrade the database has to wait until all have closed it.
    let close = js::property(&connection, "close");
    connection.set_onversionchange(close.as_ref().map(JsCast::unchecked_ref));
    Ok(connection)
}

/// If the player has blocked storage, Chromium's IndexedDB gives only an unknown error. `localStorage`
/// is blocked with it, and says so.
fn refusal() -> Option<io::Error> {
    web_sys::window()?.local_storage().err().map(error)
}
