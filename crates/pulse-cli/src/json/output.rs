//! Writes anything that serializes as JSON, piece by piece.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::formatter::Lines;

/// Writes a document and a line break.
pub(crate) fn write(out: impl Write, value: &impl Serialize) -> serde_json::Result<()> {
    write_indented(out, 0, value)
}

/// The same, with this many spaces before each line.
pub(crate) fn write_indented(
    mut out: impl Write,
    margin: usize,
    value: &impl Serialize,
) -> serde_json::Result<()> {
    let formatter = Lines::with_margin(margin);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, formatter))?;
    out.write_all(b"\n").map_err(serde_json::Error::io)
}

/// A value on one line. It stops after `max_bytes` and then ends in `…`, however large the value.
pub(crate) fn one_line(value: &impl Serialize, max_bytes: usize) -> String {
    let mut start = Start { bytes: Vec::new(), max_bytes };
    let mut serializer = serde_json::Serializer::with_formatter(&mut start, Lines::one_line());
    let is_whole = value.serialize(&mut serializer).is_ok();
    // The cut may fall inside a character.
    let text = start.bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if is_whole { text.to_owned() } else { format!("{text}…") }
}

/// Takes the first bytes that are written to it, and then no more.
struct Start {
    bytes: Vec<u8>,
    max_bytes: usize,
}

impl Write for Start {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(self.max_bytes - self.bytes.len());
        self.bytes.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A list whose items are made while it is written, by the iterator that a closure gives.
pub(crate) struct ListOf<F>(pub(crate) F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for ListOf<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// The same for the entries of an object.
pub(crate) struct ObjectOf<F>(pub(crate) F);

impl<F, I, K: Serialize, V: Serialize> Serialize for ObjectOf<F>
where
    F: Fn() -> I,
    I: IntoIterator<Item = (K, V)>,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0())
    }
}

/// An object with one entry.
pub(crate) struct Entry<K, V>(pub(crate) K, pub(crate) V);

impl<K: Serialize, V: Serialize> Serialize for Entry<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(&self.0, &self.1)])
    }
}

/// Text that is formatted while it is written.
pub(crate) struct Formatted<T>(pub(crate) T);

impl<T: std::fmt::Display> Serialize for Formatted<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
