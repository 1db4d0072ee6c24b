//! Second thoughts about the placed objects that were despawned outside any scope.
//!
//! Such an object counts as absent, which is a guess: it may have been picked up, or its level may be
//! going down piece by piece, or it may be a player who has died and whose level is built again.

use foldhash::{HashMap, HashSet};
use pulse_format::{SaveId, Scope};
use pulse_report::{Problem, ProblemKind};

use super::lookout::Lookout;
use crate::base::{Host, Label, Saveable};
use crate::classes::Env;
use crate::live::Newcomer;

#[derive(Default)]
pub(super) struct Absences {
    /// Those that no load has confirmed, since they have gone after the last one.
    unconfirmed: HashSet<SaveId>,
    /// Those that have gone in the frames just before this one, each with its level.
    streak: Vec<(SaveId, Option<Scope>)>,
    has_streak_grown: bool,
    /// Whether the game has captured its world to take it down, so that a pause ends no streak.
    is_teardown_announced: bool,
}

impl Absences {
    pub(super) fn add(&mut self, saveable: &Saveable) {
        self.unconfirmed.insert(saveable.id());
        self.streak.push((saveable.id(), saveable.scope().cloned()));
        self.has_streak_grown = true;
    }

    pub(super) fn has_streak_in(&self, level: Option<&Scope>) -> bool {
        self.streak.iter().any(|(_, it)| it.as_ref() == level)
    }

    /// Gives those that have only gone ahead of a level which has now gone too.
    pub(super) fn take_streak_in(&mut self, level: Option<&Scope>) -> Vec<SaveId> {
        self.is_teardown_announced &= level.is_some();
        self.streak.extract_if(.., |(_, it)| it.as_ref() == level).map(|(id, _)| id).collect()
    }

    /// What has gone before the world was captured is no part of the teardown.
    pub(super) fn announce_teardown(&mut self) {
        self.streak.clear();
        self.is_teardown_announced = true;
    }

    pub(super) fn end_frame(&mut self) {
        if !std::mem::take(&mut self.has_streak_grown) && !self.is_teardown_announced {
            self.streak.clear();
        }
    }
}

impl<H: Host> Lookout<H> {
    /// Deals with the absent objects that are here again.
    ///
    /// One that was absent from the loaded save, and comes with the rest of its level, is only there
    /// because the level places it, and is removed. Any other gets its record.
    pub(super) fn note_returns(
        &mut self,
        env: &mut Env<H>,
        came: &[Newcomer<H>],
        replaced: &HashMap<SaveId, Label>,
    ) {
        if self.follows_a_load || self.expects_rebuild || !env.records.has_absent() {
            return;
        }
        let is_new = |it: &&Saveable| it.is_at_home() && env.live.objects.find(it.id()).is_none();
        let placed = came.iter().map(|it| &it.saveable).filter(is_new);
        let (absent, others): (Vec<_>, Vec<_>) =
            placed.partition(|it| env.records.is_absent(it.id()));
        let recorded = others.iter().filter(|it| env.records.alive(it.id()).is_some());
        let levels = HashSet::from_iter(recorded.clone().map(|saveable| saveable.scope()));
        // A hero who is respawned with every level does not show which level this is.
        let returned = recorded.filter(|saveable| !replaced.contains_key(&saveable.id()));
        let returned_levels = HashSet::from_iter(returned.map(|saveable| saveable.scope()));
        for saveable in absent {
            let id = saveable.id();
            let comes_with_level = levels.contains(&saveable.scope());
            let is_confirmed = !self.absences.unconfirmed.remove(&id);
            let has_level_returned = returned_levels.contains(&saveable.scope());
            if has_level_returned && is_confirmed || env.records.is_frozen(id) {
                continue;
            }
            env.records.set_absent(id, false);
            let message = if comes_with_level {
                "it was despawned outside any scope, and is back with its level; call `destroy` for \
                 what is gone for good, or give the level a scope"
            } else if env.live.lost.get(id).is_some_and(|loss| loss.is_uncaptured) {
                "it was despawned before it was captured, so it is back with its last known state; \
                 call `before_despawn` for what is to return"
            } else {
                continue;
            };
            self.note_loss(Problem::new(ProblemKind::ScopeVanished, message).with_object(id));
        }
    }
}
