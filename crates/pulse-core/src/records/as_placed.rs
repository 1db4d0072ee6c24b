//! The parts that follow the level: how it has made them, and which of them play has left alone.
//!
//! A save holds every part as usual, and lists those that were untouched among a record's known
//! parts. Before such a record is given to an object, they are replaced by what today's level has.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use pulse_format::{
    Class, ClassName, Limits, Payload, Record, Records, RecordsBuilder, Role, SaveId, Value,
};
use pulse_migrate::__private::{parse_untouched, untouched_entry};
use pulse_migrate::Migrator;

use super::in_row_order;
use crate::base::needs_spawner;

/// A class that follows the level.
#[derive(Clone, Debug)]
pub(crate) struct Followed {
    class: ClassName,
    entry: ClassName,
    /// Every other name that an earlier build may have saved it under.
    former: Vec<ClassName>,
    /// The parts of today with such a name, which are not this one although they lead to it.
    others: Vec<Class>,
    migrator: Migrator,
    /// Whether an object can be without it, which a host's actor model leaves to the level anyway.
    is_part: bool,
}

impl Followed {
    /// `parts` are all of today's.
    pub(crate) fn new(class: Class, parts: &[Class], migrator: &Migrator) -> Self {
        let mut former = migrator.names_leading_to(&class.name().into());
        former.retain(|name| name != class.name());
        let others = parts.iter().filter(|part| former.iter().any(|name| name == part.name()));
        Self {
            class: class.name().into(),
            entry: untouched_entry(class.name(), class.version()),
            others: others.copied().collect(),
            former,
            migrator: migrator.clone(),
            is_part: parts.contains(&class),
        }
    }

    pub(crate) fn class(&self) -> &ClassName {
        &self.class
    }

    pub(crate) fn is_actor_model(&self) -> bool {
        !self.is_part
    }

    /// Whether what was saved as this class and version is loaded as this one. The name alone does
    /// not tell, since a part that is split may leave its name to one half.
    fn comes_from(&self, class: &str, version: u32) -> bool {
        if self.class == *class {
            return true;
        }
        self.former.iter().any(|name| name == class)
            && !self.others.iter().any(|it| it.name() == class && it.version() == version)
            && self.migrator.leads_to(&class.into(), version).iter().any(|it| it.0 == self.class)
    }

    fn is_class_of(&self, payload: Payload<'_>) -> bool {
        self.comes_from(payload.layout().class().as_str(), payload.layout().version())
    }

    fn is_listed_by(&self, entry: &ClassName) -> bool {
        parse_untouched(entry).is_some_and(|(class, version)| self.comes_from(class, version))
    }

    fn find<'a>(&self, record: Record<'a>) -> Option<(Role, Payload<'a>)> {
        record.payloads().find(|(_, payload)| self.is_class_of(*payload))
    }

    fn is_untouched_in(&self, record: Record<'_>) -> bool {
        record.known_parts().iter().any(|entry| self.is_listed_by(entry))
    }

    /// Whether a record has it, untouched, beside a model.
    pub(crate) fn is_untouched_part_of(&self, record: Record<'_>) -> bool {
        self.is_untouched_in(record)
            && self.find(record).is_some_and(|(role, _)| role == Role::Part)
    }

    fn is_alike_in(&self, one: Record<'_>, other: Record<'_>, limits: &Limits) -> bool {
        match (self.find(one), self.find(other)) {
            (Some((_, one)), Some((_, other))) => {
                are_alike(one, other, limits)
                    || self.is_actor_model() && differ_only_in_place(one, other, limits)
            }
            (None, None) => true,
            _ => false,
        }
    }
}

fn are_alike(one: Payload<'_>, other: Payload<'_>, limits: &Limits) -> bool {
    if one.references() != other.references() {
        return false;
    }
    if one.layout() == other.layout() {
        return one.bytes() == other.bytes();
    }
    // A shape is noted from all the values of a column, so that of one value can differ.
    let class = |it: Payload<'_>| (it.layout().class().clone(), it.layout().version());
    class(one) == class(other)
        && one.to_value(limits).is_ok_and(|one| other.to_value(limits).is_ok_and(|it| it == one))
}

/// Whether two actors differ only in their place among their siblings. That shifts when an earlier sibling is
/// despawned, which must not count as a touch of all the later ones.
fn differ_only_in_place(one: Payload<'_>, other: Payload<'_>, limits: &Limits) -> bool {
    let without_place = |actor: Payload<'_>| {
        let mut value = actor.to_value(limits).ok()?;
        let Value::Variant(_, parent) = value.get_mut("parent")? else { return None };
        *parent.get_mut("place")? = Value::Unit;
        Some(value)
    };
    // Decoding is slow, and most actors that differ have moved. The place is their last field, and takes at
    // most five bytes.
    let before_place = one.bytes().len().min(other.bytes().len()).saturating_sub(5);
    let may_be_alike = one.layout() != other.layout()
        || one.bytes()[..before_place] == other.bytes()[..before_place];
    may_be_alike && without_place(one).is_some_and(|one| without_place(other) == Some(one))
}

/// How the level has last made each placed object. It outlasts loads, as those objects do.
#[derive(Default)]
pub(crate) struct AsPlaced(HashMap<SaveId, (Arc<Records>, u32)>);

impl AsPlaced {
    pub(crate) fn insert(&mut self, records: &Arc<Records>, row: u32) {
        if let Some(record) = records.at(row) {
            self.0.insert(record.id(), (records.clone(), row));
        }
    }

    pub(crate) fn contains(&self, id: SaveId) -> bool {
        self.0.contains_key(&id)
    }

    #[inline]
    pub(crate) fn remove(&mut self, id: SaveId) {
        if !self.0.is_empty() {
            self.0.remove(&id);
        }
    }

    /// That of an object which is still where its level has it.
    fn of(&self, record: Record<'_>) -> Option<Record<'_>> {
        let (records, row) = self.0.get(&record.id())?;
        records.at(*row).filter(|_| !record.is_destroyed() && !needs_spawner(record.placement()))
    }

    /// Has each new record list what in it is as the level has made it.
    pub(crate) fn list_untouched(
        &self,
        records: &mut Records,
        followed: &[Followed],
        limits: &Limits,
    ) {
        if self.0.is_empty() {
            return;
        }
        let mut groups = HashMap::<_, (Arc<[ClassName]>, Vec<u32>)>::default();
        for record in in_row_order(records) {
            let Some(placed) = self.of(record) else { continue };
            let are_untouched =
                followed.iter().map(|class| class.is_alike_in(record, placed, limits));
            let known = record.known_parts();
            let group = groups.entry((Arc::as_ptr(known).addr(), Vec::from_iter(are_untouched)));
            group.or_insert_with(|| (known.clone(), Vec::new())).1.push(record.row());
        }
        for ((_, are_untouched), (known, rows)) in groups {
            let mut list = BTreeSet::from_iter(known.iter().cloned());
            for (class, is_untouched) in followed.iter().zip(are_untouched) {
                if is_untouched {
                    list.insert(class.entry.clone());
                } else {
                    list.remove(&class.entry);
                }
            }
            records.set_known_parts(&rows, list.into_iter().collect());
        }
    }

    /// The record with today's level in the place of what was untouched, if that makes a difference.
    pub(crate) fn follow(
        &self,
        record: Record<'_>,
        followed: &[Followed],
        limits: &Limits,
    ) -> Option<Records> {
        let placed = self.of(record)?;
        let has_changed = |class: &&Followed| {
            class.is_untouched_in(record)
                && (class.is_part || class.find(record).and(class.find(placed)).is_some())
                && !class.is_alike_in(record, placed, limits)
        };
        let changed = Vec::from_iter(followed.iter().filter(has_changed));
        if changed.is_empty() {
            return None;
        }

        let mut table = RecordsBuilder::new();
        let row = table.add(record.id(), record.placement(), record.known_parts());
        for (role, payload) in record.payloads() {
            if !changed.iter().any(|class| class.is_class_of(payload)) {
                table.carry(row, role, payload);
            }
        }
        for class in changed {
            if let Some((_, payload)) = class.find(placed) {
                table.carry(row, class.find(record).map_or(Role::Part, |(role, _)| role), payload);
            }
        }
        table.finish().ok()
    }
}
