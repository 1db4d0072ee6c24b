//! The worker's half of a load: reading, checking and decoding, with the world untouched.

use pulse_format::Limits;
use pulse_report::{Phase, Problem, ProblemKind, ReportBuilder};
use pulse_store::StoreErrorKind;

use super::decode::LINKER_HINT;
use super::decoded::Decoded;
use super::originals::{has_original, keep_if_refused};
use super::{Decoder, Taker, Use, Values};
use crate::clock::Stopwatch;
use crate::error::contain;
use crate::memory::Memory;
use crate::save::add_sizes;
use crate::{SaveError, SaveErrorKind, SaveGame, SaveId, Slots};

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Game(SaveGame),
    Slot(String),
    Latest,
}

pub(crate) struct Reading {
    pub(crate) source: Source,
    pub(crate) recover: bool,
    pub(crate) only: Option<SaveId>,
    pub(crate) slots: Option<Slots>,
    pub(crate) decoder: Decoder,
    /// The key of each static model, and how to decode it.
    pub(crate) statics: Vec<(String, Taker)>,
    pub(crate) limits: Limits,
    pub(crate) watch: Stopwatch,
    pub(crate) report: ReportBuilder,
}

pub(crate) struct Read {
    /// The slot that was read.
    pub(crate) slot: Option<String>,
    pub(crate) result: Result<Loaded, SaveError>,
    pub(crate) report: ReportBuilder,
}

pub(crate) struct Loaded {
    pub(crate) game: SaveGame,
    pub(super) decoded: Decoded,
    /// The record of each static model, if the save has one.
    pub(super) statics: Vec<Option<(Use, Values)>>,
}

impl Reading {
    pub(crate) fn run(mut self) -> Read {
        self.watch.lap();
        let mut slot = None;
        let mut result = contain(|| {
            let game = self.read(&mut slot);
            self.report.add_time(Phase::Read, self.watch.lap());
            let loaded = self.decode(game?);
            self.report.add_time(Phase::Decode, self.watch.lap());
            loaded
        });
        if let Some((slots, slot)) = self.slots.as_ref().zip(slot.as_ref()) {
            match &mut result {
                Ok(Loaded { decoded, .. }) if decoded.changed.is_empty() => {}
                Ok(Loaded { decoded, .. }) => {
                    decoded.has_original = has_original(slots, slot, decoded)
                }
                Err(error) => keep_if_refused(slots, slot, error, &mut self.report),
            }
        }
        Read { slot, result, report: self.report }
    }

    fn read(&mut self, slot: &mut Option<String>) -> Result<SaveGame, SaveError> {
        let nothing = |message: &str| SaveError::new(SaveErrorKind::NoSave, message);
        let (slots, name) = match (&self.source, &self.slots) {
            (Source::Game(game), _) => return Ok(game.clone()),
            (Source::Slot(name), Some(slots)) => (slots, name.clone()),
            (_, slots) => {
                let latest = slots.as_ref().map(Slots::latest).transpose()?.flatten();
                let (slots, name) = slots
                    .as_ref()
                    .zip(latest)
                    .ok_or_else(|| nothing("there is no save to load"))?;
                (slots, name.as_str().to_owned())
            }
        };
        let name = &*slot.insert(name);
        self.report.slot(name);
        // The read below says what is wrong with a slot that has no size to give.
        if let Some(size) = slots.info(name).ok().flatten().and_then(|info| info.size()) {
            self.report.file_size(size);
        }
        let game = match self.recover {
            false => slots.read(name)?,
            true => slots.read_or_recover(name)?.map(|loaded| {
                if let Some(error) = loaded.recovered_from() {
                    let message = format!("the backup was loaded: {error}");
                    self.report.add_problem(Problem::new(ProblemKind::Recovered, message));
                }
                loaded.into_game()
            }),
        };
        game.ok_or_else(|| {
            if matches!(self.source, Source::Latest) {
                // `NoSave` would have a Continue button start a new game.
                let message = format!(
                    "only the backup is left of the latest slot, {name:?}; load it with `or_recover`"
                );
                return SaveError::new(SaveErrorKind::Store(StoreErrorKind::Missing), message);
            }
            let place = slots.folder().map(|folder| format!(" in {}", folder.display()));
            nothing(&format!("there is no slot called {name:?}{}", place.unwrap_or_default()))
        })
    }

    /// A key that is the name of its model's class changes with that, as on Bevy every resource's does.
    fn follow_renamed_keys(&self, game: &mut SaveGame) {
        let is_unclaimed = |name: &str| self.statics.iter().all(|(key, _)| key != name);
        for (key, taker) in &self.statics {
            if key == taker.class.name() && game.payload(key).is_none() {
                let former = self.decoder.migrator.names_leading_to(&taker.class.name().into());
                let mut former = former.iter().map(|it| it.as_str()).filter(|it| is_unclaimed(it));
                let value = former.find_map(|name| game.remove(name));
                value.into_iter().for_each(|value| game.insert_encoded(key, value));
            }
        }
    }

    fn decode(&mut self, mut game: SaveGame) -> Result<Loaded, SaveError> {
        if let Some(id) = self.only {
            let all = Memory::of(game.objects().clone());
            let records = all.select(all.family(id))?;
            if records.get(id).is_none() {
                let message = "the save holds no record of the object to load";
                return Err(SaveError::new(SaveErrorKind::NoSave, message).on(id));
            }
            game = SaveGame::with_limits(self.limits);
            game.set_objects(records);
        }
        self.follow_renamed_keys(&mut game);
        let report = &mut self.report;
        add_sizes(&game, report);
        let records = game.objects().clone();
        let mut decoded = self.decoder.decode(records, report, &mut |_, error| Err(error))?;

        let statics = self.statics.iter().map(|(key, taker)| {
            let Some(payload) = game.payload(key) else { return Ok(None) };
            let (used_as, values, changed) = self.decoder.static_model(*taker, payload, report)?;
            decoded.changed_in_use |= changed;
            Ok(Some((used_as, values)))
        });
        let statics = statics.collect::<Result<_, SaveError>>()?;
        for key in game.keys().filter(|key| self.statics.iter().all(|(known, _)| known != key)) {
            let message = format!(
                "this build has no static model {key:?}, so it is carried along; {LINKER_HINT}"
            );
            let class = game.payload(key).map(|payload| payload.layout().class().as_str());
            let problem = Problem::new(ProblemKind::UnknownStatic, message);
            report.add_problem(class.into_iter().fold(problem, Problem::with_class));
        }
        Ok(Loaded { game, decoded, statics })
    }
}
