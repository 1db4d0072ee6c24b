//! The RON form of a definition.

use std::{cell::Cell, fmt, marker::PhantomData, path::Path};

use pulse_text::{ReadError, check_size, excerpt, without_byte_order_mark};
use ron::{Options, error::SpannedError, extensions::Extensions};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::{
    Action, Definition, DefinitionBuilder, DefinitionError, DefinitionLimits, Group, Link, Named,
    Repeat, TargetState, WhenBlocked, WhileMoving,
    behaviour::Returns,
    error::{Key, MAX_QUOTED, Place},
};
use crate::Easing;

/// The form of a definition is fixed and far shallower, so no game needs to raise this.
const MAX_DEPTH: usize = 128;

type Read<T> = Result<T, DefinitionError>;

pub(super) fn read_file(path: &Path, limits: &DefinitionLimits) -> Read<Definition> {
    let text = pulse_text::read_file(path, limits.max_bytes()).map_err(unreadable);
    text.and_then(|text| parse(&text, limits)).map_err(|mut error| {
        error.file = Some(path.into());
        error
    })
}

pub(super) fn read_bytes(bytes: &[u8], limits: &DefinitionLimits) -> Read<Definition> {
    check_size(bytes.len() as u64, limits.max_bytes()).map_err(unreadable)?;
    parse(&pulse_text::decode(bytes).map_err(unreadable)?, limits)
}

pub(super) fn read_str(text: &str, limits: &DefinitionLimits) -> Read<Definition> {
    check_size(text.len() as u64, limits.max_bytes()).map_err(unreadable)?;
    parse(without_byte_order_mark(text), limits)
}

fn unreadable(error: ReadError) -> DefinitionError {
    Place::default().error(match error {
        ReadError::Io(cause) => format!("the file cannot be read: {cause}"),
        ReadError::TooLarge { .. } => {
            format!("{error}; raise it with `DefinitionLimits::with_max_bytes`")
        }
        _ => error.to_string(),
    })
}

fn parse(text: &str, limits: &DefinitionLimits) -> Read<Definition> {
    // RON ends a comment only at a line feed, even the last one in a file.
    let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n";
    if text.trim().is_empty() {
        return DefinitionBuilder::default().build();
    }
    let options = Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME)
        .with_recursion_limit(MAX_DEPTH);
    let written: DefinitionText = options.from_str(&text).map_err(syntax_error)?;
    let checked = written.check_names(limits);
    checked.and_then(|()| DefinitionBuilder::from(written).build()).map_err(|mut error| {
        let found = Cell::new(false);
        let stop = options.from_str_seed(&text, Seek { keys: &error.place.0, found: &found }).err();
        error.line_and_column = stop.filter(|_| found.get()).map(|stop| line_and_column(&stop));
        error
    })
}

fn line_and_column(error: &SpannedError) -> (usize, usize) {
    (error.span.end.line, error.span.end.col)
}

fn syntax_error(cause: SpannedError) -> DefinitionError {
    let top = Place::default();
    let mut error = match &cause.code {
        ron::Error::NoSuchStructField { expected, found, .. } => {
            top.unknown("field", found, expected.iter().copied())
        }
        ron::Error::NoSuchEnumVariant { expected, found, outer } => {
            let what = match outer.as_deref() {
                Some("WhenBlocked" | "WhileMoving") | None => "choice".to_owned(),
                Some(name) => name.to_lowercase(),
            };
            top.unknown(&what, found, expected.iter().copied())
        }
        other => top.error(excerpt(&other.to_string(), 2 * MAX_QUOTED)),
    };
    error.line_and_column = Some(line_and_column(&cause));
    error
}

#[derive(Default, Deserialize)]
#[serde(rename = "Definition", default, deny_unknown_fields)]
struct DefinitionText {
    targets: Entries<Entries<StateText>>,
    groups: Entries<GroupText>,
    cycles: Entries<Vec<String>>,
    autoplay: Vec<String>,
    platforms: Vec<String>,
    while_moving: WhileMoving,
    locked: bool,
    single_use: bool,
    cool_down: f64,
    links: Vec<Link>,
}

impl DefinitionText {
    /// Holds the names that it defines, and its links, against the limits. Any other name either
    /// refers to one of these or is an event's, which is only passed on.
    fn check_names(&self, limits: &DefinitionLimits) -> Read<()> {
        let states: usize = self.targets.0.iter().map(|(_, states)| states.0.len()).sum();
        let count = self.targets.0.len()
            + states
            + self.groups.0.len()
            + self.cycles.0.len()
            + self.links.len();
        if count > limits.max_names() {
            return Err(Place::default().error(format!(
                "it defines {count} names, which is over the limit of {}; raise it with \
                 `DefinitionLimits::with_max_names`",
                limits.max_names()
            )));
        }
        let targets = Place::top("targets");
        self.targets.check_lengths(&targets, limits)?;
        for (path, states) in &self.targets.0 {
            states.check_lengths(&targets.name(path), limits)?;
        }
        self.groups.check_lengths(&Place::top("groups"), limits)?;
        for (index, link) in self.links.iter().enumerate() {
            let at = || Place::top("links").index(index);
            check_length(&link.actor, || at().field("actor"), limits)?;
            check_length(&link.play, || at().field("play"), limits)?;
        }
        self.cycles.check_lengths(&Place::top("cycles"), limits)
    }
}

fn check_length(name: &str, at: impl Fn() -> Place, limits: &DefinitionLimits) -> Read<()> {
    let limit = limits.max_name_bytes();
    if name.len() > limit {
        return Err(at().error(format!(
            "the name is longer than the limit of {limit} bytes; shorten it, or raise the limit \
             with `DefinitionLimits::with_max_name_bytes`"
        )));
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename = "State", deny_unknown_fields)]
enum StateText {
    Relative { position: Option<Vector>, degrees: Option<Vector>, scale: Option<Vector> },
    Absolute { position: Option<Vector>, degrees: Option<Vector>, scale: Option<Vector> },
}

#[derive(Default, Deserialize)]
#[serde(rename = "Group", default, deny_unknown_fields)]
struct GroupText {
    repeat: Repeat,
    actions: Vec<ActionText>,
    carry: Vec<String>,
    when_blocked: Option<WhenBlocked>,
    returns: Option<Returns>,
}

type Vector = [f32; 3];
type Seconds = Option<f64>;

#[derive(Deserialize)]
#[serde(rename = "Action", deny_unknown_fields)]
enum ActionText {
    GoTo { target: String, state: String, at: Seconds, over: Seconds, ease: Option<Easing> },
    Move { target: String, by: Vector, at: Seconds, over: Seconds, ease: Option<Easing> },
    Turn { target: String, degrees: Vector, at: Seconds, over: Seconds, ease: Option<Easing> },
    Scale { target: String, by: Vector, at: Seconds, over: Seconds, ease: Option<Easing> },
    Spin { target: String, degrees_per_second: Vector, at: Seconds, over: Seconds },
    Show { target: String, at: Seconds },
    Hide { target: String, at: Seconds },
    Send { event: String, at: Seconds },
    Wait { at: Seconds, over: f64 },
}

impl From<DefinitionText> for DefinitionBuilder {
    fn from(text: DefinitionText) -> Self {
        Self {
            targets: text.targets.map(|states| states.map(TargetState::from)),
            groups: text.groups.map(|group| Group {
                repeat: group.repeat,
                actions: group.actions.into_iter().map(Action::from).collect(),
                carry: group.carry,
                when_blocked: group.when_blocked,
                returns: group.returns,
            }),
            cycles: text.cycles.map(|groups| groups),
            autoplay: text.autoplay,
            platforms: text.platforms,
            while_moving: text.while_moving,
            locked: text.locked,
            single_use: text.single_use,
            cool_down: text.cool_down,
            links: text.links,
        }
    }
}

impl From<StateText> for TargetState {
    fn from(text: StateText) -> Self {
        let absolute = matches!(text, StateText::Absolute { .. });
        let (StateText::Relative { position, degrees, scale }
        | StateText::Absolute { position, degrees, scale }) = text;
        Self { absolute, position, degrees, scale }
    }
}

impl From<ActionText> for Action {
    fn from(text: ActionText) -> Self {
        use ActionText::*;
        let (action, at, over, ease) = match text {
            GoTo { target, state, at, over, ease } => {
                (Self::go_to(&target, &state), at, over, ease)
            }
            Move { target, by, at, over, ease } => (Self::move_by(&target, by), at, over, ease),
            Turn { target, degrees, at, over, ease } => {
                (Self::turn_by(&target, degrees), at, over, ease)
            }
            Scale { target, by, at, over, ease } => (Self::scale_by(&target, by), at, over, ease),
            Spin { target, degrees_per_second, at, over } => {
                (Self::spin(&target, degrees_per_second), at, over, None)
            }
            Show { target, at } => (Self::show(&target), at, None, None),
            Hide { target, at } => (Self::hide(&target), at, None, None),
            Send { event, at } => (Self::send(&event), at, None, None),
            Wait { at, over } => (Self::wait(over), at, Some(over), None),
        };
        action.at(at.unwrap_or(0.0)).over(over.unwrap_or(0.0)).ease(ease.unwrap_or_default())
    }
}

/// A map of the text. It keeps the order, and keeps a repeated name for the check to find.
struct Entries<T>(Vec<(Box<str>, T)>);

impl<T> Entries<T> {
    fn map<U>(self, convert: impl Fn(T) -> U) -> Named<U> {
        self.0.into_iter().map(|(name, value)| (name, convert(value))).collect()
    }

    fn check_lengths(&self, at: &Place, limits: &DefinitionLimits) -> Read<()> {
        self.0.iter().try_for_each(|(name, _)| check_length(name, || at.name(name), limits))
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EntriesVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for EntriesVisitor<T> {
            type Value = Entries<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("names and their values in braces")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries<T>, A::Error> {
                let mut entries = Vec::new();
                while let Some(entry) = map.next_entry()? {
                    entries.push(entry);
                }
                Ok(Entries(entries))
            }
        }

        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

/// Walks to a place in the text and fails there, since RON tells positions only in errors.
#[derive(Clone, Copy)]
struct Seek<'a> {
    keys: &'a [Key],
    found: &'a Cell<bool>,
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.keys.is_empty() {
            self.found.set(true);
            return Err(de::Error::custom("here"));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list, map or struct")
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match self.keys {
                [Key::Field(field), keys @ ..] if *field == key => {
                    map.next_value_seed(Self { keys, ..self })?;
                }
                [Key::Name(name), keys @ ..] if *name == key => {
                    map.next_value_seed(Self { keys, ..self })?;
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if let [Key::Index(index), keys @ ..] = self.keys {
            for _ in 0..*index {
                list.next_element::<IgnoredAny>()?;
            }
            list.next_element_seed(Self { keys, ..self })?;
        }
        Ok(())
    }
}
