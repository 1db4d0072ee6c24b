//! Having spawners make the objects of records.

use std::sync::Arc;

use pulse_format::{Placement, Record};
use pulse_report::{Problem, ProblemKind, ReportBuilder};

use super::plan::Target;
use super::{Apply, Mode};
use crate::clock::Budget;
use crate::error::contain;
use crate::spawner::{BatchSpawner, Spawner, needs_spawner};
use crate::state::State;
use crate::world::{BATCH, Standing};
use crate::{Host, Kind, SaveError, SaveErrorKind, SaveId, Saveable};

/// From this many objects of a kind on, it takes an engine long to move them to a larger table.
const LARGE_TABLE: usize = 8192;

/// An object that has yet to be entered in the ledger, with its row and the `Saveable` that it has.
type Made<H> = (u32, <H as Host>::Object, Saveable);

fn name(kind: Option<&Kind>) -> &str {
    kind.map_or("", Kind::as_str)
}

/// Has a spawner make an object, and gives it with the `Saveable` that it then has.
#[inline]
fn make<H: Host>(
    spawner: &Spawner<H>,
    world: &mut H::World,
    id: SaveId,
    placement: &Arc<Placement>,
) -> Result<(H::Object, Saveable), SaveError> {
    let (saveable, kind) = (Saveable::from_record(id, placement.clone()), placement.kind.as_ref());
    let object = contain(|| spawner.make(name(kind), world, saveable)).map_err(|it| it.on(id))?;
    Ok((object, check_made::<H>(world, object, id, placement)?))
}

/// Has a spawner make the objects of one or more records that share a placement, in one call.
fn make_batch<H: Host>(
    spawner: &BatchSpawner<H>,
    world: &mut H::World,
    batch: &[Record<'_>],
) -> Result<Vec<H::Object>, SaveError> {
    let placement = batch[0].placement();
    let mut saveables = batch.iter().map(|it| Saveable::from_record(it.id(), placement.clone()));
    contain(|| spawner.make_all(name(placement.kind.as_ref()), world, &mut saveables))
        .map_err(|error| error.on(batch[0].id()))
}

/// The `Saveable` of what a spawner has returned, if that is the object that it was asked for.
#[inline]
fn check_made<H: Host>(
    world: &H::World,
    object: H::Object,
    id: SaveId,
    placement: &Placement,
) -> Result<Saveable, SaveError> {
    let made = H::saveable(world, object).filter(|it| it.id() == id).map(|it| it.snapshot());
    made.ok_or_else(|| {
        let kind = name(placement.kind.as_ref());
        let message = format!(
            "the spawner for {kind:?} must return an object that has the `Saveable` that it was given"
        );
        SaveError::new(SaveErrorKind::Setup, message).on(id)
    })
}

impl<H: Host> State<H> {
    pub(crate) fn spawner(&self, kind: Option<&Kind>) -> Result<&Spawner<H>, SaveError> {
        self.registry.spawner(kind).ok_or_else(|| {
            let message =
                format!("the kind {:?} has no spawner; add one with `spawner`", name(kind));
            SaveError::new(SaveErrorKind::Setup, message)
        })
    }

    /// Has a spawner make an object, and enters that in the ledger.
    pub(super) fn spawn(
        &mut self,
        world: &mut H::World,
        id: SaveId,
        placement: &Arc<Placement>,
    ) -> Result<u32, SaveError> {
        let spawner = self.spawner(placement.kind.as_ref()).map_err(|error| error.on(id))?;
        let (object, made) = make::<H>(spawner, world, id, placement)?;
        self.enter(world, object, made)
    }

    #[inline]
    fn enter(
        &mut self,
        world: &mut H::World,
        object: H::Object,
        made: Saveable,
    ) -> Result<u32, SaveError> {
        self.welcome(object, made).map_err(|twin| {
            let error = self.duplicate(object, &twin);
            H::despawn(world, object);
            error
        })
    }
}

impl Apply {
    /// Goes on making the objects that need it, and whose scope is there. Returns whether it is done.
    pub(super) fn spawn_all<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        let (records, mut made, mut stop) = (self.decoded.records.clone(), Vec::new(), false);
        while !stop && let Some(first) = records.at(self.cursor as u32) {
            let (placement, mut outcome, mut batch) = (first.placement(), Ok(()), Vec::new());
            let spawner = state.registry.spawner(placement.kind.as_ref());
            let batch_spawner = spawner.and_then(Spawner::as_batch);
            let is_present = state.ledger.is_still_present(world, placement.scope.as_ref());
            if self.run.0 != placement.kind {
                self.run = (placement.kind.clone(), 0);
            }
            // An engine that is given them all at once sizes its table only once.
            let at_once = budget.is_unlimited() && batch_spawner.is_some();
            let end = if at_once { records.len() } else { self.cursor + BATCH };
            let alike = (self.cursor..end).map_while(|row| {
                records.at(row as u32).filter(|it| Arc::ptr_eq(it.placement(), placement))
            });
            for record in alike {
                stop = self.pauses_before(record, budget);
                if stop {
                    break;
                }
                self.cursor += 1;
                match spawner.filter(|_| self.needs_making(record)) {
                    Some(spawner) if is_present => {
                        self.run.1 += 1;
                        if batch_spawner.is_some() {
                            batch.push(record);
                            continue;
                        }
                        outcome = make::<H>(spawner, world, record.id(), placement)
                            .map(|(object, it)| made.push((record.row(), object, it)));
                    }
                    None if self.needs_making(record) => report_unknown(record, report),
                    _ => {}
                }
                stop = budget.step();
                if stop || outcome.is_err() {
                    break;
                }
            }

            if let Some(spawner) = batch_spawner.filter(|_| !batch.is_empty()) {
                outcome = make_batch(spawner, world, &batch)
                    .and_then(|objects| self.enter_batch(&batch, &objects, state, world, report));
                stop |= budget.turn();
            } else {
                self.enter_all(&mut made, state, world, report);
            }
            match outcome {
                Err(error) if self.mode == Mode::Arrival => {
                    _ = report.add_problem(error.to_problem())
                }
                outcome => outcome?,
            }
        }
        Ok(self.cursor == records.len())
    }

    /// Tables double, and an object that makes one do so should not come late in a tick.
    #[inline]
    fn pauses_before(&mut self, record: Record<'_>, budget: &mut Budget) -> bool {
        let count = self.run.1;
        count >= LARGE_TABLE
            && count.is_power_of_two()
            && self.needs_making(record)
            && std::mem::replace(&mut self.paused_at, self.cursor) != self.cursor
            && budget.turn_to_whole()
    }

    /// Checks and enters what a batch spawner has made for these records.
    fn enter_batch<H: Host>(
        &mut self,
        batch: &[Record<'_>],
        objects: &[H::Object],
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let mut made = Vec::new();
        for (records, objects) in batch.chunks(BATCH).zip(objects.chunks(BATCH)) {
            for (record, &object) in records.iter().zip(objects) {
                let saveable = check_made::<H>(world, object, record.id(), record.placement())?;
                made.push((record.row(), object, saveable));
            }
            self.enter_all(&mut made, state, world, report);
        }
        Ok(())
    }

    fn enter_all<H: Host>(
        &mut self,
        made: &mut Vec<Made<H>>,
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) {
        state.ledger.warm(made.iter().map(|(.., saveable)| saveable.id()));
        for (row, object, saveable) in made.drain(..) {
            match state.enter(world, object, saveable) {
                Ok(index) => {
                    state.ledger[index].standing = Standing::Loading;
                    self.plan.targets.set(row, Target::Live(index));
                    self.spawned += 1;
                }
                Err(twin) => _ = report.add_problem(twin.to_problem()),
            }
        }
    }

    #[inline]
    fn needs_making(&self, record: Record<'_>) -> bool {
        self.plan.targets.of(record.row()) == Target::Absent
            && !record.is_destroyed()
            && (needs_spawner(record.placement()) || self.plan.revive.contains(&record.id()))
    }
}

#[cold]
fn report_unknown(record: Record<'_>, report: &mut ReportBuilder) {
    let kind = name(record.placement().kind.as_ref());
    let message = format!("the kind {kind:?} has no spawner, so its records are carried along");
    report.add_problem(Problem::new(ProblemKind::UnknownKind, message).with_object(record.id()));
}
