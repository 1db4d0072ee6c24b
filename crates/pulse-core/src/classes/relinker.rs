//! Replacing dead handles in the world's components, when their objects have come back.

use std::marker::PhantomData;

use foldhash::HashMap;

use crate::base::{Access, Host};

/// Dead handles, and the live one for each.
pub(crate) struct Replacements<H: Host> {
    by_handle: HashMap<H::Object, H::Object>,
    /// Whether any dead handle has this [`Host::index`], modulo the length. Every handle in the
    /// world is looked up, and this spares nearly all of them the hashing.
    filter: Box<[bool; FILTER]>,
}

const FILTER: usize = 4096;

impl<H: Host> Replacements<H> {
    pub(crate) fn new(by_handle: HashMap<H::Object, H::Object>) -> Self {
        let mut filter = Box::new([false; FILTER]);
        for dead in by_handle.keys() {
            filter[H::index(*dead) as usize % FILTER] = true;
        }
        Self { by_handle, filter }
    }

    #[inline]
    fn get(&self, handle: H::Object) -> Option<H::Object> {
        if !self.filter[H::index(handle) as usize % FILTER] {
            return None;
        }
        self.by_handle.get(&handle).copied()
    }
}

/// Whether the compiler has found that `visit` does nothing. It may fail to, as in a debug build.
///
/// Bevy has a visitor for every component, and does not say which ones have handles. Going through
/// the others would clone each string and list in the world whenever an object comes back. An
/// optimized build gives functions with the same code one address, and `fn_addr_eq` promises that
/// two functions at one address do the same.
#[inline]
pub(crate) fn visits_nothing<O, T, F: Fn(&mut T, &mut dyn FnMut(&mut O))>(_visit: &F) -> bool {
    type Call<O, T, F> = fn(&F, &mut T, &mut dyn FnMut(&mut O));
    let call: Call<O, T, F> = |visit, component, on_handle| visit(component, on_handle);
    let do_nothing: Call<O, T, F> = |_, _, _| {};
    std::ptr::fn_addr_eq(call, do_nothing)
}

/// A component type that holds handles.
pub(crate) trait Relink<H: Host>: Send + Sync {
    /// Replaces each handle that `replacements` has another for.
    fn relink(&self, world: &mut H::World, replacements: &Replacements<H>);
}

/// The closures are types of their own and not pointers, so that they are inlined into the pass over
/// all `T`s.
pub(crate) struct Relinker<T, Look, Rewrite> {
    /// Visits the handles in a copy of the component.
    look: Look,
    rewrite: Rewrite,
    component: PhantomData<fn(T)>,
}

impl<T, Look, Rewrite> Relinker<T, Look, Rewrite> {
    pub(crate) fn new(look: Look, rewrite: Rewrite) -> Self {
        Self { look, rewrite, component: PhantomData }
    }
}

impl<H, T, Look, Rewrite> Relink<H> for Relinker<T, Look, Rewrite>
where
    H: Access<T>,
    T: 'static,
    Look: Fn(&T, &mut dyn FnMut(&mut H::Object)) + Send + Sync,
    Rewrite: Fn(&mut H::World, H::Object, &mut dyn FnMut(&mut H::Object)) + Send + Sync,
{
    fn relink(&self, world: &mut H::World, replacements: &Replacements<H>) {
        // Looking at a copy first leaves the others unchanged, for engines that track that.
        let mut holders = Vec::new();
        H::each(world, |object, component| {
            let mut is_affected = false;
            (self.look)(component, &mut |handle| {
                is_affected |= replacements.get(*handle).is_some();
            });
            if is_affected {
                holders.push(object);
            }
        });
        for object in holders {
            (self.rewrite)(world, object, &mut |handle| {
                *handle = replacements.get(*handle).unwrap_or(*handle);
            });
        }
    }
}
