//! A record lists the part classes that its build knew. These are the other entries of that list
//! which a patch has to keep true.

use pulse_format::{ClassName, Kind, Placement, SaveId};

use super::Action;
use crate::Migrator;
use crate::name::Sort;

/// The prefix of an entry for a part that was as the level had made it.
pub const UNTOUCHED: &str = "pulse.untouched:";

/// The prefix of the entry for the kind, tags and model that a relabelled object was made with.
pub const LABEL: &str = "pulse.label:";

/// It has the version too, since one version of a class may have been split and the next not.
pub fn untouched_entry(class: &str, version: u32) -> ClassName {
    match version {
        1 => format!("{UNTOUCHED}{class}").into(),
        _ => format!("{UNTOUCHED}{class} v{version}").into(),
    }
}

/// The class and the version in such an entry.
pub fn parse_untouched(entry: &ClassName) -> Option<(&str, u32)> {
    let note = entry.as_str().strip_prefix(UNTOUCHED)?;
    let with_version =
        note.rsplit_once(" v").and_then(|(class, it)| Some((class, it.parse().ok()?)));
    Some(with_version.unwrap_or((note, 1)))
}

/// A digest of the label in a placement.
pub fn label_entry(placement: &Placement) -> ClassName {
    let mut digest = SaveId::from_name("pulse.Label")
        .child(placement.kind.as_ref().map_or("", Kind::as_str))
        .child(placement.model.as_ref().map_or("", ClassName::as_str));
    for tag in &placement.tags {
        digest = digest.child(tag.as_str());
    }
    format!("{LABEL}{digest}").into()
}

/// Each redirect or discard may double the number of guesses.
const MOST_GUESSES: usize = 1024;

impl Migrator {
    /// Whether an entry may be of this label, from before its kind or tags were redirected or
    /// discarded. A digest cannot be patched, so this tries the labels that there may have been.
    #[doc(hidden)]
    pub fn was_labelled(&self, placement: &Placement, entry: &ClassName) -> bool {
        let mut guesses = vec![placement.clone()];
        for action in self.shared.history.backwards() {
            match action {
                Action::Discard(tag) if tag.sort == Sort::Tag => {
                    add_guesses(&mut guesses, |guess| guess.tags.insert(tag.as_str().into()));
                }
                Action::Redirect(old, new) if old.sort == Sort::Tag => {
                    add_guesses(&mut guesses, |guess| {
                        guess.tags.remove(new.as_str()) && guess.tags.insert(old.as_str().into())
                    });
                }
                Action::Redirect(old, new) if old.sort == Sort::Kind => {
                    add_guesses(&mut guesses, |guess| {
                        let kind = guess.kind.replace(old.as_str().into());
                        kind.is_some_and(|kind| kind == new.as_str())
                    });
                }
                _ => {}
            }
        }
        guesses.iter().any(|guess| label_entry(guess) == *entry)
    }
}

/// Adds an edited copy of each guess for which `undo` returns `true`.
fn add_guesses(guesses: &mut Vec<Placement>, undo: impl Fn(&mut Placement) -> bool) {
    for place in 0..guesses.len() {
        let mut guess = guesses[place].clone();
        if guesses.len() < MOST_GUESSES && undo(&mut guess) && !guesses.contains(&guess) {
            guesses.push(guess);
        }
    }
}
