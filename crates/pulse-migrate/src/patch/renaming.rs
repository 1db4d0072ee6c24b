//! Redirects of kinds, scopes, tags, keys and objects. Those of classes are in the graph, since they
//! also reach inside values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use pulse_format::{Encoded, Origin, Payload, Placement, SaveId};

use crate::graph::follow_redirects;
use crate::name::Sort;
use crate::{MigratorError, SavedName};

/// From each old name to the end of its chain.
#[derive(Default)]
pub(crate) struct Renaming {
    names: BTreeMap<SavedName, SavedName>,
    /// Also says which name each id is of.
    ids: HashMap<SaveId, (SaveId, SavedName)>,
}

impl Renaming {
    pub(crate) fn new(redirects: &[(SavedName, SavedName)]) -> Result<Self, MigratorError> {
        let names = follow_redirects(redirects)?;
        let ids = names.iter().filter_map(|(old, new)| Some((old.id()?, (new.id()?, old.clone()))));
        Ok(Self { ids: ids.collect(), names })
    }

    pub(crate) fn name<'a>(&'a self, name: &'a SavedName) -> &'a SavedName {
        self.names.get(name).unwrap_or(name)
    }

    /// Every name that leads to this one.
    pub(crate) fn former(&self, name: &SavedName) -> impl Iterator<Item = &SavedName> {
        self.names.iter().filter(move |(_, new)| *new == name).map(|(old, _)| old)
    }

    pub(super) fn text(&self, sort: Sort, text: &str) -> String {
        self.name(&sort.named(text)).text.clone()
    }

    pub(super) fn id(&self, id: SaveId) -> SaveId {
        self.ids.get(&id).map_or(id, |(new, _)| *new)
    }

    /// The name of an object that gets another id.
    pub(super) fn name_of(&self, id: SaveId) -> Option<&SavedName> {
        self.ids.get(&id).map(|(_, old)| old)
    }

    /// Leaves an object its id if the save has another under the new one, which was played later.
    pub(super) fn spare(&mut self, is_in_save: impl Fn(SaveId) -> bool) {
        self.ids.retain(|old, (new, _)| !is_in_save(*old) || !is_in_save(*new));
    }

    /// Also gives the names that it has replaced.
    pub(super) fn placement(&self, old: &Placement) -> (Placement, Vec<SavedName>) {
        let mut replaced = Vec::new();
        let mut rename = |sort: Sort, text: &str| {
            let name = sort.named(text);
            let new = self.name(&name).text.clone();
            if new != text && !replaced.contains(&name) {
                replaced.push(name);
            }
            new
        };
        let mut new = old.clone();
        new.kind = old.kind.as_ref().map(|it| rename(Sort::Kind, it.as_str()).into());
        new.scope = old.scope.as_ref().map(|it| rename(Sort::Scope, it.as_str()).into());
        new.home = old.home.as_ref().map(|it| rename(Sort::Scope, it.as_str()).into());
        new.tags = old.tags.iter().map(|it| rename(Sort::Tag, it.as_str()).into()).collect();
        if let Origin::Inner(owner) = &mut new.origin {
            *owner = self.id(*owner);
        }
        (new, replaced)
    }

    /// The payload with the new ids, if it holds an old one or refers to one.
    ///
    /// An id is stored as its 16 bytes whatever holds it, and those of a name are a hash that no other
    /// data meets by chance. So this needs no type, and also serves the parts of a missing mod.
    pub(super) fn payload(&self, payload: Payload<'_>) -> Option<Encoded> {
        const ID_LEN: usize = 16;
        if self.ids.is_empty() {
            return None;
        }
        let mut bytes = Cow::Borrowed(payload.bytes());
        for (start, window) in payload.bytes().windows(ID_LEN).enumerate() {
            let id = SaveId::from_u128(u128::from_be_bytes(window.try_into().ok()?));
            if let Some((new, _)) = self.ids.get(&id) {
                bytes.to_mut()[start..][..ID_LEN].copy_from_slice(&new.as_u128().to_be_bytes());
            }
        }
        let references = Vec::from_iter(payload.references().iter().map(|id| self.id(*id)));
        let has_changed = matches!(bytes, Cow::Owned(_)) || references != payload.references();
        has_changed.then(|| payload.with_content(&bytes, &references))
    }
}
