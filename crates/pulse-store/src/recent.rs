//! Which playthrough a save belongs to, when the game has built it from nothing.
//!
//! A game with no manager often reads a save, takes its values out, and later puts them into a new
//! [`SaveGame`]. Nothing then links the two but their keys.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use pulse_format::{Branch, PlaythroughId, SaveGame};

use crate::name::SlotName;
use crate::playthrough::Playthrough;

/// A game may write a few kinds of file in turn, such as its progress and its statistics.
const MAX_RUNS: usize = 8;

#[derive(Default)]
pub(crate) struct Recent {
    /// The playthroughs that were last read or written, the latest first.
    runs: VecDeque<Run>,
    /// The playthrough that each slot held when it was last found sound.
    slots: HashMap<SlotName, PlaythroughId>,
}

struct Run {
    playthrough: Playthrough,
    /// The save that it was read from.
    start: Option<Branch>,
    keys: BTreeSet<String>,
    play_time: Option<Duration>,
}

impl Run {
    fn matches(&self, keys: &BTreeSet<String>) -> bool {
        self.keys == *keys || !self.keys.is_disjoint(keys)
    }
}

impl Recent {
    pub(crate) fn note(&mut self, playthrough: Playthrough, game: &SaveGame) {
        self.runs.truncate(MAX_RUNS - 1);
        self.runs.push_front(Run {
            playthrough,
            start: named_save(game),
            keys: keys_of(game),
            play_time: game.metadata().play_time,
        });
    }

    /// The playthrough of a save that is about to be written, and was not itself read.
    pub(crate) fn playthrough_of(&mut self, game: &SaveGame) -> Playthrough {
        let keys = keys_of(game);
        let found = match named_save(game) {
            // The game has copied the metadata of what it read, which leaves nothing to guess.
            Some(save) => self.runs.iter().position(|run| run.start == Some(save)),
            None => self.runs.iter().position(|run| run.matches(&keys)),
        };
        let run = found.and_then(|index| self.runs.remove(index));
        let has_gone_back = |run: &Run| {
            run.play_time.zip(game.metadata().play_time).is_some_and(|(then, now)| now < then)
        };
        let playthrough = match run {
            Some(run) if !has_gone_back(&run) => run.playthrough,
            _ => Playthrough::after_loading(game),
        };
        self.note(playthrough.clone(), game);
        playthrough
    }

    pub(crate) fn note_slot(&mut self, slot: SlotName, id: PlaythroughId) {
        self.slots.insert(slot, id);
    }

    /// A game whose menu cannot open a slot may start afresh. Its next save would have the same keys, and
    /// would replace the old progress if it were taken to carry that on.
    pub(crate) fn note_unopened(&mut self, slot: &SlotName) {
        if let Some(id) = self.slots.remove(slot) {
            self.forget(id);
        }
    }

    pub(crate) fn forget(&mut self, id: PlaythroughId) {
        // An earlier run with the same keys goes too. The next save would otherwise match that one,
        // and replace its last save.
        let mut forgotten_keys = BTreeSet::new();
        self.runs.retain(|run| {
            if run.playthrough.id() == id {
                forgotten_keys.insert(run.keys.clone());
                return false;
            }
            !forgotten_keys.iter().any(|keys| run.matches(keys))
        });
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::default();
    }
}

fn named_save(game: &SaveGame) -> Option<Branch> {
    game.metadata().lineage.as_ref()?.branches.last().copied()
}

fn keys_of(game: &SaveGame) -> BTreeSet<String> {
    game.keys().chain(game.nested_keys()).map(str::to_owned).collect()
}
