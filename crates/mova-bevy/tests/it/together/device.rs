//! One device, and what its player does.

use std::{collections::BTreeMap, mem, time::Duration};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::prelude::*;
use bevy_time::TimeUpdateStrategy;
use fastrand::Rng;
use futures_lite::future::block_on;
use mova_bevy::prelude::*;
use pulse_bevy::{prelude::*, pulse_core::Request};
use pulse_store::{Encryption, Key};

use super::{
    Asked, Household,
    game::{self, Build, Chest, Coin, Door, Gold, Journey, Lever, Pence, Rat, Root, Screen},
    game::{QUARTER, all, only},
    reference::{LEVELS, Reference},
    storage::Disk,
};

const SLOTS: [&str; 2] = ["Quick", "Other"];

/// How each request has ended.
#[derive(Resource, Default)]
struct Answers(Vec<Result<(), Failure>>);

#[derive(Debug)]
struct Failure {
    kind: SaveErrorKind,
    message: String,
}

pub(super) struct Device {
    number: usize,
    rng: Rng,
    build: Build,
    disk: Disk,
    slots: Slots,
    app: App,
    /// `None` on the title screen.
    game: Option<Reference>,
    /// The checkpoints up to the current one.
    checkpoints: Vec<Reference>,
    /// The save that each slot is known to hold, which a sync or a crash makes unknown.
    in_slot: BTreeMap<&'static str, usize>,
    /// The last save that was confirmed here, if no sync has come since.
    last_save: Option<usize>,
    has_saved: bool,
}

impl Device {
    pub(super) fn new(number: usize, mut rng: Rng, home: &Household) -> Self {
        let disk = Disk { is_slow: rng.bool(), ..Disk::default() };
        let mut device = Self {
            number,
            rng,
            build: Build::First,
            disk,
            slots: Slots::in_memory(),
            app: App::new(),
            game: None,
            checkpoints: Vec::new(),
            in_slot: BTreeMap::new(),
            last_save: None,
            has_saved: false,
        };
        device.restart(home);
        device
    }

    fn restart(&mut self, home: &Household) {
        // The old app ends first, as a process would.
        self.app = App::new();
        self.slots =
            Slots::new(self.disk.clone()).with_device_id(&format!("device {}", self.number));
        if home.is_encrypted {
            let [old, new] = ["1", "2"].map(|digit| digit.repeat(64).parse::<Key>().unwrap());
            self.slots = self.slots.clone().with_encryption(match self.build {
                Build::First => Encryption::new(old),
                Build::Patched => Encryption::new(new).with_older_key(old),
            });
        }
        self.app = game::launch(self.build, self.slots.clone(), &mut self.rng);
        self.app
            .init_resource::<Answers>()
            .add_observer(|_: On<Saved>, all: ResMut<Answers>| succeed(all))
            .add_observer(|_: On<Loaded>, all: ResMut<Answers>| succeed(all))
            .add_observer(|_: On<Checkpointed>, all: ResMut<Answers>| succeed(all))
            .add_observer(|_: On<Rewound>, all: ResMut<Answers>| succeed(all))
            .add_observer(|it: On<SaveFailed>, all: ResMut<Answers>| fail(it.error(), all))
            .add_observer(|it: On<LoadFailed>, all: ResMut<Answers>| fail(it.error(), all));
        self.app.update();
        self.game = None;
        self.checkpoints.clear();
    }

    pub(super) fn step(&mut self, home: &mut Household) {
        let slot = SLOTS[self.rng.usize(..SLOTS.len())];
        let choice = self.rng.u32(..if self.game.is_some() { 60 } else { 12 });
        match choice {
            0..4 => self.load(None, home),
            4..6 => self.load(Some(slot), home),
            6 => self.new_game(home),
            7..10 => self.sync(home),
            10..12 => self.rewind(home),
            12 => self.quit_to_title(home),
            13 => {
                if self.rng.bool() {
                    self.build = Build::Patched;
                    home.has_patched_device = true;
                }
                self.note(home, format!("restart as {:?}", self.build));
                self.restart(home);
            }
            14..21 => self.save(slot, home),
            21..26 => self.make_checkpoint(home),
            26..28 => self.rewind(home),
            _ => self.play(home),
        }
        self.compare();
    }

    pub(super) fn visit_every_level(&mut self, home: &mut Household) {
        for level in (0..LEVELS).filter(|_| self.game.is_some()).collect::<Vec<_>>() {
            self.travel(level, home);
            self.wait(1, home);
        }
    }

    fn note(&self, home: &mut Household, what: impl std::fmt::Display) {
        home.log.push(format!("device {}: {what}", self.number));
    }

    fn compare(&mut self) {
        for _ in 0..3 {
            self.app.update();
        }
        let world = self.app.world_mut();
        let screen = **world.resource::<State<Screen>>();
        let Some(game) = &mut self.game else { return assert_eq!(screen, Screen::Title) };
        assert_eq!((screen, world.resource::<Journey>().at), (Screen::Playing, game.at));
        assert_eq!(game::look(world), *game.here());
    }

    fn play(&mut self, home: &mut Household) {
        let choice = self.rng.u32(..16);
        let level = self.rng.usize(..LEVELS);
        let quarters = self.rng.u32(1..7);
        let (Some(game), world) = (&mut self.game, self.app.world_mut()) else { return };
        let here = game.here();
        let what = match choice {
            0..4 => return self.travel(level, home),
            4..9 => return self.wait(quarters, home),
            9..11 => {
                let lever = only::<Lever>(world);
                world.mova().press(lever).unwrap();
                here.is_lever_moving = true;
                "pull the lever"
            }
            11 => {
                let door = only::<Door>(world);
                here.is_door_locked = !here.is_door_locked;
                world.mova().set_locked(door, here.is_door_locked).unwrap();
                "turn the key"
            }
            12 => {
                for coin in all::<Coin>(world) {
                    world.despawn(coin);
                }
                here.is_coin_taken = true;
                "take the coin"
            }
            13 => {
                let chest = only::<Chest>(world);
                here.gold_in_chest += 1;
                match self.build {
                    Build::First => world.get_mut::<Gold>(chest).unwrap().0 += 1,
                    Build::Patched => world.get_mut::<Pence>(chest).unwrap().0 += 100,
                }
                "fill the chest"
            }
            14 if here.rats > 0 => {
                let rat = all::<Rat>(world)[0];
                world.despawn(rat);
                here.rats -= 1;
                "kill a rat"
            }
            _ => {
                let root = only::<Root>(world);
                world.spawn((Rat, ChildOf(root)));
                here.rats += 1;
                "a rat appears"
            }
        };
        self.note(home, what);
    }

    fn travel(&mut self, level: usize, home: &mut Household) {
        self.note(home, format!("go to level {level}"));
        self.app.world_mut().resource_mut::<Journey>().at = level;
        self.game.as_mut().unwrap().at = level;
        self.compare();
    }

    /// Only here does time pass, so that the reference need not count the frames of a load.
    fn wait(&mut self, quarters: u32, home: &mut Household) {
        self.note(home, format!("wait {quarters}"));
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(QUARTER));
        for _ in 0..quarters {
            self.app.update();
            self.game.as_mut().unwrap().pass_a_quarter_second();
        }
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        self.compare();
    }

    fn ask(&mut self, request: impl Into<Request>) {
        self.app.world_mut().write_message(SaveRequest::new(request));
        self.app.update();
    }

    fn answer(&mut self, home: &mut Household) -> Result<(), Failure> {
        for _ in 0..5000 {
            let mut answers = mem::take(&mut self.app.world_mut().resource_mut::<Answers>().0);
            if let Some(answer) = answers.pop() {
                assert!(answers.is_empty(), "one request has had several answers");
                if let Err(error) = &answer {
                    self.note(home, format!("  {error:?}"));
                }
                return answer;
            }
            self.app.update();
        }
        panic!("a request has had no answer");
    }

    /// Only a device that has yet to get the patch may be refused, and only for what the other has saved.
    fn expect_refusal(&self, error: &Failure, home: &mut Household) {
        assert!(self.build == Build::First && home.has_patched_device, "{}", error.message);
        home.tally.refusals += 1;
    }

    fn save(&mut self, slot: &'static str, home: &mut Household) {
        let number = home.saves.len();
        self.note(home, format!("save {number} to {slot}"));
        let game = self.game.clone().unwrap();
        home.saves.push(Asked {
            device: self.number,
            game,
            is_patched: self.build == Build::Patched,
        });
        self.app.world_mut().resource_mut::<Journey>().save_number = number;
        self.ask(Save::slot(slot));
        match self.rng.u32(..10) {
            0 => {
                self.note(home, "the game ends during the save");
                self.in_slot.remove(slot);
                self.last_save = None;
                return self.restart(home);
            }
            1..4 => self.play(home),
            4 => self.quit_to_title(home),
            _ => {}
        }
        match self.answer(home) {
            Ok(()) => {
                self.in_slot.insert(slot, number);
                self.last_save = Some(number);
                self.has_saved = true;
                home.tally.saves += 1;
            }
            Err(error) => self.expect_refusal(&error, home),
        }
    }

    /// With no slot, this is Continue.
    fn load(&mut self, slot: Option<&'static str>, home: &mut Household) {
        self.note(home, format!("load {slot:?}"));
        let conflicts = block_on(self.slots.nonblocking().conflicts()).unwrap_or_default();
        let expected = slot.map_or(self.last_save, |slot| self.in_slot.get(slot).copied());
        self.ask(slot.map_or_else(Load::latest, Load::slot));
        match self.answer(home) {
            Ok(()) => {
                let number = self.app.world().resource::<Journey>().save_number;
                self.note(home, format!("  save {number}, with {} conflicts", conflicts.len()));
                let save = &home.saves[number];
                assert!(!save.is_patched || self.build == Build::Patched, "it is too new");
                let is_other_side = !conflicts.is_empty() && save.device != self.number;
                assert!(
                    expected.is_none_or(|it| it == number) || is_other_side,
                    "not {expected:?}"
                );
                self.game = Some(save.game.clone());
                self.checkpoints.clear();
                home.tally.loads += 1;
                home.tally.patched_loads +=
                    u64::from(self.build == Build::Patched && !save.is_patched);
                home.tally.conflicts += conflicts.len() as u64;
            }
            Err(error) if error.kind == SaveErrorKind::NoSave => {
                assert!(
                    expected.is_none() && (slot.is_some() || !self.has_saved),
                    "{}",
                    error.message
                );
            }
            Err(error) => self.expect_refusal(&error, home),
        }
    }

    fn new_game(&mut self, home: &mut Household) {
        self.note(home, "new game");
        self.ask(Load::new_game());
        self.answer(home).unwrap();
        self.game = Some(Reference::default());
        self.checkpoints.clear();
    }

    fn quit_to_title(&mut self, home: &mut Household) {
        self.note(home, "quit to the title");
        self.app.world_mut().resource_mut::<NextState<Screen>>().set(Screen::Title);
        self.game = None;
    }

    fn make_checkpoint(&mut self, home: &mut Household) {
        self.note(home, "checkpoint");
        self.ask(Save::checkpoint());
        self.answer(home).unwrap();
        self.checkpoints.extend(self.game.clone());
    }

    fn rewind(&mut self, home: &mut Household) {
        let Some(steps) = self.rng.choice(0..self.checkpoints.len()) else { return };
        self.note(home, format!("go back {steps}"));
        self.ask(Load::back(steps));
        self.answer(home).unwrap();
        self.checkpoints.truncate(self.checkpoints.len() - steps);
        self.game = self.checkpoints.last().cloned();
        home.tally.rewinds += 1;
    }

    fn sync(&mut self, home: &mut Household) {
        self.note(home, "sync");
        block_on(self.slots.nonblocking().sync_with(&home.cloud)).unwrap();
        self.in_slot.clear();
        self.last_save = None;
    }
}

fn succeed(mut answers: ResMut<Answers>) {
    answers.0.push(Ok(()));
}

fn fail(error: &SaveError, mut answers: ResMut<Answers>) {
    answers.0.push(Err(Failure { kind: error.kind(), message: error.to_string() }));
}
