//! Changes to objects, in saves and in the level.

use super::super::design::{Id, Sort};
use super::super::lines::{Edit, Line};
use super::Draft;

fn patch(draft: &mut Draft<'_>, which: Id, edit: Edit) {
    let (sort, name) = draft.design.names[&which].clone();
    draft.line(Line::Named(sort, name, edit), None);
}

pub(super) fn change_kind(draft: &mut Draft<'_>) -> Option<()> {
    let old = draft.pick(Sort::Kind)?;
    let new = draft.pick(Sort::Kind)?;
    patch(draft, old, Edit::SetKindOfSpawned(draft.name(new)));
    draft.on_each_object(move |object| {
        if object.is_spawned && object.kind == Some(old) {
            object.kind = Some(new);
        }
    });
    Some(())
}

pub(super) fn change_scope(draft: &mut Draft<'_>) -> Option<()> {
    let kind = draft.pick(Sort::Kind)?;
    let scope = draft.pick(Sort::Scope)?;
    patch(draft, kind, Edit::SetScopeOfSpawned(draft.name(scope)));
    draft.on_each_object(move |object| {
        if object.is_spawned && object.kind == Some(kind) {
            object.scope = Some(scope);
        }
    });
    Some(())
}

pub(super) fn remove_spawned(draft: &mut Draft<'_>) -> Option<()> {
    let scope = draft.pick(Sort::Scope)?;
    patch(draft, scope, Edit::RemoveSpawned);
    draft.effect(move |reference| {
        reference.objects.retain(|_, object| !object.is_spawned || object.scope != Some(scope));
    });
    Some(())
}

pub(super) fn tag_placed(draft: &mut Draft<'_>) -> Option<()> {
    let id = draft.pick(Sort::Object)?;
    let tag = draft.pick(Sort::Tag)?;
    patch(draft, id, Edit::AddTag(draft.name(tag)));
    draft.effect(move |reference| {
        if let Some(object) = reference.objects.get_mut(&id) {
            object.tags.insert(tag);
        }
    });
    Some(())
}

pub(super) fn change_placed(draft: &mut Draft<'_>) -> Option<()> {
    for placed in draft.design.level.values_mut() {
        placed.edition = draft.rng.u32(..100);
    }
    Some(())
}

/// It needs no patch, unless its old scope is to be discarded one day.
pub(super) fn move_placed(draft: &mut Draft<'_>) -> Option<()> {
    let fit = draft.design.level.iter().filter(|(_, it)| it.kind.is_none() && it.scope.is_some());
    let id = draft.pick_from(Vec::from_iter(fit.map(|(id, _)| *id)))?;
    let scope = draft.pick(Sort::Scope)?;
    let old = draft.design.level.get_mut(&id)?.scope.replace(scope)?;
    if draft.rng.bool() {
        patch(draft, id, Edit::SetScope(draft.name(scope)));
    } else {
        draft.design.scopes_with_strays.insert(old);
    }
    draft.effect(move |reference| {
        if let Some(object) = reference.objects.get_mut(&id) {
            object.scope = Some(scope);
        }
    });
    Some(())
}

pub(super) fn remove_placed(draft: &mut Draft<'_>) -> Option<()> {
    let id = draft.pick(Sort::Object)?;
    take_out_of_level(draft, id);
    Some(())
}

pub(super) fn take_out_of_level(draft: &mut Draft<'_>, outer: Id) {
    for id in draft.design.inner_of(outer).into_iter().chain([outer]) {
        draft.discard(Sort::Object, draft.design.object_name(id));
        draft.design.level.remove(&id);
        draft.effect(move |reference| {
            reference.objects.remove(&id);
            reference.removed.insert(id);
        });
    }
    draft.free_name_of(outer);
}
