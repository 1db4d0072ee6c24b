//! The `pulse` command with URLs.

use std::fs;
use std::path::Path;

use pulse_store::Slots;

use crate::players::Deeds;
use crate::seaweed::{self, BUCKET};
use crate::{Result, require};

pub(crate) fn run(pulse: &Path, folder: &Path, port: u16) -> Result {
    let expect = |arguments: &[&str], code: i32, text: &str| {
        let output = seaweed::client(pulse, port).current_dir(folder).args(arguments).output()?;
        let said = String::from_utf8([output.stdout, output.stderr].concat())?;
        print!("$ pulse {}\n{said}", arguments.join(" "));
        require(
            output.status.code() == Some(code) && said.contains(text),
            format!("it should say {text:?}"),
        )
    };
    let url = &format!("s3://{BUCKET}/command");
    let slot = &format!("{url}/Act 2%3A the flood.pulse");
    let desktop = Slots::open(folder.join("desktop"))?;
    // It is larger than what the command fetches first.
    desktop.write(
        "Act 2: the flood",
        &Deeds(Vec::from_iter((0..50_000).map(|_| fastrand::u64(..)))).to_game()?,
    )?;
    desktop.profile("Ann")?.write("Slot1", &Deeds(vec![1]).to_game()?)?;

    expect(&["sync", "desktop", url], 0, "uploaded")?;
    expect(&["ls", url], 0, "Profile \"Ann\"")?;
    expect(&["verify", slot], 0, ": ok")?;
    expect(&["inspect", slot], 0, "trials.Deeds")?;
    expect(&["verify", &format!("{url}/Missing.pulse")], 2, "missing")?;
    expect(&["sync", "laptop", url], 0, "downloaded")?;
    let file = |device| fs::read(folder.join(device).join("Act 2%3A the flood.pulse"));
    require(file("laptop")? == file("desktop")?, "the file has changed on its way")?;

    let laptop = Slots::open(folder.join("laptop"))?;
    laptop.read_latest()?;
    laptop.write("Act 2: the flood", &Deeds(vec![2]).to_game()?)?;
    laptop.delete_profile("Ann")?;
    desktop.write("Act 2: the flood", &Deeds(vec![3]).to_game()?)?;
    expect(&["sync", "laptop", url], 0, "deleted there")?;
    expect(&["sync", "desktop", url], 0, "Conflict")?;
    require(desktop.profiles()?.is_empty(), "the deleted profile is still there")?;
    expect(&["ls", url], 0, "Conflict")?;
    expect(&["ls", "s3://no-such-bucket/saves"], 2, "no such bucket")
}
