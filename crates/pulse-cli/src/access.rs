//! What a command opens saves with: the limits, and the game's key if one was given.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pulse_format::{Encryption, FileError, Key, Limits};

use crate::failure::Failure;

const VARIABLE: &str = "PULSE_KEY";

/// Far more than a key takes in any encoding. A file that was named by mistake may have no end.
const MAX_KEY_FILE_LEN: u64 = 4096;

pub(crate) struct Access {
    pub(crate) limits: Limits,
    pub(crate) encryption: Option<Encryption>,
}

impl Access {
    /// Takes the key from the file if one is named, and otherwise from the environment.
    pub(crate) fn new(limits: Limits, key_file: Option<&Path>) -> Result<Self, Failure> {
        let key = match key_file {
            Some(path) => Some(key_in_file(path)?),
            None => key_in_environment()?,
        };
        Ok(Self { limits, encryption: key.map(Encryption::new) })
    }
}

/// The bytes of a save as they are to be written.
pub(crate) fn encrypt_if_keyed(
    plain: Vec<u8>,
    encryption: Option<&Encryption>,
) -> Result<Vec<u8>, FileError> {
    match encryption {
        Some(encryption) => encryption.encrypt(&plain),
        None => Ok(plain),
    }
}

/// No message repeats the path, since that may be the key itself, typed in the wrong place.
fn key_in_file(path: &Path) -> Result<Key, Failure> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_KEY_FILE_LEN).read_to_end(&mut bytes));
    if let Err(error) = read {
        let cause = if path.to_string_lossy().parse::<Key>().is_ok() {
            "--key-file takes the name of a file that holds the key, and not the key".to_owned()
        } else if error.kind() == io::ErrorKind::NotFound {
            "there is no such file".to_owned()
        } else if path.is_dir() {
            "it is a folder".to_owned()
        } else {
            error.to_string()
        };
        return Err(Failure::WrongCall(format!("cannot read the key file: {cause}")));
    }
    parse("the key file", pulse_text::decode(&bytes).ok().as_deref())
}

/// An empty variable counts as unset, as it does for most programs.
fn key_in_environment() -> Result<Option<Key>, Failure> {
    match env::var_os(VARIABLE) {
        Some(text) if !text.is_empty() => parse(VARIABLE, text.to_str()).map(Some),
        _ => Ok(None),
    }
}

/// The message describes the text and never shows it, since a mistyped key is nearly the key.
fn parse(source: &str, text: Option<&str>) -> Result<Key, Failure> {
    if let Some(Ok(key)) = text.map(str::parse) {
        return Ok(key);
    }
    let found = match text.map(str::trim) {
        None => "it is not text".to_owned(),
        Some("") => "it is empty".to_owned(),
        Some(text) if text.lines().count() > 1 => "it has several lines".to_owned(),
        Some(text) => match text.chars().position(|c| !c.is_ascii_hexdigit()) {
            Some(at) => format!("its character number {} is not one", at + 1),
            None => format!("it has {}", text.len()),
        },
    };
    Err(Failure::WrongCall(format!("{source} must hold 64 hexadecimal digits, and {found}")))
}
