//! The names that a save depends on, and that a patch may change.

use std::fmt;

use pulse_format::{ClassName, SaveId};

/// A name in a save, to [redirect](crate::MigratorBuilder::redirect) or
/// [discard](crate::MigratorBuilder::discard). Plain text stands for a class.
///
/// ```
/// use pulse_migrate::{Migrator, SavedName};
///
/// let migrator = Migrator::builder()
///     .redirect("game.Box", "game.Chest")
///     .redirect(SavedName::kind("wolf"), "hound")
///     .discard(SavedName::scope("old_mine"))
///     .build()?;
/// # Ok::<(), pulse_migrate::MigratorError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SavedName {
    pub(crate) sort: Sort,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sort {
    Class,
    Kind,
    Scope,
    Tag,
    Key,
    Object,
}

impl Sort {
    const ALL: [Self; 6] =
        [Self::Class, Self::Kind, Self::Scope, Self::Tag, Self::Key, Self::Object];

    /// What a lock and a message call it. Its constructor has the same name.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::Kind => "kind",
            Self::Scope => "scope",
            Self::Tag => "tag",
            Self::Key => "key",
            Self::Object => "object",
        }
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|sort| sort.word() == word)
    }

    pub(crate) fn named(self, text: &str) -> SavedName {
        SavedName { sort: self, text: text.to_owned() }
    }
}

/// What stands between the name of an object and that of one inside it.
const INSIDE: &str = " > ";

impl SavedName {
    /// The class of a part, a model or a value.
    pub fn class(name: impl AsRef<str>) -> Self {
        Sort::Class.named(name.as_ref())
    }

    /// A kind of object, which selects its spawner.
    pub fn kind(name: impl AsRef<str>) -> Self {
        Sort::Kind.named(name.as_ref())
    }

    /// A scope, with its root.
    pub fn scope(name: impl AsRef<str>) -> Self {
        Sort::Scope.named(name.as_ref())
    }

    /// A tag on objects.
    pub fn tag(name: impl AsRef<str>) -> Self {
        Sort::Tag.named(name.as_ref())
    }

    /// The key of a static model or of plain data.
    pub fn key(name: impl AsRef<str>) -> Self {
        Sort::Key.named(name.as_ref())
    }

    /// An object, by the name that its id comes from or by that id as text.
    ///
    /// `"cart > wheel"` is the object `wheel` inside `cart`, and `"pulse.Scope > cellar"` is the root
    /// of the scope `cellar`.
    pub fn object(name: impl AsRef<str>) -> Self {
        Sort::Object.named(name.as_ref())
    }

    /// The name itself.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it is the name of a class.
    #[doc(hidden)]
    pub fn is_class(&self) -> bool {
        self.sort == Sort::Class
    }

    /// The id of an object, or of a scope's root.
    pub(crate) fn id(&self) -> Option<SaveId> {
        match self.sort {
            Sort::Scope => Some(SaveId::of_scope_root(&self.text)),
            Sort::Object => {
                let mut names = self.text.split(INSIDE);
                let outer = names.next()?;
                let outer = outer.parse().unwrap_or_else(|_| SaveId::from_name(outer));
                Some(names.fold(outer, SaveId::child))
            }
            _ => None,
        }
    }

    /// The Rust that makes it, for a message to offer.
    pub(crate) fn to_rust(&self) -> String {
        format!("SavedName::{}({:?})", self.sort.word(), self.text)
    }
}

impl<T: Into<ClassName>> From<T> for SavedName {
    fn from(class: T) -> Self {
        Self::class(class.into().as_str())
    }
}

/// As in `kind "wolf"`.
impl fmt::Display for SavedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.sort.word(), self.text)
    }
}
