//! What the game does to single objects.

use super::level::{KINDS, Place, place_named};
use super::play::Play;
use crate::conformance::{Object, Rig};
use crate::{Access, Host, SaveId, Saveable};

/// What a deed means for the true game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Deed {
    /// It is play, and the reference follows it.
    Counts,
    /// A load is at work on the object, and has to undo it.
    IsUndone,
}

impl<R: Rig> Play<R> {
    pub(super) fn act_on_an_object(&mut self) {
        let place = self.rng.choice(self.loaded.clone()).flatten();
        let objects = self.objects();
        let (Some(one), Some(other)) = (self.rng.choice(objects.clone()), self.rng.choice(objects))
        else {
            return;
        };
        let (id, object) = one;
        let action = self.rng.u32(..14);
        if action < 2 {
            return self.spawn(place);
        }
        let Some(deed) = self.deed_on(object) else { return };
        let is_other_alike = self.deed_on(other.1) == Some(deed);
        match action {
            2..4 => self.destroy(one, deed),
            4..6 => self.carry(one, place, deed),
            6..9 if R::HAS_ACTORS && is_other_alike => self.hang(one, other, deed),
            9..11 if deed == Deed::Counts && is_other_alike => {
                self.log.push(format!("link {id} to {}", other.0));
                self.game.set_link(object, other.1);
                let thing = self.reference.thing(id);
                thing.link = Some(other.0);
                thing.link_was_cut = false;
            }
            // A load does not undo what is written to a component after it has been there.
            _ if deed == Deed::Counts => self.change(one),
            _ => {}
        }
    }

    fn spawn(&mut self, place: Place) {
        let Some(deed) = self.deed_in(place) else { return };
        // A scope that no save knows keeps what is spawned in it, even during a load.
        if deed == Deed::IsUndone && place.is_some() {
            return;
        }
        let id = SaveId::from_u128(self.rng.u128(..));
        let kind = KINDS[self.rng.usize(..KINDS.len())];
        self.log.push(format!("spawn the {kind} {id} in {place:?}: {deed:?}"));
        self.game.add(place.into_iter().fold(Saveable::spawned(id, kind), Saveable::in_scope));
        self.has_unseen_changes = true;
        if deed == Deed::Counts {
            self.reference.add(id, kind, place);
        }
    }

    fn change(&mut self, (id, object): (SaveId, Object<R>)) {
        let number = self.rng.u32(1..1_000_000);
        let what = self.rng.u32(..4);
        self.log.push(format!("change {id}: {what} to {number}"));
        let world = &mut self.game.world;
        let thing = self.reference.thing(id);
        match what {
            0 if thing.gold.is_some() => {
                thing.gold = Some(number);
                R::Host::insert(world, object, R::Gold::from(number));
            }
            1 if R::HAS_ACTORS => {
                thing.position = number as f32;
                R::set_position(world, object, thing.position);
                // To move an object whose parent is away ends its wait for that parent.
                if R::Host::parent(world, object).is_none() {
                    thing.parent = None;
                }
            }
            2 => {
                thing.count = None;
                <R::Host as Access<R::Count>>::remove(world, object);
            }
            _ => {
                thing.count = Some(number);
                R::Host::insert(world, object, R::Count::from(number));
            }
        }
    }

    fn destroy(&mut self, (id, object): (SaveId, Object<R>), deed: Deed) {
        let family = self.with_descendants(object);
        if family.iter().any(|member| self.deed_on(*member) != Some(deed)) {
            return;
        }
        // The hero has no spawner, and only a whole load rebuilds his level.
        let has_hero = family.iter().any(|member| self.kind_of(*member) == "hero");
        if has_hero && (deed == Deed::Counts || self.is_merging()) {
            return;
        }
        if deed == Deed::IsUndone {
            // What comes and goes unseen cannot be told from what the level never had.
            let by_manager = self.has_unseen_changes || self.rng.bool();
            self.log.push(format!("destroy {id} in vain, by the manager: {by_manager}"));
            return self.remove(object, by_manager);
        }
        // The merge may bring the parent back, and then two places are right for its children.
        if self.is_merging() && family.iter().any(|member| self.has_away_children(*member)) {
            return;
        }
        // A plain despawn is for good only in a scope, and only if the manager has seen it there.
        let is_scoped = |member: &Object<R>| {
            self.id_of(*member).is_some_and(|id| self.reference.place(id).is_some())
        };
        let by_manager =
            !family.iter().all(is_scoped) || self.has_unseen_changes || self.rng.bool();
        self.log.push(format!("destroy {id}, by the manager: {by_manager}"));
        self.remove(object, by_manager);
        for gone in self.reference.destroy(id, &self.loaded) {
            // On a host with no hierarchy, the wheel is the game's to despawn.
            for wheel in self.game.all(gone) {
                self.remove(wheel, false);
            }
        }
    }

    fn has_away_children(&self, object: Object<R>) -> bool {
        let children = self.id_of(object).map(|id| self.reference.children(id));
        children.into_iter().flatten().any(|it| !self.loaded.contains(&self.reference.place(it)))
    }

    pub(super) fn remove(&mut self, object: Object<R>, by_manager: bool) {
        if by_manager {
            return self.game.manager.destroy(&mut self.game.world, object).unwrap();
        }
        for member in self.with_descendants(object) {
            R::Host::note(&mut self.game.world, member);
        }
        R::Host::despawn(&mut self.game.world, object);
    }

    fn carry(&mut self, (id, object): (SaveId, Object<R>), place: Place, deed: Deed) {
        let is_movable = !matches!(self.kind_of(object).as_str(), "" | "hero");
        if !is_movable || deed == Deed::Counts && self.deed_in(place) != Some(deed) {
            return;
        }
        self.log.push(format!("carry {id} to {place:?}: {deed:?}"));
        self.game.move_to_scope(object, place);
        R::Host::note(&mut self.game.world, object);
        self.has_unseen_changes = true;
        if deed == Deed::Counts {
            self.reference.carry(id, place);
        }
    }

    /// Hangs one object under another, or where that cannot be, under none.
    fn hang(&mut self, child: (SaveId, Object<R>), parent: (SaveId, Object<R>), deed: Deed) {
        if matches!(self.kind_of(child.1).as_str(), "" | "hero") {
            return;
        }
        // How a level hangs when the manager first sees it is how that level is made.
        let place = self.game.scope(child.1).and_then(|scope| place_named(scope.as_str()));
        if self.has_unseen_changes && self.just_built.contains(&place) {
            return;
        }
        let makes_cycle = self.with_descendants(child.1).contains(&parent.1)
            || deed == Deed::Counts && self.reference.lineage(parent.0).any(|it| it == child.0);
        let can_carry = matches!(self.kind_of(parent.1).as_str(), "thing" | "chest");
        let parent = (can_carry && !makes_cycle).then_some(parent);
        let world = &mut self.game.world;
        if parent.is_none() && R::Host::parent(world, child.1).is_none() {
            return;
        }
        self.log.push(format!("hang {} under {:?}: {deed:?}", child.0, parent.map(|it| it.0)));
        R::Host::set_parent(world, child.1, None);
        R::Host::set_parent(world, child.1, parent.map(|it| it.1));
        if deed == Deed::Counts {
            self.reference.hang(child.0, parent.map(|it| it.0));
        }
    }

    /// It is empty for a wheel.
    pub(super) fn kind_of(&self, object: Object<R>) -> String {
        let saveable = R::Host::saveable(&self.game.world, object).expect("it is alive");
        saveable.kind().map(ToString::to_string).unwrap_or_default()
    }

    pub(super) fn with_descendants(&self, object: Object<R>) -> Vec<Object<R>> {
        let mut family = vec![object];
        let mut next = 0;
        while let Some(&member) = family.get(next) {
            family.extend(R::Host::children(&self.game.world, member));
            next += 1;
        }
        family
    }
}
