//! A game's own world, in a plain `Vec`, and all that Pulse needs to know about it.

use pulse_core::SaveData;
use pulse_core::arenas::{Handle, Saveables};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "vecs.Health")]
pub(crate) struct Health(pub(crate) u32);

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "vecs.Gold")]
pub(crate) struct Gold(pub(crate) u32);

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "vecs.Follows")]
pub(crate) struct Follows(pub(crate) Handle);

#[derive(Default)]
pub(crate) struct Thing {
    pub(crate) health: Option<Health>,
    pub(crate) gold: Option<Gold>,
    pub(crate) follows: Option<Follows>,
}

#[derive(Default)]
pub(crate) struct World {
    things: Vec<Option<Thing>>,
    saveables: Saveables,
}

pulse_core::arena_host!(World {
    saveables: saveables,
    arenas: { things: Thing },
    components: { Health: things.health, Gold: things.gold, Follows: things.follows },
});
