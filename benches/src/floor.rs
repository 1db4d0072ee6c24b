//! The floor: what an expert would write by hand for this one game.
//!
//! It borrows from the world while it saves and moves into it while it loads. A reference is a row
//! number, so it needs no map of ids. It has no names, versions, backups or reports.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::contestant::{Engine, World};
use crate::meter::{Cost, Meter};
use crate::village::{Activity, Called, Health, Inventory, Object, Parts, Person, Stance, Village};
use crate::{Contestant, Result, by_hand};

/// What every object has.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "peers", derive(savefile::prelude::Savefile))]
#[repr(C)]
pub(crate) struct Body {
    /// As a number it would be a varint, which is longer and slower.
    pub(crate) id: [u8; 16],
    pub(crate) stance: Stance,
}

/// A merchant or a villager, with its name as `N` and its inventory as `I`.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "peers", derive(savefile::prelude::Savefile))]
pub(crate) struct Resident<N = String, I = Vec<(u32, u16)>> {
    pub(crate) body: Body,
    pub(crate) name: N,
    pub(crate) health: f32,
    pub(crate) activity: Activity,
    pub(crate) inventory: I,
    pub(crate) friend: Option<u32>,
}

impl Resident {
    pub(crate) fn split(self) -> (Body, Person) {
        let Self { body, name, health, activity, inventory, .. } = self;
        let name = Called(name);
        let health = Health(health);
        let inventory = Inventory(inventory);
        (body, Person { name, health, activity, inventory })
    }
}

/// The whole save. Its rows are numbered through the three lists in turn.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "peers", derive(savefile::prelude::Savefile))]
pub(crate) struct Rows<N = String, I = Vec<(u32, u16)>> {
    pub(crate) props: Vec<Body>,
    pub(crate) merchants: Vec<Resident<N, I>>,
    pub(crate) villagers: Vec<Resident<N, I>>,
}

/// [`Rows`] that borrow from a world.
pub(crate) type View<'w> = Rows<&'w str, &'w [(u32, u16)]>;

impl Rows {
    /// The friend of each merchant, and of each villager.
    pub(crate) fn friends(&self) -> [Vec<Option<u32>>; 2] {
        [&self.merchants, &self.villagers].map(|all| all.iter().map(|it| it.friend).collect())
    }
}

/// The components of a villager, or the fields of a merchant, and the index of its friend.
type Borrowed<'w> = (Parts<'w>, Option<u32>);

/// Makes the rows in one pass over a world.
pub(crate) struct Gatherer<'w> {
    rows: View<'w>,
    /// The next row of each list.
    next: [u32; 3],
    /// The row of each entity, by the entity's index.
    numbers: Vec<u32>,
}

impl<'w> Gatherer<'w> {
    pub(crate) fn new(indices: usize, [props, merchants, villagers]: [usize; 3]) -> Self {
        let rows = Rows {
            props: Vec::with_capacity(props),
            merchants: Vec::with_capacity(merchants),
            villagers: Vec::with_capacity(villagers),
        };
        let next = [0, props, props + merchants].map(|row| row as u32);
        Self { rows, next, numbers: vec![0; indices] }
    }

    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        (index, id, stance): (u32, u128, Stance),
        merchant: Option<Borrowed<'w>>,
        villager: Option<Borrowed<'w>>,
    ) {
        let body = Body { id: id.to_le_bytes(), stance };
        let resident = |body, ((name, health, activity, inventory), friend): Borrowed<'w>| {
            let name = &*name.0;
            let inventory = &*inventory.0;
            Resident { body, name, health: health.0, activity: *activity, inventory, friend }
        };
        let list = usize::from(merchant.is_some()) + 2 * usize::from(villager.is_some());
        self.numbers[index as usize] = self.next[list];
        self.next[list] += 1;
        match (merchant, villager) {
            (Some(it), _) => self.rows.merchants.push(resident(body, it)),
            (_, Some(it)) => self.rows.villagers.push(resident(body, it)),
            _ => self.rows.props.push(body),
        }
    }

    /// The rows, with each friend turned from an entity's index into its row.
    pub(crate) fn finish(mut self) -> View<'w> {
        let residents = self.rows.merchants.iter_mut().chain(&mut self.rows.villagers);
        residents.flat_map(|it| &mut it.friend).for_each(|it| *it = self.numbers[*it as usize]);
        self.rows
    }
}

/// Rows as postcard's bytes.
pub(crate) fn encode(rows: &View<'_>) -> Result<Vec<u8>> {
    // No row of this game is longer.
    let residents = rows.merchants.len() + rows.villagers.len();
    by_hand::encode(rows, 32 + rows.props.len() * 57 + residents * 120)
}

/// The reverse of [`encode`].
pub(crate) fn decode(raw: &[u8]) -> Result<Rows> {
    Ok(postcard::from_bytes(raw)?)
}

pub(crate) struct Floor<E: Engine> {
    world: World<E>,
    file: PathBuf,
}

impl<E: Engine> Floor<E> {
    pub(crate) fn new(village: &Village, folder: &Path) -> Self {
        Self { world: E::floor_world(village), file: folder.join("village.bin") }
    }
}

impl<E: Engine> Contestant for Floor<E> {
    fn save(&mut self) -> Result<Cost> {
        let meter = Meter::start();
        let raw = encode(&E::gather(&mut self.world))?;
        let packed = lz4_flex::compress_prepend_size(&raw);
        drop(raw);
        by_hand::replace(&self.file, &[&xxh3_64(&packed).to_le_bytes(), &packed])?;
        drop(packed);
        Ok(meter.stop(()))
    }

    fn load(&mut self) -> Result<(Cost, Vec<Object>)> {
        let mut world = World::<E>::default();
        let meter = Meter::start();
        let file = fs::read(&self.file)?;
        let (checksum, packed) = file.split_first_chunk().ok_or("the file is too short")?;
        if xxh3_64(packed).to_le_bytes() != *checksum {
            return Err("the file fails its checksum".into());
        }
        let raw = lz4_flex::decompress_size_prepended(packed)?;
        drop(file);
        let rows = decode(&raw)?;
        drop(raw);
        E::scatter(rows, &mut world)?;
        Ok((meter.stop(()), E::floor_objects(&mut world)))
    }

    fn file(&self) -> &Path {
        &self.file
    }
}
