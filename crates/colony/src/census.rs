//! A world as text, by which two worlds are compared.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::World;
use crate::people::ColonistKey;

impl World {
    /// All of its state, with a name in place of each key and a hash in place of the tiles.
    pub fn census(&self) -> Vec<String> {
        let mut tiles = DefaultHasher::new();
        self.map.hash(&mut tiles);
        let mut lines = vec![
            format!("Day {}, with {} g of food", self.day, self.food),
            format!("{} colonists in {} huts", self.colonists.len(), self.huts.len()),
            format!("Map {:016x}, {:?}", tiles.finish(), self.random),
        ];
        for &key in &self.roster {
            let colonist = &self.colonists[key];
            let hut = &self.huts[colonist.home];
            lines.push(format!(
                "{} has health {}, lives at {} in the hut of {}, and likes {}",
                colonist.name,
                colonist.health,
                hut.place,
                self.name_of(hut.owner),
                colonist.friend.map_or("nobody", |friend| self.name_of(friend)),
            ));
        }
        lines.extend(self.events.iter().map(|event| event.describe(self)));
        lines
    }

    pub(crate) fn name_of(&self, key: ColonistKey) -> &str {
        self.colonists.get(key).map_or("someone who has died", |colonist| &colonist.name)
    }
}
