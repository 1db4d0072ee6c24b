//! Encrypted files: what opens them, and how each failure is told from the others.

use std::collections::BTreeSet;

use pulse_format::{Encryption, FileError, Header, Key, Limits, SaveGame};

use crate::golden;
use crate::wire::{self, reseal};

const DIGITS: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

fn right() -> Encryption {
    Encryption::new(Key::new(golden::key()))
}

fn wrong() -> Encryption {
    Encryption::new(Key::new([9; 32]))
}

/// One with a body, and one with none.
fn files() -> [Vec<u8>; 2] {
    [golden::bytes("encrypted"), right().encrypt(&golden::bytes("empty")).unwrap()]
}

/// What a menu makes of a file, from its header and its length.
fn list(encryption: &Encryption, file: &[u8]) -> Result<Header, FileError> {
    let (header, len) = encryption.plain_header(file, file.len() as u64)?;
    header.check_len(len, &Limits::default())?;
    Ok(header)
}

#[track_caller]
fn assert_damaged<T: std::fmt::Debug>(result: Result<T, FileError>) {
    assert!(matches!(result, Err(FileError::Damaged(_))), "{result:?}");
}

#[test]
fn a_save_comes_back_byte_for_byte_and_a_menu_needs_only_its_header() {
    for plain in ["empty", "lz4", "long", "lineage"].map(golden::bytes) {
        let file = right().encrypt(&plain).unwrap();
        let start = &file[..Header::required_len(&file).unwrap()];
        let listed = right().plain_header(start, file.len() as u64).unwrap();
        assert_eq!(listed, (Header::parse(&plain).unwrap(), plain.len() as u64));
        assert!(right().decrypt(file).unwrap() == plain);
    }
}

#[test]
fn two_writes_of_one_save_share_nothing_with_it_or_with_each_other() {
    let plain = golden::bytes("uncompressed");
    let first = right().encrypt(&plain).unwrap();
    let second = right().encrypt(&plain).unwrap();
    let known = BTreeSet::from_iter(plain.windows(12).chain(first.windows(12)));
    let mut after_prefix = second[Header::PREFIX_LEN..].windows(12);
    // The body digest is always zeros.
    let is_digest = |run: &[u8]| run.iter().filter(|byte| **byte == 0).count() >= 8;
    assert!(after_prefix.all(|run| is_digest(run) || !known.contains(run)));
}

#[test]
fn a_wrong_or_missing_key_is_not_damage() {
    for file in files() {
        assert_eq!(list(&wrong(), &file), Err(FileError::WrongKey));
        assert_eq!(SaveGame::from_bytes(&file).unwrap_err(), FileError::NoKey);
        assert_eq!(wrong().decrypt(file), Err(FileError::WrongKey));
    }
}

#[test]
fn every_flipped_bit_is_damage_and_not_a_wrong_key() {
    for file in files() {
        for at in 0..file.len() {
            for bit in 0..8 {
                let mut flipped = file.clone();
                flipped[at] ^= 1 << bit;
                assert_damaged(right().decrypt(flipped));
            }
        }
    }
}

#[test]
fn a_file_of_any_other_length_is_damaged_even_to_a_menu() {
    for file in files() {
        let longer = [&file[..], &[0]].concat();
        for len in (0..=longer.len()).filter(|len| *len != file.len()) {
            assert_damaged(list(&right(), &longer[..len]));
            assert_damaged(right().decrypt(longer[..len].to_vec()));
        }
    }
}

#[test]
fn a_change_to_any_byte_is_refused_though_the_checksums_are_put_right() {
    let header_len_field = 12..16;
    for file in files() {
        for at in (0..file.len()).filter(|at| !header_len_field.contains(at)) {
            let mut changed = file.clone();
            changed[at] ^= 1;
            reseal(&mut changed);
            let read = right().refusing_plain().decrypt(changed.clone());
            assert!(read.is_err() || changed == file, "byte {at} can be changed");
        }
    }
}

#[test]
fn a_body_cannot_be_dropped_or_taken_from_another_file() {
    let ours = golden::bytes("encrypted");
    let theirs = right().encrypt(&golden::bytes("lineage")).unwrap();
    let header_len = Header::required_len(&ours).unwrap();
    assert_damaged(right().decrypt([&ours[..header_len], &theirs[header_len..]].concat()));

    let mut bare = ours[..header_len].to_vec();
    bare[16..24].copy_from_slice(&(header_len as u64).to_le_bytes());
    reseal(&mut bare);
    assert_damaged(list(&right(), &bare));
    assert_damaged(right().decrypt(bare));
}

#[test]
fn a_file_under_an_older_key_opens_and_moves_to_the_present_one() {
    let file = golden::bytes("encrypted");
    let changed = wrong().with_older_key(Key::new(golden::key()));
    assert_eq!(changed.decrypt(file.clone()).unwrap(), golden::bytes("lineage"));
    assert!(!changed.has_written(&file));

    let moved = changed.encrypt(&file).unwrap();
    assert!(changed.has_written(&moved));
    assert_eq!(right().encrypt(&moved), Err(FileError::WrongKey));
    assert_eq!(wrong().decrypt(moved).unwrap(), golden::bytes("lineage"));
}

#[test]
fn plain_saves_are_read_until_they_are_refused() {
    let plain = golden::bytes("lineage");
    assert_eq!(right().decrypt(plain.clone()).unwrap(), plain);

    let strict = right().refusing_plain();
    assert_eq!(list(&strict, &plain), Err(FileError::NotEncrypted));
    assert_eq!(strict.decrypt(plain.clone()), Err(FileError::NotEncrypted));
    assert_eq!(strict.decrypt(strict.encrypt(&plain).unwrap()).unwrap(), plain);
}

#[test]
fn a_later_way_to_encrypt_is_too_new() {
    for fields in [&b"\x01\x01x\x03\x01x"[..], b"\x03\x01x"] {
        for encryption in [right(), right().refusing_plain()] {
            let listed = list(&encryption, &wire::file(1, fields, &[]));
            assert!(matches!(listed, Err(FileError::TooNew(_))), "{listed:?}");
        }
    }
}

#[test]
fn a_key_is_parsed_from_the_text_of_a_file() {
    let texts = [format!("{DIGITS}\n"), format!("\u{feff}{DIGITS}\r\n"), DIGITS.to_uppercase()];
    for text in texts {
        Encryption::new(text.parse().unwrap()).decrypt(golden::bytes("encrypted")).unwrap();
    }
}

#[test]
fn a_key_is_never_shown() {
    let encryption = right().with_older_key(Key::new([0xab; 32]));
    let shown = format!("{encryption:?} {encryption:#x?}");
    assert!(!shown.contains(|c: char| c.is_ascii_digit()), "{shown}");

    for text in [&DIGITS[1..], &format!("{DIGITS}00"), &DIGITS.replace('f', "é"), ""] {
        let error = text.parse::<Key>().unwrap_err();
        assert_eq!(format!("{error}: {error:?}"), "a key is 64 hexadecimal digits: ParseKeyError");
    }
}
