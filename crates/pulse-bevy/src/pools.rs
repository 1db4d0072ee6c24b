//! Running a manager's work on Bevy's task pools, so that the game has no threads beside those.

use bevy_tasks::{AsyncComputeTaskPool, ComputeTaskPool, TaskPool};
use pulse_core::{Cores, SharedThreads, Task, Worker};

/// In an app whose pools have no threads, the work would run in a frame. It then goes to Pulse's own.
pub(crate) struct Pools;

const HAS_THREADS: bool = bevy_tasks::cfg::multi_threaded!();

fn for_tasks() -> Option<&'static TaskPool> {
    AsyncComputeTaskPool::try_get().filter(|_| HAS_THREADS).map(|pool| &**pool)
}

/// The pool that runs systems, which is idle while an exclusive one blocks.
fn for_systems() -> Option<&'static TaskPool> {
    ComputeTaskPool::try_get().filter(|_| HAS_THREADS).map(|pool| &**pool)
}

impl Worker for Pools {
    fn start(&self, task: Task) {
        match for_tasks() {
            Some(pool) => pool.spawn(async move { task.run() }).detach(),
            None => SharedThreads.start(task),
        }
    }

    fn cores_for_tasks(&self) -> Cores {
        match for_tasks() {
            Some(pool) if pool.thread_num() > 1 => Cores::new(|work| share(for_tasks(), work)),
            Some(_) => Cores::ONE,
            None => SharedThreads.cores_for_tasks(),
        }
    }

    fn cores_while_blocking(&self) -> Cores {
        match for_systems() {
            Some(_) => Cores::new(|work| share(for_systems(), work)),
            None => SharedThreads.cores_while_blocking(),
        }
    }
}

fn share(pool: Option<&TaskPool>, work: &(dyn Fn() + Sync)) {
    let Some(pool) = pool else { return };
    // The calling thread takes no other task of the pool meanwhile, which could be a long one.
    pool.scope_with_executor(false, None, |scope| {
        for _ in 0..pool.thread_num() {
            scope.spawn(async move { work() });
        }
        work();
    });
}
