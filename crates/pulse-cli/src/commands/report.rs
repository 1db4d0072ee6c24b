//! `pulse report`

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use pulse_report::{Outcome, Report, ReportFolder};

use crate::failure::Failure;
use crate::files::{Output, read_text_up_to};
use crate::json::harmless;
use crate::terminal::{BAD, BOLD, GOOD, NOTE, Terminal, bar, cell};
use crate::units;

#[derive(Args)]
pub(crate) struct Show {
    /// A report file, a folder of them, or a save folder with a `reports` folder in it
    path: PathBuf,
    /// Write one self-contained HTML page
    #[arg(long, value_name = "OUT", conflicts_with = "json")]
    html: Option<PathBuf>,
    /// Replace the page if it exists
    #[arg(short, long, requires = "html")]
    force: bool,
    /// The most that a report may take, in MiB
    #[arg(long, help_heading = "Limits", value_name = "MIB")]
    #[arg(default_value_t = Report::DEFAULT_MAX_BYTES >> 20)]
    max_text_size: u64,
    /// Print JSON: the report, or for a folder a list of them
    #[arg(long)]
    json: bool,
}

impl Show {
    pub(crate) fn run(self, terminal: &mut Terminal) -> Result<(), Failure> {
        let page = self.html.as_deref().map(|path| Output::new(path, self.force)).transpose()?;
        let is_folder = self.path.is_dir();
        let max_bytes = self.max_text_size.saturating_mul(1 << 20);
        let reports = if is_folder {
            read_folder(&self.path, max_bytes, terminal)?
        } else {
            vec![read(&self.path, max_bytes)?]
        };
        if let Some(page) = page {
            let html = pulse_report::to_html(&reports);
            return page.write(terminal, |out| Ok(writeln!(out, "{html}")?));
        }
        if self.json {
            let all = Vec::from_iter(reports.iter().map(|x| harmless(x.to_json().trim_end())));
            let (open, close) = if is_folder { ("[", "]") } else { ("", "") };
            return Ok(writeln!(terminal.raw(), "{open}{}{close}", all.join(", "))?);
        }
        if is_folder {
            print_trend(&reports, terminal)?;
        }
        // The newest failure is what a folder is usually opened for.
        let failed = reports.iter().rposition(|x| matches!(x.outcome(), Outcome::Failed(_)));
        let at = failed.unwrap_or(reports.len() - 1);
        if is_folder {
            let which = if failed.is_some() { "failure" } else { "report" };
            terminal.heading(format!("The latest {which}, #{}", at + 1))?;
        }
        Ok(print(&reports[at], terminal)?)
    }
}

fn read(path: &Path, max_bytes: u64) -> Result<Report, Failure> {
    let text = read_text_up_to(path, max_bytes)?;
    // The limit is on the file, and text from UTF-16 can be longer than that was.
    Report::from_json_with_limit(&text, u64::MAX)
        .map_err(|error| Failure::Invalid(format!("{}: {error}", path.display())))
}

/// At least one report, the oldest first. A file that is not one hides no other.
fn read_folder(
    folder: &Path,
    max_bytes: u64,
    terminal: &mut Terminal,
) -> Result<Vec<Report>, Failure> {
    let numbered = ReportFolder::new(folder).list().map_err(Failure::wrong_call)?;
    let entries: Vec<fs::DirEntry> = fs::read_dir(folder)
        .and_then(Iterator::collect)
        .map_err(Failure::cannot("list", folder))?;
    // A report that was renamed, to keep it from being deleted, has only its clock to place it by.
    let mut others = Vec::from_iter(entries.iter().map(fs::DirEntry::path));
    let is_numbered = HashSet::<&PathBuf>::from_iter(&numbered);
    others.retain(|path| {
        path.extension().is_some_and(|x| x == "json") && !is_numbered.contains(path)
    });
    others.sort();
    let mut renamed = Vec::from_iter(others.iter().filter_map(|path| read(path, max_bytes).ok()));
    renamed.sort_by_key(Report::started_at);

    let mut reports = Vec::new();
    for path in &numbered {
        match read(path, max_bytes) {
            Ok(report) => {
                let earlier = renamed.partition_point(|x| x.started_at() <= report.started_at());
                reports.extend(renamed.drain(..earlier).chain([report]));
            }
            Err(Failure::Invalid(message) | Failure::WrongCall(message)) => {
                terminal.warn(format!("left out {message}"));
                terminal.exit_with(1);
            }
            Err(other) => return Err(other),
        }
    }
    reports.extend(renamed);
    let inner = folder.join("reports");
    let name = folder.display();
    match reports.is_empty() {
        false => Ok(reports),
        true if !numbered.is_empty() => {
            Err(Failure::Invalid(format!("no report in {name} can be read")))
        }
        true if inner.is_dir() => read_folder(&inner, max_bytes, terminal),
        true => Err(Failure::WrongCall(format!(
            "there are no reports in {name}; the report modes in pulse.toml say when a game writes them"
        ))),
    }
}

fn print_trend(reports: &[Report], terminal: &mut Terminal) -> io::Result<()> {
    let micros =
        |report: &Report| u64::try_from(report.total_time().as_micros()).unwrap_or(u64::MAX);
    let slowest = reports.iter().map(micros).max().unwrap_or(0);
    let rows = reports.iter().zip(1..).map(|(report, number): (_, usize)| {
        let problems = Some(report.problems().len()).filter(|count| *count > 0);
        [
            cell(number).right(),
            cell(units::date(report.started_at())),
            cell(report.operation()),
            cell(report.slot().unwrap_or_default()),
            match report.outcome() {
                Outcome::Succeeded => cell("succeeded").with(GOOD),
                Outcome::Failed(_) => cell("failed").with(BAD),
                _ => cell("aborted").with(NOTE),
            },
            cell(problems.map(|count| count.to_string()).unwrap_or_default()).with(NOTE).right(),
            cell(report.file_size().map(units::size).unwrap_or_default()).right(),
            cell(format!("{:.3} ms", micros(report) as f64 / 1000.0)).right(),
            bar(micros(report), slowest),
        ]
    });
    let headings = ["#", "started", "operation", "slot", "outcome", "problems", "size", "time", ""];
    terminal.table("", headings, rows.collect())
}

/// The report's own text, with a timeline under its summary.
fn print(report: &Report, terminal: &mut Terminal) -> io::Result<()> {
    let text = report.to_string();
    // An error that offers code has empty lines too, but all that follows them is indented.
    let mut breaks = text.match_indices("\n\n").map(|(at, _)| at);
    let first_heading = breaks.find(|at| text[at + 2..].starts_with(char::is_alphabetic));
    let (summary, sections) = text.split_at(first_heading.unwrap_or(text.len()));
    let sections = sections.trim_start();
    let lines = |text: &str, terminal: &mut Terminal| {
        text.lines().try_for_each(|line| {
            terminal.line([if line.starts_with(' ') { cell(line) } else { cell(line).with(BOLD) }])
        })
    };
    lines(summary, terminal)?;
    if report.phases().count() > 1 {
        terminal.heading("Timeline")?;
        let total = report.total_time().as_secs_f64().max(f64::MIN_POSITIVE);
        let mut elapsed = 0.0;
        let column = |time: f64| (time / total * 40.0).round() as usize;
        let spans = report.phases().map(|(phase, time)| {
            let start = column(elapsed);
            elapsed += time.as_secs_f64();
            let blocks = Some("█".repeat(column(elapsed) - start)).filter(|x| !x.is_empty());
            let span = format!("{:start$}{}", "", blocks.as_deref().unwrap_or("▏"));
            (phase.to_string().into(), cell(span).with(crate::terminal::NAME))
        });
        terminal.facts(spans.collect())?;
    }
    if !sections.is_empty() {
        terminal.line([])?;
    }
    lines(sections, terminal)
}
