//! The worker's half of a load: reading, checking and decoding, with the world untouched.

use std::sync::Arc;

use pulse_format::{Limits, SaveGame, SaveId};
use pulse_migrate::__private::{PATCHES_KEY, PatchTarget};
use pulse_report::{Phase, Problem, ProblemKind, ReportBuilder};
use pulse_store::{SlotRead, Slots};

use super::beginning::has_world;
use super::patching::patch;
use super::{Decoding, IncomingValue, Notices, WantedValue, add_sizes};
use crate::base::{Failures, SaveError, SaveErrorKind, Stopwatch, contain_async, pause};
use crate::classes::{ClassReader, Decoded, Decoder, LINKER_HINT, Purpose, Values};
use crate::records::{Absent, Extras, Order, RecordStore, Table};

#[derive(Clone)]
pub(crate) enum Source {
    Game(Box<SaveGame>),
    /// What a rewind needs of its checkpoint.
    Checkpoint(Box<Extras>),
    Slot(String),
    Latest,
}

/// What to read, and how.
pub(crate) struct ReadOrder {
    pub(crate) source: Source,
    pub(crate) recover: bool,
    pub(crate) only: Option<SaveId>,
    pub(crate) slots: Option<Slots>,
    pub(crate) decoder: Decoder,
    pub(crate) patch_target: PatchTarget,
    pub(crate) value: Option<WantedValue>,
    /// The key of each static model, and how to decode it.
    pub(crate) statics: Vec<(String, ClassReader)>,
    pub(crate) limits: Limits,
    pub(crate) keeps_order: bool,
}

pub(crate) struct Read {
    /// The file that was read.
    pub(crate) file_name: Option<String>,
    pub(crate) notices: Notices,
    pub(crate) result: Result<Loaded, SaveError>,
    pub(crate) report: ReportBuilder,
}

/// A save that this build can read, ready to be given to a world.
pub(crate) struct Loaded {
    pub(crate) game: SaveGame,
    pub(crate) table: Arc<Table>,
    pub(crate) absent: Absent,
    /// The order to put the objects in, and the rows of the table in that order.
    pub(crate) order: Order,
    pub(crate) rows_in_order: Option<Vec<u32>>,
    pub(crate) decoded: Decoded,
    pub(crate) value: Option<IncomingValue>,
    /// The record of each static model, if the save has one.
    pub(crate) statics: Vec<Option<(Purpose, Values)>>,
    /// Whether one of those had to be migrated, or the save patched.
    pub(crate) has_migrated: bool,
}

pub(crate) struct Reading {
    order: ReadOrder,
    file_name: Option<String>,
    notices: Notices,
    watch: Stopwatch,
    report: ReportBuilder,
}

impl Reading {
    pub(crate) fn new(order: ReadOrder, watch: Stopwatch, report: ReportBuilder) -> Self {
        Self { order, file_name: None, notices: Notices::default(), watch, report }
    }

    pub(crate) async fn run(mut self) -> Read {
        self.watch.lap();
        let game = contain_async(self.read()).await;
        self.report.add_time(Phase::Read, self.watch.lap());
        let result = contain_async(async { self.decode(game?).await }).await;
        self.report.add_time(Phase::Decode, self.watch.lap());
        let Self { file_name, notices, report, .. } = self;
        Read { file_name, notices, result, report }
    }

    /// Leaves the time of the pause out of the report.
    async fn pause(&mut self) {
        self.report.add_time(Phase::Decode, self.watch.lap());
        pause().await;
        self.watch.lap();
    }

    /// Takes a step for each column.
    async fn decode(&mut self, game: SaveGame) -> Result<Loaded, SaveError> {
        self.pause().await;
        let mut loaded = self.unpack(game)?;
        self.pause().await;
        while loaded.decoded.decode_next(
            &self.order.decoder,
            &mut Failures::Fatal,
            &mut self.report,
        )? {
            self.pause().await;
        }
        let decoder = &self.order.decoder;
        if let Some(wanted) = self.order.value {
            let decoding = Decoding {
                migrator: decoder.migrator(),
                limits: &self.order.limits,
                report: &mut self.report,
                has_migrated: &mut loaded.has_migrated,
            };
            loaded.value = Some(wanted.take_from(&mut loaded.game, decoding)?);
        }
        self.decode_statics(&mut loaded)?;
        loaded.table.build_indexes();
        Ok(loaded)
    }

    async fn read(&mut self) -> Result<SaveGame, SaveError> {
        match (self.order.source.clone(), self.order.slots.clone()) {
            (Source::Game(game), _) => Ok(*game),
            (Source::Checkpoint(extras), _) => Ok(extras.game),
            (Source::Slot(name), Some(slots)) => self.read_slot(&slots, &name).await,
            (Source::Latest, Some(slots)) => self.read_latest(&slots).await,
            (_, None) => Err(no_save("there is no save to load")),
        }
    }

    async fn read_latest(&mut self, slots: &Slots) -> Result<SaveGame, SaveError> {
        let read = slots.nonblocking().read_latest_where(|game| !self.is_plain_data(game)).await;
        let read = read.inspect_err(|error| {
            if let Some(slot) = error.slot() {
                self.report.slot(slot);
            }
        })?;
        let read = read.ok_or_else(|| no_save("there is no save to load"))?;
        match read.passed_over().first() {
            Some(error) if !self.order.recover => Err(error.clone().into()),
            _ => Ok(self.note_slot_read(read)),
        }
    }

    /// Whether a save holds something, and none of it is for this manager. To load such a one, as a
    /// game's options, would only reset the game. No header tells, so this goes by the content.
    fn is_plain_data(&self, game: &SaveGame) -> bool {
        if let Some(wanted) = self.order.value {
            // What a saver has written is a game, even if its class has been renamed with no redirect.
            let is_of_a_saver =
                |key| game.payload(key).is_some_and(|it| it.layout().class() == key);
            return wanted.key_in(game, self.order.decoder.migrator()).is_none()
                && !game.keys().any(is_of_a_saver);
        }
        let is_blank = game.keys().len() == 0 && game.nested_keys().len() == 0;
        if is_blank || has_world(game) || game.payload(PATCHES_KEY).is_some() {
            return false;
        }
        // A patch may rename a key to one that this manager knows. Only a save with no objects and no
        // list of patches gets this far, so it is rare that a save is patched here and again in `unpack`.
        let mut game = game.clone();
        // A patch refuses only what it knows, so such a save is this game's, and its load is to fail.
        if self.order.decoder.migrator().patch(&mut game, &self.order.patch_target).is_err() {
            return false;
        }
        self.follow_renamed_keys(&mut game);
        self.order.statics.iter().all(|(key, _)| game.payload(key).is_none())
    }

    async fn read_slot(&mut self, slots: &Slots, name: &str) -> Result<SaveGame, SaveError> {
        if let Some(read) = slots.nonblocking().read_slot(name, self.order.recover).await? {
            return Ok(self.note_slot_read(read));
        }
        let place = slots.folder().map(|folder| format!(" in {}", folder.display()));
        Err(no_save(&format!("there is no slot called {name:?}{}", place.unwrap_or_default())))
    }

    fn note_slot_read(&mut self, read: SlotRead) -> SaveGame {
        self.report.slot(read.slot().as_str());
        self.report.file_size(read.size());
        self.file_name = Some(read.file_name().to_owned());
        self.notices = Notices::of_read(&read, &mut self.report);
        read.into_game()
    }

    fn unpack(&mut self, mut game: SaveGame) -> Result<Loaded, SaveError> {
        let ReadOrder { decoder, patch_target, .. } = &self.order;
        let (mut absent, is_patched) =
            patch(&mut game, decoder.migrator(), patch_target, &mut self.report)?;
        let mut order = Order::take_from(&mut game)?;
        if let Source::Checkpoint(extras) = &self.order.source {
            absent = extras.absent.clone();
            order = extras.order.clone();
        }
        if !self.order.keeps_order {
            order = Order::default();
        }
        if let Some(id) = self.order.only {
            game = self.part_for(id, &game)?;
            absent = Absent::default();
        }
        self.follow_renamed_keys(&mut game);
        add_sizes(&game, &mut self.report);
        Ok(Loaded {
            absent,
            rows_in_order: order.rows_of(game.objects()),
            order,
            table: Arc::new(Table::new(game.objects().clone())),
            decoded: Decoded::new(game.objects().clone()),
            game,
            value: None,
            statics: Vec::new(),
            has_migrated: is_patched,
        })
    }

    /// A save of one object and its inner ones.
    fn part_for(&self, id: SaveId, game: &SaveGame) -> Result<SaveGame, SaveError> {
        let mut all = RecordStore::new(self.order.limits);
        all.push(Arc::new(Table::new(game.objects().clone())));
        if all.get(id).is_none() {
            let message = "the save holds no record of the object to load";
            return Err(SaveError::new(SaveErrorKind::NoSave, message).on(id));
        }
        let (part, _) = all.snapshot_of(id)?.merge()?;
        Ok(part)
    }

    /// A key that is the name of its model's class changes with that, as on Bevy every resource's does.
    fn follow_renamed_keys(&self, game: &mut SaveGame) {
        let ReadOrder { statics, decoder, .. } = &self.order;
        let is_unclaimed = |name: &&str| statics.iter().all(|(key, _)| key != name);
        for (key, reader) in statics {
            if key != reader.class.name() || game.payload(key).is_some() {
                continue;
            }
            let former = decoder.migrator().names_leading_to(&reader.class.name().into());
            let mut former = former.iter().map(|name| name.as_str()).filter(is_unclaimed);
            if let Some(value) = former.find_map(|name| game.remove(name)) {
                game.insert_encoded(key, value);
            }
        }
    }

    fn decode_statics(&mut self, loaded: &mut Loaded) -> Result<(), SaveError> {
        let ReadOrder { statics, decoder, .. } = &self.order;
        for (key, reader) in statics {
            let mut record = None;
            if let Some(payload) = loaded.game.payload(key) {
                let (purpose, values, is_changed) =
                    decoder.static_model(*reader, payload, &mut self.report)?;
                loaded.has_migrated |= is_changed;
                record = Some((purpose, values));
            }
            loaded.statics.push(record);
        }
        let is_unknown =
            |key: &&str| *key != PATCHES_KEY && statics.iter().all(|(it, _)| it != key);
        for key in loaded.game.keys().filter(is_unknown) {
            let Some(payload) = loaded.game.payload(key) else { continue };
            let message = format!(
                "this build has no static model {key:?}, so it is carried along; {LINKER_HINT}"
            );
            let problem = Problem::new(ProblemKind::UnknownStatic, message);
            self.report.add_problem(problem.with_class(payload.layout().class().as_str()));
        }
        Ok(())
    }
}

fn no_save(message: &str) -> SaveError {
    SaveError::new(SaveErrorKind::NoSave, message)
}
