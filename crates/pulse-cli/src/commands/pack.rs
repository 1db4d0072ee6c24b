//! `pulse pack`

use std::path::PathBuf;

use clap::Args;

use crate::access::{Access, encrypt_if_keyed};
use crate::checkup::with_flags;
use crate::document;
use crate::failure::Failure;
use crate::files::Output;
use crate::json::{DEFAULT_MAX_MIB, Document, JsonLimits, input_name};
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
    /// The most that the JSON may take, in MiB
    #[arg(long, help_heading = "Limits", value_name = "MIB", default_value_t = DEFAULT_MAX_MIB)]
    max_json: u64,
}

impl Pack {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let output = Output::new(&self.output, self.force)?.for_bytes()?;
        let name = input_name(&self.json);
        let json = Document::open(&self.json, JsonLimits::new(self.max_json, &access.limits))?;
        let progress = Progress::new("Packing");
        let game = json.with_root(|root| document::read(root, &access.limits, &progress));
        let game = game.map_err(|mistake| Failure::Invalid(format!("{name}:{mistake}")))?;
        drop(json);
        let encryption = access.encryption.as_ref().filter(|_| !self.plain);
        let bytes = game.to_bytes().and_then(|plain| encrypt_if_keyed(plain, encryption));
        let bytes = bytes.map_err(|error| {
            Failure::Invalid(format!("cannot pack {name}: {}", with_flags(error)))
        })?;
        output.write(terminal, |out| Ok(out.write_all(&bytes)?))
    }
}
