//! A game in play, with the three ways in which a manager can learn what comes and goes in it.

use pulse_core::{Host, SaveManager, Saveable, Scope, Slots};

use crate::Result;
use crate::contestant::{Engine, World};
use crate::pulse::all_without_problems;
use crate::village::{Mark, Object, Village};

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
            ("hecs with a journal", &self.hecs_with_journal),
            ("Bevy", &self.bevy),
        ]
    }
}
