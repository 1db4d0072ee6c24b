//! The device that a save says it was made on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pulse_format::RandomId;
use xxhash_rust::xxh3::xxh3_64;

/// Every save holds the name, and a menu holds every header.
const MAX_NAME_LETTERS: usize = 100;

/// On a machine that has no id, each process counts as a device. That costs nothing but room, since
/// a load takes note of all that the others have saved.
static MACHINE: LazyLock<String> =
    LazyLock::new(|| machine_id().unwrap_or_else(|| RandomId::new_random().0.to_string()));

#[derive(Clone, Debug)]
pub(crate) struct Device {
    pub(crate) id: RandomId,
    pub(crate) name: Arc<str>,
}

impl Device {
    /// Two folders on one machine are two devices, since each has saves that the other lacks.
    pub(crate) fn of(folder: Option<&Path>) -> Self {
        // Taken apart and joined again, so that a final slash does not make another device.
        let folder = PathBuf::from_iter(folder.unwrap_or("".as_ref()).components());
        let folder = folder.display();
        // The name of the machine is often that of its owner, and players pass their saves around.
        let name = match std::env::consts::OS {
            "windows" => "Windows",
            "macos" => "macOS",
            "linux" => "Linux",
            other => other,
        };
        Self { id: id_from(&format!("{} {folder}", *MACHINE)), name: name.into() }
    }

    pub(crate) fn set_id(&mut self, text: &str) {
        self.id = id_from(text);
    }

    pub(crate) fn set_name(&mut self, name: &str) {
        self.name = String::from_iter(name.chars().take(MAX_NAME_LETTERS)).into();
    }
}

/// Only a hash reaches the file, so that a save does not give away the id of a machine or an account.
fn id_from(text: &str) -> RandomId {
    RandomId(xxh3_64(format!("pulse device {text}").as_bytes()))
}

#[cfg(any(target_os = "linux", target_os = "macos", windows))]
fn machine_id() -> Option<String> {
    machine_uid::get().ok().filter(|id| !id.is_empty())
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn machine_id() -> Option<String> {
    None
}
