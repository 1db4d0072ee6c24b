//! Migrates the classes that serde hides from the reader.
//!
//! Only a finished value of today's type shows where such a class is. So a record is first read
//! with the old values in it, after a [`guess`] at those that no longer fit. A census of the result
//! gives the places. The migrations then run on the stored values at those places, and a last
//! census proves that each result has arrived as its class.

mod guess;
mod place;
mod survey;

use std::any::TypeId;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use pulse_format::__codec::{self, Contents, DataErrorExt, Excerpt, Reading, Sighting, digest};
use pulse_format::{Class, DataError, LinkedClass, SaveData, Value};

use self::place::Location;
use self::survey::{Job, Survey};
use crate::graph::Key;
use crate::migration::Body;
use crate::plan::{Context, Flow, Intake, Plan, Read, Upgrades};
use crate::{advice, panics};

/// What one [`Intake`] knows about the classes that may be hidden in its records.
pub(crate) struct Hidden {
    /// The class and version of the records as they were stored.
    pub(crate) holder: Key,
    candidates: Vec<Candidate>,
    /// Whether its type has a wrapper that hides a class, of which the reader gives no sign.
    has_wrapper: bool,
    /// The record in hand as it was before the holder's own untyped migrations.
    pub(crate) before_edits: Option<Value>,
    plans: HashMap<(Key, TypeId), Plan>,
    /// Reads a value in which every class has been converted.
    converted: Option<Reading>,
}

/// A class that may have to be migrated if it is in a record.
#[derive(Clone)]
struct Candidate {
    class: Class,
    /// What the reader takes it to have been stored as.
    stored: Key,
    /// Whether the record says so. If not, nothing says which version a hidden one has.
    is_listed: bool,
}

impl Hidden {
    pub(crate) fn new(class: Class, holder: Key, listed: &[Key], cx: &Context<'_>) -> Self {
        let graph = &cx.shared.graph;
        let mut candidates = Vec::new();
        for class in LinkedClass::all().map(LinkedClass::class) {
            let Some(stored) = graph.stored_as(listed, class) else { continue };
            let is_listed = listed.contains(&stored);
            if is_listed || !graph.versions_leading_to(&class.into()).is_empty() {
                candidates.push(Candidate { class, stored, is_listed });
            }
        }
        candidates.sort_by_key(|it| (it.class.name(), it.class.version(), it.class.type_name()));
        let has_wrapper = candidates.iter().any(|it| __codec::can_be_hidden_by_a_wrapper(it.class))
            && cx.shared.trace(class).wrapped().next().is_some();
        Self {
            holder,
            candidates,
            has_wrapper,
            before_edits: None,
            plans: HashMap::default(),
            converted: None,
        }
    }

    /// Whether a record of `class` can hide a candidate at all.
    pub(crate) fn is_possible(&self, class: Class, cx: &Context<'_>) -> bool {
        self.has_wrapper || !self.candidates.is_empty() && cx.shared.trace(class).has_opaque_place()
    }

    fn candidate(&self, class: Class) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.class == class)
    }
}

impl Intake {
    /// Whether the record that was just read may have hidden a candidate.
    #[inline]
    pub(crate) fn may_have_hidden(&mut self) -> bool {
        !self.hidden.candidates.is_empty()
            && (self.reading.take_buffered() || self.hidden.has_wrapper)
    }

    /// Whether a record may hide a candidate even if it does not go through serde's buffer.
    #[inline]
    pub(crate) fn may_hide_in_a_wrapper(&self) -> bool {
        self.hidden.has_wrapper && !self.hidden.candidates.is_empty()
    }

    /// Corrects what the reader made of `bytes`.
    #[cold]
    pub(crate) fn with_hidden<T: SaveData>(
        &mut self,
        read: Read<T>,
        bytes: &[u8],
        cx: &mut Context<'_>,
    ) -> Read<T> {
        let contents = match &read {
            Ok(value) if self.hides_no_candidate(value)? => return read,
            Ok(value) if !self.may_hold_candidate(value, cx)? => return read,
            Ok(value) => __codec::contents_of(value, cx.limits),
            Err(error) => Err(error.clone()),
        };
        let Some(value) = self.convert_hidden(contents.as_ref(), bytes, cx)? else { return read };
        let bytes = __codec::write_described(&value, cx.limits)?;
        let (reading, mut upgrade) = self.for_converted(cx);
        reading.read(&bytes, &mut upgrade)
    }

    /// The record as today's type would save it, for a caller that does not know that type.
    pub(crate) fn settle(&mut self, bytes: &[u8], cx: &mut Context<'_>) -> Read<Value> {
        let class = self.class;
        let read = __codec::inspect(class, &mut self.reading, bytes, &mut self.nested.with(cx));
        if self.may_have_hidden()
            && let Some(value) = self.convert_hidden(read.as_ref(), bytes, cx)?
        {
            let bytes = __codec::write_described(&value, cx.limits)?;
            let (reading, mut upgrade) = self.for_converted(cx);
            return Ok(__codec::inspect(class, reading, &bytes, &mut upgrade)?.value);
        }
        Ok(read?.value)
    }

    /// What reads a record in which every class has been converted.
    pub(crate) fn for_converted<'a, 'c>(
        &'a mut self,
        cx: &'a mut Context<'c>,
    ) -> (&'a mut Reading, Upgrades<'a, 'c>) {
        let plain = || Reading::new(Excerpt::DESCRIBED, self.class, cx.limits, &|_| None);
        (self.hidden.converted.get_or_insert_with(plain), self.nested.with(cx))
    }

    /// Fails if reinterpretation has copied a hidden class that a migration should have converted.
    pub(crate) fn refuse_unconverted<T: SaveData>(
        &mut self,
        value: &T,
        bytes: &[u8],
        cx: &mut Context<'_>,
    ) -> Read<()> {
        if self.hidden.candidates.is_empty() || !self.may_hold_candidate(value, cx)? {
            return Ok(());
        }
        let stored = self.nested.form.to_value(bytes, cx.limits)?;
        let contents = __codec::contents_of(value, cx.limits)?;
        let jobs = Survey::new(self, &stored, &contents).of_reinterpreted().jobs(cx)?;
        for Job { sighting, from, .. } in jobs.into_iter().filter(|job| job.sighting.is_hidden) {
            let way = cx.shared.graph.way_with_gaps(&from, &sighting.class.into());
            if way.iter().any(Option::is_some) {
                return Err(place::locate(
                    advice::not_reinterpretable(&from, self.class),
                    sighting,
                ));
            }
        }
        Ok(())
    }

    /// Whether only trait objects hide anything in a value that was just read, and they hold no
    /// candidate. A large world with a few trait objects then need not be copied into a `Value`.
    fn hides_no_candidate<T: SaveData>(&self, value: &T) -> Read<bool> {
        if self.hidden.has_wrapper {
            return Ok(false);
        }
        let Some(classes) = self.reading.classes_behind_tags(value)? else { return Ok(false) };
        Ok(classes.into_iter().all(|class| self.hidden.candidate(class).is_none()))
    }

    /// A listed class may be there even if the value shows none: under `untagged`, an old value
    /// that no longer fits its own variant can be taken by a later one.
    fn may_hold_candidate<T: SaveData>(&self, value: &T, cx: &Context<'_>) -> Read<bool> {
        if self.hidden.candidates.iter().any(|candidate| candidate.is_listed) {
            return Ok(true);
        }
        let classes = __codec::classes_in(value, cx.limits)?;
        Ok(classes.into_iter().any(|class| self.hidden.candidate(class).is_some()))
    }

    /// The stored value with all of its classes converted, or `None` if none that is hidden needs
    /// it. `read` is what the reader made of it.
    fn convert_hidden(
        &mut self,
        read: Result<&Contents, &DataError>,
        bytes: &[u8],
        cx: &mut Context<'_>,
    ) -> Read<Option<Value>> {
        if read.is_err_and(|error| !error.kind().is_mismatch()) {
            return Ok(None);
        }
        let mut stored = self.nested.form.to_value(bytes, cx.limits)?;
        let guessed = guess::contents(self, &stored, read.is_err(), cx);
        let Some(contents) = guessed.as_ref().or(read.ok()) else {
            return self.explain_failure(read.err(), cx);
        };
        let mut jobs = Survey::new(self, &stored, contents).jobs(cx)?;
        if !jobs.iter().any(|job| job.sighting.is_hidden) {
            return Ok(None);
        }
        // Replacing the fields of a flattened class moves its neighbours, so what lies inside
        // those is replaced first.
        jobs.sort_by_key(|job| std::cmp::Reverse(job.sighting.route.len()));
        let mut results = Vec::new();
        for Job { sighting, from, part } in jobs {
            let class = sighting.class;
            let new = self.convert(class, &from, part.value.clone(), cx);
            let new = new.map_err(|error| place::locate(error, sighting))?;
            results.push((sighting, from, digest(&new)));
            if part.replace(&mut stored, new).is_none() {
                return Err(place::locate(advice::clash(class), sighting));
            }
        }
        let last = __codec::contents_as(self.class, &stored, cx.limits)?;
        let mut arrived = HashSet::default();
        note_arrivals(&last.value, &last.sightings, &mut arrived);
        for (sighting, from, result) in results {
            if !arrived.contains(&(sighting.class.type_id(), result)) {
                return Err(place::locate(advice::out_of_reach(&from, self.class), sighting));
            }
        }
        Ok(Some(stored))
    }

    /// The likeliest reason why a record cannot be read is an old class with no migration.
    fn explain_failure(&self, error: Option<&DataError>, cx: &Context<'_>) -> Read<Option<Value>> {
        let graph = &cx.shared.graph;
        let Some(error) = error.filter(|error| !error.has_own_fix()) else { return Ok(None) };
        let is_newest = |class: Class| !survey::has_newer_version(class, graph);
        let mut old =
            self.hidden.candidates.iter().filter(|it| it.is_listed && is_newest(it.class));
        let Some(Candidate { class, stored, .. }) = old.find(|it| it.stored != self.hidden.holder)
        else {
            return Ok(None);
        };
        if graph.way(stored, &(*class).into()).is_none() {
            return Err(advice::no_way(graph, stored, *class, &Excerpt::DESCRIBED));
        }
        Err(error.clone().with_fix(advice::perhaps_out_of_reach(stored, self.class)))
    }

    fn plan_for(&mut self, class: Class, from: &Key, cx: &Context<'_>) -> Read<&mut Plan> {
        Ok(match self.hidden.plans.entry((from.clone(), class.type_id())) {
            Entry::Occupied(plan) => plan.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(self.nested.plan_from(from, class, cx)?),
        })
    }

    /// Makes `class` of a value that was stored as `from`.
    fn convert(
        &mut self,
        class: Class,
        from: &Key,
        value: Value,
        cx: &mut Context<'_>,
    ) -> Read<Value> {
        let plan = self.plan_for(class, from, cx)?;
        plan.refuse_gap()?;
        cx.log.add_plan(&plan.changes);
        let converted = plan.run(Flow::Value(value), cx, |end, flow, cx| {
            let bytes = flow.into_bytes(cx.limits)?;
            end.settle(&bytes, cx)
        });
        converted.map_err(|error| advice::for_steps(error, plan))
    }

    /// The same for a value that may be something else. It leaves nothing in the report.
    fn try_to_convert(
        &mut self,
        class: Class,
        from: &Key,
        value: Value,
        cx: &mut Context<'_>,
    ) -> Option<Value> {
        on_trial(cx, |cx| self.convert(class, from, value, cx))
    }
}

/// Runs migrations on a value that may not be theirs, so that a failure only means that it is not.
/// Nothing is reinterpreted, since any value would then do.
fn on_trial<R>(cx: &mut Context<'_>, work: impl FnOnce(&mut Context<'_>) -> Read<R>) -> Option<R> {
    let mark = cx.log.mark();
    let mut trial = Context {
        shared: cx.shared,
        reinterpret: false,
        is_trial: true,
        limits: cx.limits,
        log: cx.log,
    };
    let result = panics::catch(|| work(&mut trial));
    cx.log.undo(mark);
    result.ok()?.ok()
}

/// The type that the first migration from `from` to `class` takes, if it is a typed one.
fn old_type(from: &Key, class: Class, cx: &Context<'_>) -> Option<Class> {
    match cx.shared.graph.way(from, &class.into())?.first()?.as_ref()?.body {
        Body::Typed { old, .. } => Some(old),
        _ => None,
    }
}

fn note_arrivals(value: &Value, sightings: &[Sighting], arrived: &mut HashSet<(TypeId, u64)>) {
    for sighting in sightings {
        if let Location::Found(part) = place::find(value, value, sighting, None) {
            arrived.insert((sighting.class.type_id(), digest(&part.value)));
        }
        note_arrivals(value, &sighting.inside, arrived);
    }
}
