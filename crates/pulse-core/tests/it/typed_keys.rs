//! A host whose game holds typed keys, as `slotmap` makes them, and not the host's own handle.

use std::ops::Deref;

use pulse_core::prelude::*;
use pulse_core::{Access, HandleType, Host, Saveable};
use serde::{Deserialize, Serialize};

/// What every key is made of. A version of 0 is never alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct KeyData {
    index: u32,
    version: u32,
}

// Like those of `slotmap`, these keys show serde nothing but the data inside them.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(transparent)]
struct CreatureKey(KeyData);

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(transparent)]
struct ItemKey(KeyData);

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "keys.Ties")]
struct Ties {
    friend: Option<CreatureKey>,
    belongings: Vec<ItemKey>,
}

struct Slot {
    saveable: Saveable,
    ties: Option<Ties>,
}

struct Arena(Vec<Option<Slot>>);

fn key(index: usize) -> KeyData {
    KeyData { index: index as u32, version: 1 }
}

impl Arena {
    fn of(names: &[&str]) -> Self {
        let slots = names.iter().map(|name| Slot { saveable: Saveable::named(name), ties: None });
        Self(slots.map(Some).collect())
    }

    fn slot(&self, key: KeyData) -> Option<&Slot> {
        self.0.get(key.index as usize).filter(|_| key.version == 1)?.as_ref()
    }

    fn slot_mut(&mut self, key: KeyData) -> Option<&mut Slot> {
        self.0.get_mut(key.index as usize).filter(|_| key.version == 1)?.as_mut()
    }

    fn slots(&self) -> impl Iterator<Item = (KeyData, &Slot)> {
        self.0.iter().enumerate().filter_map(|(index, slot)| Some((key(index), slot.as_ref()?)))
    }
}

impl Host for Arena {
    type World = Self;
    type Object = KeyData;

    fn handle_types() -> Vec<HandleType> {
        vec![HandleType::of::<CreatureKey>(), HandleType::of::<ItemKey>()]
    }

    fn index(key: KeyData) -> u32 {
        key.index
    }

    fn placeholder(index: u32) -> KeyData {
        KeyData { index, version: 0 }
    }

    fn contains(arena: &Self, key: KeyData) -> bool {
        arena.slot(key).is_some()
    }

    fn each_saveable(arena: &Self, mut visit: impl FnMut(KeyData, &Saveable)) {
        for (key, slot) in arena.slots() {
            visit(key, &slot.saveable);
        }
    }

    fn saveable(arena: &Self, key: KeyData) -> Option<impl Deref<Target = Saveable>> {
        arena.slot(key).map(|slot| &slot.saveable)
    }

    fn set_saveable(arena: &mut Self, key: KeyData, saveable: Saveable) {
        arena.slot_mut(key).unwrap().saveable = saveable;
    }

    fn despawn(arena: &mut Self, key: KeyData) {
        if Self::contains(arena, key) {
            arena.0[key.index as usize] = None;
        }
    }
}

impl Access<Ties> for Arena {
    type Ref<'w> = &'w Ties;

    fn get(arena: &Self, key: KeyData) -> Option<&Ties> {
        arena.slot(key)?.ties.as_ref()
    }

    fn each(arena: &Self, mut visit: impl FnMut(KeyData, &Ties)) {
        for (key, slot) in arena.slots() {
            if let Some(ties) = &slot.ties {
                visit(key, ties);
            }
        }
    }

    fn insert(arena: &mut Self, key: KeyData, ties: Ties) {
        arena.slot_mut(key).unwrap().ties = Some(ties);
    }

    fn remove(arena: &mut Self, key: KeyData) {
        if let Some(slot) = arena.slot_mut(key) {
            slot.ties = None;
        }
    }

    fn modify(arena: &mut Self, key: KeyData, change: impl FnOnce(&mut Ties)) -> bool {
        arena.slot_mut(key).and_then(|slot| slot.ties.as_mut()).map(change).is_some()
    }
}

/// The hero has the dog for a friend, and owns the sword.
fn village() -> Arena {
    let mut arena = Arena::of(&["hero", "dog", "sword"]);
    let ties = Ties { friend: Some(CreatureKey(key(1))), belongings: vec![ItemKey(key(2))] };
    Arena::insert(&mut arena, key(0), ties);
    arena
}

fn builder() -> ManagerBuilder<Arena> {
    SaveManager::builder().without_linked().part::<Ties>()
}

fn visit_friend(ties: &mut Ties, visit: &mut dyn FnMut(&mut KeyData)) {
    if let Some(friend) = &mut ties.friend {
        visit(&mut friend.0);
    }
}

#[test]
fn an_undeclared_key_of_any_type_that_the_host_names_fails_the_save() {
    let only_a_friend = Ties { friend: Some(CreatureKey(key(1))), ..Ties::default() };
    let only_a_sword = Ties { belongings: vec![ItemKey(key(2))], ..Ties::default() };
    for (ties, name) in [(only_a_friend, "CreatureKey"), (only_a_sword, "ItemKey")] {
        let mut arena = village();
        Arena::insert(&mut arena, key(0), ties);
        let error = builder().build().unwrap().save_game(&mut arena).unwrap_err();
        assert_eq!(error.kind(), SaveErrorKind::Unwritable);
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn declaring_the_keys_of_one_type_does_not_hide_those_of_another() {
    let mut manager = builder().references::<Ties>(visit_friend).build().unwrap();
    assert_eq!(manager.save_game(&mut village()).unwrap_err().kind(), SaveErrorKind::Unwritable);
}

#[test]
fn declared_keys_lead_to_the_same_objects_in_another_arena() {
    let manager = || {
        let builder = builder().references::<Ties>(|ties, visit| {
            visit_friend(ties, visit);
            for item in &mut ties.belongings {
                visit(&mut item.0);
            }
        });
        builder.build().unwrap()
    };
    let save = manager().save_game(&mut village()).unwrap();

    let mut arena = Arena::of(&["sword", "stranger", "hero", "dog"]);
    manager().load_game(&mut arena, &save).unwrap();
    let ties = Arena::get(&arena, key(2)).unwrap();
    assert_eq!((ties.friend.unwrap().0, ties.belongings[0].0), (key(3), key(0)));
}
