//! Where the interactives lie in a save: in one value, and in the records that a manager has written.

use std::collections::BTreeSet;

use pulse_format::{
    ColumnWriter, DataError, Payload, Record, RecordsBuilder, Role, SaveData, SaveGame, SaveId,
};

use crate::snapshot::{Entry, SavedSignal, Snapshot};

/// The key of the [`Snapshot`] in a save.
pub(crate) const KEY: &str = "mova.interactives";

fn is_entry(part: &Payload<'_>) -> bool {
    *part.layout().class() == Entry::CLASS
}

fn entries(game: &SaveGame) -> impl Iterator<Item = (SaveId, Payload<'_>)> {
    game.objects().iter().filter_map(|record| Some((record.id(), record.parts().find(is_entry)?)))
}

/// All interactives of a save, or `None` if it was written without Mova.
pub(crate) fn read(game: &SaveGame) -> Result<Option<Snapshot>, DataError> {
    let mut snapshot: Option<Snapshot> = game.get(KEY)?;
    for (id, payload) in entries(game) {
        let Entry(entry) = payload.decode(game.limits())?;
        snapshot.get_or_insert_default().add_recorded(id, entry);
    }
    Ok(snapshot)
}

/// Puts `snapshot` into a save. An actor that has an entry in a record keeps it there, so that a
/// manager finds the new state.
///
/// The records' other entries stay, unless the snapshot `is_whole_game`. So do the signals for those
/// actors, unless it `knows_all_signals`.
pub(crate) fn write(
    game: &mut SaveGame,
    mut snapshot: Snapshot,
    is_whole_game: bool,
    knows_all_signals: bool,
) -> Result<(), DataError> {
    if entries(game).next().is_none() {
        return game.insert(KEY, &snapshot);
    }
    let mut records = RecordsBuilder::new();
    let mut new_entries = ColumnWriter::new(Role::Part, game.limits());
    let mut kept = BTreeSet::new();
    for record in game.objects().iter() {
        let row = copy_without_entry(record, &mut records);
        let Some(old_entry) = record.parts().find(is_entry) else { continue };
        if let Some(entry) = snapshot.actors.remove(&record.id()) {
            new_entries.push(row, &Entry(entry), &[])?;
        } else if !is_whole_game {
            records.carry(row, Role::Part, old_entry);
            kept.insert(record.id());
        }
    }
    records.add_column(new_entries.finish());
    let records = records.finish()?;

    // What the old value says of the rides in those entries is still true.
    let old: Snapshot = game.get(KEY)?.unwrap_or_default();
    snapshot.left_behind.extend(old.left_behind.into_iter().filter(|(id, _)| kept.contains(id)));
    let rides = old.interrupted_rides.into_iter();
    snapshot.interrupted_rides.extend(rides.filter(|(_, carrier)| kept.contains(carrier)));
    let mut signals = SavedSignal::not_among(old.signals, &snapshot.signals);
    signals.retain(|signal| kept.contains(&signal.to) && !knows_all_signals);
    snapshot.signals.extend(signals);
    game.set_objects(records);
    game.insert(KEY, &snapshot)
}

/// Gives the row of the copy.
fn copy_without_entry(record: Record<'_>, records: &mut RecordsBuilder) -> u32 {
    if record.is_destroyed() {
        return records.add_destroyed(record.id(), record.placement());
    }
    let row = records.add(record.id(), record.placement(), record.known_parts());
    for (role, payload) in record.payloads() {
        if role != Role::Part || !is_entry(&payload) {
            records.carry(row, role, payload);
        }
    }
    row
}
