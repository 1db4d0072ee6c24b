//! The small game that the checks play.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::{Object, Rig, World};
use crate::prelude::*;
use crate::{Access, Attachment, Host, ManagerBuilder, Saveable, Scope, Task};

/// The model of whatever has gold.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Purse<R> {
    gold: u32,
    position: f32,
    parent: Attachment,
    #[serde(skip)]
    rig: PhantomData<fn() -> R>,
}

impl<R> Default for Purse<R> {
    fn default() -> Self {
        Self { gold: 0, position: 0.0, parent: Attachment::default(), rig: PhantomData }
    }
}

impl<R: Rig> SaveData for Purse<R> {
    const CLASS: &'static str = "conformance.Purse";
}

impl<R: Rig> SaveModel for Purse<R> {
    type Host = R::Host;

    fn save(&mut self, cx: &mut SaveContext<R::Host>) -> ModelResult {
        self.gold = *cx.get::<R::Gold>()?.clone().as_mut();
        (self.position, self.parent) = (R::position(cx.world(), cx.object()), cx.attachment());
        Ok(Step::Done)
    }

    fn load(&mut self, cx: &mut LoadContext<R::Host>) -> ModelResult {
        let object = cx.object();
        R::set_position(cx.world_mut(), object, self.position);
        cx.insert(R::Gold::from(self.gold));
        cx.attach(self.parent);
        Ok(Step::Done)
    }
}

struct Purses<R>(PhantomData<fn() -> R>);

impl<R: Rig> ModelFactory for Purses<R> {
    type Host = R::Host;

    fn classes(&self) -> Vec<ModelClass<R::Host>> {
        vec![ModelClass::of::<Purse<R>>()]
    }

    fn choose(&self, cx: &FactoryContext<R::Host>) -> Option<ModelClass<R::Host>> {
        cx.has::<R::Gold>().then(ModelClass::of::<Purse<R>>)
    }
}

/// A builder with no part and no spawner.
pub(super) fn bare<R: Rig>() -> ManagerBuilder<R::Host> {
    let builder = SaveManager::builder().without_linked().worker(Task::run);
    builder.factory(Purses::<R>(PhantomData))
}

/// A builder with both parts, and spawners for `thing`, `chest` and `cart`.
pub(super) fn builder<R: Rig>() -> ManagerBuilder<R::Host> {
    let builder = bare::<R>().part::<R::Count>().part::<R::Link>();
    let builder = builder.references::<R::Link>(|link, visit| visit(link.as_mut()));
    ["thing", "chest", "cart"]
        .into_iter()
        .fold(builder, |it, kind| it.spawner(kind, |world, it| Ok(make::<R>(world, it))))
}

/// Makes an object by its kind: a chest has gold, and a cart an inner wheel that hangs under it.
pub(super) fn make<R: Rig>(world: &mut World<R>, saveable: Saveable) -> Object<R> {
    let kind = saveable.kind().cloned();
    let wheel = saveable.inner("wheel");
    let object = R::spawn(world, Some(saveable));
    match kind.as_ref().map(|kind| kind.as_str()) {
        Some("chest") => R::Host::insert(world, object, R::Gold::from(0)),
        Some("cart") => {
            let wheel = R::spawn(world, Some(wheel));
            R::Host::set_parent(world, wheel, Some(object));
        }
        _ => {}
    }
    object
}

pub(super) fn id(name: &str) -> SaveId {
    SaveId::from_name(name)
}

pub(super) fn placed(name: &str, scope: &str) -> Saveable {
    Saveable::named(name).in_scope(scope)
}

/// A spawned object whose id comes from a name, so that a check can find it again.
pub(super) fn spawned(name: &str, kind: &str) -> Saveable {
    Saveable::spawned(id(name), kind)
}

pub(super) fn has_problem(report: &Report, kind: ProblemKind) -> bool {
    report.problems().iter().any(|problem| problem.kind() == kind)
}

/// A world and its manager.
pub(super) struct Game<R: Rig> {
    pub(super) world: World<R>,
    pub(super) manager: SaveManager<R::Host>,
}

impl<R: Rig> Game<R> {
    pub(super) fn new() -> Self {
        Self::with(builder::<R>())
    }

    pub(super) fn with(builder: ManagerBuilder<R::Host>) -> Self {
        Self { world: R::world(), manager: builder.build().unwrap() }
    }

    pub(super) fn add(&mut self, saveable: Saveable) -> Object<R> {
        make::<R>(&mut self.world, saveable)
    }

    /// Adds a scope's root and a placed object for each name.
    pub(super) fn build(&mut self, scope: &str, names: &[&str]) -> &mut Self {
        build::<R>(&mut self.world, scope, names);
        self
    }

    pub(super) fn tick(&mut self) -> Vec<Finished> {
        self.manager.tick(&mut self.world)
    }

    /// By way of the file's bytes.
    pub(super) fn save(&mut self) -> SaveGame {
        let game = self.manager.save_game(&mut self.world).unwrap();
        SaveGame::from_bytes(&game.to_bytes().unwrap()).unwrap()
    }

    pub(super) fn load(&mut self, game: &SaveGame) -> Report {
        self.manager.load_game(&mut self.world, game).unwrap()
    }

    pub(super) fn leave(&mut self, scope: &str) {
        self.manager.leave_scope(&mut self.world, scope).unwrap();
    }

    pub(super) fn all(&self, id: SaveId) -> Vec<Object<R>> {
        let mut found = Vec::new();
        R::Host::each_saveable(&self.world, |object, it| {
            found.extend((it.id() == id).then_some(object))
        });
        found
    }

    pub(super) fn has(&self, name: &str) -> bool {
        !self.all(id(name)).is_empty()
    }

    #[track_caller]
    pub(super) fn by_id(&self, id: SaveId) -> Object<R> {
        let found = self.all(id);
        assert_eq!(found.len(), 1, "objects with the id {id}");
        found[0]
    }

    #[track_caller]
    pub(super) fn get(&self, name: &str) -> Object<R> {
        self.by_id(id(name))
    }

    pub(super) fn despawn(&mut self, name: &str) {
        let object = self.get(name);
        R::Host::despawn(&mut self.world, object);
    }

    /// Despawns all saveable objects, and tells the manager nothing.
    pub(super) fn clear(&mut self) {
        let mut objects = Vec::new();
        R::Host::each_saveable(&self.world, |object, _| objects.push(object));
        for object in objects {
            R::Host::despawn(&mut self.world, object);
        }
    }

    pub(super) fn scope(&self, object: Object<R>) -> Option<Scope> {
        R::Host::saveable(&self.world, object).and_then(|saveable| saveable.scope().cloned())
    }

    pub(super) fn move_to_scope(&mut self, object: Object<R>, scope: Option<&str>) {
        let mut saveable = R::Host::saveable(&self.world, object).unwrap().snapshot();
        saveable.move_to_scope(scope.map(Scope::from)).unwrap();
        R::Host::set_saveable(&mut self.world, object, saveable);
    }

    pub(super) fn number<T: Clone + AsMut<u32> + 'static>(&self, object: Object<R>) -> Option<u32>
    where
        R::Host: Access<T>,
    {
        <R::Host as Access<T>>::get(&self.world, object).map(|it| *it.clone().as_mut())
    }

    #[track_caller]
    pub(super) fn count(&self, name: &str) -> Option<u32> {
        self.number::<R::Count>(self.get(name))
    }

    pub(super) fn set_count(&mut self, name: &str, count: u32) {
        let object = self.get(name);
        R::Host::insert(&mut self.world, object, R::Count::from(count));
    }

    pub(super) fn link(&self, object: Object<R>) -> Option<Object<R>> {
        <R::Host as Access<R::Link>>::get(&self.world, object).map(|it| *it.clone().as_mut())
    }

    pub(super) fn set_link(&mut self, from: Object<R>, to: Object<R>) {
        R::Host::insert(&mut self.world, from, R::Link::from(to));
    }

    /// Whether the object's link leads to nothing that is alive.
    pub(super) fn links_to_nothing(&self, name: &str) -> bool {
        self.link(self.get(name)).is_some_and(|link| !R::Host::contains(&self.world, link))
    }
}

pub(super) fn build<R: Rig>(world: &mut World<R>, scope: &str, names: &[&str]) {
    R::spawn(world, Some(Saveable::scope_root(scope)));
    names.iter().for_each(|name| _ = R::spawn(world, Some(placed(name, scope))));
}
