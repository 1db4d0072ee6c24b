//! All that the village tells Pulse.
//!
//! Chests and migrations are missing here because they register themselves at link time. A pose
//! needs no mention either: every saveable entity that has one gets the `ActorModel`.

use mova_hecs::MovaSavePlugin;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::SettingsFile;

use crate::calendar::Calendar;
use crate::crates::Crate;
use crate::creatures::{self, Creature, Follows};
use crate::inventory::{Purse, Satchel};
use crate::quests::QuestLog;
use crate::villagers::Villager;
use crate::{Level, Result, cells, history};

pub(crate) fn manager(level: Level, slots: Slots) -> Result<SaveManager<Hecs>> {
    let (settings, startup) =
        SettingsFile::parse(include_str!("../pulse.toml"), "pulse.toml")?.into_parts();
    let manager = SaveManager::builder()
        .slots(slots)
        // A replay has to start from the very save that was asked for. A game would leave this out.
        .strict_loads()
        .settings(settings)
        .startup_settings(startup)
        .part::<Purse>()
        .part::<Satchel>()
        .part::<Villager>()
        .part::<Crate>()
        .part::<Creature>()
        .part::<Follows>()
        .references::<Follows>(|follows, visit| visit(&mut follows.0))
        .spawner(creatures::KIND, |world, saveable| Ok(creatures::spawn(world, saveable)))
        .static_model::<Calendar>("calendar")
        .static_model::<QuestLog>("quests")
        .plugin(MovaSavePlugin)
        // What play has not moved stands where today's level puts it.
        .follows_level::<ActorModel>()
        .plugin(history::patches::version_4)
        // A quickload uses this to put back what has been picked up since the save.
        .rebuild_scopes(move |world, scope| {
            cells::rebuild(world, level, scope);
            Ok(())
        })
        .build()?;
    Ok(manager)
}
