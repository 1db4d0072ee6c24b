//! Bringing a save up to date: first the redirects, then each patch in turn, and last the discards.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::__codec::DataErrorExt;
use pulse_format::{
    Class, ClassName, DataError, DataErrorKind, Layout, Origin, Record, Records, RecordsBuilder,
    Role, SaveGame, SaveId,
};

use super::definition::{Body, PatchError, Trigger};
use super::forgetting::forget_removed;
use super::forks::Ends;
use super::marks::marks_of;
use super::values::{HandleBits, Values};
use super::{
    PATCHES_KEY, PartClass, Patches, Renaming, SavePatch, SavedObject, SavedStatics, discard_mark,
    redirect_mark,
};
use crate::name::Sort;
use crate::{Change, Migrator, SavedName};

/// What patching needs to know of the game that is to load a save.
#[derive(Clone, Debug)]
pub struct PatchTarget {
    /// The newest version of each part.
    pub parts: Vec<PartClass>,
    /// The number that its host stores for the handle at a place in a table of ids.
    pub handle_bits: HandleBits,
}

impl Default for PatchTarget {
    fn default() -> Self {
        Self { parts: Vec::new(), handle_bits: |_| None }
    }
}

/// What has been done to a save.
#[derive(Debug, Default)]
pub struct Patched {
    /// Each change with the class that it concerns, and how often it was made.
    pub changes: BTreeMap<(ClassName, Change), u64>,
    /// The objects of which nothing is to be remembered.
    pub removed: HashSet<SaveId>,
}

/// Why a save could not be patched.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct PatchFailure {
    /// What went wrong.
    pub error: DataError,
    /// The object whose record was in hand, if any.
    pub object: Option<SaveId>,
}

impl From<DataError> for PatchFailure {
    fn from(error: DataError) -> Self {
        Self { error, object: None }
    }
}

impl Patched {
    fn note(&mut self, mark: String) {
        *self.changes.entry((PATCHES_KEY.into(), Change::Patch(mark))).or_default() += 1;
    }

    fn note_split(&mut self, from: &Layout, to: Class) {
        let class = from.class().clone();
        let to = (to.name().into(), to.version());
        let change = Change::Migration { from: (class.clone(), from.version()), to };
        *self.changes.entry((class, change)).or_default() += 1;
    }
}

impl Migrator {
    /// Makes the changes that a save has not had yet. After an error, it is of no further use.
    #[doc(hidden)]
    pub fn patch(
        &self,
        game: &mut SaveGame,
        target: &PatchTarget,
    ) -> Result<Patched, PatchFailure> {
        let due = self.shared.patches.without(&marks_of(game)?);
        let records = game.objects().clone();
        // A patch that is still to run takes its class before the migrations that came later do.
        let ends_from = |first: usize| {
            let taken = due.patches[first..].iter().filter_map(SavePatch::takes);
            Ends::new(&self.shared.graph, target.parts.iter().copied().chain(taken))
        };
        let mut ends = Vec::from_iter((0..=due.patches.len()).map(ends_from));
        if due.is_empty() && !ends[0].has_work(&records) {
            return Ok(Patched::default());
        }

        let mut renaming = Renaming::new(&due.redirects).map_err(failure)?;
        renaming.spare(|id| records.get(id).is_some());
        let values = Values::new(self.clone(), renaming, *game.limits(), target.handle_bits);
        let mut run = Run { due: &due, ends, values, patched: Patched::default() };
        run.patch_statics(game)?;
        game.set_objects(run.patch_objects(&records)?);
        forget_removed(game, &due.forgetters, &run.patched.removed)?;
        run.values.add_changes_to(&mut run.patched);
        self.mark_as_patched(game)?;
        Ok(run.patched)
    }
}

struct Run<'a> {
    due: &'a Patches,
    /// Those that hold before each patch, and after the last.
    ends: Vec<Ends<'a>>,
    values: Values,
    patched: Patched,
}

impl Run<'_> {
    fn patch_statics(&mut self, game: &mut SaveGame) -> Result<(), DataError> {
        for key in Vec::from_iter(game.keys().map(str::to_owned)) {
            if let Some(value) = game.payload(&key).and_then(|it| self.values.renaming.payload(it))
            {
                game.insert_encoded(&key, value);
            }
            let new = self.values.renaming.text(Sort::Key, &key);
            // A value under the new key was played later, and the old one is then carried along.
            if game.payload(&new).is_none()
                && let Some(value) = game.remove(&key)
            {
                game.insert_encoded(&new, value);
                self.patched.note(redirect_mark(&SavedName::key(&key)));
            }
        }

        for patch in &self.due.patches {
            let (Body::Statics(edit), Trigger::Static(key, old)) = (&patch.body, &patch.trigger)
            else {
                continue;
            };
            self.values.begin_object();
            let mut statics = SavedStatics { game, values: &mut self.values };
            let (class, version) = (old.class.name(), Some(old.class.version()));
            let stored = statics.game.payload(&statics.stored_key(key.as_str(), class));
            if stored.is_some_and(|it| statics.values.leads_to(it.layout(), class, version)) {
                edit(&mut statics).map_err(|error| refusal(patch, key, error))?;
                self.patched.note(patch.name.clone());
            }
        }

        for name in &self.due.discards {
            let text = self.values.renaming.name(name).text.clone();
            for key in Vec::from_iter(game.keys().map(str::to_owned)) {
                let is_of_class = game
                    .payload(&key)
                    .is_some_and(|it| self.values.leads_to(it.layout(), &text, None));
                if name.sort == Sort::Key && key == text || name.is_class() && is_of_class {
                    game.remove(&key);
                    self.patched.note(discard_mark(name));
                }
            }
        }
        Ok(())
    }

    fn patch_objects(&mut self, records: &Records) -> Result<Records, PatchFailure> {
        let renaming = &self.values.renaming;
        let placements = records.placements().iter().map(|it| renaming.placement(it));
        let placements = Vec::from_iter(placements.map(|(new, names)| (Arc::new(new), names)));
        // An object that is absent may have no record.
        let discarded = self.due.discards.iter().filter_map(|name| renaming.name(name).id());
        self.patched.removed.extend(discarded);

        let mut patched = RecordsBuilder::new();
        // Owners go first, since their inner objects share their fate.
        let is_inner = |record: &Record<'_>| matches!(record.placement().origin, Origin::Inner(_));
        let (inner, outer): (Vec<_>, Vec<_>) = records.iter().partition(is_inner);
        let mut ids = HashSet::default();
        for record in outer.into_iter().chain(inner) {
            self.refuse_orphan(record)?;
            let (placement, renamed) = &placements[record.placement_index() as usize];
            let own_name = self.values.renaming.name_of(record.id());
            for name in renamed.iter().chain(own_name.filter(|name| !renamed.contains(name))) {
                self.patched.note(redirect_mark(name));
            }
            let mut object = SavedObject::new(record, placement.clone(), &mut self.values);
            patch_object(&mut object, self.due, &mut self.ends, &mut self.patched)
                .map_err(|error| PatchFailure { error, object: Some(record.id()) })?;
            if object.is_removed {
                self.patched.removed.insert(object.id);
            } else if ids.insert(object.id) {
                object.add_to(&mut patched);
            } else {
                let cause = format_args!("two objects of the save are redirected to {}", object.id);
                return Err(failure(cause).with_fix("Discard one of them instead").into());
            }
        }
        Ok(patched.finish()?)
    }

    /// The id of an inner object comes from its owner's and from a name that the save does not hold.
    fn refuse_orphan(&self, record: Record<'_>) -> Result<(), DataError> {
        let Origin::Inner(owner) = record.placement().origin else { return Ok(()) };
        let renaming = &self.values.renaming;
        let is_dealt_with = renaming.name_of(record.id()).is_some()
            || self.patched.removed.contains(&record.id())
            || self.patched.removed.contains(&renaming.id(owner));
        let Some(old) = renaming.name_of(owner).filter(|_| !is_dealt_with) else { return Ok(()) };
        let inside = |owner: &SavedName| match owner.sort {
            Sort::Scope => format!("pulse.Scope > {} > its name", owner.text),
            _ => format!("{} > its name", owner.text),
        };
        let cause =
            format_args!("the {old} is redirected, but not its inner object {}", record.id());
        Err(failure(cause).with_fix(format_args!(
            "Add `.redirect({}, {:?})` for each object inside it",
            SavedName::object(inside(old)).to_rust(),
            inside(renaming.name(old))
        )))
    }
}

fn patch_object(
    object: &mut SavedObject<'_>,
    due: &Patches,
    ends: &mut [Ends<'_>],
    patched: &mut Patched,
) -> Result<(), DataError> {
    if let Origin::Inner(owner) = object.placement.origin {
        object.is_removed = patched.removed.contains(&owner);
    }
    let Some((last_ends, ends)) = ends.split_last_mut() else { return Ok(()) };
    for (patch, ends) in due.patches.iter().zip(ends) {
        let Body::Object(edit) = &patch.body else { continue };
        ends.split(object, |from, to| patched.note_split(from, to))?;
        let is_wanted = match &patch.trigger {
            Trigger::Name(name) => object.is(name),
            Trigger::Part(old) => {
                object.place_of(old.class.name(), Some(old.class.version())).is_some()
            }
            _ => true,
        };
        if is_wanted && !object.is_removed {
            object.values.begin_object();
            let subject = format!("object {}", object.id);
            edit(object).map_err(|error| refusal(patch, &subject, error))?;
            patched.note(patch.name.clone());
        }
    }
    last_ends.split(object, |from, to| patched.note_split(from, to))?;
    for name in &due.discards {
        if discard(object, name, last_ends) {
            patched.note(discard_mark(name));
        }
    }
    if object.is_removed { Ok(()) } else { last_ends.refuse_merging(object) }
}

/// Returns whether the name concerns this object.
fn discard(object: &mut SavedObject<'_>, name: &SavedName, ends: &mut Ends<'_>) -> bool {
    if !object.is(name) {
        return false;
    }
    match name.sort {
        Sort::Class => {
            let values = &mut *object.values;
            object.held.retain(|(role, held)| {
                let layout = held.payload().layout();
                // The other half of a part that was split lives on.
                let has_other_end = *role == Role::Part
                    && ends.of(layout).iter().any(|end| end.class.name() != name.text);
                has_other_end || !values.leads_to(layout, &name.text, None)
            });
        }
        Sort::Tag => object.set_tag(name.as_str(), false),
        _ => object.remove(),
    }
    true
}

fn failure(cause: impl std::fmt::Display) -> DataError {
    DataError::of(DataErrorKind::MigrationFailed, cause)
}

fn refusal(patch: &SavePatch, subject: &dyn std::fmt::Display, error: PatchError) -> DataError {
    // An error in reading a value already names its class and field, and says what to do.
    match error.downcast::<DataError>() {
        Ok(error) => *error,
        Err(error) => {
            failure(format_args!("the patch {:?} has refused the {subject}: {error}", patch.name))
        }
    }
}
