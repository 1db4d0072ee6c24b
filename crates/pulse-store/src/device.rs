//! The device that a save says it was made on.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pulse_format::RandomId;
use xxhash_rust::xxh3::xxh3_64;

use crate::platform::{IS_BROWSER, device_name, machine_id};

const SHARED_HOME: RandomId = RandomId(0);

/// Every save holds the name, and a menu holds every header.
const MAX_NAME_LETTERS: usize = 100;

/// On a machine that has no id, each process counts as a device. That costs nothing but room, since
/// a load takes note of all that the others have saved.
static MACHINE: LazyLock<String> =
    LazyLock::new(|| machine_id().unwrap_or_else(|| RandomId::new_random().0.to_string()));

#[derive(Clone, Debug)]
pub(crate) struct Device {
    pub(crate) id: RandomId,
    /// What the files that it keeps for itself are named after. It outlasts an id that is random.
    pub(crate) home: RandomId,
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
        let home = if IS_BROWSER { SHARED_HOME } else { id };
        Self { id, home, name: device_name().into() }
    }

    /// Several processes of one machine can use a remote storage, and each has to be told from the others.
    pub(crate) fn new_random() -> Self {
        Self { id: RandomId::new_random(), home: SHARED_HOME, name: device_name().into() }
    }

    pub(crate) fn set_id(&mut self, text: &str) {
        self.id = id_from(text);
        if self.home != SHARED_HOME {
            self.home = self.id;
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
