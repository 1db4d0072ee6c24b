//! Definitions as assets.

use std::ops::Deref;

use bevy_asset::{Asset, AssetLoader, AsyncReadExt, LoadContext, io::Reader};
use bevy_ecs::error::BevyError;
use bevy_reflect::TypePath;
use mova_interact::{Definition, DefinitionLimits};

/// A [`Definition`] as an asset: loaded from a `.mova.ron` file, or built in Rust and added to
/// `Assets<DefinitionAsset>`.
///
/// When the asset changes, the interactives that use it take the new definition and keep their
/// state.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct DefinitionAsset(Definition);

impl From<Definition> for DefinitionAsset {
    fn from(definition: Definition) -> Self {
        Self(definition)
    }
}

impl Deref for DefinitionAsset {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.0
    }
}

#[derive(TypePath)]
pub(crate) struct DefinitionLoader {
    pub(crate) limits: DefinitionLimits,
}

impl AssetLoader for DefinitionLoader {
    type Asset = DefinitionAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> Result<DefinitionAsset, BevyError> {
        let mut bytes = Vec::new();
        // One byte past the limit is enough to have the file refused.
        let mut start = AsyncReadExt::take(reader, self.limits.max_bytes().saturating_add(1));
        AsyncReadExt::read_to_end(&mut start, &mut bytes).await?;
        Ok(Definition::from_ron_bytes(&bytes, &self.limits)?.into())
    }

    fn extensions(&self) -> &[&str] {
        &["mova.ron"]
    }
}
