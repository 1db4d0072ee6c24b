//! The saves in `tests/golden`. Each was made with the gate open, the door and the loaded lift half
//! a second under way, and the fan paused.

use hecs::{Entity, World};
use mova_hecs::interact::SaveGame;
use mova_hecs::prelude::*;

use crate::level::{assert_near, at, millis, spawn_actor, spawn_crate, yawed};

const DEFINITION: &str = r#"(
    targets: {
        "Part": { "Open": Relative(position: (4, 0, 0), degrees: (0, 90, 0)), "Up": Absolute(position: (0, 8, 0)) },
        "Lamp": {},
    },
    groups: {
        "Open": (actions: [
            GoTo(target: "Part", state: "Open", over: 1),
            Show(target: "Lamp", at: 0.25),
            Send(event: "creak", at: 0.25),
            Send(event: "bang", at: 1),
        ]),
        "Close": (actions: [GoTo(target: "Part", state: "@Zero", over: 1)]),
        "Rise": (carry: ["Part"], actions: [GoTo(target: "Part", state: "Up", over: 2)]),
        "Spin": (actions: [Spin(target: "Part", degrees_per_second: (0, 60, 0))]),
    },
    cycles: { "Use": ["Open", "Close"] },
)"#;

struct Hall {
    world: World,
    /// The gate, door, lift and fan, each as its actor, part and lamp.
    actors: [[Entity; 3]; 4],
    barrel: Entity,
}

impl Hall {
    /// `mark` sees each actor and the barrel before play begins.
    fn new(mark: impl Fn(&mut World, Entity, &str)) -> Self {
        let (mut world, definition) = (World::new(), Definition::from_ron(DEFINITION).unwrap());
        let actors = ["gate", "door", "lift", "fan"].map(|name| {
            let nodes = spawn_actor(&mut world, Pose::IDENTITY);
            mark(&mut world, nodes[0], name);
            HecsStage::new(&mut world)
                .begin_play(nodes[0], SaveId::from_name(name), &definition)
                .unwrap();
            nodes
        });
        let barrel = spawn_crate(&mut world, "barrel", at(50.0, 0.0), false);
        mark(&mut world, barrel, "barrel");
        Self { world, actors, barrel }
    }

    fn pose(&self, entity: Entity) -> Pose {
        *self.world.get::<&Pose>(entity).unwrap()
    }

    fn is_simulating(&self) -> bool {
        self.world.get::<&Body>(self.barrel).unwrap().is_simulating()
    }

    fn assert_it_plays_on(mut self) {
        let [gate, door, lift, fan] = self.actors;
        assert_near(self.pose(gate[1]), Pose { translation: [4.0, 0.0, 0.0], ..yawed(90.0) });
        assert_near(self.pose(door[1]), Pose { translation: [2.0, 0.0, 0.0], ..yawed(45.0) });
        assert_near(self.pose(lift[1]), at(0.0, 2.0));
        assert_near(self.pose(fan[1]), yawed(30.0));
        assert_near(self.pose(self.barrel), at(0.25, 2.75));
        assert!(!self.is_simulating());
        let is_lit = |[.., lamp]: [Entity; 3]| {
            *self.world.get::<&Visibility>(lamp).unwrap() == Visibility::Visible
        };
        assert_eq!(self.actors.map(is_lit), [true, true, false, false]);

        let mut stage = HecsStage::new(&mut self.world);
        assert_eq!(stage.runtime().state(gate[0], "Part"), Some("Open"));
        assert_eq!(stage.runtime().next_group(gate[0], "Use"), Some("Close"));
        assert_eq!(stage.runtime().elapsed(door[0], "Open"), Some(millis(500)));
        assert!(stage.runtime().is_paused(fan[0], "Spin"));

        stage.press(gate[0]).unwrap();
        let events = stage.tick(millis(1500));
        let sent = events.iter().map(|it| it.kind()).filter(|it| matches!(it, EventKind::Sent(_)));
        assert_eq!(Vec::from_iter(sent), [EventKind::Sent("bang")]);
        assert_eq!(stage.runtime().state(door[0], "Part"), Some("Open"));
        assert_near(self.pose(gate[1]), Pose::IDENTITY);
        assert_near(self.pose(fan[1]), yawed(30.0));
        assert_near(self.pose(self.barrel), at(0.25, 8.75));
        assert!(self.is_simulating());
    }
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_save_of_the_two_calls_plays_on() {
    let folder = tempfile::tempdir().unwrap();
    let name = "InteractiveSave.pulse";
    std::fs::write(folder.path().join(name), bytes(name)).unwrap();
    let (mut hall, slots) = (Hall::new(|_, _, _| {}), Slots::open(&folder).unwrap());
    load_interactive_game(&mut HecsStage::new(&mut hall.world), &slots, None).unwrap().unwrap();
    hall.assert_it_plays_on();
}

#[test]
fn a_snapshot_that_a_game_stored_by_itself_plays_on() {
    let mut hall = Hall::new(|_, _, _| {});
    HecsStage::new(&mut hall.world)
        .restore(serde_json::from_slice(&bytes("snapshot.json")).unwrap());
    hall.assert_it_plays_on();
}

/// This save has only the lift, which was unloaded together with the barrel.
#[test]
fn a_ride_that_was_interrupted_goes_on_only_if_the_rider_has_not_moved() {
    let game = SaveGame::from_bytes(&bytes("interrupted-ride.pulse")).unwrap();
    let slots = Slots::in_memory();
    slots.write("Slot1", &game).unwrap();
    for (barrel_at, end) in [(at(50.0, 0.0), at(0.25, 2.75)), (at(20.0, 0.0), at(20.0, 0.0))] {
        let mut world = World::new();
        let barrel = spawn_crate(&mut world, "barrel", at(50.0, 0.0), true);
        load_interactive_game(&mut HecsStage::new(&mut world), &slots, "Slot1").unwrap().unwrap();
        HecsStage::new(&mut world).tick(millis(16));
        world.insert_one(barrel, barrel_at).unwrap();

        let [lift, ..] = spawn_actor(&mut world, Pose::IDENTITY);
        let definition = Definition::from_ron(DEFINITION).unwrap();
        HecsStage::new(&mut world)
            .begin_play(lift, SaveId::from_name("lift"), &definition)
            .unwrap();
        assert_near(*world.get::<&Pose>(barrel).unwrap(), end);
    }
}

#[cfg(feature = "pulse")]
mod with_a_manager {
    use pulse_hecs::prelude::*;

    use super::*;

    pub(super) fn manager() -> SaveManager<Hecs> {
        SaveManager::builder().without_linked().plugin(MovaSavePlugin).build().unwrap()
    }

    /// The gate and the fan have no record of their own.
    pub(super) fn mark(world: &mut World, entity: Entity, name: &str) {
        if !["gate", "fan"].contains(&name) {
            world.insert_one(entity, Saveable::named(name)).unwrap();
        }
    }

    fn load(mut hall: Hall, name: &str) -> Hall {
        let report =
            manager().load_game(&mut hall.world, &SaveGame::from_bytes(&bytes(name)).unwrap());
        assert_eq!(report.unwrap().problems(), []);
        hall
    }

    #[test]
    fn a_save_of_the_bridge_plays_on() {
        load(Hall::new(mark), "manager.pulse").assert_it_plays_on();
    }

    pub(super) fn mark_with_a_shaft(world: &mut World, entity: Entity, name: &str) {
        mark(world, entity, name);
        if name == "lift" {
            world.spawn((Saveable::scope_root("shaft"),));
            world.insert_one(entity, Saveable::named(name).in_scope("shaft")).unwrap();
        }
    }

    /// In this save the shaft was then unloaded, and the barrel rolled away.
    #[test]
    fn a_lift_that_was_unloaded_goes_on_without_what_it_left_behind() {
        let mut hall = load(Hall::new(mark_with_a_shaft), "left-behind.pulse");
        HecsStage::new(&mut hall.world).tick(millis(500));
        assert_near(hall.pose(hall.actors[2][1]), at(0.0, 4.0));
        assert_near(hall.pose(hall.barrel), at(20.0, 0.0));
        assert!(hall.is_simulating());
    }

    /// This save alone has `cycle_groups`.
    #[test]
    fn the_next_group_of_each_cycle_is_found_after_a_patch() {
        load(Hall::new(mark), "cycle-groups.pulse").assert_it_plays_on();
        let mut hall = load(Hall::new(mark), "cycle-groups.pulse");
        let patched = DEFINITION.replace(r#"["Open", "Close"]"#, r#"["Spin", "Open", "Close"]"#);
        let patched = Definition::from_ron(&patched).unwrap();
        let [[gate, ..], [door, ..], ..] = hall.actors;
        for (actor, name) in [(gate, "gate"), (door, "door")] {
            let mut stage = HecsStage::new(&mut hall.world);
            stage.begin_play(actor, SaveId::from_name(name), &patched).unwrap();
        }
        let mut hall = load(hall, "cycle-groups.pulse");
        let mut stage = HecsStage::new(&mut hall.world);
        let next = [gate, door].map(|it| stage.runtime().cycle_position(it, "Use"));
        assert_eq!(next, [Some(2); 2]);
    }

    #[test]
    fn a_save_of_the_two_calls_plays_on() {
        load(Hall::new(|_, _, _| {}), "InteractiveSave.pulse").assert_it_plays_on();
    }
}
