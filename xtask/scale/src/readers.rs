//! What a game does with the inputs, which are in the working folder.

use mova_interact::Definition;
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::inputs::{LAST_VERSION, Map, map_save, shepherd};

#[derive(Serialize, Deserialize)]
struct LatestMap {
    tiles: Vec<u8>,
}

impl SaveData for LatestMap {
    const CLASS: &'static str = Map::CLASS;
    const VERSION: u32 = LAST_VERSION;
}

pub(crate) fn run(reader: &str) -> Result {
    let slots = Slots::open(".")?;
    match reader {
        "load a map" => drop(Saver::<Map>::new(slots)?.load_slot("A")?.ok_or("no map")?),
        "migrate a map" => {
            let migration =
                Migration::over_value((Map::CLASS, 1), (Map::CLASS, LAST_VERSION), flood);
            let builder = Saver::<LatestMap>::builder(slots).migration(migration);
            builder.build_saver()?.load_slot("A")?.ok_or("no map")?;
        }
        "load a world" => drop(shepherd(".".as_ref())?.load_slot(&mut hecs::World::new(), "A")?),
        "list, continue and save" => {
            slots.list()?;
            slots.read_latest()?.ok_or("no save")?;
            slots.write("Slot0", &map_save(100)?)?;
        }
        "load through the rules" => {
            let builder = Saver::<LatestMap>::builder(slots).settings_file("pulse.toml");
            builder.build_saver()?.load_slot("A")?.ok_or("no map")?;
        }
        "read RON" => drop(Definition::from_ron_file("door.ron")?),
        "check a lock" => {
            let checked = Saver::<Map>::new(slots)?.schema_lock().check("schema.lock");
            let failure = checked.err().ok_or("the lock has missed the fields that have gone")?;
            if !failure.to_string().contains("field0") {
                return Err(failure.into());
            }
        }
        _ => return Err(format!("there is no reader called {reader:?}").into()),
    }
    Ok(())
}

/// Changes every tile.
fn flood(map: &mut Value) -> Result {
    let Some(Value::List(tiles)) = map.get_mut("tiles") else { return Err("no tiles".into()) };
    tiles.edit_each(|tile| {
        *tile = Value::Int(1);
        Ok(())
    })
}
