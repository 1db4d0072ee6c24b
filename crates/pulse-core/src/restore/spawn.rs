//! Having spawners make the objects that are wanted, a kind at a time.

use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::{Kind, Placement, SaveId};
use pulse_report::ObjectCount;

use super::lookout::{By, Lookout};
use super::targets::Targets;
use crate::base::{
    Budget, Host, Label, SaveError, SaveErrorKind, Saveable, contain, needs_spawner, unused_report,
};
use crate::classes::{Births, Decoded, Env, Registry, Spawner};
use crate::live::{BATCH, Look, Mark, Standing};

/// From this many objects of a kind on, it takes an engine long to move them to a larger table.
const LARGE_TABLE: usize = 8192;

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) id: SaveId,
    /// Its row in the save that is being loaded, if that is at hand.
    pub(super) row: Option<u32>,
    pub(super) has_record: bool,
}

#[derive(Default)]
pub(super) struct Spawns {
    groups: Vec<(Arc<Placement>, Vec<Wanted>)>,
    /// The place of each group, by the address of its placement.
    places: HashMap<usize, usize>,
    /// The look at which the first was found missing.
    listed_at: Option<Look>,
    /// The next object: a group, and a place in that.
    next: (usize, usize),
    has_paused: bool,
    /// Whether objects are made in the order in which they were added, and not grouped by placement.
    is_in_order: bool,
}

impl Spawns {
    pub(super) fn in_order() -> Self {
        Self { is_in_order: true, ..Self::default() }
    }

    #[inline]
    pub(super) fn add(&mut self, placement: &Arc<Placement>, wanted: Wanted, now: Look) {
        self.listed_at.get_or_insert(now);
        if let Some((_, last)) = self.groups.last_mut().filter(|(it, _)| Arc::ptr_eq(it, placement))
        {
            return last.push(wanted);
        }
        if self.is_in_order {
            return self.groups.push((placement.clone(), vec![wanted]));
        }
        let place = *self.places.entry(Arc::as_ptr(placement).addr()).or_insert_with(|| {
            self.groups.push((placement.clone(), Vec::new()));
            self.groups.len() - 1
        });
        self.groups[place].1.push(wanted);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// How much of the work is done, from 0 to 1.
    pub(super) fn fraction(&self) -> f32 {
        let count =
            |groups: &[(_, Vec<Wanted>)]| groups.iter().map(|(_, it)| it.len()).sum::<usize>();
        (count(&self.groups[..self.next.0]) + self.next.1) as f32
            / count(&self.groups).max(1) as f32
    }

    /// Goes on making them. Returns whether it is done. With `is_lenient`, a failure is reported
    /// and affects no other object.
    pub(super) fn step<H: Host>(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        targets: &mut Targets,
        budget: &mut Budget,
        is_lenient: bool,
    ) -> Result<bool, SaveError> {
        if self.next == (0, 0) {
            let wanted: usize = self.groups.iter().map(|(_, wanted)| wanted.len()).sum();
            let total = env.live.objects.len() + wanted;
            env.live.objects.reserve(total);
        }
        while let Some((placement, all)) = self.groups.get(self.next.0) {
            let start = self.next.1;
            // The game may have left the scope, or made the object itself, since the last tick.
            if start == all.len() || !env.live.scopes.is_present(placement.scope.as_ref()) {
                self.groups[self.next.0].1 = Vec::new();
                self.next = (self.next.0 + 1, 0);
                continue;
            }
            // Tables double, and an object that makes one do so should not come late in a tick.
            let may_double = start >= LARGE_TABLE && start.is_power_of_two();
            if may_double
                && !std::mem::replace(&mut self.has_paused, true)
                && budget.is_too_short_for_a_long_step()
            {
                return Ok(false);
            }
            self.has_paused = false;

            let spawner = spawner_of(&env.setup.registry, placement.kind.as_ref())?;
            let mut batch = Batch { spawner, placement, wanted: &all[start..], to_come: 0 };
            let director = env.setup.director.as_deref().filter(|it| it.wants_births(world));
            if !budget.is_unlimited() || !spawner.takes_batches() || director.is_some() {
                batch.wanted = &batch.wanted[..batch.wanted.len().min(BATCH - start % BATCH)];
            }
            if start == 0 {
                batch.to_come = all.len() - batch.wanted.len();
            }
            let is_stale = self.listed_at != Some(env.live.objects.look());
            if let Some(director) = director {
                director.expect_births(world, batch.births(env));
            }
            let (count, result) = batch.make(env, world, targets, budget, is_stale);
            if let Some(director) = director {
                director.expect_births(world, None);
            }
            self.next.1 += count;
            match result {
                Err(error) if is_lenient => _ = env.report.add_problem(error.to_problem()),
                result => result?,
            }
            if budget.is_spent() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Some objects with one placement.
struct Batch<'a, H: Host> {
    spawner: &'a Spawner<H>,
    placement: &'a Arc<Placement>,
    wanted: &'a [Wanted],
    /// See [`SpawnBatch::to_come`](crate::SpawnBatch::to_come).
    to_come: usize,
}

impl<H: Host> Batch<'_, H> {
    /// Their saved state. Whatever is wrong with that is reported when they are given their records.
    fn births(&self, env: &Env<H>) -> Option<Births> {
        let mut ids = Vec::from_iter(self.wanted.iter().filter(|it| it.has_record).map(|it| it.id));
        ids.sort_unstable();
        let records = env.records.select(&ids).ok()?;
        let decoder = env.setup.decoder();
        let (decoded, _) = Decoded::all_of(records, &decoder, &mut unused_report()).ok()?;
        Some(Births(decoded))
    }

    /// Makes as many as the budget allows, and gives how many it has dealt with.
    fn make(
        &self,
        env: &mut Env<H>,
        world: &mut H::World,
        targets: &mut Targets,
        budget: &mut Budget,
        is_stale: bool,
    ) -> (usize, Result<(), SaveError>) {
        let at_once = if self.spawner.takes_batches() { self.wanted.len() } else { 1 };
        let mut still_missing = Vec::new();
        let mut made = Vec::new();
        let mut count = 0;
        let mut result = Ok(());
        for chunk in self.wanted.chunks(at_once) {
            count += chunk.len();
            let mut asked = chunk;
            if is_stale {
                let start = still_missing.len();
                still_missing
                    .extend(chunk.iter().filter(|it| env.live.objects.find(it.id).is_none()));
                asked = &still_missing[start..];
            }
            result = self.call(world, asked, &mut made);
            if result.is_err() || budget.step() {
                break;
            }
        }
        let asked = if is_stale { &still_missing } else { &self.wanted[..count] };
        if H::journal(world).is_some() {
            for object in &made {
                H::note(world, *object);
            }
        }
        let mut saveables = Vec::new();
        for (asked, made) in asked.chunks(4 * BATCH).zip(made.chunks(4 * BATCH)) {
            // A copy counts a reference, for which the processor first finishes all its writes. Among
            // the writes to the large tables, each would wait for memory.
            H::each_saveable_of(world, made, |it| saveables.push(it.map(Saveable::snapshot)));
            env.live.objects.prefetch(asked.iter().map(|wanted| wanted.id));
            for ((wanted, object), saveable) in asked.iter().zip(made).zip(saveables.drain(..)) {
                match saveable.filter(|it| it.id() == wanted.id) {
                    Some(saveable) => self.admit(env, targets, wanted, *object, saveable),
                    None if result.is_ok() => result = Err(self.wrong_object(wanted.id)),
                    None => {}
                }
            }
        }
        env.report.add_objects(ObjectCount::Spawned, made.len() as u64);
        (count, result)
    }

    #[inline]
    fn call(
        &self,
        world: &mut H::World,
        wanted: &[Wanted],
        made: &mut Vec<H::Object>,
    ) -> Result<(), SaveError> {
        let Some(first) = wanted.first() else { return Ok(()) };
        let mut saveables =
            wanted.iter().map(|it| Saveable::from_record(it.id, self.placement.clone()));
        let kind = name(self.placement.kind.as_ref());
        contain(|| self.spawner.make(kind, world, &mut saveables, self.to_come, made))
            .map_err(|it| it.on(first.id))
    }

    #[cold]
    fn wrong_object(&self, id: SaveId) -> SaveError {
        let message = format!(
            "the spawner for {:?} must return an object that has the `Saveable` that it was given",
            name(self.placement.kind.as_ref())
        );
        SaveError::new(SaveErrorKind::Setup, message).on(id)
    }

    #[inline(always)]
    fn admit(
        &self,
        env: &mut Env<H>,
        targets: &mut Targets,
        wanted: &Wanted,
        object: H::Object,
        saveable: Saveable,
    ) {
        // If its id is taken after all, the next look finds it to be a twin.
        let Ok(key) = Lookout::admit(env, object, saveable, By::Pulse) else { return };
        // A placed object is made with the label of its record here, and not with its level's.
        if !needs_spawner(self.placement)
            && let Some(record) = env.records.alive(wanted.id)
            && let Some(first) = Label::listed_in(record.known_parts())
        {
            env.live.objects.set_first_label(key, first);
        }
        if wanted.has_record {
            env.live.objects[key].set(Mark::JustSpawned, true);
            targets.add(env, key, wanted.row);
        } else {
            let generation = env.live.objects.generation();
            env.live.objects[key].decide(Standing::InStep, generation);
        }
    }
}

fn name(kind: Option<&Kind>) -> &str {
    kind.map_or("", Kind::as_str)
}

pub(crate) fn spawner_of<'a, H: Host>(
    registry: &'a Registry<H>,
    kind: Option<&Kind>,
) -> Result<&'a Spawner<H>, SaveError> {
    registry.spawner(kind).ok_or_else(|| {
        let message = format!("the kind {:?} has no spawner; add one with `spawner`", name(kind));
        SaveError::new(SaveErrorKind::Setup, message)
    })
}
