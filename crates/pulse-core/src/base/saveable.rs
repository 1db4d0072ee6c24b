//! The mark that makes something in the world an object of the save.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;
use pulse_format::{Kind, Origin, Placement, SaveId, Scope, Tag};
use pulse_migrate::SavedName;

use super::{Host, SaveError, SaveErrorKind, moves};

/// Marks something in the world as an object to save, and says which one it is.
///
/// ```
/// use pulse_core::{SaveId, Saveable};
///
/// let cellar = Saveable::scope_root("cellar");
/// let chest = Saveable::named("cellar/chest").in_scope("cellar");
/// let rat = Saveable::spawned(SaveId::random(), "rat").in_scope("cellar");
/// let tail = rat.inner("tail");
/// assert_eq!(tail.id(), rat.id().child("tail"));
/// ```
#[derive(Debug)]
pub struct Saveable {
    id: SaveId,
    /// Three things in one word, so that a scan of the world has only this to compare: the
    /// [`instance`](Self::instance), a count of changes to the placement, and [`ROOT`].
    stamp: u64,
    placement: Arc<Placement>,
    /// For messages only. A `String` in an `Arc` is half the size of an `Arc<str>`.
    name: Option<Arc<String>>,
}

/// The bit of a stamp that is set for the root of a scope.
const ROOT: u64 = 1;
/// The bits of a stamp that count changes to the placement. The count wraps around.
const REVISION: u64 = 0xfffe;
const INSTANCE_SHIFT: u32 = 16;

#[inline]
fn new_stamp() -> u64 {
    // Each thread takes numbers by the block, since an atomic for each would slow a load down.
    const BLOCK: u64 = 1 << 11;
    static BLOCKS: AtomicU64 = AtomicU64::new(BLOCK);
    thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
    let instance = match NEXT.get() {
        used_up if used_up % BLOCK == 0 => BLOCKS.fetch_add(BLOCK, Ordering::Relaxed),
        next => next,
    };
    NEXT.set(instance + 1);
    instance << INSTANCE_SHIFT
}

/// Whether a spawner has to make an object, since no level does.
#[inline]
pub(crate) fn needs_spawner(placement: &Placement) -> bool {
    placement.origin == Origin::Spawned || placement.has_moved()
}

/// Whether a level places the object, and it is in that level.
#[inline]
pub(crate) fn is_at_home(placement: &Placement) -> bool {
    placement.origin == Origin::Placed && !placement.has_moved()
}

/// The object that an inner one is made with.
#[inline]
pub(crate) fn owner_of(placement: &Placement) -> Option<SaveId> {
    match placement.origin {
        Origin::Inner(owner) => Some(owner),
        _ => None,
    }
}

/// The `Saveable` of an object that the game has named in a call.
pub(crate) fn saveable_of<H: Host>(
    world: &H::World,
    object: H::Object,
) -> Result<Saveable, SaveError> {
    H::saveable(world, object).map(|saveable| saveable.snapshot()).ok_or_else(|| {
        let message = format!("{object:?} is not alive, or has no `Saveable`");
        SaveError::new(SaveErrorKind::Misuse, message)
    })
}

/// The id of a scope's root.
pub(crate) fn root_id(scope: &Scope) -> SaveId {
    SaveId::of_scope_root(scope.as_str())
}

impl Saveable {
    /// An object that the level places, with an id made from a name that no other object has.
    pub fn named(name: &str) -> Self {
        Self { name: Some(Arc::new(name.into())), ..Self::placed(SaveId::from_name(name)) }
    }

    /// An object that the level places, with an id from the level's data.
    pub fn placed(id: SaveId) -> Self {
        Self::from_record(id, shared(Placement::default()))
    }

    /// An object made in play. On load, the spawner for its kind makes it again.
    pub fn spawned(id: SaveId, kind: impl Into<Kind>) -> Self {
        let mut placement = Placement::default();
        placement.origin = Origin::Spawned;
        placement.kind = Some(kind.into());
        Self::from_record(id, shared(placement))
    }

    /// The root of a scope. The scope is in the world for as long as its root is.
    pub fn scope_root(scope: impl Into<Scope>) -> Self {
        let scope = scope.into();
        let id = root_id(&scope);
        let name = Some(Arc::new(format!("root of {scope}")));
        Self { stamp: new_stamp() | ROOT, name, ..Self::placed(id).in_scope(scope) }
    }

    /// An object that is always made together with this one, such as a part of a prefab or a
    /// spawner's own child. It shares this one's scope and fate, and needs no spawner.
    #[must_use]
    pub fn inner(&self, name: &str) -> Self {
        let mut placement = Placement::default();
        placement.origin = Origin::Inner(self.owner().unwrap_or(self.id));
        let path = self.name.as_ref().map(|outer| Arc::new(format!("{outer}/{name}")));
        Self { name: path, ..Self::from_record(self.id.child(name), shared(placement)) }
    }

    /// A placed object in this one's scope, with the id that [`inner`](Self::inner) gives. Unlike an
    /// inner object, it has a fate of its own.
    #[must_use]
    pub fn placed_inside(&self, name: &str) -> Self {
        self.inner(name).edited(|placement| {
            placement.origin = Origin::Placed;
            placement.scope = self.scope().cloned();
            placement.home = self.scope().cloned();
        })
    }

    /// An object made in play, with this one's kind, tags, choice of model and scope.
    #[doc(hidden)]
    #[must_use]
    pub fn spawned_copy(&self, id: SaveId) -> Self {
        Self::from_record(id, self.placement.clone()).edited(|placement| {
            placement.origin = Origin::Spawned;
            placement.home = None;
        })
    }

    /// Puts it in a scope from the start. For a placed object that is its home. An
    /// [`inner`](Self::inner) object stays with its owner.
    #[must_use]
    pub fn in_scope(self, scope: impl Into<Scope>) -> Self {
        if self.owner().is_some() {
            return self;
        }
        self.edited(|placement| {
            placement.scope = Some(scope.into());
            if placement.origin == Origin::Placed {
                placement.home = placement.scope.clone();
            }
        })
    }

    /// Says what it is. With a spawner for that kind, a placed object can leave its home scope.
    #[must_use]
    pub fn with_kind(self, kind: impl Into<Kind>) -> Self {
        self.edited(|placement| placement.kind = Some(kind.into()))
    }

    /// Adds a tag, for data factories and collectors to match on.
    #[must_use]
    pub fn with_tag(self, tag: impl Into<Tag>) -> Self {
        self.edited(|placement| _ = placement.tags.insert(tag.into()))
    }

    /// Moves it to another scope, or with `None` out of every scope, as into the player's hands.
    ///
    /// A placed object needs a [kind](Self::with_kind) for that, since no level makes it there.
    pub fn move_to_scope(&mut self, scope: Option<Scope>) -> Result<(), SaveError> {
        let reason = if self.placement.scope == scope {
            return Ok(());
        } else if self.is_scope_root() {
            "it is the root of its scope"
        } else if self.owner().is_some() {
            "it is an inner object; move its owner"
        } else if self.placement.kind.is_none() {
            "no spawner could make it there; give it a kind with `Saveable::with_kind`"
        } else {
            *self = self.relocated(scope);
            moves::note(self.id);
            return Ok(());
        };
        let message = format!("cannot move {self} to another scope: {reason}");
        Err(SaveError::new(SaveErrorKind::Misuse, message).on(self.id))
    }

    /// Its id.
    #[inline]
    pub fn id(&self) -> SaveId {
        self.id
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> Option<&Kind> {
        self.placement.kind.as_ref()
    }

    /// The scope that it is in now. An inner object has none of its own.
    #[inline]
    pub fn scope(&self) -> Option<&Scope> {
        self.placement.scope.as_ref()
    }

    /// Whether it has this tag.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.placement.tags.contains(tag)
    }

    /// Whether it was made in play.
    #[inline]
    pub fn is_spawned(&self) -> bool {
        self.placement.origin == Origin::Spawned
    }

    /// Whether only a spawner can make it again: it was made in play, or has left its home scope.
    #[inline]
    pub fn needs_spawner(&self) -> bool {
        needs_spawner(&self.placement)
    }

    /// Whether it is an [inner](Self::inner) object of another.
    #[inline]
    pub fn is_inner(&self) -> bool {
        self.owner().is_some()
    }

    /// Whether it is the root of its scope.
    #[inline]
    pub fn is_scope_root(&self) -> bool {
        self.stamp & ROOT != 0
    }

    #[inline]
    pub(crate) fn from_record(id: SaveId, placement: Arc<Placement>) -> Self {
        Self { id, stamp: new_stamp(), placement, name: None }
    }

    /// What a redirect calls it: the names that its id is made from, or else that id as text.
    pub(crate) fn saved_name(&self) -> SavedName {
        let name = self.name.as_deref().filter(|name| !name.contains(" > "));
        let readings = name.map(|name| readings(name, 4)).unwrap_or_default();
        let found = readings.into_iter().find(|(_, id)| *id == self.id);
        SavedName::object(found.map_or_else(|| self.id.to_string(), |(text, _)| text))
    }

    /// A copy that stands for the same object, unlike a clone.
    #[inline]
    pub(crate) fn snapshot(&self) -> Self {
        Self { placement: self.placement.clone(), name: self.name.clone(), ..*self }
    }

    pub(crate) fn relocated(&self, scope: Option<Scope>) -> Self {
        self.snapshot().edited(|placement| placement.scope = scope)
    }

    /// Tells this object from a later one with the same id, even in a world that hands out the same
    /// handles again.
    #[inline]
    pub(crate) fn instance(&self) -> u64 {
        self.stamp >> INSTANCE_SHIFT
    }

    /// Differs for another instance, and for this one once its placement has changed.
    #[inline]
    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    /// Whether its level places it, and it is where the level has put it.
    #[inline]
    pub(crate) fn is_at_home(&self) -> bool {
        is_at_home(&self.placement)
    }

    #[inline]
    pub(crate) fn placement(&self) -> &Arc<Placement> {
        &self.placement
    }

    #[inline]
    pub(crate) fn owner(&self) -> Option<SaveId> {
        owner_of(&self.placement)
    }

    pub(crate) fn edited(self, edit: impl FnOnce(&mut Placement)) -> Self {
        let mut placement = Placement::clone(&self.placement);
        edit(&mut placement);
        let revision = self.stamp.wrapping_add(2) & REVISION;
        Self { placement: shared(placement), stamp: self.stamp & !REVISION | revision, ..self }
    }
}

/// A clone has the same id but marks another object, as when a level is built from a template.
impl Clone for Saveable {
    fn clone(&self) -> Self {
        Self { stamp: new_stamp() | self.stamp & ROOT, ..self.snapshot() }
    }
}

/// Names the object for a message.
impl fmt::Display for Saveable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.kind()) {
            (Some(name), _) => write!(f, "{name:?} ({})", self.id),
            (None, Some(kind)) => write!(f, "the {kind:?} {}", self.id),
            (None, None) => write!(f, "object {}", self.id),
        }
    }
}

/// Each object that a name for messages may stand for, as a [`SavedName`] has it and with its id. A
/// slash in it is either a part of a name, or leads to an inner object, up to `depth` times.
fn readings(name: &str, depth: u32) -> Vec<(String, SaveId)> {
    let mut found = Vec::new();
    if name.parse::<SaveId>().is_err() {
        found.push((name.to_owned(), SaveId::from_name(name)));
    }
    if let Some(scope) = name.strip_prefix("root of ") {
        found.push((format!("pulse.Scope > {scope}"), SaveId::of_scope_root(scope)));
    }
    for (place, _) in name.match_indices('/').filter(|_| depth > 0) {
        let inner = &name[place + 1..];
        for (outer, id) in readings(&name[..place], depth - 1) {
            found.push((format!("{outer} > {inner}"), id.child(inner)));
        }
    }
    found
}

/// Objects that are alike share one placement, which saves memory and makes comparing them cheap.
fn shared(placement: Placement) -> Arc<Placement> {
    thread_local!(static IN_USE: RefCell<HashSet<Arc<Placement>>> = RefCell::default());
    IN_USE.with_borrow_mut(|in_use| {
        if let Some(found) = in_use.get(&placement) {
            return found.clone();
        }
        if in_use.len() == in_use.capacity() {
            in_use.retain(|placement| Arc::strong_count(placement) > 1);
            in_use.reserve(in_use.len() + 16);
        }
        let placement = Arc::new(placement);
        in_use.insert(placement.clone());
        placement
    })
}
