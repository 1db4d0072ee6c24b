//! Other save libraries, each with its fastest settings. Neither syncs its file.

use std::fs;
use std::path::{Path, PathBuf};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use moonshine_save::load::LoadCommand;
use moonshine_save::prelude::{LoadWorld, SaveWorld};
use moonshine_save::save::SaveCommand;

use crate::contestant::Engine;
use crate::floor::{self, Rows};
use crate::meter::{Cost, Meter};
use crate::on_bevy::{self, Friend, Merchant};
use crate::on_hecs::OnHecs;
use crate::village::{Activity, Called, Health, Id, Inventory, Object, Village};
use crate::{Contestant, Result};

pub(crate) struct Moonshine {
    world: World,
    file: PathBuf,
}

/// Only what must be saved is registered, so it does not write what Bevy derives from that.
fn empty_world() -> World {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default()));
    app.insert_resource(AppTypeRegistry::default());
    app.register_type::<(Id, Transform, Visibility, Merchant)>();
    app.register_type::<(Called, Health, Activity, Inventory, Friend)>();
    std::mem::take(app.world_mut())
}

impl Moonshine {
    pub(crate) fn new(village: &Village, folder: &Path) -> Self {
        Self {
            world: on_bevy::build::<Id>(village, empty_world()),
            file: folder.join("village.ron"),
        }
    }
}

impl Contestant for Moonshine {
    fn save(&mut self) -> Result<Cost> {
        let meter = Meter::start();
        SaveCommand(SaveWorld::<With<Id>>::into_file(&self.file)).apply(&mut self.world)?;
        Ok(meter.stop(()))
    }

    fn load(&mut self) -> Result<(Cost, Vec<Object>)> {
        let mut world = empty_world();
        let meter = Meter::start();
        LoadCommand(LoadWorld::default_from_file(&self.file)).apply(&mut world)?;
        Ok((meter.stop(()), on_bevy::objects::<Id>(&mut world)))
    }

    fn file(&self) -> &Path {
        &self.file
    }
}

/// It works on the floor's rows, and touches no world.
pub(crate) struct Savefile {
    rows: Rows,
    file: PathBuf,
}

impl Savefile {
    pub(crate) fn new(village: &Village, folder: &Path) -> Result<Self> {
        let raw = floor::encode(&OnHecs::gather(&mut OnHecs::floor_world(village)))?;
        Ok(Self { rows: floor::decode(&raw)?, file: folder.join("village.bin") })
    }
}

impl Contestant for Savefile {
    fn save(&mut self) -> Result<Cost> {
        // Some file systems flush a file that is truncated and written again.
        _ = fs::remove_file(&self.file);
        let meter = Meter::start();
        savefile::save_file(&self.file, 0, &self.rows)?;
        Ok(meter.stop(()))
    }

    fn load(&mut self) -> Result<(Cost, Vec<Object>)> {
        let meter = Meter::start();
        let rows: Rows = savefile::load_file(&self.file, 0)?;
        let cost = meter.stop(());
        let mut world = hecs::World::new();
        OnHecs::scatter(rows, &mut world)?;
        Ok((cost, OnHecs::floor_objects(&mut world)))
    }

    fn file(&self) -> &Path {
        &self.file
    }
}
