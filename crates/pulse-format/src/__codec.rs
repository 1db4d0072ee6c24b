//! The parts of the codec on which Pulse's other crates build. Not a public API.

use std::fmt::Display;

pub use crate::codec::assembler::{Assembler, Form, nodes_of};
pub use crate::codec::audit::{Loss, child_mut, digest};
pub use crate::codec::census::{RouteStep, Sighting};
pub use crate::codec::handles::{HandleRisk, NumberProbe, count_handles};
pub use crate::codec::hidden::{Contents, classes_in, contents_of};
pub use crate::codec::number::leaf_takes;
pub use crate::codec::packed::{ListBuilder, guarded};
pub use crate::codec::probe::{Request, Sight, Turn, VisitorId, look, offer};
pub use crate::codec::signature::{
    assumed_version, can_be_hidden_by_a_wrapper, classes_in_fields, classes_inlined_in,
};
pub use crate::codec::stored::{Bookmark, Children, Label, Opened, Stored};
pub use crate::codec::upgrade::{
    Excerpt, Reading, Resume, Upgrade, contents_as, read_lossy, round_trip, write_described,
    write_typed,
};
pub use crate::error::Step as PathStep;
pub use crate::memory::{Meter, Shortage, has_room, take_largest_value};
pub use crate::shape::{Field, Leaf, Node, Variant};
use crate::{Class, ClassName, DataError, DataErrorKind, LinkedClass, Value};

/// What the class's `Default` would save, if it has one.
pub fn default_of(class: Class) -> Option<Value> {
    let linked = LinkedClass::all().find(|linked| linked.class() == class)?;
    (linked.default)()
}

/// Reads a value of `class` and drops it.
pub fn check(
    class: Class,
    reading: &mut Reading,
    bytes: &[u8],
    upgrade: &mut dyn Upgrade,
) -> Result<(), DataError> {
    (class.check)(reading, bytes, upgrade)
}

/// Reads a value of `class`, and gives what it would save and where its classes are.
pub fn inspect(
    class: Class,
    reading: &mut Reading,
    bytes: &[u8],
    upgrade: &mut dyn Upgrade,
) -> Result<Contents, DataError> {
    (class.inspect)(reading, bytes, upgrade)
}

/// Makes and amends errors.
pub trait DataErrorExt {
    fn of(kind: DataErrorKind, cause: impl Display) -> Self;
    fn about(self, class: &ClassName, version: u32) -> Self;
    /// Replaces the advice that comes with its kind.
    fn with_fix(self, fix: impl Display) -> Self;
    /// Says that it lies in this field of the value that was being read.
    fn within_field(self, name: &str) -> Self;
    fn within_item(self, index: usize) -> Self;
    /// Its path, outermost first.
    fn steps(&self) -> Vec<PathStep>;
    fn has_own_fix(&self) -> bool;
    fn fix(&self) -> &str;
    fn reason(&self) -> &str;
}

impl DataErrorExt for DataError {
    fn of(kind: DataErrorKind, cause: impl Display) -> Self {
        Self::new(kind, cause)
    }

    fn about(self, class: &ClassName, version: u32) -> Self {
        self.reading(class, version)
    }

    fn with_fix(mut self, fix: impl Display) -> Self {
        self.0.fix = Some(fix.to_string());
        self
    }

    fn within_field(self, name: &str) -> Self {
        self.in_field(name)
    }

    fn within_item(self, index: usize) -> Self {
        self.in_item(index)
    }

    fn steps(&self) -> Vec<PathStep> {
        self.0.path.iter().rev().cloned().collect()
    }

    fn has_own_fix(&self) -> bool {
        self.0.fix.is_some()
    }

    fn fix(&self) -> &str {
        self.advice()
    }

    fn reason(&self) -> &str {
        self.cause()
    }
}
