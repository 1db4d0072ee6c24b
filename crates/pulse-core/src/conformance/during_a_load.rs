//! What a game does between two ticks of a load, tried at each of those ticks.

use std::time::Duration;

use super::Rig;
use super::game::{Game, build, builder, placed, spawned};
use crate::{Load, ManagerBuilder, SaveGame, Saveable, Status};

/// A game whose loads take one small step a tick.
fn step_by_step<R: Rig>(builder: ManagerBuilder<R::Host>) -> Game<R> {
    Game::with(builder.frame_budget(Some(Duration::ZERO)))
}

impl<R: Rig> Game<R> {
    /// Runs a load, and calls `act` before each of its ticks with that tick's number. Gives the
    /// number of ticks.
    fn load_while(&mut self, save: &SaveGame, mut act: impl FnMut(&mut Self, usize)) -> usize {
        self.manager.start(Load::game(save.clone()));
        let mut ticks = 0;
        while self.manager.status() != Status::Idle {
            assert!(ticks < 10_000, "the load does not end");
            act(self, ticks);
            for finished in self.tick() {
                finished.into_result().unwrap();
            }
            ticks += 1;
        }
        ticks
    }
}

/// Has a scope come at each tick of a load, and go at once, some ticks later or not at all.
fn stream_at_any_ticks<R: Rig>(
    save: &SaveGame,
    launch: impl Fn() -> Game<R>,
    scope: &str,
    enter: impl Fn(&mut Game<R>),
    is_right: impl Fn(&mut Game<R>) -> bool,
) {
    let ticks = launch().load_while(save, |_, _| {});
    assert!(ticks > 2, "the load is too short to be disturbed");
    for comes in 0..ticks {
        // Each stay is about twice as long as the last, since every pair of ticks would take minutes.
        for stay in (0..).map(|doublings| (1 << doublings) - 1) {
            let goes = comes + stay;
            let mut game = launch();
            let ticks = game.load_while(save, |game, tick| {
                if tick == comes {
                    enter(game);
                    game.manager.enter_scope(&mut game.world, scope);
                }
                if tick == goes {
                    game.leave(scope);
                }
            });
            assert!(is_right(&mut game), "it comes at tick {comes}, and goes at {goes}");
            if goes >= ticks {
                break;
            }
        }
    }
}

pub fn an_object_that_is_despawned_at_any_tick_of_a_load_is_as_saved<R: Rig>() {
    const NAMES: [&str; 4] = ["vein", "seam", "barrow", "dog"];
    let played_on = || {
        let mut game = step_by_step::<R>(builder::<R>().rebuild_scopes(|world, _| {
            build::<R>(world, "mine", &["vein", "seam"]);
            Ok(())
        }));
        game.build("mine", &["vein", "seam"]);
        game.add(spawned("barrow", "thing").in_scope("mine"));
        game.add(spawned("dog", "thing"));
        for (name, count) in NAMES.into_iter().zip(1..) {
            game.set_count(name, count);
        }
        game.set_link(game.get("vein"), game.get("dog"));
        game.set_link(game.get("dog"), game.get("seam"));
        let save = game.save();
        for name in NAMES {
            game.set_count(name, 50);
        }
        (game, save)
    };

    let (mut game, save) = played_on();
    let ticks = game.load_while(&save, |_, _| {});
    assert!(ticks > 2, "the load is too short to be disturbed");
    for victim in NAMES {
        for moment in 0..ticks {
            let (mut game, save) = played_on();
            game.load_while(&save, |game, tick| {
                if tick == moment {
                    game.despawn(victim);
                }
            });
            let when = format!("the {victim} is despawned at tick {moment}");
            assert!(game.has(victim), "{when}");
            assert_eq!(NAMES.map(|name| game.count(name)), [1, 2, 3, 4].map(Some), "{when}");
            assert_eq!(game.link(game.get("vein")), Some(game.get("dog")), "{when}");
            assert_eq!(game.link(game.get("dog")), Some(game.get("seam")), "{when}");
        }
    }
}

pub fn a_carried_sword_is_there_once_whenever_its_home_streams_during_a_load<R: Rig>() {
    let launch = || {
        let mut game = step_by_step::<R>(builder::<R>());
        game.add(Saveable::named("hero"));
        game
    };
    let build_forge = |game: &mut Game<R>| {
        game.build("forge", &[]).add(placed("sword", "forge").with_kind("thing"));
    };
    let mut game = launch();
    build_forge(&mut game);
    game.set_count("sword", 3);
    game.move_to_scope(game.get("sword"), None);
    game.leave("forge");

    stream_at_any_ticks(&game.save(), launch, "forge", build_forge, |game| {
        game.has("sword")
            && game.scope(game.get("sword")).is_none()
            && game.count("sword") == Some(3)
    });
}

pub fn a_reference_is_kept_whenever_its_target_streams_during_a_load<R: Rig>() {
    let build_stable = |game: &mut Game<R>| _ = game.build("stable", &["horse"]);
    let launch = || {
        let mut game = step_by_step::<R>(builder::<R>());
        let hero = game.add(Saveable::named("hero"));
        build_stable(&mut game);
        game.set_link(hero, game.get("horse"));
        game.leave("stable");
        game
    };

    stream_at_any_ticks(&launch().save(), launch, "stable", build_stable, |game| {
        if !game.has("horse") {
            build_stable(game);
            game.tick();
        }
        game.link(game.get("hero")) == Some(game.get("horse"))
    });
}
