//! Rides that were interrupted because their carrier left play.
//!
//! Such a ride goes on when the carrier returns, unless the carried object has been in the world and has
//! moved meanwhile. Putting it back would then tear it from wherever the game has taken it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    hash::Hash,
};

use pulse_format::SaveId;

use crate::{Pose, Runtime, Stage};

#[derive(Debug)]
pub(crate) struct InterruptedRides<N> {
    /// The carrier of each object. An object is also in exactly one of the other two.
    carriers: BTreeMap<SaveId, SaveId>,
    away: BTreeSet<SaveId>,
    /// The objects that are in the world, each with the pose in which it was first seen.
    present: BTreeMap<SaveId, (N, Pose)>,
}

impl<N> Default for InterruptedRides<N> {
    fn default() -> Self {
        Self { carriers: BTreeMap::new(), away: BTreeSet::new(), present: BTreeMap::new() }
    }
}

impl<N: Copy> InterruptedRides<N> {
    pub(crate) fn carriers(&self) -> &BTreeMap<SaveId, SaveId> {
        &self.carriers
    }

    /// `seen` is the object's node and pose, if it is known to be in the world.
    pub(crate) fn add(&mut self, object: SaveId, carrier: SaveId, seen: Option<(N, Pose)>) {
        self.remove(object);
        self.carriers.insert(object, carrier);
        if let Some(seen) = seen {
            self.present.insert(object, seen);
        } else {
            self.away.insert(object);
        }
    }

    /// Gives the object's carrier.
    fn remove(&mut self, object: SaveId) -> Option<SaveId> {
        self.away.remove(&object);
        self.present.remove(&object);
        self.carriers.remove(&object)
    }

    fn cargo_of(&self, carrier: SaveId) -> Vec<SaveId> {
        let rides = self.carriers.iter().filter(|(_, other)| **other == carrier);
        rides.map(|(object, _)| *object).collect()
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// Notes the objects that have returned, and ends the rides of those that have moved.
    ///
    /// A manager moves the objects that it has a record of as they return. That must not count, so
    /// those are noted only when `are_records_applied`.
    pub(crate) fn watch_cargo(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        are_records_applied: bool,
    ) {
        for object in Vec::from_iter(self.rides.present.keys().copied()) {
            self.check_cargo(stage, object);
        }
        if self.rides.away.is_empty() {
            return;
        }
        for (object, node) in stage.find_carriables(&self.rides.away) {
            let awaits_record =
                !are_records_applied && self.records.is_in_use() && stage.record_id(node).is_some();
            if let Some(pose) = stage.pose(node).filter(|_| !awaits_record)
                && self.rides.away.remove(&object)
            {
                self.rides.present.insert(object, (node, pose));
            }
        }
    }

    /// Takes a last look at the objects of a carrier that is back, or is gone for good.
    pub(crate) fn stop_watching(&mut self, stage: &impl Stage<Node = N>, carrier: SaveId) {
        for object in self.rides.cargo_of(carrier) {
            self.check_cargo(stage, object);
            self.rides.remove(object);
        }
    }

    /// Watches the rides from a save whose carrier is still away.
    pub(crate) fn add_saved_rides(&mut self, carriers: BTreeMap<SaveId, SaveId>) {
        for (object, carrier) in carriers {
            if self.actor(carrier).is_none() && !self.records.nodes.contains_key(&carrier) {
                self.rides.add(object, carrier, None);
            }
        }
    }

    fn check_cargo(&mut self, stage: &impl Stage<Node = N>, object: SaveId) {
        let Some(&(node, first_pose)) = self.rides.present.get(&object) else { return };
        match stage.pose(node) {
            Some(pose) if pose == first_pose => {}
            Some(_) => self.end_ride(object),
            None => {
                self.rides.present.remove(&object);
                self.rides.away.insert(object);
            }
        }
    }

    fn end_ride(&mut self, object: SaveId) {
        let Some(carrier) = self.rides.remove(object) else { return };
        if let Some(entry) = self.waiting.get_mut(&carrier) {
            entry.leave_behind(&[object]);
        } else if self.records.is_in_use() {
            self.records.left_behind.entry(carrier).or_default().push(object);
        }
    }
}
