//! The static models of a save, as a patch sees them.

use std::fmt;

use pulse_format::{Class, DataError, SaveData, SaveGame};

use super::values::Values;
use crate::graph::Key;
use crate::name::Sort;

/// The static models of a save by their keys, for a [`SavePatch`](crate::SavePatch) to change.
pub struct SavedStatics<'a> {
    pub(super) game: &'a mut SaveGame,
    pub(super) values: &'a mut Values,
}

impl SavedStatics<'_> {
    /// The value under a key, which is migrated to `T` if it is older.
    ///
    /// # Errors
    ///
    /// If the stored value cannot be read as a `T`.
    pub fn get<T: SaveData>(&mut self, key: &str) -> Result<Option<T>, DataError> {
        let key = self.stored_key(key, T::CLASS);
        self.game.payload(&key).map(|payload| self.values.read(payload)).transpose()
    }

    /// The same, and takes it out.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get). Nothing is taken out then.
    pub fn take<T: SaveData>(&mut self, key: &str) -> Result<Option<T>, DataError> {
        let value = self.get(key)?;
        self.game.remove(&self.stored_key(key, T::CLASS));
        Ok(value)
    }

    /// Puts a value under a key, in place of any other.
    ///
    /// # Errors
    ///
    /// If the value cannot be written, or could not be read back.
    pub fn insert<T: SaveData>(&mut self, key: &str, value: &T) -> Result<(), DataError> {
        let encoded = self.values.write(value)?;
        self.game.insert_encoded(&self.stored_key(key, T::CLASS), encoded);
        Ok(())
    }

    /// Whether a key has a value that a patch of this class is to take.
    pub(super) fn has(&mut self, key: &str, class: Class) -> bool {
        let payload = self.game.payload(&self.stored_key(key, class.name()));
        let Some(layout) = payload.map(|payload| payload.layout()) else { return false };
        self.values.is_or_precedes(&Key(layout.class().clone(), layout.version()), &[], class)
    }

    /// A key that is the name of its value's class may be stored under a former name of that.
    fn stored_key(&self, key: &str, class: &str) -> String {
        let renamed = self.values.aliases.text(Sort::Key, key);
        if key != class || self.game.payload(&renamed).is_some() {
            return renamed;
        }
        let former = self.values.migrator.names_leading_to(&class.into());
        let stored = former.iter().find(|name| self.game.payload(name.as_str()).is_some());
        stored.map_or(renamed, ToString::to_string)
    }
}

impl fmt::Debug for SavedStatics<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.game.keys()).finish()
    }
}
