//! Matching the class of a record with the class that its object resolves to now.

use pulse_format::{Column, DataError, Role};
use pulse_report::{Change, ReportBuilder};

use super::catalog::{Taker, Use};
use super::decode::{Decoder, LINKER_HINT, used};
use super::decoded::{Decoded, choice};
use crate::cache::Slot;
use crate::choice::{Choice, Usual};
use crate::registry::ClassId;
use crate::state::State;
use crate::{DataErrorKind, Host, MigrationFallback, SaveError};

/// Fails if no model can take a record for its object.
#[inline]
pub(super) fn check_class<H: Host>(
    state: &State<H>,
    world: &H::World,
    decoded: &mut Decoded,
    row: u32,
    index: u32,
) -> Result<(), SaveError> {
    let column = decoded.model(row).map(|(column, _)| &decoded.columns[column as usize]);
    match column {
        Some(Some((Use::Model(class), _))) if state.registry[*class].built_in => Ok(()),
        _ => find_class(state, world, decoded, row, index, &mut Usual::default()).map(drop),
    }
}

/// The class of the model that takes a record, which is `None` if the record has no model.
#[inline(always)]
fn find_class<H: Host>(
    state: &State<H>,
    world: &H::World,
    decoded: &mut Decoded,
    row: u32,
    index: u32,
    usual: &mut Usual,
) -> Result<Option<Taken>, SaveError> {
    // Also with no model, since an object that resolves to no class would fail every later save.
    let choice = state.resolve(world, index, usual)?;
    let now = choice.class;
    let Some((column, position)) = decoded.model(row) else { return Ok(None) };
    if matches!(decoded.columns[column as usize], Some((it, _)) if it == Use::Model(now)) {
        return Ok(Some(Taken { choice, now }));
    }
    let class = search(state, decoded, (column, position), now)
        .map_err(|error| error.on(state.ledger[index].id()))?;
    let factory = choice.factory.filter(|_| class == now);
    Ok(Some(Taken { choice: Choice { class, factory }, now }))
}

#[inline(never)]
fn search<H: Host>(
    state: &State<H>,
    decoded: &mut Decoded,
    (column, position): (u32, u32),
    now: ClassId,
) -> Result<ClassId, SaveError> {
    let records = decoded.records.clone();
    let (decoder, stored) = (state.decoder(), &records.columns()[column as usize]);
    Search { state, decoder, decoded, stored, column, position }.class_for(now)
}

struct Taken {
    choice: Choice,
    /// What the object resolves to.
    now: ClassId,
}

/// Finds a class for a record that was not simply decoded as its object's.
struct Search<'a, H: Host> {
    state: &'a State<H>,
    decoder: Decoder,
    decoded: &'a mut Decoded,
    stored: &'a Column,
    column: u32,
    position: u32,
}

impl<H: Host> Search<'_, H> {
    fn class_for(&mut self, now: ClassId) -> Result<ClassId, SaveError> {
        let wanted = self.state.registry.taker(now);
        let read = self.read_as();
        if read.contains(&(now, true)) {
            return Ok(now);
        }
        // A built-in model fits any object. One that has a model of its own by now keeps the rest
        // of its state as placed, and gets that model when it is next captured.
        let has_way = read.contains(&(now, false));
        let built_in =
            read.iter().find(|(class, fits)| *fits && self.state.registry[*class].built_in);
        if let Some((class, _)) = built_in.filter(|_| !has_way) {
            return Ok(*class);
        }
        let fallback = self.decoder.migrator.fallback();
        if fallback == MigrationFallback::ReinterpretByProperty && self.fits(wanted) {
            return Ok(now);
        }
        let own = self.decoder.catalog.own(Role::Model, self.stored.layout());
        if let Some(own @ Taker { used_as: Use::Model(class), .. }) = own
            && self.decoder.keeps_old()
            && (!has_way || self.is_mismatch(wanted))
            && self.fits(own)
        {
            return Ok(class);
        }
        let error = self.decoder.failure(wanted, self.stored, self.position);
        if error.cause_as::<DataError>().is_none_or(|it| it.kind() != DataErrorKind::ClassDiffers) {
            return Err(error);
        }
        let lost_its_model = read.is_empty() && self.state.registry[now].built_in;
        let (stored, now) = (self.stored.layout().class(), wanted.class.name());
        if lost_its_model {
            // The usual advice, to redirect to today's class, would throw the model's data away.
            return Err(error.reworded(format!(
                "an object was saved as `{stored}`, but this build has no model of that class, and \
                 no factory answers for the object: {LINKER_HINT}. If the model was removed on \
                 purpose, add a migration from `{stored}` to `{now}`"
            )));
        }
        let advice = match read.is_empty() {
            false => "a factory should match on what an object is, not on state that changes in \
                      play, and a spawner must make what the factory matches on"
                .to_owned(),
            true => format!("this build has no model of that class; {LINKER_HINT}"),
        };
        Err(error.prefixed(&format!(
            "an object was saved as `{stored}` but resolves to `{now}` now: {advice}"
        )))
    }

    /// The classes that the column has been read as, and whether this record fitted each.
    fn read_as(&self) -> Vec<(ClassId, bool)> {
        let sole = self.decoded.columns[self.column as usize].iter().map(|(it, _)| (*it, true));
        let choices = self.decoded.choices.get(&self.column).into_iter().flatten();
        let all = sole.chain(choices.map(|(taker, it)| (taker.used_as, it.has(self.position))));
        all.filter_map(|(used_as, fits)| Some((used_as.model()?, fits))).collect()
    }

    fn is_mismatch(&self, taker: Taker) -> bool {
        let error = self
            .stored
            .get(self.position as usize)
            .and_then(|it| self.decoder.one(taker, it).err());
        error.is_some_and(|error| error.kind().is_mismatch())
    }

    /// Reads the column as a class that only the fallback can give it, unless that has been done.
    fn fits(&mut self, taker: Taker) -> bool {
        let known =
            self.read_as().into_iter().find(|(class, _)| Use::Model(*class) == taker.used_as);
        known.map(|(_, fits)| fits).unwrap_or_else(|| {
            let attempt = self.decoder.attempt(taker, self.stored);
            let fits = attempt.has(self.position);
            self.decoded.choices.entry(self.column).or_default().push((taker, attempt));
            fits
        })
    }
}

/// Puts a record's model into the cache for a live entry, reusing the model that is there. A
/// built-in one stays where it was decoded.
#[inline(always)]
pub(super) fn bind<H: Host>(
    state: &mut State<H>,
    world: &H::World,
    decoded: &mut Decoded,
    row: u32,
    index: u32,
    usual: &mut Usual,
    report: &mut ReportBuilder,
) -> Result<Option<ClassId>, SaveError> {
    let Some(taken) = find_class(state, world, decoded, row, index, usual)? else {
        return Ok(None);
    };
    let class = taken.choice.class;
    if let Some(slot) = state.give_class(world, index, taken.choice, report)? {
        fill(state, decoded, row, slot);
    }
    if class != taken.now || !decoded.choices.is_empty() {
        report_choice(state, decoded, row, &taken, report);
    }
    Ok(Some(class))
}

/// Reports what was done to one record for the sake of its object.
#[inline(never)]
fn report_choice<H: Host>(
    state: &State<H>,
    decoded: &mut Decoded,
    row: u32,
    &Taken { choice: Choice { class, .. }, now }: &Taken,
    report: &mut ReportBuilder,
) {
    let Some((column, _)) = decoded.model(row) else { return };
    let records = decoded.records.clone();
    let layout = records.columns()[column as usize].layout();
    if let Some(attempt) = choice(&mut decoded.choices, column, class) {
        decoded.changed_in_use |= attempt.report(layout, 1, report);
    }
    if class == now {
        return;
    }
    let (from, to) = (state.registry[class].class(), state.registry[now].class());
    let change = match state.registry[class].built_in {
        true => Change::Migration {
            from: from.name().into(),
            from_version: from.version(),
            to: to.name().into(),
            to_version: to.version(),
        },
        false => used(MigrationFallback::KeepOldModel),
    };
    decoded.changed_in_use |= state.registry[class].built_in;
    report.add_change(layout.class().as_str(), change, 1);
}

/// Keeps the cached model of an object that gets no record now in step with that record.
pub(super) fn refresh<H: Host>(state: &mut State<H>, decoded: &mut Decoded, row: u32, index: u32) {
    if state.ledger[index].model.is_some_and(|slot| !fill(state, decoded, row, slot)) {
        state.cache.remove(state.ledger[index].model.take());
        state.ledger.tidy(index);
    }
}

/// Returns whether the record has been read as the slot's class.
#[inline]
fn fill<H: Host>(state: &mut State<H>, decoded: &mut Decoded, row: u32, slot: Slot) -> bool {
    let Some((values, position)) = decoded.model_as(row, slot.class) else { return false };
    state.cache.pool(slot.class).fill(slot.index(), values, position);
    true
}
