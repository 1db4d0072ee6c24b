//! A payload with one place in it changed.

use std::mem::discriminant;

use pulse_format::__codec::{Assembler, Form, Leaf, Node, Opened, Stored, nodes_of};
use pulse_format::{DataError, Encoded, Limits, Payload, Value};

use crate::contents;
use crate::document::{ValueReader, any_content, self_describing_layout};
use crate::failure::Failure;
use crate::json::{Mistake, Piece};
use crate::path;
use crate::target::Target;

/// The target's payload, with `piece` in the target's place.
pub(super) fn with_value(
    target: &Target<'_>,
    piece: Piece<'_>,
    limits: &Limits,
) -> Result<Encoded, Failure> {
    let refusal = |inner_path: &str, cause: &str| {
        let steps = format!("{}{inner_path}", target.found.path);
        Failure::Invalid(match path::joined(&steps) {
            "" => format!("cannot set {}: {cause}", target.owner),
            path => format!("cannot set `{path}` in {}: {cause}", target.owner),
        })
    };
    let blame = |mistake: Mistake| refusal(&mistake.path(), mistake.message());
    let old = target.found.value;
    let nodes = nodes_of(target.payload.layout().shape());
    let reading = Reading { piece, nodes, node: &node_for(old, piece), limits };

    let Some(edited) = reading.splice(target.payload, old).map_err(blame)? else {
        // The shape cannot hold the new value, so the whole payload has to do without one.
        let described = self_describing(target, limits)?;
        let root = contents::open(target.owner, described.payload(), limits)?;
        let place = path::follow(root, target.typed_path).map_err(Failure::Invalid)?;
        let edited = reading.splice(described.payload(), place.value).map_err(blame)?;
        return edited.ok_or_else(|| refusal("", "the save cannot hold this value"));
    };
    if old.is_self_describing() && any_content(piece).is_none() {
        let root = contents::open(target.owner, edited.payload(), limits)?;
        let new = path::follow(root, target.typed_path).map_err(Failure::Invalid)?.value;
        if !is_same_kind(old, new) {
            let cause = format!(
                r#"it is {}, and the new value is {}; if the game takes that too, write {{"$any": …}} around it"#,
                path::describe(old),
                path::describe(new)
            );
            return Err(refusal("", &cause));
        }
    }
    Ok(edited)
}

/// How the new value is read.
struct Reading<'a, 'p> {
    piece: Piece<'p>,
    nodes: &'a [Node],
    node: &'a Node,
    limits: &'a Limits,
}

impl Reading<'_, '_> {
    /// The bytes before and after `place` stay as they are. It gives `None` if the new value has
    /// `$any` where the payload's shape has a type.
    fn splice(&self, payload: Payload<'_>, place: Stored<'_>) -> Result<Option<Encoded>, Mistake> {
        let after = place.bytes_after();
        let before = &payload.bytes()[..payload.bytes().len() - after.len() - place.bytes().len()];
        let form = if place.is_self_describing() { Form::SelfDescribing } else { Form::Shaped };
        let mut reader = ValueReader::new(self.nodes, form, self.limits);
        reader.copy(self.piece, before)?;
        reader.read(self.node, self.piece)?;
        if reader.has_left_shape() {
            return Ok(None);
        }
        reader.copy(self.piece, after)?;
        reader.finish(self.piece, payload.layout(), payload.references()).map(Some)
    }
}

/// The type that the new value must have. A self-describing place has none in the shape, so there
/// a bare number or text takes the type of the value that it replaces.
fn node_for(old: Stored<'_>, piece: Piece<'_>) -> Node {
    if !old.is_self_describing() || piece.is_object() {
        return old.node().clone();
    }
    match old.open() {
        Opened::Scalar(Value::F32(_)) => Node::Leaf(Leaf::F32),
        Opened::Scalar(Value::F64(_)) => Node::Leaf(Leaf::F64),
        Opened::Scalar(Value::Char(_)) => Node::Leaf(Leaf::Char),
        Opened::Scalar(Value::Id(_)) => Node::Leaf(Leaf::Id),
        Opened::Bytes(_) => Node::Leaf(Leaf::Bytes),
        _ => Node::Any,
    }
}

fn is_same_kind(old: Stored<'_>, new: Stored<'_>) -> bool {
    match (old.open(), new.open()) {
        (Opened::Some(old), Opened::Some(new)) => is_same_kind(old, new),
        (Opened::None | Opened::Some(_), Opened::None | Opened::Some(_)) => true,
        (
            Opened::Scalar(Value::Int(_) | Value::BigInt(_)),
            Opened::Scalar(Value::Int(_) | Value::BigInt(_)),
        ) => true,
        (Opened::Scalar(old), Opened::Scalar(new)) => discriminant(&old) == discriminant(&new),
        (old, new) => discriminant(&old) == discriminant(&new),
    }
}

/// The target's payload as it is, but carrying its own names and types.
fn self_describing(target: &Target<'_>, limits: &Limits) -> Result<Encoded, Failure> {
    let root = contents::open(target.owner, target.payload, limits)?;
    let describe = || -> Result<Encoded, DataError> {
        let layout = self_describing_layout(target.payload.layout())?;
        let mut out = Assembler::new(limits);
        out.describe(root)?;
        out.finish(&layout, target.payload.references())
    };
    describe().map_err(Failure::invalid)
}
