//! What is allowed to a type that writes one thing and reads another is never allowed to a patch.

use pulse_format::DataErrorKind::{DoesNotFit, MissingField, UnknownField, UnknownVariant};

use crate::changes::mismatch;
use crate::{class, plain, reload};

class! { "c" 1 struct Cached { a: u8, #[serde(skip_deserializing)] cache: u8, b: u8 } }

const CACHED: Cached = Cached { a: 1, cache: 2, b: 3 };

#[test]
fn a_field_that_is_only_written_survives_other_changes() {
    class! { "c" 1 struct New { b: u16, added: Option<u8>, #[serde(skip_deserializing)] cache: u8, a: u8 } }
    assert_eq!(reload::<_, New>(&CACHED).unwrap(), New { b: 3, added: None, cache: 0, a: 1 });
}

#[test]
fn a_field_that_is_only_written_is_not_blamed_for_a_patch() {
    class! { "c" 1 struct Removed { a: u8, #[serde(skip_deserializing)] cache: u8 } }
    class! { "c" 1 struct Retyped { a: u8, #[serde(skip_deserializing)] cache: u8, b: String } }
    class! { "c" 1 struct Added { a: u8, #[serde(skip_deserializing)] cache: u8, b: u8, c: bool } }
    mismatch::<_, Removed>(&CACHED, UnknownField, "b");
    mismatch::<_, Retyped>(&CACHED, DoesNotFit, "b");
    mismatch::<_, Added>(&CACHED, MissingField, "c");
}

#[test]
fn a_field_is_not_dropped_because_another_struct_only_writes_its_name() {
    plain! { struct Was { cache: u8 } struct Is {} }
    class! { "c" 1 struct Old(Cached, Was); }
    class! { "c" 1 struct New(Cached, Is); }
    mismatch::<_, New>(&Old(CACHED, Was { cache: 9 }), UnknownField, "[1].cache");
}

#[test]
fn a_field_dropped_in_serdes_buffer_is_seen_beside_one_that_is_only_written() {
    plain! {
        #[serde(tag = "type")] enum Was { Sword { edge: u8, rust: u8 } }
        #[serde(tag = "type")] enum Is { Sword { edge: u8 } }
    }
    class! { "c" 1 struct Old(Cached, Was); }
    class! { "c" 1 struct New(Cached, Is); }
    mismatch::<_, New>(&Old(CACHED, Was::Sword { edge: 1, rust: 2 }), UnknownField, "[1].rust");
}

#[test]
fn a_renamed_field_or_variant_is_not_taken_by_its_position() {
    class! { "c" 1 struct Old { gold: u8 } }
    class! { "c" 1 struct New { #[serde(default)] debt: u8 } }
    mismatch::<_, New>(&Old { gold: 5 }, UnknownField, "gold");

    class! { "c" 1 #[serde(rename_all(serialize = "lowercase"))] enum Was { Friend, Foe } }
    class! { "c" 1 #[serde(rename_all(serialize = "lowercase"))] enum Is { Foe, Friend } }
    class! { "c" 1 struct Before(Was, Was); }
    class! { "c" 1 struct After(Is, Is); }
    mismatch::<_, After>(&Before(Was::Friend, Was::Foe), UnknownVariant, "[0]");
}

#[test]
fn a_retyped_field_is_not_converted() {
    class! { "c" 1 enum Side { Left } }
    class! { "c" 1 struct Text(String); }
    class! { "c" 1 struct Pair(u8, u8); }
    class! { "c" 1 struct Point { x: u8, y: u8 } }
    mismatch::<_, Side>(&Text("Left".into()), DoesNotFit, "");
    mismatch::<_, Text>(&Side::Left, DoesNotFit, "");
    mismatch::<_, Point>(&Pair(1, 2), DoesNotFit, "");
    mismatch::<_, Pair>(&Point { x: 1, y: 2 }, DoesNotFit, "");
}
