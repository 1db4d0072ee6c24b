//! How the game enters and leaves scopes.

use super::level::{PLACES, build};
use super::play::Play;
use crate::conformance::{Object, Rig};
use crate::{Host, Saveable};

impl<R: Rig> Play<R> {
    pub(super) fn stream(&mut self) {
        let place = PLACES[self.rng.usize(1..PLACES.len())];
        let Some(scope) = place.filter(|_| place != self.slow_teardown) else { return };
        if self.loaded.remove(&place) {
            self.just_built.remove(&place);
            self.reference.visit(&[place].into());
            self.leave(scope);
        } else if R::HAS_ACTORS || self.slow_teardown.is_none() {
            // With no hierarchy, a teardown would take the wheel of a copy with that of its original.
            self.loaded.insert(place);
            self.just_built.insert(place);
            self.enter(scope);
        }
    }

    fn enter(&mut self, scope: &'static str) {
        let says_so = self.rng.bool();
        self.log.push(format!("build {scope}, and say so: {says_so}"));
        build::<R>(&mut self.game.world, Some(scope));
        self.has_unseen_changes = true;
        if says_so {
            let report = self.game.manager.enter_scope(&mut self.game.world, scope);
            self.check_problems(&report);
        }
    }

    fn leave(&mut self, scope: &'static str) {
        let way = self.rng.u32(..4);
        // With no hierarchy, the game could not tell the wheel of a copy from that of its original.
        let has_copies = self.objects().windows(2).any(|pair| pair[0].0 == pair[1].0);
        if way < 2 || has_copies && !R::HAS_ACTORS {
            self.log.push(format!("leave {scope}"));
            let report = self.game.manager.leave_scope(&mut self.game.world, scope).unwrap();
            return self.check_problems(&report);
        }
        let is_slow = way == 2 && self.slow_teardown.is_none();
        self.log.push(format!("capture {scope} and despawn it, slowly: {is_slow}"));
        let report = self.game.manager.capture_scope(&self.game.world, scope).unwrap();
        self.check_problems(&report);
        self.has_unseen_changes = true;
        if is_slow {
            self.slow_teardown = Some(scope);
        } else {
            while self.despawn_one_of(scope) {}
        }
    }

    pub(super) fn go_on_with_teardown(&mut self) {
        if let Some(scope) = self.slow_teardown
            && !self.despawn_one_of(scope)
        {
            self.log.push(format!("{scope} is down"));
            self.slow_teardown = None;
        }
    }

    /// Despawns an object of the scope with all that hangs under it, and the root last. Returns
    /// whether anything is left.
    fn despawn_one_of(&mut self, scope: &str) -> bool {
        let mut inside = self.objects();
        inside.retain(|(_, object)| self.game.scope(*object).is_some_and(|it| it == scope));
        let (id, doomed): (_, Vec<Object<R>>) = match self.rng.choice(inside) {
            Some((id, object)) => (Some(id), vec![object]),
            None => (None, self.game.all(Saveable::scope_root(scope).id())),
        };
        let loose = id.filter(|_| !R::HAS_ACTORS);
        let wheels = loose.map(|id| self.game.all(id.child("wheel"))).unwrap_or_default();
        for object in doomed.into_iter().chain(wheels) {
            if R::Host::contains(&self.game.world, object) {
                self.remove(object, false);
            }
        }
        id.is_some()
    }
}
