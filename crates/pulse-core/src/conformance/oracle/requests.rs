//! The saves, loads, aborts and restarts that the game asks for, and what they do to the true game.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use super::level::{Place, launch};
use super::objects::Deed;
use super::play::Play;
use super::reference::Reference;
use crate::conformance::{Object, Rig};
use crate::{
    Checkpoint, Finished, Host, Load, Phase, Request, Save, SaveErrorKind, SaveGame, SaveId, Ticket,
};

/// A request that has not ended.
pub(super) struct Asked {
    ticket: Ticket,
    what: What,
}

enum What {
    /// With the game that it has to hold, once its tick has come.
    Save(Option<Reference>),
    /// With the game that it has to give.
    Load(Reference),
    Rewind(Reference),
    /// The same, and the ids that it has records of.
    Merge(Reference, BTreeSet<SaveId>),
}

impl<R: Rig> Play<R> {
    pub(super) fn ask_for_something(&mut self) {
        if self.asked.len() >= 3 {
            return;
        }
        match self.rng.u32(..34) {
            0..6 => self.save(Save::checkpoint()),
            6..13 => self.rewind(),
            13 => self.save_a_checkpoint(),
            14..18 if self.asked.is_empty() => self.save_gradually(),
            14..22 => self.save(Save::memory()),
            _ if self.saves.is_empty() => self.save(Save::memory()),
            22..27 => self.load(),
            27..29 => self.merge(),
            29..31 => self.abort(),
            31..33 => self.restart(),
            _ if self.one_in(3) => self.reset(),
            _ => self.advance_the_quest(),
        }
    }

    fn advance_the_quest(&mut self) {
        if self.asked.is_empty() {
            self.reference.quest += 1;
            self.quest().stage += 1;
        }
    }

    fn save(&mut self, save: Save) {
        let delays = [(); 2].map(|()| if self.one_in(3) { self.rng.u32(1..6) } else { 0 });
        let operation = Request::from(save.clone()).operation();
        self.log.push(format!("{operation}, with hooks that wait {delays:?}"));
        self.quest().delay = delays[0];
        self.controls.hero_delay.store(delays[1], Relaxed);
        let ticket = self.game.manager.start(save);
        self.asked.push_back(Asked { ticket, what: What::Save(None) });
    }

    fn save_gradually(&mut self) {
        self.game.manager.set_frame_budget(Some(std::time::Duration::ZERO));
        self.save(Save::memory().gradually());
        self.log.push("  gradually".to_owned());
    }

    /// One of the manager's checkpoints, unless a request that is under way may drop it.
    fn some_checkpoint(&mut self) -> Option<(Checkpoint, Reference)> {
        let all = Vec::from_iter(self.game.manager.checkpoints().iter());
        let is_safe = self.asked.iter().all(|it| matches!(it.what, What::Rewind(_)));
        let checkpoint = self.rng.choice(all).filter(|_| is_safe)?;
        Some((checkpoint, self.checkpoints[&checkpoint].clone()))
    }

    fn rewind(&mut self) {
        if self.one_in(2) {
            self.wind_down();
        }
        self.rewind_at_once();
    }

    fn rewind_at_once(&mut self) {
        let Some((checkpoint, saved)) = self.some_checkpoint() else { return };
        let in_one_tick = self.one_in(2);
        self.log.push(format!("rewind to {checkpoint:?}, in one tick: {in_one_tick}"));
        self.game.manager.set_frame_budget((!in_one_tick).then_some(std::time::Duration::ZERO));
        let ticket = self.game.manager.start(Load::checkpoint(checkpoint));
        self.asked.push_back(Asked { ticket, what: What::Rewind(saved) });
    }

    fn save_a_checkpoint(&mut self) {
        let Some((checkpoint, saved)) = self.some_checkpoint() else { return };
        self.log.push(format!("save {checkpoint:?}"));
        let ticket = self.game.manager.start(Save::memory().of_checkpoint(checkpoint));
        self.asked.push_back(Asked { ticket, what: What::Save(Some(saved)) });
    }

    fn some_save(&mut self) -> (SaveGame, Reference) {
        let number = self.rng.usize(..self.saves.len());
        self.log.push(format!("take save {number}"));
        self.saves[number].clone()
    }

    fn load(&mut self) {
        let (save, saved) = self.some_save();
        self.start_load(save, saved);
    }

    fn start_load(&mut self, save: SaveGame, saved: Reference) {
        let in_one_tick = self.one_in(4);
        self.log.push(format!("load, in one tick: {in_one_tick}"));
        self.game.manager.set_frame_budget((!in_one_tick).then_some(std::time::Duration::ZERO));
        let ticket = self.game.manager.start(Load::game(save));
        self.asked.push_back(Asked { ticket, what: What::Load(saved) });
    }

    fn merge(&mut self) {
        if self.is_loading() {
            return;
        }
        let (save, saved) = self.some_save();
        if self.reference.would_revive_a_parent(&saved) {
            return;
        }
        self.log.push("merge".to_owned());
        let ticket = self.game.manager.start(Load::game(save).merge());
        let ids = saved.recorded();
        self.asked.push_back(Asked { ticket, what: What::Merge(saved, ids) });
    }

    /// Aborts the last request. A load that has begun to change the world has to be followed by
    /// another.
    fn abort(&mut self) {
        let Some(last) = self.asked.back() else { return };
        let ticket = last.ticket;
        let is_save = matches!(last.what, What::Save(_));
        let is_harmless = is_save || self.asked.len() == 1 && self.world_is_untouched();
        if !self.game.manager.abort(ticket) {
            return;
        }
        self.log.push(format!("abort, with no harm: {is_harmless}"));
        self.asked.pop_back();
        if !is_harmless {
            // It may have been a load that had not dropped the checkpoints yet, or a rewind.
            let asked = self.asked.len();
            if self.one_in(2) {
                self.rewind_at_once();
            }
            if self.asked.len() == asked {
                self.load();
            }
        }
    }

    /// Closes the game, and loads a save in the next run.
    fn restart(&mut self) {
        self.wind_down();
        let keeps_manager = self.one_in(3);
        let builds_first = self.rng.bool();
        self.log.push(format!("restart, same manager: {keeps_manager}"));
        if keeps_manager {
            self.game.world = R::world();
        } else {
            self.game = launch(&self.controls);
        }
        self.loaded.clear();
        if builds_first {
            self.build_some_places();
        }
        let (save, saved) = self.some_save();
        let report = self.game.load(&save);
        self.check_problems(&report);
        self.reference = saved;
        if !builds_first {
            self.build_some_places();
        }
        self.frame();
    }

    /// Has the manager forget what is not in the world. What that brings back shows in the next run.
    fn reset(&mut self) {
        self.wind_down();
        self.log.push("reset, save, and load in the next run".to_owned());
        self.game.manager.reset_cached_models().unwrap();
        self.controls.hero_delay.store(0, Relaxed);
        self.quest().delay = 0;
        let save = self.game.save();
        self.game = launch(&self.controls);
        self.game.load(&save);
        self.reference = self.reference.after_a_reset(&self.loaded);
        // Every place is visited once, so that all saves from here on know the same objects.
        self.loaded = super::level::PLACES.into();
        for place in &self.loaded {
            super::level::build::<R>(&mut self.game.world, *place);
        }
        self.frame();
    }

    /// A save holds the world of the first tick in which no load is ahead of it. A gradual one
    /// holds that of the last tick in which it is still collecting.
    pub(super) fn expect_captures(&mut self) {
        let progress = self.game.manager.progress().filter(|it| it.phase == Phase::Collect);
        let gradual = progress.map(|progress| progress.ticket);
        for asked in &mut self.asked {
            let What::Save(expected) = &mut asked.what else { break };
            self.reference.visit(&self.loaded);
            expected.take_if(|_| gradual == Some(asked.ticket));
            expected.get_or_insert_with(|| self.reference.clone());
        }
    }

    pub(super) fn handle_end(&mut self, finished: Finished) {
        let was_aborted = finished.error().is_some_and(|it| it.kind() == SaveErrorKind::Aborted);
        if finished.ticket().is_none() || was_aborted {
            return;
        }
        let asked = self.asked.pop_front().expect("only what was asked for ends");
        assert_eq!(finished.ticket(), Some(asked.ticket), "requests end in order");
        assert!(finished.error().is_none(), "{:?}", finished.error());
        match asked.what {
            What::Save(expected) if let Some(checkpoint) = finished.checkpoint() => {
                self.log.push(format!("{checkpoint:?} has been made"));
                self.checkpoints.insert(checkpoint, expected.expect("it has had its tick"));
            }
            What::Save(expected) => {
                let game = finished.into_game().unwrap();
                self.log.push(format!("save {} has ended", self.saves.len()));
                let reread = SaveGame::from_bytes(&game.to_bytes().unwrap()).unwrap();
                self.saves.push((reread, expected.expect("it has had its tick")));
            }
            What::Load(saved) | What::Rewind(saved) => {
                self.log.push("the load has ended".to_owned());
                self.reference = saved;
            }
            What::Merge(saved, ids) => {
                self.log.push("the merge has ended".to_owned());
                self.reference.merge(&saved, &ids);
            }
        }
    }

    fn is_loading(&self) -> bool {
        self.asked.iter().any(|asked| !matches!(asked.what, What::Save(_)))
    }

    pub(super) fn is_merging(&self) -> bool {
        self.asked.iter().any(|asked| matches!(asked.what, What::Merge(..)))
    }

    pub(super) fn is_replacing_the_game(&self) -> bool {
        self.asked.iter().any(|asked| matches!(asked.what, What::Load(_) | What::Rewind(_)))
    }

    /// Whether no load has begun to change the world.
    fn world_is_untouched(&self) -> bool {
        let is_applying = |phase| matches!(phase, Phase::Spawn | Phase::Apply);
        self.game.manager.can_save().is_ok()
            && !self.game.manager.progress().is_some_and(|it| is_applying(it.phase))
    }

    /// The ids that the running merge is at work on. It is `None` during a whole load.
    fn merged_ids(&self) -> Option<&BTreeSet<SaveId>> {
        match &self.asked.front()?.what {
            What::Merge(_, ids) if self.game.manager.can_save().is_ok() => Some(ids),
            _ => None,
        }
    }

    /// What it means to add an object to a place. With `None` the reference could not tell.
    pub(super) fn deed_in(&self, place: Place) -> Option<Deed> {
        if !self.world_is_untouched() && self.merged_ids().is_none() {
            // A save that waits behind the load would hold what the next load undoes.
            return Some(Deed::IsUndone);
        }
        (!self.just_built.contains(&place)).then_some(Deed::Counts)
    }

    /// What it means to act on an object. With `None` the play leaves it alone.
    pub(super) fn deed_on(&self, object: Object<R>) -> Option<Deed> {
        let id = self.id_of(object)?;
        let world = &self.game.world;
        let mut lineage = std::iter::successors(Some(object), |it| R::Host::parent(world, *it));
        let is_leaving =
            |it| self.game.scope(it).is_some_and(|it| Some(it.as_str()) == self.slow_teardown);
        if lineage.any(is_leaving) || self.game.all(id).len() > 1 {
            return None;
        }
        if !self.world_is_untouched() && self.merged_ids().is_none_or(|ids| ids.contains(&id)) {
            return Some(Deed::IsUndone);
        }
        // A pending hook reads its object later than the save reads the rest.
        let is_being_saved = self.kind_of(object) == "hero" && !self.asked.is_empty();
        let place = self.reference.get(id).map(|_| self.reference.place(id))?;
        let is_settled = self.loaded.contains(&place) && !self.just_built.contains(&place);
        let under_settled = self
            .reference
            .lineage(id)
            .chain(self.reference.children(id))
            .all(|it| !self.just_built.contains(&self.reference.place(it)));
        (is_settled && under_settled && !is_being_saved).then_some(Deed::Counts)
    }
}
