use std::collections::BTreeMap;

use pulse_migrate::__private::Rule;
use pulse_migrate::{DataErrorKind, Migration, Value};

use crate::{builder, check, class, plain, reload};

fn rule(from: u32, drops: &[&str], renames: &[(&str, &str)], sets: &[(&str, Value)]) -> Migration {
    rule_for("c", from, drops, renames, sets)
}

pub(crate) fn rule_for(
    class: &str,
    from: u32,
    drops: &[&str],
    renames: &[(&str, &str)],
    sets: &[(&str, Value)],
) -> Migration {
    let rule = Rule {
        drops: drops.iter().map(|path| (*path).into()).collect(),
        renames: renames.iter().map(|(old, new)| ((*old).into(), (*new).into())).collect(),
        sets: sets.iter().map(|(path, value)| ((*path).into(), value.clone())).collect(),
    };
    rule.between((class.into(), from), (class.into(), from + 1))
}

#[test]
fn a_rule_drops_renames_at_once_and_sets() {
    plain! {
        struct Audio { music: f32, effects: f32 }
        struct Video { gamma: u8 }
        enum Mode { Easy, Hard }
    }
    class! { "c" 1 struct Old { volume: f32, cheats: bool, a: u8, b: u8, video: Video } }
    class! { "c" 2 struct New { audio: Audio, a: u8, b: u8, gamma: u8, mode: Option<Mode>, exact: f64 } }
    let renames = [("volume", "audio.music"), ("a", "b"), ("b", "a"), ("video.gamma", "gamma")];
    let sets = [("audio.effects", 0.1.into()), ("mode", "Hard".into()), ("exact", 0.1.into())];
    let old = Old { volume: 0.8, cheats: true, a: 1, b: 2, video: Video { gamma: 3 } };
    let new = New {
        audio: Audio { music: 0.8, effects: 0.1 },
        a: 2,
        b: 1,
        gamma: 3,
        mode: Some(Mode::Hard),
        exact: 0.1,
    };
    let builder = builder().migration(rule(1, &["cheats"], &renames, &sets));
    check(builder, old, new, "1>2 -cheats +audio.effects +exact +mode");
}

#[test]
fn a_path_goes_through_lists_maps_and_options() {
    plain! {
        struct Was { w: u8 }
        struct Is { weight: u8, price: f32 }
    }
    class! { "c" 1 struct Old { items: Vec<Option<Was>>, shelf: BTreeMap<String, Was> } }
    class! { "c" 3 struct New { goods: Vec<Option<Is>>, shelf: BTreeMap<String, Is> } }
    let renames = [("items.w", "items.weight"), ("shelf.w", "shelf.weight")];
    let sets = [("items.price", 0.1.into()), ("shelf.price", 2.into())];
    let both = builder().migration(rule(1, &[], &renames, &sets)).migration(rule(
        2,
        &[],
        &[("items", "goods")],
        &[],
    ));
    let old =
        Old { items: vec![None, Some(Was { w: 1 })], shelf: [("top".into(), Was { w: 2 })].into() };
    let goods = vec![None, Some(Is { weight: 1, price: 0.1 })];
    let new = New { goods, shelf: [("top".into(), Is { weight: 2, price: 2.0 })].into() };
    check(both, old, new, "1>2 2>3 +items.price +shelf.price");
}

#[test]
fn a_rule_never_overwrites_by_renaming_and_a_typo_is_a_mismatch() {
    class! { "c" 1 struct Old { a: u8, b: u8 } }
    class! { "c" 2 struct New { b: u8 } }
    let error =
        |rule| reload::<_, New>(builder().migration(rule), &Old { a: 1, b: 2 }).unwrap_err();
    assert_eq!(error(rule(1, &[], &[("a", "b")], &[])).kind(), DataErrorKind::MigrationFailed);
    let typo = error(rule(1, &["aa"], &[], &[]));
    assert_eq!((typo.kind(), &*typo.path()), (DataErrorKind::UnknownField, "a"));
    assert!(typo.to_string().contains("the migration from `c` version 1"), "{typo}");
}

#[test]
fn a_path_goes_through_a_map_whatever_its_keys_and_items() {
    plain! {
        struct Was { w: u8, rust: u8 }
        struct Is { weight: u8, price: u8 }
        enum Slot<T> { Full(T) }
        struct Maps<T> {
            plain: BTreeMap<String, T>,
            lists: BTreeMap<String, Vec<T>>,
            options: BTreeMap<u8, Option<T>>,
            enums: BTreeMap<String, Slot<T>>,
            maps: BTreeMap<String, BTreeMap<String, T>>,
        }
    }
    fn maps<T: Clone>(item: T) -> Maps<T> {
        let plain = BTreeMap::from(["w", "rust", "price"].map(|key| (key.into(), item.clone())));
        Maps {
            lists: [("a".into(), vec![item.clone()])].into(),
            options: [(1, None), (2, Some(item.clone()))].into(),
            enums: [("a".into(), Slot::Full(item))].into(),
            maps: [("a".into(), plain.clone())].into(),
            plain,
        }
    }
    class! { "c" 1 struct Old { all: Maps<Was>, #[serde(flatten)] rest: BTreeMap<String, u8> } }
    class! { "c" 3 struct New { every: Maps<Is>, #[serde(flatten)] rest: BTreeMap<String, u8> } }
    let [rust, w, weight, price] = ["rust", "w", "weight", "price"].map(|field| {
        ["plain", "lists", "options", "enums.Full", "maps"].map(|map| format!("all.{map}.{field}"))
    });
    let drops = rust.each_ref().map(String::as_str);
    let renames = Vec::from_iter(w.iter().zip(&weight).map(|(old, new)| (&**old, &**new)));
    let sets = price.each_ref().map(|path| (&**path, Value::from(7)));
    let later = rule(2, &[], &[("all", "every")], &[]);
    let both = builder().migration(rule(1, &drops, &renames, &sets)).migration(later);
    let old = Old { all: maps(Was { w: 1, rust: 2 }), rest: [].into() };
    let new = New { every: maps(Is { weight: 1, price: 7 }), rest: [].into() };
    assert_eq!(reload::<_, New>(both, &old).unwrap().0, new);
}

#[test]
fn a_path_names_the_fields_of_a_flattened_struct_and_the_keys_of_a_map_of_plain_values() {
    plain! {
        struct Video { gamma: u8 }
        struct Rest { video: Video }
    }
    class! { "c" 1 struct Old { #[serde(flatten)] rest: Rest } }
    class! { "c" 2 struct New { volume: u8, #[serde(flatten)] rest: Rest } }
    let rest = Rest { video: Video { gamma: 1 } };
    let set = builder().migration(rule(1, &[], &[], &[("volume", 3.into())]));
    check(set, Old { rest: rest.clone() }, New { volume: 3, rest }, "1>2 +volume");

    class! { "c" 1 struct OldPurse { coins: BTreeMap<String, u8> } }
    class! { "c" 2 struct Purse { coins: BTreeMap<String, u8> } }
    let set = builder().migration(rule(1, &[], &[], &[("coins.gold", 3.into())]));
    let new = Purse { coins: [("gold".into(), 3)].into() };
    check(set, OldPurse { coins: [].into() }, new, "1>2 +coins.gold");
}

#[test]
fn a_path_stops_at_an_option_or_list_that_was_skipped() {
    plain! {
        struct Was { nick: Option<String> }
        struct Is { name: Option<String>, age: u8 }
        #[serde(bound(deserialize = "T: serde::Deserialize<'de>"))]
        struct Owner<T> {
            #[serde(skip_serializing_if = "Option::is_none")]
            pet: Option<T>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            herd: Vec<T>,
        }
    }
    fn owners<T: Clone>(pet: T) -> Vec<Owner<T>> {
        vec![Owner { pet: None, herd: vec![] }, Owner { pet: Some(pet.clone()), herd: vec![pet] }]
    }
    class! { "c" 1 struct Old(Vec<Owner<Was>>); }
    class! { "c" 2 struct New(Vec<Owner<Is>>); }
    let renames = [("pet.nick", "pet.name"), ("herd.nick", "herd.name")];
    let rule = rule(1, &[], &renames, &[("pet.age", 4.into()), ("herd.age", 4.into())]);
    let old = Old(owners(Was { nick: Some("Rex".into()) }));
    let new = New(owners(Is { name: Some("Rex".into()), age: 4 }));
    check(builder().migration(rule), old, new, "1>2 +herd.age +pet.age");
}

#[test]
fn a_rename_fills_a_new_option() {
    plain! { struct Audio { music: u8, effects: u8 } }
    class! { "c" 1 struct Old { volume: u8 } }
    class! { "c" 2 struct New { audio: Option<Audio> } }
    let rule = rule(1, &[], &[("volume", "audio.music")], &[("audio.effects", 2.into())]);
    let new = New { audio: Some(Audio { music: 1, effects: 2 }) };
    check(builder().migration(rule), Old { volume: 1 }, new, "1>2 +audio.effects");
}

#[test]
fn a_set_that_could_do_nothing_is_an_error() {
    plain! { enum Lock { Open, Pins(u8) } }
    class! { "c" 1 struct Old { lock: Lock, place: [f32; 3] } }
    class! { "c" 2 struct New { lock: Lock, place: [f32; 3] } }
    for lock in [Lock::Open, Lock::Pins(1)] {
        let old = Old { lock, place: [0.0; 3] };
        for path in ["lock.Pins", "place.y"] {
            let set = builder().migration(rule(1, &[], &[], &[(path, 4.into())]));
            let error = reload::<_, New>(set, &old).unwrap_err().to_string();
            assert!(error.contains(&format!("`{path}` cannot be set")), "{error}");
        }
    }
}

#[test]
fn a_name_that_may_be_a_key_or_a_field_of_a_hidden_map_is_an_error() {
    plain! {
        struct Was { rust: u8 }
        struct Is {}
        struct Rest<T> { shelf: BTreeMap<String, T> }
    }
    class! { "c" 1 struct Old { #[serde(flatten)] rest: Rest<Was> } }
    class! { "c" 2 struct New { #[serde(flatten)] rest: Rest<Is> } }
    let dropping = || builder().migration(rule(1, &["shelf.rust"], &[], &[]));
    let old = |key: &str| Old { rest: Rest { shelf: [(key.into(), Was { rust: 1 })].into() } };
    let new = New { rest: Rest { shelf: [("top".into(), Is {})].into() } };
    check(dropping(), old("top"), new, "1>2 -shelf.rust");
    let error = reload::<_, New>(dropping(), &old("rust")).unwrap_err().to_string();
    assert!(error.contains("`shelf.rust` could mean a key"), "{error}");
}
