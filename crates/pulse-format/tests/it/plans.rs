//! The later values of a column are written and read by a plan, which must follow the same rules.

use std::collections::BTreeMap;

use proptest::prelude::*;
use pulse_format::__codec::take_largest_value;
use pulse_format::{Column, ColumnWriter, DataErrorKind, Decoder, Limits, Role, SaveData, SaveId};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{class, plain, seeded};

fn column_of<T: SaveData>(values: &[T]) -> Column {
    let mut writer = ColumnWriter::new(Role::Part, &Limits::default());
    for (row, value) in values.iter().enumerate() {
        writer.push(row as u32, value, &[]).unwrap();
    }
    writer.finish()
}

/// Reads all payloads with one decoder.
fn read_all<T: SaveData>(column: &Column) -> Vec<Result<T, DataErrorKind>> {
    let mut decoder = Decoder::new(column.layout(), &Limits::default()).unwrap();
    let read = |bytes| decoder.decode(bytes).map_err(|error| error.kind());
    column.iter().map(|(_, payload)| payload.bytes()).map(read).collect()
}

plain! {
    struct Age(u8);
    enum Task { Rest, Follow(SaveId), Walk(i32, i32), Trade { wares: Vec<(u32, u16)> } }
    struct Home { at: [f32; 3], rooms: [u64; 5] }
}
class!("plans.Villager" 1 struct Villager {
    name: String,
    age: Age,
    task: Task,
    home: Option<Box<Home>>,
    debts: BTreeMap<String, i64>,
    child: Option<Box<Villager>>,
});

fn villager(seed: u64) -> Villager {
    let bits = |shift: u32, count: u32| (seed >> shift) & ((1 << count) - 1);
    let task = match bits(0, 2) {
        0 => Task::Rest,
        1 => Task::Follow(SaveId::from_u128(seed.into())),
        2 => Task::Walk(seed as i32, -1),
        _ => Task::Trade { wares: vec![(seed as u32, 200); bits(2, 2) as usize] },
    };
    Villager {
        name: "é".repeat(bits(4, 2) as usize),
        age: Age(seed as u8),
        task,
        home: (bits(6, 1) == 1).then(|| Box::new(Home { at: [0.5; 3], rooms: [seed; 5] })),
        debts: (0..bits(7, 2)).map(|at| (at.to_string(), seed as i64)).collect(),
        child: (bits(9, 4) == 15).then(|| Box::new(villager(seed >> 13))),
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn values_have_the_bytes_of_postcard_whenever_the_shape_grows(
        seeds in prop::collection::vec(any::<u64>(), 1..60),
    ) {
        let villagers = Vec::from_iter(seeds.into_iter().map(villager));
        let column = column_of(&villagers);
        for (row, payload) in column.iter() {
            let expected = postcard::to_extend(&villagers[row as usize], Vec::new()).unwrap();
            prop_assert_eq!(payload.bytes(), expected);
        }
        prop_assert_eq!(read_all(&column), Vec::from_iter(villagers.into_iter().map(Ok)));
    }

    #[test]
    fn a_decoder_in_use_gives_the_value_the_error_and_the_memory_of_a_new_one(
        seeds in prop::collection::vec(any::<u64>(), 60),
        (at, byte) in any::<(usize, u8)>(),
    ) {
        let column = column_of(&Vec::from_iter(seeds.into_iter().map(villager)));
        let new_decoder = || Decoder::<Villager>::new(column.layout(), &Limits::default()).unwrap();
        let outcome = |decoder: &mut Decoder<Villager>, bytes: &[u8]| {
            take_largest_value();
            let result = decoder.decode(bytes).map_err(|error| error.to_string());
            (format!("{result:?}"), result.is_ok().then(take_largest_value))
        };
        let mut in_use = new_decoder();
        for (row, payload) in column.iter() {
            let mut bytes = payload.bytes().to_vec();
            let at = at % bytes.len();
            match row % 10 {
                4 => bytes[at] = byte,
                9 => bytes.truncate(at),
                _ => {}
            }
            prop_assert_eq!(outcome(&mut in_use, &bytes), outcome(&mut new_decoder(), &bytes));
        }
    }
}

#[test]
fn a_late_value_of_another_shape_makes_its_place_self_describing() {
    plain! {
        #[serde(untagged)]
        enum Either { Left { left: u8 }, Right { right: u8 } }
    }
    class!("plans.Sparse" 1 struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none")] first: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")] other: Option<u8>,
    });
    class!("plans.Sides" 1 struct Sides(Vec<Either>););

    let mut values = vec![Sparse { first: Some(1), other: None }; 10];
    values[8] = Sparse { first: None, other: Some(1) };
    assert_eq!(read_all(&column_of(&values)), Vec::from_iter(values.into_iter().map(Ok)));

    let mut sides = Sides(vec![Either::Left { left: 1 }; 100]);
    sides.0[70] = Either::Right { right: 1 };
    assert_eq!(read_all(&column_of(&[sides.clone()])), [Ok(sides)]);
}

#[test]
fn a_late_value_with_too_many_units_still_loads() {
    class!("plans.Units" 1 struct Units(Vec<()>););

    let mut values = vec![Units(vec![(); 2]); 10];
    values[8].0 = vec![(); 1000];
    assert_eq!(read_all(&column_of(&values)), Vec::from_iter(values.into_iter().map(Ok)));
}

#[test]
fn a_late_value_of_an_old_class_is_refused() {
    class!("plans.Ore" 1 struct OldOre(u8););
    class!("plans.Ore" 2 struct Ore(u8););
    class!("plans.Mine" 1 struct Before(Vec<OldOre>););
    class!("plans.Mine" 1 struct After(Vec<Ore>););

    let mut values = vec![Before(Vec::new()); 10];
    values[8].0.push(OldOre(1));
    let read = read_all::<After>(&column_of(&values));
    assert_eq!(read[8], Err(DataErrorKind::OlderVersion));
    assert_eq!(read[9], Ok(After(Vec::new())));
}

#[test]
fn a_type_that_swallows_errors_sees_the_true_one() {
    #[derive(Clone, Debug, PartialEq, Serialize)]
    struct Noted(Result<std::num::NonZeroU8, String>);

    impl<'de> Deserialize<'de> for Noted {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(Deserialize::deserialize(deserializer).map_err(|error| error.to_string())))
        }
    }
    class!("plans.Count" 1 struct Before { count: u8 });
    class!("plans.Count" 1 struct After { count: Noted });

    let read = read_all::<After>(&column_of(&vec![Before { count: 0 }; 6]));
    assert!(read[0].is_ok());
    assert_eq!(read[5], read[0]);
}
