//! Saving a type that has `Reflect` and no serde.
//!
//! A value is decoded on the worker, where no asset handle can be made. So what is stored is not the
//! type but a [`Tree`], which is written and read as serde's derive would do it for the type.
//!
//! | File | Job |
//! | --- | --- |
//! | `plan` | what a type consists of, worked out once |
//! | `tree` | a value's saved fields, taken from the value |
//! | `write`, `read` | a tree to serde, and back |
//! | `build` | a value from a tree |
//! | `keep` | the fields that a load leaves as they were |

mod build;
mod keep;
mod plan;
mod read;
mod tree;
mod write;

use std::{any::type_name, marker::PhantomData};

use bevy_ecs::{entity::EntityMapper, prelude::*};
use bevy_reflect::{FromReflect, GetTypeRegistration};
use pulse_core::{ModelError, SaveData};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeSeed};

use self::{plan::Type, tree::Tree};
use crate::{ForeignClass, StandIn};

/// The stand-in for a type that has `Reflect`.
pub(crate) struct Reflected<T, C> {
    tree: Tree,
    types: PhantomData<fn(T, C)>,
}

impl<T, C> Reflected<T, C> {
    /// Names the stand-in for a class whose type has no name.
    pub(crate) fn with(_class: C) -> PhantomData<Self> {
        PhantomData
    }
}

impl<T: GetTypeRegistration, C> Serialize for Reflected<T, C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write::Typed(Type::of::<T>(), &self.tree).serialize(serializer)
    }
}

impl<'de, T: GetTypeRegistration, C> Deserialize<'de> for Reflected<T, C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { tree: Type::of::<T>().deserialize(deserializer)?, types: PhantomData })
    }
}

impl<T: GetTypeRegistration, C: ForeignClass> SaveData for Reflected<T, C> {
    const CLASS: &'static str = C::NAME;
    const VERSION: u32 = C::VERSION;

    fn can_change_unseen() -> bool {
        Type::of::<T>().is_planned_with_atomics()
    }
}

impl<T, C> StandIn for Reflected<T, C>
where
    T: Component + FromReflect + GetTypeRegistration,
    C: ForeignClass,
{
    type For = T;

    fn save(original: &T) -> Result<Self, ModelError> {
        Ok(Self { tree: Tree::of(Type::of::<T>(), original)?, types: PhantomData })
    }

    fn load(self, current: Option<&T>, world: &World) -> Result<T, ModelError> {
        let current = current.map(T::as_partial_reflect);
        let value = build::value(Type::of::<T>(), self.tree, current, world)?;
        T::take_from_reflect(value).map_err(|_| build::cannot_make(type_name::<T>()))
    }

    fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        self.tree.map_entities(mapper);
    }

    fn keep_unsaved_of(loaded: &mut T, previous: &mut T) {
        // Reflection cannot reach an ignored field, so the saved ones go into the old value instead.
        if keep::assign_saved_fields(Type::of::<T>(), previous, loaded).is_some() {
            std::mem::swap(loaded, previous);
        }
    }
}
