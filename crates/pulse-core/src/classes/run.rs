//! Some objects that get their values from one column together.

use super::pool::Pool;
use super::{LoadContext, SaveModel, Values, cannot_wait};
use crate::base::{Hook, Host, SaveError, Step, guard};
use crate::live::{Key, Live};
use crate::records::Followed;

/// Whether the hook of a built-in model may have to do more than to overwrite components, even for an
/// object with no parent: to end its wait for one, or to leave it as its level has placed it.
pub(crate) fn needs_hooks<H: Host>(live: &Live<H>, followed: &[Followed]) -> bool {
    live.attachments.has_orphans() || followed.iter().any(Followed::is_actor_model)
}

/// Its lists have one item for each object.
pub(crate) struct Run<H: Host> {
    pub(crate) keys: Vec<Key>,
    pub(crate) objects: Vec<H::Object>,
    /// Where the value of each is in its column.
    pub(crate) positions: Vec<usize>,
}

impl<H: Host> Run<H> {
    pub(crate) fn new() -> Self {
        Self { keys: Vec::new(), objects: Vec::new(), positions: Vec::new() }
    }

    pub(crate) fn clear(&mut self) {
        self.keys.clear();
        self.objects.clear();
        self.positions.clear();
    }

    #[inline]
    pub(crate) fn push(&mut self, key: Key, object: H::Object, position: usize) {
        self.keys.push(key);
        self.objects.push(object);
        self.positions.push(position);
    }

    /// Loads built-in models that were saved as parts. It lists the objects for which that fails.
    pub(crate) fn load_beside(
        &self,
        pool: &dyn Pool<H>,
        values: &mut Values,
        cx: &mut LoadContext<H>,
    ) -> Vec<(Key, SaveError)> {
        let is_done = if needs_hooks(cx.env.live, cx.followed) {
            vec![false; self.keys.len()]
        } else {
            pool.load_in_place(self, values, cx.world)
        };
        let mut failures = Vec::new();
        for (place, _) in is_done.into_iter().enumerate().filter(|(_, is_done)| !is_done) {
            cx.env.subject.id = cx.env.live.objects[self.keys[place]].id();
            cx.env.subject.object = self.objects[place];
            let subject = cx.env.subject;
            let load = || pool.load_uncached(values, self.positions[place], cx);
            match guard(subject.id, subject.class, Hook::Load, load) {
                Ok(Step::Done) => {}
                Ok(Step::Pending) => {
                    failures.push((self.keys[place], cannot_wait(subject, Hook::Load)))
                }
                Err(error) => failures.push((self.keys[place], error)),
            }
        }
        failures
    }

    /// Has the host write the built-in models that need no hook straight into the world. Says of
    /// each whether it has.
    pub(super) fn load_in_place<M: SaveModel<Host = H>>(
        &self,
        values: &mut Values,
        world: &mut H::World,
    ) -> Vec<bool> {
        let mut is_done = vec![false; self.objects.len()];
        let Some(list) = values.list::<M>() else { return is_done };
        let mut models = Vec::with_capacity(self.objects.len());
        models.extend(self.positions.iter().map_while(|position| list.get(*position)));
        M::load_in_place(world, &self.objects[..models.len()], &models, &mut is_done);
        // Taking them gives their memory back as the load goes.
        for (position, _) in self.positions.iter().zip(&is_done).filter(|(_, is_done)| **is_done) {
            list.take(*position);
        }
        is_done
    }
}
