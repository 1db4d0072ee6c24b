//! The words in which a report describes an operation. Each prints as text for people.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What was being done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Operation {
    /// The world was saved to a slot or to memory.
    Save,
    /// A save was loaded into the world.
    Load,
    /// Objects that appeared after a load got their state.
    Arrival,
    /// A scope was captured because the game left it.
    Capture,
    /// All saved state was forgotten.
    NewGame,
    /// The game was captured as a checkpoint in memory.
    Checkpoint,
    /// The game was put back, or forward, to a checkpoint.
    Rewind,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Save => "Save",
            Self::Load => "Load",
            Self::Arrival => "Arrival",
            Self::Capture => "Capture",
            Self::NewGame => "New game",
            Self::Checkpoint => "Checkpoint",
            Self::Rewind => "Rewind",
        })
    }
}

/// How an operation ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It ran to its end, though it may have met problems.
    Succeeded,
    /// It stopped on the error with this message.
    Failed(String),
    /// The game stopped it.
    Aborted,
}

/// A stage of an operation. They sort in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// Finding the objects that take part.
    Collect,
    /// Copying their state out of the world.
    Capture,
    /// Turning that into the bytes of a file.
    Compress,
    /// Putting the file in storage.
    Write,
    /// Getting the file from storage.
    Read,
    /// Checking, decoding and migrating it.
    Decode,
    /// Making and removing objects.
    Spawn,
    /// Giving objects their state.
    Apply,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Collect => "collect",
            Self::Capture => "capture",
            Self::Compress => "compress",
            Self::Write => "write",
            Self::Read => "read",
            Self::Decode => "decode",
            Self::Spawn => "spawn",
            Self::Apply => "apply",
        })
    }
}

/// A group of objects that a report counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ObjectCount {
    /// Their state was read from the world.
    Captured,
    /// Their earlier record was saved again, because they are not in the world.
    Carried,
    /// They got their saved state.
    Applied,
    /// A spawner made them.
    Spawned,
    /// They were removed from the world.
    Despawned,
    /// They have a record, which is applied when they appear.
    Waiting,
}

impl fmt::Display for ObjectCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Captured => "captured",
            Self::Carried => "carried",
            Self::Applied => "applied",
            Self::Spawned => "spawned",
            Self::Despawned => "despawned",
            Self::Waiting => "waiting",
        })
    }
}
