//! Which objects and static models a capture reads from the world.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pulse_format::{Kind, SaveId, Scope};
use pulse_report::{Problem, ProblemKind};

use crate::base::{Host, SaveError, SaveErrorKind, Saveable};
use crate::classes::{Collected, Env, Reads};
use crate::live::{Key, Mark, Presence, Stamp, Standing};

#[derive(Default)]
pub(super) struct Selection {
    /// Each object, with its archetype if that is known.
    pub(super) objects: Vec<(Key, Option<u32>)>,
    pub(super) statics: Vec<usize>,
    /// The objects whose cached model is written as it is, with no hook.
    pub(super) lent: Vec<SaveId>,
    /// Whether it is for a save of the whole world.
    pub(super) is_whole: bool,
    /// The objects of the world that may not be captured, or that no collector returns.
    pub(super) passed_over: Vec<Key>,
    /// Whether the objects are to be stamped, so that the next save can pass over them.
    pub(super) is_stamped: bool,
    /// The scopes of saved objects that have no root.
    pub(super) rootless: BTreeSet<Scope>,
    /// The kinds that need a spawner and have none, each with its first object.
    pub(super) unknown_kinds: BTreeMap<Kind, SaveId>,
    /// Those among `objects` that are captured only to check that they have not changed.
    pub(super) declared_unchanged: Vec<SaveId>,
}

/// Whether the world has the true state of an object, and still has all of it.
#[inline]
fn may_capture<H: Host>(env: &Env<H>, key: Key) -> bool {
    let objects = &env.live.objects;
    let is_whole = || {
        let scope = objects.scope_of(objects[key].saveable());
        scope.is_some_and(|scope| env.live.scopes.may_stay(scope, env.time.awake()))
    };
    env.is_in_step(key) && (!objects[key].is(Mark::Leaving) || is_whole())
}

impl Selection {
    /// Whether an object is the cause of a problem that this selection has found.
    #[inline]
    pub(super) fn has_problem_with(&self, saveable: &Saveable) -> bool {
        let is_rootless = |scope| self.rootless.contains(scope);
        let is_unknown = |kind| self.unknown_kinds.contains_key(kind);
        !self.rootless.is_empty() && saveable.scope().is_some_and(is_rootless)
            || !self.unknown_kinds.is_empty() && saveable.kind().is_some_and(is_unknown)
    }

    /// Those of some objects that take part and may be captured.
    pub(super) fn of<H: Host>(
        env: &Env<H>,
        world: &H::World,
        keys: impl IntoIterator<Item = Key>,
        collected: &Collected<H>,
    ) -> Self {
        let takes_part = |key: &Key| {
            let object = env.live.objects[*key].object();
            may_capture(env, *key) && collected.has(object) && H::contains(world, object)
        };
        let objects = keys.into_iter().filter(takes_part).map(|key| (key, None)).collect();
        Self { objects, ..Self::default() }
    }

    /// One object and its inner ones. If it is away or waits for its record, the save holds that.
    pub(super) fn family<H: Host>(
        env: &Env<H>,
        world: &H::World,
        id: SaveId,
    ) -> Result<Self, SaveError> {
        let live = env.live.objects.find(id);
        if live.is_none() && env.records.get(id).is_none() {
            let message = "the object to save is not in the world, and nothing is known of it";
            return Err(SaveError::new(SaveErrorKind::Misuse, message).on(id));
        }
        let family = live.iter().chain(env.live.objects.inner_of(id)).copied();
        Ok(Self::of(env, world, family, &Collected::everything()))
    }

    /// One with no objects yet. The stamps of all that has changed since the last mark are void now.
    pub(super) fn begin<H: Host>(env: &mut Env<H>, world: &H::World, mark: Option<u64>) -> Self {
        let index_end = env.live.objects.index_end();
        if let Some(since) = env.live.objects.stamps_mut().begin_save(mark, index_end) {
            mark_changed(env, world, since);
        }
        Self { is_whole: true, is_stamped: mark.is_some(), ..Self::default() }
    }

    /// All that the collectors return, and that may have changed since the last such save.
    pub(super) fn whole<H: Host>(
        env: &mut Env<H>,
        world: &H::World,
        collected: &Collected<H>,
        mark: Option<u64>,
    ) -> Self {
        let mut this = Self::begin(env, world, mark);
        // In most saves nearly all objects end at this test, so it has a loop of its own.
        let mut others = Vec::new();
        let stamps = env.live.objects.stamps();
        H::each_with_archetype(world, |object, archetype| {
            if !stamps.of(object).holds(archetype, Stamp::WATCHED) || !collected.has(object) {
                others.push((object, archetype));
            }
        });
        let held =
            this.add_objects(env, collected, others.into_iter()) + this.add_statics(env, collected);
        env.live.objects.stamps_mut().forget_dirty_referrers();
        this.add_lent(env, collected);

        if held > 0 {
            let message = "its record has not been applied, and is saved again as it was";
            env.report.add_problem(Problem::new(ProblemKind::NotReset, message).with_count(held));
        }
        for scope in &this.rootless {
            let message = format!(
                "the scope {scope:?} has objects but no root, so one that vanishes does not count \
                 as destroyed; spawn a `Saveable::scope_root` with it"
            );
            env.report.add_problem(Problem::new(ProblemKind::ScopeWithoutRoot, message));
        }
        for (kind, id) in &this.unknown_kinds {
            let message = format!(
                "the kind {kind:?} has no spawner, so a load cannot make its objects again; check \
                 its spelling, or add a spawner"
            );
            let problem = Problem::new(ProblemKind::UnknownKind, message);
            env.report.add_problem(problem.with_object(*id));
        }
        this
    }

    /// Gives the number of objects that cannot take their record.
    pub(super) fn add_objects<H: Host>(
        &mut self,
        env: &mut Env<H>,
        collected: &Collected<H>,
        objects: impl ExactSizeIterator<Item = (H::Object, Option<u32>)>,
    ) -> u64 {
        self.objects.reserve_exact(objects.len());
        let mut held = 0;
        let mut last_scope = 0;
        let mut last_placement = std::ptr::null();
        for (object, archetype) in objects {
            let stamp = env.live.objects.stamps().of(object);
            let takes_part = collected.has(object);
            let Some(key) = env.live.objects.find_object(object) else { continue };
            let entry = &env.live.objects[key];
            // Objects that are alike share their scope, so most need no lookup.
            if let Some(scope) = entry.saveable().scope().filter(|_| takes_part)
                && std::mem::replace(&mut last_scope, std::ptr::from_ref(scope).addr())
                    != last_scope
                && env.live.scopes.presence(scope).is_none_or(|it| it == Presence::Rootless)
            {
                self.rootless.insert(scope.clone());
            }
            let saveable = entry.saveable();
            let placement = Arc::as_ptr(saveable.placement());
            if takes_part
                && std::mem::replace(&mut last_placement, placement) != placement
                && let Some(kind) = saveable.kind().filter(|_| saveable.needs_spawner())
                && env.setup.registry.spawner(Some(kind)).is_none()
            {
                self.unknown_kinds.entry(kind.clone()).or_insert(entry.id());
            }
            let is_held = matches!(entry.standing(), Standing::Held | Standing::Loading);
            held += u64::from(is_held && !entry.is(Mark::Leaving));
            if takes_part && entry.standing() == Standing::Uncollected {
                // The game saves it and does not load it, so the world has its true state.
                env.adopt(key);
            }
            if !takes_part || !may_capture(env, key) {
                self.passed_over.push(key);
                env.live.objects.mark_dirty(key);
                continue;
            }
            if stamp.holds(archetype, Stamp::NO_FLAGS) {
                if !env.setup.settings.is_editor() {
                    continue;
                }
                self.declared_unchanged.push(env.live.objects[key].id());
            }
            env.live.objects.stamps_mut().mark_dirty(object);
            self.objects.push((key, archetype));
        }
        held
    }

    /// Gives the number of static models that cannot take their record.
    fn add_statics<H: Host>(&mut self, env: &mut Env<H>, collected: &Collected<H>) -> u64 {
        let mut held = 0;
        for index in 0..env.statics.len() {
            let model = &mut env.statics[index];
            match model.standing() {
                Standing::Held | Standing::Loading => held += 1,
                Standing::InStep | Standing::Uncollected if collected.has_static(model.key()) => {
                    model.set_standing(Standing::InStep);
                    self.statics.push(index);
                }
                _ => {}
            }
        }
        held
    }

    fn add_lent<H: Host>(&mut self, env: &Env<H>, collected: &Collected<H>) {
        let is_out_of_sight = |id: &SaveId| {
            env.live.objects.find(*id).map(|key| &env.live.objects[key]).is_none_or(|entry| {
                !collected.has(entry.object())
                    && !matches!(entry.standing(), Standing::Held | Standing::Loading)
            })
        };
        self.lent.extend(env.cache.lent().keys().copied().filter(is_out_of_sight));
    }
}

/// Marks each object of which a part, or something that a model reads, has changed.
fn mark_changed<H: Host>(env: &mut Env<H>, world: &H::World, since: u64) {
    let registry = &env.setup.registry;
    let stamps = env.live.objects.stamps_mut();
    let mut mark = |object| stamps.mark_dirty(object);
    for part in registry.parts() {
        part.each_changed(world, since, &mut mark);
    }
    let reads = registry.models().iter().filter_map(|model| model.reads());
    Reads::union(reads).each_changed(world, since, &mut mark);
}
