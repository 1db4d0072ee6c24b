//! Judging the objects that the game has taken out of the world.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use pulse_format::{SaveId, Scope};
use pulse_report::{Problem, ProblemKind};

use super::absences::Absences;
use super::despawn::{Exit, retire};
use super::lookout::{By, Lookout};
use crate::base::{Host, Label, SaveError, SaveErrorKind, Saveable, needs_spawner};
use crate::classes::{DEFAULT_COLLECTOR, Env};
use crate::live::{Changes, Key, Maker, Mark, Presence, Standing};
use crate::records::Known;
use crate::rules::{Departure, Fate, Leaver, Surroundings, fate_of};

/// What is known of all the objects that have gone together.
#[derive(Default)]
struct Exodus {
    /// Whether the game has said that they are gone for good.
    is_for_good: bool,
    is_by_hooks: bool,
    follows_a_load: bool,
    /// The scopes whose root is among them.
    uprooted: HashSet<Scope>,
    /// The levels without a root that have gone as a whole.
    gone_levels: HashSet<Option<Scope>>,
    /// The ids that other objects have come under, and the scope of each.
    returning: HashMap<SaveId, Option<Scope>>,
    /// The objects that have gone only because they hung under a scope that was taken down.
    swept_along: HashSet<SaveId>,
}

impl Exodus {
    fn of<H: Host>(
        env: &Env<H>,
        vanished: &[Key],
        has_all_gone: bool,
        absences: &Absences,
    ) -> Self {
        let objects = &env.live.objects;
        let mut this = Self::default();
        let mut placed = HashMap::<Option<&Scope>, usize>::default();
        for saveable in vanished.iter().map(|key| objects[*key].saveable()) {
            if saveable.is_scope_root() {
                this.uprooted.extend(saveable.scope().cloned());
            } else if saveable.is_at_home() {
                *placed.entry(saveable.scope()).or_default() += 1;
            }
        }
        for (level, count) in placed {
            let is_gone = |key: &Key| {
                objects[*key].is(Mark::Vanished) || !objects[*key].saveable().is_at_home()
            };
            let has_all_placed_gone = || match level {
                None => count == objects.unscoped_placed_count(),
                Some(scope) => {
                    env.live.scopes.presence(scope) == Some(Presence::Rootless)
                        && objects.members(scope).iter().all(is_gone)
                }
            };
            // A single object is more likely to have been picked up than to have been a level.
            let is_single = count == 1 && !absences.has_streak_in(level);
            if has_all_gone || !is_single && has_all_placed_gone() {
                this.gone_levels.insert(level.cloned());
            }
        }
        if has_all_gone {
            this.gone_levels.insert(None);
        }
        this
    }

    fn counts<H: Host>(&self, env: &Env<H>, key: Key) -> bool {
        let entry = &env.live.objects[key];
        let is_unloaded = entry.is(Mark::Leaving) || self.swept_along.contains(&entry.id());
        (self.is_by_hooks || !env.records.is_frozen(entry.id()))
            && (self.is_for_good || !is_unloaded)
            && !entry.is(Mark::Clashes)
            && !entry.is(Mark::Ownerless)
    }

    fn fate<H: Host>(&self, env: &Env<H>, key: Key) -> Fate {
        let saveable = env.live.objects[key].saveable();
        let returning = self.returning.get(&saveable.id());
        fate_of(Departure {
            leaver: self.leaver(env, saveable),
            surroundings: self.surroundings(env, saveable),
            counts: self.counts(env, key),
            returns: returning.is_some_and(|scope| scope.as_ref() == saveable.scope()),
            was_in_step: env.is_in_step(key),
            follows_a_load: self.follows_a_load,
        })
    }

    fn leaver<H: Host>(&self, env: &Env<H>, saveable: &Saveable) -> Leaver {
        let Some(owner) = saveable.owner() else {
            return match saveable {
                it if it.is_scope_root() => Leaver::Root,
                it if it.is_spawned() => Leaver::Spawned,
                it if it.is_at_home() => Leaver::Placed,
                _ => Leaver::Abroad,
            };
        };
        match env.live.objects.find(owner) {
            Some(owner) if env.live.objects[owner].is(Mark::Vanished) => {
                Leaver::InnerWith(self.fate(env, owner))
            }
            Some(_) => Leaver::InnerAlone,
            None => Leaver::InnerWith(match env.records.get(owner) {
                Some(Known::Alive(_)) if self.is_for_good => return Leaver::InnerAlone,
                Some(Known::Alive(_)) => Fate::Away,
                Some(Known::Destroyed(_)) => Fate::Destroyed,
                None => Fate::Forgotten,
            }),
        }
    }

    fn surroundings<H: Host>(&self, env: &Env<H>, saveable: &Saveable) -> Surroundings {
        let scope = saveable.scope();
        match scope.map(|scope| (scope, env.live.scopes.presence(scope))) {
            _ if self.is_for_good => Surroundings::RootStays,
            Some((scope, Some(Presence::Rooted))) if !self.uprooted.contains(scope) => {
                Surroundings::RootStays
            }
            None | Some((_, Some(Presence::Rootless))) => {
                match self.gone_levels.contains(&scope.cloned()) {
                    true => Surroundings::LevelWent,
                    false => Surroundings::OthersStay,
                }
            }
            Some(_) => Surroundings::RootWent,
        }
    }
}

impl<H: Host> Lookout<H> {
    /// Settles the fate of each object that has vanished. Gives the ids of those that the game has
    /// merely replaced, each with its first label.
    pub(super) fn see_off(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        vanished: Vec<Key>,
        changes: &Changes<H>,
        by: By,
    ) -> HashMap<SaveId, Label> {
        let has_all_gone = vanished.len() == env.live.objects.len();
        let mut exodus = Exodus::of(env, &vanished, has_all_gone, &self.absences);
        exodus.is_by_hooks = by == By::Hooks;
        exodus.follows_a_load = self.follows_a_load || self.expects_rebuild || by == By::Hooks;
        if self.expects_rebuild {
            exodus.gone_levels.insert(None);
        }
        exodus.returning = returning(env, changes);
        take_riders(env, world, &vanished, &mut exodus);

        let is_new_world = has_all_gone && changes.may_reuse_handles;
        let replaced = self.carry_out(env, vanished, &exodus, !is_new_world);
        for level in &exodus.gone_levels {
            for id in self.absences.take_streak_in(level.as_ref()) {
                env.records.set_absent(id, false);
            }
            let maker = Maker::Level(level.clone());
            match level {
                // The game may be about to build it again, with what was destroyed in it.
                None => env.live.lost.make_uncertain(&maker),
                Some(scope) if env.live.scopes.presence(scope) == Some(Presence::Rootless) => {
                    env.live.scopes.set(scope, None);
                    env.live.lost.clear_of(&maker);
                }
                Some(_) => {}
            }
        }
        // A game that empties its world before a load builds the next one itself.
        if has_all_gone && !self.is_loading {
            env.live.lost.clear();
        }
        if is_new_world {
            env.live.links.forget_former_handles();
        }
        replaced
    }

    /// Despawns an object and all that hangs under it, for good.
    pub(crate) fn destroy(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        object: H::Object,
    ) -> Result<(), SaveError> {
        self.flush(env);
        let mut family = vec![object];
        let mut keys = Vec::from_iter(self.entry_of(env, world, object)?);
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            for child in H::children(world, parent) {
                if H::saveable(world, child).is_some() {
                    keys.extend(self.entry_of(env, world, child)?);
                }
                family.push(child);
            }
            next += 1;
        }
        let mut saveables = keys.iter().map(|key| env.live.objects[*key].saveable());
        if let Some(root) = saveables.find(|saveable| saveable.is_scope_root()) {
            let message = format!("cannot destroy {root}; unload its scope with `leave_scope`");
            return Err(SaveError::new(SaveErrorKind::Misuse, message).on(root.id()));
        }

        H::despawn(world, object);
        for member in family {
            H::note(world, member);
            self.observer.remove_twin(member);
        }
        for &key in &keys {
            env.live.objects[key].set(Mark::Vanished, true);
            self.destroyed.push(env.live.objects[key].id());
        }
        self.carry_out(env, keys, &Exodus { is_for_good: true, ..Exodus::default() }, true);
        Ok(())
    }

    /// Deals with the inner objects that were first seen after their owner had been destroyed.
    pub(super) fn abandon_latecomers(&mut self, env: &mut Env<H>) {
        for owner in self.destroyed.drain(..) {
            if env.live.objects.find(owner).is_none() {
                abandon_inner(env, owner, Fate::Forgotten);
            }
        }
    }

    fn carry_out(
        &mut self,
        env: &mut Env<H>,
        mut gone: Vec<Key>,
        exodus: &Exodus,
        keeps_handles: bool,
    ) -> HashMap<SaveId, Label> {
        // What a level or an owner has lost depends on whether that is still there.
        gone.sort_by_key(|key| {
            let saveable = env.live.objects[*key].saveable();
            (!saveable.is_scope_root(), saveable.owner().is_some())
        });
        let fates = Vec::from_iter(
            gone.iter().map(|key| (exodus.fate(env, *key), exodus.counts(env, *key))),
        );
        let mut uncaptured = BTreeMap::<Option<Scope>, Vec<SaveId>>::new();
        let mut strays = BTreeMap::<Scope, Vec<SaveId>>::new();
        let mut replaced = HashMap::default();
        for (key, (fate, counts)) in gone.into_iter().zip(fates) {
            let entry = &env.live.objects[key];
            let saveable = entry.saveable();
            let id = entry.id();
            let is_kept = matches!(fate, Fate::Away | Fate::Absent);
            let is_uncaptured =
                is_kept && counts && !exodus.follows_a_load && self.has_lost_state(env, key);
            let has_level_gone = exodus.gone_levels.contains(&saveable.scope().cloned());
            if is_uncaptured
                && (saveable.is_scope_root() || has_level_gone && saveable.owner().is_none())
            {
                uncaptured.entry(saveable.scope().cloned()).or_default().push(id);
            } else if is_uncaptured
                && let Some(scope) = saveable.scope()
                && !exodus.uprooted.contains(scope)
                && !env.live.scopes.is_present(Some(scope))
            {
                strays.entry(scope.clone()).or_default().push(id);
            }
            if let Some(error) = self.departing.failure(id).filter(|_| is_kept) {
                self.note_loss(error.to_problem());
            }
            if !counts || exodus.follows_a_load && needs_spawner(saveable.placement()) {
                env.live.unsettled.add_id(id);
            }
            match fate {
                Fate::Replaced => _ = replaced.insert(id, env.live.objects.first_label(key)),
                Fate::Absent => self.absences.add(saveable),
                _ => {}
            }
            let is_guess = saveable.is_at_home()
                && saveable
                    .scope()
                    .is_none_or(|it| env.live.scopes.presence(it) != Some(Presence::Rooted));
            let exit = Exit {
                is_certain: fate == Fate::Destroyed || !is_guess,
                is_uncaptured: is_uncaptured && !has_level_gone,
                keeps_handle: keeps_handles,
            };
            let is_unloaded = fate == Fate::Away && (saveable.is_at_home() || saveable.is_inner());
            let unloaded_from = is_unloaded.then(|| Maker::of(saveable));
            let is_swept_away = !counts && !entry.is(Mark::Leaving);
            if is_swept_away || matches!(fate, Fate::Destroyed | Fate::Forgotten) {
                abandon_inner(env, id, fate);
            }
            retire(env, key, fate, exit);
            if let Some(maker) = unloaded_from {
                env.live.lost.note_unloaded(maker, env.live.objects.look());
            }
        }
        for (level, ids) in uncaptured {
            self.note_loss(vanished_level(env, level.as_ref(), &ids));
        }
        for (scope, ids) in strays {
            self.note_loss(vanished_strays(&scope, &ids));
        }
        replaced
    }

    /// Whether an object that has gone may have changed since it was last captured.
    fn has_lost_state(&self, env: &Env<H>, key: Key) -> bool {
        let id = env.live.objects[key].id();
        let collects_all = env.setup.collectors.iter().any(|it| it.name() == DEFAULT_COLLECTOR);
        env.is_in_step(key)
            && !self.departing.covers(id)
            && (collects_all || env.records.get(id).is_some())
    }

    /// Keeps a problem for the next report. A game that never asks for one must not pile them up.
    pub(super) fn note_loss(&mut self, problem: Problem) {
        const MOST: usize = 1000;
        if self.losses.len() < MOST {
            self.losses.push(problem);
        }
    }
}

/// The newcomers that have the id of an object which has gone, and the scope of each.
fn returning<H: Host>(env: &Env<H>, changes: &Changes<H>) -> HashMap<SaveId, Option<Scope>> {
    let objects = &env.live.objects;
    let came = changes.came.iter().map(|newcomer| &newcomer.saveable);
    let (returning, twins): (Vec<_>, Vec<_>) = came
        .filter_map(|saveable| Some((saveable, objects.find(saveable.id())?)))
        .partition(|(_, key)| objects[*key].is(Mark::Vanished));
    // The inner object of a copy is no replacement for that of the original.
    let twins = HashSet::from_iter(twins.iter().map(|(saveable, _)| saveable.id()));
    let returning =
        returning.iter().filter(|(it, _)| it.owner().is_none_or(|it| !twins.contains(&it)));
    returning.map(|(saveable, _)| (saveable.id(), saveable.scope().cloned())).collect()
}

/// Deals with the objects of other scopes that hung under those that have gone away.
fn take_riders<H: Host>(env: &mut Env<H>, world: &H::World, vanished: &[Key], exodus: &mut Exodus) {
    for &key in vanished {
        let carrier = &env.live.objects[key];
        let riders = env.live.attachments.take_riders(carrier.id());
        if riders.is_empty() || exodus.fate(env, key) != Fate::Away {
            continue;
        }
        for rider in riders {
            let Some(entry) = env.live.objects.find(rider.id).map(|key| &env.live.objects[key])
            else {
                continue;
            };
            if entry.is(Mark::Vanished) {
                exodus.swept_along.insert(rider.id);
            } else if let Some(place) = rider.place
                && H::parent(world, entry.object()) == Some(carrier.object())
            {
                env.live.attachments.add_stranded(rider.id, carrier.id(), place);
            }
        }
    }
}

/// Has the inner objects despawned that an owner leaves behind, since they were not its children.
fn abandon_inner<H: Host>(env: &mut Env<H>, owner: SaveId, fate: Fate) {
    for key in env.live.objects.inner_of(owner).to_vec() {
        let entry = &mut env.live.objects[key];
        if entry.is(Mark::Vanished) {
            continue;
        }
        entry.set(Mark::Ownerless, true);
        entry.set_standing(Standing::Disturbed);
        env.live.unsettled.add_object(key);
        if fate == Fate::Destroyed {
            env.records.mark_destroyed(entry.id(), entry.saveable().placement());
        }
    }
}

fn vanished_strays(scope: &Scope, ids: &[SaveId]) -> Problem {
    let message = format!(
        "it was despawned uncaptured in the scope {scope:?}, which is not in the world, and keeps \
         its last known state; call `before_despawn` for what is to return, and `destroy` for what \
         is not"
    );
    let problem = Problem::new(ProblemKind::ScopeVanished, message);
    match ids.iter().min() {
        Some(first) => problem.with_object(first).with_count(ids.len() as u64),
        None => problem,
    }
}

fn vanished_level<H: Host>(env: &Env<H>, level: Option<&Scope>, ids: &[SaveId]) -> Problem {
    let message = match level {
        Some(scope) => format!(
            "the scope {scope:?} vanished before it was captured, and keeps its last known state; \
             unload it with `leave_scope`, or call `capture_all` before the world is cleared"
        ),
        None => "the objects in no scope vanished before they were captured, and keep their last \
                 known state; call `capture_all` before the world is cleared"
            .to_owned(),
    };
    let problem = Problem::new(ProblemKind::ScopeVanished, message);
    let is_rooted =
        level.is_some_and(|scope| env.live.scopes.presence(scope) == Some(Presence::Left));
    match ids.iter().min() {
        Some(first) if !is_rooted => problem.with_object(first).with_count(ids.len() as u64),
        _ => problem,
    }
}
