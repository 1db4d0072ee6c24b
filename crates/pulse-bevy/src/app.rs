//! Telling an app what to save.

use std::{
    any::{TypeId, type_name},
    collections::HashSet,
    marker::PhantomData,
};

use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*, relationship::Relationship};
#[cfg(feature = "reflect")]
use bevy_reflect::{FromReflect, GetTypeRegistration};
use bevy_state::state::FreelyMutableState;
use pulse_core::{
    Kind, ManagerBuilder, ModelError, SaveData, SaveError, SaveManager, Scope, format::copy_of,
};
use serde::{Serialize, de::DeserializeOwned};

#[cfg(feature = "reflect")]
use crate::reflected::Reflected;
use crate::{
    Bevy, Saveable, Saves, StandIn,
    autosave::SavesEntities,
    births,
    clocks::Clocks,
    entities::{self, SaveableScene, SavedComponents},
    foreign::{self, Foreign, ForeignClass},
    relationship,
    resource::{self, AbsentResources, ByStandIn, Itself, ResourceAdapter},
    sealed::Sealed,
    spawner::{Spawner, make_room},
    stand_in::{self, StandInPart},
    states::{self, AsState, Play},
    visit_entities,
};

/// Says what an app saves. Any plugin may call these, before or after
/// [`PulsePlugin`](crate::PulsePlugin) is added. To register a type twice does no harm.
///
/// # Panics
///
/// Each of them does once the manager is built, which is when the app begins to run.
pub trait SaveAppExt: Sealed {
    /// Saves this component on every saveable entity that has one. It may be a marker, or
    /// immutable. Its `#[entities]` come back pointing at the same objects.
    ///
    /// # Panics
    ///
    /// If it is one side of a relationship.
    fn save_component<T: Component + SaveData>(&mut self) -> &mut Self;

    /// Says that a component or resource which derives `SaveData` is not meant to be saved. Saves
    /// report any other that nothing saves, if it is a resource or is on a saveable entity.
    fn unsaved<T: Component + SaveData>(&mut self) -> &mut Self;

    /// Saves a component that has serde and cannot derive `SaveData`, because it is another crate's
    /// or is generic. Its `#[entities]` come back pointing at the same objects.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, pulse_bevy::prelude::*};
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Stock<T>(T);
    ///
    /// App::new().save_foreign_component::<Stock<u32>>(save_class!("game.Arrows"));
    /// ```
    ///
    /// # Panics
    ///
    /// If it is one side of a relationship.
    fn save_foreign_component<T: Component + Serialize + DeserializeOwned>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self;

    /// The same for a resource.
    fn save_foreign_resource<R: Resource + Serialize + DeserializeOwned>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self;

    /// Saves a component that has `Reflect` and no serde, field by field, with every `Entity` and
    /// asset `Handle` in it. It needs the feature `reflect`, and no `register_type`.
    ///
    /// # Panics
    ///
    /// If it is one side of a relationship.
    #[cfg(feature = "reflect")]
    fn save_reflected_component<T: Component + FromReflect + GetTypeRegistration>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self;

    /// The same for a resource.
    #[cfg(feature = "reflect")]
    fn save_reflected_resource<R: Resource + FromReflect + GetTypeRegistration>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self;

    /// Saves a component by way of its [`StandIn`].
    fn save_component_as<S: StandIn>(&mut self) -> &mut Self;

    /// Saves a relationship by its source side, and the order of its sources. While its target is
    /// away an entity lacks the component, and gets it back when the target appears.
    fn save_relationship<R: Relationship + SaveData>(&mut self) -> &mut Self;

    /// Saves a resource, under its class name as the key. If the app has none and the type has a
    /// `Default`, that is inserted. A resource that is absent at a save is absent after the load.
    ///
    /// A new game, and a save from before it was added, get it as it was after `Startup`.
    fn save_resource<R: Resource + SaveData>(&mut self) -> &mut Self;

    /// Saves a resource by way of its [`StandIn`]. If the app had none after `Startup`, a new game
    /// gets the stand-in's `Default`, if there is one.
    fn save_resource_as<S: StandIn<For: Resource>>(&mut self) -> &mut Self;

    /// Saves a state or a sub-state. A load enters it before it spawns anything, or a sub-state
    /// whenever its source is entered. A new game goes to its `Default`, or else to its first value.
    fn save_state<S: FreelyMutableState + SaveData>(&mut self) -> &mut Self;

    /// Saves how far `Time<Virtual>` and `Time<Fixed>` have run, for a game that reads `elapsed`. A
    /// load then sets them, which can be back, and a new game starts them from zero.
    fn save_clocks(&mut self) -> &mut Self;

    /// Has a saved component, or with [`ActorModel`](crate::ActorModel) the transform, follow the
    /// level on each placed entity where play has not changed it.
    fn follows_level<T: SaveData>(&mut self) -> &mut Self;

    /// Says how to make an entity of a kind: `bundle` is a system that returns what is not saved,
    /// such as a mesh, and defaults for what is. A load adds the `Saveable` and the saved state.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_transform::prelude::*};
    /// # use pulse_bevy::prelude::*;
    /// # #[derive(Component, Clone)] struct Look;
    /// # #[derive(Resource)] struct Looks { coin: Look }
    /// App::new().add_spawner("coin", |looks: Res<Looks>| (looks.coin.clone(), Transform::IDENTITY));
    /// ```
    fn add_spawner<B: Bundle, M>(
        &mut self,
        kind: impl Into<Kind>,
        bundle: impl IntoSystem<(), B, M>,
    ) -> &mut Self;

    /// [`add_spawner`](Self::add_spawner) for a kind that is numerous. A load runs the system once
    /// for many entities and gives each a clone of the bundle, which is faster. As with Bevy's
    /// `spawn_batch`, the bundle cannot hold `children!`.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_transform::prelude::*, pulse_bevy::prelude::*};
    /// App::new().add_batch_spawner("tree", || Transform::IDENTITY);
    /// ```
    fn add_batch_spawner<B: Bundle<Effect: NoBundleEffect> + Clone, M>(
        &mut self,
        kind: impl Into<Kind>,
        bundle: impl IntoSystem<(), B, M>,
    ) -> &mut Self;

    /// Says how to build a scope as a fresh level has it, root included. A quickload despawns the
    /// scope and runs this system when records cannot put the level right, as after a key with no
    /// kind was picked up. The entities may appear frames later.
    fn rebuild_scopes<M>(
        &mut self,
        build: impl IntoSystem<In<Scope>, (), M> + 'static,
    ) -> &mut Self;

    /// The same as [`rebuild_scopes`](Self::rebuild_scopes) for the placed entities in no scope, if
    /// no [state of play](crate::PulsePlugin::playing_in) builds those.
    fn rebuild_unscoped<M>(&mut self, build: impl IntoSystem<(), (), M> + 'static) -> &mut Self;

    /// Edits the manager's [`ManagerBuilder`], for all that has no call here: settings, static models,
    /// factories, migrations, collectors, and other crates' `pulse_core::Plugin`s.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, pulse_bevy::prelude::*};
    /// App::new().configure_saves(|builder| builder.frame_budget(None));
    /// ```
    fn configure_saves(
        &mut self,
        edit: impl FnOnce(ManagerBuilder<Bevy>) -> ManagerBuilder<Bevy>,
    ) -> &mut Self;

    /// Builds the manager now and inserts [`Saves`], for a game that handles a mistake in the
    /// settings itself, or that needs the manager before the app runs. Calling it again does
    /// nothing.
    fn build_saves(&mut self) -> Result<&mut Self, SaveError>;
}

impl SaveAppExt for App {
    fn save_component<T: Component + SaveData>(&mut self) -> &mut Self {
        assert!(
            T::relationship_accessor().is_none(),
            "`{}` is one side of a relationship; register its source with `save_relationship`",
            type_name::<T>()
        );
        if is_new::<T>(self) {
            self.insert_resource(SavesEntities);
            births::register::<T>(self.world_mut());
            SavedComponents::add::<T>(self.world_mut(), T::CLASS);
            self.configure_saves(|builder| {
                builder.part::<T>().references_by_copy::<T>(copy_of, visit_entities)
            });
        }
        self
    }

    fn follows_level<T: SaveData>(&mut self) -> &mut Self {
        self.configure_saves(ManagerBuilder::follows_level::<T>)
    }

    fn unsaved<T: Component + SaveData>(&mut self) -> &mut Self {
        self.configure_saves(ManagerBuilder::unsaved::<T>)
    }

    fn save_foreign_component<T: Component + Serialize + DeserializeOwned>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self {
        foreign::add_component(self, Foreign::<T, _>::with(class))
    }

    fn save_foreign_resource<R: Resource + Serialize + DeserializeOwned>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self {
        foreign::add_resource(self, Foreign::<R, _>::with(class))
    }

    #[cfg(feature = "reflect")]
    fn save_reflected_component<T: Component + FromReflect + GetTypeRegistration>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self {
        foreign::add_component(self, Reflected::<T, _>::with(class))
    }

    #[cfg(feature = "reflect")]
    fn save_reflected_resource<R: Resource + FromReflect + GetTypeRegistration>(
        &mut self,
        class: impl ForeignClass,
    ) -> &mut Self {
        foreign::add_resource(self, Reflected::<R, _>::with(class))
    }

    fn save_component_as<S: StandIn>(&mut self) -> &mut Self {
        SavedComponents::add::<S::For>(self.world_mut(), S::CLASS);
        once::<StandInPart<S>>(self, |builder| {
            stand_in::relink::<S>(builder.part_adapter(StandInPart::<S>(PhantomData)))
        })
    }

    fn save_resource<R: Resource + SaveData>(&mut self) -> &mut Self {
        if !self.world().contains_resource::<R>()
            && let Some(default) = R::default_if_any()
        {
            self.insert_resource(default);
        }
        add_resource::<Itself<R>>(self, |it| it.references_by_copy::<R>(copy_of, visit_entities))
    }

    fn save_resource_as<S: StandIn<For: Resource>>(&mut self) -> &mut Self {
        add_resource::<ByStandIn<S>>(self, stand_in::relink::<S>)
    }

    fn save_state<S: FreelyMutableState + SaveData>(&mut self) -> &mut Self {
        states::register::<S>(self.world_mut());
        once::<AsState<S>>(self, |builder| builder.resetting_adapter::<AsState<S>>(S::CLASS))
    }

    fn save_clocks(&mut self) -> &mut Self {
        once::<Clocks>(self, |builder| builder.static_adapter::<Clocks>(Clocks::CLASS))
    }

    fn save_relationship<R: Relationship + SaveData>(&mut self) -> &mut Self {
        SavedComponents::add::<R>(self.world_mut(), R::CLASS);
        relationship::register::<R>(self);
        self
    }

    fn rebuild_scopes<M>(
        &mut self,
        build: impl IntoSystem<In<Scope>, (), M> + 'static,
    ) -> &mut Self {
        let build = self.world_mut().register_system(build);
        self.configure_saves(|builder| {
            builder.rebuild_scopes(move |world, scope| {
                world.run_system_with(build, scope.clone()).map_err(ModelError::new)
            })
        })
    }

    fn rebuild_unscoped<M>(&mut self, build: impl IntoSystem<(), (), M> + 'static) -> &mut Self {
        let build = self.world_mut().register_system(build);
        self.configure_saves(|builder| {
            builder.rebuild_unscoped(move |world| world.run_system(build).map_err(ModelError::new))
        })
    }

    fn add_spawner<B: Bundle, M>(
        &mut self,
        kind: impl Into<Kind>,
        bundle: impl IntoSystem<(), B, M>,
    ) -> &mut Self {
        let kind = kind.into();
        let system = IntoSystem::into_system(bundle);
        let spawner = Spawner::register(self.world_mut(), kind.clone(), system);
        self.configure_saves(|builder| {
            builder.spawner(kind, move |world, saveable| {
                let bundle = spawner.bundle(world).map_err(ModelError::new)?;
                let spawned = world.spawn((Saveable(saveable), bundle));
                let entity = spawned.id();
                if spawned.contains::<SaveableScene>() {
                    entities::identify_pieces_of(world, entity);
                }
                Ok(entity)
            })
        })
    }

    fn add_batch_spawner<B: Bundle<Effect: NoBundleEffect> + Clone, M>(
        &mut self,
        kind: impl Into<Kind>,
        bundle: impl IntoSystem<(), B, M>,
    ) -> &mut Self {
        let kind = kind.into();
        let system = IntoSystem::into_system(bundle);
        let spawner = Spawner::register(self.world_mut(), kind.clone(), system);
        self.configure_saves(|builder| {
            builder.batch_spawner(kind, move |world, batch| {
                let bundle = spawner.bundle(world).map_err(ModelError::new)?;
                if batch.to_come() > 0 {
                    make_room::<(Saveable, B)>(world, batch.len() + batch.to_come());
                }
                Ok(world.spawn_batch(batch.map(|it| (Saveable(it), bundle.clone()))).collect())
            })
        })
    }

    fn configure_saves(
        &mut self,
        edit: impl FnOnce(ManagerBuilder<Bevy>) -> ManagerBuilder<Bevy>,
    ) -> &mut Self {
        let mut setup = self.world_mut().get_resource_or_init::<Setup>();
        let builder = setup.builder.take();
        let builder =
            builder.expect("the save manager is built; register things before the app runs");
        setup.builder = Some(edit(builder));
        self
    }

    fn build_saves(&mut self) -> Result<&mut Self, SaveError> {
        build(self.world_mut()).map(|()| self)
    }
}

#[derive(Resource)]
struct Setup {
    /// `None` once the manager has been built from it.
    builder: Option<ManagerBuilder<Bevy>>,
    registered: HashSet<TypeId>,
    /// Why that failed, until somebody is told.
    failure: Option<SaveError>,
}

impl Default for Setup {
    fn default() -> Self {
        let builder = entities::add_built_ins(SaveManager::builder().worker(crate::pools::Pools));
        Self { builder: Some(builder), registered: HashSet::new(), failure: None }
    }
}

fn once<Key: 'static>(
    app: &mut App,
    edit: fn(ManagerBuilder<Bevy>) -> ManagerBuilder<Bevy>,
) -> &mut App {
    if is_new::<Key>(app) { app.configure_saves(edit) } else { app }
}

fn is_new<Key: 'static>(app: &mut App) -> bool {
    app.world_mut().get_resource_or_init::<Setup>().registered.insert(TypeId::of::<Key>())
}

fn add_resource<A: ResourceAdapter>(
    app: &mut App,
    relink: fn(ManagerBuilder<Bevy>) -> ManagerBuilder<Bevy>,
) -> &mut App {
    // Adapters are loaded in this order, and the others need to know what was absent.
    once::<AbsentResources>(app, |builder| {
        builder.static_adapter::<AbsentResources>(AbsentResources::CLASS)
    });
    if is_new::<A>(app) {
        let class = A::Data::CLASS;
        resource::register::<A>(app.world_mut());
        app.configure_saves(|it| relink(it.resetting_adapter::<A>(class)));
    }
    app
}

/// Whether the time for registering is over, whatever has come of it.
pub(crate) fn is_built(world: &World) -> bool {
    world.get_resource::<Setup>().is_some_and(|setup| setup.builder.is_none())
}

/// Keeps a failure for [`build_manager`], since a plugin's methods cannot return one.
pub(crate) fn try_to_build_manager(world: &mut World) {
    crate::actor::register_components(world);
    match world.get_resource_or_init::<Setup>().builder.take().map(ManagerBuilder::build) {
        Some(Ok(manager)) => world.insert_resource(Saves(Some(Box::new(manager)))),
        Some(Err(error)) => world.resource_mut::<Setup>().failure = Some(error),
        None => {}
    }
    Play::tell_manager(world);
}

fn build(world: &mut World) -> Result<(), SaveError> {
    try_to_build_manager(world);
    world.resource_mut::<Setup>().failure.take().map_or(Ok(()), Err)
}

pub(crate) fn build_manager(world: &mut World) -> Result {
    Ok(build(world)?)
}
