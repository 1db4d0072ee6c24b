use std::collections::BTreeMap;

use pulse_migrate::{DataErrorKind, Migration, Value};

use crate::{FALLBACKS, builder, check, class, lenient, plain, reload, saved};

class! { "nested.Item" 1 struct Kilos { weight: u32 } }
class! { "nested.Item" 2 struct Grams { weight: u32 } }
class! { "nested.Bag" 1 struct OldBag { items: Vec<Kilos> } }
class! { "nested.Bag" 1 struct Bag { items: Vec<Grams> } }
class! { "nested.Size" 1 #[serde(transparent)] struct WasSize(u8); }
class! { "nested.Size" 2 #[serde(transparent)] struct Size(u8); }

fn typed() -> Migration {
    Migration::new(|old: Kilos| Grams { weight: old.weight * 1000 })
}

fn untyped() -> Migration {
    Migration::over_value(("nested.Item", 1), ("nested.Item", 2), |item| {
        let weight = item.get_mut("weight").ok_or("no weight")?;
        *weight = Value::from(weight.to::<u32>()? * 1000);
        Ok(())
    })
}

fn grow() -> Migration {
    Migration::new(|old: WasSize| Size(old.0 + 1))
}

fn old_bag() -> OldBag {
    OldBag { items: vec![Kilos { weight: 1 }, Kilos { weight: 2 }] }
}

fn grams() -> Vec<Grams> {
    vec![Grams { weight: 1000 }, Grams { weight: 2000 }]
}

#[test]
fn every_item_is_converted_wherever_it_is_held() {
    plain! {
        enum Hand<T> { Empty, One(T), Named { item: T } }
        struct Places<T> { one: T, boxed: Option<Box<T>>, none: Option<T>, map: BTreeMap<u8, (u8, T)>, hands: Vec<Hand<T>>, last: u8 }
    }
    fn places<T>(item: impl Fn(u32) -> T) -> Places<T> {
        let hands = vec![Hand::Empty, Hand::One(item(4)), Hand::Named { item: item(5) }];
        Places {
            one: item(1),
            boxed: Some(item(2).into()),
            none: None,
            map: [(7, (8, item(3)))].into(),
            hands,
            last: 9,
        }
    }
    class! { "c" 1 struct Old(Places<Kilos>); }
    class! { "c" 1 struct New(Places<Grams>); }
    for (migration, fallback) in [typed(), untyped()].iter().flat_map(|m| FALLBACKS.map(|f| (m, f)))
    {
        let builder = builder().migration(migration.clone()).fallback(fallback);
        let new = New(places(|weight| Grams { weight: weight * 1000 }));
        check(builder.clone(), Old(places(|weight| Kilos { weight })), new.clone(), "1>2");
        check(builder, new.clone(), new, "");
    }
}

#[test]
fn a_nested_class_with_no_migration_is_a_mismatch_and_a_newer_one_is_refused() {
    let error = reload::<_, Bag>(builder(), &old_bag()).unwrap_err();
    assert_eq!((error.kind(), &*error.path()), (DataErrorKind::OlderVersion, "items[0]"));
    assert!(error.to_string().contains("fn grams_v1_to_v2(old: GramsV1) -> Grams"), "{error}");
    check(lenient(), old_bag(), Bag { items: vec![Grams { weight: 1 }, Grams { weight: 2 }] }, "~");
    for fallback in FALLBACKS {
        let error = reload::<_, OldBag>(builder().fallback(fallback), &Bag { items: grams() });
        assert_eq!(error.unwrap_err().kind(), DataErrorKind::TooNew);
    }
}

#[test]
fn holder_and_item_migrate_in_one_load_and_each_only_once() {
    class! { "nested.Bag" 2 struct Mid { items: Vec<Grams> } }
    class! { "nested.Bag" 2 struct StaleMid { items: Vec<Kilos> } }
    class! { "nested.Bag" 3 struct New { items: Vec<Grams> } }
    let same =
        |from| Migration::over_value(("nested.Bag", from), ("nested.Bag", from + 1), |_| Ok(()));
    let firsts = [
        same(1),
        Migration::new(|old: Bag| Mid { items: old.items }),
        Migration::new(|old: OldBag| StaleMid { items: old.items }),
    ];
    for first in firsts {
        for second in [same(2), Migration::new(|old: Mid| New { items: old.items })] {
            let all = builder().migration(typed()).migration(first.clone()).migration(second);
            check(all, old_bag(), New { items: grams() }, "1>2 2>3 1>2");
        }
    }
}

#[test]
fn items_are_converted_when_their_holder_is_reinterpreted() {
    class! { "nested.Bag" 1 struct New { items: Vec<Grams>, gold: u8 } }
    for migration in [typed(), untyped()] {
        check(
            lenient().migration(migration),
            old_bag(),
            New { items: grams(), gold: 0 },
            "1>2 ~ +gold",
        );
    }
}

#[test]
fn a_nested_class_follows_redirects_and_migrations_between_classes() {
    class! { "nested.Goods" 2 struct Renamed { weight: u32 } }
    class! { "nested.Bag" 1 struct RenamedBag { items: Vec<Renamed> } }
    let old = RenamedBag { items: vec![Renamed { weight: 5 }] };
    let renamed = builder().redirect("nested.Goods", "nested.Item").migration(typed());
    check(renamed, old, Bag { items: vec![Grams { weight: 5 }] }, "nested.Goods>nested.Item");

    class! { "nested.Parcel" 1 struct Parcel { weight: u32 } }
    class! { "nested.Bag" 1 struct Parcels { items: Vec<Parcel> } }
    let wrapped =
        builder().migration(Migration::new(|old: Kilos| Parcel { weight: old.weight + 10 }));
    check(
        wrapped,
        old_bag(),
        Parcels { items: vec![Parcel { weight: 11 }, Parcel { weight: 12 }] },
        "1>1",
    );
}

#[test]
fn every_kind_of_type_can_be_a_nested_class() {
    class! { "nested.Mood" 1 enum WasMood { Angry { level: u8 } } }
    class! { "nested.Mood" 2 enum Mood { Angry { level: u8 } } }
    class! { "nested.Pair" 1 struct WasPair(Option<u8>); }
    class! { "nested.Pair" 2 struct Pair(u8, u8); }
    class! { "c" 1 struct Old(WasMood, WasSize, Option<WasSize>, WasSize, WasPair); }
    class! { "c" 1 struct New(Mood, Size, Option<Size>, Option<Size>, Pair); }
    let all = builder()
        .migration(Migration::new(|WasMood::Angry { level }| Mood::Angry { level: level + 1 }))
        .migration(grow())
        .migration(Migration::new(|old: WasPair| Pair(old.0.unwrap_or(7), 8)));
    let old =
        Old(WasMood::Angry { level: 1 }, WasSize(2), Some(WasSize(3)), WasSize(4), WasPair(None));
    let new = New(Mood::Angry { level: 2 }, Size(3), Some(Size(4)), Some(Size(5)), Pair(7, 8));
    check(all, old, new, "1>2 1>2 1>2");
}

#[test]
fn a_class_that_holds_itself_is_converted_at_every_level() {
    class! { "nested.Tree" 1 struct Old { size: u32, kids: Vec<Old> } }
    class! { "nested.Tree" 2 struct New { size: u32, kids: Vec<New> } }
    let grow = Migration::over_value(("nested.Tree", 1), ("nested.Tree", 2), |tree| {
        let size = tree.get_mut("size").ok_or("no size")?;
        *size = Value::from(size.to::<u32>()? + 10);
        Ok(())
    });
    let old =
        (1..50).fold(Old { size: 0, kids: vec![] }, |kid, size| Old { size, kids: vec![kid] });
    let new =
        (11..60).fold(New { size: 10, kids: vec![] }, |kid, size| New { size, kids: vec![kid] });
    check(builder().migration(grow), old, new, "1>2");
}

#[test]
fn a_migration_beside_a_flattened_struct_hides_no_dropped_field() {
    plain! {
        struct Both { a: u8, b: u8 }
        struct One { a: u8 }
    }
    class! { "c" 1 struct Old { item: Kilos, #[serde(flatten)] rest: Both } }
    class! { "c" 1 struct Same { item: Grams, #[serde(flatten)] rest: Both } }
    class! { "c" 1 struct Less { item: Grams, #[serde(flatten)] rest: One } }
    let old = Old { item: Kilos { weight: 2 }, rest: Both { a: 1, b: 2 } };
    let item = Grams { weight: 2000 };
    check(
        builder().migration(typed()),
        old.clone(),
        Same { item: item.clone(), rest: Both { a: 1, b: 2 } },
        "1>2",
    );
    let error = reload::<_, Less>(builder().migration(typed()), &old).unwrap_err();
    assert_eq!((error.kind(), &*error.path()), (DataErrorKind::UnknownField, "b"));
    check(lenient().migration(typed()), old, Less { item, rest: One { a: 1 } }, "1>2 ~ -b");
}

#[test]
fn items_under_an_adjacent_tag_are_converted_also_when_reinterpreting() {
    plain! {
        #[serde(tag = "t", content = "c")]
        enum Hand<T> { One(T), Named { item: T } }
    }
    class! { "c" 1 struct Old { hands: Vec<Hand<Kilos>> } }
    class! { "c" 2 struct New { hands: Vec<Hand<Grams>> } }
    let old = Old {
        hands: vec![Hand::One(Kilos { weight: 1 }), Hand::Named { item: Kilos { weight: 2 } }],
    };
    let hands =
        vec![Hand::One(Grams { weight: 1000 }), Hand::Named { item: Grams { weight: 2000 } }];
    check(lenient().migration(typed()), old, New { hands }, "1>2 ~");
}

#[test]
fn items_that_a_typed_migration_gives_keep_their_version_in_an_irregular_holder() {
    plain! {
        struct One { a: u8 }
        #[serde(tag = "t", content = "c")]
        enum Hand { Full(Vec<Grams>) }
    }
    class! { "nested.Bag" 2 struct Mid { items: Vec<Grams>, #[serde(flatten)] rest: One } }
    class! { "nested.Bag" 2 struct StaleMid { items: Vec<Kilos>, #[serde(flatten)] rest: One } }
    class! { "nested.Bag" 3 struct New { items: Vec<Grams>, #[serde(flatten)] rest: One } }
    class! { "nested.Bag" 2 struct MidHeld(Hand); }
    class! { "nested.Bag" 3 struct NewHeld(Hand); }
    let after = |first: Migration| {
        let same = Migration::over_value(("nested.Bag", 2), ("nested.Bag", 3), |_| Ok(()));
        builder().migration(typed()).migration(first).migration(same)
    };
    for first in [
        Migration::new(|old: Bag| Mid { items: old.items, rest: One { a: 1 } }),
        Migration::new(|old: OldBag| StaleMid { items: old.items, rest: One { a: 1 } }),
    ] {
        check(after(first), old_bag(), New { items: grams(), rest: One { a: 1 } }, "1>2 2>3 1>2");
    }
    let held = after(Migration::new(|old: Bag| MidHeld(Hand::Full(old.items))));
    check(held, old_bag(), NewHeld(Hand::Full(grams())), "1>2 2>3 1>2");
}

#[test]
fn a_class_directly_inside_a_newtype_is_converted() {
    class! { "nested.Tagged" 1 #[serde(tag = "t")] enum WasTagged { A { size: u8 } } }
    class! { "nested.Tagged" 2 #[serde(tag = "t")] enum Tagged { A { size: u8 } } }
    plain! { struct Equipped<T>(T); }
    class! { "c" 1 struct Old(WasSize); }
    class! { "c" 1 struct New(Size); }
    class! { "c" 1 struct OldMany(Vec<Equipped<Equipped<WasTagged>>>, Equipped<Kilos>); }
    class! { "c" 1 struct NewMany(Vec<Equipped<Equipped<Tagged>>>, Equipped<Grams>); }
    class! { "c" 2 struct Later(Size); }
    let all = builder()
        .migration(grow())
        .migration(typed())
        .migration(Migration::new(|WasTagged::A { size }| Tagged::A { size: size + 1 }));
    check(all.clone(), Old(WasSize(2)), New(Size(3)), "1>2");
    check(all.clone(), New(Size(3)), New(Size(3)), "");
    let old = vec![Equipped(Equipped(WasTagged::A { size: 1 })); 2];
    let new = vec![Equipped(Equipped(Tagged::A { size: 2 })); 2];
    let old = OldMany(old, Equipped(Kilos { weight: 1 }));
    check(all, old, NewMany(new, Equipped(Grams { weight: 1000 })), "1>2 1>2");
    check(lenient().migration(grow()), Old(WasSize(2)), Later(Size(3)), "1>2 ~");

    let error = saved(&Old(WasSize(2))).get::<New>("key").unwrap_err();
    assert_eq!(error.kind(), DataErrorKind::OlderVersion);
}

#[test]
fn a_transparent_class_over_an_option_is_converted() {
    class! { "nested.Maybe" 1 #[serde(transparent)] struct Was(Option<u8>); }
    class! { "nested.Maybe" 2 #[serde(transparent)] struct Is(Option<u8>); }
    class! { "c" 1 struct Old(Was, Box<Was>, Option<Was>, Option<Was>); }
    class! { "c" 1 struct New(Is, Box<Is>, Option<Is>, Option<Is>); }
    class! { "c" 2 struct Later(Is, Box<Is>, Option<Is>, Option<Is>); }
    let fill = || Migration::new(|old: Was| Is(Some(old.0.map_or(9, |size| size + 1))));
    let old = Old(Was(Some(1)), Was(None).into(), Some(Was(Some(3))), None);
    let new = New(Is(Some(2)), Is(Some(9)).into(), Some(Is(Some(4))), None);
    check(builder().migration(fill()), old.clone(), new.clone(), "1>2");
    check(builder().migration(fill()), new.clone(), new.clone(), "");
    check(lenient().migration(fill()), old, Later(new.0, new.1, new.2, new.3), "1>2 ~");
}

plain! {
    struct Part<T> { item: T }
    #[serde(tag = "t")]
    enum Held<T> { Empty, Many { items: Vec<T> } }
}
class! { "c" 1 struct OldFlat { #[serde(flatten)] part: Part<Kilos> } }
class! { "c" 1 struct Flat { #[serde(flatten)] part: Part<Grams> } }

#[test]
fn a_class_that_moves_out_of_flatten_or_a_tag_keeps_its_version() {
    class! { "c" 1 struct Plain { item: Grams } }
    class! { "c" 1 struct Tagged(Held<Grams>); }
    class! { "c" 1 struct Untagged { t: String, items: Vec<Grams> } }
    let (all, item) = (builder().migration(typed()), Grams { weight: 2000 });
    let plain = Plain { item: item.clone() };
    check(all.clone(), Flat { part: Part { item } }, plain.clone(), "");
    check(all.clone(), OldFlat { part: Part { item: Kilos { weight: 2 } } }, plain, "1>2");
    let untagged = Untagged { t: "Many".into(), items: grams() };
    check(all, Tagged(Held::Many { items: grams() }), untagged, "");
}

#[test]
fn an_old_class_that_serde_hides_is_converted_once_by_itself_or_by_its_holder() {
    let old = OldFlat { part: Part { item: Kilos { weight: 2 } } };
    let part = Part { item: Grams { weight: 2000 } };
    check(builder().migration(typed()), old.clone(), Flat { part: part.clone() }, "1>2");
    assert_eq!(saved(&old).get::<Flat>("key").unwrap_err().kind(), DataErrorKind::OlderVersion);
    let newer = saved(&Flat { part: part.clone() }).get::<OldFlat>("key");
    assert_eq!(newer.unwrap_err().kind(), DataErrorKind::TooNew);

    class! { "c" 2 struct Raised { #[serde(flatten)] part: Part<Grams> } }
    class! { "outer" 1 struct OldOuter(OldFlat, Held<u8>); }
    class! { "outer" 1 struct Outer(Raised, Held<u8>); }
    let by_type = Migration::new(|old: OldFlat| Raised {
        part: Part { item: Grams { weight: old.part.item.weight * 1000 } },
    });
    let by_value = Migration::over_value(("c", 1), ("c", 2), |flat| {
        *flat.get_mut("item").ok_or("no item")? = Value::of(&Grams { weight: 2000 })?;
        Ok(())
    });
    for migration in [by_type, by_value] {
        let (all, new) = (builder().migration(typed()).migration(migration), part.clone());
        let new = Raised { part: new };
        check(all.clone(), old.clone(), new.clone(), "1>2");
        check(all, OldOuter(old.clone(), Held::Empty), Outer(new, Held::Empty), "1>2");
    }
}

#[test]
fn hidden_and_visible_values_are_converted_and_defaults_are_not() {
    fn spare() -> Grams {
        Grams { weight: 5 }
    }
    class! { "c" 1 struct Old { item: Kilos, held: Held<Kilos> } }
    class! { "c" 1 struct New { item: Grams, held: Held<Grams>, #[serde(default = "spare")] spare: Grams } }
    let (all, old) = (builder().migration(typed()), |held| Old { item: Kilos { weight: 1 }, held });
    let new = New { item: Grams { weight: 1000 }, held: Held::Empty, spare: spare() };
    check(all.clone(), old(Held::Empty), new.clone(), "1>2");
    let new = New { held: Held::Many { items: grams() }, ..new };
    check(all, old(Held::Many { items: old_bag().items }), new, "1>2");
}
