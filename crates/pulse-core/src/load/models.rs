//! Running one load hook on every model, by priority.

use std::time::Duration;

use pulse_report::ReportBuilder;

use super::Apply;
use crate::clock::Budget;
use crate::context::Subject;
use crate::hooks::{Owner, Pending, guard};
use crate::registry::{ClassId, Registry};
use crate::save::cannot_wait;
use crate::state::State;
use crate::world::Standing;
use crate::{Hook, Host, LoadContext, SaveError, Step};

/// A row, or after the last of those the place of a static model.
type Task = u32;

pub(super) struct ModelPasses {
    order: Vec<ClassId>,
    /// By class.
    tasks: Vec<Vec<Task>>,
    /// The next task of this pass: a place in `order`, and one in that class's tasks.
    next: (usize, usize),
    pending: Vec<(Pending, ClassId, Task)>,
    /// For each row, whether its `load` hook has finished.
    applied: Vec<bool>,
}

impl ModelPasses {
    pub(super) fn new<H: Host>(registry: &Registry<H>, rows: usize) -> Self {
        let (order, tasks) = (registry.by_priority(), vec![Vec::new(); registry.models.len()]);
        Self { order, tasks, next: (0, 0), pending: Vec::new(), applied: vec![false; rows] }
    }

    #[inline]
    pub(super) fn add(&mut self, class: ClassId, row: u32) {
        self.tasks.get_mut(class.0 as usize).into_iter().for_each(|tasks| tasks.push(row));
    }

    pub(super) fn add_static(&mut self, class: ClassId, index: usize) {
        self.add(class, (self.applied.len() + index) as Task);
    }

    /// Frees the tasks, once every pass is over.
    pub(super) fn release(&mut self) {
        self.tasks.fill_with(Vec::new);
    }

    pub(super) fn pending(&self) -> Option<Pending> {
        self.pending.first().map(|(pending, ..)| *pending)
    }

    pub(super) fn is_applied(&self, row: u32) -> bool {
        self.applied[row as usize]
    }

    pub(super) fn fraction(&self) -> f32 {
        let count = |classes: &[ClassId]| -> usize {
            classes.iter().map(|class| self.tasks[class.0 as usize].len()).sum()
        };
        (count(&self.order[..self.next.0]) + self.next.1) as f32 / count(&self.order).max(1) as f32
    }
}

impl Apply {
    /// Goes on with the pass for one hook. Returns whether every model has finished it.
    pub(super) fn run_hooks<H: Host>(
        &mut self,
        hook: Hook,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        for (pending, class, task) in std::mem::take(&mut self.models.pending) {
            if self
                .call(hook, (class, task), state, world, report)?
                .is_some_and(|it| it.1 == Step::Pending)
            {
                match state.check_timeout(pending) {
                    Ok(()) => self.models.pending.push((pending, class, task)),
                    Err(error) => self.fail(state, world, pending.owner, error, report)?,
                }
            }
        }
        if self.models.pending.iter().any(|(_, class, _)| state.registry[*class].of.0.blocking) {
            return Ok(false);
        }

        while let Some(&class) = self.models.order.get(self.models.next.0) {
            let skipped = state.registry[class].built_in && hook != Hook::Load;
            if !skipped && !self.run_class(hook, class, state, world, budget, report)? {
                return Ok(false);
            }
            self.models.next = (self.models.next.0 + 1, 0);
        }
        if self.models.pending.is_empty() {
            self.models.next = (0, 0);
        }
        Ok(self.models.pending.is_empty())
    }

    fn run_class<H: Host>(
        &mut self,
        hook: Hook,
        class: ClassId,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        let (model, count) = (&state.registry[class], self.models.tasks[class.0 as usize].len());
        let (name, blocks) = (model.name(), model.of.0.blocking);
        // Reading the clock would take a good part of a built-in model's time.
        let timed = !model.built_in && hook == Hook::Load;
        if self.models.next.1 == count {
            return Ok(true);
        }
        let (mut watch, mut total, mut stop) = (state.time.stopwatch(), Duration::ZERO, false);
        budget.turn();
        while !stop && let Some(&task) = self.models.tasks[class.0 as usize].get(self.models.next.1)
        {
            self.models.next.1 += 1;
            let called = self.call(hook, (class, task), state, world, report)?;
            if let Some((owner, Step::Pending)) = called {
                let pending = Pending { owner, hook, since: state.time.awake() };
                self.models.pending.push((pending, class, task));
                stop = blocks;
            }
            if timed
                && let Some((owner, _)) = called
                && let Some((_, subject)) = state.model_of(owner)
            {
                let time = watch.lap();
                total += time;
                report.model_time(name, state.label(owner, subject.id), time);
            }
            // Between these the game must not run, since one may set off what reads the others.
            let is_adapter = task as usize >= self.models.applied.len()
                && state.registry[class].of.0.priority == i32::MAX;
            stop |= !is_adapter && budget.step();
        }
        report.add_class(name, 0, 0, total + watch.lap());
        Ok(!stop)
    }

    /// Calls a hook, unless its owner has failed or left meanwhile.
    #[inline]
    fn call<H: Host>(
        &mut self,
        hook: Hook,
        (class, task): (ClassId, Task),
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<Option<(Owner, Step)>, SaveError> {
        let name = state.registry[class].name();
        let (owner, slot, subject) = match (task as usize).checked_sub(self.models.applied.len()) {
            Some(index) if state.statics[index].standing == Standing::Loading => {
                let model = &state.statics[index];
                (Owner::Static(index), Some(model.slot), Subject::without_object(model.id, name))
            }
            Some(_) => return Ok(None),
            None => {
                let Some(index) = self.loading(state, task) else { return Ok(None) };
                let entry = &state.ledger[index];
                let subject =
                    Subject { id: entry.id(), object: entry.object_or_nobody(), class: name };
                (Owner::Object(state.ledger.handle(index)), entry.model, subject)
            }
        };
        let id = subject.id;
        let (_, cache, around) = state.lend(subject, report);
        let (pool, mut cx) = (cache.pool(class), LoadContext { world, mode: self.mode, around });
        let step = match slot.filter(|slot| slot.class == class) {
            Some(slot) => guard(id, name, hook, || pool.load_hook(slot.index(), hook, &mut cx)),
            None => {
                let Some((values, at)) = self.decoded.model_as(task, class) else {
                    return Ok(None);
                };
                match guard(id, name, hook, || pool.load_uncached(values, at, &mut cx)) {
                    Ok(Step::Pending) => Err(cannot_wait(&cx.around.subject, hook)),
                    step => step,
                }
            }
        };
        match step {
            Ok(step) => {
                if let (Hook::Load, Step::Done, Some(applied)) =
                    (hook, step, self.models.applied.get_mut(task as usize))
                {
                    *applied = true;
                }
                Ok(Some((owner, step)))
            }
            Err(error) => self.fail(state, world, owner, error, report).map(|()| None),
        }
    }
}
