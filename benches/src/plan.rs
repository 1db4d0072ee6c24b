//! What a run is to measure.

use clap::ValueEnum;

/// A part of the benchmark that can run alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    /// Blocking saves and loads, against the floor and other libraries
    Race,
    /// The ticks of saves and loads that run over frames
    Stalls,
    /// Ticks with no save in them
    Frames,
    /// Entering and leaving a cell of a large world
    Streaming,
    /// The ticks of a load into a world that has played on
    Quickload,
    /// Sixty checkpoints, and the way back through them
    Checkpoints,
    /// A tile map and a height map, as two long lists of numbers
    Tiles,
    /// Five tasks, each at two sizes
    Growth,
    /// Listing a hundred slots
    Listing,
    /// A hundred swinging doors among many that stand still, and starting many lifts
    Mova,
    /// A game whose world is one struct, at 1 MB and at 100 MB
    OneStruct,
}

/// What to measure.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The size that the targets speak of. A tenth of it and ten times it are measured too.
    pub objects: usize,
    /// The number of timed rounds. What is very slow gets a third of them.
    pub rounds: usize,
    /// The workloads to run, in this order.
    pub workloads: Vec<Workload>,
    /// Keeps the race to the contestants whose name contains this, at one size: for a profiler.
    pub only: Option<String>,
}

impl Plan {
    /// The small, the middle and the large size.
    pub(crate) fn sizes(&self) -> [usize; 3] {
        [self.objects / 10, self.objects, self.objects * 10]
    }
}

impl Default for Plan {
    fn default() -> Self {
        let workloads = Workload::value_variants().to_vec();
        Self { objects: 100_000, rounds: 9, workloads, only: None }
    }
}
