//! A trait object in a large value costs only its own part of that value, and is still checked.

use std::cell::Cell;

use pulse_format::{Encoded, Limits};
use pulse_migrate::SaveData;
use serde::{Deserialize, Serialize, Serializer};

use crate::{class, plain};

thread_local!(static WRITES: Cell<u32> = const { Cell::new(0) });

/// It stands for a large grid, and counts how often it is written.
#[derive(Deserialize)]
struct Tiles(u8);

impl Serialize for Tiles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WRITES.set(WRITES.get() + 1);
        serializer.serialize_newtype_struct("Tiles", &self.0)
    }
}

#[typetag::serde]
trait Event {}

class! { "objects.Flag" 1 struct Flag { colour: u8 } }
class! { "objects.Storm" 1 struct Storm { force: u8 } }

#[typetag::serde]
impl Event for Storm {}

#[derive(Serialize, Deserialize)]
struct Level {
    tiles: Tiles,
    flag: Flag,
    events: Vec<Box<dyn Event>>,
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "objects.Game")]
struct Game {
    level: Level,
}

#[test]
fn the_fields_beside_one_are_written_once_and_all_classes_are_listed() {
    let events: Vec<Box<dyn Event>> = vec![Box::new(Storm { force: 9 })];
    let game = Game { level: Level { tiles: Tiles(1), flag: Flag { colour: 2 }, events } };
    let encoded = Encoded::new(&game, &Limits::default()).unwrap();
    let loaded: Game = encoded.payload().decode(&Limits::default()).unwrap();
    assert_eq!((loaded.level.events.len(), WRITES.get()), (1, 1));

    let nested = encoded.payload().layout().nested().map(|(class, _)| class.as_str());
    assert_eq!(Vec::from_iter(nested), ["objects.Flag", "objects.Storm"]);
}

#[test]
fn a_stored_field_that_one_has_no_home_for_is_refused() {
    #[typetag::serde]
    trait Before {}
    #[typetag::serde]
    trait After {}
    plain! {
        struct Long { days: u8, depth: u8 }
        struct Short { days: u8 }
    }
    #[typetag::serde(name = "Flood")]
    impl Before for Long {}
    #[typetag::serde(name = "Flood")]
    impl After for Short {}

    #[derive(Serialize, Deserialize)]
    struct Holder<T>(T);
    impl<T: Serialize + serde::de::DeserializeOwned + 'static> SaveData for Holder<T> {
        const CLASS: &'static str = "objects.Holder";
    }

    let old = Holder::<Box<dyn Before>>(Box::new(Long { days: 1, depth: 2 }));
    let encoded = Encoded::new(&old, &Limits::default()).unwrap();
    let loaded = encoded.payload().decode::<Holder<Box<dyn After>>>(&Limits::default());
    let error = loaded.err().unwrap();
    assert!(error.to_string().contains("depth"), "{error}");
}
