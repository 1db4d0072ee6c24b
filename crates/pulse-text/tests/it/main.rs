//! Escaping and reading, through the public API.

mod escape;
mod read;
