//! The ways in which games have lost the state of a door or a lift.

use std::time::Duration;

use super::{Rig, at, spawn_crate};
use crate::{
    Action, Began, Definition, EventKind, Group, Mova, Pose, SaveId, Slots, Stage, TargetState,
    ZERO, presets,
};

pub(super) fn run<R: Rig>() {
    a_closing_door_finishes_and_creaks_once::<R>();
    rest_never_moves::<R>();
    a_cycle_goes_on_from_its_saved_step::<R>();
    a_lift_keeps_its_own_crate::<R>();
    start_up_code_after_the_load_resets_nothing::<R>();
}

const REST: Pose =
    Pose { translation: [0.3, 0.1, 0.7], rotation: [0.0, 0.6, 0.0, 0.8], scale: [1.0; 3] };

/// A world with one actor, which has one target called `Part`.
struct Scene<R: Rig> {
    rig: R,
    actor: R::Node,
    part: R::Node,
}

impl<R: Rig> Scene<R> {
    fn placed(pose: Pose) -> Self {
        let mut rig = R::default();
        let actor = rig.spawn(None, "actor", Pose::IDENTITY);
        let part = rig.spawn(Some(actor), "Part", pose);
        Self { rig, actor, part }
    }

    fn playing(pose: Pose, definition: &Definition) -> Self {
        let mut scene = Self::placed(pose);
        scene.begin(definition);
        scene
    }

    fn begin(&mut self, definition: &Definition) -> Began {
        self.rig.stage().begin_play(self.actor, SaveId::from_name("actor"), definition).unwrap()
    }

    /// Returns the names of the events sent.
    fn wait(&mut self, millis: u64) -> Vec<String> {
        let events = self.rig.stage().tick(Duration::from_millis(millis));
        let names = events.iter().filter_map(|event| match event.kind() {
            EventKind::Sent(name) => Some(name.to_owned()),
            _ => None,
        });
        names.collect()
    }

    fn press_and_wait(&mut self, millis: u64) -> Vec<String> {
        self.rig.stage().press(self.actor).unwrap();
        self.wait(millis)
    }

    fn save(&mut self) -> Slots {
        let slots = Slots::in_memory();
        self.rig.save(&slots);
        slots
    }

    fn pose(&mut self) -> Pose {
        self.rig.stage().pose(self.part).unwrap()
    }

    fn state(&mut self) -> Option<String> {
        self.rig.stage().runtime().state(self.actor, "Part").map(str::to_owned)
    }
}

fn door() -> Definition {
    let swing = |state| Group::once().with(Action::go_to("Part", state).over(1.0));
    Definition::builder()
        .state(
            "Part",
            "Open",
            TargetState::relative().degrees([0.0, 100.0, 0.0]).position([0.1; 3]),
        )
        .group("Open", swing("Open"))
        .group("Close", swing(ZERO).with(Action::send("creak").at(0.2)).then(Action::send("slam")))
        .cycle("Use", ["Open", "Close"])
        .build()
        .unwrap()
}

fn a_closing_door_finishes_and_creaks_once<R: Rig>() {
    let mut before = Scene::<R>::playing(REST, &door());
    before.press_and_wait(1000);
    assert_eq!(before.press_and_wait(200), ["creak"]);

    let mut after = Scene::<R>::playing(REST, &door());
    after.rig.load(&before.save());
    assert_eq!(after.pose(), before.pose());
    assert_eq!(after.wait(800), ["slam"]);
    assert_eq!((after.pose(), after.state().as_deref()), (REST, Some(ZERO)));
}

fn rest_never_moves<R: Rig>() {
    let door = door();
    let mut scene = Scene::<R>::playing(REST, &door);
    for _ in 0..20 {
        scene.press_and_wait(1000);
        let slots = scene.save();
        let open = scene.pose();
        // As if another save system had already put the leaf back.
        scene = Scene::playing(open, &door);
        scene.rig.load(&slots);
        scene.press_and_wait(1000);
        assert_eq!(scene.pose(), REST);
    }
}

fn a_cycle_goes_on_from_its_saved_step<R: Rig>() {
    let lever = presets::lever("Part", &[0.0, 30.0, 60.0], 0.5).build().unwrap();
    let mut before = Scene::<R>::playing(Pose::IDENTITY, &lever);
    assert_eq!(before.press_and_wait(500), ["Notch1"]);

    let mut after = Scene::<R>::playing(Pose::IDENTITY, &lever);
    after.rig.load(&before.save());
    assert_eq!(after.press_and_wait(500), ["Notch2"]);
}

fn a_lift_keeps_its_own_crate<R: Rig>() {
    let lift = presets::lift("Part", &[[0.0; 3], [0.0, 8.0, 0.0]], 2.0).build().unwrap();
    let level = |cargo_x, other_x| {
        let mut scene = Scene::<R>::playing(Pose::IDENTITY, &lift);
        scene.rig.add_box(scene.part, [1.0, 0.5, 1.0]);
        let cargo = spawn_crate(&mut scene.rig, "cargo", [cargo_x, 0.75, 0.0], true);
        let other = spawn_crate(&mut scene.rig, "other", [other_x, 0.75, 0.0], true);
        (scene, cargo, other)
    };
    let (mut before, ..) = level(0.0, 5.0);
    before.press_and_wait(1000);

    // Here it is the other crate that stands where the platform is placed.
    let (mut after, cargo, other) = level(5.0, 0.0);
    after.rig.load(&before.save());
    assert_eq!(after.rig.stage().pose(cargo), Some(at([0.0, 4.75, 0.0])));
    assert_eq!(after.rig.attached_to(cargo), Some(after.part));
    assert!(!after.rig.is_simulating(cargo) && after.rig.is_simulating(other));

    after.wait(1000);
    assert_eq!(after.rig.stage().pose(cargo), Some(at([0.0, 8.75, 0.0])));
    let other_x = if R::SAVES_FREE_OBJECTS { 5.0 } else { 0.0 };
    assert_eq!(after.rig.stage().pose(other), Some(at([other_x, 0.75, 0.0])));
    assert_eq!(after.rig.attached_to(cargo), None);
    assert!(after.rig.is_simulating(cargo));
}

fn start_up_code_after_the_load_resets_nothing<R: Rig>() {
    let mut before = Scene::<R>::playing(REST, &door());
    before.press_and_wait(1000);

    let mut after = Scene::<R>::placed(REST);
    after.rig.load(&before.save());
    for _ in 0..2 {
        assert_eq!(after.begin(&door()), Began::Restored(Vec::new()));
        assert_eq!((after.pose(), after.state().as_deref()), (before.pose(), Some("Open")));
    }
    after.press_and_wait(1000);
    assert_eq!(after.pose(), REST);
}
