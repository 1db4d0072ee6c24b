//! A recent save in memory, for a quit that the app is not told of.
//!
//! On macOS, Cmd+Q ends the event loop with no `AppExit` and no further frame. All that happens is
//! that the world's contents are dropped, and by then there is no world left to read.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use pulse_core::store::{Deletions, Preparation, StoreErrorKind};
use pulse_core::{Finished, Save, SaveGame, Slots, StoreError, Ticket};

use crate::{Autosave, Saves, autosave::Ring};

#[derive(Resource, Default)]
pub(crate) struct Standby {
    /// The save that is being made, and when the last one was begun.
    ticket: Option<Ticket>,
    begun_at: Option<Instant>,
    asked_after: Option<Deletions>,
    ready: Option<Ready>,
}

struct Ready {
    game: SaveGame,
    slots: Slots,
    ring: Ring,
    /// The deletions that came before it. A later one must not be undone as the game closes.
    asked_after: Option<Deletions>,
}

impl Standby {
    /// Whether this is the ticket of a save that the game has not asked for, and is not told of.
    pub(crate) fn owns(&self, ticket: Option<Ticket>) -> bool {
        self.ticket.is_some() && self.ticket == ticket
    }

    /// Drops what is ready, since something newer or another game has come.
    pub(crate) fn discard(&mut self) {
        self.ready = None;
    }

    pub(crate) fn renew(&mut self, saves: &mut Saves, autosave: &Autosave, interval: Duration) {
        let is_due = self.begun_at.is_none_or(|begun_at| begun_at.elapsed() >= interval);
        if is_due {
            let save = Save::memory().with_metadata(autosave.metadata().clone()).quietly();
            self.ticket = Some(saves.start(save));
            self.begun_at = Some(Instant::now());
            self.asked_after = saves.slots().map(Slots::deletions);
        }
    }

    pub(crate) fn take_in(world: &mut World, finished: Finished) {
        let slots = world.get_resource::<Saves>().and_then(|saves| saves.slots().cloned());
        let ring = world.get_resource::<Autosave>().map(|autosave| autosave.ring().clone());
        let mut this = world.resource_mut::<Self>();
        this.ticket = None;
        // A save that fails does so again when the game asks for one, and is reported then.
        if let (Ok(game), Some(slots), Some(ring)) = (finished.into_game(), slots, ring) {
            this.ready = Some(Ready { game, slots, ring, asked_after: this.asked_after });
        }
    }
}

impl Ready {
    fn write(&self) -> Result<(), StoreError> {
        let slot = self.slots.next_autosave(&self.ring.prefix, self.ring.keep)?;
        let preparation = Preparation { asked_after: self.asked_after, ..Preparation::default() };
        let prepared = self.slots.prepare_with(slot.as_str(), &self.game, preparation)?;
        self.slots.commit(prepared).map(drop)
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.ready.as_ref().map(Ready::write)
            && error.kind() != StoreErrorKind::Deleted
        {
            tracing::error!("the game could not be saved as it closed: {error}");
        }
    }
}
