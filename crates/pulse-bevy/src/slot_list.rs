//! The slots as a resource, which is kept current in the background.

use std::ops::Deref;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use pulse_core::store::AsyncSlots;
use pulse_core::{Background, Conflict, SlotInfo, Slots, StoreError, page};

use crate::Saves;

/// The slots for a menu: the last written first, and bad files at the end.
///
/// They are read in the background when the app starts, after each save, copy, rename or deletion,
/// and when the player returns to the game's tab. The resource counts as changed when a new list has come.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// fn show_slots(slots: Res<SlotList>) {
///     for slot in slots.iter() {
///         println!("{}", slot.name());
///     }
/// }
///
/// App::new().add_systems(Update, show_slots.run_if(resource_changed::<SlotList>));
/// ```
#[derive(Resource, Debug, Default)]
pub struct SlotList {
    /// It is `None` until the first list has come.
    listed: Option<Result<Listed, StoreError>>,
    reader: Option<Background<Listed>>,
    /// How things stood when the last reader was started.
    read_at: Option<Generation>,
}

/// The list may be out of date when any of these has changed.
#[derive(Debug, PartialEq)]
struct Generation {
    change_count: u64,
    times_hidden: u64,
    is_hidden: bool,
}

type Listed = (Vec<SlotInfo>, Vec<Conflict>);

/// How often the page has been hidden. The player may have saved in another tab each time.
fn times_hidden() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| page::on_hidden(|| _ = COUNT.fetch_add(1, Ordering::Relaxed)));
    COUNT.load(Ordering::Relaxed)
}

impl SlotList {
    /// Whether the first list has come. Until then this is empty, though there may be saves.
    pub fn is_ready(&self) -> bool {
        self.listed.is_some()
    }

    /// Why the slots could not be listed. A bad file is no such failure, and has its own row.
    pub fn error(&self) -> Option<&StoreError> {
        self.listed.as_ref()?.as_ref().err()
    }

    /// Where two devices have both played on, for the player to choose a side.
    pub fn conflicts(&self) -> &[Conflict] {
        match &self.listed {
            Some(Ok((_, conflicts))) => conflicts,
            _ => &[],
        }
    }

    /// Has the slots read again, to see what another program has done to them, such as a cloud sync.
    pub fn refresh(&mut self) {
        self.read_at = None;
    }

    /// Returns whether a new list has come.
    fn advance(&mut self, slots: &Slots) -> bool {
        let listed = self.reader.as_mut().and_then(Background::take);
        if listed.is_some() {
            self.reader = None;
        }
        let now = Some(Generation {
            change_count: slots.change_count(),
            times_hidden: times_hidden(),
            is_hidden: page::is_hidden(),
        });
        if self.reader.is_none() && self.read_at != now {
            self.read_at = now;
            let read =
                async |slots: AsyncSlots| Ok((slots.list().await?, slots.conflicts().await?));
            self.reader = Some(slots.in_background(read));
        }
        let is_new = listed.is_some();
        if is_new {
            self.listed = listed;
        }
        is_new
    }
}

impl Deref for SlotList {
    type Target = [SlotInfo];

    fn deref(&self) -> &[SlotInfo] {
        match &self.listed {
            Some(Ok((slots, _))) => slots,
            _ => &[],
        }
    }
}

pub(crate) fn keep_current(mut list: ResMut<SlotList>, saves: Option<Res<Saves>>) {
    if let Some(slots) = saves.as_ref().and_then(|saves| saves.slots())
        && list.bypass_change_detection().advance(slots)
    {
        list.set_changed();
    }
}
