//! Giving objects the kind, tags and choice of model that play had given them when they were saved.

use pulse_format::{Placement, Record};
use pulse_migrate::SavedName;

use super::Wave;
use crate::base::{Budget, Host, Label, Saveable};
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
        let first = Label::listed_in(record.known_parts()).map(|first| {
            if had_label(env, key, &first) { env.live.objects.first_label(key) } else { first }
        });
        if let Some(saveable) = labelled_as_saved(env, key, record) {
            let object = env.live.objects[key].object();
            H::set_saveable(world, object, saveable.snapshot());
            H::note(world, object);
            env.live.objects.update(key, saveable);
        }
        // A spawner makes an object with the label of its record, which need not be its first.
        if let Some(first) = first
            && Label::is_shared(record.placement(), env.live.objects[key].saveable().placement())
        {
            env.live.objects.set_first_label(key, first);
        }
    }
}

/// The `Saveable` of an object with the label of its record, if nothing but play sets them apart.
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
    (first == env.live.objects.first_label(key) || had_label(env, key, &first)).then(|| {
        saveable.snapshot().edited(|placement| {
            placement.kind.clone_from(&saved.kind);
            placement.tags.clone_from(&saved.tags);
            placement.model.clone_from(&saved.model);
        })
    })
}

/// Whether an object that is as it was made had this label before its kind or tags were redirected.
fn had_label<H: Host>(env: &Env<H>, key: Key, label: &Label) -> bool {
    let saveable = env.live.objects[key].saveable();
    if env.live.objects.changed_label(saveable.id()).is_some() {
        return false;
    }
    let migrator = env.setup.registry.catalog().migrator();
    let today = Placement::clone(saveable.placement());
    let mut placements = vec![today.clone()];
    for former in
        today.kind.iter().flat_map(|it| migrator.former_names(&SavedName::kind(it.as_str())))
    {
        let mut placement = today.clone();
        placement.kind = Some(former.as_str().into());
        placements.push(placement);
    }
    for tag in &today.tags {
        let with_this_tag = placements.clone();
        for former in migrator.former_names(&SavedName::tag(tag.as_str())) {
            placements.extend(with_this_tag.iter().cloned().map(|mut placement| {
                placement.tags.remove(tag);
                placement.tags.insert(former.as_str().into());
                placement
            }));
        }
    }
    placements[1..].iter().any(|placement| Label::of(placement) == *label)
}
