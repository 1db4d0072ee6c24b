//! The way from one stored layout to one type, worked out once and run for each record.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::__codec::{
    self, DataErrorExt, Excerpt, Reading, Resume, Upgrade, write_described, write_typed,
};
use pulse_format::{Class, DataError, DataErrorKind, Encoded, Limits, SaveData, Value};

use crate::change::{Log, join};
use crate::graph::Key;
use crate::hidden::Hidden;
use crate::migration::Body;
use crate::migrator::Shared;
use crate::renames::Renames;
use crate::rule::{Edits, Rule};
use crate::{Change, Migration, advice, passage, reinterpret};

pub(crate) type Read<T> = Result<T, DataError>;

/// What every step of one record's way can reach.
pub(crate) struct Context<'a> {
    pub(crate) shared: &'a Shared,
    pub(crate) reinterpret: bool,
    /// Whether the value in hand is only being tried as a class that it may not be.
    pub(crate) is_trial: bool,
    pub(crate) limits: &'a Limits,
    pub(crate) log: &'a mut Log,
}

/// A record between two steps. Each step hands it on in the form that costs it least.
pub(crate) enum Flow<'a> {
    Bytes(&'a [u8]),
    Typed(&'a mut dyn Slot),
    Value(Value),
}

/// An `Option` of a class, from which the next step takes the value.
pub(crate) trait Slot: Any {
    fn write(&self, limits: &Limits) -> Read<Vec<u8>>;

    /// The classes that a save of the value would list.
    fn nested(&self, limits: &Limits) -> Read<Vec<Key>>;
}

impl<T: SaveData> Slot for Option<T> {
    fn write(&self, limits: &Limits) -> Read<Vec<u8>> {
        write_typed(self.as_ref().ok_or_else(no_value)?, limits)
    }

    fn nested(&self, limits: &Limits) -> Read<Vec<Key>> {
        let encoded = Encoded::new(self.as_ref().ok_or_else(no_value)?, limits)?;
        let nested = encoded.payload().layout().nested();
        Ok(nested.map(|(class, version)| Key(class.clone(), version)).collect())
    }
}

fn no_value() -> DataError {
    DataError::of(DataErrorKind::MigrationFailed, "a migration gave no value")
}

impl<'a> Flow<'a> {
    pub(crate) fn into_bytes(self, limits: &Limits) -> Read<Cow<'a, [u8]>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes.into()),
            Self::Typed(slot) => slot.write(limits).map(Cow::from),
            Self::Value(value) => write_described(&value, limits).map(Cow::from),
        }
    }

    pub(crate) fn into_value(self, form: &Excerpt, limits: &Limits) -> Read<Value> {
        match self {
            Self::Value(value) => Ok(value),
            flow => form.to_value(&flow.into_bytes(limits)?, limits),
        }
    }
}

pub(crate) type Next<'a> = dyn FnMut(Flow<'_>, &mut Context<'_>) -> Read<()> + 'a;

pub(crate) struct Plan {
    pub(crate) steps: Vec<Step>,
    pub(crate) end: Intake,
    /// What it does to every record.
    pub(crate) changes: Arc<[Change]>,
    /// For a nested class, whether an old class can be hidden inside it.
    may_hide: bool,
}

pub(crate) struct Step {
    pub(crate) migration: Migration,
    /// How the bytes that come to it are laid out.
    form: Excerpt,
    /// For a typed migration, what reads its old type.
    pub(crate) intake: Option<Intake>,
    /// The classes that its new type shows, if only a value can show the rest.
    partly_listed: Option<Arc<[Key]>>,
    /// For a rule, what it does.
    edits: Edits,
    /// Whether the next type has to know what the record was like before this step.
    is_watched: bool,
}

impl Plan {
    pub(crate) fn for_record(
        stored: &Key,
        class: Class,
        form: Excerpt,
        listed: Arc<[Key]>,
        cx: &Context<'_>,
    ) -> Read<Self> {
        let graph = &cx.shared.graph;
        listed
            .iter()
            .filter(|key| *key != stored)
            .try_for_each(|key| graph.refuse_newer(key, None))?;
        let redirects = Vec::from_iter(listed.iter().filter_map(|Key(from, _)| {
            let to = graph.redirected(from.as_str());
            (from != to && from != class.name())
                .then(|| Change::Redirect { from: from.clone(), to: to.into() })
        }));
        let nested = Nested { form, listed, plans: HashMap::default(), depth: 0 };
        let mut plan = Self::new(stored, class, nested, cx)?;
        plan.changes = redirects.into_iter().chain(plan.changes.iter().cloned()).collect();
        Ok(plan)
    }

    fn new(stored: &Key, class: Class, mut nested: Nested, cx: &Context<'_>) -> Read<Self> {
        let graph = &cx.shared.graph;
        let wanted = Key::from(class);
        graph.refuse_newer(stored, Some(&wanted))?;
        let way = match graph.way(stored, &wanted) {
            Some(way) => way,
            None if cx.reinterpret => graph.way_with_gaps(stored, &wanted),
            None => return Err(advice::no_way(graph, stored, class, &nested.form)),
        };
        let label = if nested.depth == 0 { String::new() } else { format!("<{}>", stored.0) };
        let mut steps = Vec::new();
        let mut changes = Vec::new();
        let mut after_gap = false;
        let rules = Rules::on(&way, class);
        for (place, migration) in way.iter().enumerate() {
            let Some(mut migration) = migration.cloned() else {
                changes.push(Change::Reinterpreted);
                after_gap = true;
                continue;
            };
            let (Key(from, from_version), Key(to, to_version)) = (&migration.from, &migration.to);
            changes.push(Change::Migration {
                from: (from.clone(), *from_version),
                to: (to.clone(), *to_version),
            });
            let form = nested.form.clone();
            let mut intake = None;
            let mut partly_listed = None;
            let mut edits = Edits::default();
            match &mut migration.body {
                Body::Typed { old, new, .. } => {
                    let after_gap = std::mem::take(&mut after_gap);
                    intake = Some(Intake::new(*old, stored, nested.fresh(), after_gap, &label, cx));
                    nested.listed = classes_after(*new, &way[place + 1..], class, cx);
                    if !nested.listed.is_empty() && cx.shared.trace(*new).has_opaque_place() {
                        partly_listed = Some(nested.listed.clone());
                    }
                }
                Body::Rule(rule) => {
                    changes.extend(
                        rule.drops.iter().map(|path| Change::DroppedField(join(&label, path))),
                    );
                    changes.extend(
                        rule.sets.iter().map(|(path, _)| Change::FilledField(join(&label, path))),
                    );
                    edits = rules.prepare(rule, place, cx);
                }
                Body::OverValue(_) => {}
            }
            nested.form = Excerpt::DESCRIBED;
            steps.push(Step { migration, form, intake, partly_listed, edits, is_watched: false });
        }
        let end = Intake::new(class, stored, nested, after_gap, &label, cx);
        // An untyped step may convert a hidden class itself. The type that follows can tell only by
        // comparing the record with what the first of those steps was given.
        for at in 0..steps.len() {
            let is_first =
                steps[at].intake.is_none() && (at == 0 || steps[at - 1].intake.is_some());
            if is_first {
                let next = steps[at..].iter().find_map(|step| step.intake.as_ref()).unwrap_or(&end);
                steps[at].is_watched = next.hidden.is_possible(next.class, cx);
            }
        }
        let may_hide = end.nested.depth > 0 && end.hidden.is_possible(class, cx);
        Ok(Self { steps, end, changes: changes.into(), may_hide })
    }

    /// Fails if it ends in reinterpretation, which only the record as a whole can have. The error
    /// asks for that.
    pub(crate) fn refuse_gap(&self) -> Read<()> {
        if self.end.after_gap {
            Err(DataError::of(DataErrorKind::OlderVersion, "no migration leads here"))
        } else {
            Ok(())
        }
    }

    /// Runs the migrations, and has `take` make something of the result.
    #[inline(always)]
    pub(crate) fn run<R>(
        &mut self,
        flow: Flow<'_>,
        cx: &mut Context<'_>,
        mut take: impl FnMut(&mut Intake, Flow<'_>, &mut Context<'_>) -> Read<R>,
    ) -> Read<R> {
        if self.steps.is_empty() {
            return take(&mut self.end, flow, cx);
        }
        let mut result = None;
        run_steps(&mut self.steps, &mut self.end, flow, cx, &mut |end, flow, cx| {
            result = Some(take(end, flow, cx)?);
            Ok(())
        })?;
        result.ok_or_else(no_value)
    }
}

/// A typed migration hands its result on from its own frame, so each one recurses. Untyped ones run
/// in a loop, because a settings file can chain more rules than the stack has room for.
#[inline]
fn run_steps(
    mut steps: &mut [Step],
    end: &mut Intake,
    mut flow: Flow<'_>,
    cx: &mut Context<'_>,
    last: &mut impl FnMut(&mut Intake, Flow<'_>, &mut Context<'_>) -> Read<()>,
) -> Read<()> {
    while let [step, rest @ ..] = steps {
        if let (Body::Typed { run, .. }, Some(intake)) = (&step.migration.body, &mut step.intake) {
            let partly_listed = &step.partly_listed;
            return run(&step.migration, intake, flow, cx, &mut |flow, cx| {
                if let (Some(shown), Flow::Typed(slot)) = (partly_listed, &flow) {
                    let next = rest.iter_mut().find_map(|step| step.intake.as_mut());
                    next.unwrap_or(end).relist(shown, &**slot, cx)?;
                }
                run_steps(rest, end, flow, cx, last)
            });
        }
        let mut value = flow.into_value(&step.form, cx.limits)?;
        if step.is_watched {
            let next = rest.iter_mut().find_map(|step| step.intake.as_mut());
            next.unwrap_or(end).hidden.before_edits = Some(value.clone());
        }
        step.edit(&mut value)?;
        flow = Flow::Value(value);
        steps = rest;
    }
    last(end, flow, cx)
}

impl Step {
    /// Runs a migration that needs no type.
    pub(crate) fn edit(&self, value: &mut Value) -> Read<()> {
        match &self.migration.body {
            Body::OverValue(edit) => edit(value).map_err(|error| self.migration.failure(&error)),
            Body::Rule(_) => {
                self.edits.apply(value).map_err(|error| self.migration.failure(&error))
            }
            Body::Typed { .. } => Ok(()),
        }
    }
}

/// The classes inside the result of a typed migration, or none if the next step takes it as it is.
fn classes_after(
    new: Class,
    rest: &[Option<&Migration>],
    end: Class,
    cx: &Context<'_>,
) -> Arc<[Key]> {
    let handed_on = match rest.first() {
        None => new == end,
        Some(next) => {
            next.is_some_and(|next| matches!(next.body, Body::Typed { old, .. } if old == new))
        }
    };
    if handed_on {
        return Arc::default();
    }
    let trace = cx.shared.trace(new);
    trace.classes().chain(trace.wrapped()).chain([new]).map(Key::from).collect()
}

/// The rules on a way, and the types that their results become.
struct Rules<'a> {
    renames: Renames<'a>,
    /// The place on the way of each typed migration, with its old type.
    typed: Vec<(usize, Class)>,
    /// The length of the way, with the type at its end.
    end: (usize, Class),
}

impl<'a> Rules<'a> {
    fn on(way: &[Option<&'a Migration>], end: Class) -> Self {
        let mut rules = Vec::new();
        let mut typed = Vec::new();
        for (place, migration) in way.iter().enumerate() {
            match migration.map(|migration| &migration.body) {
                Some(Body::Rule(rule)) => rules.push((place, rule)),
                Some(Body::Typed { old, .. }) => typed.push((place, *old)),
                Some(Body::OverValue(_)) | None => {}
            }
        }
        Self { renames: Renames::new(rules), typed, end: (way.len(), end) }
    }

    /// Fits the paths and values of the rule at `place` to the next type that the record becomes.
    fn prepare(&self, rule: &mut Rule, place: usize, cx: &Context<'_>) -> Edits {
        let next_typed = self.typed.iter().find(|(typed, _)| *typed > place);
        let (until, class) = *next_typed.unwrap_or(&self.end);
        let follow = |path: &str| self.renames.follow(path, place + 1..until);
        let trace = cx.shared.trace(class);
        for (path, literal) in &mut rule.sets {
            trace.type_literal(&follow(path), literal);
        }
        let passage = |holder: &str, next: &str, is_last| {
            passage::find(&trace, &follow(holder), next, is_last)
        };
        rule.prepare(&passage, cx.limits.max_depth())
    }
}

/// Where a record becomes a typed value.
pub(crate) struct Intake {
    pub(crate) class: Class,
    pub(crate) reading: Reading,
    pub(crate) nested: Nested,
    pub(crate) hidden: Hidden,
    /// What comes here is of another version, so it is reinterpreted even if it would fit.
    pub(crate) after_gap: bool,
    /// The start of the paths of its fields.
    pub(crate) label: String,
}

impl Intake {
    fn new(
        class: Class,
        stored: &Key,
        nested: Nested,
        after_gap: bool,
        label: &str,
        cx: &Context<'_>,
    ) -> Self {
        let stale = |class| cx.shared.graph.stored_as(&nested.listed, class).map(|key| key.1);
        let reading = Reading::new(nested.form.clone(), class, cx.limits, &stale);
        let hidden = Hidden::new(class, stored.clone(), &nested.listed, cx);
        Self { class, reading, nested, hidden, after_gap, label: label.to_owned() }
    }

    /// Expects the classes in what a typed migration gave, beside those that its type has `shown`.
    #[cold]
    fn relist(&mut self, shown: &[Key], given: &dyn Slot, cx: &Context<'_>) -> Read<()> {
        let mut found = given.nested(cx.limits).map_err(|error| {
            let cause = format_args!("a migration gave what cannot be saved: {}", error.reason());
            DataError::of(DataErrorKind::MigrationFailed, cause)
        })?;
        found.extend_from_slice(shown);
        if *found != *self.nested.listed {
            let nested = Nested { listed: found.into(), ..self.nested.fresh() };
            let stored = &self.hidden.holder;
            *self = Self::new(self.class, stored, nested, self.after_gap, &self.label, cx);
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn take<T: SaveData>(
        &mut self,
        mut flow: Flow<'_>,
        cx: &mut Context<'_>,
    ) -> Read<T> {
        if let Flow::Typed(slot) = &mut flow
            && let Some(slot) = (&mut **slot as &mut dyn Any).downcast_mut::<Option<T>>()
        {
            return slot.take().ok_or_else(no_value);
        }
        match flow {
            Flow::Bytes(bytes) => self.read(bytes, cx),
            flow => self.read_with_changes(&flow.into_bytes(cx.limits)?, cx),
        }
    }

    /// Like `take` for a caller that does not know the type. It does not reinterpret.
    pub(crate) fn check(&mut self, flow: Flow<'_>, cx: &mut Context<'_>) -> Read<()> {
        let bytes = flow.into_bytes(cx.limits)?;
        let read = __codec::check(self.class, &mut self.reading, &bytes, &mut self.nested.with(cx));
        if self.may_have_hidden() {
            return self.settle(&bytes, cx).map(drop);
        }
        read
    }

    #[inline(always)]
    fn read<T: SaveData>(&mut self, bytes: &[u8], cx: &mut Context<'_>) -> Read<T> {
        if !self.after_gap
            && !self.may_hide_in_a_wrapper()
            && let Some(value) = self.reading.read_planned(bytes)
        {
            return Ok(value);
        }
        self.read_with_changes(bytes, cx)
    }

    #[inline(never)]
    fn read_with_changes<T: SaveData>(&mut self, bytes: &[u8], cx: &mut Context<'_>) -> Read<T> {
        if !self.after_gap {
            let mark = cx.log.mark();
            let mut read = self.reading.read(bytes, &mut self.nested.with(cx));
            if self.may_have_hidden() {
                read = self.with_hidden(read, bytes, cx);
            }
            match read {
                Err(error) if cx.reinterpret && error.kind().is_mismatch() => cx.log.undo(mark),
                result => return result,
            }
        }
        let value = reinterpret::read(self, bytes, cx)?;
        self.refuse_unconverted(&value, bytes, cx)?;
        Ok(value)
    }
}

/// The classes inside a record, and the plans for those that have been found stale.
pub(crate) struct Nested {
    pub(crate) form: Excerpt,
    pub(crate) listed: Arc<[Key]>,
    plans: HashMap<(Option<u32>, TypeId), Plan>,
    /// How many classes it is inside.
    depth: u32,
}

impl Nested {
    fn fresh(&self) -> Self {
        let form = self.form.clone();
        let listed = self.listed.clone();
        Self { form, listed, plans: HashMap::default(), depth: self.depth }
    }

    /// The plan for a `class` at one node, or with no node for a [`Value`]. `None` if it needs none.
    pub(crate) fn plan(
        &mut self,
        class: Class,
        node: Option<u32>,
        cx: &Context<'_>,
    ) -> Read<Option<&mut Plan>> {
        let vacant = match self.plans.entry((node, class.type_id())) {
            Entry::Occupied(plan) => return Ok(Some(plan.into_mut())),
            Entry::Vacant(vacant) => vacant,
        };
        let Some(stored) = cx.shared.graph.stored_as(&self.listed, class) else { return Ok(None) };
        let form = node.map_or(Excerpt::DESCRIBED, |node| self.form.at(node));
        let nested = Self::inside(form, self.listed.clone(), self.depth, cx)?;
        Ok(Some(vacant.insert(Plan::new(&stored, class, nested, cx)?)))
    }

    /// The plan for a [`Value`] that was stored as `from`, whether or not the record lists that.
    pub(crate) fn plan_from(&self, from: &Key, class: Class, cx: &Context<'_>) -> Read<Plan> {
        let listed = self.listed.iter().chain([from]).cloned().collect();
        Plan::new(from, class, Self::inside(Excerpt::DESCRIBED, listed, self.depth, cx)?, cx)
    }

    fn inside(form: Excerpt, listed: Arc<[Key]>, depth: u32, cx: &Context<'_>) -> Read<Self> {
        if depth >= cx.limits.max_depth() {
            return Err(DataError::of(DataErrorKind::TooDeep, "it is nested too deeply"));
        }
        Ok(Self { form, listed, plans: HashMap::default(), depth: depth + 1 })
    }

    #[inline]
    pub(crate) fn with<'a, 'c>(&'a mut self, cx: &'a mut Context<'c>) -> Upgrades<'a, 'c> {
        Upgrades { nested: self, cx }
    }
}

pub(crate) struct Upgrades<'a, 'c> {
    nested: &'a mut Nested,
    cx: &'a mut Context<'c>,
}

impl Upgrade for Upgrades<'_, '_> {
    fn upgrade(
        &mut self,
        class: Class,
        node: u32,
        bytes: &[u8],
        resume: &mut Resume<'_>,
    ) -> Read<()> {
        let plan = self.nested.plan(class, Some(node), self.cx)?.ok_or_else(no_value)?;
        plan.refuse_gap()?;
        self.cx.log.add_plan(&plan.changes);
        let may_hide = plan.may_hide;
        let result = plan.run(Flow::Bytes(bytes), self.cx, |end, flow, cx| {
            let bytes = flow.into_bytes(cx.limits)?;
            if !may_hide {
                return resume(&mut end.reading, &bytes, &mut end.nested.with(cx));
            }
            // The field can be fed only once, so what is hidden in it is converted beforehand.
            let bytes = write_described(&end.settle(&bytes, cx)?, cx.limits)?;
            let (reading, mut upgrade) = end.for_converted(cx);
            resume(reading, &bytes, &mut upgrade)
        });
        result.map_err(|error| advice::for_steps(error, plan))
    }
}
