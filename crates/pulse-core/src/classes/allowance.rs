//! The memory that the values of one load may take together.
//!
//! A reader holds each record to the limit by itself, and a save can have millions of records.

use std::sync::{Mutex, PoisonError};

use pulse_format::__codec::{Meter, Shortage, take_largest_value};
use pulse_format::{DataError, Limits};

/// Several threads may share an allowance, so each adds up this much before it takes the lock.
const BATCH: usize = 1 << 16;

pub(crate) struct Allowance {
    limits: Limits,
    /// The count so far, or why nothing more may be decoded.
    meter: Mutex<Result<Meter, Shortage>>,
}

impl Allowance {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, meter: Mutex::new(Ok(Meter::new(&limits))) }
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Counts the list that some records are decoded into, and starts to count what they own.
    pub(super) fn open_tab(&self, bytes: usize) -> Result<Tab<'_>, DataError> {
        self.charge(bytes)?;
        take_largest_value();
        Ok(Tab { allowance: self, owed: 0 })
    }

    fn charge(&self, bytes: usize) -> Result<(), Shortage> {
        let mut meter = self.meter.lock().unwrap_or_else(PoisonError::into_inner);
        let charged = meter.as_mut().map_err(|shortage| *shortage)?.charge(bytes);
        charged.inspect_err(|shortage| *meter = Err(*shortage))
    }
}

/// What one thread has decoded, and not yet counted.
pub(super) struct Tab<'a> {
    allowance: &'a Allowance,
    owed: usize,
}

impl Tab<'_> {
    /// Decodes one record, unless those before it have used the allowance up.
    #[inline(always)]
    pub(super) fn count<T>(
        &mut self,
        decode: impl FnOnce() -> Result<T, DataError>,
    ) -> Result<T, DataError> {
        if self.owed >= BATCH {
            self.allowance.charge(self.owed)?;
            self.owed = 0;
        }
        let decoded = decode();
        self.owed = self.owed.saturating_add(take_largest_value());
        decoded
    }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        // These values have been made, so a shortage is for the next tab to meet.
        let _ = self.allowance.charge(self.owed);
    }
}
