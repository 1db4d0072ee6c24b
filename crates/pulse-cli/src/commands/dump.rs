//! `pulse dump`

use std::path::PathBuf;

use clap::Args;

use crate::access::Access;
use crate::failure::Failure;
use crate::files::{Output, is_standard_stream};
use crate::progress::Progress;
use crate::terminal::Terminal;
use crate::{checkup, document};

#[derive(Args)]
pub(crate) struct Dump {
    /// The save
    file: PathBuf,
    /// Where to write the JSON; `-` is standard output
    #[arg(short, long, value_name = "JSON", default_value = "-")]
    output: PathBuf,
    /// Replace the output file if it exists
    #[arg(short, long)]
    force: bool,
}

impl Dump {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        let output = Output::new(&self.output, self.force)?;
        let (_, game) = checkup::open(&self.file, access)?;
        let progress = if is_standard_stream(&self.output) {
            Progress::beside_output("Dumping")
        } else {
            Progress::new("Dumping")
        };
        output.write(terminal, |out| document::write(&game, out, &progress))
    }
}
