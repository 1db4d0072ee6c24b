//! A save's metadata in JSON.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pulse_format::Metadata;

use super::lineage::{read_lineage, write_lineage};
use super::number::{read_unsigned, scaled, write_unsigned};
use super::read_value::read_bytes;
use crate::json::{Json, Key, Mistake, Piece};
use crate::units::rfc3339;

/// The fields that are set, except for the thumbnail.
pub(crate) fn metadata_entries(metadata: &Metadata) -> Vec<(Key, Json)> {
    let custom = metadata.custom.iter().map(|(key, value)| (key.clone(), Json::text(value)));
    let entries = [
        ("saved_at", metadata.saved_at.map(write_time)),
        ("sequence", metadata.sequence.map(write_unsigned)),
        ("play_time_seconds", metadata.play_time.map(write_seconds)),
        ("game_version", metadata.game_version.as_ref().map(Json::text)),
        ("label", metadata.label.as_ref().map(Json::text)),
        ("custom", (!metadata.custom.is_empty()).then(|| Json::object(custom))),
        ("lineage", metadata.lineage.as_ref().map(write_lineage)),
    ];
    entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

pub(super) fn write_metadata(metadata: &Metadata) -> Json {
    let mut entries = metadata_entries(metadata);
    let thumbnail = metadata.thumbnail.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes));
    if let Some(text) = thumbnail {
        entries.push(("thumbnail".into(), text.into()));
    }
    Json::Object(entries)
}

pub(super) fn read_metadata(piece: Piece<'_>) -> Result<Metadata, Mistake> {
    let [saved_at, sequence, play_time, game_version, label, custom, lineage, thumbnail] = piece
        .fields([
            "saved_at",
            "sequence",
            "play_time_seconds",
            "game_version",
            "label",
            "custom",
            "lineage",
            "thumbnail",
        ])?;
    let text = |piece: Piece<'_>| piece.text().map(String::from);
    let mut metadata = Metadata::default();
    metadata.saved_at = saved_at.optional(read_time)?;
    metadata.sequence = sequence.optional(read_unsigned)?;
    metadata.play_time = play_time.optional(read_seconds)?;
    metadata.game_version = game_version.optional(text)?;
    metadata.label = label.optional(text)?;
    metadata.custom.extend(custom.each_entry(|key, value| Ok((key.to_owned(), text(value)?)))?);
    metadata.lineage = lineage.optional(read_lineage)?;
    metadata.thumbnail = thumbnail.optional(read_bytes)?;
    Ok(metadata)
}

/// A time past the year 9999 is given in seconds since 1970.
fn write_time(time: SystemTime) -> Json {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    rfc3339(time).map_or_else(|| write_seconds(since_1970), Json::Text)
}

fn read_time(piece: Piece<'_>) -> Result<SystemTime, Mistake> {
    let dated = piece.text().ok().and_then(|text| parse_date(&text));
    let counted = || SystemTime::UNIX_EPOCH.checked_add(read_seconds(piece).ok()?);
    let expected = r#"a time such as "2030-01-31T18:00:00Z""#;
    dated.or_else(counted).ok_or_else(|| piece.expected(expected))
}

/// RFC 3339, in UTC unless it ends in an offset such as `+05:30`.
fn parse_date(text: &str) -> Option<SystemTime> {
    let Some(sign) = text.rfind(['+', '-']).filter(|at| *at > "yyyy-mm-dd".len()) else {
        return humantime::parse_rfc3339_weak(text).ok();
    };
    let local = humantime::parse_rfc3339_weak(&text[..sign]).ok()?;
    let digits = Some(text[sign + 1..].replacen(':', "", 1)).filter(|digits| digits.len() == 4)?;
    let hhmm: u64 = digits.parse().ok()?;
    let offset = Duration::from_mins(hhmm / 100 * 60 + hhmm % 100);
    let time = if text[sign..].starts_with('+') { local - offset } else { local + offset };
    Some(time).filter(|time| *time >= SystemTime::UNIX_EPOCH)
}

fn write_seconds(time: Duration) -> Json {
    let decimal = format!("{}.{:09}", time.as_secs(), time.subsec_nanos());
    match decimal.trim_end_matches('0').trim_end_matches('.') {
        // A double holds 15 digits.
        short if short.len() <= 16 && time.as_secs() < 1 << 53 => {
            Json::Literal(short.to_owned().into())
        }
        long => long.into(),
    }
}

fn read_seconds(piece: Piece<'_>) -> Result<Duration, Mistake> {
    match scaled(piece.numeral(), 9) {
        Some((false, nanos)) if nanos <= Duration::MAX.as_nanos() => {
            Ok(Duration::from_nanos_u128(nanos))
        }
        _ => Err(piece.expected("a number of seconds, from 0 up and with at most nine decimals")),
    }
}
