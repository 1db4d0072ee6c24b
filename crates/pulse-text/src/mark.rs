//! The byte-order mark in text that someone else has decoded.

/// `text` without the byte-order marks at its start.
///
/// `include_str!` and `fs::read_to_string` keep the mark that Notepad writes, so a parser that is
/// given a `&str` starts with this.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
