//! The step between a save's plain bytes and those in storage. Without a key there is none.

#[cfg(feature = "encryption")]
use pulse_format::Encryption;
use pulse_format::{FileError, Header};

#[derive(Clone, Default)]
pub(crate) enum Sealing {
    #[default]
    Plain,
    #[cfg(feature = "encryption")]
    Encrypted(Encryption),
}

impl Sealing {
    /// Gives `None` if the plain bytes are stored as they are.
    #[cfg_attr(not(feature = "encryption"), expect(unused_variables))]
    pub(crate) fn seal(&self, plain: &[u8]) -> Result<Option<Vec<u8>>, FileError> {
        match self {
            Self::Plain => Ok(None),
            #[cfg(feature = "encryption")]
            Self::Encrypted(encryption) => encryption.encrypt(plain).map(Some),
        }
    }

    pub(crate) fn unseal(&self, stored: Vec<u8>) -> Result<Vec<u8>, FileError> {
        match self {
            Self::Plain => Ok(stored),
            #[cfg(feature = "encryption")]
            Self::Encrypted(encryption) => encryption.decrypt(stored),
        }
    }

    /// From the start and length of a stored file, the header and length of the plain one.
    pub(crate) fn header(&self, start: &[u8], len: u64) -> Result<(Header, u64), FileError> {
        match self {
            Self::Plain => Ok((Header::parse(start)?, len)),
            #[cfg(feature = "encryption")]
            Self::Encrypted(encryption) => encryption.plain_header(start, len),
        }
    }
}
