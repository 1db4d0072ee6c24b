//! The one place where untrusted text is made safe to print.

use std::fmt::{self, Display, Formatter, Write};

/// Shows a value with each character that [`needs_escape`] written as its Rust escape. So the text
/// cannot start a line of a log, steer a terminal or reverse the text around it.
///
/// Backslashes and quotes are left alone. That keeps Windows paths readable, and means that a
/// message can pass through several layers that each escape it, and come out the same.
///
/// ```
/// use pulse_text::Escaped;
///
/// assert_eq!(Escaped("Zoë\n\x1b[2J").to_string(), r"Zoë\n\u{1b}[2J");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(Escaper(f), "{}", self.0)
    }
}

/// Shows a message that may have several lines, such as one that offers code to paste.
///
/// Each line is [`Escaped`], and all but the first are indented, so that none can pass for an entry
/// of a log or a heading of a report. Whoever writes the message must escape the names in it. A
/// message with any other control code was not written that way, and so is shown on one line.
///
/// ```
/// use pulse_text::EscapedLines;
///
/// assert_eq!(EscapedLines("add:\nfn a() {}").to_string(), "add:\n    fn a() {}");
/// assert_eq!(EscapedLines("a\r\nb").to_string(), r"a\r\nb");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct EscapedLines<T>(pub T);

impl<T: Display> Display for EscapedLines<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let message = self.0.to_string();
        if message.contains(|character: char| character.is_control() && character != '\n') {
            return Escaped(message).fmt(f);
        }
        for (index, line) in message.split('\n').enumerate() {
            if index > 0 {
                f.write_str(if line.is_empty() { "\n" } else { "\n    " })?;
            }
            Escaped(line).fmt(f)?;
        }
        Ok(())
    }
}

/// The start of `text`, [`Escaped`], for a message that quotes something of any length.
pub fn excerpt(text: &str, max_characters: usize) -> String {
    match text.char_indices().nth(max_characters) {
        Some((end, _)) => format!("{}…", Escaped(&text[..end])),
        None => Escaped(text).to_string(),
    }
}

/// Whether [`Escaped`] replaces this character: a control code, or one that cannot be seen.
///
/// The two joiners, U+200C and U+200D, are kept, because Persian words and many emoji need them.
pub fn needs_escape(character: char) -> bool {
    match character {
        // Marks and overrides that change the direction of the text.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            true
        }
        // The separators of lines and paragraphs.
        '\u{2028}' | '\u{2029}' => true,
        // These make two different names look the same.
        '\u{a0}' | '\u{ad}' | '\u{200b}' | '\u{2060}'..='\u{2065}' | '\u{feff}' => true,
        _ => character.is_control(),
    }
}

struct Escaper<'a, 'b>(&'a mut Formatter<'b>);

impl Write for Escaper<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            if needs_escape(character) {
                write!(self.0, "{}", character.escape_default())?;
            } else {
                self.0.write_char(character)?;
            }
        }
        Ok(())
    }
}
