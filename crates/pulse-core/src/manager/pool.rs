//! Named managers that outlive any one world.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fmt;

use super::{Finished, ManagerBuilder, SaveManager};
use crate::base::{Host, SaveError, SaveErrorKind};
use crate::settings::Settings;

type Configure<H> = Box<dyn Fn(&str, ManagerBuilder<H>) -> ManagerBuilder<H> + Send + Sync>;

/// Hands out managers by name, and makes each when it is first asked for. A game keeps its pool
/// outside its worlds, so that a manager's cache lasts from one level to the next.
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// let mut settings = Settings::default();
/// settings.set_enable_global_manager_pool(true);
/// let slots = Slots::in_memory();
/// let mut pool = ManagerPool::<Hecs>::new(settings, move |_, builder| builder.slots(slots.clone()))?;
///
/// pool.get_or_create("campaign")?.save_slot(&mut hecs::World::new(), "Slot1")?;
/// # Ok::<(), SaveError>(())
/// ```
pub struct ManagerPool<H: Host> {
    settings: Settings,
    configure: Configure<H>,
    managers: BTreeMap<String, SaveManager<H>>,
}

impl<H: Host> ManagerPool<H> {
    /// An empty pool. It fails unless the setting `enable_global_manager_pool` is on.
    ///
    /// `configure` gets the name of each new manager, and a builder that has these settings. Give
    /// it the [`StartupSettings`](crate::StartupSettings) there.
    pub fn new(
        settings: Settings,
        configure: impl Fn(&str, ManagerBuilder<H>) -> ManagerBuilder<H> + Send + Sync + 'static,
    ) -> Result<Self, SaveError> {
        if !settings.enable_global_manager_pool() {
            let message = "there is no manager pool; set `enable_global_manager_pool = true`";
            return Err(SaveError::new(SaveErrorKind::Setup, message));
        }
        Ok(Self { settings, configure: Box::new(configure), managers: BTreeMap::new() })
    }

    /// The manager with this name. It fails if there is none yet and it cannot be built.
    pub fn get_or_create(&mut self, name: &str) -> Result<&mut SaveManager<H>, SaveError> {
        Ok(match self.managers.entry(name.to_owned()) {
            Entry::Occupied(manager) => manager.into_mut(),
            Entry::Vacant(place) => {
                let builder = SaveManager::builder().settings(self.settings.clone());
                place.insert((self.configure)(name, builder).build()?)
            }
        })
    }

    /// Takes a manager out of the pool.
    pub fn remove(&mut self, name: &str) -> Option<SaveManager<H>> {
        self.managers.remove(name)
    }

    /// Each manager, by name.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut SaveManager<H>)> {
        self.managers.iter_mut().map(|(name, manager)| (name.as_str(), manager))
    }

    /// Ticks each manager, and returns what has ended with that manager's name.
    pub fn tick(&mut self, world: &mut H::World) -> Vec<(String, Finished)> {
        let mut all = Vec::new();
        for (name, manager) in self.iter_mut() {
            all.extend(manager.tick(world).into_iter().map(|finished| (name.to_owned(), finished)));
        }
        all
    }
}

impl<H: Host> fmt::Debug for ManagerPool<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ManagerPool").field("managers", &self.managers).finish_non_exhaustive()
    }
}
