//! Finds every class inside a value, also where serde hides it.
//!
//! Most classes show their Rust type as they are written. The others are known by what the derive
//! saw in the class that holds them, by their serde name, or by the tag of a trait object. What has
//! no more than the fields of a class is only suspected of being one.

use std::any::TypeId;

use super::probe::{self, Request, Turn};
use super::signature::{Signature, declared};
use super::upgrade::rewrite;
use super::written::{Body, Label, Written};
use crate::{Class, Limits, LinkedClass, Value};

/// One value of a class inside another value.
#[derive(Debug)]
pub struct Sighting {
    /// The class.
    pub class: Class,
    /// The way to it from the top of the whole value.
    pub route: Vec<RouteStep>,
    /// If its fields share a struct or map with others, the names of those others.
    pub neighbours: Option<Vec<String>>,
    /// Whether it is known to be the class, and does not merely have the same fields.
    pub is_certain: bool,
    /// Whether the reader does not meet it.
    pub is_hidden: bool,
    /// The classes inside it.
    pub inside: Vec<Sighting>,
    pub(super) bytes_left: Option<usize>,
}

/// One step from a value to a value inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RouteStep {
    /// Into an option.
    Some,
    /// To the content of a variant.
    Content,
    /// To an item of a list.
    Item(usize),
    /// To the key of a map's entry.
    Key(usize),
    /// To the field or entry at this position, which has this name or key.
    Entry(usize, Value),
}

/// What is known of the value in hand from the labels before its own.
#[derive(Clone, Default)]
struct Context {
    /// The classes that it has been found to be, outermost first.
    classes: Vec<Class>,
    /// The last of those, unless a type that is no class has been seen since.
    innermost: Option<&'static Signature>,
    /// The nearest class around it.
    holder: Option<&'static Signature>,
    /// Whether serde has given a name for it since its last Rust type.
    is_named: bool,
    /// The path of its last Rust type, or of the trait object that it lies in.
    path: &'static str,
}

impl Context {
    /// Inside a trait object, every value has the same opaque type.
    fn is_erased(&self) -> bool {
        is_erased(self.path)
    }

    fn as_class(&self, class: Class) -> Self {
        let classes = [&self.classes[..], &[class]].concat();
        let innermost = Signature::of(class);
        Self { classes, innermost, holder: innermost, is_named: false, path: class.type_name() }
    }
}

fn is_erased(path: &str) -> bool {
    path.contains("dyn ")
}

/// Whether a search of an item of a list could find anything. It errs on the side of yes.
pub(super) fn may_show_a_class(item: &Written) -> bool {
    let is_telling = |label: &Label| match *label {
        Label::Type(type_id, path) => {
            LinkedClass::held(type_id).is_some()
                || Signature::wrapped_in(path, false).is_some()
                || path.contains(">::")
                || is_erased(path) && matches!(item.body, Body::Struct(_))
        }
        Label::Name(name) => !Signature::named(name).is_empty(),
    };
    item.labels.iter().any(is_telling)
        || match &item.body {
            Body::Leaf(_) => false,
            Body::Some(inner) | Body::Variant(_, inner) => may_show_a_class(inner),
            Body::List(items) => items.iter().any(may_show_a_class),
            Body::Struct(fields) => fields.iter().any(|(_, field)| may_show_a_class(field)),
            Body::Map(_) => true,
        }
}

pub(super) struct Census<'a> {
    limits: &'a Limits,
    route: Vec<RouteStep>,
}

impl<'a> Census<'a> {
    /// The classes inside a value of `class`, which is not among them itself.
    pub(super) fn of(written: &Written, class: Class, limits: &'a Limits) -> Vec<Sighting> {
        let mut census = Self { limits, route: Vec::new() };
        census.search(written, 1, Context::default().as_class(class))
    }

    /// Goes through the labels of a value, starting at `first`, and then through what it holds.
    fn search(&mut self, node: &Written, first: usize, mut context: Context) -> Vec<Sighting> {
        for (at, label) in node.labels.iter().enumerate().skip(first) {
            match *label {
                Label::Type(type_id, path) => {
                    let wrapped = || Some(Signature::wrapped_in(path, false)?.class);
                    if let Some(class) = LinkedClass::held(type_id).or_else(wrapped) {
                        let inside = self.search(node, at + 1, context.as_class(class));
                        return vec![self.sighting(class, node, inside)];
                    }
                    if !(context.is_erased() && is_erased(path)) {
                        context.path = path;
                    }
                    context.innermost = context.holder.filter(|it| is_part_of(path, it.class));
                    context.is_named = context.innermost.is_some();
                }
                Label::Name(name) => {
                    if let Some(sighting) = self.by_name(name, node, at, &context) {
                        return vec![sighting];
                    }
                    context.is_named = true;
                }
            }
        }
        if let Some(sighting) = self.inlined(node, &context) {
            return vec![sighting];
        }
        if let Some(sighting) = self.trait_object(node, &context) {
            return vec![sighting];
        }
        let mut found = self.flattened(node, &context);
        let rest = unclaimed(node, &found);
        let suspects = self.suspects(node, &rest, &context);
        found.extend(self.children(node, &rest, &context));
        found.extend(suspects);
        found
    }

    fn sighting(&self, class: Class, node: &Written, inside: Vec<Sighting>) -> Sighting {
        Sighting {
            class,
            route: self.route.clone(),
            neighbours: None,
            is_certain: true,
            is_hidden: true,
            inside,
            bytes_left: node.bytes_left,
        }
    }

    /// `unclaimed` has the names of the fields that belong to no flattened class.
    fn children(&mut self, node: &Written, unclaimed: &[&str], outer: &Context) -> Vec<Sighting> {
        let mut found = Vec::new();
        let context = Context { path: outer.path, holder: outer.holder, ..Context::default() };
        let mut enter = |step, child: &Written| {
            self.route.push(step);
            found.extend(self.search(child, 0, context.clone()));
            self.route.pop();
        };
        let is_all_unclaimed = unclaimed.len() == node.named().len();
        let is_claimed = |name: &str| !is_all_unclaimed && !unclaimed.contains(&name);
        match &node.body {
            Body::Leaf(_) => {}
            Body::Some(inner) => enter(RouteStep::Some, inner),
            Body::Variant(_, content) => enter(RouteStep::Content, content),
            Body::List(items) => {
                for (at, item) in items.iter().enumerate() {
                    enter(RouteStep::Item(at), item);
                }
            }
            Body::Struct(fields) => {
                for (at, (name, field)) in fields.iter().enumerate() {
                    enter(RouteStep::Entry(at, (*name).into()), field);
                }
            }
            Body::Map(entries) => {
                for (at, (key, value)) in entries.iter().enumerate() {
                    if !key.as_str().is_some_and(is_claimed) {
                        enter(RouteStep::Key(at), key);
                        enter(RouteStep::Entry(at, key.to_value()), value);
                    }
                }
            }
        }
        found
    }

    /// A struct or enum that gives its name, though serde has shown another type for it.
    fn by_name(
        &mut self,
        name: &str,
        node: &Written,
        label: usize,
        context: &Context,
    ) -> Option<Sighting> {
        let is_own_name = match context.innermost {
            Some(signature) => signature.declaration.serde_name == name,
            None => !context.is_erased() && last_name(context.path) == name,
        };
        if is_own_name && !context.is_named {
            return None;
        }
        let mut candidates = likeliest_first(Signature::named(name), context).into_iter();
        let mut sighting =
            candidates.find_map(|candidate| self.try_as(candidate, node, context))?;
        // Where the types inside are not erased, the reader may meet them.
        if !context.is_erased() && sighting.neighbours.is_none() {
            let context = Context { is_named: true, ..context.as_class(sighting.class) };
            sighting.inside = self.search(node, label + 1, context);
        }
        Some(sighting)
    }

    /// A class with no name of its own that its holder is written as.
    fn inlined(&mut self, node: &Written, context: &Context) -> Option<Sighting> {
        let types = &context.innermost.filter(|_| !context.is_named)?.declaration.inlined;
        let mut candidates = declared(types).filter(|candidate| !candidate.shows_itself());
        candidates.find_map(|candidate| self.try_as(candidate, node, context))
    }

    /// A class whose name is the tag of a trait object.
    fn trait_object(&mut self, node: &Written, context: &Context) -> Option<Sighting> {
        if !context.is_erased() {
            return None;
        }
        let entries = node.named();
        let (key, first) = *entries.first()?;
        let candidates = |tag| likeliest_first(Signature::named(tag), context).into_iter();
        // An internal tag stands beside the fields of the class.
        let beside = first.as_str().and_then(|tag| {
            let mut sightings = candidates(tag).filter_map(|it| self.try_as(it, node, context));
            sightings.find(|it| it.neighbours.as_ref().is_some_and(|others| *others == [key]))
        });
        if beside.is_some() {
            return beside;
        }
        let (tag, at) = match entries.len() {
            1 => (key, 0),
            2 => (first.as_str()?, 1),
            _ => return None,
        };
        let (name, content) = entries[at];
        self.route.push(RouteStep::Entry(at, name.into()));
        let inner = Context { path: context.path, ..Context::default() };
        let sighting = candidates(tag).find_map(|it| self.try_as(it, content, &inner));
        self.route.pop();
        sighting
    }

    /// The classes that the derive saw as `flatten` fields.
    fn flattened(&mut self, node: &Written, context: &Context) -> Vec<Sighting> {
        let (Some(holder), Body::Map(_)) = (context.innermost, &node.body) else {
            return Vec::new();
        };
        let candidates = declared(&holder.declaration.flattened);
        let mut found = Vec::from_iter(candidates.filter_map(|it| self.try_as(it, node, context)));
        for sighting in &mut found {
            sighting.neighbours.get_or_insert_default();
        }
        found
    }

    /// The classes whose fields lie among the `unclaimed` ones, where no derive has seen what is
    /// flattened, or what the tag of a trait object stands for.
    fn suspects(&mut self, node: &Written, unclaimed: &[&str], context: &Context) -> Vec<Sighting> {
        let Body::Map(entries) = &node.body else { return Vec::new() };
        if let Some(holder) = context.innermost {
            let Signature { declaration, .. } = holder;
            let types = [&declaration.flattened[..], &declaration.inlined].concat();
            if !types.is_empty() && declared(&types).count() == types.len() {
                return Vec::new();
            }
        }
        // A real map has keys of its own type, and a flattened field's name is a `str`.
        let is_field = |key: &&Written| match key.labels.first() {
            Some(Label::Type(type_id, path)) => *type_id == TypeId::of::<str>() || is_erased(path),
            _ => false,
        };
        let keys = entries.iter().map(|(key, _)| key).filter(is_field);
        let mut candidates: Vec<&'static Signature> = Vec::new();
        for candidate in keys.filter_map(Written::as_str).flat_map(Signature::with_field) {
            if !candidates.iter().any(|known| known.class == candidate.class) {
                candidates.push(candidate);
            }
        }
        let is_holders_own = |name: &str| {
            let look = |it: &Signature| probe::look(it.class, &[Turn::Name(name.into())]);
            context.innermost.and_then(look).is_some_and(|sight| sight.request != Request::Any)
        };
        let mut found: Vec<Sighting> = Vec::new();
        for candidate in likeliest_first(&candidates, context) {
            if found.iter().any(|other| other.class.name() == candidate.class.name()) {
                continue;
            }
            let Some(sighting) = self.try_as(candidate, node, context) else { continue };
            let others = sighting.neighbours.as_deref().unwrap_or_default();
            let mut own = node.named().into_iter().map(|(name, _)| name);
            let is_free = |name: &str| unclaimed.contains(&name) && !is_holders_own(name);
            if own.all(|name| others.iter().any(|other| other == name) || is_free(name)) {
                found.push(Sighting { is_certain: false, inside: Vec::new(), ..sighting });
            }
        }
        found
    }

    /// Reads a value, or those of its fields that the class has, as the class. Writing the result
    /// shows which fields it took, and the Rust types inside them.
    fn try_as(
        &mut self,
        candidate: &Signature,
        node: &Written,
        context: &Context,
    ) -> Option<Sighting> {
        let class = candidate.class;
        if context.classes.contains(&class) {
            return None;
        }
        let entries = node.named();
        let listed = candidate.fields().or(candidate.variants()).filter(|_| !entries.is_empty());
        let mut own = entries.clone();
        own.retain(|(name, _)| listed.is_none_or(|listed| listed.contains(name)));
        let value = match (listed, candidate.variants(), &own[..]) {
            (None, ..) => node.to_value(),
            (_, _, []) => return None,
            (_, Some(_), [(name, content), ..]) => {
                Value::Variant((*name).into(), content.to_value().into())
            }
            _ => Value::Struct(own.iter().map(|(name, x)| (name, x.to_value())).collect()),
        };
        let typed = rewrite(class, &value, false, self.limits).ok()?;
        let written = Vec::from_iter(typed.named().into_iter().map(|(name, _)| name));
        // A class that writes a field which is not here has only filled it with a default.
        if !written.iter().all(|name| entries.iter().any(|(other, _)| other == name)) {
            return None;
        }
        if listed.is_none() && matches!(typed.body, Body::Map(_) | Body::Struct(_)) {
            own.retain(|(name, _)| written.contains(name));
        }
        let is_variant_as_entry = listed.is_some() && matches!(typed.body, Body::Variant(..));
        let inside = self.search(&typed, 1, context.as_class(class));
        let mut sighting = self.sighting(class, node, inside);
        if own.len() < entries.len() || is_variant_as_entry {
            let names = entries.iter().map(|(name, _)| *name);
            let others = names.filter(|name| !own.iter().any(|(own, _)| own == name));
            sighting.neighbours = Some(others.map(str::to_owned).collect());
        }
        Some(sighting)
    }
}

/// Whether the type with this path is defined inside an impl of `class`. serde's derive writes the
/// fields of some variants through such a type.
fn is_part_of(path: &str, class: Class) -> bool {
    let mut mentions = path.match_indices(class.type_name());
    mentions.any(|(at, name)| path[at + name.len()..].starts_with(">::"))
}

/// The names in a struct or map that belong to none of the `flattened` classes.
fn unclaimed<'a>(node: &'a Written, flattened: &[Sighting]) -> Vec<&'a str> {
    let mut names = Vec::from_iter(node.named().into_iter().map(|(name, _)| name));
    for others in flattened.iter().filter_map(|sighting| sighting.neighbours.as_ref()) {
        names.retain(|name| others.iter().any(|other| other == name));
    }
    names
}

/// Old versions of a class may be kept under the same name in another module. The one in the
/// module of the type that holds it comes first, and then the newest.
fn likeliest_first(
    candidates: &[&'static Signature],
    context: &Context,
) -> Vec<&'static Signature> {
    let module = |path: &'static str| path.rsplit_once("::").map(|(module, _)| module);
    let is_near = |class: Class| {
        let mut paths = context.path.split(['<', '>', ' ', ',', '&']);
        paths.any(|path| module(path) == module(class.type_name()))
    };
    let mut sorted = candidates.to_vec();
    sorted.sort_by_key(|it| std::cmp::Reverse((is_near(it.class), it.class.version())));
    sorted
}

/// The name of a type, without its module, its arguments, or a pointer to it.
fn last_name(path: &str) -> &str {
    let path = path.trim_start_matches('&');
    let path = path.strip_prefix("alloc::boxed::Box<").unwrap_or(path);
    let path = path.split(['<', '>']).next().unwrap_or(path);
    path.rsplit("::").next().unwrap_or(path)
}
