//! Taking the objects that a patch has removed out of the values that keep state by id.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use pulse_format::{Encoded, Limits, Payload, SaveData, SaveGame, SaveId};

use super::draft::Draft;

/// Drops from a value all that it holds of the objects which have been removed.
pub type Forget<T> = fn(&mut T, is_removed: &dyn Fn(SaveId) -> bool);

type Edit = dyn Fn(Payload<'_>, &Limits, &HashSet<SaveId>) -> Option<Encoded> + Send + Sync;

/// A class whose values would otherwise wait for a removed object for ever. They hold no handles.
#[derive(Clone)]
pub(crate) struct Forgetter {
    class: &'static str,
    edit: Arc<Edit>,
}

impl Forgetter {
    pub(crate) fn new<T: SaveData + Clone + PartialEq>(forget: Forget<T>) -> Self {
        // A value that cannot be read is left for the load to report.
        let edit = move |payload: Payload<'_>, limits: &Limits, removed: &HashSet<SaveId>| {
            let old: T = payload.decode(limits).ok()?;
            let mut new = old.clone();
            forget(&mut new, &|id| removed.contains(&id));
            if new == old { None } else { Encoded::new(&new, limits).ok() }
        };
        Self { class: T::CLASS, edit: Arc::new(edit) }
    }
}

impl fmt::Debug for Forgetter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Forgetter").field("class", &self.class).finish_non_exhaustive()
    }
}

/// Goes through the static models and the records, whether their objects are in the world or away.
pub(super) fn forget_removed(
    game: &mut SaveGame,
    drafts: &mut [Draft],
    forgetters: &[Forgetter],
    removed: &HashSet<SaveId>,
) {
    if forgetters.is_empty() || removed.is_empty() {
        return;
    }
    let limits = *game.limits();
    let edited = |payload: Payload<'_>| {
        let forgetter = forgetters.iter().find(|it| *payload.layout().class() == it.class)?;
        (forgetter.edit)(payload, &limits, removed)
    };

    for key in Vec::from_iter(game.keys().map(str::to_owned)) {
        if let Some(value) = game.payload(&key).and_then(edited) {
            game.insert_encoded(&key, value);
        }
    }
    for held in drafts.iter_mut().flat_map(|draft| &mut draft.held) {
        if let Some(value) = edited(held.value.payload()) {
            held.value = value;
        }
    }
}
