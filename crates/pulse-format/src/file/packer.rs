//! Writing sections: cutting them into chunks, and compressing those while the next are made.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::compression::{Compressor, STORED};
use super::section::{CHUNK_LEN, HEAD_LEN, LAST};
use super::{Compression, FileError};
use crate::Cores;
use crate::cores::lock;

/// Some bytes of a section, which are made as they are needed.
pub(super) struct Piece<'a> {
    pub(super) len: usize,
    /// The period with which its bytes may resemble each other, or 0.
    width: u8,
    more: More<'a>,
}

/// Appends the next few bytes.
type More<'a> = Box<dyn FnMut(&mut Vec<u8>) + 'a>;

impl<'a> Piece<'a> {
    pub(super) fn plain(bytes: &'a [u8]) -> Self {
        Self::of_items(bytes, 0)
    }

    /// Bytes that are mostly items of this length.
    pub(super) fn of_items(bytes: &'a [u8], width: usize) -> Self {
        let batches = bytes.chunks(CHUNK_LEN);
        Self::gathered(bytes.len(), width, batches, |batch, out| out.extend_from_slice(batch))
    }

    /// The `len` bytes that `write` makes of all the batches.
    pub(super) fn gathered<B>(
        len: usize,
        width: usize,
        mut batches: impl Iterator<Item = B> + 'a,
        mut write: impl FnMut(B, &mut Vec<u8>) + 'a,
    ) -> Self {
        let width = if width <= usize::from(u8::MAX >> 1) { width as u8 } else { 0 };
        let more = move |out: &mut Vec<u8>| {
            write(batches.next().expect("a piece is as long as it says"), out)
        };
        Self { len, width, more: Box::new(more) }
    }
}

struct Chunk {
    /// Its place in the file.
    number: usize,
    tag: u16,
    is_last: bool,
    width: u8,
    raw: Vec<u8>,
}

impl Chunk {
    /// Its bytes in the file.
    fn seal(&self, compressor: &mut Compressor) -> Vec<u8> {
        let (width, (method, stored)) = match compressor.compress(&self.raw, self.width) {
            Some(compressed) => (self.width, compressed),
            None => (0, (STORED, self.raw.as_slice())),
        };
        let mut bytes = Vec::with_capacity(HEAD_LEN + stored.len() + CHECKSUM_LEN);
        bytes.extend(self.tag.to_le_bytes());
        bytes.extend([width << 1 | if self.is_last { LAST } else { 0 }, method]);
        bytes.extend((self.raw.len() as u32).to_le_bytes());
        bytes.extend((stored.len() as u32).to_le_bytes());
        bytes.extend_from_slice(stored);
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }
}

const CHECKSUM_LEN: usize = 8;

pub(super) struct SectionWriter<'a> {
    compressor: Compressor,
    file: &'a Mutex<File>,
    chunks: usize,
    /// The way to the other cores, once one of them has come to help.
    queue: SyncSender<Chunk>,
    has_help: &'a AtomicBool,
}

impl SectionWriter<'_> {
    /// Writes the section that these pieces make up. No chunk spans two pieces, so bytes that do
    /// not compress can be kept apart from bytes that do.
    pub(super) fn write(&mut self, tag: u16, pieces: &mut [Piece<'_>]) {
        let mut left: usize = pieces.iter().map(|piece| piece.len).sum();
        for piece in pieces {
            // A batch can be many chunks long, so what is used is removed only to make more.
            let mut made = Vec::new();
            let mut used = 0;
            for start in (0..piece.len).step_by(CHUNK_LEN) {
                let raw_len = CHUNK_LEN.min(piece.len - start);
                if made.len() - used < raw_len {
                    made.drain(..std::mem::take(&mut used));
                    made.reserve_exact((raw_len + raw_len / 16).saturating_sub(made.len()));
                    while made.len() < raw_len {
                        (piece.more)(&mut made);
                    }
                }
                let raw = made[used..][..raw_len].to_vec();
                used += raw_len;
                left -= raw_len;
                if start == 0 && !self.compressor.prefers_planes(&raw, piece.width) {
                    piece.width = 0;
                }
                let number = self.chunks;
                self.chunks += 1;
                self.hand_on(Chunk { number, tag, is_last: left == 0, width: piece.width, raw });
            }
        }
    }

    /// It never waits for another core: what none takes, it compresses itself.
    fn hand_on(&mut self, mut chunk: Chunk) {
        if self.has_help.load(Ordering::Relaxed) {
            match self.queue.try_send(chunk) {
                Ok(()) => return,
                Err(TrySendError::Full(back) | TrySendError::Disconnected(back)) => chunk = back,
            }
        }
        let sealed = chunk.seal(&mut self.compressor);
        lock(self.file).add(chunk.number, sealed);
    }
}

/// Appends the sections that `fill` writes to a file. Gives that, and the digest of its chunks.
pub(super) fn pack(
    bytes: Vec<u8>,
    compression: Compression,
    cores: Cores,
    fill: impl FnOnce(SectionWriter<'_>) -> Result<(), FileError> + Send,
) -> Result<(Vec<u8>, u64), FileError> {
    let file =
        Mutex::new(File { bytes, digest: Xxh3Default::new(), chunks: 0, early: BTreeMap::new() });
    let (queue, chunks) = sync_channel(2);
    let chunks = Mutex::new(chunks);
    let next_chunk = || lock(&chunks).recv().ok();
    let has_help = AtomicBool::new(false);
    let lead = Mutex::new(Some((fill, queue)));
    let result = Mutex::new(Ok(()));
    // The first core to come makes the chunks. The others compress them until it has closed the queue.
    cores.share(&|| {
        let lead = lock(&lead).take();
        if let Some((fill, queue)) = lead {
            let compressor = Compressor::new(compression);
            *lock(&result) = fill(SectionWriter {
                compressor,
                file: &file,
                chunks: 0,
                queue,
                has_help: &has_help,
            });
        }
        has_help.store(true, Ordering::Relaxed);
        let mut compressor = None;
        while let Some(chunk) = next_chunk() {
            let sealed = chunk.seal(compressor.get_or_insert_with(|| Compressor::new(compression)));
            lock(&file).add(chunk.number, sealed);
        }
    });
    result.into_inner().unwrap_or_else(PoisonError::into_inner)?;
    let File { bytes, digest, .. } = file.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((bytes, digest.digest()))
}

struct File {
    bytes: Vec<u8>,
    digest: Xxh3Default,
    /// The number of chunks in `bytes`, and those that were ready before their turn.
    chunks: usize,
    early: BTreeMap<usize, Vec<u8>>,
}

impl File {
    fn add(&mut self, number: usize, sealed: Vec<u8>) {
        self.early.insert(number, sealed);
        while let Some(sealed) = self.early.remove(&self.chunks) {
            if self.bytes.capacity() - self.bytes.len() < sealed.len() {
                // Doubling would take as much memory again as the whole file.
                self.bytes.reserve_exact(sealed.len() + self.bytes.len() / 4);
            }
            self.bytes.extend_from_slice(&sealed);
            self.digest.update(&sealed[sealed.len() - CHECKSUM_LEN..]);
            self.chunks += 1;
        }
    }
}
