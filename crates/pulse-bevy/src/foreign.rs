//! Types that cannot derive `SaveData`, and get their class from the call that saves them.

use std::{
    any::{TypeId, type_name},
    collections::HashSet,
    marker::PhantomData,
};

use bevy_app::App;
use bevy_ecs::{entity::EntityMapper, prelude::*};
use pulse_core::{ModelError, SaveData, format::copy_by_serde};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{SaveAppExt, StandIn};

/// The class under which a type is stored that cannot derive `SaveData`. Make one with
/// [`save_class!`](crate::save_class).
pub trait ForeignClass: 'static {
    /// Its name.
    const NAME: &'static str;

    /// Its version.
    const VERSION: u32;

    /// Whether the derive would take them too.
    #[doc(hidden)]
    const IS_VALID: bool = is_class_name(Self::NAME.as_bytes()) && Self::VERSION > 0;
}

const fn is_class_name(name: &[u8]) -> bool {
    let mut at = 0;
    while at < name.len() {
        if name[at] == b' ' || name[at].is_ascii_control() {
            return false;
        }
        at += 1;
    }
    matches!(name.len(), 1..=255)
}

/// Names a class, as `#[save(class = "…", version = 2)]` does on a type of your own. It is for
/// [`save_foreign_component`](crate::SaveAppExt::save_foreign_component) and its like.
///
/// ```
/// # use pulse_bevy::prelude::*;
/// let first = save_class!("avian.Friction");
/// let second = save_class!("avian.Friction", version = 2);
/// ```
///
/// The name is checked when the game is compiled:
///
/// ```compile_fail
/// # use pulse_bevy::prelude::*;
/// let class = save_class!("two words");
/// ```
#[macro_export]
macro_rules! save_class {
    ($name:expr $(,)?) => {
        $crate::save_class!($name, version = 1)
    };
    ($name:expr, version = $version:expr $(,)?) => {{
        struct Class;

        impl $crate::ForeignClass for Class {
            const NAME: &'static str = $name;
            const VERSION: u32 = $version;
        }

        const _: () = ::core::assert!(
            <Class as $crate::ForeignClass>::IS_VALID,
            "a class name has 1 to 255 bytes and no whitespace, and a version is at least 1"
        );
        Class
    }};
}

/// The stand-in for a type that has serde. It is stored just as the type is.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Foreign<T, C> {
    value: T,
    #[serde(skip)]
    class: PhantomData<fn() -> C>,
}

impl<T, C> Foreign<T, C> {
    /// Names the stand-in for a class whose type has no name.
    pub(crate) fn with(_class: C) -> PhantomData<Self> {
        PhantomData
    }
}

impl<T: Serialize + DeserializeOwned + 'static, C: ForeignClass> SaveData for Foreign<T, C> {
    const CLASS: &'static str = C::NAME;
    const VERSION: u32 = C::VERSION;
}

impl<T: Component + Serialize + DeserializeOwned, C: ForeignClass> StandIn for Foreign<T, C> {
    type For = T;

    fn save(original: &T) -> Result<Self, ModelError> {
        Ok(Self { value: copy_by_serde(original)?, class: PhantomData })
    }

    fn load(self, _: Option<&T>, _: &World) -> Result<T, ModelError> {
        Ok(self.value)
    }

    fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        T::map_entities(&mut self.value, mapper);
    }
}

pub(crate) fn add_component<S: StandIn>(app: &mut App, _: PhantomData<S>) -> &mut App {
    assert!(
        S::For::relationship_accessor().is_none(),
        "`{}` is one side of a relationship, which only `save_relationship` can save",
        type_name::<S::For>()
    );
    if is_new::<S>(app) { app.save_component_as::<S>() } else { app }
}

pub(crate) fn add_resource<S: StandIn<For: Resource>>(
    app: &mut App,
    _: PhantomData<S>,
) -> &mut App {
    if is_new::<S>(app) { app.save_resource_as::<S>() } else { app }
}

/// Each use of `save_class!` is a type of its own, so the stand-in's type would not show a repeat.
#[derive(Resource, Default)]
struct Registered(HashSet<(TypeId, &'static str, u32)>);

fn is_new<S: StandIn>(app: &mut App) -> bool {
    let mut registered = app.world_mut().get_resource_or_init::<Registered>();
    registered.0.insert((TypeId::of::<S::For>(), S::CLASS, S::VERSION))
}
