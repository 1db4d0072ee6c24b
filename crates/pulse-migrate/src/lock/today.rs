//! The classes of this build, as the lock would hold them.

use std::collections::BTreeMap;

use pulse_format::{Class, Value};

use super::habits::{self, Habits};
use super::notes::Note;
use super::outline::Outline;
use super::sample::Sample;
use super::text::{Entry, Lock};
use crate::graph::{Graph, Key};
use crate::trace::Trace;

pub(super) struct Today {
    /// The newest version of each class, and all that those hold, by their names after redirects.
    pub(super) classes: BTreeMap<Key, Class>,
    pub(super) entries: Vec<Entry>,
    /// Each class and path that tracing could not see, and whether a sample reaches it.
    pub(super) unseen: Vec<(Class, String, bool)>,
    values: Vec<(Class, Value)>,
}

impl Today {
    pub(super) fn new(
        graph: &Graph,
        classes: &[Class],
        samples: &[(Class, Sample)],
    ) -> Result<Self, String> {
        let key = |class: &Class| graph.current(&(*class).into());
        let mut newest = classes.to_vec();
        newest.retain(|class| {
            !classes
                .iter()
                .map(key)
                .any(|other| other.0 == key(class).0 && other.1 > class.version())
        });
        // A type that is kept under a class's old name gives way to the one under its new name.
        let redirected = |class: &Class| key(class).0 != class.name();
        let mut waiting = newest.clone();
        waiting.retain(|class| {
            !redirected(class) || !newest.iter().any(|x| !redirected(x) && key(x) == key(class))
        });

        let values = samples.iter().map(|(class, sample)| (*class, sample.value.clone())).collect();
        let mut today =
            Self { classes: BTreeMap::new(), entries: Vec::new(), unseen: Vec::new(), values };
        while let Some(class) = waiting.pop() {
            match today.classes.insert(key(&class), class) {
                Some(other) if other == class => continue,
                Some(other) => {
                    let one = class.type_name();
                    let other = other.type_name();
                    return Err(format!(
                        "`{one}` and `{other}` are both {class}; give one another name or version"
                    ));
                }
                None => {}
            }
            let trace = today.trace(class);
            let (outline, findings) = Outline::of(&trace);
            waiting.extend(findings.nested);
            today
                .unseen
                .extend(findings.unseen.into_iter().map(|(path, sampled)| (class, path, sampled)));
            let samples =
                samples.iter().filter(|(of, _)| *of == class).map(|(_, sample)| sample.clone());
            let samples = Vec::from_iter(samples);
            let mut notes = Habits::of(class, &trace, false);
            notes.extend(samples.iter().filter_map(|sample| habits::sparse(class, sample)));
            today.entries.push(Entry { key: class.into(), line: None, outline, samples, notes });
        }
        today.entries.sort_by(|a, b| a.key.cmp(&b.key));
        today.unseen.sort_by_key(|(class, ..)| Key::from(*class));
        Ok(today)
    }

    /// Marks a lock as one that has notes, and keeps what its lack of them has said so far.
    pub(super) fn raise_format(&self, lock: &mut Lock) {
        lock.is_format_2 = true;
        for class in self.classes.values().filter(|it| self.trace(**it).wrapped().next().is_some())
        {
            for entry in lock.entries.iter_mut().filter(|entry| entry.key.0 == class.name()) {
                entry.notes.push(Note::Unlisted);
            }
        }
    }

    pub(super) fn sample_values(&self, class: Class) -> impl Iterator<Item = &Value> {
        self.values.iter().filter(move |(of, _)| *of == class).map(|(_, value)| value)
    }

    pub(super) fn trace(&self, class: Class) -> Trace {
        Trace::new(class, &self.values)
    }

    /// The classes of today that a stored one leads to.
    pub(super) fn reached(&self, graph: &Graph, stored: &Key) -> Vec<Class> {
        graph.reach(stored).iter().filter_map(|key| self.classes.get(key).copied()).collect()
    }

    /// The newest class of today that has the name of a stored one, or of one that it leads to.
    pub(super) fn namesake(&self, graph: &Graph, stored: &Key) -> Option<Class> {
        let named = |Key(name, _): &Key| self.classes.iter().rev().find(|(key, _)| key.0 == *name);
        graph.reach(stored).iter().find_map(named).map(|(_, class)| *class)
    }
}
