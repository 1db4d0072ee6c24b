//! Static models whose data is a type of the game that knows nothing of hooks.

use std::any::Any;
use std::collections::BTreeMap;

use pulse_format::{Encoded, Limits};

use crate::cache::Pool;
use crate::load::Values;
use crate::part::{STORE_AN_ID, Stowage};
use crate::{
    Hook, Host, LoadContext, ModelError, ModelResult, SaveContext, SaveData, SaveError, SaveId,
    Step, Timeout, VisitHandles,
};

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

    /// What is stored. A new game, and a save that has no record of it, load its default.
    type Data: SaveData + Default + Send + Sync;

    /// Where the data holds handles of objects, which are then stored as ids.
    const HANDLES: Option<VisitHandles<Self::Host, Self::Data>> = None;

    /// Reads the value from the world.
    fn save(cx: &mut SaveContext<Self::Host>) -> Result<Self::Data, ModelError>;

    /// Gives the value to the world.
    fn load(data: Self::Data, cx: &mut LoadContext<Self::Host>) -> Result<(), ModelError>;
}

pub(crate) fn new_pool<A: StaticAdapter>() -> Box<dyn Pool<A::Host>> {
    Box::new(Adapted::<A> { values: BTreeMap::new() })
}

struct Adapted<A: StaticAdapter> {
    values: BTreeMap<usize, InTransit<A::Data>>,
}

/// A value between a hook and the file. Its handles are in their stored form.
#[derive(Default)]
struct InTransit<T> {
    data: T,
    saved: Stowage,
    loaded: Vec<SaveId>,
}

impl<A: StaticAdapter> Pool<A::Host> for Adapted<A> {
    fn detached(&self) -> Box<dyn Any> {
        Box::new(())
    }

    fn create(&mut self, _: Option<Box<dyn Any>>) -> usize {
        let index = (0..).find(|index| !self.values.contains_key(index)).unwrap_or_default();
        self.values.insert(index, InTransit::default());
        index
    }

    fn remove(&mut self, index: usize) {
        self.values.remove(&index);
    }

    fn get(&self, _: usize) -> Option<&dyn Any> {
        None
    }

    fn get_mut(&mut self, _: usize) -> Option<&mut dyn Any> {
        None
    }

    fn timeout(&self, _: usize) -> Timeout {
        Timeout::Default
    }

    fn save_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut SaveContext<A::Host>,
    ) -> ModelResult {
        if let (Some(value), Hook::Save) = (self.values.get_mut(&index), hook) {
            *value = InTransit { data: A::save(cx)?, ..InTransit::default() };
            value.saved.stow(&mut value.data, A::HANDLES, cx);
        }
        Ok(Step::Done)
    }

    fn load_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut LoadContext<A::Host>,
    ) -> ModelResult {
        if let (Some(value), Hook::Load) = (self.values.get_mut(&index), hook) {
            let InTransit { mut data, loaded, .. } = std::mem::take(value);
            if let Some(visit) = A::HANDLES {
                visit(&mut data, &mut |handle| *handle = cx.unstow(*handle, &loaded));
            }
            A::load(data, cx)?;
        }
        Ok(Step::Done)
    }

    fn fill(&mut self, index: usize, values: &mut Values, position: usize) {
        if let Some((value, data)) = self.values.get_mut(&index).zip(values.take(position)) {
            value.data = data;
        }
    }

    fn refer(&mut self, index: usize, references: &[SaveId]) {
        self.values.entry(index).and_modify(|value| value.loaded = references.to_vec());
    }

    fn encode_alone(&self, index: usize, limits: &Limits) -> Result<Option<Encoded>, SaveError> {
        let Some(value) = self.values.get(&index) else { return Ok(None) };
        let fix = A::HANDLES.map_or(STORE_AN_ID, |_| A::Host::HOW_TO_DECLARE_HANDLES);
        value.saved.encode::<A::Host, _>(&value.data, limits, fix)
    }
}
