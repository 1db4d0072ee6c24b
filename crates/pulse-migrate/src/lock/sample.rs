//! A real value of a class, kept in the lock for what its shape cannot show.

use std::cell::Cell;
use std::fmt::{self, Display};

use pulse_format::{Fields, Value};

use super::limits::MAX_DEPTH;
use super::text::{Fault, escape, key_words, parse_key, unescape};
use crate::graph::Key;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Sample {
    /// The classes inside it.
    pub(super) nested: Vec<Key>,
    pub(super) value: Value,
}

impl Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.nested.iter().try_for_each(|key| write!(f, "with {} ", key_words(key)))?;
        f.write_str(&words(&self.value))
    }
}

fn words(value: &Value) -> String {
    let spaced =
        |parts: &mut dyn Iterator<Item = String>| String::from_iter(parts.map(|x| x + " "));
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(int) => int.to_string(),
        Value::BigInt(int) => int.to_string(),
        Value::F32(float) => format!("{float:?}f32"),
        Value::F64(float) => format!("{float:?}f64"),
        Value::Char(letter) => format!("'{}'", escape(&letter.to_string())),
        Value::String(text) if text.is_empty() => "\"\"".into(),
        Value::String(text) => format!("\"{}\"", escape(text)),
        Value::Bytes(bytes) => {
            format!("0x{}", hex::encode(bytes))
        }
        Value::Id(id) => format!("id {id}"),
        Value::Option(None) => "none".into(),
        Value::Option(Some(inner)) => format!("some {}", words(inner)),
        Value::Variant(name, content) => format!("::{} {}", escape(name), words(content)),
        Value::List(items) => format!("[ {}]", spaced(&mut items.iter().map(words))),
        Value::Struct(fields) => {
            let mut fields =
                fields.iter().map(|(name, x)| format!("{}: {}", escape(name), words(x)));
            format!("{{ {}}}", spaced(&mut fields))
        }
        Value::Map(entries) => {
            let mut entries =
                entries.iter().map(|(key, x)| format!("{} => {}", words(key), words(x)));
            format!("map {{ {}}}", spaced(&mut entries))
        }
        _ => "()".into(),
    }
}

impl Sample {
    pub(super) fn parse(mut words: &[&str]) -> Result<Self, Fault> {
        let mut nested = Vec::new();
        while let ["with", name, version, rest @ ..] = words {
            nested.push(parse_key(name, version).ok_or(Fault::Unreadable)?);
            words = rest;
        }
        let fault = Cell::new(Fault::Unreadable);
        let value = parse(&mut words, 0, &fault).filter(|_| words.is_empty());
        Ok(Self { nested, value: value.ok_or(fault.get())? })
    }

    /// Whether a lock that has this sample needs no `newer` one. Pulse may have learnt to see more
    /// of the classes in it since.
    pub(super) fn covers(&self, newer: &Self) -> bool {
        self.nested.iter().all(|key| newer.nested.contains(key))
            && self.is_like(&Self { nested: self.nested.clone(), value: newer.value.clone() })
    }

    /// Whether both show the same, in whatever order their hash maps and sets came out.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|sample| {
            let mut words = Vec::from_iter(sample.to_string().split(' ').map(str::to_owned));
            words.sort_unstable();
            words
        });
        ours == theirs
    }
}

/// Sets `fault` if it gives `None` for another reason than that the words make no sense.
fn parse(words: &mut &[&str], depth: usize, fault: &Cell<Fault>) -> Option<Value> {
    fn skip(words: &mut &[&str], word: &str) -> bool {
        words.first() == Some(&word) && words.split_off_first().is_some()
    }
    if depth >= MAX_DEPTH {
        fault.set(Fault::TooDeep);
        return None;
    }
    let inner = |words: &mut &[&str]| parse(words, depth + 1, fault);
    Some(match *words.split_off_first()? {
        "()" => Value::Unit,
        "true" => true.into(),
        "false" => false.into(),
        "none" => Value::Option(None),
        "some" => Value::Option(Some(inner(words)?.into())),
        "id" => Value::Id(words.split_off_first()?.parse().ok()?),
        "[" => {
            let mut items = Vec::new();
            while !skip(words, "]") {
                items.push(inner(words)?);
            }
            Value::List(items)
        }
        "{" => {
            let mut fields = Vec::new();
            while !skip(words, "}") {
                let name = unescape(words.split_off_first()?.strip_suffix(':')?)?;
                fields.push((name, inner(words)?));
            }
            Fields::from_iter(fields).into()
        }
        "map" if skip(words, "{") => {
            let mut entries = Vec::new();
            while !skip(words, "}") {
                entries.push((inner(words).filter(|_| skip(words, "=>"))?, inner(words)?));
            }
            Value::Map(entries)
        }
        word => match word.strip_prefix("::") {
            Some(name) => Value::Variant(unescape(name)?.into(), inner(words)?.into()),
            None => parse_leaf(word)?,
        },
    })
}

fn parse_leaf(word: &str) -> Option<Value> {
    let quoted = |quote| unescape(word.strip_prefix(quote)?.strip_suffix(quote)?);
    if let Some(digits) = word.strip_prefix("0x") {
        return hex::decode(digits).ok().map(Value::Bytes);
    }
    (quoted('"').map(Value::String))
        .or_else(|| quoted('\'')?.parse().ok().map(Value::Char))
        .or_else(|| word.strip_suffix("f32")?.parse().ok().map(Value::F32))
        .or_else(|| word.strip_suffix("f64")?.parse().ok().map(Value::F64))
        .or_else(|| word.parse().ok().map(Value::Int))
        .or_else(|| word.parse().ok().map(Value::BigInt))
}
