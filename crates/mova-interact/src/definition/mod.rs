//! What an interactive can do: written as a builder or as RON, checked once, then shared.

mod builder;
mod compile;
mod error;
mod text;

use std::{path::Path, sync::Arc};

pub(crate) use builder::Repeat;
pub use builder::{Action, DefinitionBuilder, Group, TargetState};
pub use error::DefinitionError;

use crate::timeline::Timeline;

/// The name of the state that every target has: its rest pose, taken when play begins.
pub const ZERO: &str = "@Zero";

/// The targets, states, groups and cycles of one kind of interactive.
///
/// A definition has been checked and cannot change. Clones share their data, so one serves every
/// door in a level.
#[derive(Clone, Debug)]
pub struct Definition(pub(crate) Arc<Compiled>);

impl Definition {
    /// Starts an empty definition. [`presets`](crate::presets) has filled ones.
    pub fn builder() -> DefinitionBuilder {
        DefinitionBuilder::default()
    }

    /// Reads a definition from RON. A byte-order mark and CRLF line ends are accepted.
    ///
    /// # Errors
    ///
    /// On the first mistake, with its line and column.
    pub fn from_ron(text: &str) -> Result<Self, DefinitionError> {
        text::read(text)
    }

    /// Reads a definition from a RON file in UTF-8.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or as [`from_ron`](Self::from_ron). The error names the file.
    pub fn from_ron_file(path: impl AsRef<Path>) -> Result<Self, DefinitionError> {
        text::read_file(path.as_ref())
    }

    /// The paths of the targets, in the order written.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.0.targets.names()
    }

    /// The names of the groups, in the order written.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.0.groups.names()
    }

    /// The names of the cycles, in the order written.
    pub fn cycles(&self) -> impl Iterator<Item = &str> {
        self.0.cycles.names()
    }
}

/// A definition with every name resolved to an index.
#[derive(Debug)]
pub(crate) struct Compiled {
    /// The states of each target. The first is always [`ZERO`].
    pub(crate) targets: Named<Named<TargetState>>,
    pub(crate) groups: Named<Timeline>,
    /// The groups of each cycle; never none.
    pub(crate) cycles: Named<Vec<usize>>,
    pub(crate) autoplay: Vec<usize>,
}

/// Values with names, in the order written. There are few, so a search is a scan.
#[derive(Clone, Debug)]
pub(crate) struct Named<T>(Vec<(Arc<str>, T)>);

impl<T> Named<T> {
    fn push(&mut self, name: &str, value: T) {
        self.0.push((name.into(), value));
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.names().position(|known| known == name)
    }

    pub(crate) fn name(&self, index: usize) -> &Arc<str> {
        &self.0[index].0
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> std::ops::Index<usize> for Named<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index].1
    }
}
