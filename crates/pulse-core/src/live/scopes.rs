//! Which scopes are in the world.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashMap;
use pulse_format::Scope;

/// A scope that has none of these has never been in the world, or had no root while it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Its root is in the world.
    Rooted,
    /// It has placed objects in the world, or the game has entered it, and it has had no root.
    Rootless,
    /// The game has captured it, and has despawned some of it since.
    Leaving,
    /// Its root has gone.
    Left,
}

#[derive(Debug, Default)]
pub(crate) struct Scopes {
    presence: HashMap<Scope, Presence>,
    /// The scopes that the game has captured in order to take them down, and the waking time at
    /// which it has last despawned some of each.
    teardowns: BTreeMap<Scope, Option<Duration>>,
}

impl Scopes {
    /// A teardown that stands still for this long may have been given up.
    const LONGEST_PAUSE: Duration = Duration::from_secs(10);

    #[inline]
    pub(crate) fn presence(&self, scope: &Scope) -> Option<Presence> {
        self.presence.get(scope).copied()
    }

    /// Whether objects of this scope belong in the world now. Those with none always do.
    #[inline]
    pub(crate) fn is_present(&self, scope: Option<&Scope>) -> bool {
        scope.is_none_or(|scope| {
            matches!(self.presence(scope), Some(Presence::Rooted | Presence::Rootless))
        })
    }

    pub(crate) fn set(&mut self, scope: &Scope, presence: Option<Presence>) {
        match presence {
            Some(presence) => self.presence.insert(scope.clone(), presence),
            None => self.presence.remove(scope),
        };
    }

    pub(crate) fn expect_teardown(&mut self, scope: &Scope) {
        self.teardowns.entry(scope.clone()).or_default();
    }

    pub(crate) fn teardowns(&self) -> impl Iterator<Item = &Scope> {
        self.teardowns.keys()
    }

    #[inline]
    pub(crate) fn has_teardown(&self, scope: Option<&Scope>) -> bool {
        !self.teardowns.is_empty() && scope.is_some_and(|scope| self.teardowns.contains_key(scope))
    }

    /// Notes that an object of this scope has gone, in case that is a step of its teardown.
    pub(crate) fn note_loss(&mut self, scope: &Scope, now: Duration) {
        let Some(last_step) = self.teardowns.get_mut(scope) else { return };
        *last_step = Some(now);
        if self.is_present(Some(scope)) {
            self.set(scope, Some(Presence::Leaving));
        }
    }

    /// Notes that all of a scope has gone, or that it stays after all.
    pub(crate) fn end_teardown(&mut self, scope: &Scope) {
        self.teardowns.remove(scope);
    }

    /// Whether its objects are still whole, since its teardown has not begun or has stalled.
    pub(crate) fn may_stay(&self, scope: &Scope, now: Duration) -> bool {
        let last_step = self.teardowns.get(scope);
        last_step.is_some_and(|last| last.is_none_or(|last| now - last >= Self::LONGEST_PAUSE))
    }

    pub(crate) fn stalled_teardowns(&self, now: Duration) -> impl Iterator<Item = &Scope> {
        let begun = self.teardowns.iter().filter(|(_, last_step)| last_step.is_some());
        begun.map(|(scope, _)| scope).filter(move |scope| self.may_stay(scope, now))
    }
}
