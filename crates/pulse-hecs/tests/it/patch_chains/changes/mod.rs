//! What a release may change. Each change edits the design, and gives the lines that old saves need
//! and its effect on what the player has achieved.

mod holders;
mod names;
mod objects;

use std::collections::BTreeSet;

use fastrand::Rng;

use super::advice::{self, Advice};
use super::design::{Design, Id, PLAYER, Sort};
use super::lines::Line;
use super::reference::{Object, Reference};

pub(super) const REUSE: &str = "reuse an old name";

/// It gives `None`, before it has made any difference, if the game has nothing to make it to.
pub(super) type Change = fn(&mut Draft<'_>) -> Option<()>;

pub(super) const CHANGES: &[(&str, Change)] = &[
    ("split a part by a patch", holders::split_by_patch),
    ("split a part by migrations", holders::split_by_migrations),
    ("merge parts", holders::merge_parts),
    ("move a field", holders::move_field),
    ("add a part", holders::add_part),
    ("drop a part", holders::drop_part),
    ("raise a version", holders::raise_version),
    ("rename a class", holders::rename_class),
    ("split a static model", holders::split_static),
    ("merge static models", holders::merge_statics),
    ("drop a static model", holders::drop_static),
    ("rename a kind", |draft| names::rename(draft, Sort::Kind)),
    ("rename a scope", |draft| names::rename(draft, Sort::Scope)),
    ("rename a tag", |draft| names::rename(draft, Sort::Tag)),
    ("rename a key", |draft| names::rename(draft, Sort::Key)),
    ("rename an object", |draft| names::rename(draft, Sort::Object)),
    ("merge kinds", names::merge_kinds),
    ("merge scopes", names::merge_scopes),
    ("drop a kind", names::drop_kind),
    ("drop a scope", names::drop_scope),
    ("drop a tag", names::drop_tag),
    ("add a name", names::add),
    ("change the kind of objects", objects::change_kind),
    ("change the scope of objects", objects::change_scope),
    ("remove spawned objects", objects::remove_spawned),
    ("tag a placed object", objects::tag_placed),
    ("change placed objects", objects::change_placed),
    ("move a placed object", objects::move_placed),
    ("remove a placed object", objects::remove_placed),
];

/// All that one release changes.
#[derive(Default)]
pub(super) struct Patch {
    pub(super) names: Vec<&'static str>,
    /// Each with what the lock has to suggest if it is left out, unless no lock can tell.
    pub(super) lines: Vec<(Line, Option<Advice>)>,
    /// The classes that no static model has any more. The lock wants them discarded, unless a patch
    /// still has their types.
    pub(super) unused: Vec<&'static str>,
    pub(super) effects: Vec<Effect>,
}

type Effect = Box<dyn Fn(&mut Reference)>;

/// A release that is being worked on.
pub(super) struct Draft<'a> {
    design: &'a mut Design,
    rng: &'a mut Rng,
    patch: Patch,
    /// What has shipped, and is not yet concerned by a change. One change to each keeps a line that
    /// is left out from hiding another.
    unchanged: BTreeSet<Id>,
    freed: Vec<(Sort, String)>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(design: &'a mut Design, rng: &'a mut Rng) -> Self {
        let mut unchanged =
            BTreeSet::from_iter(design.names.keys().chain(design.parts.keys()).copied());
        unchanged.remove(&PLAYER);
        let unused = design.statics.values().map(|model| model.of.name()).collect();
        Self {
            design,
            rng,
            patch: Patch { unused, ..Patch::default() },
            unchanged,
            freed: Vec::new(),
        }
    }

    pub(super) fn try_change(&mut self, name: &'static str, change: Change) {
        if change(self).is_some() {
            self.patch.names.push(name);
        }
    }

    /// A name that is given to something else in the same release is a change of meaning that no lock
    /// can see, so names become free only now.
    pub(super) fn finish(mut self) -> Patch {
        let statics = &self.design.statics;
        self.patch.unused.retain(|class| statics.values().all(|model| model.of.name() != *class));
        if !self.design.uses_settings {
            self.design.free_names.extend(self.freed);
        }
        self.patch
    }

    fn pick_from(&mut self, ids: impl IntoIterator<Item = Id>) -> Option<Id> {
        let ids = Vec::from_iter(ids.into_iter().filter(|id| self.unchanged.contains(id)));
        let id = self.rng.choice(ids)?;
        self.unchanged.remove(&id);
        Some(id)
    }

    fn pick(&mut self, sort: Sort) -> Option<Id> {
        self.pick_from(self.design.all(sort))
    }

    fn name(&self, id: Id) -> String {
        self.design.name(id).to_owned()
    }

    /// An old name if there is one, most of the time.
    fn new_name(&mut self, sort: Sort) -> String {
        let free = self.design.free_names.iter().rposition(|name| name.0 == sort);
        match free.filter(|_| self.rng.u8(..5) > 0) {
            Some(place) => {
                self.patch.names.push(REUSE);
                self.design.free_names.remove(place).1
            }
            None => self.design.new_name(sort, self.rng),
        }
    }

    fn free_name_of(&mut self, id: Id) {
        self.unchanged.remove(&id);
        self.freed.extend(self.design.names.remove(&id));
    }

    fn line(&mut self, line: Line, advice: Option<Advice>) {
        self.patch.lines.push((line, advice));
    }

    fn redirect(&mut self, sort: Sort, old: String, new: String) {
        let advice = Advice::new(advice::REDIRECT, &sort.word(), &old);
        self.line(Line::Redirect(sort, old, new), Some(advice));
    }

    fn discard(&mut self, sort: Sort, name: String) {
        let advice = Advice::new(advice::DISCARD, &sort.word(), &name);
        self.line(Line::Discard(sort, name), Some(advice));
    }

    fn effect(&mut self, effect: impl Fn(&mut Reference) + 'static) {
        self.patch.effects.push(Box::new(effect));
    }

    fn on_each_object(&mut self, effect: impl Fn(&mut Object) + 'static) {
        self.effect(move |reference| reference.objects.values_mut().for_each(&effect));
    }
}
