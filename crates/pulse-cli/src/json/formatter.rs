//! Lays out what `serde_json` writes for people: what fits on a line stays on one.

use std::io::{self, Write};

use pulse_text::needs_escape;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};

const WIDTH: usize = 100;
/// Numbers share a line up to this column, so that a height map does not take a line for each.
const FILLED_WIDTH: usize = 88;
/// Deeper levels are not indented further, or a deep list would be mostly spaces.
const MAX_INDENT: usize = 64;
/// Only long text makes a line this long. It is written out and not held.
const MAX_HELD: usize = 4096;

/// Holds one line back. A list or object starts on that line, and is spread over several once the
/// line has grown too long.
#[derive(Default)]
pub(super) struct Lines {
    /// Everything stays on one line, so nothing is held back.
    is_one_line: bool,
    margin: usize,
    line: Vec<u8>,
    /// The lists and objects that are open, outermost first.
    open: Vec<Level>,
    /// How many of those, from the outermost, are spread over several lines.
    spread: usize,
    /// Where in `line` each item starts, for the open levels that are not spread.
    item_starts: Vec<usize>,
}

struct Level {
    is_list: bool,
    has_items: bool,
    /// The place of its first item in `item_starts`.
    first_item: usize,
}

impl Lines {
    /// Each line starts with `margin` spaces.
    pub(super) fn with_margin(margin: usize) -> Self {
        Self { margin, line: vec![b' '; margin], ..Self::default() }
    }

    pub(super) fn one_line() -> Self {
        Self { is_one_line: true, ..Self::default() }
    }

    fn put<W: Write + ?Sized>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        if !self.is_one_line && !self.open.is_empty() {
            if self.line.len() + bytes.len() <= MAX_HELD {
                self.line.extend_from_slice(bytes);
                return Ok(());
            }
            while self.spread < self.open.len() {
                self.spread_outermost(out)?;
            }
        }
        out.write_all(&self.line)?;
        self.line.clear();
        out.write_all(bytes)
    }

    fn begin<W: Write + ?Sized>(&mut self, out: &mut W, is_list: bool) -> io::Result<()> {
        if !self.is_one_line {
            self.make_fit(out)?;
            self.open.push(Level { is_list, has_items: false, first_item: self.item_starts.len() });
        }
        self.put(out, if is_list { b"[" } else { b"{" })
    }

    fn end<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        if let Some(level) = self.open.pop() {
            if self.spread <= self.open.len() {
                self.item_starts.truncate(level.first_item);
            } else {
                self.spread -= 1;
                if level.has_items {
                    self.new_line(out)?;
                }
            }
        }
        self.put(out, bracket)
    }

    fn begin_item<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        if !is_first {
            self.put(out, b", ")?;
        }
        let Some(level) = self.open.last_mut() else { return Ok(()) };
        level.has_items = true;
        let is_list = level.is_list;
        if self.spread < self.open.len() {
            self.item_starts.push(self.line.len());
            return Ok(());
        }
        self.begin_spread_item(out, is_list)
    }

    fn begin_spread_item<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        is_list: bool,
    ) -> io::Result<()> {
        let follows_number = matches!(self.line[..], [.., b'0'..=b'9', b',', b' ']);
        if is_list && follows_number && self.line.len() <= FILLED_WIDTH {
            return Ok(());
        }
        self.new_line(out)
    }

    fn make_fit<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        // A closing bracket and a comma may follow.
        while self.spread < self.open.len() && self.line.len() + 2 > WIDTH + self.margin {
            self.spread_outermost(out)?;
        }
        Ok(())
    }

    /// Gives each item of the outermost level that is still on the line a line of its own.
    fn spread_outermost<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        let is_list = self.open[self.spread].is_list;
        self.spread += 1;
        let inner_levels = &mut self.open[self.spread..];
        let count = inner_levels.first().map_or(self.item_starts.len(), |inner| inner.first_item);
        for inner in inner_levels {
            inner.first_item -= count;
        }
        let starts = Vec::from_iter(self.item_starts.drain(..count));
        let Some(&first) = starts.first() else { return Ok(()) };

        let old_len = self.line.len();
        let items = self.line.split_off(first);
        for (index, start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied().unwrap_or(old_len);
            self.begin_spread_item(out, is_list)?;
            self.line.extend_from_slice(&items[start - first..end - first]);
        }
        // The inner levels lie in the last item, so they keep their distance from the line's end.
        for start in &mut self.item_starts {
            *start = self.line.len() - (old_len - *start);
        }
        Ok(())
    }

    fn new_line<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        if self.line.ends_with(b", ") {
            self.line.pop();
        }
        self.line.push(b'\n');
        out.write_all(&self.line)?;
        self.line.clear();
        self.line.resize(self.margin + MAX_INDENT.min(self.spread * 2), b' ');
        Ok(())
    }

    /// Puts a short token on the line, as `serde_json` spells it.
    fn token<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        spell: impl FnOnce(&mut &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut buffer = [0; 48];
        let mut unused = &mut buffer[..];
        spell(&mut unused)?;
        let unused_len = unused.len();
        self.put(out, &buffer[..buffer.len() - unused_len])
    }
}

macro_rules! tokens {
    ($($method:ident($($value:ident: $type:ty)?);)*) => {$(
        fn $method<W: Write + ?Sized>(&mut self, out: &mut W $(, $value: $type)?) -> io::Result<()> {
            self.token(out, |buffer| CompactFormatter.$method(buffer $(, $value)?))
        }
    )*};
}

// Every method that writes is replaced, since one that was not would overtake the held line.
impl Formatter for Lines {
    tokens! {
        write_null(); write_bool(value: bool); write_f32(value: f32); write_f64(value: f64);
        write_i8(value: i8); write_i16(value: i16); write_i32(value: i32); write_i64(value: i64);
        write_u8(value: u8); write_u16(value: u16); write_u32(value: u32); write_u64(value: u64);
        write_i128(value: i128); write_u128(value: u128);
        begin_string(); end_string(); write_char_escape(escape: CharEscape);
    }

    fn write_number_str<W: Write + ?Sized>(&mut self, out: &mut W, number: &str) -> io::Result<()> {
        self.put(out, number.as_bytes())
    }

    fn write_raw_fragment<W: Write + ?Sized>(&mut self, out: &mut W, json: &str) -> io::Result<()> {
        self.put(out, json.as_bytes())
    }

    /// `serde_json` escapes only what JSON demands, which leaves codes that steer a terminal.
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, character)) = text.char_indices().find(|(_, it)| needs_escape(*it)) {
            self.put(out, &text.as_bytes()[..at])?;
            self.put(out, escape(character).as_bytes())?;
            text = &text[at + character.len_utf8()..];
        }
        self.put(out, text.as_bytes())
    }

    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.begin(out, true)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.end(out, b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_item(out, first)
    }

    fn end_array_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.make_fit(out)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.begin(out, false)
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.end(out, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.put(out, b": ")
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.make_fit(out)
    }
}

fn escape(character: char) -> String {
    let mut units = [0; 2];
    character.encode_utf16(&mut units).iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

/// JSON that is written already, with escapes for the codes that `serde_json` lets through.
pub(crate) fn harmless(json: &str) -> String {
    let mut out = String::new();
    for character in json.chars() {
        if character != '\n' && needs_escape(character) {
            out.push_str(&escape(character));
        } else {
            out.push(character);
        }
    }
    out
}
