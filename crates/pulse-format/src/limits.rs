//! Bounds on what a save may hold.

/// How large and how deeply nested a save may be.
///
/// Save files come from strangers, so reading enforces these. Writing does too, so that no save is
/// written that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    max_bytes: u64,
    max_memory: u64,
    max_objects: u32,
    max_depth: u32,
}

impl Default for Limits {
    /// 1 GiB once decompressed, 2 GiB once decoded, 4 million objects and 128 levels of nesting.
    fn default() -> Self {
        Self { max_bytes: 1 << 30, max_memory: 2 << 30, max_objects: 4_000_000, max_depth: 128 }
    }
}

impl Limits {
    /// Sets the most bytes that a save's body may take, in the file or decompressed.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sets the most bytes of memory that a save's values may take once they are decoded. They are
    /// estimated from the sizes of the game's types, before the values are made.
    #[must_use]
    pub fn with_max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Sets how many objects a save may have records of, with those of the saves nested in it.
    #[must_use]
    pub fn with_max_objects(self, max_objects: u32) -> Self {
        Self { max_objects, ..self }
    }

    /// Sets how deeply a value may nest. Each list, map, tuple, struct and enum is one level.
    /// Every level takes stack, so a far higher limit needs threads with larger stacks.
    #[must_use]
    pub fn with_max_depth(self, max_depth: u32) -> Self {
        Self { max_depth, ..self }
    }

    /// The most bytes that a save's body may take, in the file or decompressed.
    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    /// The most bytes of memory that a save's values may take once they are decoded.
    pub fn max_memory(&self) -> u64 {
        self.max_memory
    }

    /// How many objects a save may have records of.
    pub fn max_objects(&self) -> u32 {
        self.max_objects
    }

    /// How deeply a value may nest.
    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }
}
