//! Time: where it comes from, and how much of it the game has been running for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use pulse_store::__platform::{Instant, date};

/// The manager's source of real time, for timeouts, frame budgets and reports.
pub trait Clock: Send + Sync + 'static {
    /// The time since some fixed moment. It never goes back.
    fn now(&self) -> Duration;

    /// The date, which reports give as their start.
    fn date(&self) -> SystemTime {
        date()
    }
}

pub(crate) struct SystemClock(Instant);

impl SystemClock {
    pub(crate) fn new() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}

/// A clock for tests, which moves only when told to. Its clones move with it.
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<AtomicU64>);

impl ManualClock {
    /// A clock that stands at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves it on.
    pub fn advance(&self, by: Duration) {
        self.0.fetch_add(by.as_nanos() as u64, Ordering::Relaxed);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }

    fn date(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.now()
    }
}

/// No frame takes this long, so a longer gap between ticks was the machine's sleep or a debugger.
/// Whether `Instant` counts sleep differs between platforms, so it cannot be asked.
const LONGEST_FRAME: Duration = Duration::from_secs(120);

/// A clock, and the time that the game has been running by it.
pub(crate) struct Time {
    clock: Arc<dyn Clock>,
    awake: Duration,
    last_tick: Duration,
}

impl Time {
    pub(crate) fn new(clock: Arc<dyn Clock>) -> Self {
        Self { awake: Duration::ZERO, last_tick: clock.now(), clock }
    }

    pub(crate) fn tick(&mut self) {
        let gap = lap(&*self.clock, &mut self.last_tick);
        if gap <= LONGEST_FRAME {
            self.awake += gap;
        }
    }

    pub(crate) fn awake(&self) -> Duration {
        self.awake
    }

    pub(crate) fn date(&self) -> SystemTime {
        self.clock.date()
    }

    pub(crate) fn stopwatch(&self) -> Stopwatch {
        Stopwatch { last: self.clock.now(), clock: self.clock.clone() }
    }
}

fn lap(clock: &dyn Clock, last: &mut Duration) -> Duration {
    let now = clock.now();
    now.saturating_sub(std::mem::replace(last, now))
}

pub(crate) struct Stopwatch {
    clock: Arc<dyn Clock>,
    last: Duration,
}

impl Stopwatch {
    /// The time since the last lap.
    pub(crate) fn elapsed(&self) -> Duration {
        self.clock.now().saturating_sub(self.last)
    }

    /// The time since it was made, or since the last call.
    pub(crate) fn lap(&mut self) -> Duration {
        lap(&*self.clock, &mut self.last)
    }
}
