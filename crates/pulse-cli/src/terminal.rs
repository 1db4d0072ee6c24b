//! Standard output and error. All text for people passes through [`Cell`], which escapes it.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use pulse_text::Escaped;
use tabwriter::TabWriter;

use crate::failure::Failure;
use crate::json::{self, Json};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const NOTE: Style = AnsiColor::Yellow.on_default();
pub(crate) const NAME: Style = AnsiColor::Cyan.on_default();

/// A cell of more characters does not widen its column, which would pad every row to its length.
const MAX_PADDED: usize = 100;
const BAR_WIDTH: u128 = 20;

/// A run of text in one style, with its control codes escaped.
#[derive(Clone, Default)]
pub(crate) struct Cell {
    text: String,
    style: Style,
    right: bool,
}

pub(crate) fn cell(text: impl ToString) -> Cell {
    Cell { text: Escaped(text.to_string()).to_string(), ..Cell::default() }
}

/// A bar as long as `part` is of `whole`, in eighths of a character.
pub(crate) fn bar(part: u64, whole: u64) -> Cell {
    let eighths = (u128::from(part) * BAR_WIDTH * 8).div_ceil(whole.max(1).into()) as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    cell("█".repeat(eighths / 8) + tip).with(NAME)
}

impl Cell {
    pub(crate) fn with(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Aligns it to the right in a table.
    pub(crate) fn right(self) -> Self {
        Self { right: true, ..self }
    }

    fn painted(&self, colour: bool) -> String {
        let style = if colour && !self.text.is_empty() { self.style } else { Style::new() };
        format!("{style}{}{style:#}", self.text)
    }

    fn characters(&self) -> usize {
        self.text.chars().count()
    }
}

pub(crate) struct Terminal {
    out: BufWriter<Box<dyn Write>>,
    colour: bool,
    exit_code: u8,
}

impl Terminal {
    pub(crate) fn new() -> Self {
        let stdout = io::stdout().lock();
        let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        let out: Box<dyn Write> =
            if colour { Box::new(AutoStream::always(stdout)) } else { Box::new(stdout) };
        Self { out: BufWriter::with_capacity(1 << 16, out), colour, exit_code: 0 }
    }

    /// Raises the exit code. Set before printing, it holds even if the reader closes the pipe.
    pub(crate) fn exit_with(&mut self, code: u8) {
        self.exit_code = self.exit_code.max(code);
    }

    /// For output that is not text for people, or that is escaped already.
    pub(crate) fn raw(&mut self) -> &mut impl Write {
        &mut self.out
    }

    pub(crate) fn json(&mut self, json: &Json) -> io::Result<()> {
        Ok(json::write(&mut self.out, json)?)
    }

    pub(crate) fn line(&mut self, cells: impl IntoIterator<Item = Cell>) -> io::Result<()> {
        for cell in cells {
            self.out.write_all(cell.painted(self.colour).as_bytes())?;
        }
        writeln!(self.out)
    }

    /// Starts a part of the output, after an empty line.
    pub(crate) fn heading(&mut self, text: impl ToString) -> io::Result<()> {
        self.line([])?;
        self.line([cell(text).with(BOLD)])
    }

    /// Labels and their values, indented.
    pub(crate) fn facts(&mut self, facts: Vec<(Cow<'static, str>, Cell)>) -> io::Result<()> {
        let rows = facts.into_iter().map(|(label, value)| vec![cell(label).with(DIM), value]);
        self.rows("  ", rows.collect())
    }

    /// A table without the columns that are empty in every row.
    pub(crate) fn table<const N: usize>(
        &mut self,
        indent: &str,
        headings: [&str; N],
        rows: Vec<[Cell; N]>,
    ) -> io::Result<()> {
        let used: [bool; N] = std::array::from_fn(|at| rows.iter().any(|x| !x[at].text.is_empty()));
        let headings = std::array::from_fn(|at| Cell {
            right: rows.iter().any(|row| row[at].right),
            ..cell(headings[at]).with(DIM)
        });
        let keep =
            |row: [Cell; N]| row.into_iter().zip(used).filter(|x| x.1).map(|x| x.0).collect();
        self.rows(indent, [headings].into_iter().chain(rows).map(keep).collect())
    }

    fn rows(&mut self, indent: &str, rows: Vec<Vec<Cell>>) -> io::Result<()> {
        // `TabWriter` aligns all its columns alike, so numbers are moved to the right beforehand.
        let number_width = |at: usize| {
            let numbers = rows.iter().map(|row| &row[at]).filter(|cell| cell.right);
            numbers.map(Cell::characters).max().unwrap_or(0).min(MAX_PADDED)
        };
        let number_widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(number_width));
        let mut table = TabWriter::new(Vec::new()).minwidth(0).padding(2);
        for row in &rows {
            let mut separator = "\t";
            for (at, cell) in row.iter().enumerate() {
                if cell.characters() > MAX_PADDED || at + 1 == row.len() {
                    separator = "  ";
                }
                let width = if cell.right { number_widths[at] } else { 0 };
                let padding = width.saturating_sub(cell.characters());
                write!(table, "{:padding$}{}{separator}", "", cell.painted(self.colour))?;
            }
            writeln!(table)?;
        }
        let table = table.into_inner().map_err(|error| io::Error::from(error.error().kind()))?;
        for line in String::from_utf8_lossy(&table).lines() {
            writeln!(self.out, "{indent}{}", line.trim_end_matches(' '))?;
        }
        Ok(())
    }

    /// Says on standard error what did not stop the command.
    pub(crate) fn warn(&self, message: impl ToString) {
        complain("warning:", NOTE, message);
    }

    pub(crate) fn finish(mut self, result: Result<(), Failure>) -> ExitCode {
        let flushed = self.out.flush().map_err(Failure::Output);
        let (code, message) = match result.and(flushed) {
            Ok(()) => return self.exit_code.into(),
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                return self.exit_code.into();
            }
            Err(Failure::Output(error)) => (2, format!("cannot write the output: {error}")),
            Err(Failure::Invalid(message)) => (1, message),
            Err(Failure::WrongCall(message)) => (2, message),
        };
        complain("error:", BAD, message);
        code.into()
    }
}

fn complain(label: &str, style: Style, message: impl ToString) {
    let style = style.bold();
    // If this cannot be written, there is nowhere left to say so.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#} {}", cell(message).text);
}
