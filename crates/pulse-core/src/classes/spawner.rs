//! The game's ways to make the objects of a kind.

use std::fmt;

use crate::base::{Host, ModelError, SaveError, SaveErrorKind, Saveable};

/// The [`Saveable`]s of the objects that a [batch spawner](crate::ManagerBuilder::batch_spawner)
/// is to make.
pub struct SpawnBatch<'a> {
    saveables: &'a mut dyn ExactSizeIterator<Item = Saveable>,
    to_come: usize,
}

impl SpawnBatch<'_> {
    /// For the first of the many small batches in which a load over frames asks for a kind, the number
    /// of objects in all the later ones. It is 0 for any other batch.
    ///
    /// A spawner that makes room for them spares a later frame the moving of a large table.
    pub fn to_come(&self) -> usize {
        self.to_come
    }
}

impl Iterator for SpawnBatch<'_> {
    type Item = Saveable;

    #[inline]
    fn next(&mut self) -> Option<Saveable> {
        self.saveables.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.saveables.size_hint()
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
    Batch(Box<SpawnAll<H::World, H::Object>>),
}

impl<H: Host> Spawner<H> {
    /// Whether it gains from being asked for many objects at once.
    pub(crate) fn takes_batches(&self) -> bool {
        matches!(self, Self::Batch(_))
    }

    /// Makes one object for each `Saveable`, and adds them to `made` in that order.
    #[inline]
    pub(crate) fn make(
        &self,
        kind: &str,
        world: &mut H::World,
        saveables: &mut dyn ExactSizeIterator<Item = Saveable>,
        to_come: usize,
        made: &mut Vec<H::Object>,
    ) -> Result<(), SaveError> {
        let failure =
            |error: ModelError| error.into_failure(&format!("the spawner for {kind:?} failed"));
        let spawn_all = match self {
            Self::Batch(spawn_all) => spawn_all,
            Self::Single(spawn) => {
                for saveable in saveables {
                    made.push(spawn(world, saveable).map_err(failure)?);
                }
                return Ok(());
            }
        };
        let wanted = saveables.len();
        let mut objects = spawn_all(world, SpawnBatch { saveables, to_come }).map_err(failure)?;
        if objects.len() != wanted {
            let message = format!(
                "the spawner for {kind:?} must return one object for each `Saveable`, but gave {} \
                 for {wanted}",
                objects.len()
            );
            return Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        made.append(&mut objects);
        Ok(())
    }
}
