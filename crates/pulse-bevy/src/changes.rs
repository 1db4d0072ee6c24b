//! Bevy's change ticks: marks that stay true when those wrap around, and writes that add nothing.

use bevy_ecs::{
    change_detection::{CheckChangeTicks, Tick},
    prelude::*,
};
use pulse_core::SaveId;

/// Ticks compare only within one era. Bevy's check of old ticks begins a new one eight times in
/// each turn of the counter, which a large game makes in some hours.
#[derive(Resource)]
struct Era(u32);

/// The present. Whatever changes from now on is [`after`] it.
pub(crate) fn mark(world: &mut World) -> u64 {
    if !world.contains_resource::<Era>() {
        // A random start keeps a mark from meaning anything in another world.
        world.insert_resource(Era(SaveId::random().as_u128() as u32));
        world.add_observer(|_: On<CheckChangeTicks>, era: Option<ResMut<Era>>| {
            if let Some(mut era) = era {
                era.0 = era.0.wrapping_add(1);
            }
        });
    }
    u64::from(world.resource::<Era>().0) << 32 | u64::from(world.increment_change_tick().get())
}

/// Tells whether a change may have been made after a mark.
pub(crate) fn after(world: &World, mark: u64) -> impl Fn(Tick) -> bool + use<> {
    let same_era = world.get_resource::<Era>().is_some_and(|era| u64::from(era.0) == mark >> 32);
    let since = Tick::new(mark as u32);
    let now = world.read_change_tick();
    move |changed| !same_era | changed.is_newer_than(since, now)
}

/// Changes a component, and returns whether the entity has it. Bevy runs the hooks of a replacement,
/// so that indexes of the component stay right, but it does not count as added.
#[allow(unsafe_code)]
pub(crate) fn replace<T: Component>(
    world: &mut World,
    entity: Entity,
    change: impl FnOnce(&mut T),
) -> bool {
    let ticks = world.get_entity(entity).ok().and_then(|entity| entity.get_change_ticks::<T>());
    let Some(ticks) = ticks else { return false };
    let _ = world.modify_component(entity, change);
    let Ok(mut entity) = world.get_entity_mut(entity) else { return true };
    // SAFETY: Only the ticks are written, and never the value, so an immutable component stays as
    // its hooks have seen it. Bevy has no safe way to the ticks of such a component.
    if let Some(mut component) = unsafe { entity.get_mut_assume_mutable::<T>() } {
        let changed = component.last_changed();
        component.set_last_added(ticks.added);
        component.set_last_changed(changed);
    }
    true
}

// No test can run a world's counter round in reasonable time, so these forge the marks.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_from_before_the_counter_wrapped_still_divides_old_from_new() {
        let mut world = World::new();
        let mark = mark(&mut world) | u64::from(u32::MAX);
        let is_newer = after(&world, mark - 5);
        assert!(is_newer(Tick::new(u32::MAX - 1)) && is_newer(Tick::new(1)));
        assert!(!is_newer(Tick::new(u32::MAX - 9)));
    }

    #[test]
    fn a_mark_from_another_era_vouches_for_nothing() {
        let mut world = World::new();
        let old = world.change_tick();
        let mark = mark(&mut world);
        assert!(!after(&world, mark)(old));
        world.resource_mut::<Era>().0 ^= 1;
        assert!(after(&world, mark)(old));
    }
}
