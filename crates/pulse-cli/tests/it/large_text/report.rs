use std::time::SystemTime;

use pulse_report::{Operation, Outcome, ParseError, Report};

use super::{MIB, assert_says, capped, huge_files};

fn failure(message: String) -> String {
    Report::builder(Operation::Load, SystemTime::now()).finish(Outcome::Failed(message)).to_json()
}

#[test]
fn a_huge_or_endless_file_is_refused_with_the_limit() {
    capped(|sandbox| {
        for path in huge_files(sandbox) {
            let error = sandbox.expect(1, &format!("report {}", path.display())).err;
            assert_says(error, &["limit of 16777216 bytes", "--max-text-size"]);
        }
    });
}

#[test]
fn the_limit_on_size_can_be_raised() {
    capped(|sandbox| {
        let text = failure("no way".into()) + &" ".repeat(16 * MIB);
        assert!(matches!(Report::from_json(&text), Err(ParseError::TooLarge { .. })));
        Report::from_json_with_limit(&text, 17 << 20).unwrap();
        let shown = sandbox.write("a.json", text).expect(0, "report a.json --max-text-size 17").out;
        assert_says(shown, &["no way"]);
    });
}

#[test]
fn deep_brackets_under_an_unknown_key_are_passed_over() {
    capped(|sandbox| {
        let deep = format!("{{\"later\": {}{},", "[".repeat(7 * MIB), "]".repeat(7 * MIB));
        sandbox.write("a.json", failure("no way".into()).replacen('{', &deep, 1));
        assert_says(sandbox.expect(0, "report a.json").out, &["no way"]);
    });
}
