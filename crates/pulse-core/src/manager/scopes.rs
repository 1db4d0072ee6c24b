//! The calls for scopes and whole levels that come and go.

use pulse_format::Scope;
use pulse_report::{Operation, Report};

use super::SaveManager;
use crate::base::{Host, SaveError, contain, unused_report};
use crate::capture::{capture_now, is_unplaced};
use crate::classes::Env;
use crate::restore::Lookout;

impl<H: Host> SaveManager<H> {
    /// Gives a scope that has just been built its saved state, without waiting for a tick: records
    /// are applied, destroyed objects despawned, and spawned ones made again. A failure affects
    /// one object, and is among the problems of the report.
    ///
    /// It also takes back a [`capture_scope`](Self::capture_scope), for a scope that stays after all.
    pub fn enter_scope(&mut self, world: &mut H::World, scope: impl Into<Scope>) -> Report {
        self.tables.time.tick();
        let mut report = self.report(Operation::Arrival);
        self.lookout.enter_scope(&mut self.tables.lend(&mut report), world, &scope.into());
        if let Err(error) = self.settle(world, &mut report) {
            report.add_problem(error.to_problem());
        }
        self.report_losses(&mut report);
        self.close(report, None, true)
    }

    /// Captures a scope, and then despawns its root and its objects. After an error, nothing has
    /// been despawned.
    pub fn leave_scope(
        &mut self,
        world: &mut H::World,
        scope: impl Into<Scope>,
    ) -> Result<Report, SaveError> {
        H::set_restoring(world, true);
        let left = self.capture_with(|lookout, env| lookout.leave_scope(env, world, &scope.into()));
        H::set_restoring(world, false);
        left
    }

    /// Captures a scope that the game is about to despawn itself, in any order and over any number
    /// of frames. From now on, what is despawned in it is away and not destroyed.
    pub fn capture_scope(
        &mut self,
        world: &H::World,
        scope: impl Into<Scope>,
    ) -> Result<Report, SaveError> {
        self.capture_with(|lookout, env| lookout.capture_scope(env, world, &scope.into()))
    }

    /// Captures every object, for a game that is about to clear its world or swap it for another.
    /// They then keep their state until they are back, but for those that were spawned in no scope,
    /// which a despawn always ends.
    pub fn capture_all(&mut self, world: &H::World) -> Result<Report, SaveError> {
        self.capture_with(|lookout, env| {
            lookout.look_closely(env, world);
            let keys = env.live.objects.iter().map(|(key, _)| key).collect();
            capture_now(env, world, keys)?;
            lookout.note_all_captured();
            lookout.announce_teardown();
            Ok(())
        })
    }

    /// Drops the records of a scope that will never return, such as a generated level. What was
    /// carried out of it stays, and what was carried into it is destroyed. Gives the number of records.
    pub fn forget_scope(
        &mut self,
        world: &H::World,
        scope: impl Into<Scope>,
    ) -> Result<usize, SaveError> {
        self.require_no_load("forget a scope")?;
        self.lookout.forget_scope(&mut self.tables.lend(&mut unused_report()), world, &scope.into())
    }

    /// Drops the records of the placed objects that a scope, which has been built whole, no longer
    /// has. Gives their number.
    pub fn forget_unplaced(
        &mut self,
        world: &H::World,
        scope: impl Into<Scope>,
    ) -> Result<usize, SaveError> {
        self.require_no_load("forget objects")?;
        let mut report = unused_report();
        let env = &mut self.tables.lend(&mut report);
        self.lookout.look(env, world);
        let mut ids = Vec::from_iter(env.records.of_scope(&scope.into()).iter().map(|(id, _)| *id));
        ids.retain(|id| is_unplaced(env, *id));
        for id in &ids {
            self.lookout.forget(env, *id);
        }
        Ok(ids.len())
    }

    /// The live objects in a scope, with its root and their inner objects, or with `None` those in
    /// no scope. For a scope, its cost does not depend on what else a world with a journal holds.
    pub fn objects_in_scope(&mut self, world: &H::World, scope: Option<&Scope>) -> Vec<H::Object> {
        self.lookout.objects_in(&mut self.tables.lend(&mut unused_report()), world, scope)
    }

    fn capture_with(
        &mut self,
        work: impl FnOnce(&mut Lookout<H>, &mut Env<H>) -> Result<(), SaveError>,
    ) -> Result<Report, SaveError> {
        let mut report = self.report(Operation::Capture);
        let result = contain(|| work(&mut self.lookout, &mut self.tables.lend(&mut report)));
        self.report_losses(&mut report);
        let report = self.close(report, result.as_ref().err(), false);
        match result {
            Ok(()) => Ok(report),
            Err(error) => Err(error.with_report(report)),
        }
    }
}
