use std::fmt;

use pulse_text::Escaped;

/// An edit distance takes the product of two lengths in time, so only this much of a name counts.
const COMPARED_CHARACTERS: usize = 64;

/// The known name that is most like `name`.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let name = compared(name);
    let unlikeness = |candidate: &&str| {
        let candidate = compared(candidate);
        // `Leaf` for `Frame/Leaf` is a likelier slip than its edit distance says.
        let last_step = candidate.rsplit('/').next().unwrap_or_default();
        strsim::osa_distance(&name, &candidate).min(strsim::osa_distance(&name, last_step))
    };
    known.into_iter().min_by_key(unlikeness).map(str::to_owned)
}

/// The end of a name in lower case. Long paths share their start, and differ at the end.
fn compared(name: &str) -> String {
    let start = name.char_indices().nth_back(COMPARED_CHARACTERS - 1).map_or(0, |(at, _)| at);
    name[start..].to_lowercase()
}

/// The end of a message about an unknown name.
pub(crate) struct Hint<'a>(pub(crate) &'a Option<String>);

impl fmt::Display for Hint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(name) => write!(f, "; did you mean `{}`?", Escaped(name)),
            None => f.write_str("; there are none, so add it"),
        }
    }
}
