//! `names.lock`, which has each line about names, patches and importers, and a sparse sample.

use pulse_format::Class;
use pulse_migrate::__private::{PartClass, PatchTarget};
use pulse_migrate::{MigratorBuilder, OldSaves, SaveData, SavePatch, SavedName, SchemaLock};

use crate::{builder, class, plain};

const LOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/names.lock");

class! { "names.Hp" 1 struct Hp(u32); }
class! { "names.Quests" 2 struct Quests { #[serde(flatten)] log: Log } }
class! { "names.World" 1 struct World { day: u32, gold: u32 } }
plain! {
    struct Log {
        done: u8,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hint: Option<String>,
    }
}

fn heal() -> SavePatch {
    SavePatch::objects("heal 100%", |_| Ok(()))
}

fn rename_wolves(builder: MigratorBuilder) -> MigratorBuilder {
    builder.redirect(SavedName::kind("wolf"), "hound")
}

fn with_every_step() -> MigratorBuilder {
    rename_wolves(builder()).discard(SavedName::scope("old mine")).patch(heal())
}

/// The lock of a game that imports its old files as `Imported`.
fn lock<Imported: SaveData>(builder: MigratorBuilder) -> SchemaLock {
    let migrator = builder.class::<Hp>().class::<Quests>().build().unwrap();
    let parts = PatchTarget { parts: vec![PartClass::of::<Hp>()], ..PatchTarget::default() };
    let importer = OldSaves::new("slot*.json", |bytes| serde_json::from_slice::<Imported>(bytes));
    SchemaLock::new(&migrator)
        .sample(&Quests { log: Log { done: 3, hint: Some("north".into()) } })
        .parts(parts)
        .static_model("quest log", Class::of::<Quests>())
        .importer(importer)
        .names([
            SavedName::kind("hound"),
            SavedName::scope("cellar"),
            SavedName::tag("boss"),
            SavedName::object("cart > wheel"),
        ])
}

/// Updates a copy of the file, and gives what that then holds.
fn updated(lock: SchemaLock) -> Result<String, String> {
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy(LOCK, &copy).unwrap();
    lock.update(&copy).map_err(|error| error.to_string())?;
    Ok(std::fs::read_to_string(&copy).unwrap())
}

#[test]
fn the_same_game_has_nothing_to_add_to_it() {
    let golden = std::fs::read_to_string(LOCK).unwrap();
    assert_eq!(updated(lock::<World>(with_every_step())).unwrap(), golden);
}

#[test]
fn it_guards_the_patches_that_have_shipped() {
    let without_patch = rename_wolves(builder()).discard(SavedName::scope("old mine"));
    let error = updated(lock::<World>(without_patch)).unwrap_err();
    assert!(error.contains("heal 100%"), "{error}");
}

#[test]
fn the_independent_patch_may_change_its_place() {
    let patch_first = rename_wolves(builder().patch(heal())).discard(SavedName::scope("old mine"));
    updated(lock::<World>(patch_first)).unwrap();
}

#[test]
fn it_guards_the_order_of_imported_fields() {
    class! { "names.World" 1 struct Reordered { gold: u32, day: u32 } }
    let error = updated(lock::<Reordered>(with_every_step())).unwrap_err();
    assert!(error.contains("imported as `names.World` version 1 has changed"), "{error}");
}
