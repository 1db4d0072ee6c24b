//! Two live objects with one id.

use foldhash::HashMap;
use pulse_format::SaveId;

use super::despawn::despawn_all;
use super::lookout::{By, Lookout};
use crate::base::{Host, SaveError, SaveErrorKind, Saveable};
use crate::classes::Env;
use crate::live::{Key, Look, Mark, Standing};
use crate::rules::{Twins, Verdict, judge_twins};

impl<H: Host> Lookout<H> {
    pub(super) fn has_twins(&self) -> bool {
        self.observer.twin_count() > 0
    }

    /// Despawns one of each pair, where the rules can tell which.
    pub(crate) fn resolve_twins(&mut self, env: &mut Env<H>, world: &mut H::World) {
        let mut copies = Vec::new();
        let mut stand_ins = Vec::new();
        let mut doomed = Vec::new();
        let mut twins = self.observer.twins();
        // An inner object goes the way of its owner.
        twins.sort_by_key(|(_, saveable, _)| saveable.owner().is_some());
        let mut verdicts = HashMap::default();
        for (object, saveable, first_seen) in twins {
            let objects = &env.live.objects;
            let Some(older) = objects.find(saveable.id()) else { continue };
            let of_owner = saveable.owner().and_then(|owner| verdicts.get(&owner).copied());
            let verdict = of_owner.unwrap_or_else(|| self.judge(env, older, saveable, first_seen));
            verdicts.insert(saveable.id(), verdict);
            // An inner object that only one of the two has is no twin, and has its entry.
            let inner = objects.inner_of(saveable.id()).iter().copied();
            let came_with_newer = |key: &Key| {
                objects[*key].arrived() >= first_seen && objects[*key].standing() == Standing::Fresh
            };
            match verdict {
                Verdict::DespawnNewer => {
                    copies.push(object);
                    doomed.extend(inner.filter(came_with_newer));
                }
                Verdict::DespawnOlder => {
                    stand_ins.push(older);
                    stand_ins.extend(inner.filter(|key| !came_with_newer(key)));
                }
                Verdict::KeepBoth => {}
            }
        }
        if copies.is_empty() && stand_ins.is_empty() {
            return;
        }

        stand_ins.sort_unstable();
        stand_ins.dedup();
        self.departing.add(env, world, stand_ins.clone());
        self.departing.flush(env);
        doomed.append(&mut stand_ins);
        despawn_all(env, world, doomed, &copies);
        // The newer ones take their place, and were made by whoever has made them.
        let by = if self.own_look == Some(env.live.objects.look()) { By::Pulse } else { By::Game };
        self.look_as(env, world, by, true);
    }

    fn judge(&self, env: &Env<H>, older: Key, newer: &Saveable, first_seen: Look) -> Verdict {
        let older = &env.live.objects[older];
        let is_loading = env.records.is_frozen(older.id());
        let is_building = is_loading || self.follows_a_load || self.expects_rebuild;
        let is_by_pulse = self.own_look == Some(first_seen);
        judge_twins(Twins {
            older_is_abroad: older.saveable().placement().has_moved(),
            older_stands_in: older.is(Mark::Remade) && (is_building || newer.is_at_home())
                || older.is(Mark::Leaving)
                || older.is(Mark::Ownerless)
                || is_by_pulse,
            newer_is_at_home: newer.is_at_home(),
            came_later: older.arrived() < first_seen,
            is_loading,
        })
    }

    /// Fails if two live objects have one id, and `matters` says so of either.
    pub(crate) fn refuse_twins(
        &self,
        env: &Env<H>,
        matters: impl Fn(H::Object, SaveId) -> bool,
    ) -> Result<(), SaveError> {
        for (object, twin, _) in self.observer.twins() {
            let id = twin.id();
            let Some(first) = env.live.objects.find(id).map(|key| &env.live.objects[key]) else {
                continue;
            };
            if matters(object, id) || matters(first.object(), id) {
                let message = format!(
                    "two live objects have one id: {:?}, which is {}, and {object:?}, which is \
                     {twin}; give each a name or id of its own",
                    first.object(),
                    first.saveable()
                );
                return Err(SaveError::new(SaveErrorKind::DuplicateId, message).on(id));
            }
        }
        Ok(())
    }
}
