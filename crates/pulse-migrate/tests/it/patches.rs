//! What patches leave in a save: the list of them, and the entries beside a record's part classes.

use std::sync::Arc;

use pulse_format::{ClassName, Placement, Record, RecordsBuilder, SaveId};
use pulse_migrate::__private::{PatchTarget, parse_untouched};
use pulse_migrate::{Migrator, SaveGame, SavePatch, SavedName, Value};

use crate::{builder, class};

fn golden() -> SaveGame {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/patched.pulse");
    SaveGame::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

/// The build that wrote the golden file. It has given the kind `wolf` to something new twice.
fn migrator() -> Migrator {
    let promote = SavePatch::named("promote the guard", SavedName::object("guard"), |object| {
        object.set_kind("captain");
        Ok(())
    });
    builder()
        .redirect(SavedName::kind("wolf"), "hound")
        .redirect(SavedName::kind("wolf"), "dog")
        .redirect(SavedName::scope("mine"), "pit")
        .redirect(SavedName::key("log"), "quests")
        .discard(SavedName::tag("cursed"))
        .discard(SavedName::object("cart > wheel"))
        .discard("game.Hunger")
        .patch(promote)
        .build()
        .unwrap()
}

fn placement(kind: &str) -> Arc<Placement> {
    let mut placement = Placement::default();
    placement.kind = Some(kind.into());
    placement.tags.insert("armed".into());
    Arc::new(placement)
}

fn record<'a>(game: &'a SaveGame, name: &str) -> Record<'a> {
    game.objects().get(SaveId::from_name(name)).unwrap()
}

fn known_parts(record: Record<'_>) -> Vec<&str> {
    record.known_parts().iter().map(ClassName::as_str).collect()
}

#[test]
fn the_golden_save_lists_its_patches_and_none_runs_again() {
    let mut game = golden();
    let marks: Value = game.payload("pulse.Patches").unwrap().to_value(game.limits()).unwrap();
    let expected = [
        r#"discard class "game.Hunger""#,
        r#"discard object "cart > wheel""#,
        r#"discard tag "cursed""#,
        "promote the guard",
        r#"redirect key "log""#,
        r#"redirect kind "wolf""#,
        r#"redirect kind "wolf" (2)"#,
        r#"redirect scope "mine""#,
    ];
    assert_eq!(marks.to::<Vec<String>>().unwrap(), expected);

    let patched = migrator().patch(&mut game, &PatchTarget::default()).unwrap();
    assert!(patched.changes.is_empty(), "{patched:?}");
    assert_eq!(record(&game, "new wolf").placement(), &placement("wolf"));

    migrator().mark_as_patched(&mut game).unwrap();
    assert_eq!(game.payload("pulse.Patches"), golden().payload("pulse.Patches"));
}

#[test]
fn the_golden_save_says_what_was_untouched_and_what_the_label_was() {
    let game = golden();
    let guard = record(&game, "guard");
    assert_eq!(guard.placement(), &placement("captain"));

    let [label, first, third] = &guard.known_parts()[..] else {
        panic!("{:?}", known_parts(guard))
    };
    assert_eq!(parse_untouched(first), Some(("game.Hp", 1)));
    assert_eq!(parse_untouched(third), Some(("game.Loot", 3)));
    assert!(migrator().was_labelled(&placement("guard"), label));
    assert!(!migrator().was_labelled(&placement("captain"), label));
}

/// A load removes a part from an object only if the object's record lists that part's class.
#[test]
fn taking_a_part_that_a_record_lacks_has_the_record_list_its_class() {
    class! { "game.Stats" 1 struct Stats { hp: u32 } }
    class! { "game.Hp" 1 struct Hp(u32); }
    let mut records = RecordsBuilder::new();
    records.add(SaveId::from_name("guard"), &placement("guard"), &["game.Stats".into()].into());
    let mut game = SaveGame::new();
    game.set_objects(records.finish().unwrap());

    let keep_removed = SavePatch::objects("no stats, no hp", |object| {
        if object.get::<Stats>()?.is_none() {
            object.take::<Hp>()?;
        }
        Ok(())
    });
    let migrator = builder().patch(keep_removed).build().unwrap();
    migrator.patch(&mut game, &PatchTarget::default()).unwrap();
    assert_eq!(known_parts(record(&game, "guard")), ["game.Hp", "game.Stats"]);
}
