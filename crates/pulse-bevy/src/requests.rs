//! Handing the game's requests to the manager, each once.

use bevy_ecs::{message::MessageCursor, prelude::*};

use crate::{SaveRequest, Saves};

#[derive(Resource, Default)]
pub(crate) struct Unread(MessageCursor<SaveRequest>);

/// Queues the new requests, and returns whether there were any.
pub(crate) fn take(world: &mut World) -> bool {
    // The first change of state can come before the manager is built.
    if !world.contains_resource::<Saves>() && !crate::app::is_built(world) {
        return false;
    }
    let mut unread = world.resource::<Unread>().0.clone();
    let requests = Vec::from_iter(unread.read(world.resource()).map(|it| it.request().clone()));
    world.resource_mut::<Unread>().0 = unread;
    let any = !requests.is_empty();
    match world.get_resource_mut::<Saves>() {
        Some(mut saves) => {
            for request in requests {
                saves.start(request);
            }
        }
        None if any => tracing::error!("cannot save or load: the save manager could not be built"),
        None => {}
    }
    any
}
