//! `pulse-cloud` on a bucket in memory. `cargo xtask cloud` runs it against a real server.

mod background;
mod faults;
mod fixture;
mod servers;
mod syncing;
