//! What a rewind has to look at. It is a load of only those objects, and leaves the rest alone.

use pulse_format::SaveId;

use crate::base::{Host, SaveError};
use crate::capture::capture_before_rewind;
use crate::classes::Env;
use crate::records::Extras;

pub(crate) struct Rewind {
    /// The place of its checkpoint in the ring.
    pub(super) place: usize,
    /// The objects that may not be as the checkpoint has them, in order.
    pub(super) ids: Vec<SaveId>,
}

impl Rewind {
    /// Also gives the checkpoint, with the records of only those objects.
    pub(crate) fn to<H: Host>(
        env: &mut Env<H>,
        world: &mut H::World,
        place: usize,
    ) -> Result<(Self, Extras), SaveError> {
        let uncaptured = capture_before_rewind(env, world);
        let (target, mut ids) = env.records.compare_with(place);
        match uncaptured {
            Some(uncaptured) => ids.extend(uncaptured),
            None => {
                ids.extend(target.ids());
                ids.extend(env.live.objects.iter().map(|(_, entry)| entry.id()));
            }
        }
        for part in env.setup.registry.parts() {
            part.each_always_loaded(world, &mut |object| {
                ids.extend(H::saveable(world, object).map(|saveable| saveable.id()));
            });
        }
        // An object may be missing from the world although its record has not changed.
        ids.extend(env.live.unsettled.ids());
        for id in env.live.lost.ids().into_iter().filter(|id| !target.says_gone(*id)) {
            ids.push(id);
            ids.extend(env.live.lost.get(id).and_then(|loss| loss.saveable.owner()));
        }
        ids.sort_unstable();
        ids.dedup();
        let (place, extras) = target.narrow_to(&ids)?;
        Ok((Self { place, ids }, extras))
    }
}
