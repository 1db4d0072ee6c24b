//! The objects that one pass over a column is about.

use crate::base::Host;
use crate::live::Key;

/// A live object, and its row in a table of records.
pub(crate) struct Row<H: Host> {
    pub(crate) number: u32,
    pub(crate) key: Key,
    pub(crate) object: H::Object,
}

impl<H: Host> Clone for Row<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Host> Copy for Row<H> {}

/// Some rows. Few are looked up one by one, so that the cost does not depend on the world's size.
/// For many, one query over a whole component is faster, and they are then also indexed by handle.
pub(crate) struct Rows<H: Host> {
    list: Vec<Row<H>>,
    /// By [`Host::index`], one more than a place in the list. It is empty for few.
    by_index: Vec<u32>,
}

impl<H: Host> Rows<H> {
    /// Whether this many among all live objects are worth a query.
    pub(crate) fn are_many(rows: usize, live_objects: usize) -> bool {
        rows > 64 && rows > live_objects / 16
    }

    pub(crate) fn new(list: Vec<Row<H>>, live_objects: usize) -> Self {
        let mut by_index = Vec::new();
        if Self::are_many(list.len(), live_objects) {
            let end = list.iter().map(|row| H::index(row.object) as usize + 1).max().unwrap_or(0);
            by_index = vec![0; end];
            for (row, number) in list.iter().zip(1..) {
                by_index[H::index(row.object) as usize] = number;
            }
        }
        Self { list, by_index }
    }

    pub(crate) fn list(&self) -> &[Row<H>] {
        &self.list
    }

    pub(crate) fn is_indexed(&self) -> bool {
        !self.by_index.is_empty()
    }

    /// The place of an object in the list, if they are indexed.
    #[inline]
    pub(crate) fn place_of(&self, object: H::Object) -> Option<usize> {
        let place = self.by_index.get(H::index(object) as usize)?.checked_sub(1)? as usize;
        // A dead object may have passed its index on.
        (self.list[place].object == object).then_some(place)
    }

    #[inline]
    pub(crate) fn find(&self, object: H::Object) -> Option<Row<H>> {
        self.place_of(object).map(|place| self.list[place])
    }
}
