//! The listings as one JSON list, with an item for each slot.

use pulse_store::{Conflict, KeptInfo, Side};

use super::listing::{Listing, Row};
use crate::checkup::metadata_json;
use crate::json::{Json, object};

pub(super) fn of(listings: &[Listing]) -> Json {
    Json::list(
        listings.iter().flat_map(|listing| listing.rows.iter().map(|row| slot(listing, row))),
    )
}

fn slot(listing: &Listing, row: &Row) -> Json {
    // The copy that a sync tool has renamed has a row of its own, which tells of the conflict too.
    let is_of_row =
        |side: &Side| *side.slot() == row.name || row.file.path.ends_with(side.file_name());
    let conflicts = listing.conflicts.iter().filter(|x| x.sides().iter().any(is_of_row));
    let sides = conflicts.flat_map(Conflict::sides);
    let mut entries = vec![
        ("slot".into(), Json::text(&row.name)),
        ("profile".into(), Json::list(listing.owner.profiles.clone())),
        ("options".into(), listing.owner.is_options.into()),
    ];
    entries.extend(row.file.entries());
    entries.extend([
        ("backup".into(), row.backup.as_ref().map(|x| Json::Object(x.entries())).into()),
        ("conflict".into(), Json::list(sides.map(side))),
        ("kept".into(), Json::list(row.kept.iter().map(|info| info.file().file_name()))),
        ("kept_details".into(), Json::list(row.kept.iter().map(kept))),
    ]);
    Json::Object(entries)
}

fn side(side: &Side) -> Json {
    object! {
        "file_name": side.file_name(),
        "device_name": side.device_name(),
        "metadata": metadata_json(side.metadata()),
    }
}

fn kept(info: &KeptInfo) -> Json {
    object! {
        "file_name": info.file().file_name(),
        "reason": info.file().reason().as_str(),
        "size": info.size(),
        "metadata": info.metadata().ok().map(metadata_json),
    }
}
