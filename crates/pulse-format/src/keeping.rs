//! How the derive keeps what serde skips inside a field, whatever the field's type.
//!
//! Only a class can hand over its skipped fields one by one. Any other value is kept whole if all
//! that is saved of it is unchanged. Method lookup picks the way: it tries the impls of [`Keep`] from
//! the one with the most references down.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::{BuildHasher, Hash};

use serde::Serialize;

use crate::__private::Probe;
use crate::codec::number_lists::is_numbers;
use crate::{SaveData, are_saved_alike};

#[doc(hidden)]
#[macro_export]
macro_rules! __keep_nested {
    ($new:expr, $previous:expr) => {{
        use $crate::__private::Keep as _;
        let new = $new;
        (&&&&$crate::__private::Probe::of(new)).keep_nested(new, $previous);
    }};
}

#[doc(hidden)]
pub trait Keep<T> {
    fn keep_nested(self, new: &mut T, previous: &mut T);
}

impl<T: SaveData> Keep<T> for &&&&Probe<T> {
    fn keep_nested(self, new: &mut T, previous: &mut T) {
        new.keep_unsaved(previous);
    }
}

impl<T: Container> Keep<T> for &&&Probe<T> {
    fn keep_nested(self, new: &mut T, previous: &mut T) {
        new.keep_in_items(previous);
    }
}

impl<T: Serialize> Keep<T> for &&Probe<T> {
    fn keep_nested(self, new: &mut T, previous: &mut T) {
        keep_if_alike(new, previous);
    }
}

impl<T> Keep<T> for &Probe<T> {
    fn keep_nested(self, _: &mut T, _: &mut T) {}
}

#[inline]
fn keep_if_alike<T: Serialize>(new: &mut T, previous: &mut T) {
    // Numbers have nothing that serde skips, and a tile map has millions of them.
    if !is_numbers::<T>() && are_saved_alike(new, previous) {
        std::mem::swap(new, previous);
    }
}

/// A type whose items can be paired with those of the value before.
#[doc(hidden)]
pub trait Container {
    fn keep_in_items(&mut self, previous: &mut Self);
}

impl<T: SaveData> Container for Option<T> {
    fn keep_in_items(&mut self, previous: &mut Self) {
        if let (Some(new), Some(previous)) = (self, previous) {
            new.keep_unsaved(previous);
        }
    }
}

impl<T: SaveData> Container for Box<T> {
    fn keep_in_items(&mut self, previous: &mut Self) {
        T::keep_unsaved(self, previous);
    }
}

impl<K: Ord, V: SaveData> Container for BTreeMap<K, V> {
    fn keep_in_items(&mut self, previous: &mut Self) {
        for (key, new) in self {
            if let Some(previous) = previous.get_mut(key) {
                new.keep_unsaved(previous);
            }
        }
    }
}

impl<K: Eq + Hash, V: SaveData, S: BuildHasher> Container for HashMap<K, V, S> {
    fn keep_in_items(&mut self, previous: &mut Self) {
        for (key, new) in self {
            if let Some(previous) = previous.get_mut(key) {
                new.keep_unsaved(previous);
            }
        }
    }
}

/// A place in a list does not say which item is there. One that differs may be another item, whose
/// skipped fields would be wrong for it, so this holds for classes too.
macro_rules! lists {
    ($($list:ty $(, const $length:ident)?;)*) => {$(
        impl<T: Serialize $(, const $length: usize)?> Container for $list {
            fn keep_in_items(&mut self, previous: &mut Self) {
                for (new, previous) in self.iter_mut().zip(previous) {
                    keep_if_alike(new, previous);
                }
            }
        }
    )*};
}

lists! {
    Vec<T>;
    VecDeque<T>;
    [T; N], const N;
}
