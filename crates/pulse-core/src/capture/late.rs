//! The models that were not ready in the tick of their save.
//!
//! Their objects' parts are in the snapshot already, with the model of the record before. Each model
//! takes the place of that when its hook has finished.

use std::sync::Arc;

use pulse_format::{Payload, Record, RecordsBuilder, Role};
use pulse_report::{Phase, Problem, ProblemKind};

use super::at_once::check;
use super::sheet::{Owner, Sheet, Wait};
use super::{Busy, Capture};
use crate::base::{Failures, Hook, Host, SaveError, SaveErrorKind};
use crate::classes::{CaptureNotes, Env, ModelKey, Row, Subject};
use crate::records::Table;

impl<H: Host> Wait<H> {
    pub(super) fn subject(&self, env: &Env<H>) -> Subject<H> {
        Subject::without_object(self.id, env.setup.registry[self.class].name())
    }

    /// Its model, unless its object has left the world.
    fn model(&self, env: &Env<H>, world: &H::World) -> Option<ModelKey> {
        let model = match self.owner {
            Owner::Static(index) => env.statics[index].model(),
            Owner::Object(row) => {
                let entry = env.live.objects.get(row.key)?;
                let is_there = entry.object() == row.object && H::contains(world, row.object);
                env.cache.of(row.key).filter(|_| is_there && entry.id() == self.id)?
            }
        };
        Some(model).filter(|model| model.class() == self.class)
    }
}

/// A model that has been encoded at last.
struct Finished {
    /// Its object's row in the save's own table, and its own in the sheet of this tick.
    row: u32,
    late_row: u32,
    /// Whether it has left its object's place to the built-in model.
    is_unplaced: bool,
}

impl<H: Host> Capture<H> {
    /// Calls each pending hook again.
    pub(crate) fn poll(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        busy: &Busy,
    ) -> Result<(), SaveError> {
        let mut watch = env.time.stopwatch();
        let mut sheet = Sheet::new(CaptureNotes::new(), Failures::Fatal);
        let mut finished = Vec::new();
        let mut amendment = RecordsBuilder::new();
        for wait in std::mem::take(&mut self.waits) {
            if busy.contains(&wait.id) {
                self.waits.push(wait);
                continue;
            }
            let Some(model) = wait.model(env, world) else {
                self.fall_back(env, &wait, &mut amendment);
                continue;
            };
            if let Some(hook) = self.call(env, world, &wait, &mut sheet, &mut finished)? {
                env.check_timeout(model, wait.subject(env), hook, self.since)?;
                self.waits.push(Wait { hook, ..wait });
            }
        }

        let (late, _) = sheet.close(env)?;
        check(&late)?;
        for Finished { row, late_row, is_unplaced } in finished {
            let model = late.records().at(late_row).and_then(|record| record.model());
            if let Some((record, model)) = self.records.at(row).zip(model) {
                add_with_model(env, record, model, is_unplaced, &mut amendment);
            }
        }
        let amendment = amendment.finish()?;
        if !amendment.is_empty() {
            self.snapshot.amend(Arc::new(Table::new(Arc::new(amendment))));
        }
        env.report.add_time(Phase::Capture, watch.lap());
        Ok(())
    }

    /// Gives the hook that is still pending.
    fn call(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        wait: &Wait<H>,
        sheet: &mut Sheet<H>,
        finished: &mut Vec<Finished>,
    ) -> Result<Option<Hook>, SaveError> {
        let row = match wait.owner {
            Owner::Object(row) => row,
            Owner::Static(index) => {
                let (value, pending) = sheet.capture_static(env, world, index, wait.hook)?;
                if let Some(value) = value {
                    self.snapshot.amend_value(env.statics[index].key(), value);
                }
                return Ok(pending);
            }
        };
        let late = Row { number: sheet.add_bare_row(wait.id), ..row };
        let class = (wait.class, Role::Model);
        let outcome = sheet.capture_models(env, world, class, &[late], None, wait.hook)?;
        let pending = outcome.pending.first().map(|(_, hook)| *hook);
        if wait.hook != Hook::AfterSave && pending.is_none_or(|hook| hook == Hook::AfterSave) {
            let is_unplaced = !outcome.unplaced.is_empty();
            finished.push(Finished { row: row.number, late_row: late.number, is_unplaced });
        }
        Ok(pending)
    }

    /// For an object that has left. If its scope was captured then, the records have a newer model.
    fn fall_back(&self, env: &mut Env<H>, wait: &Wait<H>, amendment: &mut RecordsBuilder) {
        let Owner::Object(row) = wait.owner else { return };
        if wait.hook == Hook::AfterSave {
            return;
        }
        let model = env.records.alive(wait.id).and_then(|record| record.model());
        if let Some((record, model)) = self.records.at(row.number).zip(model) {
            add_with_model(env, record, model, true, amendment);
        }
        let problem = last_known(env, wait, "its object left the world", ProblemKind::Other);
        env.report.add_problem(problem);
    }

    /// Stops waiting, since `event` leaves no time for that.
    pub(crate) fn give_up(&mut self, env: &mut Env<H>, event: &str) {
        for wait in self.waits.drain(..).filter(|wait| wait.hook != Hook::AfterSave) {
            let problem = last_known(env, &wait, event, ProblemKind::Timeout);
            env.report.add_problem(problem);
        }
    }

    /// The error for a call that cannot wait, if a hook is pending.
    pub(crate) fn would_wait(&self, env: &Env<H>, reason: &str) -> Option<SaveError> {
        let wait = self.waits.first()?;
        Some(wait.subject(env).stuck(wait.hook, SaveErrorKind::WouldWait, reason))
    }
}

fn add_with_model<H: Host>(
    env: &Env<H>,
    record: Record<'_>,
    model: Payload<'_>,
    keeps_built_in: bool,
    table: &mut RecordsBuilder,
) {
    let catalog = env.setup.registry.catalog();
    let row = table.add(record.id(), record.placement(), record.known_parts());
    table.carry(row, Role::Model, model);
    for part in record.parts() {
        if keeps_built_in || !catalog.is_beside_model(part.layout().class()) {
            table.carry(row, Role::Part, part);
        }
    }
}

fn last_known<H: Host>(env: &Env<H>, wait: &Wait<H>, event: &str, kind: ProblemKind) -> Problem {
    let class = wait.subject(env).class;
    let message = format!(
        "the `{}` hook of `{class}` was still pending when {event}, so the save holds the last \
         state that was captured of that model",
        wait.hook
    );
    Problem::new(kind, message).with_object(wait.id).with_class(class)
}
