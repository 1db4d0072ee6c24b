//! Gathering what a folder holds, and what its profiles and options do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pulse_store::{Conflict, KeptInfo, SlotName, StoreError};

use crate::access::Access;
use crate::bucket::is_url;
use crate::checkup::{Checkup, Health};
use crate::failure::Failure;
use crate::folder::{Folder, Slot};
use crate::location;
use crate::progress::Progress;
use crate::terminal::Terminal;

/// The slots of one folder.
pub(super) struct Listing {
    pub(super) owner: Owner,
    pub(super) path: PathBuf,
    /// The newest first.
    pub(super) rows: Vec<Row>,
    pub(super) conflicts: Vec<Conflict>,
}

/// Whose slots they are. The default is the folder that was named.
#[derive(Clone, Default)]
pub(super) struct Owner {
    /// The outermost first, since a profile can have profiles.
    pub(super) profiles: Vec<String>,
    pub(super) is_options: bool,
}

pub(super) struct Row {
    pub(super) name: SlotName,
    pub(super) file: Checkup,
    pub(super) backup: Option<Checkup>,
    /// The oldest first.
    pub(super) kept: Vec<KeptInfo>,
}

impl Row {
    /// A slot of which only kept files are left has been deleted, which is no fault.
    pub(super) fn problem(&self) -> Option<&str> {
        let is_deleted = self.file.health == Health::Missing && self.backup.is_none();
        self.file.problem.as_deref().filter(|_| !is_deleted || self.kept.is_empty())
    }
}

/// The folder and all those within it that hold a save.
pub(super) fn of_tree(
    path: &Path,
    access: &Access,
    terminal: &mut Terminal,
) -> Result<Vec<Listing>, Failure> {
    let mut walk = Walk { access, terminal, visited: BTreeSet::new(), listings: Vec::new() };
    walk.visit(path, Owner::default())?;
    Ok(walk.listings)
}

struct Walk<'a> {
    access: &'a Access,
    terminal: &'a mut Terminal,
    /// A link could otherwise lead round in a circle.
    visited: BTreeSet<PathBuf>,
    listings: Vec<Listing>,
}

impl Walk<'_> {
    fn visit(&mut self, path: &Path, owner: Owner) -> Result<(), Failure> {
        if !self.visited.insert(location::identity(path).map_err(Failure::cannot("list", path))?) {
            return Ok(());
        }
        let folder = Folder::open(path, self.access)?;
        let kept = self.or_warn(folder.store.list_kept());
        let conflicts = self.or_warn(folder.store.conflicts());
        let rows = rows(&folder, path, &kept, self.access);
        if !rows.is_empty() || !conflicts.is_empty() {
            self.listings.push(Listing {
                owner: owner.clone(),
                path: path.into(),
                rows,
                conflicts,
            });
        }

        let mut within =
            vec![(folder.store.options(), Owner { is_options: true, ..owner.clone() })];
        for name in self.or_warn(folder.store.profiles()) {
            let Ok(profile) = folder.store.profile(&name) else { continue };
            let mut profiles = owner.profiles.clone();
            profiles.push(name);
            within.push((profile, Owner { profiles, is_options: false }));
        }
        for (store, owner) in within {
            let Some(name) = store.subfolder_name() else { continue };
            let inner = path.join(name);
            let is_there = if is_url(path) { folder.names.contains(name) } else { inner.is_dir() };
            if !is_there {
                // Most games have no options, but a profile has just been found under another name.
                if !owner.is_options {
                    self.warn(format!(
                        "the game looks for a profile in {}; rename its folder to that",
                        inner.display()
                    ));
                }
                continue;
            }
            if let Err(Failure::WrongCall(message)) = self.visit(&inner, owner) {
                self.warn(message);
            }
        }
        Ok(())
    }

    fn or_warn<T>(&mut self, result: Result<Vec<T>, StoreError>) -> Vec<T> {
        result.unwrap_or_else(|error| {
            self.warn(error);
            Vec::new()
        })
    }

    /// What cannot be listed does not hide the rest, but the exit code tells of it.
    fn warn(&mut self, message: impl ToString) {
        self.terminal.warn(message);
        self.terminal.exit_with(1);
    }
}

fn rows(folder: &Folder, path: &Path, kept: &[KeptInfo], access: &Access) -> Vec<Row> {
    let mut kept_by_slot = BTreeMap::<&SlotName, Vec<&KeptInfo>>::new();
    for info in kept {
        kept_by_slot.entry(info.file().slot()).or_default().push(info);
    }
    let mut slots = folder.slots.clone();
    let mut listed = BTreeSet::from_iter(folder.slots.iter().map(|slot| &slot.name));
    for name in kept.iter().map(|info| info.file().slot()) {
        if listed.insert(name) {
            slots.push(Slot { name: name.clone(), path: path.join(name.file_name()) });
        }
    }
    let mut rows = Vec::new();
    let paths = slots.iter().map(|slot| &slot.path);
    for slot in Progress::new("Checking").over_files(paths, slots.iter()) {
        let file = Checkup::read(&slot.path, access).0;
        let backup = Some(Checkup::read(&slot.backup(), access).0);
        let backup = backup.filter(|backup| backup.health != Health::Missing);
        let kept = kept_by_slot.get(&slot.name).into_iter().flatten();
        let mut kept = Vec::from_iter(kept.map(|info| (*info).clone()));
        kept.sort_by_key(|info| info.file().number());
        rows.push(Row { name: slot.name.clone(), file, backup, kept });
    }
    rows.sort_by_key(|row| Reverse(row.file.metadata().map(|x| (x.sequence, x.saved_at))));
    rows
}
