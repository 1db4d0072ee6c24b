//! Where a save was made and what it came from, in words.

use pulse_format::{Branch, Content, Lineage};

use crate::document::id_text;
use crate::json::Key;
use crate::terminal::{Cell, cell};

pub(super) fn facts(lineage: &Lineage) -> Vec<(Key, Cell)> {
    let mut playthrough = format!("{}, save {}", lineage.playthrough, lineage.depth);
    match lineage.patches {
        0 => {}
        1 => playthrough.push_str(", after 1 patch"),
        patches => playthrough.push_str(&format!(", after {patches} patches")),
    }
    let holds = match lineage.content {
        Content::Game => None,
        Content::NotBegun => Some("a game that has not begun"),
        Content::Part => Some("single objects, and no whole game"),
    };
    let facts = [
        ("playthrough", Some(playthrough)),
        ("device", Some(format!("{:?} ({})", lineage.device_name, id_text(lineage.device)))),
        ("written to", Some(format!("{:?}", lineage.slot))),
        ("holds", holds.map(String::from)),
        ("save id", lineage.branches.last().copied().map(save_id)),
        ("came from", came_from(lineage)),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label.into(), cell(text?)))).collect()
}

/// A save is known by its branch and by its place on that.
fn save_id(branch: Branch) -> String {
    format!("{}/{}", id_text(branch.id), branch.saves)
}

fn came_from(lineage: &Lineage) -> Option<String> {
    match lineage.branches[..] {
        [.., last] if last.saves > 1 => Some(save_id(Branch { saves: last.saves - 1, ..last })),
        [.., loaded, _] => Some(format!("{}, which was loaded", save_id(loaded))),
        _ if lineage.depth <= 1 => Some("a new game".to_owned()),
        _ => None,
    }
}
