//! Poses and hierarchy, for hosts that have them.

use super::game::{Game, placed, spawned};
use super::{Object, Rig};
use crate::{Host, Saveable};

impl<R: Rig> Game<R> {
    fn hang(&mut self, parent: &str, children: &[&str]) {
        for child in children {
            let child = self.get(child);
            let parent = self.get(parent);
            R::Host::set_parent(&mut self.world, child, Some(parent));
        }
    }

    fn children(&self, parent: &str) -> Vec<Object<R>> {
        R::Host::children(&self.world, self.get(parent))
    }

    #[track_caller]
    fn expect_children(&self, parent: &str, children: &[&str]) {
        assert_eq!(self.children(parent), Vec::from_iter(children.iter().map(|it| self.get(it))));
    }
}

pub fn an_actor_keeps_its_position_parent_and_place_among_its_siblings<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["shelf", "a", "c"]).add(spawned("b", "thing"));
    game.hang("shelf", &["a", "b", "c"]);
    let b = game.get("b");
    R::set_position(&mut game.world, b, 2.5);

    let mut fresh = Game::<R>::new();
    fresh.build("mill", &["c", "a", "shelf"]).hang("shelf", &["c"]);
    fresh.load(&game.save());
    fresh.expect_children("shelf", &["a", "b", "c"]);
    assert_eq!(R::position(&fresh.world, fresh.get("b")), 2.5);
}

pub fn a_quickload_turns_a_hierarchy_back_round<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["horse", "rider"]).hang("horse", &["rider"]);
    let save = game.save();
    let rider = game.get("rider");
    R::Host::set_parent(&mut game.world, rider, None);
    game.hang("rider", &["horse"]);
    game.load(&save);
    game.expect_children("horse", &["rider"]);
    game.expect_children("rider", &[]);
}

pub fn a_saved_object_outlives_a_parent_that_the_load_despawns<R: Rig>() {
    let mut game = Game::<R>::new();
    let save = game.build("mill", &["sack"]).save();
    game.add(spawned("barrow", "thing"));
    game.hang("barrow", &["sack"]);
    game.load(&save);
    assert!(!game.has("barrow"));
    assert_eq!(R::Host::parent(&game.world, game.get("sack")), None);
}

pub fn unsaved_parents_and_siblings_stay_as_placed<R: Rig>() {
    let mut game = Game::<R>::new();
    let furnish = |game: &mut Game<R>, order: [&str; 2]| {
        game.build("mill", &["shelf", "a", "b"]).hang("shelf", &order[..1]);
        let [wall, cobweb] = [(); 2].map(|()| R::spawn(&mut game.world, None));
        let shelf = game.get("shelf");
        R::Host::set_parent(&mut game.world, shelf, Some(wall));
        R::Host::set_parent(&mut game.world, cobweb, Some(shelf));
        game.hang("shelf", &order[1..]);
        (wall, cobweb)
    };
    furnish(&mut game, ["a", "b"]);

    let mut fresh = Game::<R>::new();
    let (wall, cobweb) = furnish(&mut fresh, ["b", "a"]);
    assert_eq!(fresh.load(&game.save()).problems(), []);
    assert_eq!(R::Host::parent(&fresh.world, fresh.get("shelf")), Some(wall));
    assert_eq!(fresh.children("shelf"), [fresh.get("a"), cobweb, fresh.get("b")]);
}

pub fn a_late_child_takes_its_place_among_its_siblings<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["shelf", "a", "b", "c"]).hang("shelf", &["a", "b", "c"]);

    let mut fresh = Game::<R>::new();
    fresh.build("mill", &["shelf", "c", "a"]).load(&game.save());
    fresh.add(placed("b", "mill"));
    fresh.tick();
    fresh.expect_children("shelf", &["a", "b", "c"]);
}

pub fn a_child_waits_for_its_away_parent_through_saves<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("dock", &["boat"]).add(Saveable::named("oar"));
    game.hang("boat", &["oar"]);
    game.leave("dock");

    for _ in 0..2 {
        let save = game.save();
        game = Game::new();
        game.add(Saveable::named("oar"));
        game.load(&save);
    }
    game.build("dock", &["boat"]).tick();
    game.expect_children("boat", &["oar"]);
}

pub fn destroying_an_object_destroys_what_hangs_under_it<R: Rig>() {
    let mut game = Game::<R>::new();
    let furnish = |game: &mut Game<R>| {
        ["shelf", "jar"].into_iter().for_each(|name| _ = game.add(Saveable::named(name)));
        game.hang("shelf", &["jar"]);
        game.get("shelf")
    };
    let shelf = furnish(&mut game);
    game.manager.destroy(&mut game.world, shelf).unwrap();

    let mut fresh = Game::<R>::new();
    furnish(&mut fresh);
    fresh.load(&game.save());
    assert!(!fresh.has("shelf") && !fresh.has("jar"));
}

pub fn cargo_from_another_scope_is_kept_when_the_game_takes_its_boat_down<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("shore", &[]).build("lake", &["boat"]);
    game.add(spawned("crate", "thing").in_scope("shore"));
    game.hang("boat", &["crate"]);
    game.tick();
    game.set_count("crate", 7);

    game.manager.capture_scope(&game.world, "lake").unwrap();
    let root = game.by_id(Saveable::scope_root("lake").id());
    R::Host::despawn(&mut game.world, root);
    game.despawn("boat");
    game.tick();
    assert_eq!(game.count("crate"), Some(7));
    game.build("lake", &["boat"]).tick();
    game.expect_children("boat", &["crate"]);
}
