//! The pool behind a [`StaticAdapter`], which holds a value only on its way into the world.

use std::any::Any;
use std::collections::BTreeMap;

use pulse_format::{Encoded, Limits, Role, SaveData, SaveId};

use super::column::{Checks, STORE_AN_ID, TypedColumn, shared};
use super::pool::{ModelPass, PassOutcome, Pool};
use super::references::from_stored;
use super::{LoadContext, OpenColumn, ResettingAdapter, SaveContext, StaticAdapter, Values};
use crate::base::{Hook, Host, ModelError, ModelResult, SaveError, Step, Timeout, guard};
use crate::live::Key;

pub(super) fn new_adapted_pool<A: StaticAdapter<Data: Default>>() -> Box<dyn Pool<A::Host>> {
    let reset = |cx: &mut LoadContext<A::Host>| A::load(A::Data::default(), cx);
    Box::new(AdaptedPool::<A> { values: BTreeMap::new(), reset })
}

pub(super) fn new_resetting_pool<A: ResettingAdapter>() -> Box<dyn Pool<A::Host>> {
    Box::new(AdaptedPool::<A> { values: BTreeMap::new(), reset: A::reset })
}

struct AdaptedPool<A: StaticAdapter> {
    values: BTreeMap<usize, Option<Incoming<A::Data>>>,
    reset: fn(&mut LoadContext<A::Host>) -> Result<(), ModelError>,
}

/// A loaded value, whose handles are still in their stored form.
struct Incoming<T> {
    data: T,
    references: Vec<SaveId>,
}

impl<A: StaticAdapter> Pool<A::Host> for AdaptedPool<A> {
    fn detached(&self) -> Box<dyn Any> {
        Box::new(())
    }

    fn create(&mut self, _: Option<Box<dyn Any>>) -> usize {
        let index = (0..).find(|index| !self.values.contains_key(index)).unwrap_or_default();
        self.values.insert(index, None);
        index
    }

    fn remove(&mut self, index: usize) {
        self.values.remove(&index);
    }

    fn get(&self, _: usize) -> Option<&dyn Any> {
        None
    }

    fn get_mut(&mut self, _: usize) -> Option<&mut dyn Any> {
        None
    }

    fn timeout(&self, _: usize) -> Timeout {
        Timeout::Default
    }

    fn save_hook(&mut self, _: usize, _: Hook, _: &mut SaveContext<A::Host>) -> ModelResult {
        Ok(Step::Done)
    }

    fn load_hook(
        &mut self,
        index: usize,
        hook: Hook,
        cx: &mut LoadContext<A::Host>,
    ) -> ModelResult {
        if let (Some(value), Hook::Load) = (self.values.get_mut(&index), hook) {
            let Some(Incoming { mut data, references }) = value.take() else {
                return (self.reset)(cx).map(|()| Step::Done);
            };
            if let Some(visit) = A::HANDLES {
                visit(&mut data, &mut |handle| {
                    *handle = from_stored::<A::Host>(*handle, &references, |id| cx.object_of(id));
                });
            }
            A::load(data, cx)?;
        }
        Ok(Step::Done)
    }

    fn fill(&mut self, index: usize, values: &mut Values, position: usize, references: &[SaveId]) {
        if let Some((value, data)) = self.values.get_mut(&index).zip(values.take(position)) {
            *value = Some(Incoming { data, references: references.to_vec() });
        }
    }

    fn capture_static(
        &mut self,
        _: usize,
        _: Hook,
        limits: &Limits,
        cx: &mut SaveContext<A::Host>,
    ) -> Result<(Option<Encoded>, Option<Hook>), SaveError> {
        if !A::exists(cx.world()) {
            return Ok((None, None));
        }
        let mut data = guard(cx.id(), A::Data::CLASS, Hook::Save, || A::save(cx))?;
        let advice =
            if A::HANDLES.is_some() { A::Host::HOW_TO_DECLARE_HANDLES } else { STORE_AN_ID };
        let checks =
            Checks { visit: A::HANDLES.map(shared::<A::Host, _>), advice, is_trusted: false };
        let mut column = TypedColumn::new(Role::Model, limits, checks);
        column.push_with_handles(0, &mut data, cx)?;
        Ok((column.into_value()?, None))
    }

    // No object has such a class, so the rest is never asked for.

    fn capture(
        &mut self,
        _: ModelPass<'_, A::Host>,
        _: &dyn Fn(Key) -> Option<usize>,
        _: &mut SaveContext<A::Host>,
    ) -> Result<PassOutcome<A::Host>, SaveError> {
        Ok(PassOutcome::new())
    }

    fn encode(
        &self,
        _: usize,
        _: u32,
        _: &mut Option<Box<dyn OpenColumn>>,
        _: &Limits,
    ) -> Result<(), SaveError> {
        Ok(())
    }

    fn load_uncached(&self, _: &mut Values, _: usize, _: &mut LoadContext<A::Host>) -> ModelResult {
        Ok(Step::Done)
    }
}
