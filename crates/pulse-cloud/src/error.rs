//! Why a request to a bucket has failed, in words that hold no secret.
//!
//! A store's own message can quote a signed address, a key's id or a whole token. So none of it is passed
//! on: it is only searched for the signs below.

use std::{fmt, io};

use pulse_store::StoreError;

/// A request that has failed, after all its retries. It never says anything about a save, so it is always
/// [temporary](StoreError::is_temporary).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BucketError {
    kind: BucketErrorKind,
    status: Option<u16>,
}

/// The cases that a game or a server tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BucketErrorKind {
    /// There is no connection, or it has broken.
    Unreachable,
    /// No answer has come in time.
    TimedOut,
    /// The store asks for fewer requests.
    Throttled,
    /// The credentials have expired, are wrong, or do not allow this.
    Denied,
    /// There is no such bucket, or it is in another region.
    NoBucket,
    /// The store cannot write on a condition, or gives no entity tags.
    Unsupported,
    /// Anything else, such as an error within the store.
    Other,
}

/// Words to search a message for. The first row with a match gives the kind. They are the codes of S3, GCS and Azure, and the words of
/// `object_store` and its HTTP client, in lower case.
const SIGNS: &[(BucketErrorKind, &[&str])] = &[
    (
        BucketErrorKind::Denied,
        &["expiredtoken", "invalidtoken", "tokenrefreshrequired", "invalid_grant"],
    ),
    (
        BucketErrorKind::NoBucket,
        &["nosuchbucket", "containernotfound", "incorrectly configured region"],
    ),
    (BucketErrorKind::Throttled, &["slowdown", "serverbusy"]),
    (BucketErrorKind::TimedOut, &["timed out", "requesttimeout"]),
    (BucketErrorKind::Unreachable, &["http error", "error sending request", "connection"]),
];

impl BucketError {
    /// The failed request behind an error of the slots, if there is one.
    pub fn of(error: &StoreError) -> Option<&Self> {
        error.io_error()?.get_ref()?.downcast_ref()
    }

    /// Which case this is.
    pub fn kind(&self) -> BucketErrorKind {
        self.kind
    }

    /// The HTTP status of the last answer, if there was one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    pub(crate) fn new(kind: BucketErrorKind) -> Self {
        Self { kind, status: None }
    }

    pub(crate) fn from_store(error: &object_store::Error) -> Self {
        use object_store::Error as E;
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |it| it.source());
        let text = String::from_iter(causes.map(|cause| format!("{cause}\n"))).to_lowercase();
        let status =
            text.split_once("status code: ").and_then(|(_, rest)| rest.get(..3)?.parse().ok());
        // The address comes first, and has the name of a slot, which could be any of the signs.
        let answer = text.split_once(" - ").map_or(&*text, |(_, answer)| answer);
        let answer = answer.lines().filter(|line| !line.contains("error performing"));
        let answer = String::from_iter(answer);
        let has_sign = |(_, signs): &&(_, &[&str])| signs.iter().any(|sign| answer.contains(sign));
        let kind = match (error, status) {
            (E::PermissionDenied { .. } | E::Unauthenticated { .. }, _) | (_, Some(401 | 403)) => {
                BucketErrorKind::Denied
            }
            (E::NotSupported { .. } | E::NotImplemented { .. }, _) | (_, Some(501)) => {
                BucketErrorKind::Unsupported
            }
            (_, Some(429 | 503)) => BucketErrorKind::Throttled,
            _ => SIGNS.iter().find(has_sign).map_or(BucketErrorKind::Other, |(kind, _)| *kind),
        };
        Self { kind, status }
    }
}

/// With a kind such as `PermissionDenied`, a load would take the file for lost, and go back to its backup.
impl From<BucketError> for io::Error {
    fn from(error: BucketError) -> Self {
        Self::other(error)
    }
}

impl fmt::Display for BucketError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            BucketErrorKind::Unreachable => "the bucket cannot be reached",
            BucketErrorKind::TimedOut => "the bucket has not answered in time",
            BucketErrorKind::Throttled => "the bucket is too busy",
            BucketErrorKind::Denied => "the bucket refuses the credentials, which may have expired",
            BucketErrorKind::NoBucket => "there is no such bucket in that region or account",
            BucketErrorKind::Unsupported => "the store has no conditional writes, which saves need",
            BucketErrorKind::Other => "the bucket has failed",
        })?;
        self.status.map_or(Ok(()), |status| write!(f, " (HTTP {status})"))
    }
}

impl std::error::Error for BucketError {}
