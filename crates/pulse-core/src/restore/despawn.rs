//! Taking objects out of the world, and off the books.

use foldhash::HashSet;
use pulse_format::{Origin, SaveId};
use pulse_report::ObjectCount;

use crate::base::Host;
use crate::classes::Env;
use crate::live::{Departed, Key, Loss, Maker, Mark, Presence, Standing};
use crate::records::Known;
use crate::rules::Fate;

/// How an object has gone.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    /// Whether the game will not bring it back while its level stands.
    pub(super) is_certain: bool,
    pub(super) is_uncaptured: bool,
    /// Whether what holds its handle goes on referring to it.
    pub(super) keeps_handle: bool,
}

/// Whether an object that goes away now can be expected back, with its model and its children.
fn may_return<H: Host>(env: &Env<H>, key: Key) -> bool {
    let saveable = env.live.objects[key].saveable();
    match env.records.get(saveable.id()) {
        Some(known) => matches!(known, Known::Alive(_)),
        None => !saveable.is_spawned() && !env.records.is_frozen(saveable.id()),
    }
}

/// Removes the entry of an object that is no longer in the world.
pub(super) fn retire<H: Host>(env: &mut Env<H>, key: Key, fate: Fate, exit: Exit) {
    let saveable = env.live.objects[key].saveable().snapshot();
    let id = saveable.id();
    match fate {
        Fate::Destroyed => env.records.mark_destroyed(id, saveable.placement()),
        Fate::Forgotten => _ = env.records.forget(id),
        Fate::Absent => env.records.set_absent(id, true),
        Fate::Away | Fate::Replaced => {}
    }
    let is_expected = fate == Fate::Replaced || fate != Fate::Forgotten && may_return(env, key);
    if is_expected {
        env.cache.put_away(key, id);
    } else {
        env.cache.set(key, None);
        env.cache.forget(id);
    }

    let live = &mut *env.live;
    let first_label = live.objects.changed_label(id).cloned();
    let entry = live.objects.remove(key);
    let is_for_good = matches!(fate, Fate::Destroyed | Fate::Forgotten);
    live.departed.push(Departed::new(id, entry.object(), is_for_good));
    // A rebuild brings back a placed object that has no record too.
    let is_rebuilt = !saveable.is_spawned() && fate == Fate::Away && env.records.get(id).is_none();
    if !is_expected && !is_rebuilt {
        live.links.forget(id);
    } else if exit.keeps_handle && !entry.is(Mark::Clashes) {
        live.links.note_left(id, entry.object(), entry.saveable().placement().home.clone());
    }
    live.attachments.remove_orphan(id);
    live.attachments.take_riders(id);
    live.lost.clear_of(&Maker::Owner(id));

    if let Some(scope) = saveable.scope() {
        if entry.is(Mark::Leaving) && !entry.is(Mark::Doomed) && fate == Fate::Away {
            live.scopes.note_loss(scope, env.time.awake());
        }
        if saveable.is_scope_root() {
            live.scopes.set(scope, Some(Presence::Left));
            live.lost.clear_of(&Maker::Level(Some(scope.clone())));
        }
        if !entry.is(Mark::Doomed) && live.objects.members(scope).is_empty() {
            live.scopes.end_teardown(scope);
            if live.scopes.presence(scope) == Some(Presence::Leaving) {
                live.scopes.set(scope, None);
                live.lost.clear_of(&Maker::Level(Some(scope.clone())));
            }
        }
    }
    let placement = saveable.placement();
    let has_maker = match placement.origin {
        Origin::Inner(owner) => live.objects.find(owner).is_some() && !entry.is(Mark::Ownerless),
        Origin::Placed => live.scopes.is_present(placement.home.as_ref()),
        _ => false,
    };
    if has_maker {
        let Exit { is_certain, is_uncaptured, .. } = exit;
        let at = live.objects.look();
        live.lost.insert(Loss { saveable, is_certain, is_uncaptured, first_label, at });
    }
}

/// Despawns objects that have entries, and copies that have none. No record changes.
///
/// Other saved objects that hang under them are taken off first, and wait for a parent that only
/// goes away.
pub(super) fn despawn_all<H: Host>(
    env: &mut Env<H>,
    world: &mut H::World,
    mut keys: Vec<Key>,
    copies: &[H::Object],
) {
    for &key in &keys {
        env.live.objects[key].set(Mark::Doomed, true);
    }
    let mut objects = Vec::from_iter(keys.iter().map(|key| env.live.objects[*key].object()));
    objects.extend(copies);
    let copies = HashSet::from_iter(copies.iter().copied());
    // An engine takes a whole family down much faster than its children one by one.
    if objects.len() > 1 {
        let has_doomed_parent = |object: &H::Object| {
            H::parent(world, *object).is_some_and(|parent| is_doomed(env, &copies, parent))
        };
        objects.sort_by_cached_key(has_doomed_parent);
    }
    for object in objects {
        if H::contains(world, object) {
            spare_descendants(env, world, object, &copies, &mut keys);
            H::despawn(world, object);
        }
        H::note(world, object);
    }

    env.report.add_objects(ObjectCount::Despawned, keys.len() as u64);
    let exit = Exit { is_certain: true, is_uncaptured: false, keeps_handle: true };
    for key in keys {
        let Some(id) = env.live.objects.get(key).map(|entry| entry.id()) else { continue };
        retire(env, key, Fate::Away, exit);
        // The save that is being loaded may have it somewhere else.
        if env.records.is_frozen(id) {
            env.live.unsettled.add_id(id);
        }
    }
}

fn is_doomed<H: Host>(env: &Env<H>, copies: &HashSet<H::Object>, object: H::Object) -> bool {
    match env.live.objects.find_object(object) {
        Some(key) => env.live.objects[key].is(Mark::Doomed),
        None => copies.contains(&object),
    }
}

/// Adds to `doomed` what no save knows of, and is a part of something that is gone for good.
fn spare_descendants<H: Host>(
    env: &mut Env<H>,
    world: &mut H::World,
    top: H::Object,
    copies: &HashSet<H::Object>,
    doomed: &mut Vec<Key>,
) {
    let mut parents = vec![top];
    while let Some(parent) = parents.pop() {
        let parent_key = env.live.objects.find_object(parent);
        let parent_id = parent_key.map(|key| env.live.objects[key].id());
        let is_awaited = parent_key.is_some_and(|key| may_return(env, key));
        let is_destroyed =
            parent_id.is_some_and(|id| matches!(env.records.get(id), Some(Known::Destroyed(_))));
        // An engine takes the last child off its parent fastest.
        for (place, child) in H::children(world, parent).into_iter().enumerate().rev() {
            if is_doomed(env, copies, child) || H::saveable(world, child).is_none() {
                parents.push(child);
                continue;
            }
            let Some(key) = env.live.objects.find_object(child) else {
                H::set_parent(world, child, None);
                continue;
            };
            let entry = &mut env.live.objects[key];
            let id = entry.id();
            if is_destroyed && entry.standing() == Standing::Fresh && env.records.get(id).is_none()
            {
                entry.set(Mark::Doomed, true);
                doomed.push(key);
                parents.push(child);
                continue;
            }
            // It may end up looking as it did when it was last captured.
            env.live.objects.mark_dirty(key);
            H::set_parent(world, child, None);
            if let Some(parent) = parent_id.filter(|_| is_awaited) {
                env.live.attachments.add_orphan(id, parent, place as u32);
                H::set_awaits_parent(world, child, true);
            }
        }
    }
}

/// Drops all that is known of an id, so that an object which comes with it starts afresh. Gives the
/// number of records.
pub(super) fn forget<H: Host>(env: &mut Env<H>, id: SaveId) -> usize {
    for id in env.records.inner_of(id).into_iter().chain([id]) {
        let Some(key) = env.live.objects.find(id) else {
            env.cache.forget(id);
            env.live.links.forget(id);
            for (_, orphan) in env.live.attachments.take_orphans_of(id) {
                if let Some(orphan) = env.live.objects.find(orphan) {
                    env.live.objects.mark_dirty(orphan);
                }
            }
            continue;
        };
        env.live.objects[key].set(Mark::Clashes, false);
        env.live.objects.mark_dirty(key);
        env.adopt(key);
    }
    env.records.forget(id)
}
