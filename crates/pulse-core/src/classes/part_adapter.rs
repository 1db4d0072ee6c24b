//! The way to save a part that is not simply a component.

use pulse_format::SaveData;

use super::{LoadContext, Reads, SaveContext};
use crate::base::{Host, ModelError, VisitHandles};
use crate::live::Departed;

/// A part that is not simply a `SaveData` component: another crate's component, an asset handle,
/// or state that a subsystem keeps for each object.
///
/// ```
/// use pulse_hecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// use std::time::Duration;
///
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Cooldown")]
/// struct Cooldown(u64);
///
/// struct Cooldowns;
///
/// impl PartAdapter for Cooldowns {
///     type Host = Hecs;
///     type Data = Cooldown;
///
///     fn each_holder(&self, world: &hecs::World, visit: &mut dyn FnMut(hecs::Entity)) {
///         world.query::<hecs::Entity>().with::<&Duration>().iter().for_each(visit);
///     }
///
///     fn save(&self, cx: &mut SaveContext<Hecs>) -> Result<Option<Cooldown>, ModelError> {
///         Ok(Some(Cooldown(cx.get::<Duration>()?.as_secs())))
///     }
///
///     fn load(&self, data: Option<Cooldown>, cx: &mut LoadContext<Hecs>) -> Result<(), ModelError> {
///         match data {
///             Some(Cooldown(seconds)) => cx.insert(Duration::from_secs(seconds)),
///             None => cx.remove::<Duration>(),
///         }
///         Ok(())
///     }
/// }
///
/// # fn main() -> Result<(), SaveError> {
/// let manager = SaveManager::<Hecs>::builder().part_adapter(Cooldowns).build()?;
/// # Ok(()) }
/// ```
pub trait PartAdapter: Send + Sync + 'static {
    /// The kind of world that it works on.
    type Host: Host;

    /// What is stored. It refers to other objects by [`SaveId`](crate::SaveId), or by the handles
    /// that [`HANDLES`](Self::HANDLES) visits.
    type Data: SaveData + Send + Sync;

    /// Where the data holds handles of other objects, which are then stored as ids.
    const HANDLES: Option<VisitHandles<Self::Host, Self::Data>> = None;

    /// Whether it is loaded after the models and the hierarchy, and so has the last word on them.
    const AFTER_MODELS: bool = false;

    /// Whether a load has to give it to every holder, as when a library replaces all its state at once.
    /// Otherwise a rewind passes over the objects that are as the checkpoint has them.
    const LOADS_ALL_HOLDERS: bool = false;

    /// Whether a host saves it for every game, unasked. A new release of the host can bring such a
    /// part, so it is in no schema lock, and a save from before it existed counts as complete.
    #[doc(hidden)]
    const IS_BUILT_IN: bool = false;

    /// Visits every object that may have this part. Dead ones and repeats are passed over.
    fn each_holder(
        &self,
        world: &<Self::Host as Host>::World,
        visit: &mut dyn FnMut(<Self::Host as Host>::Object),
    );

    /// Whether [`each_holder`](Self::each_holder) would visit a live object, if that can be told at
    /// once. Leaving or entering a scope then costs nothing for the holders outside it.
    fn is_holder(
        &self,
        world: &<Self::Host as Host>::World,
        object: <Self::Host as Host>::Object,
    ) -> Option<bool> {
        let _ = (world, object);
        None
    }

    /// The part of one object, or `None` if there is nothing to save.
    fn save(&self, cx: &mut SaveContext<Self::Host>) -> Result<Option<Self::Data>, ModelError>;

    /// Gives an object its part. `None` is for a holder that had none when it was saved.
    fn load(
        &self,
        data: Option<Self::Data>,
        cx: &mut LoadContext<Self::Host>,
    ) -> Result<(), ModelError>;

    /// Lets an adapter that keeps state beside the world drop that of the objects which have left.
    ///
    /// It runs whenever the manager has dealt with what came and went: in every tick, on entering a
    /// scope, before a save and at the end of a load. `departed` has those that have left since the
    /// last call, with or without this part. It must not spawn or despawn saveable objects.
    fn keep_up(&self, world: &mut <Self::Host as Host>::World, departed: &[Departed<Self::Host>]) {
        let _ = (world, departed);
    }

    /// All that [`save`](Self::save) reads. With `None`, every holder is saved anew each time.
    /// A watcher must also visit an object that loses the part and keeps its components.
    fn reads(&self) -> Option<Reads<Self::Host>> {
        None
    }
}
