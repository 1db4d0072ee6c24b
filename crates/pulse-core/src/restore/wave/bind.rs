//! Putting the models of records into the cache, before any hook of a wave runs.

use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::Role;
use pulse_migrate::MigrationFallback;
use pulse_report::{Change, Problem, ProblemKind};

use super::class::{Taken, find_class};
use super::{Owner, Wave, hold};
use crate::base::{Budget, Host, SaveError, SaveErrorKind, contain};
use crate::classes::{
    ClassId, Env, LastChoice, ModelKey, Row, Rows, fallback_change, names_a_part,
};
use crate::live::{Key, Mark};
use crate::records::in_row_order;
use crate::restore::cases::{made_with, problem};
use crate::rules::{Flaw, Pass};

/// A column of built-in models that have all been read as one class, and need nothing reported. For
/// an object that resolves to that class there is then nothing to find out.
#[derive(Clone, Copy)]
pub(super) struct UniformColumn {
    column: usize,
    class: ClassId,
}

impl<H: Host> Wave<H> {
    pub(super) fn bind_statics(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
    ) -> Result<(), SaveError> {
        for place in 0..self.incoming.statics.len() {
            let (index, value) = &mut self.incoming.statics[place];
            let index = *index;
            let value = value.take();
            let class = value.as_ref().and_then(|(purpose, _)| purpose.model());
            if let Some(class) = class.filter(|class| *class != env.statics[index].model().class())
            {
                env.statics[index].renew(class, env.cache);
            }
            let model = match env.ready_static(world, index) {
                Ok(model) => model,
                Err(error) => {
                    self.fail(env, world, Owner::Static(index), error)?;
                    continue;
                }
            };
            if let Some((_, mut values)) = value {
                let stored = env.records.values().payload(env.statics[index].key());
                let references = stored.map_or(&[][..], |payload| payload.references());
                env.cache.pool(model.class()).fill(model.index(), &mut values, 0, references);
            }
            self.hooks.add_static(model.class(), index);
        }
        Ok(())
    }

    /// Returns whether it has got to the last row.
    pub(super) fn bind_objects(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        budget: &mut Budget,
    ) -> Result<bool, SaveError> {
        let records = self.incoming.decoded.records().clone();
        let archetypes = self.archetypes(env, world, budget);
        let mut last = LastChoice::default();
        if self.cursor == 0 {
            self.bound.reserve(records.len().min(env.live.objects.len()));
        }
        while let Some(record) = records.at(self.cursor as u32) {
            self.cursor += 1;
            let row = record.row();
            // Its key may have passed to another object while the world was being populated.
            let key =
                self.loading(env, row).filter(|key| env.live.objects[*key].id() == record.id());
            self.targets[row as usize] = key;
            if let Some(key) = key {
                let object = env.live.objects[key].object();
                let archetype = archetypes.get(H::index(object) as usize);
                last.turn_to(archetype.and_then(|number| u32::from(*number).checked_sub(1)));
                match contain(|| self.bind(env, world, row, key, &mut last)) {
                    Ok(()) => self.bound.push(Row { number: row, key, object }),
                    Err(error) => self.fail_to_bind(env, world, key, error.on(record.id()))?,
                }
            } else if self.is_of_save {
                self.refresh(env, row);
            }
            if budget.step() {
                return Ok(false);
            }
        }
        self.rows = Some(Rows::new(std::mem::take(&mut self.bound), env.live.objects.len()));
        Ok(true)
    }

    /// One more than the archetype of each object, by [`Host::index`]. It is left empty if too few
    /// objects are being loaded to pay for a walk through the world, or if each tick would need one.
    fn archetypes(&self, env: &Env<H>, world: &H::World, budget: &Budget) -> Vec<u16> {
        let mut all = Vec::new();
        if budget.is_unlimited() && Rows::<H>::are_many(self.targets.len(), env.live.objects.len())
        {
            all.resize(env.live.objects.index_end(), 0);
            H::each_with_archetype(world, |object, archetype| {
                let number = archetype.and_then(|it| u16::try_from(it).ok()?.checked_add(1));
                if let Some(place) = all.get_mut(H::index(object) as usize) {
                    *place = number.unwrap_or(0);
                }
            });
        }
        all
    }

    /// A built-in model stays where it was decoded, unless the game has asked for one.
    #[inline(always)]
    fn bind(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        row: u32,
        key: Key,
        last: &mut LastChoice,
    ) -> Result<(), SaveError> {
        let column = self.incoming.decoded.model(row).map(|(column, _)| column);
        if let Some(uniform) = self.uniform.filter(|uniform| Some(uniform.column) == column)
            && env.cache.of(key).is_none()
            && env.choose(world, key, last)?.class == uniform.class
        {
            env.live.objects[key].set(Mark::KeepsClass, false);
            self.hooks.add(uniform.class, row);
            return Ok(());
        }
        let decoded = (&mut self.incoming.decoded, &self.decoder);
        let taken = find_class(env, world, decoded, row, key, last)?;
        let class = taken.map_or(ClassId::STOCK, |taken| taken.choice.class);
        if class == ClassId::STOCK || !env.setup.registry[class].is_built_in() {
            self.unplaced.push(row);
        }
        let Some(taken) = taken else { return Ok(()) };
        if let Some(model) = env.give_class(world, key, taken.choice)? {
            self.fill(env, row, model);
            env.cache.end_loan(env.live.objects[key].id());
        }
        env.live.objects[key].set(Mark::KeepsClass, taken.is_kept);
        self.hooks.add(class, row);
        if let Some(column) = column {
            let is_plain = class != ClassId::STOCK && env.setup.registry[class].is_built_in();
            if is_plain && self.incoming.decoded.is_all_read_as(column, class) {
                self.uniform = Some(UniformColumn { column, class });
            }
            self.has_migrated |= self.incoming.decoded.report_model(column, class, env.report);
            if class != taken.now {
                self.note_other_class(env, row, column, taken);
            }
        }
        Ok(())
    }

    #[cold]
    fn fail_to_bind(
        &self,
        env: &mut Env<H>,
        world: &H::World,
        key: Key,
        error: SaveError,
    ) -> Result<(), SaveError> {
        if matches!(error.kind(), SaveErrorKind::Hook | SaveErrorKind::Panicked) {
            return self.fail(env, world, Owner::Object(key), error);
        }
        // Objects that were there from the start have passed this check, so the load goes on.
        hold(env, Owner::Object(key), &error);
        Ok(())
    }

    #[inline(never)]
    fn note_other_class(&mut self, env: &mut Env<H>, row: u32, column: usize, taken: Taken) {
        let registry = &env.setup.registry;
        let stored = self.incoming.decoded.records().columns()[column].layout().class().as_str();
        if taken.is_kept {
            env.report.add_change(stored, fallback_change(MigrationFallback::KeepOldModel), 1);
            return;
        }
        self.unexpected.push((row, taken.choice.class));
        if registry[taken.choice.class].is_built_in() {
            let from = registry[taken.choice.class].class();
            let to = registry[taken.now].class();
            let change = Change::Migration {
                from: from.name().into(),
                from_version: from.version(),
                to: to.name().into(),
                to_version: to.version(),
            };
            env.report.add_change(stored, change, 1);
            self.has_migrated = true;
        }
    }

    /// Returns whether the record has been read as the model's class.
    #[inline]
    fn fill(&mut self, env: &mut Env<H>, row: u32, model: ModelKey) -> bool {
        let Some((values, position)) = self.incoming.decoded.model_as(row, model.class()) else {
            return false;
        };
        env.cache.pool(model.class()).fill(model.index(), values, position, &[]);
        true
    }

    /// Keeps the cached model of an object that gets no record now in step with that record.
    fn refresh(&mut self, env: &mut Env<H>, row: u32) {
        let Some(id) = self.incoming.decoded.records().at(row).map(|record| record.id()) else {
            return;
        };
        let Some(model) = env.cache.of_id(&env.live.objects, id) else { return };
        env.cache.end_loan(id);
        if !self.fill(env, row, model) {
            match env.live.objects.find(id) {
                Some(key) => env.cache.set(key, None),
                None => env.cache.forget(id),
            }
        }
    }

    /// Looks at the objects that were given another class than they resolved to, now that they have
    /// their state.
    pub(super) fn check_unexpected(&mut self, env: &mut Env<H>, world: &H::World) {
        for (row, class) in std::mem::take(&mut self.unexpected) {
            let Some(key) = self.loading(env, row) else { continue };
            let entry = &env.live.objects[key];
            let id = entry.id();
            let now = contain(|| env.choose(world, key, &mut LastChoice::default()));
            if !H::contains(world, entry.object()) || now.is_ok_and(|now| now.class == class) {
                continue;
            }
            let model = &env.setup.registry[class];
            if !model.is_built_in() {
                let message = "no factory gives the object this class, even after its `load` hook; it \
                               keeps the class, and the hook should insert what the factory matches on";
                let problem = Problem::new(ProblemKind::Mismatch, message);
                env.report.add_problem(problem.with_object(id).with_class(model.name()));
                env.live.objects[key].set(Mark::KeepsClass, true);
            } else if self.pass == Pass::Load && entry.is(Mark::WasPlayed) {
                let made = made_with(env, entry.saveable()).placement().clone();
                env.report.add_problem(problem(Flaw::PartlyStaysAsPlayed, id, &made));
            }
        }
    }

    /// Marks the objects whose record has parts, or knows of parts, that this build lacks.
    pub(super) fn mark_carriers(&self, env: &mut Env<H>) {
        let registry = &env.setup.registry;
        let records = self.incoming.decoded.records();
        let parts = records.columns().iter().filter(|column| column.role() == Role::Part);
        let foreign = parts.filter(|column| registry.is_foreign_part(column.layout().class()));
        let mut rows = Vec::from_iter(foreign.flat_map(|column| column.rows()).copied());

        let is_foreign = |class| names_a_part(class) && registry.is_foreign_part(class);
        let lists = records.known_part_lists().iter();
        let lists: HashMap<_, _> =
            lists.map(|it| (Arc::as_ptr(it), it.iter().any(is_foreign))).collect();
        if lists.values().any(|knows_more| *knows_more) {
            let knowing = in_row_order(records).filter(|it| lists[&Arc::as_ptr(it.known_parts())]);
            rows.extend(knowing.map(|record| record.row()));
        }
        for row in rows {
            if let Some(key) = self.loading(env, row) {
                env.live.objects[key].set(Mark::CarriesParts, true);
            }
        }
    }
}
