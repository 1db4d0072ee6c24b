//! What generated code calls, so that users need no other dependency. Not a public API.

use std::marker::PhantomData;

pub use inventory;

use crate::Value;
pub use crate::codec::signature::{Declaration, FieldType};
pub use crate::keeping::{Container, Keep};
pub use crate::{
    __clone_if_any as clone_if_any, __default_if_any as default_if_any,
    __keep_nested as keep_nested, __keep_unsaved as keep_unsaved,
    __register_class as register_class,
};
pub use crate::{LinkedClass, SaveData};

#[doc(hidden)]
#[macro_export]
macro_rules! __register_class {
    ($type:ty) => {
        $crate::__private::inventory::submit! {
            $crate::__private::LinkedClass::__new::<$type>(::core::file!(), ::core::line!())
                .__with_default($crate::__private::saved_default::<$type>)
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __default_if_any {
    ($type:ty) => {{
        #[allow(unused_imports)]
        use $crate::__private::{HasDefault as _, LacksDefault as _};
        (&$crate::__private::Probe::<$type>(::core::marker::PhantomData)).default_if_any()
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __clone_if_any {
    ($value:expr) => {{
        #[allow(unused_imports)]
        use $crate::__private::{HasClone as _, LacksClone as _};
        let value = $value;
        (&$crate::__private::Probe::of(value)).clone_if_any(value)
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __keep_unsaved {
    ($new:expr, $previous:expr) => {{
        #[allow(unused_imports)]
        use $crate::__private::{KeepInClass as _, KeepNothing as _};
        let new = $new;
        (&$crate::__private::Probe::of(new)).keep(new, $previous);
    }};
}

/// Lets method lookup tell whether a field is `SaveData`: the impl on `Probe` itself is tried
/// before the one on a reference to it.
pub struct Probe<T: ?Sized>(pub PhantomData<T>);

impl<T> Probe<T> {
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

pub trait KeepInClass<T> {
    fn keep(&self, new: &mut T, previous: &mut T);
}

impl<T: SaveData> KeepInClass<T> for Probe<T> {
    fn keep(&self, new: &mut T, previous: &mut T) {
        new.keep_unsaved(previous);
    }
}

pub trait KeepNothing<T> {
    fn keep(&self, _: &mut T, _: &mut T) {}
}

impl<T> KeepNothing<T> for &Probe<T> {}

pub trait HasDefault<T> {
    fn default_if_any(&self) -> Option<T>;
}

impl<T: Default> HasDefault<T> for Probe<T> {
    fn default_if_any(&self) -> Option<T> {
        Some(T::default())
    }
}

pub trait LacksDefault<T> {
    fn default_if_any(&self) -> Option<T> {
        None
    }
}

impl<T> LacksDefault<T> for &Probe<T> {}

pub trait HasClone<T> {
    fn clone_if_any(&self, value: &T) -> Option<T>;
}

impl<T: Clone> HasClone<T> for Probe<T> {
    #[inline]
    fn clone_if_any(&self, value: &T) -> Option<T> {
        Some(value.clone())
    }
}

pub trait LacksClone<T> {
    fn clone_if_any(&self, _: &T) -> Option<T> {
        None
    }
}

impl<T> LacksClone<T> for &Probe<T> {}

pub fn saved_default<T: SaveData>() -> Option<Value> {
    Value::of(&T::default_if_any()?).ok()
}
