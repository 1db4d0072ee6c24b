//! The items of a list, which are read by a [plan](super::plan) if there are many.

use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed, SeqAccess, Visitor};

use super::footprint::Storage;
use super::plan::{MIN_PLANNED_LEN, Plan};
use super::read::Reader;
use super::read_compound::left_over;
use crate::DataError;

type Read<T> = Result<T, DataError>;

/// `reader` stands at the node of the items.
pub(super) struct List<'r, 's, 'de> {
    reader: Reader<'r, 's, 'de>,
    next: usize,
    len: usize,
    storage: Storage,
    plan: Option<Plan>,
}

impl<'r, 's, 'de> List<'r, 's, 'de> {
    #[inline(always)]
    pub(super) fn visit<V: Visitor<'de>>(
        reader: Reader<'r, 's, 'de>,
        len: usize,
        storage: Storage,
        visitor: V,
    ) -> Read<V::Value> {
        let mut list = Self { reader, next: 0, len, storage, plan: None };
        let value = visitor.visit_seq(Lent(&mut list))?;
        if list.next == len { Ok(value) } else { Err(left_over(len, list.next)) }
    }

    #[inline(always)]
    fn read_item<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        if self.next == 0 {
            self.reader.source.footprint.add_items::<S::Value>(self.len, self.storage)?;
        }
        self.next += 1;
        let item = self.reader.feed_one_of_many(self.reader.spot.node(), seed);
        item.map_err(|error| error.in_item(self.next - 1))
    }

    /// Reads an item for which there is no plan, or at which the plan has failed.
    #[inline(never)]
    fn read_item_and_plan<T: Deserialize<'de>>(&mut self) -> Read<T> {
        let item = self.read_item(PhantomData)?;
        // The first item has had the memory of all of them counted, which a plan does not do.
        if self.next == 1 && self.len >= MIN_PLANNED_LEN {
            let Reader { source, spot } = &self.reader;
            let plan = Plan::for_items(source.cursor.nodes, *spot, self.len);
            self.plan = plan.filter(Plan::can_read_items);
        }
        self.plan.take_if(|plan| plan.is_spent());
        Ok(item)
    }
}

/// serde's own implementation for `&mut` would put a call that is not inlined before every item.
struct Lent<'l, 'r, 's, 'de>(&'l mut List<'r, 's, 'de>);

impl<'de> SeqAccess<'de> for Lent<'_, '_, '_, 'de> {
    type Error = DataError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if self.0.next == self.0.len { Ok(None) } else { self.0.read_item(seed).map(Some) }
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        let list = &mut *self.0;
        if list.next == list.len {
            return Ok(None);
        }
        if let Some(plan) = &mut list.plan
            && let Ok(item) = list.reader.source.read_planned_item(plan)
        {
            list.next += 1;
            return Ok(Some(item));
        }
        list.read_item_and_plan().map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some((self.0.len - self.0.next).min(self.0.reader.source.cursor.input.0.len()))
    }
}
