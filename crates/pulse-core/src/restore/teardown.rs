//! Scopes that come and go at the game's word, and objects that are about to be despawned.

use pulse_format::Scope;

use super::admission::enter;
use super::despawn::{despawn_all, forget};
use super::lookout::{By, Lookout, disturb};
use crate::base::{Host, SaveError, SaveErrorKind, root_id};
use crate::capture::capture_now;
use crate::classes::Env;
use crate::live::{Key, Maker, Mark, Presence, Rider, Standing};

impl<H: Host> Lookout<H> {
    /// Notes that a scope is there, even if it has no root or the game had begun to take it down.
    pub(crate) fn enter_scope(&mut self, env: &mut Env<H>, world: &H::World, scope: &Scope) {
        self.look(env, world);
        let has_root = env.live.objects.find(root_id(scope)).is_some();
        if env.live.scopes.has_teardown(Some(scope)) {
            env.live.scopes.end_teardown(scope);
            for key in members(env, scope) {
                let entry = &mut env.live.objects[key];
                entry.set(Mark::Leaving, false);
                // A load has left it alone since it was going.
                if entry.standing() == Standing::Held && env.records.get(entry.id()).is_none() {
                    env.adopt(key);
                }
            }
        }
        if matches!(env.live.scopes.presence(scope), None | Some(Presence::Leaving)) {
            enter(env, scope, if has_root { Presence::Rooted } else { Presence::Rootless });
        }
    }

    /// Captures a scope and despawns it.
    pub(crate) fn leave_scope(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        scope: &Scope,
    ) -> Result<(), SaveError> {
        self.look_at_scope(env, world, scope);
        self.resolve_twins(env, world);
        capture_now(env, world, members(env, scope))?;
        if self.is_loading {
            note_riders(env, world, &members(env, scope));
        }

        let twins = self.observer.twins();
        let inside = twins.iter().filter(|(_, it, _)| env.live.objects.scope_of(it) == Some(scope));
        let copies = Vec::from_iter(inside.map(|(object, ..)| *object));
        let has_root = env.live.objects.find(root_id(scope)).is_some();
        if !has_root && env.live.scopes.presence(scope) != Some(Presence::Left) {
            env.live.scopes.set(scope, None);
        }
        let mut doomed = members(env, scope);
        doomed.sort_by_key(|key| !env.live.objects[*key].saveable().is_scope_root());
        despawn_all(env, world, doomed, &copies);
        for copy in copies {
            self.observer.remove_twin(copy);
        }
        env.live.scopes.end_teardown(scope);
        env.live.lost.clear_of(&Maker::Level(Some(scope.clone())));
        env.live.lost.set_unbuilt(Some(scope), false);
        Ok(())
    }

    /// Captures a scope that the game is going to despawn, at its own pace.
    pub(crate) fn capture_scope(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        scope: &Scope,
    ) -> Result<(), SaveError> {
        self.look_at_scope(env, world, scope);
        let mut keys = members(env, scope);
        let riders = note_riders(env, world, &keys);
        keys.extend(riders);
        capture_now(env, world, keys)?;
        expect_teardown(env, scope);
        Ok(())
    }

    /// Looks at the world before a scope is taken down. A journal that is kept by hand may have
    /// missed that one of its objects was destroyed, or was given another `Saveable`.
    fn look_at_scope(&mut self, env: &mut Env<H>, world: &H::World, scope: &Scope) {
        self.look(env, world);
        let objects = &env.live.objects;
        let is_out_of_date = |key: &Key| {
            let entry = &objects[*key];
            H::saveable(world, entry.object())
                .is_none_or(|it| it.stamp() != entry.saveable().stamp())
        };
        if H::journal(world).is_some() && objects.members(scope).iter().any(is_out_of_date) {
            self.look_as(env, world, By::Game, false);
        }
    }

    /// Drops the records of a scope that is not in the world. Gives their number.
    pub(crate) fn forget_scope(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        scope: &Scope,
    ) -> Result<usize, SaveError> {
        self.look(env, world);
        if !env.live.objects.members(scope).is_empty() {
            let message = format!(
                "cannot forget the scope {scope:?} while it is in the world; leave it first"
            );
            return Err(SaveError::new(SaveErrorKind::Misuse, message));
        }
        let records = env.records.of_scope(scope).into_iter();
        let records =
            records.map(|(id, known)| (id, known.placement().clone(), known.alive().is_some()));
        let mut count = 0;
        for (id, placement, is_alive) in Vec::from_iter(records) {
            let is_inside = placement.scope.as_ref() == Some(scope);
            // The record of a live object may be from before it was carried out.
            if env.live.objects.find(id).is_some() || !is_inside && is_alive {
                continue;
            }
            count += forget(env, id);
            if is_inside && placement.has_moved() {
                // Its own level would place it again.
                env.records.mark_destroyed(id, &placement);
            }
        }
        env.live.scopes.set(scope, None);
        Ok(count)
    }

    /// Captures an object and all that goes with it, in case it turns out to be going away.
    pub(crate) fn before_despawn(&mut self, env: &mut Env<H>, world: &H::World, object: H::Object) {
        let Some(saveable) = H::saveable(world, object) else { return };
        // Nothing would bring such an object back, whatever else goes.
        if saveable.is_spawned() && saveable.scope().is_none() || self.departing.has(saveable.id())
        {
            return;
        }
        let is_current = |key: &Key| env.live.objects[*key].saveable().stamp() == saveable.stamp();
        if saveable.is_scope_root()
            || env.live.objects.find_object(object).filter(is_current).is_none()
        {
            self.look_for_newcomers(env, world);
        }
        let Some(key) = env.live.objects.find_instance(object, &saveable) else { return };

        let scope = saveable.scope().filter(|_| saveable.is_scope_root());
        let mut keys = match scope {
            Some(scope) => members(env, scope),
            None => family(env, world, key),
        };
        let riders = note_riders(env, world, &keys);
        keys.extend(riders);
        keys.sort_unstable();
        keys.dedup();
        self.departing.add(env, world, keys);
        if let Some(scope) = scope {
            expect_teardown(env, scope);
        }
    }

    /// The live objects in a scope, or with `None` in no scope.
    pub(crate) fn objects_in(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        scope: Option<&Scope>,
    ) -> Vec<H::Object> {
        self.look_for_newcomers(env, world);
        let objects = &env.live.objects;
        let keys = match scope {
            Some(scope) => members(env, scope),
            None => {
                let unscoped =
                    objects.iter().filter(|(_, it)| objects.scope_of(it.saveable()).is_none());
                unscoped.map(|(key, _)| key).collect()
            }
        };
        let there = keys.iter().map(|key| &objects[*key]).filter(|it| !it.is(Mark::Vanished));
        // A scope that is built again in the frame in which it went has no entries of its own yet.
        let twins = self.observer.twins().into_iter();
        let twins = twins.filter(|(_, saveable, _)| objects.scope_of(saveable) == scope);
        there.map(|entry| entry.object()).chain(twins.map(|(object, ..)| object)).collect()
    }
}

fn members<H: Host>(env: &Env<H>, scope: &Scope) -> Vec<Key> {
    env.live.objects.with_inner(env.live.objects.members(scope))
}

/// An object and the saved ones under it.
fn family<H: Host>(env: &Env<H>, world: &H::World, top: Key) -> Vec<Key> {
    let mut keys = vec![top];
    let mut unvisited = H::children(world, env.live.objects[top].object());
    while let Some(object) = unvisited.pop() {
        keys.extend(env.live.objects.find_object(object));
        unvisited.extend(H::children(world, object));
    }
    keys
}

fn expect_teardown<H: Host>(env: &mut Env<H>, scope: &Scope) {
    let keys = members(env, scope);
    if !keys.is_empty() {
        env.live.scopes.expect_teardown(scope);
    }
    for key in keys {
        env.live.objects[key].set(Mark::Leaving, true);
    }
}

/// Adds what Pulse has hung under a rider to the riders, so that it does not count as destroyed
/// when the teardown takes it along.
pub(super) fn list_riders_anew<H: Host>(env: &mut Env<H>, world: &H::World) {
    let leaving = env.live.scopes.teardowns().flat_map(|scope| members(env, scope));
    let carriers = Vec::from_iter(leaving);
    list_riders(env, world, &carriers);
}

/// Lists the riders of objects that the game is about to take down, and gives them.
fn note_riders<H: Host>(env: &mut Env<H>, world: &H::World, carriers: &[Key]) -> Vec<Key> {
    let riders = list_riders(env, world, carriers);
    // During a load the game may just have hung one there, which nothing would show afterwards.
    for &key in &riders {
        disturb(env, key);
    }
    riders
}

/// Finds the objects that hang under these and belong to another scope, with all that hangs under
/// them. An engine despawns those too, although their own scope stays.
fn list_riders<H: Host>(env: &mut Env<H>, world: &H::World, carriers: &[Key]) -> Vec<Key> {
    let objects = &env.live.objects;
    let mut all = Vec::new();
    for carrier in carriers.iter().map(|key| &objects[*key]) {
        let scope = objects.scope_of(carrier.saveable());
        let children = H::children(world, carrier.object()).into_iter();
        // With each, its place under the carrier, and whether it hangs under a rider.
        let mut unvisited =
            Vec::from_iter(children.zip(0..).map(|(it, place)| (it, Some(place), false)));
        let mut riders = Vec::new();
        while let Some((object, place, is_carried)) = unvisited.pop() {
            let key = objects.find_object(object);
            let is_rider =
                key.is_some_and(|key| objects.scope_of(objects[key].saveable()) != scope);
            if let Some(key) = key.filter(|_| is_rider) {
                riders.push(Rider { id: objects[key].id(), place });
                all.push(key);
            }
            // An object of the same scope is a carrier itself.
            if key.is_none() || is_rider || is_carried {
                let children = H::children(world, object).into_iter();
                unvisited.extend(children.map(|child| (child, None, is_carried || is_rider)));
            }
        }
        if !riders.is_empty() {
            env.live.attachments.set_riders(carrier.id(), riders);
        }
    }
    all.sort_unstable();
    all.dedup();
    all
}
