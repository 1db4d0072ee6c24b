//! The start of a load that has a director: the static adapters, and the wait for the level.

use super::lookout::{By, Lookout};
use super::wave::Incoming;
use crate::base::{Hook, Host, SaveError, Step, guard, unused_report};
use crate::classes::{Cue, Env, LoadDirector, LoadNotes, Reference, Values};
use crate::live::{Look, Mark, Standing};

pub(super) struct Opening<H: Host> {
    /// The adapters that the save has a value for.
    saved: Vec<usize>,
    /// The handles that they have been given.
    references: Vec<Reference<H>>,
    progress: Progress,
}

#[derive(Clone, Copy)]
enum Progress {
    NotBegun,
    AwaitsLevel { since: Look },
    HasLevel,
}

impl<H: Host> Opening<H> {
    pub(super) fn new() -> Self {
        Self { saved: Vec::new(), references: Vec::new(), progress: Progress::NotBegun }
    }

    /// Returns whether the level stands.
    pub(super) fn step(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        lookout: &mut Lookout<H>,
        (director, cue): (&dyn LoadDirector<Host = H>, Cue),
        incoming: &mut Incoming,
    ) -> Result<bool, SaveError> {
        let waits_since = match self.progress {
            Progress::HasLevel => return Ok(true),
            Progress::AwaitsLevel { since } => Some(since),
            Progress::NotBegun => {
                director.begin(world, cue);
                self.apply_first(env, world, incoming)?;
                lookout.look_as(env, world, By::Hooks, true);
                None
            }
        };
        let step = director.build_level(world, cue);
        let step = step.map_err(|error| error.into_failure("the level could not be built"))?;
        if step == Step::Pending && cue.can_wait {
            let since = waits_since.unwrap_or_else(|| env.live.objects.next_look());
            self.progress = Progress::AwaitsLevel { since };
            return Ok(false);
        }

        self.progress = Progress::HasLevel;
        if let Some(since) = waits_since {
            forget_former_level(env, since);
            self.references.clear();
            // Building the level may have reset what the adapters loaded before it.
            for index in self.saved.clone() {
                self.apply_again(env, world, index)?;
            }
            lookout.look_as(env, world, By::Hooks, true);
        }
        Ok(true)
    }

    /// Runs the adapters again whose objects have been made since. Gives the handles that all hold.
    pub(super) fn close(
        mut self,
        env: &mut Env<H>,
        world: &mut H::World,
    ) -> Result<Vec<Reference<H>>, SaveError> {
        for index in std::mem::take(&mut self.saved) {
            let id = env.statics[index].id();
            let is_stale = |it: &Reference<H>| {
                let now = env.live.objects.object_of(it.target);
                it.holder == id && now.is_some_and(|now| now != it.handle)
            };
            if self.references.iter().any(is_stale) {
                self.references.retain(|it| it.holder != id);
                self.apply_again(env, world, index)?;
            }
        }
        Ok(self.references)
    }

    /// Takes the adapters out of what the first wave is to load.
    fn apply_first(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        incoming: &mut Incoming,
    ) -> Result<(), SaveError> {
        let adapters = incoming.statics.extract_if(.., |(index, value)| {
            let class = env.statics[*index].model().class();
            env.setup.registry[class].is_adapter()
                && value.as_ref().is_none_or(|(purpose, _)| purpose.model() == Some(class))
        });
        for (index, value) in Vec::from_iter(adapters) {
            if value.is_some() {
                self.saved.push(index);
            }
            self.apply(env, world, index, value.map(|(_, values)| values))?;
        }
        Ok(())
    }

    fn apply_again(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        index: usize,
    ) -> Result<(), SaveError> {
        let model = &env.statics[index];
        let Some(payload) = env.records.values().payload(model.key()) else { return Ok(()) };
        // The worker has reported what decoding does to it.
        let unused = &mut unused_report();
        let reader = env.setup.registry.reader(model.class());
        let (_, values, _) = env.setup.decoder().static_model(reader, payload, unused)?;
        self.apply(env, world, index, Some(values))
    }

    fn apply(
        &mut self,
        env: &mut Env<H>,
        world: &mut H::World,
        index: usize,
        values: Option<Values>,
    ) -> Result<(), SaveError> {
        let model = env.ready_static(world, index)?;
        if let Some(mut values) = values {
            let stored = env.records.values().payload(env.statics[index].key());
            let references = stored.map_or(&[][..], |payload| payload.references());
            env.cache.pool(model.class()).fill(model.index(), &mut values, 0, references);
        }
        let subject = env.static_subject(index);
        let mut watch = env.time.stopwatch();
        let mut notes = LoadNotes::new(true);
        let (mut cx, cache) = env.for_loading(world, subject, &mut notes);
        let load = || cache.pool(model.class()).load_hook(model.index(), Hook::Load, &mut cx);
        guard(subject.id, subject.class, Hook::Load, load)?;

        self.references.append(&mut notes.take_references());
        env.statics[index].set_standing(Standing::InStep);
        let time = watch.lap();
        env.report.model_time(subject.class, env.statics[index].key(), time);
        env.report.add_class(subject.class, 0, 0, time);
        Ok(())
    }
}

/// What the engine has taken down outside any scope is away, and is not missing from the new level.
fn forget_former_level<H: Host>(env: &mut Env<H>, since: Look) {
    let mut entries = env.live.objects.iter().map(|(_, entry)| entry);
    let some_have_stayed = entries.any(|it| {
        let is_of_level = it.saveable().is_at_home() && it.saveable().scope().is_none();
        is_of_level && it.arrived() < since && !it.is(Mark::Vanished)
    });
    env.live.lost.clear_unscoped_from(if some_have_stayed { since } else { Look::default() });
}
