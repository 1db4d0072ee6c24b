//! Values that are found by their names and kept in the order written.

use std::sync::Arc;

use foldhash::HashMap;

/// Up to this many names are searched by a scan, which is quicker than hashing and needs no memory.
const MAX_SCANNED: usize = 16;

/// Values with names, in the order written.
#[derive(Clone, Debug)]
pub(crate) struct Named<T> {
    entries: Vec<(Arc<str>, T)>,
    /// The first place of each name after the first [`MAX_SCANNED`] entries.
    later: HashMap<Arc<str>, usize>,
}

impl<T> Named<T> {
    pub(super) fn push(&mut self, name: impl Into<Arc<str>>, value: T) {
        let name = name.into();
        if self.entries.len() >= MAX_SCANNED {
            self.later.entry(name.clone()).or_insert(self.entries.len());
        }
        self.entries.push((name, value));
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let early = self.names().take(MAX_SCANNED).position(|known| known == name);
        early.or_else(|| self.later.get(name).copied())
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn name(&self, index: usize) -> &Arc<str> {
        &self.entries[index].0
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.entries.iter().map(|(name, value)| (&**name, value))
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), later: HashMap::default() }
    }
}

impl<N: Into<Arc<str>>, T> FromIterator<(N, T)> for Named<T> {
    fn from_iter<I: IntoIterator<Item = (N, T)>>(entries: I) -> Self {
        let mut named = Self::default();
        for (name, value) in entries {
            named.push(name, value);
        }
        named
    }
}

impl<T> std::ops::Index<usize> for Named<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.entries[index].1
    }
}

impl<T> std::ops::IndexMut<usize> for Named<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.entries[index].1
    }
}
