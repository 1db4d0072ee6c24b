//! Saves on a real file system that is full, or read-only.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use pulse_store::Slots;

use crate::save::{SLOT, load, number, numbered};
use crate::{Result, ensure};

/// Runs `child` in a mount namespace of its own, where `folder` is an 8 MiB file system.
fn on_small_disk(folder: &Path, child: &[&std::ffi::OsStr]) -> Command {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c"]);
    command.arg(r#"mount -t tmpfs -o size=8m saves "$0" && exec "$@""#).arg(folder).args(child);
    command
}

pub(crate) fn run(folder: &Path) -> Result {
    let slots = Slots::open(folder)?;
    let this = env::current_exe()?;
    if cfg!(unix) {
        for number in [1, 2] {
            slots.write(SLOT, &numbered(number)?)?;
        }
        let mut limited = Command::new("sh");
        limited.args(["-c", r#"trap '' XFSZ && ulimit -f 64 && exec "$0" outgrow-limit "$1""#]);
        ensure(limited.arg(&this).arg(folder).status()?.success(), "see the message above")?;
    } else {
        println!("  SKIPPED: a limit on file size needs Unix");
    }

    let trial = on_small_disk(folder, &["true".as_ref()]).stderr(Stdio::null()).status();
    if !trial.is_ok_and(|status| status.success()) {
        println!("  SKIPPED: a full file system needs Linux with user namespaces and `unshare`");
        return Ok(());
    }
    let child = [this.as_os_str(), "fill-disk".as_ref(), folder.as_os_str()];
    ensure(on_small_disk(folder, &child).status()?.success(), "see the message above")
}

/// Tries a third save, which must fail for the given cause and change nothing.
fn refused(folder: &Path, cause: ErrorKind) -> Result<String> {
    let slots = Slots::open(folder)?;
    load(&slots)?;
    let files = fs::read_dir(folder)?.count();
    let error = slots.write(SLOT, &numbered(3)?).err().ok_or("the save succeeded")?;
    ensure(error.io_error().is_some_and(|error| error.kind() == cause), error.to_string())?;
    let backup = number(&slots.read_backup(SLOT)?.ok_or("the backup is gone")?)?;
    ensure((load(&slots)?.number, backup) == (2, 1), "the slot or its backup changed")?;
    ensure(fs::read_dir(folder)?.count() == files, "a temporary file was left")?;
    Ok(error.to_string())
}

/// The child under a limit on file size.
pub(crate) fn outgrow_limit(folder: &Path) -> Result {
    println!("  over a size limit: {}", refused(folder, ErrorKind::FileTooLarge)?);
    Ok(())
}

/// The child on the small file system. It frees a page at a time, so that the space runs out at
/// every point of the write.
pub(crate) fn fill_disk(folder: &Path) -> Result {
    const PAGE: u64 = 4096;
    let slots = Slots::open(folder)?;
    for number in [1, 2] {
        slots.write(SLOT, &numbered(number)?)?;
    }
    let mut filler = fs::File::create(folder.join("filler"))?;
    let full = (0..4096).any(|_| filler.write_all(&[1; PAGE as usize]).is_err());
    ensure(full, "this is not the small file system")?;

    let pages = slots.prepare(SLOT, &numbered(3)?)?.size() / PAGE;
    let mut message = String::new();
    for _ in 0..pages {
        message = refused(folder, ErrorKind::StorageFull)?;
        filler.set_len(filler.metadata()?.len() - PAGE)?;
    }
    println!("  out of space at {pages} points of a write: {message}");
    drop(filler);
    fs::remove_file(folder.join("filler"))?;

    let remount = |mode| Command::new("mount").args(["-o", mode]).arg(folder).status();
    ensure(remount("remount,bind,ro")?.success(), "could not remount read-only")?;
    println!("  read-only: {}", refused(folder, ErrorKind::ReadOnlyFilesystem)?);
    ensure(remount("remount,bind,rw")?.success(), "could not remount for writing")?;

    slots.write(SLOT, &numbered(3)?)?;
    ensure(load(&slots)?.number == 3, "the save after the cause was gone is lost")
}
