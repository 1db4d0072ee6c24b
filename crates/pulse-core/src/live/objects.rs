//! The table of live objects, by id, by handle, by scope and by owner.

use std::hint::black_box;
use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use pulse_format::{Origin, SaveId, Scope};

use super::fingerprint::fingerprint;
use super::id_table::IdTable;
use super::stamps::Stamps;
use super::{Entry, Generation, Key, Look, Mark};
use crate::base::{Host, Label, Saveable};

/// How many ids to [prefetch](Objects::prefetch) at once.
pub(crate) const BATCH: usize = 64;

/// The key at an index that no object has.
const VACANT: Key = Key(u32::MAX);

pub(crate) struct Objects<H: Host> {
    entries: Vec<Option<Entry<H>>>,
    free: Vec<Key>,
    len: usize,
    by_id: IdTable,
    /// By [`Host::index`].
    keys: Vec<Key>,
    /// The [`fingerprint`] of each of those objects, or 0 if there is none or it has vanished. They
    /// lie apart from all else, since the less memory a scan goes through, the faster it is.
    fingerprints: Vec<u64>,
    by_scope: HashMap<Scope, Vec<Key>>,
    by_owner: HashMap<SaveId, Vec<Key>>,
    /// The number of objects that the level places in no scope.
    unscoped_placed: usize,
    /// The entries that have the mark [`Mark::Vanished`].
    pub(super) vanished: Vec<Key>,
    /// Those among them whose index the engine has given to another object already.
    displaced: HashMap<H::Object, Key>,
    /// The label that each object was made with, if play has given it another since.
    first_labels: HashMap<SaveId, Label>,
    stamps: Stamps<H>,
    generation: Generation,
    look: Look,
}

impl<H: Host> Objects<H> {
    pub(super) fn new() -> Self {
        Self {
            entries: Vec::new(),
            free: Vec::new(),
            len: 0,
            by_id: IdTable::default(),
            keys: Vec::new(),
            fingerprints: Vec::new(),
            by_scope: HashMap::default(),
            by_owner: HashMap::default(),
            unscoped_placed: 0,
            vanished: Vec::new(),
            displaced: HashMap::default(),
            first_labels: HashMap::default(),
            stamps: Stamps::new(),
            generation: Generation::default(),
            look: Look::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn unscoped_placed_count(&self) -> usize {
        self.unscoped_placed
    }

    /// More than the highest [`Host::index`] of a live object.
    pub(crate) fn index_end(&self) -> usize {
        self.keys.len()
    }

    /// By [`Host::index`], and 0 for an index that no live object has.
    pub(super) fn fingerprints(&self) -> &[u64] {
        &self.fingerprints
    }

    /// The last look that has found a change.
    pub(crate) fn look(&self) -> Look {
        self.look
    }

    /// A look that is later than all that has happened so far.
    pub(crate) fn next_look(&mut self) -> Look {
        self.look.0 += 1;
        self.look
    }

    pub(crate) fn begin_generation(&mut self) -> Generation {
        self.generation.0 += 1;
        self.generation
    }

    /// The generation for an object that is in step as it comes.
    pub(crate) fn generation(&self) -> Generation {
        self.generation
    }

    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<&Entry<H>> {
        self.entries.get(key.index())?.as_ref()
    }

    #[inline]
    pub(crate) fn find(&self, id: SaveId) -> Option<Key> {
        self.by_id.find(id, |index| id_at(&self.entries, index)).map(Key)
    }

    #[inline]
    pub(crate) fn object_of(&self, id: SaveId) -> Option<H::Object> {
        Some(self[self.find(id)?].object())
    }

    #[inline]
    pub(crate) fn find_object(&self, object: H::Object) -> Option<Key> {
        let key = *self.keys.get(H::index(object) as usize)?;
        match self.get(key) {
            Some(entry) if entry.object() == object => Some(key),
            _ if self.displaced.is_empty() => None,
            _ => self.displaced.get(&object).copied(),
        }
    }

    /// The entry of a live object, unless that has got another `Saveable` since.
    #[inline]
    pub(crate) fn find_instance(&self, object: H::Object, saveable: &Saveable) -> Option<Key> {
        let key = self.find_object(object)?;
        let entry = &self[key];
        (entry.saveable.instance() == saveable.instance() && !entry.is(Mark::Vanished))
            .then_some(key)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Key, &Entry<H>)> {
        self.iter_from(0)
    }

    /// The entries whose [`Key::index`] is at least `start`.
    pub(crate) fn iter_from(&self, start: usize) -> impl Iterator<Item = (Key, &Entry<H>)> {
        let entries = (start..).zip(self.entries.get(start..).unwrap_or_default());
        entries.filter_map(|(index, entry)| Some((Key(index as u32), entry.as_ref()?)))
    }

    /// The objects that are in a scope, its root included, but not their inner objects.
    pub(crate) fn members(&self, scope: &Scope) -> &[Key] {
        self.by_scope.get(scope).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(crate) fn inner_of(&self, owner: SaveId) -> &[Key] {
        self.by_owner.get(&owner).map_or(&[], Vec::as_slice)
    }

    /// These objects, and after them their inner ones.
    pub(crate) fn with_inner(&self, keys: &[Key]) -> Vec<Key> {
        let inner = keys.iter().flat_map(|key| self.inner_of(self[*key].id()));
        keys.iter().chain(inner).copied().collect()
    }

    /// The scope that an object comes and goes with, which for an inner object is its owner's.
    #[inline]
    pub(crate) fn scope_of<'a>(&'a self, saveable: &'a Saveable) -> Option<&'a Scope> {
        match saveable.owner() {
            Some(owner) => self[self.find(owner)?].saveable.scope(),
            None => saveable.scope(),
        }
    }

    /// Makes room for this many entries in all.
    pub(crate) fn reserve(&mut self, total: usize) {
        self.entries.reserve(total.saturating_sub(self.entries.len()));
        let more_indexes = (total + 2 * BATCH).saturating_sub(self.keys.len());
        self.keys.reserve(more_indexes);
        self.fingerprints.reserve(more_indexes);
        if !self.by_id.has_room(total) {
            self.grow_id_table(total);
        }
    }

    /// It grows by half at least, since every entry has to be entered again. It also leaves some
    /// room, or the first object that is spawned after a load would have it grow again.
    #[cold]
    fn grow_id_table(&mut self, total: usize) {
        let entries = (0..).zip(&self.entries).filter_map(|(at, it)| Some((at, it.as_ref()?.id())));
        let room = (total + total / 8).max(self.entries.len() * 3 / 2 + 8);
        self.by_id.rebuild(room, entries);
    }

    /// Fetches what looking up these ids will need. The tables are too large for the processor's
    /// cache, and a loop this short waits for many of their places at once.
    #[inline]
    pub(crate) fn prefetch(&self, ids: impl Iterator<Item = SaveId>) {
        let found = Vec::from_iter(ids.filter_map(|id| self.by_id.prefetch(id)).map(Key));
        self.prefetch_entries(&found);
    }

    /// The same for the entries of objects.
    #[inline]
    pub(crate) fn prefetch_objects(&self, objects: &[H::Object]) {
        let keys = objects.iter().filter_map(|it| self.keys.get(H::index(*it) as usize));
        self.prefetch_entries(&Vec::from_iter(keys.copied()));
    }

    #[inline]
    fn prefetch_entries(&self, keys: &[Key]) {
        let entries = keys.iter().filter_map(|key| self.get(*key));
        black_box(entries.fold(0, |all, it| all ^ it.id().as_u128() ^ it.standing() as u128));
    }

    /// Gives a live object its entry. If another has that id, it gives the `Saveable` back.
    #[inline(always)]
    pub(crate) fn admit(&mut self, object: H::Object, saveable: Saveable) -> Result<Key, Saveable> {
        let key = self.free.last().copied().unwrap_or(Key(self.entries.len() as u32));
        if !self.by_id.has_room(key.index() + 1) {
            self.grow_id_table(self.entries.len() + 1);
        }
        if !self.by_id.insert_if_new(saveable.id(), key.0, |index| id_at(&self.entries, index)) {
            return Err(saveable);
        }
        self.take_index(object, key, fingerprint::<H>(object, &saveable));
        let is_in_no_list = saveable.is_spawned() && saveable.scope().is_none();
        let entry = Some(Entry::new(object, saveable, self.look));
        match self.free.pop() {
            Some(_) => self.entries[key.index()] = entry,
            None => self.entries.push(entry),
        }
        if !is_in_no_list {
            self.join_lists(key);
        }
        self.len += 1;
        self.stamps.note_turnover(object);
        Ok(key)
    }

    #[inline(always)]
    fn take_index(&mut self, object: H::Object, key: Key, fingerprint: u64) {
        let index = H::index(object) as usize;
        if self.keys.get(index) != Some(&VACANT) {
            self.clear_index(index);
        }
        self.keys[index] = key;
        self.fingerprints[index] = fingerprint;
    }

    #[inline(never)]
    fn clear_index(&mut self, index: usize) {
        if self.keys.len() <= index {
            let end = (index + 1).next_multiple_of(BATCH);
            self.keys.resize(end, VACANT);
            self.fingerprints.resize(end, 0);
        }
        let former = self.keys[index];
        if let Some(entry) = self.get(former) {
            // No two live objects share an index, so that one has gone.
            self.displaced.insert(entry.object(), former);
            self.note_vanished(former);
        }
    }

    /// Notes as vanished each live object that a scan has not seen. `seen` is by [`Host::index`].
    pub(super) fn note_unseen(&mut self, seen: &[bool]) {
        for (number, batch) in seen.chunks(BATCH).enumerate() {
            // Nearly all have been seen, and a test with no early exit takes many at once.
            if batch.iter().fold(true, |all, is_seen| all & is_seen) {
                continue;
            }
            for (index, is_seen) in (number * BATCH..).zip(batch) {
                if !is_seen && self.fingerprints[index] != 0 {
                    self.note_vanished(self.keys[index]);
                }
            }
        }
    }

    /// Lists an entry whose object is no longer in the world, for the next full look to judge.
    pub(super) fn note_vanished(&mut self, key: Key) {
        if !self[key].is(Mark::Vanished) {
            self[key].set(Mark::Vanished, true);
            let index = H::index(self[key].object()) as usize;
            self.fingerprints[index] = 0;
            self.vanished.push(key);
        }
    }

    /// Follows a change of an object's scope, kind or tags.
    pub(crate) fn update(&mut self, key: Key, saveable: Saveable) {
        self.leave_lists(key);
        let object = self[key].object();
        self.fingerprints[H::index(object) as usize] = fingerprint::<H>(object, &saveable);
        let is_relabelled = !Label::is_shared(self[key].saveable.placement(), saveable.placement());
        let first_label = is_relabelled.then(|| self.first_label(key));
        self[key].saveable = saveable;
        if let Some(label) = first_label {
            self.set_first_label(key, label);
        }
        self.join_lists(key);
        self.stamps.mark_dirty(object);
    }

    /// The label that an object was made with.
    pub(crate) fn first_label(&self, key: Key) -> Label {
        let changed = self.changed_label(self[key].id()).cloned();
        changed.unwrap_or_else(|| Label::of(self[key].saveable.placement()))
    }

    /// The same, but only if it has another by now.
    #[inline]
    pub(crate) fn changed_label(&self, id: SaveId) -> Option<&Label> {
        self.first_labels.get(&id)
    }

    pub(crate) fn has_relabelled(&self) -> bool {
        !self.first_labels.is_empty()
    }

    pub(crate) fn set_first_label(&mut self, key: Key, label: Label) {
        let id = self[key].id();
        if label == Label::of(self[key].saveable.placement()) {
            self.first_labels.remove(&id);
        } else {
            self.first_labels.insert(id, label);
        }
    }

    pub(crate) fn remove(&mut self, key: Key) -> Entry<H> {
        self.leave_lists(key);
        let entry = self.entries[key.index()].take().expect(KEY_IS_CURRENT);
        self.by_id.remove(entry.id(), key.0, |index| id_at(&self.entries, index));
        let index = H::index(entry.object()) as usize;
        if self.keys[index] == key {
            self.keys[index] = VACANT;
            self.fingerprints[index] = 0;
        } else {
            self.displaced.remove(&entry.object());
        }
        if entry.is(Mark::Vanished) && !self.vanished.is_empty() {
            self.vanished.retain(|other| *other != key);
        }
        if self.has_relabelled() {
            self.first_labels.remove(&entry.id());
        }
        self.stamps.note_turnover(entry.object());
        self.free.push(key);
        self.len -= 1;
        entry
    }

    #[inline]
    fn join_lists(&mut self, key: Key) {
        let entry = self.entries[key.index()].as_mut().expect(KEY_IS_CURRENT);
        self.unscoped_placed += usize::from(is_placed_in_no_scope(&entry.saveable));
        let list = match (entry.saveable.owner(), entry.saveable.scope()) {
            (Some(owner), _) => self.by_owner.entry(owner).or_default(),
            (None, Some(scope)) => match self.by_scope.get_mut(scope) {
                Some(members) => members,
                None => self.by_scope.entry(scope.clone()).or_default(),
            },
            (None, None) => return,
        };
        entry.member_at = list.len() as u32;
        list.push(key);
    }

    fn leave_lists(&mut self, key: Key) {
        let entry = self.entries[key.index()].as_ref().expect(KEY_IS_CURRENT);
        self.unscoped_placed -= usize::from(is_placed_in_no_scope(&entry.saveable));
        let at = entry.member_at;
        let moved = match (entry.saveable.owner(), entry.saveable.scope()) {
            (Some(owner), _) => swap_out(&mut self.by_owner, &owner, at),
            (None, Some(scope)) => swap_out(&mut self.by_scope, scope, at),
            (None, None) => None,
        };
        if let Some(moved) = moved {
            self[moved].member_at = at;
        }
    }

    /// Has the next save capture an object, whatever the world says of it.
    #[inline]
    pub(crate) fn mark_dirty(&mut self, key: Key) {
        self.stamps.mark_dirty(self[key].object());
    }

    /// The objects that refer to one which has come or gone since the last whole capture.
    pub(crate) fn affected_referrers(&mut self) -> Vec<Key> {
        let holders = self.stamps.referrers_mut().affected();
        let keys = holders.filter_map(|index| self.keys.get(index as usize).copied());
        keys.filter(|key| *key != VACANT).collect()
    }

    #[inline]
    pub(crate) fn stamps(&self) -> &Stamps<H> {
        &self.stamps
    }

    #[inline]
    pub(crate) fn stamps_mut(&mut self) -> &mut Stamps<H> {
        &mut self.stamps
    }
}

/// Removes the key at a place in a list, and gives the one that has taken that place.
fn swap_out<K: Eq + std::hash::Hash>(
    lists: &mut HashMap<K, Vec<Key>>,
    name: &K,
    at: u32,
) -> Option<Key> {
    let list = lists.get_mut(name)?;
    list.swap_remove(at as usize);
    let moved = list.get(at as usize).copied();
    if list.is_empty() {
        lists.remove(name);
    }
    moved
}

#[inline]
fn is_placed_in_no_scope(saveable: &Saveable) -> bool {
    let placement = saveable.placement();
    placement.origin == Origin::Placed && placement.home.is_none() && placement.scope.is_none()
}

const KEY_IS_CURRENT: &str = "a key is used only while its entry exists";

#[inline]
fn id_at<H: Host>(entries: &[Option<Entry<H>>], index: u32) -> SaveId {
    entries[index as usize].as_ref().expect("the table of ids holds only entries that exist").id()
}

/// For a key that a lookup has just given. One that was kept over a look goes through `get`.
impl<H: Host> Index<Key> for Objects<H> {
    type Output = Entry<H>;

    #[inline]
    fn index(&self, key: Key) -> &Entry<H> {
        self.get(key).expect(KEY_IS_CURRENT)
    }
}

impl<H: Host> IndexMut<Key> for Objects<H> {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut Entry<H> {
        self.entries[key.index()].as_mut().expect(KEY_IS_CURRENT)
    }
}
