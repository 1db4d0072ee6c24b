//! Loads every record of the saves that earlier releases wrote.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};

use pulse_format::{Limits, Payload, SaveGame};
use pulse_text::Escaped;

use super::today::Today;
use crate::graph::Key;
use crate::patch::{PATCHES_KEY, PatchTarget};
use crate::{Migrator, OldSaves};

pub(super) struct Archive<'a> {
    pub(super) migrator: &'a Migrator,
    pub(super) today: &'a Today,
    pub(super) target: &'a PatchTarget,
    pub(super) importers: &'a [OldSaves],
    pub(super) failures: Vec<String>,
    pub(super) unchecked: Vec<String>,
}

/// The saves in a folder and in those inside it, sorted.
pub(super) fn saves_in(folder: &Path, importers: &[OldSaves]) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            found.extend(saves_in(&entry.path(), importers)?);
        } else if entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("pulse"))
            || importers.iter().any(|old| old.matches(&entry.path()))
        {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}

impl Archive<'_> {
    pub(super) fn file(&mut self, path: &Path) {
        let read = || -> Result<SaveGame, Box<dyn Error>> {
            let bytes = std::fs::read(path)?;
            let mut game = match self.importers.iter().find(|old| old.matches(path)) {
                Some(old) => old.read(&bytes, &Limits::default())?,
                None => SaveGame::from_bytes(&bytes)?,
            };
            self.migrator.patch(&mut game, self.target)?;
            game.remove(PATCHES_KEY);
            Ok(game)
        };
        match read() {
            Ok(game) => self.game(path, &game),
            Err(error) => self.failures.push(format!("{}: {error}\n", Escaped(path.display()))),
        }
    }

    fn game(&mut self, path: &Path, game: &SaveGame) {
        for payload in game.keys().filter_map(|key| game.payload(key)) {
            self.payloads(path, game, &[payload]);
        }
        for column in game.objects().columns() {
            self.payloads(path, game, &Vec::from_iter(column.iter().map(|(_, payload)| payload)));
        }
        game.nested_keys()
            .filter_map(|key| game.nested(key))
            .for_each(|game| self.game(path, game));
    }

    /// Reads payloads that share a layout.
    fn payloads(&mut self, path: &Path, game: &SaveGame, payloads: &[Payload<'_>]) {
        let Some(layout) = payloads.first().map(Payload::layout) else { return };
        let graph = &self.migrator.shared.graph;
        let stored = Key(layout.class().clone(), layout.version());
        let mut classes = self.today.reached(graph, &stored);
        if classes.is_empty() {
            classes.extend(self.today.namesake(graph, &stored));
        }
        if classes.is_empty() {
            self.unchecked
                .push(format!("{}: the game has no class for {stored}", Escaped(path.display())));
        }
        for class in classes {
            let read = self.migrator.plan(layout, class, game.limits()).and_then(|mut run| {
                payloads.iter().try_for_each(|payload| run.check(payload.bytes()))
            });
            self.failures
                .extend(read.err().map(|error| format!("{}: {error}\n", Escaped(path.display()))));
        }
    }
}
