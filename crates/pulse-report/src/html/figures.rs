//! Numbers as the page shows them.

use std::time::Duration;

pub(super) fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 0.001 => format!("{} µs", three_digits(seconds * 1e6)),
        seconds if seconds < 1.0 => format!("{} ms", three_digits(seconds * 1e3)),
        seconds => format!("{} s", three_digits(seconds)),
    }
}

pub(super) fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

pub(super) fn count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// A length for the style sheet, in percent.
pub(super) fn percent(part: f64, whole: f64) -> String {
    format!("{:.2}", if whole > 0.0 { part / whole * 100.0 } else { 0.0 })
}

fn three_digits(number: f64) -> String {
    let decimals = match number {
        0.0 | 100.0.. => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{number:.decimals$}")
}
