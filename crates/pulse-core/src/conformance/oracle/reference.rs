//! The true game: every object, whether or not its scope is in the world.

use std::collections::{BTreeMap, BTreeSet};

use super::level::{PLACES, Place, placed_in};
use crate::SaveId;

/// What can be seen of a live object.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Looks {
    pub(super) count: Option<u32>,
    pub(super) gold: Option<u32>,
    pub(super) position: f32,
    /// The inner `None` is for a link that leads to nothing alive.
    pub(super) link: Option<Option<SaveId>>,
    pub(super) parent: Option<SaveId>,
    pub(super) children: Vec<SaveId>,
    pub(super) scope: Place,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Thing {
    pub(super) kind: &'static str,
    /// The cart that it is the wheel of.
    pub(super) owner: Option<SaveId>,
    pub(super) scope: Place,
    pub(super) count: Option<u32>,
    pub(super) gold: Option<u32>,
    pub(super) position: f32,
    pub(super) link: Option<SaveId>,
    /// Its link's target was destroyed. Should a merge bring that back, either result is right.
    pub(super) link_was_cut: bool,
    pub(super) parent: Option<SaveId>,
    /// The parent that it had until that was destroyed.
    lost_parent: Option<SaveId>,
    /// Siblings are in the order of this number.
    hung_at: u64,
    /// Its children have come and gone one by one, or from two saves, so they have no one order.
    has_mixed_children: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reference {
    things: BTreeMap<SaveId, Thing>,
    /// The places that have been in the world, and whose objects a save therefore knows.
    visited: BTreeSet<Place>,
    has_hierarchy: bool,
    clock: u64,
    /// The state of the static model.
    pub(super) quest: u32,
}

impl Reference {
    pub(super) fn fresh(has_hierarchy: bool) -> Self {
        let mut this = Self { has_hierarchy, ..Self::default() };
        for place in PLACES {
            for (saveable, kind) in placed_in(place) {
                this.add(saveable.id(), kind, place);
            }
        }
        this
    }

    pub(super) fn add(&mut self, id: SaveId, kind: &'static str, scope: Place) {
        let gold = matches!(kind, "chest" | "hero").then_some(0);
        self.things.insert(id, Thing { kind, scope, gold, ..Thing::default() });
        if kind == "cart" {
            let parent = self.has_hierarchy.then_some(id);
            let wheel = Thing { kind: "wheel", owner: Some(id), parent, ..Thing::default() };
            self.things.insert(id.child("wheel"), wheel);
        }
    }

    pub(super) fn get(&self, id: SaveId) -> Option<&Thing> {
        self.things.get(&id)
    }

    pub(super) fn thing(&mut self, id: SaveId) -> &mut Thing {
        self.things.get_mut(&id).expect("the play acts on things that exist")
    }

    pub(super) fn visit(&mut self, places: &BTreeSet<Place>) {
        self.visited.extend(places);
    }

    /// The scope that it comes and goes with.
    pub(super) fn place(&self, id: SaveId) -> Place {
        let thing = &self.things[&id];
        thing.owner.map_or(thing.scope, |owner| self.place(owner))
    }

    pub(super) fn children(&self, parent: SaveId) -> Vec<SaveId> {
        let children = self.things.iter().filter(|(_, thing)| thing.parent == Some(parent));
        let mut children = Vec::from_iter(children.map(|(id, thing)| (thing.hung_at, *id)));
        children.sort();
        children.into_iter().map(|(_, id)| id).collect()
    }

    /// It, and all that it hangs under.
    pub(super) fn lineage(&self, id: SaveId) -> impl Iterator<Item = SaveId> {
        std::iter::successors(Some(id), |id| self.things.get(id)?.parent)
    }

    pub(super) fn hang(&mut self, id: SaveId, parent: Option<SaveId>) {
        self.clock += 1;
        let now = self.clock;
        let thing = self.thing(id);
        thing.parent = parent;
        thing.lost_parent = None;
        thing.hung_at = now;
        self.note_mixed_families();
    }

    pub(super) fn carry(&mut self, id: SaveId, place: Place) {
        self.thing(id).scope = place;
        self.note_mixed_families();
    }

    fn note_mixed_families(&mut self) {
        let pairs = self.things.iter().filter_map(|(id, thing)| Some((*id, thing.parent?)));
        let mixed = pairs.filter(|(child, parent)| self.place(*child) != self.place(*parent));
        for (_, parent) in Vec::from_iter(mixed) {
            self.thing(parent).has_mixed_children = true;
        }
    }

    /// Removes an object, its wheel, and what hangs under it in the places that are loaded.
    pub(super) fn destroy(&mut self, id: SaveId, loaded: &BTreeSet<Place>) -> Vec<SaveId> {
        let mut doomed = vec![id];
        let mut next = 0;
        while let Some(&current) = doomed.get(next) {
            let mut under = self.children(current);
            under.push(current.child("wheel"));
            for other in under {
                let is_live =
                    self.things.contains_key(&other) && loaded.contains(&self.place(other));
                if is_live && !doomed.contains(&other) {
                    doomed.push(other);
                }
            }
            next += 1;
        }
        self.things.retain(|id, _| !doomed.contains(id));
        self.cut_links_to_the_dead();
        doomed
    }

    fn cut_links_to_the_dead(&mut self) {
        let alive = BTreeSet::from_iter(self.things.keys().copied());
        for thing in self.things.values_mut() {
            thing.link_was_cut |= thing.link.is_some_and(|target| !alive.contains(&target));
            let lost = thing.parent.take_if(|parent| !alive.contains(parent));
            thing.lost_parent = lost.or(thing.lost_parent);
        }
    }

    /// The ids that a save of this game says something about, the destroyed ones included.
    pub(super) fn recorded(&self) -> BTreeSet<SaveId> {
        let fresh = Self::fresh(self.has_hierarchy);
        let mut ids = BTreeSet::from_iter(self.things.keys().copied());
        ids.extend(fresh.things.keys());
        ids.retain(|id| fresh.get(*id).is_none() || self.visited.contains(&fresh.place(*id)));
        let carts = self.things.iter().filter(|(id, it)| it.kind == "cart" && ids.contains(id));
        ids.extend(Vec::from_iter(carts.map(|(id, _)| id.child("wheel"))));
        ids
    }

    /// Whether merging this save would bring a child together with a parent that it has lost. Such a
    /// child may go under it again, or stay where it is.
    pub(super) fn would_revive_a_parent(&self, saved: &Self) -> bool {
        let ids = saved.recorded();
        let unmerged = self.things.iter().filter(|(id, _)| !ids.contains(id));
        let mut lost_here = unmerged.filter_map(|(_, thing)| thing.lost_parent);
        let mut lost_there = saved.things.values().filter_map(|thing| thing.lost_parent);
        lost_here.any(|parent| saved.get(parent).is_some())
            || lost_there.any(|parent| !ids.contains(&parent) && self.get(parent).is_some())
    }

    /// Takes these ids from a saved game, and leaves all else.
    pub(super) fn merge(&mut self, saved: &Self, ids: &BTreeSet<SaveId>) {
        for id in ids {
            match saved.things.get(id) {
                Some(thing) => self.things.insert(*id, thing.clone()),
                None => self.things.remove(id),
            };
        }
        for thing in self.things.values_mut() {
            thing.has_mixed_children = true;
        }
        self.cut_links_to_the_dead();
        self.visited.extend(&saved.visited);
        self.quest = saved.quest;
    }

    /// What is left when the manager forgets all that is not in the world.
    pub(super) fn after_a_reset(&self, loaded: &BTreeSet<Place>) -> Self {
        let mut next = Self::fresh(self.has_hierarchy);
        let live = self.things.iter().filter(|(id, _)| loaded.contains(&self.place(**id)));
        for (id, thing) in live.clone().filter(|(_, thing)| thing.kind == "cart") {
            next.add(*id, thing.kind, thing.scope);
        }
        next.things.extend(live.map(|(id, thing)| (*id, thing.clone())));
        next.cut_links_to_the_dead();
        next.note_mixed_families();
        Self { clock: self.clock, quest: self.quest, ..next }
    }

    pub(super) fn live_ids(&self, loaded: &BTreeSet<Place>) -> BTreeSet<SaveId> {
        self.things.keys().copied().filter(|id| loaded.contains(&self.place(*id))).collect()
    }

    /// How an object must look. Where two results are right, it is the one that was `found`.
    pub(super) fn looks(&self, id: SaveId, live: &BTreeSet<SaveId>, found: &Looks) -> Looks {
        let thing = &self.things[&id];
        let mut link = thing.link.map(|target| live.contains(&target).then_some(target));
        if thing.link_was_cut && found.link == Some(None) {
            link = found.link;
        }
        let mut children = self.children(id);
        children.retain(|child| live.contains(child));
        if thing.has_mixed_children {
            children.sort_by_key(|child| found.children.iter().position(|other| other == child));
        }
        Looks {
            count: thing.count,
            gold: thing.gold,
            position: thing.position,
            link,
            parent: thing.parent.filter(|parent| live.contains(parent)),
            children,
            scope: thing.scope,
        }
    }
}
