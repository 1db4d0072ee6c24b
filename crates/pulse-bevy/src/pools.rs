//! Running a manager's work on Bevy's task pools, so that the game has no threads beside those.

use bevy_tasks::{AsyncComputeTaskPool, ComputeTaskPool, IoTaskPool, TaskPool};
use pulse_core::{Cores, SharedThreads, Task, Worker};

/// In an app whose pools have no threads, the work would run in a frame. It then goes to Pulse's own.
///
/// A thread that waits for its helpers runs other tasks of their pool meanwhile. It may hold the lock
/// of a folder, so tasks, which take such locks, never go to a pool that helps.
pub(crate) struct Pools;

fn with_threads<P: std::ops::Deref<Target = TaskPool>>(
    pool: Option<&'static P>,
) -> Option<&'static TaskPool> {
    pool.filter(|_| bevy_tasks::cfg::multi_threaded!()).map(|pool| &**pool)
}

impl Worker for Pools {
    fn start(&self, task: Task) {
        match with_threads(IoTaskPool::try_get()) {
            Some(pool) => pool.spawn(async move { task.run() }).detach(),
            None => SharedThreads.start(task),
        }
    }

    fn cores_for_tasks(&self) -> Cores {
        match with_threads(AsyncComputeTaskPool::try_get()) {
            Some(_) => Cores::new(|work| share(AsyncComputeTaskPool::get(), work)),
            None => SharedThreads.cores_for_tasks(),
        }
    }

    /// The pool that runs systems is idle while an exclusive one blocks.
    fn cores_while_blocking(&self) -> Cores {
        match with_threads(ComputeTaskPool::try_get()) {
            Some(_) => Cores::new(|work| share(ComputeTaskPool::get(), work)),
            None => SharedThreads.cores_while_blocking(),
        }
    }
}

fn share(pool: &TaskPool, work: &(dyn Fn() + Sync)) {
    pool.scope(|scope| {
        for _ in 0..pool.thread_num() {
            scope.spawn(async move { work() });
        }
        work();
    });
}
