//! Measures each reader and command at a usual size and at ten times that.
//!
//! Each run is a process of its own under GNU `time`, which gives its peak of resident memory. The
//! arguments, if any, are the units of the inputs to measure, such as `tiles`.

mod inputs;
mod readers;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 3;

/// In place of the arguments, for the process that runs one of the libraries' readers.
const READ: &str = "--read";

struct Input {
    /// What its size counts.
    unit: &'static str,
    usual_size: usize,
    /// Writes it into a folder.
    write: fn(&Path, usize) -> Result,
    /// What reads it there. A name that starts with `pulse` is a command line.
    readers: &'static [&'static str],
}

const INPUTS: &[Input] = &[
    Input {
        unit: "tiles",
        usual_size: 2_000_000,
        write: inputs::tiles,
        readers: &[
            "load a map",
            "migrate a map",
            "pulse verify A.pulse",
            "pulse inspect A.pulse",
            "pulse diff A.pulse B.pulse",
            "pulse dump A.pulse -o A.json --force",
            "pulse pack A.json -o C.pulse --force",
            "pulse get A.pulse tiles[1000]",
            "pulse set A.pulse tiles[1000] 7 -o C.pulse --force",
        ],
    },
    Input {
        unit: "objects",
        usual_size: 100_000,
        write: inputs::objects,
        readers: &[
            "load a world",
            "pulse verify A.pulse",
            "pulse inspect A.pulse",
            "pulse diff A.pulse B.pulse",
            "pulse dump A.pulse -o A.json --force",
            "pulse pack A.json -o C.pulse --force",
        ],
    },
    Input {
        unit: "slots",
        usual_size: 300,
        write: inputs::slots,
        readers: &["list, continue and save", "pulse ls ."],
    },
    Input {
        unit: "rules",
        usual_size: 100,
        write: inputs::rules,
        readers: &["load through the rules", "pulse settings check pulse.toml"],
    },
    Input { unit: "names", usual_size: 8000, write: inputs::ron, readers: &["read RON"] },
    Input { unit: "fields", usual_size: 1000, write: inputs::lock, readers: &["check a lock"] },
    Input {
        unit: "classes",
        usual_size: 1000,
        write: inputs::report,
        readers: &["pulse report report.json"],
    },
];

fn main() -> Result {
    let words = Vec::from_iter(env::args().skip(1));
    if let [flag, reader] = &words[..]
        && flag == READ
    {
        return readers::run(reader);
    }
    println!("| Input | Reader | ms | MB | ms, at ten times | MB, at ten times |");
    println!("| --- | --- | ---: | ---: | ---: | ---: |");
    for input in INPUTS {
        if words.is_empty() || words.iter().any(|word| word == input.unit) {
            print_rows(input)?;
        }
    }
    Ok(())
}

fn print_rows(input: &Input) -> Result {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    (input.write)(folders[0].path(), input.usual_size)?;
    (input.write)(folders[1].path(), input.usual_size * 10)?;
    for reader in input.readers {
        let name = match Vec::from_iter(reader.split(' '))[..] {
            ["pulse", command, ..] => format!("`pulse {command}`"),
            _ => reader.to_string(),
        };
        print!("| {} {} | {name} |", input.usual_size, input.unit);
        for folder in &folders {
            let runs = (0..RUNS).map(|_| measure(reader, folder.path()));
            let (time, kib) =
                runs.collect::<Result<Vec<_>>>()?.into_iter().min().ok_or("no run")?;
            print!(" {} | {} |", time.as_millis(), kib * 1024 / 1_000_000);
        }
        println!();
    }
    Ok(())
}

/// The time of one run, and its peak of memory in KiB.
fn measure(reader: &str, folder: &Path) -> Result<(Duration, u64)> {
    let peak = tempfile::NamedTempFile::new()?;
    let mut command = Command::new("time");
    command.args(["--quiet", "--format", "%M", "--output"]).arg(peak.path());
    match reader.strip_prefix("pulse ") {
        Some(line) => {
            command.arg(env::current_exe()?.with_file_name("pulse")).args(line.split(' '))
        }
        None => command.arg(env::current_exe()?).args([READ, reader]),
    };
    command.current_dir(folder).stdout(Stdio::null());

    let start = Instant::now();
    let status = command.status().map_err(|error| format!("cannot start GNU `time`: {error}"))?;
    let time = start.elapsed();
    let expected = i32::from(reader.starts_with("pulse diff"));
    if status.code() != Some(expected) {
        return Err(format!("`{reader}` has ended with {status}").into());
    }
    Ok((time, fs::read_to_string(peak.path())?.trim().parse()?))
}
