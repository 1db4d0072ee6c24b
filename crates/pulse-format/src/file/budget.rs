//! What one file may cost its reader. Nested saves draw on the budget of the outermost.

use super::FileError;
use crate::codec::Input;
use crate::memory::Meter;
use crate::{DataError, Limits};

/// How many bytes of names and shapes a file may hold beyond its own length.
const FREE_NAMES: usize = 1 << 20;

pub(super) struct Budget {
    pub(super) limits: Limits,
    bytes: u64,
    objects: u64,
    /// Counts the tables by which records are found.
    memory: Meter,
    /// Keys, layouts and placements take tens of bytes in memory for each one in the file. So they
    /// are held to the file's length, and compression cannot multiply that again.
    names: usize,
}

impl Budget {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { limits: *limits, bytes: 0, objects: 0, memory: Meter::new(limits), names: 0 }
    }

    /// Counts the raw length of a section.
    pub(super) fn spend(&mut self, bytes: u64) -> Result<(), FileError> {
        self.bytes = self.bytes.saturating_add(bytes);
        check_body_len(self.bytes, &self.limits)
    }

    pub(super) fn spend_objects(&mut self, count: usize) -> Result<(), FileError> {
        self.objects = self.objects.saturating_add(count as u64);
        self.check_objects(self.objects)
    }

    /// Refuses a table of objects by its length alone, so that it need not be decompressed.
    pub(super) fn check_table_len(&self, len: u64, names: &NamesLeft) -> Result<(), FileError> {
        /// An id and two numbers.
        const LONGEST_ROW: u64 = 16 + 5 + 5;
        self.check_objects(len.saturating_sub(names.0 as u64) / LONGEST_ROW)
    }

    fn check_objects(&self, count: u64) -> Result<(), FileError> {
        match self.limits.max_objects() {
            most if count <= most.into() => Ok(()),
            most => Err(FileError::OverLimit(format!(
                "it has more than {most} objects; if that is intended, raise `Limits::with_max_objects`"
            ))),
        }
    }

    /// Counts the records of a column. One can be two bytes in the file, and takes more to be found.
    pub(super) fn spend_records(&mut self, count: usize) -> Result<(), FileError> {
        const BYTES_PER_RECORD: usize = 20;
        let charged = self.memory.charge(count.saturating_mul(BYTES_PER_RECORD));
        Ok(charged.map_err(DataError::from)?)
    }

    /// Counts what `write` appends as names.
    pub(super) fn write_names<T>(
        &mut self,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> T,
    ) -> T {
        let start = out.len();
        let written = write(out);
        self.names += out.len() - start;
        written
    }

    /// Whether the names written so far would be accepted in a file of this length.
    pub(super) fn allows_names_in(&self, file_len: usize) -> bool {
        self.names <= file_len + FREE_NAMES
    }
}

/// How many bytes of names a reader still accepts.
pub(super) struct NamesLeft(usize);

impl NamesLeft {
    pub(super) fn in_file(file: &[u8]) -> Self {
        Self(file.len() + FREE_NAMES)
    }

    /// Runs `read` on no more of `input` than is left.
    pub(super) fn read<'a, T>(
        &mut self,
        input: &mut Input<'a>,
        read: impl FnOnce(&mut Input<'a>) -> Result<T, DataError>,
    ) -> Result<T, FileError> {
        let offered = self.0.min(input.0.len());
        let mut window = Input(&input.0[..offered]);
        let names = read(&mut window).map_err(|error| {
            if offered < input.0.len() {
                FileError::damaged("its names are malformed, or far longer than the file")
            } else {
                error.into()
            }
        })?;
        let used = offered - window.0.len();
        self.0 -= used;
        input.0 = &input.0[used..];
        Ok(names)
    }
}

pub(super) fn check_body_len(len: u64, limits: &Limits) -> Result<(), FileError> {
    match limits.max_bytes() {
        most if len <= most => Ok(()),
        most => Err(FileError::OverLimit(format!(
            "it takes more than {most} bytes; if that is intended, raise `Limits::with_max_bytes`"
        ))),
    }
}
