//! Reading a save file, and saying what state it is in.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pulse_format::{FileError, Header, Metadata, SaveGame};

use crate::access::Access;
use crate::contents::{self, Owner, Undecodable};
use crate::document::metadata_entries;
use crate::failure::Failure;
use crate::json::{Json, Key};
use crate::location;
use crate::progress::Progress;
use crate::terminal::{BAD, Cell, GOOD, NOTE, cell};
use crate::units;

/// More than encryption adds to the body of a file.
const ENCRYPTION_OVERHEAD: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Health {
    Ok,
    Damaged,
    Foreign,
    TooNew,
    OverLimit,
    NoKey,
    WrongKey,
    Missing,
    Unreadable,
}

impl Health {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Damaged => "damaged",
            Self::Foreign => "foreign",
            Self::TooNew => "too-new",
            Self::OverLimit => "over-limit",
            Self::NoKey => "no-key",
            Self::WrongKey => "wrong-key",
            Self::Missing => "missing",
            Self::Unreadable => "unreadable",
        }
    }

    pub(crate) fn cell(self) -> Cell {
        cell(self.word()).with(match self {
            Self::Ok => GOOD,
            Self::TooNew | Self::OverLimit | Self::NoKey | Self::WrongKey => NOTE,
            _ => BAD,
        })
    }

    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Missing | Self::Unreadable | Self::NoKey | Self::WrongKey => 2,
            _ => 1,
        }
    }

    pub(crate) fn needs_key(self) -> bool {
        matches!(self, Self::NoKey | Self::WrongKey)
    }

    /// Whether the backup is the best that is left. A file that is merely too new has lost nothing.
    pub(crate) fn is_lost(self) -> bool {
        matches!(self, Self::Damaged | Self::Foreign | Self::Missing)
    }
}

/// All that is known of one file, short of its contents.
pub(crate) struct Checkup {
    pub(crate) path: PathBuf,
    pub(crate) health: Health,
    pub(crate) problem: Option<String>,
    pub(crate) size: Option<u64>,
    /// Whether it has the header of an encrypted file, with or without the key to it.
    pub(crate) is_encrypted: bool,
    /// The header has a checksum of its own, so it can outlive damage to the body.
    pub(crate) header: Option<Header>,
}

impl Checkup {
    /// Reads a file and checks every byte of it. Payloads stay encoded.
    pub(crate) fn read(path: &Path, access: &Access) -> (Self, Option<SaveGame>) {
        let mut checkup = Self {
            path: path.into(),
            health: Health::Ok,
            problem: None,
            size: None,
            is_encrypted: false,
            header: None,
        };
        let (health, problem) = match checkup.load(access) {
            Ok(Ok(game)) => return (checkup, Some(game)),
            Ok(Err(FileError::Damaged(cause))) => (Health::Damaged, cause),
            Ok(Err(FileError::TooNew(cause))) if cause.contains("`zstd` feature") => {
                (Health::TooNew, format!("{cause}; install `pulse` with `--features zstd`"))
            }
            Ok(Err(FileError::TooNew(cause))) => {
                (Health::TooNew, format!("{cause}; update `pulse`"))
            }
            Ok(Err(FileError::OverLimit(cause))) => (Health::OverLimit, with_flags(cause)),
            Ok(Err(FileError::Foreign)) => (Health::Foreign, "it is not a Pulse save".into()),
            Ok(Err(FileError::NoKey)) => {
                (Health::NoKey, "it is encrypted; give its key with --key-file or PULSE_KEY".into())
            }
            Ok(Err(FileError::WrongKey)) => {
                (Health::WrongKey, "it is encrypted with another key than the one given".into())
            }
            Ok(Err(other)) => (Health::Damaged, other.to_string()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                (Health::Missing, "there is no such file".into())
            }
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                (Health::OverLimit, "it does not fit in memory".into())
            }
            Err(_) if path.is_dir() => {
                (Health::Unreadable, "it is a folder; `pulse ls` lists the saves in it".into())
            }
            Err(error) => (Health::Unreadable, error.to_string()),
        };
        (Self { health, problem: Some(problem), ..checkup }, None)
    }

    /// [`read`](Self::read), and then checks every payload by its shape.
    pub(crate) fn thorough(path: &Path, access: &Access) -> Self {
        let (checkup, game) = Self::read(path, access);
        let Some(Err(error)) = game.map(|game| check_payloads(&game, &Progress::new("Checking")))
        else {
            return checkup;
        };
        let health = if error.is_over_limit { Health::OverLimit } else { Health::Damaged };
        Self { health, problem: Some(error.message), ..checkup }
    }

    fn load(&mut self, access: &Access) -> io::Result<Result<SaveGame, FileError>> {
        let (mut file, known_len) = location::open(&self.path)?;
        // The header is judged first, so that a huge file which is of another kind, over the limit
        // or longer than it was written is never read.
        let header_bytes = read_header_bytes(&mut file)?;
        self.size = Some(known_len.unwrap_or(0));
        let mut bytes = match header_bytes {
            Ok(bytes) => bytes,
            Err(error) => return Ok(Err(error)),
        };
        if let Err(error) = self.check_header(&bytes, known_len, access) {
            return Ok(Err(error));
        }

        let body_len = known_len.unwrap_or(0).saturating_sub(bytes.len() as u64);
        bytes.try_reserve_exact(usize::try_from(body_len).unwrap_or(usize::MAX))?;
        let most = access.limits.max_bytes().saturating_add(ENCRYPTION_OVERHEAD);
        if file.take(most).read_to_end(&mut bytes)? as u64 == most {
            let cause = "it is longer than the limit; if that is meant, raise --max-size";
            return Ok(Err(FileError::OverLimit(cause.into())));
        }
        self.size = Some(bytes.len() as u64);
        let plain = match access.encryption.as_ref().filter(|_| self.is_encrypted) {
            Some(encryption) => encryption.decrypt(bytes),
            None => Ok(bytes),
        };
        Ok(plain.and_then(|plain| SaveGame::from_bytes_with(&plain, &access.limits)))
    }

    fn check_header(
        &mut self,
        start: &[u8],
        file_len: Option<u64>,
        access: &Access,
    ) -> Result<(), FileError> {
        let parsed = Header::parse(start);
        self.is_encrypted = matches!(parsed, Err(FileError::NoKey));
        let encryption = access.encryption.as_ref().filter(|_| self.is_encrypted);
        let Some(file_len) = file_len else {
            self.header = Some(encryption.map_or(parsed, |key| key.header(start))?);
            return Ok(());
        };
        let Some(encryption) = encryption else {
            return self.header.insert(parsed?).check_len(file_len, &access.limits);
        };
        match encryption.plain_header(start, file_len) {
            Ok((header, plain_len)) => {
                self.header.insert(header).check_len(plain_len, &access.limits)
            }
            Err(error) => {
                // A file of the wrong length may still have a sound header, which is worth showing.
                self.header = Some(encryption.header(start)?);
                Err(error)
            }
        }
    }

    pub(crate) fn metadata(&self) -> Option<&Metadata> {
        self.header.as_ref().map(Header::metadata)
    }

    /// Why a command cannot go on with this file.
    pub(crate) fn failure(&self) -> Failure {
        let path = self.path.display();
        let problem = self.problem.as_deref().unwrap_or_default();
        match self.health {
            Health::Damaged => Failure::Invalid(format!(
                "{path} is damaged: {problem}; `pulse verify` looks for a backup"
            )),
            health if health.exit_code() == 1 => {
                Failure::Invalid(format!("cannot read {path}: {problem}"))
            }
            _ => Failure::WrongCall(format!("cannot read {path}: {problem}")),
        }
    }

    /// When and where the save was made, in one line.
    pub(crate) fn summary(&self) -> String {
        let Some(metadata) = self.metadata() else { return String::new() };
        let facts = [
            metadata.saved_at.map(|time| format!("saved {}", units::date(time))),
            metadata.play_time.map(|time| format!("played {}", units::clock(time))),
            metadata.label.as_ref().map(|label| format!("{label:?}")),
        ];
        Vec::from_iter(facts.into_iter().flatten()).join(", ")
    }

    pub(crate) fn entries(&self) -> Vec<(Key, Json)> {
        let entries = [
            ("file", Json::text(self.path.display())),
            ("health", self.health.word().into()),
            ("problem", self.problem.clone().into()),
            ("size", self.size.into()),
            ("encrypted", self.is_encrypted.into()),
            ("format_version", self.header.as_ref().map(Header::format_version).into()),
            ("metadata", self.metadata().map(metadata_json).into()),
        ];
        entries.map(|(key, value)| (key.into(), value)).into()
    }
}

/// Reads the bytes of a save's header and no more. They are too few if the file ends early.
pub(crate) fn read_header_bytes(file: &mut impl Read) -> io::Result<Result<Vec<u8>, FileError>> {
    let mut bytes = Vec::new();
    file.take(Header::PREFIX_LEN as u64).read_to_end(&mut bytes)?;
    let header_len = match Header::required_len(&bytes) {
        Ok(len) => len,
        Err(error) => return Ok(Err(error)),
    };
    file.take(header_len.saturating_sub(bytes.len()) as u64).read_to_end(&mut bytes)?;
    Ok(Ok(bytes))
}

/// A message of the library, with this command's flag where it names a method of `Limits`.
/// [`FileError::OverLimit`] holds only text, so nothing else says which limit was met.
pub(crate) fn with_flags(message: impl ToString) -> String {
    (message.to_string())
        .replace("`Limits::with_max_bytes`", "--max-size")
        .replace("`Limits::with_max_memory`", "--max-memory")
        .replace("`Limits::with_max_objects`", "--max-objects")
}

/// With the size of the thumbnail in place of its bytes.
pub(crate) fn metadata_json(metadata: &Metadata) -> Json {
    let mut entries = metadata_entries(metadata);
    if let Some(thumbnail) = &metadata.thumbnail {
        entries.push(("thumbnail_bytes".into(), thumbnail.len().into()));
    }
    Json::Object(entries)
}

/// The save in a file, or why there is none.
pub(crate) fn open(path: &Path, access: &Access) -> Result<(Checkup, SaveGame), Failure> {
    match Checkup::read(path, access) {
        (checkup, Some(game)) => Ok((checkup, game)),
        (checkup, None) => Err(checkup.failure()),
    }
}

fn check_payloads(game: &SaveGame, progress: &Progress) -> Result<(), Undecodable> {
    for (key, payload) in contents::values(game) {
        contents::open(Owner::Value(key), payload, game.limits())?;
    }
    for record in progress.over(game.objects().iter()) {
        for (_, payload) in record.payloads() {
            contents::open(Owner::Object(record.id()), payload, game.limits())?;
        }
    }
    contents::nested(game).try_for_each(|(_, nested)| check_payloads(nested, progress))
}
