//! Keeps migrated bytes until the whole payload is read, since a visitor may borrow text from them.

use std::cell::OnceCell;

use super::upgrade::Excerpt;

/// A list that grows through a shared reference to its end, so what is on it can stay borrowed.
#[derive(Default)]
pub(super) struct Shelf(OnceCell<Box<Entry>>);

pub(super) struct Entry {
    pub(super) excerpt: Excerpt,
    pub(super) bytes: Box<[u8]>,
    /// The new end of the list.
    pub(super) rest: Shelf,
}

impl Shelf {
    pub(super) fn keep(&self, excerpt: &Excerpt, bytes: &[u8]) -> &Entry {
        let mut end = self;
        while let Some(entry) = end.0.get() {
            end = &entry.rest;
        }
        let entry = Entry { excerpt: excerpt.clone(), bytes: bytes.into(), rest: Self::default() };
        end.0.get_or_init(|| entry.into())
    }
}

impl Drop for Shelf {
    /// Dropping each entry from the one before it would overflow the stack on a long list.
    #[inline]
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut entry) = next {
            next = entry.rest.0.take();
        }
    }
}
