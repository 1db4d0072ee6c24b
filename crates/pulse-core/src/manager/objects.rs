//! The calls for single objects that come and go.

use foldhash::HashSet;
use pulse_format::{Kind, SaveId, Scope};

use super::drive::Activity;
use super::{SaveManager, Tables};
use crate::base::{Host, SaveError, SaveErrorKind, Saveable, unused_report};
use crate::live::Standing;
use crate::records::Known;
use crate::restore::spawner_of;

impl<H: Host> SaveManager<H> {
    /// An id for an object made in play. By default it is random, so it never repeats, also across
    /// loads.
    pub fn new_id(&mut self) -> SaveId {
        // A source that is a counter starts over in each run, at the ids that the loaded game has.
        let mut passed_over = HashSet::default();
        loop {
            let id = (self.ids)();
            let Tables { live, records, .. } = &self.tables;
            if live.objects.find(id).is_none() && records.get(id).is_none() {
                return id;
            }
            // A source that goes round in a circle would never give a free one.
            if !passed_over.insert(id) {
                return SaveId::random();
            }
        }
    }

    /// Makes an object with a new id, by the spawner that a load would use for it.
    pub fn spawn(
        &mut self,
        world: &mut H::World,
        kind: impl Into<Kind>,
        scope: Option<Scope>,
    ) -> Result<H::Object, SaveError> {
        let kind = kind.into();
        let saveable = Saveable::spawned(self.new_id(), kind.clone());
        let saveable = scope.into_iter().fold(saveable, Saveable::in_scope);
        let spawner = spawner_of(&self.tables.setup.registry, Some(&kind))?;
        let mut made = Vec::with_capacity(1);
        spawner.make(kind.as_str(), world, &mut [saveable].into_iter(), 0, &mut made)?;
        H::note(world, made[0]);
        Ok(made[0])
    }

    /// Despawns an object and all that hangs under it, so that neither a load nor a later build of
    /// its level brings it back.
    ///
    /// Inside a scope whose root remains, a plain despawn means the same. With no scope, a placed
    /// object that is merely despawned is absent after a load too, but keeps its record in case the
    /// game brings it back.
    pub fn destroy(&mut self, world: &mut H::World, object: H::Object) -> Result<(), SaveError> {
        self.lookout.destroy(&mut self.tables.lend(&mut unused_report()), world, object)
    }

    /// Captures an object that is about to be despawned, with all that hangs under it, or for the
    /// root of a scope with all of that scope. An engine calls it from its despawn hook.
    ///
    /// What the despawn means is judged at the next tick, as ever. If the object turns out to be
    /// away, it has lost nothing; a failure to capture it is then among that tick's problems.
    pub fn before_despawn(&mut self, world: &H::World, object: H::Object) {
        self.lookout.before_despawn(&mut self.tables.lend(&mut unused_report()), world, object);
    }

    /// Says that the engine is about to build the world again because of the last load. What is
    /// replaced before the next tick then gets its record, and what a spawner made is made again.
    pub fn expect_rebuild(&mut self) {
        self.lookout.expect_rebuild();
    }

    /// Drops all that is known of an id and its inner objects, so that an object which comes with
    /// it starts afresh. One that is in the world stays as it is. Gives the number of records.
    pub fn forget(&mut self, id: SaveId) -> Result<usize, SaveError> {
        self.require_no_load("forget an object")?;
        Ok(self.lookout.forget(&mut self.tables.lend(&mut unused_report()), id))
    }

    /// Whether anything is known of an id: its state, or that it is gone.
    pub fn has_record(&self, id: SaveId) -> bool {
        let records = &self.tables.records;
        records.get(id).is_some() || records.is_absent(id)
    }

    /// The number of records that wait for their object to appear. Counting takes a pass over all
    /// records.
    pub fn waiting_records(&self) -> usize {
        let objects = &self.tables.live.objects;
        let waits = |(id, known): &(SaveId, Known<'_>)| {
            known.alive().is_some()
                && objects.find(*id).is_none_or(|key| objects[key].standing() != Standing::InStep)
        };
        self.tables.records.all().into_iter().filter(waits).count()
    }

    pub(super) fn require_no_load(&self, action: &str) -> Result<(), SaveError> {
        if matches!(self.activity, Activity::Loading(_)) {
            let message = format!("cannot {action} while a load is running; wait for its end");
            return Err(SaveError::new(SaveErrorKind::Busy, message));
        }
        Ok(())
    }
}
