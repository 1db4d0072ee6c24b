//! Reading objects from the world and encoding them, all in one tick.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use pulse_format::{Column, Records, RecordsBuilder};
use pulse_report::{Phase, Problem, ProblemKind, ReportBuilder};

use super::pass::run_hooks;
use super::rows::{Rows, Tasks};
use super::{Pass, Selection};
use crate::cache::Pool;
use crate::context::Subject;
use crate::hooks::{Owner, Pending};
use crate::memory::Known;
use crate::registry::ClassId;
use crate::state::State;
use crate::world::{Stamp, Standing};
use crate::{Hook, Host, SaveContext, SaveError, SaveErrorKind, SaveId};

/// A capture that may still wait for pending models.
pub(crate) struct Capture {
    records: RecordsBuilder,
    /// The entry of each row.
    entries: Vec<u32>,
    count: u64,
    /// With the class and the row of each. A static model has no row.
    pending: Vec<(Pending, ClassId, u32)>,
    declared_unchanged: Vec<SaveId>,
}

impl Capture {
    /// Captures all but the models that answer `Pending`.
    pub(crate) fn begin<H: Host>(
        state: &mut State<H>,
        world: &H::World,
        selection: Selection,
        report: &mut ReportBuilder,
    ) -> Result<Self, SaveError> {
        let mut watch = state.time.stopwatch();
        let unchanged = selection.declared_unchanged.iter().map(|&it| state.ledger[it].id());
        let mut this = Self {
            records: RecordsBuilder::new(),
            declared_unchanged: unchanged.collect(),
            count: selection.objects.len() as u64,
            entries: Vec::new(),
            pending: Vec::new(),
        };
        this.records.reserve(selection.objects.len() + selection.models_only.len());
        let mut tasks = vec![Tasks::default(); state.registry.models.len()];
        for &index in &selection.statics {
            let class = state.ready_static(world, index, report)?.class;
            (state.statics[index].standing, state.statics[index].incoming) =
                (Standing::Settled, None);
            tasks[class.0 as usize].statics.push(index);
        }
        let rows = Rows::assign(&mut this.records, state, world, &selection, &mut tasks, report)?;
        this.entries = selection.objects;

        state.links.places.clear();
        this.capture_parts(state, world, &rows, report)?;
        let (hook, since) = (Hook::BeforeSave, state.time.awake());
        for class in state.registry.by_priority() {
            let tasks = &tasks[class.0 as usize];
            // A walk through the whole world pays only if a good part of it is wanted.
            let sweep = Some(&rows).filter(|_| {
                state.registry[class].built_in && tasks.rows.len() > state.ledger.live_count() / 32
            });
            this.run(state, world, Round { class, tasks, hook, since, sweep }, report)?;
        }
        this.write_cached_models(state, world, &selection.models_only, report)?;
        report.add_time(Phase::Capture, watch.lap());
        Ok(this)
    }

    /// Calls each pending hook again.
    pub(crate) fn poll<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let mut watch = state.time.stopwatch();
        state.links.places.clear();
        let key = |(it, class, _): &(Pending, ClassId, u32)| (*class, it.hook, it.since);
        for same in std::mem::take(&mut self.pending).chunk_by(|a, b| key(a) == key(b)) {
            let ((class, hook, since), mut tasks) = (key(&same[0]), Tasks::default());
            for &(Pending { owner, .. }, _, row) in same {
                match owner {
                    Owner::Static(index) => tasks.statics.push(index),
                    _ if state.model_of(owner).is_some_and(|it| it.0.class == class) => {
                        tasks.rows.push(row)
                    }
                    _ => {
                        let message =
                            "an object left the world while its model was pending; save again";
                        return Err(SaveError::new(SaveErrorKind::Hook, message).in_hook(hook));
                    }
                }
            }
            self.run(
                state,
                world,
                Round { class, tasks: &tasks, hook, since, sweep: None },
                report,
            )?;
        }
        report.add_time(Phase::Capture, watch.lap());
        self.pending().try_for_each(|pending| state.check_timeout(pending))
    }

    /// The number of objects that it reads from the world.
    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    /// The objects that it has a record for. It must be asked before the next scan.
    pub(crate) fn ids<H: Host>(&self, state: &State<H>) -> impl Iterator<Item = SaveId> {
        self.entries.iter().map(|index| state.ledger[*index].id())
    }

    pub(crate) fn pending(&self) -> impl Iterator<Item = Pending> {
        self.pending.iter().map(|(pending, ..)| *pending)
    }

    /// The records, once nothing is pending.
    pub(crate) fn finish<H: Host>(
        self,
        state: &State<H>,
        report: &mut ReportBuilder,
    ) -> Result<Records, SaveError> {
        let records = self.records.finish()?;
        for id in self.declared_unchanged {
            let Some(Known::Alive(before)) = state.memory.latest(id) else { continue };
            let now = records.get(id).and_then(|record| record.model());
            let Some((before, now)) = before.model().zip(now) else { continue };
            let value = |payload: pulse_format::Payload| payload.to_value(&state.limits).ok();
            if before.bytes() != now.bytes() && value(before) != value(now) {
                let message = "the model has changed although nothing in its `reads` has; add what \
                               is missing there, or a packaged build will save stale state";
                let problem = Problem::new(ProblemKind::Other, message).with_object(id);
                report.add_problem(problem.with_class(now.layout().class().as_str()));
            }
        }
        Ok(records)
    }

    fn capture_parts<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        rows: &Rows<H>,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let (limits, mut watch) = (state.limits, state.time.stopwatch());
        let mut order = Vec::from_iter(state.registry.parts.iter().map(|it| it.class()).zip(0..));
        order.sort_by_key(|(class, _)| (class.name(), std::cmp::Reverse(class.version())));
        let mut left: Option<Rows<H>> = None;
        for (at, &(class, index)) in order.iter().enumerate() {
            let (class, rows) = (class.name(), left.as_ref().unwrap_or(rows));
            let subject = Subject::without_object(SaveId::from_u128(0), class);
            let (registry, _, around) = state.lend(subject, report);
            let mut cx = SaveContext { world, around };
            let column = registry.parts[index].capture(rows, &limits, &mut cx)?;
            if !column.rows().is_empty() {
                report.add_class(class, 0, 0, watch.lap());
            }
            if !state.registry.parts[index].is_watched() {
                // By the next save it may be no holder, and nothing else would tell.
                let holders = column.rows().iter().map(|row| self.entries[*row as usize]);
                holders.for_each(|index| state.ledger.mark_changed(index));
            }
            // An object that holds several versions of a part is saved with the newest.
            let has_older = order.get(at + 1).is_some_and(|(next, _)| next.name() == class);
            left = has_older.then(|| rows.without(column.rows()));
            self.records.add_column(column);
        }
        Ok(())
    }

    /// Takes the models of one class as far as they go.
    fn run<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        Round { class, tasks, hook, since, sweep }: Round<H>,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let (name, mut watch) = (state.registry[class].name(), state.time.stopwatch());
        for &index in &tasks.statics {
            let (owner, stopped_at) =
                (Owner::Static(index), capture_static(state, world, index, hook, report)?);
            self.pending.extend(stopped_at.map(|hook| (Pending { owner, hook, since }, class, 0)));
        }
        if !tasks.rows.is_empty() {
            let mut pending = Vec::new();
            let pass = Pass {
                rows: &tasks.rows,
                entries: &self.entries,
                hook: Some(hook),
                sweep,
                limits: state.limits,
                // Reading the clock would take a good part of a built-in model's time.
                watch: (!state.registry[class].built_in).then(|| state.time.stopwatch()),
                pending: &mut pending,
            };
            let column = run_pass(state, world, class, pass, report)?;
            column.into_iter().for_each(|column| self.records.add_column(column));
            self.pending.extend(pending.into_iter().map(|(row, hook)| {
                let owner = Owner::Object(state.ledger.handle(self.entries[row as usize]));
                (Pending { owner, hook, since }, class, row)
            }));
        }
        if !tasks.statics.is_empty() || !tasks.rows.is_empty() {
            report.add_class(name, 0, 0, watch.lap());
        }
        for object in state.links.referrers.drain(..) {
            state.ledger.stamps.add_flag(object, Stamp::REFERS);
        }
        Ok(())
    }

    /// These records know of no parts, so they keep all those of the records before them.
    fn write_cached_models<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        entries: &[u32],
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let (mut by_class, no_parts) = (BTreeMap::<_, Vec<_>>::new(), Arc::default());
        for &index in entries {
            let entry = &mut state.ledger[index];
            let Some(slot) = entry.model else { continue };
            let placement = match state.memory.latest(entry.id()) {
                Some(Known::Alive(record)) => record.placement(),
                Some(Known::Destroyed) => continue,
                None => entry.saveable.placement(),
            };
            by_class.entry(slot.class).or_default().push(self.records.add(
                entry.id(),
                placement,
                &no_parts,
            ));
            self.entries.push(index);
            entry.recorded = true;
        }
        for (class, rows) in &by_class {
            let (entries, limits, pending) = (&self.entries, state.limits, &mut Vec::new());
            let pass =
                Pass { rows, entries, hook: None, sweep: None, limits, watch: None, pending };
            let column = run_pass(state, world, *class, pass, report)?;
            column.into_iter().for_each(|column| self.records.add_column(column));
        }
        Ok(())
    }
}

/// One call of the hooks of a class.
struct Round<'a, H> {
    class: ClassId,
    tasks: &'a Tasks,
    hook: Hook,
    /// The waking time at the first call.
    since: Duration,
    sweep: Option<&'a Rows<H>>,
}

fn run_pass<H: Host>(
    state: &mut State<H>,
    world: &H::World,
    class: ClassId,
    pass: Pass<H>,
    report: &mut ReportBuilder,
) -> Result<Option<Column>, SaveError> {
    let subject = Subject::without_object(SaveId::from_u128(0), state.registry[class].name());
    let (_, cache, around) = state.lend(subject, report);
    cache.pool(class).capture(pass, &mut SaveContext { world, around })
}

/// Runs a static model's hooks from `hook` on. Gives the one that is pending.
fn capture_static<H: Host>(
    state: &mut State<H>,
    world: &H::World,
    index: usize,
    hook: Hook,
    report: &mut ReportBuilder,
) -> Result<Option<Hook>, SaveError> {
    let Some((slot, subject)) = state.model_of(Owner::Static(index)) else { return Ok(None) };
    let (class, limits, mut watch, mut encoded) =
        (subject.class, state.limits, state.time.stopwatch(), None);
    let (_, cache, around) = state.lend(subject, report);
    let stopped_at = run_hooks::<H, dyn Pool<H>>(
        cache.pool(slot.class),
        hook,
        &mut SaveContext { world, around },
        |pool, hook, cx| pool.save_hook(slot.index(), hook, cx),
        |pool| pool.encode_alone(slot.index(), &limits).map(|it| encoded = it),
    )?;
    let key = &state.statics[index].key;
    encoded.into_iter().for_each(|encoded| state.values.insert_encoded(key, encoded));
    report.model_time(class, key, watch.lap());
    Ok(stopped_at)
}
