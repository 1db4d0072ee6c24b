//! The reading of one payload from its start to its end, as often as that takes.

use serde::{Serialize, de};

use super::cursor::Cursor;
use super::depth::{Depth, Spot};
use super::dynamic::Splice;
use super::footprint::Footprint;
use super::notes::Notes;
use super::read::Reader;
use super::read_newtype::restarts;
use super::shelf::Shelf;
use super::upgrade::Upgrade;
use crate::shape::NodeId;
use crate::{DataError, Limits, Shape};

type Read<T> = Result<T, DataError>;

/// What the readers of one payload share.
pub(super) struct Source<'s, 'de> {
    pub(super) cursor: Cursor<'de>,
    pub(super) notes: &'s mut Notes,
    /// The type read through serde's private buffer or a trait object, which hide the types inside.
    pub(super) buffered: bool,
    /// It did so in a way that can drop data without a word.
    pub(super) needs_audit: bool,
    /// What converts stale nested classes, and where the results go. With none, they are refused.
    pub(super) upgrade: Option<(&'s mut dyn Upgrade, &'de Shelf)>,
    pub(super) upgraded: bool,
    /// What they were converted to, if that is asked for.
    pub(super) splices: Option<Vec<Splice>>,
    /// The whole payload, and the depth before anything was read.
    shape: &'de Shape,
    pub(super) bytes: &'de [u8],
    pub(super) depth: Depth,
    pub(super) limits: &'s Limits,
    pub(super) footprint: Footprint,
}

impl<'s, 'de> Source<'s, 'de> {
    #[inline(always)]
    pub(super) fn new(
        shape: &'de Shape,
        bytes: &'de [u8],
        notes: &'s mut Notes,
        limits: &'s Limits,
    ) -> Self {
        Self {
            cursor: Cursor::new(shape, bytes),
            notes,
            buffered: false,
            needs_audit: false,
            upgrade: None,
            upgraded: false,
            splices: None,
            shape,
            bytes,
            depth: Depth::new(limits),
            limits,
            footprint: Footprint::new(limits),
        }
    }

    #[inline]
    pub(super) fn reader(&mut self, node: NodeId) -> Reader<'_, 's, 'de> {
        Reader { spot: Spot::new(node, self.depth), source: self }
    }

    /// Reads all of the bytes.
    #[inline(always)]
    pub(super) fn read<T: Serialize + de::DeserializeOwned>(&mut self, node: NodeId) -> Read<T> {
        let restarts_before = restarts();
        let result = self.read_once(node);
        self.recover(node, result, restarts_before)
    }

    /// Reads by the plain rules. Unless that went smoothly, [`recover`](Self::recover) must follow.
    #[inline(always)]
    pub(super) fn read_once<T: de::DeserializeOwned>(&mut self, node: NodeId) -> Read<T> {
        let start = self.footprint.mark(self.cursor.input.0.len());
        self.footprint.add_place::<T>()?;
        let value = T::deserialize(self.reader(node))?;
        // The type may have swallowed the error of a list that was over the limit.
        self.footprint.meter.charge(0)?;
        self.footprint.release_buffer::<T>(start, self.cursor.input.0.len());
        self.cursor.input.end()?;
        Ok(value)
    }

    /// Reads again if the `first` reading had to start over, or needs a liberty.
    #[inline(never)]
    pub(super) fn recover<T: Serialize + de::DeserializeOwned>(
        &mut self,
        node: NodeId,
        first: Read<T>,
        restarts_before: usize,
    ) -> Read<T> {
        let result = if restarts() == restarts_before { first } else { self.read_anew(node) };
        result.or_else(|error| self.read_with_liberties(node, error))
    }

    /// Reads from the start, as often as a newtype has to be studied on the way.
    #[cold]
    #[inline(never)]
    pub(super) fn read_anew<T: de::DeserializeOwned>(&mut self, node: NodeId) -> Read<T> {
        loop {
            self.rewind();
            let restarts_before = restarts();
            let result = self.read_once(node);
            if restarts() == restarts_before {
                return result;
            }
        }
    }

    pub(super) fn rewind(&mut self) {
        self.cursor = Cursor::new(self.shape, self.bytes);
        self.footprint = Footprint::new(self.limits);
        self.notes.liberties.forget_taken();
        if let Some(splices) = &mut self.splices {
            splices.clear();
        }
    }

    /// Reads text or bytes, and counts the copy that the type will make of them.
    #[inline(always)]
    pub(super) fn take_counted<T: de::Deserialize<'de> + AsRef<[u8]>>(&mut self) -> Read<T> {
        let content: T = self.cursor.input.take()?;
        self.footprint.meter.charge(content.as_ref().len())?;
        Ok(content)
    }
}
