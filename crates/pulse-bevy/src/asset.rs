//! Asset handles in a form that means the same in the next run.

use std::{any::type_name, fmt, marker::PhantomData};

use bevy_asset::{Asset, AssetPath, AssetServer, Handle, uuid::Uuid};
use bevy_ecs::prelude::*;
use pulse_core::ModelError;
use serde::{Deserialize, Serialize};

/// An asset handle as its path, for a field of a [`StandIn`](crate::StandIn).
///
/// ```
/// # use {bevy_asset::prelude::*, bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Asset, bevy_reflect::TypePath)] struct Image;
/// #[derive(Component, Clone)]
/// struct Portrait(Handle<Image>);
///
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Portrait")]
/// struct SavedPortrait(SavedHandle<Image>);
///
/// impl StandIn for SavedPortrait {
///     type For = Portrait;
///
///     fn save(portrait: &Portrait) -> Result<Self, ModelError> {
///         Ok(Self(SavedHandle::new(&portrait.0)))
///     }
///
///     fn load(self, current: Option<&Portrait>, world: &World) -> Result<Portrait, ModelError> {
///         Ok(Portrait(self.0.load(current.map(|it| &it.0), world)?))
///     }
/// }
/// # fn main() {}
/// ```
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct SavedHandle<A> {
    source: Source,
    #[serde(skip)]
    asset: PhantomData<fn() -> A>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Source {
    /// The game made the asset while it ran.
    #[default]
    Code,
    /// With its asset source and label.
    Path(String),
    Uuid(String),
}

impl<A: Asset> SavedHandle<A> {
    /// Notes the path of a handle, or its UUID. An asset that was made in code has neither.
    pub fn new(handle: &Handle<A>) -> Self {
        let source = match handle {
            Handle::Uuid(uuid, _) => Source::Uuid(uuid.to_string()),
            Handle::Strong(_) => {
                handle.path().map_or(Source::Code, |it| Source::Path(it.to_string()))
            }
        };
        Self { source, asset: PhantomData }
    }

    /// The handle, whose asset begins to load. For an asset that was made in code it is `current`,
    /// which the level or the spawner has made again, or else the default handle.
    pub fn load(
        &self,
        current: Option<&Handle<A>>,
        world: &World,
    ) -> Result<Handle<A>, ModelError> {
        let path = match &self.source {
            Source::Code => return Ok(current.cloned().unwrap_or_default()),
            Source::Uuid(uuid) => {
                return Ok(Uuid::parse_str(uuid).map_err(ModelError::new)?.into());
            }
            Source::Path(path) => path,
        };
        let refusal = |why: &dyn fmt::Display| {
            ModelError::new(format!("cannot load the `{}` at {path:?}: {why}", type_name::<A>()))
        };
        let server = world.get_resource::<AssetServer>();
        let server = server.filter(|_| world.contains_resource::<bevy_asset::Assets<A>>());
        let server =
            server.ok_or_else(|| refusal(&"the app has no such assets; call `init_asset`"))?;
        Ok(server.load(AssetPath::try_parse(path).map_err(|why| refusal(&why))?.into_owned()))
    }
}

impl<A> Clone for SavedHandle<A> {
    fn clone(&self) -> Self {
        Self { source: self.source.clone(), asset: PhantomData }
    }
}

/// Stands for an asset that was made in code.
impl<A> Default for SavedHandle<A> {
    fn default() -> Self {
        Self { source: Source::Code, asset: PhantomData }
    }
}

impl<A> fmt::Debug for SavedHandle<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SavedHandle").field(&self.source).finish()
    }
}
