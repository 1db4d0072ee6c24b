//! The save in `tests/golden`. It was made with avian, while a door was closing, a lift was
//! carrying a crate, and a ball was in the air. The door has a record and the lift has none, so
//! both ways to store an interactive are in it.

use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;

use crate::game::{Game, REST, Thing};

struct Yard {
    game: Game,
    door: Thing,
    cargo: Entity,
    ball: Entity,
}

impl Yard {
    #[cfg(feature = "avian")]
    fn new() -> Self {
        let mut game = crate::avian::physical(crate::pulse::plugins(&Slots::in_memory()));
        crate::avian::crane(&mut game);
        Self::furnish(game, crate::avian::body)
    }

    #[cfg(not(feature = "avian"))]
    fn new() -> Self {
        let mut game = crate::pulse::game(&Slots::in_memory());
        game.lift();
        Self::furnish(game, Game::cargo)
    }

    fn furnish(mut game: Game, body: fn(&mut Game, &str, f32) -> Entity) -> Self {
        let (door, cargo) = (game.cellar().1, body(&mut game, "cargo", 0.0));
        let ball = body(&mut game, "ball", 10.0);
        game.mark(cargo, Saveable::named("cargo"));
        game.mark(ball, Saveable::named("ball"));
        game.run(1);
        Self { game, door, cargo, ball }
    }

    fn load(&mut self) -> Report {
        let file = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/yard.pulse"));
        let save = SaveGame::from_bytes(&file.unwrap()).unwrap();
        let load = |world: &mut World, mut saves: Mut<Saves>| saves.load_game(world, &save);
        self.game.world().resource_scope(load).unwrap()
    }
}

#[test]
fn the_door_closes_and_the_crate_rides_on() {
    let mut yard = Yard::new();
    yard.load();
    let Yard { mut game, door, cargo, ball } = yard;
    assert_eq!(game.transform(ball), Transform::from_xyz(10.0, 6.0, -2.0));
    assert_ne!(game.transform(door.target), REST);
    assert!(game.has::<CarriedBy>(cargo));

    assert_eq!(game.run(30), ["slam"]);
    assert_eq!(game.transform(door.target), REST);
    assert!(game.has::<CarriedBy>(cargo));
    game.run(20);
    assert!((game.transform(cargo).translation.y - 9.0).abs() < 0.03);
}

#[test]
#[cfg(feature = "avian")]
fn the_ball_has_its_velocities() {
    use avian3d::prelude::{AngularVelocity, LinearVelocity};

    let mut yard = Yard::new();
    assert_eq!(yard.load().problems(), []);
    let ball = yard.game.world().entity(yard.ball);
    assert_eq!(ball.get::<LinearVelocity>().unwrap().to_array(), [3.0, 9.0, 1.0]);
    assert_eq!(ball.get::<AngularVelocity>().unwrap().to_array(), [0.5, 2.0, -1.0]);
}

#[test]
#[cfg(not(feature = "avian"))]
fn without_avian_the_velocities_are_reported_as_unknown() {
    let report = Yard::new().load();
    let problems = Vec::from_iter(report.problems().iter().map(|it| (it.kind(), it.class())));
    assert_eq!(problems, [(ProblemKind::UnknownClass, Some("mova.avian.Velocity"))]);
}
