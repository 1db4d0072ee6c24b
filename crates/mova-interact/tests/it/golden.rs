//! The definition in `tests/golden`.

use mova_interact::{Action, Definition, Easing, Easing::*, Group, TargetState, ZERO};

#[rustfmt::skip]
const CURVES: [Easing; 32] = [
    Linear, SmoothStep,
    SineIn, SineOut, SineInOut, QuadIn, QuadOut, QuadInOut,
    CubicIn, CubicOut, CubicInOut, QuartIn, QuartOut, QuartInOut,
    QuintIn, QuintOut, QuintInOut, ExpoIn, ExpoOut, ExpoInOut,
    CircIn, CircOut, CircInOut, BackIn, BackOut, BackInOut,
    ElasticIn, ElasticOut, ElasticInOut, BounceIn, BounceOut, BounceInOut,
];

#[test]
fn every_construct_means_what_it_did() {
    let leaf = "Frame/Leaf";
    let wide = TargetState::relative().position([0.5, 0.0, -1.0]).degrees([0.0, 270.0, 0.0]);
    let shut = TargetState::absolute().position([0.0, 1.0, 0.0]).degrees([0.0; 3]).scale([1.0; 3]);
    let open = Group::once()
        .carry(leaf)
        .with(Action::go_to(leaf, "Open").at(0.25).over(1.5).ease(BackOut))
        .with(Action::show("Lamp").at(0.5))
        .with(Action::send("creak").at(1.0))
        .with(Action::wait(0.5).at(2.0));
    let bob = Group::back_and_forth()
        .with(Action::move_by(".", [0.0, 0.1, 0.0]).over(2.0).ease(SineInOut))
        .with(Action::turn_by(".", [5.0, 0.0, 0.0]).at(0.5).over(1.0).ease(QuadIn))
        .with(Action::scale_by(".", [1.5, 1.0, 1.0]).at(1.0).over(1.0).ease(CubicOut));
    let whirl = Group::looping().with(Action::spin("Lamp", [0.0, 0.0, 90.0]).at(0.5).over(3.0));
    let curves = CURVES.map(|curve| Action::move_by(".", [1.0, 0.0, 0.0]).over(1.0).ease(curve));
    let expected = Definition::builder()
        .target(".")
        .state(leaf, "Open", wide.scale([1.0, 2.0, 1.0]))
        .state(leaf, "Shut", shut)
        .state(leaf, "Same", TargetState::relative())
        .target("Lamp")
        .group("Open", open)
        .group("Close", Group::once().with(Action::go_to(leaf, ZERO)).with(Action::hide("Lamp")))
        .group("Bob", bob)
        .group("Whirl", whirl)
        .group("Curves", curves.into_iter().fold(Group::once(), Group::with))
        .cycle("Use", ["Open", "Close"])
        .cycle("Fidget", ["Curves"])
        .autoplay("Bob")
        .autoplay("Whirl");

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/definition.ron");
    let shown = format!("{:?}", Definition::from_ron_file(path).unwrap());
    assert_eq!(shown, format!("{:?}", expected.build().unwrap()));
    assert!(shown.contains("BounceInOut"), "the comparison does not reach the actions");
}
