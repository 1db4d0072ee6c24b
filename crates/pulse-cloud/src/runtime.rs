//! The tokio runtime that all requests run on.

use std::io;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

/// It is Pulse's own even in a tokio program. A blocking call on the program's runtime would otherwise
/// hold up the very thread that has to carry its request out.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    // A few are enough, since they only wait for the network and do its encryption.
    const MAX_THREADS: usize = 4;
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("pulse-cloud")
        .enable_all()
        .build()
});

/// Runs some requests to their end, even if this future is dropped.
pub(crate) async fn run<T: Send + 'static>(
    requests: impl Future<Output = io::Result<T>> + Send + 'static,
) -> io::Result<T> {
    let runtime = RUNTIME.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
    // `object_store` logs what its HTTP client says, which can have a signed address in it.
    let task = runtime.spawn(requests.with_subscriber(NoSubscriber::new()));
    // Within a tokio task, only so many results are handed out before that task has to yield. One
    // that makes a blocking call never does, and would wait for good.
    let result = tokio::task::coop::unconstrained(task).await;
    result.unwrap_or_else(|_| Err(io::Error::other("the client of the bucket has panicked")))
}
