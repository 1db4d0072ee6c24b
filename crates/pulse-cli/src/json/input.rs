//! Reads a [`Document`] from a file or a stream, under limits on its size and nesting.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::DecoderResult;
use pulse_format::{Header, Limits};

use super::page::Document;
use super::splitter::{Fault, Splitter};
use crate::failure::Failure;
use crate::files::is_standard_stream;

/// The default of `--max-json`, in MiB. A million objects take a tenth of it.
pub(crate) const DEFAULT_MAX_MIB: u64 = 4096;

const CHUNK_LEN: u64 = 64 << 10;

/// How large a document may be, and how deeply its lists and objects may nest.
#[derive(Clone, Copy)]
pub(crate) struct JsonLimits {
    max_mib: u64,
    max_nesting: usize,
    /// For the text outside its long lists, which stays in memory.
    max_held: u64,
}

impl JsonLimits {
    pub(crate) fn new(max_mib: u64, limits: &Limits) -> Self {
        // One level of a value takes up to four of JSON, as in `{"$some": {"$map": [[`. The rest is
        // for the saves, objects and parts around the value.
        let max_nesting = limits.max_depth() as usize * 4 + 64;
        // A text is there up to four times on its way into the save.
        Self { max_mib, max_nesting, max_held: limits.max_memory() / 4 }
    }

    fn check_size(self, bytes: u64, name: &str) -> Result<(), Failure> {
        if bytes <= self.max_mib.saturating_mul(1 << 20) {
            return Ok(());
        }
        Err(Failure::Invalid(format!(
            "{name} is larger than the limit of {} MiB for JSON; if that is meant, raise --max-json",
            self.max_mib
        )))
    }
}

/// What messages call a file, or standard input.
pub(crate) fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() }
}

impl Document {
    /// Reads a file, or standard input. A file that is too large is refused unread.
    pub(crate) fn open(path: &Path, limits: JsonLimits) -> Result<Self, Failure> {
        let name = input_name(path);
        if is_standard_stream(path) {
            return Self::read(io::stdin().lock(), &name, limits);
        }
        let file = File::open(path).map_err(Failure::cannot("read", path))?;
        let metadata = file.metadata().map_err(Failure::cannot("read", path))?;
        limits.check_size(metadata.len(), &name)?;
        Self::read(file, &name, limits)
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark.
    pub(crate) fn read(
        mut stream: impl Read,
        name: &str,
        limits: JsonLimits,
    ) -> Result<Self, Failure> {
        let mut decoder = encoding_rs::UTF_8.new_decoder();
        let mut splitter = Splitter::new(limits.max_nesting);
        let mut size = 0;
        loop {
            let mut bytes = Vec::with_capacity(CHUNK_LEN as usize);
            let read = stream.by_ref().take(CHUNK_LEN).read_to_end(&mut bytes);
            read.map_err(Failure::cannot("read", Path::new(name)))?;
            if size == 0 && Header::required_len(&bytes).is_ok() {
                return Err(Failure::Invalid(format!(
                    "{name} is a save, and this command takes JSON"
                )));
            }
            size += bytes.len() as u64;
            limits.check_size(size, name)?;

            let is_last = (bytes.len() as u64) < CHUNK_LEN;
            let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
            let mut text = String::with_capacity(room.unwrap_or_default());
            let (decoded, _) =
                decoder.decode_to_string_without_replacement(&bytes, &mut text, is_last);
            splitter.feed(&text).map_err(|fault| explain(fault, name))?;
            if splitter.held_len() as u64 > limits.max_held {
                return Err(Failure::Invalid(format!(
                    "{name} has more than {} bytes outside its long lists; if that is meant, raise \
                     --max-memory",
                    limits.max_held
                )));
            }
            if decoded != DecoderResult::InputEmpty {
                let line = splitter.line();
                return Err(Failure::Invalid(format!(
                    "{name}:{line}: this is not Unicode; save it as UTF-8"
                )));
            }
            if is_last {
                return splitter.finish().map_err(|fault| explain(fault, name));
            }
        }
    }
}

fn explain(fault: Fault, name: &str) -> Failure {
    match fault {
        Fault::Mistake(mistake) => Failure::Invalid(format!("{name}:{mistake}")),
        Fault::OutOfMemory => Failure::Invalid(format!("{name} does not fit in memory")),
        Fault::Spool(error) => Failure::WrongCall(format!(
            "cannot hold the long lists of {name} in {}: {error}; set TMPDIR, or TMP on Windows, \
             to a folder with room",
            std::env::temp_dir().display()
        )),
    }
}
