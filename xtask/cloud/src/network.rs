//! What a save costs over HTTP, and what it makes of a network that fails.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures_lite::future::block_on;
use pulse_cloud::{BucketError, BucketErrorKind};
use pulse_store::{SaveGame, Slots, Storage, StoreError, WriteOptions};

use crate::players::Deeds;
use crate::proxy::{Fault, Proxy};
use crate::seaweed::{KEY_ID, SECRET};
use crate::{Result, bucket, require};

const SAVE_LEN: usize = 100_000;

pub(crate) fn run(proxy_port: &str, server_port: &str) -> Result {
    let proxy = Proxy::start(proxy_port.parse()?, server_port.parse()?)?;
    costs(&proxy)?;
    pages(&proxy)?;
    random_faults(&proxy)?;
    lasting_faults(&proxy)
}

/// A save of `SAVE_LEN` bytes that do not compress.
fn game(number: u64) -> Result<SaveGame> {
    let mut random = fastrand::Rng::with_seed(number);
    // Each takes nine bytes.
    let rest = std::iter::repeat_with(|| random.u64(1 << 56..1 << 63)).take(SAVE_LEN / 9);
    Deeds([number].into_iter().chain(rest).collect()).to_game()
}

fn measure(proxy: &Proxy, what: &str, work: impl FnOnce() -> Result) -> Result<usize> {
    proxy.take_traffic();
    work()?;
    let traffic = proxy.take_traffic();
    let methods = traffic.requests.iter().map(|line| match line.split(' ').next() {
        _ if line.contains("list-type") => "LIST",
        method => method.unwrap_or_default(),
    });
    let [up, down] = [traffic.bytes_up, traffic.bytes_down].map(|bytes| bytes as f64 / 1000.0);
    let count = traffic.requests.len();
    println!(
        "{what}: {count} requests ({}), {up:.0} kB up, {down:.0} kB down",
        Vec::from_iter(methods).join(" ")
    );
    Ok(count)
}

fn costs(proxy: &Proxy) -> Result {
    let save = |slots: &Slots, number| Ok(slots.write("World", &game(number)?).map(drop)?);
    let mut counts = Vec::new();
    for (others, has_backups) in [(0, true), (100, true), (0, false)] {
        let storage = bucket(&format!("costs/{others}-{has_backups}"))?;
        let slots = Slots::new(storage).with_backups(has_backups);
        for other in 0..others {
            slots.write(format!("Slot {other}"), &Deeds(vec![other]).to_game()?)?;
        }
        save(&slots, 1)?;
        save(&slots, 2)?;
        let backups = if has_backups { "" } else { ", with no backup" };
        let what = format!("A save of 100 kB beside {others} other slots{backups}");
        counts.push(measure(proxy, &what, || save(&slots, 3))?);
    }
    require(counts[0] == counts[1], "a save takes more requests among more slots")?;
    let fresh = Slots::new(bucket("costs/0-true")?);
    measure(proxy, "Its first load by a process", || Ok(fresh.read_latest().map(drop)?))?;

    let remote = bucket("costs/synced")?;
    let sync = |slots: &Slots| Ok(slots.sync_with(&remote).map(drop)?);
    let [first, second] = [(); 2].map(|()| Slots::in_memory());
    save(&first, 1)?;
    save(&first, 2)?;
    sync(&first)?;
    sync(&second)?;
    save(&first, 3)?;
    measure(proxy, "A sync after such a save", || sync(&first))?;
    measure(proxy, "The sync that fetches it", || sync(&second))?;
    measure(proxy, "A sync with nothing to do", || sync(&second)).map(drop)
}

/// The slot is on the second page of the listing.
fn pages(proxy: &Proxy) -> Result {
    let storage = bucket("pages")?;
    Slots::new(storage.clone()).write("World", &game(1)?)?;
    for number in 0..1100 {
        block_on(storage.write(&format!("A{number}.txt"), b"", WriteOptions::new()))?;
    }
    require(Slots::new(storage.clone()).read_latest()?.is_some(), "the second page is left out")?;
    proxy.decide(|line| line.contains("continuation-token").then_some(Fault::Expired));
    let read = Slots::new(storage).read_latest();
    require(read.is_err(), "a listing whose second page has failed counts as whole")?;
    println!("A listing of 1,101 objects is whole, or else an error.");
    Ok(())
}

/// Gives `None` for a failure that is rightly reported.
fn checked<T>(result: std::result::Result<T, StoreError>) -> Result<Option<T>> {
    let Err(error) = &result else { return Ok(result.ok()) };
    let text = format!("{error} {error:?} {:?}", error.io_error());
    require(!text.contains(SECRET) && !text.contains(KEY_ID), "an error shows the credentials")?;
    require(error.is_temporary(), format!("a fault of the network is taken for more: {error}"))?;
    Ok(None)
}

fn random_faults(proxy: &Proxy) -> Result {
    use Fault::*;
    const SAVES: u64 = 80;
    let mut random = fastrand::Rng::with_seed(1);
    let tally = Arc::new(Mutex::new(BTreeMap::new()));
    let counted = tally.clone();
    proxy.decide(move |_| {
        let fault = match random.u8(..100) {
            0..6 => LandedWithError,
            6..12 => AnswerLost,
            12..15 => CutShort,
            15..18 => Throttled,
            18..20 => Expired,
            20 => Silence,
            _ => return None,
        };
        *counted.lock().ok()?.entry(format!("{fault:?}")).or_insert(0) += 1;
        Some(fault)
    });

    let storage = bucket("faults")?;
    let slots = Slots::new(storage.clone());
    let mut confirmed = None;
    for number in 1..=SAVES {
        if checked(slots.write("World", &game(number)?))?.is_some() {
            confirmed = Some(number);
        }
        let Some(read) = checked(Slots::new(storage.clone()).read_latest())? else { continue };
        require(
            read.iter().all(|read| read.passed_over().is_empty()),
            "a sound file is passed over",
        )?;
        let found = read.map(|read| Deeds::of(read.game())).transpose()?.map(|deeds| deeds.0[0]);
        require(
            found >= confirmed,
            format!("save {confirmed:?} was confirmed, and {found:?} is loaded"),
        )?;
    }
    proxy.decide(|_| None);
    require(slots.list_kept()?.is_empty(), "a file has been set aside")?;
    let tally = tally.lock().map_err(|_| "the proxy has panicked")?;
    require(tally.len() == 6, "not every fault has come about")?;
    println!("{SAVES} saves and loads went right through these faults: {tally:?}");
    Ok(())
}

/// The client's retries come to an end, and the error says what is wrong.
fn lasting_faults(proxy: &Proxy) -> Result {
    let slots = Slots::new(bucket("faults")?);
    for (fault, kind) in [
        (Fault::Expired, BucketErrorKind::Denied),
        (Fault::Throttled, BucketErrorKind::Throttled),
        (Fault::AnswerLost, BucketErrorKind::Unreachable),
        (Fault::Silence, BucketErrorKind::TimedOut),
    ] {
        proxy.decide(move |_| Some(fault));
        let error = slots.read_latest().err().ok_or("a load has succeeded with no bucket")?;
        println!("{fault:?}: {error}");
        require(
            BucketError::of(&error).map(BucketError::kind) == Some(kind),
            "that is not the cause",
        )?;
        checked::<()>(Err(error))?;
    }
    Ok(())
}
