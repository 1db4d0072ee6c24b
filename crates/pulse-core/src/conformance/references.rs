//! References between objects.

use super::Rig;
use super::game::{Game, bare, has_problem, spawned};
use crate::{Host, ProblemKind, Save, SaveErrorKind, Saveable};

pub fn references_follow_ids_even_in_a_cycle<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["miller", "cat"]).add(spawned("rat", "thing"));
    let ring = [("miller", "cat"), ("cat", "rat"), ("rat", "miller")];
    ring.into_iter().for_each(|(from, to)| game.set_link(game.get(from), game.get(to)));

    let mut fresh = Game::<R>::new();
    fresh.build("mill", &["stranger", "cat", "miller"]).load(&game.save());
    for (from, to) in ring {
        assert_eq!(fresh.link(fresh.get(from)), Some(fresh.get(to)));
    }
}

pub fn a_reference_to_something_unsaved_or_gone_is_reported_and_finds_no_stranger<R: Rig>() {
    let mut game = Game::<R>::new();
    let tree = R::spawn(&mut game.world, None);
    let rat = game.add(spawned("rat", "thing"));
    game.build("mill", &["miller", "cat"]).tick();
    game.set_link(game.get("miller"), tree);
    game.set_link(game.get("cat"), rat);
    game.despawn("rat");
    let finished = game.manager.run(&mut game.world, Save::memory());
    let dangling = finished.report().problems().iter();
    let dangling = dangling.filter(|it| it.kind() == ProblemKind::DanglingReference);
    assert_eq!(dangling.map(|problem| problem.count()).sum::<u64>(), 2);

    let mut fresh = Game::<R>::new();
    fresh.build("mill", &["one", "two", "miller", "cat"]).load(finished.game().unwrap());
    assert!(fresh.links_to_nothing("miller") && fresh.links_to_nothing("cat"));
}

pub fn a_reference_to_an_object_destroyed_while_its_holder_was_away_is_reported<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["cat"]).build("cave", &["bat"]);
    game.set_link(game.get("cat"), game.get("bat"));
    game.leave("mill");
    game.despawn("bat");
    let arrivals = game.build("mill", &["cat"]).tick();
    assert!(has_problem(arrivals[0].report(), ProblemKind::DanglingReference));
    assert!(game.links_to_nothing("cat"));
}

pub fn a_companion_knows_its_home_after_two_saves_without_it<R: Rig>() {
    let with_dog = || {
        let mut game = Game::<R>::new();
        game.add(Saveable::named("dog"));
        game
    };
    let mut game = with_dog();
    game.build("farm", &["kennel"]);
    game.set_link(game.get("dog"), game.get("kennel"));
    game.leave("farm");

    for _ in 0..2 {
        let save = game.save();
        game = with_dog();
        assert_eq!(game.load(&save).problems(), []);
        assert!(game.links_to_nothing("dog"));
    }
    game.build("farm", &["kennel"]).tick();
    assert_eq!(game.link(game.get("dog")), Some(game.get("kennel")));
}

pub fn a_reference_is_linked_again_when_its_object_streams_back_in<R: Rig>() {
    let mut game = Game::<R>::new();
    let dog = game.build("farm", &["kennel"]).add(Saveable::named("dog"));
    game.set_link(dog, game.get("kennel"));
    for _ in 0..2 {
        game.leave("farm");
        game.build("farm", &["barn", "kennel"]).tick();
        assert_eq!(game.link(dog), Some(game.get("kennel")));
    }
}

pub fn a_handle_that_was_not_declared_fails_the_save<R: Rig>() {
    let mut game = Game::<R>::with(bare::<R>().part::<R::Link>());
    let dog = game.add(Saveable::named("dog"));
    game.set_link(dog, dog);
    let result = game.manager.save_game(&mut game.world);
    if R::Host::OBJECT_IS_OWN_TYPE {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), SaveErrorKind::Unwritable);
        assert!(error.to_string().contains(R::Host::HOW_TO_DECLARE_HANDLES), "{error}");
    }
}

pub fn a_reference_is_kept_when_its_target_comes_and_goes_within_one_frame<R: Rig>() {
    let mut game = Game::<R>::new();
    let dog = game.build("farm", &["kennel"]).add(Saveable::named("dog"));
    game.leave("farm");
    game.build("farm", &["kennel"]);
    game.set_link(dog, game.get("kennel"));
    game.leave("farm");
    game.build("farm", &["kennel"]).tick();
    assert_eq!(game.link(dog), Some(game.get("kennel")));
}
