//! serde's attributes for a field.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::forms;
use super::trial::{kept, kept_in_readable_form, loads_as, refused};

/// Stores a number as text.
mod spelled {
    use super::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(number: &u32, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(number)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
        <&str>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

forms! {
    rename derived { struct It { #[serde(rename = "$order")] a: u8, #[serde(rename = "")] b: u8 } }
    => kept(&[It { a: 1, b: 2 }]);

    rename_one_way derived { struct It { #[serde(rename(serialize = "out", deserialize = "in"))] a: u8 } }
    => kept(&[It { a: 1 }]);

    rename_one_way_with_default derived {
        struct It { #[serde(default, rename(serialize = "out"))] a: u8, b: u8 }
    } => kept(&[It { a: 0, b: 1 }, It { a: 2, b: 3 }]);

    alias derived { struct It { #[serde(alias = "z", alias = "old")] a: u8, b: String } }
    => kept(&[It { a: 1, b: "x".into() }]);

    default derived { struct It { #[serde(default)] a: u8, #[serde(default = "nine")] b: u8 } }
    written { fn nine() -> u8 { 9 } }
    => kept(&[It { a: 1, b: 2 }]);

    flatten derived {
        enum Mood { Calm, Angry(u8) }
        struct Stats { hp: u32, mood: Mood, friend: Option<pulse_format::SaveId> }
        struct It { name: String, #[serde(flatten)] stats: Stats, #[serde(flatten)] rest: BTreeMap<String, i8> }
    } => kept(&[Mood::Calm, Mood::Angry(1)].map(|mood| It {
        name: "a".into(),
        stats: Stats { hp: 1, mood, friend: Some(pulse_format::SaveId::from_name("b")) },
        rest: [("luck".into(), -1)].into(),
    }));

    flatten_an_enum_and_an_option derived {
        enum Job { Smith(u8), Guard { post: u8 } }
        struct Pet { legs: u8 }
        struct It { #[serde(flatten)] job: Job, #[serde(flatten)] pet: Option<Pet> }
    } => kept(&[
        It { job: Job::Smith(1), pet: None },
        It { job: Job::Guard { post: 2 }, pet: Some(Pet { legs: 4 }) },
    ]);

    flatten_a_type_with_a_compact_form derived {
        struct Host { address: Ipv4Addr }
        struct It { port: u16, #[serde(flatten)] host: Host }
    } => kept_in_readable_form(&[It { port: 1, host: Host { address: [192, 0, 2, 7].into() } }]);

    flatten_128_bits derived { struct Wide { x: u128 } struct It { #[serde(flatten)] wide: Wide } }
    => refused(It { wide: Wide { x: 1 } }, "128-bit numbers under `flatten`");

    skip derived { struct It { #[serde(skip)] cache: u8, pair: Pair } struct Pair(#[serde(skip)] u8, u8); }
    => {
        let it = It { cache: 1, pair: Pair(2, 3) };
        assert_eq!((it.cache, it.pair.0), (1, 2));
        loads_as(&[it], &[It { cache: 0, pair: Pair(0, 3) }])
    };

    skip_serializing derived { struct It { #[serde(default, skip_serializing)] old: u8, a: u8 } }
    => {
        let it = It { old: 1, a: 2 };
        assert_eq!(it.old, 1);
        loads_as(&[it], &[It { old: 0, a: 2 }])
    };

    skip_serializing_with_no_default derived { struct It { #[serde(skip_serializing)] old: u8, a: u8 } }
    => {
        let it = It { old: 1, a: 2 };
        assert_eq!(it.old, 1);
        refused(it, "requires this field, but does not write it")
    };

    skip_deserializing derived { struct It { a: u8, #[serde(skip_deserializing)] cache: u8, b: u8 } }
    => loads_as(&[It { a: 1, cache: 2, b: 3 }], &[It { a: 1, cache: 0, b: 3 }]);

    skip_deserializing_beside_a_field_that_is_left_out derived {
        struct It {
            #[serde(skip_deserializing)] cache: u8,
            #[serde(default, skip_serializing_if = "is_zero")] b: u8,
        }
    } written { fn is_zero(number: &u8) -> bool { *number == 0 } }
    => loads_as(
        &[It { cache: 0, b: 0 }, It { cache: 2, b: 0 }, It { cache: 2, b: 3 }],
        &[It { cache: 0, b: 0 }, It { cache: 0, b: 0 }, It { cache: 0, b: 3 }],
    );

    skip_deserializing_in_a_variant derived {
        enum It { Walk { #[serde(skip_deserializing)] path: Vec<u8>, #[serde(alias = "to")] goal: u8 } }
    } => loads_as(&[It::Walk { path: vec![1], goal: 2 }], &[It::Walk { path: vec![], goal: 2 }]);

    skip_deserializing_under_flatten derived {
        struct Inner { #[serde(skip_deserializing)] cache: u8, a: u8 }
        struct It { #[serde(flatten)] inner: Inner }
    } => loads_as(&[It { inner: Inner { cache: 1, a: 2 } }], &[It { inner: Inner { cache: 0, a: 2 } }]);

    skip_serializing_if derived {
        enum Order { Walk { #[serde(skip_serializing_if = "Option::is_none")] to: Option<u8> } }
        struct It { #[serde(default, skip_serializing_if = "Vec::is_empty")] orders: Vec<Order>, a: u8 }
    } => kept(&[
        It { orders: vec![Order::Walk { to: Some(1) }, Order::Walk { to: None }], a: 1 },
        It { orders: vec![], a: 2 },
    ]);

    skip_serializing_if_with_no_default derived {
        struct It { #[serde(skip_serializing_if = "Vec::is_empty")] items: Vec<u8> }
    } => refused(It { items: vec![] }, "Give it `#[serde(default)]`");

    with derived { struct It { #[serde(with = "spelled")] a: u32 } }
    => kept(&[It { a: 70_000 }]);

    serialize_with_and_deserialize_with derived {
        struct It(
            #[serde(serialize_with = "spelled::serialize", deserialize_with = "spelled::deserialize")] u32,
        );
    } => kept(&[It(7)]);

    serialize_with_alone derived { struct It { #[serde(serialize_with = "spelled::serialize")] a: u32 } }
    => refused(It { a: 70_000 }, "holds text, but this build expects u32");

    borrow derived { struct Lent<'a> { #[serde(borrow)] words: Vec<&'a str> } } written {
        #[derive(Clone, Debug, Serialize)]
        struct It { words: Vec<String> }
        impl<'de> Deserialize<'de> for It {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                Ok(Self { words: Lent::deserialize(from)?.words.into_iter().map(Into::into).collect() })
            }
        }
    } => kept(&[It { words: vec!["sword".into()] }]);

    bound derived { struct It<T> { #[serde(bound = "T: Serialize + DeserializeOwned")] it: T } }
    => kept(&[It { it: 1u8 }]);
}
