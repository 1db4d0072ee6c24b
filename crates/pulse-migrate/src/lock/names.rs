//! The names that saves depend on, and the patches that have shipped, as a lock lists them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use super::text::{escape, key_words, parse_key, unescape};
use super::{order, ways};
use crate::graph::Key;
use crate::name::Sort;
use crate::patch::History;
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
    /// The marks of the redirects, discards and patches, in the order in which they have shipped.
    pub(super) patches: Vec<String>,
    /// Those whose place in that order does not matter, by a line that the game has written.
    pub(super) independent: BTreeSet<String>,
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
    pub(super) fn is_key_of_class(&self) -> bool {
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
        for mark in &self.patches {
            writeln!(f, "patch {}", escape(mark))?;
        }
        self.independent.iter().try_for_each(|mark| writeln!(f, "independent {}", escape(mark)))
    }
}

impl Names {
    /// Gives `None` if the line is not one of this section.
    pub(super) fn parse_line(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["patch", mark] => self.patches.push(unescape(mark)?),
            ["independent", mark] => {
                self.independent.insert(unescape(mark)?);
            }
            ["former", ref words @ ..] => {
                self.shipped.entry(Name::parse(words)?).or_insert(false);
            }
            _ => {
                self.shipped.insert(Name::parse(words)?, true);
            }
        }
        Some(())
    }

    /// Brings it up to date, and says what that has changed.
    pub(super) fn update(&mut self, today: &BTreeSet<Name>, history: &History) -> Vec<String> {
        let mut changes = Vec::new();
        for (name, is_current) in &mut self.shipped {
            if *is_current && !today.contains(name) {
                *is_current = false;
                changes.push(format!("that the {name} has gone"));
            }
        }
        for name in today {
            let was_current = self.shipped.insert(name.clone(), true);
            if was_current != Some(true) {
                changes.push(format!("the {name}"));
            }
        }
        for step in history.without(&self.patches.iter().cloned().collect()) {
            changes.push(format!("the patch `{}`", step.mark));
            self.patches.push(step.mark.clone());
        }
        changes
    }

    /// What is wrong with each line, and how to put it right.
    pub(super) fn failures(&self, migrator: &Migrator, today: &BTreeSet<Name>) -> Vec<String> {
        let failures = order::failures(self, &migrator.shared.history);
        // Where a name leads depends on the order, so any advice about it would be premature.
        if failures.is_empty() { ways::failures(self, migrator, today) } else { failures }
    }
}
