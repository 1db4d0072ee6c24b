//! A save and a lock that were written before hidden classes were listed, and before the lock had
//! notes.

use std::sync::Arc;

use pulse_migrate::{Migration, SaveGame, SchemaLock};

use crate::{builder, class};

mod shipped {
    use std::sync::Arc;

    use enum_map::{Enum, EnumMap};
    use pulse_migrate::{MigratorBuilder, SchemaLock};

    use crate::{class, plain};

    class! { "released.Purse" 1 pub(super) struct Crowns { pub(super) cash: u32 } }
    class! { "released.Size" 1 #[serde(transparent)] pub(super) struct Size(pub(super) u8); }
    class! { "released.Player" 1 struct Player { name: String, #[serde(flatten)] purse: Crowns } }
    class! { "released.Crate" 1
        struct Crate {
            size: Arc<Size>,
            metals: EnumMap<Metal, u8>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            labels: Vec<String>,
        }
    }
    plain! {
        #[derive(Enum)]
        enum Metal { Tin, Lead }
    }

    pub(super) fn lock(builder: MigratorBuilder) -> SchemaLock {
        let migrator = builder.class::<Player>().class::<Crate>().class::<Crowns>().class::<Size>();
        let player = Player { name: "hero".into(), purse: Crowns { cash: 9 } };
        SchemaLock::new(&migrator.build().unwrap()).sample(&player)
    }
}

/// A copy, since a check may write.
fn released_lock() -> tempfile::NamedTempFile {
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&copy, include_bytes!("../golden/unlisted.lock")).unwrap();
    copy
}

fn released_save() -> SaveGame {
    SaveGame::from_bytes(include_bytes!("../golden/unlisted.pulse")).unwrap()
}

#[test]
fn the_lock_still_checks_and_gets_its_notes_in_an_update() {
    let file = released_lock();
    shipped::lock(builder()).check(&file).unwrap();
    shipped::lock(builder()).update(&file).unwrap();
    let updated = std::fs::read_to_string(&file).unwrap();
    assert_eq!(updated, include_str!("../golden/notes.lock"));
    shipped::lock(builder()).check(&file).unwrap();
}

/// Defines the next release, in which both hidden classes have a new meaning.
macro_rules! patch {
    ($($option:meta)?) => {
        class! { "released.Purse" 2 $(#[$option])? struct Pennies { cash: u32 } }
        class! { "released.Size" 2 $(#[$option])? #[serde(transparent)] struct Size(u8); }
        class! { "released.Player" 1 struct Player { name: String, #[serde(flatten)] purse: Pennies } }
        class! { "released.Crate" 1 struct Crate { size: Arc<Size>, metals: [u8; 2], #[serde(default)] labels: Vec<String> } }

        fn patched() -> (pulse_migrate::Migrator, SchemaLock) {
            let migrator = builder()
                .class::<Player>()
                .class::<Crate>()
                .class::<Pennies>()
                .class::<Size>()
                .migration(Migration::new(|old: shipped::Crowns| Pennies { cash: old.cash * 100 }))
                .migration(Migration::new(|old: shipped::Size| Size(old.0 + 1)))
                .build()
                .unwrap();
            let player = Player { name: "hero".into(), purse: Pennies { cash: 900 } };
            let lock = SchemaLock::new(&migrator).sample(&player);
            (migrator, lock)
        }
    };
}

#[test]
fn the_load_and_the_lock_ask_for_a_version_that_was_not_listed() {
    patch!();
    let (migrator, lock) = patched();
    let player = migrator.get::<Player>(&released_save(), "player").unwrap_err().to_string();
    assert!(player.contains("`assumed_version = 1`") && player.contains("`Pennies`"), "{player}");
    let size = migrator.get::<Crate>(&released_save(), "crate").unwrap_err().to_string();
    assert!(size.contains("at `size`") && size.contains("`assumed_version = 1`"), "{size}");

    let updated = released_lock();
    shipped::lock(builder()).update(&updated).unwrap();
    for file in [released_lock(), updated] {
        let error = lock.update(&file).unwrap_err().to_string();
        assert_eq!(error.matches("`assumed_version = 1`").count(), 2, "{error}");
    }
}

#[test]
fn both_pass_once_the_version_is_declared() {
    patch!(save(assumed_version = 1));
    let (migrator, lock) = patched();
    lock.update(released_lock()).unwrap();
    let player: Player = migrator.get(&released_save(), "player").unwrap().unwrap();
    let boxed: Crate = migrator.get(&released_save(), "crate").unwrap().unwrap();
    assert_eq!((player.purse.cash, boxed.size.0), (900, 3));
}
