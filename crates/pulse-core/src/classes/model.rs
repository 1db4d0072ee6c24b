//! Models: typed values that capture an object's state and give it back.

use std::marker::PhantomData;

use pulse_format::SaveData;
use serde::{Deserialize, Serialize};

use super::{LoadContext, Reads, SaveContext, Sweep};
use crate::base::{Host, ModelError, ModelResult, Saveable, Step, Timeout};
use crate::settings::STOCK_CLASS;

/// Captures the state of an object, or as a static model that of the whole game, and gives it back.
///
/// The manager keeps one model for each object, so a `#[serde(skip)]` field lasts from one save or
/// load to the next.
///
/// ```
/// use pulse_hecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
///
/// struct Chest {
///     gold: u32,
/// }
///
/// #[derive(Default, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Chest")]
/// struct ChestModel {
///     gold: u32,
/// }
///
/// impl SaveModel for ChestModel {
///     type Host = Hecs;
///
///     fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
///         self.gold = cx.get::<Chest>()?.gold;
///         Ok(Step::Done)
///     }
///
///     fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
///         cx.get_mut::<Chest>()?.gold = self.gold;
///         Ok(Step::Done)
///     }
/// }
/// # fn main() {}
/// ```
#[allow(unused_variables)]
pub trait SaveModel: SaveData + Default + Send + Sync {
    /// The kind of world that it works on.
    type Host: Host;

    /// Classes with a higher priority are saved and loaded first. Equal ones go by name.
    const PRIORITY: i32 = 0;

    /// Whether a load waits for each pending hook of this class before it calls the next.
    const BLOCKING: bool = false;

    /// Copies state from the world into the model.
    fn save(&mut self, cx: &mut SaveContext<Self::Host>) -> ModelResult;

    /// Copies state from the model into the world. The objects of the save exist by now, and have
    /// their parts.
    fn load(&mut self, cx: &mut LoadContext<Self::Host>) -> ModelResult;

    /// Runs once, when the model is created. A load then replaces its saved fields. For a static
    /// model it runs when the manager next sees the world: at a tick, `sync`, save or load.
    fn initialize(&mut self, cx: &mut SaveContext<Self::Host>) -> Result<(), ModelError> {
        Ok(())
    }

    /// Runs just before [`save`](Self::save).
    fn before_save(&mut self, cx: &mut SaveContext<Self::Host>) -> ModelResult {
        Ok(Step::Done)
    }

    /// Runs once the model is encoded, which is before the file is written.
    fn after_save(&mut self, cx: &mut SaveContext<Self::Host>) -> ModelResult {
        Ok(Step::Done)
    }

    /// Runs when the model holds its loaded fields, before any part or model is applied.
    fn before_load(&mut self, cx: &mut LoadContext<Self::Host>) -> ModelResult {
        Ok(Step::Done)
    }

    /// Runs when every part and model is applied and the hierarchy stands.
    fn after_load(&mut self, cx: &mut LoadContext<Self::Host>) -> ModelResult {
        Ok(Step::Done)
    }

    /// How long a hook of this model may stay pending.
    fn timeout(&self) -> Timeout {
        Timeout::Default
    }

    /// All that the save hooks read. On a host that tracks changes, they then run only when some
    /// of that has changed. With `None` they always run.
    fn reads() -> Option<Reads<Self::Host>> {
        None
    }

    /// For a host's built-in model: offers what `save` would make for each object, in one walk
    /// through the world. The hooks run for those that it leaves out.
    #[doc(hidden)]
    fn sweep(sweep: &mut Sweep<Self>) {}

    /// For a host's built-in model: does what `load` would for each object, where that is only to
    /// overwrite components, and says so in `is_done`. The hook runs for the others.
    #[doc(hidden)]
    fn load_in_place(
        world: &mut <Self::Host as Host>::World,
        objects: &[<Self::Host as Host>::Object],
        models: &[&Self],
        is_done: &mut [bool],
    ) {
    }
}

impl Saveable {
    /// Chooses its model class, ahead of every factory.
    #[must_use]
    pub fn with_model<M: SaveModel>(self) -> Self {
        self.edited(|placement| placement.model = Some(M::CLASS.into()))
    }
}

/// The model of an object that nothing chose one for. It has no data; the parts are saved anyway.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct StockModel<H> {
    #[serde(skip)]
    host: PhantomData<fn() -> H>,
}

impl<H> Default for StockModel<H> {
    fn default() -> Self {
        Self { host: PhantomData }
    }
}

impl<H: Host> SaveData for StockModel<H> {
    const CLASS: &'static str = STOCK_CLASS;
}

impl<H: Host> SaveModel for StockModel<H> {
    type Host = H;

    fn save(&mut self, _: &mut SaveContext<H>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<H>) -> ModelResult {
        Ok(Step::Done)
    }

    fn reads() -> Option<Reads<H>> {
        Some(Reads::nothing())
    }
}
