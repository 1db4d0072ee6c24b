//! Chains of redirects, followed to their ends.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use pulse_text::Escaped;

use crate::MigratorError;

/// The most names of a loop that its error lists.
const MAX_LISTED: usize = 20;

/// Where the redirects from a name end.
pub(crate) struct ChainEnd<'a, N> {
    pub(crate) name: &'a N,
    /// How many redirects lead there.
    pub(crate) distance: usize,
}

/// From each old name to the end of its chain. Each redirect is followed once.
pub(crate) fn follow_redirects<N: Ord + Display>(
    redirects: &[(N, N)],
) -> Result<BTreeMap<&N, ChainEnd<'_, N>>, MigratorError> {
    let mut next = BTreeMap::new();
    for (old, new) in redirects {
        if let Some(other) = next.insert(old, new).filter(|other| *other != new) {
            let [old, other, new] = [old, other, new].map(Escaped);
            return Err(MigratorError(format!(
                "`{old}` is redirected to both `{other}` and `{new}`; keep one"
            )));
        }
    }
    let mut ends = BTreeMap::<&N, ChainEnd<'_, N>>::new();
    let mut visited = BTreeSet::new();
    for start in next.keys() {
        let mut chain = Vec::new();
        let mut at = *start;
        while let Some(new) = next.get(at).filter(|_| !ends.contains_key(at)) {
            chain.push(at);
            // The names of all earlier chains have their ends, so this one is on the chain in hand.
            if !visited.insert(at) {
                return Err(describe_loop(&chain));
            }
            at = new;
        }
        let (name, known) = ends.get(at).map_or((at, 0), |end| (end.name, end.distance));
        for (old, distance) in chain.into_iter().rev().zip(known + 1..) {
            ends.insert(old, ChainEnd { name, distance });
        }
    }
    Ok(ends)
}

fn describe_loop(chain: &[impl Display]) -> MigratorError {
    let last = &chain[chain.len().saturating_sub(MAX_LISTED)..];
    let names = Vec::from_iter(last.iter().map(|name| Escaped(name).to_string())).join("` to `");
    MigratorError(format!("the redirects from `{names}` form a loop; remove one"))
}
