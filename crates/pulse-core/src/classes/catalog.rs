//! Which of this build's classes can read a stored one.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use pulse_format::{Class, ClassName, Layout, Role};
use pulse_migrate::__private::UNTOUCHED;
use pulse_migrate::Migrator;

use super::ClassId;
use super::decode::Decode;
use crate::base::Label;

/// A record lists the part classes that its build knew. Under this prefix, it also lists the model
/// classes that the factories of that build could give.
const MODEL_HINT: &str = "pulse.model:";

pub(super) fn hint_for(model: &str) -> ClassName {
    format!("{MODEL_HINT}{model}").into()
}

/// Whether an entry in such a list is a part class, and no such hint, label or other note.
pub(crate) fn names_a_part(known: &ClassName) -> bool {
    ![MODEL_HINT, UNTOUCHED].iter().any(|prefix| known.as_str().starts_with(prefix))
        && !Label::is_entry(known)
}

/// What a column's values are to this build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Model(ClassId),
    /// A place in the registry's list of parts.
    Part(usize),
    /// A built-in model, which is stored as a part beside a model of the game's own.
    BesideModel(ClassId),
}

impl Purpose {
    pub(crate) fn model(self) -> Option<ClassId> {
        match self {
            Self::Model(class) => Some(class),
            Self::Part(_) | Self::BesideModel(_) => None,
        }
    }
}

/// A model or part class, and the way to decode values as its type.
#[derive(Clone, Copy)]
pub(crate) struct ClassReader {
    pub(crate) purpose: Purpose,
    pub(crate) class: Class,
    pub(super) decode: Decode,
}

impl ClassReader {
    pub(super) fn new(purpose: Purpose, class: Class, decode: Decode) -> Self {
        Self { purpose, class, decode }
    }
}

/// By name and version.
type Readers = HashMap<ClassName, BTreeMap<u32, ClassReader>>;

/// The classes that this build can decode, apart from the host's types so that it can cross threads.
#[derive(Clone)]
pub(crate) struct Catalog {
    migrator: Migrator,
    models: Readers,
    parts: Readers,
}

impl Catalog {
    pub(super) fn new(migrator: Migrator) -> Self {
        Self { migrator, models: HashMap::default(), parts: HashMap::default() }
    }

    pub(crate) fn migrator(&self) -> &Migrator {
        &self.migrator
    }

    pub(super) fn set_migrator(&mut self, migrator: Migrator) {
        self.migrator = migrator;
    }

    pub(super) fn add(&mut self, purpose: Purpose, class: Class, decode: Decode) {
        let readers = match purpose {
            Purpose::Model(_) => &mut self.models,
            Purpose::Part(_) | Purpose::BesideModel(_) => &mut self.parts,
        };
        let versions = readers.entry(class.name().into()).or_default();
        versions.insert(class.version(), ClassReader::new(purpose, class, decode));
    }

    /// The highest version of a model class.
    pub(super) fn model_named(&self, name: &str) -> Option<ClassId> {
        self.newest(Role::Model, name)?.purpose.model()
    }

    /// The stored part classes that this build reads, former names included. A capture lists them
    /// as known, and so replaces such parts of an earlier record and carries the others along.
    pub(super) fn known_parts(&self) -> BTreeSet<ClassName> {
        let names = self.parts.keys().filter(|name| !self.is_beside_model(name));
        names.flat_map(|name| self.migrator.names_leading_to(name)).collect()
    }

    pub(crate) fn is_beside_model(&self, part: &ClassName) -> bool {
        let reader = self.newest(Role::Part, part.as_str());
        reader.is_some_and(|reader| matches!(reader.purpose, Purpose::BesideModel(_)))
    }

    /// Whether the build that listed `known` would have saved this part.
    pub(crate) fn knew_part(&self, known: &[ClassName], part: Class) -> bool {
        let is_it = |name: &ClassName| *name == part.name() || !self.parts.contains_key(name);
        let names = self.migrator.names_leading_to(&part.name().into());
        names.iter().any(|name| is_it(name) && known.contains(name))
    }

    fn readers(&self, role: Role) -> &Readers {
        if role == Role::Model { &self.models } else { &self.parts }
    }

    fn newest(&self, role: Role, name: &str) -> Option<ClassReader> {
        self.readers(role).get(name)?.values().next_back().copied()
    }

    /// The classes that a layout leads to, nearest first. Only a model can have several, since its
    /// object decides. With no complete way, it is the class that such a way should lead to.
    pub(super) fn readers_for(&self, role: Role, layout: &Layout) -> Vec<ClassReader> {
        let reached = self.migrator.leads_to(layout.class(), layout.version());
        let newest = |name: &ClassName| self.newest(role, name.as_str());
        let arrived = reached.iter().filter_map(|(name, version)| {
            newest(name).filter(|reader| reader.class.version() == *version)
        });
        let most = if role == Role::Model { usize::MAX } else { 1 };
        let mut readers = Vec::from_iter(arrived.take(most));
        if readers.is_empty() {
            let later = || {
                let leads = |name: &&ClassName| {
                    self.migrator.names_leading_to(name).contains(layout.class())
                };
                newest(self.readers(role).keys().filter(leads).min()?)
            };
            readers.extend(reached.iter().find_map(|(name, _)| newest(name)).or_else(later));
        }
        readers
    }

    /// The type of the very class and version that a layout has, if this build still has one.
    pub(crate) fn own_reader(&self, role: Role, layout: &Layout) -> Option<ClassReader> {
        let redirected =
            self.migrator.leads_to(layout.class(), layout.version()).into_iter().next();
        let mut names = redirected.iter().map(|(name, _)| name).chain([layout.class()]);
        names.find_map(|name| self.readers(role).get(name)?.get(&layout.version()).copied())
    }
}
