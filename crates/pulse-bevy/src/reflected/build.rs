//! Makes a value from a tree, and begins to load the assets that it names.

use bevy_asset::{AssetId, AssetPath, AssetServer, ReflectHandle, UntypedHandle, uuid::Uuid};
use bevy_ecs::prelude::*;
use bevy_reflect::{
    PartialReflect, ReflectMut, ReflectRef, TypeInfo,
    array::DynamicArray,
    enums::{DynamicEnum, DynamicVariant, VariantInfo},
    list::DynamicList,
    map::DynamicMap,
    set::DynamicSet,
    structs::DynamicStruct,
    tuple::DynamicTuple,
    tuple_struct::DynamicTupleStruct,
};
use pulse_core::ModelError;

use super::{
    plan::{Form, Record, Type, field_at},
    tree::Tree,
};
use crate::asset::Source;

type Value = Box<dyn PartialReflect>;

/// The value at the same place before the load, which has the handles of assets made in code.
type Current<'a> = Option<&'a dyn PartialReflect>;

pub(super) fn value(
    ty: Type,
    tree: Tree,
    current: Current,
    world: &World,
) -> Result<Value, ModelError> {
    let dynamic: Value = match (ty.form(), tree) {
        (_, Tree::Entity(entity)) => return Ok(Box::new(entity)),
        (_, Tree::Opaque(value)) => return Ok(value.into_partial_reflect()),
        (Form::Handle(handles), Tree::Handle(source)) => {
            let handle = handle(handles, &source, current, world)?;
            return Ok(handles.typed(handle).into_partial_reflect());
        }
        (Form::Map(keys, values), Tree::Entries(entries)) => {
            return map(ty, (ty.inner(*keys), ty.inner(*values)), entries, current, world);
        }
        (Form::Items(item), Tree::Items(trees)) => {
            let items = items(ty.inner(*item), trees, current, world)?;
            if matches!(ty.info(), Some(TypeInfo::Set(_))) {
                return set(ty, items);
            }
            Box::new(DynamicList::from_iter(items))
        }
        (Form::Option(inner), Tree::Items(trees)) => {
            let items = items(ty.inner(*inner), trees, current, world)?;
            Box::new(match items.is_empty() {
                true => DynamicEnum::new("None", DynamicVariant::Unit),
                false => DynamicEnum::new("Some", DynamicTuple::from_iter(items)),
            })
        }
        (Form::Record(record), Tree::Items(trees)) => {
            whole_record(ty, fields(ty, record, trees, current, world)?)
        }
        (Form::Enum(names, variants), Tree::Variant(index, trees)) => {
            let record = &variants[index];
            let current = current.filter(|current| {
                matches!(current.reflect_ref(), ReflectRef::Enum(it) if it.variant_index() == index)
            });
            let fields = fields(ty, record, trees, current, world)?;
            let info = ty.info().and_then(|info| info.as_enum().ok()?.variant_at(index));
            let content = match info {
                Some(VariantInfo::Struct(_)) => named(&record.names, fields).into(),
                Some(VariantInfo::Tuple(_)) => DynamicTuple::from_iter(fields).into(),
                _ => DynamicVariant::Unit,
            };
            Box::new(DynamicEnum::new_with_index(index, names[index], content))
        }
        _ => return Err(ModelError::new(ty.unsupported())),
    };
    // A tuple, an array or an option has no maker of its own, and is made with its holder.
    if ty.maker().is_some() { concrete(ty, &*dynamic) } else { Ok(dynamic) }
}

pub(super) fn cannot_make(path: &str) -> ModelError {
    ModelError::new(format!("`FromReflect` cannot make a `{path}` from its saved fields"))
}

fn concrete(ty: Type, dynamic: &dyn PartialReflect) -> Result<Value, ModelError> {
    let value = ty.maker().and_then(|maker| maker.from_reflect(dynamic));
    Ok(value.ok_or_else(|| cannot_make(ty.path()))?.into_partial_reflect())
}

fn items(
    ty: Type,
    trees: Vec<Tree>,
    current: Current,
    world: &World,
) -> Result<Vec<Value>, ModelError> {
    let items = trees.into_iter().enumerate().map(|(place, tree)| {
        value(ty, tree, current.and_then(|current| field_at(current, place)), world)
    });
    items.collect()
}

fn fields(
    ty: Type,
    record: &Record,
    trees: Vec<Tree>,
    current: Current,
    world: &World,
) -> Result<Vec<Value>, ModelError> {
    let fields = record.fields.iter().zip(trees).map(|(&(place, id), tree)| {
        value(ty.inner(id), tree, current.and_then(|current| field_at(current, place)), world)
    });
    fields.collect()
}

/// Puts the saved fields together with the defaults of those that are skipped.
fn whole_record(ty: Type, mut fields: Vec<Value>) -> Value {
    if let Some(skipped) = ty.skipped_fields() {
        for place in 0..fields.len() + skipped.len() {
            if let Some(default) = skipped.generate_default(place) {
                fields.insert(place, default.into_partial_reflect());
            }
        }
    }
    match ty.info() {
        Some(TypeInfo::Struct(info)) => Box::new(named(info.field_names(), fields)),
        Some(TypeInfo::TupleStruct(_)) => Box::new(DynamicTupleStruct::from_iter(fields)),
        Some(TypeInfo::Array(_)) => Box::new(DynamicArray::new(fields.into())),
        _ => Box::new(DynamicTuple::from_iter(fields)),
    }
}

fn named(names: &[&'static str], fields: Vec<Value>) -> DynamicStruct {
    let mut dynamic = DynamicStruct::default();
    for (name, field) in names.iter().zip(fields) {
        dynamic.insert_boxed(*name, field);
    }
    dynamic
}

/// It fills a map of the real type, since a dynamic one panics on a key that does not reflect `Hash`.
fn map(
    ty: Type,
    (keys, values): (Type, Type),
    entries: Vec<(Tree, Tree)>,
    current: Current,
    world: &World,
) -> Result<Value, ModelError> {
    let mut whole = concrete(ty, &DynamicMap::default())?;
    let ReflectMut::Map(map) = whole.reflect_mut() else { return Err(cannot_make(ty.path())) };
    let current = current.and_then(|current| current.reflect_ref().as_map().ok());
    for (key, tree) in entries {
        let key = value(keys, key, None, world)?;
        let item = value(values, tree, current.and_then(|current| current.get(&*key)), world)?;
        map.insert_boxed(key, item);
    }
    Ok(whole)
}

fn set(ty: Type, items: Vec<Value>) -> Result<Value, ModelError> {
    let mut whole = concrete(ty, &DynamicSet::default())?;
    let ReflectMut::Set(set) = whole.reflect_mut() else { return Err(cannot_make(ty.path())) };
    for item in items {
        set.insert_boxed(item);
    }
    Ok(whole)
}

fn handle(
    handles: &ReflectHandle,
    source: &Source,
    current: Current,
    world: &World,
) -> Result<UntypedHandle, ModelError> {
    let type_id = handles.asset_type_id();
    match source {
        Source::Code => {
            let current = current.and_then(PartialReflect::try_as_reflect);
            let current = current.and_then(|it| handles.downcast_handle_untyped(it.as_any()));
            Ok(current
                .unwrap_or(UntypedHandle::Uuid { type_id, uuid: AssetId::<()>::DEFAULT_UUID }))
        }
        Source::Uuid(uuid) => Ok(UntypedHandle::Uuid {
            type_id,
            uuid: Uuid::parse_str(uuid).map_err(ModelError::new)?,
        }),
        Source::Path(path) => {
            let refusal = |why: &str| ModelError::new(format!("cannot load {path:?}: {why}"));
            let parsed = AssetPath::try_parse(path).map_err(|why| refusal(&why.to_string()))?;
            let server = world.get_resource::<AssetServer>();
            let server = server.ok_or_else(|| refusal("the app has no `AssetPlugin`"))?;
            Ok(server.load_builder().load_erased(type_id, parsed.into_owned()))
        }
    }
}
