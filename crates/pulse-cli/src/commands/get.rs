//! `pulse get`

use std::path::PathBuf;

use clap::Args;

use crate::access::Access;
use crate::document::Notation;
use crate::failure::Failure;
use crate::target::Selector;
use crate::terminal::Terminal;
use crate::{checkup, json};

#[derive(Args)]
pub(crate) struct Get {
    /// The save
    file: PathBuf,
    /// The place, as an error prints it, such as `map.tiles[70].height`; `.` is the whole value
    #[arg(default_value = ".")]
    path: String,
    #[command(flatten)]
    selector: Selector,
}

impl Get {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let (_, game) = checkup::open(&self.file, access)?;
        let target = self.selector.find(&game, &self.path)?;
        Ok(json::write(terminal.raw(), &Notation::exact(target.found.value))?)
    }
}
