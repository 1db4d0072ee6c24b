//! One encoded value, borrowed or owned.

use std::sync::Arc;

use crate::codec::{self, Encoder};
use crate::{DataError, Decoder, Layout, Limits, SaveData, SaveId, Value};

/// One stored value: its bytes, and the [`Layout`] that explains them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payload<'a> {
    pub(crate) layout: &'a Arc<Layout>,
    pub(crate) bytes: &'a [u8],
    pub(crate) references: &'a [SaveId],
}

impl<'a> Payload<'a> {
    /// Its class, version and shape.
    pub fn layout(&self) -> &'a Arc<Layout> {
        self.layout
    }

    /// Its bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The objects that it refers to. The value holds places in this table where the game held an
    /// engine's entity numbers.
    pub fn references(&self) -> &'a [SaveId] {
        self.references
    }

    /// Reads it as a `T`.
    ///
    /// # Errors
    ///
    /// If it does not match `T`, is malformed, or is over the limits. This runs no migrations.
    pub fn decode<T: SaveData>(&self, limits: &Limits) -> Result<T, DataError> {
        Decoder::new(self.layout, limits)?.decode(self.bytes)
    }

    /// Reads it without its type.
    ///
    /// # Errors
    ///
    /// If its bytes do not follow their shape, or it is over the limits.
    pub fn to_value(&self, limits: &Limits) -> Result<Value, DataError> {
        codec::read_value(&self.layout.shape, self.bytes, limits)
            .map_err(|error| error.reading(&self.layout.class, self.layout.version))
    }

    /// A value of the same layout with other bytes and references.
    #[doc(hidden)]
    pub fn with_content(&self, bytes: &[u8], references: &[SaveId]) -> Encoded {
        let bytes = Arc::new(bytes.to_vec());
        Encoded { layout: self.layout.clone(), bytes, references: references.into() }
    }

    /// A copy that owns its bytes.
    pub fn to_encoded(&self) -> Encoded {
        self.with_content(self.bytes, self.references)
    }
}

/// A [`Payload`] that owns its bytes. Cloning it is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    pub(crate) layout: Arc<Layout>,
    /// A `Vec`, since making an `Arc<[u8]>` of one would copy a whole world.
    pub(crate) bytes: Arc<Vec<u8>>,
    pub(crate) references: Arc<[SaveId]>,
}

impl Encoded {
    /// Encodes a value.
    ///
    /// # Errors
    ///
    /// If the value cannot be written, could not be read back, or is over the limits.
    pub fn new<T: SaveData>(value: &T, limits: &Limits) -> Result<Self, DataError> {
        let mut encoder = Encoder::<T>::new(limits).assuming_cells();
        encoder.push(value)?;
        let (layout, mut bytes, _) = encoder.finish();
        bytes.shrink_to_fit();
        Ok(Self { layout, bytes: bytes.into(), references: Arc::default() })
    }

    /// Borrows it.
    pub fn payload(&self) -> Payload<'_> {
        Payload { layout: &self.layout, bytes: &self.bytes, references: &self.references }
    }
}
