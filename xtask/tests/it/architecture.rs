//! The crates depend on each other as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// What a manifest needs outside its tests, on any target.
fn dependencies(folder: &Path) -> BTreeSet<String> {
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    let manifest: toml::Value = toml::from_str(&manifest).unwrap();
    let targets = manifest.get("target").and_then(toml::Value::as_table);
    let sections = targets.into_iter().flat_map(toml::Table::values).chain([&manifest]);
    let tables = sections.filter_map(|section| section.get("dependencies")?.as_table());
    tables.flat_map(toml::Table::keys).cloned().collect()
}

fn crates() -> BTreeMap<String, BTreeSet<String>> {
    let folders = fs::read_dir(Path::new(ROOT).join("crates")).unwrap().map(Result::unwrap);
    folders.map(|it| (it.file_name().into_string().unwrap(), dependencies(&it.path()))).collect()
}

/// The rows of the page's first table: a crate, and those in its second column.
fn documented() -> Vec<(String, BTreeSet<String>)> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table =
        page.lines().skip_while(|it| !it.starts_with("| `")).take_while(|it| it.starts_with('|'));
    let names = |cell: &str| Vec::from_iter(cell.split('`').skip(1).step_by(2).map(str::to_owned));
    let rows = table.map(|row| Vec::from_iter(row.split('|').map(names)));
    rows.map(|cells| (cells[1][0].clone(), cells[2].iter().cloned().collect())).collect()
}

#[test]
fn the_page_lists_every_crate_with_exactly_those_that_it_uses() {
    let crates = crates();
    let ours = |used: &BTreeSet<String>| {
        used.iter().filter(|it| crates.contains_key(*it)).cloned().collect()
    };
    let actual = BTreeMap::from_iter(crates.iter().map(|(name, used)| (name.clone(), ours(used))));
    assert_eq!(BTreeMap::from_iter(documented()), actual);
}

#[test]
fn a_crate_uses_only_those_above_it() {
    let mut above = BTreeSet::new();
    for (name, used) in documented() {
        assert!(used.is_subset(&above), "`{name}` uses {used:?}, but only {above:?} are above it");
        above.insert(name);
    }
}

#[test]
fn only_the_crates_for_an_engine_know_it() {
    for (name, used) in crates() {
        let knows = |engine: &str| used.iter().any(|dependency| dependency.contains(engine));
        let for_hecs = name.ends_with("-hecs") || ["pulse-scene", "pulse-demo"].contains(&&*name);
        let for_bevy = name.ends_with("-bevy") || ["gatehouse", "showroom"].contains(&&*name);
        assert_eq!((knows("hecs"), knows("bevy")), (for_hecs, for_bevy), "{name}");
    }
}
