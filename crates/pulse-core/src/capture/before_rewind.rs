//! Bringing the records up to date, so that a rewind can tell which objects differ from its target.

use std::sync::Arc;

use pulse_format::SaveId;

use super::Busy;
use super::selection::Selection;
use super::sheet::Sheet;
use crate::base::{Failures, Host, SaveError, contain};
use crate::classes::{CaptureNotes, Collected, Env};
use crate::live::Standing;

/// Captures what has changed, and gives the objects whose record may still not show them as they are.
/// It gives `None` if that holds for all.
pub(crate) fn capture_before_rewind<H: Host>(
    env: &mut Env<H>,
    world: &mut H::World,
) -> Option<Vec<SaveId>> {
    if env.records.is_any_frozen() {
        return None;
    }
    // A failed capture does not fail the rewind, since the player may be rewinding to get out of
    // that very state. The rewind then loads every object.
    let unknown = env.unreported(|env| contain(|| capture(env, world)));
    if unknown.is_err() {
        // Objects have been stamped as captured, but their records were never stored.
        env.live.objects.stamps_mut().mark_all_dirty();
    }
    unknown.ok()
}

fn capture<H: Host>(env: &mut Env<H>, world: &mut H::World) -> Result<Vec<SaveId>, SaveError> {
    let mark = H::change_mark(world);
    let collected = Collected::for_saving(&env.setup.collectors, world);
    let mut selection = Selection::whole(env, world, &collected, mark);
    // A rewind loads every static model, whatever it holds.
    selection.statics.clear();
    // To capture a newcomer would make it count as played.
    let objects = &env.live.objects;
    let fresh =
        selection.objects.extract_if(.., |(key, _)| objects[*key].standing() == Standing::Fresh);
    let keys = fresh.map(|(key, _)| key).chain(selection.passed_over.drain(..));
    let mut unknown = Vec::from_iter(keys.map(|key| objects[key].id()));

    let mut sheet = Sheet::new(CaptureNotes::new(), Failures::Fatal);
    let waits = sheet.add(env, world, &selection, &Busy::default())?;
    unknown.extend(waits.iter().map(|wait| wait.id));
    let (table, _) = sheet.close(env)?;
    env.records.push(Arc::new(table));
    Ok(unknown)
}
