//! One field's getter and setter.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericArgument, Ident, PathArguments, Result, Type};

use crate::attributes::Attributes;

pub(crate) struct Field<'a> {
    written: &'a syn::Field,
    name: &'a Ident,
    json_name: String,
    /// The type that references and setters give it.
    value: ValueType,
    presence: Presence,
}

/// A type, and the one inside all its lists and maps.
struct ValueType {
    whole: TokenStream,
    innermost: TokenStream,
    depth: usize,
}

impl ValueType {
    fn plain(ty: TokenStream) -> Self {
        Self {
            whole: ty.clone(),
            innermost: ty,
            depth: 0,
        }
    }

    fn untyped() -> Self {
        Self::plain(quote!(::crdsmith_runtime::serde_json::Value))
    }

    fn inside(self, collection: impl Fn(TokenStream) -> TokenStream) -> Self {
        Self {
            whole: collection(self.whole),
            innermost: self.innermost,
            depth: self.depth + 1,
        }
    }
}

enum Presence {
    Always,
    Optional,
    Flattened,
    /// serde leaves it out, and the schema lacks its default, when it has this value.
    Defaulted(TokenStream),
}

impl<'a> Field<'a> {
    /// `None` for a field that is not in the JSON.
    pub(crate) fn read(
        written: &'a syn::Field,
        owner: &Ident,
        container: &Attributes,
    ) -> Result<Option<Self>> {
        let attributes = Attributes::read(&written.attrs)?;
        let Some(name) = written.ident.as_ref().filter(|_| !attributes.is_skipped) else {
            return Ok(None);
        };
        let ty = &written.ty;
        let inside_option = match parts(ty) {
            Some((outer, arguments)) if outer == "Option" => arguments.first().copied(),
            _ => None,
        };
        let presence = match (&attributes.default, &container.default) {
            _ if attributes.is_flattened => Presence::Flattened,
            _ if inside_option.is_some() => Presence::Optional,
            _ if !attributes.is_sometimes_skipped => Presence::Always,
            (Some(default), _) => {
                Presence::Defaulted(quote!({ let value: #ty = #default(); value }))
            }
            (None, Some(default)) => {
                Presence::Defaulted(quote!({ let all: #owner = #default(); all }.#name))
            }
            (None, None) => Presence::Optional,
        };
        let value = match attributes.is_reshaped {
            true => ValueType::untyped(),
            false => value_type(inside_option.unwrap_or(ty)),
        };
        let by_rule = || {
            renamed(
                &name.unraw().to_string(),
                container.rename_all.as_deref().unwrap_or_default(),
            )
        };
        Ok(Some(Self {
            written,
            name,
            json_name: attributes.rename.unwrap_or_else(by_rule),
            value,
            presence,
        }))
    }

    fn head(&self) -> TokenStream {
        let Self {
            written: syn::Field { attrs, vis, .. },
            name,
            json_name,
            ..
        } = self;
        let mut docs = attrs
            .iter()
            .filter(|attribute| attribute.path().is_ident("doc"))
            .peekable();
        let fallback = docs
            .peek()
            .is_none()
            .then(|| format!("`{json_name}`"))
            .into_iter();
        quote!(#(#docs)* #(#[doc = #fallback])* #vis fn #name)
    }

    pub(crate) fn getter(&self) -> TokenStream {
        let (
            head,
            Self {
                json_name,
                value: ValueType { whole: value, .. },
                ..
            },
        ) = (self.head(), self);
        let reference =
            quote_spanned!(self.written.ty.span()=> <#value as ::crdsmith_runtime::Referable>::Ref);
        let private = quote!(::crdsmith_runtime::__private);
        match &self.presence {
            Presence::Always => {
                quote!(#head(&self) -> #reference { #private::v1::field(&self.0, #json_name) })
            }
            Presence::Optional => quote! {
                #head(&self) -> ::crdsmith_runtime::Optional<#value> {
                    #private::internal::optional_field(&self.0, #json_name)
                }
            },
            Presence::Flattened => quote! {
                #head(&self) -> #reference {
                    ::crdsmith_runtime::Reference::from_template(::core::clone::Clone::clone(&self.0))
                }
            },
            Presence::Defaulted(default) => quote! {
                #head(&self) -> #reference { #private::internal::defaulted_field(&self.0, #json_name, &#default) }
            },
        }
    }

    /// A statement that drops this field's `None`s from `_json`.
    pub(crate) fn cleaner(&self) -> TokenStream {
        let Self {
            json_name,
            value:
                ValueType {
                    whole,
                    innermost,
                    depth,
                },
            ..
        } = self;
        match self.presence {
            Presence::Flattened => {
                quote!(<#whole as ::crdsmith_runtime::Referable>::drop_nones(_json))
            }
            _ => {
                quote!(::crdsmith_runtime::__private::internal::drop_nones::<#innermost>(_json, #json_name, #depth))
            }
        }
    }

    pub(crate) fn setter(&self) -> TokenStream {
        let (
            head,
            Self {
                json_name,
                value: ValueType { whole: value, .. },
                ..
            },
        ) = (self.head(), self);
        let draft = match self.presence {
            Presence::Flattened => {
                quote!(::crdsmith_runtime::__private::internal::flatten::<#value>(self.0, value))
            }
            _ => quote!(self.0.put::<#value>(&[#json_name], value)),
        };
        quote!(#head(self, value: impl ::crdsmith_runtime::Input<#value>) -> Self { Self(#draft) })
    }
}

/// A path's last name and its type arguments.
fn parts(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let last = match ty {
        Type::Path(path) => path.path.segments.last()?,
        Type::Group(group) => return parts(&group.elem),
        _ => return None,
    };
    let mut arguments = Vec::new();
    if let PathArguments::AngleBracketed(angled) = &last.arguments {
        arguments.extend(angled.args.iter().filter_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        }));
    }
    Some((last.ident.to_string(), arguments))
}

/// Rust has more types of number, list and map than JSON has. Each stands for the one that references know.
fn value_type(ty: &Type) -> ValueType {
    let (name, arguments) = parts(ty).unwrap_or_default();
    match (name.as_str(), arguments.as_slice()) {
        ("u8" | "u16" | "i8" | "i16", []) => ValueType::plain(quote!(i32)),
        ("u32" | "u64" | "usize" | "isize", []) => ValueType::plain(quote!(i64)),
        ("f32", []) => ValueType::plain(quote!(f64)),
        ("Box", [content]) => value_type(content),
        ("Vec" | "VecDeque" | "BTreeSet" | "HashSet", [item, ..]) => {
            value_type(item).inside(|item| quote!(::std::vec::Vec<#item>))
        }
        ("BTreeMap" | "HashMap", [_, value, ..]) => value_type(value)
            .inside(|value| quote!(::std::collections::BTreeMap<::std::string::String, #value>)),
        ("Map", [_, _]) => ValueType::untyped(),
        _ => ValueType::plain(quote!(#ty)),
    }
}

/// serde's rules, which split only at underscores and leave the other letters as they are.
fn renamed(field: &str, rule: &str) -> String {
    let with_first = |word: &str, change: fn(&char) -> char| -> String {
        let mut letters = word.chars();
        letters.next().iter().map(change).chain(letters).collect()
    };
    let pascal = || {
        field
            .split('_')
            .map(|word| with_first(word, char::to_ascii_uppercase))
            .collect::<String>()
    };
    match rule {
        "UPPERCASE" | "SCREAMING_SNAKE_CASE" => field.to_ascii_uppercase(),
        "PascalCase" => pascal(),
        "camelCase" => with_first(&pascal(), char::to_ascii_lowercase),
        "kebab-case" => field.replace('_', "-"),
        "SCREAMING-KEBAB-CASE" => field.to_ascii_uppercase().replace('_', "-"),
        _ => field.to_owned(),
    }
}
