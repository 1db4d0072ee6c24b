//! The files in `tests/golden`. The schema lock has every word, and a check passes only if it lists
//! exactly the shapes and samples written out here.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use pulse_format::SaveId;
use pulse_migrate::{Migration, MigratorBuilder, SaveGame, SchemaLock};
use uuid::Uuid;

use crate::{builder, class, plain};

class! { "golden.Item" 1 struct OldItem { kilos: u32 } }
class! { "golden.Item" 2 struct Item { grams: u32 } }
class! { "golden.Guard" 3
    struct Guard {
        unsigned: (u8, u16, u32, u64, u128),
        signed: (i8, i16, i32, i64, i128),
        others: ((), bool, f32, f64, char, String, SaveId),
        badge: Uuid,
        pockets: BTreeMap<NonZeroU32, Option<Item>>,
        plans: Vec<Plan>,
        note: Note,
    }
}
plain! {
    enum Plan { Then(Box<Plan>), Walk { to: [f32; 3] }, #[serde(rename = "do #1")] Idle }
    #[serde(untagged)]
    enum Note { Number(u8), Text(String) }
}

fn lock(builder: MigratorBuilder) -> SchemaLock {
    let guard = Guard {
        unsigned: (1, 2, 3, 4, u128::MAX),
        signed: (-1, -2, -3, -4, i128::MIN),
        others: ((), true, 0.5, -1e300, ' ', "100% été".into(), SaveId::from_u128(7)),
        badge: Uuid::from_u128(0xabcd),
        pockets: [(NonZeroU32::MIN, None), (NonZeroU32::MAX, Some(Item { grams: 5 }))].into(),
        plans: vec![Plan::Then(Plan::Idle.into()), Plan::Walk { to: [0.0, 1.0, 2.0] }],
        note: Note::Text(String::new()),
    };
    let lock = SchemaLock::new(&builder.class::<Guard>().build().unwrap());
    lock.sample(&guard).factory("Guard Factory", "golden.Guard")
}

fn to_grams() -> Migration {
    Migration::new(|old: OldItem| Item { grams: old.kilos * 1000 })
}

/// Checks a copy, since `PULSE_UPDATE_SCHEMA` lets a check write.
fn check(lock: SchemaLock) -> Result<Vec<String>, String> {
    let golden = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/schema.lock");
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy(golden, &copy).unwrap();
    lock.check(&copy).map(|check| check.gaps().to_vec()).map_err(|error| error.to_string())
}

#[test]
fn the_lock_still_describes_the_same_types() {
    let gaps = check(lock(builder().migration(to_grams()))).unwrap();
    assert!(gaps.iter().any(|gap| gap.contains("`note`")), "{gaps:?}");
}

#[test]
fn the_lock_still_guards_the_version_before() {
    let error = check(lock(builder())).unwrap_err();
    assert!(error.contains("breaks old saves") && error.contains("golden.Item"), "{error}");
}

class! { "golden.Size" 2 #[serde(transparent)] struct Size(u8); }
class! { "golden.Shelf" 1 struct Shelf { item: Item, size: Size } }

/// In the save, `item` is in a flattened struct and `size` in a newtype.
#[test]
fn a_save_still_gives_the_versions_of_classes_that_have_since_come_into_view() {
    let game = SaveGame::from_bytes(include_bytes!("../golden/hidden.pulse")).unwrap();
    let shelf = builder().migration(to_grams()).build().unwrap().get(&game, "key").unwrap();
    assert_eq!(shelf, Some(Shelf { item: Item { grams: 2000 }, size: Size(3) }));
}
