//! The saved fields of a reflected value, with its asset handles as paths.

use bevy_asset::UntypedHandle;
use bevy_ecs::entity::{Entity, EntityMapper};
use bevy_reflect::{PartialReflect, Reflect, ReflectRef};
use pulse_core::ModelError;

use super::plan::{Form, Record, Type, field_at};
use crate::asset::Source;

/// It has no names. The [`Type`] that goes with it has those.
pub(super) enum Tree {
    Entity(Entity),
    Handle(Source),
    Opaque(Box<dyn Reflect>),
    /// The saved fields of a record, or what an option, a list or a set holds.
    Items(Vec<Tree>),
    Entries(Vec<(Tree, Tree)>),
    Variant(usize, Vec<Tree>),
}

impl Tree {
    pub(super) fn of(ty: Type, value: &dyn PartialReflect) -> Result<Self, ModelError> {
        Self::if_supported(ty, value)?.ok_or_else(|| ModelError::new(ty.unsupported()))
    }

    fn if_supported(ty: Type, value: &dyn PartialReflect) -> Result<Option<Self>, ModelError> {
        Ok(match (ty.form(), value.reflect_ref()) {
            (Form::Entity, _) => value.try_downcast_ref().copied().map(Self::Entity),
            (Form::Handle(handles), _) => value
                .try_as_reflect()
                .and_then(|value| handles.downcast_handle_untyped(value.as_any()))
                .map(|handle| Self::Handle(source_of(&handle))),
            (Form::Opaque(..), _) => {
                let copy = ty.maker().and_then(|maker| maker.from_reflect(value));
                copy.or_else(|| value.reflect_clone().ok()).map(Self::Opaque)
            }
            (Form::Option(inner), _) => Some(Self::items(ty.inner(*inner), field_at(value, 0))?),
            (Form::Items(item), ReflectRef::List(list)) => {
                Some(Self::items(ty.inner(*item), list.iter())?)
            }
            (Form::Items(item), ReflectRef::Set(set)) => {
                Some(Self::items(ty.inner(*item), set.iter())?)
            }
            (Form::Map(keys, values), ReflectRef::Map(map)) => {
                let mut entries = Vec::new();
                for (key, value) in map.iter() {
                    let key = Self::of(ty.inner(*keys), key)?;
                    entries.push((key, Self::of(ty.inner(*values), value)?));
                }
                Some(Self::Entries(entries))
            }
            (Form::Record(record), _) => Some(Self::Items(Self::fields(ty, record, value)?)),
            (Form::Enum(_, variants), ReflectRef::Enum(variant)) => {
                let index = variant.variant_index();
                let fields = variants.get(index).map(|record| Self::fields(ty, record, value));
                fields.transpose()?.map(|fields| Self::Variant(index, fields))
            }
            _ => None,
        })
    }

    fn items<'a>(
        ty: Type,
        items: impl IntoIterator<Item = &'a dyn PartialReflect>,
    ) -> Result<Self, ModelError> {
        items.into_iter().map(|item| Self::of(ty, item)).collect::<Result<_, _>>().map(Self::Items)
    }

    fn fields(
        ty: Type,
        record: &Record,
        value: &dyn PartialReflect,
    ) -> Result<Vec<Self>, ModelError> {
        let mut fields = Vec::with_capacity(record.fields.len());
        for &(place, id) in &record.fields {
            let field = field_at(value, place).ok_or_else(|| ModelError::new(ty.unsupported()))?;
            fields.push(Self::of(ty.inner(id), field)?);
        }
        Ok(fields)
    }

    pub(super) fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        match self {
            Self::Entity(entity) => *entity = mapper.get_mapped(*entity),
            Self::Handle(_) | Self::Opaque(_) => {}
            Self::Items(items) | Self::Variant(_, items) => {
                for item in items {
                    item.map_entities(mapper);
                }
            }
            Self::Entries(entries) => {
                for (key, value) in entries {
                    key.map_entities(mapper);
                    value.map_entities(mapper);
                }
            }
        }
    }
}

fn source_of(handle: &UntypedHandle) -> Source {
    match handle {
        UntypedHandle::Uuid { uuid, .. } => Source::Uuid(uuid.to_string()),
        UntypedHandle::Strong(_) => {
            handle.path().map_or(Source::Code, |path| Source::Path(path.to_string()))
        }
    }
}
