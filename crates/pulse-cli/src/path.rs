//! Paths inside a value, such as `map.tiles[70].height`: how they are written and followed.
//!
//! They are those of `DataError::path`, in which `[3]` is a position, in a map too. So a map's key
//! that is itself such a number is written `[=3]`, and any other key as its JSON, as in `["rope"]`.

use std::fmt::Write;

use pulse_format::__codec::{Children, Label, Node, Opened, Stored};
use pulse_format::Value;
use serde_json::value::RawValue;

use crate::document::Notation;
use crate::json::{Json, one_line};
use crate::spelling::nearest;
use crate::units::counted;

/// A message lists no more fields or keys than this.
const MAX_LISTED: usize = 12;
/// A message shows no more of a value than this many bytes.
const MAX_SHOWN: usize = 60;
/// The nearest name is looked for among this many.
const MAX_COMPARED: usize = 1000;

/// One step of a path, as it follows the steps before it.
pub(crate) fn step_text(label: Label<'_>) -> String {
    match label {
        Label::Item(index) => format!("[{index}]"),
        Label::Field(name) => format!(".{name}"),
        Label::Key(key) => {
            let json = one_line(&Notation::plain(key), usize::MAX);
            if is_position(&json) { format!("[={json}]") } else { format!("[{json}]") }
        }
    }
}

/// Steps joined into a path, which does not start with a dot.
pub(crate) fn joined(steps: &str) -> &str {
    steps.strip_prefix('.').unwrap_or(steps)
}

fn is_position(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Where a path has led.
pub(crate) struct Found<'a> {
    pub(crate) value: Stored<'a>,
    /// The path, with the key of each map entry that was given by its position.
    pub(crate) path: String,
}

/// Follows a path. The error says which step has failed, and what is there.
pub(crate) fn follow<'a>(root: Stored<'a>, path: &str) -> Result<Found<'a>, String> {
    let mut value = root;
    let mut walked = String::new();
    let mut rest = if path == "." { "" } else { path };
    while !rest.is_empty() {
        let holder = without_options(value);
        let (step, after) = Step::parse(rest, holder)?;
        let Some((label, child)) = step.take(holder) else {
            let place = match joined(&walked) {
                "" => "the value".to_owned(),
                path => format!("`{path}`"),
            };
            let wanted = step.describe();
            return Err(format!("{place} has no {wanted}: it is {}", step.what_is_there(holder)));
        };
        walked.push_str(&step_text(label));
        value = child;
        rest = after;
    }
    Ok(Found { value, path: joined(&walked).to_owned() })
}

/// A path has no step for going into an option.
fn without_options(mut value: Stored<'_>) -> Stored<'_> {
    while let Opened::Some(inner) = value.open() {
        value = inner;
    }
    value
}

enum Step {
    /// A field, a variant, or a key that is text.
    Name(String),
    Position(usize),
    /// Any other key of a map.
    Key(serde_json::Value),
}

impl Step {
    /// The first step of a path, and the rest.
    fn parse<'p>(path: &'p str, holder: Stored<'_>) -> Result<(Self, &'p str), String> {
        let Some(inside) = path.strip_prefix('[') else {
            let path = joined(path);
            let len = name_len(path, holder);
            return Ok((Self::Name(path[..len].to_owned()), &path[len..]));
        };
        let malformed = || {
            format!(
                r#"`{path}` does not start with a step, such as `.name`, `[3]`, `["key"]` or `[=3]`"#
            )
        };
        if let Some((digits, rest)) = inside.split_once(']')
            && is_position(digits)
        {
            return Ok((Self::Position(digits.parse().map_err(|_| malformed())?), rest));
        }
        let inside = inside.strip_prefix('=').unwrap_or(inside);
        let mut values = serde_json::Deserializer::from_str(inside).into_iter::<&RawValue>();
        let key = values.next().and_then(Result::ok).ok_or_else(malformed)?;
        let rest = inside[values.byte_offset()..].strip_prefix(']').ok_or_else(malformed)?;
        match serde_json::from_str(key.get()).map_err(|_| malformed())? {
            serde_json::Value::String(name) => Ok((Self::Name(name), rest)),
            key => Ok((Self::Key(key), rest)),
        }
    }

    fn take<'a>(&self, holder: Stored<'a>) -> Option<(Label<'a>, Stored<'a>)> {
        match (self, holder.open()) {
            (Self::Name(wanted), Opened::Variant(name, content)) if name == wanted => {
                Some((Label::Field(name), content))
            }
            (Self::Name(wanted), Opened::Struct(mut fields)) => {
                fields.find(|(label, _)| matches!(label, Label::Field(name) if name == wanted))
            }
            (Self::Position(index), Opened::List(mut items) | Opened::Map(mut items)) => {
                items.nth(*index)
            }
            (Self::Name(name), Opened::Map(entries)) => find_key(entries, &name.as_str().into()),
            (Self::Key(key), Opened::Map(entries)) => find_key(entries, key),
            _ => None,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Name(name) => format!("`{name}`"),
            Self::Position(index) => format!("`[{index}]`"),
            Self::Key(key) => format!("key {key}"),
        }
    }

    /// What the holder is, and what in it comes closest to this step.
    fn what_is_there(&self, holder: Stored<'_>) -> String {
        let mut text = describe(holder);
        let (Opened::Struct(children) | Opened::Map(children)) = holder.open() else { return text };
        for (index, (label, _)) in children.clone().take(MAX_LISTED).enumerate() {
            let name = match label {
                Label::Key(key) => one_line(&Notation::plain(key), MAX_SHOWN),
                _ => joined(&step_text(label)).to_owned(),
            };
            let _ = write!(text, "{}{name}", if index == 0 { ": " } else { ", " });
        }
        if children.len() > MAX_LISTED {
            text.push_str(", …");
        }
        if let Self::Name(wanted) = self {
            text.push_str(&nearest(wanted, names(children.take(MAX_COMPARED))));
        }
        text
    }
}

/// The length of the name that a path starts with. An error prints names as they are, so one that
/// has a dot or a bracket in it can only be told by the names that the holder has.
fn name_len(path: &str, holder: Stored<'_>) -> usize {
    let fitting_len = |name: &str| {
        let rest = path.strip_prefix(name)?;
        (rest.is_empty() || rest.starts_with(['.', '['])).then_some(name.len())
    };
    let known_len = match holder.open() {
        Opened::Variant(name, _) => fitting_len(name),
        Opened::Struct(children) | Opened::Map(children) => {
            names(children).filter_map(fitting_len).max()
        }
        _ => None,
    };
    // An empty name would leave the path as it is, and is written `[""]`.
    let known_len = known_len.filter(|len| *len > 0);
    known_len.unwrap_or_else(|| path.find(['.', '[']).unwrap_or(path.len()))
}

fn names<'a>(
    children: impl Iterator<Item = (Label<'a>, Stored<'a>)>,
) -> impl Iterator<Item = &'a str> {
    children.filter_map(|(label, _)| match label {
        Label::Field(name) => Some(name),
        Label::Key(key) => key.as_text(),
        Label::Item(_) => None,
    })
}

fn find_key<'a>(
    mut entries: Children<'a>,
    wanted: &serde_json::Value,
) -> Option<(Label<'a>, Stored<'a>)> {
    // Spaces and escapes cannot make a key longer than this, so a huge one is never written out.
    let max_len = wanted.to_string().len() * 6;
    entries.find(|(label, _)| {
        let Label::Key(key) = label else { return false };
        if let Some(text) = key.as_text() {
            return wanted == text;
        }
        let json = one_line(&Notation::plain(*key), max_len);
        serde_json::from_str::<serde_json::Value>(&json).is_ok_and(|key| key == *wanted)
    })
}

/// What a value is, to end a sentence such as "it is …".
pub(crate) fn describe(value: Stored<'_>) -> String {
    let shown = || one_line(&Notation::plain(value), MAX_SHOWN);
    match (value.open(), value.node()) {
        (Opened::None, _) => "an option that holds nothing".into(),
        (Opened::Some(inner), _) => format!("an option that holds {}", describe(inner)),
        (Opened::Variant(name, _), _) => format!("the variant {}", Json::text(name)),
        (Opened::List(items), _) => format!("a list of {}", counted(items.len(), "item")),
        (Opened::Map(entries), _) => format!("a map with {}", counted(entries.len(), "key")),
        (Opened::Struct(fields), _) => format!("a struct with {}", counted(fields.len(), "field")),
        (Opened::Text(_), _) => format!("the text {}", shown()),
        (Opened::Bytes(bytes), _) => format!("{} in one piece", counted(bytes.len(), "byte")),
        (Opened::Scalar(_), Node::Leaf(leaf)) => format!("the {} {}", leaf.name(), shown()),
        (Opened::Scalar(Value::Int(_) | Value::BigInt(_)), _) => format!("the integer {}", shown()),
        (Opened::Scalar(_), _) => one_line(&Notation::exact(value), MAX_SHOWN),
    }
}
