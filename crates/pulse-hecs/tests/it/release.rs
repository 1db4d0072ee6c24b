//! One release of a game, running, for the tests of patches.

use hecs::{Component, Entity, World};
use pulse_hecs::prelude::*;

pub(crate) type Builder = ManagerBuilder<Hecs>;

pub(crate) fn builder() -> Builder {
    SaveManager::builder().without_linked()
}

pub(crate) fn with_spawner(builder: Builder, kind: &str) -> Builder {
    builder.spawner(kind, |world, saveable| Ok(world.spawn((saveable,))))
}

pub(crate) struct Release {
    pub(crate) manager: SaveManager<Hecs>,
    pub(crate) world: World,
}

impl Release {
    pub(crate) fn start(builder: Builder, level: impl FnOnce(&mut World)) -> Self {
        let mut this = Self { manager: builder.build().unwrap(), world: World::new() };
        this.build(level);
        this
    }

    pub(crate) fn build(&mut self, level: impl FnOnce(&mut World)) {
        level(&mut self.world);
        assert_eq!(self.manager.sync(&mut self.world).problems(), []);
    }

    /// Through the bytes of a file.
    pub(crate) fn save(&mut self) -> SaveGame {
        let save = self.manager.save_game(&mut self.world).unwrap();
        SaveGame::from_bytes(&save.to_bytes().unwrap()).unwrap()
    }

    #[track_caller]
    pub(crate) fn load(&mut self, save: &SaveGame) -> Report {
        let report = self.manager.load_game(&mut self.world, save).unwrap();
        assert_eq!(report.problems(), []);
        report
    }

    pub(crate) fn find(&self, id: SaveId) -> Option<Entity> {
        let mut query = self.world.query::<(Entity, &Saveable)>();
        query.iter().find(|(_, saveable)| saveable.id() == id).map(|(entity, _)| entity)
    }

    #[track_caller]
    pub(crate) fn entity(&self, name: &str) -> Entity {
        self.find(SaveId::from_name(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn get<T: Component + Clone>(&self, name: &str) -> Option<T> {
        self.world.get::<&T>(self.entity(name)).ok().map(|it| T::clone(&it))
    }

    #[track_caller]
    pub(crate) fn set(&mut self, name: &str, component: impl Component) {
        self.world.insert_one(self.entity(name), component).unwrap();
    }
}

/// Declares a class with no link-time registration, so that releases do not see each other's.
macro_rules! class {
    ($name:ident($($field:ty),*) = $class:literal v $version:literal) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        struct $name($($field),*);

        impl SaveData for $name {
            const CLASS: &'static str = $class;
            const VERSION: u32 = $version;
        }
    };
}
pub(crate) use class;

/// Declares a static model that holds one number.
macro_rules! static_class {
    ($name:ident = $class:literal) => {
        $crate::release::class!($name(u32) = $class v 1);

        impl Default for $name {
            fn default() -> Self {
                Self(u32::MAX)
            }
        }

        impl SaveModel for $name {
            type Host = Hecs;

            fn save(&mut self, _: &mut SaveContext<Hecs>) -> ModelResult {
                Ok(Step::Done)
            }

            fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
                Ok(Step::Done)
            }
        }
    };
}
pub(crate) use static_class;
