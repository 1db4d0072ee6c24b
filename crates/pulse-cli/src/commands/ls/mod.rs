//! `pulse ls`

mod json;
mod listing;
mod text;

use std::path::PathBuf;

use clap::Args;

use crate::access::Access;
use crate::failure::Failure;
use crate::terminal::{Terminal, cell};

#[derive(Args)]
pub(crate) struct Ls {
    /// The folder of saves, or the URL of one in a bucket
    dir: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Ls {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let listings = listing::of_tree(&self.dir, access, terminal)?;
        for row in listings.iter().flat_map(|listing| &listing.rows) {
            if row.problem().is_some() {
                terminal.exit_with(1);
            }
        }
        if self.json {
            return Ok(terminal.json(&json::of(&listings))?);
        }
        if listings.is_empty() {
            let message = format!("There are no saves in {}", self.dir.display());
            return Ok(terminal.line([cell(message)])?);
        }
        Ok(text::print(&listings, terminal)?)
    }
}
