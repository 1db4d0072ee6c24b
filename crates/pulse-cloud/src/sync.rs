//! [`CloudSync`]: a thread that syncs a game's slots whenever that is due.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use pulse_store::{Slots, Storage, StoreError};

use crate::lock;

/// How soon a save is noticed. Asking the slots touches no file.
const POLL: Duration = Duration::from_millis(200);

/// How often it looks for what other devices have saved.
const INTERVAL: Duration = Duration::from_secs(120);

/// After a failure it waits this long, and twice as long after each further one, up to the interval.
const FIRST_PAUSE: Duration = Duration::from_secs(2);

/// Keeps a game's slots and a bucket alike, on a thread of its own: at once, after each save or deletion,
/// and every two minutes. The game goes on saving to its disk, and never waits for the network.
///
/// Dropping it stops the thread once that has ended its present sync, and does not wait for that.
#[must_use = "syncing stops when this is dropped"]
pub struct CloudSync(Arc<Shared>);

/// How far the bucket is behind the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SyncStatus {
    /// A sync is running or due.
    Syncing,
    /// The bucket has all that has been saved here, and the device all that the bucket had at the last look.
    UpToDate,
    /// The last sync has failed, or left a file out. The saves are on the disk, and it tries again.
    Failed(StoreError),
}

struct Shared {
    slots: Slots,
    state: Mutex<State>,
    has_changed: Condvar,
}

/// The counts that make a sync due when they rise.
#[derive(Clone, Copy, PartialEq)]
struct Due {
    /// How often the game has asked for a sync.
    requests: u64,
    /// How often the slots have changed.
    changes: u64,
}

#[derive(Default)]
struct State {
    requests: u64,
    is_stopped: bool,
    /// What was due when the last sync began, and how that has ended.
    last: Option<(Due, Result<(), StoreError>)>,
}

impl CloudSync {
    /// Starts the thread. Give it the slots that the game saves to, or a clone, with all their settings.
    ///
    /// # Errors
    ///
    /// Only if the thread cannot be started. A sync that fails shows in [`status`](Self::status).
    pub fn start(slots: Slots, bucket: impl Storage) -> io::Result<Self> {
        let shared =
            Arc::new(Shared { slots, state: Mutex::default(), has_changed: Condvar::new() });
        let for_thread = shared.clone();
        thread::Builder::new()
            .name("pulse-sync".into())
            .spawn(move || for_thread.serve(&bucket))?;
        Ok(Self(shared))
    }

    /// For an icon, or to hold Continue back for a moment at the start. It never waits.
    pub fn status(&self) -> SyncStatus {
        self.0.status(&lock(&self.0.state))
    }

    /// Has it sync as soon as it can, as when a save menu opens or the network is back.
    pub fn sync_now(&self) {
        lock(&self.0.state).requests += 1;
        self.0.has_changed.notify_all();
    }

    /// Syncs now, and waits for that for at most this long, as before the game quits. What does not get
    /// through goes at the next start.
    pub fn finish(&self, patience: Duration) -> SyncStatus {
        self.sync_now();
        let is_syncing = |state: &mut State| matches!(self.0.status(state), SyncStatus::Syncing);
        let waited =
            self.0.has_changed.wait_timeout_while(lock(&self.0.state), patience, is_syncing);
        self.0.status(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}

impl Shared {
    fn due(&self, state: &State) -> Due {
        Due { requests: state.requests, changes: self.slots.change_count_of_all() }
    }

    fn status(&self, state: &State) -> SyncStatus {
        match &state.last {
            Some((covered, Err(error))) if covered.requests == state.requests => {
                SyncStatus::Failed(error.clone())
            }
            Some((covered, Ok(()))) if *covered == self.due(state) => SyncStatus::UpToDate,
            _ => SyncStatus::Syncing,
        }
    }

    fn serve(&self, bucket: &impl Storage) {
        let mut pause = FIRST_PAUSE;
        loop {
            let due = self.due(&lock(&self.state));
            let result = self.sync_once(bucket);
            let mut retry_after = None;
            if let Err(error) = &result {
                tracing::warn!("{error}");
                retry_after = Some(pause);
                pause = INTERVAL.min(pause * 2);
            } else {
                pause = FIRST_PAUSE;
            }
            lock(&self.state).last = Some((due, result));
            self.has_changed.notify_all();
            if !self.wait_until_due(due, retry_after) {
                return;
            }
        }
    }

    /// A file that was skipped counts as a failure, since the bucket is then not up to date.
    fn sync_once(&self, bucket: &impl Storage) -> Result<(), StoreError> {
        let synced = self.slots.sync_with(bucket)?;
        match synced.skipped().first() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Returns `false` if it is to stop. After a failure, a save is no reason to try sooner.
    fn wait_until_due(&self, covered: Due, retry_after: Option<Duration>) -> bool {
        let deadline = Instant::now() + retry_after.unwrap_or(INTERVAL);
        let mut state = lock(&self.state);
        while !state.is_stopped {
            let is_due = match retry_after {
                Some(_) => state.requests != covered.requests,
                None => self.due(&state) != covered,
            };
            if is_due || Instant::now() >= deadline {
                return true;
            }
            let waited = self.has_changed.wait_timeout(state, POLL);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        false
    }
}

impl Drop for CloudSync {
    fn drop(&mut self) {
        lock(&self.0.state).is_stopped = true;
        self.0.has_changed.notify_all();
    }
}

impl fmt::Debug for CloudSync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CloudSync").field("status", &self.status()).finish_non_exhaustive()
    }
}
