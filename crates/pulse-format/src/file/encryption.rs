//! Encrypted files: a whole save inside another, as two segments of one authenticated stream.
//!
//! The header is a segment of its own, so that a menu need not read bodies.

use std::fmt;
use std::str::FromStr;

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use chacha20poly1305::XChaCha20Poly1305;

use super::metadata::tag;
use super::{FileError, Header};
use crate::codec::{Input, put};

type Stream = StreamBE32<XChaCha20Poly1305>;

/// XChaCha's 24 bytes, less the five that number the segments.
type Nonce = [u8; 19];

/// What a segment gains by being encrypted.
const TAG_LEN: usize = 16;

const HEADER_SEGMENT: u32 = 0;
const BODY_SEGMENT: u32 = 1;

/// The encrypted body has no chunks to take a digest of. Its tag covers it.
const NO_DIGEST: u64 = 0;

/// 32 random bytes that encrypt saves. It is never printed.
///
/// It can be parsed from 64 hexadecimal digits. White space around them and a byte-order mark are
/// ignored, so the text of a file will do.
#[derive(Clone)]
pub struct Key([u8; 32]);

/// The text is not a [`Key`]. The error does not repeat it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key is 64 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseKeyError;

impl Key {
    /// A key of these bytes. They must be random, and not a password.
    pub const fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    fn stream(&self, nonce: &Nonce) -> Stream {
        Stream::new(&self.0.into(), &(*nonce).into())
    }
}

impl FromStr for Key {
    type Err = ParseKeyError;

    fn from_str(text: &str) -> Result<Self, ParseKeyError> {
        let mut bytes = [0; 32];
        let digits = pulse_text::without_byte_order_mark(text).trim();
        hex::decode_to_slice(digits, &mut bytes).map_err(|_| ParseKeyError)?;
        Ok(Self(bytes))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// The key that a game writes its saves with, and what else it reads.
///
/// ```
/// use pulse_format::{Encryption, FileError, Key, SaveGame};
///
/// let (old, new) = (Key::new([1; 32]), Key::new([2; 32]));
/// let file = Encryption::new(old.clone()).encrypt(&SaveGame::new().to_bytes()?)?;
///
/// let encryption = Encryption::new(new);
/// assert_eq!(encryption.decrypt(file.clone()), Err(FileError::WrongKey));
/// SaveGame::from_bytes(&encryption.with_older_key(old).decrypt(file)?)?;
/// # Ok::<(), FileError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encryption {
    key: Key,
    older_keys: Vec<Key>,
    reads_plain: bool,
}

/// The start of an encrypted file, once a key has opened it.
struct Opened {
    stream: Stream,
    /// The header of the file inside.
    header: Vec<u8>,
    /// The header around it, whose length is where the encrypted body starts.
    outer: Header,
    has_present_key: bool,
}

impl Opened {
    /// No tag covers the outer header's length and digest, so they are held to the only values that
    /// they can have. Otherwise a file could be changed and still be accepted.
    fn check_outer(&self, file_len: u64) -> Result<(), FileError> {
        self.outer.check_file_len(file_len)?;
        if self.outer.body_digest != NO_DIGEST || file_len < (self.outer.len + TAG_LEN) as u64 {
            return Err(FileError::damaged("its header is not as it was written"));
        }
        Ok(())
    }
}

impl Encryption {
    /// Writes with this key. It reads what was written with it, and plain saves.
    pub fn new(key: Key) -> Self {
        Self { key, older_keys: Vec::new(), reads_plain: true }
    }

    /// Also reads what was written with a key that the game had before.
    #[must_use]
    pub fn with_older_key(mut self, key: Key) -> Self {
        self.older_keys.push(key);
        self
    }

    /// Refuses plain saves, which anybody can make.
    #[must_use]
    pub fn refusing_plain(self) -> Self {
        Self { reads_plain: false, ..self }
    }

    /// Encrypts the bytes of a save file. One that is encrypted already is decrypted first, and so
    /// moves to the present key.
    ///
    /// # Errors
    ///
    /// If the bytes are not a save or cannot be decrypted, or the system has no memory or no random
    /// numbers to give.
    pub fn encrypt(&self, file: &[u8]) -> Result<Vec<u8>, FileError> {
        let (frame, fields) = Header::parse_frame(file)?;
        if encrypted_field(&mut Input(fields)).is_some() {
            return self.encrypt(&self.decrypt(file.to_vec())?);
        }
        let (header, body) = file.split_at(frame.len);

        // A nonce must never be used twice with one key. This one is long enough to leave that to
        // chance, so devices that share a key need no counter.
        let mut nonce = Nonce::default();
        getrandom::fill(&mut nonce).map_err(|error| {
            FileError::OverLimit(format!("the system gives no random numbers: {error}"))
        })?;
        let stream = self.key.stream(&nonce);
        let too_long = |_| FileError::OverLimit("it is too long to be encrypted".into());
        let header = stream.encrypt(HEADER_SEGMENT, false, header).map_err(too_long)?;

        let mut fields = Vec::new();
        put(&mut fields, &(tag::ENCRYPTED, nonce.len() + header.len()));
        fields.extend(nonce);
        fields.extend(header);
        let outer = Header::begin_with_fields(&fields)?;
        let outer_len = outer.len();

        // The body is copied once, into room for the whole file, so a lack of memory is an error.
        let mut encrypted = Vec::new();
        let file_len = outer_len + body.len() + TAG_LEN;
        encrypted.try_reserve_exact(file_len).map_err(FileError::out_of_memory)?;
        encrypted.extend_from_slice(body);
        stream.encrypt_in_place(BODY_SEGMENT, true, &[], &mut encrypted).map_err(too_long)?;
        encrypted.splice(..0, outer);
        Header::seal(&mut encrypted, outer_len, NO_DIGEST);
        Ok(encrypted)
    }

    /// The plain file inside an encrypted one. A plain file is given back, unless those are refused.
    ///
    /// # Errors
    ///
    /// [`FileError::WrongKey`] if none of the keys opens it, and [`FileError::NotEncrypted`] for a
    /// plain file that is refused. It also fails if the file is damaged, foreign or too new.
    pub fn decrypt(&self, mut file: Vec<u8>) -> Result<Vec<u8>, FileError> {
        let Some(opened) = self.open(&file)? else { return Ok(file) };
        opened.check_outer(file.len() as u64)?;
        file.drain(..opened.outer.len);
        if opened.stream.decrypt_in_place(BODY_SEGMENT, true, &[], &mut file).is_err() {
            return Err(FileError::damaged("its encrypted body is not as it was written"));
        }
        file.splice(..0, opened.header);
        Ok(file)
    }

    /// From the whole header of a file and that file's length, the header of the plain file and
    /// the length that the plain file has.
    #[doc(hidden)]
    pub fn plain_header(&self, start: &[u8], len: u64) -> Result<(Header, u64), FileError> {
        let Some(opened) = self.open(start)? else { return Ok((Header::parse(start)?, len)) };
        opened.check_outer(len)?;
        let body_len = len - (opened.outer.len + TAG_LEN) as u64;
        Ok((Header::parse(&opened.header)?, body_len + opened.header.len() as u64))
    }

    /// The header of the plain file, which outlives damage to the body.
    #[doc(hidden)]
    pub fn header(&self, start: &[u8]) -> Result<Header, FileError> {
        match self.open(start)? {
            Some(opened) => Header::parse(&opened.header),
            None => Header::parse(start),
        }
    }

    /// Whether a file is encrypted with the key that this writes with.
    #[doc(hidden)]
    pub fn has_written(&self, file: &[u8]) -> bool {
        matches!(self.open(file), Ok(Some(opened)) if opened.has_present_key)
    }

    /// Gives `None` for a plain file that is accepted.
    fn open(&self, start: &[u8]) -> Result<Option<Opened>, FileError> {
        // The checksum comes first, so that damage is never taken for a wrong key.
        let (outer, fields) = Header::parse_frame(start)?;
        let mut fields = Input(fields);
        let Some(content) = encrypted_field(&mut fields) else {
            if self.reads_plain {
                return Ok(None);
            }
            // A later release may encrypt under another tag. Its file is too new, and not plain.
            Header::parse(start)?;
            return Err(FileError::NotEncrypted);
        };
        if !fields.0.is_empty() {
            return Err(FileError::TooNew("it is encrypted in an unknown way".into()));
        }
        let Some((nonce, encrypted_header)) = content.split_first_chunk() else {
            return Err(FileError::damaged("its encrypted header is too short"));
        };
        for (index, key) in [&self.key].into_iter().chain(&self.older_keys).enumerate() {
            let stream = key.stream(nonce);
            if let Ok(header) = stream.decrypt(HEADER_SEGMENT, false, encrypted_header) {
                return Ok(Some(Opened { stream, header, outer, has_present_key: index == 0 }));
            }
        }
        Err(FileError::WrongKey)
    }
}

/// Takes the first field of a header, and gives its content if it is that of an encrypted file.
fn encrypted_field<'a>(fields: &mut Input<'a>) -> Option<&'a [u8]> {
    match fields.take() {
        Ok((tag::ENCRYPTED, content)) => Some(content),
        _ => None,
    }
}
