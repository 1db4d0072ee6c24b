//! [`Saver`]: a manager for a game whose whole state is one value.

mod ended;
mod host;

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

pub use ended::Ended;
pub(super) use host::Deliver;
use host::Inbox;
pub use host::Whole;
use pulse_format::{Class, Encoded, PlaythroughId, SaveData};
use pulse_migrate::{OldSaves, SchemaLock};
use pulse_report::Report;
use pulse_store::{Slots, StoreErrorKind};

use super::{Finished, Load, ManagerBuilder, Progress, Save, SaveManager, Status, Ticket};
use crate::base::{SaveError, SaveErrorKind, contain};
use crate::pipeline::{OutgoingValue, WantedValue, import};
use crate::rules::Pass;
use crate::settings::Settings;

/// Saves and loads a game whose whole state is one `T`.
///
/// ```standalone_crate
/// use pulse_core::prelude::*;
/// # use serde::{Deserialize, Serialize};
///
/// #[derive(Clone, Default, Serialize, Deserialize, SaveData)]
/// #[save(class = "game.World")]
/// struct World { day: u32 }
///
/// let mut saver = Saver::<World>::new(Slots::in_memory())?;
/// let mut world = saver.load_latest()?.unwrap_or_default();
/// world.day += 1;
/// saver.autosave(world.clone());
/// assert_eq!(saver.load_latest()?.map(|it| it.day), Some(1));
/// # Ok::<(), SaveError>(())
/// ```
///
/// Requests end in the order in which they were made. Dropping it waits for those that are left. If the
/// last has failed and the game has no `tracing` subscriber, it then prints that error.
pub struct Saver<T: SaveData> {
    manager: SaveManager<Whole<T>>,
    /// A handle to the manager's own slots, which are optional there and never missing here.
    slots: Slots,
    importers: Vec<OldSaves>,
    import_errors: Vec<SaveError>,
    inbox: Inbox<T>,
    /// What has ended outside a tick, and the next one returns.
    ended: VecDeque<Ended<T>>,
}

impl<T: SaveData> ManagerBuilder<Whole<T>> {
    /// Has the game's saves from before Pulse imported. Each gets a slot with the name and the date of
    /// its file, which is never changed, and is migrated as it is loaded.
    pub fn import(mut self, old: OldSaves) -> Self {
        self.importers.push(old);
        self
    }

    /// Checks the settings and migrations, imports the old files that are new to it, and makes the
    /// saver.
    pub fn build_saver(mut self) -> Result<Saver<T>, SaveError> {
        let importers = std::mem::take(&mut self.importers);
        let mut manager = self.with_class(Class::of::<T>()).build()?;
        manager.deliver = Some(host::deliver::<T>);
        let slots = manager.require_slots()?.clone();
        let import_errors = import(&importers, &slots);
        for error in &import_errors {
            tracing::error!("{}", pulse_text::EscapedLines(error));
        }
        let inbox = Inbox(Vec::new());
        Ok(Saver { manager, slots, importers, import_errors, inbox, ended: VecDeque::new() })
    }
}

impl<T: SaveData> Saver<T> {
    /// One with the default settings, and the folder in which the platform keeps this game's data.
    pub fn for_game(studio: &str, title: &str) -> Result<Self, SaveError> {
        Self::new(Slots::for_game(studio, title)?)
    }

    /// One with the default settings and these slots.
    pub fn new(slots: Slots) -> Result<Self, SaveError> {
        Self::builder(slots).build_saver()
    }

    /// A manager's builder, for settings, migrations and a worker. End it with
    /// [`build_saver`](ManagerBuilder::build_saver).
    pub fn builder(slots: Slots) -> ManagerBuilder<Whole<T>> {
        SaveManager::builder().slots(slots)
    }

    /// Saves to a slot, and returns once that is on the disk.
    pub fn save_slot(&mut self, name: impl AsRef<str>, value: &T) -> Result<Report, SaveError> {
        self.save(Save::slot(name), value).finished.into_result()
    }

    /// Loads a slot, or its backup if it is damaged. Gives `None` if there is no such slot.
    ///
    /// The saves from now on belong to that slot's game. To only look, use
    /// [`preview_slot`](Self::preview_slot).
    ///
    /// # Errors
    ///
    /// If there is a save that cannot be read, or that does not fit today's `T`. Tell the player,
    /// and do not treat it as an empty slot.
    pub fn load_slot(&mut self, name: impl AsRef<str>) -> Result<Option<T>, SaveError> {
        self.load(Load::slot(name)).into_value()
    }

    /// The value in a slot, for a menu or an "overwrite?" dialog to show. The game that is being played
    /// stays the same.
    ///
    /// # Errors
    ///
    /// As for [`load_slot`](Self::load_slot).
    pub fn preview_slot(&self, name: impl AsRef<str>) -> Result<Option<T>, SaveError> {
        let Some(read) = self.slots.read_or_recover(name)? else { return Ok(None) };
        let mut game = read.into_game();
        let migrator = self.manager.migrator();
        let target = self.manager.tables.setup.registry.patch_target();
        contain(|| {
            migrator.patch(&mut game, &target).map_err(|failure| failure.error)?;
            let wanted = WantedValue::on_game_thread::<T>();
            let key = wanted.key_in(&game, &migrator).ok_or_else(|| wanted.missing())?;
            Ok(migrator.get(&game, &key)?)
        })
    }

    /// Continue: loads the newest sound save. Gives `None` only if there is no save at all.
    ///
    /// # Errors
    ///
    /// As for [`load_slot`](Self::load_slot). If there is no save but an old file that could not be
    /// [imported](ManagerBuilder::import), it gives that file's error.
    pub fn load_latest(&mut self) -> Result<Option<T>, SaveError> {
        self.load(Load::latest()).into_value()
    }

    /// Says that the saves from now on are those of a new game. They then destroy no save of the old
    /// one, and the play time starts at zero.
    ///
    /// In a browser it is queued behind a request that is running, and then ends in a tick.
    pub fn new_game(&mut self) {
        // It reads nothing and runs no code of the game, so it cannot fail.
        if self.slots.can_block() || self.status() == Status::Idle {
            let _ = self.load(Load::new_game());
        } else {
            // A save of the old game is still being written, and this has to wait behind it.
            self.manager.start(Load::new_game());
        }
    }

    /// Runs a save to its end, after the requests that are queued.
    pub fn save(&mut self, save: Save, value: &T) -> Ended<T> {
        let encoded = contain(|| Ok(Encoded::new(value, self.slots.limits())?));
        let save = Save { value: Some(OutgoingValue::new::<T>(|_| encoded)), ..save };
        let finished = self.manager.run(&mut self.inbox, save);
        self.with_value(finished)
    }

    /// Runs a load to its end, after the requests that are queued.
    pub fn load(&mut self, load: Load) -> Ended<T> {
        let load = for_value(load, WantedValue::on_game_thread::<T>());
        let finished = self.manager.run(&mut self.inbox, load);
        self.with_value(finished)
    }

    /// Saves in the background, to the next of three slots called `Autosave 1` to `Autosave 3`.
    pub fn autosave(&mut self, value: impl Borrow<T> + Send + 'static) -> Ticket {
        self.start_save(Save::autosave("Autosave ", 3), value)
    }

    /// Starts a save in the background. `value` is a clone of the game or an `Arc` of it, which the
    /// worker encodes and then drops. The result comes from [`tick`](Self::tick).
    pub fn start_save(&mut self, save: Save, value: impl Borrow<T> + Send + 'static) -> Ticket {
        let value =
            OutgoingValue::new::<T>(move |limits| Ok(Encoded::new(value.borrow(), limits)?));
        let ticket = self.manager.start(Save { value: Some(value), ..save });
        self.advance();
        ticket
    }

    /// Starts a load in the background. The worker decodes and migrates the value, and it comes from
    /// [`tick`](Self::tick).
    pub fn start_load(&mut self, load: Load) -> Ticket
    where
        T: Send,
    {
        let ticket = self.manager.start(for_value(load, WantedValue::on_worker::<T>()));
        self.advance();
        ticket
    }

    /// Moves the background requests along, and returns those that have ended. Call it once a frame.
    pub fn tick(&mut self) -> Vec<Ended<T>> {
        self.advance();
        self.ended.drain(..).collect()
    }

    /// Runs all that is running or queued to its end, and returns all that has ended.
    pub fn finish(&mut self) -> Vec<Ended<T>> {
        let finished = self.manager.finish(&mut self.inbox);
        self.keep(finished);
        self.ended.drain(..).collect()
    }

    fn advance(&mut self) {
        let finished = self.manager.tick(&mut self.inbox);
        self.keep(finished);
    }

    fn keep(&mut self, finished: Vec<Finished>) {
        // A game that only autosaves may never tick. Its results are in the log and the reports.
        const MOST_KEPT: usize = 256;
        self.ended.drain(..self.ended.len().saturating_sub(MOST_KEPT));
        for finished in finished {
            let ended = self.with_value(finished);
            self.ended.push_back(ended);
        }
    }

    fn with_value(&mut self, mut finished: Finished) -> Ended<T> {
        // A game that hears of no save starts a new one. If the player has an old file that could not
        // be imported, it gets that error instead.
        if finished.error().is_some_and(|error| error.kind() == SaveErrorKind::NoSave)
            && finished.report().slot().is_none()
            && let Some(error) = self.import_errors.first()
        {
            finished.result = Err(SaveError::relaying(error.kind(), &error));
        }
        let is_its_own = |(ticket, _): &mut (Ticket, T)| Some(*ticket) == finished.ticket();
        let value = self.inbox.0.extract_if(.., is_its_own).next().map(|(_, value)| value);
        Ended { value: value.filter(|_| finished.error().is_none()), finished }
    }

    /// See [`SaveManager::abort`].
    pub fn abort(&mut self, ticket: Ticket) -> bool {
        self.manager.abort(ticket)
    }

    /// Whether it is idle, saving or loading.
    pub fn status(&self) -> Status {
        self.manager.status()
    }

    /// How far the running request has got.
    pub fn progress(&self) -> Option<Progress> {
        self.manager.progress()
    }

    /// Refuses saves until the same reason is given to [`unblock_saving`](Self::unblock_saving).
    pub fn block_saving(&mut self, reason: &str) {
        self.manager.block_saving(reason);
    }

    /// Takes back one reason for refusing saves.
    pub fn unblock_saving(&mut self, reason: &str) {
        self.manager.unblock_saving(reason);
    }

    /// The error that a save would be refused with now.
    pub fn can_save(&self) -> Result<(), SaveError> {
        self.manager.can_save()
    }

    /// Counts time that has been played, for the metadata of its saves.
    pub fn add_play_time(&mut self, time: Duration) {
        self.manager.add_play_time(time);
    }

    /// The play time of the loaded save, and all that has been added since.
    pub fn play_time(&self) -> Duration {
        self.manager.play_time()
    }

    /// The game that is being played, as [`Slots::delete_playthrough`] takes it.
    pub fn playthrough(&self) -> PlaythroughId {
        self.manager.playthrough()
    }

    /// Its slots, to list, copy or delete them.
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// What is wrong with each old file that could not be imported, for a menu to tell the player.
    pub fn import_errors(&self) -> &[SaveError] {
        &self.import_errors
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        self.manager.settings()
    }

    /// See [`SaveManager::set_settings`].
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), SaveError> {
        self.manager.set_settings(settings)
    }

    /// The schema lock of `T` and all that it holds, for a test to check.
    pub fn schema_lock(&self) -> SchemaLock {
        let lock = self.manager.schema_lock().static_model(T::CLASS, Class::of::<T>());
        self.importers.iter().cloned().fold(lock, SchemaLock::importer)
    }
}

/// There is only one value, so there is nothing to merge it with, and no object to pick from it.
fn for_value(load: Load, value: WantedValue) -> Load {
    if load.pass == Pass::NewGame {
        return load;
    }
    Load { value: Some(value), pass: Pass::Load, only: None, ..load }
}

impl<T: SaveData> Drop for Saver<T> {
    fn drop(&mut self) {
        let unseen = self.finish();
        // Errors go to the log. A game with none that never ticks would otherwise lose every autosave to a
        // full disk without a word. What it has aborted or deleted itself is no news.
        if !tracing::enabled!(tracing::Level::ERROR)
            && let Some(error) = unseen.last().and_then(|ended| ended.finished.error())
            && !matches!(
                error.kind(),
                SaveErrorKind::Aborted | SaveErrorKind::Store(StoreErrorKind::Deleted)
            )
        {
            let _ = writeln!(io::stderr(), "Pulse: {}", pulse_text::EscapedLines(error));
        }
    }
}

impl<T: SaveData> fmt::Debug for Saver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut saver = f.debug_struct("Saver");
        saver.field("class", &T::CLASS).field("manager", &self.manager).finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/one-struct.md")]
struct Manual;
