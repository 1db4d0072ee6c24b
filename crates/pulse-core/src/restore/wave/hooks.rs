//! Running one load hook on every model of a wave, by priority.

use std::time::Duration;

use super::{Owner, Wave};
use crate::base::{Budget, Hook, Host, SaveError, SaveErrorKind, Step, guard};
use crate::classes::{ClassId, Env, ModelKey, Registry, Run, Subject, cannot_wait, needs_hooks};
use crate::live::Standing;

/// A row, or after the last of those the place of a static model.
type Task = u32;

/// A hook that has answered `Pending`.
#[derive(Clone, Copy)]
struct Pending {
    class: ClassId,
    task: Task,
    hook: Hook,
    /// The manager's waking time at the first such answer.
    since: Duration,
}

pub(super) struct HookPasses {
    order: Vec<ClassId>,
    /// By class.
    tasks: Vec<Vec<Task>>,
    /// The next task of this pass: a place in `order`, and one in that class's tasks.
    next: (usize, usize),
    pending: Vec<Pending>,
    /// For each row, whether its `load` hook has finished.
    applied: Vec<bool>,
}

impl HookPasses {
    pub(super) fn new<H: Host>(registry: &Registry<H>, rows: usize) -> Self {
        Self {
            order: registry.by_priority().to_vec(),
            tasks: vec![Vec::new(); registry.models().len()],
            next: (0, 0),
            pending: Vec::new(),
            applied: vec![false; rows],
        }
    }

    #[inline]
    pub(super) fn add(&mut self, class: ClassId, row: u32) {
        self.tasks[class.index()].push(row);
    }

    pub(super) fn add_static(&mut self, class: ClassId, index: usize) {
        self.add(class, (self.applied.len() + index) as Task);
    }

    pub(super) fn is_applied(&self, row: u32) -> bool {
        self.applied[row as usize]
    }

    pub(super) fn fraction(&self) -> f32 {
        let count = |classes: &[ClassId]| -> usize {
            classes.iter().map(|class| self.tasks[class.index()].len()).sum()
        };
        (count(&self.order[..self.next.0]) + self.next.1) as f32 / count(&self.order).max(1) as f32
    }
}

impl<H: Host> Wave<H> {
    /// Goes on with the pass for one hook. Returns whether every model has finished it.
    pub(super) fn run_hooks(
        &mut self,
        hook: Hook,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let registry = &env.setup.registry;
        for pending in std::mem::take(&mut self.hooks.pending) {
            self.poll(pending, env, world)?;
        }
        if self.hooks.pending.iter().any(|pending| registry[pending.class].is_blocking()) {
            return Ok(false);
        }
        while let Some(&class) = self.hooks.order.get(self.hooks.next.0) {
            let has_hook = hook == Hook::Load || !registry[class].is_built_in();
            if has_hook && !self.run_class(hook, class, env, world, budget)? {
                return Ok(false);
            }
            self.hooks.next = (self.hooks.next.0 + 1, 0);
        }
        if self.hooks.pending.is_empty() {
            self.hooks.next = (0, 0);
        }
        Ok(self.hooks.pending.is_empty())
    }

    fn poll(
        &mut self,
        pending: Pending,
        env: &mut Env<H>,
        world: &mut H::World,
    ) -> Result<(), SaveError> {
        let Pending { class, task, hook, since } = pending;
        if self.call(hook, class, task, env, world)? == Some(Step::Pending)
            && let Some((owner, Some(model), subject)) = self.addressee(env, class, task)
        {
            match env.check_timeout(model, subject, hook, since) {
                Ok(()) => self.hooks.pending.push(pending),
                Err(error) => self.fail(env, world, owner, error)?,
            }
        }
        Ok(())
    }

    fn run_class(
        &mut self,
        hook: Hook,
        class: ClassId,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let model = &env.setup.registry[class];
        if self.hooks.next.1 == self.hooks.tasks[class.index()].len() {
            return Ok(true);
        }
        // Reading the clock would take a good part of a built-in model's time.
        let is_timed = !model.is_built_in() && hook == Hook::Load;
        let mut watch = env.time.stopwatch();
        let mut total = Duration::ZERO;
        let mut has_to_stop = false;
        budget.is_spent();
        let mut run = Run::new();
        while !has_to_stop
            && let Some(&task) = self.hooks.tasks[class.index()].get(self.hooks.next.1)
        {
            if model.is_built_in()
                && let count @ 1.. = self.load_run(class, &mut run, env, world, budget)?
            {
                has_to_stop = budget.steps(count);
                continue;
            }
            self.hooks.next.1 += 1;
            if self.call(hook, class, task, env, world)? == Some(Step::Pending) {
                self.hooks.pending.push(Pending { class, task, hook, since: env.time.awake() });
                has_to_stop = model.is_blocking();
            }
            if is_timed && let Some((owner, _, subject)) = self.addressee(env, class, task) {
                let time = watch.lap();
                total += time;
                match owner {
                    Owner::Static(index) => {
                        env.report.model_time(model.name(), env.statics[index].key(), time)
                    }
                    Owner::Object(_) => env.report.model_time(model.name(), subject.id, time),
                };
            }
            // Between adapters the game must not run, since one may set off what reads the others.
            has_to_stop |= !model.is_adapter() && budget.step();
        }
        env.report.add_class(model.name(), 0, 0, total + watch.lap());
        Ok(!has_to_stop)
    }

    /// Loads the next few built-in models together, as far as they lie in one column and are not
    /// cached. Gives how many tasks that has dealt with.
    fn load_run(
        &mut self,
        class: ClassId,
        run: &mut Run<H>,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &Budget,
    ) -> Result<usize, SaveError> {
        if needs_hooks(env.live, env.setup.registry.followed()) {
            return Ok(0);
        }
        let start = self.hooks.next.1;
        let tasks = &self.hooks.tasks[class.index()][start..];
        let mut column = None;
        run.clear();
        for &task in tasks.iter().take(budget.run_length()) {
            let is_row = (task as usize) < self.targets.len();
            let key = is_row.then(|| self.loading(env, task)).flatten();
            let Some(key) = key.filter(|key| env.cache.of(*key).is_none()) else { break };
            match self.incoming.decoded.model(task) {
                Some((own, position)) if *column.get_or_insert(own) == own => {
                    run.push(key, env.live.objects[key].object(), position as usize);
                }
                _ => break,
            }
        }
        let first = tasks.first().filter(|_| !run.keys.is_empty());
        let Some((values, _)) = first.and_then(|row| self.incoming.decoded.model_as(*row, class))
        else {
            return Ok(0);
        };
        let is_done = env.cache.pool(class).load_in_place(run, values, world);
        for (place, is_done) in (start..).zip(is_done) {
            let task = self.hooks.tasks[class.index()][place];
            self.hooks.next.1 += 1;
            if is_done {
                self.hooks.applied[task as usize] = true;
            } else {
                self.call(Hook::Load, class, task, env, world)?;
            }
        }
        Ok(run.keys.len())
    }

    /// Whose hook a task is, and its cached model, unless it has dropped out of the wave.
    #[inline(always)]
    fn addressee(
        &self,
        env: &Env<H>,
        class: ClassId,
        task: Task,
    ) -> Option<(Owner, Option<ModelKey>, Subject<H>)> {
        if let Some(index) = (task as usize).checked_sub(self.targets.len()) {
            let model =
                Some(&env.statics[index]).filter(|it| it.standing() == Standing::Loading)?;
            return Some((Owner::Static(index), Some(model.model()), env.static_subject(index)));
        }
        let key = self.loading(env, task)?;
        let entry = &env.live.objects[key];
        let subject = Subject {
            id: entry.id(),
            object: entry.object(),
            class: env.setup.registry[class].name(),
        };
        Some((
            Owner::Object(key),
            env.cache.of(key).filter(|model| model.class() == class),
            subject,
        ))
    }

    #[inline]
    fn call(
        &mut self,
        hook: Hook,
        class: ClassId,
        task: Task,
        env: &mut Env<H>,
        world: &mut H::World,
    ) -> Result<Option<Step>, SaveError> {
        let Some((owner, model, subject)) = self.addressee(env, class, task) else {
            return Ok(None);
        };
        let (mut cx, cache) = env.for_loading(world, subject, &mut self.notes);
        let pool = cache.pool(class);
        let step = match model {
            Some(model) => guard(subject.id, subject.class, hook, || {
                pool.load_hook(model.index(), hook, &mut cx)
            }),
            None => {
                let Some((values, position)) = self.incoming.decoded.model_as(task, class) else {
                    return Ok(None);
                };
                match guard(subject.id, subject.class, hook, || {
                    pool.load_uncached(values, position, &mut cx)
                }) {
                    Ok(Step::Pending) => Err(cannot_wait(subject, hook)),
                    step => step,
                }
            }
        };
        match step {
            Ok(step) => {
                let applied = self.hooks.applied.get_mut(task as usize);
                if let (Hook::Load, Step::Done, Some(applied)) = (hook, step, applied) {
                    *applied = true;
                }
                Ok(Some(step))
            }
            Err(error) => self.fail(env, world, owner, error).map(|()| None),
        }
    }

    /// The error for a call that cannot wait, if a hook is pending.
    pub(crate) fn would_wait(&self, env: &Env<H>, reason: &str) -> Option<SaveError> {
        self.hooks.pending.iter().find_map(|pending| {
            let (.., subject) = self.addressee(env, pending.class, pending.task)?;
            Some(subject.stuck(pending.hook, SaveErrorKind::WouldWait, reason))
        })
    }
}
