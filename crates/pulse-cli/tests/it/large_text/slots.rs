use pulse_format::SaveGame;

use super::{MIB, capped};

#[test]
fn thousands_of_slots_are_listed_and_one_long_cell_pads_no_other_row() {
    capped(|sandbox| {
        let save = SaveGame::new().to_bytes().unwrap();
        for slot in 0..5000 {
            sandbox.write(&format!("saves/Slot{slot}.pulse"), &save);
        }
        let mut wordy = SaveGame::new();
        wordy.metadata_mut().game_version = Some("1".repeat(10_000));
        let listing = sandbox.save("saves/Wordy.pulse", &wordy).expect(0, "ls saves").out;
        assert_eq!(listing.lines().count(), 5002);
        assert!(listing.len() < MIB, "the listing has {} bytes", listing.len());
    });
}
