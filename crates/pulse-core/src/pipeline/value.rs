//! The one value of a game that keeps all its state in one struct, on its way to a save and back.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use pulse_format::{ClassName, Encoded, Limits, Payload, SaveData, SaveGame};
use pulse_migrate::Migrator;
use pulse_report::ReportBuilder;

use crate::base::{SaveError, SaveErrorKind};
use crate::classes::{EncodeDefault, reported};

type Encode = Box<dyn FnOnce(&Limits) -> Result<Encoded, SaveError> + Send>;

/// A value that the worker is to encode and then drop.
#[derive(Clone)]
pub(crate) struct OutgoingValue {
    pub(crate) key: &'static str,
    pub(crate) encode_default: EncodeDefault,
    /// A request can be cloned, though one with a value never is.
    encode: Arc<Mutex<Option<Encode>>>,
}

impl OutgoingValue {
    pub(crate) fn new<T: SaveData>(
        encode: impl FnOnce(&Limits) -> Result<Encoded, SaveError> + Send + 'static,
    ) -> Self {
        Self {
            key: T::CLASS,
            encode_default: |limits| Encoded::new(&T::default_if_any()?, limits).ok(),
            encode: Arc::new(Mutex::new(Some(Box::new(encode)))),
        }
    }

    pub(super) fn add_to(&self, game: &mut SaveGame) -> Result<(), SaveError> {
        let encode = self.encode.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(encode) = encode {
            game.insert_encoded(self.key, encode(game.limits())?);
        }
        Ok(())
    }
}

impl fmt::Debug for OutgoingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key)
    }
}

/// What decoding a value needs, and tells.
pub(crate) struct Decoding<'a> {
    pub(crate) migrator: &'a Migrator,
    pub(crate) limits: &'a Limits,
    pub(crate) report: &'a mut ReportBuilder,
    pub(crate) has_migrated: &'a mut bool,
}

impl Decoding<'_> {
    pub(crate) fn decode<T: SaveData>(self, payload: Payload<'_>) -> Result<T, SaveError> {
        let mut reader = self.migrator.reader::<T>(payload.layout(), self.limits)?;
        let value = reader.read(payload.bytes())?;
        for (change, count) in reader.changes() {
            self.report.add_change(payload.layout().class().as_str(), reported(change), count);
            *self.has_migrated = true;
        }
        Ok(value)
    }
}

type DecodeOnWorker = fn(Decoding<'_>, Payload<'_>) -> Result<Box<dyn Any + Send>, SaveError>;

/// The value that a load is for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WantedValue {
    class: &'static str,
    decode: Option<DecodeOnWorker>,
}

/// That value, taken out of its save.
pub(crate) enum IncomingValue {
    // The lock only makes it `Sync`, as a manager has to be.
    Decoded(Mutex<Box<dyn Any + Send>>),
    /// For the game thread to decode, since its type may not be able to leave that.
    Encoded(Encoded),
}

impl WantedValue {
    /// The error for a save that does not hold it.
    pub(crate) fn missing(&self) -> SaveError {
        let message = format!(
            "the save holds no `{}`; if the class has had another name, add a redirect, and if the \
             save is another saver's, give each its own slots, such as `slots.options()`",
            self.class
        );
        SaveError::new(SaveErrorKind::Mismatch, message).of_class(self.class)
    }

    pub(crate) fn on_worker<T: SaveData + Send>() -> Self {
        let decode: DecodeOnWorker =
            |decoding, payload| Ok(Box::new(decoding.decode::<T>(payload)?));
        Self { class: T::CLASS, decode: Some(decode) }
    }

    pub(crate) fn on_game_thread<T: SaveData>() -> Self {
        Self { class: T::CLASS, decode: None }
    }

    /// Its key is the name of its class. A game that has saved it as plain data has chosen another.
    pub(crate) fn key_in(&self, game: &SaveGame, migrator: &Migrator) -> Option<String> {
        if game.payload(self.class).is_some() {
            return Some(self.class.to_owned());
        }
        let classes = migrator.names_leading_to(&ClassName::from(self.class));
        let has_it =
            |key: &&str| game.payload(key).is_some_and(|it| classes.contains(it.layout().class()));
        game.keys().find(has_it).map(str::to_owned)
    }

    pub(super) fn take_from(
        &self,
        game: &mut SaveGame,
        decoding: Decoding<'_>,
    ) -> Result<IncomingValue, SaveError> {
        let Some(value) = self.key_in(game, decoding.migrator).and_then(|key| game.remove(&key))
        else {
            return Err(self.missing());
        };
        Ok(match self.decode {
            Some(decode) => IncomingValue::Decoded(Mutex::new(decode(decoding, value.payload())?)),
            None => IncomingValue::Encoded(value),
        })
    }
}
