//! The items of a long list, which the [usual writer](super::shaped) hands on to faster ones.

use foldhash::HashMap;
use serde::Serialize;
use serde::ser::SerializeSeq;

use super::depth::Spot;
use super::number_lists::{fixed_width, put_fixed_items, reserve_for};
use super::plan::Plan;
use super::shaped::Counted;
use crate::DataError;
use crate::shape::NodeId;

type Written = Result<(), DataError>;

/// Has a sink write only the first item of some lists. See [`abridge`](super::abridge).
pub(super) struct Cuts {
    /// The nodes of those lists in the tracer, each with the size of an item in memory.
    pub(super) lists: HashMap<NodeId, usize>,
    /// The size in memory of the items that were left out.
    pub(super) bytes_left_out: usize,
}

impl Counted<'_> {
    /// Writes all of the items, which have claimed to be `len`.
    #[inline(never)]
    pub(super) fn write_long<I>(&mut self, mut items: I, len: usize) -> Written
    where
        I: Iterator<Item: Serialize>,
    {
        let Some(first) = items.next() else { return Ok(()) };
        let start = self.writer.sink.out.len();
        let free_values_before = self.writer.sink.free_values;
        self.serialize_element(&first)?;

        let sink = &mut *self.writer.sink;
        if let Some(cuts) = &mut sink.cuts {
            let Some(size) = cuts.lists.get(&self.writer.spot.node()) else {
                return items.try_for_each(|item| self.serialize_element(&item));
            };
            let left_out = items.count().saturating_mul(*size);
            cuts.bytes_left_out = cuts.bytes_left_out.saturating_add(left_out);
            return Ok(());
        }
        let width = sink.out.len() - start;
        // An item that is self-describing, in whole or in part, is wider than its type.
        if fixed_width::<I::Item>() > 0 && fixed_width::<I::Item>() == width {
            let free_values_of_each = sink.free_values - free_values_before;
            let others = put_fixed_items(&mut sink.out, items);
            sink.free_values += others * free_values_of_each;
            self.count.actual += others;
            return Ok(());
        }
        // The first item may be far larger than the others, so it is believed only so far.
        reserve_for(&mut sink.out, len, width.min(16));
        self.write_by_plan(items, len)
    }

    #[inline(always)]
    fn write_by_plan(&mut self, items: impl Iterator<Item: Serialize>, len: usize) -> Written {
        let mut plan = self.plan(len);
        for item in items {
            if let Some(plan) = &mut plan
                && self.writer.sink.write_planned(plan, &item)
            {
                self.count.actual += 1;
            } else {
                self.write_unplanned(&item, &mut plan, len)?;
            }
        }
        Ok(())
    }

    /// Writes an item in the usual way, and brings the plan up to date with what that has shown.
    #[inline(never)]
    fn write_unplanned<T: Serialize>(
        &mut self,
        item: &T,
        plan: &mut Option<Plan>,
        len: usize,
    ) -> Written {
        let had_grown = std::mem::take(&mut self.writer.sink.tracer.grew);
        let written = self.serialize_element(item);
        let has_grown = self.writer.sink.tracer.grew;
        self.writer.sink.tracer.grew |= had_grown;
        written?;
        if has_grown {
            *plan = self.plan(len);
        }
        plan.take_if(|plan| plan.is_spent());
        Ok(())
    }

    fn plan(&self, len: usize) -> Option<Plan> {
        let tracer = &self.writer.sink.tracer;
        let spot = self.writer.spot;
        let item = tracer.known_child(spot.node(), 0, "")?;
        Plan::for_items(tracer, Spot::new(item, spot.depth()), len)
    }
}
