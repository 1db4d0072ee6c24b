//! A host over arenas of every sort at once, held to the same checks as an engine.

use pulse_core::arenas::{ArenaWorld, Handle, Saveables};
use pulse_core::conformance::Rig;
use pulse_core::{SaveData, Saveable};
use serde::{Deserialize, Serialize};
use slotmap::{DenseSlotMap, SlotMap};

slotmap::new_key_type! {
    struct SparseKey;
    struct DenseKey;
}

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "slots.Count")]
struct Count(u32);

#[derive(Clone)]
struct Gold(u32);

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "slots.Link")]
struct Link(Handle);

/// The number only makes a type of its own for each arena.
#[derive(Default)]
struct Thing<const ARENA: u8> {
    count: Option<Count>,
    gold: Option<Gold>,
    link: Option<Link>,
}

#[derive(Default)]
struct World {
    sparse: SlotMap<SparseKey, Thing<0>>,
    dense: DenseSlotMap<DenseKey, Thing<1>>,
    list: Vec<Option<Thing<2>>>,
    saveables: Saveables,
    spawn_count: u32,
}

pulse_core::arena_host!(World {
    saveables: saveables,
    arenas: { sparse[SparseKey]: Thing<0>, dense[DenseKey]: Thing<1>, list: Thing<2> },
    components: {
        Count: sparse.count | dense.count | list.count,
        Gold: sparse.gold | dense.gold | list.gold,
        Link: sparse.link | dense.link | list.link,
    },
});

impl Rig for World {
    type Host = Self;
    type Count = Count;
    type Gold = Gold;
    type Link = Link;

    const HAS_ACTORS: bool = false;

    fn world() -> Self {
        Self::default()
    }

    // The first two objects share an arena, so that the checks see a slot being used again.
    fn spawn(world: &mut Self, saveable: Option<Saveable>) -> Handle {
        world.spawn_count += 1;
        match world.spawn_count % 4 {
            1 | 2 => Self::handle(world.add(Thing::<0>::default(), saveable)),
            3 => Self::handle(world.add(Thing::<1>::default(), saveable)),
            _ => world.add(Thing::<2>::default(), saveable),
        }
    }
}

pulse_core::conformance_tests!(World, Count, Gold, Link: Handle, without actors);
