//! Stands in for a Pulse crate. Each registration becomes a trait impl that a test can look at.
#![allow(dead_code, unused_imports, unused_macros)]

pub(crate) trait SaveData: serde::Serialize + serde::de::DeserializeOwned + 'static {
    const CLASS: &'static str;
    const VERSION: u32;
    fn keep_unsaved(&mut self, _previous: &mut Self) {}

    fn default_if_any() -> Option<Self> {
        None
    }

    fn clone_if_any(&self) -> Option<Self> {
        None
    }

    fn can_change_unseen() -> bool {
        false
    }

    fn __declaration() -> __private::Declaration {
        __private::Declaration::default()
    }
}

pub(crate) trait RegisteredClass {
    const AT: (&'static str, u32);
}

pub(crate) trait ModelFactory {
    fn describe(&self) -> String;
}

pub(crate) trait RegisteredFactory {
    const PRIORITY: i32;
    const LINE: u32;
    fn make() -> Self;
}

pub(crate) trait RegisteredMigration<New> {
    fn migrate(self) -> Result<New, String>;
}

thread_local! {
    /// How many fields were offered to `keep_unsaved!`.
    pub(crate) static OFFERED: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

pub(crate) mod __private {
    pub(crate) use pulse_format::__private::{Declaration, FieldType};

    pub(crate) use super::SaveData;

    macro_rules! keep_unsaved {
        ($new:expr, $previous:expr) => {{
            let _: [&mut _; 2] = [$new, $previous];
            $crate::pulse::OFFERED.set($crate::pulse::OFFERED.get() + 1);
        }};
    }

    macro_rules! clone_if_any {
        ($value:expr) => {
            None
        };
    }

    macro_rules! default_if_any {
        ($ty:ty) => {
            None::<$ty>
        };
    }

    macro_rules! register_class {
        ($ty:ty) => {
            impl $crate::pulse::RegisteredClass for $ty {
                const AT: (&'static str, u32) = (file!(), line!());
            }
        };
    }

    macro_rules! component_factory {
        ($ty:ty, $object:ty, $model:ty, $name:expr) => {
            impl $crate::pulse::ModelFactory for $ty {
                fn describe(&self) -> String {
                    format!("{}: {} -> {}", $name, stringify!($object), stringify!($model))
                }
            }
        };
    }

    macro_rules! register_factory {
        ($ty:ty, $priority:expr, $new:expr) => {
            impl $crate::pulse::RegisteredFactory for $ty {
                const PRIORITY: i32 = $priority;
                const LINE: u32 = line!();
                fn make() -> Self {
                    $new
                }
            }
        };
    }

    macro_rules! register_migration {
        ($function:ident, $old:ty, $new:ty, infallible) => {
            impl $crate::pulse::RegisteredMigration<$new> for $old {
                fn migrate(self) -> Result<$new, String> {
                    Ok($function(self))
                }
            }
        };
        ($function:ident, $old:ty, $new:ty, fallible) => {
            impl $crate::pulse::RegisteredMigration<$new> for $old {
                fn migrate(self) -> Result<$new, String> {
                    $function(self).map_err(|error| error.to_string())
                }
            }
        };
    }

    pub(crate) use {
        clone_if_any, component_factory, default_if_any, keep_unsaved, keep_unsaved as keep_nested,
        register_class, register_factory, register_migration,
    };
}
