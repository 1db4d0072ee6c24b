//! What a reflected type consists of, worked out once for each type that is saved.

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap},
    sync::{PoisonError, RwLock},
};

use bevy_asset::ReflectHandle;
use bevy_ecs::entity::Entity;
use bevy_reflect::{
    GetTypeRegistration, NamedField, PartialReflect, ReflectDeserialize, ReflectFromReflect,
    ReflectRef, ReflectSerialize, TypeInfo, TypeRegistration, TypeRegistry, UnnamedField,
    enums::VariantInfo, serde::SerializationData,
};

/// A saved type, and all types inside it.
struct Plan {
    registry: TypeRegistry,
    forms: HashMap<TypeId, Form>,
}

/// One of the types of a plan.
#[derive(Clone, Copy)]
pub(super) struct Type {
    plan: &'static Plan,
    id: TypeId,
}

/// How the values of a type are stored.
///
/// Only a type with no fields to show goes by its serde. Whether the others have that depends on
/// cargo features, and turning one on must not change a game's saves.
pub(super) enum Form {
    Entity,
    Handle(ReflectHandle),
    Opaque(ReflectSerialize, ReflectDeserialize),
    Option(TypeId),
    /// A list or a set.
    Items(TypeId),
    Map(TypeId, TypeId),
    /// A struct, a tuple or an array.
    Record(Record),
    Enum(&'static [&'static str], Vec<Record>),
    Unsupported,
}

/// The fields of a struct or a variant, or the items of a tuple or an array.
pub(super) struct Record {
    pub(super) style: Style,
    /// The place of each saved field among the reflected ones, and its type.
    pub(super) fields: Vec<(usize, TypeId)>,
    /// The names of the saved fields, if they have any.
    pub(super) names: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Unit,
    /// It is stored as its only field.
    Newtype,
    Tuple,
    Struct,
}

impl Type {
    pub(super) fn of<T: GetTypeRegistration>() -> Self {
        // serde gives `Deserialize` no context, and wants names that live for ever. A plan follows
        // from its type alone, so all apps can share it.
        static PLANS: RwLock<BTreeMap<TypeId, &Plan>> = RwLock::new(BTreeMap::new());

        let id = TypeId::of::<T>();
        let known = PLANS.read().unwrap_or_else(PoisonError::into_inner).get(&id).copied();
        let plan = known.unwrap_or_else(|| {
            let mut plans = PLANS.write().unwrap_or_else(PoisonError::into_inner);
            *plans.entry(id).or_insert_with(|| Box::leak(Box::new(Plan::of::<T>())))
        });
        Self { plan, id }
    }

    /// Another type of the same plan.
    pub(super) fn inner(self, id: TypeId) -> Self {
        Self { id, ..self }
    }

    pub(super) fn form(self) -> &'static Form {
        self.plan.forms.get(&self.id).unwrap_or(&Form::Unsupported)
    }

    pub(super) fn info(self) -> Option<&'static TypeInfo> {
        self.plan.registry.get_type_info(self.id)
    }

    pub(super) fn path(self) -> &'static str {
        self.info().map_or("a type that is not registered", TypeInfo::type_path)
    }

    pub(super) fn maker(self) -> Option<&'static ReflectFromReflect> {
        self.plan.registry.get_type_data(self.id)
    }

    /// Its fields that are marked `#[reflect(skip_serializing)]`.
    pub(super) fn skipped_fields(self) -> Option<&'static SerializationData> {
        self.plan.registry.get_type_data(self.id)
    }

    pub(super) fn is_planned_with_atomics(self) -> bool {
        self.plan.forms.keys().any(|id| self.inner(*id).path().contains("::atomic::"))
    }

    pub(super) fn unsupported(self) -> String {
        format!(
            "`{}` shows no fields to reflection and does not reflect serde; mark the field \
             `#[reflect(ignore)]`, or save its holder by a `StandIn`",
            self.path()
        )
    }
}

impl Plan {
    fn of<T: GetTypeRegistration>() -> Self {
        let mut registry = TypeRegistry::empty();
        registry.register::<T>();
        let forms = registry.iter().map(|it| (it.type_id(), Form::of(it))).collect();
        Self { registry, forms }
    }
}

impl Form {
    fn of(registration: &TypeRegistration) -> Self {
        if registration.type_id() == TypeId::of::<Entity>() {
            return Self::Entity;
        }
        if let Some(handle) = registration.data::<ReflectHandle>() {
            return Self::Handle(handle.clone());
        }
        let skipped = registration.data::<SerializationData>();
        match registration.type_info() {
            TypeInfo::Struct(info) => Self::Record(Record::named(info.iter(), skipped)),
            TypeInfo::TupleStruct(info) => Self::Record(Record::unnamed(info.iter(), skipped)),
            TypeInfo::Tuple(info) => {
                Self::Record(Record::tuple(info.iter().map(UnnamedField::type_id)))
            }
            TypeInfo::Array(info) => {
                let items = std::iter::repeat_n(info.item_ty().id(), info.capacity());
                Self::Record(Record::tuple(items))
            }
            TypeInfo::List(info) => Self::Items(info.item_ty().id()),
            TypeInfo::Set(info) => Self::Items(info.value_ty().id()),
            TypeInfo::Map(info) => Self::Map(info.key_ty().id(), info.value_ty().id()),
            TypeInfo::Enum(info) => {
                let variants = Vec::from_iter(info.iter().map(Record::of_variant));
                let is_option = info.type_path().starts_with("core::option::Option<");
                match variants.iter().find_map(|variant| variant.fields.first()) {
                    Some((_, inner)) if is_option => Self::Option(*inner),
                    _ => Self::Enum(info.variant_names(), variants),
                }
            }
            TypeInfo::Opaque(_) => {
                let writer = registration.data::<ReflectSerialize>().cloned();
                let reader = registration.data::<ReflectDeserialize>().cloned();
                writer.zip(reader).map_or(Self::Unsupported, |both| Self::Opaque(both.0, both.1))
            }
        }
    }
}

impl Record {
    fn of_variant(variant: &VariantInfo) -> Self {
        match variant {
            VariantInfo::Struct(info) => Self::named(info.iter(), None),
            VariantInfo::Tuple(info) => Self::unnamed(info.iter(), None),
            VariantInfo::Unit(_) => Self::tuple(std::iter::empty()),
        }
    }

    fn named<'a>(
        all: impl Iterator<Item = &'a NamedField>,
        skipped: Option<&SerializationData>,
    ) -> Self {
        let mut record = Self { style: Style::Struct, fields: Vec::new(), names: Vec::new() };
        for (place, field) in all.enumerate().filter(|(place, _)| is_saved(*place, skipped)) {
            record.fields.push((place, field.type_id()));
            record.names.push(field.name());
        }
        record
    }

    fn unnamed<'a>(
        all: impl Iterator<Item = &'a UnnamedField>,
        skipped: Option<&SerializationData>,
    ) -> Self {
        let mut record = Self::tuple(all.map(UnnamedField::type_id));
        record.fields.retain(|(place, _)| is_saved(*place, skipped));
        record.style = match record.fields.len() {
            0 => Style::Unit,
            1 => Style::Newtype,
            _ => Style::Tuple,
        };
        record
    }

    fn tuple(types: impl Iterator<Item = TypeId>) -> Self {
        let fields = Vec::from_iter(types.enumerate());
        let style = if fields.is_empty() { Style::Unit } else { Style::Tuple };
        Self { style, fields, names: Vec::new() }
    }
}

fn is_saved(place: usize, skipped: Option<&SerializationData>) -> bool {
    !skipped.is_some_and(|skipped| skipped.is_field_skipped(place))
}

/// What a value has at one place, whatever sort of record or list it is.
pub(super) fn field_at(value: &dyn PartialReflect, place: usize) -> Option<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(value) => value.field_at(place),
        ReflectRef::TupleStruct(value) => value.field(place),
        ReflectRef::Tuple(value) => value.field(place),
        ReflectRef::Array(value) => value.get(place),
        ReflectRef::List(value) => value.get(place),
        ReflectRef::Enum(value) => value.field_at(place),
        _ => None,
    }
}
