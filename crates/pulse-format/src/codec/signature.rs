//! The marks by which a class is known where serde does not show its Rust type.

use std::any::{TypeId, type_name};
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::probe::{self, Request};
use crate::{Class, LinkedClass};

/// What `#[derive(SaveData)]` has read in the definition of a type.
#[derive(Debug, Default)]
pub struct Declaration {
    /// The name that serde gives to the type.
    pub serde_name: &'static str,
    /// The types of its `flatten` fields.
    pub flattened: Vec<FieldType>,
    /// The types that it is written as: the field of a transparent struct, and the one unnamed
    /// field of an untagged or internally tagged variant.
    pub inlined: Vec<FieldType>,
    /// The types of all its fields that may be classes.
    pub fields: Vec<FieldType>,
    /// The version that it has where a save does not say.
    pub assumed_version: Option<u32>,
}

/// The type of a field.
#[derive(Clone, Copy, Debug)]
pub struct FieldType(TypeId, &'static str);

impl FieldType {
    /// The type `T`.
    pub fn of<T: ?Sized + 'static>() -> Self {
        Self(TypeId::of::<T>(), type_name::<T>())
    }
}

/// The classes that these types are, directly or in a wrapper.
pub(super) fn declared(types: &[FieldType]) -> impl Iterator<Item = &'static Signature> {
    types.iter().filter_map(|FieldType(type_id, path)| match LinkedClass::find(*type_id) {
        Some(class) => Signature::of(class),
        None => Signature::wrapped_in(path, true),
    })
}

pub(super) struct Signature {
    pub(super) class: Class,
    pub(super) declaration: Declaration,
    /// What its `Deserialize` asks for, and whether that shows its type.
    probed: OnceLock<(Option<Request>, bool)>,
}

type Index<K> = LazyLock<HashMap<K, Vec<&'static Signature>>>;

static ALL: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let mut classes = Vec::from_iter(LinkedClass::all().map(LinkedClass::class));
    // Link order must not decide between two classes that look alike.
    classes.sort_by_key(|class| (class.name(), class.version(), class.type_name()));
    let sign =
        |class: Class| Signature { class, declaration: (class.declare)(), probed: OnceLock::new() };
    classes.into_iter().map(sign).collect()
});

static BY_TYPE: Index<TypeId> = LazyLock::new(|| index(|it| vec![it.class.type_id()]));
static BY_PATH: Index<&str> = LazyLock::new(|| index(|it| vec![it.class.type_name()]));
static BY_NAME: Index<&str> = LazyLock::new(|| index(|it| vec![it.declaration.serde_name]));
static BY_FIELD: Index<&str> = LazyLock::new(|| index(|it| it.fields().unwrap_or_default().into()));

fn index<K: Eq + std::hash::Hash>(
    keys: fn(&Signature) -> Vec<K>,
) -> HashMap<K, Vec<&'static Signature>> {
    let mut index = HashMap::<K, Vec<_>>::default();
    for signature in &*ALL {
        for key in keys(signature) {
            index.entry(key).or_default().push(signature);
        }
    }
    index
}

/// Generic types that serde writes as what they hold. They go by name, so that those of other
/// crates, such as another `Mutex`, count too.
const WRAPPERS: &[&str] = &[
    "Arc",
    "Box",
    "Cell",
    "Cow",
    "Mutex",
    "Rc",
    "RefCell",
    "Reverse",
    "RwLock",
    "Saturating",
    "Wrapping",
];

impl Signature {
    pub(super) fn of(class: Class) -> Option<&'static Self> {
        BY_TYPE.get(&class.type_id())?.first().copied()
    }

    pub(super) fn named(serde_name: &str) -> &'static [&'static Self] {
        BY_NAME.get(serde_name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn with_field(name: &str) -> &'static [&'static Self] {
        BY_FIELD.get(name).map_or(&[], Vec::as_slice)
    }

    /// The class inside the wrappers of the type with this path, as in `Arc<Mutex<Class>>`.
    /// `or_option` lets `Option` count as one.
    pub(super) fn wrapped_in(mut path: &str, or_option: bool) -> Option<&'static Self> {
        while let Some((outer, inner)) = path.split_once('<') {
            let wrapper = outer.rsplit("::").next()?;
            if !(WRAPPERS.contains(&wrapper) || or_option && wrapper == "Option") {
                return None;
            }
            // A lock can have the kind of lock as its first argument, and `Cow` has a lifetime.
            let inner = inner.strip_suffix('>')?;
            let first_bracket = inner.find('<').unwrap_or(inner.len());
            path = inner[..first_bracket].rfind(", ").map_or(inner, |comma| &inner[comma + 2..]);
        }
        BY_PATH.get(path.trim_start_matches('&'))?.first().copied()
    }

    fn probed(&self) -> (Option<Request>, bool) {
        *self.probed.get_or_init(|| match probe::look_unannounced(self.class) {
            Some(sight) => (Some(sight.request), sight.classes.contains(&self.class)),
            None => (None, false),
        })
    }

    /// Whether its own `Deserialize` tells the reader its type, whatever it is wrapped in.
    pub(super) fn shows_itself(&self) -> bool {
        self.probed().1
    }

    /// The names of its fields and their aliases, if it is read as a plain struct.
    pub(super) fn fields(&self) -> Option<&'static [&'static str]> {
        match self.probed().0 {
            Some(Request::Struct(names)) => Some(names),
            _ => None,
        }
    }

    /// The names of its variants, if it is read as a plain enum.
    pub(super) fn variants(&self) -> Option<&'static [&'static str]> {
        match self.probed().0 {
            Some(Request::Enum(names)) => Some(names),
            _ => None,
        }
    }
}

/// Whether a wrapper such as `Arc` hides `class` from the reader.
pub fn can_be_hidden_by_a_wrapper(class: Class) -> bool {
    Signature::of(class).is_some_and(|signature| !signature.shows_itself())
}

/// The class that the type with this path hides from the reader.
pub(super) fn hidden_by_wrapper(path: &str) -> Option<Class> {
    let signature = Signature::wrapped_in(path, true)?;
    // The reader knows a class in these by the id of the whole type.
    let around = path.strip_suffix('>')?.replace("core::option::Option<", "");
    let around = around.strip_prefix("alloc::boxed::Box<").unwrap_or(&around);
    (around.contains('<') && !signature.shows_itself()).then_some(signature.class)
}

/// The classes that are fields of `class`, directly or in a wrapper.
pub fn classes_in_fields(class: Class) -> Vec<Class> {
    declared(&(class.declare)().fields).map(|signature| signature.class).collect()
}

/// The classes that `class` is written as and hides from the reader, as a transparent one does.
pub fn classes_inlined_in(class: Class) -> Vec<Class> {
    let mut found = Vec::new();
    let mut waiting = Vec::from_iter(Signature::of(class));
    while let Some(holder) = waiting.pop() {
        for inner in declared(&holder.declaration.inlined) {
            if !inner.shows_itself() && !found.contains(&inner.class) {
                found.push(inner.class);
                waiting.push(inner);
            }
        }
    }
    found
}

/// The version that `class` is declared to have where a save does not say.
pub fn assumed_version(class: Class) -> Option<u32> {
    (class.declare)().assumed_version
}
