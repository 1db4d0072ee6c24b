//! What the lock keeps about a class beside its shape.

use std::fmt::{self, Display};

use super::sample::Sample;
use super::text::{escape, unescape};

/// The fields and variants that lead to a place. An item of a tuple goes by its position, and the
/// keys of a map by [`KEYS`]. Options, lists and the values of a map have no step of their own.
pub(super) type Path = Vec<String>;

pub(super) const KEYS: &str = "(keys)";

#[derive(Clone, Debug)]
pub(super) enum Note {
    /// Saves may lack this field, as with `skip_serializing_if`.
    Skips(Path),
    /// The names that positions or numbers stand for, as in an `EnumMap` or in bit flags.
    Names(Path, Vec<(u128, String)>),
    /// A sample without all the fields that saves may lack. It covers what the shape does not show.
    Sparse(Sample),
    /// Saves exist that do not list the classes which wrappers hide in this one.
    Unlisted,
}

impl Note {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Sparse(ours), Self::Sparse(theirs)) => ours.is_like(theirs),
            _ => self.to_string() == other.to_string(),
        }
    }

    /// Reads any note but a sparse sample, which can fail in more ways than one.
    pub(super) fn parse(words: &[&str]) -> Option<Self> {
        let name = |word: &&str| {
            let (number, name) = word.split_once('=')?;
            Some((number.parse().ok()?, unescape(name)?))
        };
        Some(match words {
            ["skips", path] => Self::Skips(parse_path(path)?),
            ["names", path, names @ ..] => {
                Self::Names(parse_path(path)?, names.iter().map(name).collect::<Option<_>>()?)
            }
            ["unlisted"] => Self::Unlisted,
            _ => return None,
        })
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skips(path) => write!(f, "skips {}", path_word(path)),
            Self::Names(path, names) => {
                write!(f, "names {}", path_word(path))?;
                names.iter().try_for_each(|(number, name)| write!(f, " {number}={}", escape(name)))
            }
            Self::Sparse(sample) => write!(f, "sparse {sample}"),
            Self::Unlisted => f.write_str("unlisted"),
        }
    }
}

/// A dot alone stands for the whole value.
fn path_word(path: &Path) -> String {
    let steps = Vec::from_iter(path.iter().map(|name| escape(name).replace('.', "%2e")));
    if steps.is_empty() { ".".into() } else { steps.join(".") }
}

fn parse_path(word: &str) -> Option<Path> {
    if word == "." { Some(Path::new()) } else { word.split('.').map(unescape).collect() }
}
