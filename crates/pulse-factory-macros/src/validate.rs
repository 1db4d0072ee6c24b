//! Step two: refuses misuse with one error at the user's token, and describes what to emit.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, FnArg, GenericArgument, GenericParam, Ident, Item,
    ItemImpl, ItemStruct, LitStr, Member, Path, PathArguments, Result, ReturnType, Safety,
    Signature, Type,
};

use crate::declaration::Declaration;
use crate::parse::{self, Options};
use crate::{field_types, pulse_path};

const MAX_CLASS_BYTES: usize = 255;

pub(crate) struct Class<'a> {
    pub(crate) pulse: Path,
    pub(crate) ident: &'a Ident,
    pub(crate) name: &'a LitStr,
    pub(crate) version: u32,
    /// Empty where fields cannot be borrowed one by one: in enums and packed structs.
    pub(crate) fields: Vec<Field>,
    /// Whether a saved field is a lock or an atomic.
    pub(crate) can_change_unseen: bool,
    pub(crate) assumed_version: Option<u32>,
    pub(crate) declaration: Declaration<'a>,
}

pub(crate) struct Field {
    pub(crate) member: Member,
    pub(crate) keep: Keep,
}

/// What a load keeps of the value that a field had before.
pub(crate) enum Keep {
    /// All of it, since it is not saved.
    Whole,
    /// What it skips, if it is a class.
    InClass,
    /// Also what is skipped in its items, and any part of it that is unchanged.
    Nested,
}

pub(crate) struct Factory<'a> {
    pub(crate) pulse: Path,
    pub(crate) span: Span,
    pub(crate) ty: TokenStream,
    pub(crate) priority: i32,
    pub(crate) new: TokenStream,
    /// Present if the macro writes the `ModelFactory` impl.
    pub(crate) component: Option<ComponentFactory<'a>>,
}

pub(crate) struct ComponentFactory<'a> {
    pub(crate) object: &'a Type,
    pub(crate) model: &'a Type,
    pub(crate) name: String,
}

pub(crate) struct Migration<'a> {
    pub(crate) pulse: Path,
    pub(crate) function: &'a Ident,
    pub(crate) old: &'a Type,
    pub(crate) new: &'a Type,
    pub(crate) fallible: bool,
}

fn refuse<T>(tokens: impl ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

pub(crate) fn class<'a>(input: &'a DeriveInput, options: &'a Options) -> Result<Class<'a>> {
    let ident = &input.ident;
    check_layout(input)?;
    let Some(name) = &options.class else {
        let message = format!(
            "`{ident}` needs a class name, which stays the same when the type is moved or \
             renamed: add `#[save(class = \"game.{}\")]`",
            ident.unraw()
        );
        return refuse(ident, &message);
    };
    check_class_name(name)?;
    let version = match &options.version {
        None => 1,
        Some(literal) => match literal.base10_parse() {
            Ok(version @ 1..) => version,
            _ => return refuse(literal, "a version is a number from 1 to 4294967295"),
        },
    };
    let assumed_version = match &options.assumed_version {
        None => None,
        Some(literal) => match literal.base10_parse() {
            Ok(assumed @ 1..) if assumed <= version => Some(assumed),
            _ => return refuse(literal, "an assumed version is a number from 1 to `version`"),
        },
    };
    let fields = match &input.data {
        Data::Struct(data) if !parse::lists(&input.attrs, "repr", &["packed"]) => {
            let fields = data
                .fields
                .members()
                .zip(&data.fields)
                .map(|(member, field)| Field { member, keep: what_to_keep(input, field) });
            fields.collect()
        }
        _ => Vec::new(),
    };
    let pulse = pulse_path::resolve(options.pulse.as_ref(), ident.span())?;
    Ok(Class {
        pulse,
        ident,
        name,
        version,
        fields,
        can_change_unseen: can_change_unseen(input),
        assumed_version,
        declaration: Declaration::of(input),
    })
}

fn what_to_keep(input: &DeriveInput, field: &syn::Field) -> Keep {
    // The field's own `Serialize` then does not say whether the saved value is unchanged.
    let is_converted = parse::lists(&input.attrs, "serde", &["into", "from", "try_from"])
        || parse::lists(&field.attrs, "serde", &["with", "serialize_with", "deserialize_with"]);
    if is_skipped(&field.attrs) {
        Keep::Whole
    } else if is_converted || field_types::is_plain(&field.ty) {
        Keep::InClass
    } else {
        Keep::Nested
    }
}

fn can_change_unseen(input: &DeriveInput) -> bool {
    let can_change = |field: &syn::Field| {
        !is_skipped(&field.attrs) && field_types::has_lock_or_atomic(&field.ty)
    };
    match &input.data {
        Data::Struct(data) => data.fields.iter().any(can_change),
        Data::Enum(data) => data.variants.iter().flat_map(|it| &it.fields).any(can_change),
        Data::Union(_) => false,
    }
}

/// Whether serde neither writes nor reads a field. One that it only reads has an old save's value.
pub(crate) fn is_skipped(attributes: &[syn::Attribute]) -> bool {
    let has = |word| parse::lists(attributes, "serde", &[word]);
    has("skip") || has("skip_serializing") && has("skip_deserializing")
}

fn check_layout(input: &DeriveInput) -> Result<()> {
    match input.generics.params.first() {
        Some(lifetime @ GenericParam::Lifetime(_)) => {
            let message = "`SaveData` cannot borrow, because a loaded value outlives the file it \
                           came from; use owned fields, such as `String`";
            return refuse(lifetime, message);
        }
        Some(parameter) => {
            let message = "`SaveData` cannot be generic, because one class name stands for one \
                           layout; derive it on a wrapper for each type that you save";
            return refuse(parameter, message);
        }
        None => {}
    }
    match &input.data {
        Data::Struct(data) => check_no_options(data.fields.iter().map(|field| &field.attrs)),
        Data::Enum(data) => check_no_options(data.variants.iter().flat_map(|variant| {
            [&variant.attrs].into_iter().chain(variant.fields.iter().map(|field| &field.attrs))
        })),
        Data::Union(data) => refuse(
            data.union_token,
            "a union cannot be `SaveData`, because nothing says which field is in use; use an enum",
        ),
    }
}

/// The compiler would accept `#[save(skip)]` on a field in silence, and the field would be saved.
fn check_no_options<'a>(attributes: impl Iterator<Item = &'a Vec<Attribute>>) -> Result<()> {
    match attributes.flat_map(|attributes| parse::named(attributes, "save")).next() {
        Some(attribute) => refuse(
            attribute,
            "`#[save]` goes on the type; for a field or variant use serde's options, such as \
             `#[serde(skip)]`",
        ),
        None => Ok(()),
    }
}

fn check_class_name(literal: &LitStr) -> Result<()> {
    let name = literal.value();
    let message = if name.is_empty() {
        "a class name cannot be empty; write one such as \"game.Chest\"".to_owned()
    } else if name.len() > MAX_CLASS_BYTES {
        format!("a class name has at most {MAX_CLASS_BYTES} bytes, and this has {}", name.len())
    } else if let Some(found) = name.chars().find(|c| c.is_whitespace() || c.is_control()) {
        format!("a class name cannot hold whitespace or control characters; remove the {found:?}")
    } else {
        return Ok(());
    };
    refuse(literal, &message)
}

pub(crate) fn factory<'a>(item: &Item, options: &'a Options) -> Result<Factory<'a>> {
    match item {
        Item::Struct(item) => generated_factory(item, options),
        Item::Impl(item) => written_factory(item, options),
        _ => Err(Error::new(
            Span::call_site(),
            "`#[save_model_factory]` goes on a unit struct or an `impl ModelFactory` block",
        )),
    }
}

const GENERIC_FACTORY: &str = "a generic factory cannot be registered at link time; remove the \
                               parameters, or register each instance with the manager";

fn generated_factory<'a>(item: &ItemStruct, options: &'a Options) -> Result<Factory<'a>> {
    let ident = &item.ident;
    if let Some(parameter) = item.generics.params.first() {
        return refuse(parameter, GENERIC_FACTORY);
    }
    if !matches!(item.fields, Fields::Unit) {
        let message = format!(
            "a generated factory has no fields: write `struct {ident};`, or put \
             `#[save_model_factory]` on an `impl ModelFactory` block of your own"
        );
        return refuse(&item.fields, &message);
    }
    if let Some(span) = options.span_of("new") {
        return Err(Error::new(span, "`new` is for an `impl ModelFactory` block; remove it"));
    }
    let (Some(object), Some(model)) = (&options.object, &options.model) else {
        let missing = if options.object.is_none() { "object" } else { "model" };
        let message = format!(
            "`{missing}` is missing; name the component and its model, as in \
             `#[save_model_factory(object = Chest, model = ChestModel)]`"
        );
        return Err(Error::new(Span::call_site(), message));
    };
    let name = match &options.name {
        Some(name) if name.value().trim().is_empty() => {
            return refuse(name, "a factory's name cannot be blank; leave it out for the struct's");
        }
        Some(name) => name.value(),
        None => ident.unraw().to_string(),
    };
    Ok(Factory {
        pulse: pulse_path::resolve(options.pulse.as_ref(), ident.span())?,
        span: ident.span(),
        ty: quote!(#ident),
        priority: options.priority.unwrap_or(0),
        new: quote!(#ident),
        component: Some(ComponentFactory { object, model, name }),
    })
}

fn written_factory<'a>(item: &ItemImpl, options: &Options) -> Result<Factory<'a>> {
    const WRONG_BLOCK: &str = "`#[save_model_factory]` goes on the `impl ModelFactory for …` block";
    match &item.trait_ {
        Some((path, _)) if path.segments.last().is_some_and(|s| s.ident == "ModelFactory") => {}
        Some((path, _)) => return refuse(path, WRONG_BLOCK),
        None => return refuse(&item.self_ty, WRONG_BLOCK),
    }
    if let Some(parameter) = item.generics.params.first() {
        return refuse(parameter, GENERIC_FACTORY);
    }
    for key in ["object", "model", "name"] {
        if let Some(span) = options.span_of(key) {
            let message =
                format!("`{key}` is for a unit struct; here the impl decides, so remove it");
            return Err(Error::new(span, message));
        }
    }
    let span = item.self_ty.span();
    let new = match &options.new {
        Some(new) => new.to_token_stream(),
        None => empty_literal(&item.self_ty)?,
    };
    Ok(Factory {
        pulse: pulse_path::resolve(options.pulse.as_ref(), span)?,
        span,
        ty: item.self_ty.to_token_stream(),
        priority: options.priority.unwrap_or(0),
        new,
        component: None,
    })
}

/// `Factory {}`, which makes any struct that has no fields, with or without `Default`.
fn empty_literal(ty: &Type) -> Result<TokenStream> {
    let mut path = match bare(ty) {
        Type::Path(ty) if ty.qself.is_none() => ty.path.clone(),
        _ => return refuse(ty, "say how this factory is made, as in `new = MyFactory::new()`"),
    };
    for segment in &mut path.segments {
        if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
            arguments.colon2_token.get_or_insert_default();
        }
    }
    Ok(quote_spanned!(ty.span()=> #path {}))
}

pub(crate) fn migration<'a>(item: &'a Item, options: &Options) -> Result<Migration<'a>> {
    let Item::Fn(item) = item else {
        let message = "`#[save_migration]` goes on a function such as `fn up(old: Old) -> New`";
        return Err(Error::new(Span::call_site(), message));
    };
    let signature = &item.sig;
    check_plain_function(signature)?;
    let old = match Vec::from_iter(&signature.inputs)[..] {
        [FnArg::Receiver(receiver), ..] => return refuse(receiver, NOT_FREE),
        [FnArg::Typed(argument)] => &*argument.ty,
        [] => return refuse(&signature.ident, "a migration takes the old value as its argument"),
        [_, extra, ..] => return refuse(extra, "a migration takes only the old value"),
    };
    let ReturnType::Type(_, returned) = &signature.output else {
        return refuse(&signature.ident, "a migration returns the new value; add `-> NewType`");
    };
    let success = success_type(returned);
    let new = success.unwrap_or(returned);
    check_migrated_type(old)?;
    check_migrated_type(new)?;
    let pulse = pulse_path::resolve(options.pulse.as_ref(), signature.ident.span())?;
    Ok(Migration { pulse, function: &signature.ident, old, new, fallible: success.is_some() })
}

const NOT_FREE: &str = "a migration is a free function; move it out of the `impl` block";
const GENERIC_MIGRATION: &str = "a migration cannot be generic, because it goes from one class \
                                 and version to one other; name both types";

fn check_plain_function(signature: &Signature) -> Result<()> {
    if let Some(token) = signature.asyncness {
        return refuse(token, "a migration cannot be `async`: a load calls it with no executor");
    }
    if let Safety::Unsafe(token) = signature.safety {
        return refuse(token, "a migration cannot be `unsafe`: it is called on data from any file");
    }
    match signature.generics.params.first() {
        Some(parameter) => refuse(parameter, GENERIC_MIGRATION),
        None => Ok(()),
    }
}

fn check_migrated_type(ty: &Type) -> Result<()> {
    match bare(ty) {
        Type::Reference(_) => refuse(ty, "a migration takes and returns by value; remove the `&`"),
        Type::ImplTrait(_) => refuse(ty, GENERIC_MIGRATION),
        Type::Path(path) if path.path.is_ident("Self") => refuse(ty, NOT_FREE),
        Type::Tuple(_) => refuse(ty, "a migration goes from one `SaveData` type to one other"),
        _ => Ok(()),
    }
}

/// The `T` of `…Result<T, …>`. A class is never generic, so one named `RaceResult` is not taken
/// for a result.
fn success_type(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = bare(ty) else { return None };
    let last = ty.path.segments.last().filter(|s| s.ident.to_string().ends_with("Result"))?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

/// Looks through parentheses, and the invisible ones around a `macro_rules!` argument.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}
