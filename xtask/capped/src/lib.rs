//! Runs part of a test in a process that has little memory and time. It needs Linux.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, thread};

const FOLDER: &str = "PULSE_TEST_CAPPED_FOLDER";

/// It ends a reader that would never finish, and is far above what any test needs.
const MOST_CPU_SECONDS: u32 = 120;

/// Has `prepare` put files into a folder. Then it starts the calling test again with this many MiB of
/// address space, where `check` gets the folder.
pub fn run(mib: usize, prepare: impl FnOnce(&Path), check: impl FnOnce(&Path)) {
    if let Some(folder) = env::var_os(FOLDER) {
        assert!(Vec::<u8>::new().try_reserve(mib << 20).is_err(), "the cap is not in force");
        let start = Instant::now();
        check(folder.as_ref());
        return println!("\nchecked in {:.1?}", start.elapsed());
    }
    let folder = tempfile::tempdir().unwrap();
    prepare(folder.path());
    let test = thread::current().name().unwrap().to_owned();
    let mut child = command(env::current_exe().unwrap(), mib);
    let output = child.args(["--exact", &test, "--nocapture"]).env(FOLDER, folder.path()).output();
    let output = output.unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{}\n{said}", output.status);
    let result = said.lines().find(|line| line.starts_with("checked in")).expect("it did not run");
    println!("{test}: {result}");
}

/// A command that runs a program with this many MiB of address space.
pub fn command(program: impl AsRef<Path>, mib: usize) -> Command {
    let kib = mib << 10;
    let script = format!(r#"ulimit -v {kib} && ulimit -t {MOST_CPU_SECONDS} && exec "$0" "$@""#);
    let mut command = Command::new("sh");
    command.args(["-c", &script]).arg(program.as_ref());
    // glibc would set aside 64 MiB of addresses for each thread.
    command.env("MALLOC_ARENA_MAX", "1").env("RUST_BACKTRACE", "0");
    command
}
