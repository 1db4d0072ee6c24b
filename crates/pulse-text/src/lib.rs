//! How the Pulse crates treat text that a player, a designer or a save has supplied.
//!
//! [`Escaped`] makes such text safe to print. With the feature `read`, `read_file`, `read` and
//! `decode` turn bytes into text, under a limit on size.

mod escape;
mod mark;
#[cfg(feature = "read")]
mod read;

pub use escape::{Escaped, needs_escape};
pub use mark::without_byte_order_mark;
#[cfg(feature = "read")]
pub use read::{ReadError, check_size, decode, read, read_file};
