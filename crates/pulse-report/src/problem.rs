//! What went wrong, and the merging that keeps the list of it short.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_EXAMPLES: usize = 5;
/// Bounds a report even when each object fails with a message of its own.
const MAX_PER_KIND_AND_CLASS: usize = 100;

/// What sort of problem it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// The save holds a class that this build lacks.
    UnknownClass,
    /// The save holds a kind of object that has no spawner.
    UnknownKind,
    /// The save holds a static model that this build lacks.
    UnknownStatic,
    /// The save holds a placed object that its level no longer places.
    NotPlaced,
    /// A reference points at something that is not saved, or is gone.
    DanglingReference,
    /// A scope went away before it was captured.
    ScopeVanished,
    /// Objects belong to a scope that has no root in the world.
    ScopeWithoutRoot,
    /// Something could not be put back as it is in a fresh level.
    NotReset,
    /// A record does not fit today's type.
    Mismatch,
    /// A model's hook returned an error.
    HookFailed,
    /// A model stayed pending for too long.
    Timeout,
    /// The slot was damaged, and its backup was read.
    Recovered,
    /// A file that may be newer than the loaded one could not be used.
    PassedOver,
    /// Two devices have both played on from one save.
    Conflict,
    /// A file was moved out of the way so that it would not be overwritten.
    SetAside,
    /// Anything else, including a kind that only a later release knows.
    #[serde(other)]
    Other,
}

impl fmt::Display for ProblemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UnknownClass => "unknown class",
            Self::UnknownKind => "unknown kind",
            Self::UnknownStatic => "unknown static model",
            Self::DanglingReference => "dangling reference",
            Self::ScopeVanished => "scope vanished",
            Self::ScopeWithoutRoot => "scope without root",
            Self::NotPlaced => "not placed",
            Self::NotReset => "not reset",
            Self::Mismatch => "mismatch",
            Self::HookFailed => "hook failed",
            Self::Timeout => "timeout",
            Self::Recovered => "recovered",
            Self::PassedOver => "passed over",
            Self::Conflict => "conflict",
            Self::SetAside => "set aside",
            Self::Other => "other",
        })
    }
}

/// Something that went wrong, once or many times.
///
/// Problems that agree in kind, class, field and message become one. So name the object with
/// [`with_object`](Self::with_object), and not in the message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    kind: ProblemKind,
    message: String,
    class: Option<String>,
    field: Option<String>,
    count: u64,
    objects: Vec<String>,
}

impl Problem {
    /// A problem that occurred once.
    pub fn new(kind: ProblemKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message, class: None, field: None, count: 1, objects: Vec::new() }
    }

    /// Names an object that it occurred on. The first five are kept.
    #[must_use]
    pub fn with_object(mut self, id: impl fmt::Display) -> Self {
        self.add_example(id.to_string());
        self
    }

    /// Names the class that it concerns.
    #[must_use]
    pub fn with_class(mut self, class: impl Into<String>) -> Self {
        self.class = Some(class.into());
        self
    }

    /// Names the path of the field that it concerns.
    #[must_use]
    pub fn with_field(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }

    /// Says how often it occurred, for a caller that has counted already.
    #[must_use]
    pub fn with_count(mut self, count: u64) -> Self {
        self.count = count;
        self
    }

    /// What sort of problem it is.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// What happened, in words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The class that it concerns.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    /// The path of the field that it concerns.
    pub fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// How often it occurred.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The ids of the first five objects that it occurred on.
    pub fn objects(&self) -> &[String] {
        &self.objects
    }

    fn add_example(&mut self, id: String) {
        if self.objects.len() < MAX_EXAMPLES && !self.objects.contains(&id) {
            self.objects.push(id);
        }
    }

    fn absorb(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        for id in other.objects {
            self.add_example(id);
        }
    }
}

/// The problems of an operation that is still running.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProblemList(BTreeMap<(ProblemKind, Option<String>), Vec<Problem>>);

impl ProblemList {
    pub(crate) fn add(&mut self, problem: Problem) {
        let group = self.0.entry((problem.kind, problem.class.clone())).or_default();
        let equal =
            |known: &Problem| known.message == problem.message && known.field == problem.field;
        if let Some(known) = group.iter_mut().find(|known| equal(known)) {
            known.absorb(problem);
        } else if group.len() < MAX_PER_KIND_AND_CLASS {
            group.push(problem);
        } else if let Some(rest) = group.get_mut(MAX_PER_KIND_AND_CLASS) {
            rest.absorb(problem);
        } else {
            let message = "further problems of this kind, with other messages or fields".into();
            group.push(Problem { message, field: None, ..problem });
        }
    }

    pub(crate) fn into_vec(self) -> Vec<Problem> {
        self.0.into_values().flatten().collect()
    }
}
