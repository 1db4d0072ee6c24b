//! The longest frame of saving and loading many objects.

use bevy::prelude::{App, Component, Transform};
use pulse_bevy::prelude as on_bevy;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::Request;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::{Checked, frames_until, next_frame, run, slots_of};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = stopwatch)]
    fn start();

    /// Gives the milliseconds of the longest frame.
    #[wasm_bindgen(js_namespace = stopwatch)]
    fn stop() -> f64;
}

/// Three objects in ten have one, beside their pose.
#[derive(Component, Clone, Serialize, Deserialize, SaveData)]
#[save(class = "probe.Villager")]
struct Villager {
    name: String,
    health: f32,
    items: Vec<(u16, u32)>,
}

fn villager(number: u32) -> Option<Villager> {
    (number % 10 < 3).then(|| Villager {
        name: format!("Villager {number}"),
        health: (number % 100) as f32,
        items: (0..number % 8).map(|item| (item as u16, number * 31 + item)).collect(),
    })
}

fn place(number: u32) -> [f32; 3] {
    [(number as f32).sin() * 500.0, (number % 7) as f32, (number as f32).cos() * 500.0]
}

async fn longest_frame(work: impl Future<Output = Checked>) -> Checked<f64> {
    // The world has been built in this frame, and is first seen in the next.
    next_frame().await;
    next_frame().await;
    start();
    work.await?;
    next_frame().await;
    Ok(stop())
}

fn hecs_manager() -> Checked<SaveManager<Hecs>> {
    let builder = SaveManager::<Hecs>::builder().slots(slots_of("Frames on hecs")?);
    let builder = builder.part::<Villager>().batch_spawner("thing", |world, batch| {
        Ok(world.spawn_batch(batch.map(|saveable| (saveable, Pose::IDENTITY))).collect())
    });
    Ok(builder.build()?)
}

/// The longest frames of a manager's first save, and of a load into an empty world.
#[wasm_bindgen]
pub async fn frames_on_hecs(objects: u32) -> Checked<Vec<f64>> {
    async fn measure(world: &mut hecs::World, request: impl Into<Request>) -> Checked<f64> {
        let mut manager = hecs_manager()?;
        manager.tick(world);
        longest_frame(async {
            Ok(run(&mut manager, world, request).await.into_result().map(drop)?)
        })
        .await
    }
    let mut world = hecs::World::new();
    for number in 0..objects {
        let saveable = Saveable::spawned(SaveId::random(), "thing");
        let entity = world.spawn((saveable, Pose::from_translation(place(number))));
        if let Some(villager) = villager(number) {
            world.insert_one(entity, villager)?;
        }
    }
    let save = measure(&mut world, Save::slot("Slot")).await?;
    let mut loaded = hecs::World::new();
    let load = measure(&mut loaded, Load::slot("Slot")).await?;
    assert_eq!(loaded.query_mut::<&Pose>().into_iter().count(), objects as usize);
    Ok(vec![save, load])
}

fn bevy_app() -> Checked<App> {
    use on_bevy::SaveAppExt;
    let mut app = App::new();
    app.add_plugins(on_bevy::PulsePlugin::new(slots_of("Frames on Bevy")?))
        .save_component::<Villager>()
        .add_batch_spawner("thing", || Transform::IDENTITY);
    app.finish();
    app.cleanup();
    Ok(app)
}

/// The same in an app that has no other work.
#[wasm_bindgen]
pub async fn frames_on_bevy(objects: u32) -> Checked<Vec<f64>> {
    async fn measure(app: &mut App, request: on_bevy::SaveRequest) -> Checked<f64> {
        app.update();
        app.world_mut().write_message(request);
        let frame = || {
            app.update();
            (app.world().resource::<on_bevy::Saves>().status() == Status::Idle).then_some(Ok(()))
        };
        longest_frame(frames_until(frame)).await
    }
    let mut app = bevy_app()?;
    for number in 0..objects {
        let saveable = on_bevy::Saveable::spawned(SaveId::random(), "thing");
        let transform = Transform::from_translation(place(number).into());
        let mut entity = app.world_mut().spawn((saveable, transform));
        if let Some(villager) = villager(number) {
            entity.insert(villager);
        }
    }
    let save = measure(&mut app, on_bevy::SaveRequest::save("Slot")).await?;
    let mut loaded = bevy_app()?;
    let load = measure(&mut loaded, on_bevy::SaveRequest::load("Slot")).await?;
    let world = loaded.world_mut();
    assert_eq!(world.query::<&Transform>().iter(world).count(), objects as usize);
    Ok(vec![save, load])
}
