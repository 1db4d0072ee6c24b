//! Doors, a windmill, a lever and a lift. Mova moves them, and saves them in mid-motion.

use hecs::{Entity, World};
use mova_hecs::interact::DefinitionBuilder;
use mova_hecs::prelude::*;
use pulse_hecs::prelude::Saveable;

use crate::Result;
use crate::calendar::TICK;
use crate::level::placed;
use crate::quests::QuestLog;

pub(crate) const INN_DOOR: &str = "inn/door";
pub(crate) const BARN_DOOR: &str = "barn/door";
pub(crate) const WINDMILL: &str = "windmill";
pub(crate) const LEVER: &str = "sluice/lever";
pub(crate) const LIFT: &str = "granary/lift";

/// Where the lift's platform is when it is down.
pub(crate) const LIFT_FOOT: [f32; 3] = [0.0, 0.0, 8.0];

/// Marks an interactive. In the village each has one moving part, which is its child.
pub(crate) struct Mechanism {
    pub(crate) part: Entity,
}

/// The name of every moving part.
pub(crate) const PART: &str = "Part";

pub(crate) fn place(world: &mut World) {
    let slide = presets::sliding_door(PART, [0.0; 3], [2.5, 0.0, 0.0], 1.5);
    let lift = presets::lift(PART, &[[0.0; 3], [0.0, 6.0, 0.0]], 3.0);
    for (name, spot, definition) in [
        (INN_DOOR, [-3.0, 0.0, -6.0], presets::hinged_door(PART, 90.0, 1.0)),
        (BARN_DOOR, [4.0, 0.0, -6.0], slide),
        (WINDMILL, [-14.0, 9.0, 15.0], presets::fan(PART, [0.0, 0.0, 40.0], 2.0)),
        (LEVER, [3.0, 1.0, 5.0], presets::lever(PART, &[0.0, 30.0, 60.0], 0.4)),
        (LIFT, LIFT_FOOT, lift),
    ] {
        let (saveable, label) = placed(name);
        let actor = world.spawn((saveable, label, Pose::from_translation(spot)));
        make(world, actor, definition).expect("the village's own mechanisms are valid");
    }
}

/// Makes a placed object a gate, which comes and goes with its cell.
pub(crate) fn make_gate(world: &mut World, gate: Entity) {
    make(world, gate, presets::hinged_door(PART, 110.0, 2.0)).expect("a gate is valid");
}

fn make(world: &mut World, actor: Entity, definition: DefinitionBuilder) -> Result {
    let part = world.spawn((Name::new(PART), Pose::IDENTITY, Volume::new([1.5, 0.1, 1.5])));
    set_parent(world, part, Some(actor))?;
    world.insert_one(actor, Mechanism { part })?;
    let id = world.get::<&Saveable>(actor)?.id();
    HecsStage::new(world).begin_play(actor, id, &definition.build()?)?;
    Ok(())
}

pub(crate) fn find(world: &World, name: &str) -> Option<Entity> {
    mova_hecs::runtime(world)?.actor(SaveId::from_name(name))
}

/// Plays the next step of a mechanism, if it is in the world.
pub(crate) fn press(world: &mut World, name: &str) -> Result {
    if let Some(actor) = find(world, name) {
        HecsStage::new(world).press(actor)?;
    }
    Ok(())
}

pub(crate) fn run(world: &mut World) {
    let lift = find(world, LIFT);
    for event in HecsStage::new(world).tick(TICK) {
        // A load sends no event a second time, so no ride is counted twice.
        if Some(event.actor()) == lift && matches!(event.kind(), EventKind::Sent(_)) {
            QuestLog::update(world, |log| log.lift_rides += 1);
        }
    }
}
