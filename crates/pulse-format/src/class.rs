//! Classes: the name and version under which a Rust type is stored.

use std::any::{TypeId, type_name};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::codec::hidden::Contents;
use crate::codec::notes::Notes;
use crate::codec::probe::{self, Probe, Turn};
use crate::codec::signature::Declaration;
use crate::codec::upgrade::{self, Reading, Upgrade};
use crate::codec::written::Written;
use crate::{DataError, Limits, Value, copy_by_serde};

/// A serde type with a class name and a version. Derive it.
///
/// The name is written out, never taken from the Rust path, so moving or renaming the type cannot
/// break a save. Raise the version when old values need a migration.
///
/// ```
/// # use pulse_format::SaveData;
/// # use serde::{Deserialize, Serialize};
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.Health", version = 2)]
/// struct Health(u32);
///
/// assert_eq!((Health::CLASS, Health::VERSION), ("game.Health", 2));
/// ```
///
/// The derive also registers the class at link time, which is how its version is tracked when it
/// is held inside another type. A hand-written impl is versioned only at the top of a record.
#[diagnostic::on_unimplemented(
    note = "add `#[derive(Serialize, Deserialize, SaveData)]` and `#[save(class = \"game.Name\")]` to `{Self}`"
)]
pub trait SaveData: Serialize + DeserializeOwned + 'static {
    /// The name under which the type is stored.
    const CLASS: &'static str;

    /// The version of the class that this type is.
    const VERSION: u32 = 1;

    /// Moves the fields that are never saved out of `previous`, which this freshly loaded value
    /// replaces. The derive does so for `#[serde(skip)]` fields, and its docs say how deep.
    fn keep_unsaved(&mut self, previous: &mut Self) {
        let _ = previous;
    }

    /// Its `Default`, if it has one. The derive finds that out, so that no call needs the bound.
    #[doc(hidden)]
    fn default_if_any() -> Option<Self> {
        None
    }

    /// Its clone, if it is `Clone`. The derive finds that out too.
    #[doc(hidden)]
    fn clone_if_any(&self) -> Option<Self> {
        None
    }

    /// Whether what is saved of it can change through a shared reference, so that each save has to
    /// read it anew. A `Mutex` or an atomic whose type serde shows is found without this.
    fn can_change_unseen() -> bool {
        false
    }

    #[doc(hidden)]
    fn __declaration() -> Declaration {
        Declaration::default()
    }
}

/// A clone of the value. If it is not `Clone`, it is the value as a save and a load would give it
/// back, so without what serde skips.
///
/// # Errors
///
/// If the type is not `Clone`, and serde cannot write the value or read it back.
#[inline]
pub fn copy_of<T: SaveData>(value: &T) -> Result<T, DataError> {
    match value.clone_if_any() {
        Some(clone) => Ok(clone),
        None => copy_by_serde(value).map_err(|error| error.writing(T::CLASS, T::VERSION)),
    }
}

/// One version of a class, and the Rust type that stands for it in this build.
#[derive(Clone, Copy)]
pub struct Class {
    name: &'static str,
    version: u32,
    type_id: TypeId,
    type_name: fn() -> &'static str,
    pub(crate) probe: fn(&[Turn], &mut Probe<'_>),
    pub(crate) check: fn(&mut Reading, &[u8], &mut dyn Upgrade) -> Result<(), DataError>,
    pub(crate) inspect: fn(&mut Reading, &[u8], &mut dyn Upgrade) -> Result<Contents, DataError>,
    pub(crate) read_plainly: fn(&[u8], &mut Notes, &Limits) -> Result<(), DataError>,
    pub(crate) rewrite: fn(&[u8], bool, &Limits) -> Result<Written, DataError>,
    pub(crate) declare: fn() -> Declaration,
}

impl Class {
    /// The class of `T`.
    pub const fn of<T: SaveData>() -> Self {
        Self {
            name: T::CLASS,
            version: T::VERSION,
            type_id: TypeId::of::<T>(),
            type_name: type_name::<T>,
            probe: probe::send::<T>,
            check: |reading, bytes, upgrade| reading.read::<T>(bytes, upgrade).map(drop),
            inspect: Reading::inspect::<T>,
            read_plainly: |bytes, notes, limits| {
                upgrade::read_plainly::<T>(bytes, notes, limits).map(drop)
            },
            rewrite: upgrade::rewrite_as::<T>,
            declare: T::__declaration,
        }
    }

    /// The name under which it is stored.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its version.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The id of the Rust type.
    pub fn type_id(&self) -> TypeId {
        self.type_id
    }

    /// The path of the Rust type, for messages.
    pub fn type_name(&self) -> &'static str {
        (self.type_name)()
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.type_id == other.type_id
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.type_id.hash(state);
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.type_name())
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` version {}", self.name, self.version)
    }
}

/// A class that `#[derive(SaveData)]` registered at link time.
#[derive(Debug)]
#[doc(hidden)]
pub struct LinkedClass {
    class: Class,
    /// Types that serde may show in place of the class's own, when that is transparent or untagged.
    /// Collections hand their items to a serializer by reference.
    pointers: [TypeId; 3],
    /// The same for types that may hold none of it.
    options: [TypeId; 2],
    pub(crate) default: fn() -> Option<Value>,
    file: &'static str,
    line: u32,
}

inventory::collect!(LinkedClass);

static BY_TYPE: LazyLock<HashMap<TypeId, Class>> = LazyLock::new(|| {
    LinkedClass::all().flat_map(|linked| linked.type_ids().map(|id| (id, linked.class))).collect()
});

static BY_HOLDER: LazyLock<HashMap<TypeId, Class>> = LazyLock::new(|| {
    LinkedClass::all().flat_map(|linked| linked.holders().map(|id| (id, linked.class))).collect()
});

impl LinkedClass {
    #[doc(hidden)]
    pub const fn __new<T: SaveData>(file: &'static str, line: u32) -> Self {
        let pointers = [TypeId::of::<Box<T>>(), TypeId::of::<&T>(), TypeId::of::<&Box<T>>()];
        let options = [TypeId::of::<Option<T>>(), TypeId::of::<Option<Box<T>>>()];
        Self { class: Class::of::<T>(), pointers, options, default: || None, file, line }
    }

    #[doc(hidden)]
    pub const fn __with_default(self, default: fn() -> Option<Value>) -> Self {
        Self { default, ..self }
    }

    /// Every such class in this program, in no particular order.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        crate::linked()
    }

    /// The class.
    pub fn class(&self) -> Class {
        self.class
    }

    /// Where its type is defined, as `file:line`.
    pub fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    pub(crate) fn type_ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        self.holders().chain(self.options)
    }

    fn holders(&self) -> impl Iterator<Item = TypeId> + use<> {
        self.pointers.into_iter().chain([self.class.type_id])
    }

    /// The class that every value of this type is, or points to.
    pub(crate) fn held(type_id: TypeId) -> Option<Class> {
        BY_HOLDER.get(&type_id).copied()
    }

    /// The class that a value of this type is, or directly wraps.
    pub(crate) fn find(type_id: TypeId) -> Option<Class> {
        BY_TYPE.get(&type_id).copied()
    }
}
