//! The page's "The file": the header, the metadata and the chunks.

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::lineage::{Lineage, lineage};
use super::notation::{Input, assert_rising};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Metadata {
    pub(crate) saved_at: Option<Duration>,
    pub(crate) sequence: Option<u64>,
    pub(crate) play_time: Option<Duration>,
    pub(crate) game_version: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) custom: Vec<(String, String)>,
    pub(crate) thumbnail: Option<Vec<u8>>,
    pub(crate) lineage: Option<Lineage>,
}

pub(crate) struct Section {
    pub(crate) tag: u16,
    /// The method of each chunk, and whether it has planes.
    pub(crate) methods: Vec<(u8, bool)>,
    pub(crate) raw: Vec<u8>,
}

/// Checks the header, and gives its metadata fields, the body digest and the body.
pub(crate) fn split(file: &[u8]) -> (&[u8], u64, &[u8]) {
    let mut input = Input(file);
    assert_eq!(input.array(), [0x89, 0x50, 0x55, 0x4c, 0x53, 0x45, 0x0d, 0x0a]);
    assert_eq!(input.u32le(), 1, "format version");
    let header = input.u32le();
    assert!((48..=16 << 20).contains(&header));
    assert_eq!(input.u64le(), file.len() as u64, "file length");
    assert_eq!(input.u64le(), xxh3_64(&file[..24]), "first checksum");
    let fields = input.take(header - 48);
    let digest = input.u64le();
    assert_eq!(input.u64le(), xxh3_64(&file[..header - 8]), "header checksum");
    (fields, digest, input.rest())
}

pub(crate) fn open(file: &[u8]) -> (Metadata, Vec<Section>) {
    let (fields, digest, body) = split(file);
    let metadata = Input::whole(fields, metadata);
    let mut input = Input(body);

    let (mut sections, mut checksums) = (Vec::new(), Vec::new());
    while !input.0.is_empty() {
        sections.push(section(&mut input, &mut checksums));
    }
    assert_eq!(digest, xxh3_64(&checksums), "body digest");
    (metadata, sections)
}

fn metadata(input: &mut Input) -> Metadata {
    let duration = |input: &mut Input| {
        let (seconds, nanoseconds) = (input.number(), input.number());
        assert!(nanoseconds < 1_000_000_000);
        Duration::new(seconds, nanoseconds)
    };
    let (mut found, mut tags) = (Metadata::default(), Vec::new());
    while !input.0.is_empty() {
        let tag = input.varint();
        tags.push(tag);
        Input::whole(input.bytes(), |field| match tag {
            2 => found.saved_at = Some(duration(field)),
            4 => found.sequence = Some(field.u64le()),
            6 => found.play_time = Some(duration(field)),
            8 => found.game_version = Some(field.text()),
            10 => found.label = Some(field.text()),
            12 => found.custom = field.list(|pair| (pair.text(), pair.text())),
            14 => found.thumbnail = Some(field.bytes().to_vec()),
            16 => found.lineage = Some(lineage(field)),
            _ => panic!("the page has no metadata field {tag}"),
        });
    }
    assert_rising(tags);
    assert_rising(found.custom.iter().map(|(key, _)| key));
    found
}

fn section(input: &mut Input, checksums: &mut Vec<u8>) -> Section {
    let tag = u16::from_le_bytes(Input(input.0).array());
    let (mut methods, mut raw) = (Vec::new(), Vec::new());
    loop {
        let start = input.0;
        assert_eq!(u16::from_le_bytes(input.array()), tag);
        let (flags, method) = (input.u8(), input.u8());
        let (width, last) = (usize::from(flags / 2), flags % 2 == 1);
        let (raw_length, stored_length) = (input.u32le(), input.u32le());
        assert!((1..=262_144).contains(&raw_length));
        let data = input.take(stored_length);
        let checksum = xxh3_64(&start[..start.len() - input.0.len()]);
        assert_eq!(input.u64le(), checksum, "chunk checksum");
        checksums.extend(checksum.to_le_bytes());

        let chunk = match method {
            0 => data.to_vec(),
            1 => lz4_flex::block::decompress(data, raw_length).unwrap(),
            #[cfg(feature = "zstd")]
            2 => zstd::bulk::decompress(data, raw_length).unwrap(),
            _ => panic!("cannot undo method {method}"),
        };
        assert_eq!(chunk.len(), raw_length);
        raw.extend(from_planes(&chunk, width));
        methods.push((method, width != 0));
        if last {
            return Section { tag, methods, raw };
        }
    }
}

fn from_planes(stored: &[u8], width: usize) -> impl Iterator<Item = u8> {
    let n = stored.len().checked_div(width).unwrap_or(0);
    let place = move |at| if at < n * width { at % width * n + at / width } else { at };
    (0..stored.len()).map(move |at| stored[place(at)])
}
