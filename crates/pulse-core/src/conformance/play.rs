//! Random play, compared after every step with a simple reference.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use super::game::{Game, builder, make};
use super::reference::{KINDS, Looks, PLACES, Place, Reference, level};
use super::{Rig, World};
use crate::{Access, Host, Load, Request, Save, SaveGame, SaveId, Saveable};

pub fn random_play_never_differs_from_a_simple_reference<R: Rig>() {
    check_seeds::<R>(60..100);
}

/// Plays one game for each seed: spawns, changes, destructions, moves, scope changes, saves, loads
/// into a fresh world, quickloads and resets.
pub fn check_seeds<R: Rig>(seeds: Range<u64>) {
    for seed in seeds {
        let mut play = Play::<R>::new(seed);
        for _ in 0..120 {
            play.step();
            let (expected, found) = (play.reference.view(&play.loaded), play.view());
            let ids = BTreeSet::from_iter(expected.keys().chain(found.keys()));
            for id in ids {
                assert_eq!(found.get(id), expected.get(id), "{id}, seed {seed}: {:#?}", play.log);
            }
        }
    }
}

struct Play<R: Rig> {
    game: Game<R>,
    reference: Reference,
    loaded: BTreeSet<Place>,
    saves: Vec<(SaveGame, Reference)>,
    random: u64,
    log: Vec<String>,
}

fn build<R: Rig>(world: &mut World<R>, place: Place) {
    place.map(|scope| R::spawn(world, Some(Saveable::scope_root(scope))));
    level(place).for_each(|(saveable, _)| _ = make::<R>(world, saveable));
}

fn place_named(name: &str) -> Place {
    PLACES.into_iter().find(|place| *place == Some(name)).flatten()
}

fn new_game<R: Rig>() -> Game<R> {
    // With no time at all, a load that is driven by ticks stops after every step of its work.
    let builder = builder::<R>().frame_budget(Some(Duration::ZERO));
    let builder = builder.rebuild_scopes(|world, it| {
        build::<R>(world, place_named(it.as_str()));
        Ok(())
    });
    Game::with(builder.rebuild_unscoped(|world| {
        build::<R>(world, None);
        Ok(())
    }))
}

impl<R: Rig> Play<R> {
    fn new(seed: u64) -> Self {
        let (game, reference) = (new_game(), Reference::fresh(R::HAS_ACTORS));
        let (loaded, saves, log) = Default::default();
        let mut this = Self { game, reference, loaded, saves, random: seed, log };
        this.build_some();
        this.game.tick();
        this
    }

    fn below(&mut self, end: usize) -> usize {
        self.random = self.random.wrapping_add(1);
        (SaveId::from_u128(self.random.into()).child(&self.log.len().to_string()).as_u128()
            % end as u128) as usize
    }

    fn pick<T: Copy>(&mut self, from: impl IntoIterator<Item = T>) -> Option<T> {
        let from = Vec::from_iter(from);
        (!from.is_empty()).then(|| from[self.below(from.len())])
    }

    fn build_some(&mut self) {
        self.loaded = PLACES.into_iter().filter(|it| it.is_none() || self.below(2) == 0).collect();
        self.loaded.iter().for_each(|place| build::<R>(&mut self.game.world, *place));
    }

    fn step(&mut self) {
        let live = Vec::from_iter(self.reference.view(&self.loaded).into_keys());
        let (one, other) = (self.pick(live.clone()), self.pick(live));
        let place = self.pick(self.loaded.clone()).flatten();
        let action = match (self.below(24), one.zip(other)) {
            (0..2, _) => self.spawn(place),
            (2..5, _) => self.stream(),
            (5..8, _) => self.save(),
            (8..10, _) if !self.saves.is_empty() => self.load(false),
            (10, _) if !self.saves.is_empty() => self.load(true),
            (11, _) if self.below(4) == 0 => {
                self.game.tick();
                self.game.manager.reset_cached_models().unwrap();
                self.reference.reset(&self.loaded);
                "reset".to_owned()
            }
            (12..14, Some((id, _))) => self.destroy(id),
            (14..16, Some((id, _))) => self.carry(id, place),
            (16..18, Some((id, parent))) if R::HAS_ACTORS => self.hang(id, parent),
            (18..20, Some((id, target))) => {
                self.game.set_link(self.game.by_id(id), self.game.by_id(target));
                self.reference.looks(id).link = Some(Some(target));
                format!("link {id} to {target}")
            }
            (_, Some((id, _))) => self.change(id),
            _ => String::new(),
        };
        self.log.push(action);
        if self.below(2) == 0 {
            self.game.tick();
            self.log.push("tick".to_owned());
        }
    }

    fn spawn(&mut self, place: Place) -> String {
        let (id, kind) = (SaveId::from_name(&self.random.to_string()), KINDS[self.below(3)]);
        self.game.add(place.into_iter().fold(Saveable::spawned(id, kind), Saveable::in_scope));
        self.reference.add(id, kind, place);
        format!("spawn the {kind} {id} in {place:?}")
    }

    fn change(&mut self, id: SaveId) -> String {
        let (object, number, what) = (self.game.by_id(id), self.below(100) as u32, self.below(4));
        let (world, looks) = (&mut self.game.world, self.reference.looks(id));
        match what {
            0 if looks.gold.is_some() => {
                R::Host::insert(world, object, R::Gold::from(*looks.gold.insert(number)))
            }
            1 if R::HAS_ACTORS => {
                looks.position = number as f32;
                R::set_position(world, object, looks.position);
            }
            2 => {
                looks.count = None;
                <R::Host as Access<R::Count>>::remove(world, object);
            }
            _ => R::Host::insert(world, object, R::Count::from(*looks.count.insert(number))),
        }
        format!("change {id}")
    }

    fn destroy(&mut self, id: SaveId) -> String {
        // Only what the manager has seen in its scope can be missed.
        self.game.tick();
        let (scoped, object) = (self.reference.place(id).is_some(), self.game.by_id(id));
        let by_manager = !scoped || self.below(2) == 0;
        if by_manager {
            self.game.manager.destroy(&mut self.game.world, object).unwrap();
        }
        for object in self
            .reference
            .destroy(id)
            .into_iter()
            .flat_map(|id| self.game.all(id))
            .collect::<Vec<_>>()
        {
            R::Host::despawn(&mut self.game.world, object);
        }
        format!("destroy {id}, by the manager: {by_manager}")
    }

    fn carry(&mut self, id: SaveId, place: Place) -> String {
        let thing = &self.reference.things[&id];
        let is_free = thing.kind == "cart" || thing.looks.children.is_empty();
        if !is_free || thing.owner.is_some() || self.reference.parent(id).is_some() {
            return String::new();
        }
        self.game.move_to_scope(self.game.by_id(id), place);
        self.reference.looks(id).scope = place;
        format!("carry {id} to {place:?}")
    }

    fn hang(&mut self, id: SaveId, parent: SaveId) -> String {
        let reference = &mut self.reference;
        if reference.things[&id].owner.is_some() {
            return String::new();
        }
        let mut ancestors = std::iter::successors(Some(parent), |it| reference.parent(*it));
        let fits = ["thing", "chest"].contains(&reference.things[&parent].kind)
            && reference.place(id) == reference.place(parent)
            && ancestors.all(|ancestor| ancestor != id);
        let parent = fits.then_some(parent);
        reference.detach(id);
        parent.into_iter().for_each(|parent| reference.looks(parent).children.push(id));
        let objects = (self.game.by_id(id), parent.map(|parent| self.game.by_id(parent)));
        R::Host::set_parent(&mut self.game.world, objects.0, None);
        R::Host::set_parent(&mut self.game.world, objects.0, objects.1);
        format!("hang {id} under {parent:?}")
    }

    fn stream(&mut self) -> String {
        let place = PLACES[1 + self.below(3)];
        if self.loaded.remove(&place) {
            self.game.leave(place.unwrap());
            self.reference.leave(place);
            return format!("leave {place:?}");
        }
        self.loaded.insert(place);
        build::<R>(&mut self.game.world, place);
        self.game.tick();
        format!("enter {place:?}")
    }

    /// Runs a request by ticks or in one call.
    fn run(&mut self, request: impl Into<Request>) -> SaveGame {
        let finished = match self.below(2) {
            0 => self.game.manager.run(&mut self.game.world, request),
            _ => {
                let ticket = Some(self.game.manager.start(request));
                let mut ended = (0..10_000).flat_map(|_| self.game.tick());
                ended.find(|finished| finished.ticket() == ticket).expect("the request ends")
            }
        };
        finished.into_game().unwrap_or_else(|error| panic!("{error}: {:#?}", self.log))
    }

    fn save(&mut self) -> String {
        let bytes = self.run(Save::memory()).to_bytes().unwrap();
        self.saves.push((SaveGame::from_bytes(&bytes).unwrap(), self.reference.saved()));
        format!("save {}", self.saves.len() - 1)
    }

    fn load(&mut self, fresh: bool) -> String {
        let (number, new_manager, level_first) =
            (self.below(self.saves.len()), self.below(2) == 0, self.below(2) == 0);
        if fresh {
            self.game.world = R::world();
            if new_manager {
                self.game = new_game();
            }
            if level_first {
                self.build_some();
            }
        }
        let (save, reference) = self.saves[number].clone();
        self.run(Load::game(save));
        self.reference = reference;
        if fresh && !level_first {
            self.build_some();
            self.game.tick();
        }
        format!(
            "load {number}, fresh: {fresh}, new manager: {new_manager}, level first: {level_first}, {:?}",
            self.loaded
        )
    }

    fn view(&self) -> BTreeMap<SaveId, Looks> {
        let (game, mut view) = (&self.game, BTreeMap::new());
        let id_of = |object| R::Host::saveable(&game.world, object).map(|saveable| saveable.id());
        R::Host::each_saveable(&game.world, |object, saveable| {
            if saveable.is_scope_root() {
                return;
            }
            let looks = Looks {
                count: game.number::<R::Count>(object),
                gold: game.number::<R::Gold>(object),
                position: R::position(&game.world, object),
                link: game.link(object).map(id_of),
                children: R::Host::children(&game.world, object)
                    .into_iter()
                    .filter_map(id_of)
                    .collect(),
                scope: saveable.scope().and_then(|scope| place_named(scope.as_str())),
            };
            assert!(
                view.insert(saveable.id(), looks).is_none(),
                "{saveable} twice: {:#?}",
                self.log
            );
        });
        view
    }
}
