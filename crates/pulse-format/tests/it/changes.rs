use pulse_format::{DataError, DataErrorKind, SaveData};

use crate::{class, plain, reload};

#[track_caller]
pub(crate) fn mismatch<A: SaveData, B: SaveData + std::fmt::Debug>(
    saved: &A,
    kind: DataErrorKind,
    path: &str,
) -> DataError {
    let error = reload::<A, B>(saved).unwrap_err();
    assert_eq!((error.kind(), error.path().as_str()), (kind, path), "{error}");
    assert_eq!(error.class().unwrap(), A::CLASS);
    error
}

#[test]
fn two_fields_that_swap_places_keep_their_values() {
    class! { "c" 1 struct Old { gold: u32, gems: u32 } }
    class! { "c" 1 struct New { gems: u32, gold: u32 } }
    assert_eq!(reload::<_, New>(&Old { gold: 1, gems: 2 }).unwrap(), New { gems: 2, gold: 1 });
}

#[test]
fn variants_keep_their_meaning_when_moved_added_or_aliased() {
    plain! {
        enum Was { Calm, Angry(u8), Asleep { hours: u8 } }
        enum Is { Asleep { hours: u8 }, Hungry, #[serde(alias = "Angry")] Furious(u8), Calm }
    }
    class! { "c" 1 struct Old(Vec<Was>); }
    class! { "c" 1 struct New(Vec<Is>); }
    let loaded: New =
        reload(&Old(vec![Was::Calm, Was::Angry(3), Was::Asleep { hours: 8 }])).unwrap();
    assert_eq!(loaded.0, [Is::Calm, Is::Furious(3), Is::Asleep { hours: 8 }]);
}

#[test]
fn optional_defaulted_and_aliased_fields_load() {
    class! { "c" 1 struct Old { hp: u32, level: u8 } }
    class! { "c" 1
        struct New {
            title: Option<String>,
            #[serde(alias = "hp")]
            health: u32,
            #[serde(default)]
            mana: u32,
            level: Option<u8>,
        }
    }
    let loaded: New = reload(&Old { hp: 9, level: 2 }).unwrap();
    assert_eq!(loaded, New { title: None, health: 9, mana: 0, level: Some(2) });
}

#[test]
fn an_alias_cannot_hide_a_dropped_field() {
    class! { "c" 1 struct Old { a: u32, b: u32 } }
    class! { "c" 1 struct New { #[serde(alias = "a")] b: u32 } }
    assert!(reload::<_, New>(&Old { a: 1, b: 2 }).is_err());
}

#[test]
fn numbers_widen_without_loss() {
    class! { "c" 1 struct Old(u8, i16, u32, f32, u32, u64); }
    class! { "c" 1 struct New(u64, i128, i64, f64, f64, u8); }
    let loaded: New = reload(&Old(200, -300, u32::MAX, 0.1, u32::MAX, 7)).unwrap();
    assert_eq!(loaded, New(200, -300, u32::MAX.into(), 0.1f32.into(), u32::MAX.into(), 7));
}

#[test]
fn a_number_is_never_truncated_or_rounded() {
    class! { "c" 1 struct Int { x: i64 } }
    class! { "c" 1 struct Byte { x: u8 } }
    class! { "c" 1 struct Wide { x: f64 } }
    class! { "c" 1 struct Narrow { x: f32 } }
    let kind = DataErrorKind::DoesNotFit;
    mismatch::<_, Byte>(&Int { x: 256 }, kind, "x");
    mismatch::<_, Byte>(&Int { x: -1 }, kind, "x");
    mismatch::<_, Narrow>(&Int { x: (1 << 24) + 1 }, kind, "x");
    mismatch::<_, Wide>(&Int { x: i64::MAX }, kind, "x");
    mismatch::<_, Narrow>(&Wide { x: 0.1 }, kind, "x");
    mismatch::<_, Int>(&Wide { x: 1.5 }, kind, "x");
    mismatch::<_, Int>(&Wide { x: f64::NAN }, kind, "x");
}

#[test]
fn a_mismatch_gives_class_path_and_fix() {
    plain! {
        struct Was { weight: u32, colour: u8 }
        struct Dropped { weight: u32 }
        struct Added { weight: u32, colour: u8, price: u32 }
        struct Retyped { weight: String, colour: u8 }
    }
    class! { "game.Bag" 1 struct Old { items: Vec<Option<Was>> } }
    class! { "game.Bag" 1 struct A { items: Vec<Option<Dropped>> } }
    class! { "game.Bag" 1 struct B { items: Vec<Option<Added>> } }
    class! { "game.Bag" 1 struct C { items: Vec<Option<Retyped>> } }
    let saved = Old { items: vec![None, Some(Was { weight: 1, colour: 2 })] };
    mismatch::<_, A>(&saved, DataErrorKind::UnknownField, "items[1].colour");
    mismatch::<_, C>(&saved, DataErrorKind::DoesNotFit, "items[1].weight");
    let text = mismatch::<_, B>(&saved, DataErrorKind::MissingField, "items[1].price").to_string();
    assert!(text.starts_with("cannot load `game.Bag` version 1 at `items[1].price`"), "{text}");
    assert!(text.contains("#[serde(default)]"), "{text}");
}

#[test]
fn a_removed_variant_is_a_mismatch_only_where_it_was_stored() {
    class! { "c" 1 enum Old { Kept, Removed } }
    class! { "c" 1 enum New { Kept } }
    assert_eq!(reload::<_, New>(&Old::Kept).unwrap(), New::Kept);
    mismatch::<_, New>(&Old::Removed, DataErrorKind::UnknownVariant, "");
}

#[test]
fn values_without_names_are_never_matched_to_names_or_cut_short() {
    class! { "c" 1 struct Named { a: u8, b: u8 } }
    class! { "c" 1 struct Two(u8, u8); }
    class! { "c" 1 struct Three(u8, u8, u8); }
    class! { "c" 1 struct Numbered(std::collections::BTreeMap<u8, u8>); }
    let kind = DataErrorKind::DoesNotFit;
    mismatch::<_, Named>(&Two(1, 2), kind, "");
    mismatch::<_, Two>(&Named { a: 1, b: 2 }, kind, "");
    mismatch::<_, Two>(&Three(1, 2, 3), kind, "");
    mismatch::<_, Three>(&Two(1, 2), kind, "");
    mismatch::<_, Named>(&Numbered([(0, 1), (1, 2)].into()), kind, "");
}

#[test]
fn another_class_or_version_is_refused() {
    class! { "c" 2 struct Saved(u8); }
    class! { "d" 2 struct Other(u8); }
    class! { "c" 1 struct Older(u8); }
    class! { "c" 3 struct Newer(u8); }
    mismatch::<_, Other>(&Saved(1), DataErrorKind::ClassDiffers, "");
    mismatch::<_, Older>(&Saved(1), DataErrorKind::TooNew, "");
    mismatch::<_, Newer>(&Saved(1), DataErrorKind::OlderVersion, "");
}

#[test]
fn the_version_of_a_nested_class_is_checked_even_when_its_shape_is_the_same() {
    class! { "game.Item" 1 struct Kilograms { weight: f32 } }
    class! { "game.Item" 2 struct Grams { weight: f32 } }
    class! { "c" 1 struct Old { items: Vec<Option<Box<Kilograms>>> } }
    class! { "c" 1 struct New { items: Vec<Option<Box<Grams>>> } }
    let old = Old { items: vec![None, Some(Kilograms { weight: 2.0 }.into())] };
    let new = New { items: vec![Some(Grams { weight: 2000.0 }.into())] };

    let error = mismatch::<_, New>(&old, DataErrorKind::OlderVersion, "items[1]");
    assert!(error.to_string().contains("`game.Item` version 1"), "{error}");
    mismatch::<_, Old>(&new, DataErrorKind::TooNew, "items[0]");
    assert_eq!(reload::<_, Old>(&old).unwrap(), old);
    assert_eq!(reload::<_, New>(&new).unwrap(), new);
    assert_eq!(reload::<_, New>(&Old { items: vec![None] }).unwrap().items, [None]);
}

#[test]
fn the_version_of_a_transparent_nested_class_is_checked() {
    class! { "game.Weight" 1 #[serde(transparent)] struct Kilograms(f32); }
    class! { "game.Weight" 2 #[serde(transparent)] struct Grams(f32); }
    class! { "c" 1 struct Old { a: Option<Kilograms>, b: Vec<Kilograms> } }
    class! { "c" 1 struct New { a: Option<Grams>, b: Vec<Grams> } }
    let kind = DataErrorKind::OlderVersion;
    mismatch::<_, New>(&Old { a: Some(Kilograms(1.0)), b: vec![] }, kind, "a");
    mismatch::<_, New>(&Old { a: None, b: vec![Kilograms(1.0)] }, kind, "b[0]");
}

#[test]
fn a_wrapper_with_the_class_of_the_type_in_it_reads_what_it_has_written() {
    class! { "game.Wrapped" 2 struct Inner { gold: u32 } }

    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    #[serde(transparent)]
    struct Wrapper(Inner);

    impl SaveData for Wrapper {
        const CLASS: &'static str = Inner::CLASS;
        const VERSION: u32 = Inner::VERSION;
    }

    let wrapper = Wrapper(Inner { gold: 900 });
    assert_eq!(reload::<_, Wrapper>(&wrapper).unwrap(), wrapper);
    assert_eq!(reload::<_, Wrapper>(&wrapper.0).unwrap(), wrapper);
}
