//! The slots as a resource, which another thread keeps current.

use std::{ops::Deref, thread::JoinHandle};

use bevy_ecs::prelude::*;
use pulse_core::{Conflict, SlotInfo, Slots, StoreError};

use crate::Saves;

/// The slots for a menu: the last written first, and bad files at the end.
///
/// They are read on another thread when the app starts, and after each save, copy, rename or
/// deletion. The resource counts as changed when a new list has come.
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
    listed: Option<Listed>,
    reader: Option<JoinHandle<Listed>>,
    /// The change count of the slots when the last reader was started.
    read_at: Option<u64>,
}

type Listed = Result<(Vec<SlotInfo>, Vec<Conflict>), StoreError>;

fn read(slots: &Slots) -> Listed {
    Ok((slots.list()?, slots.conflicts()?))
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
        let mut listed = None;
        if let Some(reader) = self.reader.take_if(|reader| reader.is_finished()) {
            // If the game's own storage has panicked, that is in the log, and the old list stays.
            listed = reader.join().ok();
        }
        let change_count = Some(slots.change_count());
        if self.reader.is_none() && self.read_at != change_count {
            self.read_at = change_count;
            let shared = slots.clone();
            match std::thread::Builder::new().name("pulse".into()).spawn(move || read(&shared)) {
                Ok(reader) => self.reader = Some(reader),
                // On a platform with no threads, a late frame is better than no menu.
                Err(_) => listed = Some(read(slots)),
            }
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
