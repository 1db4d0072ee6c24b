//! Suggestions for a name that was not found.

/// An edit distance takes the product of two lengths in time, so only this much of a name counts.
const COMPARED_CHARACTERS: usize = 100;

/// The one of `valid` that is most like `found`, if there is any.
pub fn nearest<'a>(found: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let compared =
        |name: &str| fold_name(&String::from_iter(name.chars().take(COMPARED_CHARACTERS)));
    let found = compared(found);
    // Pairs of letters find a name with a word left out, and edits find a slip in a short one.
    let likeness = |name: &str| {
        let name = compared(name);
        strsim::sorensen_dice(&found, &name) + strsim::normalized_damerau_levenshtein(&found, &name)
    };
    let scored = valid.into_iter().map(|name| (likeness(name), name));
    // The name breaks ties, so that the order of `valid` does not.
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.map(|(_, name)| name)
}

/// `name` without letter case and word breaks, so that `keep_old_model` equals `KeepOldModel`.
pub fn fold_name(name: &str) -> String {
    name.replace(['_', '-', ' '], "").to_lowercase()
}
