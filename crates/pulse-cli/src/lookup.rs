//! Finding a nested save, an object or a value by the name that a person has typed.

use pulse_format::{Payload, Record, Records, SaveGame, SaveId};

use crate::failure::Failure;
use crate::spelling::nearest;

/// Fewer digits than this are more likely a name than the start of an id.
const MIN_PREFIX: usize = 4;

/// The save that these keys lead to, outermost first.
pub(crate) fn nested<'a>(mut game: &'a SaveGame, keys: &[String]) -> Result<&'a SaveGame, Failure> {
    for key in keys {
        game = game.nested(key).ok_or_else(|| absent("nested save", key, game.nested_keys()))?;
    }
    Ok(game)
}

pub(crate) fn value<'a>(game: &'a SaveGame, key: &str) -> Result<Payload<'a>, Failure> {
    game.payload(key).ok_or_else(|| absent("value", key, game.keys()))
}

pub(crate) fn absent<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Failure {
    Failure::WrongCall(format!("the save has no {what} `{name}`{}", nearest(name, known)))
}

/// A save holds no names, only their hashes, so a name has to be exact.
pub(crate) fn object<'a>(records: &'a Records, name: &str) -> Result<Record<'a>, Failure> {
    let ids = [Some(SaveId::from_name(name)), name.parse().ok()];
    if let Some(record) = ids.into_iter().flatten().find_map(|id| records.get(id)) {
        return Ok(record);
    }
    let digits = name.replace('-', "");
    let prefix =
        u128::from_str_radix(&digits, 16).ok().filter(|_| (MIN_PREFIX..32).contains(&digits.len()));
    let mut matches = records.iter().filter(|record| {
        prefix.is_some_and(|prefix| record.id().as_u128() >> (128 - 4 * digits.len()) == prefix)
    });
    match (matches.next(), matches.next()) {
        (Some(record), None) => Ok(record),
        (Some(a), Some(b)) => Err(Failure::WrongCall(format!(
            "more than one id starts with `{name}`, such as {} and {}; give more digits",
            a.id(),
            b.id()
        ))),
        (None, _) => Err(Failure::WrongCall(format!(
            "the save has no object with the name or id `{name}`; --class lists the ids of a class"
        ))),
    }
}
