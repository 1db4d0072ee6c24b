//! The checks that every [`Stage`] must pass: each method's contract, whole scenes that are saved
//! and loaded, and random levels in which a load must change no bit of any later tick.
//!
//! Implement [`Rig`] for a headless world of the engine, and call [`run`] from a test.

mod behaviour;
mod contract;
mod law;
mod random;
mod scenes;

use std::ops::Range;

use crate::{Pose, SaveId, Slots, Stage, load_interactive_game, save_interactive_game};

/// A world that the checks can build scenes in. Its `Default` is empty.
pub trait Rig: Default {
    /// The stage's [`Stage::Node`].
    type Node: Copy + Eq + std::hash::Hash + std::fmt::Debug;

    /// Whether [`save`](Self::save) also covers the pose and physics of objects that nothing is
    /// carrying. If not, the checks put those back themselves, as a game's own save would.
    const SAVES_FREE_OBJECTS: bool = false;

    /// A view of the world, in which overlaps reflect every change made so far.
    fn stage(&mut self) -> impl Stage<Node = Self::Node>;

    /// Adds a visible, named node. If it becomes an actor or a carriable object, its id will be
    /// [`SaveId::from_name`] of its name, which is then in lower case.
    fn spawn(&mut self, parent: Option<Self::Node>, name: &str, pose: Pose) -> Self::Node;

    /// Removes a node and everything under it.
    fn despawn(&mut self, node: Self::Node);

    /// Gives a node a box around its origin.
    fn add_box(&mut self, node: Self::Node, half_extents: [f32; 3]);

    /// Lets a node be carried, and gives it a body that is simulating or not. The checks expect no
    /// gravity.
    fn make_carriable(&mut self, node: Self::Node, id: SaveId, simulating: bool);

    /// Makes a node that has a box a [`Rider`](crate::Rider), with the default settings. It is called
    /// only for a stage that has [contacts](Stage::contacts), as is the next.
    fn make_rider(&mut self, node: Self::Node, id: SaveId) {
        panic!("the stage has contacts, so the rig has to make {node:?} the rider {id}");
    }

    /// Makes a node that has a box an obstacle.
    fn make_obstacle(&mut self, node: Self::Node) {
        panic!("the stage has contacts, so the rig has to make {node:?} an obstacle");
    }

    /// Whether physics would move the node now.
    fn is_simulating(&mut self, node: Self::Node) -> bool;

    /// The target named by the mark that [`Stage::attach`] leaves.
    fn attached_to(&mut self, node: Self::Node) -> Option<Self::Node>;

    /// Saves the world into `slots`. Override this and [`load`](Self::load) to check another way of
    /// saving, such as a save manager.
    fn save(&mut self, slots: &Slots) {
        save_interactive_game(&mut self.stage(), slots, None).unwrap();
    }

    /// Loads what [`save`](Self::save) wrote, in this world or another.
    fn load(&mut self, slots: &Slots) {
        load_interactive_game(&mut self.stage(), slots, None).unwrap().expect("there is a save");
    }
}

/// Runs every check, each in worlds of its own.
///
/// # Panics
///
/// At the first check that fails.
pub fn run<R: Rig>() {
    contract::run::<R>();
    scenes::run::<R>();
    if has_contacts::<R>() {
        behaviour::run::<R>();
    }
    check_law::<R>(0..16);
}

/// Checks, for each seed, that saving and loading change no later tick. [`run`] tries a few seeds.
///
/// A seed gives a room of linked definitions, crates and riders, and then inputs, frame lengths and a
/// moment to save. The save is loaded
/// into a fresh level, into one that begins play only afterwards, and into one that has played on.
///
/// # Panics
///
/// At the first difference, naming the seed.
pub fn check_law<R: Rig>(seeds: Range<u64>) {
    seeds.for_each(law::check::<R>);
}

fn has_contacts<R: Rig>() -> bool {
    R::default().stage().contacts().is_some()
}

fn at(translation: [f32; 3]) -> Pose {
    Pose { translation, ..Pose::IDENTITY }
}

/// A cube of side one that can be carried. Its id comes from `name`.
fn spawn_crate<R: Rig>(rig: &mut R, name: &str, position: [f32; 3], simulating: bool) -> R::Node {
    let node = rig.spawn(None, name, at(position));
    rig.add_box(node, [0.5; 3]);
    rig.make_carriable(node, SaveId::from_name(name), simulating);
    node
}
