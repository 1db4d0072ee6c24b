//! Worlds large enough for batches, second threads and answers that stand for many objects.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::thread::ThreadId;

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{Limits, ManagerBuilder, Task, format::Header};
use pulse_hecs::scene::{Parent, set_parent};
use serde::{Deserialize, Serialize};

use crate::game::{Coffer, Game, Gives, Health, Purse, Urn, id};

/// A save of this many is large enough for a second thread.
const CROWD: u32 = 15_000;

#[derive(Clone, Serialize, Deserialize, SaveData)]
#[save(class = "crowd.Follows")]
struct Follows(Entity);

fn with_sheep(builder: ManagerBuilder<Hecs>) -> ManagerBuilder<Hecs> {
    builder
        .spawner("sheep", |world, it| Ok(world.spawn((it, Pose::IDENTITY, Health(0)))))
        .part::<Follows>()
        .references::<Follows>(|follows, visit| visit(&mut follows.0))
}

fn flock(world: &mut World) {
    let mut all = Vec::new();
    for number in 0..CROWD {
        // Half of the ids share their top bits, which the sort must not rest on.
        let id = if number % 2 == 0 {
            id(&number.to_string())
        } else {
            SaveId::from_u128(number.into())
        };
        let pose = Pose::from_translation([number as f32, 1.0, -2.0]);
        let sheep = world.spawn((Saveable::spawned(id, "sheep"), pose));
        all.push(sheep);
        let other = all[number as usize * 7 / 8];
        match number % 5 {
            1 => world.insert_one(sheep, Health(number)).unwrap(),
            2 => world.insert(sheep, (Visibility::Hidden, Follows(other))).unwrap(),
            3 => set_parent(world, sheep, Some(other)).unwrap(),
            _ => {}
        }
    }
}

fn describe(world: &World) -> BTreeMap<SaveId, String> {
    let id_of = |entity| world.get::<&Saveable>(entity).unwrap().id();
    let sheep = world.iter().map(|it| {
        let state = (
            it.get::<&Pose>().map(|pose| *pose),
            it.get::<&Visibility>().map(|visibility| *visibility),
            it.get::<&Health>().map(|health| health.0),
            it.get::<&Follows>().map(|follows| id_of(follows.0)),
            it.get::<&Parent>().map(|parent| id_of(parent.entity())),
        );
        (id_of(it.entity()), format!("{state:?}"))
    });
    sheep.collect()
}

#[test]
fn a_crowd_is_the_same_file_and_the_same_world_by_ticks_and_by_blocking_calls() {
    let mut game = Game::with(with_sheep);
    flock(&mut game.world);
    game.save("a");
    let ticket = game.manager.start(Save::slot("b"));
    game.end_of(ticket).unwrap();
    let body = |file| {
        let mut bytes = game.disk.bytes(file).unwrap();
        bytes.split_off(Header::required_len(&bytes).unwrap())
    };
    assert!(body("a.pulse") == body("b.pulse"), "the bodies differ");

    let expected = describe(&game.world);
    for blocking in [true, false] {
        let mut next = Game::on(game.disk.clone(), with_sheep);
        if blocking {
            next.load("a");
        } else {
            let ticket = next.manager.start(Load::slot("a"));
            next.end_of(ticket).unwrap();
        }
        assert!(describe(&next.world) == expected, "blocking: {blocking}");
    }
}

#[test]
fn a_game_that_chooses_its_own_threads_or_stacks_has_blocking_calls_on_the_calling_thread() {
    static READERS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

    #[derive(Serialize, Deserialize, SaveData)]
    #[save(class = "crowd.Brand")]
    struct Brand(#[serde(deserialize_with = "note_thread")] u8);

    fn note_thread<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
        READERS.lock().unwrap().push(std::thread::current().id());
        u8::deserialize(from)
    }

    let mut world = World::new();
    (0..5000).for_each(|it| _ = world.spawn((Saveable::placed(SaveId::from_u128(it)), Brand(1))));
    let builder = || SaveManager::<Hecs>::builder().without_linked().part::<Brand>();
    let deep = Slots::in_memory().with_limits(Limits::default().with_max_depth(10_000));
    let builders = [
        builder().worker(Elsewhere),
        builder().worker(Task::run),
        builder().worker(Elsewhere).slots(deep),
    ];
    let has_left_this_thread = || {
        let readers = HashSet::<ThreadId>::from_iter(READERS.lock().unwrap().drain(..));
        readers.iter().any(|reader| *reader != std::thread::current().id())
    };
    let threads = builders.map(|builder| {
        let mut manager = builder.build().unwrap();
        let save = manager.save_game(&mut world).unwrap();
        let in_save = has_left_this_thread();
        manager.load_game(&mut world, &save).unwrap();
        (in_save, has_left_this_thread())
    });
    assert_eq!(threads, [(true, true), (false, false), (false, false)]);
}

/// Does all that a blocking call shares on one other thread.
struct Elsewhere;

impl pulse_hecs::pulse_core::Worker for Elsewhere {
    fn start(&self, task: Task) {
        task.run();
    }

    fn cores_while_blocking(&self) -> pulse_hecs::pulse_core::Cores {
        pulse_hecs::pulse_core::Cores::new(|work| std::thread::scope(|scope| _ = scope.spawn(work)))
    }
}

#[test]
fn a_crowd_that_replaces_itself_keeps_the_state_that_it_is_made_with() {
    let mut game = Game::new();
    let build = |game: &mut Game, count: u32, gold| {
        let chest = |number: u32| Saveable::named(&number.to_string()).in_scope("cave");
        Vec::from_iter((0..count).map(|number| game.place(chest(number), gold)))
    };
    game.world.spawn((Saveable::scope_root("cave"),));
    let old = build(&mut game, 5001, 1);
    game.save("a");
    old.into_iter().for_each(|it| game.world.despawn(it).unwrap());
    let new = build(&mut game, 5000, 2);
    game.save("a");
    assert!(new.iter().all(|it| game.gold(*it) == 2));
    let save = game.read("a");
    let destroyed = save.objects().iter().filter(|it| it.is_destroyed()).map(|it| it.id());
    assert_eq!(Vec::from_iter(destroyed), [id("5000")]);
}

#[test]
fn a_factory_that_looks_closely_is_asked_for_each_object_of_an_archetype() {
    type Test = fn(&FactoryContext<Hecs>) -> bool;
    let tests: [Test; 3] = [
        |cx| cx.find::<Purse>().is_some_and(|purse| purse.0 == 1),
        |cx| cx.object().id() == 1,
        |cx| cx.saveable().id() == id("1"),
    ];
    for test in tests {
        let mut game = Game::with(|it| it.factory(Gives("odd", ModelClass::of::<Urn>(), test)));
        let chests = [0, 1, 2].map(|gold| game.chest(&gold.to_string(), gold));
        game.save("a");
        game.set_gold(chests[2], 9);
        game.load("a");
        let save = game.read("a");
        let class = |name| save.objects().get(id(name)).unwrap().model().unwrap().layout().class();
        assert_eq!(
            ["0", "1", "2"].map(|it| class(it).as_str()),
            [Coffer::CLASS, Urn::CLASS, Coffer::CLASS]
        );
        assert_eq!(game.gold(chests[2]), 2);
    }
}

#[test]
fn an_actor_model_is_cached_only_when_asked_for_and_then_follows_its_object() {
    let mut game = Game::new();
    let [asked, _] =
        ["a", "b"].map(|name| game.world.spawn((Saveable::named(name), Pose::IDENTITY)));
    game.save("old");
    game.load("old");
    assert_eq!(game.manager.cached_model_count(), 0);

    game.manager.get_or_create_model::<ActorModel>(&game.world, asked).unwrap();
    let moved = Pose::from_translation([1.0, 2.0, 3.0]);
    game.world.insert_one(asked, moved).unwrap();
    let cached = |game: &Game| game.manager.cached_model::<ActorModel>(id("a")).unwrap().pose();
    game.save("new");
    assert_eq!((cached(&game), game.manager.cached_model_count()), (moved, 1));
    game.load("old");
    assert_eq!(cached(&game), Pose::IDENTITY);
    assert_eq!(*game.world.get::<&Pose>(asked).unwrap(), Pose::IDENTITY);
}

#[test]
fn parts_that_are_many_chunks_long_come_back_whole() {
    #[derive(PartialEq, Serialize, Deserialize, SaveData)]
    #[save(class = "crowd.Terrain")]
    struct Terrain(String);

    let terrain = |len: usize| {
        Terrain((0..len).map(|at| char::from(b'a' + (at * at / 7 % 26) as u8)).collect())
    };
    let (mut game, lens) = (Game::with(|it| it.part::<Terrain>()), [3, 700_000, 262_144, 90_000]);
    let cells = lens.map(|len| game.world.spawn((Saveable::named(&len.to_string()), terrain(len))));
    game.save("a");
    cells.iter().for_each(|cell| _ = game.world.remove_one::<Terrain>(*cell).unwrap());
    game.load("a");
    for (cell, len) in cells.into_iter().zip(lens) {
        assert!(*game.world.get::<&Terrain>(cell).unwrap() == terrain(len), "{len} bytes");
    }
}

#[test]
fn a_part_does_not_pass_to_an_object_that_has_the_entry_of_its_holder() {
    let with_sheep = |it| crate::game::step_by_step(with_sheep(it));
    let mut game = Game::with(with_sheep);
    let sheep = |number| Saveable::spawned(SaveId::from_u128(number), "sheep");
    game.world.spawn((sheep(1), Pose::IDENTITY, Health(5)));
    game.world.spawn((sheep(2), Pose::IDENTITY));
    game.save("a");

    let mut next = Game::on(game.disk.clone(), with_sheep);
    let ticket = next.manager.start(Load::slot("a"));
    while next.world.is_empty() {
        next.wait(1);
    }
    let first = next.world.iter().next().unwrap().entity();
    next.manager.destroy(&mut next.world, first).unwrap();
    next.end_of(ticket).unwrap();
    let mut flock = next.world.query::<(&Saveable, hecs::Satisfies<&Health>)>();
    let mut flock = Vec::from_iter(flock.iter().map(|(it, is_hurt)| (it.id().as_u128(), is_hurt)));
    flock.sort();
    assert_eq!(flock, [(1, true), (2, false)]);
}
