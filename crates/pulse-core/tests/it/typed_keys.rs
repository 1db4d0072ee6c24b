//! A game whose `SlotMap`s hold each other's keys, and whose items are saved as they are.

use pulse_core::Saveable;
use pulse_core::arenas::{ArenaWorld, Handle, Saveables};
use pulse_core::prelude::*;
use serde::{Deserialize, Serialize};
use slotmap::{Key, SlotMap};

slotmap::new_key_type! {
    struct CreatureKey;
    struct ItemKey;
}

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "keys.Creature")]
struct Creature {
    friend: Option<CreatureKey>,
    belongings: Vec<ItemKey>,
}

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "keys.Item")]
struct Item {
    maker: CreatureKey,
}

#[derive(Default)]
struct World {
    creatures: SlotMap<CreatureKey, Creature>,
    items: SlotMap<ItemKey, Item>,
    saveables: Saveables,
}

pulse_core::arena_host!(World {
    saveables: saveables,
    arenas: { creatures[CreatureKey]: Creature, items[ItemKey]: Item },
});

fn manager() -> SaveManager<World> {
    let builder = SaveManager::builder()
        .without_linked()
        .part::<Creature>()
        .part::<Item>()
        .references::<Creature>(|creature, visit| {
            World::visit_keys(&mut creature.friend, visit);
            World::visit_keys(&mut creature.belongings, visit);
        })
        .references::<Item>(|item, visit| World::visit_keys([&mut item.maker], visit))
        .spawner("item", World::spawn_default::<Item>);
    builder.build().unwrap()
}

fn add_creature(world: &mut World, name: &str) -> CreatureKey {
    world.add(Creature::default(), Saveable::named(name))
}

/// Builds a scope with a creature in it, and gives the key of that one.
fn build_farm(world: &mut World) -> CreatureKey {
    world.add(Item::default(), Saveable::scope_root("farm"));
    world.add(Creature::default(), Saveable::named("farmer").in_scope("farm"))
}

/// The hero has the dog for a friend, and owns a sword that he has made.
fn village() -> (World, CreatureKey) {
    let mut world = World::default();
    let hero = add_creature(&mut world, "hero");
    let dog = add_creature(&mut world, "dog");
    let sword = Saveable::spawned(SaveId::from_name("sword"), "item");
    let sword = world.add(Item { maker: hero }, sword);
    world.creatures[hero] = Creature { friend: Some(dog), belongings: vec![sword] };
    (world, hero)
}

#[test]
fn an_undeclared_key_of_any_arena_fails_the_save() {
    let (mut world, hero) = village();
    let whole = world.creatures[hero].clone();
    let only_a_friend = Creature { friend: whole.friend, ..Creature::default() };
    let only_a_sword = Creature { friend: None, ..whole };
    for (creature, name) in [(only_a_friend, "CreatureKey"), (only_a_sword, "ItemKey")] {
        world.creatures[hero] = creature;
        let builder = SaveManager::<World>::builder().without_linked().part::<Creature>();
        let builder = builder.spawner("item", World::spawn_default::<Item>);
        let error = builder.build().unwrap().save_game(&mut world).unwrap_err();
        assert_eq!(error.kind(), SaveErrorKind::Unwritable);
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn an_undeclared_handle_fails_the_save_where_serde_hides_its_type() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Prey(Handle);

    #[derive(Clone, Serialize, Deserialize, SaveData)]
    #[save(class = "keys.Wolf")]
    struct Wolf {
        prey: Option<Prey>,
    }

    #[derive(Default)]
    struct Forest {
        wolves: Vec<Option<Wolf>>,
        saveables: Saveables,
    }
    pulse_core::arena_host!(Forest { saveables: saveables, arenas: { wolves: Wolf } });

    let mut forest = Forest::default();
    let runt = forest.add(Wolf { prey: None }, Saveable::named("runt"));
    forest.add(Wolf { prey: Some(Prey(runt)) }, Saveable::named("leader"));
    let builder = SaveManager::<Forest>::builder().without_linked().part::<Wolf>();
    let error = builder.build().unwrap().save_game(&mut forest).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Unwritable);
}

#[test]
fn declaring_the_keys_of_one_type_does_not_hide_those_of_another() {
    let builder = SaveManager::<World>::builder()
        .without_linked()
        .part::<Creature>()
        .references::<Creature>(|creature, visit| World::visit_keys(&mut creature.friend, visit))
        .spawner("item", World::spawn_default::<Item>);
    let error = builder.build().unwrap().save_game(&mut village().0).unwrap_err();
    assert_eq!(error.kind(), SaveErrorKind::Unwritable);
}

#[test]
fn declared_keys_lead_to_the_same_objects_in_another_world() {
    let save = manager().save_game(&mut village().0).unwrap();

    let mut world = World::default();
    world.items.insert(Item::default());
    let [_, dog, hero] = ["stranger", "dog", "hero"].map(|name| add_creature(&mut world, name));
    assert_eq!(manager().load_game(&mut world, &save).unwrap().problems(), []);
    assert_eq!(world.creatures[hero].friend, Some(dog));
    let sword = world.creatures[hero].belongings[0];
    assert_eq!(world.items[sword].maker, hero);
}

#[test]
fn a_stale_key_does_not_lead_to_the_next_item_in_its_slot() {
    let (mut world, hero) = village();
    let dog = world.creatures[hero].friend.unwrap();
    world.creatures.remove(dog);
    add_creature(&mut world, "wolf");
    let save = manager().save_game(&mut world).unwrap();

    let mut world = World::default();
    let [hero, _] = ["hero", "wolf"].map(|name| add_creature(&mut world, name));
    manager().load_game(&mut world, &save).unwrap();
    assert_eq!(world.creatures[hero].friend, Some(CreatureKey::null()));
}

#[test]
fn a_key_does_not_follow_its_id_into_another_arena() {
    let save = manager().save_game(&mut village().0).unwrap();

    // The dog is now an item, in the place that the hero has among the creatures.
    let mut world = World::default();
    let hero = add_creature(&mut world, "hero");
    world.add(Item::default(), Saveable::named("dog"));
    manager().load_game(&mut world, &save).unwrap();
    assert_eq!(world.creatures[hero].friend, Some(CreatureKey::null()));
}

#[test]
fn the_key_of_an_object_that_is_away_lasts_through_saves_and_is_relinked() {
    let mut world = World::default();
    let mut playing = manager();
    let mut hero = add_creature(&mut world, "hero");
    world.creatures[hero].friend = Some(build_farm(&mut world));
    playing.leave_scope(&mut world, "farm").unwrap();

    for _ in 0..2 {
        let save = playing.save_game(&mut world).unwrap();
        world = World::default();
        playing = manager();
        hero = add_creature(&mut world, "hero");
        assert_eq!(playing.load_game(&mut world, &save).unwrap().problems(), []);
        assert!(!world.creatures.contains_key(world.creatures[hero].friend.unwrap()));
    }

    // The first visit replaces a placeholder, and the second a stale key.
    for _ in 0..2 {
        let farmer = build_farm(&mut world);
        playing.tick(&mut world);
        assert_eq!(world.creatures[hero].friend, Some(farmer));
        playing.leave_scope(&mut world, "farm").unwrap();
    }
}
