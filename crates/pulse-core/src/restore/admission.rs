//! Taking in the objects that have come.

use foldhash::{HashMap, HashSet};
use pulse_format::{SaveId, Scope};

use super::lookout::{By, Lookout};
use crate::base::{Host, Label, Saveable, needs_spawner};
use crate::classes::Env;
use crate::live::{BATCH, Key, Live, Mark, Newcomer, Presence};

impl<H: Host> Lookout<H> {
    /// Gives each newcomer its entry, and lists it as unsettled. Those in `replaced` are respawns,
    /// which keep the state that they are made with, and the first label of the one before.
    pub(super) fn admit_all(
        &mut self,
        env: &mut Env<H>,
        mut came: Vec<Newcomer<H>>,
        by: By,
        mut replaced: HashMap<SaveId, Label>,
    ) {
        // A root comes before its scope's objects, and a carried object before its copy at home.
        let is_ordinary =
            |it: &Newcomer<H>| !it.saveable.is_scope_root() && !it.saveable.placement().has_moved();
        if !came.is_sorted_by_key(is_ordinary) {
            came.sort_by_key(is_ordinary);
        }
        let new_levels = new_levels(env, &came);
        if by == By::Game {
            self.note_returns(env, &came, &replaced);
            replaced.extend(self.revive_respawns(env, &came));
        }

        let came_count = came.len();
        let mut twins = Vec::new();
        let total = env.live.objects.len() + came.len();
        env.live.objects.reserve(total);
        let mut came = came.into_iter();
        while !came.as_slice().is_empty() {
            env.live
                .objects
                .prefetch(came.as_slice().iter().take(BATCH).map(|it| it.saveable.id()));
            for Newcomer { object, saveable } in came.by_ref().take(BATCH) {
                let is_with_level = saveable.is_spawned()
                    && !new_levels.is_empty()
                    && new_levels.contains(&saveable.scope().cloned());
                let first_label =
                    (!replaced.is_empty()).then(|| replaced.get(&saveable.id())).flatten();
                match (Self::admit(env, object, saveable, by), first_label) {
                    (Ok(key), Some(label)) => {
                        env.live.objects.set_first_label(key, label.clone());
                        env.adopt(key);
                    }
                    (Ok(key), None) => {
                        env.live.objects[key].set(Mark::CameWithLevel, is_with_level);
                        env.live.unsettled.add_object(key);
                        if by != By::Hooks && !env.setup.registry.followed().is_empty() {
                            note_if_placed(env, key, by);
                        }
                    }
                    (Err(saveable), _) => twins.push(Newcomer { object, saveable }),
                }
            }
        }
        self.observer.set_twins(twins, env.live.objects.look());
        // This is paid for by those that have come, and spares the next save the search.
        let Live { awaited, objects, .. } = &mut *env.live;
        if awaited.len() <= 2 * came_count {
            awaited.retain(|id| objects.find(*id).is_none());
        }
    }

    /// Enters one object in the table, unless another has its id.
    #[inline(always)]
    pub(super) fn admit(
        env: &mut Env<H>,
        object: H::Object,
        saveable: Saveable,
        by: By,
    ) -> Result<Key, Saveable> {
        let id = saveable.id();
        let may_have_scope = saveable.scope().is_some() || saveable.is_inner();
        let key = env.live.objects.admit(object, saveable)?;
        if may_have_scope {
            join_scope(env, key, by);
        }
        let live = &mut *env.live;
        let entry = &mut live.objects[key];
        entry.set(Mark::Remade, by == By::Pulse);
        entry.set(Mark::MadeByHook, by == By::Hooks);
        live.lost.remove(id);
        live.links.note_came(id);
        live.attachments.note_came(id);
        env.cache.take_back(key, id);
        Ok(key)
    }
}

/// A newcomer may bring its scope into the world, or come into one that is being taken down.
fn join_scope<H: Host>(env: &mut Env<H>, key: Key, by: By) {
    let saveable = env.live.objects[key].saveable();
    if let Some(scope) = saveable.scope().filter(|_| saveable.is_at_home())
        && (saveable.is_scope_root() || env.live.scopes.presence(scope).is_none())
    {
        let presence = if saveable.is_scope_root() { Presence::Rooted } else { Presence::Rootless };
        let scope = scope.clone();
        if by == By::Game {
            env.live.scopes.end_teardown(&scope);
        }
        enter(env, &scope, presence);
    }
    let live = &mut *env.live;
    let is_leaving = live.scopes.has_teardown(live.objects.scope_of(live.objects[key].saveable()));
    live.objects[key].set(Mark::Leaving, is_leaving);
}

fn note_if_placed<H: Host>(env: &mut Env<H>, key: Key, by: By) {
    let saveable = env.live.objects[key].saveable();
    // What Pulse has made may come from a spawner, which need not make it as its level does.
    let is_known = by == By::Pulse && env.records.as_placed().contains(saveable.id());
    if saveable.is_at_home() || saveable.is_inner() && !is_known {
        env.live.newly_placed.push(saveable.id());
    }
}

/// The levels that these newcomers bring, with `None` for the one in no scope.
fn new_levels<H: Host>(env: &Env<H>, came: &[Newcomer<H>]) -> HashSet<Option<Scope>> {
    let objects = &env.live.objects;
    let mut levels = HashSet::default();
    // Spawned objects alone are no level, or a new game would keep the first that play has made.
    if objects.len() == 0 && came.iter().any(|it| it.saveable.is_at_home()) {
        levels.insert(None);
    }
    let placed = came.iter().map(|it| &it.saveable).filter(|saveable| saveable.is_at_home());
    let mut last_placement = None;
    for saveable in placed {
        let placement = Some(std::sync::Arc::as_ptr(saveable.placement()));
        if std::mem::replace(&mut last_placement, placement) == placement {
            continue;
        }
        let is_new = match saveable.scope() {
            Some(scope) => !env.live.scopes.is_present(Some(scope)),
            None => objects.unscoped_placed_count() == 0,
        };
        if is_new {
            levels.insert(saveable.scope().cloned());
        }
    }
    levels
}

/// Notes that a scope is in the world, so that spawners make the objects that its level does not.
pub(super) fn enter<H: Host>(env: &mut Env<H>, scope: &Scope, presence: Presence) {
    env.live.scopes.set(scope, Some(presence));
    env.live.lost.set_unbuilt(Some(scope), false);
    for (id, known) in env.records.of_scope(scope) {
        match known.alive() {
            Some(record) if needs_spawner(record.placement()) => env.live.unsettled.add_id(id),
            Some(_) => env.live.awaited.push(id),
            None => {}
        }
    }
}
