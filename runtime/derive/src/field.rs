//! One field's getter and setter.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericArgument, Ident, PathArguments, Result, Type, parse_quote};

use crate::attributes::Attributes;

pub(crate) struct Field<'a> {
    written: &'a syn::Field,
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
    /// The type of its items, if it is a list.
    item: Option<TokenStream>,
}

impl ValueType {
    fn plain(ty: TokenStream) -> Self {
        Self {
            whole: ty.clone(),
            innermost: ty,
            depth: 0,
            item: None,
        }
    }

    fn untyped() -> Self {
        Self::plain(quote!(::crdsmith_runtime::serde_json::Value))
    }

    fn inside(mut self, collection: impl Fn(TokenStream) -> TokenStream) -> Self {
        self.whole = collection(self.whole);
        self.depth += 1;
        self.item = None;
        self
    }

    fn in_list(self) -> Self {
        let item = Some(self.whole.clone());
        let list = self.inside(|item| quote!(::std::vec::Vec<#item>));
        Self { item, ..list }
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
        let (Some(name), false) = (&written.ident, attributes.is_skipped) else {
            return Ok(None);
        };
        let ty = &written.ty;
        let inside_option = match parts(ty) {
            Some((outer, arguments)) if outer == "Option" => arguments.first().copied(),
            _ => None,
        };
        let presence = if attributes.is_flattened {
            Presence::Flattened
        } else if inside_option.is_some() {
            Presence::Optional
        } else if !attributes.is_sometimes_skipped {
            Presence::Always
        } else if let Some(default) = &attributes.default {
            Presence::Defaulted(quote!({ let value: #ty = #default(); value }))
        } else if let Some(default) = &container.default {
            Presence::Defaulted(quote!({ let all: #owner = #default(); all }.#name))
        } else {
            Presence::Optional
        };
        let value = if attributes.is_reshaped {
            ValueType::untyped()
        } else {
            value_type(inside_option.unwrap_or(ty))
        };
        let by_rule = renamed(&name.unraw().to_string(), &container.rename_all);
        let json_name = attributes.rename.unwrap_or(by_rule);
        Ok(Some(Self {
            written,
            json_name,
            value,
            presence,
        }))
    }

    /// A method's docs, visibility and name.
    fn head(&self) -> TokenStream {
        let (vis, name) = (&self.written.vis, &self.written.ident);
        let mut docs = self.written.attrs.clone();
        docs.retain(|attribute| attribute.path().is_ident("doc"));
        if docs.is_empty() {
            let fallback = format!("`{}`", self.json_name);
            docs.push(parse_quote!(#[doc = #fallback]));
        }
        quote!(#(#docs)* #vis fn #name)
    }

    pub(crate) fn getter(&self) -> TokenStream {
        let (key, value) = (&self.json_name, &self.value.whole);
        let span = self.written.ty.span();
        let mut output = quote_spanned!(span=> <#value as ::crdsmith_runtime::Referable>::Ref);
        let private = quote!(::crdsmith_runtime::__private);
        let body = match &self.presence {
            Presence::Always => quote!(#private::v1::field(&self.0, #key)),
            Presence::Optional => {
                output = quote!(::crdsmith_runtime::Optional<#value>);
                quote!(#private::internal::optional_field(&self.0, #key))
            }
            Presence::Flattened => quote! {
                ::crdsmith_runtime::Reference::from_template(::core::clone::Clone::clone(&self.0))
            },
            Presence::Defaulted(default) => {
                quote!(#private::internal::defaulted_field(&self.0, #key, &#default))
            }
        };
        let head = self.head();
        quote!(#head(&self) -> #output { #body })
    }

    /// A statement that drops this field's `None`s from `_json`.
    pub(crate) fn cleaner(&self) -> TokenStream {
        let (key, value) = (&self.json_name, &self.value.whole);
        if let Presence::Flattened = self.presence {
            return quote!(<#value as ::crdsmith_runtime::Referable>::drop_nones(_json));
        }
        let (item, depth) = (&self.value.innermost, self.value.depth);
        quote!(::crdsmith_runtime::__private::internal::drop_nones::<#item>(_json, #key, #depth))
    }

    /// The setter that replaces, and for a list also the one that appends.
    pub(crate) fn setters(&self, all: &[Self]) -> TokenStream {
        let setter = self.setter();
        let Some(item) = &self.value.item else {
            return setter;
        };
        let name = self.appender(all);
        let (key, vis) = (&self.json_name, &self.written.vis);
        let replaces = format!("Replaces the list; [`Self::{name}()`] appends.");
        let appends = format!("Appends an item to `{key}`.");
        quote! {
            #[doc = #replaces]
            #[doc = ""]
            #setter

            #[doc = #appends]
            #vis fn #name(self, item: impl ::crdsmith_runtime::Input<#item>) -> Self {
                Self(self.0.append::<#item>(&[#key], item))
            }
        }
    }

    /// `add_` and the field's name, with underscores after it for as long as a field has that name.
    fn appender(&self, all: &[Self]) -> Ident {
        let is_taken = |name: &str| all.iter().any(|field| field.name() == name);
        let mut name = format!("add_{}", self.name());
        // The second test keeps clear of the appender of a field that ends in an underscore.
        while is_taken(&name) || (name[4..] != self.name() && is_taken(&name[4..])) {
            name.push('_');
        }
        quote::format_ident!("{name}")
    }

    fn name(&self) -> String {
        let name = self.written.ident.as_ref();
        name.map(|name| name.unraw().to_string())
            .unwrap_or_default()
    }

    fn setter(&self) -> TokenStream {
        let (key, value) = (&self.json_name, &self.value.whole);
        let draft = match self.presence {
            Presence::Flattened => {
                quote!(::crdsmith_runtime::__private::internal::flatten::<#value>(self.0, value))
            }
            _ => quote!(self.0.put::<#value>(&[#key], value)),
        };
        let head = self.head();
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

/// Rust has more types of number, list and map than JSON has. Each stands for the one that
/// references know.
fn value_type(ty: &Type) -> ValueType {
    let (name, arguments) = parts(ty).unwrap_or_default();
    match (name.as_str(), arguments.as_slice()) {
        ("u8" | "u16" | "i8" | "i16", []) => ValueType::plain(quote!(i32)),
        ("u32" | "u64" | "usize" | "isize", []) => ValueType::plain(quote!(i64)),
        ("f32", []) => ValueType::plain(quote!(f64)),
        ("Box", [content]) => value_type(content),
        ("Vec" | "VecDeque" | "BTreeSet" | "HashSet", [item, ..]) => value_type(item).in_list(),
        ("BTreeMap" | "HashMap", [_, value, ..]) => value_type(value)
            .inside(|value| quote!(::std::collections::BTreeMap<::std::string::String, #value>)),
        ("Map", [_, _]) => ValueType::untyped(),
        _ => ValueType::plain(quote!(#ty)),
    }
}

/// serde's rules, which split only at underscores and leave the other letters as they are.
fn renamed(field: &str, rule: &str) -> String {
    let mut pascal = String::new();
    for mut letters in field.split('_').map(str::chars) {
        pascal.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        pascal.extend(letters);
    }
    match rule {
        "UPPERCASE" | "SCREAMING_SNAKE_CASE" => field.to_ascii_uppercase(),
        "PascalCase" => pascal,
        "camelCase" => {
            if let Some(first) = pascal.get_mut(..1) {
                first.make_ascii_lowercase();
            }
            pascal
        }
        "kebab-case" => field.replace('_', "-"),
        "SCREAMING-KEBAB-CASE" => field.to_ascii_uppercase().replace('_', "-"),
        _ => field.to_owned(),
    }
}
