//! The game's ways to make the objects of a kind.

use std::fmt;

use crate::base::{Host, ModelError, SaveError, SaveErrorKind, Saveable};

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
        let mut objects = spawn_all(world, SpawnBatch(saveables)).map_err(failure)?;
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
