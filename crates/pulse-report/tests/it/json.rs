use pulse_report::*;

use crate::sample;

const VERSION_1: &str = include_str!("../golden/pulse-report-000001.json");

#[test]
fn any_text_survives_json() {
    let report = sample::full("\"\\\0\u{1b}é\n");
    assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
}

#[test]
fn a_report_that_passed_through_a_windows_editor_is_read() {
    let text = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    assert_eq!(Report::from_json(&text).unwrap(), sample::full(""));
}

#[test]
fn keys_and_problem_kinds_of_a_later_release_do_not_stop_reading() {
    let text =
        VERSION_1.replace("hook_failed", "gremlins").replacen("\"slot\"", "\"x\":1,\"slot\"", 1);
    assert_eq!(Report::from_json(&text).unwrap().problems()[0].kind(), ProblemKind::Other);
}

#[test]
fn a_newer_format_is_refused_as_too_new_whatever_it_holds() {
    let error = Report::from_json(r#"{"format": "pulse-report", "version": 3}"#).unwrap_err();
    assert!(matches!(error, ParseError::TooNew { version: 3, .. }), "{error}");
    let text = VERSION_1.replacen("\"version\": 1", "\"version\": 3", 1);
    assert!(serde_json::from_str::<Report>(&text).is_err());
}

#[test]
fn foreign_and_truncated_text_is_invalid() {
    let cuts = (0..VERSION_1.trim_end().len()).map(|end| &VERSION_1[..end]);
    for text in cuts.chain(["[]", r#"{"format": "\u001b[2J", "version": 9}"#]) {
        let error = Report::from_json(text).unwrap_err();
        assert!(matches!(error, ParseError::Invalid { .. }), "{text}");
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
}
