//! Replacing dead handles in the world's components, when their objects have come back.

use std::marker::PhantomData;

use foldhash::HashMap;

use crate::base::{Access, Host};

/// A component type that holds handles.
pub(crate) trait Relink<H: Host>: Send + Sync {
    /// Replaces each handle that `replacements` has another for.
    fn relink(&self, world: &mut H::World, replacements: &HashMap<H::Object, H::Object>);
}

/// `F` is a type of its own and not a pointer, so that the compiler can drop the whole pass over a
/// component in which it visits nothing.
pub(crate) struct Relinker<T, F>(F, PhantomData<fn(T)>);

impl<T, F> Relinker<T, F> {
    pub(crate) fn new(visit: F) -> Self {
        Self(visit, PhantomData)
    }
}

impl<H, T, F> Relink<H> for Relinker<T, F>
where
    H: Access<T>,
    T: Clone + 'static,
    F: Fn(&mut T, &mut dyn FnMut(&mut H::Object)) + Send + Sync,
{
    fn relink(&self, world: &mut H::World, replacements: &HashMap<H::Object, H::Object>) {
        // Looking at a copy first leaves the others unchanged, for engines that track that.
        let mut holders = Vec::new();
        H::each(world, |object, component| {
            let mut is_affected = false;
            (self.0)(&mut component.clone(), &mut |handle| {
                is_affected |= replacements.contains_key(handle);
            });
            if is_affected {
                holders.push(object);
            }
        });
        for object in holders {
            H::modify(world, object, |component| {
                (self.0)(component, &mut |handle| {
                    *handle = *replacements.get(handle).unwrap_or(handle);
                });
            });
        }
    }
}
