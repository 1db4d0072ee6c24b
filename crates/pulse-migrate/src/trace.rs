//! What a type expects at every place inside it, found by probing its `Deserialize`.
//!
//! Probes reach a struct's field or an enum's variant directly. Only the later items of a tuple and
//! the values of a map lie behind something else, for which a value that the type takes is needed.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use pulse_format::__codec::{self, Leaf, Request, Turn, VisitorId};
use pulse_format::{Class, DataErrorKind, Fields, Limits, List, SaveId, Value};

use crate::plan::Read;

/// The position of a [`Place`] in its trace. The whole value is 0.
pub(crate) type PlaceId = usize;

pub(crate) struct Trace {
    class: Class,
    /// The way to its first place, which is empty unless it was made by `beyond`.
    start: Vec<Turn>,
    places: Vec<Place>,
    /// The results of `beyond`, by place, tag and name.
    beyond: Mutex<HashMap<(PlaceId, String, String), Arc<Trace>>>,
}

#[derive(Default)]
pub(crate) struct Place {
    /// The place that holds it, and its position there.
    holder: Option<(PlaceId, usize)>,
    /// `None` if no probe got here.
    pub(crate) request: Option<Request>,
    /// What is inside: a struct's fields and an enum's variants in the order of their names, a
    /// tuple's items, or a map's key and value. Places of one type share these.
    pub(crate) inside: Arc<[PlaceId]>,
    /// Whether it is a struct with `flatten`, whose request is `Any`.
    pub(crate) flattens: bool,
    pub(crate) classes: Vec<Class>,
    /// The class that a wrapper, such as `Arc` or a transparent class, hides here from the reader.
    pub(crate) wrapped: Option<Class>,
    /// The path of its type and the visitor that reads for it, if that is another type's.
    pub(crate) delegator: Option<(&'static str, VisitorId)>,
    /// The `Default` of its class.
    pub(crate) default: Option<Value>,
    /// A value that the type takes here: its class's `Default`, else as near to nothing as can be.
    pub(crate) blank: Option<Value>,
    /// For each name of a struct, the position of the name that it is an alias of, else its own.
    pub(crate) primary: Vec<usize>,
    /// The fields that a struct cannot do without. Complete only if `required_known`.
    pub(crate) required: Vec<&'static str>,
    pub(crate) required_known: bool,
    /// Values from defaults and samples to try, and whether a sample has one.
    offers: Vec<Value>,
    pub(crate) sampled: bool,
}

impl Place {
    /// Whether serde reads it through its private buffer, which hides what it expects.
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self.request, None | Some(Request::Any | Request::Identifier))
    }

    pub(crate) fn names(&self) -> &'static [&'static str] {
        match self.request {
            Some(Request::Struct(names) | Request::Enum(names)) => names,
            _ => &[],
        }
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names().iter().position(|known| *known == name)
    }

    /// A struct's fields under their own names, without aliases.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (usize, &'static str)> {
        self.names().iter().copied().enumerate().filter(|(at, _)| self.primary[*at] == *at)
    }
}

impl std::ops::Index<PlaceId> for Trace {
    type Output = Place;

    fn index(&self, place: PlaceId) -> &Place {
        &self.places[place]
    }
}

impl Trace {
    /// `samples` are values of any classes, which help with types that validate.
    pub(crate) fn new(class: Class, samples: &[(Class, Value)]) -> Self {
        Self::starting(class, Vec::new(), samples)
    }

    /// The trace of a field whose name the type does not list, as beside a flattened one, or whose
    /// type depends on the `tag` field before it. Only a stored value gives these away.
    pub(crate) fn beyond(
        &self,
        id: PlaceId,
        tag: Option<(&str, &Value)>,
        name: &str,
    ) -> Option<Arc<Self>> {
        let variant = match tag {
            Some((_, Value::Variant(variant, _))) => variant,
            Some(_) => return None,
            None => "",
        };
        let key = (id, variant.to_owned(), name.to_owned());
        let mut known = self.beyond.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(trace) = known.get(&key) {
            return Some(trace.clone());
        }
        let mut start = self.route(id)?;
        start.push(match tag {
            Some((tag, value)) => Turn::Tagged(tag.into(), value.clone(), name.into()),
            None => Turn::Name(name.into()),
        });
        let sight = __codec::look(self.class, &start)?;
        if tag.is_none()
            && matches!(sight.request, Request::Any | Request::Identifier)
            && sight.classes.is_empty()
        {
            return None;
        }
        Some(known.entry(key).or_insert(Self::starting(self.class, start, &[]).into()).clone())
    }

    fn starting(class: Class, start: Vec<Turn>, samples: &[(Class, Value)]) -> Self {
        let mut trace =
            Self { class, start, places: vec![Place::default()], beyond: Mutex::default() };
        let mut insides = HashMap::default();
        loop {
            let mut progress = false;
            let mut next = 0;
            while next < trace.places.len() {
                progress |= trace[next].request.is_none() && trace.look(next, &mut insides);
                next += 1;
            }
            for id in 0..trace.places.len() {
                if let Some(default) = trace[id].default.clone() {
                    trace.spread(id, &default, false);
                }
                for (class, sample) in samples {
                    if trace[id].classes.contains(class) {
                        trace.spread(id, sample, true);
                    }
                }
            }
            for id in (0..trace.places.len()).rev() {
                progress |= trace.find_blank(id);
            }
            if !progress {
                break;
            }
        }
        for id in 0..trace.places.len() {
            trace.find_aliases(id);
        }
        trace
    }

    /// The classes anywhere in it, with repeats.
    pub(crate) fn classes(&self) -> impl Iterator<Item = Class> {
        self.places.iter().flat_map(|place| place.classes.iter().copied())
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = (PlaceId, &Place)> {
        self.places.iter().enumerate()
    }

    /// The classes that wrappers hide in it, with repeats.
    pub(crate) fn wrapped(&self) -> impl Iterator<Item = Class> {
        self.places.iter().filter_map(|place| place.wrapped)
    }

    /// Whether a class can be at a place, or share its fields, without the reader meeting it.
    pub(crate) fn hides_at(&self, id: PlaceId) -> bool {
        let place = &self[id];
        // A trait object asks for a map, and shows nothing of the values until it knows its tag.
        let is_trait_object =
            place.request == Some(Request::Map) && self[place.inside[1]].is_opaque();
        place.is_opaque() || place.wrapped.is_some() || is_trait_object
    }

    pub(crate) fn has_opaque_place(&self) -> bool {
        self.places.iter().any(Place::is_opaque)
    }

    /// Whether the type takes `value` at a place. `None` if no probe gets there.
    pub(crate) fn offer(&self, id: PlaceId, value: &Value, limits: &Limits) -> Option<Read<()>> {
        __codec::offer(self.class, &self.route(id)?, value, limits)
    }

    fn route(&self, id: PlaceId) -> Option<Vec<Turn>> {
        let Some((holder, at)) = self[id].holder else { return Some(self.start.clone()) };
        let mut route = self.route(holder)?;
        let holder = &self[holder];
        let blank = |id: &PlaceId| self[*id].blank.clone();
        route.push(match holder.request? {
            Request::Struct(names) | Request::Enum(names) => Turn::Name(names[at].into()),
            Request::List | Request::Tuple(_) => {
                Turn::Item(holder.inside[..at].iter().map(blank).collect::<Option<_>>()?)
            }
            Request::Map if at == 0 => Turn::Key,
            Request::Map => Turn::Entry(blank(&holder.inside[0])?),
            _ => Turn::Inside,
        });
        Some(route)
    }

    fn look(
        &mut self,
        id: PlaceId,
        insides: &mut HashMap<(VisitorId, Request), Arc<[PlaceId]>>,
    ) -> bool {
        let Some(mut route) = self.route(id) else { return false };
        let Some(mut sight) = __codec::look(self.class, &route) else { return false };
        route.push(Turn::Key);
        // A struct with `flatten` asks for a map whose keys are names.
        if sight.request == Request::Map
            && __codec::look(self.class, &route)
                .is_some_and(|key| key.request == Request::Identifier)
        {
            (sight.request, self.places[id].flattens) = (Request::Any, true);
        }
        let count = match sight.request {
            Request::Leaf(_) | Request::Any | Request::Identifier => 0,
            Request::Option | Request::Newtype | Request::List => 1,
            Request::Map => 2,
            Request::Tuple(len) => len,
            Request::Struct(names) | Request::Enum(names) => names.len(),
        };
        self.places[id].delegator = sight.delegator.map(|path| (path, sight.visitor.clone()));
        let inside = insides.entry((sight.visitor, sight.request)).or_insert_with(|| {
            let first = self.places.len();
            self.places
                .extend((0..count).map(|at| Place { holder: Some((id, at)), ..Place::default() }));
            (first..first + count).collect()
        });
        if id == 0 && self.start.is_empty() && !sight.classes.contains(&self.class) {
            sight.classes.insert(0, self.class);
        }
        let place = &mut self.places[id];
        (place.request, place.inside) = (Some(sight.request), inside.clone());
        place.primary = (0..count).collect();
        place.default = sight.classes.iter().find_map(|class| __codec::default_of(*class));
        let mut inlined =
            sight.classes.iter().flat_map(|class| __codec::classes_inlined_in(*class));
        place.wrapped = sight.wrapped.or(inlined.next().filter(|_| !place.is_opaque()));
        place.classes = sight.classes;
        true
    }

    /// Hands each part of `value` to the place where it belongs.
    fn spread(&mut self, id: PlaceId, value: &Value, sampled: bool) {
        let place = &mut self.places[id];
        place.sampled |= sampled;
        if place.blank.is_none() && place.offers.len() < 4 && !place.offers.contains(value) {
            place.offers.push(value.clone());
        }
        for (inner, _, part) in self.parts(id, value) {
            if let Some(inner) = inner {
                self.spread(inner, part, sampled);
            }
        }
    }

    /// What is directly inside `value`: the place for each part if it has one, and its name.
    pub(crate) fn parts<'v>(
        &self,
        id: PlaceId,
        value: &'v Value,
    ) -> Vec<(Option<PlaceId>, &'v str, &'v Value)> {
        let place = &self[id];
        let at = |at: usize| place.inside.get(at).copied();
        let named = |name: &'v str, part| (place.position(name).and_then(at), name, part);
        match (place.request, value) {
            (Some(Request::Option), Value::Option(inner)) => {
                inner.iter().map(|inner| (at(0), "", &**inner)).collect()
            }
            (Some(Request::Option | Request::Newtype), _) => vec![(at(0), "", value)],
            (Some(Request::List), Value::List(items)) => {
                items.iter().map(|x| (at(0), "", x)).collect()
            }
            (Some(Request::Tuple(_)), Value::List(items)) => {
                items.iter().enumerate().map(|(position, x)| (at(position), "", x)).collect()
            }
            (Some(Request::Map), Value::Map(entries)) => {
                entries.iter().flat_map(|(key, x)| [(at(0), "", key), (at(1), "", x)]).collect()
            }
            (Some(Request::Struct(_)), Value::Struct(fields)) => {
                fields.iter().map(|(name, x)| named(name, x)).collect()
            }
            (Some(Request::Enum(_)), Value::Variant(name, content)) => vec![named(name, content)],
            _ => Vec::new(),
        }
    }

    fn find_blank(&mut self, id: PlaceId) -> bool {
        let place = &self[id];
        let Some(request) = place.request else { return false };
        let is_struct = matches!(request, Request::Struct(_));
        if place.blank.is_some() && (!is_struct || place.required_known) {
            return false;
        }
        let blank = |id: &PlaceId| self[*id].blank.clone();
        let least = match request {
            Request::Leaf(leaf) => least_leaves(leaf),
            Request::Option => vec![Value::Option(None)],
            Request::Newtype => place.inside.iter().filter_map(blank).collect(),
            Request::List => {
                let one = blank(&place.inside[0]).map(|item| Value::from(vec![item]));
                [Value::List(List::default())].into_iter().chain(one).collect()
            }
            Request::Map => vec![Value::Map(Vec::new())],
            Request::Tuple(_) => Vec::from_iter(
                place.inside.iter().map(blank).collect::<Option<_>>().map(Value::List),
            ),
            Request::Enum(names) => {
                let contents = names.iter().zip(&*place.inside);
                let mut variants =
                    Vec::from_iter(contents.filter_map(|(name, id)| Some((*name, blank(id)?))));
                variants.sort_by_key(|(_, content)| *content != Value::Unit);
                variants
                    .into_iter()
                    .map(|(name, content)| Value::Variant(name.into(), content.into()))
                    .collect()
            }
            Request::Struct(_) => Vec::from_iter(self.least_struct(id)),
            Request::Any | Request::Identifier => least_of_any_kind(),
        };
        let place = &self[id];
        let taken =
            |value: &&Value| matches!(self.offer(id, value, &Limits::default()), Some(Ok(())));
        let found = place.default.iter().chain(&least).chain(&place.offers).find(taken).cloned();
        let progress = place.blank.is_none() && found.is_some();
        self.places[id].blank = found;
        progress
    }

    /// Starts with no fields, and adds each that the type says is missing.
    fn least_struct(&mut self, id: PlaceId) -> Option<Value> {
        let mut fields = Fields::new();
        self.places[id].required.clear();
        loop {
            let value = Value::Struct(fields.clone());
            let place = &self[id];
            let missing = match self.offer(id, &value, &Limits::default())? {
                Err(error) if error.kind() == DataErrorKind::MissingField => {
                    place.position(&error.path())
                }
                _ => None,
            };
            let Some(at) = missing.filter(|at| fields.get(place.names()[*at]).is_none()) else {
                self.places[id].required_known = true;
                return Some(value);
            };
            let name = place.names()[at];
            let blank = self[place.inside[at]].blank.clone();
            self.places[id].required.push(name);
            fields.insert(name, blank?);
        }
    }

    /// Given a field twice, serde complains under the field's own name.
    fn find_aliases(&mut self, id: PlaceId) {
        let Some(Request::Struct(names)) = self[id].request else { return };
        for (at, name) in names.iter().enumerate() {
            let Some(blank) = &self[self[id].inside[at]].blank else { continue };
            let twice = Value::Map(vec![((*name).into(), blank.clone()); 2]);
            if let Some(Err(error)) = self.offer(id, &twice, &Limits::default()) {
                self.places[id].primary[at] = self[id].position(&error.path()).unwrap_or(at);
            }
        }
    }

    /// Turns a value from a text file into what the field at `path` reads: such a file has one kind
    /// of float, and writes variants and ids as text.
    pub(crate) fn type_literal(&self, path: &str, literal: &mut Value) {
        let mut id = 0;
        for name in path.split('.') {
            // Bounded, since a type can be a list of itself.
            let mut wrappers =
                std::iter::successors(Some(id), |id| self[*id].inside.last().copied()).take(16);
            let holder = wrappers.find(|id| !self[*id].names().is_empty()).map(|id| &self[id]);
            match holder.and_then(|holder| Some(holder.inside[holder.position(name)?])) {
                Some(field) => id = field,
                None => return self.type_literal_at(None, literal),
            }
        }
        self.type_literal_at(Some(id), literal);
    }

    fn type_literal_at(&self, id: Option<PlaceId>, literal: &mut Value) {
        let mut wrappers =
            std::iter::successors(id, |id| self[*id].inside.first().copied()).take(16);
        let is_wrapper =
            |id: &PlaceId| matches!(self[*id].request, Some(Request::Option | Request::Newtype));
        let Some(place) = wrappers.find(|id| !is_wrapper(id)).map(|id| &self[id]) else { return };
        let named = |name: &str| place.position(name).map(|at| place.inside[at]);
        match (place.request, &mut *literal) {
            (Some(Request::Leaf(Leaf::F32)), Value::F64(float))
                if (*float as f32).is_finite() == float.is_finite() =>
            {
                *literal = Value::F32(*float as f32);
            }
            (Some(Request::Leaf(Leaf::Id)), Value::String(text)) => {
                *literal = text.parse().unwrap_or_else(|_| SaveId::from_name(text)).into();
            }
            (Some(Request::Enum(_)), Value::String(name)) => {
                *literal = Value::Variant(name.as_str().into(), Value::Unit.into());
            }
            (Some(Request::Enum(_)), Value::Struct(fields)) if fields.iter().len() == 1 => {
                let Some((name, content)) = fields.iter_mut().next() else { return };
                self.type_literal_at(named(name), content);
                *literal = Value::Variant(name.into(), content.clone().into());
            }
            (Some(Request::Struct(_)), Value::Struct(fields)) => {
                fields
                    .iter_mut()
                    .for_each(|(name, field)| self.type_literal_at(named(name), field));
            }
            (Some(Request::Map), Value::Struct(fields)) => {
                fields
                    .iter_mut()
                    .for_each(|(_, item)| self.type_literal_at(Some(place.inside[1]), item));
                *literal = Value::Map(
                    fields.iter().map(|(key, item)| (key.into(), item.clone())).collect(),
                );
            }
            (Some(Request::List | Request::Tuple(_)), Value::List(items)) => {
                let places = place.inside.iter().cycle();
                items
                    .iter_mut()
                    .zip(places)
                    .for_each(|(item, id)| self.type_literal_at(Some(*id), item));
            }
            _ => {}
        }
    }
}

/// Zero first, and then what gets past the commonest checks: not zero, an engine's entity, a UUID.
fn least_leaves(leaf: Leaf) -> Vec<Value> {
    match leaf {
        Leaf::Unit => vec![Value::Unit],
        Leaf::Bool => vec![false.into()],
        Leaf::Char => vec!['\0'.into()],
        Leaf::String => vec!["".into()],
        Leaf::Bytes => vec![Value::Bytes(Vec::new()), Value::Bytes(vec![0; 16])],
        Leaf::Id => vec![SaveId::from_u128(0).into()],
        _ => [0, 1, 1 << 32].map(Value::Int).into(),
    }
}

pub(crate) fn least_of_any_kind() -> Vec<Value> {
    let list = Value::List(List::default());
    let named = Fields::new().into();
    vec![Value::Unit, Value::Int(0), false.into(), "".into(), list, named, Value::Option(None)]
}
