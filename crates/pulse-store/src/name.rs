//! Slot names, and the file names that stand for them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::{percent_decode_str, percent_encode_byte};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::error::{Cause, StoreError};

/// File systems allow 255 bytes or UTF-16 units; the rest is room for extensions.
pub(crate) const MAX_STEM_LEN: usize = 200;

/// The name of a slot: any text that is not blank and fits a file name.
///
/// Names are equal if they differ only in letter case or in how an accent was typed. Any name of
/// up to 200 ASCII letters and digits, or 66 everyday Chinese, Japanese or Korean characters, fits.
///
/// ```
/// use pulse_store::SlotName;
///
/// let name = SlotName::new("Act 2: Café")?;
/// assert_eq!(name, SlotName::new("act 2: CAFE\u{301}")?);
/// assert_eq!(name.file_name(), "Act 2%3A Café.pulse");
/// # Ok::<(), pulse_store::StoreError>(())
/// ```
#[derive(Clone)]
pub struct SlotName {
    text: Arc<str>,
    folded: Arc<str>,
}

impl SlotName {
    /// Checks `text`, which can come straight from the player.
    ///
    /// # Errors
    ///
    /// [`InvalidName`](crate::StoreErrorKind::InvalidName) if it is blank or too long.
    pub fn new(text: &str) -> Result<Self, StoreError> {
        let refuse = |cause| Err(StoreError::new("name", Some(text), cause));
        if text.trim().is_empty() {
            return refuse(Cause::BlankName);
        }
        let name = Self::unchecked(text);
        let stem = name.stem();
        // HFS+ measures a name after taking its accents apart.
        let len = stem.len().max(stem.nfd().map(char::len_utf16).sum());
        if len > MAX_STEM_LEN {
            return refuse(Cause::LongName { len });
        }
        Ok(name)
    }

    /// The name as it is shown to the player.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The file that a new slot of this name gets. A slot that exists keeps the letter case that
    /// it was first saved with.
    pub fn file_name(&self) -> String {
        crate::layout::slot_key(&self.stem())
    }

    /// The slot that a file of this name holds, or `None` if no slot's file is called so.
    pub fn from_file_name(file_name: &str) -> Option<Self> {
        crate::layout::Place::from_key(file_name).map(|place| place.name)
    }

    pub(crate) fn unchecked(text: &str) -> Self {
        // Each write parses the name of every file, and the Unicode tables are most of that cost.
        if text.is_ascii() {
            return Self { text: text.into(), folded: text.to_ascii_lowercase().into() };
        }
        Self { text: text.nfc().collect::<String>().into(), folded: fold(text).into() }
    }

    /// The name with all that some file system forbids or alters written as `%XX`.
    pub(crate) fn stem(&self) -> String {
        self.escaped(|_| false)
    }

    /// A stem that no name shares which differs in letter case, on any file system.
    pub(crate) fn exact_stem(&self) -> String {
        self.escaped(|letter| !fold(letter.encode_utf8(&mut [0; 4])).chars().eq(letter.nfd()))
    }

    /// What this name has beyond `other`, if it starts with that and is longer.
    pub(crate) fn addition_to(&self, other: &Self) -> Option<&str> {
        self.folded.strip_prefix(&*other.folded).filter(|addition| !addition.is_empty())
    }

    fn escaped(&self, is_also_escaped: impl Fn(char) -> bool) -> String {
        let device = is_windows_device(&self.text);
        let mut stem = String::with_capacity(self.text.len());
        for (at, c) in self.text.char_indices() {
            let at_edge = at == 0 || at + c.len_utf8() == self.text.len();
            let plain = match c {
                _ if at == 0 && device => false,
                // APFS refuses letters that are newer than its tables, and most of those are here.
                '\u{10000}'.. => false,
                ' ' | '.' => !at_edge,
                _ => c.is_alphanumeric() || is_combining_mark(c) || "-_()[]+=,!'&#@".contains(c),
            };
            if plain && !is_also_escaped(c) {
                stem.push(c);
            } else {
                stem.extend(c.encode_utf8(&mut [0; 4]).bytes().map(percent_encode_byte));
            }
        }
        stem
    }

    /// The reverse of [`stem`](Self::stem). It takes any text, since players rename files by hand.
    pub(crate) fn from_stem(stem: &str) -> Self {
        let decoded = percent_decode_str(stem).decode_utf8();
        Self::unchecked(decoded.as_deref().unwrap_or(stem))
    }
}

fn fold(text: &str) -> String {
    // The round trip through upper case joins all that any file system takes for one letter, such
    // as the two small sigmas, or `ß` and `ss`.
    let lower = text.nfd().flat_map(char::to_lowercase);
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfd().collect()
}

/// Windows opens a device for these, whatever extension follows.
fn is_windows_device(text: &str) -> bool {
    let base = text.split('.').next().unwrap_or(text).trim_end().to_ascii_uppercase();
    match base.strip_prefix("COM").or_else(|| base.strip_prefix("LPT")) {
        Some(port) => port.chars().count() == 1 && "0123456789¹²³".contains(port),
        None => matches!(&*base, "CON" | "PRN" | "AUX" | "NUL"),
    }
}

impl PartialEq for SlotName {
    fn eq(&self, other: &Self) -> bool {
        self.folded == other.folded
    }
}

impl Eq for SlotName {}

impl PartialOrd for SlotName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for SlotName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded.cmp(&other.folded)
    }
}

impl Hash for SlotName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded.hash(state);
    }
}

impl AsRef<str> for SlotName {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl FromStr for SlotName {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        Self::new(text)
    }
}

impl fmt::Display for SlotName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl fmt::Debug for SlotName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text, f)
    }
}
