//! A player who is the only placed object outside the scopes.

use pulse_hecs::prelude::*;

use crate::game::*;

#[test]
fn a_quickload_brings_back_a_player_who_has_died_or_says_that_it_cannot() {
    for rebuilds in [true, false] {
        let mut game = Game::with(|it| match rebuilds {
            true => it.rebuild_unscoped(|world| {
                world.spawn((Saveable::named("hero"), Purse(0)));
                Ok(())
            }),
            false => it,
        });
        let (_, hero) = (game.cave(1), game.chest("hero", 3));
        game.save("a");
        game.world.despawn(hero).unwrap();
        game.tick();
        let problems = problems(&game.load("a"));
        let gold: u32 = game.world.query_mut::<&Purse>().into_iter().map(|it| it.0).sum();
        let expected = if rebuilds { (4, vec![]) } else { (1, vec![ProblemKind::NotReset]) };
        assert_eq!((gold, problems), expected);
    }
}

#[test]
fn a_player_who_is_replaced_does_not_make_a_quickload_forget_what_was_destroyed() {
    let mut game = Game::new();
    let (_, hero, key) = (game.cave(1), game.chest("hero", 3), game.chest("key", 0));
    game.save("a");
    game.manager.destroy(&mut game.world, key).unwrap();
    game.world.despawn(hero).unwrap();
    game.chest("hero", 0);
    game.tick();
    assert_eq!(game.run(Load::slot("a")).unwrap_err().kind(), SaveErrorKind::CannotRestore);
}
