//! serde's attributes for a variant.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::forms;
use super::trial::{kept, kept_by_index, refused};

/// Stores the two fields of a variant as one number.
mod packed {
    use super::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(high: &u8, low: &u8, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u16(u16::from_be_bytes([*high, *low]))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<(u8, u8), D::Error> {
        Ok(u16::deserialize(from)?.to_be_bytes().into())
    }
}

forms! {
    rename derived { enum It { #[serde(rename = "very-hard")] Hard, #[serde(rename = "$some")] Odd(u8) } }
    => kept(&[It::Hard, It::Odd(1)]);

    rename_one_way derived { enum It { Easy, #[serde(rename(serialize = "out", deserialize = "in"))] Hard } }
    => { kept(&[It::Easy]); kept_by_index(&[It::Hard]) };

    rename_one_way_with_alias derived {
        enum It { Easy, #[serde(rename(serialize = "out"), alias = "out")] Hard }
    } => kept(&[It::Hard, It::Easy]);

    alias derived { enum It { #[serde(alias = "Simple", alias = "Mild")] Easy, Hard(u8) } }
    => kept(&[It::Hard(1), It::Easy]);

    rename_all derived { enum It { #[serde(rename_all = "UPPERCASE")] Walk { speed: u8 } } }
    => kept(&[It::Walk { speed: 1 }]);

    skip derived { enum It { #[serde(skip)] Busy, Idle, Done(u8) } }
    => { kept(&[It::Idle, It::Done(1)]); refused(It::Busy, "It::Busy cannot be serialized") };

    skip_serializing derived { enum It { #[serde(skip_serializing)] Old, New } }
    => { kept(&[It::New]); refused(It::Old, "It::Old cannot be serialized") };

    skip_deserializing derived { enum It { #[serde(skip_deserializing)] Busy, Idle } }
    => { kept(&[It::Idle]); refused(It::Busy, "variant that is never read") };

    with derived { enum It { #[serde(with = "packed")] Cell(u8, u8), Nowhere } }
    => kept(&[It::Cell(1, 2), It::Nowhere]);

    serialize_with_and_deserialize_with derived {
        enum It {
            #[serde(serialize_with = "packed::serialize", deserialize_with = "packed::deserialize")]
            Cell { x: u8, y: u8 },
        }
    } => kept(&[It::Cell { x: 1, y: 2 }]);

    bound derived { enum It<T> { #[serde(bound = "T: Serialize + DeserializeOwned")] Has(T) } }
    => kept(&[It::Has(1u8)]);

    borrow derived { enum Lent<'a> { #[serde(borrow)] Text(Cow<'a, str>) } } written {
        #[derive(Clone, Debug, Serialize)]
        struct It(Lent<'static>);
        impl<'de> Deserialize<'de> for It {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let Lent::Text(text) = Lent::deserialize(from)?;
                Ok(Self(Lent::Text(text.into_owned().into())))
            }
        }
    } => kept(&[It(Lent::Text("a".into()))]);

    other derived {
        enum Outer { Known(u8), #[serde(other)] Unknown }
        #[serde(tag = "type")] enum Inner { Known, #[serde(other)] Unknown }
    } => kept(&[(Outer::Known(1), Inner::Unknown), (Outer::Unknown, Inner::Known)]);

    untagged derived {
        enum It { Bare, One(u8), Named { x: u8 }, #[serde(untagged)] Text(String) }
    } => kept(&[It::One(1), It::Bare, It::Text("a".into()), It::Named { x: 2 }]);
}
