//! `ReinterpretByProperty`: reshapes a stored value until today's type takes it.

use pulse_format::__codec::{DataErrorExt, Excerpt, ListBuilder, Request, leaf_takes, read_lossy};
use pulse_format::{Class, DataError, DataErrorKind, Fields, List, SaveData, Value};

use crate::Change;
use crate::change::join;
use crate::mend::{self, Mender};
use crate::plan::{Context, Flow, Intake, Nested, Read};
use crate::trace::{PlaceId, Trace};

/// What stands in a report for a value of which nothing could be kept.
const WHOLE: &str = "(the whole value)";

#[cold]
pub(crate) fn read<T: SaveData>(
    intake: &mut Intake,
    bytes: &[u8],
    cx: &mut Context<'_>,
) -> Read<T> {
    let mark = cx.log.mark();
    let mut attempt = |careful| -> Read<T> {
        cx.log.undo(mark);
        let (mut value, default) = reshape(intake, bytes, careful, cx)?;
        let (mut result, losses) = read_lossy(&value, cx.limits)?;
        if mend::settle(&losses, &mut value, default.as_ref(), &intake.label, cx.log) {
            result = read_lossy(&value, cx.limits)?.0;
        }
        if cx.shared.trace(intake.class).has_opaque_place()
            && let Ok(written) = Value::of(&result)
        {
            mend::note_defaults(&value, &written, &intake.label, cx.log);
        }
        Ok(result)
    };
    // Asking the type about every place is slow, and only types that validate or hide need it.
    match attempt(false) {
        Err(error) if error.kind().is_mismatch() => attempt(true),
        result => result,
    }
}

/// The reshaped value, and the class's default.
fn reshape(
    intake: &mut Intake,
    bytes: &[u8],
    careful: bool,
    cx: &mut Context<'_>,
) -> Read<(Value, Option<Value>)> {
    let stored = intake.nested.form.to_value(bytes, cx.limits)?;
    let trace = cx.shared.trace(intake.class);
    cx.log.fields.push(Change::Reinterpreted);
    let walk = Walk { trace: &trace, careful, options: 0 };
    let spot = Spot { id: 0, path: &intake.label, default: None };
    // The class itself has had its migrations, but not one that it transparently holds.
    let inner = trace[0].classes.get(1..).unwrap_or_default();
    let value = match walk.within(stored, spot, inner, &mut intake.nested, cx)? {
        Some(value) => value,
        None => {
            let path = join(&intake.label, WHOLE);
            cx.log.fields.extend([Change::DroppedField(path.clone()), Change::FilledField(path)]);
            trace[0].blank.clone().ok_or_else(|| {
                DataError::of(
                    DataErrorKind::DoesNotFit,
                    "it cannot be reinterpreted, for lack of a default",
                )
                .with_fix(format_args!(
                    "Implement `Default` for {}, or add a migration",
                    intake.class
                ))
            })?
        }
    };
    Ok((value, trace[0].default.clone()))
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    trace: &'a Trace,
    /// Whether to ask the type itself about each result.
    careful: bool,
    /// How many options it is in. A type that is an option of itself would wrap a value for ever.
    options: u32,
}

/// One place in the value in hand.
#[derive(Clone, Copy)]
struct Spot<'a> {
    id: PlaceId,
    path: &'a str,
    /// What the `Default` of the nearest class around it has here.
    default: Option<&'a Value>,
}

/// The value as its place takes it, or `None` if nothing of it can be kept.
type Kept = Read<Option<Value>>;

impl Walk<'_> {
    fn value(
        self,
        value: Value,
        spot: Spot<'_>,
        nested: &mut Nested,
        cx: &mut Context<'_>,
    ) -> Kept {
        let mark = cx.log.mark();
        let kept = self.within(value, spot, &self.trace[spot.id].classes, nested, cx)?;
        if kept.is_none() {
            cx.log.undo(mark);
        }
        Ok(kept)
    }

    /// Runs the migrations of the `classes` that the value is, and then reshapes it.
    fn within(
        self,
        value: Value,
        spot: Spot<'_>,
        classes: &[Class],
        nested: &mut Nested,
        cx: &mut Context<'_>,
    ) -> Kept {
        let place = &self.trace[spot.id];
        let takes_option =
            matches!(place.request, Some(Request::Option | Request::Newtype)) || place.is_opaque();
        // A field that is no longer optional keeps its value.
        let value = match value {
            Value::Option(None) if !takes_option => return Ok(None),
            Value::Option(Some(inner)) if !takes_option => *inner,
            value => value,
        };
        if let [class, inner @ ..] = classes {
            let Some(plan) = nested.plan(*class, None, cx)? else {
                return self.within(value, spot, inner, nested, cx);
            };
            cx.log.add_plan(&plan.changes);
            return plan.run(Flow::Value(value), cx, |end, flow, cx| {
                let value = flow.into_value(&Excerpt::DESCRIBED, cx.limits)?;
                self.within(value, spot, inner, &mut end.nested, cx)
            });
        }
        let spot = Spot { default: spot.default.or(place.default.as_ref()), ..spot };
        let kept = self.by_request(value, spot, nested, cx)?;
        Ok(match kept {
            Some(value) if self.careful => {
                let mender = Mender {
                    trace: self.trace,
                    id: spot.id,
                    default: spot.default,
                    limits: cx.limits,
                };
                mender.mend(value, spot.path, cx.log)
            }
            kept => kept,
        })
    }

    fn by_request(
        self,
        value: Value,
        spot: Spot<'_>,
        nested: &mut Nested,
        cx: &mut Context<'_>,
    ) -> Kept {
        let place = &self.trace[spot.id];
        let Some(request) = place.request else { return Ok(Some(value)) };
        let inner = |default| Spot { id: place.inside[0], default, ..spot };
        Ok(match (request, value) {
            (Request::Any, value @ (Value::Struct(_) | Value::Map(_))) => {
                Some(self.unlisted_fields(value, spot, nested, cx)?)
            }
            (Request::Any | Request::Identifier, value) => Some(value),
            (Request::Leaf(leaf), value) => leaf_takes(leaf, &value).then_some(value),
            (Request::Newtype, value) => self.value(value, inner(spot.default), nested, cx)?,
            (Request::Option, Value::Option(None)) => Some(Value::Option(None)),
            (Request::Option, _) if self.options / 2 > cx.limits.max_depth() => None,
            (Request::Option, value) => {
                let value = if let Value::Option(Some(inner)) = value { *inner } else { value };
                let default = match spot.default {
                    Some(Value::Option(default)) => default.as_deref(),
                    _ => None,
                };
                Self { options: self.options + 1, ..self }
                    .value(value, inner(default), nested, cx)?
                    .map(|value| Value::Option(Some(value.into())))
            }
            (Request::List, Value::List(items)) => {
                let path = format!("{}[]", spot.path);
                let mut kept = ListBuilder::new(cx.limits);
                let mark = cx.log.mark();
                for item in items {
                    match self.value(item, Spot { path: &path, ..inner(None) }, nested, cx)? {
                        Some(item) => kept.push(item)?,
                        None => cx.log.fields.push(Change::DroppedField(path.clone())),
                    }
                    cx.log.drop_repeats_since(mark);
                }
                Some(Value::List(kept.finish()))
            }
            (Request::Map, Value::Map(entries)) => Some(self.map(entries, spot, nested, cx)?),
            (Request::Map, Value::Struct(mut fields)) => {
                Some(self.map(into_entries(&mut fields), spot, nested, cx)?)
            }
            (Request::Tuple(_), Value::List(items)) => self.tuple(items, spot, nested, cx)?,
            (Request::Struct(_), Value::Map(entries)) => self.fields(entries, spot, nested, cx)?,
            (Request::Struct(_), Value::Struct(mut fields)) => {
                self.fields(into_entries(&mut fields), spot, nested, cx)?
            }
            (Request::Struct(_), Value::Unit) => self.fields(Vec::new(), spot, nested, cx)?,
            (Request::Enum(_), Value::Variant(name, content)) => match place.position(&name) {
                Some(at) => {
                    let default = match spot.default {
                        Some(Value::Variant(other, default)) if *other == name => Some(&**default),
                        _ => None,
                    };
                    let spot =
                        Spot { id: place.inside[at], path: &join(spot.path, &name), default };
                    self.value(*content, spot, nested, cx)?
                        .map(|content| Value::Variant(name, content.into()))
                }
                // `#[serde(other)]` takes any name.
                None => Some(Value::Variant(name, content)).filter(|value| {
                    matches!(self.trace.offer(spot.id, value, cx.limits), Some(Ok(())))
                }),
            },
            _ => None,
        })
    }

    /// Reshapes those fields of a struct that serde reads directly. The rest are left to `mend`.
    fn unlisted_fields(
        self,
        mut value: Value,
        spot: Spot<'_>,
        nested: &mut Nested,
        cx: &mut Context<'_>,
    ) -> Read<Value> {
        let names = mend::named(&value).into_iter().map(|(name, _)| name);
        let direct =
            Vec::from_iter(names.filter_map(|name| {
                Some((name.to_owned(), self.trace.beyond(spot.id, None, name)?))
            }));
        for (name, trace) in direct {
            let Some(field) = value.get_mut(&name) else { continue };
            let path = join(spot.path, &name);
            let default = spot.default.and_then(|default| default.get(&name));
            let walk = Walk { trace: &trace, ..self };
            let spot = Spot { id: 0, path: &path, default };
            if let Some(kept) =
                walk.value(std::mem::replace(field, Value::Unit), spot, nested, cx)?
            {
                *field = kept;
                continue;
            }
            *field = default.or(trace[0].blank.as_ref()).cloned().unwrap_or(Value::Unit);
            cx.log.fields.extend([Change::DroppedField(path.clone()), Change::FilledField(path)]);
        }
        Ok(value)
    }

    fn map(
        self,
        entries: Vec<(Value, Value)>,
        spot: Spot<'_>,
        nested: &mut Nested,
        cx: &mut Context<'_>,
    ) -> Read<Value> {
        let path = format!("{}[]", spot.path);
        let mut kept = Vec::new();
        let at =
            |at: usize| Spot { id: self.trace[spot.id].inside[at], path: &path, default: None };
        for (key, value) in entries {
            let key = self.value(key, at(0), nested, cx)?;
            match key.zip(self.value(value, at(1), nested, cx)?) {
                Some(entry) => kept.push(entry),
                None => cx.log.fields.push(Change::DroppedField(path.clone())),
            }
        }
        Ok(Value::Map(kept))
    }

    fn tuple(self, items: List, spot: Spot<'_>, nested: &mut Nested, cx: &mut Context<'_>) -> Kept {
        let inside = &self.trace[spot.id].inside;
        if items.len() > inside.len() {
            cx.log
                .fields
                .push(Change::DroppedField(join(spot.path, &format!("{}..", inside.len()))));
        }
        let mut items = items.into_iter();
        let mut kept = Vec::new();
        for (at, id) in inside.iter().enumerate() {
            let default = match spot.default {
                Some(Value::List(defaults)) => defaults.get(at),
                _ => None,
            };
            let path = join(spot.path, &at.to_string());
            if let Some(item) = items.next() {
                if let Some(item) =
                    self.value(item, Spot { id: *id, path: &path, default }, nested, cx)?
                {
                    kept.push(item);
                    continue;
                }
                cx.log.fields.push(Change::DroppedField(path.clone()));
            }
            let Some(filler) = default.or(self.trace[*id].blank.as_ref()) else { return Ok(None) };
            kept.push(filler.clone());
            cx.log.fields.push(Change::FilledField(path));
        }
        Ok(Some(Value::List(kept.into())))
    }

    fn fields(
        self,
        entries: Vec<(Value, Value)>,
        spot: Spot<'_>,
        nested: &mut Nested,
        cx: &mut Context<'_>,
    ) -> Kept {
        let holder = spot.id;
        let place = &self.trace[spot.id];
        let mut kept = Fields::new();
        let default = |name| spot.default.and_then(|default| default.get(name));
        for (key, value) in entries {
            let stored = key.as_str().unwrap_or("(key)");
            let path = join(spot.path, stored);
            let home = place.position(stored).map(|at| place.primary[at]);
            if let Some(at) = home.filter(|at| kept.get(place.names()[*at]).is_none()) {
                let name = place.names()[at];
                let spot = Spot { id: place.inside[at], path: &path, default: default(name) };
                let tag = kept.iter().next().filter(|_| self.trace[spot.id].is_opaque());
                let content = tag.and_then(|tag| self.trace.beyond(holder, Some(tag), name));
                let (walk, spot) = match &content {
                    Some(trace) => (Walk { trace, ..self }, Spot { id: 0, default: None, ..spot }),
                    None => (self, spot),
                };
                if let Some(value) = walk.value(value, spot, nested, cx)? {
                    kept.insert(name, value);
                    continue;
                }
            }
            cx.log.fields.push(Change::DroppedField(path));
        }
        for (at, name) in place.fields() {
            if kept.get(name).is_some() {
                continue;
            }
            // A default that lacks the field has skipped it, as `skip_serializing_if` does.
            let blank = self.trace[place.inside[at]].blank.as_ref();
            let filler = default(name).or(blank.filter(|_| place.required.contains(&name)));
            if let Some(filler) = filler {
                kept.insert(name, filler.clone());
            }
            cx.log.fields.push(Change::FilledField(join(spot.path, name)));
        }
        Ok(Some(kept.into()))
    }
}

fn into_entries(fields: &mut Fields) -> Vec<(Value, Value)> {
    fields
        .iter_mut()
        .map(|(name, value)| (name.into(), std::mem::replace(value, Value::Unit)))
        .collect()
}
