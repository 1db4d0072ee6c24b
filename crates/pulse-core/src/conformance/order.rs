//! Keeping the order in which the world's objects are visited.
//!
//! It is not among the tests that every host gets, since a world need not be able to keep its order.

use super::Rig;
use super::game::{Game, builder, spawned};
use crate::{Access, Host};

/// One step of a game in which each object takes something from the one that is visited before it.
fn pass_along<R: Rig>(game: &mut Game<R>) -> Vec<u32> {
    let mut objects = Vec::new();
    R::Host::each_saveable(&game.world, |object, _| objects.push(object));
    let mut carried = 1u32;
    let mut counts = Vec::new();
    for object in objects {
        <R::Host as Access<R::Count>>::modify(&mut game.world, object, |count| {
            carried = carried.wrapping_mul(31).wrapping_add(*count.as_mut());
            *count.as_mut() = carried;
        });
        counts.push(carried);
    }
    counts
}

pub fn a_game_that_depends_on_order_goes_on_as_it_would_have<R: Rig>() {
    for keeps_order in [true, false] {
        let start = || {
            Game::<R>::with(if keeps_order { builder::<R>().keep_order() } else { builder::<R>() })
        };
        let mut game = start();
        for number in 0..40 {
            let name = number.to_string();
            game.add(spawned(&name, "thing"));
            game.set_count(&name, number);
            if number % 7 == 6 {
                game.despawn(&(number - 5).to_string());
            }
        }
        let save = game.save();
        let mut next_run = start();
        assert_eq!(next_run.load(&save).problems(), []);
        let is_the_same = (0..3).all(|_| pass_along(&mut game) == pass_along(&mut next_run));
        assert_eq!(is_the_same, keeps_order);
    }
}
