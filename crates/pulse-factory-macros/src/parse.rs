//! Step one: reads the options of our macros, and the few foreign attributes that matter to them.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, Expr, LitInt, LitStr, Meta, Path, Result, Token, Type};

/// An option's key, with a sample value for error messages.
pub(crate) type Key = (&'static str, &'static str);

const CRATE: Key = ("crate", "pulse_core");
const CLASS_KEYS: &[Key] =
    &[("class", "\"game.Chest\""), ("version", "1"), ("assumed_version", "1"), CRATE];
pub(crate) const MIGRATION_KEYS: &[Key] = &[CRATE];
pub(crate) const FACTORY_KEYS: &[Key] = &[
    ("object", "Chest"),
    ("model", "ChestModel"),
    ("name", "\"chests\""),
    ("new", "MyFactory::new()"),
    ("priority", "-3"),
    CRATE,
];

/// Every `key = value` that was read. After an error it still holds those before the mistake,
/// which is what the stub is made from.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) pulse: Option<Path>,
    pub(crate) class: Option<LitStr>,
    pub(crate) version: Option<LitInt>,
    pub(crate) assumed_version: Option<LitInt>,
    pub(crate) object: Option<Type>,
    pub(crate) model: Option<Type>,
    pub(crate) name: Option<LitStr>,
    pub(crate) new: Option<Expr>,
    pub(crate) priority: Option<i32>,
    keys: Vec<(&'static str, Span)>,
}

impl Options {
    /// Reads every `#[save(…)]` on a type.
    pub(crate) fn read_attributes(&mut self, attributes: &[Attribute]) -> Result<()> {
        for attribute in named(attributes, "save") {
            let Meta::List(list) = &attribute.meta else {
                let message = "expected options, as in `#[save(class = \"game.Chest\")]`";
                return Err(Error::new_spanned(attribute, message));
            };
            self.read(list.tokens.clone(), CLASS_KEYS)?;
        }
        Ok(())
    }

    pub(crate) fn read(&mut self, tokens: TokenStream, allowed: &[Key]) -> Result<()> {
        syn::meta::parser(|option| self.read_one(&option, allowed)).parse2(tokens)
    }

    /// Where `key` was written, if it was.
    pub(crate) fn span_of(&self, key: &str) -> Option<Span> {
        self.keys.iter().find(|(name, _)| *name == key).map(|(_, span)| *span)
    }

    fn read_one(&mut self, option: &ParseNestedMeta, allowed: &[Key]) -> Result<()> {
        let Some(&(key, sample)) = allowed.iter().find(|(key, _)| option.path.is_ident(key)) else {
            let keys: Vec<_> = allowed.iter().map(|(key, _)| format!("`{key}`")).collect();
            let found = option.path.to_token_stream();
            let message = format!("unknown option `{found}`; this macro takes {}", keys.join(", "));
            return Err(Error::new_spanned(found, message));
        };
        let span = option.path.require_ident()?.span();
        if self.span_of(key).is_some() {
            return Err(Error::new(span, format!("`{key}` is given twice; keep one")));
        }
        self.keys.push((key, span));

        let expected = |span, what: &str| {
            Error::new(span, format!("`{key}` takes {what}, as in `{key} = {sample}`"))
        };
        let input = option.value().map_err(|_| expected(span, "a value"))?;
        let span = if input.is_empty() { span } else { input.span() };
        let (what, outcome) = match key {
            "class" => ("a string", fill(&mut self.class, input, Parse::parse)),
            "version" => ("a whole number", fill(&mut self.version, input, Parse::parse)),
            "assumed_version" => {
                ("a whole number", fill(&mut self.assumed_version, input, Parse::parse))
            }
            "object" => ("a type", fill(&mut self.object, input, Parse::parse)),
            "model" => ("a type", fill(&mut self.model, input, Parse::parse)),
            "name" => ("a string", fill(&mut self.name, input, Parse::parse)),
            "new" => ("an expression", fill(&mut self.new, input, Parse::parse)),
            "priority" => ("a number that fits `i32`", fill(&mut self.priority, input, signed)),
            _ => ("a path without quotes", fill(&mut self.pulse, input, Path::parse_mod_style)),
        };
        outcome.map_err(|_| expected(span, what))
    }
}

fn fill<T>(
    slot: &mut Option<T>,
    input: ParseStream,
    parse: fn(ParseStream) -> Result<T>,
) -> Result<()> {
    *slot = Some(parse(input)?);
    Ok(())
}

fn signed(input: ParseStream) -> Result<i32> {
    let sign = if input.parse::<Option<Token![-]>>()?.is_some() { "-" } else { "" };
    let digits: LitInt = input.parse()?;
    format!("{sign}{}", digits.base10_digits()).parse().map_err(|error| input.error(error))
}

pub(crate) fn named<'a>(
    attributes: &'a [Attribute],
    name: &'a str,
) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

/// Whether some `#[name(…)]` lists one of `words`. Looking only at the words between commas means
/// that options which we do not know, or which are malformed, stay their owner's business.
pub(crate) fn lists(attributes: &[Attribute], name: &str, words: &[&str]) -> bool {
    named(attributes, name)
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .any(|list| mentions(list.tokens.clone(), words))
}

fn mentions(tokens: TokenStream, words: &[&str]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => words.iter().any(|word| ident == word),
        // An option that came through a `macro_rules!` argument is wrapped in an invisible group.
        TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::None => {
            mentions(group.stream(), words)
        }
        _ => false,
    })
}
