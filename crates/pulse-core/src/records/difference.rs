//! Finding the objects whose records differ between two stacks of layers.

use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::{Layout, Payload, Record, SaveId};

use super::Known;
use super::layer::{Layer, newest};

/// Compares records, and remembers what it has found out about their layouts.
#[derive(Default)]
pub(super) struct Comparison {
    /// By the addresses of two layouts, which live as long as the layers that are compared.
    agreements: HashMap<(usize, usize), bool>,
}

impl Comparison {
    /// The ids on which `newer` differs from `older`, in order. `added` are the top layers of
    /// `newer` that `older` lacks, if the two are known to be the same beneath those.
    pub(super) fn differing(
        &mut self,
        older: &[Layer],
        newer: &[Layer],
        added: Option<&[Layer]>,
    ) -> Vec<SaveId> {
        let mut ids = Vec::new();
        let mut finder = Finder { layers: older, next_row: 0 };
        let layers = added.unwrap_or(newer);
        let mut in_both = 0;
        for (number, layer) in layers.iter().enumerate() {
            let later = &layers[number + 1..];
            for (id, known) in layer.entries() {
                if later.iter().all(|layer| layer.entry(id).is_none()) {
                    let before = finder.get(id);
                    in_both += usize::from(before.is_some());
                    if !self.are_same(before, known) {
                        ids.push(id);
                    }
                }
            }
        }
        // The loop has seen only the ids of `newer`. If those do not account for all of `older`,
        // some records may have been dropped.
        if added.is_none() && in_both < older.iter().map(Layer::len).sum() {
            let is_gone =
                |id: &SaveId| newest(newer, *id).is_none() && newest(older, *id).is_some();
            ids.extend(older.iter().flat_map(Layer::entries).map(|(id, _)| id).filter(is_gone));
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    pub(super) fn are_same(&mut self, one: Option<Known<'_>>, other: Option<Known<'_>>) -> bool {
        match (one, other) {
            (None, None) => true,
            (Some(Known::Destroyed(one)), Some(Known::Destroyed(other))) => one == other,
            (Some(Known::Alive(one)), Some(Known::Alive(other))) => {
                self.are_same_records(one, other)
            }
            _ => false,
        }
    }

    fn are_same_records(&mut self, one: Record<'_>, other: Record<'_>) -> bool {
        let parts = one.known_parts();
        let other_parts = other.known_parts();
        one.placement() == other.placement()
            && (Arc::ptr_eq(parts, other_parts) || parts == other_parts)
            && one.payloads().count() == other.payloads().count()
            && one.payloads().all(|(role, payload)| {
                other.payloads().any(|it| it.0 == role && self.are_same_payloads(payload, it.1))
            })
    }

    fn are_same_payloads(&mut self, one: Payload<'_>, other: Payload<'_>) -> bool {
        let address = |layout: &Arc<Layout>| Arc::as_ptr(layout).addr();
        if one.bytes() != other.bytes() || one.references() != other.references() {
            return false;
        }
        let pair = (address(one.layout()), address(other.layout()));
        *self.agreements.entry(pair).or_insert_with(|| one.layout().agrees_with(other.layout()))
    }
}

/// Looks ids up in a stack. Two captures of a whole world have their rows in nearly the same order,
/// so it tries the row after the last one that it has found before it searches.
struct Finder<'a> {
    layers: &'a [Layer],
    next_row: u32,
}

impl<'a> Finder<'a> {
    fn get(&mut self, id: SaveId) -> Option<Known<'a>> {
        let Some((Layer::Table(bottom), above)) = self.layers.split_first() else {
            return newest(self.layers, id);
        };
        if let Some(entry) = above.iter().rev().find_map(|layer| layer.entry(id)) {
            return entry;
        }
        let guess = bottom.records().at(self.next_row).filter(|record| record.id() == id);
        let record = guess.or_else(|| bottom.records().get(id))?;
        self.next_row = record.row() + 1;
        Some(Known::of(record))
    }
}
