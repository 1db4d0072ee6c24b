//! Telling a game from the empty world behind a title screen, whose saves must replace nothing.

use pulse_format::{Encoded, SaveGame};
use pulse_migrate::__private::PATCHES_KEY;
use pulse_store::{AsyncSlots, Playthrough};

use super::Destination;
use crate::base::{SaveError, SaveErrorKind};
use crate::classes::EncodeDefault;
use crate::records::Absent;

/// What a save has to be compared with, to see whether anything has happened in its game.
pub(crate) struct Beginning {
    pub(crate) playthrough: Playthrough,
    /// Whether the game has come from a load or a new game, and not just from the program's start.
    pub(crate) is_chosen: bool,
    /// The key of each static model.
    pub(crate) statics: Vec<(String, EncodeDefault)>,
}

impl Beginning {
    /// Whether the game has not begun. It is an error if the save would replace one that has.
    pub(super) async fn check(
        &self,
        game: &SaveGame,
        slots: &AsyncSlots,
        destination: &Destination,
    ) -> Result<bool, SaveError> {
        if self.has_begun(game, slots).await {
            return Ok(false);
        }
        let would_replace_a_game = match destination {
            Destination::Memory | Destination::Checkpoint => false,
            Destination::Slot(name) => !self.is_chosen && slots.holds_game(Some(name)).await?,
            Destination::Autosave { .. } => slots.holds_game(None).await?,
        };
        if would_replace_a_game {
            let message = "nothing was saved, since the world is empty and the player has a saved \
                           game; load it or start a new game first";
            return Err(SaveError::new(SaveErrorKind::NotBegun, message));
        }
        Ok(true)
    }

    async fn has_begun(&self, game: &SaveGame, slots: &AsyncSlots) -> bool {
        if self.playthrough.has_begun() || has_world(game) {
            return true;
        }
        // A title screen may well change a static model, but it has no objects as the game has.
        let is_game_with_a_world = async {
            let latest = slots.look_at_latest().await;
            latest.is_some_and(|latest| has_world(latest.game()))
        };
        self.has_changed_a_value(game) && (self.is_chosen || !is_game_with_a_world.await)
    }

    fn has_changed_a_value(&self, game: &SaveGame) -> bool {
        let is_default = |key: &str| {
            let found = self.statics.iter().find(|(known, _)| known == key);
            let default = found.and_then(|(_, encode_default)| encode_default(game.limits()));
            default.as_ref().map(Encoded::payload) == game.payload(key)
        };
        game.nested_keys().len() > 0
            || !game.keys().all(|key| key == PATCHES_KEY || is_default(key))
    }
}

pub(super) fn has_world(game: &SaveGame) -> bool {
    !game.objects().is_empty() || game.payload(Absent::KEY).is_some()
}
