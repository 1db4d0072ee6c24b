//! The start of a file, which can be read and checked without the rest.

use xxhash_rust::xxh3::xxh3_64;

use super::budget::check_body_len;
use super::{FileError, Metadata};
use crate::Limits;
use crate::codec::Input;

/// The version of the file format that this release writes. It reads this and all earlier ones.
pub const FORMAT_VERSION: u32 = 1;

/// The first byte is not ASCII and the last two are a line end, so a transfer as text shows.
const MAGIC: [u8; 8] = *b"\x89PULSE\r\n";

/// A menu reads every header, so a header may not be large.
const MAX_LEN: usize = 16 << 20;

/// The body's digest and the header's checksum, which follow the metadata.
const TRAILER_LEN: usize = 16;

/// The header of a save file.
///
/// To list saves, read the first [`Header::PREFIX_LEN`] bytes of each, ask
/// [`Header::required_len`] how many the whole header takes, and [`Header::parse`] those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    metadata: Metadata,
    format_version: u32,
    pub(super) len: usize,
    file_len: u64,
    pub(super) body_digest: u64,
    fingerprint: u64,
}

/// The fixed start of every file, laid out alike in all format versions.
struct Prefix {
    version: u32,
    header_len: usize,
    file_len: u64,
}

impl Header {
    /// How many bytes [`Header::required_len`] needs.
    pub const PREFIX_LEN: usize = 32;

    /// The length of the whole header, from the first bytes of a file.
    ///
    /// # Errors
    ///
    /// If the bytes are too few, are not the start of a save, or are damaged or too new.
    pub fn required_len(start: &[u8]) -> Result<usize, FileError> {
        Prefix::parse(start).map(|prefix| prefix.header_len)
    }

    /// Reads and checks the header at the start of `bytes`. The body may be left out.
    ///
    /// # Errors
    ///
    /// If the header is cut short, damaged, foreign, too new or encrypted.
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        let (header, fields) = Self::parse_frame(bytes)?;
        Ok(Self { metadata: Metadata::read(&mut Input(fields))?, ..header })
    }

    /// A header that passes its checksum, with no metadata yet, and its fields still encoded.
    pub(super) fn parse_frame(bytes: &[u8]) -> Result<(Self, &[u8]), FileError> {
        let prefix = Prefix::parse(bytes)?;
        let Some(bytes) = bytes.get(..prefix.header_len) else {
            return Err(FileError::damaged("it ends inside its header"));
        };
        let trailer = bytes.len() - TRAILER_LEN;
        let fingerprint = u64_at(bytes, trailer + 8);
        if xxh3_64(&bytes[..trailer + 8]) != fingerprint {
            return Err(FileError::damaged("its header fails its checksum"));
        }
        let header = Self {
            metadata: Metadata::default(),
            format_version: prefix.version,
            len: bytes.len(),
            file_len: prefix.file_len,
            body_digest: u64_at(bytes, trailer),
            fingerprint,
        };
        Ok((header, &bytes[Self::PREFIX_LEN..trailer]))
    }

    /// What a menu shows.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The version of the format that the file was written in.
    pub fn format_version(&self) -> u32 {
        self.format_version
    }

    /// The length that the whole file must have.
    pub fn file_len(&self) -> u64 {
        self.file_len
    }

    /// A hash that stands for the whole file as it was written, body included.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// A hash of the body, which two files share if they differ in their metadata alone.
    #[doc(hidden)]
    pub fn body_digest(&self) -> u64 {
        self.body_digest
    }

    /// Checks the real length of the file that this header came from, so that one that was cut
    /// short, or cannot be within `limits`, is refused before its body is read.
    #[doc(hidden)]
    pub fn check_len(&self, len: u64, limits: &Limits) -> Result<(), FileError> {
        self.check_file_len(len)?;
        check_body_len(len - self.len as u64, limits)
    }

    pub(super) fn check_file_len(&self, len: u64) -> Result<(), FileError> {
        if len != self.file_len {
            return Err(FileError::damaged(format_args!(
                "it has {len} bytes, and was written with {}",
                self.file_len
            )));
        }
        Ok(())
    }

    /// Gives a whole file other metadata, without touching its body.
    #[doc(hidden)]
    pub fn replace_metadata(file: &mut Vec<u8>, metadata: &Metadata) -> Result<(), FileError> {
        let old = Self::parse(file)?;
        let new = Self::begin(metadata)?;
        let len = new.len();
        file.splice(..old.len, new);
        Self::seal(file, len, old.body_digest);
        Ok(())
    }

    /// The body of the file that this header came from, if the file has the right length.
    pub(super) fn body<'a>(&self, file: &'a [u8], limits: &Limits) -> Result<&'a [u8], FileError> {
        self.check_len(file.len() as u64, limits).map(|()| &file[self.len..])
    }

    pub(super) fn into_metadata(self) -> Metadata {
        self.metadata
    }

    /// Starts a file with a header that [`Header::seal`] completes once the body follows it.
    pub(super) fn begin(metadata: &Metadata) -> Result<Vec<u8>, FileError> {
        let mut fields = Vec::new();
        metadata.write(&mut fields)?;
        Self::begin_with_fields(&fields)
    }

    pub(super) fn begin_with_fields(fields: &[u8]) -> Result<Vec<u8>, FileError> {
        let mut file = vec![0; Self::PREFIX_LEN];
        file.extend_from_slice(fields);
        file.extend([0; TRAILER_LEN]);
        if file.len() > MAX_LEN {
            return Err(header_too_long(file.len()));
        }
        Ok(file)
    }

    pub(super) fn seal(file: &mut [u8], header_len: usize, body_digest: u64) {
        let file_len = file.len() as u64;
        file[..8].copy_from_slice(&MAGIC);
        file[8..12].copy_from_slice(&FORMAT_VERSION.to_le_bytes());
        file[12..16].copy_from_slice(&(header_len as u32).to_le_bytes());
        file[16..24].copy_from_slice(&file_len.to_le_bytes());
        file[header_len - 16..header_len - 8].copy_from_slice(&body_digest.to_le_bytes());
        for at in [24, header_len - 8] {
            let checksum = xxh3_64(&file[..at]);
            file[at..at + 8].copy_from_slice(&checksum.to_le_bytes());
        }
    }
}

impl Prefix {
    fn parse(start: &[u8]) -> Result<Self, FileError> {
        let Some(&(mut prefix)) = start.first_chunk::<{ Header::PREFIX_LEN }>() else {
            let ours = start.iter().zip(MAGIC).all(|(byte, magic)| *byte == magic);
            return Err(if ours || start.iter().all(|byte| *byte == 0) {
                FileError::damaged(format_args!("it has only {} byte(s)", start.len()))
            } else {
                FileError::Foreign
            });
        };
        // A crash can leave a file of the right length that was never filled.
        if prefix == [0; Header::PREFIX_LEN] {
            return Err(FileError::damaged("it starts with zeros"));
        }
        // With the magic put right, the checksum tells a damaged magic from another program's.
        let has_magic = prefix[..8] == MAGIC;
        prefix[..8].copy_from_slice(&MAGIC);
        match (has_magic, xxh3_64(&prefix[..24]) == u64_at(&prefix, 24)) {
            (true, true) => {}
            (false, false) => return Err(FileError::Foreign),
            _ => return Err(FileError::damaged("its first bytes fail their checksum")),
        }
        let version_and_len = u64_at(&prefix, 8);
        let version = version_and_len as u32;
        let header_len = (version_and_len >> 32) as usize;
        let file_len = u64_at(&prefix, 16);
        if version > FORMAT_VERSION {
            let cause =
                format!("it has format {version}, and this build reads up to {FORMAT_VERSION}");
            return Err(FileError::TooNew(cause));
        }
        if header_len > MAX_LEN {
            return Err(header_too_long(header_len));
        }
        if version == 0
            || header_len < Header::PREFIX_LEN + TRAILER_LEN
            || header_len as u64 > file_len
        {
            return Err(FileError::damaged("its first bytes contradict each other"));
        }
        Ok(Self { version, header_len, file_len })
    }
}

fn header_too_long(len: usize) -> FileError {
    FileError::OverLimit(format!(
        "its metadata and thumbnail take {len} bytes, and the most is {MAX_LEN}"
    ))
}

fn u64_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| bytes[at + index]))
}
