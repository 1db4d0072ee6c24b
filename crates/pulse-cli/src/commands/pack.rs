//! `pulse pack`

use std::path::PathBuf;

use clap::Args;

use crate::access::Access;
use crate::document;
use crate::failure::Failure;
use crate::files::{Output, is_standard_stream, read_text};
use crate::progress::Progress;
use crate::terminal::Terminal;

#[derive(Args)]
pub(crate) struct Pack {
    /// The JSON; `-` is standard input
    json: PathBuf,
    /// Where to write the save
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the output file if it exists
    #[arg(short, long)]
    force: bool,
    /// Do not encrypt the save, even if a key is given
    #[arg(long)]
    plain: bool,
}

impl Pack {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let output = Output::new(&self.output, self.force)?.for_bytes()?;
        let text = read_text(&self.json)?;
        let name = if is_standard_stream(&self.json) { "<stdin>".into() } else { self.json };
        let name = name.display();
        let game = document::read(&text, &access.limits, &Progress::new("Packing"))
            .map_err(|mistake| Failure::Invalid(format!("{name}:{}", mistake.describe(&text))))?;
        drop(text);
        let mut bytes = game.to_bytes();
        if let Some(encryption) = access.encryption.as_ref().filter(|_| !self.plain) {
            bytes = bytes.and_then(|plain| encryption.encrypt(&plain));
        }
        let bytes = bytes.map_err(|error| {
            Failure::Invalid(format!("cannot pack {name}: {}", crate::checkup::with_flags(error)))
        })?;
        output.write(terminal, |out| Ok(out.write_all(&bytes)?))
    }
}
