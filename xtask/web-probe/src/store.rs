//! Slots in the browser's database.

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::store::{Encryption, KeepReason, Key, Persistence, StoreErrorKind};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::{Checked, log, slots_of};

/// A count of saves, and bytes that do not compress and that follow from it.
#[derive(PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "probe.Tally")]
struct Tally {
    count: u32,
    ballast: Vec<u8>,
}

impl Tally {
    fn new(count: u32, bytes: u32) -> Self {
        let mut state = u64::from(count);
        let next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            state.to_be_bytes()[0]
        };
        Self { count, ballast: std::iter::repeat_with(next).take(bytes as usize).collect() }
    }

    fn save(count: u32, bytes: u32) -> Checked<SaveGame> {
        let mut game = SaveGame::new();
        game.insert("tally", &Self::new(count, bytes))?;
        Ok(game)
    }

    fn count_in(game: &SaveGame) -> Checked<u32> {
        let tally: Self = game.get("tally")?.expect("every save has a tally");
        assert!(tally == Self::new(tally.count, tally.ballast.len() as u32));
        Ok(tally.count)
    }
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
#[wasm_bindgen]
pub async fn conformance() -> Checked {
    use pulse_hecs::pulse_core::store::{BrowserStorage, check_storage};
    Ok(check_storage(&BrowserStorage::new("conformance")).await?)
}

#[wasm_bindgen]
pub async fn slots_have_backups_a_ring_options_and_a_name_space() -> Checked {
    let blocking = slots_of("Slots")?;
    let slots = blocking.nonblocking();
    for count in 1..=4 {
        let name = slots.next_autosave("Auto", 3).await?;
        slots.write(name.as_str(), &Tally::save(count, 10)?).await?;
    }
    let names = Vec::from_iter(slots.list().await?.iter().map(|slot| slot.name().to_string()));
    assert_eq!(names, ["Auto1", "Auto3", "Auto2"]);
    assert_eq!(Tally::count_in(&slots.read_backup("Auto1").await?.expect("a backup"))?, 1);

    // The header of this one is longer than what the database keeps apart for menus.
    let mut game = Tally::save(5, 10)?;
    game.metadata_mut().thumbnail = Some(vec![7; 20_000]);
    slots.options().write("Settings", &game).await?;
    slots.options().rename("Settings", "Keys/Mouse").await?;
    let reopened = slots_of("Slots")?;
    let options = reopened.nonblocking().options().list().await?;
    assert_eq!(options[0].name().as_str(), "Keys/Mouse");
    let metadata = options[0].metadata().map_err(Clone::clone)?;
    assert_eq!(metadata.thumbnail, game.metadata().thumbnail);
    let year_2026 = std::time::UNIX_EPOCH + std::time::Duration::from_secs(56 * 365 * 86_400);
    assert!(metadata.saved_at > Some(year_2026));

    let latest = reopened.nonblocking().read_latest().await?.expect("a save");
    assert_eq!(Tally::count_in(latest.game())?, 4);
    assert!(slots_of("Slots 2")?.nonblocking().list().await?.is_empty());
    assert!(Slots::for_game("Another studio", "Slots")?.nonblocking().list().await?.is_empty());
    Ok(())
}

#[wasm_bindgen]
pub async fn two_devices_are_in_conflict() -> Checked {
    let device =
        |name| Checked::Ok(slots_of("Conflict")?.with_device_id(name).nonblocking().clone());
    let first = device("first")?;
    let second = device("second")?;
    first.write("Start", &Tally::save(1, 10)?).await?;
    second.read_latest().await?;
    first.write("A", &Tally::save(2, 10)?).await?;
    let written = second.write("B", &Tally::save(3, 10)?).await?;
    assert_eq!(written.conflicts().len(), 1);
    first.resolve(&written.conflicts()[0].sides()[0]).await?;
    assert!(first.conflicts().await?.is_empty());
    Ok(())
}

#[wasm_bindgen]
pub async fn encrypted_saves_need_their_key() -> Checked {
    let key: Key = "5a".repeat(32).parse()?;
    let sealed = slots_of("Sealed")?.with_encryption(Encryption::new(key));
    sealed.nonblocking().write("Slot", &Tally::save(1, 100_000)?).await?;
    let file = sealed.nonblocking().export_file("Slot").await?;
    let written = sealed.nonblocking().import_file("Slot", file.into_bytes()).await?;
    assert_eq!(written.kept().map(|file| file.reason()), Some(KeepReason::Replaced));
    assert_eq!(Tally::count_in(&sealed.nonblocking().read("Slot").await?.expect("a save"))?, 1);
    let error = slots_of("Sealed")?.nonblocking().read("Slot").await.expect_err("it has no key");
    assert_eq!(error.kind(), StoreErrorKind::WrongKey);
    Ok(())
}

/// A browser's pointers have 32 bits, and these files were written with 64.
#[wasm_bindgen]
pub fn files_from_a_desktop_keep_their_bytes() -> Checked {
    let files: [&[u8]; 3] = [
        include_bytes!("../../../crates/pulse-format/tests/golden/lz4.pulse"),
        include_bytes!("../../../crates/pulse-format/tests/golden/mixed.pulse"),
        include_bytes!("../../../crates/pulse-hecs/tests/golden/world.pulse"),
    ];
    for file in files {
        let game = SaveGame::from_bytes(file)?;
        let again = SaveGame::from_bytes(&game.to_bytes()?)?;
        assert!(game.keys().eq(again.keys()));
        assert!(game.keys().all(|key| game.payload(key) == again.payload(key)));
        assert_eq!(game.objects().len(), again.objects().len());
        assert!(game.keys().len() + game.objects().len() > 0);
    }
    Ok(())
}

/// Goes on from the latest save, and logs each count once it is saved.
#[wasm_bindgen]
pub async fn save_on(title: String, saves: u32, bytes: u32) -> Checked {
    let slots = slots_of(&title)?;
    let latest = slots.nonblocking().read_latest().await?;
    let last = latest.map_or(Ok(0), |latest| Tally::count_in(latest.game()))?;
    for count in (last + 1..).take(saves as usize) {
        slots.nonblocking().write("Slot", &Tally::save(count, bytes)?).await?;
        log(&format!("Saved {count}"));
    }
    Ok(())
}

/// The count in the latest save, which has to be in the slot's own file.
#[wasm_bindgen]
pub async fn latest_count(title: String) -> Checked<u32> {
    let Some(latest) = slots_of(&title)?.nonblocking().read_latest().await? else { return Ok(0) };
    assert!(latest.passed_over().is_empty(), "{:?}", latest.passed_over());
    Tally::count_in(latest.game())
}

/// The sequence numbers that some saves get, each in a slot of this tab's own.
#[wasm_bindgen]
pub async fn sequences(tab: String, saves: u32) -> Checked<Vec<u32>> {
    let slots = slots_of("Tabs")?;
    let mut sequences = Vec::new();
    for count in 0..saves {
        slots.nonblocking().write(&tab, &Tally::save(count, 10)?).await?;
        let game = slots.nonblocking().read(&tab).await?.expect("it has just been written");
        sequences.extend(game.metadata().sequence.map(|sequence| sequence as u32));
    }
    Ok(sequences)
}

#[wasm_bindgen]
pub async fn persistence_after_a_write() -> Checked<String> {
    let slots = slots_of("Persistence")?;
    slots.nonblocking().write("Slot", &Tally::save(1, 10)?).await?;
    let answer = || Some(slots.persistence()).filter(|it| *it != Persistence::Unknown);
    Ok(format!("{:?}", crate::frames_until(answer).await))
}
