//! Checks that all that is locked still has a complete way to a class of today.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use pulse_format::__codec::{DataErrorExt, Excerpt, write_described};
use pulse_format::{Class, ClassName, DataErrorKind, Limits, Value};

use super::fit::{Fit, Misfits};
use super::outline::Outline;
use super::text::{Entry, Lock};
use super::today::Today;
use super::witness::Witnesses;
use crate::change::Log;
use crate::graph::{Graph, Key};
use crate::migration::Body;
use crate::plan::{Flow, Intake, Plan, Read};
use crate::{Migrator, SavePatch, advice};

pub(super) struct Verifier<'a> {
    pub(super) migrator: &'a Migrator,
    pub(super) today: &'a Today,
    pub(super) lock: &'a Lock,
}

impl Verifier<'_> {
    fn graph(&self) -> &Graph {
        &self.migrator.shared.graph
    }

    fn taken_by_patches(&self, stored: &Key) -> Vec<Class> {
        let taken = self.migrator.shared.history.patches().filter_map(SavePatch::takes);
        let taken = taken.map(|taken| taken.class);
        taken.filter(|class| self.graph().way(stored, &(*class).into()).is_some()).collect()
    }

    fn is_discarded(&self, stored: &Key) -> bool {
        let discards = self.migrator.shared.history.discards().filter(|name| name.is_class());
        let mut discards = discards.map(|name| self.graph().redirected(name.as_str()));
        discards.any(|class| self.graph().reach(stored).iter().any(|key| key.0 == class))
    }

    /// What is wrong with each entry, and how to put it right.
    pub(super) fn classes(&self) -> Vec<String> {
        let mut failures = Vec::new();
        for entry in &self.lock.entries {
            let mut reached = self.today.reached(self.graph(), &entry.key);
            if reached.is_empty() {
                reached = self.taken_by_patches(&entry.key);
            }
            if reached.is_empty() && !self.is_discarded(&entry.key) {
                let misfits = Misfits::from([(String::new(), (String::new(), None))]);
                failures.push((entry, None, misfits));
            }
            failures.extend(
                reached.into_iter().map(|class| (entry, Some(class), self.misfits(entry, class))),
            );
        }
        // A class that fails on its own would otherwise fail every class that holds it.
        let own = failures
            .iter()
            .filter(|(.., misfits)| misfits.values().any(|(_, within)| within.is_none()));
        let own = BTreeSet::from_iter(own.map(|(entry, ..)| self.graph().current(&entry.key).0));
        let mut messages =
            Vec::from_iter(failures.into_iter().filter_map(|(entry, class, mut misfits)| {
                misfits.retain(|_, (_, within)| {
                    within.as_ref().is_none_or(|key| !own.contains(&key.0))
                });
                (!misfits.is_empty()).then(|| match class {
                    Some(class) => self.describe_misfits(entry, class, &misfits),
                    None => self.describe_dead_end(entry),
                })
            }));
        messages.dedup();
        messages
    }

    fn plan(
        &self,
        stored: &Key,
        nested: impl IntoIterator<Item = Key>,
        class: Class,
    ) -> Read<Plan> {
        let (limits, mut log) = (Limits::default(), Log::default());
        let listed = Arc::from_iter(nested.into_iter().chain([stored.clone()]));
        Plan::for_record(
            stored,
            class,
            Excerpt::DESCRIBED,
            listed,
            &self.migrator.context(&limits, &mut log),
        )
    }

    /// Loads a value for real.
    fn load(&self, plan: &mut Plan, value: &Value) -> Read<()> {
        let (limits, mut log) = (Limits::default(), Log::default());
        let bytes = write_described(value, &limits)?;
        plan.run(Flow::Bytes(&bytes), &mut self.migrator.context(&limits, &mut log), Intake::check)
    }

    fn misfits(&self, entry: &Entry, class: Class) -> Misfits {
        let mut misfits = Misfits::new();
        if let Err(error) = self.follow(entry, class, &mut misfits) {
            misfits.insert(String::new(), (error, None));
        }
        if !misfits.is_empty() {
            return misfits;
        }
        for sample in &entry.samples {
            let plan = self.plan(&entry.key, sample.nested.clone(), class);
            if let Err(error) = plan.and_then(|mut plan| self.load(&mut plan, &sample.value)) {
                let why = format!("a sample fails: {}", error.reason());
                misfits.insert(error.path(), (why, None));
            }
        }
        misfits
    }

    /// Takes made-up values along the way. A typed migration is not run, since its types say all.
    fn follow(&self, entry: &Entry, class: Class, misfits: &mut Misfits) -> Result<(), String> {
        let plan = self.plan(&entry.key, [], class).map_err(|error| error.reason().to_owned())?;
        let (mut key, mut outline, mut entries) =
            (entry.key.clone(), entry.outline.clone(), &self.lock.entries);
        let mut steps = &plan.steps[..];
        loop {
            let (untyped, rest) =
                steps.split_at(steps.iter().take_while(|step| step.intake.is_none()).count());
            let ordinary =
                untyped.iter().any(|step| matches!(step.migration.body, Body::OverValue(_)));
            let (mut values, nested) = Witnesses::of(&outline, entries, ordinary);
            for step in untyped {
                let mut refusal = None;
                values.retain_mut(|value| {
                    let edited = catch_unwind(AssertUnwindSafe(|| step.edit(value)));
                    let error = edited
                        .unwrap_or_else(|_| Err(step.migration.failure(&"it panicked")))
                        .err();
                    let kept = error.is_none();
                    refusal = refusal.take().or(error);
                    kept
                });
                if let Some(error) = refusal.filter(|_| entry.samples.is_empty()) {
                    return Err(format!(
                        "on a made-up value, {}. If it is right to refuse that, add a `sample` line with a \
                         real value to this entry of the lock",
                        error.reason()
                    ));
                }
            }
            let taker = rest
                .first()
                .and_then(|step| step.intake.as_ref())
                .map_or(class, |intake| intake.class);
            let listed = Vec::from_iter(nested.into_iter().chain([key]));
            self.fit(&values, &listed, taker, !ordinary, misfits);
            let Some(Body::Typed { new, .. }) = rest.first().map(|step| &step.migration.body)
            else {
                return Ok(());
            };
            (key, outline) = ((*new).into(), Outline::of(&self.today.trace(*new)).0);
            (entries, steps) = (&self.today.entries, &rest[1..]);
        }
    }

    fn fit(
        &self,
        values: &[Value],
        listed: &[Key],
        class: Class,
        exact: bool,
        misfits: &mut Misfits,
    ) {
        let trace = self.today.trace(class);
        let mut fit = Fit { graph: self.graph(), trace: &trace, listed, exact, misfits };
        values.iter().for_each(|value| fit.check(value));
        if !misfits.is_empty() || Outline::of(&trace).1.unseen.is_empty() {
            return;
        }
        // Only a real load tells what serde's buffer drops.
        let Ok(mut plan) = self.plan(&class.into(), [], class) else { return };
        let errors = values.iter().filter_map(|value| {
            let read = catch_unwind(AssertUnwindSafe(|| self.load(&mut plan, value)));
            read.ok()?.err().filter(|error| error.kind() == DataErrorKind::UnknownField)
        });
        let why = "saves have this field, but the type does not";
        misfits.extend(errors.take(1).map(|error| (error.path(), (why.into(), None))));
    }

    fn heading(&self, entry: &Entry, class: Class) -> String {
        let mut text = format!(
            "{} has shipped, and would no longer load as `{}`",
            entry.key,
            class.type_name()
        );
        let lines = entry.outline.difference(&Outline::of(&self.today.trace(class)).0);
        text.push_str(if lines.is_empty() { ".\n" } else { ", which differs so:\n" });
        text.extend(lines.iter().map(|line| format!("    {line}\n")));
        text
    }

    fn describe_misfits(&self, entry: &Entry, class: Class, misfits: &Misfits) -> String {
        let mut text = self.heading(entry, class);
        for (path, (why, _)) in misfits {
            let _ =
                writeln!(text, "At `{}`: {why}.", if path.is_empty() { "the top" } else { path });
        }
        let way = self.graph().way(&entry.key, &class.into()).unwrap_or_default();
        if !way.is_empty() {
            let steps =
                Vec::from_iter(way.iter().flatten().map(ToString::to_string)).join(", then ");
            return format!("{text}It takes {steps}. {}.\n", advice::STEPS_MUST_FIT);
        }
        let next = class.version().saturating_add(1);
        format!(
            "{text}A new field can have `#[serde(default)]`, and a renamed one `#[serde(alias = \"old name\")]`.\n\
             For any other change, make `{}` version {next}. {}",
            advice::type_name(class),
            advice::migration_to_write(&entry.key, Some(declaration(entry)), class, next)
        )
    }

    fn describe_dead_end(&self, entry: &Entry) -> String {
        let Some(class) = self.today.namesake(self.graph(), &entry.key) else {
            return format!(
                "{} has shipped, and the game has no such class now.\nIf it is in a crate that this \
                 program never refers to, keep that with `use that_crate as _;`.\n\
                 If it was renamed, add `.redirect({class:?}, \"its new name\")` to the builder. If another \
                 class replaces it, add a migration to that. If saves can do without it, add \
                 `.discard(SavedName::class({class:?}))`.\n",
                entry.key,
                class = entry.key.0
            );
        };
        if self.graph().refuse_newer(&entry.key, Some(&class.into())).is_err() {
            return format!(
                "{} has shipped, but the game is back at {class}. Raise its version again.\n",
                entry.key
            );
        }
        let last = advice::dead_end(self.graph(), &entry.key, &class.into());
        let entry = self
            .lock
            .entries
            .iter()
            .rfind(|other| self.graph().current(&other.key) == last)
            .unwrap_or(entry);
        let body = (self.graph().current(&entry.key) == last).then(|| declaration(entry));
        let steps = advice::migration_to_write(&last, body, class, class.version());
        format!("{}No migration leads from {last} to {class}. {steps}", self.heading(entry, class))
    }

    /// `factories` are those of today. One that is gone may only have been renamed.
    pub(super) fn factories(&self, factories: &BTreeSet<(String, ClassName)>) -> Vec<String> {
        let has = |set: &BTreeSet<(String, ClassName)>, name: &str| {
            set.iter().any(|(other, _)| other == name)
        };
        let failures = self.lock.factories.iter().filter_map(|(name, old)| {
            let present = has(factories, name);
            let given = factories.iter().filter(|(other, _)| !present || other == name);
            let given = Vec::from_iter(given.map(|(_, class)| self.graph().redirected(class.as_str())));
            let leads = |entry: &Entry| self.graph().reach(&entry.key).iter().any(|key| given.contains(&key.0.as_str()));
            let is_patched = |entry: &Entry| self.is_discarded(&entry.key) || !self.taken_by_patches(&entry.key).is_empty();
            let stuck = self.lock.entries.iter().rfind(|entry| entry.key.0 == *old && !leads(entry) && !is_patched(entry))?;
            let now = self.today.classes.values().rfind(|class| present && given.first() == Some(&class.name()));
            Some(match now {
                Some(class) => format!(
                    "The factory {name} gave `{old}`, and now gives `{}`. No migration leads there from {}. {}",
                    given.join("` or `"),
                    stuck.key,
                    advice::migration_to_write(&stuck.key, Some(declaration(stuck)), *class, class.version())
                ),
                None => format!(
                    "The factory {name} gave `{old}`, and now no factory gives that or a class that it leads to.\n\
                     Bring the factory back, or add a migration to the class that its objects get now. If they \
                     get `{old}` some other way, delete the factory's line from the lock.\n"
                ),
            })
        });
        failures.collect()
    }
}

fn declaration(entry: &Entry) -> (&'static str, String) {
    let mut nodes = Vec::new();
    let root = entry.outline.to_nodes(&mut nodes);
    advice::declaration(&nodes, root)
}
