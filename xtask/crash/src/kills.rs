//! Kills processes while they save, and checks what they leave.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use pulse_store::{Condition, KeepReason, Slots, StoreErrorKind};

use crate::save::{Noise, SLOT, load, numbered};
use crate::{Result, ensure};

/// Each process numbers its saves from a multiple of this.
const NUMBERS_PER_PROCESS: u64 = 1_000_000;

/// The default of `Slots::with_kept_limit`.
const KEPT_LIMIT: usize = 4;

/// The child: saves until it is killed, and says when each commit begins and how it ends.
///
/// With no `first` number it counts on from the slot's, by conditional writes.
pub(crate) fn keep_saving(folder: &Path, first: Option<u64>) -> Result {
    let slots = Slots::open(folder)?;
    // As a game would, so that its saves carry on those of the process that was killed before it.
    load(&slots)?;
    for own in 0.. {
        let (number, revision) = match first {
            Some(first) => (first + own, None),
            None => {
                let (game, revision) = slots.read_with_revision(SLOT)?.ok_or("no slot")?;
                (crate::save::number(&game)? + 1, Some(revision))
            }
        };
        let save = slots.prepare(SLOT, &numbered(number)?)?;
        println!("begin {number}");
        match slots
            .commit_if(save, revision.as_ref().map_or(Condition::Always, Condition::Unchanged))
        {
            Ok(_) => println!("saved {number}"),
            Err(e) if e.kind() == StoreErrorKind::Changed && revision.is_some() => {
                println!("changed {number}");
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

struct Writer {
    process: Child,
    output: BufReader<ChildStdout>,
    said: String,
}

/// What a killed writer had said.
#[derive(Default)]
struct Account {
    saved: Vec<u64>,
    told_changed: usize,
    in_flight: Option<u64>,
}

impl Writer {
    fn start(folder: &Path, first: Option<u64>) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("keep-saving").arg(folder).args(first.map(|first| first.to_string()));
        let mut process = command.stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().ok_or("no pipe")?);
        let mut writer = Self { process, output, said: String::new() };
        writer.output.read_line(&mut writer.said)?;
        Ok(writer)
    }

    fn kill(mut self) -> Result<Account> {
        ensure(self.process.try_wait()?.is_none(), "a writer stopped by itself")?;
        self.process.kill()?;
        self.output.read_to_string(&mut self.said)?;
        let mut account = Account::default();
        for (word, number) in self.said.lines().filter_map(|line| line.split_once(' ')) {
            let number = number.parse()?;
            account.in_flight = (word == "begin").then_some(number);
            account.saved.extend((word == "saved").then_some(number));
            account.told_changed += usize::from(word == "changed");
        }
        Ok(account)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn temporary_files(folder: &Path) -> Result<usize> {
    let entries = fs::read_dir(folder)?.flatten();
    Ok(entries.filter(|entry| entry.path().extension() == Some("tmp".as_ref())).count())
}

/// Starts `writers` processes on one slot and kills them, until `kills` have died inside a commit.
pub(crate) fn run(folder: &Path, kills: usize, writers: u64, conditional: bool) -> Result {
    let slots = Slots::open(folder)?;
    slots.write(SLOT, &numbered(0)?)?;
    let started = Instant::now();
    slots.write(SLOT, &numbered(0)?)?;
    // A few saves long on any disk, so that kills fall on every part of one.
    let window = (started.elapsed() * 4).clamp(Duration::from_millis(10), Duration::from_secs(1));

    let mut noise = Noise::new(writers);
    let mut killed = 0;
    let mut in_commit = 0;
    let mut with_leftovers = 0;
    let mut saves = 0;
    let mut told = 0;
    while in_commit < kills {
        let before = load(&slots)?;
        let first = |index| (!conditional).then_some((killed + index + 1) * NUMBERS_PER_PROCESS);
        let running: Result<Vec<_>> =
            (0..writers).map(|i| Writer::start(folder, first(i))).collect();
        let mut accounts = Vec::new();
        for writer in running? {
            thread::sleep(window.mul_f64((noise.next() % 1000) as f64 / 1000.0));
            accounts.push(writer.kill()?);
            // While any other writer is still at work.
            load(&slots)?;
        }

        let after = load(&slots)?;
        let saved: Vec<u64> = accounts.iter().flat_map(|a| a.saved.iter().copied()).collect();
        let in_flight: Vec<u64> = accounts.iter().filter_map(|a| a.in_flight).collect();
        let mut allowed = in_flight.clone();
        allowed.extend(accounts.iter().filter_map(|a| a.saved.last()));
        allowed.extend(saved.is_empty().then_some(before.number));
        ensure(allowed.contains(&after.number), format!("{after:?} is none of {allowed:?}"))?;
        // Each write that took effect added one to the sequence.
        let least = saved.len() as u64;
        let taken = after.sequence.saturating_sub(before.sequence);
        let possible = least..=least + in_flight.len() as u64;
        ensure(possible.contains(&taken), format!("{taken} saves took effect, not {possible:?}"))?;
        if conditional {
            let distinct = BTreeSet::from_iter(&saved).len() == saved.len();
            ensure(distinct && after.number == before.number + taken, "an update was lost")?;
        }
        crate::save::number(&slots.read_backup(SLOT)?.ok_or("the backup is gone")?)?;

        killed += writers;
        in_commit += in_flight.len();
        with_leftovers += usize::from(temporary_files(folder)? > 0);
        saves += saved.len();
        told += accounts.iter().map(|a| a.told_changed).sum::<usize>();
    }

    load(&slots)?;
    slots.write(SLOT, &numbered(0)?)?;
    ensure(temporary_files(folder)? == 0, "temporary files outlive the next save")?;
    // A writer that has no condition keeps the saves of a rival, which its own do not carry on.
    let kept = slots.kept(SLOT)?;
    let has_rivals = writers > 1 && !conditional;
    for file in &kept {
        let is_expected = has_rivals && file.reason() == KeepReason::Abandoned;
        ensure(is_expected, format!("{} was set aside", file.file_name()))?;
        crate::save::number(&slots.read_kept(file)?.ok_or("a kept file is gone")?)?;
    }
    ensure(kept.len() <= KEPT_LIMIT, "the kept files are not bounded")?;
    println!(
        "  {killed} kills, {in_commit} inside a commit; {saves} saves acknowledged, none lost; \
         {told} writes told of a change; temporary files left {with_leftovers} times, all removed"
    );
    Ok(())
}
