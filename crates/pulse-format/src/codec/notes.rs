//! What reading learns once about a shape and a type, and uses for every payload.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use foldhash::{HashMap, HashSet};

use super::liberties::Liberties;
use super::signature::{classes_inlined_in, hidden_by_wrapper};
use crate::shape::{Field, Leaf, Node, NodeId, Variant};
use crate::{Class, LinkedClass, Shape};

const FILTER_WORDS: usize = 32;
const NEWTYPE_SLOTS: usize = 128;

pub(crate) struct Notes {
    /// For each node, the address of the type's field list that was last found equal to it.
    equal_fields: Vec<usize>,
    /// For each node that is a tuple of `f32`s, their number.
    floats: Vec<usize>,
    /// For each node, whether it is an enum whose variants have no content.
    is_unit_enum: Vec<bool>,
    /// A bit for each type that `meet` may care about. A type's bit is known at compile time, so
    /// every other field costs one test.
    filter: [u64; FILTER_WORDS],
    /// The hashes of newtypes that neither are nor directly hold such a type. A newtype's slot is
    /// known at compile time too. One that loses its slot to another is only looked into again.
    newtypes: [u64; NEWTYPE_SLOTS],
    /// In the same way, the types that a reading which only collects classes has met already.
    collected: [u64; NEWTYPE_SLOTS],
    /// Types whose class was stored as something else, and the version that was stored.
    stale: HashMap<TypeId, (Class, u32)>,
    /// The stale classes that are refused where serde hides them, and their stored versions.
    pub(super) guarded: Vec<(Class, u32)>,
    /// The type that is read as a whole, whose version has been dealt with.
    pub(super) root_type: Option<TypeId>,
    /// The classes met so far, when a value is read back in order to find them.
    pub(super) met: Option<BTreeSet<(&'static str, u32)>>,
    /// Each value of a class so far, by the bytes left at its start, when they are counted.
    counted: Option<HashSet<(TypeId, usize)>>,
    pub(super) liberties: Liberties,
    /// The nodes at which serde has hidden types from the reader.
    pub(super) hiding: Vec<NodeId>,
    /// It has hidden them only behind trait objects at those nodes, and has used no buffer.
    pub(super) hides_only_by_tag: bool,
}

impl Notes {
    pub(super) fn new(shape: &Shape) -> Self {
        let is_float = |item: &NodeId| matches!(shape.0[*item as usize], Node::Leaf(Leaf::F32));
        let floats = shape.0.iter().map(|node| match node {
            Node::Tuple(items) if items.iter().all(is_float) => items.len(),
            _ => 0,
        });
        let is_unit = |it: &Variant| matches!(shape.0[it.node as usize], Node::Leaf(Leaf::Unit));
        let is_unit_enum = |node: &Node| matches!(node, Node::Enum(all) if all.iter().all(is_unit));
        Self {
            floats: floats.collect(),
            is_unit_enum: shape.0.iter().map(is_unit_enum).collect(),
            equal_fields: vec![0; shape.0.len()],
            filter: [0; FILTER_WORDS],
            newtypes: [0; NEWTYPE_SLOTS],
            collected: [0; NEWTYPE_SLOTS],
            stale: HashMap::default(),
            root_type: None,
            guarded: Vec::new(),
            met: None,
            counted: None,
            liberties: Liberties::default(),
            hiding: Vec::new(),
            hides_only_by_tag: true,
        }
    }

    /// `stale` gives the stored version of each class that cannot be read as it is.
    pub(super) fn watch_versions(&mut self, root: TypeId, stale: &dyn Fn(Class) -> Option<u32>) {
        self.root_type = Some(root);
        for linked in LinkedClass::all() {
            let Some(stored) = stale(linked.class()) else { continue };
            for type_id in linked.type_ids() {
                let (word, bit) = filter_bit(type_id);
                self.filter[word] |= bit;
                self.stale.insert(type_id, (linked.class(), stored));
            }
        }
    }

    /// Guards the stale classes that are `listed`. One that is not may have been hidden from the
    /// writer too, and so be of any version.
    pub(super) fn guard(&mut self, listed: &dyn Fn(Class) -> bool) {
        let stale = self.stale.iter().filter(|(type_id, (class, _))| **type_id == class.type_id());
        self.guarded = stale.map(|(_, it)| *it).filter(|(class, _)| listed(*class)).collect();
        self.guarded.sort_by_key(|(class, _)| (class.name(), class.version()));
    }

    pub(super) fn count_classes(&mut self) {
        self.counted = Some(HashSet::default());
        self.filter = [u64::MAX; FILTER_WORDS];
    }

    /// Whether a value of `class` was counted with this many bytes `left`.
    pub(super) fn has_met(&self, class: Class, left: usize) -> bool {
        self.counted.as_ref().is_some_and(|counted| counted.contains(&(class.type_id(), left)))
    }

    pub(super) fn collect_classes(&mut self, so_far: BTreeSet<(&'static str, u32)>) {
        self.met = Some(so_far);
        self.collected = [0; NEWTYPE_SLOTS];
        self.filter = [u64::MAX; FILTER_WORDS];
    }

    #[inline(always)]
    pub(super) fn holds_floats(&self, node: NodeId, len: usize) -> bool {
        self.floats[node as usize] == len
    }

    /// Whether a `T` may be a class that has to be noted or converted.
    #[inline(always)]
    pub(super) fn watches_type<T>(&self) -> bool {
        !is_primitive::<T>() && self.watches(typeid::of::<T>())
    }

    #[inline(always)]
    fn watches(&self, type_id: TypeId) -> bool {
        let (word, bit) = filter_bit(type_id);
        let bits = bits_of(type_id);
        self.filter[word] & bit != 0 && self.collected[bits as usize % NEWTYPE_SLOTS] != bits
    }

    #[inline(always)]
    pub(super) fn passes(&self, newtype: TypeId) -> bool {
        let bits = bits_of(newtype);
        self.newtypes[bits as usize % NEWTYPE_SLOTS] == bits
    }

    pub(super) fn pass_unless_watched(&mut self, newtype: TypeId, types: &[TypeId]) {
        if !types.iter().any(|type_id| self.watches(*type_id)) {
            let bits = bits_of(newtype);
            self.newtypes[bits as usize % NEWTYPE_SLOTS] = bits;
        }
    }

    /// Called with the type of a value that is about to be read, its `path`, and the number of
    /// bytes `left`. Gives its class, if that is stale.
    pub(super) fn meet(
        &mut self,
        type_id: TypeId,
        path: &str,
        left: usize,
    ) -> Option<(Class, u32)> {
        if let Some(counted) = &mut self.counted {
            counted.extend(LinkedClass::find(type_id).map(|class| (class.type_id(), left)));
        }
        if self.met.is_some()
            && let Some(class) = LinkedClass::find(type_id).or_else(|| hidden_by_wrapper(path))
        {
            self.collect(class);
        }
        if self.met.is_some() && self.counted.is_none() && self.stale.is_empty() {
            let bits = bits_of(type_id);
            self.collected[bits as usize % NEWTYPE_SLOTS] = bits;
        }
        self.stale.get(&type_id).copied()
    }

    /// Adds a class to those that were met, with any that it hides by being written as them.
    pub(super) fn collect(&mut self, class: Class) {
        let Some(met) = &mut self.met else { return };
        if met.insert((class.name(), class.version())) {
            met.extend(classes_inlined_in(class).iter().map(|it| (it.name(), it.version())));
        }
    }

    #[inline(always)]
    pub(super) fn same_fields(
        &mut self,
        node: NodeId,
        stored: &[Field],
        known: &'static [&'static str],
    ) -> bool {
        stored.len() == known.len()
            && (self.equal_fields[node as usize] == known.as_ptr().addr()
                || self.compare_fields(node, stored, known))
    }

    /// The address of the type's field list that was last found equal to a struct's, or 0.
    pub(super) fn fields_equal_to(&self, node: NodeId) -> usize {
        self.equal_fields[node as usize]
    }

    pub(super) fn has_only_unit_variants(&self, node: NodeId) -> bool {
        self.is_unit_enum[node as usize]
    }

    fn compare_fields(
        &mut self,
        node: NodeId,
        stored: &[Field],
        known: &'static [&'static str],
    ) -> bool {
        let equal = stored.iter().zip(known).all(|(stored, known)| *stored.name == **known);
        if equal {
            self.equal_fields[node as usize] = known.as_ptr().addr();
        }
        equal
    }
}

/// Whether it is one of the types that most fields have. That is known at compile time.
#[inline(always)]
fn is_primitive<T>() -> bool {
    macro_rules! is_any_of {
        ($($type:ty)*) => { $(typeid::of::<T>() == typeid::of::<$type>())||* };
    }
    is_any_of!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 f32 f64 String)
}

#[inline(always)]
fn filter_bit(type_id: TypeId) -> (usize, u64) {
    let bits = bits_of(type_id);
    ((bits >> 6) as usize % FILTER_WORDS, 1 << (bits & 63))
}

#[inline(always)]
fn bits_of(type_id: TypeId) -> u64 {
    let mut bits = Bits(0);
    type_id.hash(&mut bits);
    bits.0
}

/// Takes the bits of a `TypeId`, which is a hash already.
struct Bits(u64);

impl Hasher for Bits {
    #[inline(always)]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |bits, byte| bits.rotate_left(8) ^ u64::from(*byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
