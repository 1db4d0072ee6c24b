//! What a rule's path passes through, by the type that the record is on its way to.
//!
//! A record cannot say: a struct with `flatten` is stored as a map, and an option or list that was
//! skipped looks like a field that is yet to be made.

use std::sync::Arc;

use pulse_format::__codec::Request;

use crate::trace::{PlaceId, Trace};

/// What lies between a field and the struct or enum that has the path's next name.
#[derive(Clone, Copy, Default)]
pub(crate) struct Passage {
    /// How many lists and maps it goes through, item by item.
    pub(crate) collections: usize,
    /// Whether what lies beyond those is known to have names of its own.
    pub(crate) ends_in_names: bool,
    /// Whether a record that lacks the field has nothing there.
    pub(crate) may_be_empty: bool,
}

/// The passage from the field at `holder`, a path in the traced type, to the name `next`.
/// `is_last` says that the rule's path ends with that name.
pub(crate) fn find(trace: &Arc<Trace>, holder: &str, next: &str, is_last: bool) -> Passage {
    let mut names = holder.split('.').filter(|name| !name.is_empty());
    let field = names.try_fold((trace.clone(), 0), |(trace, id), name| {
        let id = *layers(&trace, id).last()?;
        match trace[id].position(name) {
            Some(at) => Some((trace.clone(), trace[id].inside[at])),
            None if trace[id].flattens => Some((trace.beyond(id, None, name)?, 0)),
            None => None,
        }
    });
    let Some((trace, id)) = field else { return Passage::default() };
    let layers = layers(&trace, id);
    let mut around = Vec::from_iter(layers.iter().filter_map(|id| trace[*id].request));
    let Some(end) = layers.last().map(|id| &trace[*id]) else { return Passage::default() };
    around.truncate(layers.len() - 1);
    around.retain(|request| *request != Request::Newtype);
    let is_plain = matches!(end.request, Some(Request::Leaf(_)))
        || (is_last && matches!(end.request, Some(Request::Enum(_))));
    // Where the items have no fields, the name can only be a key.
    let keyed = around.iter().rposition(|request| *request == Request::Map).filter(|_| is_plain);
    around.truncate(keyed.unwrap_or(around.len()));
    // A table in `set` can spell out a new map, whose keys are no fields of its items.
    let spelt_out = around == [Request::Map] && !end.is_opaque() && end.position(next).is_none();
    Passage {
        collections: around.iter().filter(|request| **request != Request::Option).count(),
        ends_in_names: keyed.is_some() || end.flattens || !end.names().is_empty(),
        may_be_empty: !around.is_empty() && !spelt_out,
    }
}

/// A place, and those inside it that a path reaches with no name.
fn layers(trace: &Trace, id: PlaceId) -> Vec<PlaceId> {
    let inner = |id: &PlaceId| {
        let inside = &trace[*id].inside;
        let last = *inside.last()?;
        let is_alike = |item: &PlaceId| trace[*item].inside == trace[last].inside;
        match trace[*id].request? {
            Request::Option | Request::Newtype | Request::List | Request::Map => Some(last),
            Request::Tuple(_) if inside.iter().all(is_alike) => Some(last),
            _ => None,
        }
    };
    // Bounded, since a type can be a list of itself.
    std::iter::successors(Some(id), inner).take(16).collect()
}
