//! Columns: the payloads of many objects that share a layout.

use std::sync::Arc;

use crate::codec::Encoder;
use crate::codec::handles::{HandleRisk, HandleType};
use crate::ends::Ends;
use crate::{DataError, Layout, Limits, Payload, SaveData, SaveId};

/// What a payload is to its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Its model. An object has at most one.
    Model,
    /// One of its parts. An object has at most one of each class.
    Part,
}

/// The payloads of one role and layout, each belonging to one row of the [`Records`](crate::Records).
#[doc(hidden)]
#[derive(Debug)]
pub struct Column {
    pub(crate) role: Role,
    pub(crate) layout: Arc<Layout>,
    pub(crate) rows: Vec<u32>,
    /// The payloads, one after another, and where each ends.
    pub(crate) bytes: Vec<u8>,
    pub(crate) ends: Ends,
    /// The same for references.
    pub(crate) references: Vec<SaveId>,
    pub(crate) reference_ends: Ends,
}

impl Column {
    pub(crate) fn new(role: Role, layout: Arc<Layout>) -> Self {
        Self {
            role,
            layout,
            rows: Vec::new(),
            bytes: Vec::new(),
            ends: Ends::default(),
            references: Vec::new(),
            reference_ends: Ends::default(),
        }
    }

    /// Whether it holds models or parts.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The class, version and shape of its payloads.
    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    /// The row of each payload.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Whether any of its payloads refers to an object.
    pub fn has_references(&self) -> bool {
        !self.references.is_empty()
    }

    /// The size of its payloads, before compression.
    pub fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    /// Each payload, with its row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, Payload<'_>)> {
        self.rows.iter().enumerate().map(|(cell, row)| (*row, self.cell(cell)))
    }

    /// The payload at this position in the column.
    #[inline]
    pub fn get(&self, position: usize) -> Option<Payload<'_>> {
        (position < self.rows.len()).then(|| self.cell(position))
    }

    #[inline]
    pub(crate) fn cell(&self, cell: usize) -> Payload<'_> {
        let references = &self.references[self.reference_ends.span(cell)];
        Payload { layout: &self.layout, bytes: self.bytes_of(cell), references }
    }

    #[inline]
    pub(crate) fn bytes_of(&self, cell: usize) -> &[u8] {
        &self.bytes[self.ends.span(cell)]
    }

    pub(crate) fn push(&mut self, row: u32, payload: Payload<'_>) {
        self.bytes.extend_from_slice(payload.bytes);
        self.ends.push(payload.bytes.len());
        self.push_row(row, payload.references);
    }

    #[inline]
    pub(crate) fn push_row(&mut self, row: u32, references: &[SaveId]) {
        if !references.is_empty() {
            self.references.extend_from_slice(references);
        }
        self.reference_ends.push(references.len());
        self.rows.push(row);
    }

    /// Gives back what growing has left over.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.rows.shrink_to_fit();
        self.references.shrink_to_fit();
        self.ends.shrink_to_fit();
        self.reference_ends.shrink_to_fit();
    }
}

/// Encodes values of `T` into a [`Column`].
#[doc(hidden)]
pub struct ColumnWriter<T> {
    encoder: Encoder<T>,
    /// Takes the rows and references now, and the payloads at the end.
    column: Column,
    expected: usize,
}

/// After this many values, their size is taken to be that of the rest.
const SAMPLE: usize = 256;

impl<T: SaveData> ColumnWriter<T> {
    /// An empty column.
    pub fn new(role: Role, limits: &Limits) -> Self {
        let (layout, ..) = Encoder::<T>::new(limits).finish();
        Self { encoder: Encoder::new(limits), column: Column::new(role, layout), expected: 0 }
    }

    /// Says how many values will come, so that the column need not be moved as it grows.
    pub fn expect(&mut self, values: usize) {
        self.column.rows.reserve_exact(values);
        self.expected = values;
    }

    /// Adds the value for one row, with the ids that it refers to. After an error, the column is
    /// as it was.
    #[inline]
    pub fn push(&mut self, row: u32, value: &T, references: &[SaveId]) -> Result<(), DataError> {
        self.encoder.push(value)?;
        self.column.push_row(row, references);
        if self.column.rows.len() == SAMPLE && self.expected > SAMPLE {
            self.encoder.reserve(SAMPLE, self.expected);
        }
        Ok(())
    }

    /// Whether it has no value yet.
    pub fn is_empty(&self) -> bool {
        self.column.rows.is_empty()
    }

    /// Where the values so far may hold handles of these types.
    pub fn handle_risk(&self, handles: &[HandleType]) -> HandleRisk {
        self.encoder.handle_risk(handles)
    }

    /// Whether any value so far can change through a shared reference.
    pub fn can_change_unseen(&self) -> bool {
        self.encoder.can_change_unseen()
    }

    /// The finished column.
    pub fn finish(self) -> Column {
        let (layout, bytes, ends) = self.encoder.finish();
        Column { layout, bytes, ends, ..self.column }
    }
}

impl<T> std::fmt::Debug for ColumnWriter<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ColumnWriter").field("len", &self.column.rows.len()).finish_non_exhaustive()
    }
}
