//! Capturing placed objects as their level has made them, before they get their records.

use super::sheet::Sheet;
use crate::base::{Failures, Host, contain};
use crate::classes::{CaptureNotes, Env};
use crate::live::Standing;

/// Remembers the parts that follow the level, of the objects that have come since the last call.
pub(crate) fn note_as_placed<H: Host>(env: &mut Env<H>, world: &H::World) {
    if env.live.newly_placed.is_empty() {
        return;
    }
    let ids = std::mem::take(&mut env.live.newly_placed);
    let objects = &env.live.objects;
    let mut keys = Vec::from_iter(ids.into_iter().filter_map(|id| objects.find(id)));
    keys.retain(|key| {
        let entry = &objects[*key];
        let placed = entry.saveable().owner().map_or(Some(*key), |owner| objects.find(owner));
        entry.standing() == Standing::Fresh
            && H::contains(world, entry.object())
            && placed.is_some_and(|placed| objects[placed].saveable().is_at_home())
    });
    keys.sort_by_key(|key| key.index());
    keys.dedup();

    // What is wrong with a value is for the save to report. Its object then follows no level.
    let captured = env.unreported(|env| {
        contain(|| {
            let mut sheet = Sheet::new(CaptureNotes::new(), Failures::listed());
            sheet.add_as_placed(env, world, &keys)?;
            sheet.close(env)
        })
    });
    let Ok((table, mut failures)) = captured else { return };
    failures.sort_by_key(|(row, _)| *row);
    for row in 0..table.records().len() as u32 {
        if failures.binary_search_by_key(&row, |(row, _)| *row).is_err() {
            env.records.as_placed_mut().insert(table.records(), row);
        }
    }
}
