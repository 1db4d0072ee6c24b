//! The methods that a chunk can be compressed with.

use super::{Compression, FileError, planes};

pub(super) const STORED: u8 = 0;
const LZ4: u8 = 1;
const ZSTD: u8 = 2;

/// How many bytes are compressed both ways to see whether planes pay. Less is never split.
const SAMPLE_LEN: usize = 8 << 10;

pub(super) struct Compressor {
    compression: Compression,
    scratch: Vec<u8>,
    planes: Vec<u8>,
    #[cfg(feature = "zstd")]
    zstd: zstd::bulk::Compressor<'static>,
}

impl Compressor {
    pub(super) fn new(compression: Compression) -> Self {
        Self {
            compression,
            scratch: Vec::new(),
            planes: Vec::new(),
            #[cfg(feature = "zstd")]
            zstd: Default::default(),
        }
    }

    /// Whether items of this width are smaller as planes, going by some from the middle.
    pub(super) fn prefers_planes(&mut self, items: &[u8], width: u8) -> bool {
        let start = items.len().saturating_sub(SAMPLE_LEN) / 2;
        let Some(sample) = items.get(start..start + SAMPLE_LEN) else { return false };
        let mut len = |width| self.compress(sample, width).map_or(SAMPLE_LEN, |(_, it)| it.len());
        width > 1 && len(width) < len(0)
    }

    /// The method and the data of a chunk, unless it is best stored as it is. With a width other
    /// than 0, it is the planes that are compressed.
    pub(super) fn compress(&mut self, raw: &[u8], width: u8) -> Option<(u8, &[u8])> {
        let mut input = raw;
        if width > 0 {
            let planes = room(&mut self.planes, raw.len());
            planes::split(raw, width.into(), planes);
            input = planes;
        }
        let out = room(&mut self.scratch, lz4_flex::block::get_maximum_output_size(raw.len()));
        let (method, len) = match self.compression {
            Compression::None => return None,
            Compression::Lz4 => (LZ4, lz4_flex::block::compress_into(input, out).ok()?),
            #[cfg(feature = "zstd")]
            Compression::Zstd => (ZSTD, self.zstd.compress_to_buffer(input, out).ok()?),
        };
        (len < raw.len()).then_some((method, &out[..len]))
    }
}

/// The first `len` bytes of a buffer that only grows.
fn room(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    buffer.resize(len.max(buffer.len()), 0);
    &mut buffer[..len]
}

/// Fills `raw` exactly, or fails.
pub(super) fn decompress(method: u8, stored: &[u8], raw: &mut [u8]) -> Result<(), FileError> {
    let len = match method {
        STORED => {
            (stored.len() == raw.len()).then(|| raw.copy_from_slice(stored)).map(|()| raw.len())
        }
        LZ4 => lz4_flex::block::decompress_into(stored, raw).ok(),
        // In one call zstd needs no window of its own, whatever size the frame declares.
        #[cfg(feature = "zstd")]
        ZSTD => zstd::bulk::decompress_to_buffer(stored, raw).ok(),
        #[cfg(not(feature = "zstd"))]
        ZSTD => {
            let cause = "it uses zstd, and this build was made without Pulse's `zstd` feature";
            return Err(FileError::TooNew(cause.into()));
        }
        other => return Err(FileError::TooNew(format!("it uses the unknown compression {other}"))),
    };
    if len != Some(raw.len()) {
        return Err(FileError::damaged("a chunk does not decompress to its stated length"));
    }
    Ok(())
}
