//! What an error says, and the Rust that it offers.

use std::collections::BTreeMap;

use pulse_migrate::{Migration, SaveData};
use serde::{Deserialize, Serialize};

use crate::lock::{breaks, of};
use crate::{builder, class, plain, reload, saved};

#[test]
fn an_error_names_the_nested_class_that_changed() {
    class! { "advice.Gem" 1 struct OldGem { carat: String } }
    class! { "advice.Gem" 1 struct Gem { carat: u8 } }
    plain! { enum Hand<T> { Full { gems: BTreeMap<u8, Option<(u8, T)>> } } }
    class! { "advice.Bag" 1 struct OldBag(Vec<Hand<OldGem>>); }
    class! { "advice.Bag" 1 struct Bag(Vec<Hand<Gem>>); }
    let gem = || OldGem { carat: "two".into() };
    let old = OldBag(vec![Hand::Full { gems: [(1, Some((2, gem())))].into() }]);
    let error = reload::<_, Bag>(builder(), &old).unwrap_err().to_string();
    for words in ["change is in `advice.Gem`", "make `Gem` version 2", "carat: String,"] {
        assert!(error.contains(words), "{error}");
    }
    assert!(!error.contains("make `Bag`"), "{error}");

    class! { "advice.Bag" 1 struct OldFlat { #[serde(flatten)] gem: OldGem } }
    class! { "advice.Bag" 1 struct Flat { #[serde(flatten)] gem: Gem } }
    let error = reload::<_, Flat>(builder(), &OldFlat { gem: gem() }).unwrap_err().to_string();
    assert!(error.contains("If the change is in `advice.Gem`"), "{error}");

    class! { "advice.Gem" 2 struct Later { carat: u8 } }
    class! { "advice.Bag" 1 struct OldOne { gem: OldGem } }
    class! { "advice.Bag" 1 struct One { gem: Later } }
    let wrong = builder().migration(Migration::new(|old: Gem| Later { carat: old.carat }));
    let error = reload::<_, One>(wrong, &OldOne { gem: gem() }).unwrap_err().to_string();
    assert!(error.contains("It takes the migration from `advice.Gem`"), "{error}");
}

#[test]
fn an_error_names_the_holder_if_its_own_field_changed() {
    class! { "advice.Gem" 1 struct Gem { carat: u8 } }
    class! { "advice.Bag" 1 struct Counted { gem: u8 } }
    class! { "advice.Bag" 1 struct Empty {} }
    class! { "advice.Bag" 1 struct Bag { gem: Gem } }
    let retyped = reload::<_, Bag>(builder(), &Counted { gem: 1 });
    for error in [retyped, reload::<_, Bag>(builder(), &Empty {})] {
        let error = error.unwrap_err().to_string();
        assert!(error.contains("make `Bag` version 2"), "{error}");
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
enum Strange {
    #[serde(rename = "x\u{1b}[2J\nERROR forged \u{202e}")]
    Codes,
    #[serde(rename = "A } fn injected() {} enum B { C")]
    Code((u8,)),
    #[serde(rename = "very-hard")]
    Kebab {
        r#type: u8,
    },
    VeryHard(u8, String),
    #[serde(rename = "Self")]
    Keyword(Box<Strange>),
    #[serde(rename = "")]
    Nameless,
    #[serde(rename = "3\" \\ é */")]
    Quoted,
}

#[derive(Serialize, Deserialize)]
struct Stranger {
    #[serde(rename = "self")]
    modes: Vec<Strange>,
    #[serde(rename = "hit\npoints \u{202e}")]
    by_mode: BTreeMap<Strange, [f32; 20]>,
    #[serde(rename = "maxHP")]
    next: Option<Box<Stranger>>,
    r#fn: (pulse_format::SaveId, char),
}

impl SaveData for Stranger {
    const CLASS: &'static str = "advice.\"Mode\"\\";
}

impl SaveData for Strange {
    const CLASS: &'static str = "advice.\"Mode\"\\";
}

class! { "advice.\"Mode\"\\" 1 enum Mode { Easy } }

fn strange() -> Vec<Strange> {
    use Strange::*;
    let recursive = Keyword(Codes.into());
    vec![
        Codes,
        Code((1,)),
        Kebab { r#type: 2 },
        VeryHard(3, "x".into()),
        recursive,
        Nameless,
        Quoted,
    ]
}

fn stranger(next: Option<Stranger>) -> Stranger {
    Stranger {
        modes: strange(),
        by_mode: strange().into_iter().map(|mode| (mode, [0.5; 20])).collect(),
        next: next.map(Box::new),
        r#fn: (pulse_format::SaveId::from_u128(1), 'c'),
    }
}

#[test]
fn names_from_a_save_are_escaped() {
    #[derive(Serialize, Deserialize)]
    struct Forged;
    impl SaveData for Forged {
        const CLASS: &'static str = "x\u{1b}[2J\nERROR";
    }
    class! { "advice.\"Mode\"\\" 1 struct Fewer { #[serde(rename = "self")] modes: Vec<Strange> } }
    let errors = [
        reload::<_, Mode>(builder(), &Strange::Codes).unwrap_err().to_string(),
        reload::<_, Mode>(builder(), &Forged).unwrap_err().to_string(),
        reload::<_, Fewer>(builder(), &stranger(None)).unwrap_err().to_string(),
        breaks(of::<Strange>(), of::<Mode>(), &[]),
        breaks(of::<Stranger>(), of::<Fewer>(), &[]),
    ];
    for error in errors {
        assert!(!error.contains(['\u{1b}', '\u{202e}']), "{error:?}");
        assert!(!error.contains("\nERROR") && !error.contains("\npoints"), "{error:?}");
    }
}

/// The lines of an error from the old type to the end of the migration.
fn offered_code(error: &str) -> &str {
    let start = error.find("    #[derive(").unwrap();
    &error[start..error.rfind("\n    }\n").unwrap() + "\n    }\n".len()]
}

#[test]
fn the_offered_code_compiles_and_reads_the_old_save() {
    let value = stranger(Some(stranger(None)));
    let from_load = reload::<_, Mode>(builder(), &value).unwrap_err().to_string();
    let from_lock = breaks(of::<Strange>(), of::<Mode>(), &[]);
    let cases = [(from_load, saved(&value)), (from_lock, saved(&Strange::Kebab { r#type: 1 }))];

    let mut program = String::new();
    for (number, (error, save)) in cases.iter().enumerate() {
        program += &format!(
            "mod case{number} {{
                use pulse_format::{{SaveGame, SaveId}};
                use pulse_migrate::{{SaveData, save_migration}};
                use serde::{{Deserialize, Serialize}};

                #[derive(Serialize, Deserialize, SaveData)]
                #[save(class = \"advice.Today\")]
                enum Mode {{ Easy }}

                {}

                pub fn read() {{
                    let save = SaveGame::from_bytes(&{:?}).unwrap();
                    save.get::<ModeV1>(\"key\").unwrap().unwrap();
                }}
            }}\n",
            offered_code(error),
            save.to_bytes().unwrap(),
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("offered.rs");
    let main = "fn main() { case0::read(); case1::read(); }";
    std::fs::write(&path, format!("#![allow(unused)]\n{program}{main}")).unwrap();
    trybuild::TestCases::new().pass(&path);
}
