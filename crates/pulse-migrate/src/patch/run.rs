//! Bringing a save up to date, one stage after the other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pulse_format::__codec::DataErrorExt;
use pulse_format::{
    Class, ClassName, DataError, DataErrorKind, Origin, RecordsBuilder, SaveData, SaveGame, SaveId,
};
use serde::{Deserialize, Serialize};

use super::definition::{Body, PatchError, Trigger};
use super::draft::Draft;
use super::forgetting::forget_removed;
use super::forks::CurrentParts;
use super::marks::marks_of;
use super::references::with_new_ids;
use super::renaming::Renaming;
use super::values::{HandleBits, Values};
use super::{PATCHES_KEY, PartClass, SavePatch, SavedObject, SavedStatics, Stage, stages};
use crate::graph::Key;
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
    fn note(&mut self, mark: &str) {
        *self.changes.entry((PATCHES_KEY.into(), Change::Patch(mark.to_owned()))).or_default() += 1;
    }

    fn note_split(&mut self, from: &Key, to: Class) {
        let to = (to.name().into(), to.version());
        let change = Change::Migration { from: (from.0.clone(), from.1), to };
        *self.changes.entry((from.0.clone(), change)).or_default() += 1;
    }
}

/// A manager's list of the placed objects that were despawned outside any scope.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Absent(BTreeSet<SaveId>);

impl SaveData for Absent {
    const CLASS: &'static str = "pulse.Absent";
}

impl Migrator {
    /// Makes the changes that a save has not had yet. After an error, it is of no further use.
    #[doc(hidden)]
    pub fn patch(
        &self,
        game: &mut SaveGame,
        target: &PatchTarget,
    ) -> Result<Patched, PatchFailure> {
        let marks = marks_of(game)?;
        self.refuse_unknown(&marks)?;
        let due = self.shared.history.without(&marks);
        let mut ends = CurrentParts::new(&self.shared.graph, &target.parts);
        if due.is_empty() && !ends.has_work(game.objects()) {
            return Ok(Patched::default());
        }

        let (stages, aliases) = stages(&due);
        let absent = game.get::<Absent>(Absent::CLASS)?.unwrap_or_default();
        game.remove(Absent::CLASS);
        let mut run = Run {
            drafts: game.objects().iter().map(Draft::new).collect(),
            absent: absent.0,
            values: Values::new(self.clone(), aliases, *game.limits(), target.handle_bits),
            game,
            target,
            renamed: HashMap::default(),
            patched: Patched::default(),
        };
        for stage in &stages {
            match stage {
                Stage::Names(renaming) => run.apply_renaming(renaming)?,
                Stage::Patch(patch) => run.apply_patch(patch)?,
            }
        }
        let patched = run.finish(&mut ends)?;
        self.mark_as_patched(game)?;
        Ok(patched)
    }
}

struct Run<'a> {
    game: &'a mut SaveGame,
    target: &'a PatchTarget,
    drafts: Vec<Draft>,
    absent: BTreeSet<SaveId>,
    values: Values,
    /// The first and the last name of each object that was redirected, by its id in the save.
    renamed: HashMap<SaveId, (SavedName, SavedName)>,
    patched: Patched,
}

impl Run<'_> {
    fn apply_patch(&mut self, patch: &SavePatch) -> Result<(), PatchFailure> {
        match (&patch.body, &patch.trigger) {
            (Body::Statics(edit), Trigger::Static(key, old)) => {
                self.values.begin_object();
                let mut statics = SavedStatics { game: self.game, values: &mut self.values };
                if statics.has(key.as_str(), old.class) {
                    edit(&mut statics).map_err(|error| refusal(patch, key, error))?;
                    self.patched.note(&patch.name);
                }
            }
            (Body::Statics(_), _) => {}
            (Body::Object(edit), trigger) => {
                for draft in &mut self.drafts {
                    let mut object = SavedObject { draft, values: &mut self.values };
                    let is_wanted = match trigger {
                        Trigger::Name(name) => object.is(name),
                        Trigger::Part(old) => object.has(old.class),
                        _ => true,
                    };
                    if is_wanted {
                        object.values.begin_object();
                        let id = object.id();
                        edit(&mut object).map_err(|error| PatchFailure {
                            error: refusal(patch, format_args!("object {id}"), error),
                            object: Some(id),
                        })?;
                        self.patched.note(&patch.name);
                    }
                }
                self.drop_removed([]);
            }
        }
        Ok(())
    }

    /// Inner objects share the fate of their owners. `discarded` may have objects with no record.
    fn drop_removed(&mut self, discarded: impl IntoIterator<Item = SaveId>) {
        let removed = self.drafts.iter().filter(|draft| draft.is_removed);
        let mut removed = HashSet::from_iter(removed.map(|draft| draft.id).chain(discarded));
        let is_gone = |draft: &mut Draft| {
            draft.is_removed || draft.owner().is_some_and(|owner| removed.contains(&owner))
        };
        let gone = Vec::from_iter(self.drafts.extract_if(.., is_gone).map(|draft| draft.id));
        removed.extend(gone);
        self.absent.retain(|id| !removed.contains(id));
        let forgetters = &self.values.migrator.shared.forgetters;
        forget_removed(self.game, &mut self.drafts, forgetters, &removed);
    }

    fn apply_renaming(&mut self, renaming: &Renaming) -> Result<(), DataError> {
        self.rename_placements(renaming);
        self.drop_removed(renaming.discarded_ids());
        self.rename_objects(renaming)?;
        self.rename_keys(renaming);
        for (class, mark) in &renaming.classes {
            self.discard_class(class, mark);
        }
        Ok(())
    }

    fn rename_placements(&mut self, renaming: &Renaming) {
        let mut known = HashMap::default();
        for draft in &mut self.drafts {
            let (placement, marks) = known.entry(draft.placement.clone()).or_insert_with(|| {
                let (placement, marks) = renaming.placement(&draft.placement);
                (placement.map(Arc::new), marks)
            });
            let own = renaming.fate_of_id(draft.id);
            let own_marks = own.into_iter().flat_map(|fate| fate.marks());
            for mark in BTreeSet::from_iter(marks.iter().copied().chain(own_marks)) {
                self.patched.note(mark);
            }
            match placement {
                Some(new) if own.is_none_or(|it| !it.is_discarded) => draft.placement = new.clone(),
                _ => draft.is_removed = true,
            }
        }
    }

    fn rename_objects(&mut self, renaming: &Renaming) -> Result<(), DataError> {
        let mut new_ids = renaming.new_ids();
        if new_ids.is_empty() {
            return Ok(());
        }
        self.resolve_collisions(renaming, &mut new_ids)?;
        let limits = self.values.limits;
        let new_id = |id: SaveId| new_ids.get(&id).copied().unwrap_or(id);
        for draft in &mut self.drafts {
            if let Some(fate) = renaming.fate_of_id(draft.id) {
                let first_names = || (fate.former.clone(), fate.name.clone());
                let (_, latest) = self.renamed.entry(draft.stored_id).or_insert_with(first_names);
                *latest = fate.name.clone();
            }
            draft.id = new_id(draft.id);
            if let Some(owner) = draft.owner().and_then(|owner| new_ids.get(&owner)) {
                Arc::make_mut(&mut draft.placement).origin = Origin::Inner(*owner);
            }
            for held in &mut draft.held {
                if let Some(value) = with_new_ids(held.value.payload(), &new_ids, &limits) {
                    held.value = value;
                }
            }
        }
        self.absent = self.absent.iter().copied().map(new_id).collect();
        for key in self.keys() {
            let payload = self.game.payload(&key);
            if let Some(value) = payload.and_then(|it| with_new_ids(it, &new_ids, &limits)) {
                self.game.insert_encoded(&key, value);
            }
        }
        Ok(())
    }

    /// Deals with the objects that would get the id of another.
    fn resolve_collisions(
        &mut self,
        renaming: &Renaming,
        new_ids: &mut HashMap<SaveId, SaveId>,
    ) -> Result<(), DataError> {
        let ids = self.drafts.iter().map(|draft| draft.id);
        let staying = HashSet::from_iter(ids.filter(|id| !new_ids.contains_key(id)));
        let mut arrived = HashSet::default();
        for draft in &mut self.drafts {
            let Some(&new) = new_ids.get(&draft.id) else { continue };
            if !staying.contains(&new) && arrived.insert(new) {
                continue;
            }
            if renaming.fate_of_id(draft.id).is_some_and(|fate| fate.name.sort == Sort::Scope) {
                // Scopes that are merged have one root.
                draft.is_removed = true;
            } else if staying.contains(&new) {
                // A record that has the new id already was written by a later build, and so wins.
                // This one keeps its old id, so that its state stays in the save.
                new_ids.remove(&draft.id);
            } else {
                let cause = format_args!("two objects of the save are redirected to {new}");
                return Err(failure(cause).with_fix("Discard one of them instead"));
            }
        }
        self.drafts.retain(|draft| !draft.is_removed);
        Ok(())
    }

    fn keys(&self) -> Vec<String> {
        self.game.keys().map(str::to_owned).collect()
    }

    fn rename_keys(&mut self, renaming: &Renaming) {
        // All come out before any goes back in, since one may get the former key of another.
        let mut moving = Vec::new();
        for key in self.keys() {
            let Some(fate) = renaming.fate(&SavedName::key(&key)) else { continue };
            if let Some(value) = self.game.remove(&key)
                && !fate.is_discarded
            {
                moving.push((key, fate.name.as_str(), value));
            }
            for mark in fate.marks() {
                self.patched.note(mark);
            }
        }
        for (old, new, value) in moving {
            // A value that has the new key already was written by a later build, and so wins. The
            // old one then keeps its key, so that it stays in the save.
            let key = if self.game.payload(new).is_none() { new } else { &old };
            if self.game.payload(key).is_none() {
                self.game.insert_encoded(key, value);
            }
        }
    }

    fn discard_class(&mut self, class: &str, mark: &str) {
        // The class also leaves the lists of known parts. A load takes a listed class with no value
        // to have been removed in play, and would strip it from an object that its level gives it to.
        let mut forgotten = self.values.migrator.names_leading_to(&class.into());
        let today = self.values.migrator.shared.graph.redirected(class);
        let is_other_part = |name: &ClassName| {
            *name != *today && self.target.parts.iter().any(|part| *name == *part.class.name())
        };
        forgotten.retain(|name| !is_other_part(name));
        let mut lists = HashMap::<_, Arc<[ClassName]>>::default();
        for draft in &mut self.drafts {
            if draft.take_out(class, None, &mut self.values) {
                self.patched.note(mark);
            }
            let list = lists.entry(draft.known.clone()).or_insert_with_key(|known| {
                known.iter().filter(|name| !forgotten.contains(name)).cloned().collect()
            });
            draft.known = list.clone();
        }

        for key in self.keys() {
            let Some(layout) = self.game.payload(&key).map(|it| it.layout()) else { continue };
            let stored = Key(layout.class().clone(), layout.version());
            if self.values.reaches(&stored, &[], class).is_some() {
                self.game.remove(&key);
                self.patched.note(mark);
            }
        }
    }

    fn finish(mut self, ends: &mut CurrentParts<'_>) -> Result<Patched, PatchFailure> {
        let mut records = RecordsBuilder::new();
        for mut draft in std::mem::take(&mut self.drafts) {
            self.refuse_orphan(&draft)?;
            ends.split(&mut draft, &mut self.values, |from, to| self.patched.note_split(from, to))
                .map_err(|error| PatchFailure { error, object: Some(draft.id) })?;
            ends.refuse_merging(&draft)?;
            draft.add_to(&mut records);
        }
        self.game.set_objects(records.finish()?);
        if !self.absent.is_empty() {
            self.game.insert(Absent::CLASS, &Absent(self.absent))?;
        }
        self.values.add_changes_to(&mut self.patched);
        Ok(self.patched)
    }

    /// Fails for an inner object whose owner has been redirected without it. Its new id would come from
    /// the owner's and from its own name, and the save does not hold that name.
    fn refuse_orphan(&self, draft: &Draft) -> Result<(), DataError> {
        let id = draft.stored_id;
        let is_left_behind = draft.owner() != draft.stored_owner && draft.id == id;
        let names = draft.stored_owner.and_then(|owner| self.renamed.get(&owner));
        let Some((old, new)) = names.filter(|_| is_left_behind) else { return Ok(()) };
        let inside = |owner: &SavedName| match owner.sort {
            Sort::Scope => format!("pulse.Scope > {} > its name", owner.text),
            _ => format!("{} > its name", owner.text),
        };
        let cause = format_args!("the {old} is redirected, but not its inner object {id}");
        Err(failure(cause).with_fix(format_args!(
            "Add `.redirect({}, {:?})` for each object inside it",
            SavedName::object(inside(old)).to_rust(),
            inside(new)
        )))
    }
}

fn failure(cause: impl std::fmt::Display) -> DataError {
    DataError::of(DataErrorKind::MigrationFailed, cause)
}

fn refusal(patch: &SavePatch, subject: impl std::fmt::Display, error: PatchError) -> DataError {
    // An error in reading a value already names its class and field, and says what to do.
    match error.downcast::<DataError>() {
        Ok(error) => *error,
        Err(error) => {
            failure(format_args!("the patch {:?} has refused the {subject}: {error}", patch.name))
        }
    }
}
