//! serde's attributes for a whole struct or enum.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::forms;
use super::trial::{kept, kept_by_index, kept_in_readable_form, refused};

const HOME: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 7));

forms! {
    no_attribute derived {
        struct Unit;
        struct Wrap(u8);
        struct Pair(i128, [f32; 3]);
        enum It { Bare, One(Unit), Two(Wrap, Pair), Named { flag: Option<Option<bool>>, mark: char } }
    } => kept(&[
        It::Bare,
        It::One(Unit),
        It::Two(Wrap(1), Pair(i128::MIN, [0.1; 3])),
        It::Named { flag: Some(None), mark: 'é' },
    ]);

    rename derived {
        #[serde(rename = "Other")] struct Same { a: u8 }
        #[serde(rename(serialize = "Out", deserialize = "In"))] struct It(Same);
    } => kept(&[It(Same { a: 1 })]);

    rename_all derived {
        #[serde(rename_all = "SCREAMING-KEBAB-CASE")] enum Mode { VeryHard }
        #[serde(rename_all = "camelCase")] struct It { hit_points: u8, game_mode: Mode }
    } => kept(&[It { hit_points: 1, game_mode: Mode::VeryHard }]);

    rename_all_fields_one_way derived {
        #[serde(rename_all(serialize = "camelCase"))] struct It { hit_points: u8, max_mana: u8 }
    } => kept(&[It { hit_points: 1, max_mana: 2 }]);

    rename_all_variants_one_way derived {
        #[serde(rename_all(serialize = "snake_case"))] enum It { VeryEasy, VeryHard(u8) }
    } => kept_by_index(&[It::VeryHard(1), It::VeryEasy]);

    rename_all_fields derived {
        #[serde(rename_all_fields = "PascalCase")] enum It { Walk { top_speed: u8 } }
    } => kept(&[It::Walk { top_speed: 3 }]);

    deny_unknown_fields derived { #[serde(deny_unknown_fields)] struct It { a: u8 } }
    => kept(&[It { a: 1 }]);

    tag derived {
        struct Inner { x: String }
        #[serde(tag = "type")] enum It { Bare, Named { x: f32 }, Wrapped(Inner) }
    } => kept(&[It::Named { x: 0.1 }, It::Wrapped(Inner { x: "a".into() }), It::Bare]);

    tag_on_a_struct derived { #[serde(tag = "type")] struct It { a: u8 } }
    => kept(&[It { a: 1 }, It { a: 2 }]);

    tag_over_a_type_with_a_compact_form derived {
        #[serde(tag = "type")] enum It { Host { address: IpAddr } }
    } => kept_in_readable_form(&[It::Host { address: HOME }]);

    tag_over_128_bits derived { #[serde(tag = "type")] enum It { Huge { x: u128 } } }
    => refused(It::Huge { x: 1 }, "128-bit numbers under `flatten`, `untagged` and `tag`");

    tag_over_a_number derived { #[serde(tag = "type")] enum It { Gold(u8) } }
    => refused(It::Gold(1), "cannot serialize tagged newtype variant");

    tag_and_content derived {
        #[serde(tag = "t", content = "c")]
        enum It { Bare, One(u128), Two(u8, String), Named { x: f32 } }
    } => kept(&[It::One(7), It::Bare, It::Two(1, "a".into()), It::Named { x: 0.1 }]);

    untagged derived {
        #[serde(untagged)]
        enum It { Whole(i64), Real(f64), Text(String), Many(Vec<It>), Named { x: u8 }, Nil }
    } => kept(&[
        It::Whole(-1),
        It::Real(0.5),
        It::Many(vec![It::Text("a".into()), It::Nil]),
        It::Named { x: 1 },
    ]);

    untagged_over_a_type_with_a_compact_form derived {
        #[serde(untagged)] enum It { Address(IpAddr) }
    } => kept_in_readable_form(&[It::Address(HOME)]);

    untagged_with_a_greedy_variant derived {
        #[serde(untagged)] enum It { Less { a: u8 }, More { a: u8, b: u8 } }
    } => refused(It::More { a: 1, b: 2 }, "earlier variant");

    bound derived {
        #[serde(bound = "T: Serialize + DeserializeOwned")] struct Both<T> { it: T }
        #[serde(bound(serialize = "T: Serialize", deserialize = "T: DeserializeOwned"))]
        struct Each<T>(T);
    } => kept(&[Each(Both { it: 5u8 })]);

    default derived {
        #[derive(Default)] #[serde(default)] struct Plain { a: u8 }
    } written {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(default = "fresh")]
        struct It { plain: Plain, b: u8 }
        fn fresh() -> It { It { plain: Plain { a: 8 }, b: 9 } }
    } => kept(&[It { plain: Plain { a: 1 }, b: 2 }]);

    remote_and_getter derived { struct It(#[serde(with = "Seconds")] Duration); } written {
        #[derive(Serialize, Deserialize)]
        #[serde(remote = "Duration")]
        struct Seconds { #[serde(getter = "Duration::as_secs")] seconds: u64 }
        impl From<Seconds> for Duration {
            fn from(it: Seconds) -> Self { Self::from_secs(it.seconds) }
        }
    } => kept(&[It(Duration::from_secs(90))]);

    transparent derived { #[serde(transparent)] struct It { inner: Vec<u8> } }
    => kept(&[It { inner: vec![] }, It { inner: vec![1] }]);

    from_and_into derived { #[serde(from = "String", into = "String")] struct It(usize); } written {
        impl From<String> for It { fn from(text: String) -> Self { Self(text.len()) } }
        impl From<It> for String { fn from(it: It) -> Self { "*".repeat(it.0) } }
    } => kept(&[It(3)]);

    try_from derived { #[serde(try_from = "u8")] struct It(u8); } written {
        impl TryFrom<u8> for It {
            type Error = &'static str;
            fn try_from(n: u8) -> Result<Self, Self::Error> {
                if n < 10 { Ok(Self(n)) } else { Err("more than one digit") }
            }
        }
    } => { kept(&[It(9)]); refused(It(10), "more than one digit") };

    crate_and_expecting derived { #[serde(crate = "::serde", expecting = "a pot")] struct It { a: u8 } }
    => kept(&[It { a: 1 }]);

    variant_identifier_and_field_identifier written {
        #[derive(Clone, Debug, Deserialize)] #[serde(variant_identifier)] enum Side { Left }
        #[derive(Clone, Debug, Deserialize)] #[serde(field_identifier)] enum Key { Edge, Other(String) }
        impl Serialize for Side {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_str("Left")
            }
        }
        impl Serialize for Key {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_str(if let Self::Other(name) = self { name } else { "Edge" })
            }
        }
    } => kept(&[(Side::Left, Key::Edge), (Side::Left, Key::Other("rust".into()))]);
}
