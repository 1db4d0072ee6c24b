//! What runs work off the game thread.

use std::collections::VecDeque;
use std::fmt;
use std::panic::resume_unwind;
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use pulse_format::Cores;
use pulse_store::page::IS_BROWSER;

use super::event_loop;
use super::job::{Runnable, lock};

/// Runs the manager's checking, compressing, reading and writing away from the game thread. By
/// default, all managers share a few threads. A closure is a worker:
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// // Each task at once, inside `tick`, as a test may want it.
/// let manager = SaveManager::<Hecs>::builder().worker(pulse_core::Task::run).build()?;
/// // With no threads: the manager does as many steps of each task as fit a tick.
/// let manager = SaveManager::<Hecs>::builder().worker(drop).build()?;
/// # Ok::<(), SaveError>(())
/// ```
pub trait Worker: Send + Sync + 'static {
    /// Sees to it that the task is run. The manager runs it itself if it is dropped, or if a
    /// blocking call needs it before it has started.
    fn start(&self, task: Task);

    /// The cores over which a task may spread the work on a large save.
    fn cores_for_tasks(&self) -> Cores {
        Cores::ONE
    }

    /// The same for a blocking call, in which the game stands still.
    fn cores_while_blocking(&self) -> Cores {
        Cores::ONE
    }
}

impl<F: Fn(Task) + Send + Sync + 'static> Worker for F {
    fn start(&self, task: Task) {
        self(task);
    }
}

/// A piece of work for a [`Worker`]. It may block on the disk, and it never panics.
pub struct Task(pub(super) Arc<dyn Runnable>);

impl Task {
    /// Does the work. From a storage that cannot block, it leaves the rest to the manager's ticks.
    pub fn run(self) {
        self.0.run_until(&mut || false);
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}

/// The default worker. Its threads belong to the process, start when there is work for them, and
/// end when there has been none for a while.
///
/// A browser has no threads. There it runs tasks between the frames, a frame budget at a time.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedThreads;

struct Queue {
    tasks: VecDeque<Task>,
    threads: usize,
    idle_threads: usize,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { tasks: VecDeque::new(), threads: 0, idle_threads: 0 });
static TASK_ADDED: Condvar = Condvar::new();

impl SharedThreads {
    /// More than most machines need for the computing, since a task also waits for the disk.
    const MOST: usize = 4;
    const LONGEST_WAIT: Duration = Duration::from_secs(10);

    fn serve() {
        let mut queue = lock(&QUEUE);
        loop {
            if let Some(task) = queue.tasks.pop_front() {
                drop(queue);
                task.run();
                queue = lock(&QUEUE);
                continue;
            }
            queue.idle_threads += 1;
            let waited = TASK_ADDED.wait_timeout(queue, Self::LONGEST_WAIT);
            let (woken, wait) = waited.unwrap_or_else(PoisonError::into_inner);
            queue = woken;
            queue.idle_threads -= 1;
            if wait.timed_out() && queue.tasks.is_empty() {
                queue.threads -= 1;
                return;
            }
        }
    }
}

impl Worker for SharedThreads {
    fn start(&self, task: Task) {
        if IS_BROWSER {
            return event_loop::start(task);
        }
        let mut queue = lock(&QUEUE);
        if queue.tasks.len() >= queue.idle_threads && queue.threads < Self::MOST {
            let thread = std::thread::Builder::new().name("pulse".into()).spawn(Self::serve);
            queue.threads += usize::from(thread.is_ok());
        }
        // If there is no thread to be had, the task is dropped and so comes back to the manager.
        if queue.threads > 0 {
            queue.tasks.push_back(task);
            TASK_ADDED.notify_one();
        }
    }

    /// One is left to the game.
    fn cores_for_tasks(&self) -> Cores {
        if *CORES > 2 { Cores::new(|work| share(*CORES - 1, work)) } else { Cores::ONE }
    }

    fn cores_while_blocking(&self) -> Cores {
        if *CORES > 1 { Cores::new(|work| share(*CORES, work)) } else { Cores::ONE }
    }
}

/// More than this many would only wait for the one thread that puts a file in order.
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));

/// Calls `work` on this many threads, of which this is one.
fn share(threads: usize, work: &(dyn Fn() + Sync)) {
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().name("pulse".into()).spawn_scoped(scope, work);
        let helpers = Vec::from_iter((1..threads).flat_map(start));
        work();
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
    });
}
