//! The program behind `cargo xtask bench`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use benches::{
    CountingAllocator, Plan, Result, Results, Target, Workload, chart, targets, timeline,
};
use clap::Parser;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Races Pulse against hand-written code and other libraries, and prints how it meets its targets.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    /// Ends with one line of JSON that has every target's figure
    #[arg(long)]
    json: bool,
    /// The folder to write the charts to [default: target]
    #[arg(long, value_name = "FOLDER")]
    charts: Option<PathBuf>,
    /// The middle one of the three sizes
    #[arg(long, default_value_t = Plan::default().objects as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    objects: u32,
    /// How many timed turns each contestant takes
    #[arg(long, default_value_t = Plan::default().rounds as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=200))]
    rounds: u32,
    /// Runs only these workloads [default: all]
    #[arg(long = "workload", value_name = "NAME", value_delimiter = ',')]
    workloads: Vec<Workload>,
    /// Races only those whose name contains this, at one size
    #[arg(long, value_name = "TEXT", conflicts_with = "workloads")]
    only: Option<String>,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result {
    // The system's temporary folder may be in memory, where a sync does nothing.
    let parent = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target");
    std::fs::create_dir_all(&parent)?;
    let mut plan = Plan {
        objects: arguments.objects as usize,
        rounds: arguments.rounds as usize,
        only: arguments.only,
        ..Plan::default()
    };
    if plan.only.is_some() {
        plan.workloads = vec![Workload::Race];
    } else if !arguments.workloads.is_empty() {
        plan.workloads = arguments.workloads;
    }
    let results = Results::measure(&plan, &parent)?;

    let targets = targets(&results);
    println!("{results}\n{}", Target::HEADING);
    for target in &targets {
        println!("{target}");
    }
    let folder = arguments.charts.unwrap_or(parent);
    if plan.workloads.contains(&Workload::Race) {
        write_chart(&folder.join("performance.svg"), &chart(&results))?;
    }
    if plan.workloads.contains(&Workload::Stalls) {
        write_chart(&folder.join("frame-times.svg"), &timeline(&results))?;
    }
    if arguments.json {
        let figures = targets.iter().map(|it| (it.key.to_owned(), it.measured.into()));
        println!("{}", serde_json::Value::Object(figures.collect()));
    }
    Ok(())
}

fn write_chart(path: &Path, svg: &str) -> Result {
    std::fs::write(path, svg)
        .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    eprintln!("a chart is in {}", path.display());
    Ok(())
}
