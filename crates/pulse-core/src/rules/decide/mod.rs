//! What to do about one id, given its record, its live object and its level.
//!
//! Loads, merges, new games and arrivals all ask this, at the moment of acting. A decision may lead
//! to another: an object that is remade is despawned first, and then found to be missing.

#[cfg(test)]
mod tests;

/// Who is asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    /// The records are the whole truth, and what they lack goes back to how a fresh level has it.
    Load,
    /// A load of no records at all, which cannot be refused.
    NewGame,
    /// What the records lack stays as it is.
    Merge,
    /// Objects have appeared between loads, and get what is known of them.
    Arrival,
}

impl Pass {
    pub(crate) fn replaces_game(self) -> bool {
        matches!(self, Self::Load | Self::NewGame)
    }
}

/// What the records say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saved {
    Nothing,
    /// It was destroyed, or was absent at the save.
    Gone,
    Alive {
        /// Whether no level places it where it is. For a live inner object, that is its owner.
        needs_spawner: bool,
        scope_is_present: bool,
    },
}

/// What the world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seen {
    Nothing,
    /// Its level is there, and has lost it.
    Lost {
        /// If not, the game may yet bring it back.
        is_certain: bool,
        /// Whether that was before the load was asked for, which can then still be refused.
        was_before: bool,
    },
    Live(LiveObject),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LiveObject {
    pub(crate) role: Role,
    pub(crate) age: Age,
    pub(crate) fit: Fit,
    pub(crate) is_collected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Root,
    /// Placed by its level, and still there.
    Placed,
    /// Placed by a level, and carried to another scope.
    Abroad,
    /// Spawned in play.
    Spawned,
    /// Spawned as a part of the loaded game: by a load hook, or by a level that the save never saw.
    SpawnedAnew,
    /// Made by a spawner that Pulse has asked for another object.
    SpawnedAlong,
    Inner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Age {
    /// It is as its level or spawner has made it, or as this load has left it.
    Unplayed,
    /// It has been in the game that is being replaced.
    Played,
}

/// How a live object goes with its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Fits,
    /// The record says nothing of some state that play may have changed, such as a part that a patch
    /// has added.
    MayHaveOutgrown,
    /// The same, and the object has such state.
    Outgrown,
    /// The record has it in another scope.
    OtherScope,
    /// The record is that of another object with the same id.
    Clashes,
    /// It is an inner object whose owner has gone for good.
    Ownerless,
}

/// The level that places the object, or for a spawned one the scope that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Present,
    /// The game is taking it down.
    Leaving,
    Left,
    /// It has never had a root.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) pass: Pass,
    pub(crate) saved: Saved,
    pub(crate) seen: Seen,
    pub(crate) level: Level,
    /// Whether the game has said how to build that level, and the level places the object.
    pub(crate) can_rebuild: bool,
    /// Whether its kind has a spawner. For an inner object, this and the last are about its owner.
    pub(crate) has_spawner: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// There is no object, and none is made. A record waits.
    Nothing,
    /// The object is in step as it is.
    Keep,
    /// The object goes back to its home scope, and is in step as it is.
    MoveHome,
    /// The object waits for a collector to return it.
    Wait,
    /// The object stays, and neither gets its record nor changes it.
    Hold,
    Apply,
    /// The object goes to the scope of its record, and gets that.
    MoveAndApply,
    Despawn,
    /// Its spawner makes it anew, or its owner if it is an inner object.
    Spawn,
    /// Its whole level is taken down and built again.
    Rebuild,
}

/// Why the result is not what a fresh world would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// There is no record, and the object stays as it was played.
    StaysAsPlayed,
    /// The state that its record lacks stays as it was played.
    PartlyStaysAsPlayed,
    /// There is no record, and the object is as its spawner makes it, not as its level does.
    AsSpawned,
    /// The object is not there, and gets its record if it appears.
    Missing,
    /// The same, in a load that should be refused for it.
    CannotRestore,
    NoSpawner,
    Clash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Decision {
    pub(crate) action: Action,
    pub(crate) flaw: Option<Flaw>,
}

impl From<Action> for Decision {
    fn from(action: Action) -> Self {
        Self { action, flaw: None }
    }
}

impl Action {
    fn despite(self, flaw: Flaw) -> Decision {
        Decision { action: self, flaw: Some(flaw) }
    }
}

#[inline]
pub(crate) fn decide(case: Case) -> Decision {
    match case.seen {
        Seen::Live(object) => for_live_object(case, object),
        Seen::Nothing | Seen::Lost { .. } => for_missing_object(case),
    }
}

#[inline]
fn for_live_object(case: Case, object: LiveObject) -> Decision {
    match (case.saved, object.fit) {
        (_, Fit::Ownerless) => Action::Despawn.into(),
        (Saved::Nothing, _) if !object.is_collected => Action::Keep.into(),
        (Saved::Nothing, _) => for_unrecorded_object(case, object),
        _ if !object.is_collected => Action::Wait.into(),
        (_, Fit::Clashes) => Action::Hold.despite(Flaw::Clash),
        (Saved::Gone, _) => Action::Despawn.into(),
        (Saved::Alive { scope_is_present: false, .. }, Fit::OtherScope) => Action::Despawn.into(),
        // The level's copy of a carried object may be tied into its home in ways that are not saved.
        (Saved::Alive { .. }, Fit::OtherScope)
            if object.role == Role::Placed && case.has_spawner =>
        {
            Action::Spawn.into()
        }
        (Saved::Alive { .. }, Fit::OtherScope) => Action::MoveAndApply.into(),
        (Saved::Alive { needs_spawner: true, scope_is_present: false }, _)
            if case.level == Level::Left
                && case.has_spawner
                && !matches!(object.role, Role::Abroad | Role::Inner) =>
        {
            Action::Despawn.into()
        }
        (Saved::Alive { needs_spawner, .. }, Fit::Outgrown | Fit::MayHaveOutgrown)
            if object.age == Age::Played && case.pass == Pass::Load =>
        {
            // A spawner would not give a placed object what its level does.
            match way_to_remake(case).filter(|action| needs_spawner || *action == Action::Rebuild) {
                Some(action) => action.into(),
                None if object.fit == Fit::Outgrown => {
                    Action::Apply.despite(Flaw::PartlyStaysAsPlayed)
                }
                None => Action::Apply.into(),
            }
        }
        _ => Action::Apply.into(),
    }
}

fn for_unrecorded_object(case: Case, object: LiveObject) -> Decision {
    if !case.pass.replaces_game() && object.role != Role::SpawnedAlong {
        return Action::Keep.into();
    }
    let is_played = object.age == Age::Played;
    match object.role {
        Role::SpawnedAnew if !is_played => Action::Keep.into(),
        Role::Spawned | Role::SpawnedAnew | Role::SpawnedAlong => Action::Despawn.into(),
        // It is then lost at home, where its level or its spawner makes it again.
        Role::Abroad if case.level != Level::Present || case.can_rebuild => Action::Despawn.into(),
        Role::Abroad => Action::MoveHome.despite(Flaw::StaysAsPlayed),
        _ if !is_played => Action::Keep.into(),
        // The game is taking it down, and it must not be captured into the loaded game meanwhile.
        _ if matches!(case.level, Level::Leaving | Level::Left) => Action::Hold.into(),
        _ if case.can_rebuild => Action::Rebuild.into(),
        Role::Inner if case.has_spawner => Action::Spawn.into(),
        Role::Root => Action::Keep.into(),
        Role::Placed | Role::Inner => Action::Keep.despite(Flaw::StaysAsPlayed),
    }
}

#[inline]
fn for_missing_object(case: Case) -> Decision {
    match (case.saved, case.seen) {
        (Saved::Gone | Saved::Alive { scope_is_present: false, .. }, _) => Action::Nothing.into(),
        (Saved::Alive { needs_spawner: true, .. }, _) if case.has_spawner => Action::Spawn.into(),
        (Saved::Alive { needs_spawner: true, .. }, _) => Action::Nothing.despite(Flaw::NoSpawner),
        (_, Seen::Lost { is_certain, was_before }) if case.level == Level::Present => {
            for_lost_object(case, is_certain, was_before)
        }
        // Its level has yet to make it.
        _ => Action::Nothing.into(),
    }
}

fn for_lost_object(case: Case, is_certain: bool, was_before: bool) -> Decision {
    let has_record = case.saved != Saved::Nothing;
    let belongs_in_the_world = match case.pass {
        _ if has_record => true,
        Pass::NewGame => is_certain || case.can_rebuild,
        // A save has a record of all that was there. So this is of a level that came later, and
        // unless it was destroyed there, that level has gone again.
        Pass::Load => is_certain,
        Pass::Merge | Pass::Arrival => false,
    };
    if !belongs_in_the_world {
        return Action::Nothing.into();
    }
    let can_refuse = is_certain && was_before && matches!(case.pass, Pass::Load | Pass::Merge);
    match way_to_remake(case) {
        Some(Action::Spawn) if !has_record => Action::Spawn.despite(Flaw::AsSpawned),
        Some(action) => action.into(),
        None if can_refuse => Action::Nothing.despite(Flaw::CannotRestore),
        None => Action::Nothing.despite(Flaw::Missing),
    }
}

/// A rebuild gives just what a fresh level has, but it would also undo play that a merge must keep.
fn way_to_remake(case: Case) -> Option<Action> {
    if case.can_rebuild && case.pass.replaces_game() && case.level == Level::Present {
        Some(Action::Rebuild)
    } else {
        let is_staying = matches!(case.level, Level::Present | Level::Unknown)
            || matches!(case.saved, Saved::Alive { needs_spawner: true, scope_is_present: true });
        (case.has_spawner && is_staying).then_some(Action::Spawn)
    }
}
