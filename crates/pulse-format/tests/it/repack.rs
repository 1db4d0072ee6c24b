//! Writing payloads without their type.

use std::collections::BTreeMap;
use std::sync::Arc;

use pulse_format::{DataErrorKind, Encoded, Layout, Limits, ShapeNode, Value};

use crate::{class, plain};

plain! { enum Lock { Open, Pins(u8, u8) } }
class!("game.Chest" 2 struct Chest { locks: Vec<Lock>, gold: BTreeMap<char, Option<i16>> });

fn chest() -> Encoded {
    let chest = Chest { locks: vec![Lock::Pins(1, 2), Lock::Open], gold: [('a', Some(-3))].into() };
    Encoded::new(&chest, &Limits::default()).unwrap()
}

#[test]
fn a_value_and_the_parts_of_its_layout_give_the_same_payload() {
    let (chest, limits) = (chest(), Limits::default());
    let (old, value) = (chest.payload().layout(), chest.payload().to_value(&limits).unwrap());
    let layout = Layout::from_parts("game.Chest".into(), 2, [], old.shape().nodes()).unwrap();
    assert_eq!(Encoded::with_layout(&Arc::new(layout), &value, &[], &limits).unwrap(), chest);
}

#[test]
fn a_value_of_another_shape_or_over_the_limits_is_refused() {
    let (chest, limits) = (chest(), Limits::default());
    let (layout, mut value) =
        (chest.payload().layout(), chest.payload().to_value(&limits).unwrap());
    let error = Encoded::with_layout(layout, &value, &[], &limits.with_max_depth(2)).unwrap_err();
    assert_eq!(error.kind(), DataErrorKind::TooDeep);

    let pins = Value::Variant("Pins".into(), Value::from(vec![1, 256]).into());
    *value.get_mut("locks").unwrap() = Value::from(vec![pins]);
    let error = Encoded::with_layout(layout, &value, &[], &limits).unwrap_err();
    assert_eq!((error.kind(), &*error.path()), (DataErrorKind::DoesNotFit, "locks[0].Pins[1]"));
}

#[test]
fn a_layout_that_no_file_could_hold_is_refused() {
    for nodes in [vec![], vec![ShapeNode::List(1)]] {
        assert!(Layout::from_parts("game.Chest".into(), 1, [], nodes).is_err());
    }
}
