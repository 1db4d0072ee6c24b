//! Calling the hooks of models: whose turn it is, failures, and waiting.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use crate::cache::Slot;
use crate::context::Subject;
use crate::error::panic_text;
use crate::state::State;
use crate::world::Handle;
use crate::{Hook, Host, ModelError, SaveError, SaveErrorKind, SaveId, Timeout};

/// What a model belongs to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Owner {
    Object(Handle),
    /// A place in the list of static models.
    Static(usize),
}

/// A hook that answered `Pending`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending {
    pub(crate) owner: Owner,
    pub(crate) hook: Hook,
    /// The manager's waking time at the first such answer.
    pub(crate) since: Duration,
}

/// Runs a hook, and says whose it was if it fails or panics.
#[inline(always)]
pub(crate) fn guard<T>(
    id: SaveId,
    class: &str,
    hook: Hook,
    run: impl FnOnce() -> Result<T, ModelError>,
) -> Result<T, SaveError> {
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(failure(id, class, hook, Ok(error))),
        Err(panic) => Err(failure(id, class, hook, Err(panic))),
    }
}

#[cold]
fn failure(
    id: SaveId,
    class: &str,
    hook: Hook,
    cause: std::thread::Result<ModelError>,
) -> SaveError {
    let error = match cause {
        Ok(error) => error.into_failure(&format!("the `{hook}` hook of `{class}` failed")),
        Err(panic) => {
            let text = panic_text(&*panic);
            let message = format!("the `{hook}` hook of `{class}` panicked: {text}");
            SaveError::new(SaveErrorKind::Panicked, message)
        }
    };
    error.on(id).of_class(class).in_hook(hook)
}

impl<H: Host> State<H> {
    /// An owner's model, unless the owner has left the world meanwhile.
    #[inline]
    pub(crate) fn model_of(&self, owner: Owner) -> Option<(Slot, Subject<H>)> {
        let (slot, id, object) = match owner {
            Owner::Object(handle) => {
                let entry = self.ledger.get(handle)?;
                (entry.model?, entry.id(), entry.object?)
            }
            Owner::Static(index) => {
                let model = &self.statics[index];
                (model.slot, model.id, H::placeholder(0))
            }
        };
        Some((slot, Subject { id, object, class: self.registry[slot.class].name() }))
    }

    /// How a report names an owner: an object by its id, and a static model by its key.
    #[inline]
    pub(crate) fn label(&self, owner: Owner, id: SaveId) -> impl fmt::Display {
        let key = if let Owner::Static(index) = owner { self.statics.get(index) } else { None };
        let key = key.map(|model| model.key.as_str());
        fmt::from_fn(move |f| match key {
            Some(key) => f.write_str(key),
            None => write!(f, "{id}"),
        })
    }

    /// Fails if a hook has been pending for longer than its model allows.
    pub(crate) fn check_timeout(&mut self, pending: Pending) -> Result<(), SaveError> {
        let Some((slot, _)) = self.model_of(pending.owner) else { return Ok(()) };
        let limit = match self.cache.pool(slot.class).timeout(slot.index()) {
            Timeout::Default => self.settings.default_process_timeout(),
            Timeout::After(limit) => Some(limit),
            Timeout::Never => None,
        };
        match limit.filter(|limit| self.time.awake() - pending.since >= *limit) {
            None => Ok(()),
            Some(limit) => Err(self.stuck(
                pending,
                SaveErrorKind::Timeout,
                &format!(
                    "is still pending after {limit:?}; if it needs longer, raise its `timeout` or \
                     the setting `default_process_timeout`"
                ),
            )),
        }
    }

    pub(crate) fn would_wait(&self, pending: Pending, why: &str) -> SaveError {
        self.stuck(pending, SaveErrorKind::WouldWait, &format!("is pending, and {why}"))
    }

    fn stuck(&self, pending: Pending, kind: SaveErrorKind, reason: &str) -> SaveError {
        let hook = pending.hook;
        match self.model_of(pending.owner) {
            Some((_, Subject { id, class, .. })) => {
                let message = format!("the `{hook}` hook of `{class}` {reason}");
                SaveError::new(kind, message).on(id).of_class(class).in_hook(hook)
            }
            None => SaveError::new(kind, format!("a `{hook}` hook {reason}")).in_hook(hook),
        }
    }
}
