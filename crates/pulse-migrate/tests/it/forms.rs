//! Nested classes that are migrated inside, or into, types that serde does not derive.

use pulse_format::{SaveData, SaveGame};
use pulse_migrate::{Migration, Migrator};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "forms.Coins", version = 1)]
#[serde(transparent)]
struct Crowns(u32);

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "forms.Coins", version = 2)]
#[serde(transparent)]
struct Pennies(u32);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "forms.Sign", version = 1)]
struct OldSign(char);

#[derive(Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "forms.Sign", version = 2)]
struct Sign {
    #[serde(deserialize_with = "borrowed")]
    text: String,
    #[serde(skip_deserializing)]
    width: u8,
}

fn borrowed<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    <&str>::deserialize(from).map(Into::into)
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Holder<T>(T);

impl<T: Serialize + serde::de::DeserializeOwned + 'static> SaveData for Holder<T> {
    const CLASS: &'static str = "forms.Holder";
}

fn migrate<Old: SaveData, New: SaveData>(old: &Old) -> Result<New, String> {
    let mut game = SaveGame::new();
    game.insert("it", old).unwrap();
    let to_pennies =
        |old: Crowns| old.0.checked_mul(100).map(Pennies).ok_or("too rich for pennies");
    let migrator = Migrator::builder()
        .migration(Migration::fallible(to_pennies))
        .migration(Migration::new(|old: OldSign| Sign { text: old.0.into(), width: 1 }))
        .build()
        .unwrap();
    migrator.get(&game, "it").map(Option::unwrap).map_err(|error| error.to_string())
}

#[test]
fn a_migrated_class_can_borrow_its_text_and_have_a_field_that_is_only_written() {
    let signs: Holder<Vec<Sign>> = migrate(&Holder(vec![OldSign('a'), OldSign('b')])).unwrap();
    assert_eq!(signs.0, ["a", "b"].map(|text| Sign { text: text.into(), width: 0 }));
}

#[test]
fn a_refusal_inside_a_newtype_does_not_stop_later_migrations_there() {
    let error = migrate::<_, Holder<Pennies>>(&Holder(Crowns(u32::MAX))).unwrap_err();
    assert!(error.contains("too rich for pennies"), "{error}");
    assert_eq!(migrate(&Holder(Crowns(9))), Ok(Holder(Pennies(900))));
}
