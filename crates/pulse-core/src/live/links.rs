//! The handles that stand for objects which are not in the world.

use foldhash::HashMap;
use pulse_format::{SaveId, Scope};

use crate::base::Host;

/// The dead handles that stand for one id.
struct Handles<O> {
    /// The one that a load has given out. It stands for that id from then on.
    placeholder: Option<O>,
    /// The one that the object had when it last left.
    last: Option<O>,
    /// The scope whose level had placed it then.
    last_home: Option<Scope>,
    /// Those of earlier visits, which something may still hold.
    earlier: Vec<O>,
    /// Whether the components that are declared to hold handles have been rid of `last`.
    is_relinked: bool,
    /// Whether a save has met one of them after that, in a place that Pulse cannot relink.
    is_held_elsewhere: bool,
}

impl<O: Copy> Handles<O> {
    fn new() -> Self {
        Self {
            placeholder: None,
            last: None,
            last_home: None,
            earlier: Vec::new(),
            is_relinked: false,
            is_held_elsewhere: false,
        }
    }

    fn iter(&self) -> impl Iterator<Item = O> {
        self.placeholder.iter().chain(&self.last).chain(&self.earlier).copied()
    }
}

pub(crate) struct Links<H: Host> {
    by_id: HashMap<SaveId, Handles<H::Object>>,
    by_handle: HashMap<H::Object, SaveId>,
    placeholders: u32,
    /// The ids that have such handles and have come back.
    due: Vec<SaveId>,
}

impl<H: Host> Links<H> {
    pub(super) fn new() -> Self {
        Self {
            by_id: HashMap::default(),
            by_handle: HashMap::default(),
            placeholders: 0,
            due: Vec::new(),
        }
    }

    /// Notes that what still holds this handle refers to an object that is away.
    pub(crate) fn note_left(&mut self, id: SaveId, object: H::Object, home: Option<Scope>) {
        let handles = self.by_id.entry(id).or_insert_with(Handles::new);
        handles.last_home = home;
        handles.earlier.extend(handles.last.replace(object));
        // A game that streams one cell for hours must not pile up a handle for each visit.
        if std::mem::take(&mut handles.is_relinked) && !handles.is_held_elsewhere {
            for old in std::mem::take(&mut handles.earlier) {
                self.by_handle.remove(&old);
            }
        }
        self.by_handle.insert(object, id);
    }

    /// Whether an object with this id and this home has been in this world, and has left it.
    pub(crate) fn has_left(&self, id: SaveId, home: Option<&Scope>) -> bool {
        self.by_id.get(&id).is_some_and(|it| it.last.is_some() && it.last_home.as_ref() == home)
    }

    #[inline]
    pub(crate) fn note_came(&mut self, id: SaveId) {
        if !self.by_id.is_empty() && self.by_id.contains_key(&id) {
            self.due.push(id);
        }
    }

    /// Ends all references to an id, so that a later object with that id does not inherit them.
    pub(crate) fn forget(&mut self, id: SaveId) {
        for handle in self.by_id.remove(&id).iter().flat_map(Handles::iter) {
            self.by_handle.remove(&handle);
        }
    }

    /// Drops the handles of a world that has gone, since the next may use them for other objects.
    pub(crate) fn forget_former_handles(&mut self) {
        self.by_id.retain(|_, handles| {
            for handle in handles.earlier.drain(..).chain(handles.last.take()) {
                self.by_handle.remove(&handle);
            }
            handles.placeholder.is_some()
        });
    }

    /// A handle that nothing has, and that stands for this id.
    pub(crate) fn placeholder(&mut self, id: SaveId) -> H::Object {
        let handles = self.by_id.entry(id).or_insert_with(Handles::new);
        *handles.placeholder.get_or_insert_with(|| {
            self.placeholders += 1;
            let placeholder = H::placeholder(self.placeholders);
            self.by_handle.insert(placeholder, id);
            placeholder
        })
    }

    /// The id that a dead handle stands for, as a save meets it.
    pub(crate) fn id_of(&mut self, object: H::Object) -> Option<SaveId> {
        let id = *self.by_handle.get(&object)?;
        if let Some(handles) = self.by_id.get_mut(&id) {
            handles.is_held_elsewhere |= handles.is_relinked;
        }
        Some(id)
    }

    pub(crate) fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// For each object that has come back and is still there, its dead handles and its live one.
    pub(crate) fn take_due(
        &mut self,
        object_of: impl Fn(SaveId) -> Option<H::Object>,
    ) -> HashMap<H::Object, H::Object> {
        let mut replacements = HashMap::default();
        for id in std::mem::take(&mut self.due) {
            if let Some((handles, object)) = self.by_id.get_mut(&id).zip(object_of(id)) {
                replacements.extend(handles.iter().map(|dead| (dead, object)));
                handles.is_relinked = true;
            }
        }
        replacements
    }
}
