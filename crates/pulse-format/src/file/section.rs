//! Reading the sections of the body, which are cut into chunks that are each compressed and checked alone.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::compression::decompress;
use super::{FileError, planes};
use crate::Cores;
use crate::codec::Input;

/// The most bytes that a chunk holds before compression.
pub(super) const CHUNK_LEN: usize = 256 << 10;

/// Tag, flags, method, raw length and stored length.
pub(super) const HEAD_LEN: usize = 12;

/// The flag on the last chunk of a section. The bits above it are the width of its planes.
pub(super) const LAST: u8 = 1;

/// A reader must refuse a file that has an odd tag which it does not know, and skips an even one.
pub(super) fn is_required(tag: u32) -> bool {
    tag % 2 == 1
}

/// A section whose checksums are right, still compressed.
pub(super) struct Section<'a> {
    pub(super) tag: u16,
    pub(super) raw_len: u64,
    /// Its chunks, as they are in the file.
    chunks: &'a [u8],
}

struct Chunk<'a> {
    tag: u16,
    is_last: bool,
    width: usize,
    method: u8,
    raw_len: usize,
    stored: &'a [u8],
    /// The head and the stored bytes, and the checksum that they must have.
    checked: &'a [u8],
    checksum: &'a [u8],
}

impl<'a> Chunk<'a> {
    fn read(input: &mut Input<'a>) -> Result<Self, FileError> {
        let all = input.0;
        let head: [u8; HEAD_LEN] = input.take()?;
        let len = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| head[at + i])) as usize;
        let stored = input.raw(len(8))?;
        Ok(Self {
            tag: u16::from_le_bytes([head[0], head[1]]),
            is_last: head[2] & LAST != 0,
            width: (head[2] >> 1).into(),
            method: head[3],
            raw_len: len(4),
            stored,
            checked: &all[..HEAD_LEN + stored.len()],
            checksum: input.raw(8)?,
        })
    }

    /// Fills `raw`, which has its raw length.
    fn unpack(&self, raw: &mut [u8]) -> Result<(), FileError> {
        if self.width == 0 {
            return decompress(self.method, self.stored, raw);
        }
        let mut planes = vec![0; raw.len()];
        decompress(self.method, self.stored, &mut planes)?;
        planes::join(&planes, self.width, raw);
        Ok(())
    }
}

/// Splits a body into its sections, and checks every byte of it against `digest`.
pub(super) fn split(body: &[u8], digest: u64) -> Result<Vec<Section<'_>>, FileError> {
    let mut input = Input(body);
    let mut sections = Vec::new();
    let mut actual = Xxh3Default::new();
    let (mut start, mut open): (usize, Option<(u16, u64)>) = (0, None);
    while !input.0.is_empty() {
        let at = body.len() - input.0.len();
        let damaged = |what| {
            let section = name_section(&body[start..], start < at);
            FileError::damaged(format_args!("the chunk at byte {at} of its body{section} {what}"))
        };
        let chunk = Chunk::read(&mut input).map_err(|_| damaged("runs past the end"))?;
        if xxh3_64(chunk.checked).to_le_bytes() != chunk.checksum {
            return Err(damaged("fails its checksum"));
        }
        actual.update(chunk.checksum);
        let (tag, raw_len) = open.get_or_insert((chunk.tag, 0));
        if *tag != chunk.tag || !(1..=CHUNK_LEN).contains(&chunk.raw_len) {
            return Err(damaged("is malformed"));
        }
        *raw_len += chunk.raw_len as u64;
        if chunk.is_last {
            let end = body.len() - input.0.len();
            sections.try_reserve(1).map_err(FileError::out_of_memory)?;
            sections.push(Section { tag: *tag, raw_len: *raw_len, chunks: &body[start..end] });
            (start, open) = (end, None);
        }
    }
    if open.is_some() || actual.digest() != digest {
        return Err(FileError::damaged("its chunks are not those that its header was written for"));
    }
    Ok(sections)
}

/// Says what a damaged section held, as far as its first chunk tells.
#[cold]
fn name_section(chunks: &[u8], first_is_sound: bool) -> String {
    let Ok(first) = Chunk::read(&mut Input(chunks)) else { return String::new() };
    let mut raw = vec![0; if first_is_sound { first.raw_len } else { 0 }];
    if first_is_sound && first.unpack(&mut raw).is_err() {
        raw.clear();
    }
    super::body::describe(first.tag, &raw).map(|what| format!(", in {what},")).unwrap_or_default()
}

impl Section<'_> {
    pub(super) fn decompress(&self, cores: Cores) -> Result<Vec<u8>, FileError> {
        const CHUNKS_AT_ONCE: usize = 32;
        let mut raw = Vec::new();
        let len = usize::try_from(self.raw_len).map_err(FileError::out_of_memory)?;
        // Reserved pages cost nothing until they are written, and a false length stops that early.
        raw.try_reserve_exact(len).map_err(FileError::out_of_memory)?;
        let mut input = Input(self.chunks);
        while !input.0.is_empty() {
            let mut chunks = Vec::new();
            while !input.0.is_empty() && chunks.len() < CHUNKS_AT_ONCE {
                chunks.push(Chunk::read(&mut input)?);
            }
            let start = raw.len();
            raw.resize(start + chunks.iter().map(|chunk| chunk.raw_len).sum::<usize>(), 0);
            let mut rest = &mut raw[start..];
            let cores = if rest.len() >= 2 * CHUNK_LEN { cores } else { Cores::ONE };
            let places =
                chunks.iter().filter_map(|it| Some((it, rest.split_off_mut(..it.raw_len)?)));
            let results = cores.map(places.collect(), |(chunk, place)| chunk.unpack(place));
            results.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(raw)
    }
}
