//! Reading text as editors save it, and writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Read, Write};
use std::path::Path;

use crate::failure::Failure;
use crate::terminal::Terminal;

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads a document, from a file or standard input.
pub(crate) fn read_text(path: &Path) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let read = match is_standard_stream(path) {
        true => io::stdin().read_to_end(&mut bytes),
        false => File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(Failure::cannot("read", path))?;
    if pulse_format::Header::required_len(&bytes).is_ok() {
        let message = format!("{} is a save, and this command takes JSON", path.display());
        return Err(Failure::Invalid(message));
    }
    decode_text(bytes).map_err(|line| {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Failure::Invalid(format!("{}{line}: this is not Unicode; save it as UTF-8", path.display()))
    })
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, which is what `>` gives in Windows PowerShell.
/// The error is the line of the first bad byte, if that is known.
pub(crate) fn decode_text(bytes: Vec<u8>) -> Result<String, Option<usize>> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit));
        String::from_utf16(&units).map_err(|_| None)
    };
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Some(valid.split(|byte| *byte == b'\n').count())
        }),
    }?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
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
        match !force && !is_standard_stream(path) && path.symlink_metadata().is_ok() {
            true => Err(output.failed(ErrorKind::AlreadyExists.into())),
            false => Ok(output),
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
