//! Giving objects their saved parts, and taking away those that they did not have.

use foldhash::HashMap;
use pulse_format::Column;

use super::{Owner, Wave};
use crate::base::{Budget, Host, SaveError};
use crate::classes::{Env, Purpose, Run, Subject};
use crate::live::Key;

/// How far a stage has got.
#[derive(Default)]
pub(super) struct PartPass {
    /// The columns that are left to give, last first.
    columns: Option<Vec<(usize, Purpose)>>,
    position: usize,
    /// The rows that are left to take the present part from.
    losers: Option<Vec<u32>>,
}

impl<H: Host> Wave<H> {
    /// Gives the parts that come before the models, or after. Returns whether it is done.
    pub(super) fn give_parts(
        &mut self,
        after_models: bool,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let records = self.incoming.decoded.records().clone();
        let mut columns =
            self.parts.columns.take().unwrap_or_else(|| self.columns_to_give(env, after_models));
        while let Some(&(place, purpose)) = columns.last() {
            let mut watch = env.time.stopwatch();
            let is_done =
                self.give_column(env, world, (place, &records.columns()[place]), purpose, budget);
            env.report.add_class(class_name(env, purpose), 0, 0, watch.lap());
            if !is_done? {
                self.parts.columns = Some(columns);
                return Ok(false);
            }
            columns.pop();
            self.parts.position = 0;
        }
        Ok(true)
    }

    /// A built-in model that was saved as a part comes first, and the others as they were registered.
    fn columns_to_give(&self, env: &Env<H>, after_models: bool) -> Vec<(usize, Purpose)> {
        let decoded = &self.incoming.decoded;
        let rank = |purpose| match purpose {
            Purpose::BesideModel(_) => (!after_models).then_some(0),
            Purpose::Part(part) => (env.setup.registry.parts()[part].after_models()
                == after_models)
                .then_some(part + 1),
            Purpose::Model(_) => None,
        };
        let all = (0..decoded.records().columns().len())
            .filter_map(|it| Some((it, decoded.purpose_of(it)?)));
        let mut columns = Vec::from_iter(all.filter(|(_, purpose)| rank(*purpose).is_some()));
        columns.sort_by_key(|(_, purpose)| rank(*purpose));
        columns.reverse();
        columns
    }

    fn give_column(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        (place, column): (usize, &Column),
        purpose: Purpose,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let class = class_name(env, purpose);
        // This resets the stride, so that a column of slow parts does not begin with a long run.
        budget.is_spent();
        let mut run = Run::new();
        while self.parts.position < column.rows().len() {
            // An adapter gets one object at a time. Its hook is the game's code, and no more of that
            // may run after a failure that ends the load.
            let is_adapter = match purpose {
                Purpose::Part(part) => !env.setup.registry.parts()[part].is_component(),
                Purpose::BesideModel(_) | Purpose::Model(_) => false,
            };
            let length = if is_adapter { 1 } else { budget.run_length() };
            let positions =
                self.parts.position..column.rows().len().min(self.parts.position + length);
            self.parts.position = positions.end;
            run.clear();
            for position in positions.clone() {
                if let Some(key) = self.loading(env, column.rows()[position]) {
                    run.push(key, env.live.objects[key].object(), position);
                }
            }
            if column.has_references() {
                let payloads = positions.clone().filter_map(|position| column.get(position));
                env.live.objects.prefetch(payloads.flat_map(|it| it.references()).copied());
            }
            let Some(values) = self.incoming.decoded.values(place) else { break };
            let registry = &env.setup.registry;
            let (mut cx, cache) = env.for_loading(world, Subject::of_class(class), &mut self.notes);
            let failures = match purpose {
                Purpose::Part(part) => registry.parts()[part].give(&run, column, values, &mut cx),
                Purpose::BesideModel(model) | Purpose::Model(model) => {
                    run.load_beside(cache.pool(model), values, &mut cx)
                }
            };
            for (key, error) in failures {
                self.fail(env, world, Owner::Object(key), error)?;
            }
            if budget.steps(positions.len()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes each part from the holders whose record lacks it, though its build knew the class.
    ///
    /// This follows the giving, and for components the models too, since an engine may add a
    /// component that another one requires.
    pub(super) fn take_parts(
        &mut self,
        after_models: bool,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let registry = &env.setup.registry;
        while let Some(part) = registry.parts().get(self.cursor) {
            if part.is_component() || part.after_models() == after_models {
                let Some(mut losers) = self.parts.losers.take() else {
                    self.parts.losers = Some(self.losers_of(env, world, self.cursor));
                    if budget.is_too_short_for_a_long_step() {
                        return Ok(false);
                    }
                    continue;
                };
                while let Some(row) = losers.pop() {
                    let Some(key) = self.loading(env, row) else { continue };
                    let subject = subject_of(env, key, part.class().name());
                    let (mut cx, _) = env.for_loading(world, subject, &mut self.notes);
                    if let Err(error) = part.take(&mut cx) {
                        self.fail(env, world, Owner::Object(key), error)?;
                    }
                    if budget.step() {
                        self.parts.losers = Some(losers);
                        return Ok(false);
                    }
                }
            }
            self.cursor += 1;
        }
        Ok(true)
    }

    /// The rows to take a part from, last first.
    fn losers_of(&self, env: &Env<H>, world: &H::World, part: usize) -> Vec<u32> {
        let registry = &env.setup.registry;
        let decoded = &self.incoming.decoded;
        let records = decoded.records();
        let Some(rows) = &self.rows else { return Vec::new() };
        let columns = records.columns().iter().enumerate();
        let columns =
            columns.filter(|(place, _)| decoded.purpose_of(*place) == Some(Purpose::Part(part)));
        let given = Vec::from_iter(columns.map(|(_, column)| column.rows()));
        if given.iter().map(|rows| rows.len()).sum::<usize>() == records.len() {
            return Vec::new();
        }
        let holders = registry.parts()[part].holders(world, rows);
        if holders.is_empty() {
            return Vec::new();
        }
        let mut has_it = vec![false; records.len()];
        for row in given.into_iter().flatten() {
            has_it[*row as usize] = true;
        }

        let class = registry.parts()[part].class();
        let mut knew = HashMap::default();
        let mut losers = Vec::from_iter(holders.iter().rev().map(|holder| holder.number));
        losers.retain(|row| {
            let Some(record) = records.at(*row).filter(|_| !has_it[*row as usize]) else {
                return false;
            };
            let known = record.known_parts();
            *knew
                .entry(known.as_ptr())
                .or_insert_with(|| registry.catalog().knew_part(known, class))
        });
        losers
    }
}

fn class_name<H: Host>(env: &Env<H>, purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Part(part) => env.setup.registry.parts()[part].class().name(),
        Purpose::BesideModel(class) | Purpose::Model(class) => env.setup.registry[class].name(),
    }
}

#[inline]
fn subject_of<H: Host>(env: &Env<H>, key: Key, class: &'static str) -> Subject<H> {
    let entry = &env.live.objects[key];
    Subject { id: entry.id(), object: entry.object(), class }
}
