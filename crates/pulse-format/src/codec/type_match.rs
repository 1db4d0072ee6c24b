//! Telling a generic type from a few known ones. The optimizer decides that at compile time.

/// Whether the type before the semicolon is one of those after it. It need not be `'static`.
macro_rules! is_one_of {
    ($subject:ty; $($type:ty),+) => {
        $(typeid::of::<$subject>() == typeid::of::<$type>())||+
    };
}

pub(super) use is_one_of;
