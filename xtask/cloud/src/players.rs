//! Several servers save for the same players, while they and the bucket's server are killed.

use std::collections::{BTreeSet, HashSet};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pulse_store::{SaveData, SaveGame, Slots, StoreErrorKind};
use serde::{Deserialize, Serialize};

use crate::seaweed::Seaweed;
use crate::{Result, bucket, require, trial};

const PLAYERS: u64 = 1000;
const SERVERS: usize = 4;
const THREADS: u64 = 4;
const SAVES_IN_A_SESSION: usize = 4;

/// A number for each save that has led to this one. A save that overwrites another lacks its number.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "trials.Deeds")]
pub(crate) struct Deeds(pub(crate) Vec<u64>);

impl Deeds {
    pub(crate) fn of(game: &SaveGame) -> Result<Self> {
        Ok(game.get("deeds")?.ok_or("a save has no deeds")?)
    }

    pub(crate) fn to_game(&self) -> Result<SaveGame> {
        let mut game = SaveGame::new();
        game.insert("deeds", self)?;
        Ok(game)
    }
}

/// One server. It prints `saved PLAYER DEED` for each save that is confirmed, until it is killed.
pub(crate) fn serve(seed: &str) -> Result {
    let slots = Slots::new(bucket("players")?);
    let seed: u64 = seed.parse()?;
    let mut random = fastrand::Rng::with_seed(seed);
    let first = seed * (PLAYERS / SERVERS as u64 + 3);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            let slots = &slots;
            let mut random = random.fork();
            scope.spawn(move || {
                loop {
                    if let Err(error) = play(slots, first, &mut random) {
                        println!("wrong {error}");
                    }
                }
            });
        }
    });
    Ok(())
}

/// The threads of a server never hold one player at once, and those of different servers often do.
fn play(slots: &Slots, first: u64, random: &mut fastrand::Rng) -> Result {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    static HELD: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    let held = || HELD.lock().unwrap_or_else(PoisonError::into_inner);
    // Each server goes round all players, and keeps coming back to a few.
    let player = match random.u8(..10) {
        0 => random.u64(..3),
        _ => (first + NEXT.fetch_add(1, Ordering::Relaxed)) % PLAYERS,
    };
    if !held().insert(player) {
        return Ok(());
    }
    let result = session(&slots.profile(player.to_string())?, player, random);
    held().remove(&player);
    result
}

fn session(slots: &Slots, player: u64, random: &mut fastrand::Rng) -> Result {
    let mut deeds = match slots.read_latest() {
        Ok(Some(read)) if read.passed_over().is_empty() => Deeds::of(read.game())?,
        Ok(Some(read)) => return Err(format!("{:?}", read.passed_over()).into()),
        Ok(None) => Deeds::default(),
        Err(error) if error.is_temporary() => return Ok(()),
        Err(error) => return Err(error.into()),
    };
    for _ in 0..SAVES_IN_A_SESSION {
        let deed = random.u64(..);
        deeds.0.push(deed);
        match slots.write("World", &deeds.to_game()?) {
            Ok(_) => println!("saved {player} {deed}"),
            Err(error) if error.kind() == StoreErrorKind::Changed => {
                println!("refused");
                break;
            }
            Err(error) if error.is_temporary() => break,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Prints what Continue gives for each player, as a server prints its saves.
pub(crate) fn print_all() -> Result {
    let slots = Slots::new(bucket("players")?);
    for player in 0..PLAYERS {
        let Some(read) = slots.profile(player.to_string())?.read_latest()? else { continue };
        for deed in Deeds::of(read.game())?.0 {
            println!("saved {player} {deed}");
        }
    }
    Ok(())
}

/// Dropping it kills it.
struct Server {
    process: Child,
    reader: Option<JoinHandle<()>>,
}

impl Server {
    fn start(port: u16, seed: u64, lines: Sender<String>) -> Result<Self> {
        let mut command = trial(port)?;
        let mut process =
            command.args(["serve-players", &seed.to_string()]).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().ok_or("the server has no output")?);
        let reader = thread::spawn(move || {
            for line in output.lines().map_while(std::result::Result::ok) {
                let _ = lines.send(line);
            }
        });
        Ok(Self { process, reader: Some(reader) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        let _ = self.reader.take().map(JoinHandle::join);
    }
}

/// Listens until this many players have been saved for, and gives the number of those saves.
fn listen(lines: &Receiver<String>, heard: &mut Vec<String>, wanted: usize) -> Result<usize> {
    let deadline = Instant::now() + Duration::from_secs(600);
    let mut players = BTreeSet::new();
    let mut saves = 0;
    while players.len() < wanted {
        let line = lines.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        let line = line.map_err(|_| "the servers have stopped saving")?;
        if let Some((player, _)) = line.strip_prefix("saved ").and_then(|it| it.split_once(' ')) {
            players.insert(player.to_owned());
            saves += 1;
        }
        heard.push(line);
    }
    Ok(saves)
}

pub(crate) fn run(seaweed: &mut Seaweed) -> Result {
    const ROUNDS: u64 = 3;
    const KILLS_IN_A_ROUND: u64 = 20;
    let (sender, lines) = mpsc::channel();
    let port = seaweed.port;
    let mut seeds = 0..;
    let mut start = || Server::start(port, seeds.next().unwrap_or_default(), sender.clone());
    let mut servers = (0..SERVERS).map(|_| start()).collect::<Result<Vec<_>>>()?;

    let begun_at = Instant::now();
    let mut heard = Vec::new();
    let saves = listen(&lines, &mut heard, PLAYERS as usize)?;
    let rate = saves as f64 / begun_at.elapsed().as_secs_f64();
    println!(
        "{SERVERS} servers make {rate:.0} saves per second, with a load before every {SAVES_IN_A_SESSION}."
    );

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..ROUNDS {
        for _ in 0..KILLS_IN_A_ROUND {
            thread::sleep(Duration::from_millis(random.u64(100..900)));
            servers[random.usize(..SERVERS)] = start()?;
        }
        seaweed.restart()?;
        heard.extend(lines.try_iter());
        listen(&lines, &mut heard, 50)?;
    }
    drop(servers);
    heard.extend(lines.try_iter());
    if let Some(wrong) = heard.iter().find(|line| line.starts_with("wrong")) {
        return Err(format!("a server has met this: {wrong}").into());
    }

    let output = trial(port)?.arg("read-players").stderr(Stdio::inherit()).output()?;
    require(output.status.success(), "the players could not be read")?;
    let found = HashSet::<&str>::from_iter(str::from_utf8(&output.stdout)?.lines());
    let (confirmed, refused): (Vec<_>, Vec<_>) =
        heard.iter().partition(|line| line.starts_with("saved"));
    let lost = Vec::from_iter(confirmed.iter().filter(|line| !found.contains(line.as_str())));
    let players = BTreeSet::from_iter(confirmed.iter().filter_map(|line| line.split(' ').nth(1)));
    println!(
        "{} saves were confirmed for {} players, and {} refused since another server had the player.",
        confirmed.len(),
        players.len(),
        refused.len()
    );
    println!(
        "Servers were killed {} times and the bucket's {ROUNDS} times. Lost saves: {}",
        ROUNDS * KILLS_IN_A_ROUND,
        lost.len()
    );
    require(lost.is_empty(), format!("these are lost: {:?}", &lost[..lost.len().min(20)]))?;
    require(!refused.is_empty(), "no two servers have held one player")
}
