//! How much RON a definition may have.

/// The limits under which a [`Definition`](crate::Definition) is read from RON. One that is built
/// in Rust has none.
///
/// ```
/// use mova_interact::{Definition, DefinitionLimits};
///
/// let limits = DefinitionLimits::default().with_max_bytes(64 << 20);
/// let lamp = Definition::from_ron_with_limits(r#"(targets: { "Bulb": {} })"#, &limits)?;
/// # Ok::<(), mova_interact::DefinitionError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct DefinitionLimits {
    max_bytes: u64,
    max_names: usize,
    max_name_bytes: usize,
}

impl Default for DefinitionLimits {
    fn default() -> Self {
        Self { max_bytes: 16 << 20, max_names: 250_000, max_name_bytes: 1024 }
    }
}

impl DefinitionLimits {
    /// Sets the most bytes of a file or text.
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sets the most targets, states, groups, cycles and links, taken together.
    pub fn with_max_names(self, max_names: usize) -> Self {
        Self { max_names, ..self }
    }

    /// Sets the most bytes of one name, or of a target's path.
    pub fn with_max_name_bytes(self, max_name_bytes: usize) -> Self {
        Self { max_name_bytes, ..self }
    }

    /// The most bytes of a file or text.
    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    /// The most targets, states, groups, cycles and links, taken together.
    pub fn max_names(&self) -> usize {
        self.max_names
    }

    /// The most bytes of one name, or of a target's path.
    pub fn max_name_bytes(&self) -> usize {
        self.max_name_bytes
    }
}
