//! The command line and its help.

use std::path::PathBuf;

use clap::{Parser, Subcommand, value_parser};
use pulse_format::Limits;

use crate::commands::{
    diff, dump, get, inspect, ls, pack, report, restore, set, settings, sync, verify,
};

/// See inside any Pulse save, without the game
#[derive(Parser)]
#[command(
    name = "pulse",
    bin_name = "pulse",
    version,
    after_help = "\
Examples:
  pulse ls saves                       Which slots are there, and are they sound?
  pulse inspect saves/Slot1.pulse      What is in this one, and why is it so large?
  pulse diff good.pulse broken.pulse   What changed between the two?

Exit codes:
  0  fine
  1  damaged, different or invalid
  2  wrong call or key, or a file that is missing or cannot be read or written"
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// A file with the game's key, as 64 hexadecimal digits; without it, PULSE_KEY is read
    #[arg(long, global = true, help_heading = "Encrypted saves", value_name = "FILE")]
    pub(crate) key_file: Option<PathBuf>,
    /// The most that a save may take once decompressed, in MiB
    #[arg(long, global = true, help_heading = "Limits", value_name = "MIB")]
    #[arg(default_value_t = Limits::default().max_bytes() >> 20)]
    max_size: u64,
    /// The most memory that a save's records, or JSON, may take, in MiB
    #[arg(long, global = true, help_heading = "Limits", value_name = "MIB")]
    #[arg(default_value_t = Limits::default().max_memory() >> 20)]
    max_memory: u64,
    /// The most objects that a save may have
    #[arg(long, global = true, help_heading = "Limits", value_name = "COUNT")]
    #[arg(default_value_t = Limits::default().max_objects())]
    max_objects: u32,
    /// How deeply a value may nest
    #[arg(long, global = true, help_heading = "Limits", value_name = "LEVELS")]
    #[arg(default_value_t = Limits::default().max_depth(), value_parser = value_parser!(u32).range(1..=10_000))]
    max_depth: u32,
}

impl Arguments {
    pub(crate) fn limits(&self) -> Limits {
        Limits::default()
            .with_max_bytes(self.max_size.saturating_mul(1 << 20))
            .with_max_memory(self.max_memory.saturating_mul(1 << 20))
            .with_max_objects(self.max_objects)
            .with_max_depth(self.max_depth)
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the slots in a folder, with their health, backups, conflicts, kept files and profiles
    #[command(after_help = "\
Examples:
  pulse ls saves
  pulse ls saves --json | jq '.[] | select(.health != \"ok\") | .slot'")]
    Ls(ls::Ls),
    /// Show a save's header and classes, and where its bytes go
    #[command(after_help = "\
Examples:
  pulse inspect Slot1.pulse
  pulse inspect Slot1.pulse --class game.Chest
  pulse inspect Slot1.pulse --object cellar/chest
  pulse inspect Slot1.pulse --fields
  pulse inspect Slot1.pulse --thumbnail picture.png")]
    Inspect(inspect::Inspect),
    /// Print one place in a save as JSON
    #[command(after_help = "\
Examples:
  pulse get Slot1.pulse 'map.tiles[70].height'
  pulse get Slot1.pulse volume --value options
  pulse get Slot1.pulse 'items[0]' --object cellar/chest --class game.Chest")]
    Get(get::Get),
    /// Change one place in a save, and keep the file as it was beside it
    #[command(after_help = "\
The new value must fit the stored type. An edited slot becomes the latest, so Continue takes it.

Examples:
  pulse set saves/Slot1.pulse 'map.tiles[70].height' 12
  pulse set Slot1.pulse 'items[0]' '\"rope\"' --object cellar/chest -o Edited.pulse")]
    Set(set::Set),
    /// Write a whole save as JSON that `pack` turns back into the same save
    #[command(after_help = "\
Examples:
  pulse dump Slot1.pulse -o Slot1.json
  pulse dump Slot1.pulse | jq '.objects[] | select(.kind == \"wolf\")'")]
    Dump(dump::Dump),
    /// Make a save from the JSON of `dump`, edited or not
    #[command(after_help = "\
If a key is given, the save is encrypted with it.

Examples:
  pulse pack Slot1.json -o saves/Edited.pulse
  pulse dump Slot1.pulse | jq '.metadata.label = \"Test\"' | pulse pack - -o Test.pulse")]
    Pack(pack::Pack),
    /// Show the objects added and removed between two saves, and the fields changed
    #[command(after_help = "\
The time of saving, the sequence number and the lineage do not count as differences.

Examples:
  pulse diff Slot1.pulse.bak Slot1.pulse
  pulse diff before.pulse after.pulse --class game.Chest")]
    Diff(diff::Diff),
    /// Check every byte of some saves; for a damaged one, say where, and look for a backup
    #[command(after_help = "\
Examples:
  pulse verify Slot1.pulse
  pulse verify saves/*.pulse --json")]
    Verify(verify::Verify),
    /// Put a slot's backup in its place, and keep the file that was there
    #[command(after_help = "\
Examples:
  pulse restore saves Slot1
  pulse restore saves \"Before the bridge\" --force")]
    Restore(restore::Restore),
    /// Make a folder of saves and one in a bucket alike, as a game's cloud sync does
    #[command(after_help = "\
Changes and deletions go both ways. If a file has changed on both sides, both stay, and `ls` shows the
conflict. Credentials come from the variables that start with AWS_, GOOGLE_ or AZURE_.

Examples:
  pulse sync saves s3://my-game/players/1742")]
    Sync(sync::SyncFolder),
    /// Show a report of a save or load, or a folder of them
    #[command(after_help = "\
Examples:
  pulse report saves/reports/pulse-report-000007.json
  pulse report saves/reports --html report.html")]
    Report(report::Show),
    /// Work with a pulse.toml
    #[command(subcommand, after_help = "Examples:\n  pulse settings check pulse.toml")]
    Settings(Settings),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "\
Examples:
  pulse completions bash > ~/.local/share/bash-completion/completions/pulse
  pulse completions fish > ~/.config/fish/completions/pulse.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub(crate) enum Settings {
    /// Check a settings file, and show the values that it gives
    #[command(after_help = "\
Only the game knows its model classes, so they are checked only if --classes lists them.

Examples:
  pulse settings check pulse.toml
  pulse settings check pulse.toml --classes game.Chest,game.Door")]
    Check(settings::Check),
}
