//! What reading learns once about a shape and a type, and uses for every payload.

use std::any::TypeId;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::liberties::Liberties;
use super::signature::{classes_inlined_in, hidden_by_wrapper};
use super::type_cache::{TypeCache, bits_of};
use super::type_match::is_one_of;
use crate::shape::{Field, Leaf, Node, NodeId};
use crate::{Class, LinkedClass, Shape};

const FILTER_WORDS: usize = 32;
const CACHE_SLOTS: usize = 128;

pub(crate) struct Notes {
    /// For each node, the address of the type's field list that was last found equal to it.
    equal_fields: Vec<usize>,
    /// For each node that is a tuple of `f32`s, their number.
    floats: Vec<usize>,
    /// A bit for each type that `meet` may care about. A type's bit is known at compile time, so
    /// every other field costs one test.
    filter: [u64; FILTER_WORDS],
    /// The newtypes that neither are nor directly hold such a type.
    newtypes: TypeCache<CACHE_SLOTS>,
    /// The types that a reading which only collects classes has met already.
    collected: TypeCache<CACHE_SLOTS>,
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
        Self {
            floats: floats.collect(),
            equal_fields: vec![0; shape.0.len()],
            filter: [0; FILTER_WORDS],
            newtypes: TypeCache::new(),
            collected: TypeCache::new(),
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
        self.collected = TypeCache::new();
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
        self.filter[word] & bit != 0 && !self.collected.contains(type_id)
    }

    #[inline(always)]
    pub(super) fn passes(&self, newtype: TypeId) -> bool {
        self.newtypes.contains(newtype)
    }

    pub(super) fn pass_unless_watched(&mut self, newtype: TypeId, types: &[TypeId]) {
        if !types.iter().any(|type_id| self.watches(*type_id)) {
            self.newtypes.insert(newtype);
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
            self.collected.insert(type_id);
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
    is_one_of!(T; bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, f32, f64, String)
}

#[inline(always)]
fn filter_bit(type_id: TypeId) -> (usize, u64) {
    let bits = bits_of(type_id);
    ((bits >> 6) as usize % FILTER_WORDS, 1 << (bits & 63))
}
