//! The objects that have left the world, for the part adapters that keep state beside it.

use std::fmt;

use pulse_format::SaveId;

use crate::base::Host;

/// An object that has left the world, as [`PartAdapter::keep_up`](crate::PartAdapter::keep_up) is
/// told of it.
pub struct Departed<H: Host> {
    id: SaveId,
    object: H::Object,
    is_for_good: bool,
}

impl<H: Host> Departed<H> {
    pub(crate) fn new(id: SaveId, object: H::Object, is_for_good: bool) -> Self {
        Self { id, object, is_for_good }
    }

    /// Its id. Another object may have come under it since.
    pub fn id(&self) -> SaveId {
        self.id
    }

    /// The handle that it had. In a world that has been cleared, another object may have it now.
    pub fn object(&self) -> H::Object {
        self.object
    }

    /// Whether it was destroyed, so that nothing of its state is kept. Otherwise it may return.
    pub fn is_for_good(&self) -> bool {
        self.is_for_good
    }
}

impl<H: Host> fmt::Debug for Departed<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Departed")
            .field("id", &self.id)
            .field("object", &self.object)
            .field("is_for_good", &self.is_for_good)
            .finish()
    }
}
