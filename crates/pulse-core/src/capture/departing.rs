//! Capturing objects one by one, just before an engine despawns them.
//!
//! Only the next look shows whether each was destroyed or has gone away with its level. Most are
//! destroyed, so this does no more than encode them, into columns that stay open until then.

use foldhash::{HashMap, HashSet};
use pulse_format::SaveId;

use super::Busy;
use super::at_once::keep;
use super::selection::Selection;
use super::sheet::Sheet;
use crate::base::{Failures, Hook, Host, SaveError, SaveErrorKind, contain};
use crate::classes::{CaptureNotes, Collected, Env};
use crate::live::Key;

pub(crate) struct Departing<H: Host> {
    open: Option<(Sheet<H>, Collected<H>)>,
    /// The objects that have been captured since the last look, and what has gone wrong with each.
    outcomes: HashMap<SaveId, Option<SaveError>>,
    /// Whether the whole world has been captured since then.
    has_all: bool,
}

impl<H: Host> Departing<H> {
    pub(crate) fn new() -> Self {
        Self { open: None, outcomes: HashMap::default(), has_all: false }
    }

    pub(crate) fn has(&self, id: SaveId) -> bool {
        self.outcomes.contains_key(&id)
    }

    /// Captures those of some objects that it does not have yet. A failure affects one object.
    pub(crate) fn add(&mut self, env: &mut Env<H>, world: &H::World, mut keys: Vec<Key>) {
        keys.retain(|key| !self.has(env.live.objects[*key].id()));
        if keys.is_empty() {
            return;
        }
        let ids = Vec::from_iter(keys.iter().map(|key| env.live.objects[*key].id()));
        self.outcomes.extend(ids.iter().map(|id| (*id, None)));
        if let Err(error) = contain(|| self.try_to_add(env, world, keys)) {
            // A panic has left the columns in no known state.
            self.open = None;
            for (id, outcome) in &mut self.outcomes {
                *outcome = Some(SaveError::new(error.kind(), error.to_string()).on(*id));
            }
        }
    }

    fn try_to_add(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        keys: Vec<Key>,
    ) -> Result<(), SaveError> {
        let (sheet, collected) = self.open.get_or_insert_with(|| {
            let sheet = Sheet::new(CaptureNotes::for_teardown(), Failures::listed());
            (sheet, Collected::for_saving(&env.setup.collectors, world))
        });
        let selection = Selection::of(env, world, keys, collected);
        for wait in sheet.add(env, world, &selection, &Busy::default())? {
            if wait.hook != Hook::AfterSave {
                let reason = "is pending as its object is despawned, so the model keeps its last \
                              known state";
                let error = wait.subject(env).stuck(wait.hook, SaveErrorKind::WouldWait, reason);
                self.outcomes.insert(wait.id, Some(error));
            }
        }
        Ok(())
    }

    /// Puts what it has captured into the records. This comes before any other change to them.
    pub(crate) fn flush(&mut self, env: &mut Env<H>) {
        let Some((sheet, _)) = self.open.take() else { return };
        let Ok((table, mut failures)) = sheet.close(env) else { return self.outcomes.clear() };
        failures.extend(table.read_back());
        let failed_rows = HashSet::from_iter(failures.iter().map(|(row, _)| *row));
        keep(env, &table, |row| !failed_rows.contains(&row));
        for (row, error) in failures {
            if let Some(record) = table.records().at(row) {
                self.outcomes.insert(record.id(), Some(error.on(record.id())));
            }
        }
    }

    pub(crate) fn set_has_all(&mut self, has_all: bool) {
        self.has_all = has_all;
    }

    /// Whether an attempt has been made to capture an object since the last look.
    pub(crate) fn covers(&self, id: SaveId) -> bool {
        self.has_all || self.has(id)
    }

    pub(crate) fn failure(&self, id: SaveId) -> Option<&SaveError> {
        self.outcomes.get(&id)?.as_ref()
    }

    /// Starts over, after a look has judged what has gone.
    pub(crate) fn clear(&mut self) {
        if !self.outcomes.is_empty() {
            self.outcomes = HashMap::default();
        }
    }
}
