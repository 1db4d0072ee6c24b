//! Types that write one thing and read another.
//!
//! A field with `skip_deserializing` is written and never read, and a hand-written impl may write
//! bytes and ask for a list. To the reader, that looks just like a patch which has removed or
//! retyped a field. So when a reading fails at such a place, it is tried again with the liberty
//! that JSON or postcard would take there. The result is then written and read once more, and
//! stands only if today's type needs the same liberty for what it writes itself.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::notes::Notes;
use super::shaped::Style;
use super::source::Source;
use crate::DataError;
use crate::shape::NodeId;

type Read<T> = Result<T, DataError>;

/// No real type needs more, and a hostile file could otherwise fill memory with them.
const MOST_LIBERTIES: usize = 1024;

/// A type as the reader knows it: its visitor, and its field or variant names. Behind a trait
/// object, all types have one visitor and only the names tell them apart.
pub(super) type Asker = (TypeId, &'static [&'static str]);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Liberty {
    /// To pass over the field of this name.
    Ignore(Box<str>),
    /// To take the field of this name for the one at its position.
    FieldAt(Box<str>, usize),
    /// To take the variant of this name for the one with its index.
    VariantAt(Box<str>, u32),
    /// To give one sort of value for another, such as text for a variant.
    Convert,
}

/// What a reading may try that has not been confirmed yet.
#[derive(Clone, Copy, Default, PartialEq)]
enum Trial {
    #[default]
    Nothing,
    Everything,
    /// A field that is never read can pass for the one after it, so that is left out next.
    AllButPositions,
}

#[derive(Default)]
pub(super) struct Liberties {
    trial: Trial,
    /// Those of this trial, each with the sum of the digests of the values that it has moved.
    taken: HashMap<(Asker, Liberty), u64>,
    confirmed: HashSet<(Asker, Liberty)>,
    /// Types that refuse names, and take their fields and variants by position alone.
    nameless: Vec<Asker>,
    /// Self-describing values are in the form that their types have for people.
    readable: bool,
    /// A reading would have gone differently with a liberty, or with readable values.
    was_denied: bool,
    /// serde asks through a shared reference, and an encoder has to be `Sync`.
    was_asked_if_readable: AtomicBool,
}

impl Liberties {
    /// Says whether the liberty may be taken, and notes that it was asked for.
    #[cold]
    pub(super) fn take(&mut self, asker: Asker, liberty: Liberty, digest: u64) -> bool {
        let key = (asker, liberty);
        if self.confirmed.contains(&key) {
            return true;
        }
        if self.trial == Trial::Nothing || self.taken.len() >= MOST_LIBERTIES {
            self.was_denied = true;
            return false;
        }
        let sum = self.taken.entry(key).or_default();
        *sum = sum.wrapping_add(digest);
        true
    }

    pub(super) fn forget_taken(&mut self) {
        self.taken.clear();
    }

    pub(super) fn tries_positions(&self) -> bool {
        self.trial == Trial::Everything
    }

    /// Whether a field or variant may have to be offered by something other than its name.
    #[inline(always)]
    pub(super) fn may_replace_names(&self) -> bool {
        self.trial != Trial::Nothing || !self.nameless.is_empty()
    }

    pub(super) fn is_nameless(&self, asker: Asker) -> bool {
        self.nameless.contains(&asker)
    }

    #[cold]
    pub(super) fn note_nameless(&mut self, asker: Asker) {
        self.was_denied = true;
        if !self.is_nameless(asker) {
            self.nameless.push(asker);
        }
    }

    /// The index to offer for a variant, if its name will not do. Only a shape has a `stored` one.
    #[cold]
    pub(super) fn index_for(
        &mut self,
        asker: Asker,
        name: &str,
        stored: Option<u32>,
    ) -> Option<u32> {
        if let Some(position) = asker.1.iter().position(|known| *known == name) {
            return self.is_nameless(asker).then_some(position as u32);
        }
        let index = stored.filter(|_| self.tries_positions())?;
        self.take(asker, Liberty::VariantAt(name.into(), index), 0).then_some(index)
    }

    #[cold]
    pub(super) fn note_refused_variant(&mut self, asker: Asker, name: &str) {
        self.was_denied = true;
        // A type that refuses a name which it lists itself takes no names at all.
        if asker.1.contains(&name) {
            self.note_nameless(asker);
        }
    }

    pub(super) fn is_readable(&self) -> bool {
        self.was_asked_if_readable.store(true, Ordering::Relaxed);
        self.readable
    }
}

impl Source<'_, '_> {
    /// Reads a payload that the plain rules have refused with `error`.
    #[cold]
    #[inline(never)]
    pub(super) fn read_with_liberties<T: Serialize + DeserializeOwned>(
        &mut self,
        node: NodeId,
        error: DataError,
    ) -> Read<T> {
        let compact = self.read_on_trial(node, error);
        if compact.is_ok() || !std::mem::take(self.notes.liberties.was_asked_if_readable.get_mut())
        {
            return compact;
        }
        self.notes.liberties.readable = true;
        let readable = self.read_anew(node).or_else(|error| self.read_on_trial(node, error));
        self.notes.liberties.readable = false;
        readable.or(compact)
    }

    fn read_on_trial<T: Serialize + DeserializeOwned>(
        &mut self,
        node: NodeId,
        mut error: DataError,
    ) -> Read<T> {
        if !std::mem::take(&mut self.notes.liberties.was_denied) {
            return Err(error);
        }
        let mut was_read = false;
        for trial in [Trial::Everything, Trial::AllButPositions] {
            let result = self.read_under(trial, node);
            let mut taken = std::mem::take(&mut self.notes.liberties.taken);
            let only_ignored = taken.keys().all(|(_, it)| matches!(it, Liberty::Ignore(_)));
            match result {
                Ok(value) => {
                    was_read = true;
                    self.confirm(&mut taken, &value);
                    if taken.is_empty() {
                        return Ok(value);
                    }
                }
                // The ignored fields may be innocent, while this error is true in any case.
                Err(later) if only_ignored && !was_read && !taken.is_empty() => error = later,
                Err(_) => {}
            }
        }
        // With all that was confirmed out of the way, the reading fails at the true cause.
        if was_read { self.read_anew(node) } else { Err(error) }
    }

    fn read_under<T: DeserializeOwned>(&mut self, trial: Trial, node: NodeId) -> Read<T> {
        self.notes.liberties.trial = trial;
        loop {
            let nameless = self.notes.liberties.nameless.len();
            let result = self.read_anew(node);
            if result.is_ok() || self.notes.liberties.nameless.len() == nameless {
                self.notes.liberties.trial = Trial::Nothing;
                return result;
            }
        }
    }

    /// Strikes from `taken` what the type also needs in order to read its own `value`.
    fn confirm<T: Serialize + DeserializeOwned>(
        &mut self,
        taken: &mut HashMap<(Asker, Liberty), u64>,
        value: &T,
    ) {
        let limits = *self.limits;
        let liberties = &mut self.notes.liberties;
        for style in [Style::Shaped, Style::Described, Style::Readable] {
            for trial in [Trial::Everything, Trial::AllButPositions] {
                if taken.is_empty() {
                    return;
                }
                let Ok((shape, bytes)) = style.write(value, &limits) else { continue };
                let mut notes = Notes::new(&shape);
                notes.liberties.readable = matches!(style, Style::Readable);
                // What it asks for counts, and not whether it gets to the end.
                let _ = Source::new(&shape, &bytes, &mut notes, &limits).read_under::<T>(trial, 0);
                for (key, digest) in notes.liberties.taken {
                    let is_needed = taken.get(&key) == Some(&digest);
                    // Only its values show that a field was rightly moved, so that is never settled.
                    if is_needed && !matches!(key.1, Liberty::FieldAt(..)) {
                        liberties.confirmed.insert(key.clone());
                    }
                    if is_needed {
                        taken.remove(&key);
                    }
                }
            }
        }
    }
}
