//! A browser: one thread, an event loop, and a database in place of folders.
//!
//! | File | Holds |
//! | --- | --- |
//! | `events` | the event loop, and whether the page is hidden |
//! | `js` | JavaScript's errors, bytes and promises as Rust's |
//! | `storage` | [`BrowserStorage`]: how files lie in the database |
//! | `database` | the connection to IndexedDB, and its transactions |
//! | `tab_lock`, `persistence` | taking turns with other tabs; asking the browser to keep the data |
//! | `dialogs` | downloads and uploads |

mod database;
mod dialogs;
mod events;
mod js;
mod persistence;
mod storage;
mod tab_lock;

use std::io;
use std::time::SystemTime;

pub(crate) use dialogs::{ChosenFile, offer_download};
pub(crate) use events::{is_hidden, on_hidden};
pub use events::{next_turn, spawn};
pub use storage::BrowserStorage;
pub use web_time::Instant;
use web_time::web::SystemTimeExt;

pub(crate) const IS_BROWSER: bool = true;

/// The time of day.
pub fn date() -> SystemTime {
    web_time::SystemTime::now().to_std()
}

/// Neither name has a slash, so two games never get one database.
pub(crate) fn storage_for_game(studio: &str, title: &str) -> io::Result<BrowserStorage> {
    Ok(BrowserStorage::new(&format!("pulse/{studio}/{title}")))
}

pub(crate) fn device_name() -> &'static str {
    "Browser"
}

/// With none, each tab counts as a device. Two that have both played on are then in conflict, which the
/// game is told, and one that was left open does not take Continue from the other.
pub(crate) fn machine_id() -> Option<String> {
    None
}
