//! Interactives in the saves of a Pulse manager, on any engine. A game does not need this module: it
//! uses the `MovaSavePlugin` of its engine's crate, which implements [`Engine`] and calls [`register`].
//!
//! An actor whose [`Stage::record_id`] is its own id is saved as a part in the manager's record of
//! it, and so comes and goes with that record. All others share one static model.

mod entries;
mod last_known;
mod removals;
mod unrecorded;

use std::{collections::BTreeMap, fmt::Debug, hash::Hash, ops::Deref};

use pulse_core::{Host, LoadContext, ManagerBuilder, ProblemKind};
use pulse_format::SaveId;

use crate::{Pose, Runtime, Skipped, Stage, in_save::KEY, snapshot::ActorEntry};

type World<E> = <<E as Engine>::Host as Host>::World;
type Object<E> = <<E as Engine>::Host as Host>::Object;

/// How to reach Mova in the world of a Pulse host.
///
/// A manager saves from a world that it can only read, so saving uses no [`Stage`].
pub trait Engine: 'static {
    /// Pulse's view of the engine.
    type Host: Host;

    /// The world as a stage, which has to implement [`Stage::record_id`].
    fn stage(world: &mut World<Self>) -> impl Stage<Node = Object<Self>>;

    /// The world's runtime, if it has one yet.
    fn runtime(world: &World<Self>) -> Option<impl Deref<Target = Runtime<Object<Self>>>>;

    /// What [`Stage::pose`] and [`Stage::visible`] answer for a node.
    fn look(world: &World<Self>, node: Object<Self>) -> Option<(Pose, bool)>;
}

/// Has a manager save and load every interactive of its world.
pub fn register<E: Engine>(builder: ManagerBuilder<E::Host>) -> ManagerBuilder<E::Host> {
    builder
        .part_adapter(entries::Entries::<E>::new())
        .static_model::<unrecorded::Unrecorded<E>>(KEY)
        .forgets_removed(removals::forget_in_entry)
        .forgets_removed(removals::forget_in_snapshot)
}

/// What a runtime holds for the managers that save it.
#[derive(Debug)]
pub(crate) struct Bridge<N> {
    /// The entries of a load that is under way. They are held back so that all actors resume on one
    /// tick, however many the load takes.
    incoming: Option<BTreeMap<SaveId, ActorEntry>>,
    copies: last_known::Copies<N>,
}

impl<N> Default for Bridge<N> {
    fn default() -> Self {
        Self { incoming: None, copies: last_known::Copies::default() }
    }
}

impl<N: Copy + Eq + Hash + Debug> Runtime<N> {
    /// Gives one actor its entry, now or when it begins play, and returns what no longer fits.
    fn restore_one(
        &mut self,
        stage: &mut impl Stage<Node = N>,
        id: SaveId,
        entry: ActorEntry,
    ) -> Vec<Skipped> {
        self.signals.repeat_recent(id);
        let Some(node) = self.living_actor(stage, id) else {
            self.waiting.insert(id, entry);
            return Vec::new();
        };
        self.halt(stage, node);
        let skipped = self.actors.get_mut(&node).map(|actor| {
            actor.rewind(stage);
            entry.apply(stage, actor)
        });
        self.changed(stage, node);
        skipped.unwrap_or_default()
    }

    fn halt(&mut self, stage: &mut impl Stage<Node = N>, node: N) {
        if let Some(actor) = self.actors.get_mut(&node) {
            actor.halt();
            self.holds.release_all(stage, actor);
            self.index(node);
        }
    }
}

fn report_skipped<H: Host>(cx: &mut LoadContext<H>, skipped: Vec<Skipped>) {
    for piece in skipped {
        cx.report_problem(ProblemKind::Mismatch, piece.to_string());
    }
}
