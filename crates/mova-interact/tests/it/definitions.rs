use std::fs;

use mova_interact::{
    Action, Definition, DefinitionBuilder, Easing, Group, TargetState, ZERO, presets,
};

const DRAWBRIDGE: &str = include_str!("../../examples/drawbridge.ron");

/// Everything that a definition holds.
fn content(definition: Definition) -> String {
    format!("{definition:?}")
}

/// Makes one slip in the drawbridge, and checks that the error is on that line and says `wanted`.
#[track_caller]
fn check(right: &str, wrong: &str, wanted: &str) {
    let line = DRAWBRIDGE.lines().position(|line| line.contains(right)).unwrap() + 1;
    let text = DRAWBRIDGE.replacen(right, wrong, 1);
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
        let error = Definition::from_ron(&text).unwrap_err();
        assert!(error.to_string().contains(wanted), "{error}");
        assert_eq!(error.line_and_column().map(|(line, _)| line), Some(line), "{error}");
    }
}

#[test]
fn an_unknown_name_is_shown_with_its_place_and_the_nearest_one() {
    let text = DRAWBRIDGE.replace(r#"state: "Up""#, r#"state: "up""#);
    let error = Definition::from_ron(&text).unwrap_err();
    assert_eq!(
        error.to_string(),
        "invalid definition at line 17, column 57 in groups[\"Lower\"].actions[3].state: \
         unknown state `up`; did you mean `Up`?"
    );
    assert_eq!(error.suggestion(), Some("Up"));

    check(r#"target: "Hinge/Deck""#, r#"target: "Deck""#, "did you mean `Hinge/Deck`?");
    check(r#""@Zero""#, r#""Zero""#, "unknown state `Zero`; did you mean `@Zero`?");
    check(r#""Raise"]"#, r#""Rise"]"#, "[1]: unknown group `Rise`; did you mean `Raise`?");
    check("cycles:", r#"autoplay: ["lower"], cycles:"#, "did you mean `Lower`?");
    check(r#""Raise": ("#, r#""Raise": (carry: ["Wnch"], "#, "did you mean `Winch`?");
}

#[test]
fn a_misspelled_keyword_is_shown_with_the_nearest_one() {
    check("GoTo", "Goto", "unknown action `Goto`; did you mean `GoTo`?");
    check("BounceOut", "BonceOut", "unknown easing `BonceOut`; did you mean `BounceOut`?");
    check("over: 4", "ovr: 4", "unknown field `ovr`; did you mean `over`?");
    check("cycles", "cycle", "did you mean `cycles`?");
    check("Relative", "relative", "did you mean `Relative`?");
}

#[test]
fn a_bad_number_is_refused_at_its_place() {
    check("over: 4", "over: -4", "actions[1].over: -4 is negative");
    check("at: 2.5", "at: NaN", "actions[3].at: NaN is not a finite number");
    check("over: 6", "over: 1e30", "is too long");
    check("3.5", "inf", "[\"Up\"].position: inf is not a finite number");
    check("1080", "1e60", "degrees: inf is not a finite number");
}

#[test]
fn what_could_not_work_is_refused_at_its_place() {
    check(r#""Lamp": {}"#, r#""Winch": {}"#, "`Winch` is defined twice");
    check(r#""Lamp": {}"#, r#""Lamp/": {}"#, "a path is names joined by `/`");
    check(r#""Up":"#, r#""@Zero":"#, "names with `@` are kept");
    check(r#""Use""#, r#"" ""#, "the name is blank");
    check(r#"["Lower", "Raise"]"#, "[]", "the cycle is empty");
    check("groups: {", r#"groups: { "Idle": (repeat: Loop),"#, "must take time");
    let buzz = r#"groups: { "Buzz": (repeat: Loop, actions: [Send(event: "z", at: 1e-6)]),"#;
    check("groups: {", buzz, "at least a millisecond");
    check(r#"Hide(target: "Lamp")"#, "Hide()", "`target`");
}

#[test]
fn a_mistake_in_behaviour_has_its_line_and_a_suggestion() {
    let text = r#"(
        targets: { "Leaf": {} },
        groups: {
            "Open": (
                actions: [Move(target: "Leaf", by: (1, 0, 0), over: 1), Send(event: "opened")],
                when_blocked: GoBack,
                returns: Some((play: "Open", after: 3)),
            ),
        },
        cycles: { "Use": ["Open"] },
        platforms: ["Leaf"],
        while_moving: Queue,
        cool_down: 0.5,
        links: [(on: "opened", actor: ".", play: "Open", after: 1)],
    )"#;
    assert!(Definition::from_ron(text).is_ok());
    for (right, wrong, line, expected) in [
        ("GoBack", "Goback", 6, "did you mean `GoBack`?"),
        ("when_blocked", "blocked", 6, "did you mean `when_blocked`?"),
        (r#"(play: "Open""#, r#"(play: "open""#, 7, "did you mean `Open`?"),
        ("after: 3", "after: -3", 7, "is negative"),
        ("after: 3", "afterwards: 3", 7, "did you mean `after`?"),
        (r#"["Leaf"]"#, r#"["Leafs"]"#, 11, "did you mean `Leaf`?"),
        ("Queue", "Que", 12, "did you mean `Queue`?"),
        ("0.5", "NaN", 13, "not a finite number"),
        (r#"on: "opened""#, r#"on: "open""#, 14, "did you mean `opened`?"),
        (r#"actor: ".""#, r#"actor: """#, 14, "the name is blank"),
        (r#"".", play: "Open""#, r#"".", play: "Opn""#, 14, "did you mean `Open`?"),
        (r#""Use": ["Open"]"#, "", 12, "add a cycle"),
        ("actions:", "repeat: Loop, actions:", 7, "never finishes"),
        (r#"Move(target: "Leaf", by: (1, 0, 0), over: 1),"#, "", 6, "moves nothing"),
    ] {
        let error = Definition::from_ron(&text.replace(right, wrong)).unwrap_err();
        assert_eq!(error.line_and_column().map(|(line, _)| line), Some(line), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_builder_mistake_has_the_same_place_without_a_line() {
    let fault = |action| {
        let door = presets::hinged_door("Leaf", 90.0, 1.0);
        door.group("Slam", Group::once().with(action)).build().unwrap_err().to_string()
    };
    assert_eq!(
        fault(Action::go_to("Leaf", "Close")),
        "invalid definition in groups[\"Slam\"].actions[0].state: \
         unknown state `Close`; did you mean `Closed`?"
    );
    assert!(fault(Action::hide("Leaf").over(1.0)).contains("use `at` to delay it"));
    assert!(fault(Action::wait(1.0).ease(Easing::QuadIn)).contains("remove the easing"));
    assert!(DefinitionBuilder::default().build().unwrap_err().to_string().contains("empty"));
    assert!(presets::lift("Deck", &[], 1.0).build().is_err());
}

#[test]
fn ron_and_the_builder_say_the_same() {
    let text = r#"(
        targets: { "A": { "S": Absolute(position: (1, 2, 3), degrees: (4, 5, 6), scale: (7, 8, 9)) } },
        groups: {
            "G": (repeat: BackAndForth, carry: ["A"], actions: [
                GoTo(target: "A", state: "@Zero", at: 1, over: 2, ease: BackIn),
                Move(target: "A", by: (1, 0, 0), over: 0.5),
                Turn(target: "A", degrees: (0, 2, 0)),
                Scale(target: "A", by: (1, 1, 3)),
                Spin(target: "A", degrees_per_second: (0, 0, 4), over: 1),
                Show(target: "A"), Hide(target: "A", at: 2), Wait(over: 4), Send(event: "e", at: 5),
            ]),
        },
        cycles: { "C": ["G", "G"] },
        autoplay: ["G"],
    )"#;
    let state = TargetState::absolute().position([1.0, 2.0, 3.0]).degrees([4.0, 5.0, 6.0]);
    let group = Group::back_and_forth()
        .carry("A")
        .with(Action::go_to("A", ZERO).at(1.0).over(2.0).ease(Easing::BackIn))
        .with(Action::move_by("A", [1.0, 0.0, 0.0]).over(0.5))
        .with(Action::turn_by("A", [0.0, 2.0, 0.0]))
        .with(Action::scale_by("A", [1.0, 1.0, 3.0]))
        .with(Action::spin("A", [0.0, 0.0, 4.0]).over(1.0))
        .with(Action::show("A"))
        .with(Action::hide("A").at(2.0))
        .with(Action::wait(4.0))
        .then(Action::send("e").at(1.0));
    let built = Definition::builder().state("A", "S", state.scale([7.0, 8.0, 9.0]));
    let built = built.group("G", group).cycle("C", ["G", "G"]).autoplay("G").build();
    assert_eq!(content(Definition::from_ron(text).unwrap()), content(built.unwrap()));
}

#[test]
fn a_file_reads_the_same_however_an_editor_saved_it() {
    let plain = content(Definition::from_ron(DRAWBRIDGE).unwrap());
    for text in [
        format!("\u{feff}{DRAWBRIDGE}"),
        DRAWBRIDGE.replace('\n', "\r\n"),
        DRAWBRIDGE.replace('\n', "\r"),
        DRAWBRIDGE.replace("    ", "\t"),
        format!("{DRAWBRIDGE}// no line end"),
    ] {
        assert_eq!(content(Definition::from_ron(&text).unwrap()), plain);
    }
}

#[test]
fn an_error_in_a_file_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bridge.ron");
    let fault = || Definition::from_ron_file(&path).unwrap_err().to_string();
    assert!(fault().contains("bridge.ron: the file cannot be read"), "{}", fault());
    fs::write(&path, b"(\n// caf\xe9\n)").unwrap();
    assert!(fault().contains("bridge.ron: line 2 is not valid Unicode"), "{}", fault());
    let marked = format!("\u{feff}{DRAWBRIDGE}");
    fs::write(&path, Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    let from_utf16 = Definition::from_ron_file(&path).unwrap();
    assert!(from_utf16.groups().eq(Definition::from_ron(DRAWBRIDGE).unwrap().groups()));
    fs::write(&path, DRAWBRIDGE.replace("Send", "Sned")).unwrap();
    assert!(fault().contains("bridge.ron at line 14"), "{}", fault());
    fs::write(&path, DRAWBRIDGE).unwrap();
    assert!(Definition::from_ron_file(&path).unwrap().groups().eq(["Lower", "Raise"]));
}

#[test]
fn text_that_is_cut_short_or_absurdly_deep_is_an_error() {
    for end in 0..DRAWBRIDGE.trim_end().len() {
        assert!(Definition::from_ron(&DRAWBRIDGE[..end]).is_err(), "cut at {end}");
    }
    assert!(Definition::from_ron(" \n").unwrap_err().to_string().contains("it is empty"));
    for bracket in ["(", "[", "{"] {
        assert!(Definition::from_ron(&format!("(targets: {}", bracket.repeat(100_000))).is_err());
    }
}
