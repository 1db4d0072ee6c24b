//! The packages of this workspace, as cargo describes them.

use std::path::PathBuf;

use cargo_metadata::{MetadataCommand, Target};

use crate::{Result, cargo};

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) folder: PathBuf,
    pub(crate) features: Vec<String>,
    /// Whether users can depend on it, unlike a command or a crate of macros.
    pub(crate) is_library: bool,
}

/// Those that are meant for users.
pub(crate) fn published() -> Result<Vec<Package>> {
    let metadata = MetadataCommand::new().current_dir(cargo::root()).no_deps().exec()?;
    let packages = metadata.packages.into_iter().filter(|package| package.publish.is_none());
    let packages = packages.map(|package| Package {
        name: package.name.to_string(),
        version: package.version.to_string(),
        folder: package.manifest_path.with_file_name("").into(),
        is_library: package.targets.iter().any(Target::is_lib),
        features: package.features.into_keys().collect(),
    });
    Ok(packages.collect())
}
