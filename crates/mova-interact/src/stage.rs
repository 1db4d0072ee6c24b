use std::{collections::BTreeSet, fmt::Debug, hash::Hash};

use pulse_format::SaveId;

use crate::{Contacts, Pose, Runtime};

/// What Mova asks of an engine.
///
/// A stage is a thin view of the engine's world, made whenever it is needed. Implementing it gives
/// the type every method of [`Mova`](crate::Mova). The `conformance` feature has the checks that an
/// implementation must pass.
///
/// Any method can be given a node that has been despawned. Reading one answers `None`, and writing
/// to one does nothing.
pub trait Stage {
    /// The engine's handle for a thing in the scene. A despawned one is never reused.
    type Node: Copy + Eq + Hash + Debug;

    /// The world's one [`Runtime`], which starts out as its `Default`.
    ///
    /// It is moved out while Mova works, so the other methods must not rely on it.
    fn runtime_mut(&mut self) -> &mut Runtime<Self::Node>;

    /// The first child of `parent` that is called `name`. Targets are found one such step at a time.
    fn find_child(&self, parent: Self::Node, name: &str) -> Option<Self::Node>;

    /// The names that [`find_child`](Self::find_child) would accept, for the hint in an error.
    fn child_names(&self, parent: Self::Node) -> Vec<String>;

    /// The node that the pose of `node` is relative to, or `None` for the world.
    fn parent(&self, node: Self::Node) -> Option<Self::Node>;

    /// The pose, with the very bits that were last set. `None` only if the node is gone.
    fn pose(&self, node: Self::Node) -> Option<Pose>;

    /// Sets the pose relative to the parent.
    fn set_pose(&mut self, node: Self::Node, pose: Pose);

    /// Whether the node itself is shown, whatever its ancestors are.
    fn visible(&self, node: Self::Node) -> Option<bool>;

    /// Shows or hides the node.
    fn set_visible(&mut self, node: Self::Node, visible: bool);

    /// Every object that can be carried and touches the volume of `target`, in any order.
    ///
    /// Each lift that starts asks this, so answer from an [index](crate::space::BoundsIndex).
    fn overlaps(&mut self, target: Self::Node) -> Vec<(SaveId, Self::Node)>;

    /// The object that can be carried and has this id, if it has spawned.
    fn find_carriable(&mut self, id: SaveId) -> Option<Self::Node>;

    /// Those of these objects that have spawned, in any order. Each tick asks for the objects that are
    /// away with their carriers, so an engine that has to search does it here in one pass.
    fn find_carriables(&mut self, ids: &BTreeSet<SaveId>) -> Vec<(SaveId, Self::Node)> {
        ids.iter().filter_map(|&id| Some((id, self.find_carriable(id)?))).collect()
    }

    /// Marks `object` as held by `target`, for the game to see.
    ///
    /// The object keeps its parent: Mova moves it along through [`set_pose`](Self::set_pose). So
    /// it stays in its own level, and whatever else saves its pose and parent saves the truth.
    fn attach(&mut self, object: Self::Node, target: Self::Node);

    /// Removes the mark that [`attach`](Self::attach) left.
    fn detach(&mut self, object: Self::Node);

    /// Stops physics from moving `object`, and answers whether it was doing so.
    fn park_physics(&mut self, object: Self::Node) -> bool;

    /// Ends the parking. `simulating` is what [`park_physics`](Self::park_physics) answered when
    /// the object was first picked up, which may have been in an earlier run of the game.
    fn resume_physics(&mut self, object: Self::Node, simulating: bool);

    /// The stage as a finder of riders and obstacles: `Some(self)`, if it implements [`Contacts`].
    ///
    /// With `None`, a definition that names a platform or reacts to obstacles cannot begin play.
    fn contacts(&mut self) -> Option<&mut dyn Contacts<Self::Node>> {
        None
    }

    /// The id under which a save manager would keep a record of `node`. Only an engine with a
    /// bridge to Pulse answers this.
    fn record_id(&self, node: Self::Node) -> Option<SaveId> {
        let _ = node;
        None
    }
}

/// Reads a node's pose and visibility, which is all that saving needs of a world.
pub(crate) fn look<S: Stage>(stage: &S) -> impl Fn(S::Node) -> Option<(Pose, bool)> {
    |node| Some((stage.pose(node)?, stage.visible(node)?))
}
