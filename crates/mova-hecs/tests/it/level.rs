//! A world with one actor, which most tests start from.

use std::time::Duration;

use glam::Quat;
use hecs::{Entity, World};
use mova_hecs::interact::Restored;
use mova_hecs::prelude::*;

/// An awkward pose, which any rounding would spoil.
pub(crate) const REST: Pose =
    Pose { translation: [0.3, 0.1, 0.7], rotation: [0.0, 0.6, 0.0, 0.8], scale: [1.1; 3] };

pub(crate) fn id() -> SaveId {
    SaveId::from_name("actor")
}

pub(crate) fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(crate) fn at(x: f32, y: f32) -> Pose {
    Pose::from_translation([x, y, 0.0])
}

pub(crate) fn yawed(degrees: f32) -> Pose {
    Pose { rotation: Quat::from_rotation_y(degrees.to_radians()).to_array(), ..Pose::IDENTITY }
}

#[track_caller]
pub(crate) fn assert_near(seen: Pose, wanted: Pose) {
    let near = |a: [f32; 3], b: [f32; 3]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-4);
    let [a, b] = [seen, wanted].map(|pose| Quat::from_array(pose.rotation));
    let turned_alike = a.abs_diff_eq(b, 1e-4) || a.abs_diff_eq(-b, 1e-4);
    assert!(
        turned_alike
            && near(seen.translation, wanted.translation)
            && near(seen.scale, wanted.scale),
        "{seen:?} is not {wanted:?}"
    );
}

/// Opens relative to its rest in a second, and shows the lamp meanwhile.
pub(crate) fn door() -> Definition {
    let text = r#"(
        targets: { "Part": { "Open": Relative(degrees: (0, 100, 0), position: (0.1, 0, 0)) }, "Lamp": {} },
        groups: {
            "Open": (actions: [GoTo(target: "Part", state: "Open", over: 1), Show(target: "Lamp")]),
            "Close": (actions: [
                GoTo(target: "Part", state: "@Zero", over: 1),
                Hide(target: "Lamp"),
                Send(event: "creak", at: 0.2),
                Send(event: "slam", at: 1),
            ]),
        },
        cycles: { "Use": ["Open", "Close"] },
    )"#;
    Definition::from_ron(text).unwrap()
}

/// A level whose door is on its way open.
pub(crate) fn ajar() -> Level {
    let mut level = Level::new(REST, &door());
    level.press_and_wait(400);
    level
}

/// Rises by eight in two seconds.
pub(crate) fn lift() -> Definition {
    presets::lift("Part", &[[0.0; 3], [0.0, 8.0, 0.0]], 2.0).build().unwrap()
}

/// Spawns an actor with the children `Part`, a slab, and `Lamp`, which is hidden.
pub(crate) fn spawn_actor(world: &mut World, pose: Pose) -> [Entity; 3] {
    let actor = world.spawn((Pose::IDENTITY,));
    let part = world.spawn((Name::new("Part"), pose, Volume::new([1.0, 0.5, 1.0])));
    let lamp = world.spawn((Name::new("Lamp"), Pose::IDENTITY, Visibility::Hidden));
    set_parent(world, part, Some(actor)).unwrap();
    set_parent(world, lamp, Some(actor)).unwrap();
    [actor, part, lamp]
}

/// Spawns a cube of side one.
pub(crate) fn spawn_crate(world: &mut World, name: &str, pose: Pose, simulating: bool) -> Entity {
    let carriable = Carriable::new(SaveId::from_name(name));
    world.spawn((pose, carriable, Volume::new([0.5; 3]), Body::new(simulating)))
}

pub(crate) struct Level {
    pub(crate) world: World,
    pub(crate) actor: Entity,
    pub(crate) part: Entity,
    pub(crate) lamp: Entity,
}

impl Level {
    /// The actor has not begun play.
    pub(crate) fn placed(pose: Pose) -> Self {
        let mut world = World::new();
        let [actor, part, lamp] = spawn_actor(&mut world, pose);
        Self { world, actor, part, lamp }
    }

    pub(crate) fn new(pose: Pose, definition: &Definition) -> Self {
        let mut level = Self::placed(pose);
        level.begin(definition);
        level
    }

    /// A level whose actor has only this group, and has just started it.
    pub(crate) fn playing(group: Group) -> Self {
        let builder = Definition::builder().target("Part").target("Lamp").group("Go", group);
        Self::new(Pose::IDENTITY, &builder.autoplay("Go").build().unwrap())
    }

    pub(crate) fn stage(&mut self) -> HecsStage<'_> {
        HecsStage::new(&mut self.world)
    }

    pub(crate) fn begin(&mut self, definition: &Definition) -> Began {
        HecsStage::new(&mut self.world).begin_play(self.actor, id(), definition).unwrap()
    }

    pub(crate) fn play(&mut self, group: &str) {
        HecsStage::new(&mut self.world).play_group(self.actor, group).unwrap();
    }

    /// Returns the names of the events sent, a full stop for each group that finished, and the kind of any
    /// other event.
    pub(crate) fn wait(&mut self, time: u64) -> Vec<String> {
        let events = self.stage().tick(millis(time)).into_iter();
        let names = events.map(|event| match event.kind() {
            EventKind::Sent(name) => name.to_owned(),
            EventKind::Finished => ".".to_owned(),
            other => format!("{other:?}"),
        });
        names.collect()
    }

    pub(crate) fn press_and_wait(&mut self, time: u64) -> Vec<String> {
        HecsStage::new(&mut self.world).press(self.actor).unwrap();
        self.wait(time)
    }

    pub(crate) fn add_crate(&mut self, name: &str, pose: Pose, simulating: bool) -> Entity {
        spawn_crate(&mut self.world, name, pose, simulating)
    }

    pub(crate) fn save(&mut self) -> Slots {
        let slots = Slots::in_memory();
        save_interactive_game(&mut self.stage(), &slots, None).unwrap();
        slots
    }

    pub(crate) fn load(&mut self, slots: &Slots) -> Restored {
        load_interactive_game(&mut self.stage(), slots, None).unwrap().unwrap()
    }

    pub(crate) fn pose(&self) -> Pose {
        self.pose_of(self.part)
    }

    pub(crate) fn pose_of(&self, entity: Entity) -> Pose {
        *self.world.get::<&Pose>(entity).unwrap()
    }

    pub(crate) fn is_lit(&self) -> bool {
        *self.world.get::<&Visibility>(self.lamp).unwrap() == Visibility::Visible
    }

    pub(crate) fn is_simulating(&self, entity: Entity) -> bool {
        self.world.get::<&Body>(entity).unwrap().is_simulating()
    }

    pub(crate) fn is_carried(&self, entity: Entity) -> bool {
        self.world.satisfies::<&CarriedBy>(entity)
    }

    pub(crate) fn state(&self) -> Option<String> {
        mova_hecs::runtime(&self.world)?.state(self.actor, "Part").map(str::to_owned)
    }

    pub(crate) fn running(&self) -> Vec<String> {
        mova_hecs::runtime(&self.world).unwrap().running(self.actor).map(str::to_owned).collect()
    }
}
