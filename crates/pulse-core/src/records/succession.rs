//! Making a checkpoint of a snapshot, which a worker does.

use pulse_format::{DataError, SaveGame};

use super::Snapshot;
use super::checkpoints::{Predecessor, Successor};
use super::delta::Delta;
use super::difference::Comparison;
use super::layer::added_since;
use super::merge::merge_top;
use super::snapshot::{Merged, tables};

impl Successor {
    /// `snapshot` has been read back.
    pub(crate) fn new(snapshot: &Snapshot, before: Predecessor) -> Result<Self, DataError> {
        let (layers, serials, extras) = snapshot.parts();
        let added = added_since(serials, before.records.up_to).map(|start| &layers[start..]);
        // The snapshot may have been taken before the store got its predecessor's merged layers.
        let layers = match added {
            Some(added) => [&before.records.layers, added].concat(),
            None => layers.to_vec(),
        };

        let mut extras = extras.clone();
        let mut undo = Delta::default();
        if let Some(earlier) = before.extras {
            let older = &before.records.layers;
            let changed = Comparison::default().differing(older, &layers, added);
            undo = Delta::to_state_of(older, changed)?;
            share_values(earlier.game, &mut extras.game);
            if extras.order == earlier.order {
                extras.order = earlier.order;
            }
        }

        let records = Merged { up_to: serials.last().copied(), layers: merge_top(layers)? };
        // A rewind looks records up on the game thread, which must not pay for building the indexes.
        for table in tables(&records.layers) {
            table.build_all_indexes();
        }
        Ok(Self { records, extras, undo })
    }

    /// Its records, which take the place of the snapshot's layers in the store.
    pub(crate) fn records(&self) -> Merged {
        self.records.clone()
    }
}

/// Has `game` hold no second copy of a value that has not changed.
fn share_values(mut earlier: SaveGame, game: &mut SaveGame) {
    for key in Vec::from_iter(game.keys().map(str::to_owned)) {
        if let Some(value) = earlier.remove(&key)
            && Some(value.payload()) == game.payload(&key)
        {
            game.insert_encoded(&key, value);
        }
    }
}
