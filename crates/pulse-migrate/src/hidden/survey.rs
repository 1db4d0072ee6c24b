//! Decides for each class in a record whether it is to be migrated, and from which version.

use pulse_format::__codec::{self, Contents, Sighting, digest};
use pulse_format::{Class, Value};

use super::place::{self, Location, Part};
use super::{Candidate, old_type};
use crate::advice;
use crate::graph::{Graph, Key};
use crate::migration::Body;
use crate::plan::{Context, Intake, Read};

/// One stored value to convert.
pub(super) struct Job<'a> {
    pub(super) sighting: &'a Sighting,
    pub(super) from: Key,
    pub(super) part: Part,
}

pub(super) struct Survey<'i, 'a> {
    intake: &'i mut Intake,
    stored: &'i Value,
    contents: &'a Contents,
    is_reinterpreted: bool,
    jobs: Vec<Job<'a>>,
    /// A class that the reader could convert, but whose place in the record is not known.
    unlocated: Option<(&'a Sighting, Key)>,
}

impl<'i, 'a> Survey<'i, 'a> {
    pub(super) fn new(intake: &'i mut Intake, stored: &'i Value, contents: &'a Contents) -> Self {
        Self {
            intake,
            stored,
            contents,
            is_reinterpreted: false,
            jobs: Vec::new(),
            unlocated: None,
        }
    }

    pub(super) fn of_reinterpreted(self) -> Self {
        Self { is_reinterpreted: true, ..self }
    }

    pub(super) fn jobs(mut self, cx: &mut Context<'_>) -> Read<Vec<Job<'a>>> {
        let holder = self.intake.hidden.holder.clone();
        self.visit(&self.contents.sightings, &holder, cx)?;
        // Once a hidden class needs converting, the record is read again with no conversions by the
        // reader. So the visible classes have to be converted here too, and their places be known.
        let is_needed = !self.is_reinterpreted && self.jobs.iter().any(|it| it.sighting.is_hidden);
        match self.unlocated {
            Some((sighting, from)) if is_needed => {
                Err(place::locate(advice::out_of_reach(&from, self.intake.class), sighting))
            }
            _ => Ok(self.jobs),
        }
    }

    fn visit(&mut self, sightings: &'a [Sighting], holder: &Key, cx: &mut Context<'_>) -> Read<()> {
        for sighting in sightings {
            let class = sighting.class;
            let looks_inside = match self.intake.hidden.candidate(class).cloned() {
                None => true,
                Some(candidate) if sighting.is_hidden => self
                    .hidden(sighting, &candidate, holder, cx)
                    .map_err(|error| place::locate(error, sighting))?,
                Some(candidate) => self.visible(sighting, candidate.stored, cx),
            };
            if looks_inside {
                self.visit(&sighting.inside, &class.into(), cx)?;
            }
        }
        Ok(())
    }

    fn find(&self, value: &Value, sighting: &Sighting, from: &Key, cx: &Context<'_>) -> Location {
        place::find(value, &self.contents.value, sighting, old_type(from, sighting.class, cx))
    }

    /// Says whether the classes inside it are still to be dealt with.
    fn visible(&mut self, sighting: &'a Sighting, from: Key, cx: &Context<'_>) -> bool {
        if self.is_reinterpreted {
            // A typed migration has read its old type in full, with all that is hidden in it.
            return old_type(&from, sighting.class, cx).is_none();
        }
        match self.find(self.stored, sighting, &from, cx) {
            Location::Found(part) => self.jobs.push(Job { sighting, from, part }),
            Location::Absent => {}
            Location::Unknown => self.unlocated = Some((sighting, from)),
        }
        false
    }

    /// Says whether the classes inside it are still to be dealt with.
    fn hidden(
        &mut self,
        sighting: &'a Sighting,
        candidate: &Candidate,
        holder: &Key,
        cx: &mut Context<'_>,
    ) -> Read<bool> {
        let class = sighting.class;
        let mut from = candidate.stored.clone();
        if !candidate.is_listed {
            let versions = self.possible_versions(class, holder, cx);
            match self.unlisted(sighting, &versions, cx)? {
                Some(version) => from = version,
                None => return Ok(true),
            }
        }
        let part = match self.find(self.stored, sighting, &from, cx) {
            Location::Found(part) => part,
            Location::Absent => return Ok(false),
            Location::Unknown => return Err(advice::out_of_reach(&from, self.intake.class)),
        };
        if self.is_converted_by_holder(sighting, &part, &from, cx) {
            return Ok(false);
        }
        if !sighting.is_certain {
            let converted = self.intake.try_to_convert(class, &from, part.value.clone(), cx);
            if converted.is_some_and(|converted| digest(&converted) == digest(&part.value)) {
                return Ok(false);
            }
            cx.shared.graph.refuse_newer(&from, Some(&class.into()))?;
            return Err(advice::only_suspected(class, &from));
        }
        self.jobs.push(Job { sighting, from, part });
        Ok(false)
    }

    /// An untyped migration of the holder that changes a hidden class has converted it. To run the
    /// class's own migration as well would convert it twice.
    fn is_converted_by_holder(
        &self,
        sighting: &Sighting,
        part: &Part,
        from: &Key,
        cx: &Context<'_>,
    ) -> bool {
        let Some(before) = &self.intake.hidden.before_edits else { return false };
        let is_same_place = |old: &Part| old.positions == part.positions;
        match self.find(before, sighting, from, cx) {
            Location::Found(old) if old.value == part.value => false,
            Location::Found(old) if is_same_place(&old) && old.shared == part.shared => true,
            // It may only have been moved.
            _ => !place::is_in(before, part),
        }
    }

    /// The versions that a hidden class can have in a record that does not list it.
    fn possible_versions(&self, class: Class, holder: &Key, cx: &Context<'_>) -> Vec<Key> {
        let graph = &cx.shared.graph;
        let today = graph.current(&class.into());
        let mut versions = graph.versions_leading_to(&today);
        versions.push(today.clone());

        // A holder that was raised together with the class says so in its typed migration, whose
        // old type still has the old version.
        let mut outgrown = 0;
        for step in graph.migrations_leading_to(holder) {
            let Body::Typed { old, .. } = step.body else { continue };
            for held in __codec::classes_in_fields(old) {
                let Key(name, version) = graph.current(&held.into());
                if name == today.0 && version < today.1 {
                    outgrown = outgrown.max(version);
                }
            }
        }
        versions.retain(|key| key.1 > outgrown);

        if let Some(assumed) = __codec::assumed_version(class).filter(|it| *it > outgrown) {
            return vec![Key(today.0, assumed)];
        }
        // An old type that is kept for a migration names the versions that were saved in it.
        let is_kept_for_a_migration = graph.reach(&self.intake.class.into()).len() > 1;
        if is_kept_for_a_migration && has_newer_version(class, graph) {
            return vec![today];
        }
        versions
    }

    /// Which of the `versions` the stored value has, or `None` if it can be read as it is.
    fn unlisted(
        &mut self,
        sighting: &Sighting,
        versions: &[Key],
        cx: &mut Context<'_>,
    ) -> Read<Option<Key>> {
        let class = sighting.class;
        let unless_today = |key: &Key| (key.1 != class.version()).then(|| key.clone());
        if let [only] = versions {
            return Ok(unless_today(only));
        }
        let mut outcomes: Vec<(&Key, u64)> = Vec::new();
        for version in versions.iter().rev() {
            let part = match self.find(self.stored, sighting, version, cx) {
                Location::Found(part) => part,
                Location::Absent => return Ok(None),
                Location::Unknown => return Err(advice::version_unknown(class, versions)),
            };
            if self.is_converted_by_holder(sighting, &part, version, cx) {
                return Ok(None);
            }
            // A flattened struct with none of its fields here was not saved here.
            let is_empty = part.shared.as_ref().is_some_and(Vec::is_empty);
            let converted = self.intake.try_to_convert(class, version, part.value, cx);
            if let Some(converted) = converted
                && !is_empty
            {
                outcomes.push((version, digest(&converted)));
            }
        }
        let Some((newest, result)) = outcomes.first() else {
            // No version takes it, which the oldest one's migration is left to explain.
            return Ok(versions.first().and_then(unless_today));
        };
        if outcomes.iter().all(|(_, other)| other == result) {
            return Ok(unless_today(newest));
        }
        let fitting = Vec::from_iter(outcomes.iter().rev().map(|(key, _)| (*key).clone()));
        Err(if sighting.is_certain {
            advice::version_unknown(class, &fitting)
        } else {
            advice::only_suspected(class, &fitting[0])
        })
    }
}

pub(super) fn has_newer_version(class: Class, graph: &Graph) -> bool {
    let next = Key(class.name().into(), class.version().saturating_add(1));
    graph.refuse_newer(&next, None).is_ok()
}
