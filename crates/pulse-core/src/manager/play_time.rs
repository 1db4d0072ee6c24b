//! How long the game has been played, for the metadata of its saves.

use std::time::Duration;

use pulse_format::Metadata;

use super::SaveManager;
use crate::base::Host;

#[derive(Default)]
pub(super) struct PlayTime {
    total: Duration,
    /// A game that does not count would otherwise write the loaded time into every later save.
    is_counted: bool,
}

impl PlayTime {
    pub(super) fn go_on_from(&mut self, loaded: &Metadata) {
        self.total = loaded.play_time.unwrap_or_default();
    }

    pub(super) fn fill_in(&self, metadata: &mut Metadata) {
        metadata.play_time = metadata.play_time.or(self.is_counted.then_some(self.total));
    }
}

impl<H: Host> SaveManager<H> {
    /// Counts time that has been played. From the first call on, each save whose metadata has no
    /// `play_time` gets the total.
    pub fn add_play_time(&mut self, time: Duration) {
        self.play_time.total = self.play_time.total.saturating_add(time);
        self.play_time.is_counted = true;
    }

    /// The play time of the loaded save, and all that has been added since. A new game has none.
    pub fn play_time(&self) -> Duration {
        self.play_time.total
    }
}
