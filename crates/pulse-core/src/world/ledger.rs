//! The table of objects that are live, or away with a cached model.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::ops::{Index, IndexMut};

use foldhash::{HashMap, HashSet};

use super::id_table::IdTable;
use super::scan::digest;
use super::scopes::Scopes;
use super::stamps::Stamps;
use crate::cache::Slot;
use crate::saveable::root_id;
use crate::{Host, SaveId, Saveable, Scope};

/// How many ids to [warm](Ledger::warm) at once.
pub(crate) const BATCH: usize = 64;

/// Whether an object or static model has the state that was saved for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It has, or there is none.
    Settled,
    /// It may have a record that it has not been given yet.
    Arrived,
    /// It is getting its state now.
    Loading,
    /// That failed. Its record is kept, and never captured over.
    Held,
    /// It is about to be despawned.
    Doomed,
}

pub(crate) struct Entry<H: Host> {
    /// As of the last scan.
    pub(crate) saveable: Saveable,
    /// `None` while it is away.
    pub(crate) object: Option<H::Object>,
    pub(crate) model: Option<Slot>,
    pub(crate) standing: Standing,
    /// The number of the last scan that saw it.
    pub(super) seen: u32,
    /// Whether the memory may hold something for it, or for an inner object of its.
    pub(crate) recorded: bool,
    /// Whether the game has had its model in hand, and so may have changed it.
    pub(crate) touched: bool,
    /// Whether one of its inner objects is missing.
    pub(crate) incomplete: bool,
}

impl<H: Host> Entry<H> {
    #[inline]
    pub(crate) fn id(&self) -> SaveId {
        self.saveable.id()
    }

    #[inline]
    pub(crate) fn object_or_nobody(&self) -> H::Object {
        self.object.unwrap_or_else(|| H::placeholder(0))
    }
}

/// Refers to an entry for as long as it stands for the same live object.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub(crate) struct Handle {
    pub(crate) index: u32,
    instance: u64,
}

/// An object that a fresh level has, and that this one has lost.
pub(crate) struct Missing {
    pub(crate) saveable: Saveable,
    /// If not, it has no scope and counts as away: the game may yet bring it back.
    pub(crate) for_good: bool,
}

pub(crate) struct Ledger<H: Host> {
    entries: Vec<Option<Entry<H>>>,
    free: Vec<u32>,
    by_id: IdTable,
    /// By [`Host::index`]. A place is stale unless its entry has that object.
    by_object: Vec<u32>,
    live: usize,
    pub(super) scans: u32,
    /// A digest of the world at the last scan, if nothing has come or gone by other ways since.
    pub(super) digest: Option<u64>,
    /// The digests of the live entries, added up. It can be stale, and then matches no world.
    pub(super) sum: u64,
    /// The entries that were [`Standing::Arrived`] when they were put here.
    pub(crate) arrived: Vec<Handle>,
    /// Live objects whose id another live object has, as of the last scan.
    pub(crate) surplus: Vec<(H::Object, Saveable)>,
    pub(crate) missing: HashMap<SaveId, Missing>,
    /// The levels that a load has set out to despawn and has not built again yet.
    pub(crate) unbuilt: BTreeSet<Option<Scope>>,
    /// The objects that have gone for good since their inner objects were last looked for.
    pub(super) ended: HashSet<SaveId>,
    /// What a load had made and the engine's rebuild has taken along, to be made again.
    pub(crate) swept_away: Vec<SaveId>,
    pub(crate) scopes: Scopes,
    /// Whether any object has come or gone since a save last cleared this.
    pub(crate) turnover: bool,
    /// Whether any entry has ever been [touched](Entry::touched).
    pub(crate) any_touched: bool,
    pub(crate) stamps: Stamps<H>,
}

impl<H: Host> Ledger<H> {
    pub(crate) fn new() -> Self {
        Self {
            entries: Vec::new(),
            free: Vec::new(),
            by_id: IdTable::default(),
            by_object: Vec::new(),
            live: 0,
            scans: 0,
            digest: None,
            sum: 0,
            arrived: Vec::new(),
            surplus: Vec::new(),
            missing: HashMap::default(),
            unbuilt: BTreeSet::new(),
            ended: HashSet::default(),
            swept_away: Vec::new(),
            scopes: Scopes::default(),
            turnover: false,
            any_touched: false,
            stamps: Stamps::new(),
        }
    }

    pub(crate) fn live_count(&self) -> usize {
        self.live
    }

    /// One more than the highest index of an entry.
    pub(crate) fn end(&self) -> u32 {
        self.entries.len() as u32
    }

    /// More than the highest [`Host::index`] of a live object.
    pub(crate) fn objects_end(&self) -> usize {
        self.by_object.len()
    }

    /// Makes room for this many entries in all.
    pub(crate) fn reserve(&mut self, total: usize) {
        self.entries.reserve(total.saturating_sub(self.entries.len()));
        self.by_object.reserve((total + 128).saturating_sub(self.by_object.len()));
        if !self.by_id.has_room(total) {
            self.grow_table(total);
        }
    }

    /// It grows by half at least, since every entry has to be entered again.
    #[cold]
    fn grow_table(&mut self, total: usize) {
        let entries = (0..).zip(&self.entries).filter_map(|(at, it)| Some((at, it.as_ref()?.id())));
        self.by_id.rebuild(total.max(self.entries.len() * 3 / 2 + 8), entries);
    }

    /// Fetches what looking up these ids will need. The tables are too large for the processor's
    /// cache, and a loop this short waits for many of their places at once.
    #[inline]
    pub(crate) fn warm(&self, ids: impl Iterator<Item = SaveId>) {
        let found = Vec::from_iter(ids.filter_map(|id| self.by_id.warm(id)));
        self.warm_entries(&found);
    }

    /// The same for the entries of objects.
    #[inline]
    pub(crate) fn warm_objects(&self, objects: &[H::Object]) {
        let found = objects.iter().filter_map(|it| self.by_object.get(H::index(*it) as usize));
        self.warm_entries(&Vec::from_iter(found.copied()));
    }

    #[inline]
    fn warm_entries(&self, indexes: &[u32]) {
        let entries = indexes.iter().filter_map(|index| self.at(*index));
        black_box(
            entries.fold(0, |all, it| all ^ it.id().as_u128() ^ u128::from(it.object.is_some())),
        );
    }

    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<&Entry<H>> {
        self.entries.get(index as usize)?.as_ref()
    }

    #[inline]
    pub(crate) fn handle(&self, index: u32) -> Handle {
        Handle { index, instance: self[index].saveable.instance() }
    }

    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Option<&Entry<H>> {
        let entry = self.at(handle.index)?;
        (entry.saveable.instance() == handle.instance && entry.object.is_some()).then_some(entry)
    }

    #[inline]
    pub(crate) fn find(&self, id: SaveId) -> Option<u32> {
        self.by_id.find(id, |at| id_at(&self.entries, at))
    }

    #[inline]
    pub(crate) fn find_live(&self, id: SaveId) -> Option<u32> {
        self.find(id).filter(|&index| self[index].object.is_some())
    }

    #[inline]
    pub(crate) fn object_of(&self, id: SaveId) -> Option<H::Object> {
        self[self.find(id)?].object
    }

    #[inline]
    pub(crate) fn find_object(&self, object: H::Object) -> Option<u32> {
        let index = *self.by_object.get(H::index(object) as usize)?;
        (self.at(index)?.object == Some(object)).then_some(index)
    }

    /// The entry of an object, unless that has become another since.
    #[inline]
    pub(super) fn find_instance(&self, object: H::Object, saveable: &Saveable) -> Option<u32> {
        self.find_object(object)
            .filter(|index| self[*index].saveable.instance() == saveable.instance())
    }

    /// [`Scopes::is_present`], unless the scope's root has gone since the last scan.
    pub(crate) fn is_still_present(&self, world: &H::World, scope: Option<&Scope>) -> bool {
        let root = scope.and_then(|scope| self.find_live(root_id(scope)));
        self.scopes.is_present(scope)
            && root.map(|index| &self[index]).is_none_or(|root| {
                let now = H::saveable(world, root.object_or_nobody());
                now.is_some_and(|it| it.instance() == root.saveable.instance())
            })
    }

    /// Whether a live entry has an object with this one's index, and so has vanished unnoticed.
    pub(super) fn is_index_taken(&self, object: H::Object) -> bool {
        let holder = self.by_object.get(H::index(object) as usize).and_then(|at| self.at(*at));
        holder.and_then(|entry| entry.object).is_some_and(|it| H::index(it) == H::index(object))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &Entry<H>)> {
        (0..).zip(&self.entries).filter_map(|(index, entry)| Some((index, entry.as_ref()?)))
    }

    pub(crate) fn iter_live(&self) -> impl Iterator<Item = (u32, &Entry<H>, H::Object)> {
        self.iter().filter_map(|(index, entry)| Some((index, entry, entry.object?)))
    }

    /// The scope that an object is in, which for an inner object is its owner's.
    #[inline]
    pub(crate) fn scope_of<'a>(&'a self, saveable: &'a Saveable) -> Option<&'a Scope> {
        match saveable.owner() {
            Some(owner) => self[self.find(owner)?].saveable.scope(),
            None => saveable.scope(),
        }
    }

    /// Gives a live object its entry. If a live one has that id, it gives the saveable back.
    #[inline]
    pub(super) fn bind(&mut self, object: H::Object, saveable: Saveable) -> Result<u32, Saveable> {
        let (index, model, touched) = match self.find(saveable.id()).map(|at| (at, &self[at])) {
            Some((_, known)) if known.object.is_some() => return Err(saveable),
            Some((index, away)) => (index, away.model, away.touched),
            None => (self.add_place(saveable.id()), None, false),
        };
        self.sum = self.sum.wrapping_add(digest::<H>(object, &saveable));
        self.entries[index as usize] = Some(Entry {
            saveable,
            object: Some(object),
            model,
            standing: Standing::Arrived,
            seen: self.scans,
            recorded: true,
            touched,
            incomplete: false,
        });
        self.stamps.clear(object);
        let place = H::index(object) as usize;
        if self.by_object.len() <= place {
            self.by_object.resize((place + 1).next_multiple_of(64), u32::MAX);
        }
        self.by_object[place] = index;
        (self.live, self.turnover, self.digest) = (self.live + 1, true, None);
        Ok(index)
    }

    #[inline]
    fn add_place(&mut self, id: SaveId) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        if !self.by_id.has_room(self.entries.len()) {
            self.grow_table(self.entries.len());
        }
        self.by_id.insert(id, index);
        index
    }

    /// Notes that an entry's object has left the world.
    pub(super) fn unbind(&mut self, index: u32) -> Option<H::Object> {
        let object = self[index].object.take()?;
        self[index].standing = Standing::Settled;
        self.sum = self.sum.wrapping_sub(digest::<H>(object, &self[index].saveable));
        (self.live, self.turnover, self.digest) = (self.live - 1, true, None);
        Some(object)
    }

    /// Removes an entry that is away and has no model, since it then says nothing.
    pub(crate) fn tidy(&mut self, index: u32) {
        let place = &mut self.entries[index as usize];
        if let Some(entry) = place.take_if(|entry| entry.object.is_none() && entry.model.is_none())
        {
            self.by_id.remove(entry.id(), index, |at| id_at(&self.entries, at));
            self.free.push(index);
        }
    }

    /// Has the next look at the world be a full scan, since a save must not rest on a digest.
    pub(crate) fn distrust_digest(&mut self) {
        self.digest = None;
    }

    /// Queues a live entry to be given its record.
    pub(crate) fn mark_arrived(&mut self, index: u32) {
        self.set_standing(index, Standing::Arrived);
        self.arrived.push(self.handle(index));
    }

    /// Changes the standing of an entry whose state may change with it.
    #[inline]
    pub(crate) fn set_standing(&mut self, index: u32, standing: Standing) {
        self[index].standing = standing;
        self.mark_changed(index);
    }

    /// Has the next save capture an entry's object, whatever the world says of it.
    #[inline]
    pub(crate) fn mark_changed(&mut self, index: u32) {
        self[index].object.into_iter().for_each(|object| self.stamps.clear(object));
    }
}

#[inline]
fn id_at<H: Host>(entries: &[Option<Entry<H>>], index: u32) -> SaveId {
    entries[index as usize].as_ref().expect("the table of ids holds only entries that exist").id()
}

/// For an index that a lookup has just given. One kept across ticks goes in a [`Handle`].
impl<H: Host> Index<u32> for Ledger<H> {
    type Output = Entry<H>;

    #[inline]
    fn index(&self, index: u32) -> &Entry<H> {
        self.at(index).expect("an index is used only while its entry exists")
    }
}

impl<H: Host> IndexMut<u32> for Ledger<H> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut Entry<H> {
        self.entries[index as usize].as_mut().expect("an index is used only while its entry exists")
    }
}
