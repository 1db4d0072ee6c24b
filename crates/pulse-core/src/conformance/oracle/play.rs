//! One run of random play: its frames, and the comparison with the reference.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;

use super::level::{Controls, PLACES, Place, Quest, build, launch, place_named};
use super::reference::{Looks, Reference};
use super::requests::Asked;
use crate::conformance::game::Game;
use crate::conformance::{Object, Rig};
use crate::{Checkpoint, Host, ProblemKind, Report, SaveGame, SaveId, Status, Task};

pub(super) struct Play<R: Rig> {
    pub(super) game: Game<R>,
    pub(super) controls: Controls,
    pub(super) reference: Reference,
    /// The places that the game wants in the world.
    pub(super) loaded: BTreeSet<Place>,
    /// Those among them whose objects have not been given their state yet.
    pub(super) just_built: BTreeSet<Place>,
    /// A scope that the game has captured, and despawns a little each frame.
    pub(super) slow_teardown: Option<&'static str>,
    /// Whether the game has changed who is in the world since the manager last looked.
    pub(super) has_unseen_changes: bool,
    /// The requests that have not ended, in order.
    pub(super) asked: VecDeque<Asked>,
    pub(super) saves: Vec<(SaveGame, Reference)>,
    /// Every checkpoint that this run has made, whether or not the manager still has it.
    pub(super) checkpoints: BTreeMap<Checkpoint, Reference>,
    pub(super) rng: Rng,
    pub(super) log: Vec<String>,
    seed: u64,
}

/// A failed check shows how the game came to it.
impl<R: Rig> Drop for Play<R> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}\nPULSE_SEED={}", self.log.join("\n"), self.seed);
        }
    }
}

impl<R: Rig> Play<R> {
    pub(super) fn new(seed: u64) -> Self {
        let controls = Controls { is_editor: seed.is_multiple_of(4), ..Controls::default() };
        let mut this = Self {
            game: launch(&controls),
            controls,
            reference: Reference::fresh(R::HAS_ACTORS),
            loaded: BTreeSet::new(),
            just_built: BTreeSet::new(),
            slow_teardown: None,
            has_unseen_changes: false,
            asked: VecDeque::new(),
            saves: Vec::new(),
            checkpoints: BTreeMap::new(),
            rng: Rng::with_seed(seed),
            log: Vec::new(),
            seed,
        };
        this.build_some_places();
        this.frame();
        this
    }

    pub(super) fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    /// Builds a level in an empty world.
    pub(super) fn build_some_places(&mut self) {
        self.loaded = PLACES.into_iter().filter(|it| it.is_none() || self.rng.bool()).collect();
        self.just_built = self.loaded.clone();
        for place in &self.loaded {
            build::<R>(&mut self.game.world, *place);
        }
        self.log.push(format!("build {:?}", self.loaded));
    }

    /// Does one thing, and lets some frames pass, or none.
    pub(super) fn step(&mut self) {
        match self.rng.u32(..20) {
            0..11 => self.act_on_an_object(),
            11..15 => self.stream(),
            _ => self.ask_for_something(),
        }
        let frames = match self.rng.u32(..8) {
            0..3 => 0,
            3..6 => 1,
            _ if self.asked.is_empty() => 1,
            _ => self.rng.u32(..60),
        };
        for _ in 0..frames {
            self.frame();
        }
    }

    pub(super) fn frame(&mut self) {
        self.go_on_with_teardown();
        if !self.one_in(3) {
            let tasks = std::mem::take(&mut *self.controls.tasks.lock().unwrap());
            tasks.into_iter().for_each(Task::run);
        }
        self.expect_captures();
        let ended = self.game.tick();
        self.has_unseen_changes = false;
        self.note_frame();
        for finished in ended {
            self.check_problems(finished.report());
            self.handle_end(finished);
        }
        if !self.is_replacing_the_game() {
            self.just_built.clear();
            self.reference.visit(&self.loaded);
        }
        if self.game.manager.status() == Status::Idle && self.slow_teardown.is_none() {
            self.compare();
        }
    }

    fn note_frame(&mut self) {
        let progress = self.game.manager.progress().map(|it| (it.phase, it.fraction));
        if self.log.last().is_some_and(|line| line.starts_with("  frames")) {
            self.log.pop();
        }
        self.log.push(format!("  frames until {progress:?}"));
    }

    /// Runs frames until nothing is under way.
    pub(super) fn wind_down(&mut self) {
        for _ in 0..100_000 {
            self.frame();
            if self.asked.is_empty() && self.slow_teardown.is_none() {
                return;
            }
        }
        panic!("a request never ends");
    }

    /// The play does nothing that Pulse should complain of, but to let links dangle and to give
    /// loads no peace.
    pub(super) fn check_problems(&self, report: &Report) {
        for problem in report.problems() {
            let is_expected = problem.kind() == ProblemKind::DanglingReference
                || problem.kind() == ProblemKind::Other;
            assert!(is_expected, "{problem:?}");
        }
    }

    pub(super) fn quest(&mut self) -> &mut Quest<R> {
        self.game.manager.static_model_mut("quest").expect("the play registers it")
    }

    /// The saveable objects in the world but for the roots of scopes, by id.
    pub(super) fn objects(&self) -> Vec<(SaveId, Object<R>)> {
        let mut all = Vec::new();
        R::Host::each_saveable(&self.game.world, |object, saveable| {
            if !saveable.is_scope_root() {
                all.push((saveable.id(), object));
            }
        });
        all.sort_by_key(|(id, _)| *id);
        all
    }

    pub(super) fn id_of(&self, object: Object<R>) -> Option<SaveId> {
        R::Host::saveable(&self.game.world, object).map(|saveable| saveable.id())
    }

    fn looks(&self, object: Object<R>) -> Looks {
        let world = &self.game.world;
        let children = R::Host::children(world, object);
        Looks {
            count: self.game.number::<R::Count>(object),
            gold: self.game.number::<R::Gold>(object),
            position: R::position(world, object),
            link: self.game.link(object).map(|target| self.id_of(target)),
            parent: R::Host::parent(world, object).and_then(|parent| self.id_of(parent)),
            children: children.into_iter().filter_map(|child| self.id_of(child)).collect(),
            scope: self.game.scope(object).and_then(|scope| place_named(scope.as_str())),
        }
    }

    fn compare(&mut self) {
        let mut found = BTreeMap::new();
        for (id, object) in self.objects() {
            assert!(found.insert(id, self.looks(object)).is_none(), "{id} is there twice");
        }
        let live = self.reference.live_ids(&self.loaded);
        for id in &live {
            let thing = self.reference.get(*id);
            assert!(found.contains_key(id), "{id} is missing: {thing:?}");
        }
        for (id, looks) in &found {
            let thing = self.reference.get(*id);
            assert!(live.contains(id), "{id} should not be there: {thing:?}");
            assert_eq!(*looks, self.reference.looks(*id, &live, looks), "{id}: {thing:?}");
        }
        let expected = self.reference.quest;
        assert_eq!(self.quest().stage, expected, "the static model");
    }
}
