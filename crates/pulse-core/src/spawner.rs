//! The game's ways to make the objects of a kind.

use std::fmt;
use std::iter::once;

use pulse_format::{Origin, Placement};

use crate::{Host, ModelError, SaveError, SaveErrorKind, Saveable};

/// The [`Saveable`]s of the objects that a [batch spawner](crate::ManagerBuilder::batch_spawner)
/// is to make.
pub struct SpawnBatch<'a>(&'a mut dyn ExactSizeIterator<Item = Saveable>);

impl Iterator for SpawnBatch<'_> {
    type Item = Saveable;

    #[inline]
    fn next(&mut self) -> Option<Saveable> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for SpawnBatch<'_> {}

impl fmt::Debug for SpawnBatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpawnBatch").field("len", &self.len()).finish()
    }
}

type Spawn<W, O> = dyn Fn(&mut W, Saveable) -> Result<O, ModelError> + Send + Sync;
type SpawnAll<W, O> = dyn Fn(&mut W, SpawnBatch<'_>) -> Result<Vec<O>, ModelError> + Send + Sync;

pub(crate) enum Spawner<H: Host> {
    Single(Box<Spawn<H::World, H::Object>>),
    Batch(BatchSpawner<H>),
}

pub(crate) struct BatchSpawner<H: Host>(pub(crate) Box<SpawnAll<H::World, H::Object>>);

impl<H: Host> Spawner<H> {
    pub(crate) fn as_batch(&self) -> Option<&BatchSpawner<H>> {
        match self {
            Self::Single(_) => None,
            Self::Batch(spawner) => Some(spawner),
        }
    }

    #[inline]
    pub(crate) fn make(
        &self,
        kind: &str,
        world: &mut H::World,
        saveable: Saveable,
    ) -> Result<H::Object, SaveError> {
        match self {
            Self::Single(spawn) => spawn(world, saveable).map_err(|error| failure(kind, error)),
            Self::Batch(spawner) => Ok(spawner.make_all(kind, world, &mut once(saveable))?[0]),
        }
    }
}

impl<H: Host> BatchSpawner<H> {
    /// Gives one object for each `Saveable`.
    pub(crate) fn make_all(
        &self,
        kind: &str,
        world: &mut H::World,
        saveables: &mut dyn ExactSizeIterator<Item = Saveable>,
    ) -> Result<Vec<H::Object>, SaveError> {
        let wanted = saveables.len();
        let objects = self.0(world, SpawnBatch(saveables)).map_err(|error| failure(kind, error))?;
        if objects.len() != wanted {
            let made = objects.len();
            let message = format!(
                "the spawner for {kind:?} must return one object for each `Saveable`, but gave \
                 {made} for {wanted}"
            );
            return Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        Ok(objects)
    }
}

#[cold]
fn failure(kind: &str, error: ModelError) -> SaveError {
    error.into_failure(&format!("the spawner for {kind:?} failed"))
}

/// Whether a spawner has to make an object, since no level does.
#[inline]
pub(crate) fn needs_spawner(placement: &Placement) -> bool {
    placement.origin == Origin::Spawned || placement.has_moved()
}
