//! Reading and writing the values that a patch works on, with the handles in them.
//!
//! A stored handle is a place in its own payload's table of ids. A patch may move one to another
//! value, so all that it reads of an object is renumbered into one table.

use std::any::{Any, TypeId};
use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::__codec::DataErrorExt;
use pulse_format::{
    ClassName, DataError, DataErrorKind, Encoded, Layout, Limits, Payload, SaveData, SaveId, Value,
};

use super::{Patched, Renaming};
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
    pub(super) renaming: Renaming,
    pub(super) limits: Limits,
    handle_bits: HandleBits,
    readers: HashMap<(Arc<Layout>, TypeId), Box<dyn AnyReader>>,
    /// All that each layout leads to.
    reached: HashMap<Arc<Layout>, Vec<Key>>,
    /// The table of the object in hand.
    references: Vec<SaveId>,
}

impl Values {
    pub(super) fn new(
        migrator: Migrator,
        renaming: Renaming,
        limits: Limits,
        handle_bits: HandleBits,
    ) -> Self {
        let (readers, reached, references) = Default::default();
        Self { migrator, renaming, limits, handle_bits, readers, reached, references }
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

    fn reach(&mut self, layout: &Arc<Layout>) -> &[Key] {
        let graph = &self.migrator.shared.graph;
        let stored = || Key(layout.class().clone(), layout.version());
        self.reached.entry(layout.clone()).or_insert_with(|| graph.reach(&stored()))
    }

    /// Whether a stored value is of a class, or becomes it. `None` stands for any version.
    pub(super) fn leads_to(
        &mut self,
        layout: &Arc<Layout>,
        class: &str,
        version: Option<u32>,
    ) -> bool {
        let class = ClassName::from(self.migrator.shared.graph.redirected(class));
        self.reach(layout).iter().any(|key| key.0 == class && version.is_none_or(|it| it == key.1))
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
        each_number(&mut tree, &mut |number| {
            if let Some(new) = moves.get(number) {
                *number = *new;
                moved += 1;
            }
        });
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

fn each_number(value: &mut Value, visit: &mut dyn FnMut(&mut i128)) {
    match value {
        Value::Int(number) => visit(number),
        Value::Option(Some(inner)) | Value::Variant(_, inner) => each_number(inner, visit),
        Value::List(items) => items.iter_mut().for_each(|item| each_number(item, visit)),
        Value::Struct(fields) => fields.iter_mut().for_each(|(_, field)| each_number(field, visit)),
        Value::Map(entries) => {
            for (key, item) in entries {
                each_number(key, visit);
                each_number(item, visit);
            }
        }
        _ => {}
    }
}
