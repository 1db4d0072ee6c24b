//! Types whose impls come from other crates.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use super::forms;
use super::trial::{kept, refused};

/// A row for each way to tag a trait object, with an implementor of each kind of struct and an enum.
macro_rules! taggings {
    ($($name:ident($($tagging:tt)*);)*) => {$(
        mod $name {
            use super::*;

            #[typetag::serde($($tagging)*)]
            trait Spell: Debug + Send + Sync {
                fn boxed(&self) -> Box<dyn Spell>;
            }

            impl Clone for Box<dyn Spell> {
                fn clone(&self) -> Self {
                    self.boxed()
                }
            }

            spells! {
                Fizzle: struct Fizzle;
                Heal: struct Heal(u8);
                Jump: struct Jump(i8, f32);
                Fire: struct Fire { heat: u32, #[serde(skip_deserializing)] lit: bool, word: String }
                Chain: struct Chain { first: Box<dyn Spell>, rest: Vec<Box<dyn Spell>> }
                Ward: enum Ward { Low, High(u8) }
            }

            #[test]
            fn trait_objects() {
                let fire = Fire { heat: 900, lit: false, word: "burn".into() };
                let chain = Chain { first: fire.boxed(), rest: vec![Heal(2).boxed()] };
                let others = [Fizzle.boxed(), Jump(-1, 0.5).boxed(), Ward::Low.boxed()];
                kept(&[Heal(1).boxed(), fire.boxed(), chain.boxed(), Ward::High(3).boxed()]);
                kept(&others);
            }
        }
    )*};
}

macro_rules! spells {
    ($($name:ident: $item:item)*) => {$(
        #[derive(Clone, Debug, Serialize, Deserialize)]
        $item

        #[typetag::serde]
        impl Spell for $name {
            fn boxed(&self) -> Box<dyn Spell> {
                Box::new(self.clone())
            }
        }
    )*};
}

taggings! {
    typetag_external();
    typetag_internal(tag = "type");
    typetag_internal_with_a_default(tag = "type", default_variant = "Fire");
    typetag_adjacent(tag = "type", content = "value");
    typetag_adjacent_and_strict(tag = "type", content = "value", deny_unknown_fields);
}

#[nutype::nutype(validate(less_or_equal = 100), derive(Clone, Debug, Serialize, Deserialize))]
struct Percent(u8);

#[nutype::nutype(sanitize(trim), validate(not_empty), derive(Clone, Debug, Serialize, Deserialize))]
struct Name(String);

#[nutype::nutype(derive(Clone, Debug, Serialize, Deserialize))]
struct Shares(Vec<Percent>);

forms! {
    nutype derived { struct Hero(Name, Shares); } => {
        let shares = Shares::new(vec![Percent::try_new(40).unwrap()]);
        kept(&[Hero(Name::try_new(" Ada ").unwrap(), shares)])
    };

    nutype_that_refuses_a_value derived {
        #[serde(from = "Percent")] struct Unchecked(u8);
    } written {
        impl From<Percent> for Unchecked { fn from(it: Percent) -> Self { Self(it.into_inner()) } }
    } => refused(Unchecked(101), "Percent");

    json_value => kept(&[serde_json::json!({"a": [1, -2, 0.5, null, "x"]}), serde_json::json!(7)]);
}
