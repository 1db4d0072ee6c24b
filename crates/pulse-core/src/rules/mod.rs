//! The decisions, as pure functions of plain facts. They know no world, record or host, so their
//! tests go through every case.

mod decide;
mod departure;
mod twins;

pub(crate) use decide::{
    Action, Age, Case, Decision, Fit, Flaw, Level, LiveObject, Pass, Role, Saved, Seen, decide,
};
pub(crate) use departure::{Departure, Fate, Leaver, Surroundings, fate_of};
pub(crate) use twins::{Twins, Verdict, judge_twins};
