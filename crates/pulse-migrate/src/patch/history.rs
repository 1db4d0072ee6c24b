//! The redirects, discards and patches of a build, in the order in which they run.

use std::collections::{BTreeMap, BTreeSet};

use super::renaming::Renaming;
use super::{SavePatch, Trigger};
use crate::redirects::follow_redirects;
use crate::{Migrator, MigratorError, SavedName};

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Redirect(SavedName, SavedName),
    Discard(SavedName),
    Patch(SavePatch),
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// What a save and a lock list it as.
    pub(crate) mark: String,
    pub(crate) action: Action,
    /// Whether it comes from the settings, whose lines have no order.
    pub(crate) is_setting: bool,
}

impl Step {
    /// The name that it takes out of a save, and so frees for something else.
    pub(crate) fn retires(&self) -> Option<&SavedName> {
        match &self.action {
            Action::Redirect(name, _) | Action::Discard(name) => Some(name),
            Action::Patch(SavePatch { trigger: Trigger::Static(key, _), .. }) => Some(key),
            Action::Patch(_) => None,
        }
    }

    /// The names that it is known to be about. The code of a patch may use others.
    pub(crate) fn names(&self) -> impl Iterator<Item = &SavedName> {
        let other = match &self.action {
            Action::Redirect(_, name)
            | Action::Patch(SavePatch { trigger: Trigger::Name(name), .. }) => Some(name),
            _ => None,
        };
        self.retires().into_iter().chain(other)
    }

    fn is_redirect_of_settings(&self) -> bool {
        self.is_setting && matches!(self.action, Action::Redirect(..))
    }
}

/// All that a build does to the saves of earlier ones, apart from migrating and redirecting classes.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    steps: Vec<Step>,
}

impl History {
    pub(crate) fn push(&mut self, action: Action, is_setting: bool) {
        let mark = match &action {
            Action::Redirect(old, _) => format!("redirect {old}"),
            Action::Discard(name) => format!("discard {name}"),
            Action::Patch(patch) => patch.name.clone(),
        };
        self.steps.push(Step { mark, action, is_setting });
    }

    /// Puts the redirects of the settings first and their discards last, and makes the marks unique.
    pub(crate) fn finish(mut self) -> Result<Self, MigratorError> {
        let of_settings = self.steps.iter().filter_map(|step| match &step.action {
            Action::Redirect(old, new) if step.is_setting => Some((old.clone(), new.clone())),
            _ => None,
        });
        let redirects = Vec::from_iter(of_settings);
        let ends = follow_redirects(&redirects)?;
        self.steps.sort_by_cached_key(|step| match &step.action {
            // The start of a chain has to run before its end, so the farthest from it comes first.
            Action::Redirect(old, _) if step.is_setting => {
                -(ends.get(old).map_or(1, |end| end.distance) as i64)
            }
            // The sort is stable, so the steps from Rust keep their order, before the settings' discards.
            _ => i64::from(step.is_setting),
        });

        let mut counts = BTreeMap::<String, u32>::new();
        for step in &mut self.steps {
            let count = counts.entry(step.mark.clone()).or_default();
            *count += 1;
            if *count == 1 {
                continue;
            }
            if matches!(step.action, Action::Patch(_)) {
                return Err(MigratorError(format!(
                    "two patches are called {:?}; give the newer one another name",
                    step.mark
                )));
            }
            // A name that has been given to something new can be redirected or discarded again.
            step.mark = format!("{} ({count})", step.mark);
        }
        Ok(self)
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Those that are not in a list of marks.
    pub(crate) fn without(&self, marks: &BTreeSet<String>) -> Vec<&Step> {
        self.steps.iter().filter(|step| !marks.contains(&step.mark)).collect()
    }

    pub(crate) fn patches(&self) -> impl Iterator<Item = &SavePatch> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Patch(patch) => Some(patch),
            _ => None,
        })
    }

    pub(crate) fn discards(&self) -> impl Iterator<Item = &SavedName> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Discard(name) => Some(name),
            _ => None,
        })
    }

    /// Every name that a redirect or a chain of them turns into this one, the latest first.
    pub(crate) fn former_names(&self, name: &SavedName) -> Vec<SavedName> {
        let mut former = Vec::new();
        let mut leading_there = BTreeSet::from([name]);
        for action in self.backwards() {
            let Action::Redirect(old, new) = action else { continue };
            if leading_there.contains(new) && leading_there.insert(old) {
                former.push(old.clone());
            }
        }
        former
    }

    /// The settings may rename the result of any other redirect, and so count as the latest too.
    pub(super) fn backwards(&self) -> impl Iterator<Item = &Action> {
        let of_settings = self.steps.iter().filter(|step| step.is_redirect_of_settings());
        self.steps.iter().chain(of_settings).rev().map(|step| &step.action)
    }
}

impl Migrator {
    /// The classes that a patch takes or that are discarded. A redirect or a migration may lead to
    /// one, although the game no longer has it.
    #[doc(hidden)]
    pub fn retired_classes(&self) -> Vec<&str> {
        let history = &self.shared.history;
        let discarded = history.discards().filter(|name| name.is_class()).map(SavedName::as_str);
        let taken = history.patches().filter_map(SavePatch::takes);
        discarded.chain(taken.map(|old| old.class.name())).collect()
    }
}

/// One pass over a save.
pub(crate) enum Stage<'a> {
    /// All the redirects and discards between two patches.
    Names(Box<Renaming>),
    Patch(&'a SavePatch),
}

/// Groups steps into passes. It also gives the redirects of the settings: since those run first, the
/// names in all other steps have to go through them.
pub(crate) fn stages<'a>(steps: &[&'a Step]) -> (Vec<Stage<'a>>, Renaming) {
    let of_settings = steps.iter().copied().filter(|step| step.is_redirect_of_settings());
    let aliases = Renaming::new(of_settings, &Renaming::default());
    let is_patch = |step: &Step| matches!(step.action, Action::Patch(_));
    let passes = steps.chunk_by(|one, next| !is_patch(one) && !is_patch(next));
    let stages = passes.map(|pass| match &pass[0].action {
        Action::Patch(patch) => Stage::Patch(patch),
        _ => Stage::Names(Renaming::new(pass.iter().copied(), &aliases).into()),
    });
    (stages.collect(), aliases)
}
