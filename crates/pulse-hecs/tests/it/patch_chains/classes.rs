//! The pool of types. A game is made up as the test runs, so it reaches them through tables.

use std::collections::BTreeMap;

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{PatchError, SavedObject, SavedStatics};
use serde::{Deserialize, Serialize};

use super::design::Id;
use crate::release::Builder;

const NAMES: [&str; 14] = [
    "chain.A", "chain.B", "chain.C", "chain.D", "chain.E", "chain.F", "chain.G", "chain.H",
    "chain.I", "chain.J", "chain.W", "chain.X", "chain.Y", "chain.Z",
];
pub(super) const PART_CLASSES: std::ops::Range<usize> = 0..10;
pub(super) const STATIC_CLASSES: std::ops::Range<usize> = 10..14;
pub(super) const LAST_VERSION: u32 = 2;

/// Each version stores its numbers with another offset, so that a migration that is skipped shows.
const OFFSET: u32 = 1000;

/// What any of the types holds, by field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Content<Handle = Entity> {
    pub(super) numbers: BTreeMap<Id, u32>,
    pub(super) handles: BTreeMap<Id, Handle>,
    pub(super) ids: BTreeMap<Id, SaveId>,
}

impl Default for Content {
    fn default() -> Self {
        Self { numbers: BTreeMap::new(), handles: BTreeMap::new(), ids: BTreeMap::new() }
    }
}

impl<Handle: Clone> Content<Handle> {
    pub(super) fn append(&mut self, other: Self) {
        self.numbers.extend(other.numbers);
        self.handles.extend(other.handles);
        self.ids.extend(other.ids);
    }

    pub(super) fn only(&self, fields: &[Id]) -> Self {
        let mut kept = self.clone();
        kept.numbers.retain(|field, _| fields.contains(field));
        kept.handles.retain(|field, _| fields.contains(field));
        kept.ids.retain(|field, _| fields.contains(field));
        kept
    }

    pub(super) fn raised_by(mut self, amount: u32) -> Self {
        for number in self.numbers.values_mut() {
            *number = number.wrapping_add(amount);
        }
        self
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Stored<const CLASS: usize, const VERSION: u32>(Content);

impl<const C: usize, const V: u32> Stored<C, V> {
    fn new(content: Content) -> Self {
        Self(content.raised_by(OFFSET * V))
    }

    fn content(&self) -> Content {
        self.0.clone().raised_by((OFFSET * V).wrapping_neg())
    }
}

impl<const C: usize, const V: u32> SaveData for Stored<C, V> {
    const CLASS: &'static str = NAMES[C];
    const VERSION: u32 = V;
}

impl<const C: usize, const V: u32> SaveModel for Stored<C, V> {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

/// One type of the pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Type {
    pub(super) class: usize,
    pub(super) version: u32,
}

impl Type {
    pub(super) fn name(self) -> &'static str {
        NAMES[self.class]
    }

    pub(super) fn as_part(self) -> &'static dyn PartType {
        macro_rules! table {
            ($($class:literal)*) => { [$([&Table::<$class, 1> as &dyn PartType, &Table::<$class, 2>]),*] };
        }
        table!(0 1 2 3 4 5 6 7 8 9)[self.class][self.version as usize - 1]
    }

    pub(super) fn as_static(self) -> &'static dyn StaticType {
        macro_rules! table {
            ($($class:literal)*) => { [$([&Table::<$class, 1> as &dyn StaticType, &Table::<$class, 2>]),*] };
        }
        table!(10 11 12 13)[self.class - STATIC_CLASSES.start][self.version as usize - 1]
    }

    /// A migration that keeps these fields. It is untyped, or each pair of types would be compiled.
    pub(super) fn migration_to(self, new: Self, fields: Vec<Id>) -> Migration {
        let shift = (OFFSET * new.version).wrapping_sub(OFFSET * self.version);
        Migration::over_value(
            (self.name(), self.version),
            (new.name(), new.version),
            move |value| {
                // The lock tries it on made-up values, whose numbers are no valid handles.
                *value = Value::of(&value.to::<Content<u64>>()?.only(&fields).raised_by(shift))?;
                Ok(())
            },
        )
    }
}

type Outcome<T = ()> = Result<T, PatchError>;
type EditObject = Box<dyn Fn(Content, &mut SavedObject<'_>) -> Outcome + Send + Sync>;
type EditStatics = Box<dyn Fn(Content, &mut SavedStatics<'_>) -> Outcome + Send + Sync>;

pub(super) trait PartType {
    fn register(&self, builder: Builder, follows_level: bool) -> Builder;
    fn get(&self, world: &World, entity: Entity) -> Option<Content>;
    fn set(&self, world: &mut World, entity: Entity, content: Option<Content>);
    fn patch(&self, name: &str, edit: EditObject) -> SavePatch;
    fn take(&self, object: &mut SavedObject<'_>) -> Outcome<Option<Content>>;
    fn insert(&self, object: &mut SavedObject<'_>, content: Content) -> Outcome;
}

pub(super) trait StaticType {
    fn register(&self, builder: Builder, key: &str) -> Builder;
    fn get(&self, manager: &SaveManager<Hecs>, key: &str) -> Content;
    fn set(&self, manager: &mut SaveManager<Hecs>, key: &str, content: Content);
    fn patch(&self, name: &str, key: &str, edit: EditStatics) -> SavePatch;
    fn take(&self, statics: &mut SavedStatics<'_>, key: &str) -> Outcome<Option<Content>>;
    fn insert(&self, statics: &mut SavedStatics<'_>, key: &str, content: Content) -> Outcome;
}

struct Table<const CLASS: usize, const VERSION: u32>;

impl<const C: usize, const V: u32> PartType for Table<C, V> {
    fn register(&self, builder: Builder, follows_level: bool) -> Builder {
        let builder = builder.part::<Stored<C, V>>();
        let builder = builder
            .references::<Stored<C, V>>(|part, visit| part.0.handles.values_mut().for_each(visit));
        if follows_level { builder.follows_level::<Stored<C, V>>() } else { builder }
    }

    fn get(&self, world: &World, entity: Entity) -> Option<Content> {
        world.get::<&Stored<C, V>>(entity).ok().map(|part| part.content())
    }

    fn set(&self, world: &mut World, entity: Entity, content: Option<Content>) {
        match content {
            Some(content) => world.insert_one(entity, Stored::<C, V>::new(content)).unwrap(),
            None => _ = world.remove_one::<Stored<C, V>>(entity),
        }
    }

    fn patch(&self, name: &str, edit: EditObject) -> SavePatch {
        SavePatch::part(name, move |old: Stored<C, V>, object| edit(old.content(), object))
    }

    fn take(&self, object: &mut SavedObject<'_>) -> Outcome<Option<Content>> {
        Ok(object.take::<Stored<C, V>>()?.map(|part| part.content()))
    }

    fn insert(&self, object: &mut SavedObject<'_>, content: Content) -> Outcome {
        Ok(object.insert(&Stored::<C, V>::new(content))?)
    }
}

impl<const C: usize, const V: u32> StaticType for Table<C, V> {
    fn register(&self, builder: Builder, key: &str) -> Builder {
        builder.static_model::<Stored<C, V>>(key)
    }

    fn get(&self, manager: &SaveManager<Hecs>, key: &str) -> Content {
        manager.static_model::<Stored<C, V>>(key).unwrap().content()
    }

    fn set(&self, manager: &mut SaveManager<Hecs>, key: &str, content: Content) {
        *manager.static_model_mut(key).unwrap() = Stored::<C, V>::new(content);
    }

    fn patch(&self, name: &str, key: &str, edit: EditStatics) -> SavePatch {
        let edit =
            move |old: Stored<C, V>, statics: &mut SavedStatics<'_>| edit(old.content(), statics);
        SavePatch::static_model(name, key, edit)
    }

    fn take(&self, statics: &mut SavedStatics<'_>, key: &str) -> Outcome<Option<Content>> {
        Ok(statics.take::<Stored<C, V>>(key)?.map(|model| model.content()))
    }

    fn insert(&self, statics: &mut SavedStatics<'_>, key: &str, content: Content) -> Outcome {
        Ok(statics.insert(key, &Stored::<C, V>::new(content))?)
    }
}
