//! What an interactive can do: written as a builder or as RON, checked once, then shared.

mod behaviour;
mod builder;
mod compile;
mod error;
mod limits;
mod named;
mod text;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use pulse_format::SaveId;

pub use behaviour::{Link, WhenBlocked, WhileMoving};
pub(crate) use builder::Repeat;
pub use builder::{Action, DefinitionBuilder, Group, TargetState};
pub use error::DefinitionError;
pub use limits::DefinitionLimits;
pub(crate) use named::Named;

use crate::{PlayError, suggestion::nearest, timeline::Timeline};

/// The name of the state that every target has: its rest pose, taken when play begins.
pub const ZERO: &str = "@Zero";

/// The targets, states, groups and cycles of one kind of interactive.
///
/// A definition has been checked and cannot change. Clones share their data, so one serves every
/// door in a level.
#[derive(Clone, Debug)]
pub struct Definition {
    pub(crate) compiled: Arc<Compiled>,
    /// The id for each of [`Compiled::receivers`], or `None` for the actor itself.
    pub(crate) receivers: Arc<[Option<SaveId>]>,
}

impl Definition {
    /// Starts an empty definition. [`presets`](crate::presets) has filled ones.
    pub fn builder() -> DefinitionBuilder {
        DefinitionBuilder::default()
    }

    /// Reads a definition from RON. A byte-order mark and CRLF line ends are accepted.
    ///
    /// # Errors
    ///
    /// On the first mistake, with its line and column, or past the default [`DefinitionLimits`].
    pub fn from_ron(text: &str) -> Result<Self, DefinitionError> {
        Self::from_ron_with_limits(text, &DefinitionLimits::default())
    }

    /// Reads a definition from RON, under other limits than the default ones.
    ///
    /// # Errors
    ///
    /// As [`from_ron`](Self::from_ron).
    pub fn from_ron_with_limits(
        text: &str,
        limits: &DefinitionLimits,
    ) -> Result<Self, DefinitionError> {
        text::read_str(text, limits)
    }

    /// Reads a definition from the bytes of a RON file, in UTF-8 or in UTF-16 with a byte-order mark.
    ///
    /// # Errors
    ///
    /// If the bytes are not text, or as [`from_ron`](Self::from_ron).
    pub fn from_ron_bytes(
        bytes: &[u8],
        limits: &DefinitionLimits,
    ) -> Result<Self, DefinitionError> {
        text::read_bytes(bytes, limits)
    }

    /// Reads a definition from a RON file, in UTF-8 or in UTF-16 with a byte-order mark.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or as [`from_ron`](Self::from_ron). The error names the file.
    pub fn from_ron_file(path: impl AsRef<Path>) -> Result<Self, DefinitionError> {
        Self::from_ron_file_with_limits(path, &DefinitionLimits::default())
    }

    /// Reads a definition from a RON file, under other limits than the default ones.
    ///
    /// # Errors
    ///
    /// As [`from_ron_file`](Self::from_ron_file).
    pub fn from_ron_file_with_limits(
        path: impl AsRef<Path>,
        limits: &DefinitionLimits,
    ) -> Result<Self, DefinitionError> {
        text::read_file(path.as_ref(), limits)
    }

    /// A copy whose [links](Link) to the actor called `name` lead to `id`. So one definition serves
    /// every lever in a level, each with its own door.
    ///
    /// # Errors
    ///
    /// If no link has that name for its actor.
    pub fn linked_to(&self, name: &str, id: SaveId) -> Result<Self, PlayError> {
        let names = &self.compiled.receivers;
        let index = names.find(name).ok_or_else(|| PlayError::UnknownLink {
            name: name.to_owned(),
            nearest: nearest(name, names.names()),
        })?;
        let mut receivers = self.receivers.to_vec();
        receivers[index] = Some(id);
        Ok(Self { compiled: Arc::clone(&self.compiled), receivers: receivers.into() })
    }

    /// The paths of the targets, in the order written.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.compiled.targets.names()
    }

    /// The names of the groups, in the order written.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.compiled.groups.names()
    }

    /// The names of the cycles, in the order written.
    pub fn cycles(&self) -> impl Iterator<Item = &str> {
        self.compiled.cycles.names()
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
    /// The targets that take riders along, with those that carry, in order and each once.
    pub(crate) platforms: Vec<usize>,
    /// Whether it names a platform or reacts to obstacles, which not every stage can do.
    pub(crate) needs_contacts: bool,
    pub(crate) press: PressRules,
    /// The links that each event sets off.
    pub(crate) links: BTreeMap<Arc<str>, Vec<CompiledLink>>,
    /// The names that links give to their actors.
    pub(crate) receivers: Named<()>,
    /// Whether one of its groups can start another, here or in another actor.
    pub(crate) starts_groups: bool,
}

#[derive(Debug)]
pub(crate) struct PressRules {
    pub(crate) while_moving: WhileMoving,
    pub(crate) locked: bool,
    pub(crate) single_use: bool,
    /// In nanoseconds.
    pub(crate) cool_down: u64,
}

#[derive(Debug)]
pub(crate) struct CompiledLink {
    /// An index into [`Compiled::receivers`].
    pub(crate) receiver: usize,
    /// It stays a name, since the receiver's definition is not known here.
    pub(crate) group: Arc<str>,
    /// In nanoseconds.
    pub(crate) delay: u64,
}
