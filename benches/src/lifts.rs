//! Starting many lifts, each with a crate on it.

use std::time::{Duration, Instant};

use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude as bevy;
use bevy_math::Vec3;
use bevy_transform::components::Transform;
use mova_bevy::{InteractiveCommandsExt, MovaWorldExt};
use mova_hecs::prelude::*;

use crate::Result;
use crate::meter::median;

pub(crate) const COUNTS: [u16; 2] = [1000, 100];

/// The seconds that it takes to start all lifts, for each of [`COUNTS`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Starts {
    pub(crate) hecs: [f64; 2],
    /// With a new stage for each press, which can keep no index.
    pub(crate) hecs_apart: [f64; 2],
    /// Through commands.
    pub(crate) bevy: [f64; 2],
}

impl Starts {
    /// How much longer the many take than the few, on the engine where that is more.
    pub(crate) fn growth(self) -> f64 {
        [self.hecs, self.bevy].map(|[many, few]| many / few).into_iter().fold(0.0, f64::max)
    }
}

pub(crate) fn measure(rounds: usize) -> Result<Starts> {
    let lift = presets::lift("Platform", &[[0.0; 3], [0.0, 8.0, 0.0]], 4.0).build()?;
    let both = |start: &dyn Fn(u16) -> Result<Duration>| -> Result<[f64; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..rounds {
            for (count, times) in COUNTS.into_iter().zip(&mut times) {
                times.push(start(count)?.as_secs_f64());
            }
        }
        Ok(times.map(median))
    };
    Ok(Starts {
        hecs: both(&|count| on_hecs(&lift, count, count.into()))?,
        hecs_apart: both(&|count| on_hecs(&lift, count, 1))?,
        bevy: both(&|count| on_bevy(&lift, count))?,
    })
}

/// The ids of a lift and of its crate, and where the lift is.
fn place(number: u16) -> (SaveId, SaveId, [f32; 3]) {
    let id = SaveId::from_name(&format!("lift {number}"));
    (id, id.child("crate"), [5.0 * f32::from(number % 32), 0.0, 5.0 * f32::from(number / 32)])
}

fn on_hecs(lift: &Definition, count: u16, presses_per_stage: usize) -> Result<Duration> {
    let mut world = hecs::World::new();
    let mut actors = Vec::new();
    for (id, crate_id, [x, y, z]) in (0..count).map(place) {
        let actor = world.spawn((Pose::from_translation([x, y, z]),));
        let platform = world.spawn((Name::new("Platform"), Pose::IDENTITY, Volume::new([0.5; 3])));
        set_parent(&mut world, platform, Some(actor))?;
        let above = Pose::from_translation([x, y + 1.0, z]);
        world.spawn((above, Volume::new([0.5; 3]), Carriable::new(crate_id), Body::new(true)));
        HecsStage::new(&mut world).begin_play(actor, id, lift)?;
        actors.push(actor);
    }

    let start = Instant::now();
    for some in actors.chunks(presses_per_stage) {
        let mut stage = HecsStage::new(&mut world);
        some.iter().try_for_each(|&actor| stage.press(actor))?;
    }
    let time = start.elapsed();
    check(world.query_mut::<&CarriedBy>().into_iter().count(), count)?;
    Ok(time)
}

fn on_bevy(lift: &Definition, count: u16) -> Result<Duration> {
    let mut world = bevy::World::new();
    let mut actors = Vec::new();
    let cube = Aabb::from_min_max(Vec3::splat(-0.5), Vec3::splat(0.5));
    for (id, crate_id, [x, y, z]) in (0..count).map(place) {
        let actor = world.spawn(Transform::from_xyz(x, y, z)).id();
        world.spawn((bevy::ChildOf(actor), bevy::Name::new("Platform"), Transform::IDENTITY, cube));
        world.spawn((
            mova_bevy::Carriable::new(crate_id),
            Transform::from_xyz(x, y + 1.0, z),
            cube,
        ));
        world.mova().begin_play(actor, id, lift)?;
        actors.push(actor);
    }

    let start = Instant::now();
    for actor in actors {
        world.commands().entity(actor).press();
    }
    world.flush();
    let time = start.elapsed();
    check(world.query::<&mova_bevy::CarriedBy>().iter(&world).count(), count)?;
    Ok(time)
}

fn check(carried: usize, lifts: u16) -> Result<()> {
    if carried != usize::from(lifts) {
        return Err(format!("{lifts} lifts carry {carried} crates").into());
    }
    Ok(())
}
