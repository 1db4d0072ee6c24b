//! Suggestions for a name that was not found.

/// The end of a sentence that names the one of `valid` most like `found`, if there is any.
pub(crate) fn nearest<'a>(found: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let best = pulse_text::nearest(found, valid);
    best.map(|name| format!("; the nearest valid name is `{name}`")).unwrap_or_default()
}
