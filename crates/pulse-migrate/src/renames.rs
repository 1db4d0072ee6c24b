//! Where a field ends up after a run of rules.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use crate::rule::Rule;

/// Rules can make a path longer at every step. No type has a field at one that is this long, so it
/// need not be followed further.
const MAX_PATH_BYTES: usize = 4096;

/// The renames of a run of rules, by their old paths. Following a path visits only the rules that
/// move it, so a long chain does not take quadratic time to prepare.
#[derive(Default)]
pub(crate) struct Renames<'a> {
    /// For each old path, the place of each rule that renames it, with the new path. They are sorted.
    moves: HashMap<&'a str, Vec<(usize, &'a str)>>,
    /// The most names in an old path.
    deepest: usize,
}

impl<'a> Renames<'a> {
    /// Takes each rule with its place in the run, in order.
    pub(crate) fn new(rules: impl IntoIterator<Item = (usize, &'a Rule)>) -> Self {
        let mut renames = Self::default();
        for (place, rule) in rules {
            for (old, new) in &rule.renames {
                renames.moves.entry(old).or_default().push((place, new));
                renames.deepest = renames.deepest.max(old.split('.').count());
            }
        }
        renames
    }

    /// Where the field at `path` is once the rules at `places` have run.
    pub(crate) fn follow(&self, path: &str, mut places: Range<usize>) -> String {
        let mut path = path.to_owned();
        while let Some((place, old_len, new)) = self.next_move(&path, places.start) {
            if place >= places.end || path.len() > MAX_PATH_BYTES {
                break;
            }
            path.replace_range(..old_len, new);
            places.start = place + 1;
        }
        path
    }

    /// The first rule from `start` on that renames `path` or a struct that holds it: its place, the
    /// length of the old path, and the new one. Within a rule the innermost rename counts.
    fn next_move(&self, path: &str, start: usize) -> Option<(usize, usize, &'a str)> {
        let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
        let moves = ends.take(self.deepest).filter_map(|end| {
            let moves = self.moves.get(&path[..end])?;
            let (place, new) = moves.get(moves.partition_point(|(place, _)| *place < start))?;
            Some((*place, end, *new))
        });
        moves.min_by_key(|(place, end, _)| (*place, Reverse(*end)))
    }
}
