//! What the lock sees beyond shapes.

use bitflags::bitflags;
use enum_map::{Enum, EnumMap};
use pulse_migrate::{Migration, SchemaLock, Value};
use serde::{Deserialize, Serialize};

use crate::lock::{breaks, lock, of, patch};
use crate::rules::rule_for;
use crate::{builder, class, plain};

plain! {
    #[derive(Enum)]
    enum Coin { Gold, Silver, Copper }
    #[derive(Enum)]
    enum Reordered { Copper, Silver, Gold }
    #[derive(Enum)]
    enum Renamed { Gold, Argent, Copper }
}

macro_rules! flags {
    ($($name:ident { $($flag:ident = $bits:expr),* })*) => {$(
        bitflags! {
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            struct $name: u16 { $(const $flag = $bits;)* }
        }
    )*};
}

flags! {
    Keys { IRON = 1, GOLD = 1 << 9 }
    Swapped { IRON = 1 << 9, GOLD = 1 }
    More { IRON = 1, BRASS = 2, GOLD = 1 << 9 }
}

class! { "c" 1 struct Purse { coins: EnumMap<Coin, u32> } }

#[test]
fn reordered_keys_of_an_enum_map_fail() {
    class! { "c" 1 struct New { coins: EnumMap<Reordered, u32> } }
    class! { "c" 1 struct Aliased { #[serde(alias = "coins")] cash: EnumMap<Reordered, u32> } }
    class! { "c" 1 struct Worded { coins: EnumMap<Renamed, u32> } }
    let words = ["At `coins`: saves have `Gold` as number 0, which this build takes for `Copper`"];
    breaks(of::<Purse>(), of::<New>(), &words);
    breaks(of::<Purse>(), of::<Aliased>(), &words);
    breaks(of::<Purse>(), of::<Worded>(), &["rename it in this entry's `names` line"]);
    let text = patch(of::<Purse>(), of::<Purse>()).unwrap();
    assert!(text.ends_with("names coins 0=Gold 1=Silver 2=Copper\n"), "{text}");
}

#[test]
fn a_new_version_passes_only_if_it_can_reorder_the_keys() {
    class! { "c" 1 struct Misremembered { coins: EnumMap<Reordered, u32> } }
    class! { "c" 2 struct New { cash: EnumMap<Reordered, u32> } }
    let with = |migration| lock(builder().class::<New>().migration(migration));
    let rename = rule_for("c", 1, &[], &[("coins", "cash")], &[]);
    breaks(of::<Purse>(), with(rename), &["At `cash`", "`Gold`"]);
    let wrong = Migration::new(|old: Misremembered| New { cash: old.coins });
    breaks(of::<Purse>(), with(wrong), &["At `coins`", "`Gold`"]);
    let right = Migration::new(|old: Purse| {
        let [gold, silver, copper] = old.coins.into_array();
        New { cash: EnumMap::from_array([copper, silver, gold]) }
    });
    patch(of::<Purse>(), with(right)).unwrap();
}

#[test]
fn renumbered_flags_fail_wherever_they_are_and_a_new_flag_passes() {
    plain! { enum Door<T> { Open, Shut { keys: Vec<Option<(u8, EnumMap<Coin, T>)>> } } }
    class! { "c" 1 struct Old(Door<Keys>); }
    class! { "c" 1 struct New(Door<Swapped>); }
    class! { "c" 1 struct Grown(Door<More>); }
    breaks(of::<Old>(), of::<New>(), &["At `Shut.keys.1.0`: saves have `IRON` as number 1"]);
    patch(of::<Old>(), of::<Grown>()).unwrap();
    breaks(of::<Grown>(), of::<Old>(), &["`BRASS` as number 2, for which this build has no name"]);
}

plain! {
    struct Skipping { gold: u32, #[serde(default, skip_serializing_if = "Vec::is_empty")] loot: Vec<u8> }
    struct Defaulting { gold: u32, #[serde(default)] loot: Vec<u8> }
    struct Requiring { gold: u32, loot: Vec<u8> }
}

#[test]
fn a_field_that_saves_may_skip_must_keep_its_default() {
    class! { "c" 1 struct Old { bags: Vec<Skipping> } }
    class! { "c" 1 struct Lenient { bags: Vec<Defaulting> } }
    class! { "c" 1 struct New { bags: Vec<Requiring> } }
    let words = ["At `bags[].loot`: the type requires this field", "loot: Option<Vec<u8>>"];
    breaks(of::<Old>(), of::<New>(), &words);
    patch(of::<Old>(), of::<Lenient>()).unwrap();
    patch(of::<Lenient>(), of::<New>()).unwrap();

    // To start skipping changes no shape, but has to be locked all the same.
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.lock");
    of::<Lenient>().update(&path).unwrap();
    let error = of::<Old>().check(&path).unwrap_err().to_string();
    assert!(error.contains("`skips bags.loot`"), "{error}");
}

#[test]
fn a_skipped_field_is_seen_in_a_sample_that_has_it() {
    class! { "c" 1 struct Old { #[serde(flatten)] bag: Skipping } }
    class! { "c" 1 struct New { #[serde(flatten)] bag: Requiring } }
    let old = of::<Old>().sample(&Old { bag: Skipping { gold: 1, loot: vec![2] } });
    let new = of::<New>().sample(&New { bag: Requiring { gold: 1, loot: vec![2] } });
    breaks(old, new, &["At `loot`: a sample fails"]);
}

class! { "meaning.Load" 1 struct Kilos { mass: u32 } }
class! { "meaning.Load" 2 struct Grams { mass: u32 } }
plain! {
    #[serde(untagged)]
    enum Remark { Number(u8), Text(String) }
}
class! { "c" 1 struct OldCart { load: Kilos, remark: Remark } }
class! { "c" 1 struct Cart { load: Grams, remark: Remark } }

fn carts(migration: Migration) -> (SchemaLock, SchemaLock) {
    let old = OldCart { load: Kilos { mass: 2 }, remark: Remark::Number(1) };
    let new = Cart { load: Grams { mass: 2000 }, remark: Remark::Number(1) };
    let next = lock(builder().class::<Cart>().migration(migration));
    (of::<OldCart>().sample(&old), next.sample(&new))
}

#[test]
fn a_migration_that_multiplies_is_given_no_extreme_number() {
    let (old, new) = carts(Migration::new(|old: Kilos| Grams {
        mass: old.mass.checked_mul(1000).expect("overflow"),
    }));
    patch(old, new).unwrap();
}

fn panicking() -> [Migration; 2] {
    let by_value = Migration::over_value(("meaning.Load", 1), ("meaning.Load", 2), |load| {
        assert!(load.get("weight").is_some(), "no scales");
        Ok(())
    });
    [by_value, Migration::new(|_: Kilos| -> Grams { panic!("no scales") })]
}

#[test]
fn a_migration_that_panics_fails_the_lock() {
    for migration in panicking() {
        let (old, new) = carts(migration);
        breaks(old, new, &["panicked: no scales", "return an error"]);
    }
}

#[test]
fn a_panic_that_the_lock_reports_is_not_printed_as_well() {
    let test = "meaning::a_migration_that_panics_fails_the_lock";
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args([test, "--exact", "--nocapture"]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn a_field_that_changes_to_a_class_which_the_holder_has_elsewhere_fails() {
    class! { "meaning.Bulk" 1 struct Bulk { mass: u32 } }
    class! { "c" 1 struct Old { a: Kilos, b: Bulk } }
    class! { "c" 1 struct New { a: Kilos, b: Kilos } }
    let converting = builder().migration(Migration::new(|old: Bulk| Kilos { mass: old.mass * 50 }));
    let words = ["At `b`: saves have `meaning.Bulk` version 1 here", "typed migration"];
    breaks(of::<Old>(), lock(converting.clone().class::<New>()), &words);

    class! { "c" 1 struct OldAlone { b: Bulk } }
    class! { "c" 1 struct Alone { b: Kilos } }
    patch(of::<OldAlone>(), lock(converting.class::<Alone>())).unwrap();
}

#[test]
fn a_class_that_an_untyped_migration_adds_needs_a_version() {
    class! { "meaning.Load" 2 #[save(assumed_version = 1)] struct Declared { mass: u32 } }
    class! { "c" 1 struct Old { level: u8 } }
    class! { "c" 2 struct New { level: u8, load: Grams } }
    class! { "c" 2 struct NewDeclared { level: u8, load: Declared } }
    let adding = builder()
        .migration(rule_for("c", 1, &[], &[], &[("load.mass", 5.into())]))
        .migration(rule_for("meaning.Load", 1, &[], &[], &[]));
    let words = ["At `load`", "take for version 1 and migrate", "`assumed_version = 1`"];
    breaks(of::<Old>(), lock(adding.clone().class::<New>()), &words);
    patch(of::<Old>(), lock(adding.clone().class::<NewDeclared>())).unwrap();

    class! { "c" 1 struct Laden { level: u8, cargo: Kilos } }
    let moving = builder()
        .migration(rule_for("c", 1, &[], &[("cargo", "load")], &[]))
        .migration(rule_for("meaning.Load", 1, &[], &[], &[]));
    patch(of::<Laden>(), lock(moving.class::<New>())).unwrap();
}

#[test]
fn a_rule_that_would_fill_a_hidden_option_fails() {
    plain! {
        struct Pet { years: u8 }
        struct Home { #[serde(skip_serializing_if = "Option::is_none")] pet: Option<Pet> }
    }
    class! { "c" 1 struct Old { #[serde(flatten)] home: Home } }
    class! { "c" 2 struct New { #[serde(flatten)] home: Home } }
    let home = || Home { pet: Some(Pet { years: 3 }) };
    let rule = rule_for("c", 1, &[], &[], &[("pet.years", Value::Int(0))]);
    let new = lock(builder().class::<New>().migration(rule)).sample(&New { home: home() });
    breaks(of::<Old>().sample(&Old { home: home() }), new, &["At `pet`", "saves that have none"]);
}

#[test]
fn a_type_that_may_hide_a_raised_class_has_to_become_a_class() {
    class! { "meaning.Size" 1 #[serde(transparent)] struct Was(u8); }
    class! { "meaning.Size" 2 #[serde(transparent)] struct Is(u8); }
    plain! {
        #[serde(transparent)]
        struct OldWrap(Was);
        #[serde(transparent)]
        struct Wrap(Is);
    }
    class! { "c" 1 struct Old { size: OldWrap } }
    class! { "c" 1 struct New { size: Wrap } }
    let shipped = || lock(builder().class::<Old>().class::<Was>());
    let growing = builder().class::<Is>().migration(Migration::new(|old: Was| Is(old.0 + 1)));
    breaks(shipped(), lock(growing.clone().class::<New>()), &["Wrap`", "Derive `SaveData` on it"]);

    class! { "meaning.Wrap" 1 #[serde(transparent)] struct Known(Is); }
    class! { "c" 1 struct Derived { size: Known } }
    breaks(shipped(), lock(growing.class::<Derived>()), &["`assumed_version = 1`"]);

    class! { "meaning.Size" 2 #[save(assumed_version = 1)] #[serde(transparent)] struct Sure(u8); }
    class! { "meaning.Wrap" 1 #[serde(transparent)] struct SureWrap(Sure); }
    class! { "c" 1 struct Done { size: SureWrap } }
    let done = builder()
        .class::<Done>()
        .class::<Sure>()
        .migration(Migration::new(|old: Was| Sure(old.0 + 1)));
    patch(shipped(), lock(done.clone())).unwrap();
    crate::check(done, Old { size: OldWrap(Was(1)) }, Done { size: SureWrap(Sure(2)) }, "1>2");
}
