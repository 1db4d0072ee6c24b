//! Why a command stopped, and the exit code for that.

use std::io;
use std::path::Path;

pub(crate) enum Failure {
    /// The input is damaged or invalid: exit code 1.
    Invalid(String),
    /// The call is wrong, or a file cannot be read or written: exit code 2.
    WrongCall(String),
    /// The output could not be written.
    Output(io::Error),
}

impl Failure {
    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::Invalid(message.to_string())
    }

    pub(crate) fn wrong_call(message: impl ToString) -> Self {
        Self::WrongCall(message.to_string())
    }

    /// For `map_err` on an operation on a file.
    pub(crate) fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            let cause = match error.kind() {
                io::ErrorKind::NotFound => "there is no such file or folder".to_owned(),
                _ if path.is_dir() && action == "read" => {
                    "it is a folder; name a file in it".into()
                }
                _ => error.to_string(),
            };
            Self::WrongCall(format!("cannot {action} {}: {cause}", path.display()))
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Writing JSON fails for its output, or for a payload that turns out to be unreadable.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { Self::Output(error.into()) } else { Self::invalid(error) }
    }
}
