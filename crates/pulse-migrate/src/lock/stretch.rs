//! The part of a way that lies between two types, along which made-up values are taken.

use pulse_format::__codec::DataErrorExt;
use pulse_format::{Class, Value};

use super::text::Entry;
use super::witness::{Shapes, Witnesses};
use crate::graph::Key;
use crate::panics;
use crate::plan::Step;

pub(super) const NO_PANICS: &str =
    "A panic would end the game as it loads, so return an error for a value that is not expected";

#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    /// A locked shape, or what a typed migration gives.
    pub(super) shape: &'a Entry,
    /// The shapes of the classes nested in it.
    pub(super) shapes: &'a Shapes<'a>,
    /// The rules and migrations over `Value` that follow.
    pub(super) untyped: &'a [Step],
    /// The type that reads their result.
    pub(super) taker: Class,
}

impl Stretch<'_> {
    /// Made-up values as they come to the taker, and the classes in them. `may_refuse` lets a step
    /// refuse one, which is then left out.
    pub(super) fn values(
        &self,
        are_ordinary: bool,
        may_refuse: bool,
    ) -> Result<(Vec<Value>, Vec<Key>), String> {
        let witnesses = Witnesses::with_skips(self.shape, self.shapes, are_ordinary);
        let Witnesses { mut values, nested, .. } = witnesses.map_err(|error| error.to_string())?;
        for step in self.untyped {
            let mut edited = Vec::new();
            for mut value in values {
                match panics::catch(|| step.edit(&mut value)) {
                    Ok(Ok(())) => edited.push(value),
                    Ok(Err(_)) if may_refuse => {}
                    Ok(Err(error)) => {
                        return Err(format!(
                            "on a made-up value, {}. If it is right to refuse that, add a `sample` \
                             line with a real value to this entry of the lock",
                            error.reason()
                        ));
                    }
                    Err(message) => {
                        let error = step.migration.failure(&format_args!("it panicked: {message}"));
                        return Err(format!("on a made-up value, {}. {NO_PANICS}", error.reason()));
                    }
                }
            }
            values = edited;
        }
        Ok((values, nested.into_iter().chain([self.shape.key.clone()]).collect()))
    }
}
