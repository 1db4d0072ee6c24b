//! Taking the objects with no pose off their parents, if they had none when they were saved.

use pulse_format::Record;

use super::Wave;
use crate::base::{Budget, Host};
use crate::classes::{Catalog, Env, PARENT_CLASS};

impl<H: Host> Wave<H> {
    /// Returns whether it is done.
    pub(super) fn detach(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        budget: &mut Budget,
    ) -> bool {
        let records = self.incoming.decoded.records().clone();
        while let Some(row) = self.unplaced.pop() {
            if let Some((key, record)) = self.loading(env, row).zip(records.at(row)) {
                let object = env.live.objects[key].object();
                let parent = H::parent(world, object);
                // Only a level can put an object under something unsaved, so that stays as it is.
                let hangs = parent.is_some_and(|it| env.live.objects.find_object(it).is_some());
                let waits = env.live.attachments.awaited_by(record.id()).is_some();
                if (hangs || waits)
                    && stood_free(env.setup.registry.catalog(), record)
                    && env.built_in_class(world, key).is_none()
                {
                    env.live.attachments.remove_orphan(record.id());
                    H::set_awaits_parent(world, object, false);
                    if hangs {
                        H::set_parent(world, object, None);
                    }
                }
            }
            if budget.step() {
                break;
            }
        }
        self.unplaced.is_empty()
    }
}

/// Whether a record has no part with a parent, although its build would have saved one.
fn stood_free(catalog: &Catalog, record: Record<'_>) -> bool {
    record.known_parts().iter().any(|class| *class == PARENT_CLASS)
        && !record.parts().any(|part| catalog.is_beside_model(part.layout().class()))
}
