//! What the player has achieved. It knows nothing of records, classes or names, so most renames and
//! migrations leave it as it is.

use std::collections::{BTreeMap, BTreeSet};

use super::design::{Design, Id};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fact {
    Number(u32),
    Handle(Id),
    SaveId(Id),
}

/// By field.
pub(super) type Facts = BTreeMap<Id, Fact>;

/// By part or static model. `None` is a part that the object is known to lack. With no entry, the part
/// is newer than what is known of the object, and its level decides.
pub(super) type Holdings = BTreeMap<Id, Option<Facts>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Object {
    pub(super) is_spawned: bool,
    pub(super) is_gone: bool,
    pub(super) scope: Option<Id>,
    /// Whether it is a placed object that is no longer where its level has it.
    pub(super) is_carried: bool,
    pub(super) kind: Option<Id>,
    pub(super) tags: BTreeSet<Id>,
    pub(super) parent: Option<Id>,
    pub(super) parts: Holdings,
    /// The parts that followed the level, and were as it made them, when the object was last there.
    pub(super) untouched: BTreeSet<Id>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reference {
    /// Those that the player has seen.
    pub(super) objects: BTreeMap<Id, Object>,
    pub(super) statics: Holdings,
    /// The placed objects that a release has removed. Their names may be those of others by now.
    pub(super) removed: BTreeSet<Id>,
}

impl Reference {
    /// The objects that are in the world while these scopes are.
    pub(super) fn present(&self, design: &Design, scopes: &BTreeSet<Id>) -> Vec<Id> {
        let is_present = |id: &Id| {
            let outer = design.level.get(id).and_then(|placed| placed.owner).unwrap_or(*id);
            let scope = match self.objects.get(&outer) {
                Some(object) if object.is_gone => return false,
                Some(object) if object.is_spawned || object.is_carried => object.scope,
                _ => design.level[&outer].scope,
            };
            scope.is_none_or(|scope| scopes.contains(&scope))
        };
        let all = BTreeSet::from_iter(design.level.keys().chain(self.objects.keys()).copied());
        all.into_iter().filter(is_present).collect()
    }

    /// Gives the objects that are in the world what today's level has for them.
    pub(super) fn arrive(&mut self, design: &Design, scopes: &BTreeSet<Id>) {
        for model in design.statics.keys() {
            self.statics.entry(*model).or_default().get_or_insert_default();
        }
        for id in self.present(design, scopes) {
            let object = self.objects.entry(id).or_insert_with(|| {
                let placed = &design.level[&id];
                Object { kind: placed.kind, tags: placed.tags.clone(), ..Object::default() }
            });
            let is_at_home = !object.is_spawned && !object.is_carried;
            if is_at_home {
                object.scope = design.level[&id].scope;
            }
            for (part, holder) in &design.parts {
                let follows = holder.follows_level && object.untouched.contains(part);
                if follows || !object.parts.contains_key(part) {
                    let placed = if is_at_home { design.as_placed(id, *part) } else { None };
                    object.parts.insert(*part, placed);
                }
            }
            self.note_untouched(design, id);
        }
    }

    pub(super) fn note_untouched(&mut self, design: &Design, id: Id) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        object.untouched.clear();
        if object.is_spawned || object.is_carried {
            return;
        }
        for (part, holder) in &design.parts {
            if holder.follows_level && object.parts[part] == design.as_placed(id, *part) {
                object.untouched.insert(*part);
            }
        }
    }
}

/// A patch that pools the fields of one or two parts or static models, and deals them out again.
#[derive(Clone, Debug)]
pub(super) struct Reshape<T> {
    /// It does nothing unless the first is there.
    pub(super) takes: Vec<T>,
    pub(super) gives: Vec<(T, Vec<Id>)>,
    /// What it adds to each number, which shows how often it has run.
    pub(super) bonus: u32,
}

impl Reshape<Id> {
    /// Returns whether it has run.
    pub(super) fn apply(&self, holdings: &mut Holdings) -> bool {
        if !matches!(holdings.get(&self.takes[0]), Some(Some(_))) {
            return false;
        }
        let mut pool = Facts::new();
        for taken in &self.takes {
            pool.extend(holdings.insert(*taken, None).flatten().unwrap_or_default());
        }
        for fact in pool.values_mut() {
            if let Fact::Number(number) = fact {
                *number += self.bonus;
            }
        }
        for (given, fields) in &self.gives {
            holdings.insert(*given, Some(only(&pool, fields)));
        }
        true
    }

    pub(super) fn map<T>(&self, old: impl Fn(Id) -> T, new: impl Fn(Id) -> T) -> Reshape<T> {
        Reshape {
            takes: self.takes.iter().map(|id| old(*id)).collect(),
            gives: self.gives.iter().map(|(id, fields)| (new(*id), fields.clone())).collect(),
            bonus: self.bonus,
        }
    }
}

pub(super) fn only(facts: &Facts, fields: &[Id]) -> Facts {
    let mut kept = facts.clone();
    kept.retain(|field, _| fields.contains(field));
    kept
}
