//! Measures time and heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};
use std::time::Instant;

use cpu_time::ProcessTime;

use crate::Result;

static COUNTING: AtomicBool = AtomicBool::new(false);
/// Bytes in use, counted from where a [`Meter`] started.
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator. It counts only in rounds that are not timed, since counting is slow.
#[derive(Debug)]
pub struct CountingAllocator;

#[inline]
fn count(change: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every call goes to `System` with its arguments unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs `work` with every [`Meter`] counting the heap.
pub(crate) fn counting_heap<T>(work: impl FnOnce() -> T) -> T {
    COUNTING.store(true, Relaxed);
    let result = work();
    COUNTING.store(false, Relaxed);
    result
}

/// The bytes that `work` leaves on the heap, while that is [being counted](counting_heap).
pub(crate) fn kept_by(work: impl FnOnce() -> Result) -> Result<f64> {
    let before = LIVE.load(Relaxed);
    work()?;
    Ok((LIVE.load(Relaxed) - before) as f64)
}

/// What a save or a load took.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    /// By the wall clock.
    pub(crate) seconds: f64,
    /// The seconds for which any thread has run, added up.
    pub(crate) cpu: f64,
    /// The most bytes in use at once, beyond those that the world keeps.
    pub(crate) heap: f64,
}

pub(crate) struct Meter(Instant, ProcessTime);

impl Meter {
    pub(crate) fn start() -> Self {
        LIVE.store(0, Relaxed);
        PEAK.store(0, Relaxed);
        Self(Instant::now(), ProcessTime::now())
    }

    /// Stops the clock, and then drops what is not the world's own, such as a manager's cache.
    pub(crate) fn stop<T>(self, not_the_worlds: T) -> Cost {
        let seconds = self.0.elapsed().as_secs_f64();
        let cpu = self.1.elapsed().as_secs_f64();
        drop(not_the_worlds);
        Cost { seconds, cpu, heap: (PEAK.load(Relaxed) - LIVE.load(Relaxed).max(0)) as f64 }
    }
}

/// The seconds that `work` takes by the wall clock.
pub(crate) fn timed(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The same for work that gives a value.
pub(crate) fn timing<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *seconds = start.elapsed().as_secs_f64();
    result
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    percentile(samples, 50)
}

/// The least sample that `percent` of them do not exceed. It is NaN if there are none.
pub(crate) fn percentile(samples: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    let rank = (samples.len() * percent).div_ceil(100);
    samples.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}
