//! What a run of redirects and discards makes of each name. Redirects of classes are in the graph
//! instead, since they also reach inside values.

use std::hash::Hash;

use foldhash::HashMap;
use pulse_format::{Placement, SaveId};

use super::{Action, Step};
use crate::SavedName;
use crate::name::Sort;

/// One redirect or discard. The hops of a name form a linked list, whose tail it shares with every
/// name that has joined it, so a chain of redirects takes memory in proportion to its length.
struct Hop {
    old: SavedName,
    /// The same as `old` for a discard.
    new: SavedName,
    mark: String,
    /// The place of the next hop that takes `new`.
    next: Option<usize>,
    /// The place of the last hop from here on.
    last: usize,
    /// Whether it is a discard, or one follows.
    is_discarded: bool,
}

/// What becomes of a name.
#[derive(Clone, Copy)]
pub(crate) struct Fate<'a> {
    /// What it was called before the first step.
    pub(super) former: &'a SavedName,
    /// What it is called after the last. References follow that even if the record is discarded.
    pub(crate) name: &'a SavedName,
    pub(crate) is_discarded: bool,
    hops: &'a [Hop],
    first: usize,
}

impl<'a> Fate<'a> {
    /// The steps that have brought it there.
    pub(super) fn marks(self) -> impl Iterator<Item = &'a String> {
        let places = std::iter::successors(Some(self.first), move |hop| self.hops[*hop].next);
        places.map(move |hop| &self.hops[hop].mark)
    }
}

/// The fates of names, or of the ids that they stand for.
struct Fates<K> {
    hops: Vec<Hop>,
    /// The place of the first hop that takes each key.
    first: HashMap<K, usize>,
    /// The places of the hops that have no next one yet, by the key that they give.
    now_at: HashMap<K, Vec<usize>>,
}

impl<K> Default for Fates<K> {
    fn default() -> Self {
        Self { hops: Vec::new(), first: HashMap::default(), now_at: HashMap::default() }
    }
}

impl<K: Eq + Hash> Fates<K> {
    /// Takes all that is at `from` by now to `to`. A discard leaves it where it is.
    fn push(&mut self, from: K, to: K, hop: Hop) {
        let place = self.hops.len();
        for earlier in self.now_at.remove(&from).unwrap_or_default() {
            self.hops[earlier].next = Some(place);
        }
        self.first.entry(from).or_insert(place);
        self.now_at.entry(to).or_default().push(place);
        self.hops.push(Hop { last: place, ..hop });
    }

    /// Tells each hop how its list ends. A next hop always has a later place, so one pass will do.
    fn finish(&mut self) {
        for place in (0..self.hops.len()).rev() {
            let Some(next) = self.hops[place].next else { continue };
            let Hop { last, is_discarded, .. } = self.hops[next];
            self.hops[place].last = last;
            self.hops[place].is_discarded |= is_discarded;
        }
    }

    fn get(&self, key: &K) -> Option<Fate<'_>> {
        self.first.get(key).map(|first| self.starting_at(*first))
    }

    fn iter(&self) -> impl Iterator<Item = (&K, Fate<'_>)> {
        self.first.iter().map(|(key, first)| (key, self.starting_at(*first)))
    }

    fn starting_at(&self, first: usize) -> Fate<'_> {
        let hops = &self.hops[..];
        let Hop { old, last, is_discarded, .. } = &hops[first];
        Fate { former: old, name: &hops[*last].new, is_discarded: *is_discarded, hops, first }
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
    /// `aliases` are the redirects of the settings, which the names in all other steps go through.
    pub(super) fn new<'a>(steps: impl Iterator<Item = &'a Step>, aliases: &Self) -> Self {
        let mut renaming = Self::default();
        for Step { mark, action, is_setting } in steps {
            match action {
                Action::Redirect(old, new) if *is_setting => renaming.push(old, new, false, mark),
                Action::Redirect(old, new) => {
                    renaming.push(aliases.name(old), aliases.name(new), false, mark);
                }
                Action::Discard(name) => renaming.discard(aliases.name(name), mark),
                Action::Patch(_) => {}
            }
        }
        renaming.names.finish();
        renaming.ids.finish();
        renaming
    }

    fn discard(&mut self, name: &SavedName, mark: &str) {
        if name.is_class() {
            self.classes.push((name.text.clone(), mark.to_owned()));
        } else {
            self.push(name, name, true, mark);
        }
    }

    fn push(&mut self, old: &SavedName, new: &SavedName, is_discarded: bool, mark: &str) {
        let hop = || Hop {
            old: old.clone(),
            new: new.clone(),
            mark: mark.to_owned(),
            next: None,
            last: 0,
            is_discarded,
        };
        if let Some((from, to)) = old.id().zip(new.id()) {
            self.ids.push(from, to, hop());
        }
        if old.sort != Sort::Object {
            self.names.push(old.clone(), new.clone(), hop());
        }
    }

    /// It is `None` for a name that no step concerns.
    pub(crate) fn fate(&self, name: &SavedName) -> Option<Fate<'_>> {
        match name.sort {
            Sort::Object => self.fate_of_id(name.id()?),
            _ => self.names.get(name),
        }
    }

    pub(super) fn fate_of_id(&self, id: SaveId) -> Option<Fate<'_>> {
        self.ids.get(&id)
    }

    pub(crate) fn name<'a>(&'a self, name: &'a SavedName) -> &'a SavedName {
        self.fate(name).map_or(name, |fate| fate.name)
    }

    pub(super) fn text(&self, sort: Sort, text: &str) -> String {
        self.name(&sort.named(text)).text.clone()
    }

    /// From each id that changes to its new one.
    pub(super) fn new_ids(&self) -> HashMap<SaveId, SaveId> {
        let ids = self.ids.iter().filter_map(|(old, fate)| Some((*old, fate.name.id()?)));
        ids.filter(|(old, new)| old != new).collect()
    }

    pub(super) fn discarded_ids(&self) -> impl Iterator<Item = SaveId> {
        self.ids.iter().filter(|(_, fate)| fate.is_discarded).map(|(id, _)| *id)
    }

    /// The placement with its new kind, scopes and tags, unless its objects are discarded. It also
    /// gives the marks of the steps that concern it.
    pub(super) fn placement(&self, old: &Placement) -> (Option<Placement>, Vec<&String>) {
        let mut marks = Vec::new();
        let mut rename = |sort: Sort, text: &str| match self.fate(&sort.named(text)) {
            Some(fate) => {
                marks.extend(fate.marks());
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
