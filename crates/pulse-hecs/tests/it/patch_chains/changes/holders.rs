//! Changes to parts and static models.

use super::super::advice::{self, Advice};
use super::super::classes::{LAST_VERSION, PART_CLASSES, Type};
use super::super::design::{Holder, Id, Sort};
use super::super::lines::Line;
use super::super::reference::{Reshape, only};
use super::Draft;

fn pick_part(draft: &mut Draft<'_>, is_fit: impl Fn(&Holder) -> bool) -> Option<(Id, Holder)> {
    let fit = draft.design.parts.iter().filter(|(_, part)| is_fit(part));
    let id = draft.pick_from(Vec::from_iter(fit.map(|(id, _)| *id)))?;
    Some((id, draft.design.parts[&id].clone()))
}

fn halves(holder: &Holder) -> [Vec<Id>; 2] {
    let (first, second) = holder.fields.split_at(holder.fields.len() / 2);
    [first.to_vec(), second.to_vec()]
}

fn new_part(draft: &mut Draft<'_>, of: Type, fields: Vec<Id>) -> Id {
    let id = draft.design.new_id();
    let part = Holder { of, fields, follows_level: draft.rng.bool(), is_optional: false };
    draft.design.parts.insert(id, part);
    id
}

/// A part that it takes and does not give is gone from the game.
fn reshape_parts(draft: &mut Draft<'_>, takes: Vec<Id>, gives: Vec<(Id, Vec<Id>)>) {
    let reshape = Reshape { takes, gives, bonus: draft.rng.u32(1..10) };
    let type_of = |id| draft.design.parts[&id].of;
    let typed = reshape.map(type_of, type_of);
    for (id, fields) in &reshape.gives {
        draft.design.parts.get_mut(id).unwrap().fields.clone_from(fields);
    }
    let is_gone = |id: &Id| reshape.gives.iter().all(|(given, _)| given != id);
    let advice = Advice::new(advice::PART_PATCH, "class", typed.takes[0].name());
    draft.line(Line::Parts(typed), is_gone(&reshape.takes[0]).then_some(advice));
    for (place, id) in reshape.takes.iter().enumerate().filter(|(_, id)| is_gone(id)) {
        let part = draft.design.parts.remove(id).unwrap();
        // An object may have had the second part without the first.
        if place > 0 {
            draft.discard(Sort::Class, part.of.name().into());
        }
    }
    draft.on_each_object(move |object| {
        if reshape.apply(&mut object.parts) {
            object.untouched.retain(|part| !reshape.takes.contains(part));
        }
    });
}

pub(super) fn split_by_patch(draft: &mut Draft<'_>) -> Option<()> {
    let (id, part) = pick_part(draft, |part| part.fields.len() > 1)?;
    let [first, second] = halves(&part);
    let of = draft.design.new_type(PART_CLASSES)?;
    let other = new_part(draft, of, second.clone());
    let new_type = draft.rng.bool().then(|| draft.design.new_type(PART_CLASSES)).flatten();
    let one = new_type.map_or(id, |of| new_part(draft, of, first.clone()));
    reshape_parts(draft, vec![id], vec![(one, first), (other, second)]);
    Some(())
}

/// One half may keep the class, at its next version.
pub(super) fn split_by_migrations(draft: &mut Draft<'_>) -> Option<()> {
    // What becomes of a part that an object was without depends on whether a half keeps its class.
    let (id, part) = pick_part(draft, |part| part.fields.len() > 1 && !part.is_optional)?;
    let second = draft.design.new_type(PART_CLASSES)?;
    let first = if part.of.version < LAST_VERSION && draft.rng.bool() {
        Type { version: part.of.version + 1, ..part.of }
    } else {
        draft.design.new_type(PART_CLASSES)?
    };
    let typed = Vec::from_iter([first, second].into_iter().zip(halves(&part)));
    let new =
        typed.iter().map(|(of, fields)| (new_part(draft, *of, fields.clone()), fields.clone()));
    let new = Vec::from_iter(new);
    draft.design.parts.remove(&id);
    let advice = Advice::new(advice::MIGRATION, "class", part.of.name());
    draft.line(Line::Migrations(part.of, typed), Some(advice));
    draft.on_each_object(move |object| {
        let Some(old) = object.parts.remove(&id) else { return };
        for (half, fields) in &new {
            object.parts.insert(*half, old.as_ref().map(|facts| only(facts, fields)));
            if object.untouched.contains(&id) {
                object.untouched.insert(*half);
            }
        }
    });
    Some(())
}

pub(super) fn merge_parts(draft: &mut Draft<'_>) -> Option<()> {
    let (one, first) = pick_part(draft, |_| true)?;
    let (other, second) = pick_part(draft, |_| true)?;
    let fields = [first.fields, second.fields].concat();
    let new_type = draft.rng.bool().then(|| draft.design.new_type(PART_CLASSES)).flatten();
    let merged = new_type.map_or(other, |of| new_part(draft, of, fields.clone()));
    reshape_parts(draft, vec![one, other], vec![(merged, fields)]);
    Some(())
}

pub(super) fn move_field(draft: &mut Draft<'_>) -> Option<()> {
    let (from, mut source) = pick_part(draft, |part| part.fields.len() > 1)?;
    let (to, mut target) = pick_part(draft, |_| true)?;
    target.fields.extend(source.fields.pop());
    reshape_parts(draft, vec![from, to], vec![(from, source.fields), (to, target.fields)]);
    Some(())
}

pub(super) fn add_part(draft: &mut Draft<'_>) -> Option<()> {
    draft.design.add_part(draft.rng)
}

pub(super) fn drop_part(draft: &mut Draft<'_>) -> Option<()> {
    let count = draft.design.parts.len();
    let (id, part) = pick_part(draft, |_| count > 2)?;
    draft.design.parts.remove(&id);
    draft.discard(Sort::Class, part.of.name().into());
    Some(())
}

/// Picks a part or a static model, and with that all static models that share its class.
fn pick_type(draft: &mut Draft<'_>, is_fit: impl Fn(Type) -> bool) -> Option<Type> {
    let design = &*draft.design;
    let all =
        Vec::from_iter(design.parts.iter().chain(&design.statics).map(|(id, it)| (*id, it.of)));
    let (_, of) = draft.rng.choice(all.iter().filter(|(_, of)| is_fit(*of)).collect::<Vec<_>>())?;
    let mut users = all.iter().filter(|(_, other)| other == of);
    users.all(|(id, _)| draft.unchanged.remove(id)).then_some(*of)
}

fn replace_type(draft: &mut Draft<'_>, old: Type, new: Type) {
    let holders = draft.design.parts.values_mut().chain(draft.design.statics.values_mut());
    for holder in holders.filter(|holder| holder.of == old) {
        holder.of = new;
    }
}

pub(super) fn raise_version(draft: &mut Draft<'_>) -> Option<()> {
    let old = pick_type(draft, |of| of.version < LAST_VERSION)?;
    let new = Type { version: old.version + 1, ..old };
    replace_type(draft, old, new);
    let every_field = Vec::from_iter(0..draft.design.new_id());
    let advice = Advice::new(advice::MIGRATION, "class", old.name());
    draft.line(Line::Migrations(old, vec![(new, every_field)]), Some(advice));
    Some(())
}

pub(super) fn rename_class(draft: &mut Draft<'_>) -> Option<()> {
    let old = pick_type(draft, |of| PART_CLASSES.contains(&of.class))?;
    let new = Type { version: old.version, ..draft.design.new_type(PART_CLASSES)? };
    replace_type(draft, old, new);
    draft.redirect(Sort::Class, old.name().into(), new.name().into());
    Some(())
}

/// The models that it takes are replaced by new ones with these fields.
fn reshape_statics(draft: &mut Draft<'_>, takes: Vec<Id>, fields: Vec<Vec<Id>>) {
    let mut gives = Vec::new();
    for fields in fields {
        let of = draft.design.static_type().unwrap();
        let key = draft.new_name(Sort::Key);
        let id = draft.design.add(Sort::Key, key);
        let model = Holder { of, fields: fields.clone(), follows_level: false, is_optional: false };
        draft.design.statics.insert(id, model);
        gives.push((id, fields));
    }
    let reshape = Reshape { takes, gives, bonus: draft.rng.u32(1..10) };
    let typed = |id| (draft.name(id), draft.design.statics[&id].of);
    let typed = reshape.map(typed, typed);
    let advice = Advice::new(advice::STATIC_PATCH, "key", &typed.takes[0].0);
    draft.line(Line::Statics(typed), Some(advice));
    for (place, id) in reshape.takes.iter().enumerate() {
        if place > 0 {
            draft.discard(Sort::Key, draft.name(*id));
        }
        draft.design.statics.remove(id);
        draft.free_name_of(*id);
    }
    draft.effect(move |reference| _ = reshape.apply(&mut reference.statics));
}

pub(super) fn split_static(draft: &mut Draft<'_>) -> Option<()> {
    let id = draft.pick(Sort::Key).filter(|id| draft.design.statics[id].fields.len() > 1)?;
    let fields = halves(&draft.design.statics[&id]);
    reshape_statics(draft, vec![id], fields.into());
    Some(())
}

pub(super) fn merge_statics(draft: &mut Draft<'_>) -> Option<()> {
    let takes = vec![draft.pick(Sort::Key)?, draft.pick(Sort::Key)?];
    let fields = takes.iter().flat_map(|id| draft.design.statics[id].fields.clone()).collect();
    reshape_statics(draft, takes, vec![fields]);
    Some(())
}

pub(super) fn drop_static(draft: &mut Draft<'_>) -> Option<()> {
    let id = draft.pick(Sort::Key).filter(|_| draft.design.statics.len() > 1)?;
    draft.design.statics.remove(&id);
    draft.discard(Sort::Key, draft.name(id));
    draft.free_name_of(id);
    Some(())
}
