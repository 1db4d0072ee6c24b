//! The schema lock's part in patches: kinds, parts, static models and the names of a level.

use std::path::PathBuf;

use hecs::World;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::SettingsFile;

use crate::release::{Builder, Release, builder, class, static_class, with_spawner};

class!(Stats(u32) = "locked.Stats" v 1);
class!(Hp(u32) = "locked.Hp" v 1);
static_class!(Quests = "locked.Quests");

struct Lock {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Lock {
    fn of(builder: Builder) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let this = Self { path: folder.path().join("schema.lock"), _folder: folder };
        this.ship(builder);
        this
    }

    #[track_caller]
    fn ship(&self, builder: Builder) {
        let lock = builder.build().unwrap().schema_lock();
        lock.update(&self.path).unwrap();
        lock.check(&self.path).unwrap();
    }

    #[track_caller]
    fn refuses(&self, builder: Builder, advice: &str) {
        let error = builder.build().unwrap().schema_lock().update(&self.path).unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
    }
}

#[test]
fn a_kind_that_loses_its_spawner_fails_until_the_offered_line_is_added() {
    let lock = Lock::of(with_spawner(builder(), "wolf"));
    let hounds = || with_spawner(builder(), "hound");
    lock.refuses(hounds(), r#".redirect(SavedName::kind("wolf"), "its new name")"#);
    lock.refuses(hounds().redirect(SavedName::kind("wolf"), "huond"), "huond");
    lock.ship(hounds().redirect(SavedName::kind("wolf"), "hound"));

    lock.refuses(hounds(), r#"The patch `redirect kind "wolf"` has shipped"#);
    let neither = || builder().redirect(SavedName::kind("wolf"), "hound");
    lock.refuses(neither(), r#".discard(SavedName::kind("hound"))"#);
    lock.ship(neither().discard(SavedName::kind("hound")));
}

#[test]
fn a_part_that_is_no_longer_registered_fails_although_its_type_is_left() {
    let lock = Lock::of(builder().part::<Stats>());
    let unregistered = builder().build().unwrap().schema_lock();
    let error =
        unregistered.classes([pulse_hecs::pulse_core::Class::of::<Stats>()]).check(&lock.path);
    assert!(error.unwrap_err().to_string().contains("no longer registered"));
    lock.ship(builder().discard("locked.Stats"));
}

#[test]
fn a_patch_covers_a_part_only_if_it_is_newer_than_the_last_saves_with_that() {
    let tweak =
        || SavePatch::part("tweak", |it: Stats, object| Ok(object.insert(&Stats(it.0 + 1))?));
    let replace = || SavePatch::part("replace", |it: Stats, object| Ok(object.insert(&Hp(it.0))?));
    let lock = Lock::of(builder().part::<Stats>());
    lock.ship(builder().part::<Stats>().patch(tweak()));
    lock.refuses(builder().part::<Hp>().patch(tweak()), "SavePatch::part");
    lock.ship(builder().part::<Hp>().patch(tweak()).patch(replace()));
}

#[test]
fn two_parts_that_have_shipped_together_cannot_lead_to_one() {
    let migrated = || builder().part::<Hp>().migration(Migration::new(|it: Stats| Hp(it.0)));
    Lock::of(builder().part::<Stats>().part::<Hp>())
        .refuses(migrated(), "one of them would be lost");
    Lock::of(builder().part::<Stats>()).ship(migrated());
}

#[test]
fn a_patch_of_a_kind_does_not_stand_in_for_its_spawner() {
    let lock = Lock::of(with_spawner(builder(), "wolf"));
    let tamed = SavePatch::named("tame", SavedName::kind("wolf"), |_| Ok(()));
    lock.refuses(builder().patch(tamed), r#".discard(SavedName::kind("wolf"))"#);
}

#[test]
fn a_new_patch_has_to_come_after_those_that_have_shipped() {
    let patch = |name| SavePatch::objects(name, |_| Ok(()));
    let lock = Lock::of(builder().patch(patch("first")));
    let misplaced = || builder().patch(patch("second")).patch(patch("first"));
    lock.refuses(misplaced(), "Add `second` to the builder after `first`");
    lock.refuses(misplaced(), "\n    independent second\n");

    let text = std::fs::read_to_string(&lock.path).unwrap();
    std::fs::write(&lock.path, text + "independent second\n").unwrap();
    lock.ship(misplaced());
}

#[test]
fn a_name_that_the_settings_redirect_cannot_be_redirected_to() {
    let text = r#"kind_redirects = { wolf = "hound" }"#;
    let (_, startup) = SettingsFile::parse(text, "pulse.toml").unwrap().into_parts();
    let hounds = || with_spawner(builder(), "hound");
    let lock = Lock::of(with_spawner(hounds(), "dog").startup_settings(startup.clone()));

    let reuse = |builder| with_spawner(builder, "wolf").redirect(SavedName::kind("dog"), "wolf");
    lock.refuses(reuse(hounds()).startup_settings(startup), "Have both on the builder");
    lock.ship(reuse(hounds().redirect(SavedName::kind("wolf"), "hound")));
}

#[test]
fn a_key_needs_a_redirect() {
    let lock = Lock::of(builder().static_model::<Quests>("log"));
    let renamed = || builder().static_model::<Quests>("quests");
    lock.refuses(renamed(), r#".redirect(SavedName::key("log"), "its new name")"#);
    lock.ship(renamed().redirect(SavedName::key("log"), "quests"));
}

#[test]
fn the_names_of_a_level_can_be_locked() {
    let lock = Lock::of(builder());
    let check = |builder: Builder, scope: &str, name: &str| {
        let game = Release::start(builder, |world: &mut World| {
            world.spawn((Saveable::scope_root(scope),));
            world.spawn((Saveable::named(name).in_scope(scope),));
        });
        let names = game.manager.names_in(&game.world);
        game.manager.schema_lock().names(names).update(&lock.path).map_err(|it| it.to_string())
    };
    check(builder(), "old cave", "box").unwrap();
    let error = check(builder(), "mine", "chest").unwrap_err();
    assert!(error.contains(r#"SavedName::scope("old cave")"#), "{error}");
    assert!(error.contains(r#"SavedName::object("box")"#), "{error}");
    let patched = builder().redirect(SavedName::scope("old cave"), "mine");
    check(patched.discard(SavedName::object("box")), "mine", "chest").unwrap();
}

#[test]
fn a_lock_from_before_names_were_locked_passes_and_still_guards_its_keys() {
    let lock = Lock::of(builder());
    let released =
        "class locked.Quests v1: u32\n\nfactory static model \"log\" gives locked.Quests\n";
    let classes = std::fs::read_to_string(&lock.path).unwrap().replace("format 2\n", "");
    std::fs::write(&lock.path, format!("{classes}\n{released}")).unwrap();

    let today = |key| with_spawner(builder(), "wolf").static_model::<Quests>(key);
    let check = today("log").build().unwrap().schema_lock().check(&lock.path).unwrap();
    assert_eq!(check.gaps().len(), 1);
    lock.refuses(today("quests"), r#"SavedName::key("log")"#);
}
