//! The game's clocks: Bevy's own, and the time that has been played.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};
use pulse_core::{StaticAdapter, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{Bevy, Saves};

pub(crate) fn count_play_time(time: Option<Res<Time>>, saves: Option<ResMut<Saves>>) {
    if let Some((time, mut saves)) = time.zip(saves) {
        saves.add_play_time(time.delta());
    }
}

/// A pause and the speed are left out. They belong to the screen that the game was saved from, and a
/// game that came back paused would have no menu open to end that.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "pulse.bevy.Clocks")]
pub(crate) struct Clocks {
    elapsed: Duration,
    fixed_elapsed: Duration,
    /// The time that the fixed schedules have yet to catch up with.
    overstep: Duration,
}

impl StaticAdapter for Clocks {
    type Host = Bevy;
    type Data = Self;

    fn save(cx: &mut SaveContext<Bevy>) -> Result<Self, ModelError> {
        let world = cx.world();
        let clocks = world.get_resource::<Time<Virtual>>().zip(world.get_resource::<Time<Fixed>>());
        let (clock, fixed) = clocks.ok_or_else(no_clocks)?;
        Ok(Self {
            elapsed: clock.elapsed(),
            fixed_elapsed: fixed.elapsed(),
            overstep: fixed.overstep(),
        })
    }

    fn load(data: Self, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        // Bevy adds to its clocks with no check, and runs a fixed step for each that is behind.
        const LONGEST_GAME: Duration = Duration::from_secs(1 << 40);
        if data.elapsed.max(data.fixed_elapsed) > LONGEST_GAME {
            return Err(ModelError::new("the saved time is longer than any game can have run"));
        }
        let world = cx.world_mut();
        let mut fixed = world.get_resource_mut::<Time<Fixed>>().ok_or_else(no_clocks)?;
        let overstep = data.overstep.min(fixed.timestep());
        set_elapsed(&mut fixed, data.fixed_elapsed);
        fixed.discard_overstep(Duration::MAX);
        fixed.accumulate_overstep(overstep);

        let mut clock = world.get_resource_mut::<Time<Virtual>>().ok_or_else(no_clocks)?;
        set_elapsed(&mut clock, data.elapsed);
        let generic = clock.as_generic();
        world.insert_resource(generic);
        Ok(())
    }
}

/// A clock only goes forward, so it is made anew. No time passes in the rest of this frame.
fn set_elapsed<T: Default + Copy>(clock: &mut Time<T>, elapsed: Duration) {
    let mut new = Time::new_with(*clock.context());
    new.set_wrap_period(clock.wrap_period());
    new.advance_by(elapsed);
    new.advance_by(Duration::ZERO);
    *clock = new;
}

fn no_clocks() -> ModelError {
    ModelError::new("the app has no clocks; add `TimePlugin`")
}
