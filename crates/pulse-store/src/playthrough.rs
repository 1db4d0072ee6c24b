//! Where a running game stands among its saves, which gives each new save its lineage.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use pulse_format::{Branch, Content, Lineage, PlaythroughId, Provenance, RandomId, SaveGame, Seen};

use crate::device::Device;
use crate::edition::{Edition, THIS_BUILD};
use crate::lock;
use crate::name::SlotName;
use crate::stamp::{Stamp, add_lineage, passes_through};

/// A bound on the branches in a lineage, which keeps a header small. A save from more loads ago than
/// this is kept when it is replaced.
const MAX_BRANCHES: usize = 32;

/// The branches of a process are numbered from a random start, so that it can tell its own.
static FIRST_BRANCH: LazyLock<u64> = LazyLock::new(|| RandomId::new_random().0);
static BRANCHES_MADE: AtomicU64 = AtomicU64::new(0);

/// A game that is being played. Each of its saves descends from the one before. Clones share that.
#[derive(Clone, Debug)]
pub struct Playthrough(Arc<Mutex<Position>>);

#[derive(Clone, Debug)]
struct Position {
    id: PlaythroughId,
    /// The branch that the next save goes on.
    branch: RandomId,
    /// The last save that was loaded or made.
    tip: Option<Tip>,
    /// What the folder held at the load. A new game has none until its first write.
    seen: Option<Seen>,
    /// How many saves in memory have been claimed, and the number of the last that was written.
    claimed: u64,
    last_written: u64,
}

#[derive(Clone, Debug)]
struct Tip {
    branches: Vec<Branch>,
    depth: u64,
    patches: u32,
    content: Content,
    edition: Edition,
    /// Whether this build has migrated or refused a value of it.
    has_mismatch: bool,
}

/// What a [`SaveGame`] remembers of the playthrough that it was read or made in.
#[derive(Debug)]
pub(crate) struct Origin {
    playthrough: Playthrough,
    /// Where that stood at the time.
    snapshot: Position,
    is_part: bool,
    /// Whether it was read from a file that this process wrote.
    is_local: bool,
}

impl Provenance for Origin {
    fn note_mismatch(&self) {
        self.playthrough.note_mismatch();
    }
}

impl Origin {
    pub(crate) fn of(game: &SaveGame) -> Option<&Self> {
        let provenance: &dyn Any = game.provenance()?;
        provenance.downcast_ref()
    }

    pub(crate) fn is_part(&self) -> bool {
        self.is_part
    }

    /// The playthrough that a write of its save continues.
    pub(crate) fn for_writing(&self) -> Playthrough {
        let mut live = lock(&self.playthrough.0);
        // A later state of the game has been saved since, which this one does not carry on.
        if live.last_written > self.snapshot.claimed {
            return Playthrough::branching_from(self.snapshot.clone());
        }
        live.last_written = self.snapshot.claimed;
        self.playthrough.clone()
    }
}

impl Default for Playthrough {
    fn default() -> Self {
        Self::new()
    }
}

impl Playthrough {
    /// A new game.
    pub fn new() -> Self {
        Self::at(PlaythroughId(RandomId::new_random()), None, None)
    }

    /// The game that goes on after a load of this save.
    pub fn after_loading(game: &SaveGame) -> Self {
        if let Some(origin) = Origin::of(game) {
            return Self::branching_from(origin.snapshot.clone());
        }
        let Some(lineage) = &game.metadata().lineage else { return Self::new() };
        let mut seen = Seen::default();
        add_lineage(&mut seen, lineage, game.metadata().sequence.unwrap_or(0));
        Self::after(game, lineage, seen)
    }

    /// The game that goes on from a save with this lineage, in a folder of which it has seen this.
    pub(crate) fn after(game: &SaveGame, lineage: &Lineage, seen: Seen) -> Self {
        let tip = Tip {
            branches: lineage.branches.clone(),
            depth: lineage.depth,
            patches: lineage.patches,
            content: lineage.content,
            edition: Edition::of(game, lineage.build),
            has_mismatch: false,
        };
        Self::at(lineage.playthrough, Some(tip), Some(seen))
    }

    fn branching_from(position: Position) -> Self {
        Self::at(position.id, position.tip, position.seen)
    }

    fn at(id: PlaythroughId, tip: Option<Tip>, seen: Option<Seen>) -> Self {
        let position =
            Position { id, branch: new_branch(), tip, seen, claimed: 0, last_written: 0 };
        Self(Arc::new(Mutex::new(position)))
    }

    /// The id that its saves have.
    pub fn id(&self) -> PlaythroughId {
        lock(&self.0).id
    }

    /// Whether a game has been loaded or saved in it.
    pub fn has_begun(&self) -> bool {
        lock(&self.0).tip.as_ref().is_some_and(|tip| tip.content == Content::Game)
    }

    /// Has the next save count as the first after a patch.
    pub fn note_mismatch(&self) {
        if let Some(tip) = &mut lock(&self.0).tip {
            tip.has_mismatch = true;
        }
    }

    /// Marks a save in memory as the present state of this game.
    pub fn claim(&self, game: &mut SaveGame) {
        game.set_provenance(self.origin(false, false));
    }

    /// Marks a save in memory as one of single objects, which no game can go on from.
    pub fn claim_part(game: &mut SaveGame) {
        game.set_provenance(Self::new().origin(true, false));
    }

    /// Marks the save that this playthrough has just been read from.
    pub(crate) fn claim_read(&self, game: &mut SaveGame, lineage: &Lineage, device: &Device) {
        let is_local = lineage.device == device.id
            && lineage.branches.last().is_some_and(|branch| is_of_this_process(branch.id));
        game.set_provenance(self.origin(lineage.content == Content::Part, is_local));
    }

    fn origin(&self, is_part: bool, is_local: bool) -> Origin {
        let mut position = lock(&self.0);
        position.claimed += 1;
        Origin { playthrough: self.clone(), snapshot: position.clone(), is_part, is_local }
    }

    /// Goes on from a save that was read, if this process made it from this game's last one. That
    /// is how two libraries that take turns to write one slot stay in one playthrough.
    pub fn catch_up(&self, game: &SaveGame) {
        let Some(origin) = Origin::of(game).filter(|origin| origin.is_local) else { return };
        let mut position = lock(&self.0);
        let Some((ours, theirs)) = position.tip.as_ref().zip(origin.snapshot.tip.as_ref()) else {
            return;
        };
        let is_ahead = passes_through(&theirs.branches, &ours.branches)
            && !passes_through(&ours.branches, &theirs.branches);
        if position.id == origin.snapshot.id && is_ahead {
            position.tip = Some(theirs.clone());
            position.branch = new_branch();
        }
    }

    /// Becomes the game of a save whose content it has taken over, unless it has begun already.
    pub fn adopt(&self, game: &SaveGame) {
        if self.has_begun() || Origin::of(game).is_some_and(Origin::is_part) {
            return;
        }
        let adopted = lock(&Self::after_loading(game).0).clone();
        let mut position = lock(&self.0);
        *position =
            Position { claimed: position.claimed, last_written: position.last_written, ..adopted };
    }

    /// The lineage of the next save. It becomes the tip even if its write fails, since a write that
    /// reports an error may still have landed.
    pub(crate) fn advance(
        &self,
        game: &SaveGame,
        content: Content,
        device: &Device,
        slot: &SlotName,
    ) -> Lineage {
        let edition = Edition::of(game, Some(*THIS_BUILD));
        let mut position = lock(&self.0);
        let (branches, depth, patches) = match position.tip.take() {
            Some(tip) => {
                let is_patched = tip.has_mismatch || tip.edition.differs_from(&edition);
                (tip.branches, tip.depth, tip.patches.wrapping_add(is_patched.into()))
            }
            None => (Vec::new(), 0, 0),
        };
        let tip = Tip {
            branches: extended(branches, position.branch),
            depth: depth.saturating_add(1),
            patches,
            content,
            edition,
            has_mismatch: false,
        };
        let lineage = Lineage {
            playthrough: position.id,
            device: device.id,
            device_name: device.name.to_string(),
            slot: slot.to_string(),
            content,
            build: tip.edition.build,
            patches,
            depth: tip.depth,
            branches: tip.branches.clone(),
            seen: Seen::default(),
        };
        position.tip = Some(tip);
        lineage
    }

    /// What the game has seen. One that is written for the first time takes all that is there now.
    pub(crate) fn seen_or(&self, folder: impl FnOnce() -> Seen) -> Seen {
        lock(&self.0).seen.get_or_insert_with(folder).clone()
    }

    /// Has the next save come after this one in the order, even if its file is gone by then.
    pub(crate) fn note_written(&self, stamp: &Stamp) {
        if let Some(seen) = &mut lock(&self.0).seen {
            stamp.add_to(seen);
        }
    }
}

/// The way to one more save, which is made on `branch`.
pub(crate) fn extended(mut branches: Vec<Branch>, branch: RandomId) -> Vec<Branch> {
    match branches.last_mut() {
        Some(last) if last.id == branch => last.saves += 1,
        _ => branches.push(Branch { id: branch, saves: 1 }),
    }
    branches.drain(..branches.len().saturating_sub(MAX_BRANCHES));
    branches
}

pub(crate) fn new_branch() -> RandomId {
    RandomId(FIRST_BRANCH.wrapping_add(BRANCHES_MADE.fetch_add(1, Ordering::Relaxed)))
}

fn is_of_this_process(branch: RandomId) -> bool {
    branch.0.wrapping_sub(*FIRST_BRANCH) < BRANCHES_MADE.load(Ordering::Relaxed)
}
