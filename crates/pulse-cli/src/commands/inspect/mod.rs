//! `pulse inspect`

mod detail;
mod fields;
mod lineage;
mod overview;

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use pulse_format::{Metadata, SaveGame};

use crate::access::Access;
use crate::checkup::Checkup;
use crate::contents::{self, Owner};
use crate::failure::Failure;
use crate::files::Output;
use crate::lookup;
use crate::terminal::Terminal;

#[derive(Args)]
#[command(group(ArgGroup::new("part").args(["object", "class", "value", "thumbnail"])))]
pub(crate) struct Inspect {
    /// The save, as a path or as a URL in a bucket
    file: PathBuf,
    /// Show one object, by its name in the level, its id or the start of its id
    #[arg(long, value_name = "NAME|ID")]
    object: Option<String>,
    /// Show one class: its versions, shapes and records, and the classes that hold it
    #[arg(long)]
    class: Option<String>,
    /// How many records of the class to show; 0 is all
    #[arg(long, value_name = "N", default_value_t = 20, requires = "class")]
    limit: usize,
    /// Show the value or static model under a key
    #[arg(long, value_name = "KEY")]
    value: Option<String>,
    /// Show the bytes of each field: of the whole save, or of the object, class or value
    #[arg(long, conflicts_with = "thumbnail")]
    fields: bool,
    /// Look into the save nested under a key; repeat it to go deeper
    #[arg(long, value_name = "KEY")]
    nested: Vec<String>,
    /// Write the thumbnail to a file, in the format that the game stored
    #[arg(long, value_name = "OUT", conflicts_with = "json")]
    thumbnail: Option<PathBuf>,
    /// Replace the thumbnail's file if it exists
    #[arg(short, long, requires = "thumbnail")]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let (checkup, outer) = Checkup::read(&self.file, access);
        let Some(outer) = outer else { return self.header_alone(&checkup, terminal) };
        let game = lookup::nested(&outer, &self.nested)?;
        if let Some(path) = &self.thumbnail {
            self.extract_thumbnail(game.metadata(), path, terminal)
        } else if self.fields {
            self.show_fields(game, terminal)
        } else if let Some(name) = &self.object {
            detail::object(game, name, self.json, terminal)
        } else if let Some(class) = &self.class {
            let limit = if self.limit == 0 { usize::MAX } else { self.limit };
            detail::class(game, class, limit, self.json, terminal)
        } else if let Some(key) = &self.value {
            detail::value(game, key, self.json, terminal)
        } else {
            Ok(overview::show(&checkup, Some(game), &self.nested, self.json, terminal)?)
        }
    }

    fn show_fields(&self, game: &SaveGame, terminal: &mut Terminal) -> Result<(), Failure> {
        let sizes = if let Some(name) = &self.object {
            let only = Owner::Object(lookup::object(game.objects(), name)?.id());
            fields::sizes(game, |owner, _| owner == only, terminal)
        } else if let Some(class) = &self.class {
            detail::usages_of(game, class)?;
            fields::sizes(game, |_, layout| contents::has_class(layout, class), terminal)
        } else if let Some(key) = &self.value {
            lookup::value(game, key)?;
            fields::sizes(game, |owner, _| owner == Owner::Value(key), terminal)
        } else {
            fields::sizes(game, |_, _| true, terminal)
        };
        if self.json {
            Ok(terminal.json(&fields::json(&sizes))?)
        } else {
            Ok(fields::print(&sizes, terminal)?)
        }
    }

    /// Gives what can still be had from a file whose body cannot be read, and then fails.
    fn header_alone(&self, checkup: &Checkup, terminal: &mut Terminal) -> Result<(), Failure> {
        terminal.exit_with(checkup.health.exit_code());
        let parts = [&self.object, &self.class, &self.value];
        let needs_body = self.fields || parts.iter().any(|part| part.is_some());
        if let Some(metadata) = checkup.metadata().filter(|_| !needs_body && self.nested.is_empty())
        {
            match &self.thumbnail {
                Some(path) if metadata.thumbnail.is_some() => {
                    self.extract_thumbnail(metadata, path, terminal)?;
                    terminal.warn("the thumbnail is intact and was written, but the save is not");
                }
                Some(_) => {}
                None => overview::show(checkup, None, &[], self.json, terminal)?,
            }
        }
        Err(checkup.failure())
    }

    fn extract_thumbnail(
        &self,
        metadata: &Metadata,
        path: &Path,
        terminal: &mut Terminal,
    ) -> Result<(), Failure> {
        let none = || Failure::WrongCall(format!("{} has no thumbnail", self.file.display()));
        let bytes = metadata.thumbnail.as_ref().ok_or_else(none)?;
        Output::new(path, self.force)?.for_bytes()?.write(terminal, |out| Ok(out.write_all(bytes)?))
    }
}
