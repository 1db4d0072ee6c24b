//! Putting the store back, or forward, to a checkpoint.

use pulse_format::{DataError, SaveGame, SaveId};

use super::delta::Delta;
use super::difference::Comparison;
use super::layer::{Layer, added_since, ids_in, newest};
use super::snapshot::Extras;
use super::{Known, RecordStore};

/// A checkpoint that the game may go to. Nothing has changed yet.
pub(crate) struct RewindTarget {
    place: usize,
    layers: Vec<Layer>,
    extras: Extras,
}

impl RewindTarget {
    /// Every id that it has an entry for.
    pub(crate) fn ids(&self) -> Vec<SaveId> {
        let mut ids = ids_in(&self.layers);
        ids.extend(self.extras.absent.ids());
        ids
    }

    /// Whether it says that an object was destroyed, or absent.
    pub(crate) fn says_gone(&self, id: SaveId) -> bool {
        self.extras.absent.contains(id)
            || matches!(newest(&self.layers, id), Some(Known::Destroyed(_)))
    }

    /// Its place in the ring, and all that it holds but the records of other objects than these.
    pub(crate) fn narrow_to(self, ids: &[SaveId]) -> Result<(usize, Extras), DataError> {
        let mut extras = self.extras;
        let delta = Delta::to_state_of(&self.layers, ids.iter().copied())?;
        extras.game.set_objects(delta.into_records());
        Ok((self.place, extras))
    }
}

impl RecordStore {
    /// The checkpoint at a place in the ring, and the ids on which it differs from the store.
    pub(crate) fn compare_with(&mut self, place: usize) -> (RewindTarget, Vec<SaveId>) {
        self.close_patch();
        let ring = &self.checkpoints;
        let current = &ring.records.layers;
        let added = added_since(&self.serials, ring.records.up_to).map(|it| &self.layers[it..]);
        let mut comparison = Comparison::default();
        let mut ids = comparison.differing(current, &self.layers, added);

        // The deltas go into a new patch. To write them into one that is on top already would copy
        // it, since it is shared, and it can be large.
        let mut layers = [current.as_slice(), &[Layer::Patch(Default::default())]].concat();
        for step in ring.path_to(place) {
            ring.entries[step].delta.lay_over(&mut layers);
            ids.extend(ring.entries[step].delta.ids());
        }
        ids.sort_unstable();
        // An id that is listed once has changed once, so it differs. One that is listed more often
        // may have changed back, so its records have to be compared.
        let mut differs = |changes: &[SaveId]| match changes {
            [id, _, ..] => !comparison.are_same(newest(&layers, *id), self.get(*id)),
            _ => true,
        };
        let changes = ids.chunk_by(|a, b| a == b).filter(|changes| differs(changes));
        let mut ids = Vec::from_iter(changes.map(|changes| changes[0]));

        let extras = ring.entries[place].extras.clone();
        ids.extend(self.absent.differences(&extras.absent));
        (RewindTarget { place, layers, extras }, ids)
    }

    /// Makes the checkpoint at a place the current one, and puts it in the place of all that is
    /// known. `values` are its own, as the load has read them.
    pub(crate) fn go_to(&mut self, place: usize, values: &SaveGame) -> Result<(), DataError> {
        // The store lets go of the top patch first, which would otherwise have to be copied.
        self.forget_records();
        let ring = &mut self.checkpoints;
        for step in ring.path_to(place) {
            let layers = &mut ring.records.layers;
            let redo = Delta::to_state_of(layers, ring.entries[step].delta.ids())?;
            std::mem::take(&mut ring.entries[step].delta).lay_over(layers);
            ring.entries[ring.current].delta = redo;
            ring.current = step;
        }
        self.absent = ring.entries[place].extras.absent.clone();
        for layer in ring.records.layers.clone() {
            self.push_layer(layer);
        }
        self.checkpoints.records.up_to = self.serials.last().copied();
        self.take_values(values);
        Ok(())
    }
}
