//! The ways between classes and versions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use pulse_format::__codec::DataErrorExt;
use pulse_format::{Class, ClassName, DataError, DataErrorKind};
use pulse_text::Escaped;

use crate::redirects::follow_redirects;
use crate::search::{Edge, Search};
use crate::{Migration, MigratorError};

/// A class name and a version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(pub(crate) ClassName, pub(crate) u32);

impl From<Class> for Key {
    fn from(class: Class) -> Self {
        Self(class.name().into(), class.version())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` version {}", Escaped(&self.0), self.1)
    }
}

/// Migrations to run in order. `None` is a gap that only reinterpretation can cross.
pub(crate) type Way<'a> = Vec<Option<&'a Migration>>;

/// Redirects and migrations, checked. Keys in it have had their redirects followed.
///
/// A way is searched for when it is asked for. To keep all of them would take memory that grows
/// with the cube of a chain's length.
pub(crate) struct Graph {
    /// From each old name to the end of its chain.
    redirects: BTreeMap<ClassName, ClassName>,
    /// The reverse of `redirects`.
    former_names: BTreeMap<ClassName, Vec<ClassName>>,
    migrations: Vec<Migration>,
    /// Each key that a migration takes or gives, sorted.
    keys: Vec<Key>,
    /// For each of `keys`, the migrations that take it.
    forwards: Vec<Vec<Edge>>,
    /// For each of `keys`, the migrations that give it.
    backwards: Vec<Vec<Edge>>,
    /// The highest version that this build knows of each class.
    newest: BTreeMap<ClassName, u32>,
}

impl Graph {
    pub(crate) fn new(
        redirects: &[(ClassName, ClassName)],
        migrations: Vec<Migration>,
        classes: &[Class],
    ) -> Result<Self, MigratorError> {
        let mut graph = Self {
            redirects: BTreeMap::new(),
            former_names: BTreeMap::new(),
            migrations,
            keys: Vec::new(),
            forwards: Vec::new(),
            backwards: Vec::new(),
            newest: BTreeMap::new(),
        };
        for (old, end) in follow_redirects(redirects)? {
            graph.redirects.insert(old.clone(), end.name.clone());
            graph.former_names.entry(end.name.clone()).or_default().push(old.clone());
        }
        let edges = Vec::from_iter(
            graph
                .migrations
                .iter()
                .map(|step| (graph.current(&step.from), graph.current(&step.to))),
        );
        for ((from, to), step) in edges.iter().zip(&graph.migrations) {
            if from.0 == to.0 && from.1 >= to.1 {
                let why = if step.from.0 == step.to.0 {
                    ""
                } else {
                    "a redirect makes them one class, so "
                };
                return Err(MigratorError(format!(
                    "{step} leads nowhere: {why}it must give a higher version than it takes"
                )));
            }
        }
        let known = Vec::from_iter(classes.iter().map(|class| graph.current(&(*class).into())));
        for Key(name, version) in edges.iter().flat_map(|(from, to)| [from, to]).chain(&known) {
            let newest = graph.newest.entry(name.clone()).or_default();
            *newest = (*newest).max(*version);
        }
        graph.connect(&edges);
        graph.refuse_ties()?;
        Ok(graph)
    }

    /// `edges` has what each of the migrations takes and gives.
    fn connect(&mut self, edges: &[(Key, Key)]) {
        let keys = BTreeSet::from_iter(edges.iter().flat_map(|(from, to)| [from, to]));
        self.keys = keys.into_iter().cloned().collect();
        self.forwards = vec![Vec::new(); self.keys.len()];
        self.backwards = vec![Vec::new(); self.keys.len()];
        for (migration, (from, to)) in edges.iter().enumerate() {
            let from = self.keys.partition_point(|key| key < from);
            let to = self.keys.partition_point(|key| key < to);
            self.forwards[from].push(Edge { migration, other: to });
            self.backwards[to].push(Edge { migration, other: from });
        }
    }

    /// Two equally short ways part at some key, and are equally short from there too. So only the
    /// keys that several migrations take need a search, and a plain chain needs none.
    fn refuse_ties(&self) -> Result<(), MigratorError> {
        for fork in (0..self.keys.len()).filter(|key| self.forwards[*key].len() > 1) {
            let search = Search::new(&self.forwards, [fork], None);
            let Some((end, back)) = search.tie else { continue };
            let one = search.way_to(end).unwrap_or_default();
            let mut other = search.way_to(back.other).unwrap_or_default();
            other.push(back.migration);
            let [one, other] = [one, other].map(|way| {
                let steps = way.into_iter().map(|step| self.migrations[step].to_string());
                Vec::from_iter(steps).join(", then ")
            });
            return Err(MigratorError(format!(
                "two equally short ways lead from {} to {}:\n  {one}\n  {other}\n\
                 Remove a migration from one of them",
                self.keys[fork], self.keys[end]
            )));
        }
        Ok(())
    }

    /// The place in `keys` of one that has had its redirects followed.
    fn place(&self, key: &Key) -> Option<usize> {
        self.keys.binary_search(key).ok()
    }

    /// The places in `keys` of the versions of a class, oldest first.
    fn versions_of(&self, name: &str) -> Range<usize> {
        let start = self.keys.partition_point(|key| key.0.as_str() < name);
        start..self.keys.partition_point(|key| key.0.as_str() <= name)
    }

    pub(crate) fn redirected<'a>(&'a self, name: &'a str) -> &'a str {
        self.redirects.get(name).map_or(name, ClassName::as_str)
    }

    /// The key under today's name for its class.
    pub(crate) fn current(&self, Key(name, version): &Key) -> Key {
        Key(self.redirects.get(name).unwrap_or(name).clone(), *version)
    }

    /// All that `from` leads to, itself first and then by distance.
    pub(crate) fn reach(&self, from: &Key) -> Vec<Key> {
        let from = self.current(from);
        let Some(start) = self.place(&from) else { return vec![from] };
        let arrivals = Search::new(&self.forwards, [start], None).arrivals.into_iter();
        let mut reached = Vec::from_iter(arrivals.map(|(key, arrival)| (arrival.distance, key)));
        reached.sort_unstable();
        reached.into_iter().map(|(_, key)| self.keys[key].clone()).collect()
    }

    /// The nearest wanted key on each way from `from`, with one version for each class. More than one
    /// means that migrations split it.
    pub(crate) fn first_on_each_way(
        &self,
        from: &Key,
        is_wanted: impl Fn(&Key) -> bool,
    ) -> Vec<Key> {
        let mut first = Vec::<Key>::new();
        for key in self.reach(from).into_iter().filter(is_wanted) {
            if first.iter().all(|earlier| earlier.0 != key.0 && self.way(earlier, &key).is_none()) {
                first.push(key);
            }
        }
        first
    }

    /// Every class name of which some version leads to one of `classes`, themselves included.
    pub(crate) fn names_leading_to<'a>(
        &self,
        classes: impl IntoIterator<Item = &'a str>,
    ) -> BTreeSet<ClassName> {
        let targets = classes.into_iter().map(|name| ClassName::from(self.redirected(name)));
        let mut names = BTreeSet::from_iter(targets);
        let starts = names.iter().flat_map(|name| self.versions_of(name.as_str()));
        let sources = Search::new(&self.backwards, starts, None).arrivals.into_keys();
        names.extend(sources.map(|key| self.keys[key].0.clone()));
        let former = names.iter().filter_map(|name| self.former_names.get(name)).flatten();
        names.extend(Vec::from_iter(former.cloned()));
        names
    }

    pub(crate) fn way(&self, from: &Key, to: &Key) -> Option<Way<'_>> {
        let from = self.current(from);
        let to = self.current(to);
        if from == to {
            return Some(Vec::new());
        }
        let goal = self.place(&to)?;
        let way = Search::new(&self.forwards, [self.place(&from)?], Some(goal)).way_to(goal)?;
        Some(way.into_iter().map(|step| Some(&self.migrations[step])).collect())
    }

    /// A way that runs every migration it can. One that converts units must not be skipped because
    /// another, before or after it, was forgotten.
    pub(crate) fn way_with_gaps(&self, from: &Key, to: &Key) -> Way<'_> {
        let mut at = self.current(from);
        let to = self.current(to);
        let mut way = Vec::new();
        loop {
            if let Some(rest) = self.way(&at, &to) {
                return [way, rest].concat();
            }
            let same_class = at.0 == to.0;
            let useful = |key: &Key| {
                if key.0 == to.0 {
                    key.1 <= to.1 && (!same_class || key.1 > at.1)
                } else {
                    !same_class && key.0 == at.0 && key.1 > at.1
                }
            };
            let reached = self.reach(&at).into_iter().filter(useful);
            if let Some(next) = reached.max_by_key(|key| (key.0 == to.0, key.1)) {
                way.extend(self.way(&at, &next).into_iter().flatten());
                at = next;
                continue;
            }
            way.push(None);
            let later =
                self.keys.partition_point(|key| *key <= at)..self.versions_of(at.0.as_str()).end;
            let sources = later.filter(|key| !self.forwards[*key].is_empty());
            match sources.map(|key| &self.keys[key]).find(|key| useful(key)) {
                Some(source) => at = source.clone(),
                None => return way,
            }
        }
    }

    /// The other versions of the same class from which migrations lead to `to`, oldest first.
    pub(crate) fn versions_leading_to(&self, to: &Key) -> Vec<Key> {
        let (older, _) = self.search_older_versions(to);
        older.into_iter().map(|key| self.keys[key].clone()).collect()
    }

    /// Each migration that lies on the way to `to` from an older version of the same class.
    pub(crate) fn migrations_leading_to(&self, to: &Key) -> Vec<&Migration> {
        let (older, mut search) = self.search_older_versions(to);
        let mut migrations = Vec::new();
        for mut at in older {
            // Taking each arrival out ends a way where it joins one that has been listed.
            while let Some(edge) = search.arrivals.remove(&at).and_then(|arrival| arrival.back) {
                migrations.push(&self.migrations[edge.migration]);
                at = edge.other;
            }
        }
        migrations
    }

    /// The places in `keys` of the older versions that lead to `to`, and the search back from it.
    fn search_older_versions(&self, to: &Key) -> (Vec<usize>, Search) {
        let to = self.current(to);
        let Some(end) = self.place(&to) else { return Default::default() };
        let search = Search::new(&self.backwards, [end], None);
        let older = self.versions_of(to.0.as_str()).start..end;
        (older.filter(|key| search.arrivals.contains_key(key)).collect(), search)
    }

    /// Refuses a version that only a later build can have written.
    pub(crate) fn refuse_newer(&self, stored: &Key, wanted: Option<&Key>) -> Result<(), DataError> {
        let name = self.redirected(stored.0.as_str());
        let newest = match wanted {
            Some(wanted) if self.redirected(wanted.0.as_str()) == name => Some(wanted.1),
            _ => self.newest.get(name).copied(),
        };
        match newest {
            Some(newest) if stored.1 > newest => Err(DataError::of(
                DataErrorKind::TooNew,
                format_args!("the save has {stored}, and this build has version {newest}"),
            )),
            _ => Ok(()),
        }
    }

    /// What a nested `class` was stored as, if not as itself. `listed` has the classes in the record,
    /// its own included, and is empty for a value that comes straight from today's type.
    pub(crate) fn stored_as(&self, listed: &[Key], class: Class) -> Option<Key> {
        if listed.is_empty() {
            return None;
        }
        let name = self.redirected(class.name());
        let same = || listed.iter().filter(|key| self.redirected(key.0.as_str()) == name);
        if same().any(|key| key.1 == class.version()) {
            return None;
        }
        let replaced = || {
            let class = class.into();
            let ways = listed.iter().filter_map(|key| Some((self.way(key, &class)?.len(), key)));
            ways.min().map(|(_, key)| key.clone())
        };
        // A type that had no class yet when it was saved counts as version 1.
        let unlisted = || (class.version() > 1).then(|| Key(class.name().into(), 1));
        same().max_by_key(|key| key.1).cloned().or_else(replaced).or_else(unlisted)
    }
}
