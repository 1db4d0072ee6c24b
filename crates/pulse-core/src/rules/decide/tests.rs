//! The laws, held against every case, and the rows that the manual shows.

use super::*;

const HERE: Saved = Saved::Alive { needs_spawner: false, scope_is_present: true };
const SPAWNED_HERE: Saved = Saved::Alive { needs_spawner: true, scope_is_present: true };
const SPAWNED_AWAY: Saved = Saved::Alive { needs_spawner: true, scope_is_present: false };
const AWAY: Saved = Saved::Alive { needs_spawner: false, scope_is_present: false };
const BOTH: [bool; 2] = [false, true];

fn every_seen() -> Vec<Seen> {
    let mut all = vec![Seen::Nothing];
    for is_certain in BOTH {
        all.extend(BOTH.map(|was_before| Seen::Lost { is_certain, was_before }));
    }
    let roles = [
        Role::Root,
        Role::Placed,
        Role::Abroad,
        Role::Spawned,
        Role::SpawnedAnew,
        Role::SpawnedAlong,
        Role::Inner,
    ];
    let fits = [
        Fit::Fits,
        Fit::MayHaveOutgrown,
        Fit::Outgrown,
        Fit::OtherScope,
        Fit::Clashes,
        Fit::Ownerless,
    ];
    for role in roles {
        for fit in fits {
            for age in [Age::Unplayed, Age::Played] {
                all.extend(
                    BOTH.map(|is_collected| {
                        Seen::Live(LiveObject { role, age, fit, is_collected })
                    }),
                );
            }
        }
    }
    all
}

fn every_case() -> Vec<(Case, Decision)> {
    let mut all = Vec::new();
    for pass in [Pass::Load, Pass::NewGame, Pass::Merge, Pass::Arrival] {
        for saved in [Saved::Nothing, Saved::Gone, HERE, AWAY, SPAWNED_HERE, SPAWNED_AWAY] {
            for seen in every_seen() {
                for level in [Level::Present, Level::Leaving, Level::Left, Level::Unknown] {
                    for (can_rebuild, has_spawner) in
                        BOTH.into_iter().flat_map(|a| BOTH.map(|b| (a, b)))
                    {
                        let case = Case { pass, saved, seen, level, can_rebuild, has_spawner };
                        all.push((case, decide(case)));
                    }
                }
            }
        }
    }
    all
}

fn live(case: &Case) -> Option<LiveObject> {
    match case.seen {
        Seen::Live(object) => Some(object),
        _ => None,
    }
}

#[test]
fn no_action_needs_what_the_case_lacks() {
    for (case, Decision { action, .. }) in every_case() {
        let is_possible = match action {
            Action::Nothing => live(&case).is_none(),
            Action::Spawn => case.has_spawner,
            Action::Rebuild => case.can_rebuild && case.pass.replaces_game(),
            Action::Apply | Action::MoveAndApply => {
                live(&case).is_some() && matches!(case.saved, Saved::Alive { .. })
            }
            _ => live(&case).is_some(),
        };
        assert!(is_possible, "{action:?} for {case:?}");
    }
}

#[test]
fn an_object_is_never_in_step_with_a_record_that_it_was_not_given() {
    for (case, Decision { action, .. }) in every_case() {
        let is_adopted = matches!(action, Action::Keep | Action::MoveHome);
        assert!(!is_adopted || case.saved == Saved::Nothing, "{case:?}");
    }
}

#[test]
fn what_is_gone_or_away_is_never_made() {
    for (case, Decision { action, .. }) in every_case() {
        if live(&case).is_none() && [Saved::Gone, AWAY, SPAWNED_AWAY].contains(&case.saved) {
            assert_eq!(action, Action::Nothing, "{case:?}");
        }
    }
}

#[test]
fn a_saved_object_that_belongs_in_the_world_is_made_or_reported() {
    for (case, decision) in every_case() {
        let is_lost = matches!(case.seen, Seen::Lost { .. }) && case.level == Level::Present;
        if live(&case).is_none() && (case.saved == SPAWNED_HERE || case.saved == HERE && is_lost) {
            assert_ne!(decision, Action::Nothing.into(), "{case:?}");
        }
    }
}

#[test]
fn played_state_never_enters_a_loaded_game_in_silence() {
    for (case, Decision { action, flaw }) in every_case() {
        let Some(object) = live(&case).filter(|_| case.pass == Pass::Load) else { continue };
        let stays = match action {
            Action::Keep | Action::MoveHome => object.role != Role::Root,
            Action::Apply => object.fit == Fit::Outgrown,
            _ => false,
        };
        let is_at_stake = object.age == Age::Played && object.is_collected;
        assert!(!(stays && is_at_stake) || flaw.is_some(), "{case:?}");
    }
}

#[test]
fn a_merge_or_an_arrival_leaves_alone_what_has_no_record() {
    for (case, decision) in every_case() {
        let is_stray = live(&case).is_some_and(|object| {
            object.fit == Fit::Ownerless || object.role == Role::SpawnedAlong
        });
        if !case.pass.replaces_game() && case.saved == Saved::Nothing && !is_stray {
            let expected = if live(&case).is_some() { Action::Keep } else { Action::Nothing };
            assert_eq!(decision, expected.into(), "{case:?}");
        }
    }
}

#[test]
fn only_what_was_lost_before_a_load_began_can_refuse_it() {
    for (case, Decision { flaw, .. }) in every_case() {
        if flaw == Some(Flaw::CannotRestore) {
            assert_eq!(case.seen, Seen::Lost { is_certain: true, was_before: true });
            assert!(matches!(case.pass, Pass::Load | Pass::Merge) && !case.has_spawner, "{case:?}");
        }
    }
}

#[test]
fn a_quickload_brings_a_key_back_by_the_best_way_that_there_is() {
    let seen = Seen::Lost { is_certain: true, was_before: true };
    let table = [
        (true, true, Action::Rebuild.into()),
        (true, false, Action::Rebuild.into()),
        (false, true, Action::Spawn.into()),
        (false, false, Action::Nothing.despite(Flaw::CannotRestore)),
    ];
    for (can_rebuild, has_spawner, expected) in table {
        let level = Level::Present;
        let case = Case { pass: Pass::Load, saved: HERE, seen, level, can_rebuild, has_spawner };
        assert_eq!(decide(case), expected);
    }
}
