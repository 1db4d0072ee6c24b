//! What one release of the game consists of.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use pulse_hecs::prelude::*;

use super::classes::{PART_CLASSES, STATIC_CLASSES, Type};
use super::reference::{Fact, Facts};

/// Stands for an object, a kind, a scope, a tag, a part, a static model or a field, whatever its name
/// is by now.
pub(super) type Id = u32;

/// An object in no scope that is never despawned. Without one, to despawn the last of the others
/// would count as leaving their level.
pub(super) const PLAYER: Id = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Class,
    Kind,
    Scope,
    Tag,
    Key,
    Object,
}

impl Sort {
    pub(super) fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn named(self, name: &str) -> SavedName {
        match self {
            Self::Class => SavedName::class(name),
            Self::Kind => SavedName::kind(name),
            Self::Scope => SavedName::scope(name),
            Self::Tag => SavedName::tag(name),
            Self::Key => SavedName::key(name),
            Self::Object => SavedName::object(name),
        }
    }
}

/// A part or a static model.
#[derive(Clone, Debug)]
pub(super) struct Holder {
    pub(super) of: Type,
    pub(super) fields: Vec<Id>,
    pub(super) follows_level: bool,
    /// Whether a placed object can be without it.
    pub(super) is_optional: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Placed {
    pub(super) scope: Option<Id>,
    pub(super) kind: Option<Id>,
    pub(super) tags: BTreeSet<Id>,
    /// That of an inner object.
    pub(super) owner: Option<Id>,
    /// All its values come from this, so a new one changes them.
    pub(super) edition: u32,
}

#[derive(Clone, Default)]
pub(super) struct Design {
    pub(super) names: BTreeMap<Id, (Sort, String)>,
    pub(super) parts: BTreeMap<Id, Holder>,
    pub(super) statics: BTreeMap<Id, Holder>,
    pub(super) level: BTreeMap<Id, Placed>,
    pub(super) has_poses: bool,
    /// Whether it renames things in its settings. Their lines have no order, so it then reuses no name.
    pub(super) uses_settings: bool,
    /// The names that earlier releases have given up.
    pub(super) free_names: Vec<(Sort, String)>,
    pub(super) free_classes: Vec<usize>,
    /// The scopes that saves may take an object to be in, although the level has moved it since.
    pub(super) scopes_with_strays: BTreeSet<Id>,
    last_id: Id,
}

impl Design {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let mut design = Self {
            has_poses: rng.bool(),
            uses_settings: rng.u8(..4) == 0,
            free_classes: PART_CLASSES.chain(STATIC_CLASSES).collect(),
            ..Self::default()
        };
        design.names.insert(PLAYER, (Sort::Object, "player".into()));
        design.level.insert(PLAYER, Placed::default());
        for sort in [Sort::Kind, Sort::Scope, Sort::Tag] {
            for _ in 0..3 {
                let name = design.new_name(sort, rng);
                design.add(sort, name);
            }
        }
        for _ in 0..3 {
            design.add_part(rng);
        }
        for _ in 0..2 {
            let key = design.new_name(Sort::Key, rng);
            design.add_static(key);
        }
        for _ in 0..8 {
            let name = design.new_name(Sort::Object, rng);
            design.add_object(name, rng);
        }
        design
    }

    pub(super) fn new_id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    /// Some objects have no name, but a small number from the level's data.
    pub(super) fn new_name(&mut self, sort: Sort, rng: &mut Rng) -> String {
        let number = self.new_id();
        if sort == Sort::Object && rng.u8(..4) == 0 {
            return SaveId::from_u128(number.into()).to_string();
        }
        format!("{}/{number}", sort.word())
    }

    pub(super) fn add(&mut self, sort: Sort, name: String) -> Id {
        let id = self.new_id();
        self.names.insert(id, (sort, name));
        id
    }

    pub(super) fn new_type(&mut self, classes: std::ops::Range<usize>) -> Option<Type> {
        let place = self.free_classes.iter().position(|class| classes.contains(class))?;
        Some(Type { class: self.free_classes.remove(place), version: 1 })
    }

    fn new_holder(&mut self, of: Type) -> Holder {
        let fields = Vec::from_iter((0..4).map(|_| self.new_id()));
        Holder { of, fields, follows_level: false, is_optional: false }
    }

    pub(super) fn add_part(&mut self, rng: &mut Rng) -> Option<()> {
        let of = self.new_type(PART_CLASSES)?;
        let mut part = self.new_holder(of);
        part.follows_level = rng.bool();
        part.is_optional = rng.u8(..3) == 0;
        let id = self.new_id();
        self.parts.insert(id, part);
        Some(())
    }

    /// Static models share their classes at times.
    pub(super) fn static_type(&mut self) -> Option<Type> {
        self.new_type(STATIC_CLASSES).or_else(|| Some(self.statics.values().next()?.of))
    }

    pub(super) fn add_static(&mut self, key: String) -> Option<()> {
        let of = self.static_type()?;
        let model = self.new_holder(of);
        let id = self.add(Sort::Key, key);
        self.statics.insert(id, model);
        Some(())
    }

    /// One with a kind can be carried to another scope, and one without may have an inner object.
    pub(super) fn add_object(&mut self, name: String, rng: &mut Rng) {
        let placed = Placed {
            scope: rng.choice(self.all(Sort::Scope)).filter(|_| rng.u8(..4) > 0),
            kind: rng.choice(self.all(Sort::Kind)).filter(|_| rng.bool()),
            tags: self.all(Sort::Tag).into_iter().filter(|_| rng.bool()).collect(),
            owner: None,
            edition: rng.u32(..100),
        };
        let id = self.add(Sort::Object, name);
        if placed.kind.is_none() && rng.bool() {
            let inner = self.new_id();
            self.level.insert(inner, Placed { owner: Some(id), ..Placed::default() });
        }
        self.level.insert(id, placed);
    }

    /// All of a sort that have names of their own.
    pub(super) fn all(&self, sort: Sort) -> Vec<Id> {
        self.names.iter().filter(|(_, name)| name.0 == sort).map(|(id, _)| *id).collect()
    }

    pub(super) fn name(&self, id: Id) -> &str {
        &self.names[&id].1
    }

    pub(super) fn inner_of(&self, owner: Id) -> Option<Id> {
        self.level.iter().find(|(_, it)| it.owner == Some(owner)).map(|(id, _)| *id)
    }

    /// That of a placed or a spawned object.
    pub(super) fn save_id(&self, object: Id) -> SaveId {
        match self.level.get(&object) {
            Some(Placed { owner: Some(owner), .. }) => self.save_id(*owner).child("lid"),
            Some(_) => {
                let name = self.name(object);
                name.parse().unwrap_or_else(|_| SaveId::from_name(name))
            }
            None => SaveId::from_name(&format!("spawned {object}")),
        }
    }

    /// What a redirect calls a placed object.
    pub(super) fn object_name(&self, object: Id) -> String {
        match self.level[&object].owner {
            None => self.name(object).to_owned(),
            Some(owner) if self.name(owner).contains('/') => format!("{} > lid", self.name(owner)),
            Some(_) => self.save_id(object).to_string(),
        }
    }

    /// A part of an object as the level makes it.
    pub(super) fn as_placed(&self, object: Id, part: Id) -> Option<Facts> {
        let edition = self.level[&object].edition;
        let holder = &self.parts[&part];
        if holder.is_optional && (edition + part).is_multiple_of(2) {
            return None;
        }
        Some(holder.fields.iter().map(|field| (*field, Fact::Number(edition + field))).collect())
    }
}
