//! The names that saves depend on, and whether each that has shipped still leads somewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use super::text::{escape, key_words, parse_key, unescape};
use crate::graph::{Graph, Key};
use crate::name::Sort;
use crate::patch::{Patches, Renaming, Trigger};
use crate::{Migrator, SavedName};

/// A kind, a scope, a tag or an object; or with its class, a part or a static model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    pub(super) name: SavedName,
    pub(super) class: Option<Key>,
}

/// That section of a lock.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    /// Each that has shipped, and whether the game still had it at the last update.
    pub(super) shipped: BTreeMap<Name, bool>,
    patches: BTreeSet<String>,
}

impl Name {
    pub(super) fn part(class: Key) -> Self {
        Self { name: SavedName::class(class.0.as_str()), class: Some(class) }
    }

    fn words(&self) -> String {
        let text = escape(self.name.as_str());
        match (&self.class, self.name.sort) {
            (Some(class), Sort::Class) => format!("part {}", key_words(class)),
            (Some(class), _) => format!("key {text} {}", key_words(class)),
            (None, sort) => format!("named {} {text}", sort.word()),
        }
    }

    fn parse(words: &[&str]) -> Option<Self> {
        Some(match *words {
            ["part", class, version] => Self::part(parse_key(class, version)?),
            ["key", key, class, version] => Self {
                name: SavedName::key(unescape(key)?),
                class: Some(parse_key(class, version)?),
            },
            ["named", sort, text] => {
                Self { name: Sort::from_word(sort)?.named(&unescape(text)?), class: None }
            }
            _ => return None,
        })
    }

    /// Whether it is a key that changes with its class, as on Bevy every resource's does.
    fn is_key_of_class(&self) -> bool {
        self.name.sort == Sort::Key && self.class.as_ref().is_some_and(|it| it.0 == *self.name.text)
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.class, self.name.sort) {
            (Some(class), Sort::Class) => write!(f, "part {class}"),
            (Some(class), _) => write!(f, "static model {:?} of {class}", self.name.text),
            (None, _) => self.name.fmt(f),
        }
    }
}

impl Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.shipped.is_empty() || !self.patches.is_empty() {
            writeln!(f)?;
        }
        for (name, is_current) in &self.shipped {
            writeln!(f, "{}{}", if *is_current { "" } else { "former " }, name.words())?;
        }
        self.patches.iter().try_for_each(|patch| writeln!(f, "patch {}", escape(patch)))
    }
}

impl Names {
    /// Gives `None` if the line is not one of this section.
    pub(super) fn parse_line(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["patch", name] => _ = self.patches.insert(unescape(name)?),
            ["former", ref words @ ..] => {
                _ = self.shipped.entry(Name::parse(words)?).or_insert(false)
            }
            _ => _ = self.shipped.insert(Name::parse(words)?, true),
        }
        Some(())
    }

    /// Brings it up to date, and says what that has changed.
    pub(super) fn update(&mut self, today: &BTreeSet<Name>, patches: &Patches) -> Vec<String> {
        let mut changes = Vec::new();
        for (name, is_current) in &mut self.shipped {
            if *is_current && !today.contains(name) {
                *is_current = false;
                changes.push(format!("that the {name} has gone"));
            }
        }
        let new =
            today.iter().filter(|name| self.shipped.insert((*name).clone(), true) != Some(true));
        changes.extend(new.map(|name| format!("the {name}")));
        let new = patches.marks().filter(|mark| self.patches.insert(mark.clone()));
        changes.extend(new.map(|mark| format!("the patch `{mark}`")));
        changes
    }

    /// What is wrong with each line, and how to put it right.
    pub(super) fn failures(&self, migrator: &Migrator, today: &BTreeSet<Name>) -> Vec<String> {
        let all = &migrator.shared.patches;
        let marks = BTreeSet::from_iter(all.marks());
        let mut failures = Vec::from_iter(self.patches.difference(&marks).map(|mark| {
            format!(
                "The patch `{}` has shipped, and the game no longer has it.\n\
                 Put it back: a player can still come with a save from before it.\n",
                mark.escape_debug().to_string().replace("\\\"", "\"")
            )
        }));

        // A save that holds a name of the last update has had the patches of that time already.
        let graph = &migrator.shared.graph;
        let new = all.without(&self.patches);
        let (for_former, for_current) =
            (Ways::new(graph, all, today), Ways::new(graph, &new, today));
        let mut taken = BTreeMap::new();
        for (name, is_current) in &self.shipped {
            let ways = if *is_current { &for_current } else { &for_former };
            if ways.is_patched(name) {
                continue;
            }
            let ends = ways.ends(name);
            if ends.is_empty() {
                failures.push(ways.describe_dead_end(name));
            }
            let holds_state = name.class.is_some() || name.name.sort == Sort::Object;
            for end in ends.into_iter().filter(|_| *is_current && holds_state) {
                let other = taken.insert(&end.name, name).filter(|other| other.name != name.name);
                failures.extend(other.map(|other| describe_merge(other, name, end)));
            }
        }
        failures
    }
}

/// What becomes of names under some patches.
struct Ways<'a> {
    graph: &'a Graph,
    patches: &'a Patches,
    renaming: Renaming,
    today: &'a BTreeSet<Name>,
}

impl<'a> Ways<'a> {
    fn new(graph: &'a Graph, patches: &'a Patches, today: &'a BTreeSet<Name>) -> Self {
        // The builder has checked the redirects.
        let renaming = Renaming::new(&patches.redirects).unwrap_or_default();
        Self { graph, patches, renaming, today }
    }

    fn leads_to(&self, name: &Name, class: &Key) -> bool {
        name.class.as_ref().is_some_and(|stored| self.graph.way(stored, class).is_some())
    }

    /// Whether a patch takes it or it is discarded, so that it needs no place in today's game.
    fn is_patched(&self, name: &Name) -> bool {
        let is_it = |other: &SavedName| self.renaming.name(other) == self.renaming.name(&name.name);
        let is_discarded = |discarded: &SavedName| {
            let has_class = |stored: &Key| {
                let class = self.graph.redirected(discarded.as_str());
                self.graph.reach(stored).iter().any(|key| key.0 == class)
            };
            is_it(discarded) || discarded.is_class() && name.class.as_ref().is_some_and(has_class)
        };
        self.patches.discards.iter().any(is_discarded)
            || self.patches.patches.iter().any(|patch| match &patch.trigger {
                Trigger::Everything => false,
                Trigger::Name(other) => is_it(other),
                Trigger::Part(old) => {
                    name.name.is_class() && self.leads_to(name, &old.class.into())
                }
                Trigger::Static(key, old) => {
                    let follows_class = name.is_key_of_class() && key.text == old.class.name();
                    (is_it(key) || follows_class) && self.leads_to(name, &old.class.into())
                }
            })
    }

    /// The names of today that get what a save has under this one.
    fn ends(&self, name: &Name) -> Vec<&'a Name> {
        let renamed = self.renaming.name(&name.name);
        let today = self.today.iter();
        let fits = |other: &&Name| other.class.as_ref().is_some_and(|it| self.leads_to(name, it));
        match &name.class {
            None => today.filter(|other| other.name == *renamed).collect(),
            Some(stored) if name.name.is_class() => {
                let part = |key: &Key| self.today.get(&Name::part(key.clone()));
                let ends = self.graph.first_on_each_way(stored, |key| part(key).is_some());
                ends.iter().filter_map(part).collect()
            }
            Some(_) if today.clone().any(|other| other.name == *renamed) => {
                today.filter(|other| other.name == *renamed).filter(fits).collect()
            }
            Some(_) if name.is_key_of_class() => {
                today.filter(|other| other.is_key_of_class()).filter(fits).take(1).collect()
            }
            Some(_) => Vec::new(),
        }
    }

    fn describe_dead_end(&self, shipped: &Name) -> String {
        let name = self.renaming.name(&shipped.name);
        let rust = name.to_rust();
        let namesake = self.today.iter().find(|other| other.name == *name);
        if let Some(class) = namesake.and_then(|other| other.class.as_ref()) {
            return format!(
                "The {shipped} has shipped, and no migration leads from there to {class}. Add one.\n"
            );
        }
        let (loss, patch) = match name.sort {
            Sort::Class => (
                "it is no longer registered, so no object would get it",
                "SavePatch::part(\"what it does\", |old: OldType, object| ...)".to_owned(),
            ),
            Sort::Key => (
                "no static model would get its value now",
                format!(
                    "SavePatch::static_model(\"what it does\", {:?}, |old: OldType, statics| ...)",
                    name.text
                ),
            ),
            sort => (
                if sort == Sort::Kind {
                    "it has no spawner now"
                } else {
                    "the game no longer has it"
                },
                format!("SavePatch::named(\"what it does\", {rust}, |object| ...)"),
            ),
        };
        format!(
            "The {shipped} has shipped, and {loss}. Bring it back, or add one of these to the builder:\n    \
             .redirect({rust}, \"its new name\")\n    .patch({patch})\n    .discard({rust})\n"
        )
    }
}

fn describe_merge(one: &Name, other: &Name, end: &Name) -> String {
    let loser = if one.name == end.name { other } else { one };
    format!(
        "The {one} and the {other} have shipped together, and both lead to the {end}, so one of them \
         would be lost.\nMerge them with a `SavePatch`, or add this to the builder in place of the \
         redirect or migration:\n    .discard({})\n",
        loser.name.to_rust()
    )
}
