//! The worker's jobs, and all use of storage. Nothing here knows a world.

mod beginning;
mod importing;
mod notices;
mod patching;
mod read;
mod refused;
mod value;
mod write;

use std::time::Duration;

pub(crate) use beginning::Beginning;
pub(crate) use importing::import;
pub(crate) use notices::Notices;
use pulse_format::SaveGame;
use pulse_report::ReportBuilder;
pub(crate) use read::{Loaded, Read, ReadOrder, Reading, Source};
pub(crate) use refused::{keep_reason, keep_refused};
pub(crate) use value::{Decoding, IncomingValue, OutgoingValue, WantedValue};
pub(crate) use write::{Destination, Gate, Product, WriteOrder, Writing, Written};

/// Puts the number and size of each class's payloads in the report.
fn add_sizes(game: &SaveGame, report: &mut ReportBuilder) {
    for column in game.objects().columns() {
        let count = column.rows().len() as u64;
        let bytes = column.byte_len() as u64;
        report.add_class(column.layout().class().as_str(), count, bytes, Duration::ZERO);
    }
    for value in game.keys().filter_map(|key| game.payload(key)) {
        let bytes = value.bytes().len() as u64;
        report.add_class(value.layout().class().as_str(), 1, bytes, Duration::ZERO);
    }
}
