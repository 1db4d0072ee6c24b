//! Shapes in which only the irregular places are self-describing.

use std::collections::BTreeMap;

use pulse_format::{ColumnWriter, Encoded, Limits, Role, SaveData};

use crate::{class, plain};

plain! {
    #[serde(untagged)] enum Loose { Number(u8), Text(String) }
    #[serde(tag = "type")] enum Tagged { Count { it: u8 }, Word { it: String } }
    struct Sparse { #[serde(skip_serializing_if = "Option::is_none")] note: Option<u8> }
    struct Size { width: u8, label: String }
    struct Flat { depth: f32, #[serde(flatten)] size: Size }
    enum Order { Wait(u8), Say(Loose) }
}

fn text() -> Loose {
    Loose::Text("a".into())
}

/// The shape of a column of these values, which must all come back, in either order.
#[track_caller]
fn shape_of<T: SaveData + Clone + PartialEq + std::fmt::Debug>(values: &[T]) -> String {
    let limits = Limits::default();
    let [forwards, backwards] =
        [values.to_vec(), values.iter().rev().cloned().collect()].map(|values| {
            let mut writer = ColumnWriter::new(Role::Part, &limits);
            for (row, value) in (0..).zip(&values) {
                writer.push(row, value, &[]).unwrap();
            }
            let column = writer.finish();
            let loaded = column.iter().map(|(_, payload)| payload.decode::<T>(&limits).unwrap());
            assert_eq!(Vec::from_iter(loaded), values);
            column.layout().shape().to_string()
        });
    assert_eq!(forwards, backwards);
    forwards
}

#[test]
fn an_irregular_type_costs_only_the_places_that_hold_it() {
    class! { "c" 1 struct Npc { hp: u8, goal: Loose, name: String, orders: Vec<Order>, memo: Option<Loose> } }
    let npc = |goal: Loose| Npc {
        hp: 1,
        name: "Ada".into(),
        orders: vec![Order::Wait(2), Order::Say(goal.clone())],
        memo: Some(goal.clone()),
        goal,
    };
    assert_eq!(
        shape_of(&[npc(Loose::Number(1)), npc(Loose::Number(2)), npc(text())]),
        "{hp: u8, goal: any, name: string, orders: [enum {Wait: u8, Say: any}], memo: option<any>}"
    );
}

#[test]
fn a_place_that_takes_several_types_leaves_them_regular_elsewhere() {
    class! { "c" 1 struct Room { flat: Flat, tagged: Tagged, depth: f32, count: u8, word: String } }
    let flat = Flat { depth: 0.5, size: Size { width: 1, label: "a".into() } };
    let room = |tagged| Room { flat: flat.clone(), tagged, depth: 1.0, count: 2, word: "b".into() };
    assert_eq!(
        shape_of(&[room(Tagged::Count { it: 1 }), room(Tagged::Word { it: "c".into() })]),
        "{flat: map<string, any>, tagged: {type: string, it: any}, depth: f32, count: u8, word: string}"
    );
}

#[test]
fn a_field_that_comes_and_goes_costs_its_own_struct() {
    class! { "c" 1 struct Shelf { slots: BTreeMap<u8, Sparse>, width: u16 } }
    let shelf = |note| Shelf { slots: [(1, Sparse { note })].into(), width: 300 };
    assert_eq!(shape_of(&[shelf(Some(1)), shelf(None)]), "{slots: map<u8, any>, width: u16}");
}

#[test]
fn a_type_that_needs_its_readable_form_costs_only_itself() {
    plain! { #[serde(untagged)] enum Peer { Address(std::net::IpAddr) } }
    class! { "c" 1 struct Lobby { id: uuid::Uuid, peers: Vec<Peer> } }
    let lobby = |peers| Lobby { id: uuid::Uuid::max(), peers };
    let peers = vec![Peer::Address([192, 0, 2, 7].into())];
    assert_eq!(shape_of(&[lobby(Vec::new()), lobby(peers)]), "{id: bytes, peers: [any]}");
}

#[test]
fn a_refused_value_costs_its_column_nothing() {
    class! { "c" 1 struct Pot { gold: u8, #[serde(skip_serializing_if = "Vec::is_empty")] gems: Vec<u8> } }
    let limits = Limits::default();
    let mut writer = ColumnWriter::new(Role::Part, &limits);
    let sound = Pot { gold: 1, gems: vec![2] };
    writer.push(0, &sound, &[]).unwrap();
    writer.push(1, &Pot { gold: 1, gems: Vec::new() }, &[]).unwrap_err();
    let alone = Encoded::new(&sound, &limits).unwrap();
    assert_eq!(writer.finish().get(0).unwrap().to_encoded(), alone);
}

#[test]
fn a_world_with_one_irregular_field_is_hardly_larger_than_without() {
    class! { "c" 1 struct World { sizes: Vec<Size>, goals: Vec<Loose> } }
    let bytes = |goals| {
        let world = World { sizes: vec![Size { width: 1, label: "a".into() }; 1000], goals };
        Encoded::new(&world, &Limits::default()).unwrap().payload().bytes().len()
    };
    assert_eq!(bytes(vec![Loose::Number(1), text()]), bytes(Vec::new()) + 5);
}
