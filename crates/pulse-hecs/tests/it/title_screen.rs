//! Saves that are asked for before the game has begun.

use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::player::Run;

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "title_screen.Story")]
struct Story {
    chapter: u32,
}

impl SaveModel for Story {
    type Host = Hecs;

    fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Ok(Step::Done)
    }
}

/// A game that has just been started, and has no objects.
fn launch(slots: &Slots) -> Run {
    let mut run = Run::with(slots.clone(), SaveManager::builder().static_model::<Story>("story"));
    run.world.clear();
    run
}

fn story(run: &mut Run) -> &mut Story {
    run.manager.static_model_mut("story").unwrap()
}

fn refusal(run: &mut Run, save: Save) -> Option<SaveErrorKind> {
    run.manager.run(&mut run.world, save).error().map(SaveError::kind)
}

#[test]
fn saves_of_an_empty_world_do_not_replace_the_players_game() {
    let slots = Slots::in_memory();
    Run::on(slots.clone()).save(900, Save::autosave("Auto", 3));

    let mut title = launch(&slots);
    for frame in 0..6 {
        story(&mut title).chapter = frame;
        assert_eq!(refusal(&mut title, Save::autosave("Auto", 3)), Some(SaveErrorKind::NotBegun));
        assert_eq!(refusal(&mut title, Save::slot("Auto1")), Some(SaveErrorKind::NotBegun));
    }
    assert_eq!(refusal(&mut title, Save::slot("Unused")), None);

    let mut run = Run::on(slots);
    run.load(Load::latest()).into_result().unwrap();
    assert_eq!(run.gold(), 900);
}

#[test]
fn a_game_with_no_objects_begins_when_a_static_model_changes() {
    let slots = Slots::in_memory();
    let mut first = launch(&slots);
    story(&mut first).chapter = 9;
    assert_eq!(refusal(&mut first, Save::autosave("Auto", 3)), None);

    let mut second = launch(&slots);
    assert_eq!(refusal(&mut second, Save::autosave("Auto", 3)), Some(SaveErrorKind::NotBegun));
    story(&mut second).chapter = 1;
    assert_eq!(refusal(&mut second, Save::autosave("Auto", 3)), None);

    let mut third = launch(&slots);
    third.load(Load::latest()).into_result().unwrap();
    assert_eq!(story(&mut third).chapter, 1);
}

#[test]
fn a_new_game_may_take_a_used_slot_at_once() {
    let slots = Slots::in_memory();
    Run::on(slots.clone()).save(900, Save::slot("Slot1"));

    let mut title = launch(&slots);
    title.load(Load::new_game()).into_result().unwrap();
    for _ in 0..2 {
        assert_eq!(refusal(&mut title, Save::slot("Slot1")), None);
    }
    assert!(Run::on(slots).gold_in_files("Slot1").contains(&900));
}
