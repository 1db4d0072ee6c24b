//! The manager's save in `tests/golden`, loaded into a level as it is placed.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Health")]
struct Health(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Hunts")]
struct Hunts(Vec<Entity>);

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Calendar")]
struct Calendar {
    day: u32,
}

impl SaveModel for Calendar {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Gold(u32);

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "golden.Chest", version = 2)]
struct ChestModel {
    actor: ActorModel,
    gold: u32,
}

impl SaveModel for ChestModel {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.gold = cx.get::<Gold>()?.0;
        self.actor.save(cx)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        cx.insert(Gold(self.gold));
        self.actor.load(cx)
    }
}

const CART: SaveId = SaveId::from_u128(7);
const TILTED: Pose =
    Pose { translation: [1.5, -2.0, 0.1], rotation: [0.0, 0.6, 0.0, 0.8], scale: [1.0, 2.0, 3.0] };

fn manager() -> SaveManager<Hecs> {
    let builder = SaveManager::<Hecs>::builder().without_linked().part::<Health>().part::<Hunts>();
    let builder = builder.references::<Hunts>(|it, visit| it.0.iter_mut().for_each(visit));
    let builder = builder.model::<ChestModel>().static_model::<Calendar>("calendar");
    let builder = builder.spawner("dog", |world, it| Ok(world.spawn((it, Pose::IDENTITY))));
    let builder = builder.spawner("cart", |world, it| {
        let wheel = world.spawn((it.inner("wheel"), Pose::IDENTITY));
        let cart = world.spawn((it, Pose::IDENTITY));
        set_parent(world, wheel, Some(cart)).unwrap();
        Ok(cart)
    });
    builder.build().unwrap()
}

fn build_yard(world: &mut World) {
    world.spawn((Saveable::named("player"), Pose::IDENTITY, Health(100)));
    world.spawn((Saveable::named("weather"), Health(1)));
    world.spawn((Saveable::scope_root("yard"),));
    for name in ["yard/lamp", "yard/sack", "yard/vase"] {
        world.spawn((Saveable::named(name).in_scope("yard"), Pose::IDENTITY));
    }
    let fence = world.spawn((Pose::IDENTITY,));
    let gate = world.spawn((Saveable::named("yard/gate").in_scope("yard"), Pose::IDENTITY));
    set_parent(world, gate, Some(fence)).unwrap();
    world.spawn((Saveable::named("yard/dog").in_scope("yard").with_kind("dog"), Pose::IDENTITY));
}

fn build_cellar(world: &mut World) {
    world.spawn((Saveable::scope_root("cellar"),));
    let chest = Saveable::named("cellar/chest").in_scope("cellar").with_tag("locked");
    world.spawn((chest.with_model::<ChestModel>(), Pose::IDENTITY, Gold(0)));
}

fn find(world: &World, id: SaveId) -> Option<Entity> {
    world.query::<(Entity, &Saveable)>().iter().find(|(_, it)| it.id() == id).map(|it| it.0)
}

fn named(world: &World, name: &str) -> Option<Entity> {
    find(world, SaveId::from_name(name))
}

fn get<T: hecs::Component + Clone>(world: &World, entity: Entity) -> T {
    T::clone(&world.get::<&T>(entity).unwrap())
}

fn load() -> (World, SaveManager<Hecs>) {
    let file = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/world.pulse"));
    let (mut world, mut manager) = (World::new(), manager());
    build_yard(&mut world);
    let report = manager.load_game(&mut world, &SaveGame::from_bytes(&file.unwrap()).unwrap());
    assert_eq!(report.unwrap().problems(), []);
    (world, manager)
}

#[test]
fn the_scope_that_the_player_was_in_comes_back() {
    let (world, manager) = load();
    let [player, weather, lamp, sack, gate] =
        ["player", "weather", "yard/lamp", "yard/sack", "yard/gate"]
            .map(|it| named(&world, it).unwrap());
    let [cart, wheel] = [CART, CART.child("wheel")].map(|id| find(&world, id).unwrap());

    assert_eq!(manager.static_model::<Calendar>("calendar").unwrap().day, 12);
    assert_eq!((get(&world, player), get(&world, player)), (TILTED, Health(64)));
    assert_eq!(get::<Health>(&world, weather), Health(2));
    assert_eq!(
        [lamp, sack].map(|it| get::<Visibility>(&world, it)),
        [Visibility::Hidden, Visibility::Visible]
    );
    assert_eq!(get::<Pose>(&world, wheel), Pose::from_translation([0.0, -1.0, 0.0]));
    assert_eq!(
        Vec::from_iter(world.get::<&Children>(cart).unwrap().iter().copied()),
        [sack, wheel, lamp]
    );
    assert!(world.satisfies::<&Parent>(gate));
    assert_eq!([named(&world, "yard/vase"), named(&world, "yard/dog")], [None, None]);

    let Hunts(prey) = get(&world, player);
    assert_eq!(Vec::from_iter(prey.iter().map(|it| world.contains(*it))), [true, false, false]);
    assert_eq!(prey[0], cart);
}

#[test]
fn the_scope_that_the_player_had_left_comes_back_when_it_is_entered() {
    let (mut world, mut manager) = load();
    build_cellar(&mut world);
    assert_eq!(manager.enter_scope(&mut world, "cellar").problems(), []);
    let [player, chest, dog] =
        ["player", "cellar/chest", "yard/dog"].map(|it| named(&world, it).unwrap());

    assert_eq!((get(&world, chest), get(&world, chest)), (Gold(30), TILTED));
    assert_eq!(get::<Health>(&world, dog), Health(9));
    assert_eq!(world.get::<&Saveable>(dog).unwrap().scope(), Some(&"cellar".into()));
    assert_eq!(get::<Hunts>(&world, player).0[2], chest);
}
