//! The whole state of the game, and the rules of a day.

use pulse_core::SaveData;
use serde::{Deserialize, Serialize};
use slotmap::SlotMap;

use crate::events::{Event, Fever, Rain};
use crate::map::Map;
use crate::people::{Colonist, ColonistKey, Hut, HutKey};
use crate::random::Random;

pub(crate) const GRAMS_IN_A_MEAL: u64 = 500;
const TILES_FOR_A_FOUNDER: u32 = 400;
/// No settler comes after this day, so every colony dies in the end.
const LAST_SHIP: u32 = 200;

/// All that there is to save.
#[derive(Clone, Debug, Serialize, Deserialize, SaveData)]
#[save(class = "colony.World", version = 2)]
pub struct World {
    pub(crate) day: u32,
    pub(crate) random: Random,
    pub(crate) map: Map,
    /// In grams.
    pub(crate) food: u64,
    pub(crate) colonists: SlotMap<ColonistKey, Colonist>,
    pub(crate) huts: SlotMap<HutKey, Hut>,
    /// The order in which colonists act. The arena's own order will not do: `slotmap` does not save
    /// the order of its free slots, so after a load it may give a newcomer another place.
    pub(crate) roster: Vec<ColonistKey>,
    pub(crate) events: Vec<Box<dyn Event>>,
}

impl World {
    /// A new colony on a square map with `side` tiles along each edge, which must be at least one.
    pub fn new(seed: u64, side: u32) -> Self {
        let mut random = Random::new(seed);
        let map = Map::generate(side, &mut random);
        let mut world = Self {
            day: 0,
            random,
            map,
            food: 20 * GRAMS_IN_A_MEAL,
            colonists: SlotMap::with_key(),
            huts: SlotMap::with_key(),
            roster: Vec::new(),
            events: Vec::new(),
        };
        for _ in 0..(side * side).div_ceil(TILES_FOR_A_FOUNDER) {
            world.add_settler();
        }
        world
    }

    /// How many days have been played.
    pub fn day(&self) -> u32 {
        self.day
    }

    /// How many colonists live. At zero the game is over.
    pub fn population(&self) -> usize {
        self.roster.len()
    }

    /// Plays one day.
    pub fn play_day(&mut self) {
        self.day += 1;
        self.forage_and_eat();
        self.start_events();
        let mut events = std::mem::take(&mut self.events);
        events.retain_mut(|event| event.act(self));
        self.events = events;
        self.bury_the_dead();
        if self.day <= LAST_SHIP && self.random.one_in(6) {
            self.add_settler();
        }
    }

    fn forage_and_eat(&mut self) {
        for &key in &self.roster {
            let place = self.map.any_place(&mut self.random);
            self.food += u64::from(self.map.pick(place)) * GRAMS_IN_A_MEAL;

            let friend = self.colonists[key].friend;
            let has_company = friend.is_some_and(|friend| self.colonists.contains_key(friend));
            let colonist = &mut self.colonists[key];
            if self.food < GRAMS_IN_A_MEAL {
                colonist.hurt(5);
                continue;
            }
            self.food -= GRAMS_IN_A_MEAL;
            if has_company {
                colonist.heal();
            }
        }
    }

    fn start_events(&mut self) {
        if self.random.one_in(5) {
            let days_left = 2 + self.random.below(8);
            self.events.push(Box::new(Rain { days_left }));
        }
        if self.random.one_in(3)
            && let Some(patient) = self.any_colonist()
        {
            let harm = 1 + self.random.below(12) as u8;
            self.events.push(Box::new(Fever { patient, harm }));
        }
    }

    fn bury_the_dead(&mut self) {
        self.colonists.retain(|_, colonist| !colonist.is_dead());
        self.huts.retain(|_, hut| self.colonists.contains_key(hut.owner));
        self.roster.retain(|&key| self.colonists.contains_key(key));
    }

    fn add_settler(&mut self) {
        let name = format!("Settler {}", self.random.below(1_000_000));
        let place = self.map.any_place(&mut self.random);
        let friend = self.any_colonist();
        let key = self.colonists.insert_with_key(|owner| {
            let home = self.huts.insert(Hut { place, owner });
            Colonist::new(name, home, friend)
        });
        self.roster.push(key);
    }

    fn any_colonist(&mut self) -> Option<ColonistKey> {
        if self.roster.is_empty() {
            return None;
        }
        let place = self.random.below(self.roster.len() as u32);
        Some(self.roster[place as usize])
    }
}
