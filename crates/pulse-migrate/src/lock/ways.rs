//! Checks that each name that has shipped still leads somewhere.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use pulse_format::SaveId;

use super::limits::MAX_DESCRIBED;
use super::names::{Name, Names};
use crate::graph::{Graph, Key};
use crate::name::Sort;
use crate::patch::{Stage, Step, Trigger, stages};
use crate::{Migrator, SavedName};

/// What is wrong with each name, and how to put it right.
pub(super) fn failures(lock: &Names, migrator: &Migrator, today: &BTreeSet<Name>) -> Vec<String> {
    let history = &migrator.shared.history;
    let game = Game::new(&migrator.shared.graph, today);
    let mut dead_ends = BTreeMap::new();
    let mut failures = Vec::new();

    // A save that holds a name of the last update has had the steps of that time already.
    let new_steps = Route::new(&history.without(&lock.patches.iter().cloned().collect()));
    let mut sources = BTreeMap::new();
    for (name, _) in lock.shipped.iter().filter(|(_, is_current)| **is_current) {
        let ends = game.follow(name, &new_steps).unwrap_or_else(|last| {
            dead_ends.entry(last).or_insert(name);
            Vec::new()
        });
        let holds_state = name.class.is_some() || name.name.sort == Sort::Object;
        for end in ends.into_iter().filter(|_| holds_state) {
            let other = sources.insert(&end.name, name).filter(|other| other.name != name.name);
            failures.extend(other.map(|other| describe_merge(other, name, end)));
        }
    }

    // The lock does not tell when a former name has shipped. If it has been used more than once,
    // that was at the start or after a step that has freed it.
    let steps = Vec::from_iter(history.steps());
    let all_steps = Route::new(&steps);
    for (name, _) in lock.shipped.iter().filter(|(_, is_current)| !**is_current) {
        let Err(last) = game.follow(name, &all_steps) else { continue };
        let mut starts = (1..=steps.len()).filter(|it| steps[it - 1].retires() == Some(&name.name));
        if !starts.any(|start| game.follow(name, &Route::new(&steps[start..])).is_ok()) {
            dead_ends.entry(last).or_insert(name);
        }
    }
    let described = dead_ends.iter().take(MAX_DESCRIBED);
    failures.extend(described.map(|(last, name)| game.describe_dead_end(name, last)));
    if dead_ends.len() > MAX_DESCRIBED {
        failures.push(format!("{} more names lead nowhere.\n", dead_ends.len() - MAX_DESCRIBED));
    }
    failures
}

/// The steps that a save has yet to take.
struct Route<'a> {
    stages: Vec<Stage<'a>>,
    /// The key that each stage takes, if it is a patch of a static model.
    keys: Vec<Option<SavedName>>,
}

impl<'a> Route<'a> {
    fn new(steps: &[&'a Step]) -> Self {
        let (stages, aliases) = stages(steps);
        let keys = stages.iter().map(|stage| match stage {
            Stage::Patch(patch) => match &patch.trigger {
                Trigger::Static(key, _) => Some(aliases.name(key).clone()),
                _ => None,
            },
            Stage::Names(_) => None,
        });
        Self { keys: keys.collect(), stages }
    }
}

/// The names of today.
struct Game<'a> {
    graph: &'a Graph,
    names: &'a BTreeSet<Name>,
    objects: HashMap<SaveId, &'a Name>,
}

impl<'a> Game<'a> {
    fn new(graph: &'a Graph, names: &'a BTreeSet<Name>) -> Self {
        let objects = names.iter().filter_map(|name| Some((name.name.id()?, name)));
        Self { graph, names, objects: objects.collect() }
    }

    fn named(&self, name: &SavedName) -> impl Iterator<Item = &'a Name> {
        let from_there = self.names.range(Name { name: name.clone(), class: None }..);
        from_there.take_while(move |other| other.name == *name)
    }

    fn leads_to(&self, name: &Name, class: &Key) -> bool {
        name.class.as_ref().is_some_and(|stored| self.graph.way(stored, class).is_some())
    }

    /// The names of today that get what a save has under this one. There need be none if a patch
    /// takes it or it is discarded. The error is the last name of one that leads nowhere.
    fn follow(&self, shipped: &Name, route: &Route<'_>) -> Result<Vec<&'a Name>, SavedName> {
        let is_part = shipped.name.is_class();
        let mut name = &shipped.name;
        let mut taken = Vec::new();
        for (stage, key) in route.stages.iter().zip(&route.keys) {
            match stage {
                Stage::Names(renaming) => {
                    if renaming.fate(name).is_some_and(|fate| fate.is_discarded) {
                        return Ok(Vec::new());
                    }
                    name = renaming.name(name);
                    let classes = renaming.classes.iter();
                    taken.extend(classes.filter_map(|(class, _)| self.latest(shipped, class)));
                }
                Stage::Patch(patch) => {
                    let Some(class) = patch.takes().map(|old| old.class) else { continue };
                    let is_for_it = match key {
                        Some(key) if shipped.is_key_of_class() && key.text == class.name() => true,
                        Some(key) => key == name,
                        None => is_part,
                    };
                    if is_for_it && self.leads_to(shipped, &class.into()) {
                        taken.push(class.into());
                    }
                }
            }
            if !is_part && !taken.is_empty() {
                return Ok(Vec::new());
            }
        }
        let mut ends = self.ends(shipped, name);
        if ends.is_empty() && taken.is_empty() {
            return Err(name.clone());
        }
        ends.retain(|end| end.class.as_ref().is_none_or(|it| !self.graph.is_taken(it, &taken)));
        Ok(ends)
    }

    /// The latest version of a class that the value under a name leads to.
    fn latest(&self, name: &Name, class: &str) -> Option<Key> {
        let reached = self.graph.reach(name.class.as_ref()?);
        reached.into_iter().filter(|key| key.0 == self.graph.redirected(class)).max()
    }

    fn ends(&self, shipped: &Name, name: &SavedName) -> Vec<&'a Name> {
        let fits =
            |other: &&Name| other.class.as_ref().is_some_and(|it| self.leads_to(shipped, it));
        match &shipped.class {
            None if name.sort == Sort::Object => {
                Vec::from_iter(name.id().and_then(|id| self.objects.get(&id).copied()))
            }
            None => self.named(name).collect(),
            Some(stored) if name.is_class() => {
                let part = |key: &Key| self.names.get(&Name::part(key.clone()));
                let ends = self.graph.first_on_each_way(stored, |key| part(key).is_some());
                ends.iter().filter_map(part).collect()
            }
            Some(_) if self.named(name).next().is_some() => self.named(name).filter(fits).collect(),
            Some(_) if shipped.is_key_of_class() => {
                Vec::from_iter(self.names.iter().filter(|it| it.is_key_of_class()).find(fits))
            }
            Some(_) => Vec::new(),
        }
    }

    fn describe_dead_end(&self, shipped: &Name, name: &SavedName) -> String {
        if let Some(class) = self.named(name).find_map(|other| other.class.as_ref()) {
            return format!(
                "The {shipped} has shipped, and no migration leads from there to {class}. Add one.\n"
            );
        }
        let rust = name.to_rust();
        let sort_first = || {
            format!(
                "To treat some objects otherwise, put this before that line:\n    \
                 .patch(SavePatch::named(\"what it does\", {rust}, |object| ...))"
            )
        };
        let (loss, patch) = match name.sort {
            Sort::Class => (
                "it is no longer registered, so no object would get it",
                "    .patch(SavePatch::part(\"what it does\", |old: OldType, object| ...))\n\
                 If other parts replace it, you can also add a migration to each."
                    .into(),
            ),
            Sort::Key => (
                "no static model would get its value now",
                format!(
                    "    .patch(SavePatch::static_model(\"what it does\", {:?}, |old: OldType, statics| ...))",
                    name.text
                ),
            ),
            Sort::Kind => ("it has no spawner now", sort_first()),
            _ => ("the game no longer has it", sort_first()),
        };
        format!(
            "The {shipped} has shipped, and {loss}. Bring it back, or add one of these to the builder, \
             after its other patches:\n    .redirect({rust}, \"its new name\")\n    .discard({rust})\n{patch}\n"
        )
    }
}

fn describe_merge(one: &Name, other: &Name, end: &Name) -> String {
    let loser = if one.name == end.name { other } else { one };
    format!(
        "The {one} and the {other} have shipped together, and both lead to the {end}, so one of them \
         would be lost.\nMerge them with a `SavePatch`, or add this to the builder in place of the \
         redirect or migration:\n    .discard({})\n",
        loser.name.to_rust()
    )
}
