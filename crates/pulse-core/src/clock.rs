//! Time: where it comes from, how much of it a model has waited, and how much a tick may take.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

/// The manager's source of real time, for timeouts, frame budgets and reports.
pub trait Clock: Send + Sync + 'static {
    /// The time since some fixed moment. It never goes back.
    fn now(&self) -> Duration;

    /// The date, which reports give as their start.
    fn date(&self) -> SystemTime {
        SystemTime::now()
    }
}

pub(crate) struct SystemClock(pub(crate) Instant);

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
    pub(crate) clock: Arc<dyn Clock>,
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
    /// The time since it was made, or since the last call.
    pub(crate) fn lap(&mut self) -> Duration {
        lap(&*self.clock, &mut self.last)
    }
}

/// The time that is left of one tick.
pub(crate) struct Budget {
    watch: Stopwatch,
    limit: Option<Duration>,
    left: Option<Duration>,
    /// Reading the clock costs as much as a small step of work, so it is read once in this many.
    stride: u32,
    steps: u32,
}

impl Budget {
    const CHECK_EVERY: Duration = Duration::from_micros(40);
    const LONGEST_STRIDE: u32 = 64;

    pub(crate) fn new(time: &Time, limit: Option<Duration>) -> Self {
        Self { watch: time.stopwatch(), limit, left: limit, stride: 1, steps: 0 }
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.limit.is_none()
    }

    /// Counts one step of work, and says whether to stop for this tick.
    #[inline]
    pub(crate) fn step(&mut self) -> bool {
        self.steps += u32::from(self.left.is_some());
        self.steps >= self.stride && self.check()
    }

    /// Says whether to stop before work of another sort, whose steps may be much slower.
    pub(crate) fn turn(&mut self) -> bool {
        let spent = self.check();
        self.stride = 1;
        spent
    }

    /// Says whether to stop before work that cannot be cut up, so that it gets a tick to itself.
    pub(crate) fn turn_to_whole(&mut self) -> bool {
        self.turn()
            || self.left.zip(self.limit).is_some_and(|(left, limit)| left < limit - limit / 4)
    }

    fn check(&mut self) -> bool {
        let Some(left) = &mut self.left else { return false };
        let passed = self.watch.lap();
        *left = left.saturating_sub(passed);
        self.steps = 0;
        self.stride = match passed < Self::CHECK_EVERY {
            true => (self.stride * 2).min(Self::LONGEST_STRIDE),
            false if passed < Self::CHECK_EVERY * 4 => self.stride,
            false => 1,
        };
        left.is_zero()
    }
}
