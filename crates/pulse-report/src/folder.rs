//! Report files, and the deleting of old ones.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use pulse_text::Escaped;

use crate::{Report, json};

/// A folder of reports, named `pulse-report-000001.json` and so on.
///
/// Each gets a number above those already there. That number decides which is oldest, so a wrong
/// clock or a copied folder does not matter. Threads and processes can share a folder.
#[derive(Clone, Debug)]
pub struct ReportFolder {
    path: PathBuf,
}

/// Why a report could not be written, or the folder not be listed or tidied.
#[derive(Debug, thiserror::Error)]
#[error("could not {action} {}: {cause}", Escaped(path.display()))]
pub struct FolderError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl FolderError {
    /// The file or folder that it concerns.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the system answered.
    pub fn io_error(&self) -> &io::Error {
        &self.cause
    }
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FolderError {
    move |cause| FolderError { action, path: path.to_owned(), cause }
}

impl ReportFolder {
    /// Names the folder. Each write makes it if it is missing.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes `report` to a new file, whose path it returns, and deletes the oldest reports until
    /// `max_stored` remain. The new one stays even if that is 0.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, nothing is deleted. If an old report cannot be deleted, the
    /// new one is there, and the other old ones are gone.
    pub fn write(&self, report: &Report, max_stored: usize) -> Result<PathBuf, FolderError> {
        fs::create_dir_all(&self.path).map_err(failed("make the report folder", &self.path))?;
        let (path, mut file) = self.claim_next_name()?;
        let written = file.write_all(report.to_json().as_bytes());
        drop(file);
        if let Err(cause) = written {
            // If this fails too, the stump ages out like any other report.
            let _ = fs::remove_file(&path);
            return Err(failed("write the report", &path)(cause));
        }
        self.keep_newest(max_stored.max(1))?;
        Ok(path)
    }

    /// The report files, oldest first. A missing folder has none.
    ///
    /// The newest may be incomplete, if a writer is still at work or was killed.
    ///
    /// # Errors
    ///
    /// If the folder exists and cannot be read.
    pub fn list(&self) -> Result<Vec<PathBuf>, FolderError> {
        Ok(self.own_numbers()?.into_iter().map(|number| self.path.join(name(number))).collect())
    }

    fn claim_next_name(&self) -> Result<(PathBuf, File), FolderError> {
        let mut number = self.own_numbers()?.last().copied().unwrap_or(0);
        loop {
            number = number.checked_add(1).ok_or_else(|| {
                let cause = io::Error::other("it has the highest possible number; remove it");
                failed("write a report after", &self.path.join(name(number)))(cause)
            })?;
            let path = self.path.join(name(number));
            match File::create_new(&path) {
                Ok(file) => return Ok((path, file)),
                // Windows answers "access denied" where the name is a folder's.
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists || path.exists() => {}
                Err(cause) => return Err(failed("write the report", &path)(cause)),
            }
        }
    }

    fn keep_newest(&self, count: usize) -> Result<(), FolderError> {
        let mut outcome = Ok(());
        for path in self.list()?.iter().rev().skip(count) {
            // Another writer may have been quicker.
            if let Err(cause) = fs::remove_file(path)
                && cause.kind() != ErrorKind::NotFound
            {
                outcome = Err(failed("delete the old report", path)(cause));
            }
        }
        outcome
    }

    /// In rising order, the numbers of the files that have a report's name and begin like one.
    fn own_numbers(&self) -> Result<Vec<u64>, FolderError> {
        let entries = match fs::read_dir(&self.path).and_then(Iterator::collect) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(failed("list the report folder", &self.path))?,
        };
        let mut numbers: Vec<u64> = entries.iter().filter_map(own_number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }
}

fn name(number: u64) -> String {
    format!("pulse-report-{number:06}.json")
}

fn own_number(entry: &fs::DirEntry) -> Option<u64> {
    let found = entry.file_name().into_string().ok()?;
    let number = found.strip_prefix("pulse-report-")?.strip_suffix(".json")?.parse().ok()?;
    if found != name(number) || !entry.file_type().ok()?.is_file() {
        return None;
    }
    let mut head = Vec::new();
    File::open(entry.path()).ok()?.take(256).read_to_end(&mut head).ok()?;
    json::begins_a_report(&head).then_some(number)
}
