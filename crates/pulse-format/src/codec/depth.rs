//! The bounds on one payload that the writers and the reader must count alike.

use crate::shape::NodeId;
use crate::{DataError, DataErrorKind, Limits};

/// How many more levels a value may nest.
///
/// The lowest bit says that it is directly inside an option.
#[derive(Clone, Copy)]
pub(crate) struct Depth(u32);

const IN_OPTION: u32 = 1;
const LEVEL: u32 = 2;

impl Depth {
    #[inline]
    pub(crate) fn new(limits: &Limits) -> Self {
        Self(limits.max_depth().saturating_mul(LEVEL) & !IN_OPTION)
    }

    pub(crate) fn levels(self) -> u32 {
        self.0 / LEVEL
    }

    pub(crate) fn is_level_with(self, other: Self) -> bool {
        self.levels() == other.levels()
    }

    #[inline(always)]
    pub(crate) fn enter(self) -> Result<Self, DataError> {
        (self.0 & !IN_OPTION).checked_sub(LEVEL).map(Self).ok_or_else(too_deep)
    }

    /// An option is a level only directly inside another, where it alone could recurse.
    #[inline(always)]
    pub(crate) fn enter_option(self) -> Result<Self, DataError> {
        let depth = if self.0 & IN_OPTION != 0 { self.enter()? } else { self };
        Ok(Self(depth.0 | IN_OPTION))
    }
}

/// The node of a value, and the depth that is left there.
///
/// They are one number, since Rust passes a struct in registers only if it has at most two fields.
/// A reader or a writer with three is copied through memory for each value, at twice the cost.
#[derive(Clone, Copy)]
pub(super) struct Spot(u64);

impl Spot {
    #[inline(always)]
    pub(super) fn new(node: NodeId, depth: Depth) -> Self {
        Self(u64::from(depth.0) << 32 | u64::from(node))
    }

    #[inline(always)]
    pub(super) fn node(self) -> NodeId {
        self.0 as NodeId
    }

    #[inline(always)]
    pub(super) fn depth(self) -> Depth {
        Depth((self.0 >> 32) as u32)
    }
}

#[cold]
fn too_deep() -> DataError {
    DataError::new(DataErrorKind::TooDeep, "it is nested too deeply")
}

/// How many units, tuples and structs a shaped payload of `len` bytes may hold.
///
/// They take no bytes of their own, so without a bound a few bytes could stand for endless work.
/// An honest value over the bound is written in the self-describing form, where each takes a byte.
#[inline]
pub(crate) fn free_values(len: usize) -> usize {
    len.saturating_mul(FREE_VALUES_PER_BYTE).saturating_add(64)
}

pub(super) const FREE_VALUES_PER_BYTE: usize = 4;
