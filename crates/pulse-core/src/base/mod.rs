//! What every other module builds on: errors, the host, time and the worker.

mod budget;
mod clock;
mod error;
mod event_loop;
mod hook;
mod host;
mod job;
mod journal;
mod label;
mod line;
mod moves;
mod report;
mod saveable;
mod signal;
mod worker;

pub(crate) use budget::Budget;
pub use clock::{Clock, ManualClock};
pub(crate) use clock::{Stopwatch, SystemClock, Time};
pub(crate) use error::{Failures, contain};
pub use error::{SaveError, SaveErrorKind};
pub(crate) use hook::guard;
pub use hook::{Hook, ModelError, ModelResult, Step, Timeout};
pub use host::{Access, AccessMut, BuiltInFactory, Host, VisitHandles};
pub(crate) use job::{Job, JobOptions, contain_async, pause};
pub(crate) use journal::Cursor;
pub use journal::Journal;
pub(crate) use label::Label;
pub(crate) use line::Line;
pub(crate) use moves::take_moves;
pub(crate) use report::unused_report;
pub use saveable::Saveable;
pub(crate) use saveable::{is_at_home, needs_spawner, owner_of, root_id, saveable_of};
pub use worker::{SharedThreads, Task, Worker};
