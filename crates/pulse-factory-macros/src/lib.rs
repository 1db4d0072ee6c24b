//! The macros of the Pulse save system: [`SaveData`], [`macro@save_model_factory`] and
//! [`macro@save_migration`]. Use them through the Pulse crate that your game depends on.
//!
//! They hold no behaviour. Each checks its input and emits calls into a hidden module of that
//! crate, which they find in your `Cargo.toml`, renamed or not. If you reach Pulse through a crate
//! of your own, pass `crate = path::to::pulse` to any of them.
//!
//! ```
//! use pulse_format::SaveData;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize, SaveData)]
//! #[save(class = "game.Chest", version = 2)]
//! struct Chest {
//!     gold: u32,
//! }
//!
//! assert_eq!((Chest::CLASS, Chest::VERSION), ("game.Chest", 2));
//! ```

mod declaration;
mod expand;
mod field_types;
mod parse;
mod pulse_path;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, Item, parse_macro_input};

/// Makes a serde type a class that Pulse can save, and registers it at link time.
///
/// | `#[save(…)]` | Meaning |
/// | --- | --- |
/// | `class = "game.Chest"` | Required: the name in save files. 1 to 255 bytes, with no whitespace or control characters |
/// | `version = 2` | 1 or more, and 1 if left out |
/// | `assumed_version = 1` | The version that it has where a save holds it and does not say. An error asks for this if it is needed |
/// | `crate = path` | The Pulse crate to call |
///
/// When a value is loaded over another, the fields of a struct that are marked `#[serde(skip)]`
/// keep what they held. A field with only `skip_serializing` takes what an old save has for it.
/// Enums and packed structs are replaced whole. What is skipped deeper down depends on the field:
///
/// | The field is | What is skipped inside it is kept |
/// | --- | --- |
/// | `SaveData`, or an `Option`, `Box`, or standard map of such | by these same rules |
/// | a `Vec`, `VecDeque` or array | in each item whose saved state is that of the item in its place |
/// | any other type | if its saved state is unchanged, since serde can only make it anew |
/// | converted by `with`, `into` or their like | only if it is `SaveData` itself |
///
/// One class name stands for one layout, so generic types are refused. On Bevy,
/// `save_foreign_component` gives a class to each use of one.
#[proc_macro_derive(SaveData, attributes(save))]
pub fn derive_save_data(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut options = parse::Options::default();
    let class =
        options.read_attributes(&input.attrs).and_then(|()| validate::class(&input, &options));
    match class {
        Ok(class) => expand::class(&class),
        Err(error) => expand::refusal(&error, expand::class_stub(&input, &options)),
    }
    .into()
}

/// Registers a model factory at link time.
///
/// On a unit struct it also writes the factory, which gives the `model` to every object that has
/// the `object` component. On an `impl ModelFactory` block it registers the factory as you wrote it.
///
/// | Option | On | Meaning |
/// | --- | --- | --- |
/// | `object = Chest` | struct | Required: the component to look for |
/// | `model = ChestModel` | struct | Required: the model to create |
/// | `name = "chests"` | struct | The name in reports and errors; the struct's own if left out |
/// | `new = Loot::new(3)` | impl | Makes the factory; needed if it has fields |
/// | `priority = -3` | both | An `i32`, and 0 if left out. Higher is asked first |
/// | `crate = path` | both | The Pulse crate to call |
#[proc_macro_attribute]
pub fn save_model_factory(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut output = item.clone();
    let item = parse_macro_input!(item as Item);
    let mut options = parse::Options::default();
    let factory = options
        .read(arguments.into(), parse::FACTORY_KEYS)
        .and_then(|()| validate::factory(&item, &options));
    output.extend(TokenStream::from(match factory {
        Ok(factory) => expand::factory(&factory),
        Err(error) => expand::refusal(&error, expand::factory_stub(&item, &options)),
    }));
    output
}

/// Registers a function at link time as the migration from one `SaveData` type to another.
///
/// The function is free, takes the old value, and returns the new one. One that can fail returns
/// `Result<New, E>`, or an alias whose name ends in `Result` and whose first argument is `New`.
/// The only option is `crate = path`.
#[proc_macro_attribute]
pub fn save_migration(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut output = item.clone();
    let item = parse_macro_input!(item as Item);
    let mut options = parse::Options::default();
    let migration = options
        .read(arguments.into(), parse::MIGRATION_KEYS)
        .and_then(|()| validate::migration(&item, &options));
    output.extend(TokenStream::from(match migration {
        Ok(migration) => expand::migration(&migration),
        Err(error) => error.to_compile_error(),
    }));
    output
}
