//! The first half of a write: giving a save its lineage, and encoding it.

use std::fmt;

use pulse_format::{Content, Metadata, SaveGame};

use super::{AsyncSlots, Deletions};
use crate::error::StoreError;
use crate::lock;
use crate::name::SlotName;
use crate::playthrough::{Origin, Playthrough};

/// A save that is encoded and compressed, but not yet written. Dropping it changes nothing.
#[must_use = "nothing is saved until this is committed"]
pub struct PreparedSave {
    pub(super) name: SlotName,
    pub(super) plain: Vec<u8>,
    pub(super) metadata: Metadata,
    pub(super) playthrough: Playthrough,
    pub(super) asked_after: Deletions,
}

impl PreparedSave {
    /// The slot that it is for.
    pub fn name(&self) -> &SlotName {
        &self.name
    }

    /// Its length in bytes. The file is a little longer, since the write completes the header.
    pub fn size(&self) -> u64 {
        self.plain.len() as u64
    }
}

impl fmt::Debug for PreparedSave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedSave")
            .field("name", &self.name)
            .field("size", &self.size())
            .finish()
    }
}

/// What a manager knows about a save that the save does not show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preparation {
    /// The deletions that came before the request, if that was earlier than this call.
    pub asked_after: Option<Deletions>,
    /// Whether nothing has happened in the game yet.
    pub has_not_begun: bool,
}

impl AsyncSlots {
    /// See [`Slots::prepare`](crate::Slots::prepare).
    pub fn prepare(&self, name: &str, game: &SaveGame) -> Result<PreparedSave, StoreError> {
        self.prepare_with(name, game, Preparation::default())
    }

    pub(crate) fn prepare_with(
        &self,
        name: &str,
        game: &SaveGame,
        preparation: Preparation,
    ) -> Result<PreparedSave, StoreError> {
        let name = SlotName::new(name)?;
        let asked_after = preparation.asked_after.unwrap_or_else(|| self.deletions());
        let origin = Origin::of(game);
        let playthrough = match origin {
            Some(origin) => origin.for_writing(),
            None => lock(&self.shared.recent).playthrough_of(game),
        };
        let content = if origin.is_some_and(Origin::is_part) {
            Content::Part
        } else if preparation.has_not_begun || is_blank(game) {
            Content::NotBegun
        } else {
            Content::Game
        };

        let settings = &self.settings;
        let lineage = playthrough.advance(game, content, &settings.device, &name);
        let mut game = game.clone();
        game.metadata_mut().saved_at = Some((settings.clock)());
        game.metadata_mut().lineage = Some(lineage);
        let plain = game.to_bytes_on(settings.cores, &settings.file_options());
        let plain = plain.map_err(|error| StoreError::new("write", Some(name.as_str()), error))?;
        let metadata = std::mem::take(game.metadata_mut());
        Ok(PreparedSave { name, plain, metadata, playthrough, asked_after })
    }
}

fn is_blank(game: &SaveGame) -> bool {
    game.keys().len() == 0
        && game.nested_keys().len() == 0
        && game.objects().is_empty()
        && game.metadata().label.is_none()
        && game.metadata().custom.is_empty()
}
