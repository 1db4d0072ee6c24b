#![allow(dead_code)]

#[path = "../it/pulse.rs"]
mod pulse;

use pulse_factory_macros::SaveData;
use serde::{Deserialize, Serialize};

// Mistake: no class.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse)]
struct NoClass;

// Mistake: an empty class.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "")]
struct Empty;

// Mistake: a space.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "game Chest")]
struct Space;

// Mistake: a control character.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "game\u{7}")]
struct Control;

// Mistake: 256 bytes in 128 characters.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "éééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééééé")]
struct Long;

// Mistake: no quotes.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = Chest)]
struct Unquoted;

// Mistake: no value.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class)]
struct NoValue;

// Mistake: a repeated option.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a", class = "b")]
struct Twice;

// Mistake: an unknown option.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, clas = "a")]
struct Unknown;

// Mistake: version zero.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a", version = 0)]
struct Zero;

// Mistake: a negative version.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a", version = -1)]
struct Negative;

// Mistake: a huge version.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a", version = 4294967296)]
struct Huge;

// Mistake: a quoted version.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a", version = "1")]
struct Quoted;

// Mistake: no options.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse)]
#[save]
struct Bare;

// Mistake: a type parameter.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a")]
struct Generic<T>(T);

// Mistake: a lifetime.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a")]
struct Borrowed<'a>(&'a str);

// Mistake: a union.
#[derive(SaveData)]
#[save(crate = pulse, class = "a")]
union Either {
    a: u8,
}

// Mistake: an option on a field.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a")]
struct OnField(#[save(skip)] u8);

// Mistake: an option on a variant.
#[derive(Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "a")]
enum OnVariant {
    #[save(class = "b")]
    A,
}

fn save<T: pulse::SaveData>() {}

// The stubs keep these from adding errors.
fn main() {
    save::<NoClass>();
    save::<Empty>();
    save::<Space>();
    save::<Control>();
    save::<Long>();
    save::<Unquoted>();
    save::<NoValue>();
    save::<Twice>();
    save::<Unknown>();
    save::<Zero>();
    save::<Negative>();
    save::<Huge>();
    save::<Quoted>();
    save::<Bare>();
    save::<Generic<u8>>();
    save::<OnField>();
    save::<OnVariant>();
}

// Mistake: an assumed version that the class has not reached.
#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "a", version = 2, assumed_version = 3)]
struct AssumedTooNew;
