//! What a `Saveable` says that its object is: its kind, its tags and the model that it chooses.
//!
//! A record may have another label than its object because of play, or because of a patch. Only the
//! first is to be undone or redone by a load. So once play has changed a label, the object and its
//! records also remember the one that it was made with.

use std::sync::Arc;

use pulse_format::{ClassName, Placement};
use pulse_migrate::__private::{LABEL, label_entry};
use pulse_migrate::Migrator;

#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// A digest, in the form in which a record lists it among its known parts.
    entry: ClassName,
    /// What that was made from, unless it comes from a record.
    placement: Option<Arc<Placement>>,
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.entry == other.entry
    }
}

impl Label {
    pub(crate) fn of(placement: &Arc<Placement>) -> Self {
        Self { entry: label_entry(placement), placement: Some(placement.clone()) }
    }

    /// The label that the object of a record was made with, if play has changed it.
    pub(crate) fn listed_in(known_parts: &[ClassName]) -> Option<Self> {
        let entry = known_parts.iter().find(|entry| Self::is_entry(entry))?;
        Some(Self { entry: entry.clone(), placement: None })
    }

    pub(crate) fn is_entry(entry: &ClassName) -> bool {
        entry.as_str().starts_with(LABEL)
    }

    pub(crate) fn to_entry(&self) -> ClassName {
        self.entry.clone()
    }

    pub(crate) fn placement(&self) -> Option<&Placement> {
        self.placement.as_deref()
    }

    /// Whether two labels are the same, but for the redirects and discards since one was recorded.
    pub(crate) fn matches(&self, other: &Self, migrator: &Migrator) -> bool {
        match (&self.placement, &other.placement) {
            _ if self == other => true,
            (Some(placement), None) => migrator.was_labelled(placement, &other.entry),
            (None, Some(placement)) => migrator.was_labelled(placement, &self.entry),
            _ => false,
        }
    }

    #[inline]
    pub(crate) fn is_shared(one: &Placement, other: &Placement) -> bool {
        one.kind == other.kind && one.tags == other.tags && one.model == other.model
    }
}
