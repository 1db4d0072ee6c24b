//! The web page that a game runs in.
//!
//! All of this is there on every platform, so a game needs no `cfg`. Outside a browser the page is
//! never hidden.

use crate::platform;

/// Whether this is a build for browsers, as for a menu that offers downloads only there.
pub const IS_BROWSER: bool = platform::IS_BROWSER;

/// Whether the player has switched to another tab or app, or is closing the page. A hidden page gets
/// no frames, and can be ended with no further event.
pub fn is_hidden() -> bool {
    platform::is_hidden()
}

/// Calls `save` each time that the page becomes [hidden](is_hidden), for as long as it is open.
///
/// A save that it starts is written at once, and needs no further frame.
///
/// ```
/// use pulse_store::{SaveGame, Slots, page};
///
/// let slots = Slots::in_memory();
/// page::on_hidden(move || {
///     let game = SaveGame::new();
///     drop(slots.in_background(async move |slots| slots.write("Last", &game).await));
/// });
/// ```
pub fn on_hidden(save: impl FnMut() + 'static) {
    platform::on_hidden(save);
}
