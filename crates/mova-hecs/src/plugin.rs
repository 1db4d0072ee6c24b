//! The bridge into a Pulse manager's saves. [`mova_interact::manager`] has its logic.

use std::ops::Deref;

use hecs::{Entity, World};
use mova_interact::{Pose, Runtime, Stage, manager};
use pulse_hecs::Hecs;
use pulse_hecs::pulse_core::{ManagerBuilder, Plugin};

use crate::{Body, HecsStage, stage};

/// Puts every interactive, and every saveable entity's [`Body`], into a manager's saves.
///
/// An actor that plays under the id of its `Saveable` is saved in that object's record, and comes
/// and goes with its scope. The others are saved together.
///
/// ```
/// use mova_hecs::MovaSavePlugin;
/// use pulse_hecs::prelude::*;
///
/// let manager = SaveManager::<Hecs>::builder().plugin(MovaSavePlugin).build()?;
/// # Ok::<(), SaveError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MovaSavePlugin;

impl Plugin<Hecs> for MovaSavePlugin {
    fn register(self, builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
        manager::register::<OnHecs>(builder.part::<Body>())
    }
}

struct OnHecs;

impl manager::Engine for OnHecs {
    type Host = Hecs;

    fn stage(world: &mut World) -> impl Stage<Node = Entity> {
        HecsStage::new(world)
    }

    fn runtime(world: &World) -> Option<impl Deref<Target = Runtime<Entity>>> {
        stage::runtime(world)
    }

    fn look(world: &World, node: Entity) -> Option<(Pose, bool)> {
        stage::look(world, node)
    }
}
