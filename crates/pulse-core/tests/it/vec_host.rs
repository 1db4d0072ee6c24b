//! The example host over plain `Vec`s, held to the same checks as an engine.

#[path = "../../examples/vec_host/world.rs"]
mod world;

use pulse_core::Saveable;
use pulse_core::arenas::{ArenaWorld, Handle};
use pulse_core::conformance::Rig;
use world::{Follows, Gold, Health, Thing, World};

impl Rig for World {
    type Host = Self;
    type Count = Health;
    type Gold = Gold;
    type Link = Follows;

    const HAS_ACTORS: bool = false;

    fn world() -> Self {
        Self::default()
    }

    fn spawn(world: &mut Self, saveable: Option<Saveable>) -> Handle {
        world.add(Thing::default(), saveable)
    }
}

pulse_core::conformance_tests!(World, Health, Gold, Follows: Handle, without actors);

#[test]
fn a_game_that_depends_on_order_goes_on_as_it_would_have() {
    pulse_core::conformance::order::a_game_that_depends_on_order_goes_on_as_it_would_have::<World>(
    );
}
