//! Looking at the world, to keep the table of live objects true.

use foldhash::HashMap;
use pulse_format::SaveId;
use pulse_report::Problem;

use super::absences::Absences;
use super::despawn::forget;
use super::families::Families;
use crate::base::{Host, SaveError, saveable_of};
use crate::capture::Departing;
use crate::classes::Env;
use crate::live::{Key, Look, Mark, Observer, Standing};

/// Who has had the world in hand since the last look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum By {
    Game,
    /// The spawners and rebuilds that Pulse has called.
    Pulse,
    /// Load hooks, whose deeds are a part of the loaded game.
    Hooks,
}

pub(crate) struct Lookout<H: Host> {
    pub(super) observer: Observer<H>,
    pub(super) departing: Departing<H>,
    /// The last look at what Pulse has had made.
    pub(super) own_look: Option<Look>,
    /// Whether a load has been asked for, has had its first tick, and has not ended.
    pub(super) is_loading: bool,
    /// Whether a load has ended, and no frame has been played since.
    pub(super) follows_a_load: bool,
    /// Whether the engine is building the world again because of that load.
    pub(super) expects_rebuild: bool,
    /// The hierarchy as a load has left it at the end of its last tick.
    pub(super) families: Option<Families<H>>,
    /// What the game has destroyed since the last look, which may have missed its inner objects.
    pub(super) destroyed: Vec<SaveId>,
    /// The live objects that the game has said to forget since the last look. It may have despawned
    /// them already.
    forgotten: Vec<SaveId>,
    pub(super) absences: Absences,
    /// What has been lost through the way in which objects have gone, until a report takes it.
    pub(super) losses: Vec<Problem>,
}

impl<H: Host> Lookout<H> {
    pub(crate) fn new() -> Self {
        Self {
            observer: Observer::new(),
            departing: Departing::new(),
            own_look: None,
            is_loading: false,
            follows_a_load: false,
            expects_rebuild: false,
            families: None,
            destroyed: Vec::new(),
            forgotten: Vec::new(),
            absences: Absences::default(),
            losses: Vec::new(),
        }
    }

    /// Takes in what the game has done. It changes nothing in the world.
    pub(crate) fn look(&mut self, env: &mut Env<H>, world: &H::World) {
        self.look_as(env, world, By::Game, true);
    }

    /// The same, ahead of a save, a load or a capture of the whole world. A journal that the game
    /// keeps by hand may have missed something, so this does not rely on it.
    pub(crate) fn look_closely(&mut self, env: &mut Env<H>, world: &H::World) {
        self.look_as(env, world, By::Game, H::JOURNAL_IS_COMPLETE);
    }

    pub(super) fn look_as(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        by: By,
        trusts_journal: bool,
    ) {
        self.departing.flush(env);
        let mut changes = self.observer.observe(&mut env.live.objects, world, trusts_journal);
        // A hook that gives its object a new `Saveable` would otherwise be called for it for ever.
        self.observer.keep_entries(&mut env.live.objects, &mut changes, by == By::Hooks);
        if by == By::Pulse {
            self.own_look = Some(env.live.objects.look());
        }
        for &key in &changes.moved {
            note_move(env, key, by);
        }
        let vanished = Observer::take_vanished(&mut env.live.objects);
        let mut replaced = HashMap::default();
        if !vanished.is_empty() {
            replaced = self.see_off(env, world, vanished, &changes, by);
        }
        self.departing.clear();
        for id in self.forgotten.drain(..) {
            if env.live.objects.find(id).is_none() {
                forget(env, id);
            }
        }
        self.admit_all(env, changes.came, by, replaced);
        self.abandon_latecomers(env);
    }

    /// Looks after Pulse has called the game's code, unless that cannot have made another object.
    pub(super) fn look_if_crowded(&mut self, env: &mut Env<H>, world: &H::World, by: By) {
        let known = env.live.objects.len() + self.observer.twin_count();
        if H::journal(world).is_some() || H::saveable_count(world) != Some(known) {
            self.look_as(env, world, by, true);
        }
    }

    /// Admits the newcomers, and leaves those that have vanished to the next look. In the middle of
    /// a teardown it is too early to tell whether their level stays.
    pub(super) fn look_for_newcomers(&mut self, env: &mut Env<H>, world: &H::World) {
        let mut changes = self.observer.observe(&mut env.live.objects, world, true);
        self.observer.keep_entries(&mut env.live.objects, &mut changes, false);
        for &key in &changes.moved {
            note_move(env, key, By::Game);
        }
        self.admit_all(env, changes.came, By::Game, HashMap::default());
    }

    /// The entry of a live object, with no look at the others where that can be helped. It is
    /// `None` for a twin.
    pub(crate) fn entry_of(
        &mut self,
        env: &mut Env<H>,
        world: &H::World,
        object: H::Object,
    ) -> Result<Option<Key>, SaveError> {
        let saveable = saveable_of::<H>(world, object)?;
        if let Some((key, has_moved)) =
            Observer::observe_one(&mut env.live.objects, object, &saveable)
        {
            if has_moved {
                note_move(env, key, By::Game);
            }
            return Ok(Some(key));
        }
        // What a level places comes with others, which decide what its coming means.
        let id = saveable.id();
        let is_plain = saveable.is_spawned()
            && env.live.scopes.is_present(saveable.scope())
            && env.live.objects.find(id).is_none()
            && env.records.get(id).is_none();
        if is_plain && let Ok(key) = Self::admit(env, object, saveable, By::Game) {
            env.live.unsettled.add_object(key);
            return Ok(Some(key));
        }
        self.look(env, world);
        Ok(env.live.objects.find_object(object))
    }

    /// Drops all that is known of an id, and gives the number of records.
    pub(crate) fn forget(&mut self, env: &mut Env<H>, id: SaveId) -> usize {
        self.flush(env);
        self.forgotten.extend(env.live.objects.find(id).map(|_| id));
        forget(env, id)
    }

    /// Puts what was captured of departing objects into the records, before those are changed.
    pub(crate) fn flush(&mut self, env: &mut Env<H>) {
        self.departing.flush(env);
    }

    /// Notes that the whole world has been captured, so that it can go in this frame with no loss.
    pub(crate) fn note_all_captured(&mut self) {
        self.departing.set_has_all(true);
        self.follows_a_load = false;
    }

    /// Notes that the game means to take its world down, however many frames that takes.
    pub(crate) fn announce_teardown(&mut self) {
        self.absences.announce_teardown();
    }

    /// Notes that the game is going to play a frame.
    pub(crate) fn end_frame(&mut self) {
        self.departing.set_has_all(false);
        self.absences.end_frame();
    }

    /// Notes that the game has had its chance to build the world for the last load.
    pub(crate) fn end_grace(&mut self) {
        self.follows_a_load = false;
        self.end_rebuild();
    }

    pub(crate) fn expect_rebuild(&mut self) {
        self.expects_rebuild = true;
    }

    pub(crate) fn end_rebuild(&mut self) {
        self.expects_rebuild = false;
    }

    pub(crate) fn begin_load(&mut self) {
        self.is_loading = true;
    }

    pub(crate) fn end_load(&mut self, has_replaced_game: bool) {
        self.is_loading = false;
        self.follows_a_load |= has_replaced_game;
    }

    /// Notes that the game plays on in a half-loaded world. Newcomers get no record there, and the
    /// next load must not take them to be as their level has made them.
    pub(crate) fn play_half_loaded(&self, env: &mut Env<H>) {
        let objects = &mut env.live.objects;
        let fresh = objects.iter().filter(|(_, entry)| entry.standing() == Standing::Fresh);
        for key in Vec::from_iter(fresh.map(|(key, _)| key)) {
            objects[key].set_standing(Standing::Disturbed);
        }
    }

    pub(crate) fn take_losses(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.losses)
    }
}

fn note_move<H: Host>(env: &mut Env<H>, key: Key, by: By) {
    let objects = &mut env.live.objects;
    let is_leaving = env.live.scopes.has_teardown(objects[key].saveable().scope());
    for member in objects.with_inner(&[key]) {
        objects[member].set(Mark::Leaving, is_leaving);
    }
    if by == By::Game {
        disturb(env, key);
    }
}

/// Has a load undo what the game has done to an object, if the load is about that object.
pub(super) fn disturb<H: Host>(env: &mut Env<H>, key: Key) {
    let entry = &mut env.live.objects[key];
    let is_active =
        matches!(entry.standing(), Standing::Fresh | Standing::Loading | Standing::InStep);
    if is_active && env.records.is_frozen(entry.id()) {
        entry.set_standing(Standing::Disturbed);
        env.live.unsettled.add_object(key);
    }
}
