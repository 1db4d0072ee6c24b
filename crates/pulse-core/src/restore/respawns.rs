//! Objects that were destroyed, and that the game makes again while their level stands.
//!
//! A destroyed object is removed when its level is built again. But if the level has not been built
//! again, the game has brought the object back on purpose, as it does a player who has died.

use foldhash::{HashMap, HashSet};
use pulse_format::SaveId;

use super::despawn::forget;
use super::lookout::Lookout;
use crate::base::{Host, Label, Saveable, root_id};
use crate::classes::Env;
use crate::live::{Maker, Mark, Newcomer};
use crate::records::Known;

impl<H: Host> Lookout<H> {
    /// Drops the marks of destruction of the newcomers that are respawns. Gives the label that each
    /// was first made with.
    pub(super) fn revive_respawns(
        &self,
        env: &mut Env<H>,
        came: &[Newcomer<H>],
    ) -> HashMap<SaveId, Label> {
        let mut respawns = HashMap::default();
        // What comes right after a load is the game building its world.
        if self.follows_a_load || self.expects_rebuild {
            return respawns;
        }
        let mut newcomer_ids = None;
        for Newcomer { saveable, .. } in came {
            let Some(first_label) = first_label_if_destroyed(env, saveable) else { continue };
            let Some(holder) = standing_holder(env, saveable) else { continue };
            // A second root or owner is a new copy, which is built before the old one goes.
            let newcomer_ids = newcomer_ids
                .get_or_insert_with(|| HashSet::from_iter(came.iter().map(|it| it.saveable.id())));
            if !newcomer_ids.contains(&holder) {
                forget(env, saveable.id());
                respawns.insert(saveable.id(), first_label);
            }
        }
        respawns
    }
}

/// It is `None` unless the present build of its level has lost an object with this id for good.
fn first_label_if_destroyed<H: Host>(env: &Env<H>, saveable: &Saveable) -> Option<Label> {
    if saveable.is_spawned() && !saveable.is_inner() {
        return None;
    }
    let id = saveable.id();
    let loss = env.live.lost.get(id)?;
    let is_destroyed = matches!(env.records.get(id), Some(Known::Destroyed(_)))
        && !env.records.is_frozen(id)
        && !env.live.lost.was_unloaded_since(loss);
    let label = || loss.first_label.clone().unwrap_or_else(|| Label::of(loss.saveable.placement()));
    is_destroyed.then(label)
}

/// The root of its level, or its owner, if that is in the world and is staying.
fn standing_holder<H: Host>(env: &Env<H>, saveable: &Saveable) -> Option<SaveId> {
    let holder = match Maker::of(saveable) {
        Maker::Level(scope) => root_id(&scope?),
        Maker::Owner(owner) => owner,
    };
    let entry = &env.live.objects[env.live.objects.find(holder)?];
    (!entry.is(Mark::Vanished) && !entry.is(Mark::Leaving)).then_some(holder)
}
