//! Factories: what chooses the model for an object.

use std::any::{Any, type_name};
use std::cell::Cell;
use std::fmt;

use pulse_format::{Class, Encoded, Limits, SaveData, SaveId};

use super::ResettingAdapter;
use super::adapted_pool::{new_adapted_pool, new_resetting_pool};
use super::decode::{Decode, decode_as};
use super::model::StockModel;
use super::pool::{Pool, new_pool};
use super::{Cache, Reads, SaveModel, StaticAdapter};
use crate::base::{Access, BuiltInFactory, Host, ModelError, Saveable};
use crate::live::Objects;
use crate::settings::Settings;

/// Chooses a model class for the objects that it knows, and declines the rest.
///
/// Every save asks it, so an object that gains a component in play gets the model for that. A load
/// then runs that model on the object as its level places it, where the model has to insert the
/// component. An answer that rests only on [`has`](FactoryContext::has) may stand for all objects
/// that are alike.
///
/// `#[save_model_factory(object = T, model = M)]` writes the common kind. On an `impl` block of
/// this trait, the attribute registers what you wrote:
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// struct Scenery;
///
/// #[save_model_factory(priority = 10)]
/// impl ModelFactory for Scenery {
///     type Host = Hecs;
///
///     fn classes(&self) -> Vec<ModelClass<Hecs>> {
///         vec![ModelClass::stock()]
///     }
///
///     fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
///         cx.saveable().has_tag("scenery").then(ModelClass::stock)
///     }
/// }
/// # fn main() {}
/// ```
pub trait ModelFactory: Send + Sync + 'static {
    /// The kind of world that it works on.
    type Host: Host;

    /// Its name in explanations, errors and the schema lock. No two factories may share one.
    fn name(&self) -> &str {
        let path = type_name::<Self>();
        let start = path.split('<').next().and_then(|path| path.rfind("::")).map_or(0, |at| at + 2);
        &path[start..]
    }

    /// Every class that [`choose`](Self::choose) can give.
    fn classes(&self) -> Vec<ModelClass<Self::Host>>;

    /// The class for an object, or `None` to let the next factory answer.
    fn choose(&self, cx: &FactoryContext<Self::Host>) -> Option<ModelClass<Self::Host>>;

    /// Sets up a new model of a class that this factory chose, before its `initialize` hook.
    fn prepare(
        &self,
        model: &mut dyn Any,
        cx: &FactoryContext<Self::Host>,
    ) -> Result<(), ModelError> {
        let _ = (model, cx);
        Ok(())
    }
}

impl<F: ModelFactory> From<F> for BuiltInFactory<F::Host> {
    fn from(factory: F) -> Self {
        Self::erased(erase_factory(factory))
    }
}

/// Gives a `Box<dyn ModelFactory>`, for code that does not know the host.
#[doc(hidden)]
pub fn erase_factory<F: ModelFactory>(factory: F) -> Box<dyn Any> {
    Box::new(Box::new(factory) as Box<dyn ModelFactory<Host = F::Host>>)
}

/// A [`SaveModel`] type, as a value.
pub struct ModelClass<H: Host>(pub(super) &'static ClassInfo<H>);

pub(super) struct ClassInfo<H: Host> {
    class: Class,
    pub(super) priority: i32,
    pub(super) blocking: bool,
    pub(super) is_adapter: bool,
    pub(super) reads: fn() -> Option<Reads<H>>,
    pub(super) new_pool: fn() -> Box<dyn Pool<H>>,
    pub(super) decode: Decode,
    pub(super) encode_default: EncodeDefault,
}

/// Gives the value that a new game starts with, if the class has one of its own.
pub(crate) type EncodeDefault = fn(&Limits) -> Option<Encoded>;

fn encode_default<T: SaveData + Default>(limits: &Limits) -> Option<Encoded> {
    Encoded::new(&T::default(), limits).ok()
}

impl<H: Host> ClassInfo<H> {
    const fn of_adapter<A: StaticAdapter<Host = H>>(
        new_pool: fn() -> Box<dyn Pool<H>>,
        encode_default: EncodeDefault,
    ) -> Self {
        Self {
            class: Class::of::<A::Data>(),
            priority: i32::MAX,
            blocking: false,
            is_adapter: true,
            reads: || None,
            new_pool,
            decode: decode_as::<A::Data>,
            encode_default,
        }
    }
}

impl<H: Host> ModelClass<H> {
    /// The class of `M`.
    #[inline]
    pub fn of<M: SaveModel<Host = H>>() -> Self {
        Self(
            &const {
                ClassInfo {
                    class: Class::of::<M>(),
                    priority: M::PRIORITY,
                    blocking: M::BLOCKING,
                    is_adapter: false,
                    reads: M::reads,
                    new_pool: new_pool::<M>,
                    decode: decode_as::<M>,
                    encode_default: encode_default::<M>,
                }
            },
        )
    }

    pub(crate) fn adapted<A: StaticAdapter<Host = H, Data: Default>>() -> Self {
        Self(
            &const { ClassInfo::of_adapter::<A>(new_adapted_pool::<A>, encode_default::<A::Data>) },
        )
    }

    pub(crate) fn resetting<A: ResettingAdapter<Host = H>>() -> Self {
        Self(&const { ClassInfo::of_adapter::<A>(new_resetting_pool::<A>, |_| None) })
    }

    /// The class with no data of its own. An object that has it is saved by its parts alone.
    pub fn stock() -> Self {
        Self::of::<StockModel<H>>()
    }

    /// Its name, version and Rust type.
    #[inline]
    pub fn class(&self) -> Class {
        self.0.class
    }
}

impl<H: Host> Clone for ModelClass<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Host> Copy for ModelClass<H> {}

impl<H: Host> fmt::Debug for ModelClass<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ModelClass({})", self.class())
    }
}

/// What a factory can see.
pub struct FactoryContext<'a, H: Host> {
    pub(super) world: &'a H::World,
    pub(super) object: H::Object,
    pub(super) saveable: &'a Saveable,
    pub(super) settings: &'a Settings,
    pub(super) objects: &'a Objects<H>,
    pub(super) cache: &'a Cache<H>,
    /// Whether a factory has looked at more than which components the object has.
    pub(super) looked_closely: Cell<bool>,
}

impl<'a, H: Host> FactoryContext<'a, H> {
    /// The world.
    pub fn world(&self) -> &'a H::World {
        self.looked_closely.set(true);
        self.world
    }

    /// The object that needs a model.
    pub fn object(&self) -> H::Object {
        self.looked_closely.set(true);
        self.object
    }

    /// Its id, kind, tags and scope.
    pub fn saveable(&self) -> &'a Saveable {
        self.looked_closely.set(true);
        self.saveable
    }

    /// Whether it has a component.
    #[inline]
    pub fn has<T: 'static>(&self) -> bool
    where
        H: Access<T>,
    {
        H::has(self.world, self.object)
    }

    /// A component that it may not have.
    pub fn find<T: 'static>(&self) -> Option<<H as Access<T>>::Ref<'a>>
    where
        H: Access<T>,
    {
        H::get(self.world, self.object())
    }

    /// The manager's settings.
    pub fn settings(&self) -> &'a Settings {
        self.settings
    }

    /// The model that the manager has cached for an id, if it is an `M`.
    pub fn cached_model<M: SaveModel<Host = H>>(&self, id: SaveId) -> Option<&'a M> {
        self.looked_closely.set(true);
        self.cache.get(self.cache.of_id(self.objects, id)?)?.downcast_ref()
    }
}

impl<H: Host> fmt::Debug for FactoryContext<'_, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FactoryContext").field("saveable", self.saveable).finish_non_exhaustive()
    }
}
