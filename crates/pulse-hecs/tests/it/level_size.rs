//! What following the level adds to a file. Run it with `--nocapture` for the figures.

use pulse_hecs::prelude::*;

use crate::release::{Builder, Release, builder, class};

class!(Gold(u32) = "size.Gold" v 1);

const OBJECTS: u32 = 10_000;

/// Play changes each of the two classes on one object in `one_in`, independently.
fn file_size(builder: Builder, one_in: u32) -> usize {
    let mut dice = fastrand::Rng::with_seed(7);
    let mut game = Release::start(builder.part::<Gold>(), |world| {
        for number in 0..OBJECTS {
            let pose = Pose::from_translation([dice.f32(), 0.0, dice.f32()]);
            world.spawn((
                Saveable::named(&format!("chest {number}")),
                pose,
                Gold(dice.u32(1..100)),
            ));
        }
    });
    for (pose, gold) in game.world.query_mut::<(&mut Pose, &mut Gold)>() {
        if dice.u32(..one_in) == 0 {
            pose.translation[0] += 1.0;
        }
        if dice.u32(..one_in) == 0 {
            gold.0 = 0;
        }
    }
    game.save().to_bytes().unwrap().len()
}

#[test]
fn it_adds_less_than_a_byte_for_each_object() {
    for one_in in [u32::MAX, 10, 2] {
        let plain = file_size(builder(), one_in);
        let following =
            file_size(builder().follows_level::<ActorModel>().follows_level::<Gold>(), one_in);
        println!(
            "one in {one_in} touched: {plain} bytes, and {following} when following the level"
        );
        assert!(plain < following && following < plain + OBJECTS as usize);
    }
}
