//! The world as plain data, and as JSON.
//!
//! It is copied from the live components field by field, and shares no code with saving. So
//! whatever a save loses shows here.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hecs::{Entity, EntityRef, World};
use mova_hecs::interact::presets::CYCLE;
use mova_hecs::{Body, CarriedBy};
use pulse_hecs::prelude::*;
use serde::Serialize;

use crate::calendar::Calendar;
use crate::chests::Chest;
use crate::crates::Crate;
use crate::creatures::{Creature, Follows};
use crate::inventory::{Purse, Satchel};
use crate::level::Label;
use crate::mechanisms::{Mechanism, PART};
use crate::quests::QuestLog;
use crate::villagers::{Errand, Villager};

/// All that is in the world at one tick.
#[derive(Debug, PartialEq)]
pub struct View {
    /// The ticks played, in all runs together.
    pub tick: u64,
    /// The cell that is in the world, or `village` if none is.
    pub whereabouts: &'static str,
    /// The quest log.
    pub quests: Quests,
    /// In the order of their ids.
    pub objects: Vec<Object>,
}

/// What the player has done.
#[derive(Debug, PartialEq, Serialize)]
pub struct Quests {
    /// How many different chests were opened.
    pub chests_opened: u64,
    /// The relics, in the order in which they were found.
    pub relics_found: Vec<String>,
    /// How often the lift has set off.
    pub lift_rides: u64,
}

/// One saveable entity.
#[derive(Debug, PartialEq, Serialize)]
pub struct Object {
    /// Its id.
    pub id: SaveId,
    /// Its name in the level, or its kind if it was spawned.
    pub name: String,
    /// The cell that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<String>,
    /// Where it is.
    pub pose: Pose,
    /// What it carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inventory: Option<Bag>,
    /// The id of the object that it follows, or `away` while that one's cell is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    /// What only its sort of object has.
    #[serde(flatten)]
    pub detail: Option<Detail>,
}

/// What is in a purse and a satchel.
#[derive(Debug, PartialEq, Serialize)]
pub struct Bag {
    /// The money.
    pub coins: u64,
    /// How many there are of each item.
    pub items: BTreeMap<String, u32>,
}

/// The state of one sort of object.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are those in the JSON, and say it all")]
pub enum Detail {
    Villager { walking_to: Option<[f32; 3]>, resting_for: Option<u8> },
    Chest { coins: u64, lid_open: bool },
    Creature { ticks_left: u16 },
    Crate { falling_speed: f32, carried: bool, simulating: bool },
    Mechanism(Box<Motion>),
}

/// What a door, windmill, lever or lift is doing.
#[derive(Debug, PartialEq, Serialize)]
pub struct Motion {
    /// The pose of its moving part.
    pub part: Pose,
    /// The state that the part has come to rest in.
    pub state: Option<String>,
    /// The groups that are playing, each with its elapsed nanoseconds.
    pub running: Vec<(String, u128)>,
    /// The group that the next press plays.
    pub next: Option<String>,
    /// The ids of what it carries.
    pub carrying: Vec<SaveId>,
}

impl View {
    pub(crate) fn of(world: &World) -> Self {
        let QuestLog { chests_opened, relics_found, lift_rides } = QuestLog::read(world);
        let mut objects = Vec::from_iter(world.iter().filter_map(|it| Object::of(world, it)));
        objects.sort_unstable_by_key(|object| object.id);
        Self {
            tick: Calendar::now(world),
            whereabouts: crate::cells::whereabouts(world),
            quests: Quests { chests_opened, relics_found, lift_rides },
            objects,
        }
    }

    /// The object with this name in the level, if it is in the world.
    pub fn object(&self, name: &str) -> Option<&Object> {
        self.objects.iter().find(|object| object.name == name)
    }

    /// Writes one JSON document, with an object on each line so that `diff` works on it. A float has
    /// just the digits that tell it from every other `f32`.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{{\n  \"tick\": {},", self.tick)?;
        writeln!(out, "  \"whereabouts\": \"{}\",", self.whereabouts)?;
        writeln!(out, "  \"quests\": {},", serde_json::to_string(&self.quests)?)?;
        write!(out, "  \"objects\": [")?;
        for (index, object) in self.objects.iter().enumerate() {
            write!(out, "{}\n    ", if index == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut out, object)?;
        }
        writeln!(out, "\n  ]\n}}")?;
        out.flush()
    }
}

impl Object {
    fn of(world: &World, entity: EntityRef<'_>) -> Option<Self> {
        let saveable = entity.get::<&Saveable>()?;
        Some(Self {
            id: saveable.id(),
            name: entity.get::<&Label>()?.0.clone(),
            cell: saveable.scope().map(|scope| scope.as_str().to_owned()),
            pose: *entity.get::<&Pose>()?,
            inventory: Bag::of(entity),
            follows: (entity.get::<&Follows>())
                .map(|it| id_of(world, it.0).map_or("away".into(), |id| id.to_string())),
            detail: Detail::of(world, entity),
        })
    }
}

impl Bag {
    fn of(entity: EntityRef<'_>) -> Option<Self> {
        let coins = entity.get::<&Purse>()?.coins;
        let satchel = entity.get::<&Satchel>()?;
        let items = satchel.items.iter().map(|(item, count)| (format!("{item:?}"), *count));
        Some(Self { coins, items: items.collect() })
    }
}

impl Detail {
    fn of(world: &World, entity: EntityRef<'_>) -> Option<Self> {
        if let Some(villager) = entity.get::<&Villager>() {
            let (walking_to, resting_for) = match villager.errand {
                Errand::Walking { to } => (Some(to), None),
                Errand::Resting { ticks_left } => (None, Some(ticks_left)),
            };
            Some(Self::Villager { walking_to, resting_for })
        } else if let Some(chest) = entity.get::<&Chest>() {
            Some(Self::Chest { coins: chest.coins, lid_open: chest.lid_open })
        } else if let Some(creature) = entity.get::<&Creature>() {
            Some(Self::Creature { ticks_left: creature.ticks_left })
        } else if let Some(cargo) = entity.get::<&Crate>() {
            Some(Self::Crate {
                falling_speed: cargo.falling_speed,
                carried: entity.has::<CarriedBy>(),
                simulating: entity.get::<&Body>()?.is_simulating(),
            })
        } else {
            let part = entity.get::<&Mechanism>()?.part;
            Some(Self::Mechanism(Box::new(Motion::of(world, entity.entity(), part)?)))
        }
    }
}

impl Motion {
    fn of(world: &World, actor: Entity, part: Entity) -> Option<Self> {
        let runtime = mova_hecs::runtime(world)?;
        let timed = |group: &str| Some((group.into(), runtime.elapsed(actor, group)?.as_nanos()));
        Some(Self {
            part: *world.get::<&Pose>(part).ok()?,
            state: runtime.state(actor, PART).map(Into::into),
            running: runtime.running(actor).filter_map(timed).collect(),
            next: runtime.next_group(actor, CYCLE).map(Into::into),
            carrying: runtime.carried(actor).filter_map(|it| id_of(world, it)).collect(),
        })
    }
}

fn id_of(world: &World, entity: Entity) -> Option<SaveId> {
    world.get::<&Saveable>(entity).ok().map(|saveable| saveable.id())
}
