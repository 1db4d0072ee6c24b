//! How the Pulse crates treat text that a player, a designer or a save has supplied.
//!
//! [`Escaped`] makes such text safe to print. With the feature `read`, `read_file`, `read` and
//! `decode` turn bytes into text, under a limit on size. With `spelling`, `nearest` suggests a name.
//!
//! ```
//! let slot = "Slot1\nerror: not a real line";
//! let line = format!("loaded {}", pulse_text::Escaped(slot));
//! assert_eq!(line.lines().count(), 1);
//! ```

mod escape;
mod mark;
#[cfg(feature = "read")]
mod read;
#[cfg(feature = "spelling")]
mod spelling;

pub use escape::{Escaped, EscapedLines, excerpt, needs_escape};
pub use mark::without_byte_order_mark;
#[cfg(feature = "read")]
pub use read::{ReadError, check_size, decode, read, read_file};
#[cfg(feature = "spelling")]
pub use spelling::{fold_name, nearest};
