//! Pulse on its defaults, through the blocking calls.

use std::path::{Path, PathBuf};

use pulse_core::{Finished, ProblemKind, Report, SaveId, Saveable, Slots};

use crate::contestant::{Engine, Spawning, World};
use crate::meter::{Cost, Meter};
use crate::village::{Kind, Mark, Object, Village};
use crate::{Contestant, Result};

pub(crate) const SLOT: &str = "Village";

impl Mark for Saveable {
    fn new(id: u128, kind: Kind) -> Self {
        Self::spawned(SaveId::from_u128(id), kind.name())
    }

    fn id(&self) -> u128 {
        Self::id(self).as_u128()
    }
}

/// Every save and load has a new manager, so that none gains from the one before.
pub(crate) struct Pulse<E: Engine> {
    pub(crate) world: World<E>,
    pub(crate) slots: Slots,
    spawning: Spawning,
    file: PathBuf,
}

impl<E: Engine> Pulse<E> {
    pub(crate) fn new(village: &Village, folder: &Path, spawning: Spawning) -> Result<Self> {
        let file = folder.join(SLOT).with_extension("pulse");
        Ok(Self { world: E::pulse_world(village)?, slots: Slots::open(folder)?, spawning, file })
    }

    pub(crate) fn save_with(&mut self, mut manager: E::Manager) -> Result<Cost> {
        let meter = Meter::start();
        without_problems(&manager.save_slot(&mut self.world, SLOT)?)?;
        Ok(meter.stop(manager))
    }

    pub(crate) fn load_and_report(&self) -> Result<(Cost, Vec<Object>, Report)> {
        let (mut world, mut manager) = E::start(self.slots.clone(), self.spawning)?;
        let meter = Meter::start();
        let report = manager.load_slot(&mut world, SLOT)?;
        let cost = meter.stop(manager);
        without_problems(&report)?;
        Ok((cost, E::pulse_objects(&mut world), report))
    }
}

impl<E: Engine> Contestant for Pulse<E> {
    fn save(&mut self) -> Result<Cost> {
        self.save_with(E::start(self.slots.clone(), self.spawning)?.1)
    }

    fn load(&mut self) -> Result<(Cost, Vec<Object>)> {
        self.load_and_report().map(|(cost, objects, _)| (cost, objects))
    }

    fn file(&self) -> &Path {
        &self.file
    }
}

/// Fails if a report has a problem, since the work may then have been left undone.
pub(crate) fn without_problems(report: &Report) -> Result {
    // A file that was loaded through a migration is set aside by the next save, as it should be.
    // And play may despawn somebody's friend.
    let expected = [ProblemKind::SetAside, ProblemKind::DanglingReference];
    let fine = report.problems().iter().all(|problem| expected.contains(&problem.kind()));
    if fine { Ok(()) } else { Err(report.to_string().into()) }
}

/// The same for all that a tick has ended.
pub(crate) fn all_without_problems(finished: Vec<Finished>) -> Result {
    finished.into_iter().try_for_each(|finished| without_problems(&finished.into_result()?))
}
