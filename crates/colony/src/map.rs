//! The grid of tiles, which is most of a save.

use serde::{Deserialize, Serialize};

use crate::random::Random;

#[derive(Clone, Copy, Debug, Hash, PartialEq, Serialize, Deserialize)]
enum Ground {
    Soil,
    Rock,
    Water,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
struct Tile {
    ground: Ground,
    height: u16,
    berries: u8,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub(crate) struct Map {
    side: u32,
    tiles: Vec<Tile>,
}

impl Map {
    pub(crate) fn generate(side: u32, random: &mut Random) -> Self {
        let mut tiles = Vec::new();
        let mut ground = Ground::Soil;
        let mut height = 0;
        for _ in 0..side * side {
            if random.one_in(12) {
                ground = [Ground::Soil, Ground::Rock, Ground::Water][random.below(3) as usize];
                height = random.below(1000) as u16;
            }
            let berries = if ground == Ground::Soil { random.below(8) as u8 } else { 0 };
            tiles.push(Tile { ground, height, berries });
        }
        Self { side, tiles }
    }

    pub(crate) fn any_place(&self, random: &mut Random) -> u32 {
        random.below(self.side * self.side)
    }

    /// Takes the berries of a tile, and gives the number of meals that they make.
    pub(crate) fn pick(&mut self, place: u32) -> u32 {
        std::mem::take(&mut self.tiles[place as usize].berries).into()
    }

    pub(crate) fn water(&mut self, place: u32) {
        let tile = &mut self.tiles[place as usize];
        if tile.ground == Ground::Soil {
            tile.berries = tile.berries.saturating_add(2);
        }
    }
}
