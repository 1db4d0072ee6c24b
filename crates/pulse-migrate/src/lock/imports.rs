//! The types that importers read. A format such as bincode has no names, so a change that a Pulse save
//! would not notice, as of the order of two fields, has it read wrong numbers in silence.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use pulse_format::{Class, SaveId, Value};

use super::outline::Outline;
use super::text::{key_words, parse_key};
use super::today::Today;
use crate::OldSaves;
use crate::graph::Key;

/// Each imported class, with a digest of all that its type has and of the order of that, and
/// with one for each of its samples.
#[derive(Clone, Debug, Default)]
pub(super) struct Imports(BTreeSet<(Key, SaveId)>);

impl Imports {
    pub(super) fn of(importers: &[OldSaves], today: &Today) -> Self {
        let mut digests = BTreeSet::new();
        for class in importers.iter().map(|it| it.class) {
            digests.insert((class.into(), digest(class, today)));
            let samples = today.sample_values(class);
            digests.extend(samples.map(|sample| (class.into(), digest_of_sample(sample))));
        }
        Self(digests)
    }

    /// Gives `None` if the words are not those of such a line.
    pub(super) fn parse_line(&mut self, words: &[&str]) -> Option<()> {
        let [class, version, digest] = words else { return None };
        self.0.insert((parse_key(class, version)?, digest.parse().ok()?));
        Some(())
    }

    pub(super) fn failures(&self, today: &Self) -> Vec<String> {
        let describe = |(key, _): &(Key, SaveId)| {
            if today.0.iter().any(|(it, _)| it == key) {
                format!(
                    "The type that is imported as {key} has changed, or a type inside it has. The old files \
                 have not, so they would be misread.\nGive the importer its own copy of those types as \
                 they were, down to the order of fields and variants, and migrate from that.\n"
                )
            } else {
                format!(
                    "An importer of {key} has shipped, and the game no longer has it.\nPut it back, with the \
                 type as it was: a player can still come with such a file.\n"
                )
            }
        };
        let mut failures = Vec::from_iter(self.0.difference(&today.0).map(describe));
        failures.dedup();
        failures
    }

    /// Says what it has added.
    pub(super) fn add(&mut self, today: Self) -> Vec<String> {
        let mut added = Vec::new();
        for (key, digest) in today.0 {
            if self.0.insert((key.clone(), digest)) {
                added.push(format!("the importer of {key}"));
            }
        }
        added.dedup();
        added
    }
}

impl Display for Imports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(key, digest)| writeln!(f, "imported {} {digest}", key_words(key)))
    }
}

fn digest(class: Class, today: &Today) -> SaveId {
    let mut lines = BTreeSet::new();
    let mut seen = Vec::new();
    let mut waiting = vec![class];
    while let Some(class) = waiting.pop() {
        if seen.contains(&class) {
            continue;
        }
        seen.push(class);
        let trace = today.trace(class);
        let (outline, findings) = Outline::of(&trace);
        outline.flatten(class.name(), &mut lines);
        lines.extend(trace.places().map(|(_, place)| place.names().join(" ")));
        waiting.extend(findings.nested);
    }
    SaveId::from_name(&Vec::from_iter(lines).join("\n"))
}

/// Tracing cannot see inside a trait object, so the order of its fields is taken from a sample.
fn digest_of_sample(sample: &Value) -> SaveId {
    let mut lines = BTreeSet::new();
    let mut waiting = vec![sample];
    while let Some(value) = waiting.pop() {
        match value {
            Value::Struct(fields) => {
                lines.insert(Vec::from_iter(fields.iter().map(|(name, _)| name)).join(" "));
                waiting.extend(fields.iter().map(|(_, field)| field));
            }
            Value::Option(Some(inner)) | Value::Variant(_, inner) => waiting.push(inner),
            Value::List(items) => waiting.extend(items),
            Value::Map(entries) => waiting.extend(entries.iter().flat_map(|(key, it)| [key, it])),
            _ => {}
        }
    }
    SaveId::from_name(&Vec::from_iter(lines).join("\n"))
}
