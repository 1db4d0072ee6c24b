//! Static models: those with a key of their own and no object.

use std::ops::{Index, IndexMut};

use pulse_format::{SaveData, SaveId};

use super::early_edits::EarlyEdits;
use super::{Cache, ClassId, ModelKey};
use crate::base::{Host, SaveError, SaveErrorKind};
use crate::live::Standing;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Readiness {
    /// No tick has tried to initialize it yet.
    New,
    /// That has failed, and the next save tries again and gives the error.
    Tried,
    Initialized,
}

pub(crate) struct Static {
    key: String,
    id: SaveId,
    /// The class that the game has given it. Its model has an older one under `KeepOldModel`.
    class: ClassId,
    model: ModelKey,
    readiness: Readiness,
    /// It is `Fresh` while it waits for its record, or for the default that a load gives it.
    standing: Standing,
    /// Set if the game has had the model in hand before it was initialized.
    early_edits: Option<EarlyEdits>,
}

impl Static {
    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn id(&self) -> SaveId {
        self.id
    }

    pub(crate) fn class(&self) -> ClassId {
        self.class
    }

    pub(crate) fn model(&self) -> ModelKey {
        self.model
    }

    pub(crate) fn standing(&self) -> Standing {
        self.standing
    }

    pub(crate) fn set_standing(&mut self, standing: Standing) {
        self.standing = standing;
    }

    pub(super) fn is_initialized(&self) -> bool {
        self.readiness == Readiness::Initialized
    }

    pub(super) fn note_initialized(&mut self) {
        self.readiness = Readiness::Initialized;
        self.early_edits = None;
    }

    /// Notes that the game is about to get the model, and may change it.
    pub(crate) fn lend<M: SaveData>(&mut self, model: &M) {
        if !self.is_initialized() && self.early_edits.is_none() {
            self.early_edits = Some(EarlyEdits::of(model));
        }
    }

    pub(super) fn early_edits(&self) -> Option<&EarlyEdits> {
        self.early_edits.as_ref()
    }

    /// Returns `true` once for each new model.
    pub(crate) fn take_is_new(&mut self) -> bool {
        let is_new = self.readiness == Readiness::New;
        if is_new {
            self.readiness = Readiness::Tried;
        }
        is_new
    }

    /// Replaces its model with a new default one of this class.
    pub(crate) fn renew<H: Host>(&mut self, class: ClassId, cache: &mut Cache<H>) {
        let fresh = cache.create(class, None);
        cache.remove(std::mem::replace(&mut self.model, fresh));
        self.readiness = Readiness::New;
        self.early_edits = None;
    }
}

#[derive(Default)]
pub(crate) struct Statics(Vec<Static>);

impl Statics {
    /// Gives its index.
    pub(crate) fn add<H: Host>(
        &mut self,
        key: &str,
        class: ClassId,
        cache: &mut Cache<H>,
    ) -> Result<usize, SaveError> {
        if self.find(key).is_some() {
            let message = format!("two static models have the key {key:?}; give one another");
            return Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        self.0.push(Static {
            key: key.to_owned(),
            id: SaveId::from_name("pulse.Static").child(key),
            class,
            model: cache.create(class, None),
            readiness: Readiness::New,
            standing: Standing::InStep,
            early_edits: None,
        });
        Ok(self.0.len() - 1)
    }

    pub(crate) fn find(&self, key: &str) -> Option<usize> {
        self.0.iter().position(|model| model.key == key)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Static> {
        self.0.iter()
    }
}

impl Index<usize> for Statics {
    type Output = Static;

    fn index(&self, index: usize) -> &Static {
        &self.0[index]
    }
}

impl IndexMut<usize> for Statics {
    fn index_mut(&mut self, index: usize) -> &mut Static {
        &mut self.0[index]
    }
}
