//! Writing sections: cutting them into chunks, and compressing those while the next are made.

use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::compression::{Compressor, STORED};
use super::section::{CHUNK_LEN, HEAD_LEN, LAST};
use super::{Compression, FileError};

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
    tag: u16,
    is_last: bool,
    width: u8,
    raw_len: usize,
    /// `None` until compression has been tried.
    method: Option<u8>,
    bytes: Vec<u8>,
}

impl Chunk {
    fn compress(&mut self, compressor: &mut Compressor) -> u8 {
        *self.method.get_or_insert_with(|| {
            let Some((method, stored)) = compressor.compress(&self.bytes, self.width) else {
                self.width = 0;
                return STORED;
            };
            self.bytes.clear();
            self.bytes.extend_from_slice(stored);
            method
        })
    }
}

pub(super) struct SectionWriter<'a> {
    compressor: Compressor,
    file: &'a Mutex<File>,
    /// The way to the second thread, if there is one.
    queue: Option<SyncSender<Chunk>>,
}

impl SectionWriter<'_> {
    /// Writes the section that these pieces make up. No chunk spans two pieces, so bytes that do
    /// not compress can be kept apart from bytes that do.
    pub(super) fn write(&mut self, tag: u16, pieces: &mut [Piece<'_>]) {
        let mut left: usize = pieces.iter().map(|piece| piece.len).sum();
        for piece in pieces {
            // A batch can be many chunks long, so what is used is removed only to make more.
            let (mut made, mut used) = (Vec::new(), 0);
            for start in (0..piece.len).step_by(CHUNK_LEN) {
                let raw_len = CHUNK_LEN.min(piece.len - start);
                if made.len() - used < raw_len {
                    made.drain(..std::mem::take(&mut used));
                    made.reserve_exact((raw_len + raw_len / 16).saturating_sub(made.len()));
                    while made.len() < raw_len {
                        (piece.more)(&mut made);
                    }
                }
                let bytes = made[used..][..raw_len].to_vec();
                (used, left) = (used + raw_len, left - raw_len);
                if start == 0 && !self.compressor.prefers_planes(&bytes, piece.width) {
                    piece.width = 0;
                }
                self.hand_on(Chunk {
                    tag,
                    is_last: left == 0,
                    width: piece.width,
                    raw_len,
                    method: None,
                    bytes,
                });
            }
        }
    }

    fn hand_on(&mut self, chunk: Chunk) {
        let Some(queue) = &self.queue else {
            return append(self.file, chunk, &mut self.compressor);
        };
        if let Err(TrySendError::Full(mut chunk)) = queue.try_send(chunk) {
            chunk.compress(&mut self.compressor);
            // Sending fails only after a panic there, which the scope passes on.
            let _ = queue.send(chunk);
        }
    }
}

/// Appends the sections that `fill` writes to a file. Gives that, and the digest of its chunks.
pub(super) fn pack(
    bytes: Vec<u8>,
    compression: Compression,
    second_thread: bool,
    fill: impl FnOnce(SectionWriter<'_>) -> Result<(), FileError>,
) -> Result<(Vec<u8>, u64), FileError> {
    let file = Mutex::new(File { bytes, digest: Xxh3Default::new() });
    thread::scope(|scope| {
        let (queue, chunks) = sync_channel(1);
        let helper = || {
            let mut compressor = Compressor::new(compression);
            chunks.into_iter().for_each(|chunk| append(&file, chunk, &mut compressor));
        };
        let start = || thread::Builder::new().name("pulse".into()).spawn_scoped(scope, helper);
        let queue = (second_thread && start().is_ok()).then_some(queue);
        fill(SectionWriter { compressor: Compressor::new(compression), file: &file, queue })
    })?;
    let File { bytes, digest } = file.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((bytes, digest.digest()))
}

struct File {
    bytes: Vec<u8>,
    digest: Xxh3Default,
}

fn append(file: &Mutex<File>, mut chunk: Chunk, compressor: &mut Compressor) {
    let method = chunk.compress(compressor);
    let File { bytes, digest } = &mut *file.lock().unwrap_or_else(PoisonError::into_inner);
    let (start, len) = (bytes.len(), HEAD_LEN + chunk.bytes.len() + 8);
    if bytes.capacity() - start < len {
        // Doubling would take as much memory again as the whole file.
        bytes.reserve_exact(len + start / 4);
    }
    bytes.extend(chunk.tag.to_le_bytes());
    bytes.extend([chunk.width << 1 | if chunk.is_last { LAST } else { 0 }, method]);
    bytes.extend((chunk.raw_len as u32).to_le_bytes());
    bytes.extend((chunk.bytes.len() as u32).to_le_bytes());
    bytes.extend_from_slice(&chunk.bytes);
    let checksum = xxh3_64(&bytes[start..]).to_le_bytes();
    bytes.extend(checksum);
    digest.update(&checksum);
}
