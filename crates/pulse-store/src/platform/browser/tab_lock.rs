//! Taking turns with other tabs, through a Web Lock. The browser ends that when its tab is closed.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::{future_to_promise, spawn_local};
use web_sys::AbortSignal;

use super::js;
use crate::background::oneshot;
use crate::storage::StorageLock;

/// A save holds the lock for well under a second, unless its tab has hung.
const PATIENCE_IN_MILLISECONDS: u32 = 20_000;

/// A page from plain HTTP has no locks. Its writes are still conditional, and keep each slot whole.
pub(super) async fn acquire(name: String) -> io::Result<StorageLock> {
    let (sender, receiver) = oneshot();
    spawn_local(async move {
        let Some(locks) = js::navigator_api("locks") else {
            return sender.send(Ok(StorageLock::new(())));
        };
        let sender = Rc::new(Cell::new(Some(sender)));
        let hold = Closure::<dyn Fn() -> Promise>::new({
            let sender = sender.clone();
            // The browser holds the lock until this promise is settled.
            move || {
                let (guard, release) = oneshot::<()>();
                if let Some(sender) = sender.take() {
                    sender.send(Ok(StorageLock::new(guard)));
                }
                future_to_promise(async move {
                    release.receive().await;
                    Ok(JsValue::UNDEFINED)
                })
            }
        });
        if let Err(error) = request(&locks, &name, hold.as_ref()).await
            && let Some(sender) = sender.take()
        {
            sender.send(Err(error));
        }
    });
    receiver.receive().await.unwrap_or_else(|| Err(io::ErrorKind::Interrupted.into()))
}

/// Returns when the lock has been given up again.
async fn request(locks: &JsValue, name: &str, hold: &JsValue) -> io::Result<()> {
    let timeout = AbortSignal::timeout_with_u32(PATIENCE_IN_MILLISECONDS);
    let options = js::option("signal", &timeout)?;
    js::settled(js::call(locks, "request", &[&name.into(), &options, hold])?).await.map(drop)
}
