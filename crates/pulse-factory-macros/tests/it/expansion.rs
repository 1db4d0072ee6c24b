use std::marker::PhantomData;

use pulse_factory_macros::{SaveData, save_migration, save_model_factory};
use serde::{Deserialize, Serialize};

use crate::pulse::{
    self, ModelFactory, RegisteredClass, RegisteredFactory, RegisteredMigration, SaveData,
};

const CHEST_LINE: u32 = line!() + 4;
#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "game.Chest")]
#[save(version = 3)]
struct Chest {
    #[serde(rename = "skip", skip_serializing_if = "Option::is_none")]
    gold: Option<u32>,
    #[serde(skip_serializing, skip_deserializing)]
    glow: u32,
    #[serde(default, skip_serializing, alias = "x")]
    r#type: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "game.Pair")]
struct Pair(u8, #[serde(skip)] u8);

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "game.Mood")]
enum Mood {
    Calm(#[serde(skip)] u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(crate = pulse, class = "game.Packed")]
#[repr(C, packed(2))]
struct Packed(u8, #[serde(skip)] u64);

#[test]
fn class_and_version_are_as_written_and_the_version_defaults_to_one() {
    assert_eq!((Chest::CLASS, Chest::VERSION), ("game.Chest", 3));
    assert_eq!((Pair::CLASS, Pair::VERSION), ("game.Pair", 1));
}

#[test]
fn a_class_is_registered_with_the_place_of_its_type() {
    assert_eq!(Chest::AT, (file!(), CHEST_LINE));
}

#[test]
fn skipped_fields_are_kept_and_the_others_are_looked_into() {
    let mut loaded = Chest { gold: Some(1), glow: 0, r#type: 5 };
    loaded.keep_unsaved(&mut Chest { gold: Some(7), glow: 8, r#type: 9 });
    assert_eq!(loaded, Chest { gold: Some(1), glow: 8, r#type: 5 });
    assert_eq!(pulse::OFFERED.get(), 2);

    let mut loaded = Pair(1, 0);
    loaded.keep_unsaved(&mut Pair(7, 8));
    assert_eq!(loaded, Pair(1, 8));
}

#[test]
fn enums_and_packed_structs_are_replaced_whole() {
    let (mut mood, mut packed) = (Mood::Calm(0), Packed(1, 0));
    mood.keep_unsaved(&mut Mood::Calm(5));
    packed.keep_unsaved(&mut Packed(2, 5));
    assert_eq!((mood, packed), (Mood::Calm(0), Packed(1, 0)));
}

#[test]
fn a_type_written_by_another_macro_keeps_its_skipped_fields() {
    macro_rules! class {
        ($name:ident, $class:literal, $option:meta) => {
            #[derive(Serialize, Deserialize, SaveData)]
            #[save(crate = $crate::pulse, class = $class)]
            struct $name(#[serde($option)] u8);
        };
    }
    class!(Made, "game.Made", skip);
    let mut loaded = Made(0);
    loaded.keep_unsaved(&mut Made(4));
    assert_eq!((Made::CLASS, loaded.0), ("game.Made", 4));
}

#[test]
fn a_unit_struct_becomes_a_factory_named_after_it() {
    #[save_model_factory(crate = pulse, object = Chest, model = Pair)]
    struct Chests;
    assert_eq!(Chests::LINE, line!() - 1);
    assert_eq!(Chests::make().describe(), "Chests: Chest -> Pair");
    assert_eq!(Chests::PRIORITY, 0);
}

#[test]
fn a_factory_takes_a_name_and_any_priority() {
    #[save_model_factory(
        crate = pulse, object = Chest, model = Pair, name = "last", priority = -2_147_483_648,
    )]
    struct Last;
    assert_eq!(Last::make().describe(), "last: Chest -> Pair");
    assert_eq!(Last::PRIORITY, i32::MIN);
}

#[test]
fn a_hand_written_factory_needs_no_default() {
    struct Plain<const N: u8>;

    #[save_model_factory(crate = pulse, priority = 10)]
    impl ModelFactory for Plain<2> {
        fn describe(&self) -> String {
            "plain".into()
        }
    }
    assert_eq!((Plain::make().describe().as_str(), Plain::PRIORITY), ("plain", 10));
}

#[test]
fn a_factory_with_fields_is_made_by_new() {
    struct Loot<T>(u8, PhantomData<T>);

    #[save_model_factory(new = Loot(3, PhantomData), crate = pulse)]
    impl pulse::ModelFactory for Loot<Chest> {
        fn describe(&self) -> String {
            self.0.to_string()
        }
    }
    assert_eq!(Loot::make().describe(), "3");
}

#[test]
fn a_migration_is_fallible_only_if_it_returns_a_result_of_something() {
    #[derive(Debug, PartialEq)]
    struct RaceResult(u8);

    #[save_migration(crate = pulse)]
    fn plain(Pair(first, _): Pair) -> RaceResult {
        RaceResult(first)
    }

    #[save_migration(crate = pulse)]
    fn aliased(_: Mood) -> std::io::Result<RaceResult> {
        Err(std::io::Error::other("too calm"))
    }

    #[save_migration(crate = pulse)]
    fn spelled_out(old: RaceResult) -> Result<Pair, &'static str> {
        Ok(Pair(old.0, 0))
    }

    assert_eq!(Pair(4, 0).migrate(), Ok(RaceResult(4)));
    assert_eq!(Mood::Calm(0).migrate(), Err("too calm".into()));
    assert_eq!(RaceResult(2).migrate(), Ok(Pair(2, 0)));
}
