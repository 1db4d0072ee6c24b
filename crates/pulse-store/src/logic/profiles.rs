//! Slots within slots, for each player and for options. Each set is a subfolder of the storage.

use std::sync::Arc;

use super::delete::lists_in;
use super::{AsyncSlots, Shared, SubfolderCache, on_all};
use crate::error::{Cause, StoreError};
use crate::layout::{Layout, OPTIONS, PROFILE, Role, is_subfolder};
use crate::lock;
use crate::name::{MAX_STEM_LEN, SlotName};

/// A subfolder that nobody holds is remembered, so that its next write continues its last read. A
/// server meets players without end, so this has a bound.
const MAX_IDLE: usize = 256;

/// How deep subfolders are followed. A symbolic link could otherwise lead round in a circle.
pub(super) const MAX_LEVELS: usize = 16;

impl AsyncSlots {
    /// See [`Slots::profile`](crate::Slots::profile).
    pub fn profile(&self, name: &str) -> Result<Self, StoreError> {
        let refuse = |cause| StoreError::new("open a profile", None, cause);
        if name.trim().is_empty() {
            return Err(refuse(Cause::BlankName));
        }
        // Two accounts can differ in letter case alone, and must not share their saves.
        let stem = SlotName::unchecked(name).exact_stem();
        if stem.len() > MAX_STEM_LEN {
            return Err(refuse(Cause::LongName { len: stem.len() }));
        }
        Ok(self.subfolder(&format!("{stem}{PROFILE}")))
    }

    /// See [`Slots::options`](crate::Slots::options).
    #[must_use]
    pub fn options(&self) -> Self {
        self.subfolder(OPTIONS)
    }

    pub(super) fn subfolder(&self, name: &str) -> Self {
        let mut subfolders = lock(&self.shared.subfolders);
        if subfolders.len().is_multiple_of(MAX_IDLE) && !subfolders.contains_key(name) {
            subfolders.retain(|_, shared| shared.is_in_use());
        }
        let shared = subfolders.entry(name.to_owned());
        let shared = shared
            .or_insert_with(|| Shared::new(self.storage().subfolder(name), Some(name)))
            .clone();
        // A server may ask for a player's profile anew for each save, and must not read all its headers again.
        let cache = {
            let mut last = lock(&shared.last_cache);
            if last.parent.as_ptr() != Arc::as_ptr(&self.cache) {
                *last =
                    SubfolderCache { parent: Arc::downgrade(&self.cache), cache: Arc::default() };
            }
            last.cache.clone()
        };
        Self { shared, settings: self.settings.clone(), cache }
    }

    /// See [`Slots::profiles`](crate::Slots::profiles).
    pub async fn profiles(&self) -> Result<Vec<String>, StoreError> {
        on_all("list the profiles", async {
            let mut names = Vec::new();
            let layout = self.layout().await?;
            for key in layout.keys() {
                let Some(stem) = key.strip_suffix(PROFILE).filter(|it| !it.is_empty()) else {
                    continue;
                };
                let tree = self.subfolder(key).tree().await?;
                if tree.iter().any(|(_, layout)| layout.keys().any(|key| Role::of(key).is_some())) {
                    names.push(SlotName::from_stem(stem).to_string());
                }
            }
            names.sort();
            Ok(names)
        })
        .await
    }

    /// See [`Slots::delete_profile`](crate::Slots::delete_profile).
    pub async fn delete_profile(&self, name: &str) -> Result<(), StoreError> {
        const ACTION: &str = "delete the profile";
        let profile = self.profile(name)?;
        // A subfolder whose first save is still pending is not in the storage yet, so the loop below
        // would not cancel that save.
        profile.shared.cancel_saves_within();
        for (slots, layout) in on_all(ACTION, profile.tree()).await? {
            slots.delete_all().await?;
            for key in lists_in(&layout) {
                on_all(ACTION, async { Ok(slots.storage().delete(&key).await?) }).await?;
            }
        }
        Ok(())
    }

    /// These slots and all that are within them, each with its keys.
    pub(super) async fn tree(&self) -> Result<Vec<(Self, Layout)>, Cause> {
        let mut tree = Vec::new();
        let mut pending = vec![(self.clone(), 0)];
        while let Some((slots, level)) = pending.pop() {
            let layout = match slots.layout().await {
                // It is some other program's file, with a name that a subfolder could have.
                Err(cause) if cause.io_kind() == Some(std::io::ErrorKind::NotADirectory) => {
                    continue;
                }
                layout => layout?,
            };
            for name in layout.keys().filter(|key| is_subfolder(key) && level < MAX_LEVELS) {
                pending.push((slots.subfolder(name), level + 1));
            }
            tree.push((slots, layout));
        }
        Ok(tree)
    }
}

impl Shared {
    fn is_in_use(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1 || lock(&self.subfolders).values().any(Self::is_in_use)
    }
}
