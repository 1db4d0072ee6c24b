//! The dumps in `tests/golden`.

use std::fs;
use std::time::{Duration, SystemTime};

use pulse_format::{Limits, SaveGame, Value};

use crate::sandbox::Sandbox;

fn read(path: &str) -> Vec<u8> {
    fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn pack(name: &str) -> SaveGame {
    let sandbox = Sandbox::new();
    sandbox.write(name, read(&format!("tests/golden/{name}")));
    sandbox.expect(0, &format!("pack {name} -o packed"));
    sandbox.load("packed")
}

/// The tests of `pulse-format` spell out every value in that save.
#[test]
fn a_dump_packs_to_the_save_that_it_was_taken_from() {
    let save = SaveGame::from_bytes(&read("../pulse-format/tests/golden/lz4.pulse")).unwrap();
    assert_eq!(pack("dump.json").to_bytes().unwrap(), save.to_bytes().unwrap());
}

#[test]
fn a_dump_with_self_describing_places_inside_a_shape_packs_to_its_save() {
    let save = SaveGame::from_bytes(&read("../pulse-format/tests/golden/mixed.pulse")).unwrap();
    assert_eq!(pack("mixed.json").to_bytes().unwrap(), save.to_bytes().unwrap());
}

#[test]
fn what_only_an_editor_writes_still_packs() {
    let game = pack("edited.json");
    let new_year = SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_761_600);
    assert_eq!(game.metadata().saved_at, Some(new_year));
    let chest = game.payload("chest").unwrap().to_value(&Limits::default()).unwrap();
    assert_eq!(chest.get("gold"), Some(&Value::Int(30)));
    assert_eq!(chest.get("lock"), Some(&Value::Variant("Jammed".into(), Value::Unit.into())));
}
