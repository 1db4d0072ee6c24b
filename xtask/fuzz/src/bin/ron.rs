//! Any text as the definition of an interactive.

#![no_main]

use mova_interact::Definition;
use pulse_fuzz::{examples, seed};

const EVERYTHING: &str = r#"(
    targets: {
        "A": { "Up": Relative(position: (0, 1, 0), degrees: (0, 90, 0)) },
        "A/B": { "Big": Absolute(scale: (2, 2, 2)) },
    },
    groups: {
        "Go": (carry: ["A"], actions: [
            GoTo(target: "A", state: "Up", over: 1.5, ease: SineInOut),
            Move(target: "A", by: (1, 0, 0), at: 2, over: 1e-3),
            Turn(target: "A", degrees: (0, 720, 0), at: 3, over: 1),
            Scale(target: "A/B", by: (1, 2, 1), over: 1),
            Hide(target: "A", at: 4), Show(target: "A", at: 5), // a comment
            Send(event: "done", at: 5), Wait(at: 5, over: 1),
        ]),
        "Spin": (repeat: Loop, actions: [Spin(target: "A/B", degrees_per_second: (0, 0, 9), over: 2)]),
    },
    cycles: { "Use": ["Go", "Spin"] },
    autoplay: ["Spin"],
)"#;

/// It has timers, obstacles, platforms, rules for presses and links.
const BEHAVIOUR: &str =
    include_str!("../../../../crates/mova-hecs/tests/golden/behaviour.mova.ron");

fn seeds() -> Vec<String> {
    let mut seeds = examples("ron");
    for text in [EVERYTHING, BEHAVIOUR] {
        Definition::from_ron(text).expect("a first input must pass every check");
        seeds.push(text.to_owned());
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: seed(seeds()), |bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let Err(error) = Definition::from_ron(&text) {
        let message = error.to_string();
        let lines = 1..=text.split(['\n', '\r']).count() + 1;
        assert!(error.line_and_column().is_none_or(|(line, _)| lines.contains(&line)), "{message}");
    }
});
