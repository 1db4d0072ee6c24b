//! The checks that a load has to pass while it can still be refused with no harm, and the moment at
//! which its records take the place of what was known.

use pulse_format::{Records, SaveId};

use super::absences::Absences;
use super::cases::{Cases, Lookup, cannot_restore, made_with};
use super::lookout::Lookout;
use super::populate::Populate;
use super::reconciler::Reconciler;
use super::rewind::Rewind;
use super::wave::{Incoming, find_class};
use crate::base::{Budget, Host, SaveError, needs_spawner};
use crate::classes::{Collected, Cue, Decoder, Env, LastChoice, Purpose, Values};
use crate::live::{BATCH, Key, Look, Standing};
use crate::pipeline::Loaded;
use crate::records::{Absent, Frozen, Known};
use crate::rules::{Action, Flaw, Pass, decide};

pub(crate) struct Preflight<H: Host> {
    loaded: Loaded,
    cases: Cases<H>,
    decoder: Decoder,
    /// Whether the load goes past the collectors.
    takes_everything: bool,
    rewind: Option<Rewind>,
    next_row: u32,
}

impl<H: Host> Preflight<H> {
    /// `asked_at` is the first look after the load's first tick.
    pub(crate) fn new(
        env: &Env<H>,
        loaded: Loaded,
        pass: Pass,
        takes_everything: bool,
        asked_at: Look,
        rewind: Option<Rewind>,
    ) -> Self {
        let cases = Cases::new(pass, asked_at);
        Self { loaded, cases, decoder: env.setup.decoder(), takes_everything, rewind, next_row: 0 }
    }

    fn collected(&self, env: &Env<H>, world: &H::World) -> Collected<H> {
        match self.takes_everything {
            true => Collected::everything(),
            false => Collected::for_loading(&env.setup.collectors, world),
        }
    }

    /// Returns whether the load has passed every check.
    pub(crate) fn step(
        &mut self,
        env: &Env<H>,
        world: &H::World,
        cue: Cue,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let collected = self.collected(env, world);
        if !self.check_classes(env, world, &collected, budget)? {
            return Ok(false);
        }
        let director = env.setup.director.as_ref().filter(|_| self.cases.pass.replaces_game());
        if director.is_some_and(|director| director.rebuilds_level(world, cue)) {
            return Ok(true);
        }
        for id in env.live.lost.ids() {
            if self.rewind.as_ref().is_none_or(|rewind| rewind.ids.binary_search(&id).is_ok()) {
                self.check_loss(env, id, &collected)?;
            }
        }
        Ok(true)
    }

    /// Fails if no model can take the record of an object that is in the world.
    fn check_classes(
        &mut self,
        env: &Env<H>,
        world: &H::World,
        collected: &Collected<H>,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let objects = &env.live.objects;
        let records = self.loaded.table.records().clone();
        if objects.len() == 0 || self.has_only_built_in_models(env) {
            return Ok(true);
        }
        while let Some(record) = records.at(self.next_row) {
            if (self.next_row as usize).is_multiple_of(BATCH) {
                let next = (self.next_row..).take(BATCH).map_while(|row| records.at(row));
                objects.prefetch(next.map(|record| record.id()));
            }
            self.next_row += 1;
            let id = record.id();
            // An object that has failed alone does so again, or the player could not quickload.
            let key = objects.find(id).filter(|key| {
                objects[*key].standing() != Standing::Held && collected.has(objects[*key].object())
            });
            if let Some(key) = key.filter(|_| !record.is_destroyed()) {
                let decoded = &mut self.loaded.decoded;
                let last = &mut LastChoice::default();
                match find_class(env, world, (decoded, &self.decoder), record.row(), key, last) {
                    Ok(taken) if taken.is_some_and(|it| it.is_unexpected()) => {
                        self.cases.add_misfit(id)
                    }
                    Ok(_) => {}
                    Err(error) => {
                        let lookup = Lookup {
                            known: Some(Known::of(record)),
                            is_absent: self.loaded.absent.contains(id),
                        };
                        let case = self.cases.of_live(env, world, key, lookup, true);
                        let is_other_kind =
                            record.placement().kind != objects[key].saveable().placement().kind;
                        let goes = matches!(decide(case).action, Action::Despawn | Action::Spawn);
                        let is_remade = is_other_kind && objects[key].saveable().is_spawned();
                        if !goes && !is_remade && !self.changes_scope(env, key) {
                            return Err(error);
                        }
                    }
                }
            }
            if budget.step() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the load moves an object, or its owner, to another scope. Its class can depend on
    /// that, and so is known only once it is there.
    fn changes_scope(&self, env: &Env<H>, key: Key) -> bool {
        let made = made_with(env, env.live.objects[key].saveable());
        self.loaded.table.records().get(made.id()).is_some_and(|record| {
            let saved = record.placement();
            saved.scope != made.placement().scope && (needs_spawner(saved) || !made.is_at_home())
        })
    }

    /// A built-in model fits any object.
    fn has_only_built_in_models(&self, env: &Env<H>) -> bool {
        let columns = self.loaded.table.records().columns().iter().enumerate();
        let mut models = columns.filter(|(_, column)| column.role() == pulse_format::Role::Model);
        !env.setup.registry.has_own_models()
            && models.all(|(place, _)| self.loaded.decoded.purpose_of(place).is_some())
    }

    /// Fails if the save has an object that this level has lost for good.
    fn check_loss(
        &self,
        env: &Env<H>,
        id: SaveId,
        collected: &Collected<H>,
    ) -> Result<(), SaveError> {
        let look_up = |id| Lookup {
            known: self.loaded.table.records().get(id).map(Known::of),
            is_absent: self.loaded.absent.contains(id),
        };
        let lookup = look_up(id);
        let Some(lost) = env.live.lost.get(id).map(|loss| &loss.saveable) else { return Ok(()) };
        let made = made_with(env, lost);
        let of_owner = look_up(made.id());
        let owner_goes = made.id() != id
            && of_owner
                .alive()
                .is_none_or(|it| !env.live.scopes.is_present(it.placement().scope.as_ref()))
            && (made.is_spawned() || !of_owner.is_empty());
        if owner_goes || lookup.is_empty() && !collected.has_all_objects() {
            return Ok(());
        }
        match self.cases.of_missing(env, id, lookup).and_then(|case| decide(case).flaw) {
            Some(Flaw::CannotRestore) => Err(cannot_restore(lost, made)),
            _ => Ok(()),
        }
    }

    /// From here on, the records are those of the save, and the world has to follow.
    pub(crate) fn commit(
        mut self,
        env: &mut Env<H>,
        world: &H::World,
        lookout: &mut Lookout<H>,
    ) -> Result<Reconciler<H>, SaveError> {
        // A new game resets every static model, but an object that no collector returns may be
        // another manager's.
        let collected = match self.cases.pass {
            Pass::NewGame => Collected::everything(),
            _ => self.collected(env, world),
        };
        let Loaded {
            game,
            table,
            absent,
            order,
            rows_in_order,
            decoded,
            statics,
            has_migrated,
            ..
        } = self.loaded;
        let replaces_game = self.cases.pass.replaces_game();
        lookout.flush(env);
        let mut populate = Populate::of_save(table.records(), rows_in_order);
        if replaces_game {
            env.records.freeze(Frozen::All);
            match &self.rewind {
                Some(rewind) => {
                    env.records.go_to(rewind.place, &game)?;
                    forget_former_game(env, &rewind.ids);
                    populate.limit_to(unsettle_without_row(env, &rewind.ids, table.records()));
                }
                None => {
                    env.records.replace(table, &game, absent);
                    env.live.objects.stamps_mut().mark_all_dirty();
                    forget_former_game(env, &env.cache.away_ids());
                }
            }
            lookout.take_losses();
            lookout.absences = Absences::default();
        } else {
            if !env.records.is_all_frozen() {
                env.records.freeze(Frozen::Some(table.records().clone()));
            }
            unsettle_unrecorded(env, &absent, table.records());
            env.records.merge(table, &game, &absent);
        }
        self.cases.first_generation = env.live.objects.begin_generation();

        let statics = hand_out_statics(env, statics, &collected, replaces_game);
        let incoming = Incoming { decoded, statics, has_migrated };
        let reconciler = Reconciler::of_load(self.cases, populate, incoming, self.takes_everything);
        Ok(if replaces_game { reconciler.in_order(order) } else { reconciler })
    }
}

/// A merge goes through the records of its save, and so would miss an object that was absent before
/// it had one. The arrivals at the end of the merge remove it.
fn unsettle_unrecorded<H: Host>(env: &mut Env<H>, absent: &Absent, records: &Records) {
    for id in absent.ids().filter(|id| records.get(*id).is_none()) {
        if let Some(key) = env.live.objects.find(id) {
            env.live.objects[key].set_standing(Standing::Disturbed);
            env.live.unsettled.add_object(key);
        }
    }
}

/// The live objects among those that a rewind is about, and that its checkpoint has no record of.
fn unsettle_without_row<H: Host>(env: &mut Env<H>, ids: &[SaveId], records: &Records) -> Vec<Key> {
    let mut keys = Vec::new();
    for &id in ids {
        let Some(key) = env.live.objects.find(id) else { continue };
        // Its stamp says that it is as its record has it, and that record has just been replaced.
        env.live.objects.mark_dirty(key);
        if records.get(id).is_none() {
            let entry = &mut env.live.objects[key];
            if entry.standing() != Standing::Fresh {
                entry.set_standing(Standing::Disturbed);
            }
            keys.push(key);
        }
    }
    keys
}

/// `ids` are those that may have lost their record.
fn forget_former_game<H: Host>(env: &mut Env<H>, ids: &[SaveId]) {
    env.live.unsettled = Default::default();
    env.live.attachments.forget_riders();
    env.cache.end_all_loans();
    for &id in ids {
        if env.cache.has_away(id) && env.records.alive(id).is_none() {
            env.cache.forget(id);
        }
    }
}

/// Resets each static model that gets no value now. Gives those whose hooks run in this load.
fn hand_out_statics<H: Host>(
    env: &mut Env<H>,
    records: Vec<Option<(Purpose, Values)>>,
    collected: &Collected<H>,
    replaces_game: bool,
) -> Vec<(usize, Option<(Purpose, Values)>)> {
    let mut loading = Vec::new();
    for (index, record) in records.into_iter().enumerate() {
        if record.is_none() && !replaces_game {
            continue;
        }
        let model = &mut env.statics[index];
        let takes_part = collected.has_static(model.key());
        if record.is_none() || !takes_part {
            model.renew(model.class(), env.cache);
        }
        model.set_standing(if takes_part { Standing::Loading } else { Standing::Uncollected });
        if takes_part {
            loading.push((index, record));
        }
    }
    loading
}
