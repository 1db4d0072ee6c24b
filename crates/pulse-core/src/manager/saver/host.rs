//! The host of a game with no objects, through which a loaded value reaches it.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::PoisonError;

use pulse_format::SaveData;

use crate::base::{Host, SaveError, Saveable};
use crate::manager::Ticket;
use crate::pipeline::{Decoding, IncomingValue};

/// The [`Host`] under a [`Saver`](crate::Saver) of `T`. A game names it only to pass a builder around.
#[derive(Debug)]
pub struct Whole<T>(PhantomData<fn() -> T>);

/// The values that have been loaded, and that the game has not been given yet.
#[derive(Debug)]
#[doc(hidden)]
pub struct Inbox<T>(pub(super) Vec<(Ticket, T)>);

/// How a manager hands a value to its world.
pub(in crate::manager) type Deliver<H> =
    fn(&mut <H as Host>::World, Ticket, IncomingValue, Decoding<'_>) -> Result<(), SaveError>;

pub(super) fn deliver<T: SaveData>(
    inbox: &mut Inbox<T>,
    ticket: Ticket,
    value: IncomingValue,
    decoding: Decoding<'_>,
) -> Result<(), SaveError> {
    let value = match value {
        IncomingValue::Encoded(value) => Some(decoding.decode(value.payload())?),
        IncomingValue::Decoded(value) => {
            let value = value.into_inner().unwrap_or_else(PoisonError::into_inner);
            value.downcast().ok().map(|value| *value)
        }
    };
    inbox.0.extend(value.map(|value| (ticket, value)));
    Ok(())
}

impl<T: 'static> Host for Whole<T> {
    type World = Inbox<T>;
    type Object = u32;

    fn index(object: u32) -> u32 {
        object
    }

    fn placeholder(index: u32) -> u32 {
        index
    }

    fn contains(_: &Inbox<T>, _: u32) -> bool {
        false
    }

    fn each_saveable(_: &Inbox<T>, _: impl FnMut(u32, &Saveable)) {}

    fn saveable(_: &Inbox<T>, _: u32) -> Option<impl Deref<Target = Saveable>> {
        None::<&Saveable>
    }

    fn set_saveable(_: &mut Inbox<T>, _: u32, _: Saveable) {}

    fn despawn(_: &mut Inbox<T>, _: u32) {}
}
