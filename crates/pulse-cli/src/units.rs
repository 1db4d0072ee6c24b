//! Sizes, counts and times as people read them.

use std::time::{Duration, SystemTime};

/// The first second of the year 10000.
const END_OF_DATES: u64 = 253_402_300_800;

pub(crate) fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// `1 object` or `2 objects`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// With a fraction of a second only if there is one. `None` past the year 9999.
pub(crate) fn rfc3339(time: SystemTime) -> Option<String> {
    let seconds = time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
    (seconds < END_OF_DATES).then(|| humantime::format_rfc3339(time).to_string())
}

pub(crate) fn date(time: SystemTime) -> String {
    let text = rfc3339(time).map(|text| format!("{} {} UTC", &text[..10], &text[11..19]));
    text.unwrap_or_else(|| "after the year 9999".into())
}

/// As `h:mm:ss`.
pub(crate) fn clock(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
