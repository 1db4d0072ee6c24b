//! Bytes to text, under a limit on size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::without_byte_order_mark;

/// Why there is no text. The caller adds which file it was, and how to raise the limit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The file could not be opened or read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// There are more bytes than the caller allows.
    #[error("it is larger than the limit of {limit} bytes")]
    TooLarge {
        /// The most bytes that were allowed.
        limit: u64,
    },
    /// The bytes are neither UTF-8, nor UTF-16 with a byte-order mark.
    #[error("line {line} is not valid Unicode; save the file as UTF-8")]
    NotUnicode {
        /// The first line, from 1, with malformed bytes or with U+FFFD, which stands for them.
        line: usize,
    },
}

/// Reads and [decodes](decode) a file of at most `max_bytes`.
///
/// A regular file that is too large is refused unread. A pipe or a device states no size, and is
/// refused as soon as it has given one byte too many.
///
/// # Errors
///
/// If the file cannot be read, is too large, or is not Unicode.
pub fn read_file(path: impl AsRef<Path>, max_bytes: u64) -> Result<String, ReadError> {
    let file = File::open(path)?;
    check_size(file.metadata()?.len(), max_bytes)?;
    read(file, max_bytes)
}

/// Reads and [decodes](decode) a stream of at most `max_bytes`. It takes at most one byte more.
///
/// # Errors
///
/// If the stream fails, is too long, or is not Unicode.
pub fn read(stream: impl Read, max_bytes: u64) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    stream.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, max_bytes)?;
    decode(&bytes)
}

/// Refuses a size over `max_bytes`, for text that is in memory already.
///
/// # Errors
///
/// [`ReadError::TooLarge`], and no other.
pub fn check_size(bytes: u64, max_bytes: u64) -> Result<(), ReadError> {
    if bytes > max_bytes {
        return Err(ReadError::TooLarge { limit: max_bytes });
    }
    Ok(())
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, which is what `>` writes in Windows
/// PowerShell. The text has no mark.
///
/// # Errors
///
/// [`ReadError::NotUnicode`], and no other.
pub fn decode(bytes: &[u8]) -> Result<String, ReadError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        return Err(ReadError::NotUnicode { line: before.split('\n').count() });
    }
    // The decoder removes one mark. A tool that converts a marked file can leave it with two.
    Ok(without_byte_order_mark(&text).to_owned())
}
