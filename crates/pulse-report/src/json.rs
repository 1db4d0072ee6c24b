//! A report as JSON, and the values that have a form of their own there.

use std::time::Duration;

use pulse_text::{Escaped, without_byte_order_mark};
use serde::{Deserialize, Serialize};

use crate::{Change, Operation, Report};

/// Why text could not be read as a report.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// It is not a report, or it is a damaged one.
    #[error("this is not a complete Pulse report: {reason}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong, with line and column. Control codes are escaped.
        reason: String,
    },
    /// The text is longer than the reader allows.
    #[error(
        "this report is larger than the limit of {limit} bytes; raise it with \
         `Report::from_json_with_limit`"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The most bytes that were allowed.
        limit: u64,
    },
    /// A later release wrote it.
    #[error(
        "this report has format version {version}, and this release of Pulse reads up to {}; \
         open it with a newer one",
        Report::FORMAT_VERSION
    )]
    #[non_exhaustive]
    TooNew {
        /// The report's format version.
        version: u32,
    },
}

impl Report {
    /// The most bytes that [`from_json`](Self::from_json) reads.
    pub const DEFAULT_MAX_BYTES: u64 = 16 << 20;

    /// The report as indented JSON, ending in a line break.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(self);
        json.expect("a report holds only strings, integers and maps keyed by name") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote. A byte-order mark and unknown keys are ignored.
    ///
    /// # Errors
    ///
    /// If the text is not a report, is of a later version, or is over
    /// [`DEFAULT_MAX_BYTES`](Self::DEFAULT_MAX_BYTES).
    pub fn from_json(text: &str) -> Result<Self, ParseError> {
        Self::from_json_with_limit(text, Self::DEFAULT_MAX_BYTES)
    }

    /// Like [`from_json`](Self::from_json), for text of up to `max_bytes`.
    ///
    /// # Errors
    ///
    /// If the text is not a report, is of a later version, or is over `max_bytes`.
    pub fn from_json_with_limit(text: &str, max_bytes: u64) -> Result<Self, ParseError> {
        /// The part that every version shares.
        #[derive(Deserialize)]
        struct Envelope {
            format: Format,
            version: u32,
        }

        if text.len() as u64 > max_bytes {
            return Err(ParseError::TooLarge { limit: max_bytes });
        }
        let text = without_byte_order_mark(text);
        let invalid =
            |error: serde_json::Error| ParseError::Invalid { reason: Escaped(error).to_string() };
        let Envelope { format: Format::PulseReport, version } =
            serde_json::from_str(text).map_err(invalid)?;
        Version::try_from(version)?;
        serde_json::from_str(text).map_err(invalid)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Format {
    #[serde(rename = "pulse-report")]
    PulseReport,
}

/// Whether a file that starts with `head` is a report, or one whose writing was cut short.
pub(crate) fn begins_a_report(head: &[u8]) -> bool {
    let significant = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    significant.zip(br#"{"format":"pulse-report""#).all(|(found, expected)| found == expected)
}

/// A format version that this release can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub(crate) struct Version(u32);

impl Version {
    pub(crate) const FIRST: Self = Self(1);

    /// The lowest version that has all the words in a report. A reader that lacks one of them then
    /// says that the report is too new, and not that it is invalid. Kinds of problem do not count,
    /// since an unknown one is read as `Other`.
    pub(crate) fn needed_for(report: &Report) -> Self {
        let has_checkpoint = matches!(report.operation, Operation::Checkpoint | Operation::Rewind);
        let has_patch =
            report.changes.iter().any(|entry| matches!(entry.change, Change::Patch { .. }));
        if has_checkpoint || has_patch { Self(2) } else { Self::FIRST }
    }
}

impl TryFrom<u32> for Version {
    type Error = ParseError;

    fn try_from(version: u32) -> Result<Self, ParseError> {
        if version > Report::FORMAT_VERSION {
            return Err(ParseError::TooNew { version });
        }
        Ok(Self(version))
    }
}

/// A time as one integer, which reads back exactly. It saturates at 584 years.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Nanos(u64);

impl Nanos {
    pub(crate) fn add(&mut self, time: Duration) {
        self.0 = self.0.saturating_add(Self::from(time).0);
    }
}

impl From<Duration> for Nanos {
    fn from(time: Duration) -> Self {
        Self(time.as_nanos().try_into().unwrap_or(u64::MAX))
    }
}

impl From<Nanos> for Duration {
    fn from(time: Nanos) -> Self {
        Self::from_nanos(time.0)
    }
}
