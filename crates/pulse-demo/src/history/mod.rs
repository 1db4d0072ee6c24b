//! The village has shipped four times, and the saves of versions 1 to 3 still load.
//!
//! | Version | Change | Handled by |
//! | --- | --- | --- |
//! | 2 | a chest remembers its lid | a typed migration |
//! | 2 | an inventory counts `Item`s, where it had a list of names | a typed migration that can fail |
//! | 2 | `village.Journal` is called `village.QuestLog` | a redirect in `pulse.toml` |
//! | 3 | an inventory's `gold` is `coins`, and wider | a typed migration |
//! | 3 | a chest's `gold` is `coins` | a rule in `pulse.toml` |
//! | 3 | the quest log counts rides on the lift | a rule in `pulse.toml` |
//! | 4 | an inventory is split into a purse and a satchel | a patch in `patches.rs` |
//! | 4 | the kind `fox` is called `red_fox`, and the scope `mine` `quarry` | redirects in `pulse.toml` |
//! | 4 | the objects of that cell have new ids | redirects in `patches.rs` |
//! | 4 | the quest log names the relics of that cell anew | a patch in `patches.rs` |
//! | 4 | two relics are no longer placed | `discard` in `pulse.toml` |
//! | 4 | the windmill has moved, and the quarry is laid out anew | `follows_level` in `saving.rs` |
//!
//! Version 3 was the first to call `follows_level`. The saves of versions 1 and 2 do not say what play
//! has left alone, so their objects stay where they were saved. So do the chests of version 3,
//! whose save does not say it of them.
//!
//! `history/` holds a save from each old version, which is never written again.

mod migrations;
pub(crate) mod patches;
mod v1;
mod v2;
mod v3;

use crate::Level;

/// The level in which the old saves were made.
pub const LEVEL: Level = Level { seed: 7, objects: 200 };

/// A version of the village that players have saves from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// The first.
    V1,
    /// The second.
    V2,
    /// The third, and the first whose saves say which poses play has not changed.
    V3,
}

impl Release {
    /// Oldest first.
    pub const ALL: [Self; 3] = [Self::V1, Self::V2, Self::V3];

    /// The slot of its save in `history/`.
    pub fn slot(self) -> &'static str {
        match self {
            Self::V1 => "version-1",
            Self::V2 => "version-2",
            Self::V3 => "version-3",
        }
    }

    /// The file of that save.
    pub fn archived_save(self) -> &'static [u8] {
        match self {
            Self::V1 => include_bytes!("../../history/version-1.pulse"),
            Self::V2 => include_bytes!("../../history/version-2.pulse"),
            Self::V3 => include_bytes!("../../history/version-3.pulse"),
        }
    }

    /// The world of that save as JSON, as version 3 printed it after playing the same game. It also
    /// shows the lids and the rides that earlier versions did not record.
    pub fn archived_world(self) -> &'static str {
        match self {
            Self::V1 => include_str!("../../history/version-1.json"),
            Self::V2 => include_str!("../../history/version-2.json"),
            Self::V3 => include_str!("../../history/version-3.json"),
        }
    }
}
