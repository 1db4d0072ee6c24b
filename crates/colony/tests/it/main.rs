//! The colony's tests.

mod old_saves;
mod playing_on;
mod program;
