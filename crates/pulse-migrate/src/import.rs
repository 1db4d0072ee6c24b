//! The files that a game wrote before it used Pulse.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use pulse_format::{Class, Limits, SaveData, SaveGame};

type ReadOld = dyn Fn(&[u8], &Limits) -> Result<SaveGame, String> + Send + Sync;

/// Says where a game's saves from before Pulse are, and how to read one.
///
/// ```
/// # use pulse_migrate::{OldSaves, SaveData};
/// # use serde::{Deserialize, Serialize};
/// /// The world as the last release without Pulse had it. Nothing in it may change again.
/// #[derive(Serialize, Deserialize, SaveData)]
/// #[save(class = "game.World", version = 1)]
/// struct WorldV1 { day: u32 }
///
/// let old = OldSaves::new("saves/slot*.json", |bytes| serde_json::from_slice::<WorldV1>(bytes));
/// ```
#[derive(Clone)]
pub struct OldSaves {
    pattern: PathBuf,
    pub(crate) class: Class,
    read: Arc<ReadOld>,
}

impl OldSaves {
    /// `pattern` is the path of a file. One `*` in its last part stands for any text.
    pub fn new<Old: SaveData, E: Display>(
        pattern: impl Into<PathBuf>,
        read: impl Fn(&[u8]) -> Result<Old, E> + Send + Sync + 'static,
    ) -> Self {
        let read = move |bytes: &[u8], limits: &Limits| {
            let old = read(bytes).map_err(|error| error.to_string())?;
            let mut game = SaveGame::with_limits(*limits);
            game.insert(Old::CLASS, &old).map_err(|error| error.to_string())?;
            Ok(game)
        };
        Self { pattern: pattern.into(), class: Class::of::<Old>(), read: Arc::new(read) }
    }

    /// The folder that they are in.
    pub fn folder(&self) -> &Path {
        let parent = self.pattern.parent().filter(|it| !it.as_os_str().is_empty());
        parent.unwrap_or(Path::new("."))
    }

    /// Whether a file has the name of one, in any letter case and whatever its folder.
    pub(crate) fn matches(&self, file: &Path) -> bool {
        let name_of = |path: &Path| Some(path.file_name()?.to_string_lossy().to_lowercase());
        let Some((pattern, name)) = name_of(&self.pattern).zip(name_of(file)) else { return false };
        // The old files and the new ones may share a folder, and macOS adds hidden files of its own.
        if name.contains(".pulse") || name.starts_with("._") {
            return false;
        }
        match pattern.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => name == pattern,
        }
    }

    /// Those that are there now, sorted by name.
    #[doc(hidden)]
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        use io::ErrorKind::{NotFound, Unsupported};
        let entries = match fs::read_dir(self.folder()) {
            // A browser has no files at all.
            Err(error) if matches!(error.kind(), NotFound | Unsupported) => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|file| self.matches(file) && file.is_file());
        files.sort();
        Ok(files)
    }

    /// The save that holds what the bytes of one do.
    #[doc(hidden)]
    pub fn read(&self, bytes: &[u8], limits: &Limits) -> Result<SaveGame, String> {
        (self.read)(bytes, limits)
    }
}

impl fmt::Debug for OldSaves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut old = f.debug_struct("OldSaves");
        old.field("pattern", &self.pattern).field("class", &self.class).finish_non_exhaustive()
    }
}
