//! Settings, RON, locks, reports and listings that are huge or built to exhaust a reader. Each test runs in a
//! process of its own, which has 1 GiB of address space and a minute of processor time.

mod lock;
mod report;
mod ron;
mod settings;
mod slots;

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::{env, thread};

use crate::sandbox::Sandbox;

const IS_CAPPED: &str = "PULSE_TEST_IS_CAPPED";
const MIB: usize = 1 << 20;

/// Runs the calling test again under the caps, where it calls `check`. The caps also hold for each
/// `pulse` that it starts.
fn capped(check: impl FnOnce(&Sandbox)) {
    if env::var_os(IS_CAPPED).is_some() {
        assert!(Vec::<u8>::new().try_reserve(1024 * MIB).is_err(), "the cap is not in force");
        check(&Sandbox::new());
        return println!("\nchecked under the caps");
    }
    let script = r#"ulimit -v 1048576 && ulimit -t 60 && exec "$0" --exact "$1" --nocapture"#;
    let mut child = Command::new("sh");
    child.args(["-c", script]).arg(env::current_exe().unwrap());
    child.arg(thread::current().name().unwrap()).env(IS_CAPPED, "1");
    // glibc would set aside 64 MiB of addresses for each thread.
    let output = child.env("MALLOC_ARENA_MAX", "1").env("RUST_BACKTRACE", "0").output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let said = pulse_text::excerpt(&said, 2000);
    assert!(output.status.success(), "{}\n{said}", output.status);
    assert!(said.contains("checked under the caps"), "it did not run: {said}");
}

/// Files of 20 MB and 400 MB that take no room on the disk, and one without an end.
fn huge_files(sandbox: &Sandbox) -> [PathBuf; 3] {
    let sparse = |bytes: u64| {
        let path = sandbox.path(&bytes.to_string());
        File::create(&path).unwrap().set_len(bytes).unwrap();
        path
    };
    [sparse(20_000_000), sparse(400_000_000), "/dev/zero".into()]
}

/// The pieces for 0, 1, 2 and so on, `count` of them.
fn pieces(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// As many pieces as fit in `bytes`, less some room for what stands around them.
fn filled(bytes: usize, piece: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    for piece in (0..).map(piece) {
        if text.len() + piece.len() + 200 > bytes {
            break;
        }
        text.push_str(&piece);
    }
    text
}

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
