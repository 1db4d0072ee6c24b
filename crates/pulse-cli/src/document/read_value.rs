//! JSON straight to the bytes of a payload, led by the stored shape or, where there is none, by
//! its tags.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pulse_format::__codec::{Assembler, Field, Form, Leaf, Node, Variant};
use pulse_format::{DataError, DataErrorKind, Encoded, Layout, Limits, SaveId, Value};

use super::number::{read_float, read_int};
use crate::json::{Entries, Mistake, Piece, Within, excerpt};

type Result<T> = std::result::Result<T, Mistake>;

const TAGS: [&str; 10] =
    ["$unit", "$int", "$f32", "$f64", "$char", "$bytes", "$id", "$some", "$map", "$variant"];

pub(crate) struct ValueReader<'a> {
    nodes: &'a [Node],
    out: Assembler,
    /// How the value at hand is written. Below an `any` node it is always self-describing.
    form: Form,
    limits: Limits,
    /// Guards the stack. The exact limit is enforced on the finished payload.
    depth_left: u32,
    has_left_shape: bool,
}

impl<'a> ValueReader<'a> {
    /// The JSON is checked against `nodes`, whichever form it is written in.
    pub(crate) fn new(nodes: &'a [Node], form: Form, limits: &Limits) -> Self {
        Self {
            nodes,
            out: Assembler::new(limits),
            form,
            limits: *limits,
            depth_left: limits.max_depth() * 2 + 4,
            has_left_shape: false,
        }
    }

    /// Whether `$any` was met where the shape has a type. The bytes are then of no use, and the
    /// whole value has to be read again into the self-describing form.
    pub(crate) fn has_left_shape(&self) -> bool {
        self.has_left_shape
    }

    /// Appends bytes of a payload that stay as they are.
    pub(crate) fn copy(&mut self, piece: Piece<'_>, bytes: &[u8]) -> Result<()> {
        self.put(piece, |out, _| out.copy(bytes))
    }

    /// The payload. A fault in it as a whole is blamed on `piece`.
    pub(crate) fn finish(
        self,
        piece: Piece<'_>,
        layout: &Arc<Layout>,
        references: &[SaveId],
    ) -> Result<Encoded> {
        self.out.finish(layout, references).map_err(|error| match error.kind() {
            DataErrorKind::TooDeep => too_deep(piece, &self.limits),
            _ => piece.mistake(error),
        })
    }

    /// Appends a value of this node.
    pub(crate) fn read(&mut self, node: &Node, piece: Piece<'_>) -> Result<()> {
        let depth_left = self.depth_left;
        let form = self.form;
        self.depth_left = depth_left.checked_sub(1).ok_or_else(|| too_deep(piece, &self.limits))?;
        if matches!(node, Node::Any) {
            self.form = Form::SelfDescribing;
        }
        match any_content(piece) {
            None => self.by_node(node, piece)?,
            Some(_) if self.form == Form::Shaped => self.has_left_shape = true,
            Some(inner) => self.read(&Node::Any, inner).in_key("$any")?,
        }
        self.depth_left = depth_left;
        self.form = form;
        Ok(())
    }

    fn node(&self, id: u32) -> &'a Node {
        &self.nodes[id as usize]
    }

    fn put(
        &mut self,
        piece: Piece<'_>,
        write: impl FnOnce(&mut Assembler, Form) -> std::result::Result<(), DataError>,
    ) -> Result<()> {
        write(&mut self.out, self.form).map_err(|error| piece.mistake(error))?;
        check_size(self.out.written() as u64, &self.limits, piece)
    }

    fn by_node(&mut self, node: &Node, piece: Piece<'_>) -> Result<()> {
        match node {
            Node::Leaf(leaf) => self.leaf(*leaf, piece),
            Node::Option(_) if piece.is_null() => self.none(piece),
            Node::Option(inner) => {
                self.some(self.node(*inner), sole_entry(piece, "$some").unwrap_or(piece))
            }
            Node::List(item) => self.list(self.node(*item), piece),
            Node::Tuple(ids) => {
                self.put(piece, |out, form| out.tuple(form, ids.len()))?;
                let nodes = self.nodes;
                self.in_order(ids.len(), |index| &nodes[ids[index] as usize], piece)
            }
            Node::Map(key, value) => self.map([self.node(*key), self.node(*value)], piece),
            Node::Struct(fields) => self.fields(fields, piece),
            Node::Enum(variants) => self.variant(variants, piece),
            Node::Any => self.tagged(piece),
            Node::Hole => Err(piece.mistake(
                r#"this was always empty, so the save does not know its type; write {"$any": …} around the value"#,
            )),
        }
    }

    fn leaf(&mut self, leaf: Leaf, piece: Piece<'_>) -> Result<()> {
        let unsigned = |bits: u32| read_int(piece, 0, u128::MAX >> (128 - bits));
        let signed =
            |bits: u32| read_int(piece, i128::MIN >> (128 - bits), u128::MAX >> (129 - bits));
        let scalar = match leaf {
            Leaf::String => {
                let text = piece.text()?;
                return self.put(piece, |out, form| out.text(form, &text));
            }
            Leaf::Bytes => {
                let bytes = read_bytes(piece)?;
                return self.put(piece, |out, form| out.bytes(form, &bytes));
            }
            Leaf::Unit if piece.is_null() => Ok(Value::Unit),
            Leaf::Unit => Err(piece.expected("null")),
            Leaf::Bool => piece.flag().map(Value::Bool),
            Leaf::U8 => unsigned(8),
            Leaf::U16 => unsigned(16),
            Leaf::U32 => unsigned(32),
            Leaf::U64 => unsigned(64),
            Leaf::U128 => unsigned(128),
            Leaf::I8 => signed(8),
            Leaf::I16 => signed(16),
            Leaf::I32 => signed(32),
            Leaf::I64 => signed(64),
            Leaf::I128 => signed(128),
            Leaf::F32 => read_float(piece).map(Value::F32),
            Leaf::F64 => read_float(piece).map(Value::F64),
            Leaf::Char => {
                piece.text()?.parse().map(Value::Char).map_err(|_| piece.expected("one character"))
            }
            Leaf::Id => read_id(piece).map(Value::Id),
        }?;
        self.put(piece, |out, form| out.scalar(form, leaf, &scalar))
    }

    fn none(&mut self, piece: Piece<'_>) -> Result<()> {
        self.put(piece, |out, form| out.option(form, false))
    }

    fn some(&mut self, node: &Node, piece: Piece<'_>) -> Result<()> {
        self.put(piece, |out, form| out.option(form, true))?;
        self.read(node, piece)
    }

    fn list(&mut self, node: &Node, piece: Piece<'_>) -> Result<()> {
        let items = piece.items()?;
        self.put(piece, |out, form| out.list(form, items.len()))?;
        items.for_each(|_, item| self.read(node, item))
    }

    /// Appends the items of a list of a fixed length, with nothing before them.
    fn in_order<'n>(
        &mut self,
        len: usize,
        node_at: impl Fn(usize) -> &'n Node,
        piece: Piece<'_>,
    ) -> Result<()> {
        let items = piece.items()?;
        if items.len() != len {
            return Err(piece.mistake(format!("expected {len} items, found {}", items.len())));
        }
        items.for_each(|index, item| self.read(node_at(index), item))
    }

    fn map(&mut self, nodes: [&Node; 2], piece: Piece<'_>) -> Result<()> {
        if piece.is_list() {
            let pairs = piece.items()?;
            self.put(piece, |out, form| out.map(form, pairs.len()))?;
            return pairs.for_each(|_, pair| self.in_order(2, |index| nodes[index], pair));
        }
        let [key_node, value_node] = nodes;
        let entries = piece.entries()?;
        let key_form = match key_node {
            Node::Any => Form::SelfDescribing,
            Node::Leaf(Leaf::String) => self.form,
            _ if entries.is_empty() => self.form,
            _ => return Err(piece.expected("a list of [key, value] pairs")),
        };
        let entries = ordered(entries, piece)?;
        self.put(piece, |out, form| out.map(form, entries.len()))?;
        for (key, value) in entries {
            let name = name(&key, value)?;
            self.put(value, |out, _| out.text(key_form, name))?;
            self.read(value_node, value).in_key(&key)?;
        }
        Ok(())
    }

    fn fields(&mut self, fields: &[Field], piece: Piece<'_>) -> Result<()> {
        let entries = piece.entries()?;
        let mut found = vec![None; fields.len()];
        let mut places = None;
        for (at, (key, value)) in entries.iter().enumerate() {
            let name = name(key, *value)?;
            // Unless an editor has moved it, a field is at the place that it has in the shape.
            let place = match fields.get(at) {
                Some(field) if &*field.name == name => Some(at),
                _ => places.get_or_insert_with(|| places_by_name(fields)).get(name).copied(),
            };
            let Some(place) = place else {
                return Err(value.unknown("field", name, fields.iter().map(|field| &*field.name)));
            };
            found[place] = Some(at);
        }
        self.put(piece, |out, form| out.fields(form, fields.len()))?;
        for (field, at) in fields.iter().zip(found) {
            let at = at.ok_or_else(|| piece.mistake(format!("`{}` is missing", field.name)))?;
            let (key, value) = &entries[at];
            self.put(*value, |out, form| out.field_name(form, &field.name))?;
            self.read(self.node(field.node), *value).in_key(key)?;
        }
        Ok(())
    }

    fn variant(&mut self, variants: &[Variant], piece: Piece<'_>) -> Result<()> {
        let (name, content) = split_variant(piece)?;
        let Some(variant) = variants.iter().find(|variant| *variant.name == *name) else {
            let name = excerpt(&name);
            let known = Vec::from_iter(variants.iter().map(|it| format!("`{}`", it.name)));
            return Err(piece.mistake(format!(
                r#"unknown variant `{name}`; this save has {}. If the game has `{name}` too, write {{"$any": {{"$variant": …}}}} around it"#,
                known.join(", ")
            )));
        };
        self.put(piece, |out, form| out.variant(form, variant.index, &name))?;
        match (content, self.node(variant.node)) {
            (Some(content), node) => self.read(node, content).in_key(&name),
            (None, Node::Leaf(Leaf::Unit)) => self.unit(piece),
            (None, _) => Err(piece.expected(format_args!(r#"{{"{name}": …}} with its content"#))),
        }
    }

    fn unit(&mut self, piece: Piece<'_>) -> Result<()> {
        self.put(piece, |out, form| out.scalar(form, Leaf::Unit, &Value::Unit))
    }

    fn tagged(&mut self, piece: Piece<'_>) -> Result<()> {
        if piece.is_null() {
            self.none(piece)
        } else if piece.is_text() {
            self.leaf(Leaf::String, piece)
        } else if piece.is_number() && piece.numeral().contains(['.', 'e', 'E']) {
            self.leaf(Leaf::F64, piece)
        } else if piece.is_number() {
            self.any_int(piece)
        } else if piece.is_list() {
            self.list(&Node::Any, piece)
        } else if piece.is_object() {
            self.tagged_object(piece)
        } else {
            self.leaf(Leaf::Bool, piece)
        }
    }

    /// The self-describing form does not keep the width of an integer.
    fn any_int(&mut self, piece: Piece<'_>) -> Result<()> {
        let int = read_int(piece, i128::MIN, u128::MAX)?;
        self.put(piece, |out, form| out.scalar(form, Leaf::I128, &int))
    }

    fn tagged_object(&mut self, piece: Piece<'_>) -> Result<()> {
        let entries = piece.entries()?;
        if let [(tag, inner)] = &entries[..]
            && TAGS.contains(&&**tag)
        {
            return self.under_tag(tag, *inner).in_key(tag);
        }
        let entries = ordered(entries, piece)?;
        self.put(piece, |out, form| out.fields(form, entries.len()))?;
        for (key, value) in entries {
            let name = name(&key, value)?;
            self.put(value, |out, form| out.field_name(form, name))?;
            self.read(&Node::Any, value).in_key(&key)?;
        }
        Ok(())
    }

    fn under_tag(&mut self, tag: &str, piece: Piece<'_>) -> Result<()> {
        match tag {
            "$unit" => self.leaf(Leaf::Unit, piece),
            "$int" => self.any_int(piece),
            "$f32" => self.leaf(Leaf::F32, piece),
            "$f64" => self.leaf(Leaf::F64, piece),
            "$char" => self.leaf(Leaf::Char, piece),
            "$bytes" => self.leaf(Leaf::Bytes, piece),
            "$id" => self.leaf(Leaf::Id, piece),
            "$some" => self.some(&Node::Any, piece),
            "$map" => self.map([&Node::Any; 2], piece),
            _ => {
                let (name, content) = split_variant(piece)?;
                self.put(piece, |out, form| out.variant(form, 0, &name))?;
                match content {
                    Some(content) => self.read(&Node::Any, content).in_key(&name),
                    None => self.unit(piece),
                }
            }
        }
    }
}

/// Blames `piece` if the bytes so far are more than a save may have.
pub(super) fn check_size(bytes: u64, limits: &Limits, piece: Piece<'_>) -> Result<()> {
    if bytes <= limits.max_bytes() {
        return Ok(());
    }
    Err(piece.mistake(format!(
        "the save would be larger than the limit of {} MiB; if that is meant, raise --max-size",
        limits.max_bytes() >> 20
    )))
}

fn too_deep(piece: Piece<'_>, limits: &Limits) -> Mistake {
    piece.mistake(format!(
        "this is nested too deeply: the limit is {} levels; if that is meant, raise --max-depth",
        limits.max_depth()
    ))
}

fn places_by_name(fields: &[Field]) -> HashMap<&str, usize> {
    fields.iter().enumerate().map(|(place, field)| (&*field.name, place)).collect()
}

/// An object's entries: those that `$order` lists, and then the others, sorted by name.
fn ordered<'a>(mut entries: Entries<'a>, object: Piece<'a>) -> Result<Entries<'a>> {
    let order = entries.iter().position(|(key, _)| key == "$order");
    let order = order.map(|index| entries.swap_remove(index).1);
    entries.sort_unstable_by(|(a, _), (b, _)| unescaped(a).cmp(unescaped(b)));
    let Some(order) = order else { return Ok(entries) };

    let mut ranks = object.room_for(entries.len())?;
    ranks.extend((0..entries.len()).map(|index| (usize::MAX, index)));
    let ranked = order.items().and_then(|names| {
        names.for_each(|rank, name| {
            let name = name.text()?;
            if let Ok(index) = entries.binary_search_by(|(key, _)| unescaped(key).cmp(&name)) {
                ranks[index].0 = rank;
            }
            Ok(())
        })
    });
    ranked.in_key("$order")?;
    ranks.sort_unstable();
    let mut in_order = object.room_for(entries.len())?;
    for (_, index) in ranks {
        let (key, value) = &mut entries[index];
        in_order.push((std::mem::take(key), *value));
    }
    Ok(in_order)
}

/// The `x` of `{"$any": x}`, which stands for a value of whatever type it has.
pub(crate) fn any_content(piece: Piece<'_>) -> Option<Piece<'_>> {
    sole_entry(piece, "$any")
}

/// The `x` of `{"tag": x}`.
fn sole_entry<'a>(piece: Piece<'a>, tag: &str) -> Option<Piece<'a>> {
    match piece.starts_with_key(tag).then(|| piece.entries().ok())??[..] {
        [(_, inner)] => Some(inner),
        _ => None,
    }
}

fn unescaped(key: &str) -> &str {
    key.strip_prefix('$').unwrap_or(key)
}

/// The name that a key stands for.
fn name<'a>(key: &'a str, value: Piece<'_>) -> Result<&'a str> {
    if key.starts_with('$') && !key.starts_with("$$") {
        let key = excerpt(key);
        return Err(value.mistake(format!(
            "`{key}` cannot stand here; a name that starts with $ is written `${key}`"
        )));
    }
    Ok(unescaped(key))
}

fn split_variant(piece: Piece<'_>) -> Result<(Cow<'_, str>, Option<Piece<'_>>)> {
    if piece.is_text() {
        return Ok((piece.text()?, None));
    }
    match piece.entries().as_deref() {
        Ok([(key, content)]) => Ok((name(key, *content)?.to_owned().into(), Some(*content))),
        _ => Err(piece.expected(r#"a variant, as "Name" or {"Name": …}"#)),
    }
}

pub(super) fn read_bytes(piece: Piece<'_>) -> Result<Vec<u8>> {
    let expected = || piece.expected("bytes in base64");
    let text = piece.text().map_err(|_| expected())?;
    let mut bytes = piece.room_for(base64::decoded_len_estimate(text.len()))?;
    BASE64_STANDARD.decode_vec(&*text, &mut bytes).map_err(|_| expected())?;
    Ok(bytes)
}

pub(super) fn read_id(piece: Piece<'_>) -> Result<SaveId> {
    let id = piece.text().ok().and_then(|text| text.parse().ok());
    id.ok_or_else(|| piece.expected("an id of 32 hexadecimal digits"))
}
