use std::collections::BTreeMap;
use std::num::NonZeroU8;

use crate::{check, class, lenient, plain};

fn seven() -> u8 {
    7
}

#[test]
fn the_rest_comes_from_default_then_serde_then_zero() {
    class! { "c" 1 struct Old { kept: u8 } }
    class! { "c" 2 struct WithDefault { kept: u8, lives: u8, #[serde(default = "seven")] luck: u8 } }
    impl Default for WithDefault {
        fn default() -> Self {
            Self { kept: 0, lives: 3, luck: 4 }
        }
    }
    check(lenient(), Old { kept: 1 }, WithDefault { kept: 1, lives: 3, luck: 4 }, "~ +lives +luck");

    plain! {
        struct Inner { name: String, #[serde(default = "seven")] luck: u8 }
        enum Chain { Link(Box<Chain>), End }
    }
    class! { "c" 2
        struct Bare {
            kept: u8,
            #[serde(default = "seven")]
            luck: u8,
            inner: Inner,
            rest: (f32, Vec<u8>, NonZeroU8, uuid::Uuid, Chain),
            held: WithDefault,
        }
    }
    let inner = Inner { name: String::new(), luck: 7 };
    let rest = (0.0, vec![], NonZeroU8::MIN, uuid::Uuid::nil(), Chain::End);
    let bare = Bare { kept: 1, luck: 7, inner, rest, held: WithDefault::default() };
    check(lenient(), Old { kept: 1 }, bare, "~ +held +inner +luck +rest");
}

#[test]
fn names_are_matched_at_any_depth() {
    plain! {
        enum WasItem { Sword { edge: u8, rust: u8 }, Wand }
        enum Item { Sword { #[serde(alias = "edge")] sharp: u16, name: String } }
    }
    class! { "c" 1 struct Old { bags: BTreeMap<u8, Vec<WasItem>>, best: Option<WasItem>, gold: Option<u8> } }
    class! { "c" 1 struct New { bags: BTreeMap<u8, Vec<Item>>, best: Option<Item>, gold: u8 } }
    let bags = [(1, vec![WasItem::Wand, WasItem::Sword { edge: 5, rust: 6 }])].into();
    let old = Old { bags, best: Some(WasItem::Wand), gold: Some(3) };
    let new = New {
        bags: [(1, vec![Item::Sword { sharp: 5, name: String::new() }])].into(),
        best: None,
        gold: 3,
    };
    check(lenient(), old, new, "~ -bags[][] -bags[][].Sword.rust -best +bags[][].Sword.name +best");
}

#[test]
fn a_number_that_does_not_fit_is_replaced_and_never_cut() {
    class! { "c" 1 struct Old { big: u32, small: u32, exact: f64, zero: u8, pair: (i8, i8, i8) } }
    class! { "c" 1 struct New { big: u8, small: u8, exact: f32, zero: NonZeroU8, pair: (u8, u8) } }
    let old = Old { big: 257, small: 5, exact: 0.1, zero: 0, pair: (-1, 2, 3) };
    let new = New { big: 0, small: 5, exact: 0.0, zero: NonZeroU8::MIN, pair: (0, 2) };
    check(lenient(), old, new, "~ -big -exact -pair.0 -pair.2.. -zero +big +exact +pair.0 +zero");
}

#[test]
fn irregular_types_are_reinterpreted_too() {
    plain! {
        struct Was { kept: u8, gone: u8, retyped: String, exact: f64 }
        struct Is { kept: u8, added: String, retyped: u8, exact: f32 }
        #[serde(tag = "type")]
        enum WasShape { Circle { r: u8, colour: u8 }, Blob }
        #[serde(tag = "type")]
        enum Shape { Circle { r: u8, filled: bool } }
    }
    class! { "c" 1 struct Old { id: u8, #[serde(flatten)] rest: Was } }
    class! { "c" 1 struct New { id: u8, #[serde(flatten)] rest: Is } }
    let old = Old { id: 1, rest: Was { kept: 2, gone: 3, retyped: "x".into(), exact: 0.1 } };
    let new = New { id: 1, rest: Is { kept: 2, added: String::new(), retyped: 0, exact: 0.0 } };
    check(lenient(), old, new, "~ -exact -gone -retyped +added +exact +retyped");

    class! { "c" 1 struct WasShapes(Vec<WasShape>); }
    class! { "c" 1 struct Shapes(Vec<Shape>); }
    let old = WasShapes(vec![WasShape::Blob, WasShape::Circle { r: 4, colour: 5 }]);
    check(
        lenient(),
        old,
        Shapes(vec![Shape::Circle { r: 4, filled: false }]),
        "~ -[] -[].colour +[].filled",
    );
}

#[test]
fn a_value_of_which_nothing_matches_is_reported_as_lost() {
    class! { "c" 1 struct Old { a: u8 } }
    class! { "c" 2 enum New { First, Second } }
    check(lenient(), Old { a: 1 }, New::First, "~ -(the whole value) +(the whole value)");

    class! { "c" 2 struct Endless(Option<Box<Endless>>); }
    assert!(crate::reload::<_, Endless>(lenient(), &Old { a: 1 }).is_err());
}

#[test]
fn a_hidden_field_that_takes_its_serde_default_is_reported() {
    plain! {
        struct Was { kept: u8, gone: u8 }
        struct Is { kept: u8, #[serde(default = "seven")] luck: u8 }
    }
    class! { "c" 1 struct Old { #[serde(flatten)] rest: Was } }
    class! { "c" 1 struct New { #[serde(flatten)] rest: Is } }
    let old = Old { rest: Was { kept: 1, gone: 2 } };
    check(lenient(), old, New { rest: Is { kept: 1, luck: 7 } }, "~ -gone +luck");
}
