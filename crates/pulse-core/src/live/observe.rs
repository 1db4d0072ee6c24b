//! Finding out who has come, gone or moved: from the host's journal, or else by a scan.
//!
//! Both give the same events, and neither decides what they mean.

use foldhash::HashMap;

use super::fingerprint::fingerprint;
use super::{Key, Look, Mark, Objects};
use crate::base::{Cursor, Host, Label, Saveable, take_moves};

/// A saveable object that has no entry.
pub(crate) struct Newcomer<H: Host> {
    pub(crate) object: H::Object,
    pub(crate) saveable: Saveable,
}

/// What has happened since the last look.
pub(crate) struct Changes<H: Host> {
    /// These include the twins of earlier looks, since the id that each wants may be free by now.
    pub(crate) came: Vec<Newcomer<H>>,
    /// The entries whose `Saveable` has changed. They are up to date already.
    pub(crate) moved: Vec<Key>,
    /// Whether the handles of objects that have gone may be handed out again, as they are in a new
    /// world or a cleared one.
    pub(crate) may_reuse_handles: bool,
}

pub(crate) struct Observer<H: Host> {
    cursor: Option<Cursor>,
    /// How far it has read the list of moves between scopes.
    moves: Option<Cursor>,
    /// By [`Host::index`], whether the last scan has seen the object. It is kept for its memory.
    seen: Vec<bool>,
    /// The live objects whose id another one has, and when each was first seen.
    twins: HashMap<H::Object, (Saveable, Look)>,
}

impl<H: Host> Observer<H> {
    pub(crate) fn new() -> Self {
        Self { cursor: None, moves: None, seen: Vec::new(), twins: HashMap::default() }
    }

    /// Compares the world with the table. The objects that have gone are only marked, and stay in
    /// the table until [`take_vanished`](Self::take_vanished) has given them out for judgement.
    pub(crate) fn observe(
        &mut self,
        objects: &mut Objects<H>,
        world: &H::World,
        trusts_journal: bool,
    ) -> Changes<H> {
        let mut changes = Changes { came: Vec::new(), moved: Vec::new(), may_reuse_handles: true };
        let mut is_complete = false;
        let cursor = self.cursor.take();
        if let Some(journal) = H::journal(world) {
            self.cursor = Some(journal.end());
            changes.may_reuse_handles = cursor.is_none_or(|cursor| !journal.owns(cursor));
            let notes = cursor.and_then(|cursor| journal.since(cursor));
            let moves = take_moves(&mut self.moves);
            if trusts_journal && let Some((notes, moves)) = notes.zip(moves) {
                let moved = Vec::from_iter(moves.iter().filter_map(|id| objects.object_of(*id)));
                let noted = notes.chain(self.twins.keys()).copied().chain(moved);
                follow_up(noted, objects, world, &mut changes);
                let expected = objects.len() - objects.vanished.len() + changes.came.len();
                is_complete = H::saveable_count(world).is_none_or(|count| count == expected);
            }
        }
        if !is_complete {
            changes.came.clear();
            self.scan(objects, world, &mut changes);
        }
        let has_newcomers = changes.came.iter().any(|it| !self.twins.contains_key(&it.object));
        if has_newcomers || !changes.moved.is_empty() || !objects.vanished.is_empty() {
            objects.next_look();
        }
        changes
    }

    /// Lets an object keep its entry if it has only been given a changed copy of its `Saveable`,
    /// which is the way to change a label. With `is_any_copy`, the copy need not differ.
    pub(crate) fn keep_entries(
        &self,
        objects: &mut Objects<H>,
        changes: &mut Changes<H>,
        is_any_copy: bool,
    ) {
        // In a world that has been cleared, other objects may have the old handles.
        if objects.vanished.is_empty() || objects.vanished.len() == objects.len() {
            return;
        }
        changes.came.retain(|Newcomer { object, saveable }| {
            let key = objects.find(saveable.id()).filter(|key| objects[*key].object() == *object);
            let Some(key) = key.filter(|_| !self.twins.contains_key(object)) else { return true };
            let old = objects[key].saveable().placement();
            let new = saveable.placement();
            let has_changed = old.scope != new.scope || !Label::is_shared(old, new);
            let is_same_object = old.origin == new.origin
                && old.home == new.home
                && !saveable.is_scope_root()
                && objects.find_object(*object) == Some(key)
                && (has_changed || is_any_copy);
            if is_same_object {
                objects[key].set(Mark::Vanished, false);
                objects.update(key, saveable.snapshot());
                changes.moved.push(key);
            }
            !is_same_object
        });
        let mut vanished = std::mem::take(&mut objects.vanished);
        vanished.retain(|key| objects[*key].is(Mark::Vanished));
        objects.vanished = vanished;
    }

    fn scan(&mut self, objects: &mut Objects<H>, world: &H::World, changes: &mut Changes<H>) {
        self.seen.clear();
        self.seen.resize(objects.index_end(), false);
        let known = objects.len() - objects.vanished.len();
        let mut came = std::mem::take(&mut changes.came);
        came.reserve(H::saveable_count(world).unwrap_or(0).saturating_sub(known));
        mark_unchanged(objects.fingerprints(), &mut self.seen, world, &mut came);
        if known > 0 {
            came.retain(|Newcomer { object, saveable }| {
                let has_entry = follow_entry(*object, saveable, objects, changes);
                if has_entry {
                    self.seen[H::index(*object) as usize] = true;
                }
                !has_entry
            });
        }
        changes.came = came;
        objects.note_unseen(&self.seen);
    }

    /// Brings the entry of one object up to date. Gives `None` if it has none.
    pub(crate) fn observe_one(
        objects: &mut Objects<H>,
        object: H::Object,
        saveable: &Saveable,
    ) -> Option<(Key, bool)> {
        let key = objects.find_instance(object, saveable)?;
        let has_moved = objects[key].saveable().stamp() != saveable.stamp();
        if has_moved {
            objects.update(key, saveable.snapshot());
        }
        Some((key, has_moved))
    }

    pub(crate) fn take_vanished(objects: &mut Objects<H>) -> Vec<Key> {
        std::mem::take(&mut objects.vanished)
    }

    /// Replaces the list of twins with the newcomers that the last look could not admit.
    pub(crate) fn set_twins(&mut self, twins: Vec<Newcomer<H>>, now: Look) {
        if twins.is_empty() && self.twins.is_empty() {
            return;
        }
        let earlier = std::mem::take(&mut self.twins);
        for Newcomer { object, saveable } in twins {
            let first_seen = earlier.get(&object).map_or(now, |(_, look)| *look);
            self.twins.insert(object, (saveable, first_seen));
        }
    }

    pub(crate) fn twin_count(&self) -> usize {
        self.twins.len()
    }

    pub(crate) fn remove_twin(&mut self, object: H::Object) {
        self.twins.remove(&object);
    }

    /// Each twin, and when it was first seen, in an order that depends on the world alone.
    pub(crate) fn twins(&self) -> Vec<(H::Object, &Saveable, Look)> {
        let twins = self.twins.iter().map(|(object, (saveable, look))| (*object, saveable, *look));
        let mut twins = Vec::from_iter(twins);
        twins.sort_by_key(|(object, saveable, _)| (saveable.id(), H::index(*object)));
        twins
    }
}

/// Marks the objects that are as they were as `seen`, and adds the rest to `others`. A world with no
/// journal pays for this loop in every tick, so it does no more than that.
fn mark_unchanged<H: Host>(
    fingerprints: &[u64],
    seen: &mut [bool],
    world: &H::World,
    others: &mut Vec<Newcomer<H>>,
) {
    H::each_saveable(world, move |object, saveable| {
        let index = H::index(object) as usize;
        if fingerprints.get(index) == Some(&fingerprint::<H>(object, saveable)) {
            seen[index] = true;
        } else {
            list(object, saveable, others);
        }
    });
}

#[inline(never)]
fn list<H: Host>(object: H::Object, saveable: &Saveable, newcomers: &mut Vec<Newcomer<H>>) {
    newcomers.push(Newcomer { object, saveable: saveable.snapshot() });
}

/// Looks at the objects that a journal names.
fn follow_up<H: Host>(
    noted: impl Iterator<Item = H::Object>,
    objects: &mut Objects<H>,
    world: &H::World,
    changes: &mut Changes<H>,
) {
    for object in noted {
        if let Some(saveable) = H::saveable(world, object) {
            if follow_entry(object, &saveable, objects, changes) {
                continue;
            }
            list(object, &saveable, &mut changes.came);
        }
        if let Some(key) = objects.find_object(object) {
            objects.note_vanished(key);
        }
    }
    // An object may have been noted more than once.
    changes.came.sort_by_key(|newcomer| H::index(newcomer.object));
    changes.came.dedup_by_key(|newcomer| newcomer.object);
}

/// Brings the entry of a live object up to date, and notes a move. Returns whether it has one.
fn follow_entry<H: Host>(
    object: H::Object,
    saveable: &Saveable,
    objects: &mut Objects<H>,
    changes: &mut Changes<H>,
) -> bool {
    let Some((key, has_moved)) = Observer::observe_one(objects, object, saveable) else {
        return false;
    };
    if has_moved {
        changes.moved.push(key);
    }
    true
}
