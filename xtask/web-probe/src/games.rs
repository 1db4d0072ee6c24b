//! Games on hecs, on plain data, and with Mova alone.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hecs::World;
use mova_hecs::prelude::*;
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::{Checked, frames_until, next_frame, run, slots_of};

struct Chest {
    gold: u32,
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "probe.Chest")]
struct ChestModel {
    gold: u32,
}

impl SaveModel for ChestModel {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.gold = cx.get::<Chest>()?.gold;
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        cx.get_mut::<Chest>()?.gold = self.gold;
        Ok(Step::Done)
    }
}

#[save_model_factory(object = Chest, model = ChestModel)]
struct Chests;

fn game_with_a_chest(title: &str, gold: u32) -> Checked<(SaveManager<Hecs>, World, hecs::Entity)> {
    let mut world = World::new();
    let chest = world.spawn((Saveable::named("chest"), Chest { gold }));
    let builder = SaveManager::builder().slots(slots_of(title)?);
    Ok((builder.settings_text("max_stored_reports = 3").build()?, world, chest))
}

/// The gold in the chest after Continue.
#[wasm_bindgen]
pub async fn saved_gold(title: String) -> Checked<u32> {
    let (mut manager, mut world, chest) = game_with_a_chest(&title, 0)?;
    let report = run(&mut manager, &mut world, Load::latest()).await.into_result()?;
    assert!(report.problems().is_empty(), "{report}");
    Ok(world.get::<&Chest>(chest)?.gold)
}

#[wasm_bindgen]
pub async fn hecs_saves_through_a_linked_factory() -> Checked {
    let (mut manager, mut world, _) = game_with_a_chest("Hecs", 12)?;
    let report = run(&mut manager, &mut world, Save::slot("Slot")).await.into_result()?;
    assert!(report.total_time() > Duration::ZERO);
    assert_eq!(saved_gold("Hecs".into()).await?, 12);
    assert_ne!(SaveId::random(), SaveId::random());
    Ok(())
}

#[wasm_bindgen]
pub async fn saves_outlive_their_manager() -> Checked {
    let (mut manager, mut world, chest) = game_with_a_chest("Quit", 1)?;
    manager.start(Save::slot("Slot"));
    manager.tick(&mut world);
    world.get::<&mut Chest>(chest)?.gold = 2;
    manager.start(Save::slot("Slot"));
    manager.finish(&mut world);
    let slots = manager.slots().expect("it was given some").clone();
    drop(manager);
    frames_until(|| (slots.change_count() == 2).then_some(())).await;
    assert_eq!(saved_gold("Quit".into()).await?, 2);
    Ok(())
}

/// Begins a game that is saved only when its page is hidden.
#[wasm_bindgen]
pub async fn save_when_hidden(title: String, gold: u32) -> Checked {
    let (mut manager, mut world, chest) = game_with_a_chest(&title, 0)?;
    // The first visit finds no save.
    let _ = run(&mut manager, &mut world, Load::latest()).await;
    world.get::<&mut Chest>(chest)?.gold = gold;
    let game = Rc::new(RefCell::new((manager, world)));
    page::on_hidden(move || {
        let (manager, world) = &mut *game.borrow_mut();
        manager.start(Save::autosave("Autosave ", 3));
        manager.tick(world);
    });
    Ok(())
}

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "probe.Farm", version = 1)]
struct OldFarm {
    days: u32,
}

#[derive(Clone, Default, Serialize, Deserialize, SaveData)]
#[save(class = "probe.Farm", version = 2)]
struct Farm {
    hours: u32,
}

#[save_migration]
fn count_hours(old: OldFarm) -> Farm {
    Farm { hours: old.days * 24 }
}

#[wasm_bindgen]
pub async fn plain_data_takes_a_linked_migration() -> Checked {
    let slots = slots_of("Plain")?;
    let mut old = SaveGame::new();
    old.insert("farm", &OldFarm { days: 2 })?;
    slots.nonblocking().write("Slot", &old).await?;

    let mut saver = Saver::<Farm>::new(slots.clone())?;
    saver.start_load(Load::latest());
    let farm = frames_until(|| saver.tick().pop()).await.into_value()?.expect("a save");
    assert_eq!(farm.hours, 48);

    // This game never ticks.
    let changes = slots.change_count();
    saver.autosave(Farm { hours: 49 });
    saver.autosave(Farm { hours: 50 });
    frames_until(|| (slots.change_count() == changes + 2).then_some(())).await;
    let latest = slots.nonblocking().read_latest().await?.expect("a save");
    assert_eq!(latest.game().get::<Farm>("probe.Farm")?.map(|farm| farm.hours), Some(50));
    Ok(())
}

/// Gives the door and its leaf.
fn build_door(world: &mut World) -> Checked<(hecs::Entity, hecs::Entity)> {
    let door = world.spawn((Pose::IDENTITY,));
    let leaf = world.spawn((Name::new("Leaf"), Pose::IDENTITY));
    set_parent(world, leaf, Some(door))?;
    let definition = presets::hinged_door("Leaf", 90.0, 1.0).build()?;
    HecsStage::new(world).begin_play(door, SaveId::from_name("door"), &definition)?;
    Ok((door, leaf))
}

#[wasm_bindgen]
pub async fn mova_saves_by_itself() -> Checked {
    let slots = slots_of("Mova")?;
    let mut world = World::new();
    let (door, leaf) = build_door(&mut world)?;
    let mut stage = HecsStage::new(&mut world);
    stage.press(door)?;
    stage.tick(Duration::from_millis(400));
    let mut saving = start_interactive_save(&mut stage, &slots, None);
    stage.tick(Duration::from_millis(100));
    frames_until(|| saving.take()).await?;

    let mut later_world = World::new();
    let (_, later_leaf) = build_door(&mut later_world)?;
    let mut stage = HecsStage::new(&mut later_world);
    start_interactive_load(&slots, None).await?.expect("a save").restore(&mut stage);
    stage.tick(Duration::from_millis(100));
    let pose = *later_world.get::<&Pose>(later_leaf)?;
    assert_eq!(pose, *world.get::<&Pose>(leaf)?);
    assert_ne!(pose, Pose::IDENTITY);
    Ok(())
}

#[wasm_bindgen]
pub async fn blocking_calls_name_the_call_to_use() -> Checked {
    fn names<T>(advice: &str, result: Result<T, impl std::fmt::Display>) {
        let message = result.err().expect("it cannot work here").to_string();
        assert!(message.contains(advice), "{message}");
    }
    let (mut manager, mut world, _) = game_with_a_chest("Blocking", 1)?;
    let slots = slots_of("Blocking")?;
    names("Slots::for_game", Slots::open("saves"));
    names("in_background", slots.write("Slot", &SaveGame::new()));
    names("`start` and `tick`", manager.save_slot(&mut world, "Slot"));
    names("`start_load`", Saver::<Farm>::new(slots.clone())?.load_latest());
    names("settings_text", SaveManager::<Hecs>::builder().settings_file("pulse.toml").build());
    let mut stage = HecsStage::new(&mut world);
    names("start_interactive_save", save_interactive_game(&mut stage, &slots, None));
    names("start_interactive_load", load_interactive_game(&mut stage, &slots, None));
    next_frame().await;
    assert!(slots.nonblocking().list().await?.is_empty());

    // Those that need no database work as they do anywhere.
    let game = manager.save_game(&mut world)?;
    manager.load_game(&mut world, &game)?;
    Slots::in_memory().write("Slot", &game)?;
    Ok(())
}
