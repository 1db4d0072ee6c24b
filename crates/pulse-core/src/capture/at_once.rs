//! Captures that have no frames to wait for, and go straight into the records.

use pulse_report::ObjectCount;

use super::Busy;
use super::selection::Selection;
use super::sheet::Sheet;
use crate::base::{Failures, Host, SaveError, SaveErrorKind};
use crate::classes::{CaptureNotes, Collected, Env};
use crate::live::{Key, Mark};
use crate::records::{Table, in_row_order};

/// Captures those of some objects that take part and are in step. After an error, no record has
/// changed.
pub(crate) fn capture_now<H: Host>(
    env: &mut Env<H>,
    world: &H::World,
    keys: Vec<Key>,
) -> Result<(), SaveError> {
    let table = capture(env, world, keys)?;
    check(&table)?;
    keep(env, &table, |_| true);
    env.report.add_objects(ObjectCount::Captured, table.records().len() as u64);
    Ok(())
}

/// Remembers how the objects look that a new game could not make afresh. Leaving their scope then
/// records only those that have changed since, so that the old game stays out of the new one.
pub(crate) fn note_leftovers<H: Host>(env: &mut Env<H>, world: &H::World) {
    let objects = env.live.objects.iter();
    let keys = Vec::from_iter(objects.filter(|(_, it)| it.is(Mark::Leftover)).map(|(key, _)| key));
    // The save that meets the same error reports it.
    if !keys.is_empty()
        && let Ok(table) = capture(env, world, keys)
    {
        env.records.set_leftovers(table.records().clone());
    }
}

fn capture<H: Host>(
    env: &mut Env<H>,
    world: &H::World,
    keys: Vec<Key>,
) -> Result<Table, SaveError> {
    let collected = Collected::for_saving(&env.setup.collectors, world);
    let selection = Selection::of(env, world, keys, &collected);
    let mut sheet = Sheet::new(CaptureNotes::new(), Failures::Fatal);
    if let Some(wait) = sheet.add(env, world, &selection, &Busy::default())?.first() {
        let reason = "is pending, and a scope is captured at once";
        return Err(wait.subject(env).stuck(wait.hook, SaveErrorKind::WouldWait, reason));
    }
    Ok(sheet.close(env)?.0)
}

/// Fails if a value would not load.
pub(super) fn check(table: &Table) -> Result<(), SaveError> {
    match table.read_back().into_iter().next() {
        Some((row, error)) => {
            Err(table.records().at(row).iter().fold(error, |it, row| it.on(row.id())))
        }
        None => Ok(()),
    }
}

/// Makes the sound rows of a table that has been read back the records of their objects.
pub(super) fn keep<H: Host>(env: &mut Env<H>, table: &Table, is_sound: impl Fn(u32) -> bool) {
    let objects = &env.live.objects;
    for record in in_row_order(table.records()).filter(|record| is_sound(record.row())) {
        let is_of_former_game =
            objects.find(record.id()).is_some_and(|it| objects[it].is(Mark::Leftover))
                && env.records.is_as_left_over(record);
        if is_of_former_game {
            env.records.forget(record.id());
        } else {
            env.records.put(table.records(), record.row());
        }
    }
}
