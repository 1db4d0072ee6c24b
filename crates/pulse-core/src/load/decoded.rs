//! Records whose payloads have become values, and where each model is among them.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use pulse_format::{Records, Role};

use super::catalog::{Taker, Use};
use super::decode::{Attempt, Values};
use crate::registry::ClassId;

/// Records, with their payloads as values.
pub(crate) struct Decoded {
    pub(crate) records: Arc<Records>,
    /// One for each column of the records that is of one use to all its objects.
    pub(crate) columns: Vec<Option<(Use, Values)>>,
    /// Made when it is first needed, which is after the engine has grown its tables.
    pub(super) models: OnceLock<ModelIndex>,
    /// By column, the other classes that models have been read as. Each object takes its own.
    pub(super) choices: Choices,
    /// The columns whose values were changed on the way.
    pub(super) changed: Vec<u32>,
    /// Whether a static model was, or a model as it met its object.
    pub(super) changed_in_use: bool,
    /// Whether those columns are in a file that has been set aside.
    pub(super) has_original: bool,
}

type Choices = HashMap<u32, Vec<(Taker, Attempt)>>;

/// What came of reading a column as one of those classes.
pub(super) fn choice(choices: &mut Choices, column: u32, class: ClassId) -> Option<&mut Attempt> {
    let mut attempts = choices.get_mut(&column)?.iter_mut();
    attempts.find(|(taker, _)| taker.used_as == Use::Model(class)).map(|(_, attempt)| attempt)
}

/// Where the model of each row is.
pub(super) struct ModelIndex {
    /// For each row, the number of its model, counted from 1 through all the columns of models.
    numbers: Vec<u32>,
    /// The number of the first model in each of those columns, and the column.
    starts: Vec<(u32, u32)>,
}

impl ModelIndex {
    fn of(records: &Records) -> Self {
        let (mut numbers, mut starts, mut next) = (vec![0; records.len()], Vec::new(), 1);
        for (column, index) in
            records.columns().iter().zip(0..).filter(|(it, _)| it.role() == Role::Model)
        {
            starts.push((next, index));
            (next..).zip(column.rows()).for_each(|(number, row)| numbers[*row as usize] = number);
            next += column.rows().len() as u32;
        }
        Self { numbers, starts }
    }
}

impl Decoded {
    /// The column of a row's model, and the position in that.
    #[inline]
    pub(super) fn model(&self, row: u32) -> Option<(u32, u32)> {
        let ModelIndex { numbers, starts } =
            self.models.get_or_init(|| ModelIndex::of(&self.records));
        let number = numbers[row as usize];
        let (start, column) = starts[starts.partition_point(|it| it.0 <= number).checked_sub(1)?];
        Some((column, number - start))
    }

    /// Where a row's model is, if it has been read as this class.
    #[inline]
    pub(super) fn model_as(&mut self, row: u32, class: ClassId) -> Option<(&mut Values, usize)> {
        let (column, position) = self.model(row)?;
        let values = match &mut self.columns[column as usize] {
            Some((used_as, values)) if *used_as == Use::Model(class) => values,
            _ => {
                &mut choice(&mut self.choices, column, class).filter(|it| it.has(position))?.values
            }
        };
        Some((values, position as usize))
    }
}
