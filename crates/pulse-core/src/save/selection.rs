//! Which objects and static models a capture reads from the world.

use std::collections::BTreeSet;

use pulse_report::{Problem, ProblemKind, ReportBuilder};

use crate::collector::Collected;
use crate::state::State;
use crate::world::{Entry, Presence, Stamp, Standing};
use crate::{Host, Reads, SaveError, SaveErrorKind, SaveId, Scope};

#[derive(Default)]
pub(crate) struct Selection {
    pub(crate) objects: Vec<u32>,
    /// Where in `objects` each run with one archetype starts.
    pub(crate) runs: Vec<(usize, Option<u32>)>,
    /// Whether the objects are to be stamped, so that the next save can pass over them.
    pub(crate) stamped: bool,
    /// The scopes of saved objects that have no root.
    pub(crate) rootless: BTreeSet<Scope>,
    pub(crate) statics: Vec<usize>,
    /// Entries whose cached model is written as it is, with no hook and no parts.
    pub(crate) models_only: Vec<u32>,
    /// Those among `objects` that would have been skipped on the word of their model.
    pub(crate) declared_unchanged: Vec<u32>,
}

/// Whether the world's state counts, and not a record that has yet to be applied or failed to be.
fn may_capture(standing: Standing) -> bool {
    matches!(standing, Standing::Settled | Standing::Arrived)
}

impl Selection {
    /// For a save of everything that the collectors return.
    pub(crate) fn whole<H: Host>(
        state: &mut State<H>,
        world: &mut H::World,
        report: &mut ReportBuilder,
    ) -> Result<Self, SaveError> {
        let collected = Collected::for_saving(&state.collectors, world);
        let takes_part = |id| state.ledger.object_of(id).is_some_and(|it| collected.has(it));
        let mut twins = state.ledger.surplus.iter();
        if let Some((object, twin)) =
            twins.find(|(it, twin)| collected.has(*it) || takes_part(twin.id()))
        {
            return Err(state.duplicate(*object, twin));
        }

        let mark = H::change_mark(world);
        let since = std::mem::replace(&mut state.baseline, mark).filter(|_| mark.is_some());
        if let Some(since) = since {
            mark_changed(state, world, since);
        }
        let mut this = Self { stamped: mark.is_some(), ..Self::default() };
        if this.stamped {
            state.ledger.stamps.cover(state.ledger.objects_end());
        }
        let mut held = this.add_objects(state, world, &collected, since.is_some());
        if state.ledger.any_touched {
            let unseen = state.ledger.iter().filter(|(_, entry)| {
                entry.touched
                    && entry.model.is_some()
                    && may_capture(entry.standing)
                    && entry.object.is_none_or(|object| !collected.has(object))
            });
            this.models_only.extend(unseen.map(|(index, _)| index));
        }

        for (index, model) in state.statics.iter().enumerate() {
            held += u64::from(!may_capture(model.standing));
            if may_capture(model.standing) && collected.has_static(&model.key) {
                this.statics.push(index);
            }
        }
        if held > 0 {
            let message = "its record has not been applied, and is saved again as it was";
            report.add_problem(Problem::new(ProblemKind::NotReset, message).with_count(held));
        }
        this.report_rootless(report);
        Ok(this)
    }

    /// Adds the live objects that may have changed. Gives the number that must keep their record.
    fn add_objects<H: Host>(
        &mut self,
        state: &mut State<H>,
        world: &H::World,
        collected: &Collected<H>,
        trust_stamps: bool,
    ) -> u64 {
        // An id can come to mean nothing, or a handle to have one, with no change to its holder.
        let stale = if std::mem::take(&mut state.ledger.turnover) { Stamp::REFERS } else { 0 };
        if !trust_stamps {
            self.objects.reserve_exact(state.ledger.live_count());
        }
        let (mut held, mut last_scope) = (0, 0);
        H::each_with_archetype(world, |object, archetype| {
            let stamp =
                if trust_stamps { state.ledger.stamps.of(object) } else { Stamp::default() };
            let takes_part = collected.has(object);
            if takes_part && stamp.holds(archetype, stale | Stamp::WATCHED) {
                return;
            }
            let Some(index) = state.ledger.find_object(object) else { return };
            let entry = &state.ledger[index];
            held += u64::from(!may_capture(entry.standing));
            if let Some(scope) = entry.saveable.scope().filter(|_| takes_part) {
                let address = std::ptr::from_ref(scope).addr();
                if std::mem::replace(&mut last_scope, address) != address
                    && state.ledger.scopes.presence(scope).is_none_or(|it| it == Presence::Rootless)
                {
                    self.rootless.insert(scope.clone());
                }
            }
            if !takes_part || !may_capture(entry.standing) {
                return state.ledger.stamps.clear(object);
            }
            if stamp.holds(archetype, stale) {
                if !state.settings.is_editor() || state.own_model(index).is_none() {
                    return;
                }
                self.declared_unchanged.push(index);
            }
            if self.runs.last().is_none_or(|(_, last)| *last != archetype) {
                self.runs.push((self.objects.len(), archetype));
            }
            self.objects.push(index);
        });
        held
    }

    /// For the objects of one scope. One that still waits for its record keeps that.
    pub(crate) fn scope<H: Host>(state: &State<H>, world: &H::World, scope: &Scope) -> Self {
        let collected = Collected::for_saving(&state.collectors, world);
        let waits = |entry: &Entry<H>| {
            entry.standing == Standing::Arrived && state.memory.latest(entry.id()).is_some()
        };
        let objects = state.ledger.iter_live().filter(|(_, entry, object)| {
            state.ledger.scope_of(&entry.saveable) == Some(scope)
                && may_capture(entry.standing)
                && H::contains(world, *object)
                && collected.has(*object)
                && !waits(entry)
        });
        Self { objects: objects.map(|(index, ..)| index).collect(), ..Self::default() }
    }

    /// For one object and its inner ones. If it is away, the save holds its last record.
    pub(crate) fn object<H: Host>(state: &State<H>, id: SaveId) -> Result<Self, SaveError> {
        let live = state.ledger.find_live(id);
        if let Some((object, twin)) = state.ledger.surplus.iter().find(|(_, it)| it.id() == id) {
            return Err(state.duplicate(*object, twin));
        }
        if live.is_none() && state.memory.latest(id).is_none() {
            let message = "the object to save is not in the world, and nothing is known of it";
            return Err(SaveError::new(SaveErrorKind::Misuse, message).on(id));
        }
        let inner = state.ledger.iter_live().filter(|(_, it, _)| it.saveable.owner() == Some(id));
        let family = live.into_iter().chain(inner.map(|(index, ..)| index));
        let objects = family.filter(|it| may_capture(state.ledger[*it].standing)).collect();
        Ok(Self { objects, ..Self::default() })
    }

    fn report_rootless(&self, report: &mut ReportBuilder) {
        for scope in &self.rootless {
            let message = format!(
                "the scope {scope:?} has objects but no root, so one that vanishes does not count \
                 as destroyed; spawn a `Saveable::scope_root` with it"
            );
            report.add_problem(Problem::new(ProblemKind::ScopeWithoutRoot, message));
        }
    }
}

/// Marks each object of which a part, or something that a model reads, has changed.
fn mark_changed<H: Host>(state: &mut State<H>, world: &H::World, since: u64) {
    let ledger = &mut state.ledger;
    let mut mark = |object| ledger.stamps.clear(object);
    state.registry.parts.iter().for_each(|part| part.each_changed(world, since, &mut mark));
    let models = state.registry.models.iter().filter_map(|model| model.reads.as_ref());
    Reads::union(models).each_changed(world, since, &mut mark);
}
