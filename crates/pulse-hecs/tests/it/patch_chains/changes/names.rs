//! Changes to kinds, scopes, tags and the other names.

use super::super::advice::{self, Advice};
use super::super::design::{Id, Placed, Sort};
use super::super::lines::{IN_SETTINGS, Line};
use super::Draft;
use super::objects::take_out_of_level;

pub(super) fn rename(draft: &mut Draft<'_>, sort: Sort) -> Option<()> {
    let id = draft.pick(sort)?;
    let inner = draft.design.inner_of(id).map(|inner| (inner, draft.design.object_name(inner)));
    let new = draft.new_name(sort);
    let mut renames = vec![(draft.name(id), new.clone())];
    draft.free_name_of(id);
    draft.design.names.insert(id, (sort, new));
    renames.extend(inner.map(|(inner, old)| (old, draft.design.object_name(inner))));
    for (old, new) in renames {
        if draft.design.uses_settings && sort != Sort::Key && draft.rng.bool() {
            let advice = Advice::new(advice::REDIRECT, &sort.word(), &old);
            draft.line(Line::RedirectInSettings(sort, old, new), Some(advice));
            draft.patch.names.push(IN_SETTINGS);
        } else {
            draft.redirect(sort, old, new);
        }
    }
    Some(())
}

pub(super) fn add(draft: &mut Draft<'_>) -> Option<()> {
    let sort = draft.rng.choice([Sort::Kind, Sort::Scope, Sort::Tag, Sort::Key, Sort::Object])?;
    let name = draft.new_name(sort);
    match sort {
        Sort::Key => draft.design.add_static(name)?,
        Sort::Object => draft.design.add_object(name, draft.rng),
        _ => _ = draft.design.add(sort, name),
    }
    Some(())
}

/// Gives the one that goes, and the one that it becomes.
fn merge(draft: &mut Draft<'_>, sort: Sort) -> Option<(Id, Id)> {
    let old = draft.pick(sort)?;
    let new = draft.pick(sort)?;
    draft.redirect(sort, draft.name(old), draft.name(new));
    draft.free_name_of(old);
    Some((old, new))
}

fn replace(value: &mut Option<Id>, old: Id, new: Id) {
    if *value == Some(old) {
        *value = Some(new);
    }
}

pub(super) fn merge_kinds(draft: &mut Draft<'_>) -> Option<()> {
    let (old, new) = merge(draft, Sort::Kind)?;
    for placed in draft.design.level.values_mut() {
        replace(&mut placed.kind, old, new);
    }
    draft.on_each_object(move |object| replace(&mut object.kind, old, new));
    Some(())
}

pub(super) fn merge_scopes(draft: &mut Draft<'_>) -> Option<()> {
    let (old, new) = merge(draft, Sort::Scope)?;
    for placed in draft.design.level.values_mut() {
        replace(&mut placed.scope, old, new);
    }
    if draft.design.scopes_with_strays.remove(&old) {
        draft.design.scopes_with_strays.insert(new);
    }
    let level = draft.design.level.clone();
    draft.effect(move |reference| {
        for (id, object) in &mut reference.objects {
            replace(&mut object.scope, old, new);
            object.is_carried &= level.get(id).is_some_and(|placed| placed.scope != object.scope);
        }
    });
    Some(())
}

/// Discards a kind or a scope, and takes its objects out of the level.
fn drop_with_objects(
    draft: &mut Draft<'_>,
    id: Id,
    has_it: impl Fn(&Placed) -> bool,
) -> Option<()> {
    let (sort, name) = draft.design.names[&id].clone();
    let objects = draft.design.level.iter().filter(|(_, placed)| has_it(placed));
    let objects = Vec::from_iter(objects.map(|(id, _)| *id));
    if draft.design.all(sort).len() < 3 || objects.iter().any(|it| !draft.unchanged.contains(it)) {
        return None;
    }
    draft.discard(sort, name);
    draft.free_name_of(id);
    for object in objects {
        take_out_of_level(draft, object);
    }
    Some(())
}

pub(super) fn drop_kind(draft: &mut Draft<'_>) -> Option<()> {
    let kind = draft.pick(Sort::Kind)?;
    drop_with_objects(draft, kind, |placed| placed.kind == Some(kind))?;
    draft.effect(move |reference| reference.objects.retain(|_, it| it.kind != Some(kind)));
    Some(())
}

/// A placed object that was carried into it starts afresh at home.
pub(super) fn drop_scope(draft: &mut Draft<'_>) -> Option<()> {
    let scope =
        draft.pick(Sort::Scope).filter(|it| !draft.design.scopes_with_strays.contains(it))?;
    drop_with_objects(draft, scope, |placed| placed.scope == Some(scope))?;
    draft.effect(move |reference| reference.objects.retain(|_, it| it.scope != Some(scope)));
    Some(())
}

pub(super) fn drop_tag(draft: &mut Draft<'_>) -> Option<()> {
    let tag = draft.pick(Sort::Tag)?;
    draft.discard(Sort::Tag, draft.name(tag));
    draft.free_name_of(tag);
    for placed in draft.design.level.values_mut() {
        placed.tags.remove(&tag);
    }
    draft.on_each_object(move |object| _ = object.tags.remove(&tag));
    Some(())
}
