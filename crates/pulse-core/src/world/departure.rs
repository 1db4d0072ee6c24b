//! What becomes of an object that leaves the world.

use pulse_format::Origin;
use pulse_report::{ObjectCount, ReportBuilder};

use super::{Handle, Missing, Presence, Standing};
use crate::memory::Known;
use crate::state::State;
use crate::{Attachment, Host, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It keeps its record and its model, and gets that state when it returns.
    Away,
    /// Another object with its id takes its place at once.
    Replaced,
    /// Its level would make it again, so saves say that it was destroyed.
    Destroyed,
    /// Nothing would make it again, so it is forgotten.
    Gone,
    /// A save says that it is not there, and the memory knows that already.
    Removed,
}

impl<H: Host> State<H> {
    /// Takes a live entry's object off the books. With `remember_handle`, what still holds its
    /// handle goes on referring to it.
    pub(crate) fn depart(&mut self, index: u32, fate: Fate, remember_handle: bool) {
        let by_manager = self.ledger[index].standing == Standing::Doomed;
        let Some(object) = self.ledger.unbind(index) else { return };
        let entry = &mut self.ledger[index];
        let (saveable, id) = (entry.saveable.snapshot(), entry.id());
        let incomplete = std::mem::take(&mut entry.incomplete);
        match fate {
            Fate::Destroyed => self.memory.mark_destroyed(id, saveable.placement()),
            Fate::Gone if entry.recorded => self.memory.forget(id),
            Fate::Away | Fate::Replaced if remember_handle => self.links.has_left(id, object),
            _ => {}
        }
        if !matches!(fate, Fate::Away | Fate::Replaced) {
            self.cache.remove(entry.model.take());
            self.links.is_gone(id);
        }
        if matches!(fate, Fate::Destroyed | Fate::Gone) && saveable.owner().is_none() {
            self.ledger.ended.insert(id);
        }
        self.ledger.tidy(index);
        self.links.orphans.remove(&id);

        if incomplete {
            self.ledger.missing.retain(|_, missing| missing.saveable.owner() != Some(id));
        }
        if let Some(scope) = saveable.scope().filter(|_| saveable.is_scope_root()) {
            self.ledger.scopes.leave(scope);
            return self.forget_missing(Some(scope));
        }
        let placement = saveable.placement();
        let level_lacks_it = match placement.origin {
            _ if fate == Fate::Replaced => false,
            Origin::Inner(owner) => self.ledger.find_live(owner).is_some_and(|owner| {
                let owner = &mut self.ledger[owner];
                (owner.incomplete, owner.recorded) = (true, true);
                true
            }),
            Origin::Placed => {
                match placement.home.as_ref().map(|it| self.ledger.scopes.presence(it)) {
                    Some(Some(Presence::Rooted)) => true,
                    Some(Some(Presence::Left) | None) => false,
                    _ => fate != Fate::Away || by_manager || placement.has_moved(),
                }
            }
            _ => false,
        };
        if level_lacks_it {
            self.ledger.missing.insert(id, Missing { saveable, for_good: true });
        }
    }

    /// Despawns the inner objects that an owner has left behind, since they were not its children.
    pub(crate) fn despawn_ownerless(&mut self, world: &mut H::World, report: &mut ReportBuilder) {
        let ended = std::mem::take(&mut self.ledger.ended);
        if ended.is_empty() {
            return;
        }
        let ownerless = self.ledger.iter_live().filter_map(|(index, entry, _)| {
            let owner = entry.saveable.owner().filter(|owner| ended.contains(owner))?;
            match (self.ledger.find_live(owner), self.memory.latest(owner)) {
                (None, Some(Known::Destroyed)) => Some((index, Fate::Destroyed)),
                (None, None) => Some((index, Fate::Gone)),
                _ => None,
            }
        });
        let ownerless = Vec::from_iter(ownerless);
        report.add_objects(ObjectCount::Despawned, ownerless.len() as u64);
        let doomed = Vec::from_iter(ownerless.into_iter().map(|(it, fate)| self.doom(it, fate)));
        doomed.into_iter().for_each(|doomed| self.despawn(world, doomed));
    }

    /// Forgets what a level had lost, now that it has gone or been built again.
    pub(crate) fn forget_missing(&mut self, home: Option<&Scope>) {
        self.ledger.missing.retain(|_, Missing { saveable, .. }| {
            saveable.owner().is_some() || saveable.placement().home.as_ref() != home
        });
    }

    /// Marks a live entry to be despawned with others, none of which is then spared.
    pub(crate) fn doom(&mut self, index: u32, fate: Fate) -> (Handle, Fate) {
        self.ledger[index].standing = Standing::Doomed;
        (self.ledger.handle(index), fate)
    }

    /// Despawns a doomed object. Saved objects under it that are not doomed are taken off it first;
    /// if it only goes away, they wait to be put back.
    pub(crate) fn despawn(&mut self, world: &mut H::World, (handle, fate): (Handle, Fate)) {
        let Some(object) = self.ledger.get(handle).and_then(|entry| entry.object) else { return };
        let mut parents = vec![object];
        while let Some(parent) = parents.pop() {
            let parent_id = self.ledger.find_object(parent).map(|index| self.ledger[index].id());
            for (child, place) in H::children(world, parent).into_iter().zip(0..) {
                let entry =
                    self.ledger.find_object(child).map(|index| (index, &self.ledger[index]));
                match entry.filter(|(_, entry)| entry.standing != Standing::Doomed) {
                    Some((index, entry)) if fate == Fate::Away || entry.recorded => {
                        if let Some(parent) = parent_id.filter(|_| fate == Fate::Away) {
                            self.links.orphans.insert(entry.id(), Attachment::child(parent, place));
                        }
                        // It may end up looking as it did when it was last captured.
                        self.ledger.mark_changed(index);
                        H::set_parent(world, child, None);
                    }
                    // No save knows of it, so it is part of what is being removed.
                    Some((index, _)) => {
                        self.depart(index, Fate::Removed, false);
                        parents.push(child);
                    }
                    None => parents.push(child),
                }
            }
        }
        H::despawn(world, object);
        self.depart(handle.index, fate, true);
    }
}
