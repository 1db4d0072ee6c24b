//! The checks whose other half is in `xtask/web-probe`.

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::tab::Tab;
use crate::{Check, Result, Setting, require};

pub(crate) const CHECKS: &[Check] = &[
    ("libraries", libraries),
    ("golden", crate::golden::check),
    ("persistence", persistence),
    ("refusal", refusal),
    ("turns", turns),
    ("hiding", hiding),
    ("torn-writes", torn_writes),
    ("frames", frames),
];

pub(crate) fn open(setting: &Setting, browser: &mut Browser) -> Result<Tab> {
    let tab = Tab::new(browser)?;
    tab.go_to(browser, &format!("{}/probe/", setting.origin))?;
    tab.hear(browser, "The probe is ready")?;
    Ok(tab)
}

fn libraries(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let tab = open(setting, browser)?;
    for check in [
        "conformance",
        "slots_have_backups_a_ring_options_and_a_name_space",
        "two_devices_are_in_conflict",
        "encrypted_saves_need_their_key",
        "files_from_a_desktop_keep_their_bytes",
        "hecs_saves_through_a_linked_factory",
        "saves_outlive_their_manager",
        "plain_data_takes_a_linked_migration",
        "mova_saves_by_itself",
        "blocking_calls_name_the_call_to_use",
    ] {
        tab.evaluate(browser, &format!("probe.{check}()"))?;
        println!("  {check}");
    }
    // No kill can show this, since the system keeps what a killed process has written.
    let durabilities = tab.evaluate(browser, "Object.keys(durabilities)")?;
    require(durabilities == json!(["strict"]), format!("writes were {durabilities}"))?;

    // The player clears the site's data while the game runs.
    let params = json!({ "origin": setting.origin, "storageTypes": "indexeddb" });
    tab.call(browser, "Storage.clearDataForOrigin", params)?;
    tab.evaluate(browser, "probe.hecs_saves_through_a_linked_factory()").map(drop)
}

fn persistence(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    for (permission, expected) in [("denied", "Evictable"), ("granted", "Lasting")] {
        let name = json!({ "name": "persistent-storage" });
        let params = json!({ "origin": setting.origin, "permission": name, "setting": permission });
        browser.call(None, "Browser.setPermission", params)?;
        let answer =
            open(setting, browser)?.evaluate(browser, "probe.persistence_after_a_write()")?;
        require(answer == expected, format!("it was {permission}, and the game heard {answer}"))?;
    }
    Ok(())
}

/// The player has told the browser to let no site store data.
fn refusal(setting: &Setting) -> Result {
    let preferences = setting.folder.join("profile/Default");
    fs::create_dir_all(&preferences)?;
    let blocked = json!({ "profile": { "default_content_setting_values": { "cookies": 2 } } });
    fs::write(preferences.join("Preferences"), blocked.to_string())?;
    let browser = &mut setting.launch()?;
    let tab = open(setting, browser)?;
    // A load must not answer that there is no save.
    for script in ["probe.hecs_saves_through_a_linked_factory()", "probe.saved_gold('Hecs')"] {
        let error = tab.evaluate(browser, script).err().ok_or("it was not refused")?.to_string();
        println!("  {error}");
        require(error.contains("allow this site to store data"), "the error does not say why")?;
    }
    Ok(())
}

/// Two tabs that save at once never give their saves the same place in the order.
fn turns(setting: &Setting) -> Result {
    const SAVES: usize = 40;
    let browser = &mut setting.launch()?;
    let tabs = [open(setting, browser)?, open(setting, browser)?];
    for (tab, name) in tabs.iter().zip(["A", "B"]) {
        tab.evaluate(
            browser,
            &format!("void (window.saving = probe.sequences('{name}', {SAVES}))"),
        )?;
    }
    let mut sequences = Vec::new();
    for tab in &tabs {
        let numbers = tab.evaluate(browser, "saving.then(Array.from)")?;
        sequences.push(serde_json::from_value::<Vec<u64>>(numbers)?);
    }
    require(sequences[0].last() > sequences[1].first(), "one tab was done before the other began")?;
    let mut all = sequences.concat();
    all.sort_unstable();
    all.dedup();
    require(all.len() == 2 * SAVES, format!("saves share a place: {sequences:?}"))
}

/// A game that saves only when it is hidden loses nothing, whichever way that comes about.
fn hiding(setting: &Setting) -> Result {
    let browser = &mut setting.launch()?;
    let elsewhere = format!("{}/elsewhere", setting.origin);
    for gold in 1..=12 {
        let tab = open(setting, browser)?;
        tab.evaluate(browser, &format!("probe.save_when_hidden('Hiding', {gold})"))?;
        let (way, left_open) = match gold % 3 {
            0 => ("covered by another", Some(tab)),
            1 => tab.close(browser).map(|()| ("closed", None))?,
            _ => tab.go_to(browser, &elsewhere).map(|()| ("left for another page", None))?,
        };
        let next = open(setting, browser)?;
        // Nothing tells when a hidden page's save has ended.
        thread::sleep(Duration::from_millis(300));
        let found = next.evaluate(browser, "probe.saved_gold('Hiding')")?;
        require(found == gold, format!("a tab with {gold} gold was {way}, and {found} are left"))?;
        for tab in left_open.into_iter().chain([next]) {
            tab.close(browser)?;
        }
    }
    Ok(())
}

/// The page does nothing but save, so each kill comes in the middle of a write.
fn torn_writes(setting: &Setting) -> Result {
    const KILLS: u32 = 40;
    let mut random = fastrand::Rng::with_seed(1);
    let mut reported = 0;
    for kills in 0..=KILLS {
        let mut browser = setting.launch()?;
        let tab = open(setting, &mut browser)?;
        let found = tab.evaluate(&mut browser, "probe.latest_count('Kills')")?.as_u64();
        let complaint = format!("save {reported} was reported, and {found:?} is left");
        require(found >= Some(reported), format!("after {kills} kills, {complaint}"))?;
        if kills == KILLS {
            break;
        }
        // Chromium keeps small values in its database, and large ones in files of their own.
        let bytes = [1_000, 100_000, 2_000_000][random.usize(..3)];
        tab.evaluate(&mut browser, &format!("void probe.save_on('Kills', 1000000, {bytes})"))?;
        let first = tab.hear(&mut browser, "Saved ")?;
        thread::sleep(Duration::from_millis(random.u64(..300)));
        let lines = [first].into_iter().chain(browser.kill());
        let counts = lines.filter_map(|line| line.strip_prefix("Saved ")?.parse().ok());
        reported = counts.max().ok_or("no save was reported")?;
    }
    println!("  {KILLS} kills among {reported} saves, and none of those was lost");
    Ok(())
}

/// It only measures. Each round is a new page, in which none of the code has run yet.
fn frames(setting: &Setting) -> Result {
    const ROUNDS: usize = 9;
    let browser = &mut setting.launch()?;
    println!("  the longest frame in ms: median and worst of {ROUNDS} rounds");
    for (engine, objects) in [("hecs", 10_000), ("bevy", 10_000), ("hecs", 100_000)] {
        let script = format!("probe.frames_on_{engine}({objects}).then(Array.from)");
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let tab = open(setting, browser)?;
            let first = tab.evaluate(browser, &script)?;
            require(first[0].as_f64() > Some(0.0), "the page's stopwatch has seen no work")?;
            rounds.push([first, tab.evaluate(browser, &script)?]);
            tab.close(browser)?;
        }
        for (run, when) in ["first", "second"].into_iter().enumerate() {
            let [save, load] =
                [0, 1].map(|step| spread(rounds.iter().map(|round| &round[run][step])));
            println!("  {engine}, {objects} objects, {when} in its page: save {save}; load {load}");
        }
    }
    Ok(())
}

fn spread<'a>(times: impl Iterator<Item = &'a Value>) -> String {
    let mut times = Vec::from_iter(times.filter_map(Value::as_f64));
    times.sort_by(f64::total_cmp);
    format!("{:.1}, {:.1}", times[times.len() / 2], times[times.len() - 1])
}
