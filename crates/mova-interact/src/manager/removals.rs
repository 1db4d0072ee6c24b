//! Taking the objects that a patch has removed out of a save's interactives.
//!
//! Saved state waits for an actor or a carried object that has not spawned, and would do so for ever.

use pulse_format::SaveId;

use crate::snapshot::{ActorEntry, Entry, Snapshot};

pub(super) fn forget_in_entry(entry: &mut Entry, is_removed: &dyn Fn(SaveId) -> bool) {
    forget_cargo(&mut entry.0, is_removed);
}

pub(super) fn forget_in_snapshot(snapshot: &mut Snapshot, is_removed: &dyn Fn(SaveId) -> bool) {
    snapshot.actors.retain(|actor, _| !is_removed(*actor));
    for entry in snapshot.actors.values_mut() {
        forget_cargo(entry, is_removed);
    }
    snapshot.signals.retain(|signal| !is_removed(signal.to));
    snapshot.riders.retain(|rider, ride| !is_removed(*rider) && !is_removed(ride.actor));
    snapshot.left_behind.retain(|carrier, cargo| {
        cargo.retain(|object| !is_removed(*object));
        !is_removed(*carrier) && !cargo.is_empty()
    });
    snapshot
        .interrupted_rides
        .retain(|object, carrier| !is_removed(*object) && !is_removed(*carrier));
}

fn forget_cargo(entry: &mut ActorEntry, is_removed: &dyn Fn(SaveId) -> bool) {
    entry.carried_objects.retain(|carried| !is_removed(carried.object));
}
