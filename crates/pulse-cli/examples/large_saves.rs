//! Writes `a.pulse` and `b.pulse` into a folder, to time the commands on.
//!
//! With `objects`, each object has a model and a part. In the second save every tenth object has
//! changed, and one in a hundred has been replaced by another.
//!
//! With `tiles`, the save is one value with a list of `u8`, of which every tenth differs.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use pulse_format::*;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Crate")]
struct Crate {
    position: [f32; 3],
    rotation: [f32; 4],
    contents: Vec<(String, u16)>,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Health")]
struct Health {
    points: u32,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Map")]
struct Map {
    tiles: Vec<u8>,
}

fn with_tiles(tiles: u32, later: bool) -> Result<SaveGame, DataError> {
    let tile = |at: u32| (at % 200) as u8 + u8::from(later && at.is_multiple_of(10));
    let mut game = SaveGame::new();
    game.insert("map", &Map { tiles: (0..tiles).map(tile).collect() })?;
    Ok(game)
}

fn with_objects(objects: u32, later: bool) -> Result<SaveGame, DataError> {
    let (mut records, limits) = (RecordsBuilder::new(), Limits::default());
    let mut models = ColumnWriter::new(Role::Model, &limits);
    let mut parts = ColumnWriter::new(Role::Part, &limits);
    let (placement, known) = (Arc::default(), ["game.Health".into()].into());
    for at in 0..objects {
        let name = if later && at % 100 == 1 { "new" } else { "crate" };
        let row = records.add(SaveId::from_name(&format!("{name}/{at}")), &placement, &known);
        let (x, (sin, cos)) = (at as f32, (at as f32).sin_cos());
        let (position, rotation) = ([x * 0.37, 0.0, sin * 90.0], [0.0, sin, 0.0, cos]);
        let contents = vec![("apple".to_owned(), at as u16); at as usize % 3];
        models.push(row, &Crate { position, rotation, contents }, &[])?;
        parts.push(row, &Health { points: if later && at % 10 == 0 { 50 } else { 100 } }, &[])?;
    }
    records.add_column(models.finish());
    records.add_column(parts.finish());
    let mut game = SaveGame::new();
    game.set_objects(records.finish()?);
    Ok(game)
}

fn main() -> Result<(), Box<dyn Error>> {
    let usage = "give a folder, a number, and `objects` or `tiles`";
    let [_, folder, count, kind] = &Vec::from_iter(std::env::args())[..] else {
        return Err(usage.into());
    };
    let save = match kind.as_str() {
        "objects" => with_objects,
        "tiles" => with_tiles,
        _ => return Err(usage.into()),
    };
    std::fs::create_dir_all(folder)?;
    for (name, later) in [("a.pulse", false), ("b.pulse", true)] {
        std::fs::write(Path::new(folder).join(name), save(count.parse()?, later)?.to_bytes()?)?;
    }
    Ok(())
}
