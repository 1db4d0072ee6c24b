//! The listings as tables.

use std::io;

use pulse_format::Metadata;
use pulse_store::{KeepReason, KeptInfo, Side};

use super::listing::{Listing, Owner, Row};
use crate::checkup::Health;
use crate::commands::restore;
use crate::terminal::{BOLD, Cell, NOTE, Terminal, cell};
use crate::units;

pub(super) fn print(listings: &[Listing], terminal: &mut Terminal) -> io::Result<()> {
    for (index, listing) in listings.iter().enumerate() {
        if index > 0 {
            terminal.line([])?;
        }
        if let Some(title) = title(&listing.owner) {
            terminal.line([cell(title).with(BOLD), cell(", in "), cell(listing.path.display())])?;
        }
        print_slots(&listing.rows, terminal)?;
        for conflict in &listing.conflicts {
            terminal.line([])?;
            terminal
                .line([cell("Conflict").with(NOTE), cell(": these devices have each played on")])?;
            let sides = conflict.sides().iter().map(side_cells).collect();
            terminal.table("  ", ["device", "saved", "played", "file", "label"], sides)?;
        }
        let kept = Vec::from_iter(listing.rows.iter().flat_map(|row| &row.kept).map(kept_cells));
        if !kept.is_empty() {
            terminal.heading("Kept files")?;
            terminal.table("  ", ["file", "saved", "played", "why", "label"], kept)?;
        }
    }
    Ok(())
}

fn title(owner: &Owner) -> Option<String> {
    let profile = Vec::from_iter(owner.profiles.iter().map(|name| format!("{name:?}"))).join(" > ");
    match (owner.profiles.is_empty(), owner.is_options) {
        (true, false) => None,
        (true, true) => Some("Options".to_owned()),
        (false, false) => Some(format!("Profile {profile}")),
        (false, true) => Some(format!("Options of profile {profile}")),
    }
}

fn print_slots(rows: &[Row], terminal: &mut Terminal) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let headings = ["slot", "saved", "played", "game", "size", "health", "backup", "kept", "label"];
    terminal.table("", headings, rows.iter().map(slot_cells).collect())?;
    let problems = Vec::from_iter(rows.iter().filter_map(|row| Some((row, row.problem()?))));
    if !problems.is_empty() {
        terminal.line([])?;
    }
    for (row, problem) in problems {
        terminal.line([cell(&row.name).with(BOLD), cell(": "), cell(problem)])?;
        let has_sound_backup = row.backup.as_ref().is_some_and(|it| it.health == Health::Ok);
        if has_sound_backup && row.file.health.is_lost() {
            let command = restore::command_for(&row.file.path, &row.name);
            terminal.facts(vec![("repair".into(), cell(command).with(BOLD))])?;
        }
    }
    Ok(())
}

fn slot_cells(row: &Row) -> [Cell; 9] {
    let metadata = row.file.metadata();
    let [saved, played, label] = metadata_cells(metadata);
    [
        cell(&row.name).with(BOLD),
        saved,
        played,
        optional(metadata.and_then(|x| x.game_version.clone())),
        optional(row.file.size.map(units::size)).right(),
        row.file.health.cell(),
        row.backup.as_ref().map_or(cell("none"), |backup| backup.health.cell()),
        optional((!row.kept.is_empty()).then(|| row.kept.len().to_string())).right(),
        label,
    ]
}

fn side_cells(side: &Side) -> [Cell; 5] {
    let [saved, played, label] = metadata_cells(Some(side.metadata()));
    [cell(side.device_name()), saved, played, cell(side.file_name()), label]
}

fn kept_cells(info: &KeptInfo) -> [Cell; 5] {
    let [saved, played, label] = metadata_cells(info.metadata().ok());
    [cell(info.file().file_name()), saved, played, cell(why(info.file().reason())), label]
}

fn why(reason: KeepReason) -> &'static str {
    match reason {
        KeepReason::Damaged => "it failed its checks",
        KeepReason::Unreadable => "it could not be read",
        KeepReason::Foreign => "it was not a save",
        KeepReason::TooNew => "a newer build wrote it",
        KeepReason::OverLimit => "it was over a limit",
        KeepReason::Refused => "the game refused it",
        KeepReason::Migrated => "the last save before a patch",
        KeepReason::Replaced => "a restore replaced it",
        KeepReason::Playthrough => "the last save of another game",
        KeepReason::Abandoned => "the player went back",
        KeepReason::Conflict => "another device had played on",
        other => other.as_str(),
    }
}

/// The time of saving, the play time and the label.
fn metadata_cells(metadata: Option<&Metadata>) -> [Cell; 3] {
    [
        optional(metadata.and_then(|x| x.saved_at).map(units::date)),
        optional(metadata.and_then(|x| x.play_time).map(units::clock)).right(),
        optional(metadata.and_then(|x| x.label.clone())),
    ]
}

fn optional(text: Option<String>) -> Cell {
    cell(text.unwrap_or_default())
}
