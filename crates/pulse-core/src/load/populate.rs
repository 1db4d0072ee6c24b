//! Making and removing objects, until the world holds those that the records say.

use pulse_format::Origin;
use pulse_report::{ObjectCount, ReportBuilder};

use super::plan::{Target, Verdict, judge};
use super::{Apply, Mode};
use crate::collector::Collected;
use crate::state::State;
use crate::world::{Fate, Handle, Presence, Standing};
use crate::{Host, SaveError, Saveable, Scope};

impl<H: Host> State<H> {
    /// Despawns what a level has made again of the objects that live elsewhere by now.
    pub(super) fn despawn_home_copies(&mut self, world: &mut H::World) {
        let ledger = &self.ledger;
        let is_abroad =
            |id| ledger.find_live(id).is_some_and(|it| ledger[it].saveable.placement().has_moved());
        let is_copy = |it: &Saveable| {
            !it.is_spawned()
                && !it.placement().has_moved()
                && is_abroad(it.owner().unwrap_or(it.id()))
        };
        let (copies, others) = ledger
            .surplus
            .iter()
            .map(|(object, it)| (*object, it.snapshot()))
            .partition(|(_, it)| is_copy(it));
        self.ledger.surplus = others;
        let copies: Vec<_> = copies;
        for (copy, _) in &copies {
            // What else the level has put under the copy is not a copy itself.
            for child in H::children(world, *copy) {
                let entry = self.ledger.find_object(child).map(|index| &self.ledger[index]);
                if entry.is_some_and(|entry| entry.saveable.owner().is_none()) {
                    H::set_parent(world, child, None);
                }
            }
            H::despawn(world, *copy);
        }
    }

    /// Has the game build a level whose old objects are gone.
    fn rebuild_level(
        &mut self,
        world: &mut H::World,
        level: Option<&Scope>,
    ) -> Result<(), SaveError> {
        self.despawn_newcomers_of(world, level);
        match (level, &self.registry.rebuild_scope, &self.registry.rebuild_unscoped) {
            (Some(scope), Some(rebuild), _) => rebuild(world, scope)
                .map_err(|it| it.into_failure(&format!("cannot rebuild the scope {scope:?}"))),
            (None, _, Some(rebuild)) => {
                rebuild(world).map_err(|it| it.into_failure("cannot rebuild what is in no scope"))
            }
            _ => Ok(()),
        }
    }

    /// Despawns what the game has placed since a load was planned, in a level that is to be rebuilt.
    fn despawn_newcomers_of(&mut self, world: &mut H::World, level: Option<&Scope>) {
        let ledger = &self.ledger;
        let is_of_level = |handle: &&Handle| {
            let own = ledger.get(**handle).map(|entry| &entry.saveable);
            let owner = own.and_then(|it| ledger.find_live(it.owner().unwrap_or(it.id())));
            owner.map(|index| ledger[index].saveable.placement()).is_some_and(|it| {
                it.origin == Origin::Placed && !it.has_moved() && it.home.as_ref() == level
            })
        };
        let newcomers = Vec::from_iter(ledger.arrived.iter().filter(is_of_level).copied());
        let doomed = Vec::from_iter(newcomers.iter().map(|it| self.doom(it.index, Fate::Away)));
        doomed.into_iter().for_each(|doomed| self.despawn(world, doomed));
    }

    pub(super) fn relocate(&mut self, world: &mut H::World, handle: Handle, scope: Option<Scope>) {
        if let Some(entry) = self.ledger.get(handle) {
            let (object, moved) = (entry.object_or_nobody(), entry.saveable.relocated(scope));
            H::set_saveable(world, object, moved.snapshot());
            self.ledger[handle.index].saveable = moved;
            self.ledger.mark_changed(handle.index);
        }
    }
}

impl Apply {
    /// Moves objects between scopes and has levels built again, once the doomed are gone.
    pub(super) fn rebuild<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<(), SaveError> {
        // Between two ticks the game may have left a level, or built it itself.
        self.plan.rebuild.retain(|level| state.ledger.unbuilt.contains(level));
        if !self.moves.is_empty() || !self.plan.rebuild.is_empty() {
            // A copy that its level has made is known for one only while the object is abroad.
            self.meet_newcomers(state, world, report);
        }
        for (handle, scope) in self.moves.drain(..) {
            if state.ledger.scopes.is_present(scope.as_ref()) {
                state.relocate(world, handle, scope);
            } else if state.ledger.get(handle).is_some() {
                // The game has left that scope since the plan was made.
                let doomed = state.doom(handle.index, Fate::Away);
                state.despawn(world, doomed);
            }
        }
        state.ledger.reserve(self.decoded.records.len());
        for saveable in std::mem::take(&mut self.plan.recreate) {
            if state.ledger.find_live(saveable.id()).is_none() {
                let index = state.spawn(world, saveable.id(), saveable.placement())?;
                (state.ledger[index].standing, self.spawned) =
                    (Standing::Settled, self.spawned + 1);
            }
        }
        let levels = std::mem::take(&mut self.plan.rebuild);
        for level in &levels {
            let presence = level.as_ref().and_then(|scope| state.ledger.scopes.presence(scope));
            if presence != Some(Presence::Rooted) {
                state.rebuild_level(world, level.as_ref())?;
            }
            state.forget_missing(level.as_ref());
            state.ledger.unbuilt.remove(level);
        }
        if levels.is_empty() {
            state.despawn_home_copies(world);
        } else {
            self.meet_newcomers(state, world, report);
        }
        if self.mode == Mode::Whole && !state.ledger.scopes.entered.is_empty() {
            // The spawning that follows covers every scope that is there, also one that the game
            // has taken down and built again since the plan was made.
            state.ledger.scopes.entered.clear();
            self.drop_departed_targets(state);
        }
        Ok(())
    }

    /// Leaves to the spawners each row whose object has gone since the plan was made.
    fn drop_departed_targets<H: Host>(&mut self, state: &State<H>) {
        let rows = self.plan.targets.live().filter_map(|(row, _)| self.decoded.records.at(row));
        for record in Vec::from_iter(rows.filter(|it| state.ledger.find_live(it.id()).is_none())) {
            self.plan.targets.set(record.row(), Target::Absent);
        }
    }

    /// Takes in what levels and spawners have made on their own.
    pub(super) fn meet_newcomers<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) {
        let known = state.ledger.arrived.len();
        state.scan_if_strayed(world);
        self.prefer_spawners_children(state, world);
        state.despawn_home_copies(world);
        if state.ledger.arrived.len() == known {
            return;
        }

        let collected = Collected::for_loading(&state.collectors, world);
        let (records, mut doomed) = (self.decoded.records.clone(), Vec::new());
        let newcomers = state.ledger.arrived[known..].to_vec();
        for &handle in &newcomers {
            let Some(entry) = state.ledger.get(handle) else { continue };
            let (index, takes_part) = (handle.index, collected.has(entry.object_or_nobody()));
            let Some(record) = records.get(entry.id()) else {
                let unknown = state.memory.latest(entry.id()).is_none();
                if unknown && takes_part && entry.saveable.is_spawned() && self.mode != Mode::Merge
                {
                    doomed.push(state.doom(index, Fate::Removed));
                }
                state.ledger[index].recorded = !unknown;
                continue;
            };
            if !takes_part || self.plan.targets.of(record.row()) == Target::Passed {
                self.plan.targets.set(record.row(), Target::Passed);
                continue;
            }
            match judge(state, record, &entry.saveable) {
                Verdict::Despawn(fate) => {
                    doomed.push(state.doom(index, fate));
                    continue;
                }
                Verdict::Move => state.relocate(world, handle, record.placement().scope.clone()),
                Verdict::Keep => {}
            }
            self.plan.targets.set(record.row(), Target::Live(index));
            state.ledger.set_standing(index, Standing::Loading);
        }
        for handle in newcomers {
            let owner = state.ledger.get(handle).and_then(|entry| entry.saveable.owner());
            let owner = owner.and_then(|owner| state.ledger.find_live(owner));
            if owner.is_some_and(|owner| state.ledger[owner].standing == Standing::Doomed) {
                doomed.push(state.doom(handle.index, Fate::Away));
            }
        }
        report.add_objects(ObjectCount::Despawned, doomed.len() as u64);
        doomed.into_iter().for_each(|doomed| state.despawn(world, doomed));
    }

    /// Where a spawner has made a child that was also made from its own record, keeps the
    /// spawner's, since that is the one that its parent knows.
    fn prefer_spawners_children<H: Host>(&mut self, state: &mut State<H>, world: &mut H::World) {
        for (object, twin) in std::mem::take(&mut state.ledger.surplus) {
            let ours = state.ledger.find_live(twin.id());
            match ours
                .filter(|&it| twin.is_spawned() && state.ledger[it].standing == Standing::Loading)
            {
                Some(ours) => {
                    let doomed = state.doom(ours, Fate::Away);
                    state.despawn(world, doomed);
                    if let Ok(index) = state.welcome(object, twin) {
                        state.ledger.mark_arrived(index);
                    }
                }
                None => state.ledger.surplus.push((object, twin)),
            }
        }
    }
}
