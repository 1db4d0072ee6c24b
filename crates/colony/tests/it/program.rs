//! The program, run again and again on one folder.

use std::path::Path;
use std::process::Command;

fn run(folder: &Path) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_colony")).arg(folder).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_run_continues_until_the_colony_dies_and_then_a_new_one_begins() {
    let folder = tempfile::tempdir().unwrap();
    let first = run(folder.path());
    for day in (100..2000).step_by(100) {
        let output = run(folder.path());
        assert!(output.starts_with(&format!("Day {day}:")), "{output}");
        if output.contains("has died") {
            assert_eq!(run(folder.path()), first);
            return;
        }
    }
    panic!("the colony has not died");
}
