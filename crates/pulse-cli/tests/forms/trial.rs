//! Takes the values of one form through a manager, a file, `Value`, `pulse dump` and `pulse pack`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use pulse_format::{Limits, copy_by_serde};
use pulse_hecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

pub(super) trait Form:
    Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Form for T {}

/// The form as a part of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
struct Alone<T>(T);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Held<T> {
    Nested { before: u16, it: T, after: String },
    List(Vec<T>),
    Map(BTreeMap<u8, T>),
}

impl<T: Form> SaveData for Alone<T> {
    const CLASS: &'static str = "form.Alone";
}

impl<T: Form> SaveData for Held<T> {
    const CLASS: &'static str = "form.Held";
}

fn alone<T: Form>(values: &[T]) -> Vec<Alone<T>> {
    values.iter().cloned().map(Alone).collect()
}

/// The parts of three worlds, so that no place profits from what another has taught the writer.
fn held<T: Form>(values: &[T]) -> [Vec<Held<T>>; 3] {
    let nested = |it: &T| Held::Nested { before: 300, it: it.clone(), after: "end".into() };
    [
        values.iter().map(nested).collect(),
        vec![Held::List(values[..1].to_vec()), Held::List(values.to_vec())],
        vec![Held::Map((0..).zip(values.iter().cloned()).collect())],
    ]
}

/// Trait objects have no `PartialEq`, so values are compared by what they print.
fn shown(value: &impl Debug) -> String {
    format!("{value:?}")
}

fn oracle_reads<T: Form>(value: &T, expected: &T) -> bool {
    let json = serde_json::to_string(value).ok().and_then(|text| serde_json::from_str(&text).ok());
    // With a value after it, postcard cannot leave bytes unread and still seem right.
    let bytes = postcard::to_allocvec(&(value, "end")).ok();
    let postcard = bytes.and_then(|bytes| postcard::from_bytes::<(T, String)>(&bytes).ok());
    let postcard = postcard.filter(|(_, end)| end == "end").map(|(value, _)| value);
    [json, postcard].iter().flatten().any(|read| shown(read) == shown(expected))
}

fn saveable(index: usize) -> Saveable {
    Saveable::named(&format!("object {index}"))
}

fn manager<P: Form + SaveData>() -> SaveManager<Hecs> {
    SaveManager::<Hecs>::builder().part::<P>().build().unwrap()
}

fn save<P: Form + SaveData>(parts: &[P]) -> Result<SaveGame, SaveError> {
    let mut world = hecs::World::new();
    for (index, part) in parts.iter().enumerate() {
        world.spawn((saveable(index), part.clone()));
    }
    manager::<P>().save_game(&mut world)
}

/// Which ways through `Value` a form survives.
#[derive(Clone, Copy, PartialEq)]
enum Through {
    Both,
    Stored,
    Neither,
}

fn check_parts<P: Form + SaveData>(parts: &[P], expected: &[P], through: Through) {
    let sandbox = Sandbox::new();
    sandbox.save("saved", &save(parts).unwrap());
    sandbox.write("dump.json", sandbox.expect(0, "dump saved").out);
    sandbox.expect(0, "pack dump.json -o packed");
    assert_eq!(sandbox.read("packed"), sandbox.read("saved"));
    let game = sandbox.load("packed");

    let mut world = hecs::World::new();
    let objects = Vec::from_iter((0..parts.len()).map(|index| world.spawn((saveable(index),))));
    manager::<P>().load_game(&mut world, &game).unwrap();
    for (index, object) in objects.into_iter().enumerate() {
        let expected = shown(&expected[index]);
        assert_eq!(shown(&*world.get::<&P>(object).unwrap()), expected);
        assert_eq!(shown(&copy_by_serde(&parts[index]).unwrap()), expected);

        let id = SaveId::from_name(&format!("object {index}"));
        let payload = game.objects().get(id).unwrap().parts().next().unwrap();
        let stored = payload.to_value(&Limits::default()).unwrap().to::<P>();
        assert_eq!(stored.is_ok(), through != Through::Neither, "{stored:?}");
        let direct = Value::of(&parts[index]).unwrap().to::<P>();
        assert_eq!(direct.is_ok(), through == Through::Both, "{direct:?}");
        for read in [stored, direct].iter().flatten() {
            assert_eq!(shown(read), expected);
        }
    }
}

fn check<T: Form>(values: &[T], expected: &[T], through: Through) {
    for (value, expected) in values.iter().zip(expected) {
        assert!(oracle_reads(value, expected), "the oracle does not read {value:?}");
    }
    check_parts(&alone(values), &alone(expected), through);
    for (parts, expected) in held(values).iter().zip(held(expected)) {
        check_parts(parts, &expected, through);
    }
}

/// The values come back as they are.
pub(super) fn kept<T: Form>(values: &[T]) {
    check(values, values, Through::Both);
}

/// The values come back without what their type leaves out.
pub(super) fn loads_as<T: Form>(values: &[T], expected: &[T]) {
    check(values, expected, Through::Both);
}

/// [`kept`], but `Value::of` gives the compact form, since it cannot know what will read it.
pub(super) fn kept_in_readable_form<T: Form>(values: &[T]) {
    check(values, values, Through::Stored);
}

/// [`kept`], but not through a `Value`, whose variants have no index.
pub(super) fn kept_by_index<T: Form>(values: &[T]) {
    check(values, values, Through::Neither);
}

/// The save fails with a message that has `cause` in it.
pub(super) fn refused<T: Form>(value: T, cause: &str) {
    assert!(!oracle_reads(&value, &value), "the oracle reads {value:?}");
    let values = [value];
    let mut errors = vec![save(&alone(&values)).unwrap_err()];
    errors.extend(held(&values).map(|parts| save(&parts).unwrap_err()));
    for message in errors.iter().map(SaveError::to_string) {
        assert!(message.contains(cause), "{message}");
        assert_eq!(message.contains("flatten"), cause.contains("flatten"), "{message}");
    }
}
