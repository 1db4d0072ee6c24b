//! The shortest ways through a graph whose keys and migrations go by their places in its lists.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

/// A migration, seen from one of its two keys.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// Its place among the migrations.
    pub(crate) migration: usize,
    /// The place of its other key.
    pub(crate) other: usize,
}

/// How a search first came to a key.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) distance: usize,
    /// The edge that leads back towards the start. The start itself has none.
    pub(crate) back: Option<Edge>,
}

/// The result of a breadth-first search.
#[derive(Default)]
pub(crate) struct Search {
    /// By the place of the key.
    pub(crate) arrivals: HashMap<usize, Arrival>,
    /// The first key that a second way reached at the same distance, and the edge back along it.
    pub(crate) tie: Option<(usize, Edge)>,
}

impl Search {
    /// Stops early if it comes to `goal`.
    pub(crate) fn new(
        edges: &[Vec<Edge>],
        starts: impl IntoIterator<Item = usize>,
        goal: Option<usize>,
    ) -> Self {
        let mut search = Self::default();
        let mut queue = VecDeque::new();
        for start in starts {
            search.arrivals.insert(start, Arrival { distance: 0, back: None });
            queue.push_back((start, 0));
        }
        while let Some((at, distance)) = queue.pop_front().filter(|(at, _)| Some(*at) != goal) {
            let distance = distance + 1;
            for edge in &edges[at] {
                let back = Edge { migration: edge.migration, other: at };
                match search.arrivals.entry(edge.other) {
                    Entry::Vacant(new) => {
                        new.insert(Arrival { distance, back: Some(back) });
                        queue.push_back((edge.other, distance));
                    }
                    Entry::Occupied(known) if known.get().distance == distance => {
                        search.tie.get_or_insert((edge.other, back));
                    }
                    Entry::Occupied(_) => {}
                }
            }
        }
        search
    }

    /// The places of the migrations on the way from the start to a key, if it was reached.
    pub(crate) fn way_to(&self, key: usize) -> Option<Vec<usize>> {
        let last = self.arrivals.get(&key)?.back;
        let edges = std::iter::successors(last, |edge| self.arrivals.get(&edge.other)?.back);
        let mut way = Vec::from_iter(edges.map(|edge| edge.migration));
        way.reverse();
        Some(way)
    }
}
