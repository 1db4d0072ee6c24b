//! What a developer adds to the builder for a release, and keeps there for good.

use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::SettingsFile;

use super::classes::Type;
use super::design::{Id, Sort};
use super::reference::Reshape;
use crate::release::Builder;

pub(super) const IN_SETTINGS: &str = "redirect in the settings";

#[derive(Clone, Debug)]
pub(super) enum Line {
    Redirect(Sort, String, String),
    RedirectInSettings(Sort, String, String),
    Discard(Sort, String),
    /// From one type to each of some others, with the fields that those get.
    Migrations(Type, Vec<(Type, Vec<Id>)>),
    Parts(Reshape<Type>),
    Statics(Reshape<(String, Type)>),
    Named(Sort, String, Edit),
}

#[derive(Clone, Debug)]
pub(super) enum Edit {
    SetKindOfSpawned(String),
    SetScopeOfSpawned(String),
    RemoveSpawned,
    SetScope(String),
    AddTag(String),
}

pub(super) fn add_all(mut builder: Builder, lines: &[Line]) -> Builder {
    let mut settings = String::new();
    for (number, line) in lines.iter().cloned().enumerate() {
        let name = format!("patch {number}");
        builder = match line {
            Line::Redirect(sort, old, new) => builder.redirect(sort.named(&old), sort.named(&new)),
            Line::RedirectInSettings(sort, old, new) => {
                settings += &format!("{}_redirects.{old:?} = {new:?}\n", sort.word());
                builder
            }
            Line::Discard(sort, name) => builder.discard(sort.named(&name)),
            Line::Migrations(old, halves) => {
                let migrations = halves.into_iter().map(|(new, it)| old.migration_to(new, it));
                migrations.fold(builder, Builder::migration)
            }
            Line::Parts(reshape) => builder.patch(patch_of_parts(&name, reshape)),
            Line::Statics(reshape) => builder.patch(patch_of_statics(&name, reshape)),
            Line::Named(sort, which, edit) => {
                builder.patch(patch_of_objects(&name, sort.named(&which), edit))
            }
        };
    }
    let (_, startup) = SettingsFile::parse(&settings, "pulse.toml").unwrap().into_parts();
    builder.startup_settings(startup)
}

fn patch_of_parts(name: &str, reshape: Reshape<Type>) -> SavePatch {
    reshape.takes[0].as_part().patch(
        name,
        Box::new(move |mut pool, object| {
            for other in &reshape.takes[1..] {
                pool.append(other.as_part().take(object)?.unwrap_or_default());
            }
            for (part, fields) in &reshape.gives {
                part.as_part().insert(object, pool.only(fields).raised_by(reshape.bonus))?;
            }
            Ok(())
        }),
    )
}

fn patch_of_statics(name: &str, reshape: Reshape<(String, Type)>) -> SavePatch {
    let (key, first) = reshape.takes[0].clone();
    first.as_static().patch(
        name,
        &key,
        Box::new(move |mut pool, statics| {
            for (key, other) in &reshape.takes[1..] {
                pool.append(other.as_static().take(statics, key)?.unwrap_or_default());
            }
            for ((key, model), fields) in &reshape.gives {
                let content = pool.only(fields).raised_by(reshape.bonus);
                model.as_static().insert(statics, key, content)?;
            }
            Ok(())
        }),
    )
}

fn patch_of_objects(name: &str, which: SavedName, edit: Edit) -> SavePatch {
    SavePatch::named(name, which, move |object| {
        match &edit {
            Edit::SetScope(scope) => object.set_scope(Some(scope.as_str().into())),
            Edit::AddTag(tag) => object.set_tag(tag.as_str(), true),
            _ if !object.is_spawned() => {}
            Edit::SetKindOfSpawned(kind) => object.set_kind(kind.as_str()),
            Edit::SetScopeOfSpawned(scope) => object.set_scope(Some(scope.as_str().into())),
            Edit::RemoveSpawned => object.remove(),
        }
        Ok(())
    })
}
