//! Long lists of a [`Value`], kept in their stored bytes until their items are asked for.

use std::cell::Cell;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use super::cursor::Cursor;
use super::depth::Depth;
use super::dynamic::{Walk, write_value};
use super::tagged::Writer;
use crate::memory::{Meter, Shortage};
use crate::shape::{Node, NodeId};
use crate::{DataError, DataErrorKind, Limits, List, Value};

/// A shorter list is not packed.
pub(super) const MIN_PACKED_LEN: usize = 256;

/// What the packed lists of one value share.
pub(super) struct PackedContext {
    nodes: Box<[Node]>,
    limits: Limits,
    /// Counts what has been unpacked of them all, so that many lists cannot each take the limit.
    unpacked: Mutex<Meter>,
}

impl PackedContext {
    pub(super) fn new(nodes: &[Node], limits: &Limits) -> Arc<Self> {
        let unpacked = Mutex::new(Meter::new(limits));
        Arc::new(Self { nodes: nodes.into(), limits: *limits, unpacked })
    }
}

/// Items whose bytes have been checked, so that only a lack of memory can keep them from being read.
#[derive(Clone)]
pub(crate) struct Packed {
    pub(super) context: Arc<PackedContext>,
    /// The node of the items, and the depth that is left there.
    pub(super) node: NodeId,
    pub(super) depth: Depth,
    pub(super) len: usize,
    pub(super) bytes: Arc<Vec<u8>>,
}

impl Packed {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.context.limits
    }

    pub(crate) fn is_stored_as(&self, other: &Self) -> bool {
        self.len == other.len
            && self.node == other.node
            && self.context.nodes == other.context.nodes
            && self.bytes == other.bytes
    }

    /// The items one by one. They end early at one that a [guard](guarded) refuses.
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> + Send + Sync + use<> {
        let packed = self.clone();
        let mut start = 0;
        (0..self.len).map_while(move |_| {
            let mut meter = Meter::new(packed.limits());
            packed.read(&mut start, &mut meter, |walk| walk.read(packed.node, packed.depth))
        })
    }

    /// All items, or `None` if a [guard](guarded) refuses them.
    pub(crate) fn unpack(&self) -> Option<Vec<Value>> {
        let mut meter = self.context.unpacked.lock().unwrap_or_else(PoisonError::into_inner);
        self.read(&mut 0, &mut meter, |walk| walk.read_items(self.len, self.node, self.depth))
    }

    /// Reads from the byte at `start`, and moves that on.
    fn read<T>(
        &self,
        start: &mut usize,
        meter: &mut Meter,
        read: impl FnOnce(&mut Walk<'_>) -> Result<T, DataError>,
    ) -> Option<T> {
        // Outside `guarded` a refusal could not be reported, and the list would pass for empty. So
        // the limit on memory does not apply there: the game itself has asked for the items.
        let meter = if GUARDS.get() == 0 { &mut Meter::unlimited() } else { meter };
        let cursor = Cursor::over_checked(&self.context.nodes, &self.bytes[*start..]);
        let mut walk = Walk::new(cursor, self.limits(), meter).in_context(&self.context);
        let result = read(&mut walk);
        *start = self.bytes.len() - walk.bytes_left();
        if let Err(error) = &result {
            // The bytes have been checked, so any error is about memory.
            let shortage = match error.kind() {
                DataErrorKind::OverLimit => Shortage::OverLimit(self.limits().max_memory()),
                _ => Shortage::OutOfMemory,
            };
            REFUSAL.set(Some(shortage));
        }
        result.ok()
    }
}

thread_local! {
    /// How many calls of [`guarded`] this thread is in.
    static GUARDS: Cell<u32> = const { Cell::new(0) };
    /// Why a list was not unpacked, if that has happened since the outermost of those calls began.
    static REFUSAL: Cell<Option<Shortage>> = const { Cell::new(None) };
}

/// Runs work on the values of a save, and fails if that has asked to unpack more than the limits allow.
///
/// Dereferencing a [`List`] cannot fail. So under a guard one that is too large gives no items, and
/// the result of the work is thrown away, whatever it has made of that.
#[inline(always)]
pub fn guarded<T>(work: impl FnOnce() -> Result<T, DataError>) -> Result<T, DataError> {
    /// Leaves the call in `drop`, so that the count stays right if a game's migration panics.
    struct Guard;

    impl Drop for Guard {
        #[inline(always)]
        fn drop(&mut self) {
            GUARDS.set(GUARDS.get() - 1);
            // Only the outermost call clears a refusal. The work may ignore the error of an inner
            // call, and go on with a list that is wrongly empty.
            if GUARDS.get() == 0 {
                REFUSAL.set(None);
            }
        }
    }

    GUARDS.set(GUARDS.get() + 1);
    let _guard = Guard;
    let result = work();
    match REFUSAL.get() {
        Some(shortage) => Err(shortage.into()),
        None => result,
    }
}

/// Collects items, and packs them once they are many.
pub struct ListBuilder {
    limits: Limits,
    /// The items, while they are few.
    plain: Vec<Value>,
    /// The items in the self-describing form, once they are many.
    bytes: Vec<u8>,
    len: usize,
}

impl ListBuilder {
    /// One with no items.
    pub fn new(limits: &Limits) -> Self {
        Self { limits: *limits, plain: Vec::new(), bytes: Vec::new(), len: 0 }
    }

    /// Adds an item.
    pub fn push(&mut self, item: Value) -> Result<(), DataError> {
        self.len += 1;
        self.plain.push(item);
        if self.len >= MIN_PACKED_LEN {
            for item in self.plain.drain(..) {
                write_value(&mut self.bytes, &item, &self.limits)?;
            }
        }
        Ok(())
    }

    /// Adds an item to a list that is packed already, with no [`Value`] in between.
    pub(super) fn push_typed<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), DataError> {
        debug_assert!(self.len >= MIN_PACKED_LEN);
        self.len += 1;
        Writer::within(&mut self.bytes, &self.limits).value(item)
    }

    pub(super) fn packed_len(&self) -> usize {
        self.bytes.len()
    }

    /// The list.
    pub fn finish(self) -> List {
        if self.len < MIN_PACKED_LEN {
            return self.plain.into();
        }
        List::from_packed(Packed {
            context: PackedContext::new(&[Node::Any], &self.limits),
            node: 0,
            depth: Depth::new(&self.limits),
            len: self.len,
            bytes: Arc::new(self.bytes),
        })
    }
}
