//! Where the items of a list end, when they lie one after another.

use std::ops::Range;

/// The bounds of items. While all have one length there is no table, so that finding one touches
/// no memory.
#[derive(Debug, Default)]
pub(crate) struct Ends {
    count: usize,
    total: usize,
    /// The length of the first item.
    width: usize,
    table: Vec<usize>,
}

impl Ends {
    /// With an empty table to use, should one be needed.
    pub(crate) fn with_table(table: Vec<usize>) -> Self {
        Self { table, ..Self::default() }
    }

    #[inline]
    pub(crate) fn push(&mut self, len: usize) {
        self.total = self.total.saturating_add(len);
        if !self.table.is_empty() {
            self.table.push(self.total);
        } else if len != self.width {
            self.push_another_width(len);
        }
        self.count += 1;
    }

    #[cold]
    fn push_another_width(&mut self, len: usize) {
        if self.count == 0 {
            self.width = len;
        } else {
            self.table.extend((1..=self.count).map(|items| items.saturating_mul(self.width)));
            self.table.push(self.total);
        }
    }

    /// Where the last item ends.
    #[inline]
    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// The length of every item, unless they differ.
    pub(crate) fn width(&self) -> Option<usize> {
        self.table.is_empty().then_some(self.width)
    }

    #[inline]
    pub(crate) fn span(&self, item: usize) -> Range<usize> {
        match self.table.get(item) {
            Some(end) => item.checked_sub(1).map_or(0, |before| self.table[before])..*end,
            None => item * self.width..(item + 1) * self.width,
        }
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count).map(|item| self.span(item))
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.table.shrink_to_fit();
    }
}
