use std::collections::BTreeMap;
use std::num::NonZeroU32;

use pulse_migrate::{Migration, MigratorBuilder, SaveData, SchemaLock, Value};

use crate::{builder, class, lenient, plain, saved};

pub(crate) fn lock(builder: MigratorBuilder) -> SchemaLock {
    SchemaLock::new(&builder.build().unwrap())
}

pub(crate) fn of<T: SaveData>() -> SchemaLock {
    lock(builder().class::<T>())
}

/// Locks one build and updates the lock with the next. Gives the file or the error.
pub(crate) fn patch(shipped: SchemaLock, next: SchemaLock) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    shipped.update(&path).unwrap();
    shipped.check(&path).unwrap();
    let before = std::fs::read_to_string(&path).unwrap();
    let result = next.update(&path).and_then(|_| next.check(&path));
    let after = std::fs::read_to_string(&path).unwrap();
    assert!(result.is_ok() || before == after, "a failed update changed the file");
    result.map(|_| after).map_err(|error| error.to_string())
}

#[track_caller]
pub(crate) fn breaks(shipped: SchemaLock, next: SchemaLock, words: &[&str]) -> String {
    let error = patch(shipped, next).unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
    error
}

class! { "lock.Item" 1 struct ItemV1 { kilos: u32 } }
class! { "lock.Item" 2 struct Item { grams: u32 } }

fn to_grams() -> Migration {
    Migration::new(|old: ItemV1| Item { grams: old.kilos * 1000 })
}

#[test]
fn the_file_shows_every_variant_and_the_inside_of_every_collection() {
    plain! {
        enum Plan { Then(Box<Plan>, Box<Plan>), Walk { to: [f32; 3] }, #[serde(rename = "do nothing")] Idle }
    }
    class! { "lock.Guard" 3
        struct Guard {
            #[serde(alias = "orders")]
            plans: Vec<Plan>,
            keys: BTreeMap<uuid::Uuid, (NonZeroU32, Option<Item>)>,
            squad: Vec<Guard>,
        }
    }
    let lock = || of::<Guard>().factory("Guard Factory", "lock.Guard");
    let text = patch(lock(), lock()).unwrap();
    let expected = "\
class lock.Guard v3: struct
  keys: map
    key: validated bytes
    value: tuple
      0: validated u32
      1: option class lock.Item v2
  plans: list enum
    Then: array 2 recursive 2
    Walk: struct
      to: array 3 f32
    do%20nothing: ()
  squad: list class lock.Guard v3

class lock.Item v2: struct
  grams: u32

factory Guard Factory gives lock.Guard
";
    assert_eq!(text.split_once("\n\n").unwrap().1, expected);
}

#[test]
fn a_harmless_change_passes_once_it_is_locked_too() {
    plain! {
        enum Was { A, B }
        enum Is { C, #[serde(alias = "B")] D, A }
    }
    class! { "c" 1 struct Old { a: u8, b: f32, mood: Was, hp: NonZeroU32 } }
    class! { "c" 1 struct Moved { mood: Was, hp: NonZeroU32, b: f32, a: u8 } }
    class! { "c" 1
        struct New { a: Option<u64>, b: f64, mood: Is, #[serde(alias = "hp")] health: NonZeroU32, #[serde(default)] c: u8, d: Option<u8> }
    }
    assert_eq!(patch(of::<Old>(), of::<New>()).unwrap().matches("class c v1").count(), 2);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    assert!(of::<Old>().check(&path).unwrap_err().to_string().contains("PULSE_UPDATE_SCHEMA=1"));
    of::<Old>().update(&path).unwrap();
    of::<Moved>().check(&path).unwrap();
    assert!(of::<New>().check(&path).unwrap_err().to_string().contains("today's shape of `c`"));
}

#[test]
fn a_forgotten_field_fails_with_the_difference_and_the_migration_whatever_the_fallback() {
    class! { "lock.Item" 1 struct Priced { kilos: u32, price: u8 } }
    let words = [
        "+ price: u8",
        "At `price`: the type requires",
        "struct PricedV1 {\n        kilos: u32,",
        "fn priced_v1_to_v2",
    ];
    breaks(of::<ItemV1>(), lock(lenient().class::<Priced>()), &words);
}

#[test]
fn a_change_deep_inside_any_variant_fails() {
    plain! { enum Deep<T> { Again(Box<Deep<T>>), Plain, Last { rest: Vec<Option<T>> } } }
    macro_rules! retyped {
        ($old:ty => $new:ty, $word:literal) => {{
            class! { "c" 1 struct Old(Deep<$old>); }
            class! { "c" 1 struct New(Deep<$new>); }
            breaks(of::<Old>(), of::<New>(), &["At `Last.rest[]", $word]);
        }};
    }
    plain! {
        enum Two { A, B }
        enum One { A }
        struct Both { a: u8, b: u8 }
        struct Less { a: u8 }
    }
    retyped!(u32 => u16, "4294967295");
    retyped!(i8 => u64, "-128");
    retyped!(f64 => f32, "0.1");
    retyped!(u32 => NonZeroU32, "nonzero");
    retyped!(Option<u8> => u8, "an option");
    retyped!((u8, u8) => (u8, u8, u8), "2 item(s)");
    retyped!(Two => One, "variant `B`");
    retyped!(Both => Less, ".b`: saves have this field");
}

#[test]
fn a_version_bump_needs_a_complete_way() {
    class! { "lock.Item" 2 struct Bumped { kilos: u32 } }
    breaks(
        of::<ItemV1>(),
        lock(builder().class::<ItemV1>().class::<Bumped>()),
        &["fn bumped_v1_to_v2"],
    );
    patch(of::<ItemV1>(), lock(builder().class::<Item>().migration(to_grams()))).unwrap();
    breaks(of::<Item>(), of::<ItemV1>(), &["back at"]);

    class! { "lock.Item" 1 struct Misremembered { kilos: u8 } }
    let wrong = Migration::new(|old: Misremembered| Item { grams: old.kilos.into() });
    breaks(
        of::<ItemV1>(),
        lock(builder().class::<Item>().migration(wrong)),
        &["At `kilos`", "must stay as it was"],
    );
}

#[test]
fn what_an_untyped_migration_gives_is_checked() {
    let renaming = |from: &'static str, to: &'static str| {
        let migration = Migration::over_value(("lock.Item", 1), ("lock.Item", 2), move |item| {
            let Value::Struct(fields) = item else { return Err("not a struct".into()) };
            let weight = fields.remove(from).ok_or("no such field")?;
            fields.insert(to, weight);
            Ok(())
        });
        lock(builder().class::<Item>().migration(migration))
    };
    patch(of::<ItemV1>(), renaming("kilos", "grams")).unwrap();
    breaks(of::<ItemV1>(), renaming("kilos", "gramms"), &["At `gramms`", "At `grams`"]);
    breaks(of::<ItemV1>(), renaming("kilo", "grams"), &["no such field"]);
}

#[test]
fn a_nested_class_fails_on_its_own_and_not_in_its_holder() {
    class! { "lock.Bag" 1 struct OldBag { items: Vec<ItemV1> } }
    class! { "lock.Bag" 1 struct Bag { items: Vec<Item> } }
    let error =
        breaks(of::<OldBag>(), of::<Bag>(), &["- kilos: u32", "+ grams: u32", "fn item_v1_to_v2"]);
    assert!(!error.contains("lock.Bag"), "{error}");
    patch(of::<OldBag>(), lock(builder().class::<Bag>().migration(to_grams()))).unwrap();
}

#[test]
fn a_removed_class_or_a_changed_factory_fails() {
    class! { "lock.Goods" 1 struct Goods { kilos: u32 } }
    breaks(
        of::<ItemV1>(),
        of::<Goods>(),
        &["no such class", "use that_crate as _;", ".redirect(\"lock.Item\""],
    );
    patch(of::<ItemV1>(), lock(builder().class::<Goods>().redirect("lock.Item", "lock.Goods")))
        .unwrap();

    let both = || builder().class::<ItemV1>().class::<Goods>();
    let shipped = || lock(both()).factory("Loot", "lock.Item");
    breaks(
        shipped(),
        lock(both()).factory("Loot", "lock.Goods"),
        &["now gives `lock.Goods`", "-> Goods"],
    );
    breaks(shipped(), lock(both()), &["no factory gives"]);
    patch(shipped(), lock(both()).factory("Renamed", "lock.Item")).unwrap();
    let moved = both().migration(Migration::new(|old: ItemV1| Goods { kilos: old.kilos }));
    patch(shipped(), lock(moved).factory("Loot", "lock.Goods")).unwrap();
}

#[test]
fn an_unseen_path_is_named_and_its_samples_are_loaded_ever_after() {
    plain! {
        #[serde(untagged)]
        enum Was { Count(i8), Named { name: String, rest: (f32, f64, char, Option<bool>, BTreeMap<u8, ()>) } }
        #[serde(untagged)]
        enum Is { Count(i8), Named { name: String } }
    }
    class! { "c" 1 struct Old { rewards: Vec<Was>, after: u8 } }
    class! { "c" 1 struct New { rewards: Vec<Is>, after: u8 } }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    let blind = of::<Old>().sample(&Old { rewards: vec![], after: 0 }).update(&path).unwrap_err();
    assert!(blind.to_string().contains("`c` version 1, at `rewards[]`"), "{blind}");

    let named = Was::Named {
        name: "100% \"é\"\n#".into(),
        rest: (0.1, -2.5, ' ', Some(true), [(1, ())].into()),
    };
    let old =
        || of::<Old>().sample(&Old { rewards: vec![Was::Count(-1), named.clone()], after: 0 });
    assert_eq!(old().update(&path).unwrap().gaps(), ["`c` version 1, at `rewards[]`"]);
    let new = of::<New>().sample(&New { rewards: vec![Is::Count(1)], after: 0 });
    breaks(old(), new, &["At `rewards[1].rest`: a sample fails"]);
}

#[test]
fn a_sample_gets_tracing_past_a_validating_type() {
    plain! {
        #[serde(try_from = "String")]
        struct Code(String);
    }
    impl TryFrom<String> for Code {
        type Error = &'static str;

        fn try_from(text: String) -> Result<Self, Self::Error> {
            text.starts_with("X-").then_some(Self(text)).ok_or("not a code")
        }
    }
    class! { "c" 1 struct Coded(Code, u16); }
    let folder = tempfile::tempdir().unwrap();
    let error = of::<Coded>().update(folder.path().join("lock")).unwrap_err().to_string();
    assert!(error.contains("at `0`") && error.contains("at `1`"), "{error}");
    let sampled = || of::<Coded>().sample(&Coded(Code("X-1".into()), 2));
    assert!(patch(sampled(), sampled()).unwrap().contains("  0: validated string\n  1: u16\n"));
}

#[test]
fn a_field_that_a_new_flatten_loses_fails() {
    plain! { struct Inner { a: u8 } }
    class! { "c" 1 struct Old { a: u8, b: u8 } }
    class! { "c" 1 struct New { #[serde(flatten)] inner: Inner } }
    breaks(of::<Old>(), of::<New>().sample(&New { inner: Inner { a: 1 } }), &["At `b`"]);
}

#[test]
fn an_edited_file_reads_as_expected_or_gives_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    let check = |text: &str| {
        std::fs::write(&path, text).unwrap();
        of::<Item>().check(&path).map_err(|error| error.to_string())
    };
    check("\u{feff}# ours\r\nclass  lock.Item v2: struct \r\n\r\n\tgrams: u32").unwrap();
    for bad in ["<<<<<<< HEAD", "  grams: u33", "  grams: list", "sample {", "class x 1: u8"] {
        let error = check(&format!("class lock.Item v2: struct\n{bad}\n")).unwrap_err();
        assert!(error.contains("schema.lock:2:"), "{error}");
    }
}

#[test]
fn archived_saves_are_loaded() {
    class! { "lock.Mod" 1 struct Modded(u8); }
    let folder = tempfile::tempdir().unwrap();
    let fixed = lock(builder().class::<Item>().migration(to_grams()));
    assert!(
        fixed.check_saves(folder.path()).unwrap_err().to_string().contains("no `.pulse` files")
    );

    let mut game = saved(&Modded(1));
    game.insert_nested("inner", saved(&ItemV1 { kilos: 1 }));
    std::fs::create_dir(folder.path().join("1.0")).unwrap();
    std::fs::write(folder.path().join("1.0/Slot.pulse"), game.to_bytes().unwrap()).unwrap();
    assert!(fixed.check_saves(folder.path()).unwrap().gaps()[0].contains("`lock.Mod`"));
    let error = of::<Item>().check_saves(folder.path()).unwrap_err().to_string();
    assert!(error.contains("Slot.pulse") && error.contains("fn item_v1_to_v2"), "{error}");
}

#[test]
fn a_transparent_class_is_seen_inside_a_newtype_and_over_an_option() {
    class! { "lock.Size" 1 #[serde(transparent)] struct Size(u8); }
    class! { "lock.Maybe" 1 #[serde(transparent)] struct Maybe(Option<u8>); }
    plain! { struct Equipped(Size); }
    class! { "c" 1 struct Holder { a: Equipped, b: Maybe, c: Option<Maybe> } }
    let text = patch(of::<Holder>(), of::<Holder>()).unwrap();
    let fields = "a: class lock.Size v1\n  b: class lock.Maybe v1\n  c: option class lock.Maybe v1";
    assert!(text.contains(fields), "{text}");
}
