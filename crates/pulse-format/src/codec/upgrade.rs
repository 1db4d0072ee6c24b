//! Reading with a say over nested classes, on which `pulse-migrate` builds.
//!
//! serde gives no way to hand a finished value to a field. So when the reader meets a stale class,
//! it cuts out that value's bytes, has them converted, and feeds the field from the result.

use std::sync::Arc;

use serde::Serialize;

use super::audit::Loss;
use super::decoder::Session;
use super::dynamic::{read_spliced, write_value};
use super::hidden::{Contents, contents_of};
use super::notes::Notes;
use super::read::Reader;
use super::shelf::Shelf;
use super::skip::skip_node;
use super::source::Source;
use super::tagged;
use super::written::Written;
use crate::shape::{Node, NodeId};
use crate::{Class, DataError, Layout, Limits, SaveData, Shape, Value};

type Read<T> = Result<T, DataError>;

/// How some bytes are laid out: as one node of a stored shape, or in the self-describing form.
#[derive(Clone, Debug)]
pub struct Excerpt {
    layout: Option<Arc<Layout>>,
    root: NodeId,
}

static SELF_DESCRIBING: std::sync::LazyLock<Shape> =
    std::sync::LazyLock::new(Shape::self_describing);

impl Excerpt {
    /// What [`write_described`] and [`write_typed`] write.
    pub const DESCRIBED: Self = Self { layout: None, root: 0 };

    /// A whole payload.
    pub fn of(layout: &Arc<Layout>) -> Self {
        Self { layout: Some(layout.clone()), root: 0 }
    }

    /// The part at a node that [`Upgrade::upgrade`] was given.
    pub fn at(&self, root: NodeId) -> Self {
        Self { layout: self.layout.clone(), root }
    }

    #[inline]
    pub(super) fn shape(&self) -> &Shape {
        self.layout.as_ref().map_or_else(|| &*SELF_DESCRIBING, |layout| &layout.shape)
    }

    /// The nodes of the shape, and the one at which the bytes start.
    pub fn nodes(&self) -> (&[Node], NodeId) {
        (&self.shape().0, self.root)
    }

    /// Reads the bytes without their type.
    pub fn to_value(&self, bytes: &[u8], limits: &Limits) -> Read<Value> {
        read_spliced(self.shape(), self.root, bytes, Vec::new(), limits)
    }
}

/// A value in the self-describing form.
pub fn write_described(value: &Value, limits: &Limits) -> Read<Vec<u8>> {
    let mut bytes = Vec::with_capacity(128);
    write_value(&mut bytes, value, limits).map(|()| bytes)
}

/// A typed value in the self-describing form.
pub fn write_typed<T: Serialize>(value: &T, limits: &Limits) -> Read<Vec<u8>> {
    let mut bytes = Vec::with_capacity(128);
    value.serialize(tagged::Writer::within(&mut bytes, limits)).map(|()| bytes)
}

/// Takes converted bytes, the reading that explains them, and what converts the classes in them.
pub type Resume<'a> = dyn FnMut(&mut Reading, &[u8], &mut dyn Upgrade) -> Read<()> + 'a;

/// Converts the stale classes inside a payload.
pub trait Upgrade {
    /// Makes the value at `node` a `class`, and gives the result to `resume`.
    fn upgrade(
        &mut self,
        class: Class,
        node: NodeId,
        bytes: &[u8],
        resume: &mut Resume<'_>,
    ) -> Read<()>;
}

/// Reads bytes of one layout as one class, whatever class they were stored as.
pub struct Reading {
    excerpt: Excerpt,
    session: Session,
}

impl Reading {
    /// `stale` gives the stored version of each nested class that needs an [`Upgrade`].
    pub fn new(
        excerpt: Excerpt,
        class: Class,
        limits: &Limits,
        stale: &dyn Fn(Class) -> Option<u32>,
    ) -> Self {
        let mut session = Session::new(excerpt.shape(), limits);
        session.root = excerpt.root;
        session.notes.watch_versions(class.type_id(), stale);
        Self { excerpt, session }
    }

    /// Whether a read since the last call went where serde hides classes from the [`Upgrade`].
    #[inline]
    pub fn take_buffered(&mut self) -> bool {
        std::mem::take(&mut self.session.buffered)
    }

    /// The classes that trait objects may hide in a `value` that this has just read, or `None` if
    /// more than trait objects hides anything.
    pub fn classes_behind_tags<T: SaveData>(&self, value: &T) -> Read<Option<Vec<Class>>> {
        self.session.classes_behind_tags(self.excerpt.shape(), value)
    }

    pub(crate) fn inspect<T: SaveData>(
        &mut self,
        bytes: &[u8],
        upgrade: &mut dyn Upgrade,
    ) -> Read<Contents> {
        contents_of(&self.read::<T>(bytes, upgrade)?, &self.session.limits)
    }

    /// Reads one value that is stored just as its type has it and holds no stale class, by the short
    /// way. `None` says nothing about the value, which then has to be [read](Self::read).
    #[inline(always)]
    pub fn read_planned<T: SaveData>(&mut self, bytes: &[u8]) -> Option<T> {
        self.session.read_planned(self.excerpt.shape(), bytes)
    }

    /// Reads one value, and drops nothing.
    #[inline]
    pub fn read<T: SaveData>(&mut self, bytes: &[u8], upgrade: &mut dyn Upgrade) -> Read<T> {
        self.session.read_upgrading(self.excerpt.shape(), bytes, Some((upgrade, &Shelf::default())))
    }
}

/// Reads a value, and lists what serde's buffer lost of it where a load would refuse that.
pub fn read_lossy<T: SaveData>(value: &Value, limits: &Limits) -> Read<(T, Vec<Loss>)> {
    let mut session = Session::new(&SELF_DESCRIBING, limits);
    session.audit.losses = Some(Vec::new());
    let value = session.read(&SELF_DESCRIBING, &write_described(value, limits)?)?;
    Ok((value, session.audit.losses.unwrap_or_default()))
}

/// Reads a value as `class` with no regard to versions or losses, and writes the result.
pub(super) fn rewrite(
    class: Class,
    value: &Value,
    is_human_readable: bool,
    limits: &Limits,
) -> Read<Written> {
    (class.rewrite)(&write_described(value, limits)?, is_human_readable, limits)
}

pub(crate) fn rewrite_as<T: SaveData>(
    bytes: &[u8],
    is_human_readable: bool,
    limits: &Limits,
) -> Read<Written> {
    let value: T = read_plainly(bytes, &mut Notes::new(&SELF_DESCRIBING), limits)?;
    Written::of(&value, is_human_readable, limits)
}

pub(crate) fn read_plainly<T: SaveData>(
    bytes: &[u8],
    notes: &mut Notes,
    limits: &Limits,
) -> Read<T> {
    Source::new(&SELF_DESCRIBING, bytes, notes, limits).read(0)
}

/// What `class` writes once it has read `value`, with no regard to versions or losses.
pub fn round_trip(
    class: Class,
    value: &Value,
    is_human_readable: bool,
    limits: &Limits,
) -> Read<Value> {
    Ok(rewrite(class, value, is_human_readable, limits)?.to_value())
}

/// Where the classes are in `value`, if it is read as `class` with no regard to versions or losses.
pub fn contents_as(class: Class, value: &Value, limits: &Limits) -> Read<Contents> {
    Contents::of(rewrite(class, value, false, limits)?, class, limits)
}

impl<'de> Reader<'_, '_, 'de> {
    /// Converts the value here, and calls `read` on the result.
    #[cold]
    #[inline(never)]
    pub(super) fn upgraded<R>(
        self,
        stale: (Class, u32),
        read: impl FnOnce(Reader<'_, '_, 'de>) -> Read<R>,
    ) -> Read<R> {
        let mut read = Some(read);
        let mut value = None;
        self.convert(stale, &mut |reader| {
            value = read.take().map(|read| read(reader)).transpose()?;
            Ok(())
        })?;
        value.ok_or_else(|| DataError::malformed("a migration gave no value"))
    }

    fn convert(
        self,
        (class, stored): (Class, u32),
        read: &mut dyn FnMut(Reader<'_, '_, 'de>) -> Read<()>,
    ) -> Read<()> {
        let Source {
            cursor,
            notes: outer,
            footprint,
            upgrade,
            buffered,
            needs_audit,
            upgraded,
            splices,
            ..
        } = self.source;
        let Some((upgrade, shelf)) = upgrade else {
            return Err(DataError::version(class.name(), stored, class.version()));
        };
        let before = cursor.input.0;
        skip_node(cursor, self.spot.node(), self.spot.depth())?;
        let bytes = &before[..before.len() - cursor.input.0.len()];
        *upgraded = true;
        upgrade.upgrade(class, self.spot.node(), bytes, &mut |reading, bytes, upgrade| {
            let Reading { excerpt, session: Session { notes, limits, .. } } = reading;
            let kept = shelf.keep(excerpt, bytes);
            let mut inner = Source::new(kept.excerpt.shape(), &kept.bytes, notes, limits);
            inner.upgrade = Some((upgrade, &kept.rest));
            inner.splices = splices.as_ref().map(|_| Vec::new());
            // The converted value is part of the outer reading, whose liberties hold for it too.
            std::mem::swap(&mut outer.liberties, &mut inner.notes.liberties);
            inner.footprint = footprint.clone();
            let result = read(inner.reader(excerpt.root));
            *footprint = inner.footprint.clone();
            std::mem::swap(&mut outer.liberties, &mut inner.notes.liberties);
            *shelf = &kept.rest;
            *buffered |= inner.buffered;
            *needs_audit |= inner.needs_audit;
            // What the converted value hides is at nodes of another shape.
            outer.hides_only_by_tag &= !inner.buffered;
            result?;
            if let (Some(outer), Some(inner)) = (splices.as_mut(), inner.splices.take()) {
                let value = read_spliced(excerpt.shape(), excerpt.root, bytes, inner, limits)?;
                outer.push((before.len(), self.spot.node(), value));
            }
            Ok(())
        })
    }
}
