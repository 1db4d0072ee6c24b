//! Sound saves in a process that is short of memory.

use std::process::Command;

use pulse_format::{Compression, FileOptions, SaveData, SaveGame};
use serde::{Deserialize, Serialize};

use crate::sandbox::{Run, Sandbox};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Tiles")]
struct Tiles(Vec<u8>);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "game.Text")]
struct Text(String);

/// Runs the command with 100 MB of address space.
fn capped(sandbox: &Sandbox, arguments: &str) -> Run {
    let script = format!(r#"ulimit -v 100000; exec "$0" {arguments}"#);
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_pulse")]).current_dir(sandbox.path(""));
    command.env("MALLOC_ARENA_MAX", "1").env_remove("PULSE_KEY").output().unwrap().into()
}

#[test]
fn a_sound_save_that_does_not_fit_is_over_a_limit_and_not_damaged() {
    let sandbox = Sandbox::new();
    let mut many_values = SaveGame::new();
    many_values.insert("map", &Tiles(vec![1; 4_000_000])).unwrap();
    let mut long_file = SaveGame::new();
    long_file.insert("text", &Text("a".repeat(110_000_000))).unwrap();
    let stored = FileOptions::default().with_compression(Compression::None);
    sandbox.save("values", &many_values).write("long", long_file.to_bytes_with(&stored).unwrap());

    for file in ["values", "long"] {
        let Run { code, out, err } = capped(&sandbox, &format!("verify {file}"));
        assert!(code == 1 && out.contains(": over-limit") && out.contains("memory"), "{out}{err}");
        let err = capped(&sandbox, &format!("dump {file}")).err;
        assert!(err.contains("fit in memory") && !err.contains("damaged"), "{err}");
    }
}
