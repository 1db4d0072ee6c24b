//! The lineage in a header, and what a reader from before it makes of the new fields.

use pulse_format::{FileError, Header, SaveGame};

use crate::golden;
use crate::wire::{self, reseal};

/// Where the lineage's tag is in a header that has no other field.
const TAG_AT: usize = Header::PREFIX_LEN;

fn game() -> SaveGame {
    let mut game = SaveGame::new();
    game.metadata_mut().lineage = Some(golden::lineage());
    game
}

#[test]
fn a_lineage_that_could_not_be_read_is_not_written() {
    let mut outcomes = Vec::new();
    for letters in 8000..8200 {
        let mut game = game();
        game.metadata_mut().lineage.as_mut().unwrap().device_name = "x".repeat(letters);
        let written = game.to_bytes();
        match &written {
            Ok(file) => assert_eq!(Header::parse(file).unwrap().metadata(), game.metadata()),
            Err(error) => assert!(matches!(error, FileError::OverLimit(_)), "{error}"),
        }
        outcomes.push(written.is_ok());
    }
    assert_eq!((outcomes.first(), outcomes.last()), (Some(&true), Some(&false)));
}

#[test]
fn a_lineage_that_is_too_short_or_too_long_is_damage() {
    let file = game().to_bytes().unwrap();
    let whole = &file[TAG_AT + 2..file.len() - 16];
    let padded = [whole, &[0]].concat();
    for len in 0..=padded.len() {
        let field = [&[16, len as u8], &padded[..len]].concat();
        match Header::parse(&wire::file(1, &field, &[])) {
            Ok(_) => assert_eq!(len, whole.len()),
            Err(error) => assert!(matches!(error, FileError::Damaged(_)), "{error}"),
        }
    }
}

#[test]
fn other_metadata_leaves_the_body_as_it_was() {
    let mut file = golden::bytes("lz4");
    let mut expected = SaveGame::from_bytes(&file).unwrap();
    expected.metadata_mut().lineage = Some(golden::lineage());
    Header::replace_metadata(&mut file, expected.metadata()).unwrap();
    assert_eq!(SaveGame::from_bytes(&file).unwrap().to_bytes(), expected.to_bytes());
}

/// Moves the first field to a tag that this release does not know, and that is as even or odd. The
/// file is then to this reader what it was to the first release.
fn with_unknown_tag(mut file: Vec<u8>) -> Vec<u8> {
    file[TAG_AT] += 100;
    reseal(&mut file);
    file
}

#[test]
fn an_older_reader_skips_a_lineage_and_finds_an_encrypted_file_too_new() {
    let read = SaveGame::from_bytes(&with_unknown_tag(game().to_bytes().unwrap())).unwrap();
    assert_eq!(read.metadata().lineage, None);

    let error = SaveGame::from_bytes(&with_unknown_tag(golden::bytes("encrypted"))).unwrap_err();
    assert!(matches!(error, FileError::TooNew(_)), "{error}");
}
