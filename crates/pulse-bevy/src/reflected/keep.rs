//! Leaves the fields that reflection ignores or skips as they were before a load.

use bevy_reflect::{PartialReflect, ReflectMut};

use super::plan::{Form, Type, field_at};

/// Gives `target` the saved fields of `source`, through all nested structs and tuples. With `None`
/// it may have got only some.
pub(super) fn assign_saved_fields(
    ty: Type,
    target: &mut dyn PartialReflect,
    source: &dyn PartialReflect,
) -> Option<()> {
    let Form::Record(record) = ty.form() else {
        // `apply` would leave the surplus items of a list in place.
        let copy = ty.maker().and_then(|maker| maker.from_reflect(source));
        let copy = copy.or_else(|| source.reflect_clone().ok())?;
        return target.try_as_reflect_mut()?.set(copy).ok();
    };
    for &(place, id) in &record.fields {
        let field = match target.reflect_mut() {
            ReflectMut::Struct(target) => target.field_at_mut(place),
            ReflectMut::TupleStruct(target) => target.field_mut(place),
            ReflectMut::Tuple(target) => target.field_mut(place),
            ReflectMut::Array(target) => target.get_mut(place),
            _ => None,
        };
        assign_saved_fields(ty.inner(id), field?, field_at(source, place)?)?;
    }
    Some(())
}
