//! What makes one state of the records into another.

use std::sync::Arc;

use pulse_format::{DataError, Records, RecordsBuilder, SaveId};

use super::layer::{Layer, newest};
use super::patch::{Change, Patch};
use super::{Table, copy_record, in_row_order};

/// It owns copies of its records, so that it keeps no large table alive.
#[derive(Default)]
pub(super) struct Delta {
    records: Arc<Records>,
    /// The ids that have no record in the state that it leads to.
    forgotten: Vec<SaveId>,
}

impl Delta {
    /// What gives these ids the records that they have in some layers.
    pub(super) fn to_state_of(
        layers: &[Layer],
        ids: impl IntoIterator<Item = SaveId>,
    ) -> Result<Self, DataError> {
        let mut records = RecordsBuilder::new();
        let mut forgotten = Vec::new();
        for id in ids {
            match newest(layers, id) {
                Some(known) => copy_record(id, known, &mut records),
                None => forgotten.push(id),
            }
        }
        Ok(Self { records: Arc::new(records.finish()?), forgotten })
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = SaveId> {
        in_row_order(&self.records).map(|record| record.id()).chain(self.forgotten.iter().copied())
    }

    pub(super) fn into_records(self) -> Arc<Records> {
        self.records
    }

    /// Itself as layers, with the larger on top.
    pub(super) fn to_layers(&self) -> Vec<Layer> {
        let mut layers = Vec::new();
        if !self.forgotten.is_empty() {
            let mut patch = Patch::default();
            for &id in &self.forgotten {
                patch.insert(id, Change::Forgotten);
            }
            layers.push(Layer::Patch(Arc::new(patch)));
        }
        layers.push(Layer::Table(Arc::new(Table::new(self.records.clone()))));
        layers
    }

    /// Writes itself into a patch on top of some layers, so that many deltas add only one.
    pub(super) fn lay_over(&self, layers: &mut Vec<Layer>) {
        if !matches!(layers.last(), Some(Layer::Patch(_))) {
            layers.push(Layer::Patch(Arc::default()));
        }
        let Some(Layer::Patch(top)) = layers.last_mut() else { return };
        let top = Arc::make_mut(top);
        for record in in_row_order(&self.records) {
            top.insert(record.id(), Change::Row(self.records.clone(), record.row()));
        }
        for &id in &self.forgotten {
            top.insert(id, Change::Forgotten);
        }
    }
}
