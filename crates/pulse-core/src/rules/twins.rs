//! What to do about a newcomer whose id a live object has.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Twins {
    /// The older one is a placed object that has been carried out of its home scope.
    pub(crate) older_is_abroad: bool,
    /// Pulse has had the older one made, in place of one that the game had not made yet.
    pub(crate) older_stands_in: bool,
    /// A level has placed the newer one at its home.
    pub(crate) newer_is_at_home: bool,
    /// The newer one has come later, and not in one go with the older.
    pub(crate) came_later: bool,
    pub(crate) is_loading: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is the level's copy of an object that lives elsewhere by now.
    DespawnNewer,
    /// They are one object, made twice. The game knows the newer, which takes over the state.
    DespawnOlder,
    /// The game has given two objects one id, and saves are refused until one goes.
    KeepBoth,
}

pub(crate) fn judge_twins(twins: Twins) -> Verdict {
    let is_built_twice = twins.is_loading && twins.newer_is_at_home;
    if twins.older_is_abroad && twins.newer_is_at_home {
        Verdict::DespawnNewer
    } else if twins.came_later && (twins.older_stands_in || is_built_twice) {
        Verdict::DespawnOlder
    } else {
        Verdict::KeepBoth
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_copy_or_what_was_made_twice_is_despawned() {
        for bits in 0..32 {
            let twins = Twins {
                older_is_abroad: bits & 1 != 0,
                older_stands_in: bits & 2 != 0,
                newer_is_at_home: bits & 4 != 0,
                came_later: bits & 8 != 0,
                is_loading: bits & 16 != 0,
            };
            let expected = match bits {
                5 | 7 | 13 | 15 | 21 | 23 | 29 | 31 => Verdict::DespawnNewer,
                10 | 11 | 14 | 26 | 27 | 28 | 30 => Verdict::DespawnOlder,
                _ => Verdict::KeepBoth,
            };
            assert_eq!(judge_twins(twins), expected, "{twins:?}");
        }
    }
}
