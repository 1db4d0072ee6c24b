//! The files that are read, each at any size.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use hecs::World;
use pulse_core::report::{Change, Operation, Outcome};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "scale.Map")]
pub(crate) struct Map {
    pub(crate) tiles: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "scale.Sheep")]
pub(crate) struct Sheep {
    name: String,
    wool: u32,
}

pub(crate) fn map_save(len: usize) -> Result<SaveGame> {
    let mut game = SaveGame::new();
    game.insert(Map::CLASS, &Map { tiles: Vec::from_iter((0..len).map(|at| (at / 50) as u8)) })?;
    Ok(game)
}

/// Two maps, of which the second has one tile more.
pub(crate) fn tiles(folder: &Path, len: usize) -> Result {
    let slots = Slots::open(folder)?;
    slots.write("A", &map_save(len)?)?;
    slots.write("B", &map_save(len + 1)?)?;
    Ok(())
}

pub(crate) fn shepherd(folder: &Path) -> Result<SaveManager<Hecs>> {
    let builder = SaveManager::<Hecs>::builder().without_linked().slots(Slots::open(folder)?);
    let builder = builder.spawner("sheep", |world, it| Ok(world.spawn((it, Pose::IDENTITY))));
    Ok(builder.part::<Sheep>().build()?)
}

/// Two flocks, of which the second has been shorn.
pub(crate) fn objects(folder: &Path, count: usize) -> Result {
    let mut world = World::new();
    for number in 0..count {
        let name = format!("Sheep {number}");
        let saveable = Saveable::spawned(SaveId::from_name(&name), "sheep");
        let pose = Pose::from_translation([number as f32, 0.0, 0.0]);
        world.spawn((saveable, pose, Sheep { name, wool: 3 }));
    }
    let mut manager = shepherd(folder)?;
    manager.save_slot(&mut world, "A")?;
    for sheep in world.query_mut::<&mut Sheep>() {
        sheep.wool = 0;
    }
    manager.save_slot(&mut world, "B")?;
    Ok(())
}

pub(crate) fn slots(folder: &Path, count: usize) -> Result {
    let bytes = map_save(100)?.to_bytes()?;
    for number in 0..count {
        fs::write(folder.join(format!("Slot{number}.pulse")), &bytes)?;
    }
    Ok(())
}

/// The version that the last of the rules gives.
pub(crate) const LAST_VERSION: u32 = 1_000_000;

/// A chain of rules, each of which renames the one field, and a save from before the first.
pub(crate) fn rules(folder: &Path, count: usize) -> Result {
    let mut text = String::new();
    for from in 1..=count {
        let name = |version| match version {
            _ if version == 1 || version > count => "tiles".to_owned(),
            _ => format!("tiles{version}"),
        };
        let to = if from == count { LAST_VERSION as usize } else { from + 1 };
        writeln!(text, "[[migrations]]\nfrom = \"scale.Map\"\nfrom_version = {from}")?;
        writeln!(text, "to_version = {to}\nrename = {{ {} = \"{}\" }}", name(from), name(to))?;
    }
    fs::write(folder.join("pulse.toml"), text)?;
    Slots::open(folder)?.write("A", &map_save(100)?)?;
    Ok(())
}

/// A definition with this many targets, and a group that shows each.
pub(crate) fn ron(folder: &Path, count: usize) -> Result {
    let mut targets = String::new();
    let mut actions = String::new();
    for number in 0..count {
        writeln!(targets, "\"T{number}\": {{}},")?;
        writeln!(actions, "Show(target: \"T{number}\"),")?;
    }
    let text = format!("(targets: {{{targets}}}, groups: {{\"All\": (actions: [{actions}])}})");
    Ok(fs::write(folder.join("door.ron"), text)?)
}

/// A lock in which the map has had this many more fields.
pub(crate) fn lock(folder: &Path, count: usize) -> Result {
    let mut text = "format 2\n\nclass scale.Map v1: struct\n  tiles: list u8\n".to_owned();
    for number in 0..count {
        writeln!(text, "  field{number}: u32")?;
    }
    Ok(fs::write(folder.join("schema.lock"), text)?)
}

/// The report of a load that has dropped a field from this many classes.
pub(crate) fn report(folder: &Path, count: usize) -> Result {
    let mut report = Report::builder(Operation::Load, SystemTime::now());
    for number in 0..count {
        let change = Change::DroppedField { field: "wool".into() };
        report.add_change(&format!("scale.Class{number}"), change, 1);
    }
    Ok(fs::write(folder.join("report.json"), report.finish(Outcome::Succeeded).to_json())?)
}
