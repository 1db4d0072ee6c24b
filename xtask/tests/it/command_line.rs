//! The `xtask` command line.

use std::process::Command;

/// Runs `xtask` where cargo cannot be started, and gives its exit code and all that it printed.
fn xtask(arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = command.args(arguments).env("CARGO", "no-such-cargo").output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn with_no_arguments_the_chores_are_listed() {
    let (code, text) = xtask(&[]);
    assert_eq!(code, Some(0));
    assert!(text.contains("\n  ci ") && text.contains("\n  test "), "{text}");
}

#[test]
fn an_unknown_chore_is_a_wrong_call() {
    let (code, text) = xtask(&["cj"]);
    assert_eq!(code, Some(2));
    assert!(text.contains("no chore called `cj`"), "{text}");
}

#[test]
fn ci_stops_at_the_first_step_that_fails_and_names_it() {
    let (code, text) = xtask(&["ci"]);
    assert_eq!(code, Some(1));
    assert!(text.contains("fmt --all --check`") && !text.contains("clippy"), "{text}");
}

#[test]
fn a_wrong_argument_to_a_long_run_is_named_before_anything_is_built() {
    for (arguments, reason) in
        [(["fuzz", "0"], "`0` is neither"), (["crash", "x"], "number of kills")]
    {
        let (code, text) = xtask(&arguments);
        assert!(code == Some(1) && text.contains(reason), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn windows_names_every_missing_tool_at_once() {
    // No program is on this path, and `echo` names a toolchain folder that does not exist.
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("windows").env("PATH", "no-such-folder").env("RUSTC", "/bin/echo");
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    for advice in ["install wine", "install gcc-mingw", "rustup target add x86_64-pc-windows-gnu"] {
        assert!(text.contains(advice), "{text}");
    }
}

#[test]
fn web_names_every_missing_tool_at_once() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(["web", "--check"]).env("PATH", "no-such-folder");
    for name in ["RUSTC", "CHROME", "PULSE_WEB_TOOLCHAIN"] {
        command.env_remove(name);
    }
    let text = String::from_utf8(command.output().unwrap().stderr).unwrap();
    for advice in
        ["rustup target add wasm32", "cargo install wasm-bindgen-cli", "apt install chromium"]
    {
        assert!(text.contains(advice), "{text}");
    }
}

#[test]
fn cloud_says_how_to_get_its_server() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = command.arg("cloud").env("PATH", "no-such-folder").output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(text.contains("conda-forge seaweedfs"), "{text}");
}
