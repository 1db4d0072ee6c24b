//! Asking the browser to keep the site's data when the disk runs short.

use std::cell::Cell;

use wasm_bindgen_futures::spawn_local;

use super::js;
use crate::storage::Persistence;

thread_local! {
    static CURRENT: Cell<Persistence> = const { Cell::new(Persistence::Unknown) };
    static HAS_ASKED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn current() -> Persistence {
    CURRENT.get()
}

/// Finds out whether an earlier visit has been granted it.
pub(super) fn look_up() {
    spawn_local(async {
        if ask("persisted").await {
            CURRENT.set(Persistence::Lasting);
        }
    });
}

/// Firefox passes the question on to the player, so it is put once there is something to keep.
pub(super) fn request() {
    if HAS_ASKED.replace(true) {
        return;
    }
    spawn_local(async {
        let is_granted = ask("persist").await;
        CURRENT.set(if is_granted { Persistence::Lasting } else { Persistence::Evictable });
    });
}

/// A browser that cannot be asked promises nothing.
async fn ask(method: &str) -> bool {
    let Some(manager) = js::navigator_api("storage") else { return false };
    let Ok(promise) = js::call(&manager, method, &[]) else { return false };
    js::settled(promise).await.is_ok_and(|answer| answer.is_truthy())
}
