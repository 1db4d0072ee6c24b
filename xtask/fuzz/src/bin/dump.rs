//! Any text as the JSON of `pulse pack`.
//!
//! The command has no library, so its modules are compiled into this program.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../../../crates/pulse-cli/src"]
mod command {
    pub(crate) mod contents;
    pub(crate) mod document;
    pub(crate) mod failure;
    pub(crate) mod files;
    pub(crate) mod json;
    pub(crate) mod progress;
    pub(crate) mod spelling;
    pub(crate) mod terminal;
    pub(crate) mod units;
}

use command::json::{DEFAULT_MAX_MIB, Document, JsonLimits};
use command::progress::Progress;
use command::*;
use pulse_format::{Limits, SaveGame};
use pulse_fuzz::{save, seed};

fn dump(game: &SaveGame) -> Vec<u8> {
    let mut text = Vec::new();
    let written = document::write(game, &mut text, &Progress::new("Dumping"));
    assert!(written.is_ok(), "what was packed cannot be dumped");
    text
}

fn pack(text: &[u8]) -> Option<SaveGame> {
    let limits = Limits::default();
    let json = Document::read(text, "dump", JsonLimits::new(DEFAULT_MAX_MIB, &limits)).ok()?;
    let game = json.with_root(|root| document::read(root, &limits, &Progress::new("Packing")));
    let bytes = game.map_err(|mistake| mistake.to_string()).ok()?.to_bytes().ok()?;
    Some(SaveGame::from_bytes(&bytes).unwrap())
}

libfuzzer_sys::fuzz_target!(init: seed(save::samples().iter().map(dump)), |text: &[u8]| {
    if let Some(game) = pack(text) {
        let again = pack(&dump(&game)).expect("a dump cannot be packed");
        assert_eq!(again.to_bytes().unwrap(), game.to_bytes().unwrap());
    }
});
