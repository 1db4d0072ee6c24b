//! The checks that play the example with mouse and keys, and read its news in the console.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use pulse_store::Slots;
use serde_json::json;

use crate::browser::{Browser, wait_for_file};
use crate::tab::Tab;
use crate::{Check, Result, Setting, require};

pub(crate) const CHECKS: &[Check] = &[
    ("resume", resume),
    ("closing", closing),
    ("kills", kills),
    ("quota", quota),
    ("two-tabs", two_tabs),
    ("desktop", desktop),
];

/// In the order of a row of the menu.
#[derive(Clone, Copy)]
enum Button {
    Save,
    Load,
    Delete,
    Download,
    Upload,
}

/// What the game says of a save, as in `Saved Slot 1 at 3.20 s: 1 gold, gate 12.5% open`.
#[derive(Clone, Debug, PartialEq)]
struct State {
    seconds: f64,
    gold: u32,
    gate: f64,
}

impl State {
    fn parse(news: &str) -> Option<Self> {
        let between = |before, after| Some(news.split_once(before)?.1.split_once(after)?.0);
        Some(Self {
            seconds: between(" at ", " s:")?.parse().ok()?,
            gold: between(" s: ", " gold")?.parse().ok()?,
            gate: between("gate ", "%")?.parse().ok()?,
        })
    }

    fn of(news: &str) -> Result<Self> {
        Self::parse(news).ok_or_else(|| format!("the game has said {news:?}").into())
    }
}

struct Game(Tab);

impl Game {
    fn open(setting: &Setting, browser: &mut Browser) -> Result<Self> {
        let tab = Tab::new(browser)?;
        let screen =
            json!({ "width": 960, "height": 540, "deviceScaleFactor": 1, "mobile": false });
        tab.call(browser, "Emulation.setDeviceMetricsOverride", screen)?;
        tab.go_to(browser, &format!("{}/gatehouse/", setting.origin))?;
        Ok(Self(tab))
    }

    fn begin(setting: &Setting, browser: &mut Browser) -> Result<Self> {
        let game = Self::open(setting, browser)?;
        game.0.hear(browser, "There is no save yet")?;
        Ok(game)
    }

    /// Opens the page, which loads the latest save.
    fn go_on(setting: &Setting, browser: &mut Browser) -> Result<(Self, State)> {
        let game = Self::open(setting, browser)?;
        let state = State::of(&game.0.hear(browser, "Loaded ")?)?;
        Ok((game, state))
    }

    fn press(&self, browser: &mut Browser, button: Button, slot: u32) -> Result {
        self.0.wait_for_frames(browser)?;
        self.0.click(browser, [596 + 77 * button as u32, 33 + 90 * slot])
    }

    fn save(&self, browser: &mut Browser, slot: u32) -> Result<State> {
        self.press(browser, Button::Save, slot)?;
        State::of(&self.0.hear(browser, &format!("Saved Slot {slot}"))?)
    }

    fn load(&self, browser: &mut Browser, slot: u32) -> Result<State> {
        self.press(browser, Button::Load, slot)?;
        State::of(&self.0.hear(browser, &format!("Loaded Slot {slot}"))?)
    }

    fn hold(&self, browser: &mut Browser, letter: char, time: Duration) -> Result {
        self.0.wait_for_frames(browser)?;
        self.0.set_key(browser, letter, true)?;
        thread::sleep(time);
        self.0.wait_for_frames(browser)?;
        self.0.set_key(browser, letter, false)
    }

    /// Takes a coin, and sets the gate going.
    fn play(&self, browser: &mut Browser) -> Result {
        self.hold(browser, 'd', Duration::from_millis(1000))?;
        self.hold(browser, 'e', Duration::from_millis(500))
    }

    fn upload(&self, browser: &mut Browser, slot: u32, file: &Path) -> Result {
        self.0.call(browser, "Page.setInterceptFileChooserDialog", json!({ "enabled": true }))?;
        self.press(browser, Button::Upload, slot)?;
        let dialog = self.0.wait_for_event(browser, "Page.fileChooserOpened")?;
        let choice = json!({ "files": [file], "backendNodeId": dialog["backendNodeId"] });
        self.0.call(browser, "DOM.setFileInputFiles", choice).map(drop)
    }
}

fn require_same(saved: &State, loaded: &State) -> Result {
    require(saved == loaded, format!("{saved:?} was saved, and {loaded:?} loaded"))
}

fn require_mid_motion(state: &State) -> Result {
    let is_under_way = state.gold == 1 && state.gate > 0.0 && state.gate < 100.0;
    require(is_under_way, format!("the game has not been played as planned: {state:?}"))
}

fn resume(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let game = Game::begin(setting, browser)?;
    game.play(browser)?;
    thread::sleep(Duration::from_secs(2));
    let saved = game.save(browser, 1)?;
    require_mid_motion(&saved)?;
    game.0.screenshot(browser, &setting.folder.join("saved.png"))?;

    game.0.call(browser, "Page.reload", json!({}))?;
    game.0.hear(browser, "Loaded ")?;
    require_same(&saved, &game.load(browser, 1)?)?;
    let later = game.save(browser, 2)?;
    require(
        later.gate > saved.gate,
        format!("the gate has not gone on from {saved:?}: {later:?}"),
    )?;
    game.0.screenshot(browser, &setting.folder.join("resumed.png"))?;

    game.press(browser, Button::Delete, 1)?;
    game.0.hear(browser, "Deleted Slot 1")?;
    game.press(browser, Button::Load, 1)?;
    game.0.hear(browser, "There is no save yet").map(drop)
}

/// The player never saves, and just closes the tab.
fn closing(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let game = Game::begin(setting, browser)?;
    game.play(browser)?;
    // The save that stands by may be a second old.
    thread::sleep(Duration::from_secs(2));
    game.0.close(browser)?;
    let (_, state) = Game::go_on(setting, browser)?;
    require_mid_motion(&state)
}

fn kills(setting: &Setting) -> Result {
    const KILLS: u32 = 12;
    let mut random = fastrand::Rng::with_seed(1);
    let mut browser = setting.launch()?;
    let mut game = Game::begin(setting, &mut browser)?;
    for _ in 0..KILLS {
        let first = game.save(&mut browser, 1)?;
        for _ in 0..random.u32(1..4) {
            game.press(&mut browser, Button::Save, random.u32(1..=2))?;
        }
        thread::sleep(Duration::from_millis(random.u64(..250)));
        let lines = browser.kill();
        let saves = lines.iter().filter(|line| line.contains("Saved Slot"));
        let times = saves.filter_map(|line| State::parse(line)).map(|state| state.seconds);
        let reported = times.fold(first.seconds, f64::max);

        browser = setting.launch()?;
        let loaded;
        (game, loaded) = Game::go_on(setting, &mut browser)?;
        let complaint = format!("a save at {reported} s was reported, and {loaded:?} is left");
        require(loaded.seconds >= reported, complaint)?;
    }
    println!("  {KILLS} kills, and no save that was reported was lost");
    Ok(())
}

fn quota(setting: &Setting) -> Result {
    // Another game of the same origin takes all the room, in ever smaller pieces.
    const FILL: &str = r#"(async () => {
        const request = indexedDB.open("another game");
        request.onupgradeneeded = () => request.result.createObjectStore("filler", { autoIncrement: true });
        await new Promise((resolve) => (request.onsuccess = resolve));
        for (let size = 65536; size >= 16; ) {
            const transaction = request.result.transaction("filler", "readwrite");
            transaction.objectStore("filler").add(crypto.getRandomValues(new Uint8Array(size)));
            const end = await new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
            if (end.type === "abort") size /= 4;
        }
        request.result.close();
    })()"#;
    const FREE: &str = "new Promise((resolve) => (indexedDB.deleteDatabase('another game').onsuccess = () => resolve()))";
    let browser = &mut setting.launch()?;
    let limit = json!({ "origin": setting.origin, "quotaSize": 2_000_000 });
    Tab::new(browser)?.call(browser, "Storage.overrideQuotaForOrigin", limit)?;
    let game = Game::begin(setting, browser)?;
    game.play(browser)?;
    let saved = game.save(browser, 1)?;

    game.0.evaluate(browser, FILL)?;
    game.press(browser, Button::Save, 1)?;
    let refusal = game.0.hear(browser, "Not saved: ")?;
    println!("  {refusal}");
    require(refusal.contains("no room left"), "the refusal does not say why")?;
    game.0.screenshot(browser, &setting.folder.join("full.png"))?;
    require_same(&saved, &game.load(browser, 1)?)?;

    game.0.evaluate(browser, FREE)?;
    game.save(browser, 1).map(drop)
}

fn two_tabs(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let first = Game::begin(setting, browser)?;
    first.save(browser, 1)?;
    let (second, _) = Game::go_on(setting, browser)?;
    second.play(browser)?;
    thread::sleep(Duration::from_secs(5));
    second.save(browser, 1)?;

    // This tab knows nothing of the coin that the other has taken.
    first.0.bring_to_front(browser)?;
    first.press(browser, Button::Save, 1)?;
    let news = first.0.hear(browser, "Saved Slot 1")?;
    println!("  {news}");
    require(news.contains("played in another tab"), "the player is not told")?;
    first.0.screenshot(browser, &setting.folder.join("told.png"))?;

    // Continue takes the side that has been played longer.
    let (_, state) = Game::go_on(setting, browser)?;
    require(state.gold == 1, format!("the other tab's progress is gone: {state:?}"))
}

/// A save goes to the native build of the same source, is played on there, and comes back.
fn desktop(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let downloads = json!({ "behavior": "allow", "downloadPath": setting.folder });
    browser.call(None, "Browser.setDownloadBehavior", downloads)?;
    let game = Game::begin(setting, browser)?;
    game.play(browser)?;
    let saved = game.save(browser, 1)?;
    require_mid_motion(&saved)?;
    game.press(browser, Button::Download, 1)?;
    let file = wait_for_file(&setting.folder.join("Slot 1.pulse"), Some)?;

    let home = setting.folder.join("home");
    let saves = home.join(match std::env::consts::OS {
        "macos" => "Library/Application Support/Pulse.Gatehouse/saves",
        "linux" => ".local/share/gatehouse/saves",
        _ => return Err("this check cannot move the save folder on this system".into()),
    });
    fs::create_dir_all(&saves)?;
    fs::write(saves.join("Slot 1.pulse"), &file)?;
    let mut native = Command::new(&setting.native_game);
    native
        .arg("--unattended")
        .env("HOME", &home)
        .env_remove("XDG_DATA_HOME")
        .env_remove("RUST_LOG");
    let log = String::from_utf8(native.output()?.stderr)?;
    let news = |text| {
        let line = log.lines().find(|line| line.contains(text));
        State::of(line.ok_or_else(|| format!("the native build has not said {text:?}: {log}"))?)
    };
    require_same(&saved, &news("Loaded Slot 1")?)?;
    let played_on = news("Saved Autosave")?;
    require(played_on.gate > saved.gate, format!("the gate has not gone on: {played_on:?}"))?;

    // What is not a sound save replaces nothing.
    let mut damaged = file;
    *damaged.last_mut().ok_or("the download is empty")? ^= 1;
    fs::write(setting.folder.join("damaged.pulse"), damaged)?;
    // It is too large for the page's memory, and takes no room on the disk.
    fs::File::create(setting.folder.join("film.mp4"))?.set_len(5 << 30)?;
    for (name, reason) in [("damaged.pulse", "checksum"), ("film.mp4", "")] {
        game.upload(browser, 1, &setting.folder.join(name))?;
        let refusal = game.0.hear(browser, "Failed: ")?;
        println!("  {refusal}");
        require(refusal.contains(reason) && !refusal.contains("memory"), "that is not the reason")?;
        fs::remove_file(setting.folder.join(name))?;
    }
    require_same(&saved, &game.load(browser, 1)?)?;

    let latest = Slots::open(&saves)?.latest()?.ok_or("the native build has left no save")?;
    game.upload(browser, 1, &saves.join(latest.file_name()))?;
    game.0.hear(browser, "Uploaded to Slot 1")?;
    require_same(&played_on, &game.load(browser, 1)?)?;
    game.0.screenshot(browser, &setting.folder.join("uploaded.png"))
}
