//! One object's record, as a patch sees it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use pulse_format::{
    ClassName, DataError, Encoded, Kind, Origin, Payload, Placement, Record, RecordsBuilder, Role,
    SaveData, SaveId, Scope, Tag,
};

use super::values::Values;
use crate::SavedName;
use crate::name::Sort;

/// A record lists the part classes that its build knew. Under this prefix, it also lists those that
/// were as the level had made them.
pub const UNTOUCHED: &str = "pulse.untouched:";

/// The record of an object, for a [`SavePatch`](crate::SavePatch) to change.
///
/// Its kind, scope and tags have had their redirects already. A handle in one of its values means
/// nothing by itself, but can be moved to another value of the same object.
pub struct SavedObject<'a> {
    pub(super) values: &'a mut Values,
    pub(super) id: SaveId,
    pub(super) placement: Arc<Placement>,
    pub(super) held: Vec<(Role, Held<'a>)>,
    known: Arc<[ClassName]>,
    is_destroyed: bool,
    pub(super) is_removed: bool,
}

pub(super) enum Held<'a> {
    Stored(Payload<'a>),
    New(Encoded),
}

impl Held<'_> {
    pub(super) fn payload(&self) -> Payload<'_> {
        match self {
            Self::Stored(payload) => *payload,
            Self::New(encoded) => encoded.payload(),
        }
    }
}

impl<'a> SavedObject<'a> {
    /// With its redirects followed, of which `placement` has had its own.
    pub(super) fn new(
        record: Record<'a>,
        placement: Arc<Placement>,
        values: &'a mut Values,
    ) -> Self {
        let renamed =
            |payload| values.renaming.payload(payload).map_or(Held::Stored(payload), Held::New);
        Self {
            id: values.renaming.id(record.id()),
            placement,
            held: record.payloads().map(|(role, payload)| (role, renamed(payload))).collect(),
            known: record.known_parts().clone(),
            is_destroyed: record.is_destroyed(),
            is_removed: false,
            values,
        }
    }

    pub(super) fn add_to(&self, records: &mut RecordsBuilder) {
        if self.is_destroyed {
            records.add_destroyed(self.id, &self.placement);
            return;
        }
        let row = records.add(self.id, &self.placement, &self.known);
        for (role, held) in &self.held {
            records.carry(row, *role, held.payload());
        }
    }

    /// Its id.
    pub fn id(&self) -> SaveId {
        self.id
    }

    /// What it is.
    pub fn kind(&self) -> Option<&Kind> {
        self.placement.kind.as_ref()
    }

    /// The scope that it is in.
    pub fn scope(&self) -> Option<&Scope> {
        self.placement.scope.as_ref()
    }

    /// Whether it was made in play.
    pub fn is_spawned(&self) -> bool {
        self.placement.origin == Origin::Spawned
    }

    /// Whether the level places it and the player has destroyed it. It then holds no values.
    pub fn is_destroyed(&self) -> bool {
        self.is_destroyed
    }

    /// Whether it has this kind, scope, tag, name or class. Unlike a comparison with
    /// [`kind`](Self::kind), this goes on working when a later patch redirects the name.
    pub fn is(&self, name: &SavedName) -> bool {
        let name = self.values.renaming.name(name);
        let text = name.as_str();
        match name.sort {
            Sort::Kind => self.kind().is_some_and(|kind| kind == text),
            Sort::Scope => self.scope().is_some_and(|scope| scope == text),
            Sort::Tag => self.placement.tags.contains(text),
            Sort::Object => name.id() == Some(self.id),
            Sort::Class => {
                let names = self.values.migrator.names_leading_to(&text.into());
                self.held.iter().any(|(_, held)| names.contains(held.payload().layout().class()))
            }
            Sort::Key => false,
        }
    }

    /// Its part or model of this class, which is migrated to `T` if it is older.
    pub fn get<T: SaveData>(&mut self) -> Result<Option<T>, DataError> {
        let place = self.place_of(T::CLASS, None);
        place.map(|place| self.values.read(self.held[place].1.payload())).transpose()
    }

    /// The same, and takes it out. A load then removes it from the object, unless it is put back.
    pub fn take<T: SaveData>(&mut self) -> Result<Option<T>, DataError> {
        let value = self.get()?;
        self.clear(T::CLASS);
        Ok(value)
    }

    /// Gives it a part, in place of any of that class. A value of its model's class becomes the model.
    pub fn insert<T: SaveData>(&mut self, part: &T) -> Result<(), DataError> {
        let role = self.place_of(T::CLASS, None).map_or(Role::Part, |place| self.held[place].0);
        self.put(role, part)
    }

    /// Gives it a model, in place of any other.
    pub fn set_model<T: SaveData>(&mut self, model: &T) -> Result<(), DataError> {
        self.held.retain(|(role, _)| *role != Role::Model);
        self.put(Role::Model, model)
    }

    /// Changes what it is, and so which spawner makes it.
    pub fn set_kind(&mut self, kind: impl Into<Kind>) {
        let kind = self.values.renaming.text(Sort::Kind, kind.into().as_str());
        Arc::make_mut(&mut self.placement).kind = Some(kind.into());
    }

    /// Moves it to another scope, or out of all. If it is where its level has placed it, the level of
    /// the new scope is to place it from now on. An inner object stays with its owner.
    pub fn set_scope(&mut self, scope: Option<Scope>) {
        let scope = scope.map(|it| self.values.renaming.text(Sort::Scope, it.as_str()).into());
        let placement = Arc::make_mut(&mut self.placement);
        match placement.origin {
            Origin::Inner(_) => return,
            Origin::Placed if !placement.has_moved() => placement.home.clone_from(&scope),
            _ => {}
        }
        placement.scope = scope;
    }

    /// Adds a tag, or takes it away.
    pub fn set_tag(&mut self, tag: impl Into<Tag>, has_it: bool) {
        let tag = Tag::from(self.values.renaming.text(Sort::Tag, tag.into().as_str()));
        if self.placement.tags.contains(&tag) != has_it {
            let tags = &mut Arc::make_mut(&mut self.placement).tags;
            if has_it {
                tags.insert(tag)
            } else {
                tags.remove(&tag)
            };
        }
    }

    /// Drops its record, and those of its inner objects. If a level still places it, it starts afresh.
    pub fn remove(&mut self) {
        self.is_removed = true;
    }

    pub(super) fn place_of(&mut self, class: &str, version: Option<u32>) -> Option<usize> {
        let mut layouts = self.held.iter().map(|(_, held)| held.payload().layout());
        layouts.position(|layout| self.values.leads_to(layout, class, version))
    }

    fn put<T: SaveData>(&mut self, role: Role, value: &T) -> Result<(), DataError> {
        let encoded = self.values.write(value)?;
        self.clear(T::CLASS);
        self.held.push((role, Held::New(encoded)));
        Ok(())
    }

    /// Takes out what it holds of a class, and has the record speak for that class from now on.
    fn clear(&mut self, class: &str) {
        let mut known = BTreeSet::from_iter(self.known.iter().cloned());
        known.insert(class.into());
        known.remove(format!("{UNTOUCHED}{class}").as_str());
        while let Some(place) = self.place_of(class, None) {
            let (_, held) = self.held.remove(place);
            known.remove(format!("{UNTOUCHED}{}", held.payload().layout().class()).as_str());
        }
        if !known.iter().eq(self.known.iter()) {
            self.known = known.into_iter().collect();
        }
    }
}

impl fmt::Debug for SavedObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut object = f.debug_struct("SavedObject");
        object.field("id", &self.id).field("placement", &self.placement).finish_non_exhaustive()
    }
}
