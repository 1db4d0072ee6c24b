//! The redirects and discards in `pulse.toml` that are not those of classes.

use std::collections::BTreeSet;

use pulse_migrate::SavedName;
use unicode_normalization::UnicodeNormalization;

use super::SettingsError;
use super::node::Node;

type Result<T> = std::result::Result<T, SettingsError>;
type Sort = fn(String) -> SavedName;

/// In the order of the keys `kind_redirects` to `object_redirects`.
const SORTS: [Sort; 5] =
    [SavedName::kind, SavedName::scope, SavedName::tag, SavedName::key, SavedName::object];

pub(super) fn redirects(tables: [Option<Node>; 5]) -> Result<Vec<(SavedName, SavedName)>> {
    let mut redirects = Vec::new();
    let mut redirected = BTreeSet::new();
    for (table, sort) in tables.iter().zip(SORTS) {
        for entry in table.as_ref().map(Node::leaves).transpose()?.unwrap_or_default() {
            let old = sort(checked(&entry, &entry.key)?);
            if !redirected.insert(old.clone()) {
                return Err(entry.error(format!("the {old} is redirected twice; keep one")));
            }
            redirects.push((old, sort(checked(&entry, entry.string()?)?)));
        }
    }
    Ok(redirects)
}

pub(super) fn discards(table: Option<Node>) -> Result<Vec<SavedName>> {
    let Some(table) = table else { return Ok(Vec::new()) };
    let lists = table.fields(["kinds", "scopes", "tags", "keys", "objects", "classes"])?;
    let sorts = SORTS.into_iter().chain([SavedName::class as Sort]);
    let mut names = Vec::new();
    for (list, sort) in lists.iter().zip(sorts) {
        for item in list.iter().flat_map(Node::items) {
            names.push(sort(checked(&item, item.string()?)?));
        }
    }
    Ok(names)
}

/// Whether a name is empty or has a space that nobody sees.
pub(super) fn never_matches(name: &str) -> bool {
    name.is_empty() || name != name.trim() || name.contains('\u{a0}')
}

/// With a space that nobody sees, or an accent in two characters, a name would never match.
fn checked(node: &Node, name: &str) -> Result<String> {
    if never_matches(name) {
        let rule = "a name has no spaces around it and no non-breaking ones in it";
        return Err(node.error(format!("{name:?} would never match: {rule}")));
    }
    Ok(name.nfc().collect())
}
