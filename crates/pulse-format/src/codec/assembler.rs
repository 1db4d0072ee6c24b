//! Writes a payload value by value, for a tool that has none of the game's types.

use std::sync::Arc;

use super::dynamic::write_value;
use super::repack::leaf_bytes;
use super::stored::{Label, Opened, Stored};
use super::wire::{put, put_bytes, put_varint};
use crate::shape::{Leaf, Node, code};
use crate::{DataError, DataErrorKind, Encoded, Layout, Limits, SaveId, Shape, Value};

/// Enough for a code and any one scalar or count.
const MAX_HEAD_LEN: usize = 32;

/// The nodes of a shape. The first is the whole payload.
#[doc(hidden)]
pub fn nodes_of(shape: &Shape) -> &[Node] {
    &shape.0
}

/// Which of its two encodings a value is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum Form {
    /// The shape has its type and names.
    Shaped,
    /// It carries its own.
    SelfDescribing,
}

/// The bytes of a payload so far. The caller follows the shape, and [`finish`](Self::finish)
/// checks that it has. Each call reports a lack of memory as an error.
#[doc(hidden)]
pub struct Assembler {
    bytes: Vec<u8>,
    limits: Limits,
}

type Written = Result<(), DataError>;

impl Assembler {
    /// An empty payload, which is to be readable under `limits`.
    pub fn new(limits: &Limits) -> Self {
        Self { bytes: Vec::new(), limits: *limits }
    }

    /// The number of bytes so far.
    pub fn written(&self) -> usize {
        self.bytes.len()
    }

    /// Any leaf but text and bytes. The self-describing form takes its type from the value.
    pub fn scalar(&mut self, form: Form, leaf: Leaf, value: &Value) -> Written {
        self.reserve(0)?;
        match form {
            Form::SelfDescribing => write_value(&mut self.bytes, value, &self.limits),
            Form::Shaped => leaf_bytes(&mut self.bytes, leaf, value).ok_or_else(|| {
                let cause = format_args!("the value is not a `{}`", leaf.name());
                DataError::new(DataErrorKind::DoesNotFit, cause)
            }),
        }
    }

    /// A string.
    pub fn text(&mut self, form: Form, text: &str) -> Written {
        self.begin(form, Leaf::String as u8)?;
        self.with_length(text.as_bytes())
    }

    /// Raw bytes.
    pub fn bytes(&mut self, form: Form, bytes: &[u8]) -> Written {
        self.begin(form, Leaf::Bytes as u8)?;
        self.with_length(bytes)
    }

    /// The content follows, if there is any.
    pub fn option(&mut self, form: Form, is_some: bool) -> Written {
        self.begin(form, code::OPTION)?;
        put(&mut self.bytes, &is_some);
        Ok(())
    }

    /// The items follow.
    pub fn list(&mut self, form: Form, len: usize) -> Written {
        self.counted(form, code::LIST, len)
    }

    /// The items follow.
    pub fn tuple(&mut self, form: Form, len: usize) -> Written {
        match form {
            Form::Shaped => Ok(()),
            Form::SelfDescribing => self.list(form, len),
        }
    }

    /// A key and a value follow for each entry.
    pub fn map(&mut self, form: Form, len: usize) -> Written {
        self.counted(form, code::MAP, len)
    }

    /// A [`field_name`](Self::field_name) and a value follow for each field.
    pub fn fields(&mut self, form: Form, len: usize) -> Written {
        match form {
            Form::Shaped => Ok(()),
            Form::SelfDescribing => self.counted(form, code::STRUCT, len),
        }
    }

    /// Only the self-describing form stores it.
    pub fn field_name(&mut self, form: Form, name: &str) -> Written {
        match form {
            Form::Shaped => Ok(()),
            Form::SelfDescribing => self.with_length(name.as_bytes()),
        }
    }

    /// The content follows. The shaped form uses the index, and the other one the name.
    pub fn variant(&mut self, form: Form, index: u32, name: &str) -> Written {
        self.begin(form, code::ENUM)?;
        if form == Form::Shaped {
            put(&mut self.bytes, &index);
        }
        self.field_name(form, name)
    }

    /// Appends bytes that are encoded already.
    pub fn copy(&mut self, bytes: &[u8]) -> Written {
        self.reserve(bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Appends a stored value in the self-describing form.
    pub fn describe(&mut self, value: Stored<'_>) -> Written {
        let form = Form::SelfDescribing;
        let children = match value.open() {
            Opened::Scalar(scalar) => {
                self.reserve(0)?;
                return write_value(&mut self.bytes, &scalar, &self.limits);
            }
            Opened::Text(text) => return self.text(form, text),
            Opened::Bytes(bytes) => return self.bytes(form, bytes),
            Opened::None => return self.option(form, false),
            Opened::Some(inner) => {
                self.option(form, true)?;
                return self.describe(inner);
            }
            Opened::Variant(name, content) => {
                self.variant(form, 0, name)?;
                return self.describe(content);
            }
            Opened::List(items) => self.list(form, items.len()).map(|()| items)?,
            Opened::Map(entries) => self.map(form, entries.len()).map(|()| entries)?,
            Opened::Struct(fields) => self.fields(form, fields.len()).map(|()| fields)?,
        };
        for (label, child) in children {
            match label {
                Label::Item(_) => {}
                Label::Key(key) => self.describe(key)?,
                Label::Field(name) => self.field_name(form, name)?,
            }
            self.describe(child)?;
        }
        Ok(())
    }

    /// The payload, unless a reader with the same limits would refuse it.
    pub fn finish(
        mut self,
        layout: &Arc<Layout>,
        references: &[SaveId],
    ) -> Result<Encoded, DataError> {
        self.bytes.shrink_to_fit();
        let bytes = Arc::new(self.bytes);
        let encoded = Encoded { layout: layout.clone(), bytes, references: references.into() };
        match Stored::of(encoded.payload(), &self.limits) {
            Ok(_) => Ok(encoded),
            Err(error) => Err(error.writing(layout.class.as_str(), layout.version)),
        }
    }

    fn begin(&mut self, form: Form, code: u8) -> Written {
        self.reserve(0)?;
        if form == Form::SelfDescribing {
            self.bytes.push(code);
        }
        Ok(())
    }

    fn counted(&mut self, form: Form, code: u8, len: usize) -> Written {
        self.begin(form, code)?;
        put_varint(&mut self.bytes, len);
        Ok(())
    }

    fn with_length(&mut self, bytes: &[u8]) -> Written {
        self.reserve(bytes.len())?;
        put_bytes(&mut self.bytes, bytes);
        Ok(())
    }

    fn reserve(&mut self, len: usize) -> Written {
        let needed = len + MAX_HEAD_LEN;
        if self.bytes.capacity() - self.bytes.len() >= needed {
            return Ok(());
        }
        // Doubling would ask for as much memory again as the whole payload.
        let more = needed + MAX_HEAD_LEN + self.bytes.len() / 4;
        self.bytes
            .try_reserve_exact(more)
            .map_err(|_| DataError::new(DataErrorKind::OutOfMemory, "it does not fit in memory"))
    }
}
