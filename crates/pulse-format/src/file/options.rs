//! Choices that a writer makes.

use crate::Limits;

/// How a file's body is compressed. A reader needs no setting: each chunk names its own method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Not at all.
    None,
    /// With lz4, which costs little time.
    #[default]
    Lz4,
    /// With zstd, for smaller files. Only a build with the `zstd` feature can write or read them.
    #[cfg(feature = "zstd")]
    Zstd,
}

/// How to write a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileOptions {
    compression: Compression,
    limits: Limits,
}

impl FileOptions {
    /// Sets the compression.
    #[must_use]
    pub fn with_compression(self, compression: Compression) -> Self {
        Self { compression, ..self }
    }

    /// Sets the limits that the file must be readable under.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The compression.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    /// The limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }
}
