//! Primitives in postcard's encoding.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use crate::DataError;

struct Append<'a>(&'a mut Vec<u8>);

impl Flavor for Append<'_> {
    type Output = ();

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // Most varints are short, and a copy of a known length needs no call to `memcpy`.
        match *bytes {
            [byte] => self.0.push(byte),
            [low, high] => self.0.extend_from_slice(&[low, high]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Appends primitives, or tuples and slices of them.
#[inline(always)]
pub(crate) fn put<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) {
    let written = value.serialize(&mut postcard::Serializer { output: Append(out) });
    debug_assert!(written.is_ok(), "postcard refuses only sequences of unknown length");
}

/// [`put`] for a count or an index, which is usually one byte.
#[inline(always)]
pub(crate) fn put_varint(out: &mut Vec<u8>, number: usize) {
    if number < 0x80 { out.push(number as u8) } else { put_long_varint(out, number) }
}

#[inline(never)]
fn put_long_varint(out: &mut Vec<u8>, number: usize) {
    put(out, &number);
}

/// [`put`] for an unsigned number of any width, which is usually one or two bytes.
#[inline(always)]
pub(super) fn put_unsigned(out: &mut Vec<u8>, number: u64) {
    if number >= 1 << 14 {
        return put_long_unsigned(out, number);
    }
    // A branch on the length would often be mispredicted, so both bytes are written in any case.
    let has_two = number >= 0x80;
    let end = out.len() + 1 + usize::from(has_two);
    out.extend_from_slice(&[number as u8 | u8::from(has_two) << 7, (number >> 7) as u8]);
    out.truncate(end);
}

#[inline(never)]
fn put_long_unsigned(out: &mut Vec<u8>, mut number: u64) {
    let mut bytes = [0; 10];
    let mut last = 0;
    while number >= 0x80 {
        bytes[last] = number as u8 | 0x80;
        number >>= 7;
        last += 1;
    }
    bytes[last] = number as u8;
    // A copy of a known length needs no call to `memcpy`.
    let end = out.len() + last + 1;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// The same for a signed number, in postcard's zigzag encoding.
#[inline(always)]
pub(super) fn put_signed(out: &mut Vec<u8>, number: i64) {
    put_unsigned(out, ((number << 1) ^ (number >> 63)) as u64);
}

#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_varint(out, bytes.len());
    out.extend_from_slice(bytes);
}

/// The length that serde would announce for these items. An iterator may be wrong about it.
#[inline(always)]
pub(super) fn exact_len(items: &impl Iterator) -> Option<usize> {
    let (fewest, most) = items.size_hint();
    most.filter(|most| *most == fewest)
}

/// The count in front of a sequence, which serde may not know beforehand or may get wrong.
pub(crate) struct Count {
    at: usize,
    written: usize,
    pub(crate) actual: usize,
}

impl Count {
    #[inline]
    pub(crate) fn begin(out: &mut Vec<u8>, expected: Option<usize>) -> Self {
        let count = Self { at: out.len(), written: expected.unwrap_or(0), actual: 0 };
        put_varint(out, count.written);
        count
    }

    #[inline]
    pub(crate) fn end(self, out: &mut Vec<u8>) {
        if self.actual != self.written {
            self.correct(out);
        }
    }

    fn correct(self, out: &mut Vec<u8>) {
        let mut written = Vec::new();
        let mut actual = Vec::new();
        put(&mut written, &self.written);
        put(&mut actual, &self.actual);
        out.splice(self.at..self.at + written.len(), actual);
    }
}

/// Bytes that have not been read yet.
#[derive(Clone)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    /// Reads a primitive, or a tuple of them.
    #[inline(always)]
    pub(crate) fn take<T: Deserialize<'a>>(&mut self) -> Result<T, DataError> {
        match postcard::take_from_bytes(self.0) {
            Ok((value, rest)) => {
                self.0 = rest;
                Ok(value)
            }
            Err(error) => Err(unreadable(error)),
        }
    }

    /// [`take`](Self::take) for an unsigned number, which is usually one or two bytes.
    #[inline(always)]
    pub(crate) fn varint<T: From<u16> + Deserialize<'a>>(&mut self) -> Result<T, DataError> {
        if let Some(number) = self.short_varint() {
            return Ok(T::from(number));
        }
        let (number, rest) = long_varint(self.0)?;
        self.0 = rest;
        Ok(number)
    }

    /// Reads an unsigned number if it takes one or two bytes.
    #[inline(always)]
    pub(super) fn short_varint(&mut self) -> Option<u16> {
        match self.0 {
            [small @ ..0x80, rest @ ..] => {
                self.0 = rest;
                Some(u16::from(*small))
            }
            [low, high @ ..0x80, rest @ ..] => {
                self.0 = rest;
                Some(u16::from(low & 0x7f) | u16::from(*high) << 7)
            }
            _ => None,
        }
    }

    pub(crate) fn raw(&mut self, len: usize) -> Result<&'a [u8], DataError> {
        self.0.split_off(..len).ok_or_else(|| DataError::malformed("the bytes end too soon"))
    }

    /// The length of the text or the bytes that follow, or 0 if they are cut off. Reads nothing.
    #[inline]
    pub(crate) fn peek_len(&self) -> usize {
        self.clone().varint().ok().filter(|len| *len <= self.0.len()).unwrap_or(0)
    }

    /// Reads the count of some items that take at least one byte each.
    #[inline]
    pub(crate) fn count(&mut self) -> Result<usize, DataError> {
        match self.take()? {
            count if count <= self.0.len() => Ok(count),
            _ => Err(DataError::malformed("a count is larger than the bytes that follow it")),
        }
    }

    /// Reads a counted list. Memory follows the items really read, not the count.
    pub(crate) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, DataError>,
    ) -> Result<Vec<T>, DataError> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    /// Reads a list that must rise strictly, which stops a run of equal bytes at its second item.
    pub(crate) fn sorted_list<T: Ord>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, DataError>,
    ) -> Result<Vec<T>, DataError> {
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            let next = item(self)?;
            if items.last().is_some_and(|last| *last >= next) {
                return Err(DataError::malformed("a sorted table is out of order"));
            }
            items.push(next);
        }
        Ok(items)
    }

    #[inline]
    pub(crate) fn end(&self) -> Result<(), DataError> {
        match self.0.len() {
            0 => Ok(()),
            left => Err(DataError::malformed(format_args!("{left} byte(s) are left over"))),
        }
    }
}

#[inline(never)]
fn long_varint<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), DataError> {
    postcard::take_from_bytes(bytes).map_err(unreadable)
}

#[cold]
fn unreadable(error: postcard::Error) -> DataError {
    match error {
        postcard::Error::DeserializeUnexpectedEnd => DataError::malformed("the bytes end too soon"),
        _ => DataError::malformed("the bytes are not a value of the stored type"),
    }
}
