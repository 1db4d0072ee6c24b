//! What a load keeps of the `#[serde(skip)]` fields that are nested in a component.

use std::collections::BTreeMap;

use crate::game::*;

/// A saved number, and one that is skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Plain(u32, #[serde(skip)] u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Classed")]
struct Classed(u32, #[serde(skip)] u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize, SaveData)]
#[save(class = "test.Kit")]
struct Kit {
    uses: u32,
    plain: Plain,
    maybe_plain: Option<Plain>,
    list: Vec<Plain>,
    maybe_classed: Option<Classed>,
    by_name: BTreeMap<u8, Classed>,
}

fn kit(saved: u32, skipped: u32) -> Kit {
    Kit {
        uses: 0,
        plain: Plain(saved, skipped),
        maybe_plain: Some(Plain(saved, skipped)),
        list: vec![Plain(1, skipped), Plain(saved, skipped)],
        maybe_classed: Some(Classed(saved, skipped)),
        by_name: [(1, Classed(saved, skipped))].into(),
    }
}

fn loaded_over(saved: Kit, current: Kit) -> Kit {
    let mut app = game(&Slots::in_memory());
    app.save_component::<Kit>().spawn((Saveable::named("hero"), saved));
    app.save("Slot");
    app.edit("hero").insert(current);
    app.load("Slot");
    app.get("hero").unwrap()
}

#[test]
fn nested_values_that_are_unchanged_keep_their_skipped_fields() {
    assert_eq!(loaded_over(kit(5, 0), Kit { uses: 3, ..kit(5, 9) }), kit(5, 9));
}

#[test]
fn of_nested_values_that_have_changed_only_classes_keep_their_skipped_fields() {
    let expected = Kit {
        plain: Plain(5, 0),
        maybe_plain: Some(Plain(5, 0)),
        list: vec![Plain(1, 9), Plain(5, 0)],
        ..kit(5, 9)
    };
    assert_eq!(loaded_over(kit(5, 0), kit(6, 9)), expected);
}
