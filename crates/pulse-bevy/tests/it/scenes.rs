//! Ids for the entities of scenes.

use std::any::TypeId;

use bevy_ecs::template::{FromTemplate, SceneEntityReferences, Template, TemplateContext};

use crate::game::*;

/// Adds paths of names as Bevy spawns a scene file: component by component, and the parent last.
/// A node gets a `Health` if its name ends with `!`.
fn fill(app: &mut App, root: Entity, paths: &[&[&'static str]]) -> Vec<Entity> {
    let mut leaves = Vec::new();
    for path in paths {
        let mut parent = root;
        for name in *path {
            let mut node = app.world_mut().spawn(Transform::IDENTITY);
            node.insert(Name::new(*name));
            if name.ends_with('!') {
                node.insert(Health(10));
            }
            parent = node.insert(ChildOf(parent)).id();
        }
        leaves.push(parent);
    }
    app.update();
    leaves
}

fn level(app: &mut App, paths: &[&[&'static str]]) -> Vec<Entity> {
    let root = app.spawn((Saveable::scope_root("town"), SaveableScene));
    app.update();
    fill(app, root, paths)
}

fn health(app: &App, entity: Entity) -> Option<u32> {
    app.world().get::<Health>(entity).map(|health| health.0)
}

#[test]
fn a_reordered_scene_that_arrives_after_the_load_gets_its_state() {
    let slots = Slots::in_memory();
    let mut app = game(&slots);
    let nodes = level(&mut app, &[&["Inn", "Door!"], &["GltfNode3", "Mill", "Door!"], &["Coin!"]]);
    app.world_mut().entity_mut(nodes[0]).insert(Health(1));
    app.world_mut().entity_mut(nodes[1]).insert(Health(2));
    app.world_mut().despawn(nodes[2]);
    assert_eq!(app.save("Slot").problems(), []);

    let mut app = game(&slots);
    app.load("Slot");
    let nodes = level(&mut app, &[&["Coin!"], &["GltfNode0", "Mill", "Door!"], &["Inn", "Door!"]]);
    assert_eq!(Vec::from_iter(nodes.iter().map(|it| health(&app, *it))), [None, Some(2), Some(1)]);
    assert_eq!(app.journal().problems, []);
}

#[test]
fn two_copies_of_a_scene_keep_their_own_state() {
    let slots = Slots::in_memory();
    let street = |app: &mut App| {
        ["north", "south"].map(|name| {
            let house = app.spawn((Saveable::named(name), SaveableScene));
            fill(app, house, &[&["Door!"]])[0]
        })
    };
    let mut app = game(&slots);
    let doors = street(&mut app);
    app.world_mut().entity_mut(doors[1]).insert(Health(4));
    app.save("Slot");

    let mut app = game(&slots);
    let doors = street(&mut app);
    app.load("Slot");
    assert_eq!(doors.map(|door| health(&app, door)), [Some(10), Some(4)]);
}

#[test]
fn scenery_stays_out_of_saves_until_it_gets_a_saved_component() {
    let slots = Slots::in_memory();
    let scene: &[&[&str]] = &[&["Wall"], &["Vase"]];
    let mut app = game(&slots);
    let nodes = level(&mut app, scene);
    app.world_mut().entity_mut(nodes[1]).insert(Health(3));
    app.save("Slot");
    assert_eq!(slots.read("Slot").unwrap().unwrap().objects().len(), 2, "the root and the vase");

    for loads_first in [true, false] {
        let mut app = game(&slots);
        if loads_first {
            app.load("Slot");
        }
        let nodes = level(&mut app, scene);
        if !loads_first {
            app.load("Slot");
            app.update();
        }
        assert!(app.world().get::<Saveable>(nodes[0]).is_none());
        assert_eq!(health(&app, nodes[1]), Some(3));
    }

    let mut app = game(&slots);
    let nodes = level(&mut app, scene);
    let load = |world: &mut World, mut saves: Mut<Saves>| saves.load_slot(world, "Slot");
    app.world_mut().resource_scope(load).unwrap();
    app.update();
    assert_eq!(health(&app, nodes[1]), Some(3));
}

#[test]
fn a_spawners_scene_has_its_state_when_the_load_ends() {
    let slots = Slots::in_memory();
    let harbour = || {
        let mut app = game(&slots);
        app.add_spawner("ship", || (SaveableScene, children![(Name::new("Mast"), Health(10))]));
        app
    };
    let mut app = harbour();
    app.commands(|it| _ = it.spawn_saveable(Saveable::spawned(id("ship"), "ship")));
    app.update();
    let mast = app.all(id("ship").child("Mast"))[0];
    app.world_mut().entity_mut(mast).insert(Health(6));
    app.save("Slot");

    let mut app = harbour();
    app.load("Slot");
    assert_eq!(app.healths(), [6]);
}

#[test]
fn a_save_names_the_path_that_two_saved_entities_share() {
    let mut app = game(&Slots::in_memory());
    level(&mut app, &[&["Inn", "Door!"], &["Inn", "Door!"]]);
    let (kind, message) = app.ask(SaveRequest::save("Slot")).unwrap_err();
    assert_eq!(kind, SaveErrorKind::DuplicateId);
    assert!(message.contains("town/Inn/Door!"), "{message}");
}

#[test]
fn the_markers_can_be_written_in_scene_files() {
    let app = game(&Slots::in_memory());
    let registry = app.world().resource::<AppTypeRegistry>().read();
    let markers = [
        TypeId::of::<InnerSaveable>(),
        TypeId::of::<SaveableScene>(),
        TypeId::of::<SpawnedSaveable>(),
    ];
    for marker in markers {
        assert!(registry.get_type_data::<ReflectComponent>(marker).is_some());
    }
}

#[test]
fn the_components_are_templates_in_the_forms_that_bsn_expands_to() {
    fn apply(template: impl Template<Output: Component>, entity: &mut EntityWorldMut) {
        let mut references = SceneEntityReferences::default();
        let built = template.build_template(&mut TemplateContext::new(entity, &mut references));
        entity.insert(built.unwrap());
    }
    let mut app = game(&Slots::in_memory());
    let mut root = app.world_mut().spawn_empty();
    apply(<Saveable as FromTemplate>::Template::named("tank"), &mut root);
    apply(<SaveableScene as FromTemplate>::Template::default(), &mut root);
    let root = root.id();
    let mut turret = app.world_mut().spawn(ChildOf(root));
    apply(<InnerSaveable as FromTemplate>::Template::new("turret"), &mut turret);
    assert_eq!(app.all(id("tank").child("turret")).len(), 1);
}
