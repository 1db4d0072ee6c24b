//! `pulse sync`

use std::path::PathBuf;

use clap::Args;
use pulse_store::StoreErrorKind;

use crate::access::Access;
use crate::bucket::{self, is_url};
use crate::failure::Failure;
use crate::folder::Folder;
use crate::json::{Json, object};
use crate::terminal::{NOTE, Terminal, cell};

#[derive(Args)]
pub(crate) struct SyncFolder {
    /// The folder of saves, which is made if it is missing
    dir: PathBuf,
    /// The folder in the bucket: s3://bucket/prefix, gs://bucket/prefix or az://container/prefix
    url: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl SyncFolder {
    pub(crate) fn run(self, access: &Access, terminal: &mut Terminal) -> Result<(), Failure> {
        if is_url(&self.dir) {
            return Err(Failure::wrong_call("name the folder on the disk first, and then the URL"));
        }
        let bucket = bucket::folder(&self.url).map_err(Failure::cannot("open", &self.url))?;
        let mut slots = Folder::store_without_key(&self.dir, access)?;
        if let Some(encryption) = &access.encryption {
            slots = slots.with_encryption(encryption.clone());
        }
        let synced = slots.sync_with(&bucket).map_err(Failure::wrong_call)?;
        for problem in synced.skipped() {
            terminal.warn(problem);
            terminal.exit_with(if problem.kind() == StoreErrorKind::Io { 2 } else { 1 });
        }
        let conflicts = slots.conflicts().map_err(Failure::wrong_call)?.len();

        let lists = [
            ("uploaded", synced.uploaded()),
            ("downloaded", synced.downloaded()),
            ("deleted here", synced.deleted_here()),
            ("deleted there", synced.deleted_there()),
        ];
        if self.json {
            let [uploaded, downloaded, here, there] =
                lists.map(|(_, files)| Json::list(files.to_vec()));
            return Ok(terminal.json(&object! {
                "uploaded": uploaded,
                "downloaded": downloaded,
                "deleted_here": here,
                "deleted_there": there,
                "conflicts": conflicts,
            })?);
        }
        let facts = lists
            .iter()
            .flat_map(|(deed, files)| files.iter().map(|file| ((*deed).into(), cell(file))));
        let facts = Vec::from_iter(facts);
        if facts.is_empty() {
            terminal.line([cell("There was nothing to sync")])?;
        } else {
            terminal.facts(facts)?;
        }
        if conflicts > 0 {
            terminal.line([
                cell("Conflict").with(NOTE),
                cell(": two devices have played on; see `pulse ls`"),
            ])?;
        }
        Ok(())
    }
}
