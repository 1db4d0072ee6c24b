//! Giving objects the kind, tags and choice of model that play had given them when they were saved.

use pulse_format::Record;

use super::Wave;
use crate::base::{Budget, Host, Label, Saveable, needs_spawner};
use crate::classes::Env;
use crate::live::Key;
use crate::rules::Pass;

impl<H: Host> Wave<H> {
    /// Returns whether it is done.
    pub(super) fn relabel(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &mut Budget,
    ) -> bool {
        let records = self.incoming.decoded.records().clone();
        let mut lists = records.known_part_lists().iter();
        if !env.live.objects.has_relabelled() && lists.all(|it| Label::listed_in(it).is_none()) {
            return true;
        }
        while let Some(record) = records.at(self.cursor as u32) {
            self.cursor += 1;
            // Its key may have passed to another object while the world was being populated.
            let key = self.loading(env, record.row());
            if let Some(key) = key.filter(|key| env.live.objects[*key].id() == record.id()) {
                self.relabel_object(env, world, key, record);
            }
            if budget.step() {
                break;
            }
        }
        self.cursor == records.len()
    }

    fn relabel_object(&self, env: &mut Env<H>, world: &mut H::World, key: Key, record: Record<'_>) {
        // What the game has done to an object that waited for its record is newer than that.
        if self.pass == Pass::Arrival && env.live.objects.changed_label(record.id()).is_some() {
            return;
        }
        if let Some(saveable) = labelled_as_saved(env, key, record) {
            let object = env.live.objects[key].object();
            H::set_saveable(world, object, saveable.snapshot());
            H::note(world, object);
            env.live.objects.update(key, saveable);
        }
        // A spawner makes an object with the label of its record, which need not be its first.
        if let Some(first) = Label::listed_in(record.known_parts())
            && needs_spawner(record.placement())
            && Label::is_shared(record.placement(), env.live.objects[key].saveable().placement())
        {
            env.live.objects.set_first_label(key, first);
        }
    }
}

/// The `Saveable` that an object is to get, if any. That has the label of its record if nothing but
/// play sets them apart. If a patch has changed what the object is made with, that wins.
pub(super) fn labelled_as_saved<H: Host>(
    env: &Env<H>,
    key: Key,
    record: Record<'_>,
) -> Option<Saveable> {
    let saveable = env.live.objects[key].saveable();
    let saved = record.placement();
    if Label::is_shared(saved, saveable.placement()) {
        return None;
    }
    let first = Label::listed_in(record.known_parts()).unwrap_or_else(|| Label::of(saved));
    let made_with = env.live.objects.first_label(key);
    let migrator = env.setup.registry.catalog().migrator();
    let wanted = if first.matches(&made_with, migrator) { saved } else { made_with.placement()? };
    (!Label::is_shared(wanted, saveable.placement())).then(|| {
        saveable.snapshot().edited(|placement| {
            placement.kind.clone_from(&wanted.kind);
            placement.tags.clone_from(&wanted.tags);
            placement.model.clone_from(&wanted.model);
        })
    })
}
