//! Every form that a serde type can take, saved in every place that a game can put it.
//!
//! postcard and `serde_json` are the oracle. What either reads back, Pulse must save and read back.
//! What neither does, Pulse must refuse at the save, and say why.
//!
//! Each row builds a manager's whole code for its types, so this is a test program of its own.

mod containers;
mod fields;
mod libraries;
#[allow(dead_code)]
#[path = "../it/sandbox.rs"]
mod sandbox;
mod trial;
mod variants;
mod visitors;

/// A table of tests. Each row has a name, the types that it needs, and a check of [`trial`].
/// A struct or enum in `derived` gets serde's derives, and anything in `written` stands as it is.
macro_rules! forms {
    ($(
        $name:ident $(derived { $($derived:item)* })? $(written { $($written:item)* })?
        => $check:expr;
    )*) => {$(
        #[test]
        fn $name() {
            $($(
                #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
                $derived
            )*)?
            $($($written)*)?
            $check
        }
    )*};
}
pub(crate) use forms;
