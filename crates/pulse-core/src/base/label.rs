//! What a `Saveable` says that its object is: its kind, its tags and the model that it chooses.
//!
//! A record may have another label than its object because of play, or because of a patch. Only the
//! first is to be undone or redone by a load. So once play has changed a label, the object and its
//! records also remember the one that it was made with.

use pulse_format::{ClassName, Kind, Placement, SaveId};

/// A digest of a label, in the form in which a record lists it among its known parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Label(ClassName);

impl Label {
    const PREFIX: &str = "pulse.label:";

    pub(crate) fn of(placement: &Placement) -> Self {
        let mut digest = SaveId::from_name("pulse.Label")
            .child(placement.kind.as_ref().map_or("", Kind::as_str))
            .child(placement.model.as_ref().map_or("", ClassName::as_str));
        for tag in &placement.tags {
            digest = digest.child(tag.as_str());
        }
        Self(format!("{}{digest}", Self::PREFIX).into())
    }

    /// The label that the object of a record was made with, if play has changed it.
    pub(crate) fn listed_in(known_parts: &[ClassName]) -> Option<Self> {
        known_parts.iter().find(|entry| Self::is_entry(entry)).cloned().map(Self)
    }

    pub(crate) fn is_entry(entry: &ClassName) -> bool {
        entry.as_str().starts_with(Self::PREFIX)
    }

    pub(crate) fn to_entry(&self) -> ClassName {
        self.0.clone()
    }

    #[inline]
    pub(crate) fn is_shared(one: &Placement, other: &Placement) -> bool {
        one.kind == other.kind && one.tags == other.tags && one.model == other.model
    }
}
