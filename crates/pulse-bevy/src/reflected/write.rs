//! Gives a tree to a serializer, with the names of its fields and variants.

use serde::ser::{
    Error, Serialize, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleVariant, Serializer,
};

use super::{
    plan::{Form, Record, Style, Type},
    tree::Tree,
};

pub(super) struct Typed<'a>(pub(super) Type, pub(super) &'a Tree);

impl Serialize for Typed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(ty, tree) = *self;
        match (ty.form(), tree) {
            (_, Tree::Entity(entity)) => entity.serialize(serializer),
            (_, Tree::Handle(source)) => source.serialize(serializer),
            (Form::Opaque(writer, _), Tree::Opaque(value)) => {
                writer.serialize(&**value, serializer)
            }
            (Form::Option(inner), Tree::Items(items)) => {
                items.first().map(|item| Typed(ty.inner(*inner), item)).serialize(serializer)
            }
            (Form::Items(inner), Tree::Items(items)) => {
                serializer.collect_seq(items.iter().map(|item| Typed(ty.inner(*inner), item)))
            }
            (Form::Map(keys, values), Tree::Entries(entries)) => {
                serializer.collect_map(entries.iter().map(|(key, value)| {
                    (Typed(ty.inner(*keys), key), Typed(ty.inner(*values), value))
                }))
            }
            (Form::Record(record), Tree::Items(fields)) => {
                write_record(ty, record, &typed(ty, record, fields), serializer)
            }
            (Form::Enum(names, variants), Tree::Variant(index, fields)) => {
                let record = &variants[*index];
                let variant = (*index as u32, names[*index]);
                write_variant(ty, variant, record, &typed(ty, record, fields), serializer)
            }
            _ => Err(S::Error::custom(ty.unsupported())),
        }
    }
}

fn typed<'a>(ty: Type, record: &Record, fields: &'a [Tree]) -> Vec<Typed<'a>> {
    record.fields.iter().zip(fields).map(|((_, id), field)| Typed(ty.inner(*id), field)).collect()
}

fn write_record<S: Serializer>(
    ty: Type,
    record: &Record,
    fields: &[Typed],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match record.style {
        Style::Unit => serializer.serialize_unit(),
        Style::Newtype => fields[0].serialize(serializer),
        Style::Tuple => {
            let mut tuple = serializer.serialize_tuple(fields.len())?;
            for field in fields {
                tuple.serialize_element(field)?;
            }
            tuple.end()
        }
        Style::Struct => {
            let mut named = serializer.serialize_struct(ty.path(), fields.len())?;
            for (name, field) in record.names.iter().zip(fields) {
                named.serialize_field(name, field)?;
            }
            named.end()
        }
    }
}

fn write_variant<S: Serializer>(
    ty: Type,
    (index, variant): (u32, &'static str),
    record: &Record,
    fields: &[Typed],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let path = ty.path();
    match record.style {
        Style::Unit => serializer.serialize_unit_variant(path, index, variant),
        Style::Newtype => serializer.serialize_newtype_variant(path, index, variant, &fields[0]),
        Style::Tuple => {
            let mut tuple =
                serializer.serialize_tuple_variant(path, index, variant, fields.len())?;
            for field in fields {
                tuple.serialize_field(field)?;
            }
            tuple.end()
        }
        Style::Struct => {
            let mut named =
                serializer.serialize_struct_variant(path, index, variant, fields.len())?;
            for (name, field) in record.names.iter().zip(fields) {
                named.serialize_field(name, field)?;
            }
            named.end()
        }
    }
}
