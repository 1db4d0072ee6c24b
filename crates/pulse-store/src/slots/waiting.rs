//! The two ways to get the result of a call: by blocking, and in a later frame.

use futures_lite::future::block_on;

use crate::error::Cause;
use crate::{AsyncSlots, Background, Slots, StoreError};

impl Slots {
    /// Makes calls on the slots without holding up the game: on another thread, or in a browser on
    /// its event loop. It is the way to use slots with the same code on both.
    ///
    /// Work that is started through these slots, their clones, options and profiles runs in the order
    /// of starting. So it must not wait for the result of later work.
    ///
    /// ```
    /// use pulse_store::Slots;
    ///
    /// let slots = Slots::in_memory();
    /// let mut deleting = slots.in_background(async |slots| slots.delete("Slot1").await);
    /// loop {
    ///     // One frame of the game.
    ///     if let Some(existed) = deleting.take() {
    ///         assert!(!existed?);
    ///         break;
    ///     }
    /// }
    /// # Ok::<(), pulse_store::StoreError>(())
    /// ```
    pub fn in_background<T, E, F>(&self, work: impl FnOnce(AsyncSlots) -> F) -> Background<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: Future<Output = Result<T, E>> + Send + 'static,
    {
        let (work, result) = Background::of(work(self.0.clone()));
        self.0.settings.background.push(work);
        result
    }

    /// Waits for all that has been started [`in_background`](Self::in_background), as before the
    /// program ends. A manager's `finish` calls it. In a browser it returns at once, since the work
    /// goes on there for as long as the page is open.
    pub fn finish_background(&self) {
        if !crate::page::IS_BROWSER && !self.0.settings.background.is_idle() {
            let last = self.in_background(async |_| Ok::<(), StoreError>(()));
            // It has nothing to fail at.
            let _ = block_on(last.into_future());
        }
    }

    /// Whether the blocking calls work, which in a browser they do only for slots in memory.
    pub fn can_block(&self) -> bool {
        self.0.shared.storage.can_block()
    }

    /// Waits for a call that has the same name on [`AsyncSlots`].
    pub(super) fn wait<T>(
        &self,
        call: &'static str,
        work: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let instead = format_args!("`slots.in_background(async |slots| slots.{call}(..).await)`");
        self.block_on(call, instead, work)
    }

    /// Waits for work on these slots. If they cannot block, the work is not begun, and the error
    /// names `call` and what to use `instead`.
    #[doc(hidden)]
    pub fn block_on<T, E: From<StoreError>>(
        &self,
        call: &'static str,
        instead: impl std::fmt::Display,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        if self.can_block() {
            return block_on(work);
        }
        let cause = Cause::WouldBlock { call, instead: instead.to_string() };
        Err(StoreError::new("wait for the saves", None, cause).into())
    }
}
