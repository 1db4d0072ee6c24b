//! Where a type holds others in ways that serde does not show to a serializer.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Field, Fields, LitStr, Type};

use crate::validate::is_skipped;
use crate::{field_types, parse};

pub(crate) struct Declaration<'a> {
    pub(crate) serde_name: String,
    /// The types of the `flatten` fields.
    pub(crate) flattened: Vec<&'a Type>,
    /// The types that the whole value is written as.
    pub(crate) inlined: Vec<&'a Type>,
    /// The types of the saved fields that may be classes.
    pub(crate) fields: Vec<&'a Type>,
}

impl<'a> Declaration<'a> {
    pub(crate) fn of(input: &'a DeriveInput) -> Self {
        let serde_name = renamed(&input.attrs).unwrap_or_else(|| input.ident.unraw().to_string());
        let mut declaration =
            Self { serde_name, flattened: Vec::new(), inlined: Vec::new(), fields: Vec::new() };
        // A converted type is written as another, so its own fields say nothing.
        if has(&input.attrs, "into") {
            return declaration;
        }
        match &input.data {
            Data::Struct(data) => declaration.add(&data.fields, has(&input.attrs, "transparent")),
            Data::Enum(data) => {
                let is_internal = has(&input.attrs, "tag") && !has(&input.attrs, "content");
                for variant in data.variants.iter().filter(|it| !is_skipped(&it.attrs)) {
                    let is_newtype =
                        matches!(&variant.fields, Fields::Unnamed(it) if it.unnamed.len() == 1);
                    let is_untagged =
                        has(&input.attrs, "untagged") || has(&variant.attrs, "untagged");
                    declaration.add(&variant.fields, is_newtype && (is_internal || is_untagged));
                }
            }
            Data::Union(_) => {}
        }
        declaration
    }

    fn add(&mut self, fields: &'a Fields, are_inlined: bool) {
        for Field { attrs, ty, .. } in fields {
            if is_skipped(attrs) {
                continue;
            }
            if has(attrs, "flatten") {
                self.flattened.push(ty);
            } else if are_inlined {
                self.inlined.push(ty);
            }
            if !field_types::is_plain(ty) {
                self.fields.push(ty);
            }
        }
    }
}

fn has(attributes: &[Attribute], word: &str) -> bool {
    parse::lists(attributes, "serde", &[word])
}

/// The name in `#[serde(rename = "…")]`.
fn renamed(attributes: &[Attribute]) -> Option<String> {
    let lists = parse::named(attributes, "serde").filter_map(|it| it.meta.require_list().ok());
    let tokens = Vec::from_iter(lists.flat_map(|list| list.tokens.clone()));
    tokens.windows(3).find_map(|tokens| match tokens {
        [TokenTree::Ident(key), TokenTree::Punct(_), name] if key == "rename" => {
            syn::parse2::<LitStr>(name.clone().into()).ok().map(|name| name.value())
        }
        _ => None,
    })
}
