//! Layouts: all that a reader must know about the payloads of one class.

use crate::codec::{Input, put};
use crate::{ClassName, DataError, Shape};

/// How some payloads were written: their class, version and shape, and the versions of the classes
/// nested in them.
///
/// Records outlive builds, so one save can hold several layouts of a class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Layout {
    pub(crate) class: ClassName,
    pub(crate) version: u32,
    pub(crate) shape: Shape,
    /// Sorted, with no repeats.
    pub(crate) nested: Vec<(ClassName, u32)>,
}

impl Layout {
    /// The class.
    pub fn class(&self) -> &ClassName {
        &self.class
    }

    /// The version of the class.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The names and types of its fields.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The `SaveData` classes found inside the payloads, with their versions, by name.
    pub fn nested(&self) -> impl Iterator<Item = (&ClassName, u32)> {
        self.nested.iter().map(|(class, version)| (class, *version))
    }

    /// Whether bytes that are a payload of both layouts mean the same in both. Two columns of one
    /// type can differ in their layouts, since each knows only what its own values have shown.
    #[doc(hidden)]
    pub fn agrees_with(&self, other: &Self) -> bool {
        let has_one_version = |(class, version): &(ClassName, u32)| {
            other.nested().all(|(name, other)| name != class || other == *version)
        };
        self == other
            || (&self.class, self.version) == (&other.class, other.version)
                && self.nested.iter().all(has_one_version)
                && self.shape.agrees_with(&other.shape)
    }

    /// The version at which a nested class was stored, if that is not `current`. A type that had
    /// no class yet when it was saved counts as version 1.
    pub(crate) fn differing_version(&self, class: &str, current: u32) -> Option<u32> {
        let stored = || self.nested().filter(|(name, _)| *name == class).map(|(_, stored)| stored);
        if stored().any(|stored| stored == current) {
            return None;
        }
        Some(stored().max().unwrap_or(1)).filter(|stored| *stored != current)
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        put(out, &(&self.class, self.version, &self.nested));
        self.shape.write(out);
    }

    pub(crate) fn read(input: &mut Input<'_>) -> Result<Self, DataError> {
        let (class, version) = input.take()?;
        let nested = input.sorted_list(Input::take)?;
        Ok(Self { class, version, nested, shape: Shape::read(input)? })
    }
}
