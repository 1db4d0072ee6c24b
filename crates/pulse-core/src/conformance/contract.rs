//! What the documentation of [`Host`] and [`Access`] promises.

use super::Rig;
use super::game::{Game, id};
use crate::{Access, Host, Saveable};

pub fn a_handle_never_comes_to_stand_for_another_object<R: Rig>() {
    let mut world = R::world();
    let gone = R::spawn(&mut world, None);
    R::Host::despawn(&mut world, gone);
    R::Host::despawn(&mut world, gone);
    let live = Vec::from_iter((0..4).map(|_| R::spawn(&mut world, None)));

    assert!(!R::Host::contains(&world, gone));
    for (object, place) in live.iter().zip(0..) {
        let index = R::Host::index(*object);
        assert!(R::Host::contains(&world, *object));
        assert!(live[..place].iter().all(|other| R::Host::index(*other) != index));
        assert!(!R::Host::contains(&world, R::Host::placeholder(index)));
    }
    for index in [0, 1, 100_000] {
        assert_eq!(R::Host::index(R::Host::placeholder(index)), index);
        assert!(!R::Host::contains(&world, R::Host::placeholder(index)));
    }
}

pub fn only_objects_with_a_saveable_are_listed<R: Rig>() {
    let mut game = Game::<R>::new();
    let well = game.add(Saveable::named("well"));
    let plain = R::spawn(&mut game.world, None);
    let mut listed = Vec::new();
    R::Host::each_saveable(&game.world, |object, saveable| listed.push((object, saveable.id())));
    assert_eq!(listed, [(well, id("well"))]);
    assert!(R::Host::saveable(&game.world, plain).is_none());
}

pub fn components_can_be_given_changed_and_taken<R: Rig>() {
    let mut game = Game::<R>::new();
    let well = game.add(Saveable::named("well"));
    let raise = |count: &mut R::Count| *count.as_mut() += 1;
    assert!(!R::Host::modify(&mut game.world, well, raise));

    game.set_count("well", 4);
    game.set_count("well", 6);
    assert!(R::Host::modify(&mut game.world, well, raise));
    let mut all = Vec::new();
    R::Host::each(&game.world, |object, count: &R::Count| {
        all.push((object, *count.clone().as_mut()))
    });
    assert_eq!(all, [(well, 7)]);

    <R::Host as Access<R::Count>>::remove(&mut game.world, well);
    <R::Host as Access<R::Count>>::remove(&mut game.world, well);
    assert_eq!(game.count("well"), None);
}

pub fn a_dead_object_is_passed_over<R: Rig>() {
    let mut world = R::world();
    let gone = R::spawn(&mut world, Some(Saveable::named("well")));
    R::Host::despawn(&mut world, gone);
    let heir = R::spawn(&mut world, None);

    R::Host::insert(&mut world, gone, R::Count::from(1));
    <R::Host as Access<R::Count>>::remove(&mut world, gone);
    assert!(!R::Host::modify(&mut world, gone, |_: &mut R::Count| {}));
    assert!(!<R::Host as Access<R::Count>>::has(&world, heir));
    assert!(R::Host::saveable(&world, gone).is_none());
    assert!(R::Host::parent(&world, gone).is_none() && R::Host::children(&world, gone).is_empty());
}
