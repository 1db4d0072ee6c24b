//! A recent save in memory, for an end that the app is not told of.
//!
//! On macOS, Cmd+Q ends the event loop with no `AppExit` and no further frame. All that happens is
//! that the world's contents are dropped, and by then there is no world left to read. A browser stops
//! the frames when it hides a page, and may then close it, while only the runner can reach the world.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bevy_ecs::prelude::*;
use pulse_core::store::__platform::{Instant, spawn};
use pulse_core::store::{Deletions, Preparation, StoreErrorKind};
use pulse_core::{Finished, Save, SaveGame, Slots, StoreError, Ticket, page};

use crate::{Autosave, Saves, autosave::Ring};

#[derive(Resource)]
pub(crate) struct Standby {
    /// The save that is being made.
    ticket: Option<Ticket>,
    /// When the last one was begun.
    begun_at: Option<Instant>,
    asked_after: Option<Deletions>,
    /// The last finished save. It is shared with the listener that writes it when the page is hidden.
    ready: Arc<Mutex<Option<Ready>>>,
}

struct Ready {
    game: SaveGame,
    slots: Slots,
    ring: Ring,
    /// The deletions that came before it. A later one must not be undone as the game closes.
    asked_after: Option<Deletions>,
}

impl Default for Standby {
    fn default() -> Self {
        let ready = Arc::<Mutex<Option<Ready>>>::default();
        let listened = Arc::downgrade(&ready);
        page::on_hidden(move || {
            if let Some(ready) = listened.upgrade().and_then(|ready| replace(&ready, None)) {
                ready.write();
            }
        });
        Self { ticket: None, begun_at: None, asked_after: None, ready }
    }
}

fn replace(place: &Mutex<Option<Ready>>, ready: Option<Ready>) -> Option<Ready> {
    std::mem::replace(&mut place.lock().unwrap_or_else(PoisonError::into_inner), ready)
}

impl Standby {
    /// Whether this is the ticket of a save that the game has not asked for, and is not told of.
    pub(crate) fn owns(&self, ticket: Option<Ticket>) -> bool {
        self.ticket.is_some() && self.ticket == ticket
    }

    /// Drops the save that is ready, so that it cannot be written over a newer save or after a load.
    pub(crate) fn discard(&mut self) {
        replace(&self.ready, None);
    }

    pub(crate) fn renew(&mut self, saves: &mut Saves, autosave: &Autosave, interval: Duration) {
        let is_due = self.begun_at.is_none_or(|begun_at| begun_at.elapsed() >= interval);
        if is_due {
            let save = Save::memory().with_metadata(autosave.metadata().clone()).quietly();
            self.ticket = Some(saves.start(save.gradually()));
            self.begun_at = Some(Instant::now());
            self.asked_after = saves.slots().map(Slots::deletions);
        }
    }

    pub(crate) fn keep_finished(world: &mut World, finished: Finished) {
        let slots = world.get_resource::<Saves>().and_then(|saves| saves.slots().cloned());
        let ring = world.get_resource::<Autosave>().map(|autosave| autosave.ring().clone());
        let mut this = world.resource_mut::<Self>();
        this.ticket = None;
        // A save that fails does so again when the game asks for one, and is reported then.
        if let (Ok(game), Some(slots), Some(ring)) = (finished.into_game(), slots, ring) {
            replace(&this.ready, Some(Ready { game, slots, ring, asked_after: this.asked_after }));
        }
    }
}

impl Ready {
    /// Returns once it is written, or in a browser at once. It does not wait in the slots' queue,
    /// since the page may be about to close.
    fn write(self) {
        let can_block = self.slots.can_block();
        let write = async move {
            if let Err(error) = self.write_to_ring().await
                && error.kind() != StoreErrorKind::Deleted
            {
                tracing::error!("the game could not be saved as it closed: {error}");
            }
        };
        if can_block { bevy_tasks::futures_lite::future::block_on(write) } else { spawn(write) }
    }

    async fn write_to_ring(&self) -> Result<(), StoreError> {
        let slots = self.slots.nonblocking();
        let slot = slots.next_autosave(&self.ring.prefix, self.ring.keep).await?;
        let preparation = Preparation { asked_after: self.asked_after, ..Preparation::default() };
        let prepared = self.slots.prepare_with(slot.as_str(), &self.game, preparation)?;
        slots.commit(prepared).await.map(drop)
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        if let Some(ready) = replace(&self.ready, None) {
            ready.write();
        }
    }
}
