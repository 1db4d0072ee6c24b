//! Lays JSON out for people: what fits on a line stays on one.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use super::Json;

const WIDTH: usize = 100;

impl Json {
    /// Its width on one line, leaving escapes aside, or `None` as soon as that is over `room`.
    fn width(&self, room: usize) -> Option<usize> {
        let add = |used: usize, item: &Self| Some(used + 2 + item.width(room.checked_sub(used)?)?);
        let width = match self {
            Self::Literal(literal) => literal.len(),
            Self::Text(text) => text.len() + 2,
            Self::List(items) => items.iter().try_fold(0, add)?,
            Self::Object(entries) => {
                entries.iter().try_fold(0, |used, (key, value)| add(used + key.len() + 4, value))?
            }
        };
        (width <= room).then_some(width)
    }

    fn push_inline(&self, out: &mut String) {
        match self {
            Self::Literal(literal) => out.push_str(literal),
            Self::Text(text) => push_quoted(out, text),
            Self::List(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { ", " });
                    item.push_inline(out);
                }
                out.push(']');
            }
            Self::Object(entries) => {
                out.push('{');
                for (at, (key, value)) in entries.iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { ", " });
                    push_quoted(out, key);
                    out.push_str(": ");
                    value.push_inline(out);
                }
                out.push('}');
            }
        }
    }

    /// Its lines, as [`JsonWriter`] lays them out.
    pub(crate) fn pretty(&self) -> String {
        let mut writer = JsonWriter::new(io::sink());
        writer.push(self);
        writer.text
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.push_inline(&mut text);
        f.write_str(&text)
    }
}

fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c => push_char(out, c),
        }
    }
    out.push('"');
}

fn push_char(out: &mut String, c: char) {
    if pulse_text::needs_escape(c) {
        let _ = write!(out, "\\u{:04x}", c as u32);
    } else {
        out.push(c);
    }
}

/// The same JSON with escapes for the control codes that `serde_json` lets through.
pub(crate) fn harmless(json: &str) -> String {
    let mut out = String::new();
    json.chars().for_each(|c| if c == '\n' { out.push(c) } else { push_char(&mut out, c) });
    out
}

/// Writes a document piece by piece, so that a long list is never in memory as a whole.
pub(crate) struct JsonWriter<W> {
    out: W,
    /// Not yet written to `out`.
    text: String,
    /// How much of the current line is taken.
    column: usize,
    /// The closing bracket of each open list or object, and whether it has content yet.
    open: Vec<(char, bool)>,
}

impl<W: Write> JsonWriter<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out, text: String::new(), column: 0, open: Vec::new() }
    }

    pub(crate) fn open_object(&mut self) {
        self.text.push('{');
        self.open.push(('}', false));
    }

    pub(crate) fn open_list(&mut self) {
        self.text.push('[');
        self.open.push((']', false));
    }

    pub(crate) fn close(&mut self) {
        let Some((bracket, filled)) = self.open.pop() else { return };
        if filled {
            self.new_line();
        }
        self.text.push(bracket);
    }

    /// Starts an entry of the open object.
    pub(crate) fn key(&mut self, key: &str) -> &mut Self {
        self.next_line();
        push_quoted(&mut self.text, key);
        self.text.push_str(": ");
        self.column += key.len() + 4;
        self
    }

    /// Writes the value of an entry, or a whole document.
    pub(crate) fn value(&mut self, value: &Json) -> io::Result<()> {
        self.push(value);
        self.out.write_all(self.text.as_bytes())?;
        self.text.clear();
        Ok(())
    }

    /// Writes an item of the open list.
    pub(crate) fn item(&mut self, item: &Json) -> io::Result<()> {
        self.next_line();
        self.value(item)
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        while !self.open.is_empty() {
            self.close();
        }
        writeln!(self.out, "{}", self.text)
    }

    fn push(&mut self, value: &Json) {
        let fits = value.width(WIDTH.saturating_sub(self.column + 1)).is_some();
        match value {
            Json::List(items) if !fits => {
                self.open_list();
                items.iter().for_each(|item| self.push_item(item));
                self.close();
            }
            Json::Object(entries) if !fits => {
                self.open_object();
                entries.iter().for_each(|(key, value)| self.key(key).push(value));
                self.close();
            }
            _ => {
                let start = self.text.len();
                value.push_inline(&mut self.text);
                self.column += self.text.len() - start;
            }
        }
    }

    /// Numbers fill their lines, so that a height map does not take a line for each.
    fn push_item(&mut self, item: &Json) {
        let after_number = self.text.ends_with(|c: char| c.is_ascii_digit());
        match item {
            Json::Literal(number) if after_number && self.column + number.len() + 3 <= WIDTH => {
                self.text.push_str(", ");
                self.column += 2;
            }
            _ => self.next_line(),
        }
        self.push(item);
    }

    fn next_line(&mut self) {
        if self.open.last_mut().is_some_and(|(_, filled)| std::mem::replace(filled, true)) {
            self.text.push(',');
        }
        self.new_line();
    }

    fn new_line(&mut self) {
        self.column = self.open.len() * 2;
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', self.column));
    }
}
