//! A game in play, with the three ways in which a manager can learn what comes and goes in it.

use fastrand::Rng;
use pulse_core::{Host, Request, SaveManager, Saveable, Scope, Slots};

use crate::Result;
use crate::contestant::{Engine, World};
use crate::pulse::all_without_problems;
use crate::stalls::play;
use crate::village::{Kind, Mark, Object, Village};

pub(crate) type HostOf<G> = <<G as Game>::Engine as Engine>::Host;
pub(crate) type Entity<G> = <HostOf<G> as Host>::Object;

/// A world and its manager. Each method does what the manual tells a game on that engine to do.
pub(crate) trait Game: Sized + 'static {
    type Engine: Engine;

    /// A game with an empty world.
    fn start(slots: Slots) -> Result<Self>;

    fn world(&mut self) -> &mut World<Self::Engine>;

    fn with_manager<T>(
        &mut self,
        call: impl FnOnce(&mut SaveManager<HostOf<Self>>, &mut World<Self::Engine>) -> T,
    ) -> T;

    /// Spawns a village with a `mark` on every object, and gives the entities in its order.
    fn populate(
        &mut self,
        village: &Village,
        mark: impl Fn(&Object) -> Saveable,
    ) -> Vec<Entity<Self>>;

    /// Spawns an object that has only a pose and a visibility.
    fn spawn(&mut self, saveable: Saveable) -> Entity<Self>;

    fn despawn(&mut self, entity: Entity<Self>) -> Result;

    /// Unloads a scope. The next tick may have some of that left to do.
    fn leave(&mut self, scope: &Scope, root: Entity<Self>) -> Result;

    /// Where an object is along the x axis.
    fn x(&mut self, entity: Entity<Self>) -> Result<f32>;

    fn set_x(&mut self, entity: Entity<Self>, x: f32) -> Result;

    /// Reads every `Saveable` in one query, which is the least that a look at the world can cost.
    fn read_saveables(&mut self) -> u128;

    /// A game that has a village of spawned objects and has seen it, with their entities.
    fn in_village(village: &Village, slots: Slots) -> Result<(Self, Vec<Entity<Self>>)> {
        let mut game = Self::start(slots)?;
        let entities = game.populate(village, |object| Mark::new(object.id, object.kind));
        game.tick()?;
        Ok((game, entities))
    }

    fn set_parent(&mut self, child: Entity<Self>, parent: Entity<Self>) {
        HostOf::<Self>::set_parent(self.world(), child, Some(parent));
    }

    fn parent(&mut self, child: Entity<Self>) -> Option<Entity<Self>> {
        HostOf::<Self>::parent(self.world(), child)
    }

    /// What the world holds. A friend who has been despawned counts as none.
    fn objects(&mut self) -> Vec<Object> {
        let mut objects = Self::Engine::pulse_objects(self.world());
        for object in &mut objects {
            object.friend.take_if(|friend| *friend == 0);
        }
        objects
    }

    /// Plays a frame that changes one object in a hundred, chosen at random. Of ten such changes,
    /// eight are moves, one is a despawn and one a spawn.
    fn stir(&mut self, entities: &mut [Entity<Self>], rng: &mut Rng) -> Result {
        for change in 0..entities.len() / 100 {
            let entity = &mut entities[rng.usize(..entities.len())];
            match change % 10 {
                0 => {
                    self.despawn(*entity)?;
                    *entity = self.spawn(Saveable::new(rng.u128(..), Kind::Prop));
                }
                // The spawn above is this one's change.
                1 => {}
                _ => {
                    let x = self.x(*entity)?;
                    self.set_x(*entity, x + 1.0)?;
                }
            }
        }
        self.tick()
    }

    /// Runs a request over frames, and gives the seconds of its ticks.
    fn play(&mut self, request: impl Into<Request>) -> Result<Vec<f64>> {
        self.with_manager(|manager, world| play(manager, world, request))
    }

    fn tick(&mut self) -> Result {
        all_without_problems(self.with_manager(|manager, world| manager.tick(world)))
    }
}

/// A figure for each kind of [`Game`].
#[derive(Debug)]
pub(crate) struct PerSetup<T> {
    pub(crate) plain_hecs: T,
    pub(crate) hecs_with_journal: T,
    pub(crate) bevy: T,
}

impl<T> PerSetup<T> {
    pub(crate) fn map<U>(&self, figure: impl Fn(&T) -> U) -> PerSetup<U> {
        PerSetup {
            plain_hecs: figure(&self.plain_hecs),
            hecs_with_journal: figure(&self.hecs_with_journal),
            bevy: figure(&self.bevy),
        }
    }

    pub(crate) fn named(&self) -> [(&'static str, &T); 3] {
        [
            ("plain hecs", &self.plain_hecs),
            ("hecs that notes", &self.hecs_with_journal),
            ("Bevy", &self.bevy),
        ]
    }
}
