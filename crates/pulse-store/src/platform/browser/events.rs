//! The event loop, and whether the page is hidden.

use std::cell::{Cell, RefCell};

use js_sys::Function;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Document, Event};

use super::js;

/// About one frame, so that each frame has at most one turn of the work beside it.
const PAUSE_IN_MILLISECONDS: u32 = 16;

thread_local! {
    static PAGE: Page = Page::watch();
}

#[derive(Default)]
struct Page {
    /// Whether the player has gone to another page, from which Back may still return to this one.
    is_left: Cell<bool>,
    was_hidden: Cell<bool>,
    callbacks: RefCell<Vec<Box<dyn FnMut()>>>,
    /// They end the pauses that are running.
    sleepers: RefCell<Vec<Function>>,
}

impl Page {
    /// When Chromium puts a page by for Back, it can freeze that before any `visibilitychange`.
    fn watch() -> Self {
        let listener =
            Closure::<dyn Fn(Event)>::new(|event: Event| PAGE.with(|page| page.notice(&event)));
        let listener = listener.into_js_value();
        if let Some(window) = web_sys::window() {
            for name in ["visibilitychange", "pagehide", "pageshow"] {
                // It only throws for a listener that is not a function.
                let _ = window.add_event_listener_with_callback(name, listener.unchecked_ref());
            }
        }
        Self::default()
    }

    fn is_hidden(&self) -> bool {
        self.is_left.get() || document().is_some_and(|document| document.hidden())
    }

    fn notice(&self, event: &Event) {
        match event.type_().as_str() {
            "pagehide" => self.is_left.set(true),
            "pageshow" => self.is_left.set(false),
            _ => {}
        }
        let is_hidden = self.is_hidden();
        if self.was_hidden.replace(is_hidden) || !is_hidden {
            return;
        }
        for wake in self.sleepers.take() {
            let _ = wake.call0(&wake);
        }
        // They are taken out, since one may add another.
        let mut callbacks = self.callbacks.take();
        for callback in &mut callbacks {
            callback();
        }
        self.callbacks.borrow_mut().splice(..0, callbacks);
    }
}

/// A web worker has none.
pub(super) fn document() -> Option<Document> {
    web_sys::window()?.document()
}

/// Runs work to its end on the event loop. It begins as soon as the present event has been handled.
pub fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    wasm_bindgen_futures::spawn_local(work);
}

/// Lets the browser draw a frame.
///
/// A hidden page has no frames to wait for, and its timers are slowed or never fire. So there this
/// does not wait, and it stops waiting when the page is hidden.
pub async fn next_turn() {
    let pause = js::on_event_loop(async {
        if is_hidden() {
            return Ok(());
        }
        let mut sleeper = None;
        let ended = js::called(|wake| sleeper = Some(wake.clone()));
        let Some(sleeper) = sleeper else { return Ok(()) };
        js::call(&js_sys::global(), "setTimeout", &[&sleeper, &PAUSE_IN_MILLISECONDS.into()])?;
        PAGE.with(|page| page.sleepers.borrow_mut().push(sleeper.clone()));
        let _ = ended.await;
        PAGE.with(|page| page.sleepers.borrow_mut().retain(|other| *other != sleeper));
        Ok(())
    });
    // Where there are no timers, the work goes on at once.
    let _ = pause.await;
}

pub(crate) fn is_hidden() -> bool {
    PAGE.with(Page::is_hidden)
}

pub(crate) fn on_hidden(callback: impl FnMut() + 'static) {
    PAGE.with(|page| page.callbacks.borrow_mut().push(Box::new(callback)));
}
