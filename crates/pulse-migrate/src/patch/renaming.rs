//! What a run of redirects and discards makes of each name. Redirects of classes are in the graph
//! instead, since they also reach inside values.

use std::hash::Hash;

use foldhash::HashMap;
use pulse_format::{Placement, SaveId};

use crate::SavedName;
use crate::name::Sort;

/// What becomes of a name.
#[derive(Clone, Debug)]
pub(crate) struct Fate {
    /// What it was called before the first step.
    pub(super) former: SavedName,
    /// What it is called after the last. References follow that even if the record is discarded.
    pub(crate) name: SavedName,
    pub(crate) is_discarded: bool,
    /// The steps that have brought it there.
    pub(super) marks: Vec<String>,
}

/// The fates of names, or of the ids that they stand for.
struct Fates<K> {
    of: HashMap<K, Fate>,
    /// The keys of `of`, by what they have become so far.
    now_at: HashMap<K, Vec<K>>,
}

impl<K> Default for Fates<K> {
    fn default() -> Self {
        Self { of: HashMap::default(), now_at: HashMap::default() }
    }
}

impl<K: Clone + Eq + Hash> Fates<K> {
    /// Takes all that is at `from` by now to `to`. A discard leaves it where it is.
    fn step(&mut self, from: K, to: K, change: &Fate) {
        let mut keys = self.now_at.remove(&from).unwrap_or_default();
        if !self.of.contains_key(&from) {
            self.of.insert(from.clone(), Fate { marks: Vec::new(), ..change.clone() });
            keys.push(from);
        }
        for key in &keys {
            let Some(fate) = self.of.get_mut(key) else { continue };
            fate.name = change.name.clone();
            fate.is_discarded |= change.is_discarded;
            fate.marks.extend_from_slice(&change.marks);
        }
        self.now_at.entry(to).or_default().extend(keys);
    }
}

#[derive(Default)]
pub(crate) struct Renaming {
    names: Fates<SavedName>,
    /// Objects go by their ids, since one object has several names: its own, and its id as text.
    ids: Fates<SaveId>,
    /// The classes that are discarded, each with the mark of its step.
    pub(crate) classes: Vec<(String, String)>,
}

impl Renaming {
    pub(super) fn redirect(&mut self, old: &SavedName, new: &SavedName, mark: &str) {
        self.step(old, new, false, mark);
    }

    pub(super) fn discard(&mut self, name: &SavedName, mark: &str) {
        if name.is_class() {
            self.classes.push((name.text.clone(), mark.to_owned()));
        } else {
            self.step(name, name, true, mark);
        }
    }

    fn step(&mut self, old: &SavedName, new: &SavedName, is_discarded: bool, mark: &str) {
        let marks = vec![mark.to_owned()];
        let change = Fate { former: old.clone(), name: new.clone(), is_discarded, marks };
        if let Some((from, to)) = old.id().zip(new.id()) {
            self.ids.step(from, to, &change);
        }
        if old.sort != Sort::Object {
            self.names.step(old.clone(), new.clone(), &change);
        }
    }

    /// It is `None` for a name that no step concerns.
    pub(crate) fn fate(&self, name: &SavedName) -> Option<&Fate> {
        match name.sort {
            Sort::Object => self.fate_of_id(name.id()?),
            _ => self.names.of.get(name),
        }
    }

    pub(super) fn fate_of_id(&self, id: SaveId) -> Option<&Fate> {
        self.ids.of.get(&id)
    }

    pub(crate) fn name<'a>(&'a self, name: &'a SavedName) -> &'a SavedName {
        self.fate(name).map_or(name, |fate| &fate.name)
    }

    pub(super) fn text(&self, sort: Sort, text: &str) -> String {
        self.name(&sort.named(text)).text.clone()
    }

    /// From each id that changes to its new one.
    pub(super) fn new_ids(&self) -> HashMap<SaveId, SaveId> {
        let ids = self.ids.of.iter().filter_map(|(old, fate)| Some((*old, fate.name.id()?)));
        ids.filter(|(old, new)| old != new).collect()
    }

    pub(super) fn discarded_ids(&self) -> impl Iterator<Item = SaveId> {
        self.ids.of.iter().filter(|(_, fate)| fate.is_discarded).map(|(id, _)| *id)
    }

    /// The placement with its new kind, scopes and tags, unless its objects are discarded. It also
    /// gives the marks of the steps that concern it.
    pub(super) fn placement(&self, old: &Placement) -> (Option<Placement>, Vec<&String>) {
        let mut marks = Vec::new();
        let mut rename = |sort: Sort, text: &str| match self.fate(&sort.named(text)) {
            Some(fate) => {
                marks.extend(&fate.marks);
                (!fate.is_discarded).then(|| fate.name.text.clone())
            }
            None => Some(text.to_owned()),
        };
        let mut new = old.clone();
        new.kind = old.kind.as_ref().and_then(|it| rename(Sort::Kind, it.as_str())).map(Into::into);
        new.scope =
            old.scope.as_ref().and_then(|it| rename(Sort::Scope, it.as_str())).map(Into::into);
        let tags = old.tags.iter().filter_map(|tag| rename(Sort::Tag, tag.as_str()));
        new.tags = tags.map(Into::into).collect();
        // What was carried out of a discarded scope stays where it is.
        new.home = old.home.as_ref().map(|it| self.text(Sort::Scope, it.as_str()).into());

        let is_kept =
            new.kind.is_some() == old.kind.is_some() && new.scope.is_some() == old.scope.is_some();
        (is_kept.then_some(new), marks)
    }
}
