//! What it means that an object is no longer in the world.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It keeps its record, and gets that state when it returns.
    Away,
    /// The same, and a load removes it. It may have been picked up, but that is a guess.
    Absent,
    /// The game has made another object under its id, which keeps the state that it is made with.
    Replaced,
    /// Its level would place it again, so saves say that it was destroyed.
    Destroyed,
    /// Nothing would make it again, so its record is dropped.
    Forgotten,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaver {
    Root,
    /// Placed by its level, and still there.
    Placed,
    /// Placed by a level, and carried to another scope.
    Abroad,
    Spawned,
    /// An inner object whose owner is still in the world.
    InnerAlone,
    /// An inner object whose owner has met this fate.
    InnerWith(Fate),
}

/// What has become of its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Surroundings {
    /// The root is still there.
    RootStays,
    /// The root has gone too.
    RootWent,
    /// It has no scope, or one with no root, and other objects like it stay.
    OthersStay,
    /// The same, and the whole level has gone or is being taken down.
    LevelWent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Departure {
    pub(crate) leaver: Leaver,
    pub(crate) surroundings: Surroundings,
    /// Whether the world may change its record. It may not during a load, nor after the game has
    /// captured the object to take its level down, nor if the record is another object's.
    pub(crate) counts: bool,
    /// Whether another object has come under its id at the same time.
    pub(crate) returns: bool,
    /// Whether it had been given its record.
    pub(crate) was_in_step: bool,
    /// Whether a load has ended, and no frame has been played since.
    pub(crate) follows_a_load: bool,
}

pub(crate) fn fate_of(departure: Departure) -> Fate {
    let Departure { leaver, surroundings, counts, returns, was_in_step, follows_a_load } =
        departure;
    let level_went = surroundings == Surroundings::LevelWent;
    if !counts || surroundings == Surroundings::RootWent && !matches!(leaver, Leaver::InnerWith(_))
    {
        return Fate::Away;
    }
    // One object that is made again is a respawn. A whole level that is, or anything right after a
    // load, is the game building its world, which has to get the saved state.
    let is_respawn = was_in_step && !follows_a_load && !level_went;
    match leaver {
        Leaver::Root => Fate::Away,
        Leaver::InnerWith(Fate::Replaced) if returns => Fate::Replaced,
        Leaver::InnerWith(fate @ (Fate::Destroyed | Fate::Forgotten)) => fate,
        Leaver::InnerWith(_) => Fate::Away,
        _ if returns && is_respawn => Fate::Replaced,
        _ if returns => Fate::Away,
        Leaver::InnerAlone => Fate::Destroyed,
        Leaver::Spawned if level_went && follows_a_load => Fate::Away,
        Leaver::Spawned => Fate::Forgotten,
        Leaver::Placed | Leaver::Abroad if level_went => Fate::Away,
        Leaver::Placed if surroundings == Surroundings::OthersStay => Fate::Absent,
        // No level places a carried object where it was, so the game will not build it there again.
        Leaver::Placed | Leaver::Abroad => Fate::Destroyed,
    }
}

#[cfg(test)]
mod tests {
    use super::Fate::*;
    use super::Surroundings::*;
    use super::*;

    const SURROUNDINGS: [Surroundings; 4] = [RootStays, RootWent, OthersStay, LevelWent];

    fn in_play(leaver: Leaver, surroundings: Surroundings) -> Departure {
        Departure {
            leaver,
            surroundings,
            counts: true,
            returns: false,
            was_in_step: true,
            follows_a_load: false,
        }
    }

    fn every_departure() -> impl Iterator<Item = Departure> {
        let inner = [Away, Absent, Replaced, Destroyed, Forgotten].map(Leaver::InnerWith);
        let others =
            [Leaver::Root, Leaver::Placed, Leaver::Abroad, Leaver::Spawned, Leaver::InnerAlone];
        let pairs = others.into_iter().chain(inner).flat_map(|it| SURROUNDINGS.map(|at| (it, at)));
        pairs.flat_map(|(leaver, surroundings)| {
            (0..16).map(move |bits| Departure {
                leaver,
                surroundings,
                counts: bits & 1 != 0,
                returns: bits & 2 != 0,
                was_in_step: bits & 4 != 0,
                follows_a_load: bits & 8 != 0,
            })
        })
    }

    #[test]
    fn a_plain_despawn_in_play_follows_the_table_of_the_manual() {
        let table = [
            (Leaver::Root, [Away, Away, Away, Away]),
            (Leaver::Placed, [Destroyed, Away, Absent, Away]),
            (Leaver::Abroad, [Destroyed, Away, Destroyed, Away]),
            (Leaver::Spawned, [Forgotten, Away, Forgotten, Forgotten]),
            (Leaver::InnerAlone, [Destroyed, Away, Destroyed, Destroyed]),
            (Leaver::InnerWith(Away), [Away; 4]),
            (Leaver::InnerWith(Absent), [Away; 4]),
            (Leaver::InnerWith(Replaced), [Away; 4]),
            (Leaver::InnerWith(Destroyed), [Destroyed; 4]),
            (Leaver::InnerWith(Forgotten), [Forgotten; 4]),
        ];
        for (leaver, fates) in table {
            assert_eq!(SURROUNDINGS.map(|at| fate_of(in_play(leaver, at))), fates, "{leaver:?}");
        }
    }

    #[test]
    fn what_does_not_count_changes_no_record() {
        for departure in every_departure().filter(|it| !it.counts) {
            assert_eq!(fate_of(departure), Away, "{departure:?}");
        }
    }

    #[test]
    fn only_a_respawn_in_play_keeps_the_state_that_it_is_made_with() {
        let outer = every_departure().filter(|it| !matches!(it.leaver, Leaver::InnerWith(_)));
        for departure in outer.filter(|it| it.returns) {
            let is_respawn = departure.counts
                && departure.was_in_step
                && !departure.follows_a_load
                && departure.leaver != Leaver::Root
                && matches!(departure.surroundings, RootStays | OthersStay);
            assert_eq!(
                fate_of(departure),
                if is_respawn { Replaced } else { Away },
                "{departure:?}"
            );
        }
    }

    #[test]
    fn a_world_that_is_cleared_right_after_a_load_keeps_what_the_load_has_spawned() {
        let departure = Departure { follows_a_load: true, ..in_play(Leaver::Spawned, LevelWent) };
        assert_eq!(fate_of(departure), Away);
    }
}
