//! A world of arenas that adds methods of its own to the host that is written for it.

use pulse_core::Host;
use pulse_core::arenas::{ArenaWorld, Handle, Saveables};

#[derive(Default)]
struct World {
    names: Vec<Option<&'static str>>,
    saveables: Saveables,
    /// Each child, with its parent.
    parents: Vec<(Handle, Handle)>,
}

pulse_core::arena_host!(World {
    saveables: saveables,
    arenas: { names: &'static str },
    host: {
        fn children(world: &Self, object: Handle) -> Vec<Handle> {
            let pairs = world.parents.iter().filter(|(_, parent)| *parent == object);
            pairs.map(|(child, _)| *child).collect()
        }

        fn set_parent(world: &mut Self, child: Handle, parent: Option<Handle>) {
            world.parents.retain(|(other, _)| *other != child);
            world.parents.extend(parent.map(|parent| (child, parent)));
        }
    },
});

#[test]
fn a_despawned_object_takes_its_children_along_and_leaves_its_parent() {
    let mut world = World::default();
    let [ship, cart, wheel] = ["ship", "cart", "wheel"].map(|name| world.add(name, None));
    World::set_parent(&mut world, cart, Some(ship));
    World::set_parent(&mut world, wheel, Some(cart));

    World::despawn(&mut world, cart);
    assert_eq!(world.names, [Some("ship"), None, None]);
    assert_eq!(world.parents, []);
}
