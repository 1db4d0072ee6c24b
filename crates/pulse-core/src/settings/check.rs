//! The checks that settings pass, whether they come from a file or from Rust.

use std::collections::HashSet;

use pulse_format::ClassName;
use pulse_migrate::Migrator;
use pulse_text::excerpt;

use super::location::Origin;
use super::node::MAX_DEPTH;
use super::{MigrationRule, STOCK_CLASS, Settings, SettingsError, StartupSettings};

const MAX_CLASS_BYTES: usize = 255;

/// Checks that each model class that the settings name is [`STOCK_CLASS`] or one of
/// `known_model_classes`, and that rules built in Rust would pass in a file.
///
/// The classes in redirects and migrations need not exist: a chain can lead through retired ones.
#[doc(hidden)]
pub fn check_classes(
    settings: &Settings,
    startup: &StartupSettings,
    known_model_classes: &[&str],
) -> Result<(), SettingsError> {
    rules(startup)?;
    let known = || known_model_classes.iter().copied().chain([STOCK_CLASS]);
    let exists = |class: &ClassName, origin: &Origin, user: &str| {
        let class = class.as_str();
        if known().any(|known| known == class) {
            return Ok(());
        }
        let message = format!("{user} names `{class}`, which is not a registered model class");
        Err(SettingsError::new(message).at(origin).nearest(class, known()))
    };
    if let Some(class) = settings.default_model_class() {
        exists(class, &settings.default_model_class_origin, "`default_model_class`")?;
    }
    for factory in startup.factories() {
        let user = format!("the data factory {:?}", factory.name);
        for rule in &factory.rules {
            exists(&rule.model, &rule.origin, &user)?;
        }
    }
    Ok(())
}

/// Checks that each redirect and migration rule leads, in the end, to one of the `known` classes.
pub(crate) fn check_targets(
    startup: &StartupSettings,
    migrator: &Migrator,
    known: &[&str],
) -> Result<(), SettingsError> {
    let redirects = startup.class_redirects.iter().map(|it| ("redirect", &it.new, &it.origin));
    let rules = startup.migrations.iter().map(|it| ("migration", &it.to.0, &it.target_origin));
    // A class that is itself redirected is gone, even if its type is still there.
    let gone: HashSet<&str> = startup.class_redirects.iter().map(|it| it.old.as_str()).collect();
    let ends = known.iter().copied().filter(|name| !gone.contains(name));
    let leading_to_an_end = migrator.names_leading_to_any(ends);
    for (what, class, origin) in rules.chain(redirects) {
        if !leading_to_an_end.contains(class) {
            let message =
                format!("a {what} gives `{class}`, which is not a class and leads to none");
            return Err(SettingsError::new(message)
                .at(origin)
                .nearest(class.as_str(), known.iter().copied()));
        }
    }
    Ok(())
}

/// Everything about the start-up settings that can be checked without knowing the game.
pub(super) fn rules(startup: &StartupSettings) -> Result<(), SettingsError> {
    let mut names = HashSet::new();
    for factory in startup.factories() {
        let refuse = |message: String| Err(SettingsError::new(message).at(&factory.origin));
        if factory.name.trim().is_empty() {
            return refuse("a data factory's `name` cannot be blank".into());
        }
        if !names.insert(&factory.name) {
            return refuse(format!("two data factories are named {:?}; rename one", factory.name));
        }
        for rule in &factory.rules {
            class_name(&rule.model).map_err(|error| error.at(&rule.origin))?;
        }
    }

    let mut redirected = HashSet::new();
    for redirect in &startup.class_redirects {
        let at = |error: SettingsError| error.at(&redirect.origin);
        class_name(&redirect.old).and(class_name(&redirect.new)).map_err(at)?;
        let old = redirect.old.as_str();
        if !redirected.insert(old) {
            return Err(at(SettingsError::new(format!("`{old}` is redirected twice; keep one"))));
        }
    }

    for rule in &startup.migrations {
        class_name(&rule.to.0).map_err(|error| error.at(&rule.target_origin))?;
        migration(rule).map_err(|error| error.at(&rule.origin))?;
    }
    Ok(())
}

pub(super) fn class_name(class: &ClassName) -> Result<(), SettingsError> {
    let name = class.as_str();
    if (1..=MAX_CLASS_BYTES).contains(&name.len())
        && !name.contains(|c: char| c.is_whitespace() || c.is_control())
    {
        return Ok(());
    }
    Err(SettingsError::new(format!(
        "\"{}\" cannot be a class name, which has 1 to {MAX_CLASS_BYTES} bytes and no \
         whitespace or control characters",
        excerpt(name, MAX_CLASS_BYTES)
    )))
}

fn migration(rule: &MigrationRule) -> Result<(), SettingsError> {
    let (from, from_version) = rule.source();
    let (to, to_version) = rule.target();
    class_name(from)?;
    let refuse = |reason: String| {
        let from = from.as_str();
        Err(SettingsError::new(format!("the migration from `{from}` v{from_version} {reason}")))
    };
    if from_version == 0 || to_version == 0 {
        return refuse("uses version 0; versions start at 1".into());
    }
    if from == to && to_version <= from_version {
        return refuse(format!("goes to v{to_version}; give a higher version, or another class"));
    }
    let taken = Vec::from_iter(rule.drops.iter().chain(rule.renames.iter().map(|(old, _)| old)));
    let sets = rule.sets.iter().map(|(path, _)| path);
    let given = Vec::from_iter(rule.renames.iter().map(|(_, new)| new).chain(sets));
    for (paths, verbs) in [(taken, "drops or renames"), (given, "gives a value to")] {
        let mut seen = HashSet::new();
        for path in paths {
            if path.split('.').any(|name| name.is_empty() || name != name.trim()) {
                return refuse(format!("names {path:?}, which is not a path like `audio.volume`"));
            }
            if path.split('.').count() > MAX_DEPTH {
                return refuse(format!("names a path that is nested over {MAX_DEPTH} deep"));
            }
            if !seen.insert(path) {
                return refuse(format!("{verbs} {path:?} twice; keep one"));
            }
        }
    }
    Ok(())
}
