//! The chapter of the tour in which today's village loads the saves of its earlier versions.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pulse_demo::Result;
use pulse_demo::history::Release;
use pulse_demo::view::View;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::Change;
use serde_json::{Value, json};

use super::page::{chapter, passed, say, table};
use super::{new_game, sights};

const HEADINGS: [&str; 3] = ["version 1", "version 2", "version 3"];

pub(super) fn load(folder: &Path) -> Result {
    chapter(5, "Load saves from before a patch");
    say(
        "This is version 4 of the village. It has split the inventory into a purse and a satchel, \
         renamed the foxes, and made the mine a quarry. It loads a file from each earlier version, \
         and each load reports how many records took each step.",
    );
    let mut steps = BTreeMap::<String, [String; 3]>::new();
    let mut views = Vec::new();
    for (column, release) in Release::ALL.into_iter().enumerate() {
        let (view, report) = load_and_check(folder, release)?;
        for step in report.changes() {
            if let Some(label) = describe(step.change()) {
                steps.entry(label).or_default()[column] = step.count().to_string();
            }
        }
        views.push(view);
    }
    table(HEADINGS, &Vec::from_iter(steps));
    passed("In all three, every purse, satchel and chest holds what it did.");

    println!();
    say(
        "The level has changed too. The arrowhead is gone, and the windmill has moved from -6, 12 \
         to -14, 15. Since version 3 a save says what play has not moved, and that follows the \
         level. The two older saves do not say, so they keep the windmill where it was.",
    );
    table(HEADINGS, &sights::patched_level([&views[0], &views[1], &views[2]]));
    passed("No load has reported a problem.");
    Ok(())
}

fn load_and_check(folder: &Path, release: Release) -> Result<(View, Report)> {
    let file = format!("{}.pulse", release.slot());
    fs::write(folder.join(&file), release.archived_save())?;
    let mut game = new_game(folder)?;
    let report = game.load(Load::slot(release.slot()))?;
    if let Some(problem) = report.problems().first() {
        return Err(format!("{file} has a problem: {}", problem.message()).into());
    }

    let view = game.view();
    let archived: Value = serde_json::from_str(release.archived_world())?;
    if belongings(&serde_json::to_value(&view.objects)?) != belongings(&archived["objects"]) {
        return Err(format!("{file} has not kept every coin and item").into());
    }
    Ok((view, report))
}

/// The coins and items of each object that can hold any.
fn belongings(objects: &Value) -> Vec<Value> {
    let objects = objects.as_array().into_iter().flatten();
    let holders = objects.filter(|it| it.get("inventory").or(it.get("chest")).is_some());
    holders.map(|it| json!([it["name"], it["inventory"], it["chest"]["coins"]])).collect()
}

fn describe(change: &Change) -> Option<String> {
    match change {
        Change::Redirect { from, to } => Some(format!("{from} → {to}")),
        Change::Migration { from, from_version, to_version, .. } => {
            Some(format!("{from} v{from_version} → v{to_version}"))
        }
        // The objects of the mine share one row, which the redirect of their scope stands for.
        Change::Patch { name } if name.starts_with("redirect object") => None,
        Change::Patch { name } => Some(name.clone()),
        _ => None,
    }
}
