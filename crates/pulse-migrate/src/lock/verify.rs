//! Checks that all that is locked still has a complete way to a class of today.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::sync::Arc;

use pulse_format::__codec::{self, DataErrorExt, Excerpt, write_described};
use pulse_format::{Class, ClassName, DataError, DataErrorKind, Limits, Value};
use pulse_text::Escaped;

use super::fit::{Fit, Misfits};
use super::habits::Habits;
use super::limits::MAX_DESCRIBED;
use super::meaning;
use super::notes::Note;
use super::outline::Outline;
use super::stretch::{NO_PANICS, Stretch};
use super::text::{Entry, Lock};
use super::today::Today;
use super::witness::{Shapes, Witnesses};
use crate::change::Log;
use crate::graph::{Graph, Key};
use crate::migration::Body;
use crate::old_type::OldType;
use crate::plan::{Flow, Intake, Plan, Read};
use crate::{Migrator, SavePatch, advice, panics};

pub(super) struct Verifier<'a> {
    pub(super) migrator: &'a Migrator,
    pub(super) today: &'a Today,
    pub(super) lock: &'a Lock,
    pub(super) locked_shapes: &'a Shapes<'a>,
    pub(super) todays_shapes: &'a Shapes<'a>,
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
        let reached = self.graph().reach(stored);
        discards.any(|class| reached.iter().any(|key| key.0 == class))
    }

    /// What is wrong with each entry, and how to put it right.
    pub(super) fn classes(&self) -> Vec<String> {
        let locked = self.lock.entries.iter().map(|entry| self.graph().current(&entry.key));
        let locked = BTreeSet::from_iter(locked);
        let mut raised = Vec::from_iter(self.today.classes.values().copied());
        raised.retain(|class| self.is_raised_now(*class, &locked));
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
                reached
                    .into_iter()
                    .map(|class| (entry, Some(class), self.misfits(entry, class, &raised))),
            );
        }
        // A class that fails on its own would otherwise fail every class that holds it.
        let own = failures
            .iter()
            .filter(|(.., misfits)| misfits.values().any(|(_, within)| within.is_none()));
        let own = BTreeSet::from_iter(own.map(|(entry, ..)| self.graph().current(&entry.key).0));
        failures.retain_mut(|(.., misfits)| {
            misfits
                .retain(|_, (_, within)| within.as_ref().is_none_or(|key| !own.contains(&key.0)));
            !misfits.is_empty()
        });
        let described = failures.iter().take(MAX_DESCRIBED);
        let mut messages = Vec::from_iter(described.map(|(entry, class, misfits)| match class {
            Some(class) => self.describe_misfits(entry, *class, misfits),
            None => self.describe_dead_end(entry),
        }));
        if failures.len() > MAX_DESCRIBED {
            messages.push(format!("{} more shapes fail.\n", failures.len() - MAX_DESCRIBED));
        }
        messages.dedup();
        messages
    }

    fn plan(
        &self,
        stored: &Key,
        nested: impl IntoIterator<Item = Key>,
        class: Class,
    ) -> Read<Plan> {
        let limits = Limits::default();
        let mut log = Log::default();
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
        let limits = Limits::default();
        let mut log = Log::default();
        let bytes = write_described(value, &limits)?;
        let mut cx = self.migrator.context(&limits, &mut log);
        panics::catch(|| plan.run(Flow::Bytes(&bytes), &mut cx, Intake::check)).unwrap_or_else(
            |message| {
                let cause =
                    format_args!("a migration or a `Deserialize` panicked: {message}. {NO_PANICS}");
                Err(DataError::of(DataErrorKind::MigrationFailed, cause))
            },
        )
    }

    /// `raised` are the classes that [`is_raised_now`](Self::is_raised_now) holds for.
    fn misfits(&self, entry: &Entry, class: Class, raised: &[Class]) -> Misfits {
        let mut misfits = Misfits::new();
        if let Err(error) = self.follow(entry, class, &mut misfits) {
            misfits.insert(String::new(), (error, None));
        }
        if !misfits.is_empty() {
            return misfits;
        }
        let sparse = entry.notes.iter().filter_map(|note| match note {
            Note::Sparse(sample) => Some(sample),
            _ => None,
        });
        let samples = Vec::from_iter(entry.samples.iter().chain(sparse));
        if let Ok(plan) = self.plan(&entry.key, [], class) {
            meaning::filled_options(&plan.steps, &samples, &mut misfits);
        }
        for sample in samples {
            let plan = self.plan(&entry.key, sample.nested.clone(), class);
            if let Err(error) = plan.and_then(|mut plan| self.load(&mut plan, &sample.value)) {
                misfits.insert(error.path(), (format!("a sample fails: {}", why(&error)), None));
            }
        }
        self.unlisted(entry, class, &mut misfits);
        if self.graph().current(&entry.key) == class.into() {
            for raised in raised {
                let [holder, own] = [class, *raised].map(|class| self.today.trace(class));
                meaning::disguised_class(&holder, *raised, &own, &mut misfits);
            }
        }
        misfits
    }

    /// Whether a class that wrappers can hide has a version that the lock has yet to hear of.
    fn is_raised_now(&self, class: Class, locked: &BTreeSet<Key>) -> bool {
        let is_locked = |key: &Key| locked.contains(key);
        let key = self.graph().current(&class.into());
        !is_locked(&key)
            && self.graph().versions_leading_to(&key).iter().any(is_locked)
            && __codec::can_be_hidden_by_a_wrapper(class)
    }

    /// Earlier releases of Pulse did not list a class that a wrapper hides, and no sample is asked
    /// for there. So made-up values have to show whether a load could tell its version.
    fn unlisted(&self, entry: &Entry, class: Class, misfits: &mut Misfits) {
        let trace = self.today.trace(class);
        if trace.wrapped().next().is_none() {
            return;
        }
        let Witnesses { values, nested, .. } = match Witnesses::of(entry, self.locked_shapes, true)
        {
            Ok(witnesses) => witnesses,
            Err(error) => return drop(misfits.insert(String::new(), (error.to_string(), None))),
        };
        let is_noted = entry.notes.iter().any(|note| matches!(note, Note::Unlisted));
        // Nor does any release list what is in a wrapper that has only now become a class.
        let is_new_wrapper = |held: Class| {
            held != class
                && !__codec::classes_inlined_in(held).is_empty()
                && !nested.iter().any(|key| self.graph().current(key).0 == held.name())
        };
        if self.lock.is_format_2 && !is_noted && !trace.classes().any(is_new_wrapper) {
            return;
        }
        let Ok(mut plan) = self.plan(&entry.key, nested, class) else { return };
        for value in &values {
            match self.load(&mut plan, value) {
                Err(error) if error.kind() == DataErrorKind::OlderVersion => {
                    misfits.insert(error.path(), (why(&error), None));
                }
                _ => {}
            }
        }
    }

    /// Takes made-up values along the way. A typed migration is not run, since its types say all.
    fn follow(&self, entry: &Entry, class: Class, misfits: &mut Misfits) -> Result<(), String> {
        let plan = self.plan(&entry.key, [], class).map_err(|error| error.reason().to_owned())?;
        let mut shape = entry.clone();
        let mut shapes = self.locked_shapes;
        let mut steps = &plan.steps[..];
        loop {
            let untyped = steps.iter().take_while(|step| step.intake.is_none()).count();
            let (untyped, rest) = steps.split_at(untyped);
            let next_typed = rest.first().and_then(|step| step.intake.as_ref());
            let taker = next_typed.map_or(class, |intake| intake.class);
            let stretch = Stretch { shape: &shape, shapes, untyped, taker };
            self.check_stretch(&stretch, !entry.samples.is_empty(), misfits)?;
            let Some(Body::Typed { new, .. }) = rest.first().map(|step| &step.migration.body)
            else {
                return Ok(());
            };
            let trace = self.today.trace(*new);
            shape = Entry {
                key: (*new).into(),
                line: None,
                outline: Outline::of(&trace).0,
                samples: Vec::new(),
                notes: Habits::of(*new, &trace, false),
            };
            shapes = self.todays_shapes;
            steps = &rest[1..];
        }
    }

    fn check_stretch(
        &self,
        stretch: &Stretch<'_>,
        may_refuse: bool,
        misfits: &mut Misfits,
    ) -> Result<(), String> {
        let Stretch { shape, untyped, taker, .. } = *stretch;
        let rules = Vec::from_iter(untyped.iter().filter_map(|step| match &step.migration.body {
            Body::Rule(rule) => Some(rule),
            _ => None,
        }));
        // A game's own function is given no extreme numbers, which it need not expect.
        let has_function = rules.len() < untyped.len();
        let (values, listed) = stretch.values(has_function, may_refuse)?;
        let trace = self.today.trace(taker);
        let graph = self.graph();
        let mut fit = Fit { graph, trace: &trace, listed: &listed, exact: !has_function, misfits };
        for value in &values {
            fit.check(value);
        }
        if !misfits.is_empty() {
            return Ok(());
        }

        let (outline, findings) = Outline::of(&trace);
        if !untyped.is_empty() {
            meaning::added_classes(graph, &shape.outline, &trace, &values, &listed, misfits);
        }
        if !has_function {
            let outlines = [&shape.outline, &outline];
            meaning::swapped_classes(graph, outlines, &findings.nested, &listed, &rules, misfits);
            if shape.notes.iter().any(|note| matches!(note, Note::Names(..))) {
                meaning::renumbered(
                    &shape.notes,
                    &Habits::of(taker, &trace, true),
                    &rules,
                    misfits,
                );
            }
        }
        if !findings.unseen.is_empty() {
            self.find_dropped_fields(stretch, may_refuse, misfits)?;
        }
        Ok(())
    }

    /// Only a real load tells what serde's buffer drops. It runs the migrations of nested classes,
    /// so it is given ordinary values.
    fn find_dropped_fields(
        &self,
        stretch: &Stretch<'_>,
        may_refuse: bool,
        misfits: &mut Misfits,
    ) -> Result<(), String> {
        let (values, listed) = stretch.values(true, may_refuse)?;
        let Ok(mut plan) = self.plan(&stretch.taker.into(), listed, stretch.taker) else {
            return Ok(());
        };
        for value in &values {
            let Err(error) = self.load(&mut plan, value) else { continue };
            if error.kind() == DataErrorKind::UnknownField {
                let why = "saves have this field, but the type does not";
                misfits.insert(error.path(), (why.into(), None));
                break;
            }
            if error.reason().ends_with(NO_PANICS) {
                return Err(format!("on a made-up value, {}", error.reason()));
            }
        }
        Ok(())
    }

    fn heading(&self, entry: &Entry, class: Class) -> String {
        let mut text = format!(
            "{} has shipped, and would no longer load as `{}`",
            entry.key,
            class.type_name()
        );
        let lines = entry.outline.difference(&Outline::of(&self.today.trace(class)).0);
        text.push_str(if lines.is_empty() { ".\n" } else { ", which differs so:\n" });
        text.extend(lines.iter().map(|line| format!("    {}\n", Escaped(line))));
        text
    }

    fn describe_misfits(&self, entry: &Entry, class: Class, misfits: &Misfits) -> String {
        let mut text = self.heading(entry, class);
        for (path, (why, _)) in misfits {
            let _ = writeln!(
                text,
                "At `{}`: {}.",
                Escaped(if path.is_empty() { "the top" } else { path }),
                Escaped(why)
            );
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
        let mut entries_of = BTreeMap::<&ClassName, BTreeMap<u32, &Entry>>::new();
        for entry in &self.lock.entries {
            entries_of.entry(&entry.key.0).or_default().insert(entry.key.1, entry);
        }
        let failures = self.lock.factories.iter().filter_map(|(name, old)| {
            let present = has(factories, name);
            let given = factories.iter().filter(|(other, _)| !present || other == name);
            let given = Vec::from_iter(given.map(|(_, class)| self.graph().redirected(class.as_str())));
            let leads = |entry: &Entry| self.graph().reach(&entry.key).iter().any(|key| given.contains(&key.0.as_str()));
            let is_patched = |entry: &Entry| self.is_discarded(&entry.key) || !self.taken_by_patches(&entry.key).is_empty();
            let stuck = entries_of.get(old)?.values().rfind(|entry| !leads(entry) && !is_patched(entry))?;
            let [name, old] = [name, old.as_str()].map(Escaped);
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
        failures.take(MAX_DESCRIBED).collect()
    }
}

/// The cause of an error, and its own advice, unless that is code, which the lock offers anyway.
fn why(error: &DataError) -> String {
    if error.has_own_fix() && !error.fix().contains('\n') {
        format!("{}. {}", error.reason(), error.fix())
    } else {
        error.reason().to_owned()
    }
}

fn declaration(entry: &Entry) -> OldType {
    let mut nodes = Vec::new();
    let mut outline = entry.outline.clone();
    for note in &entry.notes {
        if let Note::Skips(path) = note {
            outline.make_optional(path);
        }
    }
    let root = outline.to_nodes(&mut nodes);
    advice::declaration(&nodes, root)
}
