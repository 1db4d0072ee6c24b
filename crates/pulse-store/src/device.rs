//! The device that a save says it was made on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pulse_format::RandomId;
use xxhash_rust::xxh3::xxh3_64;

use crate::platform::{IS_BROWSER, device_name, machine_id};

/// The [`file_id`](Device::file_id) of devices that share one set of files: a browser's tabs, or servers.
const SHARED_FILE_ID: RandomId = RandomId(0);

/// Every header has the name, and a menu holds all headers in memory, so it has a bound.
const MAX_NAME_LETTERS: usize = 100;

/// On a machine that has no id, each process counts as a device. That costs nothing but room, since
/// a load takes note of all that the others have saved.
static MACHINE: LazyLock<String> =
    LazyLock::new(|| machine_id().unwrap_or_else(|| RandomId::new_random().0.to_string()));

#[derive(Clone, Debug)]
pub(crate) struct Device {
    pub(crate) id: RandomId,
    /// What its ledger and its list of deleted playthroughs are named after. It is `id`, unless that is
    /// new in each run, which would leave a file behind each time.
    pub(crate) file_id: RandomId,
    pub(crate) name: Arc<str>,
}

impl Device {
    /// Two folders on one machine are two devices, since each has saves that the other lacks.
    pub(crate) fn of(folder: Option<&Path>) -> Self {
        // Taken apart and joined again, so that a final slash does not make another device.
        let folder = PathBuf::from_iter(folder.unwrap_or("".as_ref()).components());
        let folder = folder.display();
        let id = id_from(&format!("{} {folder}", *MACHINE));
        // All the tabs of a browser share their files, and take turns at them.
        let file_id = if IS_BROWSER { SHARED_FILE_ID } else { id };
        Self { id, file_id, name: device_name().into() }
    }

    /// Several processes of one machine can use a remote storage, and each has to be told from the others.
    pub(crate) fn new_random() -> Self {
        Self { id: RandomId::new_random(), file_id: SHARED_FILE_ID, name: device_name().into() }
    }

    pub(crate) fn set_id(&mut self, text: &str) {
        self.id = id_from(text);
        if self.file_id != SHARED_FILE_ID {
            self.file_id = self.id;
        }
    }

    pub(crate) fn set_name(&mut self, name: &str) {
        self.name = String::from_iter(name.chars().take(MAX_NAME_LETTERS)).into();
    }
}

/// Only a hash reaches the file, so that a save does not give away the id of a machine or an account.
fn id_from(text: &str) -> RandomId {
    RandomId(xxh3_64(format!("pulse device {text}").as_bytes()))
}
