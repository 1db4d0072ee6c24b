//! What generated code and the other Pulse crates call. Not a public API.

pub use pulse_format::__private::*;

pub use crate::patch::{
    Forget, LABEL, PATCHES_KEY, PartClass, PatchFailure, PatchTarget, Patched, UNTOUCHED,
    label_entry, parse_untouched, untouched_entry,
};
pub use crate::rule::Rule;
pub use crate::{__register_migration as register_migration, Migration};

/// A migration that `#[save_migration]` registered.
pub struct LinkedMigration(pub fn() -> Migration);

::inventory::collect!(LinkedMigration);

#[doc(hidden)]
#[macro_export]
macro_rules! __register_migration {
    ($function:path, $old:ty, $new:ty, infallible) => {
        $crate::__register_migration!(@ $function, new::<$old, $new>);
    };
    ($function:path, $old:ty, $new:ty, fallible) => {
        $crate::__register_migration!(@ $function, fallible::<$old, $new, _>);
    };
    (@ $function:path, $($constructor:tt)*) => {
        $crate::__private::inventory::submit! {
            $crate::__private::LinkedMigration(|| {
                $crate::__private::Migration::$($constructor)*($function).__defined(::core::concat!(
                    "`", ::core::stringify!($function), "` at ", ::core::file!(), ":", ::core::line!()
                ))
            })
        }
    };
}
