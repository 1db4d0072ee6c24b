//! A world that tracks changes, and checkpoints of one.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::{ObjectCount, Phase};
use serde::{Deserialize, Serialize};

struct Hunts(Option<Entity>);

/// It puts a handle where Pulse cannot replace it.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "changes.Hunter")]
struct Hunter(Option<SaveId>);

impl SaveModel for Hunter {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.0 = cx.get::<Hunts>()?.0.and_then(|prey| cx.find_id(prey));
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        let prey = self.0.map(|id| cx.object_of(id));
        cx.insert(Hunts(prey));
        Ok(Step::Done)
    }

    fn reads() -> Option<Reads<Hecs>> {
        Some(Reads::nothing().component::<Hunts>())
    }
}

struct Game {
    world: World,
    manager: SaveManager<Hecs>,
    /// Ten hares, each with a fox that hunts it.
    hares: Vec<Entity>,
    foxes: Vec<Entity>,
}

impl Game {
    fn new(is_editor: bool) -> Self {
        let mut settings = Settings::default();
        settings.set_editor(is_editor);
        let builder = SaveManager::<Hecs>::builder().without_linked().settings(settings);
        let builder = builder.model::<Hunter>().spawner("hare", |world, it| Ok(world.spawn((it,))));
        let mut world = World::new();
        pulse_hecs::track_changes(&mut world);
        let hares = Vec::from_iter((0..10).map(|number| {
            world.spawn((
                Saveable::named(&format!("hare {number}")).with_kind("hare"),
                Pose::IDENTITY,
            ))
        }));
        let foxes = Vec::from_iter(hares.iter().enumerate().map(|(number, hare)| {
            let saveable = Saveable::named(&format!("fox {number}")).with_model::<Hunter>();
            world.spawn((saveable, Hunts(Some(*hare))))
        }));
        Self { world, manager: builder.build().unwrap(), hares, foxes }
    }

    /// Gives how many objects it has read, and checks it against a save that reads all.
    #[track_caller]
    fn save(&mut self) -> u64 {
        let finished = self.manager.run(&mut self.world, Save::memory());
        let mut other = SaveManager::<Hecs>::builder().without_linked().model::<Hunter>().build();
        let whole = other.as_mut().unwrap().save_game(&mut self.world).unwrap();
        let limits = *whole.limits();
        for record in whole.objects().iter() {
            let own = finished.game().unwrap().objects().get(record.id()).unwrap();
            let [own, record] =
                [own, record].map(|it| it.model().unwrap().to_value(&limits).unwrap());
            assert_eq!(own, record);
        }
        finished.report().objects(ObjectCount::Captured)
    }

    fn hop(&mut self, hare: usize) {
        self.world.get::<&mut Pose>(self.hares[hare]).unwrap().translation[0] += 1.0;
    }
}

#[test]
fn a_save_reads_only_what_was_noted_or_has_changed_its_components() {
    let mut game = Game::new(false);
    assert_eq!((game.save(), game.save()), (20, 0));
    game.hop(3);
    pulse_hecs::note(&mut game.world, game.hares[3]);
    game.world.insert_one(game.hares[4], Visibility::Hidden).unwrap();
    assert_eq!((game.save(), game.save()), (2, 0));
}

#[test]
fn moves_in_the_hierarchy_need_no_note() {
    let mut game = Game::new(false);
    let hares = game.hares.clone();
    for (child, parent) in [(1, 0), (2, 0), (3, 0), (5, 4)] {
        set_parent(&mut game.world, hares[child], Some(hares[parent])).unwrap();
    }
    game.save();
    set_parent(&mut game.world, hares[1], Some(hares[4])).unwrap();
    assert_eq!(game.save(), 4);
}

#[test]
fn a_despawn_has_only_those_that_refer_to_it_read_again() {
    let mut game = Game::new(false);
    game.save();
    game.manager.destroy(&mut game.world, game.hares[2]).unwrap();
    assert_eq!(game.save(), 1);
}

#[test]
fn an_editor_build_reports_a_change_that_was_not_noted() {
    let mut game = Game::new(true);
    game.save();
    game.hop(3);
    let report = game.manager.run(&mut game.world, Save::memory()).into_result().unwrap();
    assert!(report.to_string().contains("pulse_hecs::note"), "{report}");
}

#[test]
fn a_rewind_gives_a_model_the_new_handle_of_an_object_that_it_has_made_again() {
    let mut game = Game::new(false);
    let checkpoint = game.manager.checkpoint(&mut game.world).unwrap();
    // It may come back, so its fox is still saved with its id and does not differ.
    game.world.despawn(game.hares[2]).unwrap();
    game.manager.tick(&mut game.world);

    let report = game.manager.rewind(&mut game.world, checkpoint).unwrap();
    assert_eq!(report.objects(ObjectCount::Applied), 2);
    let prey = game.world.get::<&Hunts>(game.foxes[2]).unwrap().0.unwrap();
    assert_eq!(game.world.get::<&Saveable>(prey).unwrap().id(), SaveId::from_name("hare 2"));
}

#[test]
fn a_rewind_undoes_a_change_that_leaves_the_bytes_as_they_were() {
    #[derive(Serialize, Deserialize)]
    struct Before {
        left: u8,
        right: u8,
    }

    // The derive would register a second type for the class.
    impl SaveData for Before {
        const CLASS: &'static str = After::CLASS;
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
    #[save(class = "changes.Scales")]
    struct After {
        right: u8,
        left: u8,
    }

    let builder = || SaveManager::<Hecs>::builder().without_linked();
    let mut world = World::new();
    world.spawn((Saveable::named("scales"), Before { left: 1, right: 2 }));
    let old_save = builder().part::<Before>().build().unwrap().save_game(&mut world).unwrap();

    // The checkpoint has the record as the old build has written it, since the scales are away.
    let mut manager = builder().part::<After>().build().unwrap();
    let mut world = World::new();
    manager.load_game(&mut world, &old_save).unwrap();
    let checkpoint = manager.checkpoint(&mut world).unwrap();
    let scales = world.spawn((Saveable::named("scales"),));
    manager.tick(&mut world);
    *world.get::<&mut After>(scales).unwrap() = After { right: 1, left: 2 };

    manager.rewind(&mut world, checkpoint).unwrap();
    assert_eq!(*world.get::<&After>(scales).unwrap(), After { right: 2, left: 1 });
}

#[test]
fn a_gradual_save_is_of_the_instant_of_its_last_tick() {
    let mut game = Game::new(false);
    // With no time at all, each tick captures one object.
    game.manager.set_frame_budget(Some(std::time::Duration::ZERO));
    game.manager.start(Save::memory().gradually());
    let mut hops = 0;
    while hops == 0 || game.manager.progress().is_some_and(|it| it.phase == Phase::Collect) {
        for hare in 0..2 {
            game.hop(hare);
            pulse_hecs::note(&mut game.world, game.hares[hare]);
        }
        hops += 1;
        if let Some(finished) = game.manager.tick(&mut game.world).pop() {
            return check_hops(finished, hops);
        }
    }
    game.hop(0);
    check_hops(game.manager.finish(&mut game.world).pop().unwrap(), hops);
}

#[track_caller]
fn check_hops(finished: Finished, hops: u16) {
    assert_eq!(hops, 21);
    // Only the two that keep hopping are read a second time.
    assert_eq!(finished.report().objects(ObjectCount::Captured), 22);
    let save = finished.into_game().unwrap();
    assert_eq!(save.objects().len(), 20);
    for name in ["hare 0", "hare 1"] {
        let model = save.objects().get(SaveId::from_name(name)).unwrap().model().unwrap();
        let actor: ActorModel = model.decode(save.limits()).unwrap();
        assert_eq!(actor.pose().translation[0], f32::from(hops));
    }
}

#[test]
fn a_gradual_save_keeps_no_other_request_waiting() {
    let mut game = Game::new(false);
    game.manager.set_frame_budget(Some(std::time::Duration::ZERO));
    game.manager.start(Save::memory().gradually());
    assert!(game.manager.tick(&mut game.world).is_empty());
    game.manager.start(Save::memory());
    let mut ended = game.manager.tick(&mut game.world);
    game.hop(9);
    pulse_hecs::note(&mut game.world, game.hares[9]);
    ended.extend(game.manager.finish(&mut game.world));
    for finished in ended.iter().take(2) {
        let save = finished.game().unwrap();
        let model = save.objects().get(SaveId::from_name("hare 9")).unwrap().model().unwrap();
        assert_eq!(model.decode::<ActorModel>(save.limits()).unwrap().pose(), Pose::IDENTITY);
    }
    assert_eq!(ended.len(), 2);
}
