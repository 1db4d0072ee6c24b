//! Giving each object of a capture its row, and sorting the rows by model class.

use std::marker::PhantomData;

use pulse_format::RecordsBuilder;
use pulse_report::ReportBuilder;

use super::Selection;
use crate::choice::Usual;
use crate::state::State;
use crate::world::{Stamp, Standing};
use crate::{Host, SaveError};

/// The row of each object that is being captured, by [`Host::index`].
pub(crate) struct Rows<H>(Vec<u32>, PhantomData<fn() -> H>);

impl<H: Host> Rows<H> {
    #[inline]
    pub(crate) fn of(&self, object: H::Object) -> Option<u32> {
        self.0.get(H::index(object) as usize)?.checked_sub(1)
    }

    /// Gives each object its row and its class.
    pub(super) fn assign(
        records: &mut RecordsBuilder,
        state: &mut State<H>,
        world: &H::World,
        selection: &Selection,
        tasks: &mut [Tasks],
        report: &mut ReportBuilder,
    ) -> Result<Self, SaveError> {
        let mut rows = Self(vec![0; state.ledger.objects_end()], PhantomData);
        let (mut runs, mut usual) = (selection.runs.iter().peekable(), Usual::default());
        for (at, &index) in selection.objects.iter().enumerate() {
            if let Some((_, next)) = runs.next_if(|(start, _)| *start == at) {
                usual.turn_to(*next);
            }
            let class = match state.own_model(index) {
                Some(slot) => slot.class,
                None => {
                    let choice = state.resolve(world, index, &mut usual)?;
                    state.give_class(world, index, choice, report)?;
                    choice.class
                }
            };
            let (entry, model) = (&mut state.ledger[index], &state.registry[class]);
            (entry.standing, entry.recorded) = (Standing::Settled, true);
            let (object, saveable) = (entry.object_or_nobody(), &entry.saveable);
            let row = records.add(saveable.id(), saveable.placement(), &state.registry.known_parts);
            rows.0[H::index(object) as usize] = row + 1;
            tasks[class.0 as usize].rows.push(row);

            let mut stamp = Stamp::default();
            if selection.stamped && model.reads.is_some() {
                let watched = state.settings.is_editor() && !model.built_in
                    || !selection.rootless.is_empty()
                        && saveable.scope().is_some_and(|it| selection.rootless.contains(it));
                stamp = Stamp::of(usual.archetype, if watched { Stamp::WATCHED } else { 0 });
            }
            state.ledger.stamps.set(object, stamp);
        }
        Ok(rows)
    }

    pub(super) fn without(&self, rows: &[u32]) -> Self {
        let gone = foldhash::HashSet::from_iter(rows.iter().map(|row| row + 1));
        Self(self.0.iter().map(|it| if gone.contains(it) { 0 } else { *it }).collect(), PhantomData)
    }
}

/// The models of one class whose hooks have to run.
#[derive(Clone, Default)]
pub(super) struct Tasks {
    pub(super) statics: Vec<usize>,
    pub(super) rows: Vec<u32>,
}
