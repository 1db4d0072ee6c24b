//! A save encodes only what has changed, and holds the same as a full one.

use bevy_ecs::entity_disabling::Disabled;
use fastrand::Rng;
use pulse_core::{Host, Limits, format::Payload};

use crate::game::*;

#[derive(Component)]
struct Chest(u32);

/// `ChestModel` reads it and does not say so.
#[derive(Resource)]
struct Bonus(u32);

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Chest")]
struct ChestModel {
    actor: ActorModel,
    gold: u32,
}

impl SaveModel for ChestModel {
    type Host = Bevy;

    fn save(&mut self, cx: &mut SaveContext<Bevy>) -> ModelResult {
        self.gold = cx.get::<Chest>()?.0 + cx.world().get_resource::<Bonus>().map_or(0, |it| it.0);
        self.actor.save(cx)
    }

    fn load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
        cx.get_mut::<Chest>()?.0 = self.gold;
        self.actor.load(cx)
    }

    fn reads() -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<Chest>().like::<ActorModel>())
    }
}

#[save_model_factory(object = Chest, model = ChestModel)]
struct Chests;

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "test.Undeclared")]
struct Undeclared;

impl SaveModel for Undeclared {
    type Host = Bevy;

    fn save(&mut self, _: &mut SaveContext<Bevy>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Bevy>) -> ModelResult {
        Ok(Step::Done)
    }
}

fn built_as(editor: bool, slots: &Slots) -> App {
    let (mut app, mut settings) = (game(slots), Settings::default());
    settings.set_editor(editor);
    app.configure_saves(|it| it.settings(settings));
    app
}

fn captured(app: &mut App) -> u64 {
    app.save("Slot").objects(ObjectCount::Captured)
}

#[test]
fn only_what_has_changed_is_encoded_again_unless_its_model_declares_nothing() {
    let mut app = built_as(false, &Slots::in_memory());
    let root = app.level("hall", &["a", "b", "c"]);
    app.spawn((Saveable::named("chest"), Transform::IDENTITY, Chest(1)));
    assert_eq!([captured(&mut app), captured(&mut app)], [5, 0]);
    app.edit("a").get_mut::<Transform>().unwrap().translation.x = 1.0;
    app.edit("chest").get_mut::<Chest>().unwrap().0 = 2;
    assert_eq!(captured(&mut app), 2);
    app.edit("b").remove::<Health>();
    assert_eq!(captured(&mut app), 1);
    app.world_mut().get_mut::<Children>(root).unwrap().swap(0, 2);
    assert_eq!(captured(&mut app), 3);
    app.spawn(Saveable::named("oracle").with_model::<Undeclared>());
    captured(&mut app);
    assert_eq!(captured(&mut app), 1);
}

#[test]
fn an_unchanged_reference_is_saved_again_once_its_target_is_saveable() {
    let mut app = built_as(false, &Slots::in_memory());
    let deer = app.spawn(Transform::IDENTITY);
    app.spawn((Saveable::named("wolf"), Hunts(deer)));
    assert_eq!([captured(&mut app), captured(&mut app)], [1, 0]);
    app.world_mut().entity_mut(deer).insert(Saveable::named("deer"));
    app.save("Slot");
    app.load("Slot");
    assert_eq!(app.edit("wolf").get::<Hunts>().map(|hunts| hunts.0), Some(deer));
}

#[test]
fn an_editor_build_reports_a_model_that_reads_more_than_it_declares() {
    let mut app = built_as(true, &Slots::in_memory());
    app.spawn((Saveable::named("chest"), Transform::IDENTITY, Chest(1)));
    app.save("Slot");
    app.edit("chest").insert(Chest(2));
    app.save("Slot");
    app.save("Slot");
    assert_eq!(app.journal().problems, []);

    let report = app.insert_resource(Bonus(5)).save("Slot");
    let [problem] = report.problems() else { panic!("{report}") };
    assert!(problem.class() == Some("test.Chest") && problem.message().contains("`reads`"));
    app.load("Slot");
    assert_eq!(app.edit("chest").get::<Chest>().unwrap().0, 7);
}

#[test]
fn a_rider_that_mounts_and_is_left_behind_between_two_saves_waits_for_its_mount() {
    let mut app = built_as(false, &Slots::in_memory());
    app.level("stable", &["horse"]);
    app.spawn((Saveable::named("rider"), Transform::IDENTITY));
    app.save("Slot");
    let horse = app.the("horse");
    app.edit("rider").insert(ChildOf(horse));
    let left = |world: &mut World, mut saves: Mut<Saves>| saves.leave_scope(world, "stable");
    app.world_mut().resource_scope(left).unwrap();
    app.save("Slot");
    app.load("Slot");
    app.level("stable", &["horse"]);
    app.update();
    assert_eq!(app.get("rider"), Some(ChildOf(app.the("horse"))));
}

/// A part that nobody has, and whose holders are all saved anew each time.
struct Restless;

impl PartAdapter for Restless {
    type Host = Bevy;
    type Data = Undeclared;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each_saveable(world, |entity, _| visit(entity));
    }

    fn save(&self, _: &mut SaveContext<Bevy>) -> Result<Option<Undeclared>, ModelError> {
        Ok(None)
    }

    fn load(&self, _: Option<Undeclared>, _: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        Ok(())
    }
}

const NAMES: [&str; 12] =
    ["a0", "a1", "a2", "b0", "b1", "b2", "chest", "p", "r0", "r1", "r2", "r3"];

fn build_scope(world: &mut World, scope: &str) {
    build_level(world, scope, if scope == "a" { &NAMES[..3] } else { &NAMES[3..6] });
}

/// Takes one random step that depends on nothing but `rng` and the game so far.
fn step(app: &mut App, rng: &mut Rng) {
    let [name, other] = [(); 2].map(|()| NAMES[rng.usize(..NAMES.len())]);
    let (number, scope, slot) =
        (rng.u32(..100), ["a", "b"][rng.usize(..2)], ["X", "Y"][rng.usize(..2)]);
    let (choice, root) = (rng.u32(..22), app.all(Saveable::scope_root(scope).id()).pop());
    let (entity, other) = (app.all(id(name)).pop(), app.all(id(other)).pop());
    let other = other.filter(|other| Some(*other) != entity);
    let world = app.world_mut();
    let mut lineage = std::iter::successors(other, |it| Bevy::parent(world, *it));
    let new_parent = other.filter(|_| lineage.all(|it| Some(it) != entity));
    match (choice, entity.map(|it| world.entity_mut(it))) {
        (0, _) => match root {
            Some(root) => _ = world.despawn(root),
            None => build_scope(world, scope),
        },
        (1, _) => _ = app.ask(SaveRequest::load(slot)),
        (2, _) => _ = app.ask(SaveRequest::new(Load::slot(slot).only(id(name)))),
        (3, _) => _ = app.ask(SaveRequest::new(Save::memory().only(id(name)))),
        (4, _) => app.update(),
        (5, _) => {
            // A save that fails has marked objects as captured.
            let twins = [(); 2].map(|()| app.spawn(Saveable::spawned(id("twin"), "rat")));
            assert!(app.ask(SaveRequest::save(slot)).is_err());
            twins.into_iter().for_each(|twin| _ = app.world_mut().despawn(twin));
        }
        (_, None) if name.starts_with('r') => {
            let rat = Saveable::spawned(id(name), "rat");
            let rat = if root.is_some() && number < 50 { rat.in_scope(scope) } else { rat };
            app.commands(|it| _ = it.spawn_saveable(rat));
        }
        (_, None) => {}
        (6, Some(it)) => it.despawn(),
        (7, Some(mut it)) => it.get_mut::<Transform>().unwrap().translation.x = number as f32,
        (8, Some(mut it)) => _ = it.insert(Health(number)),
        (9, Some(mut it)) => _ = it.remove::<Health>(),
        (10, Some(mut it)) => _ = it.insert(Visibility::Hidden),
        (11, Some(mut it)) => _ = it.remove::<Visibility>(),
        (12, Some(mut it)) => _ = it.insert(Hunts(other.unwrap_or(Entity::PLACEHOLDER))),
        (13, Some(mut it)) => _ = other.map(|other| it.insert(Follows(other))),
        (14, Some(mut it)) => _ = it.remove::<(Follows, Hunts)>(),
        (15 | 16, Some(mut it)) => _ = new_parent.map(|parent| it.insert(ChildOf(parent))),
        (17, Some(mut it)) => _ = it.remove::<ChildOf>(),
        (18, Some(_)) => {
            let children = root.and_then(|root| world.get_mut::<Children>(root));
            _ = children.filter(|it| it.len() > 1).map(|mut it| it.swap(0, 1));
        }
        (19, Some(mut it)) if it.contains::<Disabled>() => _ = it.remove::<Disabled>(),
        (19, Some(mut it)) => _ = it.insert(Disabled),
        (20, Some(mut it)) => _ = it.with_child(()),
        (_, Some(mut it)) => _ = it.get_mut::<Chest>().map(|mut chest| chest.0 = number),
    }
}

fn contents(slots: &Slots, slot: &str) -> Vec<String> {
    let (game, limits) = (slots.read(slot).unwrap().unwrap(), Limits::default());
    let describe = |it: Payload| (it.to_value(&limits).unwrap(), it.references().to_vec());
    let records = (0..).map_while(|row| game.objects().at(row));
    Vec::from_iter(records.map(|it| {
        let mut parts = Vec::from_iter(
            it.parts().map(|it| format!("{:?}", (it.layout().class(), describe(it)))),
        );
        parts.sort();
        let (model, placement) = (it.model().map(describe), it.placement());
        format!("{} {} {placement:?} {model:?} {parts:?}", it.id(), it.is_destroyed())
    }))
}

#[test]
fn a_save_of_what_has_changed_holds_the_same_as_a_full_one() {
    let seeds = std::env::var("PULSE_SEEDS").map_or(12, |it| it.parse().unwrap());
    let mut totals = [0, 0];
    for seed in 0..seeds {
        let mut games = [false, true].map(|full| {
            let slots = Slots::in_memory();
            let mut app = built_as(false, &slots);
            app.configure_saves(|it| if full { it.part_adapter(Restless) } else { it })
                .configure_saves(|it| {
                    it.rebuild_scopes(|world, it| {
                        build_scope(world, it.as_str());
                        Ok(())
                    })
                });
            // A step may despawn the root before the first frame, and only a manager notices that.
            app.build_saves().unwrap();
            build_scope(app.world_mut(), "a");
            app.spawn((Saveable::named("chest"), Transform::IDENTITY, Chest(1)));
            app.spawn((Saveable::named("p"), Transform::IDENTITY));
            (app, slots, Rng::with_seed(seed))
        });
        for round in 0..30 {
            let mut saves = Vec::new();
            for ((app, slots, rng), total) in games.iter_mut().zip(&mut totals) {
                (0..rng.u32(1..6)).for_each(|_| step(app, rng));
                let slot = ["X", "Y", "Z", "Z"][rng.usize(..4)];
                *total += app.save(slot).objects(ObjectCount::Captured);
                saves.push(contents(slots, slot));
            }
            for (partial, full) in saves[0].iter().zip(&saves[1]) {
                assert_eq!(partial, full, "seed {seed}, round {round}");
            }
            assert_eq!(saves[0].len(), saves[1].len(), "seed {seed}, round {round}");
        }
    }
    assert!(totals[0] < totals[1] * 2 / 3, "hardly anything was passed over: {totals:?}");
}
