//! `pulse-store` through its public interface.

mod compression;
mod crashes;
mod fixture;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod forge;
mod golden;
#[cfg(target_os = "linux")]
mod hostile;
mod last_backup;
mod menu;
mod names;
mod recovery;
mod simulated_disk;
mod storage;
mod unopenable;
mod writing;
