//! Giving objects their saved parts, and taking away those that they did not have.

use foldhash::HashMap;
use pulse_report::ReportBuilder;

use super::Apply;
use super::catalog::Use;
use crate::clock::Budget;
use crate::context::Subject;
use crate::hooks::Owner;
use crate::part::Cell;
use crate::state::State;
use crate::world::{BATCH, Standing};
use crate::{Host, LoadContext, SaveError};

/// How far the pass has got.
#[derive(Default)]
pub(super) struct PartPass {
    /// A place in the registry's list.
    part: usize,
    class: &'static str,
    /// Whether that part has been removed where it has to be.
    removed: bool,
    column: usize,
    position: usize,
    /// For each entry, one more than its row, or 0. Made when it is first needed.
    rows: Vec<u32>,
}

impl Apply {
    /// Goes on with the parts that come before the models, or after. Returns whether it is done.
    pub(super) fn run_parts<H: Host>(
        &mut self,
        after_models: bool,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        while let Some(part) = state.registry.parts.get(self.parts.part) {
            if part.after_models() == after_models && !self.decoded.records.is_empty() {
                let (class, mut watch) = (part.class().name(), state.time.stopwatch());
                self.parts.class = class;
                if !std::mem::replace(&mut self.parts.removed, true) {
                    self.remove_part(state, world, report)?;
                }
                budget.turn();
                let (done, any) = self.give_part(state, world, budget, report)?;
                if any {
                    report.add_class(class, 0, 0, watch.lap());
                }
                if !done {
                    return Ok(false);
                }
            }
            (self.parts.part, self.parts.removed, self.parts.column) =
                (self.parts.part + 1, false, 0);
        }
        self.parts.part = 0;
        Ok(true)
    }

    fn is_part_column(&self, column: usize) -> bool {
        matches!(self.decoded.columns[column], Some((it, _)) if it == Use::Part(self.parts.part))
    }

    /// Returns whether it got to the end, and whether there was anything to give.
    fn give_part<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        budget: &mut Budget,
        report: &mut ReportBuilder,
    ) -> Result<(bool, bool), SaveError> {
        let (records, mut any) = (self.decoded.records.clone(), false);
        while let Some(column) = records.columns().get(self.parts.column) {
            let rows = if self.is_part_column(self.parts.column) { column.rows() } else { &[] };
            while let Some(&row) = rows.get(self.parts.position) {
                let position = self.parts.position;
                (self.parts.position, any) = (position + 1, true);
                if position.is_multiple_of(BATCH) {
                    let next = (position..position + BATCH).filter_map(|at| column.get(at));
                    state.ledger.warm(next.flat_map(|it| it.references()).copied());
                }
                let references = column.get(position).map_or(&[][..], |it| it.references());
                self.apply_part(row, Some((position, references)), state, world, report)?;
                if budget.step() {
                    return Ok((false, any));
                }
            }
            (self.parts.column, self.parts.position) = (self.parts.column + 1, 0);
        }
        Ok((true, any))
    }

    /// Takes the part from each holder whose record lacks it, though its build knew the class.
    fn remove_part<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let mut holders = Vec::new();
        let (part, records) = (self.parts.part, self.decoded.records.clone());
        state.registry.parts[part].each_holder(world, &mut |object| holders.push(object));
        if holders.is_empty() {
            return Ok(());
        }
        let mut has_it = vec![false; state.ledger.end() as usize];
        let columns =
            records.columns().iter().enumerate().filter(|(it, _)| self.is_part_column(*it));
        for row in columns.flat_map(|(_, column)| column.rows()) {
            if let Some(index) = self.loading(state, *row) {
                has_it[index as usize] = true;
            }
        }

        let mut knew = HashMap::default();
        for object in holders {
            let index = state.ledger.find_object(object).filter(|it| !has_it[*it as usize]);
            let Some(index) = index.filter(|it| state.ledger[*it].standing == Standing::Loading)
            else {
                continue;
            };
            if self.parts.rows.is_empty() {
                let mut rows = vec![0; state.ledger.end() as usize];
                for row in 0..records.len() as u32 {
                    self.loading(state, row).into_iter().for_each(|it| rows[it as usize] = row + 1);
                }
                self.parts.rows = rows;
            }
            let row = self.parts.rows.get(index as usize).and_then(|row| row.checked_sub(1));
            let Some(record) = row.and_then(|row| records.at(row)) else { continue };
            let (known, catalog) = (record.known_parts(), &state.registry.catalog);
            if *knew
                .entry(known.as_ptr())
                .or_insert_with(|| catalog.knew_part(known, state.registry.parts[part].class()))
            {
                self.apply_part(record.row(), None, state, world, report)?;
            }
        }
        Ok(())
    }

    /// Applies the value at a position of the current column, with its references, or none.
    #[inline]
    fn apply_part<H: Host>(
        &mut self,
        row: u32,
        value: Option<(usize, &[crate::SaveId])>,
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        let Some(index) = self.loading(state, row) else { return Ok(()) };
        let (entry, part) = (&state.ledger[index], self.parts.part);
        let class = self.parts.class;
        let subject = Subject { id: entry.id(), object: entry.object_or_nobody(), class };
        let column = self.decoded.columns.get_mut(self.parts.column).and_then(Option::as_mut);
        let cell = value.zip(column).map(|((position, references), (_, values))| Cell {
            values,
            position,
            references,
        });
        let (registry, _, around) = state.lend(subject, report);
        registry.parts[part]
            .apply(cell, &mut LoadContext { world, mode: self.mode, around })
            .or_else(|error| {
                self.fail(state, world, Owner::Object(state.ledger.handle(index)), error, report)
            })
    }
}
