//! Runs a game's code on values that it may not expect.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`. If it panics, this gives the message, and nothing is printed.
pub(crate) fn catch<R>(work: impl FnOnce() -> R) -> Result<R, String> {
    // Such a panic cannot be caught, and its message is then all that the developer gets.
    if !cfg!(panic = "unwind") || std::thread::panicking() {
        return Ok(work());
    }
    // The hook is shared by all threads, so it stays in place and passes on every other panic.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_CATCHING.get() {
                previous(info);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().map_or("no message", |it| it).to_owned(),
    })
}
