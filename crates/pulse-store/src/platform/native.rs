//! An operating system: threads, clocks and folders, and no page.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
pub use std::time::Instant;
use std::time::SystemTime;

use directories::ProjectDirs;
use futures_lite::future::{block_on, yield_now};

use crate::{FolderStorage, lock};

pub(crate) const IS_BROWSER: bool = false;

/// The time of day.
pub fn date() -> SystemTime {
    SystemTime::now()
}

/// Runs work to its end on a thread of its own, or on this one if no other can be had.
pub fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    let work = Arc::new(Mutex::new(Some(work)));
    let run = move || {
        let work = lock(&work).take();
        if let Some(work) = work {
            block_on(work);
        }
    };
    if std::thread::Builder::new().name("pulse".into()).spawn(run.clone()).is_err() {
        run();
    }
}

/// Lets other work go first.
pub async fn next_turn() {
    yield_now().await;
}

pub(crate) fn is_hidden() -> bool {
    false
}

pub(crate) fn on_hidden(_: impl FnMut() + 'static) {}

/// Both names are valid as file names.
pub(crate) fn storage_for_game(studio: &str, title: &str) -> io::Result<FolderStorage> {
    let folders = ProjectDirs::from("", studio, title).ok_or_else(|| {
        let reason = "this user has no home folder; give a path to `Slots::open`";
        io::Error::new(ErrorKind::NotFound, reason)
    })?;
    FolderStorage::open(folders.data_dir().join("saves"))
}

/// The name of the machine is often that of its owner, and players pass their saves around.
pub(crate) fn device_name() -> &'static str {
    match std::env::consts::OS {
        "windows" => "Windows",
        "macos" => "macOS",
        "linux" => "Linux",
        other => other,
    }
}

#[cfg(any(target_os = "linux", target_os = "macos", windows))]
pub(crate) fn machine_id() -> Option<String> {
    machine_uid::get().ok().filter(|id| !id.is_empty())
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub(crate) fn machine_id() -> Option<String> {
    None
}

pub(crate) fn offer_download(_file_name: &str, _bytes: &[u8]) -> io::Result<()> {
    let reason = "only a browser has downloads; `export_file` gives the bytes";
    Err(io::Error::new(ErrorKind::Unsupported, reason))
}

/// There is none, since Pulse opens no dialog of its own.
pub(crate) enum ChosenFile {}

impl ChosenFile {
    pub(crate) async fn ask() -> io::Result<Option<Self>> {
        let reason = "only a browser has uploads; `import_file` takes the bytes";
        Err(io::Error::new(ErrorKind::Unsupported, reason))
    }

    pub(crate) fn size(&self) -> u64 {
        match *self {}
    }

    pub(crate) async fn start(&self, _len: u64) -> io::Result<Vec<u8>> {
        match *self {}
    }
}
