//! A report as text for a terminal or a log.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, SystemTime};

use pulse_text::{Escaped, EscapedLines};

use crate::{AppliedClass, Outcome, Problem, ProblemKind, Report};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_summary(f, self)?;
        section(f, "Problems", self.problems(), |f, problem| write_problem(f, problem, self))?;
        section(f, "Applied before the load stopped", self.partly_applied(), write_applied)?;
        section(f, "Changes", self.changes(), |f, entry| {
            let class = Escaped(entry.class());
            let change = Escaped(entry.change());
            write!(f, "{class}: {change}{}", times(entry.count()))
        })?;
        let heading = format!("Classes{:>7}{:>10}{:>12}", "time", "records", "bytes");
        section(f, &heading, &self.slowest_classes(), |f, cost| {
            let time = millis(cost.time());
            let class = Escaped(cost.class());
            write!(f, "{time:>12}{:>10}{:>12}  {class}", cost.records(), cost.bytes())
        })?;
        section(f, "Slowest models", self.slowest_models(), |f, model| {
            let class = Escaped(model.class());
            let object = Escaped(model.object());
            write!(f, "{:>12}  {class}  {object}", millis(model.time()))
        })
    }
}

fn write_summary(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    write!(f, "{}", report.operation())?;
    if let Some(slot) = report.slot() {
        write!(f, " of slot \"{}\"", Escaped(slot))?;
    }
    let time = millis(report.total_time());
    match report.outcome() {
        Outcome::Succeeded => write!(f, " succeeded in {time}")?,
        Outcome::Failed(message) => write!(f, " failed after {time}: {}", EscapedLines(message))?,
        Outcome::Aborted => write!(f, " was aborted after {time}")?,
    }
    write!(f, "\n  started  {}", utc(report.started_unix_ms / 1000))?;
    if let Some(bytes) = report.file_size() {
        write!(f, "\n  file     {bytes} bytes")?;
    }
    let phases = report.phases().map(|(phase, time)| format!("{phase} {}", millis(time)));
    list(f, "\n  phases   ", phases)?;
    let groups = report.objects.iter().filter(|(_, count)| **count > 0);
    list(f, "\n  objects  ", groups.map(|(group, count)| format!("{count} {group}")))
}

fn write_problem(f: &mut Formatter<'_>, problem: &Problem, report: &Report) -> fmt::Result {
    // The error that ended it can be a page long, when it shows the migration to write.
    let message = match report.outcome() {
        Outcome::Failed(error) if error.starts_with(problem.message()) => "the error above",
        _ => problem.message(),
    };
    // Only a mismatch offers code to paste, so a line break in any other message is part of a name.
    let message: &dyn Display = match problem.kind() {
        ProblemKind::Mismatch => &EscapedLines(message),
        _ => &Escaped(message),
    };
    write!(f, "{}: {message}{}", problem.kind(), times(problem.count()))?;
    list(f, "\n    class   ", problem.class())?;
    list(f, "\n    field   ", problem.field())?;
    problem.objects().iter().try_for_each(|id| write!(f, "\n    object  {}", Escaped(id)))
}

fn write_applied(f: &mut Formatter<'_>, class: &AppliedClass) -> fmt::Result {
    write!(f, "{}: {} of {}", Escaped(class.class()), class.applied(), class.total())?;
    if class.applied() == class.total() {
        return Ok(());
    }
    for (first, last) in class.ranges() {
        write!(f, "\n    {}", Escaped(first))?;
        if first != last {
            write!(f, " to {}", Escaped(last))?;
        }
    }
    if class.is_complete() { Ok(()) } else { f.write_str("\n    and others with higher ids") }
}

fn section<T>(
    f: &mut Formatter<'_>,
    heading: &str,
    entries: &[T],
    write_entry: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    if !entries.is_empty() {
        write!(f, "\n\n{heading}")?;
    }
    entries.iter().try_for_each(|entry| {
        f.write_str("\n  ")?;
        write_entry(f, entry)
    })
}

/// Writes `label` and the items with commas between them, or nothing if there are none.
fn list(
    f: &mut Formatter<'_>,
    label: &str,
    items: impl IntoIterator<Item: Display>,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        write!(f, "{}{}", if index == 0 { label } else { ", " }, Escaped(item))
    })
}

fn millis(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1000.0)
}

fn times(count: u64) -> String {
    if count == 1 { String::new() } else { format!(" ({count} times)") }
}

pub(crate) fn utc(unix_seconds: u64) -> String {
    /// The first second of the year 10000, from which on `humantime` has no dates.
    const END_OF_DATES: u64 = 253_402_300_800;
    if unix_seconds >= END_OF_DATES {
        return "after the year 9999".into();
    }
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(unix_seconds);
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}
