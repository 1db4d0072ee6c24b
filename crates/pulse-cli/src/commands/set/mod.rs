//! `pulse set`

mod edit;
mod replace;

use std::path::{Path, PathBuf};

use clap::Args;
use pulse_format::{Encoded, FileError, RecordsBuilder, SaveGame};

use crate::access::{Access, encrypt_if_keyed};
use crate::checkup::{self, with_flags};
use crate::contents::{self, Owner};
use crate::document::Notation;
use crate::failure::Failure;
use crate::files::{Output, is_standard_stream};
use crate::json::{DEFAULT_MAX_MIB, Document, JsonLimits, object, one_line};
use crate::target::{Selector, Target};
use crate::terminal::{BAD, BOLD, GOOD, NAME, Terminal, cell};
use crate::{lookup, path};

/// A longer value is cut short where the change is shown.
const MAX_SHOWN: usize = 160;

#[derive(Args)]
pub(crate) struct Set {
    /// The save
    file: PathBuf,
    /// The place, as an error prints it, such as `map.tiles[70].height`; `.` is the whole value
    path: String,
    /// The new value, in JSON as `get` prints it; `-` is standard input
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    new_value: String,
    #[command(flatten)]
    selector: Selector,
    /// Write the edited save to another file, and leave this one as it is
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that other file if it exists
    #[arg(short, long, requires = "output")]
    force: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The most that the new value may take, in MiB
    #[arg(long, help_heading = "Limits", value_name = "MIB", default_value_t = DEFAULT_MAX_MIB)]
    max_json: u64,
}

/// What has been done, to be shown.
struct Change {
    owner: String,
    class: String,
    path: String,
    old: String,
    new: String,
    is_different: bool,
}

impl Set {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let output = self.output.as_deref().map(|path| Output::new(path, self.force)?.for_bytes());
        let output = output.transpose()?;
        let new_value = self.read_new_value(access)?;
        let (checkup, game) = checkup::open(&self.file, access)?;
        let (edited, change) = self.edit(&game, &new_value)?;
        // Writing to a slot reads the save again, so the copies in memory go first.
        drop(game);
        if output.is_none() && !change.is_different {
            return self.print(&change, None, terminal);
        }

        // A key may be left in the environment from another game, and must not lock a plain save.
        let encryption = access.encryption.as_ref().filter(|_| checkup.is_encrypted);
        let plain = edited.to_bytes().map_err(cannot_write)?;
        drop(edited);
        let Some(output) = output else {
            let kept = replace::keeping_old(&self.file, plain, access, encryption, terminal)?;
            return self.print(&change, kept.as_deref(), terminal);
        };
        let bytes = encrypt_if_keyed(plain, encryption).map_err(cannot_write)?;
        output.write(terminal, |out| Ok(out.write_all(&bytes)?))?;
        if self.output.as_deref().is_some_and(is_standard_stream) {
            Ok(())
        } else {
            self.print(&change, None, terminal)
        }
    }

    fn read_new_value(&self, access: &Access) -> Result<Document, Failure> {
        let limits = JsonLimits::new(self.max_json, &access.limits);
        let as_path = Path::new(&self.new_value);
        if is_standard_stream(as_path) {
            return Document::open(as_path, limits);
        }
        let read = Document::read(self.new_value.as_bytes(), "the new value", limits);
        read.map_err(|failure| match failure {
            Failure::Invalid(cause) if self.new_value.starts_with(char::is_alphabetic) => {
                Failure::Invalid(format!(
                    r#"{cause}; text needs double quotes that reach `pulse`, as in '"rope"'"#
                ))
            }
            other => other,
        })
    }

    fn edit(&self, game: &SaveGame, new_value: &Document) -> Result<(SaveGame, Change), Failure> {
        let target = self.selector.find(game, &self.path)?;
        let limits = game.limits();
        let encoded = new_value.with_root(|piece| edit::with_value(&target, piece, limits))?;
        let new_root = contents::open(target.owner, encoded.payload(), limits)?;
        let new = path::follow(new_root, target.typed_path).map_err(Failure::Invalid)?;
        let change = Change {
            owner: target.owner.to_string(),
            class: target.payload.layout().class().to_string(),
            path: target.found.path.clone(),
            old: one_line(&Notation::plain(target.found.value), MAX_SHOWN),
            new: one_line(&Notation::plain(new.value), MAX_SHOWN),
            is_different: encoded.payload() != target.payload,
        };
        Ok((with_payload(game, &self.selector.nested, &target, encoded)?, change))
    }

    fn print(
        &self,
        change: &Change,
        kept: Option<&Path>,
        terminal: &mut Terminal,
    ) -> Result<(), Failure> {
        let kept = kept.map(|path| path.display().to_string());
        if self.json {
            return Ok(terminal.json(&object! {
                "class": change.class.as_str(),
                "path": change.path.as_str(),
                "changed": change.is_different,
                "kept": kept,
            })?);
        }
        terminal.line([cell(&change.owner).with(BOLD)])?;
        let gap = if change.path.is_empty() { "" } else { " " };
        let mut line = vec![cell("  "), cell(&change.class).with(NAME)];
        line.push(cell(format!("{gap}{}: ", change.path)));
        if change.is_different {
            line.extend([cell(&change.old).with(BAD), cell(" -> "), cell(&change.new).with(GOOD)]);
        } else {
            line.push(cell(format!("{} already", change.old)));
        }
        terminal.line(line)?;
        if let Some(kept) = kept {
            terminal.line([cell("The save as it was is kept as "), cell(kept)])?;
        }
        Ok(())
    }
}

fn cannot_write(error: FileError) -> Failure {
    Failure::Invalid(format!("cannot write the edited save: {}", with_flags(error)))
}

/// A copy of a save with `new` in place of the target's payload. It shares all that it can.
fn with_payload(
    game: &SaveGame,
    nested_keys: &[String],
    target: &Target<'_>,
    new: Encoded,
) -> Result<SaveGame, Failure> {
    let mut edited = game.clone();
    if let Some((key, deeper_keys)) = nested_keys.split_first() {
        let inner = lookup::nested(game, &nested_keys[..1])?;
        edited.insert_nested(key, with_payload(inner, deeper_keys, target, new)?);
        return Ok(edited);
    }
    let id = match target.owner {
        Owner::Object(id) => id,
        Owner::Value(key) => {
            edited.insert_encoded(key, new);
            return Ok(edited);
        }
    };
    let mut records = RecordsBuilder::new();
    records.reserve(game.objects().len());
    for record in game.objects().iter() {
        let row = if record.is_destroyed() {
            records.add_destroyed(record.id(), record.placement())
        } else {
            records.add(record.id(), record.placement(), record.known_parts())
        };
        for (role, payload) in record.payloads() {
            // Each column has a layout of its own, so its address tells a model from an equal part.
            let is_target =
                record.id() == id && std::ptr::eq(payload.layout(), target.payload.layout());
            records.carry(row, role, if is_target { new.payload() } else { payload });
        }
    }
    edited.set_objects(records.finish().map_err(Failure::invalid)?);
    Ok(edited)
}
