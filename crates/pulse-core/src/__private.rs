//! What generated code calls, so that users need no other dependency. Not a public API.

use std::any::Any;

pub use pulse_format::__private::{
    Declaration, FieldType, Probe, SaveData, clone_if_any, default_if_any, inventory, keep_nested,
    keep_unsaved, register_class as register_data,
};
pub use pulse_migrate::__private::register_migration;

pub use crate::classes::{LinkedFactory, LinkedModel, Sweep, erase_factory};
pub use crate::{
    __component_factory as component_factory, __register_factory as register_factory,
    __register_model as register_class,
};
use crate::{ModelClass, SaveModel};

#[doc(hidden)]
#[macro_export]
macro_rules! __register_model {
    ($type:ty) => {
        $crate::__private::register_data!($type);
        $crate::__private::inventory::submit! {
            $crate::__private::LinkedModel {
                class: || {
                    #[allow(unused_imports)]
                    use $crate::__private::{IsModel as _, IsNoModel as _};
                    (&$crate::__private::Probe::<$type>(::core::marker::PhantomData)).model_class()
                },
                file: ::core::file!(),
                line: ::core::line!(),
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register_factory {
    ($type:ty, $priority:expr, $new:expr) => {
        $crate::__private::inventory::submit! {
            $crate::__private::LinkedFactory {
                new: || $crate::__private::erase_factory::<$type>($new),
                priority: $priority,
                file: ::core::file!(),
                line: ::core::line!(),
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __component_factory {
    ($factory:ty, $object:ty, $model:ty, $name:expr) => {
        impl $crate::ModelFactory for $factory {
            type Host = <$model as $crate::SaveModel>::Host;

            fn name(&self) -> &str {
                $name
            }

            fn classes(&self) -> ::std::vec::Vec<$crate::ModelClass<Self::Host>> {
                ::std::vec![$crate::ModelClass::of::<$model>()]
            }

            fn choose(
                &self,
                cx: &$crate::FactoryContext<'_, Self::Host>,
            ) -> ::core::option::Option<$crate::ModelClass<Self::Host>> {
                cx.has::<$object>().then($crate::ModelClass::of::<$model>)
            }
        }
    };
}

/// With [`IsNoModel`], lets method lookup tell whether a class is a model.
pub trait IsModel {
    fn model_class(&self) -> Option<Box<dyn Any>>;
}

impl<M: SaveModel> IsModel for Probe<M> {
    fn model_class(&self) -> Option<Box<dyn Any>> {
        Some(Box::new(ModelClass::of::<M>()))
    }
}

pub trait IsNoModel {
    fn model_class(&self) -> Option<Box<dyn Any>> {
        None
    }
}

impl<T> IsNoModel for &Probe<T> {}
