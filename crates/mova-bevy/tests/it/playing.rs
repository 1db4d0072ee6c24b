use std::{sync::Mutex, time::Duration};

use bevy_app::FixedUpdate;
use bevy_asset::{AssetPlugin, Handle};
use bevy_camera::visibility::Visibility;
use bevy_ecs::{error::FallbackErrorHandler, prelude::*};
use bevy_time::{Fixed, Time, Virtual};
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;

use crate::game::{DOOR, Game, REST};

#[test]
fn events_are_messages_too_and_name_their_entity() {
    let mut game = Game::new();
    let door = game.door();
    game.order(door.actor, |door| _ = door.play_group("Close"));
    game.run(50);
    let messages = game.world().resource::<Messages<InteractiveEvent>>();
    let mut cursor = messages.get_cursor();
    let last: Vec<_> = cursor.read(messages).map(|event| (event.entity, event.kind())).collect();
    assert_eq!(last, [(door.actor, EventKind::Sent("slam")), (door.actor, EventKind::Finished)]);
}

#[test]
fn commands_pause_scrub_resume_and_stop_a_group() {
    let mut game = Game::new();
    let door = game.door();
    let after_a_frame = |game: &mut Game| {
        game.run(1);
        game.interactives().elapsed(door.actor, "Open").map(|time| time.as_millis())
    };
    game.order(door.actor, |door| _ = door.press_cycle("Use"));
    assert_eq!(after_a_frame(&mut game), Some(20));
    game.order(door.actor, |door| _ = door.pause_group("Open"));
    assert_eq!(after_a_frame(&mut game), Some(20));
    game.order(door.actor, |door| _ = door.scrub_group("Open", Duration::from_millis(500)));
    assert_eq!(after_a_frame(&mut game), Some(500));
    game.order(door.actor, |door| _ = door.resume_group("Open"));
    assert_eq!(after_a_frame(&mut game), Some(520));
    game.order(door.actor, |door| _ = door.stop_group("Open"));
    assert_eq!(after_a_frame(&mut game), None);
}

#[test]
fn a_command_that_fails_says_why_and_does_not_panic() {
    static ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut game = Game::new();
    let door = game.door();
    game.order(door.actor, |door| _ = door.play_group("Opne"));

    let handler = FallbackErrorHandler(|error, _| ERRORS.lock().unwrap().push(error.to_string()));
    game.world().insert_resource(handler);
    let loading = game.door_from(Handle::default());
    game.order(door.actor, |door| _ = door.play_group("Opne"));
    game.order(door.target, |leaf| _ = leaf.press());
    game.press(loading);
    game.world().despawn(door.actor);
    game.press(door);

    let errors = ERRORS.lock().unwrap();
    let causes = ["`Open`", "it has no `Interactive`", "has not loaded", "has been despawned"];
    assert_eq!(errors.len(), causes.len(), "{errors:?}");
    for (error, cause) in errors.iter().zip(causes) {
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_interactive_waits_for_targets_that_spawn_later() {
    let mut game = Game::new();
    let definition = game.define(Definition::from_ron(DOOR).unwrap());
    let actor = game.world().spawn(Interactive::new(SaveId::from_name("door"), definition)).id();
    let frame = game.part(actor, "Frame", Transform::IDENTITY);
    game.part(frame, "Leef", REST);
    game.run(3);
    let problem = game.world().get::<AwaitingPlay>(actor).unwrap().problem().unwrap().to_string();
    assert!(problem.contains("`Frame/Leaf`") && problem.contains("`Leef`"), "{problem}");

    game.part(frame, "Leaf", REST);
    game.run(1);
    assert!(!game.has::<AwaitingPlay>(actor));
    assert_eq!(game.interactives().next_group(actor, "Use"), Some("Open"));
}

#[test]
fn a_second_entity_with_an_id_waits_until_the_first_is_gone() {
    let mut game = Game::new();
    let first = game.door();
    game.press(first);
    let second = game.door();
    game.run(50);
    let problem = game.world().get::<AwaitingPlay>(second.actor).unwrap().problem().unwrap();
    assert!(problem.to_string().contains("already has the id"), "{problem}");

    game.world().despawn(first.actor);
    game.run(1);
    assert_eq!(game.interactives().state(second.actor, "Frame/Leaf"), Some("Open"));
}

#[test]
fn replacing_the_component_can_change_the_id_and_removing_it_ends_play() {
    let mut game = Game::new();
    let door = game.door();
    game.run(1);
    let definition = game.world().get::<Interactive>(door.actor).unwrap().definition().clone();
    let id = SaveId::from_name("gate");
    game.world().entity_mut(door.actor).insert(Interactive::new(id, definition));
    game.press(door);
    assert_eq!(game.interactives().id(door.actor), Some(id));

    game.world().entity_mut(door.actor).remove::<Interactive>();
    game.run(5);
    assert_eq!(game.transform(door.target), REST);
}

#[test]
fn a_frame_touches_only_what_moves_and_is_drawn_in_that_frame() {
    let mut game = Game::new();
    let door = presets::hinged_door("Part", 90.0, 1.0).build().unwrap();
    let doors: Vec<_> = (0..100).map(|n| game.thing(&n.to_string(), door.clone())).collect();
    game.press(doors[7]);
    game.run(2);

    let changed = |all: Query<Entity, Changed<Transform>>| all.iter().collect::<Vec<_>>();
    let changed = game.world().register_system(changed);
    game.world().run_system(changed).unwrap();
    game.run(1);
    let leaf = doors[7].target;
    assert_eq!(game.world().run_system(changed).unwrap(), [leaf]);
    let drawn = *game.world().get::<GlobalTransform>(leaf).unwrap();
    assert_eq!(drawn, game.transform(leaf).into());
}

#[test]
fn pausing_virtual_time_pauses_interactives() {
    let mut game = Game::new();
    let door = game.door();
    game.press(door);
    game.world().resource_mut::<Time<Virtual>>().pause();
    game.run(5);
    assert_eq!(game.interactives().elapsed(door.actor, "Open"), Some(Duration::ZERO));
}

#[test]
fn in_the_fixed_schedule_time_passes_in_whole_steps() {
    let step = Duration::from_millis(45);
    let mut game = Game::with(AssetPlugin::default(), MovaPlugin::new(FixedUpdate), |app| {
        app.insert_resource(Time::<Fixed>::from_duration(step));
    });
    let door = game.door();
    game.press(door);
    game.run(5);
    assert_eq!(game.interactives().elapsed(door.actor, "Open"), Some(2 * step));
}

#[test]
fn a_target_that_is_shown_again_inherits_its_visibility() {
    let blink = Group::once().with(Action::hide("Part")).with(Action::show("Part").at(0.1));
    let lamp = Definition::builder().target("Part").group("Blink", blink).autoplay("Blink");
    let mut game = Game::new();
    let lamp = game.thing("lamp", lamp.build().unwrap());
    for (frames, expected) in [(1, Visibility::Hidden), (5, Visibility::Inherited)] {
        game.run(frames);
        assert_eq!(game.world().get(lamp.target), Some(&expected));
    }
}

#[test]
fn inserting_the_component_again_finds_a_target_that_was_replaced() {
    let mut game = Game::new();
    let lift = game.lift();
    game.press(lift);
    game.run(50);
    game.world().despawn(lift.target);
    let target = game.part(lift.actor, "Part", Transform::IDENTITY);
    let interactive = game.world().get::<Interactive>(lift.actor).unwrap().clone();
    game.world().entity_mut(lift.actor).insert(interactive);
    game.run(50);
    assert_eq!(game.transform(target).translation.y, 8.0);
}
