//! Makes a [`Document`] of text as it arrives, moving the items of long lists out of memory.
//!
//! It follows only quotes, brackets and commas. `serde_json` judges the syntax.

use std::cell::RefCell;
use std::io::{self, Write};

use pulse_format::__codec::has_room;
use pulse_text::without_byte_order_mark;
use serde::de::IgnoredAny;
use tempfile::SpooledTempFile;

use super::mistake::{Mistake, without_position};
use super::page::{Document, Gap, Run};

/// A list gives up its items whenever they take this many bytes. It is small because the end of
/// every list in a large object, such as a map of chunks by name, stays in memory.
const RUN_LEN: usize = 4 << 10;
/// A smaller spool stays in memory, so a usual document needs no temporary folder.
const MAX_SPOOL_IN_MEMORY: usize = 4 << 20;
/// The text so far is checked at this length and whenever it has doubled, so that a huge file of
/// another kind is refused at its start.
const FIRST_CHECK_LEN: usize = 1 << 20;
/// An error this close to the end of unfinished text may come from a number that is cut in two.
const CUT_TOKEN_LEN: usize = 8;

const TRAILING_COMMA: &str = "remove the comma before this bracket";

pub(super) enum Fault {
    Mistake(Mistake),
    OutOfMemory,
    Spool(io::Error),
}

#[derive(Clone, Copy)]
enum State {
    Outside,
    InText,
    AfterBackslash,
}

pub(super) struct Splitter {
    document: Document,
    state: State,
    /// For each open list, the offset of its bracket in the text. `None` is an open object.
    open: Vec<Option<usize>>,
    max_nesting: usize,
    spool_len: u64,
    next_check_len: usize,
}

impl Splitter {
    pub(super) fn new(max_nesting: usize) -> Self {
        let spool = RefCell::new(SpooledTempFile::new(MAX_SPOOL_IN_MEMORY));
        Self {
            document: Document { text: String::new(), gaps: Vec::new(), spool },
            state: State::Outside,
            open: Vec::new(),
            max_nesting,
            spool_len: 0,
            next_check_len: FIRST_CHECK_LEN,
        }
    }

    /// The line on which the input so far ends.
    pub(super) fn line(&self) -> usize {
        self.document.page().position(self.document.text.len()).line
    }

    /// How much of the input so far is in memory.
    pub(super) fn held_len(&self) -> usize {
        self.document.text.len()
    }

    pub(super) fn feed(&mut self, mut chunk: &str) -> Result<(), Fault> {
        if self.document.text.is_empty() {
            // The decoder removes one mark. A tool that converts a marked file can leave two.
            chunk = without_byte_order_mark(chunk);
        }
        self.reserve(chunk.len())?;
        while let Some(len) = self.scan(chunk) {
            let (taken, rest) = chunk.split_at(len);
            self.document.text.push_str(taken);
            chunk = rest;
            match taken.as_bytes().last() {
                Some(b',') => self.move_items_out()?,
                Some(b']') => self.close_list_with_gap()?,
                _ => return Err(self.too_deep()),
            }
        }
        self.document.text.push_str(chunk);

        let len = self.document.text.len();
        if len >= self.next_check_len {
            self.next_check_len = len * 2;
            self.check_syntax(Some(len - CUT_TOKEN_LEN))?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Document, Fault> {
        self.check_syntax(None)?;
        check_room_for_copies(self.document.text.len())?;
        Ok(self.document)
    }

    fn reserve(&mut self, len: usize) -> Result<(), Fault> {
        let text = &mut self.document.text;
        if text.capacity() - text.len() >= len {
            return Ok(());
        }
        // Doubling would ask for as much memory again as all the text.
        text.try_reserve_exact(len + text.len() / 4).map_err(|_| Fault::OutOfMemory)
    }

    /// Follows `chunk` up to and including the next byte that calls for more than that: a comma
    /// that ends a run, the bracket that closes a list with a gap, or one that nests too deeply.
    fn scan(&mut self, chunk: &str) -> Option<usize> {
        let start = self.document.text.len();
        let last_gap = self.document.gaps.last().map(|gap| gap.offset - 1);
        for (index, byte) in chunk.bytes().enumerate() {
            match (self.state, byte) {
                (State::InText, b'\\') => self.state = State::AfterBackslash,
                (State::InText, b'"') => self.state = State::Outside,
                (State::AfterBackslash, _) | (State::Outside, b'"') => self.state = State::InText,
                (State::Outside, b'[' | b'{') => {
                    self.open.push((byte == b'[').then_some(start + index));
                    if self.open.len() > self.max_nesting {
                        return Some(index + 1);
                    }
                }
                (State::Outside, b']' | b'}') => {
                    let list = self.open.pop().flatten();
                    if byte == b']' && list.is_some() && list == last_gap {
                        return Some(index + 1);
                    }
                }
                (State::Outside, b',') => {
                    if let Some(Some(bracket)) = self.open.last()
                        && start + index - bracket >= RUN_LEN
                    {
                        return Some(index + 1);
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// Moves the items of the innermost list to the spool. The text ends in the comma after them.
    fn move_items_out(&mut self) -> Result<(), Fault> {
        let Some(&Some(bracket)) = self.open.last() else { return Ok(()) };
        let offset = bracket + 1;
        let mut start = self.document.page().position(offset);
        start.column -= 1;
        let end = self.document.page().position(self.document.text.len());

        let text = &mut self.document.text;
        text.pop();
        text.push(']');
        let list = &text[bracket..];
        let items = serde_json::from_str::<Vec<IgnoredAny>>(list).map_or(0, |items| items.len());
        if items == 0 {
            // The first mistake may lie before this list, so the text is judged from its start.
            text.pop();
            text.push(',');
            return self.check_syntax(None);
        }
        self.document.spool.get_mut().write_all(list.as_bytes()).map_err(Fault::Spool)?;
        let len = list.len();
        check_room_for_copies(len)?;
        text.truncate(offset);

        let gaps = &mut self.document.gaps;
        let mut inner_gaps = gaps.split_off(gaps.partition_point(|gap| gap.offset <= offset));
        for gap in &mut inner_gaps {
            gap.offset -= bracket;
        }
        let run = Run { spool_offset: self.spool_len, len, items, start, gaps: inner_gaps };
        self.spool_len += len as u64;
        let mut runs = gaps.pop_if(|gap| gap.offset == offset).map_or(Vec::new(), |gap| gap.runs);
        runs.push(run);
        gaps.push(Gap { offset, runs, end });
        Ok(())
    }

    /// A gap takes its last comma with it, so `serde_json` would miss that no item follows.
    fn close_list_with_gap(&self) -> Result<(), Fault> {
        let Document { text, gaps, .. } = &self.document;
        let bracket = text.len() - 1;
        if gaps.last().is_some_and(|gap| text[gap.offset..bracket].trim_ascii().is_empty()) {
            return Err(self.invalid(bracket, TRAILING_COMMA));
        }
        Ok(())
    }

    fn too_deep(&self) -> Fault {
        let position = self.document.page().position(self.document.text.len() - 1);
        let message = format_args!(
            "this is nested too deeply: the limit is {} levels of JSON; if that is meant, raise \
             --max-depth",
            self.max_nesting
        );
        Fault::Mistake(Mistake::new(position, message))
    }

    /// With `before`, the text is unfinished, and only an error before that offset counts.
    fn check_syntax(&self, before: Option<usize>) -> Result<(), Fault> {
        let text = &self.document.text;
        let Err(error) = serde_json::from_str::<IgnoredAny>(text) else { return Ok(()) };
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        if before.is_some_and(|before| offset >= before) {
            return Ok(());
        }
        let (earlier, rest) = text.split_at(text.floor_char_boundary(offset));
        let cause = if rest.starts_with(['}', ']']) && earlier.trim_end().ends_with(',') {
            TRAILING_COMMA.to_owned()
        } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
            r#"write "NaN", "inf" and "-inf" in quotes"#.to_owned()
        } else if rest.starts_with('/') {
            "remove this comment".to_owned()
        } else {
            without_position(&error)
        };
        Err(self.invalid(earlier.len(), &cause))
    }

    fn invalid(&self, offset: usize, cause: &str) -> Fault {
        let position = self.document.page().position(offset);
        Fault::Mistake(Mistake::new(position, format_args!("this is not valid JSON: {cause}")))
    }
}

/// Reading a string copies it, and `serde_json` ends the process if it has no memory for that. So
/// the memory is asked for beforehand. No page of it is touched.
fn check_room_for_copies(text_len: usize) -> Result<(), Fault> {
    if has_room(text_len.saturating_mul(3)) { Ok(()) } else { Err(Fault::OutOfMemory) }
}
