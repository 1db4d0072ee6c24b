//! The event loop, and whether the page is hidden.

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::Document;

use super::js;

const VISIBILITY_CHANGE: &str = "visibilitychange";

/// A web worker has none.
pub(super) fn document() -> Option<Document> {
    web_sys::window()?.document()
}

/// Runs work to its end on the event loop. It begins as soon as the present event has been handled.
pub fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    wasm_bindgen_futures::spawn_local(work);
}

/// Lets the browser draw a frame, if one is due.
///
/// A hidden page has no frames to wait for, and its timers are slowed or never fire. So there this
/// does not wait, and it stops waiting when the page is hidden.
pub fn next_turn() -> impl Future<Output = ()> + Send {
    let turn = js::on_event_loop(async {
        if is_hidden() {
            return Ok(());
        }
        let document = document();
        let mut listener = None;
        let turn = js::called(|wake| {
            // If there are no timers, the work goes on at once.
            if js::call(&js_sys::global(), "setTimeout", &[wake]).is_err() {
                let _ = wake.call0(wake);
            }
            if let Some(document) = &document {
                let _ = document.add_event_listener_with_callback(VISIBILITY_CHANGE, wake);
            }
            listener = Some(wake.clone());
        });
        let _ = turn.await;
        if let Some((document, listener)) = document.zip(listener) {
            let _ = document.remove_event_listener_with_callback(VISIBILITY_CHANGE, &listener);
        }
        Ok(())
    });
    async { drop(turn.await) }
}

pub(crate) fn is_hidden() -> bool {
    document().is_some_and(|document| document.hidden())
}

pub(crate) fn on_hidden(mut callback: impl FnMut() + 'static) {
    let Some(document) = document() else { return };
    let listener = Closure::<dyn FnMut()>::new(move || {
        if is_hidden() {
            callback();
        }
    });
    let listener = listener.into_js_value();
    // It only throws for a listener that is not a function.
    let _ = document.add_event_listener_with_callback(VISIBILITY_CHANGE, listener.unchecked_ref());
}
