//! Builds files byte by byte from `docs/format.md`, and compares them with the real ones.

use pulse_format::{Compression, FileError, FileOptions, SaveGame, SaveId};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::class;

class! { "Pot" 1 struct Pot { gold: u32, lid: Option<bool> } }

/// The section for `Pot { gold: 300, lid: None }` under the key `p`.
const POT: &[u8] = b"\x01p\x03Pot\x01\x00\
    \x04\x24\x02\x04gold\x01\x03lid\x02\x04\x20\x03\x26\
    \x00\xac\x02\x00";

pub(crate) fn file(version: u32, metadata: &[u8], sections: &[(u16, &[u8])]) -> Vec<u8> {
    let (mut body, mut checksums) = (Vec::new(), Vec::new());
    for (tag, raw) in sections {
        let len = (raw.len() as u32).to_le_bytes();
        let chunk = [&tag.to_le_bytes()[..], &[1, 0], &len, &len, raw].concat();
        let checksum = xxh3_64(&chunk).to_le_bytes();
        body.extend(chunk.into_iter().chain(checksum));
        checksums.extend(checksum);
    }
    let header_len = 48 + metadata.len();
    let mut file = b"\x89PULSE\r\n".to_vec();
    file.extend(version.to_le_bytes());
    file.extend((header_len as u32).to_le_bytes());
    file.extend(((header_len + body.len()) as u64).to_le_bytes());
    file.extend(xxh3_64(&file).to_le_bytes());
    file.extend(metadata);
    file.extend(xxh3_64(&checksums).to_le_bytes());
    file.extend(xxh3_64(&file).to_le_bytes());
    [file, body].concat()
}

/// Gives a changed header the checksums that go with it, as someone who edits a file would.
pub(crate) fn reseal(file: &mut [u8]) {
    let header_len = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    for at in [24, header_len - 8] {
        let checksum = xxh3_64(&file[..at]);
        file[at..at + 8].copy_from_slice(&checksum.to_le_bytes());
    }
}

#[test]
fn a_file_is_laid_out_as_documented() {
    let mut game = SaveGame::new();
    game.metadata_mut().label = Some("Hi".into());
    game.insert("p", &Pot { gold: 300, lid: None }).unwrap();
    let written =
        game.to_bytes_with(&FileOptions::default().with_compression(Compression::None)).unwrap();

    // The writer starts a new chunk at the payload; a reader takes a section in any number.
    let by_hand = file(1, b"\x0a\x03\x02Hi", &[(5, POT)]);
    let read = SaveGame::from_bytes(&by_hand).unwrap();
    assert_eq!(read.get("p").unwrap(), Some(Pot { gold: 300, lid: None }));
    assert_eq!(
        read.to_bytes_with(&FileOptions::default().with_compression(Compression::None)).unwrap(),
        written
    );
}

#[test]
fn a_table_of_objects_is_laid_out_as_documented() {
    let id = 7u128.to_be_bytes();
    let objects = [b"\x01\x01\x01\x04wolf\x00\x00\x00\x00\x01\x00\x01\x00\x00", &id[..]].concat();
    let column = [b"\x01\x01N\x01\x00\x01\x02\x01\x01\x00\x01\x01", &id[..], b"\x2a"].concat();
    class! { "N" 1 struct N(u8); }

    let game = SaveGame::from_bytes(&file(1, b"", &[(1, &objects), (3, &column)])).unwrap();
    let record = game.objects().get(SaveId::from_u128(7)).unwrap();
    assert_eq!(record.placement().kind, Some("wolf".into()));
    let part = record.parts().next().unwrap();
    assert_eq!(
        (part.decode::<N>(game.limits()).unwrap(), part.references()),
        (N(42), &[record.id()][..])
    );
}

#[test]
fn payloads_are_postcards_bytes() {
    let (mut game, pot) = (SaveGame::new(), Pot { gold: 70_000, lid: Some(true) });
    game.insert("p", &pot).unwrap();
    assert_eq!(game.payload("p").unwrap().bytes(), postcard::to_slice(&pot, &mut [0; 16]).unwrap());
}

#[test]
fn what_a_later_release_adds_is_skipped_if_optional_and_refused_if_required() {
    let read = |version, metadata, tag| {
        SaveGame::from_bytes(&file(version, metadata, &[(tag, b"new"), (5, POT)]))
    };
    assert_eq!(read(1, b"\x64\x01x", 100).unwrap().keys().collect::<Vec<_>>(), ["p"]);
    for too_new in [read(1, b"", 101), read(1, b"\x65\x01x", 100), read(2, b"", 100)] {
        assert!(matches!(too_new, Err(FileError::TooNew(_))), "{too_new:?}");
    }
}

#[test]
fn the_hash_of_a_name_never_changes() {
    let chest = SaveId::from_name("cellar/chest");
    assert_eq!(chest.to_string(), "550c8bd0-d4d4-1bda-003c-032cf954d8ce");
    let child = [&[0xff], &chest.as_u128().to_be_bytes()[..], b"lid"].concat();
    assert_eq!(chest.child("lid").as_u128(), xxh3_128(&child));
}
