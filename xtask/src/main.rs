//! The chores of this workspace. `cargo xtask` lists them.

mod avian;
mod bench;
mod cargo;
mod ci;
mod cloud;
mod crash;
mod fuzz;
mod package;
mod scale;
mod schema;
mod showroom;
mod test;
mod web;
mod windows;
mod workspace;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Chore {
    name: &'static str,
    about: &'static str,
    /// Gets the arguments that follow the chore's name.
    run: fn(&[String]) -> Result,
}

const CHORES: &[Chore] = &[
    Chore { name: "ci", about: "check formatting, lints and docs, then test", run: ci::run },
    Chore { name: "test", about: "run all tests; takes `cargo test` arguments", run: test::run },
    Chore { name: "bench", about: "race hand-written code and peers: [--json]", run: bench::run },
    Chore { name: "scale", about: "measure each reader at two sizes: [UNIT...]", run: scale::run },
    Chore { name: "schema", about: "check the schema locks: [--update]", run: schema::run },
    Chore { name: "avian", about: "test mova-bevy with real physics", run: avian::run },
    Chore {
        name: "showroom",
        about: "open the Bevy demo; `--check` plays it alone",
        run: showroom::run,
    },
    Chore {
        name: "web",
        about: "serve the browser demo; `--check [NAME...]` plays it alone",
        run: web::run,
    },
    Chore { name: "crash", about: "kill saving processes, fill a disk: [KILLS]", run: crash::run },
    Chore {
        name: "cloud",
        about: "save to SeaweedFS, and kill it and the savers",
        run: cloud::run,
    },
    Chore { name: "windows", about: "test the store and the demo under Wine", run: windows::run },
    Chore { name: "fuzz", about: "fuzz the readers: [SECONDS each] [TARGET...]", run: fuzz::run },
    Chore { name: "package", about: "use the crates from outside projects", run: package::run },
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let name = arguments.first().map_or("help", String::as_str);
    if matches!(name, "help" | "--help" | "-h") {
        print!("{}", usage());
        return ExitCode::SUCCESS;
    }
    let Some(chore) = CHORES.iter().find(|chore| chore.name == name) else {
        eprint!("error: there is no chore called `{name}`\n\n{}", usage());
        return ExitCode::from(2);
    };
    match (chore.run)(&arguments[1..]) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cargo xtask {name}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn usage() -> String {
    let lines = CHORES.iter().map(|chore| format!("  {:<10}{}\n", chore.name, chore.about));
    format!("Usage: cargo xtask <chore> [arguments]\n\n{}", lines.collect::<String>())
}
