//! The changes that reach beyond one class. Each runs once on a save that was made before it, so
//! none may be renamed or removed. The plain renamings and removals are in `pulse.toml`.

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::ManagerBuilder;

use super::v3;
use crate::inventory::{Purse, Satchel};
use crate::quests::QuestLog;

pub(crate) fn version_4(mut builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    // The id of an object in a cell comes from the cell's name, so it has changed with that.
    for name in ["lantern", "geode", "helmet", "hoard", "gate"] {
        let old = SavedName::object(format!("mine/{name}"));
        builder = builder.redirect(old, SavedName::object(format!("quarry/{name}")));
    }
    builder.patch(split_the_inventory()).patch(rename_found_relics())
}

/// The inventories of versions 1 and 2 are migrated to that of version 3 first.
fn split_the_inventory() -> SavePatch {
    SavePatch::part("split the inventory", |old: v3::Inventory, object| {
        object.insert(&Purse { coins: old.coins })?;
        object.insert(&Satchel { items: old.items })?;
        Ok(())
    })
}

/// A redirect reaches every id in a save. The quest log holds names as text, which it cannot reach.
fn rename_found_relics() -> SavePatch {
    SavePatch::static_model("rename found relics", "quests", |mut log: QuestLog, statics| {
        for name in &mut log.relics_found {
            *name = name.replace("mine/", "quarry/");
        }
        statics.insert("quests", &log)?;
        Ok(())
    })
}
