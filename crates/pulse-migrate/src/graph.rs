//! The ways between classes and versions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use pulse_format::__codec::{DataErrorExt, printable};
use pulse_format::{Class, ClassName, DataError, DataErrorKind};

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
        write!(f, "`{}` version {}", printable(self.0.as_str()), self.1)
    }
}

/// Migrations to run in order. `None` is a gap that only reinterpretation can cross.
pub(crate) type Way<'a> = Vec<Option<&'a Migration>>;

/// Redirects and migrations, checked. Keys in it have had their redirects followed.
pub(crate) struct Graph {
    /// From each old name to the end of its chain.
    redirects: BTreeMap<ClassName, ClassName>,
    migrations: Vec<Migration>,
    /// For each source, the shortest way to all that it reaches, as places in `migrations`.
    ways: BTreeMap<Key, BTreeMap<Key, Vec<usize>>>,
    /// The highest version that this build knows of each class.
    newest: BTreeMap<ClassName, u32>,
}

impl Graph {
    pub(crate) fn new(
        redirects: &[(ClassName, ClassName)],
        migrations: Vec<Migration>,
        classes: &[Class],
    ) -> Result<Self, MigratorError> {
        let redirects = follow_redirects(redirects)?;
        let mut graph =
            Self { redirects, migrations, ways: BTreeMap::new(), newest: BTreeMap::new() };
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
        for source in BTreeSet::from_iter(edges.iter().map(|(from, _)| from)) {
            let ways = graph.search(source, &edges)?;
            graph.ways.insert(source.clone(), ways);
        }
        Ok(graph)
    }

    fn search(
        &self,
        source: &Key,
        edges: &[(Key, Key)],
    ) -> Result<BTreeMap<Key, Vec<usize>>, MigratorError> {
        let mut ways = BTreeMap::from([(source.clone(), Vec::new())]);
        let mut queue = std::collections::VecDeque::from([source]);
        while let Some(at) = queue.pop_front() {
            for (place, (_, to)) in edges.iter().enumerate().filter(|(_, (from, _))| from == at) {
                let way = [&ways[at][..], &[place]].concat();
                match ways.get(to) {
                    None => {
                        ways.insert(to.clone(), way);
                        queue.push_back(to);
                    }
                    Some(other) if other.len() == way.len() => {
                        let [one, other] = [other, &way].map(|way| {
                            Vec::from_iter(
                                way.iter().map(|step| self.migrations[*step].to_string()),
                            )
                            .join(", then ")
                        });
                        return Err(MigratorError(format!(
                            "two equally short ways lead from {source} to {to}:\n  {one}\n  {other}\n\
                             Remove a migration from one of them"
                        )));
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(ways)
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
        let Some(ways) = self.ways.get(&from) else { return vec![from] };
        let mut reached = Vec::from_iter(ways);
        reached.sort_by_key(|(_, way)| way.len());
        reached.into_iter().map(|(key, _)| key.clone()).collect()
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

    pub(crate) fn names_leading_to(&self, name: &ClassName) -> BTreeSet<ClassName> {
        let target = self.redirected(name.as_str());
        let sources = self.ways.iter().filter(|(_, ways)| ways.keys().any(|key| key.0 == target));
        let mut names =
            BTreeSet::from_iter(sources.map(|(key, _)| key.0.clone()).chain([target.into()]));
        let former = self.redirects.iter().filter(|(_, new)| names.contains(*new));
        names.extend(Vec::from_iter(former.map(|(old, _)| old.clone())));
        names
    }

    pub(crate) fn way(&self, from: &Key, to: &Key) -> Option<Way<'_>> {
        let (from, to) = (self.current(from), self.current(to));
        let way = if from == to { &[][..] } else { self.ways.get(&from)?.get(&to)? };
        Some(way.iter().map(|step| Some(&self.migrations[*step])).collect())
    }

    /// A way that runs every migration it can. One that converts units must not be skipped because
    /// another, before or after it, was forgotten.
    pub(crate) fn way_with_gaps(&self, from: &Key, to: &Key) -> Way<'_> {
        let (mut at, to, mut way) = (self.current(from), self.current(to), Vec::new());
        loop {
            if let Some(rest) = self.way(&at, &to) {
                return [way, rest].concat();
            }
            let same_class = at.0 == to.0;
            let useful = |key: &Key| match key.0 == to.0 {
                true => key.1 <= to.1 && (!same_class || key.1 > at.1),
                false => !same_class && key.0 == at.0 && key.1 > at.1,
            };
            let reached = self.reach(&at).into_iter().filter(useful);
            if let Some(next) = reached.max_by_key(|key| (key.0 == to.0, key.1)) {
                way.extend(self.way(&at, &next).into_iter().flatten());
                at = next;
                continue;
            }
            way.push(None);
            match self.ways.keys().find(|key| key.0 == at.0 && useful(key)) {
                Some(source) => at = source.clone(),
                None => return way,
            }
        }
    }

    /// The other versions of the same class from which migrations lead to `to`, oldest first.
    pub(crate) fn versions_leading_to(&self, to: &Key) -> Vec<Key> {
        let to = self.current(to);
        let older = self.ways.range(Key(to.0.clone(), 0)..to.clone());
        older.filter(|(_, ways)| ways.contains_key(&to)).map(|(from, _)| from.clone()).collect()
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

/// From each old name to the end of its chain.
pub(crate) fn follow_redirects<N: Clone + Ord + fmt::Display>(
    redirects: &[(N, N)],
) -> Result<BTreeMap<N, N>, MigratorError> {
    let mut next = BTreeMap::new();
    for (old, new) in redirects {
        if let Some(other) = next.insert(old, new).filter(|other| *other != new) {
            return Err(MigratorError(format!(
                "`{old}` is redirected to both `{other}` and `{new}`; keep one"
            )));
        }
    }
    let end = |old: &N| {
        let (mut chain, mut at) = (vec![old], old);
        while let Some(new) = next.get(at) {
            let looped = chain.contains(new);
            chain.push(new);
            if looped {
                let chain = Vec::from_iter(chain.iter().map(ToString::to_string)).join("` to `");
                return Err(MigratorError(format!(
                    "the redirects from `{chain}` form a loop; remove one"
                )));
            }
            at = new;
        }
        Ok((old.clone(), at.clone()))
    };
    next.keys().copied().map(end).collect()
}
