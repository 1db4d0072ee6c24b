//! Step three: writes the calls into the Pulse crate's `__private` module.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Item, Path, parse_quote};

use crate::declaration::Declaration;
use crate::parse::Options;
use crate::pulse_path;
use crate::validate::{Class, ComponentFactory, Factory, Field, Keep, Migration};

pub(crate) fn class(class: &Class) -> TokenStream {
    let Class { pulse, ident, name, version, fields, can_change_unseen, .. } = class;
    let steps = fields.iter().map(|Field { member, keep }| {
        let keep = match keep {
            Keep::Whole => quote!(::core::mem::swap),
            Keep::InClass => quote!(#pulse::__private::keep_unsaved!),
            Keep::Nested => quote!(#pulse::__private::keep_nested!),
        };
        quote!(#keep(&mut self.#member, &mut previous.#member);)
    });
    let keep_unsaved = (!fields.is_empty()).then(|| {
        quote! {
            fn keep_unsaved(&mut self, previous: &mut Self) {
                #(#steps)*
            }
        }
    });
    let declaration = declaration(class);
    let register = call(pulse, "register_class", ident.span(), quote!(#ident));
    quote! {
        #[automatically_derived]
        impl #pulse::__private::SaveData for #ident {
            const CLASS: &'static str = #name;
            const VERSION: u32 = #version;
            #keep_unsaved

            fn default_if_any() -> ::core::option::Option<Self> {
                #pulse::__private::default_if_any!(Self)
            }

            #[inline]
            fn clone_if_any(&self) -> ::core::option::Option<Self> {
                #pulse::__private::clone_if_any!(self)
            }

            fn can_change_unseen() -> ::core::primitive::bool {
                #can_change_unseen
            }

            #declaration
        }
        #register
    }
}

fn declaration(class: &Class) -> TokenStream {
    let pulse = &class.pulse;
    let Declaration { serde_name, flattened, inlined, fields } = &class.declaration;
    let assumed_version = match class.assumed_version {
        Some(version) => quote!(::core::option::Option::Some(#version)),
        None => quote!(::core::option::Option::None),
    };
    quote! {
        fn __declaration() -> #pulse::__private::Declaration {
            #pulse::__private::Declaration {
                serde_name: #serde_name,
                flattened: ::std::vec![#(#pulse::__private::FieldType::of::<#flattened>()),*],
                inlined: ::std::vec![#(#pulse::__private::FieldType::of::<#inlined>()),*],
                fields: ::std::vec![#(#pulse::__private::FieldType::of::<#fields>()),*],
                assumed_version: #assumed_version,
            }
        }
    }
}

pub(crate) fn factory(factory: &Factory) -> TokenStream {
    let Factory { pulse, span, ty, priority, new, component } = factory;
    let implementation = component.as_ref().map(|ComponentFactory { object, model, name }| {
        call(pulse, "component_factory", *span, quote!(#ty, #object, #model, #name))
    });
    let register = call(pulse, "register_factory", *span, quote!(#ty, #priority, #new));
    quote!(#implementation #register)
}

pub(crate) fn migration(migration: &Migration) -> TokenStream {
    let Migration { pulse, function, old, new, fallible } = migration;
    let mode = if *fallible { quote!(fallible) } else { quote!(infallible) };
    call(pulse, "register_migration", function.span(), quote!(#function, #old, #new, #mode))
}

/// Calls a macro of the Pulse crate as if the user had written the call at `span`, so that
/// `file!()` and `line!()` inside it give the place that an error about duplicates should name.
fn call(pulse: &Path, name: &str, span: Span, arguments: TokenStream) -> TokenStream {
    let name = Ident::new(name, span);
    let pulse = pulse.to_token_stream().into_iter().map(|mut token| {
        token.set_span(token.span().located_at(span));
        token
    });
    quote_spanned!(span=> #(#pulse)*::__private::#name!(#arguments);)
}

/// The error, and a stub that keeps every use of the item from failing as well.
pub(crate) fn refusal(error: &Error, stub: Option<TokenStream>) -> TokenStream {
    let error = error.to_compile_error();
    quote!(#error #stub)
}

pub(crate) fn class_stub(input: &DeriveInput, options: &Options) -> Option<TokenStream> {
    let ident = &input.ident;
    let pulse = pulse_path::resolve(options.pulse.as_ref(), ident.span()).ok()?;
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() || matches!(input.data, Data::Union(_)) {
        // Such a type may not meet the supertraits. The unused `for` keeps the compiler from
        // checking the bound here when it has no parameters.
        let serde = pulse_path::serde(ident.span())?;
        generics.make_where_clause().predicates.push(parse_quote! {
            for<'stub> Self: #serde::Serialize + #serde::de::DeserializeOwned + 'static
        });
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Some(quote! {
        #[automatically_derived]
        impl #parameters #pulse::__private::SaveData for #ident #arguments #bounds {
            const CLASS: &'static str = "";
            const VERSION: u32 = 1;
        }
    })
}

pub(crate) fn factory_stub(item: &Item, options: &Options) -> Option<TokenStream> {
    let Item::Struct(item) = item else { return None };
    let ident = &item.ident;
    let object = options.object.as_ref()?;
    let model = options.model.as_ref()?;
    let pulse = pulse_path::resolve(options.pulse.as_ref(), ident.span()).ok()?;
    let plain = item.generics.params.is_empty();
    plain.then(|| quote!(#pulse::__private::component_factory!(#ident, #object, #model, "");))
}
