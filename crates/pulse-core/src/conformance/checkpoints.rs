//! Going back and forward among checkpoints.

use super::Rig;
use super::game::{Game, build, builder, id, spawned};
use crate::{Host, Load, ObjectCount, Report, Save, SaveErrorKind};

impl<R: Rig> Game<R> {
    fn checkpoint(&mut self) -> crate::Checkpoint {
        self.manager.checkpoint(&mut self.world).unwrap()
    }

    #[track_caller]
    fn go(&mut self, load: Load) -> Report {
        self.manager.run(&mut self.world, load).into_result().unwrap()
    }

    fn refusal(&mut self, load: Load) -> Option<SaveErrorKind> {
        self.manager.run(&mut self.world, load).error().map(|error| error.kind())
    }
}

pub fn a_rewind_touches_only_what_differs<R: Rig>() {
    let mut game = Game::<R>::new();
    for name in ["a", "b", "c", "d"] {
        game.add(spawned(name, "thing"));
        game.set_count(name, 1);
    }
    game.checkpoint();
    game.set_count("a", 2);
    game.despawn("b");
    game.checkpoint();
    game.add(spawned("e", "thing"));
    // It is written to, and is as it was.
    game.set_count("c", 1);

    let report = game.go(Load::back(1));
    let counts = [ObjectCount::Applied, ObjectCount::Spawned, ObjectCount::Despawned];
    assert_eq!(counts.map(|it| report.objects(it)), [2, 1, 1]);
    assert_eq!(["a", "b", "c", "d"].map(|name| game.count(name)), [Some(1); 4]);
    assert!(!game.has("e"));

    game.go(Load::forward(1));
    assert_eq!((game.count("a"), game.has("b"), game.has("e")), (Some(2), false, false));
    assert_eq!(game.go(Load::back(0)).objects(ObjectCount::Applied), 0);
}

pub fn the_ring_drops_its_oldest_and_what_a_rewind_has_left_ahead<R: Rig>() {
    let mut game = Game::<R>::with(builder::<R>().keep_checkpoints(3));
    assert_eq!(game.refusal(Load::back(0)), Some(SaveErrorKind::NoSave));
    game.add(spawned("a", "thing"));
    let made = [0, 1, 2, 3, 4].map(|count| {
        game.set_count("a", count);
        game.checkpoint()
    });
    assert!(game.manager.checkpoints().iter().eq(made[2..].iter().copied()));
    for load in [Load::checkpoint(made[1]), Load::back(3), Load::forward(1)] {
        assert_eq!(game.refusal(load), Some(SaveErrorKind::NoSave));
    }
    assert_eq!(game.refusal(Load::back(1).merge()), Some(SaveErrorKind::Misuse));
    assert_eq!(game.count("a"), Some(4));

    game.go(Load::back(2));
    assert_eq!((game.count("a"), game.manager.checkpoints().ahead()), (Some(2), 2));
    let branch = game.checkpoint();
    assert!(game.manager.checkpoints().iter().eq([made[2], branch]));

    let save = game.save();
    game.load(&save);
    assert_eq!(game.manager.checkpoints().current(), None);
}

pub fn any_checkpoint_saves_as_the_game_did_then<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["key", "sack"]).add(spawned("rat", "thing"));
    let mut made = Vec::new();
    for step in 0..4 {
        game.set_count("sack", step);
        match step {
            1 => game.despawn("key"),
            2 => game.despawn("rat"),
            _ => {}
        }
        made.push((game.checkpoint(), game.save().to_bytes().unwrap()));
    }
    game.leave("mill");
    game.go(Load::back(2));
    for (checkpoint, bytes) in made {
        let saved = game.manager.run(&mut game.world, Save::memory().of_checkpoint(checkpoint));
        assert_eq!(saved.into_game().unwrap().to_bytes().unwrap(), bytes);
    }
}

pub fn a_rewind_that_cannot_bring_a_key_back_changes_nothing<R: Rig>() {
    let mut game = Game::<R>::new();
    game.build("mill", &["key", "pocket"]).checkpoint();
    game.despawn("key");
    game.set_count("pocket", 1);
    let last = game.checkpoint();
    assert_eq!(game.refusal(Load::back(1)), Some(SaveErrorKind::CannotRestore));
    assert_eq!(game.manager.checkpoints().current(), Some(last));
    assert!(game.save().objects().get(id("key")).unwrap().is_destroyed());
    game.go(Load::back(0));
    assert_eq!(game.count("pocket"), Some(1));
}

pub fn a_level_that_a_rewind_rebuilds_has_all_its_state_and_references<R: Rig>() {
    let mut game = Game::<R>::with(builder::<R>().rebuild_scopes(|world, scope| {
        build::<R>(world, scope.as_str(), &["key", "sack"]);
        Ok(())
    }));
    game.build("mill", &["key", "sack"]).set_count("sack", 7);
    let miller = game.add(spawned("miller", "thing"));
    game.set_link(miller, game.get("sack"));
    game.checkpoint();
    let old_sack = game.get("sack");
    game.despawn("key");

    game.go(Load::back(0));
    assert!(game.has("key") && !R::Host::contains(&game.world, old_sack));
    assert_eq!((game.count("sack"), game.link(miller)), (Some(7), Some(game.get("sack"))));
}
