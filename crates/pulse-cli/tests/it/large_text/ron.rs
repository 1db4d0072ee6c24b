use mova_interact::{Definition, DefinitionLimits};

use super::{MIB, assert_says, capped, filled, huge_files, pieces};

#[test]
fn a_huge_or_endless_file_is_refused_with_the_limit() {
    capped(|sandbox| {
        for path in huge_files(sandbox) {
            let error = Definition::from_ron_file(path).unwrap_err();
            assert_says(error, &["limit of 16777216 bytes", "with_max_bytes"]);
        }
    });
}

#[test]
fn eighty_thousand_names_are_read_and_a_slip_among_them_is_found() {
    capped(|_| {
        let targets = pieces(80_000, |name| format!("\"Leaf{name}\":{{}},"));
        let carried = pieces(80_000, |name| format!("\"Leaf{name}\","));
        let text = |last: &str| {
            format!("(targets:{{{targets}}},groups:{{\"Go\":(carry:[{carried}{last:?}])}})")
        };
        assert_eq!(Definition::from_ron(&text("Leaf0")).unwrap().targets().count(), 80_000);
        let error = Definition::from_ron(&text("Laef79999")).unwrap_err();
        assert_eq!(error.suggestion(), Some("Leaf79999"));

        let twice = format!("(targets:{{{targets}\"Leaf500\":{{}}}})");
        assert_says(Definition::from_ron(&twice).unwrap_err(), &["`Leaf500` is defined twice"]);
    });
}

#[test]
fn a_file_that_is_all_names_is_refused_with_the_limit() {
    capped(|_| {
        let targets = filled(16 * MIB, |name| format!("\"{name:x}\":{{}},"));
        let error = Definition::from_ron(&format!("(targets:{{{targets}}})")).unwrap_err();
        assert_says(error, &["limit of 250000", "with_max_names"]);
    });
}

#[test]
fn a_very_long_name_gets_a_short_message() {
    capped(|_| {
        let long = "a".repeat(30_000);
        let groups = pieces(200, |name| format!("\"{name}{}\":(),", "b".repeat(1000)));
        for (text, answer) in [
            (format!("(groups:{{{groups}}},autoplay:[\"{long}\"])"), "unknown group"),
            (format!("({long}:1)"), "unknown field"),
            (format!("(groups:{{\"{long}\":()}})"), "limit of 1024 bytes"),
        ] {
            let error = Definition::from_ron(&text).unwrap_err();
            assert!(error.line_and_column().is_some() && error.to_string().len() < 1500, "{error}");
            assert_says(error, &[answer]);
        }
    });
}

#[test]
fn deep_brackets_are_refused_with_their_place() {
    capped(|_| {
        for opening in ["(", "[", "Some(", "/*"] {
            let text = format!("(autoplay:{}", opening.repeat(MIB));
            assert!(Definition::from_ron(&text).unwrap_err().line_and_column().is_some());
        }
    });
}

#[test]
fn each_limit_can_be_moved() {
    let text = r#"(targets: { "Lid": { "Open": Relative() } })"#;
    let exact = DefinitionLimits::default()
        .with_max_bytes(text.len() as u64)
        .with_max_names(2)
        .with_max_name_bytes(4);
    Definition::from_ron_with_limits(text, &exact).unwrap();
    for (limits, setter) in [
        (exact.with_max_bytes(text.len() as u64 - 1), "with_max_bytes"),
        (exact.with_max_names(1), "with_max_names"),
        (exact.with_max_name_bytes(3), "with_max_name_bytes"),
    ] {
        assert_says(Definition::from_ron_with_limits(text, &limits).unwrap_err(), &[setter]);
        assert_says(Definition::from_ron_bytes(text.as_bytes(), &limits).unwrap_err(), &[setter]);
    }
}
