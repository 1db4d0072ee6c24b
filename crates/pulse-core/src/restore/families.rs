//! Noticing what the game has hung elsewhere between two ticks of a load.
//!
//! No host gives events for that, so a load copies the hierarchy as it ends a tick, and compares.

use foldhash::{HashMap, HashSet};

use super::lookout::{Lookout, disturb};
use crate::base::Host;
use crate::classes::Env;
use crate::live::Look;

impl<H: Host> Lookout<H> {
    /// Copies the hierarchy at the end of a load's tick, if the records are the load's by now.
    pub(crate) fn remember_families(&mut self, env: &Env<H>, world: &H::World) {
        self.families = env.records.is_any_frozen().then(|| Families::of(env, world));
    }

    /// Finds what the game has moved since. After an aborted load, the next one has to undo that.
    pub(crate) fn compare_families(&mut self, env: &mut Env<H>, world: &H::World) {
        if let Some(families) = self.families.take() {
            families.disturb_changed(env, world);
        }
    }
}

/// The hierarchy at one moment.
pub(super) struct Families<H: Host> {
    /// Each parent, and where its children end in `children`.
    parents: Vec<(H::Object, usize)>,
    children: Vec<H::Object>,
    at: Look,
}

impl<H: Host> Families<H> {
    fn of(env: &Env<H>, world: &H::World) -> Self {
        let mut this =
            Self { parents: Vec::new(), children: Vec::new(), at: env.live.objects.look() };
        H::each_parent(world, |parent, children| {
            this.children.extend_from_slice(children);
            this.parents.push((parent, this.children.len()));
        });
        this
    }

    fn iter(&self) -> impl Iterator<Item = (H::Object, &[H::Object])> {
        let mut start = 0;
        self.parents.iter().map(move |&(parent, end)| {
            (parent, &self.children[std::mem::replace(&mut start, end)..end])
        })
    }

    /// Has the load go over each object again whose parent or place has changed since.
    fn disturb_changed(&self, env: &mut Env<H>, world: &H::World) {
        let mut before = self.iter();
        let mut is_same = true;
        H::each_parent(world, |parent, children| {
            is_same = is_same && before.next() == Some((parent, children));
        });
        if is_same && before.next().is_none() {
            return;
        }
        for object in self.changed_since(&Self::of(env, world)) {
            let key = env.live.objects.find_object(object);
            if let Some(key) = key.filter(|key| env.live.objects[*key].arrived() <= self.at) {
                disturb(env, key);
            }
        }
    }

    fn changed_since(&self, now: &Self) -> Vec<H::Object> {
        let mut former: HashMap<_, _> = self.iter().collect();
        let mut changed = Vec::new();
        for (parent, children) in now.iter() {
            let before = former.remove(&parent).unwrap_or_default();
            if before == children {
                continue;
            }
            let had = HashSet::from_iter(before);
            let has = HashSet::from_iter(children);
            changed.extend(had.symmetric_difference(&has).copied());
            let stayed = children.iter().filter(|child| had.contains(child));
            if !stayed.clone().eq(before.iter().filter(|child| has.contains(child))) {
                changed.extend(stayed);
            }
        }
        changed.extend(former.into_values().flatten());
        changed.sort_by_key(|object| H::index(*object));
        changed
    }
}
