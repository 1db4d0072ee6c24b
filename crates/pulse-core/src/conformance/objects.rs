//! Objects that are placed, spawned, destroyed or unknown.

use super::Rig;
use super::game::{Game, bare, builder, has_problem, id, make, placed, spawned};
use crate::{Access, Host, ObjectCount, ProblemKind, SaveErrorKind, Saveable};

pub fn a_placed_object_gets_its_record_and_a_new_one_stays_as_placed<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["sack"]).set_count("sack", 7);
    let chest = game.add(placed("chest", "mill").with_kind("chest"));
    R::Host::insert(&mut game.world, chest, R::Gold::from(30));
    let save = game.save();

    let mut patched = Game::<R>::new();
    let chest = patched.add(placed("chest", "mill").with_kind("chest"));
    patched.build("mill", &["broom", "sack"]).set_count("broom", 1);
    let report = patched.load(&save);
    assert_eq!((patched.count("sack"), patched.count("broom")), (Some(7), Some(1)));
    assert_eq!(patched.number::<R::Gold>(chest), Some(30));
    assert_eq!(report.problems(), []);
}

pub fn a_spawned_object_is_made_if_absent_and_never_twice<R: Rig>() {
    let mut game = Game::<R>::new();
    game.add(spawned("wolf", "thing"));
    game.set_count("wolf", 3);
    let save = game.save();

    let mut fresh = Game::<R>::new();
    assert_eq!(fresh.load(&save).objects(ObjectCount::Spawned), 1);
    assert_eq!(fresh.load(&save).objects(ObjectCount::Spawned), 0);
    assert_eq!(fresh.count("wolf"), Some(3));
}

pub fn an_object_spawned_after_the_save_is_despawned<R: Rig>() {
    let mut game = Game::<R>::new();
    let save = game.save();
    let cart = game.manager.spawn(&mut game.world, "cart", None).unwrap();
    let wheel = R::Host::saveable(&game.world, cart).unwrap().id().child("wheel");
    game.load(&save);
    assert!(!R::Host::contains(&game.world, cart) && game.all(wheel).is_empty());
}

pub fn an_object_that_vanishes_while_its_root_remains_is_destroyed<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["key", "sack"]).tick();
    game.despawn("key");
    let save = game.save();
    assert!(save.objects().get(id("key")).unwrap().is_destroyed());

    let mut fresh = Game::<R>::new();
    fresh.build("mill", &["key", "sack"]).load(&save);
    assert!(!fresh.has("key") && fresh.has("sack"));
}

pub fn with_no_scope_a_despawned_object_stays_away_and_keeps_its_record<R: Rig>() {
    let level = || {
        let mut game = Game::<R>::new();
        ["key", "cat", "well"].into_iter().for_each(|name| _ = game.add(Saveable::named(name)));
        game
    };
    let mut game = level();
    game.set_count("cat", 9);
    game.save();
    let key = game.get("key");
    game.manager.destroy(&mut game.world, key).unwrap();
    game.despawn("cat");
    let save = game.save();

    let mut fresh = level();
    fresh.load(&save);
    assert!(!fresh.has("key") && !fresh.has("cat"));

    fresh.tick();
    fresh.add(Saveable::named("key"));
    fresh.add(Saveable::named("cat"));
    fresh.tick();
    assert!(!fresh.has("key"));
    assert_eq!(fresh.count("cat"), Some(9));
}

pub fn replacing_the_world_destroys_nothing<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["sack"]).set_count("sack", 7);
    game.add(Saveable::named("well"));
    game.save();
    game.world = R::world();
    let save = game.save();

    assert_eq!(save.objects().len(), 3);
    assert!(save.objects().iter().all(|record| !record.is_destroyed()));
    game.build("mill", &["sack"]).tick();
    assert_eq!(game.count("sack"), Some(7));
}

pub fn what_is_spawned_and_gone_leaves_the_save_and_the_cache<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &[]);
    for round in 0..6 {
        let scope = (round % 2 == 0).then(|| crate::Scope::from("mill"));
        let [cart, chest] = ["cart", "chest"]
            .map(|kind| game.manager.spawn(&mut game.world, kind, scope.clone()).unwrap());
        let wheel = game.by_id(R::Host::saveable(&game.world, cart).unwrap().id().child("wheel"));
        assert_eq!((game.save().objects().len(), game.manager.cached_model_count()), (4, 1));
        R::Host::despawn(&mut game.world, chest);
        R::Host::despawn(&mut game.world, wheel);
        if round < 3 {
            game.tick();
        }
        R::Host::despawn(&mut game.world, cart);
    }
    assert_eq!(game.save().objects().len(), 1);
    assert_eq!(game.manager.cached_model_count(), 0);
}

pub fn two_objects_with_one_id_fail_the_save_and_are_both_named<R: Rig>() {
    let mut game = Game::<R>::new();
    let twins = [game.add(Saveable::named("lamp")), game.add(Saveable::named("lamp"))];
    let error = game.manager.save_game(&mut game.world).unwrap_err();
    assert_eq!((error.kind(), error.object()), (SaveErrorKind::DuplicateId, Some(id("lamp"))));
    for name in [format!("{:?}", twins[0]), format!("{:?}", twins[1]), "\"lamp\"".into()] {
        assert!(error.to_string().contains(&name), "{error}");
    }
    R::Host::despawn(&mut game.world, twins[0]);
    assert_eq!(game.save().objects().len(), 1);
}

pub fn the_inner_objects_of_two_copies_of_a_prefab_differ<R: Rig>() {
    let level = || {
        let mut game = Game::<R>::new();
        let wheels = ["left", "right"].map(|name| {
            game.add(Saveable::named(name).with_kind("cart"));
            game.by_id(id(name).child("wheel"))
        });
        (game, wheels)
    };
    let (mut game, wheels) = level();
    R::Host::insert(&mut game.world, wheels[0], R::Count::from(1));
    R::Host::insert(&mut game.world, wheels[1], R::Count::from(2));

    let (mut fresh, wheels) = level();
    fresh.load(&game.save());
    assert_eq!(wheels.map(|wheel| fresh.number::<R::Count>(wheel)), [Some(1), Some(2)]);
}

pub fn a_spawners_own_child_is_there_once_with_its_saved_state<R: Rig>() {
    type Child = fn(&Saveable) -> Saveable;
    let children: [Child; 3] = [
        |nest| nest.inner("egg"),
        |nest| Saveable::spawned(nest.id().child("egg"), "thing"),
        |_| Saveable::spawned(crate::SaveId::random(), "thing"),
    ];
    for child in children {
        let with_nests = || {
            Game::<R>::with(builder::<R>().spawner("nest", move |world, nest| {
                let egg = R::spawn(world, Some(child(&nest)));
                R::Host::insert(world, egg, R::Count::from(0));
                Ok(make::<R>(world, nest))
            }))
        };
        let counts = |game: &Game<R>| {
            let mut counts = Vec::new();
            R::Host::each(&game.world, |egg, it: &R::Count| {
                counts.push((egg, *it.clone().as_mut()))
            });
            counts
        };
        let mut game = with_nests();
        game.manager.spawn(&mut game.world, "nest", None).unwrap();
        let egg = counts(&game)[0].0;
        R::Host::insert(&mut game.world, egg, R::Count::from(5));

        let mut fresh = with_nests();
        fresh.load(&game.save());
        assert_eq!(Vec::from_iter(counts(&fresh).into_iter().map(|(_, count)| count)), [5]);
    }
}

pub fn a_part_is_removed_only_if_the_capturing_build_knew_it<R: Rig>() {
    let load_into_level_with_part = |mut game: Game<R>| {
        let save = game.build("mill", &["sack"]).save();
        let mut fresh = Game::<R>::new();
        fresh.build("mill", &["sack"]).set_count("sack", 1);
        fresh.load(&save);
        fresh.count("sack")
    };
    assert_eq!(load_into_level_with_part(Game::new()), None);
    assert_eq!(load_into_level_with_part(Game::with(bare::<R>())), Some(1));
}

pub fn a_part_added_by_a_patch_stays_in_a_cell_last_seen_before_it<R: Rig>() {
    let old = Game::<R>::with(bare::<R>()).build("cave", &["bat"]).save();
    let mut patched = Game::<R>::new();
    patched.build("mill", &[]).load(&old);
    let saved_elsewhere = patched.save();

    let mut later = Game::<R>::new();
    later.load(&saved_elsewhere);
    later.build("cave", &["bat"]).set_count("bat", 2);
    later.tick();
    assert_eq!(later.count("bat"), Some(2));
}

pub fn the_data_of_a_removed_mod_is_there_when_it_returns<R: Rig>() {
    let mut modded = Game::<R>::new();
    modded.build("mill", &["sack", "broom"]).set_count("sack", 7);
    modded.add(spawned("wolf", "chest"));
    modded.set_count("wolf", 3);

    let mut plain = Game::<R>::with(bare::<R>());
    let report = plain.build("mill", &["sack", "broom"]).load(&modded.save());
    assert!(has_problem(&report, ProblemKind::UnknownKind), "{report}");
    let unknown =
        report.problems().iter().find(|it| it.kind() == ProblemKind::UnknownClass).unwrap();
    assert_eq!(unknown.class(), Some(<R::Count as crate::SaveData>::CLASS));
    assert!(unknown.message().contains("use that_crate as _;"));
    plain.save();
    plain.leave("mill");
    plain.build("mill", &["sack", "broom"]);

    let mut again = Game::<R>::new();
    again.build("mill", &["sack", "broom"]).set_count("broom", 1);
    again.load(&plain.save());
    assert_eq!(["sack", "wolf", "broom"].map(|name| again.count(name)), [Some(7), Some(3), None]);
}

pub fn objects_that_appear_after_the_load_get_their_state<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["sack", "broom"]).set_count("sack", 7);
    game.set_count("broom", 2);

    let mut fresh = Game::<R>::new();
    assert_eq!(fresh.load(&game.save()).objects(ObjectCount::Waiting), 3);
    assert_eq!(fresh.manager.waiting_records(), 3);
    let arrivals = fresh.build("mill", &["sack"]).tick();
    assert_eq!(arrivals[0].report().objects(ObjectCount::Applied), 2);
    assert_eq!((fresh.count("sack"), fresh.manager.waiting_records()), (Some(7), 1));

    // With no tick in between, the save itself must not capture the broom as placed.
    fresh.add(placed("broom", "mill"));
    fresh.save();
    assert_eq!((fresh.count("broom"), fresh.manager.waiting_records()), (Some(2), 0));
}

pub fn a_late_object_of_another_class_keeps_its_record_and_harms_no_other<R: Rig>() {
    let chest = || placed("chest", "mill").with_kind("chest");
    let mut game = Game::<R>::new();
    game.build("mill", &["sack"]).set_count("sack", 7);
    let full = game.add(chest());
    R::Host::insert(&mut game.world, full, R::Gold::from(30));

    let mut broken = Game::<R>::new();
    broken.load(&game.save());
    let arrivals = broken.build("mill", &["sack", "chest"]).tick();
    assert!(has_problem(arrivals[0].report(), ProblemKind::Mismatch));
    assert_eq!(broken.count("sack"), Some(7));

    let mut mended = Game::<R>::new();
    let chest = mended.build("mill", &["sack"]).add(chest());
    mended.load(&broken.save());
    assert_eq!(mended.number::<R::Gold>(chest), Some(30));
}

pub fn an_object_that_has_lost_what_its_factory_matches_on_gets_its_record<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["sack"]).set_count("sack", 7);
    let chest = game.add(placed("chest", "mill").with_kind("chest"));
    R::Host::insert(&mut game.world, chest, R::Gold::from(30));
    let save = game.save();
    game.set_count("sack", 8);
    <R::Host as Access<R::Gold>>::remove(&mut game.world, chest);

    assert_eq!(game.load(&save).problems(), []);
    assert_eq!(game.count("sack"), Some(7));
    assert_eq!(game.number::<R::Gold>(game.get("chest")), Some(30));
}

pub fn nothing_of_one_save_reaches_the_next_after_an_older_one_is_loaded<R: Rig>() {
    let mut game = Game::<R>::new();
    let older = game.build("mill", &["sack"]).save();
    game.build("cave", &["bat", "gem"]).tick();
    game.despawn("gem");
    game.add(spawned("wolf", "thing").in_scope("cave"));
    game.leave("cave");
    let newer = game.save();

    game.load(&newer);
    game.load(&older);
    assert_eq!(game.save().to_bytes().unwrap(), older.to_bytes().unwrap());
}

pub fn an_object_that_has_gained_in_play_what_a_factory_matches_on_gets_its_record<R: Rig>() {
    let launch = || {
        let mut game = Game::<R>::new();
        game.build("forest", &["wolf"]).tick();
        game
    };
    let mut game = launch();
    let wolf = game.get("wolf");
    R::Host::insert(&mut game.world, wolf, R::Gold::from(7));

    let mut fresh = launch();
    assert_eq!(fresh.load(&game.save()).problems(), []);
    assert_eq!(fresh.number::<R::Gold>(fresh.get("wolf")), Some(7));
}
