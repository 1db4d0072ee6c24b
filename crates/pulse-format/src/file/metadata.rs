//! What a menu shows of a save.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::Serialize;

use super::section::is_required;
use super::{FileError, Lineage};
use crate::codec::{Input, put};

pub(super) mod tag {
    /// It is the only field of an encrypted file, and holds the header of the file inside.
    pub(in crate::file) const ENCRYPTED: u32 = 1;
    pub(super) const SAVED_AT: u32 = 2;
    pub(super) const SEQUENCE: u32 = 4;
    pub(super) const PLAY_TIME: u32 = 6;
    pub(super) const GAME_VERSION: u32 = 8;
    pub(super) const LABEL: u32 = 10;
    pub(super) const CUSTOM: u32 = 12;
    pub(super) const THUMBNAIL: u32 = 14;
    pub(super) const LINEAGE: u32 = 16;
}

/// A field takes some twenty times its bytes in memory, and a menu holds every header.
const MAX_CUSTOM_FIELDS: usize = 4096;

/// What a menu shows of a save. It is stored in the header, so listing saves reads no bodies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// When it was written, by the system's clock. A time before 1970 is not stored.
    pub saved_at: Option<SystemTime>,
    /// Its place among the saves in its folder. A later save has a higher number, whatever the clock says.
    pub sequence: Option<u64>,
    /// How long the game had been played.
    pub play_time: Option<Duration>,
    /// The version of the game that wrote it.
    pub game_version: Option<String>,
    /// A line for the player, such as where they were.
    pub label: Option<String>,
    /// Anything else that the game's menu shows, in up to 4,096 fields.
    pub custom: BTreeMap<String, String>,
    /// A small picture, in a format of the game's choice.
    pub thumbnail: Option<Vec<u8>>,
    /// Its playthrough, the device that made it and the saves that it came from. Writing it to a
    /// slot sets this.
    pub lineage: Option<Lineage>,
}

impl Metadata {
    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), FileError> {
        fn field(out: &mut Vec<u8>, tag: u32, value: Option<impl Serialize>) {
            let Some(value) = value else { return };
            let mut bytes = Vec::new();
            put(&mut bytes, &value);
            put(out, &(tag, bytes.len()));
            out.extend(bytes);
        }
        check_custom(self.custom.len())?;
        let since_1970 = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).ok();
        field(out, tag::SAVED_AT, self.saved_at.and_then(since_1970));
        field(out, tag::SEQUENCE, self.sequence.map(u64::to_le_bytes));
        field(out, tag::PLAY_TIME, self.play_time);
        field(out, tag::GAME_VERSION, self.game_version.as_ref());
        field(out, tag::LABEL, self.label.as_ref());
        field(out, tag::CUSTOM, Some(&self.custom).filter(|custom| !custom.is_empty()));
        field(out, tag::THUMBNAIL, self.thumbnail.as_ref());
        if let Some(lineage) = &self.lineage {
            put(out, &(tag::LINEAGE, lineage.to_bytes()?));
        }
        Ok(())
    }

    pub(super) fn read(input: &mut Input<'_>) -> Result<Self, FileError> {
        let mut metadata = Self::default();
        while !input.0.is_empty() {
            let (tag, bytes): (u32, &[u8]) = input.take()?;
            let mut field = Input(bytes);
            match tag {
                tag::SAVED_AT => {
                    metadata.saved_at = SystemTime::UNIX_EPOCH.checked_add(field.take()?)
                }
                tag::SEQUENCE => metadata.sequence = Some(u64::from_le_bytes(field.take()?)),
                tag::PLAY_TIME => metadata.play_time = Some(field.take()?),
                tag::GAME_VERSION => metadata.game_version = Some(field.take()?),
                tag::LABEL => metadata.label = Some(field.take()?),
                tag::CUSTOM => {
                    check_custom(Input(bytes).count()?)?;
                    metadata.custom = field.take()?;
                }
                tag::THUMBNAIL => metadata.thumbnail = Some(field.take::<&[u8]>()?.to_vec()),
                tag::LINEAGE => {
                    metadata.lineage = Some(Lineage::from_bytes(bytes)?);
                    continue;
                }
                tag::ENCRYPTED => return Err(FileError::NoKey),
                _ if is_required(tag) => {
                    return Err(FileError::TooNew(format!(
                        "its header has the unknown field {tag}"
                    )));
                }
                _ => continue,
            }
            field.end()?;
        }
        Ok(metadata)
    }
}

fn check_custom(fields: usize) -> Result<(), FileError> {
    if fields <= MAX_CUSTOM_FIELDS {
        return Ok(());
    }
    Err(FileError::OverLimit(format!(
        "its metadata has {fields} custom fields, and the most is {MAX_CUSTOM_FIELDS}"
    )))
}
