//! The checks that every [`Host`] must pass: the contract of its methods, objects that come and go,
//! references, hierarchy, and random play against a simple reference.
//!
//! Implement [`Rig`] for the host, and call [`conformance_tests!`](crate::conformance_tests) with it
//! in a test module. Each check panics at the first thing that is wrong.

// Each check is named after what it shows.
#![allow(missing_docs)]

mod game;

#[doc(hidden)]
pub mod absences;
#[doc(hidden)]
pub mod actors;
#[doc(hidden)]
pub mod checkpoints;
#[doc(hidden)]
pub mod contract;
#[doc(hidden)]
pub mod during_a_load;
#[doc(hidden)]
pub mod forgetting;
#[doc(hidden)]
pub mod levels;
#[doc(hidden)]
pub mod objects;
#[doc(hidden)]
pub mod oracle;
#[doc(hidden)]
pub mod order;
#[doc(hidden)]
pub mod quickload;
#[doc(hidden)]
pub mod references;
pub mod respawns;
#[doc(hidden)]
pub mod scopes;

use crate::{Access, Host, SaveData, Saveable};

type World<R> = <<R as Rig>::Host as Host>::World;
type Object<R> = <<R as Rig>::Host as Host>::Object;

/// What the checks need to build worlds on a host.
pub trait Rig: 'static {
    /// The host.
    type Host: Access<Self::Count> + Access<Self::Gold> + Access<Self::Link>;
    /// A component that holds a number, to be saved as a part.
    type Count: SaveData + Clone + From<u32> + AsMut<u32> + Send + Sync;
    /// Another, to be saved by a model.
    type Gold: Clone + From<u32> + AsMut<u32> + 'static;
    /// A component that holds a handle, to be saved as a part.
    type Link: SaveData + Clone + From<Object<Self>> + AsMut<Object<Self>> + Send + Sync;

    /// Whether the host has a hierarchy, and a built-in model that saves it and a position.
    const HAS_ACTORS: bool = true;

    /// An empty world.
    fn world() -> World<Self>;

    /// Adds an object, which is an actor at position 0 if the host has those.
    fn spawn(world: &mut World<Self>, saveable: Option<Saveable>) -> Object<Self>;

    /// One coordinate of an actor's position.
    fn position(world: &World<Self>, object: Object<Self>) -> f32 {
        let _ = (world, object);
        0.0
    }

    /// Sets that coordinate.
    fn set_position(world: &mut World<Self>, object: Object<Self>, position: f32) {
        let _ = (world, object, position);
    }
}

/// Defines one `#[test]` for each check of the [`conformance`](crate::conformance) suite.
///
/// It takes a [`Rig`](crate::conformance::Rig) and the rig's three components, which are tuple
/// structs of one field, and gives those the conversions that the rig needs. The last is followed by
/// the type of its field, as in `conformance_tests!(MyRig, Count, Gold, Link: Entity)`. For a host
/// with no actors, add `, without actors`.
#[macro_export]
macro_rules! conformance_tests {
    (@each $rig:ty; $($module:ident { $($check:ident)* })*) => {
        $($(
            #[test]
            fn $check() {
                $crate::conformance::$module::$check::<$rig>();
            }
        )*)*
    };
    (@wraps $($wrapper:ident: $inner:ty),*) => {$(
        impl From<$inner> for $wrapper {
            fn from(inner: $inner) -> Self {
                Self(inner)
            }
        }

        impl AsMut<$inner> for $wrapper {
            fn as_mut(&mut self) -> &mut $inner {
                &mut self.0
            }
        }
    )*};
    ($rig:ty, $count:ident, $gold:ident, $link:ident: $object:ty) => {
        $crate::conformance_tests!($rig, $count, $gold, $link: $object, without actors);
        $crate::conformance_tests! { @each $rig;
            actors {
                an_actor_keeps_its_position_parent_and_place_among_its_siblings
                a_quickload_turns_a_hierarchy_back_round
                a_saved_object_outlives_a_parent_that_the_load_despawns
                unsaved_parents_and_siblings_stay_as_placed
                a_late_child_takes_its_place_among_its_siblings
                a_child_waits_for_its_away_parent_through_saves
                destroying_an_object_destroys_what_hangs_under_it
                cargo_from_another_scope_is_kept_when_the_game_takes_its_boat_down
            }
        }
    };
    ($rig:ty, $count:ident, $gold:ident, $link:ident: $object:ty, without actors) => {
        $crate::conformance_tests!(@wraps $count: u32, $gold: u32, $link: $object);
        $crate::conformance_tests! { @each $rig;
            contract {
                a_handle_never_comes_to_stand_for_another_object
                only_objects_with_a_saveable_are_listed
                components_can_be_given_changed_and_taken
                a_dead_object_is_passed_over
            }
            objects {
                a_placed_object_gets_its_record_and_a_new_one_stays_as_placed
                a_spawned_object_is_made_if_absent_and_never_twice
                an_object_spawned_after_the_save_is_despawned
                an_object_that_vanishes_while_its_root_remains_is_destroyed
                with_no_scope_a_despawned_object_stays_away_and_keeps_its_record
                replacing_the_world_destroys_nothing
                what_is_spawned_and_gone_leaves_the_save_and_the_cache
                two_objects_with_one_id_fail_the_save_and_are_both_named
                the_inner_objects_of_two_copies_of_a_prefab_differ
                a_spawners_own_child_is_there_once_with_its_saved_state
                a_part_is_removed_only_if_the_capturing_build_knew_it
                a_part_added_by_a_patch_stays_in_a_cell_last_seen_before_it
                the_data_of_a_removed_mod_is_there_when_it_returns
                objects_that_appear_after_the_load_get_their_state
                a_late_object_of_another_class_keeps_its_record_and_harms_no_other
                an_object_that_has_lost_what_its_factory_matches_on_gets_its_record
                nothing_of_one_save_reaches_the_next_after_an_older_one_is_loaded
                an_object_that_has_gained_in_play_what_a_factory_matches_on_gets_its_record
            }
            scopes {
                a_scope_that_was_left_is_saved_with_its_last_state
                an_enemy_that_died_in_a_cell_is_still_dead_after_saves_elsewhere
                a_scope_that_vanishes_uncaptured_keeps_its_last_known_state_and_is_reported
                a_sword_carried_to_another_cell_is_there_and_not_at_home
                a_scope_with_no_root_is_reported_and_destroys_nothing
                a_long_journey_between_two_saves_loses_nothing
            }
            quickload {
                a_key_picked_up_after_the_save_is_back_when_its_scope_is_rebuilt
                a_key_picked_up_after_the_save_is_back_by_its_spawner
                a_load_that_cannot_bring_a_key_back_fails_before_it_changes_anything
                a_scope_is_not_rebuilt_when_records_are_enough
                a_scope_first_visited_after_the_save_is_as_in_a_fresh_level
                a_rebuilt_scope_may_take_frames_to_appear
                a_part_that_a_patch_has_added_is_reset_by_a_quickload_or_reported
            }
            references {
                references_follow_ids_even_in_a_cycle
                a_reference_to_something_unsaved_or_gone_is_reported_and_finds_no_stranger
                a_reference_to_an_object_destroyed_while_its_holder_was_away_is_reported
                a_companion_knows_its_home_after_two_saves_without_it
                a_reference_is_linked_again_when_its_object_streams_back_in
                a_handle_that_was_not_declared_fails_the_save
                a_reference_is_kept_when_its_target_comes_and_goes_within_one_frame
            }
            levels {
                a_captured_scope_that_goes_over_several_frames_comes_back_whole
                entering_a_captured_scope_that_stays_makes_its_despawns_count_again
                a_world_that_is_cleared_uncaptured_is_reported_by_the_tick_and_the_next_save
                a_world_that_is_captured_and_then_cleared_or_swapped_keeps_its_state
                an_object_whose_despawn_is_announced_returns_with_its_last_state
                announcing_a_root_captures_its_scope_and_announcing_a_death_does_not_undo_it
                a_scope_lists_its_root_and_inner_objects_and_nothing_that_has_left_it
                a_level_that_is_built_right_after_a_load_has_the_saved_state
                an_object_that_is_replaced_in_an_expected_rebuild_gets_its_record
                a_key_in_no_scope_that_was_picked_up_before_the_save_is_absent_after_the_load
                nothing_of_the_old_world_enters_a_new_game_that_is_started_over_it
                a_new_game_rebuilds_the_level_that_is_up_if_it_knows_how
            }
            respawns {
                a_hero_who_is_respawned_in_a_level_that_stands_starts_afresh
                a_hero_who_was_dead_at_the_save_can_be_respawned_after_the_load
                an_inner_object_that_is_made_again_for_its_owner_stays
                a_level_that_is_built_again_under_its_old_root_respawns_nothing
            }
            forgetting {
                an_object_that_comes_under_a_forgotten_id_starts_afresh
                forgetting_an_id_drops_its_inner_objects_and_leaves_a_live_object_as_it_is
                the_id_of_a_spawned_object_that_has_died_can_be_used_again
                a_newcomer_with_the_id_of_an_away_object_is_reported_and_neither_harms_the_other
                saves_do_not_grow_with_the_generated_levels_that_are_forgotten
                forgetting_a_scope_keeps_what_was_carried_out_and_destroys_what_was_carried_in
            }
            during_a_load {
                an_object_that_is_despawned_at_any_tick_of_a_load_is_as_saved
                a_carried_sword_is_there_once_whenever_its_home_streams_during_a_load
                a_reference_is_kept_whenever_its_target_streams_during_a_load
            }
            absences {
                a_level_in_no_scope_that_goes_over_several_frames_is_whole_after_a_load
                a_hero_who_has_died_is_back_when_his_level_is_built_again
                an_object_that_is_forgotten_as_it_is_despawned_is_not_absent
            }
            checkpoints {
                a_rewind_touches_only_what_differs
                the_ring_drops_its_oldest_and_what_a_rewind_has_left_ahead
                any_checkpoint_saves_as_the_game_did_then
                a_rewind_that_cannot_bring_a_key_back_changes_nothing
                a_level_that_a_rewind_rebuilds_has_all_its_state_and_references
            }
            oracle {
                random_play_never_differs_from_a_simple_reference
            }
        }
    };
}
