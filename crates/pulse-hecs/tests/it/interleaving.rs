//! Seeded random calls to the manager and changes to the world, in the middle of saves and loads.

use fastrand::Rng;
use hecs::{Entity, World};
use pulse_hecs::prelude::*;

use crate::game::*;

const SCOPES: [&str; 2] = ["cave", "mill"];

fn build(world: &mut World, scope: &str) {
    world.spawn((Saveable::scope_root(scope),));
    let chest = Saveable::named(&format!("{scope}/chest")).in_scope(scope);
    let lid = world.spawn((chest.inner("lid"), Pose::IDENTITY, Health(0)));
    let chest = world.spawn((chest, Purse(0), Health(0)));
    set_parent(world, lid, Some(chest)).unwrap();
    let sack = Saveable::named(&format!("{scope}/sack")).in_scope(scope).with_kind("sack");
    world.spawn((sack, Purse(0)));
}

fn objects(world: &World) -> Vec<(SaveId, Entity)> {
    let mut all = world.query::<(Entity, &Saveable)>();
    let mut all = Vec::from_iter(all.iter().map(|(object, it)| (it.id(), object)));
    all.sort();
    all
}

fn is_built(world: &World, scope: &str) -> bool {
    objects(world).iter().any(|(id, _)| *id == Saveable::scope_root(scope).id())
}

fn state(world: &World) -> Vec<String> {
    let describe = |(id, object)| {
        let scope = world.get::<&Saveable>(object).unwrap().scope().cloned();
        let gold = world.get::<&Purse>(object).ok().map(|it| it.0);
        let health = world.get::<&Health>(object).ok().map(|it| it.0);
        format!("{id} {scope:?} {gold:?} {health:?}")
    };
    objects(world).into_iter().map(describe).collect()
}

/// Does one thing, and says what.
fn act(game: &mut Game, rng: &mut Rng) -> String {
    let scope = SCOPES[rng.usize(..2)];
    let (id, object) = rng.choice(objects(&game.world)).unwrap_or((id("none"), Entity::DANGLING));
    let is_root = SCOPES.iter().any(|scope| Saveable::scope_root(*scope).id() == id);
    let (action, Game { manager, world, .. }) = (rng.u8(..24), &mut *game);
    let mut reports = Vec::new();
    match action {
        0 => _ = manager.start(Save::slot("other")),
        1 => _ = manager.start(Load::slot(["first", "other"][rng.usize(..2)])),
        2 => _ = manager.start(Load::slot("other").merge()),
        3 => _ = manager.progress().map(|running| manager.abort(running.ticket)),
        4 => reports.extend(manager.leave_scope(world, scope).ok()),
        5 | 6 if !is_built(world, scope) && manager.can_save().is_ok() => {
            build(world, scope);
            reports.push(manager.enter_scope(world, scope));
        }
        7 => _ = manager.destroy(world, object),
        8 if !is_root => _ = despawn_recursive(world, object),
        9 if is_built(world, scope) => _ = manager.spawn(world, "sack", Some(scope.into())),
        10 => _ = world.get::<&mut Saveable>(object).map(|mut it| it.move_to_scope(None)),
        11 => _ = manager.get_or_create_model::<Coffer>(world, object),
        12 => _ = manager.reset_cached_models(),
        13 => _ = world.get::<&mut Purse>(object).map(|mut purse| purse.0 += 1),
        14 => _ = world.insert_one(object, Health(rng.u32(..))),
        15 if id == SaveId::from_name(&format!("{scope}/sack")) => {
            let home = Saveable::named(&format!("{scope}/sack")).in_scope(scope).with_kind("sack");
            if world.get::<&Saveable>(object).unwrap().scope() == home.scope() {
                world.despawn(object).unwrap();
                world.spawn((home, Purse(0)));
            }
        }
        _ => reports
            .extend((0..rng.u8(1..9)).flat_map(|_| game.frame()).map(|it| it.report().clone())),
    }
    for report in reports {
        assert!(!problems(&report).contains(&ProblemKind::HookFailed), "{report}");
    }
    format!("{action} {scope} {id} {:?}", game.manager.progress().map(|it| it.fraction))
}

#[test]
fn whatever_happens_in_between_nothing_panics_and_a_load_restores_the_save() {
    for seed in 0..std::env::var("PULSE_SEEDS").map_or(200, |it| it.parse().unwrap()) {
        let (mut rng, mut last_id) = (Rng::with_seed(seed), 0);
        let mut game = Game::with(|builder| {
            let ids = move || {
                last_id += 1;
                SaveId::from_u128(last_id)
            };
            step_by_step(builder).ids(ids).rebuild_scopes(|world, it| {
                build(world, it.as_str());
                Ok(())
            })
        });
        for scope in SCOPES {
            build(&mut game.world, scope);
            game.manager.spawn(&mut game.world, "sack", Some(scope.into())).unwrap();
        }
        game.world.query_mut::<&mut Purse>().into_iter().for_each(|it| it.0 = rng.u32(1..99));
        game.save("first");
        let first = state(&game.world);

        let actions = Vec::from_iter((0..5 + seed % 50).map(|_| act(&mut game, &mut rng)));
        game.manager.finish(&mut game.world);
        game.load("first");
        for scope in SCOPES {
            if !is_built(&game.world, scope) {
                build(&mut game.world, scope);
            }
        }
        game.tick();
        assert_eq!(state(&game.world), first, "seed {seed}: {actions:?}");
    }
}
