//! Records whose payloads have become values, and where each model is among them.

use std::any::TypeId;
use std::sync::Arc;

use pulse_format::{Column, Records, Role, SaveId};
use pulse_migrate::MigrationFallback;
use pulse_report::{Problem, ProblemKind, ReportBuilder};

use super::decode::Attempt;
use super::{ClassId, ClassReader, Decoder, LINKER_HINT, Purpose, Values, fallback_change};
use crate::base::{Failures, SaveError};

/// One column of the records.
#[derive(Default)]
struct DecodedColumn {
    /// Each class that it has been read as, nearest first. Only a model can have several, and each
    /// object then takes its own. A class that this build lacks has none.
    readings: Vec<(ClassReader, Attempt)>,
    /// How many of those have had their changes reported for the column as a whole.
    reported: usize,
}

/// Records, with their payloads as values. Each value can be taken once.
pub(crate) struct Decoded {
    records: Arc<Records>,
    /// One for each column that has been decoded so far.
    columns: Vec<DecodedColumn>,
    /// For each row, the number of its model, counted from 1 through all the columns of models.
    model_numbers: Vec<u32>,
    /// The number of the first model in each of those columns, and the column.
    model_starts: Vec<(u32, u32)>,
    /// The columns whose values were changed on the way.
    migrated: Vec<usize>,
}

impl Decoded {
    /// With no column decoded yet.
    pub(crate) fn new(records: Arc<Records>) -> Self {
        let mut model_numbers = vec![0; records.len()];
        let mut model_starts = Vec::new();
        let mut next = 1;
        for (column, index) in records.columns().iter().zip(0..) {
            if column.role() == Role::Model {
                model_starts.push((next, index));
                for row in column.rows() {
                    model_numbers[*row as usize] = next;
                    next += 1;
                }
            }
        }
        Self { records, columns: Vec::new(), model_numbers, model_starts, migrated: Vec::new() }
    }

    /// Decodes all columns at once. Also gives the rows that failed, each with its error.
    pub(crate) fn all_of(
        records: Records,
        decoder: &Decoder,
        report: &mut ReportBuilder,
    ) -> Result<(Self, Failures), SaveError> {
        let mut decoded = Self::new(Arc::new(records));
        let mut failures = Failures::listed();
        while decoded.decode_next(decoder, &mut failures, report)? {}
        Ok((decoded, failures))
    }

    /// Decodes the next column, or reports that this build lacks its class. Returns `false` if there
    /// is none left.
    pub(crate) fn decode_next(
        &mut self,
        decoder: &Decoder,
        failures: &mut Failures,
        report: &mut ReportBuilder,
    ) -> Result<bool, SaveError> {
        let index = self.columns.len();
        let Some(column) = self.records.columns().get(index) else { return Ok(false) };
        let class = column.layout().class().as_str();
        let count = column.rows().len() as u64;
        let (readings, keeps_old) = decoder.attempts(column);
        let Some((nearest, attempt)) = readings.first() else {
            let message =
                format!("this build lacks the class, so it is carried along; {LINKER_HINT}");
            let problem = Problem::new(ProblemKind::UnknownClass, message);
            report.add_problem(problem.with_class(class).with_count(count));
            self.columns.push(DecodedColumn::default());
            return Ok(true);
        };
        for &position in attempt.failed() {
            let row = column.rows()[position as usize];
            if readings.iter().all(|(_, other)| !other.has(position))
                && let Some(record) = self.records.at(row)
            {
                failures.add(row, decoder.failure(*nearest, column, position).on(record.id()))?;
            }
        }
        if readings.iter().any(|(_, attempt)| attempt.has_changes()) {
            self.migrated.push(index);
        }
        let is_for_all = readings.len() == 1;
        if is_for_all {
            attempt.report(column.layout(), u64::MAX, report);
        }
        if keeps_old {
            report.add_change(class, fallback_change(MigrationFallback::KeepOldModel), count);
        }
        self.columns.push(DecodedColumn { readings, reported: usize::from(is_for_all) });
        Ok(true)
    }

    #[inline]
    pub(crate) fn records(&self) -> &Arc<Records> {
        &self.records
    }

    /// The columns whose values were changed on the way.
    pub(crate) fn migrated_columns(&self) -> impl Iterator<Item = &Column> {
        self.migrated.iter().map(|index| &self.records.columns()[*index])
    }

    /// What a column has first been read as, if this build has its class.
    #[inline]
    pub(crate) fn purpose_of(&self, column: usize) -> Option<Purpose> {
        self.columns[column].readings.first().map(|(reader, _)| reader.purpose)
    }

    /// The values of a column of parts.
    #[inline]
    pub(crate) fn values(&mut self, column: usize) -> Option<&mut Values> {
        self.columns[column].readings.first_mut().map(|(_, attempt)| &mut attempt.values)
    }

    /// The column of a row's model, and the position in that.
    #[inline]
    pub(crate) fn model(&self, row: u32) -> Option<(usize, u32)> {
        let number = self.model_numbers[row as usize];
        let after = self.model_starts.partition_point(|(start, _)| *start <= number);
        let (start, column) = self.model_starts[after.checked_sub(1)?];
        Some((column as usize, number - start))
    }

    /// The classes that a model has been read as, and whether it fitted each.
    #[inline]
    pub(crate) fn model_classes(
        &self,
        (column, position): (usize, u32),
    ) -> impl Iterator<Item = (ClassId, bool)> {
        let readings = self.columns[column].readings.iter();
        readings.filter_map(move |(reader, it)| Some((reader.purpose.model()?, it.has(position))))
    }

    /// Whether every model of a column has been read as this class and no other, and what that has
    /// changed has been reported.
    pub(crate) fn is_all_read_as(&self, column: usize, class: ClassId) -> bool {
        let DecodedColumn { readings, reported } = &self.columns[column];
        matches!(readings.as_slice(), [(reader, attempt)]
            if *reported == 1 && reader.purpose == Purpose::Model(class) && attempt.failed().is_empty())
    }

    /// Where a row's model is, if it has been read as this class.
    #[inline]
    pub(crate) fn model_as(&mut self, row: u32, class: ClassId) -> Option<(&mut Values, usize)> {
        let (column, position) = self.model(row)?;
        let mut readings = self.columns[column].readings.iter_mut();
        let (_, attempt) = readings.find(|(reader, _)| reader.purpose == Purpose::Model(class))?;
        attempt.has(position).then_some((&mut attempt.values, position as usize))
    }

    /// Whether a model fits a class that only the fallback can give it. Its column is read as that
    /// class the first time that this is asked.
    pub(crate) fn fits(
        &mut self,
        (column, position): (usize, u32),
        reader: ClassReader,
        decoder: &Decoder,
    ) -> bool {
        let readings = &mut self.columns[column].readings;
        if let Some((_, known)) = readings.iter().find(|(it, _)| it.purpose == reader.purpose) {
            return known.has(position);
        }
        let attempt = decoder.attempt(reader, &self.records.columns()[column]);
        let fits = attempt.has(position);
        readings.push((reader, attempt));
        fits
    }

    /// Reports what was done to one model to make it this class, unless that has been reported for
    /// its whole column. Returns whether anything was.
    #[inline]
    pub(crate) fn report_model(
        &self,
        column: usize,
        class: ClassId,
        report: &mut ReportBuilder,
    ) -> bool {
        let DecodedColumn { readings, reported } = &self.columns[column];
        let mut unreported = readings[*reported..].iter();
        let reading = unreported.find(|(reader, _)| reader.purpose == Purpose::Model(class));
        let layout = self.records.columns()[column].layout();
        reading.is_some_and(|(_, attempt)| attempt.report(layout, 1, report))
    }

    /// Takes an object's value of this type, unless that has references.
    pub(super) fn take_of_type<T: 'static>(&mut self, id: SaveId) -> Option<T> {
        let row = self.records.get(id)?.row();
        self.records.columns().iter().zip(&mut self.columns).find_map(|(column, decoded)| {
            let mut readings = decoded.readings.iter_mut();
            let (_, attempt) = readings.find(|(it, _)| it.class.type_id() == TypeId::of::<T>())?;
            let position = column.rows().iter().position(|other| *other == row)?;
            column.get(position).filter(|payload| payload.references().is_empty())?;
            attempt.values.take(position)
        })
    }

    /// Frees the values of one column that no object has taken. Returns `false` past the last.
    pub(crate) fn release(&mut self, column: usize) -> bool {
        self.columns.get_mut(column).map(std::mem::take).is_some()
    }
}
