//! Any text as a report.

#![no_main]

use pulse_fuzz::seed;
use pulse_report::Report;

const SEEDS: [&str; 3] = [
    include_str!("../../../../crates/pulse-report/tests/golden/pulse-report-000001.json"),
    include_str!("../../../../crates/pulse-report/tests/golden/pulse-report-000002.json"),
    include_str!("../../../../crates/pulse-report/tests/golden/pulse-report-000003.json"),
];

libfuzzer_sys::fuzz_target!(init: seed(SEEDS), |bytes: &[u8]| {
    let shown = match Report::from_json(&String::from_utf8_lossy(bytes)) {
        Ok(report) => {
            assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
            report.to_string() + &pulse_report::to_html(&[report.clone(), report])
        }
        Err(error) => error.to_string(),
    };
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
});
