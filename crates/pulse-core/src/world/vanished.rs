//! Judging what it means that an object is no longer in the world.

use foldhash::{HashMap, HashSet};
use pulse_format::Origin;
use pulse_report::{Problem, ProblemKind};

use super::scan::Roll;
use super::{Fate, Missing, Presence, Standing};
use crate::memory::Known;
use crate::spawner::needs_spawner;
use crate::state::State;
use crate::{Host, SaveId, Saveable};

/// Whether it is placed by the level that is in no scope.
fn is_of_unscoped_level(saveable: &Saveable) -> bool {
    let placement = saveable.placement();
    placement.origin == Origin::Placed && placement.home.is_none()
}

impl<H: Host> State<H> {
    /// Settles the fate of each object that the scan did not see. Returns the ids of those that
    /// the game has merely replaced, whose new object keeps the state that it has.
    pub(super) fn see_off(&mut self, world: &H::World, roll: &Roll<H>) -> HashSet<SaveId> {
        let all = roll.stayed == 0;
        let (mut vanished, mut level_stays) = (Vec::new(), false);
        for (index, entry, _) in self.ledger.iter_live() {
            if entry.seen != self.ledger.scans {
                vanished.push(index);
            } else if is_of_unscoped_level(&entry.saveable) {
                level_stays = true;
            }
        }
        // The fate of an object depends on that of its scope's root, or of its owner.
        vanished.sort_by_key(|&index| {
            let saveable = &self.ledger[index].saveable;
            (!saveable.is_scope_root(), saveable.owner().is_some())
        });
        let mut returning = HashMap::default();
        let mut note = |saveable: &Saveable| {
            if self.ledger.find_live(saveable.id()).is_some() {
                returning.insert(saveable.id(), saveable.scope().cloned());
            }
        };
        match roll.is_listed() {
            true => roll.early.iter().chain(&roll.late).for_each(|(_, saveable)| note(saveable)),
            false => H::each_saveable(world, |object, saveable| {
                if self.ledger.find_instance(object, saveable).is_none() {
                    note(saveable);
                }
            }),
        }

        let (mut replaced, mut level_went) = (HashSet::default(), false);
        for index in vanished {
            let entry = &self.ledger[index];
            let saveable = &entry.saveable;
            let returns =
                returning.get(&entry.id()).is_some_and(|scope| scope.as_ref() == saveable.scope());
            let is_swept_away = self.rebuilt && !returns && self.is_made_by_load(saveable);
            let fate = match entry.standing {
                Standing::Doomed => Fate::Away,
                _ if is_swept_away => Fate::Away,
                _ => self.fate_of(saveable, returns, &replaced),
            };
            let is_loaded =
                || self.rebuilt || self.interrupted.iter().any(|it| it.get(entry.id()).is_some());
            if fate == Fate::Replaced && entry.standing == Standing::Settled && !is_loaded() {
                replaced.insert(entry.id());
            }
            let id = entry.id();
            if is_of_unscoped_level(saveable) && fate == Fate::Away && !all {
                level_went |= !level_stays;
                let missing = Missing { saveable: saveable.snapshot(), for_good: false };
                self.ledger.missing.insert(id, missing);
            }
            self.ledger.swept_away.extend(is_swept_away.then_some(id));
            self.report_if_uncaptured(index);
            self.depart(index, fate, !all);
        }
        if all {
            self.ledger.missing.clear();
            self.ledger.unbuilt.clear();
            self.ledger.scopes.leave_rootless();
            self.links.forget_handles();
        } else if level_went {
            // The game may be about to build that level again, with what was destroyed in it.
            let missing =
                self.ledger.missing.values_mut().filter(|it| is_of_unscoped_level(&it.saveable));
            missing.for_each(|missing| missing.for_good = false);
        }
        replaced
    }

    /// Whether a load has a spawner make this object, whichever scopes are there.
    fn is_made_by_load(&self, saveable: &Saveable) -> bool {
        needs_spawner(saveable.placement())
            && saveable.scope().is_none()
            && matches!(self.memory.latest(saveable.id()), Some(Known::Alive(_)))
    }

    fn fate_of(&self, saveable: &Saveable, returns: bool, replaced: &HashSet<SaveId>) -> Fate {
        if let Some(owner) = saveable.owner() {
            return match (self.ledger.find_live(owner), returns) {
                (Some(_), true) => Fate::Replaced,
                (Some(_), false) => Fate::Destroyed,
                (None, true) if replaced.contains(&owner) => Fate::Replaced,
                (None, _) => match self.memory.latest(owner) {
                    Some(Known::Destroyed) => Fate::Destroyed,
                    Some(Known::Alive(_)) => Fate::Away,
                    None => Fate::Gone,
                },
            };
        }
        let rooted = match saveable.scope().map(|scope| self.ledger.scopes.presence(scope)) {
            _ if saveable.is_scope_root() => return Fate::Away,
            Some(Some(Presence::Left) | None) => return Fate::Away,
            presence => presence == Some(Some(Presence::Rooted)),
        };
        match saveable.is_spawned() {
            _ if returns => Fate::Replaced,
            true => Fate::Gone,
            false if rooted => Fate::Destroyed,
            false => Fate::Away,
        }
    }

    fn report_if_uncaptured(&mut self, index: u32) {
        let root = Some(&self.ledger[index].saveable).filter(|it| it.is_scope_root());
        if let Some(scope) = root.and_then(Saveable::scope)
            && !self.ledger.scopes.captured.contains(scope)
        {
            let message = format!(
                "the scope {scope:?} vanished before it was captured, and keeps its last known \
                 state; unload it with `leave_scope`"
            );
            self.note(Problem::new(ProblemKind::ScopeVanished, message));
        }
    }
}
