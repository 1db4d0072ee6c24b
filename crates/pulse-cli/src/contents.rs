//! Walking what a save holds.

use std::fmt;

use pulse_format::__codec::Stored;
use pulse_format::{DataErrorKind, Layout, Limits, Origin, Payload, Record, SaveGame, SaveId};

use crate::failure::Failure;

/// What a payload belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner<'a> {
    Object(SaveId),
    Value(&'a str),
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(id) => write!(f, "object {id}"),
            Self::Value(key) => write!(f, "value {key:?}"),
        }
    }
}

/// A payload that cannot be read, though its file passed the checksums.
pub(crate) struct Undecodable {
    /// Whether it may well be sound, and only too deep to be read here.
    pub(crate) is_over_limit: bool,
    pub(crate) message: String,
}

impl From<Undecodable> for Failure {
    fn from(error: Undecodable) -> Self {
        Self::Invalid(error.message)
    }
}

/// The value of a payload, once all of it has been checked against its shape.
pub(crate) fn open<'a>(
    owner: Owner<'_>,
    payload: Payload<'a>,
    limits: &Limits,
) -> Result<Stored<'a>, Undecodable> {
    Stored::of(payload, limits).map_err(|error| {
        let is_over_limit = error.kind() == DataErrorKind::TooDeep;
        let message = if is_over_limit {
            format!("{owner} nests more than {} deep; raise --max-depth", limits.max_depth())
        } else {
            format!("{owner}: {error}")
        };
        Undecodable { is_over_limit, message }
    })
}

/// The values under keys, sorted.
pub(crate) fn values(game: &SaveGame) -> impl Iterator<Item = (&str, Payload<'_>)> {
    game.keys().filter_map(|key| Some((key, game.payload(key)?)))
}

/// The nested saves, sorted.
pub(crate) fn nested(game: &SaveGame) -> impl Iterator<Item = (&str, &SaveGame)> {
    game.nested_keys().filter_map(|key| Some((key, game.nested(key)?)))
}

/// The class and version, as `game.Chest v2`.
pub(crate) fn class_of(payload: Payload<'_>) -> String {
    format!("{} v{}", payload.layout().class(), payload.layout().version())
}

/// The class of a layout, and the classes that it lists as nested in its payloads.
pub(crate) fn classes_of(layout: &Layout) -> impl Iterator<Item = &str> {
    let nested = layout.nested().map(|(class, _)| class);
    std::iter::once(layout.class()).chain(nested).map(|class| class.as_str())
}

/// Whether the payloads of a layout are of a class, or may hold values of it.
pub(crate) fn has_class(layout: &Layout, class: &str) -> bool {
    classes_of(layout).any(|found| found == class)
}

/// The classes in the columns and values of this save, and of those nested in it.
pub(crate) fn classes(game: &SaveGame) -> Vec<&str> {
    let columns = game.objects().columns().iter().map(|column| column.layout());
    let layouts = columns.chain(values(game).map(|(_, payload)| payload.layout()));
    let inner = nested(game).flat_map(|(_, nested)| classes(nested));
    layouts.flat_map(|layout| classes_of(layout)).chain(inner).collect()
}

/// What tells an object from others at a glance, as `spawned wolf in forest`. It may be empty.
pub(crate) fn describe(record: Record<'_>) -> String {
    let placement = record.placement();
    let words = [
        record.is_destroyed().then(|| "destroyed".to_owned()),
        (placement.origin == Origin::Spawned).then(|| "spawned".to_owned()),
        placement.kind.as_ref().map(ToString::to_string),
        placement.scope.as_ref().map(|scope| format!("in {scope}")),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}
