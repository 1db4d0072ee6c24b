//! The list of objects that the next wave gives their records to.

use std::collections::BTreeSet;
use std::sync::Arc;

use pulse_format::{Records, SaveId};

use crate::base::Host;
use crate::classes::Env;
use crate::live::{Generation, Key, Standing};

/// The objects that get their records in the next wave.
#[derive(Default)]
pub(super) struct Targets {
    generation: Option<Generation>,
    /// The save that is being loaded, and the object for each of its rows. Later waves have none.
    by_row: Option<(Arc<Records>, Vec<Option<Key>>)>,
    listed: Vec<Key>,
    /// Those that have to wait for the second wave, since the level has changed their records or a
    /// rewind has not expected to need them. They go by id, because one whose level is rebuilt
    /// meanwhile must not get the save's row either.
    postponed: BTreeSet<SaveId>,
}

impl Targets {
    /// For the first wave of a load.
    pub(super) fn of_save(records: &Arc<Records>) -> Self {
        Self { by_row: Some((records.clone(), vec![None; records.len()])), ..Self::default() }
    }

    /// The records of that load.
    pub(super) fn save(&self) -> Option<&Arc<Records>> {
        self.by_row.as_ref().map(|(records, _)| records)
    }

    pub(super) fn take_listed(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.listed)
    }

    #[inline(always)]
    pub(super) fn add<H: Host>(&mut self, env: &mut Env<H>, key: Key, row: Option<u32>) {
        let objects = &mut env.live.objects;
        let generation = *self.generation.get_or_insert_with(|| objects.begin_generation());
        objects[key].decide(Standing::Loading, generation);
        objects.mark_dirty(key);
        let followed = env.setup.registry.followed();
        let id = objects[key].id();
        let has_changed = !followed.is_empty()
            && (env.records.follow_level(id, followed) || self.postponed.contains(&id));
        match &mut self.by_row {
            Some(_) if has_changed => {
                self.postponed.insert(id);
            }
            Some((records, keys)) => {
                let row = row.or_else(|| Some(records.get(id)?.row()));
                match row {
                    Some(row) => keys[row as usize] = Some(key),
                    None => {
                        self.postponed.insert(id);
                    }
                }
            }
            None => self.listed.push(key),
        }
    }

    /// Hands those that were postponed to the next wave, and gives their number.
    pub(super) fn unsettle_postponed<H: Host>(&mut self, env: &mut Env<H>) -> u64 {
        let count = self.postponed.len() as u64;
        for id in std::mem::take(&mut self.postponed) {
            let Some(key) = env.live.objects.find(id) else { continue };
            if env.live.objects[key].standing() == Standing::Loading {
                env.live.objects[key].set_standing(Standing::Fresh);
                env.live.unsettled.add_object(key);
            }
        }
        count
    }

    /// Their generation, and the objects: by row in the first wave of a load, or else as a list.
    pub(super) fn into_parts(self) -> (Option<Generation>, Vec<Option<Key>>, Vec<Key>) {
        (self.generation, self.by_row.map(|(_, keys)| keys).unwrap_or_default(), self.listed)
    }
}
