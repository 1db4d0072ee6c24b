//! Reading text as editors save it, and writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, IsTerminal, Read, Write};
use std::path::Path;

use pulse_text::ReadError;

use crate::failure::Failure;
use crate::terminal::Terminal;

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads a document of at most `max_bytes`, which the command takes from `--max-text-size`.
pub(crate) fn read_text_up_to(path: &Path, max_bytes: u64) -> Result<String, Failure> {
    let name = path.display();
    let refusal = |error| match error {
        ReadError::Io(error) => Failure::cannot("read", path)(error),
        ReadError::NotUnicode { line } => {
            Failure::Invalid(format!("{name}:{line}: this is not Unicode; save it as UTF-8"))
        }
        too_large => {
            Failure::Invalid(format!("{name}: {too_large}; raise it with --max-text-size"))
        }
    };
    let (stream, size): (Box<dyn Read>, u64) = if is_standard_stream(path) {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path).map_err(Failure::cannot("read", path))?;
        let size = file.metadata().map_err(Failure::cannot("read", path))?.len();
        (Box::new(file), size)
    };
    let mut stream = BufReader::new(stream);
    let start = stream.fill_buf().map_err(Failure::cannot("read", path))?;
    if pulse_format::Header::required_len(start).is_ok() {
        return Err(Failure::Invalid(format!("{name} is a save, and this command takes JSON")));
    }
    pulse_text::check_size(size, max_bytes).map_err(refusal)?;
    pulse_text::read(stream, max_bytes).map_err(refusal)
}

/// A file that a command was asked to write.
pub(crate) struct Output<'a> {
    path: &'a Path,
    force: bool,
}

impl<'a> Output<'a> {
    /// Refuses at once if the file exists, so that no long work is wasted.
    pub(crate) fn new(path: &'a Path, force: bool) -> Result<Self, Failure> {
        let output = Self { path, force };
        if !force && !is_standard_stream(path) && path.symlink_metadata().is_ok() {
            Err(output.failed(ErrorKind::AlreadyExists.into()))
        } else {
            Ok(output)
        }
    }

    /// Refuses to pour bytes that are not text into a terminal.
    pub(crate) fn for_bytes(self) -> Result<Self, Failure> {
        if is_standard_stream(self.path) && io::stdout().is_terminal() {
            return Err(Failure::wrong_call("this output is not text; name a file, or use a pipe"));
        }
        Ok(self)
    }

    /// If `fill` fails, whatever was at the path stays as it was.
    pub(crate) fn write(
        self,
        terminal: &mut Terminal,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if is_standard_stream(self.path) {
            return fill(terminal.raw());
        }
        self.write_file(fill).map_err(|failure| match failure {
            Failure::Output(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                self.failed(error)
            }
            other => other,
        })
    }

    fn write_file(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // Renaming would replace a link, a pipe or a device, where the caller means what is behind.
        let path = fs::canonicalize(self.path).or_else(|_| std::path::absolute(self.path))?;
        let old = path.metadata().ok();
        if self.force && old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&mut File::options().write(true).open(&path)?);
        }
        let folder = path.parent().unwrap_or(&path);
        let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let mut out = BufWriter::with_capacity(1 << 16, temporary.as_file());
        fill(&mut out)?;
        let file = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.sync_all()?;
        let moved =
            if self.force { temporary.persist(&path) } else { temporary.persist_noclobber(&path) };
        Ok(moved.map(drop).map_err(|error| error.error)?)
    }

    fn failed(&self, error: io::Error) -> Failure {
        if error.kind() != ErrorKind::AlreadyExists {
            return Failure::cannot("write", self.path)(error);
        }
        let path = self.path.display();
        Failure::WrongCall(format!(
            "{path} exists; choose another name, or add --force to replace it"
        ))
    }
}
