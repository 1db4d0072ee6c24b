//! The example game, with its buttons pressed at random, against a reference that knows no Pulse.

#[path = "../../examples/orchard/game.rs"]
mod game;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use game::{
    APPLES, Apple, AssetDelay, Basket, Button, Farmer, HEARTS, Level, Pause, Sapling, Screen,
};
use pulse_bevy::{prelude::*, pulse_core::Task};
use {
    bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_state::prelude::*, bevy_transform::prelude::*,
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Orchard {
    level: Level,
    steps: u32,
    stumbles: u32,
    /// By level.
    picked: [u32; 2],
    planted: [u32; 2],
}

/// Whether each load that has ended has succeeded.
#[derive(Resource, Default)]
struct Loads(Vec<bool>);

struct Player {
    app: App,
    slots: Slots,
    tasks: Arc<Mutex<Vec<Task>>>,
    /// The worker runs in one of this many frames.
    slowness: u32,
    rng: Rng,
    now: Orchard,
    latest: Option<Orchard>,
    quick: Option<Orchard>,
    /// What each load that is under way has to give, if it can succeed.
    awaited: VecDeque<Option<Orchard>>,
    log: Vec<Button>,
}

impl Player {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut this = Self {
            app: App::new(),
            slots: Slots::in_memory(),
            tasks: Arc::default(),
            slowness: [1, 8][rng.usize(..2)],
            rng,
            now: Orchard::default(),
            latest: None,
            quick: None,
            awaited: VecDeque::new(),
            log: Vec::new(),
        };
        this.launch();
        this
    }

    fn launch(&mut self) {
        let tasks = self.tasks.clone();
        let budget = self.rng.bool().then_some(Duration::ZERO);
        self.app = App::new();
        self.app.add_plugins(bevy_state::app::StatesPlugin).init_resource::<Loads>();
        game::add_to(&mut self.app, self.slots.clone());
        self.app
            .configure_saves(|it| {
                it.frame_budget(budget).worker(move |task| tasks.lock().unwrap().push(task))
            })
            .add_observer(|_: On<Loaded>, mut loads: ResMut<Loads>| loads.0.push(true))
            .add_observer(|_: On<LoadFailed>, mut loads: ResMut<Loads>| loads.0.push(false))
            .add_observer(|it: On<Loaded>| assert_eq!(it.report().problems(), []))
            .add_observer(|it: On<Saved>| assert_eq!(it.report().problems(), []))
            .add_observer(|it: On<Arrived>| assert_eq!(it.report().problems(), []))
            .add_observer(|it: On<SaveFailed>| assert_eq!(it.error().to_string(), ""));
        self.awaited.clear();
        self.frame();
    }

    fn screen(&self) -> Screen {
        **self.app.world().resource::<State<Screen>>()
    }

    fn pause(&self) -> Option<Pause> {
        self.app.world().get_resource::<State<Pause>>().map(|pause| **pause)
    }

    fn frame(&mut self) {
        if self.rng.u32(..self.slowness) == 0 {
            std::mem::take(&mut *self.tasks.lock().unwrap()).into_iter().for_each(Task::run);
        }
        if self.screen() != Screen::Loading {
            self.app.insert_resource(AssetDelay(self.rng.u32(..4)));
        }
        self.app.update();
        for has_succeeded in std::mem::take(&mut self.app.world_mut().resource_mut::<Loads>().0) {
            let awaited = self.awaited.pop_front().unwrap();
            assert_eq!(has_succeeded, awaited.is_some(), "{:?}", self.log);
            self.now = awaited.unwrap_or(self.now);
        }
    }

    /// Presses a button, and has the reference do what the screen makes of that.
    fn press(&mut self, button: Button) {
        let is_calm = self.awaited.is_empty();
        let is_in_menu = matches!(self.screen(), Screen::Title | Screen::GameOver);
        let is_running = self.pause() == Some(Pause::Off);

        let level = self.now.level as usize;
        match button {
            Button::Continue if is_in_menu && is_calm => self.awaited.push_back(self.latest),
            Button::NewGame if is_in_menu && is_calm => {
                self.awaited.push_back(Some(Orchard::default()))
            }
            Button::QuickLoad if self.screen() == Screen::Playing && is_calm => {
                self.awaited.push_back(self.quick);
            }
            Button::Close => return self.close(),
            // Whether a deed comes before or after the end of a load is up to the machine.
            _ if !is_calm => return,
            Button::Walk if is_running => self.now.steps += 1,
            Button::Pick if is_running => {
                self.now.picked[level] = APPLES.min(self.now.picked[level] + 1)
            }
            Button::Plant if is_running => self.now.planted[level] += 1,
            Button::Stumble if is_running => self.now.stumbles += 1,
            Button::Travel if is_running => self.now.level = [Level::Hill, Level::Meadow][level],
            Button::QuickSave if self.screen() == Screen::Playing => {
                self.quick = Some(self.now);
                self.latest = self.quick;
            }
            Button::SaveAndQuit if self.pause() == Some(Pause::On) => self.latest = Some(self.now),
            _ => {}
        }
        self.log.push(button);
        self.app.world_mut().write_message(button);
        self.frame();
    }

    fn close(&mut self) {
        // A load that is still queued behind a save leaves the game in play for now.
        while !self.awaited.is_empty() && self.screen() == Screen::Playing {
            self.frame();
        }
        if self.awaited.is_empty() && matches!(self.screen(), Screen::Playing | Screen::Loading) {
            self.latest = Some(self.now);
        }
        self.log.push(Button::Close);
        self.app.world_mut().write_message(Button::Close);
        self.tasks.lock().unwrap().clear();
        self.app.update();
        self.launch();
    }

    fn is_about_to_change_state(&self) -> bool {
        let world = self.app.world();
        !matches!(world.resource::<NextState<Screen>>(), NextState::Unchanged)
            || !matches!(world.resource::<NextState<Pause>>(), NextState::Unchanged)
    }

    fn compare(&mut self) {
        let world = self.app.world_mut();
        let apples = world.query::<&Apple>().iter(world).count() as u32;
        let saplings = world.query::<&Sapling>().iter(world).count() as u32;
        let mut farmers = world.query::<(&Farmer, &Transform)>();
        let farmers =
            Vec::from_iter(farmers.iter(world).map(|(it, at)| (it.hearts, at.translation.x)));
        let basket = world.resource::<Basket>().0;
        let level = **world.resource::<State<Level>>();
        if self.screen() != Screen::Playing {
            return assert_eq!((apples, saplings, farmers), (0, 0, vec![]), "{:?}", self.log);
        }
        let Orchard { steps, stumbles, picked, planted, .. } = self.now;
        let here = self.now.level as usize;
        assert_eq!(
            (level, apples, saplings, farmers, basket),
            (
                self.now.level,
                APPLES - picked[here],
                planted[here],
                vec![(HEARTS - stumbles, steps as f32)],
                picked.iter().sum()
            ),
            "{:?}",
            self.log
        );
    }
}

#[test]
fn the_example_game_keeps_to_a_reference_whatever_is_pressed() {
    use Button::*;
    let buttons = [
        Continue,
        Continue,
        NewGame,
        Walk,
        Pick,
        Plant,
        Stumble,
        Travel,
        Pause,
        QuickSave,
        QuickLoad,
        SaveAndQuit,
    ];
    let seeds = std::env::var("PULSE_SEEDS").map_or(20, |text| text.parse().unwrap());
    for seed in 0..seeds {
        let mut player = Player::new(seed);
        for _ in 0..300 {
            let button = player.rng.choice(buttons).unwrap();
            let closes = player.rng.u32(..40) == 0;
            player.press(if closes { Close } else { button });
            while player.is_about_to_change_state() || player.rng.u32(..3) == 0 {
                player.frame();
            }
            if player.awaited.is_empty() {
                player.compare();
            } else {
                player.frame();
                while player.is_about_to_change_state() {
                    player.frame();
                }
            }
        }
    }
}
