//! Reading and writing the values that a patch works on, with the handles in them.
//!
//! A stored handle is a place in its own payload's table of ids. A patch may move one to another
//! value, so all that it reads of an object is renumbered into one table.

use std::any::{Any, TypeId};
use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::__codec::DataErrorExt;
use pulse_format::{
    Class, DataError, DataErrorKind, Encoded, Layout, Limits, Payload, SaveData, SaveId, Value,
};

use super::Patched;
use super::renaming::Renaming;
use crate::graph::Key;
use crate::{Change, Migrator, Reader};

/// The number that a host stores for the handle at a place in a table, counted from 1.
pub(super) type HandleBits = fn(u32) -> Option<u64>;

/// A [`Reader`] of any type.
trait AnyReader: Any {
    fn changes(&self) -> Vec<(Change, u64)>;
}

impl<T: SaveData> AnyReader for Reader<T> {
    fn changes(&self) -> Vec<(Change, u64)> {
        Reader::changes(self)
    }
}

pub(super) struct Values {
    pub(super) migrator: Migrator,
    /// The redirects of the settings, which the names in a patch have to go through.
    pub(super) aliases: Renaming,
    pub(super) limits: Limits,
    handle_bits: HandleBits,
    readers: HashMap<(Arc<Layout>, TypeId), Box<dyn AnyReader>>,
    /// All that each stored class leads to.
    reached: HashMap<Key, Vec<Key>>,
    /// The table of the object in hand.
    references: Vec<SaveId>,
}

impl Values {
    pub(super) fn new(
        migrator: Migrator,
        aliases: Renaming,
        limits: Limits,
        handle_bits: HandleBits,
    ) -> Self {
        Self {
            migrator,
            aliases,
            limits,
            handle_bits,
            readers: HashMap::default(),
            reached: HashMap::default(),
            references: Vec::new(),
        }
    }

    pub(super) fn begin_object(&mut self) {
        self.references.clear();
    }

    /// Adds the migrations and redirects that brought values to the types which patches asked for.
    pub(super) fn add_changes_to(&self, patched: &mut Patched) {
        for ((layout, _), reader) in &self.readers {
            for (change, count) in reader.changes() {
                *patched.changes.entry((layout.class().clone(), change)).or_default() += count;
            }
        }
    }

    pub(super) fn reach(&mut self, stored: &Key) -> &[Key] {
        let graph = &self.migrator.shared.graph;
        self.reached.entry(stored.clone()).or_insert_with(|| graph.reach(stored))
    }

    /// All that a stored value can still become, once some of its halves have been taken.
    pub(super) fn left_of(&mut self, stored: &Key, taken: &[Key]) -> Vec<Key> {
        let mut left = self.reach(stored).to_vec();
        left.retain(|key| !self.migrator.shared.graph.is_taken(key, taken));
        left
    }

    /// The latest version of a class that a stored value is, or can still become.
    pub(super) fn reaches(&mut self, stored: &Key, taken: &[Key], class: &str) -> Option<Key> {
        let graph = &self.migrator.shared.graph;
        let class = graph.redirected(class);
        let reached = self.reached.entry(stored.clone()).or_insert_with(|| graph.reach(stored));
        reached.iter().filter(|key| key.0 == class && !graph.is_taken(key, taken)).max().cloned()
    }

    /// Whether a stored value is for a patch of this class. That includes an earlier version from
    /// which no migration leads there: the fallback then reads it or the load fails, where passing
    /// it over would leave it unpatched for good.
    pub(super) fn is_or_precedes(&mut self, stored: &Key, taken: &[Key], class: Class) -> bool {
        let Some(latest) = self.reaches(stored, taken, class.name()) else { return false };
        let wanted = Key(latest.0, class.version());
        latest.1 < wanted.1 || self.reach(stored).contains(&wanted)
    }

    pub(super) fn read<T: SaveData>(&mut self, payload: Payload<'_>) -> Result<T, DataError> {
        let key = (payload.layout().clone(), TypeId::of::<T>());
        let known = self.readers.remove(&key).map(|reader| reader as Box<dyn Any>);
        let known = known.and_then(|reader| reader.downcast::<Reader<T>>().ok());
        let mut reader = match known {
            Some(reader) => reader,
            None => Box::new(self.migrator.reader::<T>(payload.layout(), &self.limits)?),
        };
        let value = reader.read(payload.bytes());
        self.readers.insert(key, reader);

        let own = payload.references();
        if self.references.starts_with(own) {
            return value;
        }
        let offset = self.references.len() as u32;
        self.references.extend(own);
        if offset == 0 { value } else { self.renumbered(&value?, own.len() as u32, offset) }
    }

    fn renumbered<T: SaveData>(&self, value: &T, count: u32, offset: u32) -> Result<T, DataError> {
        let bits = |place| (self.handle_bits)(place).map(i128::from);
        let moves =
            HashMap::from_iter((1..=count).filter_map(|it| bits(it).zip(bits(it + offset))));
        let mut tree = Value::of(value)?;
        let mut moved = 0;
        each_leaf(&mut tree, &mut |leaf| {
            if let Value::Int(number) = leaf
                && let Some(new) = moves.get(number)
            {
                *number = *new;
                moved += 1;
            }
        })?;
        // More matches than handles means that a plain number looks like one.
        if moved > count || moves.is_empty() {
            let cause = format_args!(
                "the handles in `{}` cannot be told from those of the value that was read before it",
                T::CLASS
            );
            return Err(DataError::of(DataErrorKind::MigrationFailed, cause)
                .with_fix("Read it first, or in a patch of its own"));
        }
        tree.to()
    }

    pub(super) fn write<T: SaveData>(&self, value: &T) -> Result<Encoded, DataError> {
        let encoded = Encoded::new(value, &self.limits)?;
        if self.references.is_empty() {
            return Ok(encoded);
        }
        Ok(encoded.payload().with_content(encoded.payload().bytes(), &self.references))
    }
}

pub(super) fn each_leaf(
    value: &mut Value,
    visit: &mut dyn FnMut(&mut Value),
) -> Result<(), DataError> {
    match value {
        Value::Option(Some(inner)) | Value::Variant(_, inner) => each_leaf(inner, visit),
        Value::List(items) => items.edit_each(|item| each_leaf(item, visit)),
        Value::Struct(fields) => fields.iter_mut().try_for_each(|(_, it)| each_leaf(it, visit)),
        Value::Map(entries) => entries.iter_mut().try_for_each(|(key, item)| {
            each_leaf(key, visit)?;
            each_leaf(item, visit)
        }),
        leaf => {
            visit(leaf);
            Ok(())
        }
    }
}
