//! One object's record, as a patch sees it.

use std::fmt;
use std::sync::Arc;

use pulse_format::{Class, DataError, Kind, Origin, Role, SaveData, SaveId, Scope, Tag};

use super::draft::{Draft, PartOrModel};
use super::values::Values;
use crate::SavedName;
use crate::name::Sort;

/// The record of an object, for a [`SavePatch`](crate::SavePatch) to change.
///
/// It has had the redirects, discards and patches that were added before this patch, so the names
/// that the patch was written with go on working. A handle in one of its values means nothing by
/// itself, but can be moved to another value of the same object.
pub struct SavedObject<'a> {
    pub(super) draft: &'a mut Draft,
    pub(super) values: &'a mut Values,
}

impl SavedObject<'_> {
    /// Its id.
    pub fn id(&self) -> SaveId {
        self.draft.id
    }

    /// What it is.
    pub fn kind(&self) -> Option<&Kind> {
        self.draft.placement.kind.as_ref()
    }

    /// The scope that it is in.
    pub fn scope(&self) -> Option<&Scope> {
        self.draft.placement.scope.as_ref()
    }

    /// Whether it was made in play.
    pub fn is_spawned(&self) -> bool {
        self.draft.placement.origin == Origin::Spawned
    }

    /// Whether the level places it and the player has destroyed it. It then holds no values.
    pub fn is_destroyed(&self) -> bool {
        self.draft.is_destroyed
    }

    /// Whether it has this kind, scope, tag, name or class. Unlike a comparison with
    /// [`kind`](Self::kind), this goes on working when the settings redirect the name.
    pub fn is(&self, name: &SavedName) -> bool {
        let name = self.values.aliases.name(name);
        let text = name.as_str();
        match name.sort {
            Sort::Kind => self.kind().is_some_and(|kind| kind == text),
            Sort::Scope => self.scope().is_some_and(|scope| scope == text),
            Sort::Tag => self.draft.placement.tags.contains(text),
            Sort::Object => name.id() == Some(self.draft.id),
            Sort::Class => {
                let graph = &self.values.migrator.shared.graph;
                self.draft.held.iter().any(|held| {
                    let mut reached = graph.reach(&held.key());
                    reached.retain(|key| !graph.is_taken(key, &held.taken));
                    reached.iter().any(|key| key.0 == graph.redirected(text))
                })
            }
            Sort::Key => false,
        }
    }

    /// Its part or model of this class, which is migrated to `T` if it is older.
    ///
    /// # Errors
    ///
    /// If the stored value cannot be read as a `T`.
    pub fn get<T: SaveData>(&mut self) -> Result<Option<T>, DataError> {
        let place = self.draft.place_of(T::CLASS, self.values);
        place.map(|place| self.values.read(self.draft.held[place].value.payload())).transpose()
    }

    /// The same, and takes it out. A load then removes it from the object, unless it is put back.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get). Nothing is taken out then.
    pub fn take<T: SaveData>(&mut self) -> Result<Option<T>, DataError> {
        let value = self.get()?;
        self.clear(Class::of::<T>());
        Ok(value)
    }

    /// Gives it a part, in place of any of that class. A value of its model's class becomes the model.
    ///
    /// # Errors
    ///
    /// If the value cannot be written, or could not be read back.
    pub fn insert<T: SaveData>(&mut self, part: &T) -> Result<(), DataError> {
        let place = self.draft.place_of(T::CLASS, self.values);
        let role = place.map_or(Role::Part, |place| self.draft.held[place].role);
        self.put(role, part)
    }

    /// Gives it a model, in place of any other.
    ///
    /// # Errors
    ///
    /// As for [`insert`](Self::insert).
    pub fn set_model<T: SaveData>(&mut self, model: &T) -> Result<(), DataError> {
        self.draft.held.retain(|held| held.role != Role::Model);
        self.put(Role::Model, model)
    }

    /// Changes what it is, and so which spawner makes it.
    pub fn set_kind(&mut self, kind: impl Into<Kind>) {
        let kind = self.values.aliases.text(Sort::Kind, kind.into().as_str());
        if self.kind().is_none_or(|old| old != kind.as_str()) {
            self.draft.relabel().kind = Some(kind.into());
        }
    }

    /// Moves it to another scope, or out of all. If it is where its level has placed it, the level of
    /// the new scope is to place it from now on. An inner object stays with its owner, and a root
    /// in its scope.
    pub fn set_scope(&mut self, scope: Option<Scope>) {
        if self.draft.is_scope_root() {
            return;
        }
        let scope = scope.map(|it| self.values.aliases.text(Sort::Scope, it.as_str()).into());
        let placement = Arc::make_mut(&mut self.draft.placement);
        match placement.origin {
            Origin::Inner(_) => return,
            Origin::Placed if !placement.has_moved() => placement.home.clone_from(&scope),
            _ => {}
        }
        placement.scope = scope;
    }

    /// Adds a tag, or takes it away.
    pub fn set_tag(&mut self, tag: impl Into<Tag>, has_it: bool) {
        let tag = Tag::from(self.values.aliases.text(Sort::Tag, tag.into().as_str()));
        if self.draft.placement.tags.contains(&tag) == has_it {
            return;
        }
        let tags = &mut self.draft.relabel().tags;
        if has_it {
            tags.insert(tag);
        } else {
            tags.remove(&tag);
        }
    }

    /// Drops its record, and those of its inner objects. If a level still places it, it starts afresh.
    pub fn remove(&mut self) {
        self.draft.is_removed = true;
    }

    /// Whether it has a value that a patch of this class is to take.
    pub(super) fn has(&mut self, class: Class) -> bool {
        let mut held = self.draft.held.iter();
        held.any(|held| self.values.is_or_precedes(&held.key(), &held.taken, class))
    }

    fn put<T: SaveData>(&mut self, role: Role, value: &T) -> Result<(), DataError> {
        let encoded = self.values.write(value)?;
        self.clear(Class::of::<T>());
        self.draft.held.push(PartOrModel::new(role, encoded));
        Ok(())
    }

    /// Takes out what it holds of a class, and lists that class among the record's known parts.
    fn clear(&mut self, class: Class) {
        let key = self.values.migrator.shared.graph.current(&class.into());
        self.draft.take_out(class.name(), Some(class.version()), self.values);
        self.draft.list_as_known(&key, self.values);
    }
}

impl fmt::Debug for SavedObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut object = f.debug_struct("SavedObject");
        object
            .field("id", &self.draft.id)
            .field("placement", &self.draft.placement)
            .finish_non_exhaustive()
    }
}
