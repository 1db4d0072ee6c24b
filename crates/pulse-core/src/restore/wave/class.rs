//! Matching the class of a record with the class that its object resolves to now.

use pulse_format::{DataError, DataErrorKind, Record, Role};
use pulse_migrate::MigrationFallback;

use super::relabel::labelled_as_saved;
use crate::base::{Host, Label, SaveError};
use crate::classes::{Choice, ClassId, Decoded, Decoder, Env, LINKER_HINT, LastChoice};
use crate::live::Key;

/// The class of the model that takes a record.
#[derive(Clone, Copy)]
pub(crate) struct Taken {
    pub(super) choice: Choice,
    /// What the object resolves to.
    pub(super) now: ClassId,
    /// Whether the record keeps its class only by the fallback `KeepOldModel`.
    pub(super) is_kept: bool,
}

impl Taken {
    pub(crate) fn is_unexpected(self) -> bool {
        self.choice.class != self.now && !self.is_kept
    }
}

/// It is `None` if the record has no model, and an error if no model can take it.
#[inline(always)]
pub(crate) fn find_class<H: Host>(
    env: &Env<H>,
    world: &H::World,
    (decoded, decoder): (&mut Decoded, &Decoder),
    row: u32,
    key: Key,
    last: &mut LastChoice,
) -> Result<Option<Taken>, SaveError> {
    // Also with no model, since an object that resolves to no class would fail every later save.
    let choice = env.choose(world, key, last)?;
    let Some(model) = decoded.model(row) else { return Ok(None) };
    if decoded.model_classes(model).any(|reading| reading == (choice.class, true)) {
        return Ok(Some(Taken { choice, now: choice.class, is_kept: false }));
    }
    let records = decoded.records().clone();
    let Some(record) = records.at(row) else { return Ok(None) };
    let mut search = Search { env, decoded, decoder, record, model };
    search.run(world, key, choice).map(Some).map_err(|error| error.on(record.id()))
}

/// Finds a class for a record that was not simply decoded as its object's.
struct Search<'a, 'e, H: Host> {
    env: &'a Env<'e, H>,
    decoded: &'a mut Decoded,
    decoder: &'a Decoder,
    record: Record<'a>,
    /// The column of its model, and the position in that.
    model: (usize, u32),
}

impl<H: Host> Search<'_, '_, H> {
    #[inline(never)]
    fn run(&mut self, world: &H::World, key: Key, choice: Choice) -> Result<Taken, SaveError> {
        // The preflight comes before the object gets its saved label, and has to judge it with that.
        if let Some(saveable) = labelled_as_saved(self.env, key, self.record) {
            let then = self.env.choose_as(world, key, &saveable)?;
            let taken = self.run_for(then, true)?;
            return Ok(Taken { now: choice.class, ..taken });
        }
        let live = self.env.live.objects[key].saveable().placement();
        self.run_for(choice, Label::is_shared(self.record.placement(), live))
    }

    /// `is_alike` says whether the object has the label of its record.
    fn run_for(&mut self, choice: Choice, is_alike: bool) -> Result<Taken, SaveError> {
        let registry = &self.env.setup.registry;
        let now = choice.class;
        let taken = |choice, is_kept| Ok(Taken { choice, now, is_kept });
        let readings = Vec::from_iter(self.decoded.model_classes(self.model));
        if readings.contains(&(now, true)) {
            return taken(choice, false);
        }
        let has_way = readings.contains(&(now, false));
        let mut fitting =
            readings.iter().filter(|(_, fits)| *fits && !has_way).map(|(class, _)| *class);

        // A built-in model fits any object. One that has a model of its own by now keeps the rest
        // of its state as placed, and gets that model when it is next captured.
        if let Some(class) = fitting.clone().find(|class| registry[*class].is_built_in()) {
            return taken(Choice::of(class), false);
        }
        let known = self.record.known_parts();
        if let Some(class) =
            fitting.find(|it| is_alike && registry.can_change_in_play(now, *it, known))
        {
            return taken(registry.choice_of(class), false);
        }

        let wanted = registry.reader(now);
        let reinterprets =
            self.decoder.migrator().fallback() == MigrationFallback::ReinterpretByProperty;
        if reinterprets && self.decoded.fits(self.model, wanted, self.decoder) {
            return taken(choice, false);
        }
        if let Some(payload) = self.record.model().filter(|_| self.decoder.keeps_old())
            && let Some(own) = registry.catalog().own_reader(Role::Model, payload.layout())
            && let Some(class) = own.purpose.model()
            && (!has_way || self.decoder.is_mismatch(wanted, payload))
            && self.decoded.fits(self.model, own, self.decoder)
        {
            return taken(Choice::of(class), true);
        }
        Err(self.refusal(now, !readings.is_empty()))
    }

    #[cold]
    fn refusal(&self, now: ClassId, has_class: bool) -> SaveError {
        let registry = &self.env.setup.registry;
        let (column, position) = self.model;
        let column = &self.decoded.records().columns()[column];
        let error = self.decoder.failure(registry.reader(now), column, position);
        if error.cause_as::<DataError>().is_none_or(|it| it.kind() != DataErrorKind::ClassDiffers) {
            return error;
        }
        let stored = column.layout().class();
        let name = registry[now].name();
        if !has_class && registry[now].is_built_in() {
            // The usual advice, to redirect to today's class, would throw the model's data away.
            let stored = pulse_text::Escaped(stored);
            return error.reworded(format!(
                "an object was saved as `{stored}`, but this build has no model of that class, and \
                 no factory answers for the object: {LINKER_HINT}. If the model was removed on \
                 purpose, add a migration from `{stored}` to `{name}`"
            ));
        }
        let advice = match has_class {
            true => "the factories have changed, or a spawner does not make what they match on"
                .to_owned(),
            false => format!("this build has no model of that class; {LINKER_HINT}"),
        };
        error.prefixed(&format!(
            "an object was saved as `{stored}` but resolves to `{name}` now: {advice}"
        ))
    }
}
