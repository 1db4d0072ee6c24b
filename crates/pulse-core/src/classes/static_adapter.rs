//! Static models whose data is a type of the game that knows nothing of hooks.

use pulse_format::SaveData;

use super::{LoadContext, SaveContext};
use crate::base::{Host, ModelError, VisitHandles};

/// Saves a value that the world keeps, such as an engine's resource, as a static model.
///
/// The record has the class of [`Data`](Self::Data), so the migrations of that type apply. Such
/// models are loaded before all others.
///
/// ```
/// use pulse_core::StaticAdapter;
/// use pulse_hecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
///
/// #[derive(Clone, Default, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Weather")]
/// struct Weather(f32);
///
/// struct Sky;
///
/// impl StaticAdapter for Sky {
///     type Host = Hecs;
///     type Data = Weather;
///
///     fn save(cx: &mut SaveContext<Hecs>) -> Result<Weather, ModelError> {
///         Ok(cx.world().query::<&Weather>().iter().next().cloned().unwrap_or_default())
///     }
///
///     fn load(data: Weather, cx: &mut LoadContext<Hecs>) -> Result<(), ModelError> {
///         cx.world_mut().query_mut::<&mut Weather>().into_iter().for_each(|it| *it = data.clone());
///         Ok(())
///     }
/// }
///
/// # fn main() -> Result<(), SaveError> {
/// let manager = SaveManager::<Hecs>::builder().static_adapter::<Sky>("weather").build()?;
/// # Ok(()) }
/// ```
pub trait StaticAdapter: 'static {
    /// The kind of world that it works on.
    type Host: Host;

    /// What is stored. A new game, and a save that has no record of it, load its `Default`, unless
    /// this is a [`ResettingAdapter`].
    type Data: SaveData + Send + Sync;

    /// Where the data holds handles of objects, which are then stored as ids.
    const HANDLES: Option<VisitHandles<Self::Host, Self::Data>> = None;

    /// Whether the world has the value now. If not, a save has no record of it.
    fn exists(world: &<Self::Host as Host>::World) -> bool {
        let _ = world;
        true
    }

    /// Reads the value from the world.
    fn save(cx: &mut SaveContext<Self::Host>) -> Result<Self::Data, ModelError>;

    /// Gives the value to the world.
    fn load(data: Self::Data, cx: &mut LoadContext<Self::Host>) -> Result<(), ModelError>;
}

/// A [`StaticAdapter`] that knows itself how a game begins, so that its data needs no `Default`. Add
/// it with [`resetting_adapter`](crate::ManagerBuilder::resetting_adapter).
pub trait ResettingAdapter: StaticAdapter {
    /// Runs in place of `load` in a new game, and for a save that has no record of it.
    fn reset(cx: &mut LoadContext<Self::Host>) -> Result<(), ModelError>;
}
