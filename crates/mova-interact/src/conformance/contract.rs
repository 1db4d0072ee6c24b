//! What each method of [`Stage`] promises.

use std::f32::consts::FRAC_1_SQRT_2;

use super::{Rig, at, spawn_crate};
use crate::{Pose, SaveId, Stage};

pub(super) fn run<R: Rig>() {
    children_are_found_by_name(R::default());
    poses_and_visibility_read_back_exactly(R::default());
    despawned_nodes_are_harmless(R::default());
    overlaps_are_tested_in_world_space(R::default());
    many_searches_by_one_stage_follow_every_move(R::default());
    attaching_changes_neither_parent_nor_pose(R::default());
    physics_resumes_as_it_is_told(R::default());
}

fn children_are_found_by_name(mut rig: impl Rig) {
    let door = rig.spawn(None, "Door", Pose::IDENTITY);
    let frame = rig.spawn(Some(door), "Frame", Pose::IDENTITY);
    let leaf = rig.spawn(Some(frame), "Leaf", Pose::IDENTITY);
    rig.spawn(Some(frame), "Leaf", Pose::IDENTITY);

    let stage = rig.stage();
    assert_eq!(stage.find_child(door, "Frame"), Some(frame));
    assert_eq!(stage.find_child(frame, "Leaf"), Some(leaf), "the first of a name wins");
    assert_eq!(stage.find_child(door, "Leaf"), None, "a grandchild is not a child");
    assert_eq!(stage.child_names(door), ["Frame"]);
    assert_eq!((stage.parent(leaf), stage.parent(door)), (Some(frame), None));
}

fn poses_and_visibility_read_back_exactly(mut rig: impl Rig) {
    let parent = rig.spawn(None, "Parent", at([5.0, 0.0, 0.0]));
    let child = rig.spawn(Some(parent), "Child", at([0.0, 1.0, 0.0]));
    assert_eq!(rig.stage().pose(child), Some(at([0.0, 1.0, 0.0])), "a pose is relative");

    let rotation = [0.1, -0.7, 0.1, -0.700_001];
    let pose = Pose { translation: [0.1, 1e-9, -3e7], rotation, scale: [1.0, -2.0, 0.3] };
    rig.stage().set_pose(child, pose);
    assert_eq!(rig.stage().pose(child), Some(pose), "a pose is not normalised");

    rig.stage().set_visible(parent, false);
    assert_eq!(rig.stage().visible(parent), Some(false));
    assert_eq!(rig.stage().visible(child), Some(true), "visibility is a node's own");
    rig.stage().set_visible(parent, true);
    assert_eq!(rig.stage().visible(parent), Some(true));
}

fn despawned_nodes_are_harmless(mut rig: impl Rig) {
    let gone = spawn_crate(&mut rig, "gone", [0.0; 3], true);
    rig.despawn(gone);
    let newcomer = spawn_crate(&mut rig, "newcomer", [0.0; 3], true);

    let mut stage = rig.stage();
    stage.set_pose(gone, at([1.0; 3]));
    stage.set_visible(gone, false);
    stage.attach(gone, newcomer);
    stage.detach(gone);
    assert!(!stage.park_physics(gone));
    stage.resume_physics(gone, true);
    assert_eq!((stage.pose(gone), stage.visible(gone), stage.parent(gone)), (None, None, None));
    assert_eq!((stage.find_child(gone, "Leaf"), stage.child_names(gone)), (None, Vec::new()));
    assert_eq!(stage.overlaps(gone), []);
    assert_eq!(stage.find_carriable(SaveId::from_name("gone")), None);
    assert_eq!((stage.pose(newcomer), stage.visible(newcomer)), (Some(Pose::IDENTITY), Some(true)));
}

fn overlaps_are_tested_in_world_space(mut rig: impl Rig) {
    let quarter_turn = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let shaft = rig.spawn(None, "Shaft", Pose { rotation: quarter_turn, ..at([10.0, 0.0, 0.0]) });
    let plank = rig.spawn(Some(shaft), "Plank", Pose::IDENTITY);
    rig.add_box(plank, [4.0, 0.5, 0.5]);
    let along = spawn_crate(&mut rig, "along", [10.0, 0.9, 3.0], false);
    spawn_crate(&mut rig, "across", [13.0, 0.9, 0.0], true);
    spawn_crate(&mut rig, "at the origin", [0.0; 3], true);
    let wall = rig.spawn(None, "Wall", at([10.0, 0.0, 0.0]));
    rig.add_box(wall, [1.0; 3]);

    let id = SaveId::from_name("along");
    assert_eq!(rig.stage().overlaps(plank), [(id, along)]);
    assert_eq!(rig.stage().find_carriable(id), Some(along));
    let wanted = [id, SaveId::from_name("nowhere")].into();
    assert_eq!(rig.stage().find_carriables(&wanted), [(id, along)]);
    rig.stage().set_pose(plank, at([0.0, 5.0, 0.0]));
    assert_eq!(rig.stage().overlaps(plank), [], "the volume moves with its target");
}

/// A stage may build an index after some searches, and has to keep that up to date.
fn many_searches_by_one_stage_follow_every_move(mut rig: impl Rig) {
    let plank = rig.spawn(None, "Plank", Pose::IDENTITY);
    rig.add_box(plank, [0.5; 3]);
    let loose = spawn_crate(&mut rig, "loose", [-9.0, 0.0, 0.0], true);
    let cart = rig.spawn(None, "Cart", at([-9.0, 0.0, 0.0]));
    let loaded = rig.spawn(Some(cart), "loaded", Pose::IDENTITY);
    rig.add_box(loaded, [0.5; 3]);
    rig.make_carriable(loaded, SaveId::from_name("loaded"), true);

    let mut stage = rig.stage();
    for step in 0..40_u8 {
        let here = at([3.0 * f32::from(step), 0.0, 0.0]);
        let (moved, expected) = if step % 2 == 0 { (loose, loose) } else { (cart, loaded) };
        stage.set_pose(plank, here);
        stage.set_pose(moved, here);
        let found = Vec::from_iter(stage.overlaps(plank).into_iter().map(|(_, node)| node));
        assert_eq!(found, [expected], "step {step}");
    }
}

fn attaching_changes_neither_parent_nor_pose(mut rig: impl Rig) {
    let hook = rig.spawn(None, "Hook", at([1.0, 2.0, 3.0]));
    let load = spawn_crate(&mut rig, "load", [1.0, 1.0, 3.0], true);
    rig.stage().attach(load, hook);
    assert_eq!(rig.attached_to(load), Some(hook));
    assert_eq!(rig.stage().parent(load), None);
    assert_eq!(rig.stage().pose(load), Some(at([1.0, 1.0, 3.0])));
    rig.stage().detach(load);
    assert_eq!(rig.attached_to(load), None);
}

fn physics_resumes_as_it_is_told(mut rig: impl Rig) {
    for (before, after) in [(true, true), (true, false), (false, true), (false, false)] {
        let body = spawn_crate(&mut rig, "body", [0.0; 3], before);
        assert_eq!(rig.stage().park_physics(body), before);
        assert!(!rig.is_simulating(body));
        rig.stage().resume_physics(body, after);
        assert_eq!(rig.is_simulating(body), after);
        rig.despawn(body);
    }
}
