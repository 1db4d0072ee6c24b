//! The app's states: which of them are play, which are saved, and how a load passes through them.
//!
//! | File | Holds |
//! | --- | --- |
//! | `play` | the states that are play, and the one with the loading screen |
//! | `saved` | states as static models |
//! | `transition` | what happens before, in and after each change of state |
//! | `director` | the wait for the level in the middle of a load |

mod director;
mod play;
mod saved;
mod transition;

pub use director::EnteredBy;
pub(crate) use director::{DirectedLoad, Director, take_last_steps};
pub use play::in_play;
pub(crate) use play::{Phase, Play, PlayStates};
pub(crate) use saved::{AsState, register};
pub(crate) use transition::{Transition, add_systems, before_despawn};
