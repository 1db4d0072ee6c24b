//! Reads a tree. It asks and complains as serde's derive does, since that is how migrations and the
//! schema lock learn a type's shape.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, IgnoredAny, MapAccess,
    SeqAccess, VariantAccess, Visitor,
};

use super::{
    plan::{Form, Record, Style, Type},
    tree::Tree,
};

impl<'de> DeserializeSeed<'de> for Type {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Tree, D::Error> {
        match self.form() {
            Form::Entity => Deserialize::deserialize(from).map(Tree::Entity),
            Form::Handle(_) => Deserialize::deserialize(from).map(Tree::Handle),
            Form::Opaque(_, reader) => reader.deserialize(from).map(Tree::Opaque),
            Form::Option(inner) => from.deserialize_option(Optional(self.inner(*inner))),
            Form::Items(item) => from.deserialize_seq(Items(self.inner(*item))),
            Form::Map(keys, values) => {
                from.deserialize_map(Entries(self.inner(*keys), self.inner(*values)))
            }
            Form::Record(record) => {
                let fields = Fields { ty: self, variant: "", record };
                let fields = match record.style {
                    Style::Unit => <()>::deserialize(from).map(|()| Vec::new()),
                    Style::Newtype => fields.type_at(0).deserialize(from).map(|only| vec![only]),
                    Style::Tuple => from.deserialize_tuple(record.fields.len(), fields),
                    Style::Struct => from.deserialize_struct(self.path(), &record.names, fields),
                };
                fields.map(Tree::Items)
            }
            Form::Enum(names, variants) => {
                from.deserialize_enum(self.path(), names, Variants { ty: self, names, variants })
            }
            Form::Unsupported => Err(D::Error::custom(self.unsupported())),
        }
    }
}

// Each visitor names its type in `expecting`, by which the schema lock tells their uses apart.

struct Optional(Type);

impl<'de> Visitor<'de> for Optional {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an optional `{}`", self.0.path())
    }

    fn visit_none<E: Error>(self) -> Result<Tree, E> {
        Ok(Tree::Items(Vec::new()))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Tree, D::Error> {
        Ok(Tree::Items(vec![self.0.deserialize(from)?]))
    }
}

struct Items(Type);

impl<'de> Visitor<'de> for Items {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a list of `{}`", self.0.path())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Tree, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.0)? {
            items.push(item);
        }
        Ok(Tree::Items(items))
    }
}

struct Entries(Type, Type);

impl<'de> Visitor<'de> for Entries {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a map from `{}` to `{}`", self.0.path(), self.1.path())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Tree, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = map.next_entry_seed(self.0, self.1)? {
            entries.push(entry);
        }
        Ok(Tree::Entries(entries))
    }
}

#[derive(Clone, Copy)]
struct Fields {
    ty: Type,
    /// It is empty unless they are a variant's.
    variant: &'static str,
    record: &'static Record,
}

impl Fields {
    fn type_at(self, position: usize) -> Type {
        self.ty.inner(self.record.fields[position].1)
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Vec<Tree>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.variant {
            "" => write!(f, "the fields of `{}`", self.ty.path()),
            variant => write!(f, "the fields of `{}::{variant}`", self.ty.path()),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Tree>, A::Error> {
        let mut fields = Vec::with_capacity(self.record.fields.len());
        for position in 0..self.record.fields.len() {
            let field = list.next_element_seed(self.type_at(position))?;
            fields.push(field.ok_or_else(|| A::Error::invalid_length(position, &self))?);
        }
        Ok(fields)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<Tree>, A::Error> {
        let names = &self.record.names;
        let mut found = Vec::from_iter(self.record.fields.iter().map(|_| None));
        while let Some(position) = map.next_key_seed(Name(names))? {
            match position {
                Ok(position) if found[position].is_some() => {
                    return Err(A::Error::duplicate_field(names[position]));
                }
                Ok(position) => {
                    found[position] = Some(map.next_value_seed(self.type_at(position))?)
                }
                // Pulse's reader decides whether a stored field may be dropped.
                Err(_) => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        let fields = found.into_iter().enumerate().map(|(position, field)| match field {
            Some(field) => Ok(field),
            None if matches!(self.type_at(position).form(), Form::Option(_)) => {
                Ok(Tree::Items(Vec::new()))
            }
            None => Err(A::Error::missing_field(names.get(position).copied().unwrap_or_default())),
        });
        fields.collect()
    }
}

struct Variants {
    ty: Type,
    names: &'static [&'static str],
    variants: &'static [Record],
}

impl<'de> Visitor<'de> for Variants {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a variant of `{}`", self.ty.path())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Tree, A::Error> {
        let (index, content) = access.variant_seed(Name(self.names))?;
        let index = index.map_err(|name| A::Error::unknown_variant(&name, self.names))?;
        let record = &self.variants[index];
        let fields = Fields { ty: self.ty, variant: self.names[index], record };
        let fields = match record.style {
            Style::Unit => content.unit_variant().map(|()| Vec::new()),
            Style::Newtype => {
                content.newtype_variant_seed(fields.type_at(0)).map(|only| vec![only])
            }
            Style::Tuple => content.tuple_variant(record.fields.len(), fields),
            Style::Struct => content.struct_variant(&record.names, fields),
        };
        Ok(Tree::Variant(index, fields?))
    }
}

/// Reads the name of a field or a variant. It gives the position among these, or else the name.
struct Name(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Name {
    type Value = Result<usize, String>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Name {
    type Value = Result<usize, String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().position(|known| *known == name).ok_or_else(|| name.to_owned()))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        let position = usize::try_from(number).ok().filter(|position| *position < self.0.len());
        Ok(position.ok_or_else(|| number.to_string()))
    }
}
