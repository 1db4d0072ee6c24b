//! How much a lock file may ask of the check.

/// How deeply a shape or sample in the file may nest.
pub(super) const MAX_DEPTH: usize = 256;

/// The most shapes, factories or names whose faults one error describes. Each takes a paragraph.
pub(super) const MAX_DESCRIBED: usize = 100;

/// How many times the limit on the file's size the paths of its fields may take, written out. A
/// message names each field by its path, so one long name above many fields could fill any memory.
const PATH_BYTES_PER_FILE_BYTE: u64 = 4;

/// How many times the limit on the values of one shape all shapes may take together.
const SHAPES_AT_THE_LIMIT: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct LockLimits {
    pub(super) max_bytes: u64,
    /// The most values that may be made up to check one shape, counting each inner one.
    pub(super) max_values: u64,
}

impl Default for LockLimits {
    fn default() -> Self {
        Self { max_bytes: 8 << 20, max_values: 8_000_000 }
    }
}

impl LockLimits {
    pub(super) fn max_path_bytes(&self) -> u64 {
        self.max_bytes.saturating_mul(PATH_BYTES_PER_FILE_BYTE)
    }

    pub(super) fn max_values_in_all(&self) -> u64 {
        self.max_values.saturating_mul(SHAPES_AT_THE_LIMIT)
    }
}
