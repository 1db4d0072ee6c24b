//! Counts what has happened, since a simulation in which nothing goes wrong would pass too.

use std::collections::BTreeMap;
use std::fmt;

/// The events that a run of many stories must have had.
const EXPECTED: &[&str] = &[
    "saved",
    "autosaved",
    "crashed before the save landed",
    "crashed after the save landed",
    "restarted",
    "continued",
    "loaded a slot",
    "recovered from a backup",
    "began a new game",
    "patched the game's version",
    "patched a class",
    "clock jumped",
    "damaged a file",
    "deleted a slot",
    "resolved a conflict",
    "restored a kept file",
    "outage",
    "partial sync",
    "tool carried a deletion over",
    "tool renamed a loser",
    "tool overwrote a loser",
    "bucket: synced",
    "bucket: sync was cut off",
    "bucket: the line may go dead before an answer",
    "bucket: crashed in a sync",
    "bucket: carried a deletion over",
    "bucket: left a conflicted copy",
    "kept as abandoned",
    "kept as conflict",
    "kept as damaged",
    "kept as migrated",
    "kept as playthrough",
    "kept as replaced",
    "dropped a kept file",
    "checked agreement",
    "checked play by one device",
    "checked play by several devices",
    "checked a conflict that came about by chance",
];

#[derive(Default)]
pub(crate) struct Tally(BTreeMap<String, u64>);

impl Tally {
    pub(crate) fn count(&mut self, event: &str) {
        *self.0.entry(event.to_owned()).or_default() += 1;
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (event, count) in &other.0 {
            *self.0.entry(event.clone()).or_default() += count;
        }
    }

    pub(crate) fn assert_complete(&self) {
        for event in EXPECTED {
            assert!(self.0.contains_key(*event), "no story had the event {event:?}");
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (event, count) in &self.0 {
            writeln!(f, "{count:>9} {event}")?;
        }
        Ok(())
    }
}
