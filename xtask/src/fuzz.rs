//! Coverage-guided fuzzing with libFuzzer. It runs on stable Rust, and needs a C++ compiler.

use std::fs;
use std::process::Command;

use crate::{Result, cargo};

const TARGETS: &[&str] = &["file", "store", "decoder", "settings", "ron", "lock", "report", "dump"];
const DEFAULT_SECONDS: u32 = 600;

/// What makes code report its edges and comparisons to libFuzzer.
const INSTRUMENT: &str = "-Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// An input of a few kB that takes this much memory or time is a finding.
const BOUNDS: [&str; 3] = ["-rss_limit_mb=512", "-timeout=60", "-max_len=4096"];

pub(crate) fn run(arguments: &[String]) -> Result {
    let mut seconds = DEFAULT_SECONDS;
    let mut targets = Vec::new();
    for argument in arguments {
        match argument.parse() {
            Ok(number @ 1..) => seconds = number,
            _ if TARGETS.contains(&argument.as_str()) => targets.push(argument.as_str()),
            _ => {
                let known = TARGETS.join(", ");
                let reason =
                    format!("`{argument}` is neither a number of seconds nor one of {known}");
                return Err(reason.into());
            }
        }
    }
    let package = cargo::root().join("xtask/fuzz");
    let out = cargo::root().join("target/fuzz");
    fs::copy(cargo::root().join("Cargo.lock"), package.join("Cargo.lock"))?;
    let host = Command::new("rustc").args(["--print", "host-tuple"]).output()?.stdout;
    let host = str::from_utf8(&host)?.trim();
    let mut build = cargo::command("build");
    build.current_dir(&package).env("RUSTFLAGS", INSTRUMENT);
    // Naming the target keeps the instrumentation out of build scripts and macros.
    cargo::run(build.args(["--bins", "--target", host, "--target-dir"]).arg(&out))?;

    for target in if targets.is_empty() { TARGETS } else { &targets } {
        let corpus = out.join("corpus").join(target);
        let findings = out.join("findings");
        fs::create_dir_all(&corpus)?;
        fs::create_dir_all(&findings)?;
        let mut fuzz = Command::new(out.join(host).join("debug").join(target));
        fuzz.env("PULSE_FUZZ_CORPUS", &corpus).arg(&corpus).args(BOUNDS);
        fuzz.arg("-print_final_stats=1").arg(format!("-max_total_time={seconds}"));
        fuzz.arg(format!("-artifact_prefix={}-", findings.join(target).display()));
        cargo::run(&mut fuzz)?;
    }
    Ok(())
}
