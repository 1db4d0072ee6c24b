//! Where a save was made, and which saves it came from. The store fills this in and judges by it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::FileError;
use crate::SaveId;
use crate::codec::{Input, put};

/// Several times what a writer needs. A menu holds every header, so this may not be large.
const MAX_LEN: usize = 8 << 10;

/// Where a save was made, and which saves it came from.
///
/// This is how Pulse tells, from the files alone, whether a new save carries on the one that it
/// replaces, and whether two devices have both played on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    /// The game that it belongs to.
    pub playthrough: PlaythroughId,
    #[doc(hidden)]
    pub device: RandomId,
    /// What the device that made it is called, for the player.
    pub device_name: String,
    /// The slot that it was written to.
    #[doc(hidden)]
    pub slot: String,
    #[doc(hidden)]
    pub content: Content,
    /// A hash of the classes of the build that made it.
    #[doc(hidden)]
    pub build: Option<RandomId>,
    /// How many patches the playthrough has been through.
    #[doc(hidden)]
    pub patches: u32,
    /// How many saves lead up to it, itself included.
    #[doc(hidden)]
    pub depth: u64,
    /// The latest stretches of the way to it, the oldest first. It is the last save of the last.
    #[doc(hidden)]
    pub branches: Vec<Branch>,
    #[doc(hidden)]
    pub seen: Seen,
}

/// Stands for one game, from its start through all its saves, on every device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlaythroughId(#[doc(hidden)] pub RandomId);

/// 64 bits that are unique by chance, and so have no short form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RandomId(#[serde(with = "postcard::fixint::le")] pub u64);

/// How much of a game a save holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    /// A whole game.
    Game,
    /// A game in which nothing has happened, as on a title screen.
    NotBegun,
    /// Single objects, which no game can go on from.
    Part,
}

/// The saves that were made one after the other, with no load in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Branch {
    /// It is new after each load.
    pub id: RandomId,
    /// How many of its saves are on the way.
    pub saves: u64,
}

/// The saves that had reached a device when its game was loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    /// For each device, the sequence number of the last of its saves.
    pub devices: BTreeMap<RandomId, u64>,
    /// The same for every device that is not listed.
    pub others: u64,
}

impl RandomId {
    /// A new one.
    pub fn new_random() -> Self {
        // Each half of a random UUID has a few fixed bits, in places where the other has none.
        let bits = SaveId::random().as_u128();
        Self(bits as u64 ^ (bits >> 64) as u64)
    }
}

impl Lineage {
    /// Its bytes in a header. It fails if a reader would refuse them.
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let mut bytes = Vec::new();
        put(&mut bytes, self);
        check_len(&bytes)?;
        Ok(bytes)
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        check_len(bytes)?;
        let mut input = Input(bytes);
        let lineage = input.take()?;
        input.end()?;
        Ok(lineage)
    }
}

fn check_len(bytes: &[u8]) -> Result<(), FileError> {
    if bytes.len() <= MAX_LEN {
        return Ok(());
    }
    Err(FileError::OverLimit(format!("its lineage takes more than {MAX_LEN} bytes")))
}

impl fmt::Display for PlaythroughId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0.0)
    }
}

impl fmt::Debug for PlaythroughId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PlaythroughId({self})")
    }
}
