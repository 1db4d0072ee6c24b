//! Giving the ids inside a value their new ones, without the value's type.
//!
//! An id is stored as its 16 bytes whatever holds it. So this also serves the parts of a missing mod.

use foldhash::HashMap;
use pulse_format::__codec::guarded;
use pulse_format::{Encoded, Limits, Payload, SaveId, Value};

use super::values::each_leaf;

const ID_LEN: usize = 16;

/// The value with the new ids, if it holds an old one or refers to one.
pub(super) fn with_new_ids(
    payload: Payload<'_>,
    new_ids: &HashMap<SaveId, SaveId>,
    limits: &Limits,
) -> Option<Encoded> {
    if new_ids.is_empty() {
        return None;
    }
    let mut hits = Vec::new();
    let mut is_in_doubt = false;
    for (start, window) in payload.bytes().windows(ID_LEN).enumerate() {
        let old = SaveId::from_u128(u128::from_be_bytes(window.try_into().ok()?));
        if let Some(new) = new_ids.get(&old) {
            hits.push((start, *new));
            is_in_doubt |= may_occur_by_chance(window);
        }
    }
    if is_in_doubt && !are_ids(payload, &hits, limits) {
        hits.retain(|hit| are_ids(payload, &[*hit], limits));
    }

    let references = payload.references().iter().map(|id| *new_ids.get(id).unwrap_or(id));
    let references = Vec::from_iter(references);
    let has_changed = !hits.is_empty() || references != payload.references();
    has_changed.then(|| payload.with_content(&overwritten(payload, hits), &references))
}

/// Whether other data might have the same 16 bytes. That does not happen to a hashed or random id,
/// whose bytes nearly all differ. But an id from a level's data may be a small number, which looks
/// like a run of zeros before any other field.
fn may_occur_by_chance(id: &[u8]) -> bool {
    let distinct = (0..id.len()).filter(|place| !id[..*place].contains(&id[*place]));
    distinct.count() < 12
}

/// Whether each of these places holds an id, and not other data with the same bytes. It writes a
/// known id to each, decodes the value, and counts how often that id comes out.
fn are_ids(payload: Payload<'_>, hits: &[(usize, SaveId)], limits: &Limits) -> bool {
    let probe = SaveId::from_name("pulse.Probe");
    let bytes = overwritten(payload, hits.iter().map(|(start, _)| (*start, probe)));
    let Ok(mut value) = payload.with_content(&bytes, &[]).payload().to_value(limits) else {
        return false;
    };
    let mut count = 0;
    let mut count_probe = |leaf: &mut Value| count += usize::from(*leaf == Value::Id(probe));
    guarded(|| each_leaf(&mut value, &mut count_probe)).is_ok() && count == hits.len()
}

fn overwritten(payload: Payload<'_>, ids: impl IntoIterator<Item = (usize, SaveId)>) -> Vec<u8> {
    let mut bytes = payload.bytes().to_vec();
    for (start, id) in ids {
        bytes[start..][..ID_LEN].copy_from_slice(&id.as_u128().to_be_bytes());
    }
    bytes
}
