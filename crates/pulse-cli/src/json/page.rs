//! A document whose long lists wait in a temporary file, and the part of it that is in memory.
//!
//! A dump can take forty times the bytes of its save, so it cannot be held whole. Nor can it be
//! used as it streams by, since its layouts come last and an editor may put keys in any order.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom};

use tempfile::SpooledTempFile;

use super::mistake::{Mistake, Position};
use super::piece::Piece;

/// A document with valid syntax.
pub(crate) struct Document {
    /// Its text, without what the gaps stand for.
    pub(super) text: String,
    pub(super) gaps: Vec<Gap>,
    /// It has no name, so the system removes it however the process ends.
    pub(super) spool: RefCell<SpooledTempFile>,
}

/// The first items of a long list, which have been taken out of the text.
pub(super) struct Gap {
    /// The offset in the text, which is just after the list's opening bracket.
    pub(super) offset: usize,
    pub(super) runs: Vec<Run>,
    /// Where in the input the text after the gap was.
    pub(super) end: Position,
}

/// Some items in a row, kept in the spool as a list of their own.
pub(super) struct Run {
    pub(super) spool_offset: u64,
    pub(super) len: usize,
    pub(super) items: usize,
    /// Where in the input its opening bracket would have been.
    pub(super) start: Position,
    /// Those of the long lists inside its items.
    pub(super) gaps: Vec<Gap>,
}

/// Text that is in memory: that of the document itself, or of one run.
pub(super) struct Page<'a> {
    pub(super) text: &'a str,
    start: Position,
    /// Sorted by offset.
    gaps: &'a [Gap],
    spool: &'a RefCell<SpooledTempFile>,
}

impl Document {
    /// Lends out the value that the document consists of.
    pub(crate) fn with_root<T>(&self, read: impl FnOnce(Piece<'_>) -> T) -> T {
        read(Piece::new(&self.page(), self.text.trim_ascii()))
    }

    pub(super) fn page(&self) -> Page<'_> {
        Page { text: &self.text, start: Position::START, gaps: &self.gaps, spool: &self.spool }
    }
}

impl<'a> Page<'a> {
    /// Where in the input this offset of the text was.
    pub(super) fn position(&self, offset: usize) -> Position {
        let earlier_gaps = &self.gaps[..self.gaps.partition_point(|gap| gap.offset <= offset)];
        match earlier_gaps.last() {
            Some(gap) => gap.end.after(&self.text[gap.offset..offset]),
            None => self.start.after(&self.text[..offset]),
        }
    }

    /// What has been taken out of the list whose bracket is at this offset.
    pub(super) fn runs_of_list(&self, offset: usize) -> &'a [Run] {
        match self.gaps.binary_search_by_key(&(offset + 1), |gap| gap.offset) {
            Ok(index) => &self.gaps[index].runs,
            Err(_) => &[],
        }
    }

    /// Reads a run back, and lends it out as a list.
    pub(super) fn with_run<T>(
        &self,
        run: &Run,
        read: impl FnOnce(Piece<'_>) -> Result<T, Mistake>,
    ) -> Result<T, Mistake> {
        let text = self.load(run).map_err(|error| {
            Mistake::new(run.start, format_args!("cannot read this list back: {error}"))
        })?;
        let page = Page { text: &text, start: run.start, gaps: &run.gaps, spool: self.spool };
        read(Piece::new(&page, &text))
    }

    fn load(&self, run: &Run) -> io::Result<String> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(run.len)?;
        bytes.resize(run.len, 0);
        let mut spool = self.spool.borrow_mut();
        spool.seek(SeekFrom::Start(run.spool_offset))?;
        spool.read_exact(&mut bytes)?;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}
