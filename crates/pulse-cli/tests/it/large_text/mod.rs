//! Settings, RON, locks, reports and listings that are huge or built to exhaust a reader. Each test runs in a
//! process of its own, which has 1 GiB of address space and a limit on processor time.

mod lock;
mod report;
mod ron;
mod settings;
mod slots;

use std::fs::File;
use std::path::PathBuf;

use crate::sandbox::Sandbox;

const MIB: usize = 1 << 20;

/// The cap also holds for each `pulse` that `check` starts.
fn capped(check: impl FnOnce(&Sandbox)) {
    capped::run(1024, |_| {}, |_| check(&Sandbox::new()));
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
