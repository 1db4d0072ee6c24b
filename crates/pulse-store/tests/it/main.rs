//! `pulse-store` through its public interface.

mod background;
mod bucket;
mod compression;
mod conflicts;
mod conformance;
mod crashes;
mod deleting;
#[cfg(feature = "encryption")]
mod encryption;
mod fixture;
mod folder_lock;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod forge;
mod golden;
mod golden_folders;
#[cfg(target_os = "linux")]
mod hostile;
mod last_backup;
mod latest;
#[cfg(unix)]
mod links;
mod menu;
mod names;
mod nonblocking;
mod parting;
mod profiles;
mod protection;
mod recovery;
mod simulated_disk;
mod storage;
mod transfer;
mod unopenable;
mod writing;
