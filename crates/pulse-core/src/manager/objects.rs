//! The calls for objects and scopes that come and go.

use std::sync::Arc;

use pulse_format::Records;
use pulse_report::{ObjectCount, Operation, Problem, ProblemKind, Report, ReportBuilder};

use super::SaveManager;
use crate::error::contain;
use crate::memory::{Memory, rows};
use crate::save::{Capture, Selection};
use crate::state::State;
use crate::world::{Fate, Presence, Standing};
use crate::{Finished, Hook, Host, Kind, SaveError, SaveErrorKind, SaveId, Saveable, Scope};

impl<H: Host> SaveManager<H> {
    /// An id for an object made in play. By default it is random, so it never repeats, also across
    /// loads.
    pub fn new_id(&mut self) -> SaveId {
        (self.ids)()
    }

    /// Makes an object with a new id, by the spawner that a load would use for it.
    pub fn spawn(
        &mut self,
        world: &mut H::World,
        kind: impl Into<Kind>,
        scope: Option<Scope>,
    ) -> Result<H::Object, SaveError> {
        let kind = kind.into();
        let saveable = Saveable::spawned(self.new_id(), kind.clone());
        let saveable = scope.into_iter().fold(saveable, Saveable::in_scope);
        self.state.spawner(Some(&kind))?.make(kind.as_str(), world, saveable)
    }

    /// Despawns an object and all that hangs under it, for good.
    ///
    /// Inside a scope whose root remains, a plain despawn means the same. With no scope it does not,
    /// since a placed object that vanishes there counts as away.
    pub fn destroy(&mut self, world: &mut H::World, object: H::Object) -> Result<(), SaveError> {
        let state = &mut self.state;
        let (mut doomed, mut unvisited) = (Vec::new(), vec![object]);
        while let Some(next) = unvisited.pop() {
            unvisited.extend(H::children(world, next));
            if next == object || H::saveable(world, next).is_some() {
                doomed.push(state.adopt(world, next)?);
            }
        }
        if let Some(root) =
            doomed.iter().map(|it| &state.ledger[*it].saveable).find(|it| it.is_scope_root())
        {
            let message = format!("cannot destroy {root}; unload its scope with `leave_scope`");
            return Err(SaveError::new(SaveErrorKind::Misuse, message).on(root.id()));
        }
        H::despawn(world, object);
        doomed.sort_by_key(|index| state.ledger[*index].saveable.owner().is_some());
        for index in doomed {
            let saveable = &state.ledger[index].saveable;
            let is_placed = match saveable.owner() {
                Some(owner) => {
                    state.ledger.find(owner).is_some() || state.memory.latest(owner).is_some()
                }
                None => !saveable.is_spawned(),
            };
            state.depart(index, if is_placed { Fate::Destroyed } else { Fate::Gone }, false);
        }
        Ok(())
    }

    /// Gives a scope that has just been built its saved state, without waiting for a tick: records
    /// are applied, destroyed objects despawned, and spawned ones made again. A failure affects
    /// one object, and is among the problems of the report.
    pub fn enter_scope(&mut self, world: &mut H::World, scope: impl Into<Scope>) -> Report {
        let (scope, scopes) = (scope.into(), &mut self.state.ledger.scopes);
        if scopes.presence(&scope).is_none() {
            scopes.enter(&scope, Presence::Rootless);
        }
        self.sync(world)
    }

    /// Captures a scope, and then despawns its root and its objects. After an error, nothing has
    /// been despawned.
    pub fn leave_scope(
        &mut self,
        world: &mut H::World,
        scope: impl Into<Scope>,
    ) -> Result<Report, SaveError> {
        let (scope, mut report) = (scope.into(), self.report(Operation::Capture));
        let result = self.capture(world, &scope, false, &mut report);
        if result.is_ok() {
            let (state, ledger) = (&self.state, &self.state.ledger);
            let inside = ledger
                .iter_live()
                .filter(|(_, it, _)| ledger.scope_of(&it.saveable) == Some(&scope));
            let mut inside = Vec::from_iter(inside.map(|(index, ..)| index));
            inside.sort_by_key(|index| state.ledger[*index].saveable.owner().is_some());
            report.add_objects(ObjectCount::Despawned, inside.len() as u64);
            let twins = ledger.surplus.iter().filter(|(_, it)| ledger.scope_of(it) == Some(&scope));
            let twins = Vec::from_iter(twins.map(|(object, _)| *object));

            let state = &mut self.state;
            state.ledger.scopes.leave(&scope);
            state.ledger.unbuilt.remove(&Some(scope.clone()));
            state.forget_missing(Some(&scope));
            let doomed =
                Vec::from_iter(inside.into_iter().map(|index| state.doom(index, Fate::Away)));
            doomed.into_iter().for_each(|doomed| state.despawn(world, doomed));
            twins.into_iter().for_each(|twin| H::despawn(world, twin));
            state.ledger.scopes.captured.clear();
        }
        self.close_capture(report, result)
    }

    /// Captures a scope that the game is about to despawn itself. Its root must be gone by the next
    /// tick, or the objects that have vanished by then count as destroyed.
    pub fn capture_scope(
        &mut self,
        world: &H::World,
        scope: impl Into<Scope>,
    ) -> Result<Report, SaveError> {
        let mut report = self.report(Operation::Capture);
        let result = self.capture(world, &scope.into(), false, &mut report);
        self.close_capture(report, result)
    }

    /// [`capture_scope`](Self::capture_scope) for an engine's despawn hook, which cannot know
    /// whether the game has begun to tear the scope down.
    ///
    /// What has vanished since the last tick is judged at the next. If the root is gone by then,
    /// it is not destroyed but keeps its last known state. That is a problem, and a report with
    /// problems comes from the next tick.
    #[doc(hidden)]
    pub fn capture_vanishing_scope(&mut self, world: &H::World, scope: impl Into<Scope>) {
        let (scope, mut report) = (scope.into(), self.report(Operation::Capture));
        let result = self.capture(world, &scope, true, &mut report);
        let ledger = &self.state.ledger;
        for (_, entry, object) in ledger.iter_live() {
            if ledger.scope_of(&entry.saveable) == Some(&scope) && !H::contains(world, object) {
                let message = format!(
                    "it vanished in the same frame as the scope {scope:?}, so it keeps its last \
                     known state; despawn the root first, or `destroy` it if it is gone for good"
                );
                let problem = Problem::new(ProblemKind::ScopeVanished, message);
                report.add_problem(problem.with_object(entry.id()));
            }
        }
        let report = self.close(report, result.as_ref().err(), false);
        if !report.problems().is_empty() {
            let result = result.map(|()| None).map_err(|error| error.with_report(report.clone()));
            self.finished.push(Finished { ticket: None, report, result });
        }
    }

    /// Makes sure that the manager has seen an object, for an engine's despawn hook. One that comes
    /// and goes between two ticks would otherwise never count as destroyed.
    #[doc(hidden)]
    pub fn notice(&mut self, world: &H::World, object: H::Object) {
        if self.state.ledger.find_object(object).is_none() {
            self.state.scan_for_newcomers(world);
        }
    }

    /// Says that the engine is about to build the world again because of the last load. What is
    /// replaced before the next tick then gets its record, and what a spawner made is made again.
    #[doc(hidden)]
    pub fn expect_rebuild(&mut self) {
        self.state.rebuilt = true;
    }

    /// The number of records that wait for their object to appear. Counting takes a pass over all
    /// records.
    pub fn waiting_records(&self) -> usize {
        let ledger = &self.state.ledger;
        let waits =
            |id| ledger.find_live(id).is_none_or(|it| ledger[it].standing != Standing::Settled);
        self.state.memory.alive(|record| waits(record.id())).len()
    }

    fn capture(
        &mut self,
        world: &H::World,
        scope: &Scope,
        is_vanishing: bool,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        // In the middle of a load, the memory has the state that counts.
        let loading =
            self.half_loaded || self.running.as_ref().is_some_and(|it| it.is_replacing_game());
        let state = &mut self.state;
        state.links.in_teardown = is_vanishing;
        let captured = contain(|| {
            // Several scopes can be captured and despawned between two ticks.
            let captured = state.ledger.scopes.captured.clone();
            if is_vanishing {
                state.scan_for_newcomers(world)
            } else {
                state.scan(world)
            }
            state.ledger.scopes.captured = captured;
            if !loading {
                let records = capture_at_once(state, world, scope, is_vanishing, report)?;
                report.add_objects(ObjectCount::Captured, records.len() as u64);
                if !state.in_capture.is_empty() {
                    rows(&records).for_each(|record| _ = state.in_capture.remove(&record.id()));
                }
                state.memory.push(Arc::new(records));
            }
            state.ledger.scopes.captured.insert(scope.clone());
            Ok(())
        });
        state.links.in_teardown = false;
        captured?;
        if self.running.is_none() {
            self.state.memory.compact();
        }
        Ok(())
    }

    fn close_capture(
        &mut self,
        report: ReportBuilder,
        result: Result<(), SaveError>,
    ) -> Result<Report, SaveError> {
        let report = self.close(report, result.as_ref().err(), false);
        match result {
            Ok(()) => Ok(report),
            Err(error) => Err(error.with_report(report)),
        }
    }
}

/// Captures a scope with no frames to wait for. If it goes in any case, an object whose model is
/// not ready is left out, and so keeps its last known state.
fn capture_at_once<H: Host>(
    state: &mut State<H>,
    world: &H::World,
    scope: &Scope,
    is_vanishing: bool,
    report: &mut ReportBuilder,
) -> Result<Records, SaveError> {
    let selection = Selection::scope(state, world, scope);
    let capture = Capture::begin(state, world, selection, report)?;
    let mut left_out = foldhash::HashSet::default();
    for pending in capture.pending() {
        let error = state.would_wait(pending, "a scope is captured at once");
        if !is_vanishing {
            return Err(error);
        }
        report.add_problem(error.to_problem());
        left_out.extend(error.object().filter(|_| pending.hook != Hook::AfterSave));
    }
    let records = capture.finish(state, report)?;
    if left_out.is_empty() {
        return Ok(records);
    }
    let ids = records.iter().map(|it| it.id()).filter(|id| !left_out.contains(id)).collect();
    Ok(Memory::of(Arc::new(records)).select(ids)?)
}
